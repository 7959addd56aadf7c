"""A player's statement, and their sittings down to each hand."""

from collections.abc import Iterator, Sequence

from starlette.responses import Response

from greekholdem.frontend.v1 import lookup_pb2
from greekholdem.frontend.v1.lookup_pb2_grpc import LookupServiceStub
from greekholdem.v1 import wallet_pb2
from greekholdem.v1.history_pb2 import FinishedHand, HandFilter
from greekholdem.v1.wallet_pb2_grpc import WalletServiceStub
from greekholdem.web.console.cells import Badge, Cell, Moment, Money, Player, Row, Table, hand_link
from greekholdem.web.console.context import StaffContext
from greekholdem.web.console.figures import word
from greekholdem.web.console.finance.transactions import (
    hands_paid_by,
    sitting_link,
    source_of,
    transaction_link,
)
from greekholdem.web.console.forms.fields import Currency, Dates
from greekholdem.web.console.listings import Listing, paged
from greekholdem.web.console.pages import Page
from greekholdem.web.console.players.frame import most_used, player_of, player_sheet
from greekholdem.web.console.sheet import Sheet
from greekholdem.web.console.tables import hand_lists

CLOCK_SKEW_MS = 60_000  # between the wallet's database and a table node


class _InCurrency(Dates):
    currency = Currency("Currency")


async def statement(context: StaffContext) -> Response:
    player_id = player_of(context)
    sheet, _ = await player_sheet(context)
    balances = await context.wallet.balances(player_id)
    currencies = [each.currency for each in balances]
    if not currencies:
        sheet.nothing = "The wallet has no account under this id."
        return await sheet.show(context)
    sheet.filters = asked = _InCurrency(
        context.request.query_params, "id", currency=most_used(balances)
    )
    currency = asked.currency.value

    def row(entry: wallet_pb2.Entry) -> Row:
        amounts = Money(entry.amount, currency, True), Money(entry.balance, currency)
        link = transaction_link(entry.transaction_id)
        return Moment(entry.time_ms), word(entry, "kind"), source_of(entry), *amounts, link

    fetch = paged(
        context,
        WalletServiceStub(context.api.wallets).ListEntries,
        wallet_pb2.ListEntriesRequest(player_id=player_id, currency=currency, **asked.period),
        lambda page: map(row, page.entries),
    )
    about = "This is their wallet. Hands are paid between sittings: open one to see its hands."
    headings = "Posted", "Kind", "For", "Amount", "Balance", "Transaction"
    if len(currencies) > 1:
        about += f" They have accounts in {', '.join(currencies)}."
    sheet.listings = [Listing("Statement", headings, fetch, about=about)]
    return await sheet.show(context)


async def sittings(context: StaffContext) -> Response:
    def row(each: lookup_pb2.Sitting) -> Row:
        return (
            sitting_link(f"{each.table_id}/{each.sitting}"),
            Table(each.table_id),
            Moment(each.began_at_ms),
            Moment(each.ended_at_ms) if each.ended_at_ms else Badge("seated", "good"),
            Money(each.net, each.currency, True),
            Money(each.stack, each.currency),
        )

    sheet, _ = await player_sheet(context)
    sheet.filters = dates = Dates(context.request.query_params, "id")
    fetch = paged(
        context,
        LookupServiceStub(context.api.wallets).ListSittings,
        lookup_pb2.ListSittingsRequest(player_id=player_of(context), **dates.period),
        lambda page: map(row, page.sittings),
    )
    headings = "Sitting", "Table", "Began", "Ended", "Won", "At the table"
    sheet.listings = [Listing("Sittings", headings, fetch)]
    return await sheet.show(context)


async def sitting(context: StaffContext) -> Response:
    table_id, number = context.in_path("table_id"), context.number_in_path("sitting")
    method = LookupServiceStub(context.api.wallets).GetSitting
    request = lookup_pb2.GetSittingRequest(table_id=table_id, sitting=number, page_size=1)
    found = (await context.call(method, request)).sitting
    currency = found.currency

    async def entries(page: lookup_pb2.GetSittingResponse) -> list[Row]:
        of_hands = [e.key for e in page.entries if e.kind == wallet_pb2.TRANSACTION_KIND_HAND]
        hands = await hands_paid_by(context, of_hands)
        return [
            (
                Moment(entry.time_ms),
                hands[entry.key]
                if entry.kind == wallet_pb2.TRANSACTION_KIND_HAND
                else word(entry, "kind"),
                Money(entry.amount, currency, True),
                Money(entry.balance, currency),
                transaction_link(entry.transaction_id),
            )
            for entry in page.entries
        ]

    headings = "Posted", "For", "Amount", "Stack", "Transaction"
    about = "A hand in which they neither won nor lost has no line."
    ledger = Listing("Statement", headings, paged(context, method, request, entries), about=about)
    facts: dict[str, Cell] = {
        "Player": Player(found.player_id),
        "Table": Table(table_id),
        "Began": Moment(found.began_at_ms),
        "Ended": Moment(found.ended_at_ms) if found.ended_at_ms else "not yet",
        "Won": Money(found.net, currency, True),
        "At the table": Money(found.stack, currency),
    }
    return await Sheet(f"Sitting {number}", [ledger, _hands(context, found)], facts=facts).show(
        context
    )


def _hands(context: StaffContext, sat: lookup_pb2.Sitting) -> Listing:
    def rows(found: Sequence[FinishedHand]) -> Iterator[Row]:
        for hand in found:
            ended = hand.events[-1]
            for own in (each for each in ended.hand_ended.results if each.sitting == sat.sitting):
                amounts = Money(own.net, sat.currency, True), Money(own.stack, sat.currency)
                link = hand_link(hand.table_id, hand.hand)
                yield link, Moment(ended.time_ms), hand_lists.board(hand), *amounts

    which = HandFilter(player_id=sat.player_id, table_id=sat.table_id)
    which.since_ms = max(0, sat.began_at_ms - CLOCK_SKEW_MS)
    which.until_ms = sat.ended_at_ms and sat.ended_at_ms + CLOCK_SKEW_MS
    headings = "Hand", "Ended", "Board", "Won", "Stack"
    return Listing("Hands dealt", headings, hand_lists.fetch(context, which, rows), key="hands")


PAGES = [
    Page("/players/statement", statement),
    Page("/players/sittings", sittings),
    Page("/tables/{table_id}/sittings/{sitting}", sitting),
]
