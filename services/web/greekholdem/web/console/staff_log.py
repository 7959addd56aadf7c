"""What staff have changed. The table service and the wallet each keep their own log."""

import re
from collections.abc import Callable
from typing import Any

from starlette.responses import Response

from greekholdem.tournament import ids
from greekholdem.v1 import accounting_pb2, room_pb2
from greekholdem.v1.accounting_pb2_grpc import AccountingServiceStub
from greekholdem.v1.room_pb2_grpc import RoomServiceStub
from greekholdem.v1.staff_pb2 import StaffAction
from greekholdem.web.console import roles
from greekholdem.web.console.cells import Badge, Cell, Link, Moment, Player, Row, Table, address
from greekholdem.web.console.context import StaffContext
from greekholdem.web.console.forms.fields import Dates
from greekholdem.web.console.listings import Listing, paged
from greekholdem.web.console.pages import Page
from greekholdem.web.console.sheet import Sheet


def _numbered(target: str) -> Cell:
    kind, _, number = target.partition(" ")
    href = address("cases", number) if kind == "case" else address("links")
    return Link(target.capitalize().replace("Link", "Link group"), href)


def _table_or_player(target: str) -> Cell:
    return Table(target) if ids.looks_like_one(target) else Player(target)


def _template(target: str) -> Cell:
    return Link(target, address("templates", id=target))


# Each call's words, and what its target is.
ACTIONS: dict[str, tuple[str, Callable[[str], Cell]]] = {
    "OpenTable": ("Opened a table", Table),
    "PauseTable": ("Paused a table", Table),
    "ResumeTable": ("Resumed a table", Table),
    "CloseTable": ("Closed a table", Table),
    "VoidHand": ("Voided a hand", Table),
    "RepairTable": ("Repaired a table", Table),
    "RetryTable": ("Retried a table's settlements", Table),
    "PayOutTable": ("Paid out a table", Table),
    "PutTemplate": ("Saved a table template", _template),
    "CreateTournament": ("Created a tournament", Table),
    "PauseTournament": ("Paused a tournament", Table),
    "ResumeTournament": ("Resumed a tournament", Table),
    "CancelTournament": ("Cancelled a tournament", Table),
    "PutTournamentTemplate": ("Saved a tournament template", str),
    "StopSite": ("Stopped the site", str),
    "RestartSite": ("Restarted the site", str),
    "SetHouseRules": ("Changed the house rules", str),
    "ArchiveHands": ("Archived hands", str),
    "RevokeTokens": ("Signed out everywhere", Player),
    "SetName": ("Changed a name", Player),
    "EraseName": ("Erased a name", Player),
    "EraseRoomData": ("Erased a player's data", Player),
    "JudgeFlag": ("Judged a flag", Player),
    "AddLink": ("Linked players", Player),
    "RemoveLink": ("Ended a link", _numbered),
    "DecideCase": ("Decided a case", _numbered),
    "GetCaseHoleCards": ("Looked at folded cards", Table),
    "ResolveAliases": ("Looked up aliases", Table),
    "InviteGuests": ("Invited guests", Table),
    "RemoveGuest": ("Withdrew an invitation", Table),
    "ListChatMessages": ("Read the chat", _table_or_player),
    "RemoveChatMessage": ("Removed a chat message", Player),
    "BarFromChat": ("Barred from chat", Player),
    "LiftChatBar": ("Lifted a bar from chat", Player),
    "ProposeAdjustment": ("Proposed an adjustment", Player),
    "ApproveAdjustment": ("Approved an adjustment", Player),
    "RejectAdjustment": ("Rejected an adjustment", Player),
    "ReverseDeposit": ("Reversed a deposit", Player),
    "SeedJackpot": ("Seeded a jackpot", str),
    "TakeTimeOut": ("Started a time-out", Player),
    "SelfExclude": ("Excluded a player", Player),
    "SetSuspension": ("Changed a suspension", Player),
    "SetFreeze": ("Changed a freeze", Player),
    "SetRealityCheck": ("Set reality checks", Player),
    "SetLimit": ("Set a limit", Player),
    "ReplayProtectionChanges": ("Replayed a lost protection", Player),
    "EraseWalletData": ("Erased a player's data", Player),
    "PutRakebackPlan": ("Changed the rakeback plan", str),
    "SetPlayerRakeback": ("Set a player's rakeback", Player),
    "FundPromotion": ("Changed a promotion's budget", str),
    "GrantPromotion": ("Gave a promotional credit", Player),
    "ResendOperatorCalls": ("Sent calls again", str),
    "SetCreditHold": ("Held or released credits", str),
}
_FORM_ID = re.compile("^[0-9a-f]{32}: ")  # A form's own request id tells nobody anything.
_TABS = [Link(name.capitalize(), address("staff-log", name)) for name in ("tables", "wallet")]


def row(action: StaffAction) -> Row:
    spelt_out = re.sub("(?<=[a-z])(?=[A-Z])", " ", action.action).capitalize()
    words, kind = ACTIONS.get(action.action, (spelt_out, str))
    target = kind(action.target) if action.target else None
    details = _FORM_ID.sub("", action.details)
    what: Cell = [words, Badge("refused", "bad") if ", refused: " in details else None]
    return Moment(action.time_ms), action.staff_id, what, target, details, action.reason


async def at_tables(context: StaffContext) -> Response:
    method = RoomServiceStub(context.api.tables).ListRoomActions
    return await _page(context, "At the tables", method, room_pb2.ListRoomActionsRequest)


async def in_wallet(context: StaffContext) -> Response:
    method = AccountingServiceStub(context.api.wallets).ListWalletActions
    return await _page(context, "In the wallet", method, accounting_pb2.ListWalletActionsRequest)


async def _page(context: StaffContext, title: str, method: Any, request: Any) -> Response:
    dates = Dates(context.request.query_params)
    fetch = paged(context, method, request(**dates.period), lambda page: map(row, page.actions))
    headings = "When", "Who", "What", "Of", "Details", "Reason"
    listing = Listing(title, headings, fetch, "Staff changed nothing.")
    return await Sheet("Staff log", [listing], tabs=_TABS, filters=dates).show(context)


PAGES = [
    Page("/staff-log/tables", at_tables, roles.AUDITORS),
    Page("/staff-log/wallet", in_wallet, roles.AUDITORS),
]
