"""One search for players, tables, hands, tournaments and transactions."""

import re

from starlette.responses import Response

from greekholdem.frontend.v1 import lookup_pb2, search_pb2
from greekholdem.frontend.v1.lookup_pb2_grpc import LookupServiceStub
from greekholdem.frontend.v1.search_pb2_grpc import SearchServiceStub
from greekholdem.tournament import ids
from greekholdem.web.console.cells import (
    Badge,
    Code,
    Link,
    Moment,
    Player,
    Row,
    Table,
    address,
    hand_link,
)
from greekholdem.web.console.context import StaffContext
from greekholdem.web.console.finance import operators, transactions
from greekholdem.web.console.forms.fields import Dates, Text
from greekholdem.web.console.listings import Listing, paged
from greekholdem.web.console.pages import Page
from greekholdem.web.console.sheet import Notice, Sheet

_HAND = re.compile(
    r"(?P<table>.*?)[ ,]*(?:\bhand\s*#?|#)\s*(?P<hand>[0-9]{1,18})"
    r"|(?P<id>p?[0-9a-f]{16}|t[0-9a-f]{16}-[0-9]+)[- ](?P<number>[0-9]{1,18})",
    re.IGNORECASE,
)
_ABOUT = (
    "Give the start of a player's name, last name or id, or of a table's or a tournament's name;"
    " a whole id; a hand, as in “Athens hand 12”; or a transaction's key or number. Dates narrow"
    " the tables, hands and tournaments, and stay set on a player's pages."
)


class _Wanted(Dates):
    q = Text("Search for")


async def search(context: StaffContext) -> Response:
    wanted = _Wanted(context.request.query_params)
    sheet = Sheet("Search", about=_ABOUT, filters=wanted)
    if text := " ".join((wanted.q.value or "").split()):
        sheet.nothing = "Nothing was found."
        table, hand = hand_in(text)
        sheet.listings = [
            *([_hands(context, table, hand, wanted)] if table and hand else []),
            *_players(context, text, wanted),
            _tables(context, text, wanted),
            transactions.under_key(context, text),
            operators.with_id(context, text),
        ]
        if hand and not table:
            sheet.notices = [
                Notice("Each table numbers its own hands, so put its name or id first.")
            ]
    return await sheet.show(context)


def hand_in(text: str) -> tuple[str, int]:
    """The table and the number of the hand that a search names, if it names one."""
    if not (found := _HAND.fullmatch(text)):
        return "", 0
    return _as_id(found["table"] or found["id"] or ""), int(found["hand"] or found["number"])


def _as_id(text: str) -> str:
    """Ids are in lower case. Names match in any."""
    return text.lower() if ids.looks_like_one(text.lower()) else text


def _hands(context: StaffContext, table: str, hand: int, wanted: Dates) -> Listing:
    fetch = paged(
        context,
        SearchServiceStub(context.api.tables).SearchTables,
        search_pb2.SearchTablesRequest(text=table, hand=hand, **wanted.period),
        lambda page: (
            (hand_link(t.table_id, hand), Table(t.table_id), Moment(t.hand_ended_ms))
            for t in page.tables
        ),
    )
    return Listing("Hands", ("Hand", "Table", "Ended"), fetch, key="hands", csv=False)


def _players(context: StaffContext, text: str, wanted: Dates) -> list[Listing]:
    def row(player_id: str) -> Row:
        hands = Link("Hands", address("players", "hands", id=player_id, **wanted.query))
        money = Link("Statement", address("players", "statement", id=player_id, **wanted.query))
        return Player(player_id), Code(player_id), money, hands

    by_name, by_last_word = (
        paged(
            context,
            SearchServiceStub(context.api.tables).SearchNames,
            search_pb2.SearchNamesRequest(text=text, by_last_word=last),
            lambda page: (row(each.player_id) for each in page.players),
        )
        for last in (False, True)
    )
    by_id = paged(
        context,
        LookupServiceStub(context.api.wallets).SearchPlayers,
        lookup_pb2.SearchPlayersRequest(text=text),
        lambda page: map(row, page.player_ids),
    )
    headings = "Player", "Id", "", ""
    return [
        Listing("Players, by name", headings, by_name, key="names", csv=False),
        Listing("Players, by last name", headings, by_last_word, key="last-names", csv=False),
        Listing("Players, by id", headings, by_id, key="ids", csv=False),
    ]


def _tables(context: StaffContext, text: str, wanted: Dates) -> Listing:
    def row(found: search_pb2.FoundTable) -> Row:
        kind = "tournament" if ids.is_tournament(found.table_id) else "table"
        state = Badge("closed") if found.closed else Badge("open", "good")
        return Table(found.table_id), kind, Code(found.table_id), Moment(found.opened_ms), state

    fetch = paged(
        context,
        SearchServiceStub(context.api.tables).SearchTables,
        search_pb2.SearchTablesRequest(text=_as_id(text), **wanted.period),
        lambda page: map(row, page.tables),
    )
    headings = "Name", "Kind", "Id", "Opened", "State"
    return Listing("Tables and tournaments", headings, fetch, key="tables", csv=False)


PAGES = [Page("/search", search)]
