"""A player's first page: their money, limits, notes, links and cases."""

import asyncio
from collections.abc import Iterator
from dataclasses import replace

from starlette.responses import RedirectResponse, Response

from greekholdem.runtime.errors import Refusal
from greekholdem.v1 import notes_pb2, wallet_pb2
from greekholdem.v1.notes_pb2_grpc import NoteServiceStub
from greekholdem.web.console import figures, roles
from greekholdem.web.console.cells import (
    Button,
    Cell,
    Code,
    Moment,
    address,
)
from greekholdem.web.console.context import StaffContext, or_refusal
from greekholdem.web.console.finance import adjustments, operators, rewards
from greekholdem.web.console.forms.actions import Action
from greekholdem.web.console.listings import Listing, paged
from greekholdem.web.console.pages import Page
from greekholdem.web.console.players import account, protection
from greekholdem.web.console.players.frame import player_of, player_sheet
from greekholdem.web.console.risk import cases, chat, links
from greekholdem.web.console.sheet import Notice
from greekholdem.web.console.tables import guests

ROWS_OF_EACH = 8

_OFFERED = (account.AddNote, account.Propose, rewards.Grant, account.Rename, account.EndTokens)
_AMOUNTS = {
    "outgoing": "On its way to the operator",
    "held": "Held for withdrawal",
    "owed": "Owed to the room",
}


async def overview(context: StaffContext) -> Response:
    if not context.asked("id"):
        return RedirectResponse(address("search"), 303)
    player_id = player_of(context)
    (sheet, protected), balances = await asyncio.gather(
        player_sheet(context), or_refusal(context.wallet.balances(player_id, ask_operator=True))
    )
    offered: list[type[Action]] = [*_OFFERED]
    if isinstance(balances, Refusal):
        sheet.notices = [*sheet.notices, Notice(f"Their money is not known: {balances.message}.")]
        balances = []
    elif not balances:
        sheet.notices = [*sheet.notices, Notice("The wallet has no account under this id.")]
        offered.append(account.Register)
    sheet.facts = {"Id": Code(player_id)}
    sheet.figures = dict(each for balance in balances for each in _figures(balance))
    export = Button("Export their data", address("players", "export", id=player_id))
    sheet.buttons = [
        *(kind.button(context, "players", id=player_id) for kind in offered),
        chat.button(context, id=player_id),
        export if context.may(roles.SUPPORT) else None,
        *protection.buttons(context, protected),
        account.Erase.button(context, "players", id=player_id),
    ]
    listings = [
        _notes(context, player_id),
        *([protection.limits(protected)] if protected else []),
        cases.listing(context, player_id, decided=True),
        links.groups(context, player_id),
        guests.invitations(context, player_id),
        adjustments.listing(context, player_id),
        *([adjustments.holds(context, player_id)] if any(b.held for b in balances) else []),
        *(
            [operators.calls(context, player_id=player_id)]
            if any(b.operator_wallet for b in balances)
            else []
        ),
    ]
    sheet.listings = [replace(each, size=ROWS_OF_EACH) for each in listings]
    return await sheet.show(context)


def _figures(balance: wallet_pb2.Balance) -> Iterator[tuple[str, Cell]]:
    currency = balance.currency
    yield f"Available, {currency}", figures.money(balance.available, currency)
    yield f"At tables, {currency}", figures.money(balance.at_tables, currency)
    if balance.operator_wallet:
        known = balance.HasField("operator_balance")
        theirs = figures.money(balance.operator_balance, currency) if known else "No answer"
        yield f"At the operator, {currency}", theirs
    for name, label in _AMOUNTS.items():
        if amount := getattr(balance, name):
            yield f"{label}, {currency}", figures.money(amount, currency)


def _notes(context: StaffContext, player_id: str) -> Listing:
    fetch = paged(
        context,
        NoteServiceStub(context.api.tables).ListNotes,
        notes_pb2.ListNotesRequest(player_id=player_id),
        lambda page: ((Moment(note.time_ms), note.staff_id, note.text) for note in page.notes),
    )
    return Listing("Notes", ("When", "By", "Note"), fetch, key="notes")


PAGES = [
    Page(
        "/players",
        overview,
        actions=(*_OFFERED, account.Register, account.Erase, rewards.SetRate, *protection.ACTIONS),
    ),
    Page("/players/protection", protection.history),
    Page("/players/export", account.export, roles.SUPPORT),
]
