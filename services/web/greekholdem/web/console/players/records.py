"""A player's hands, tournaments and rakeback."""

from collections.abc import Iterator

from starlette.responses import Response

from greekholdem.frontend.v1 import search_pb2
from greekholdem.frontend.v1.search_pb2_grpc import SearchServiceStub
from greekholdem.v1 import rewards_pb2
from greekholdem.v1.history_pb2 import FinishedHand, HandFilter
from greekholdem.v1.rewards_pb2_grpc import RewardServiceStub
from greekholdem.web.console import figures
from greekholdem.web.console.cells import Badge, Moment, Money, Row, Table, hand_link
from greekholdem.web.console.context import StaffContext
from greekholdem.web.console.finance import rewards
from greekholdem.web.console.forms.fields import Dates
from greekholdem.web.console.listings import Listing, paged, whole
from greekholdem.web.console.pages import Page
from greekholdem.web.console.players.frame import player_of, player_sheet
from greekholdem.web.console.tables import hand_lists


async def hands(context: StaffContext) -> Response:
    player_id, dates = player_of(context), Dates(context.request.query_params, "id")
    which = HandFilter(player_id=player_id, **dates.period)
    if context.asked("format"):
        return await hand_lists.export(context, which, f"hands of {player_id}")

    def row(hand: FinishedHand) -> Row:
        ended = hand.events[-1]
        net = sum(each.net for each in ended.hand_ended.results if each.player_id == player_id)
        won = "under an alias" if hand.config.anonymous else Money(net, hand.config.currency, True)
        link = hand_link(hand.table_id, hand.hand)
        return link, Table(hand.table_id), Moment(ended.time_ms), hand_lists.board(hand), won

    sheet, _ = await player_sheet(context)
    sheet.filters, sheet.buttons = dates, hand_lists.downloads(context)
    fetch = hand_lists.fetch(context, which, lambda found: map(row, found))
    sheet.listings = [
        Listing("Hands", ("Hand", "Table", "Ended", "Board", "Won"), fetch, key="hands")
    ]
    return await sheet.show(context)


async def tournaments(context: StaffContext) -> Response:
    def rows(page: search_pb2.ListPlayerTournamentsResponse) -> Iterator[Row]:
        for played in page.tournaments:
            tournament, terms = played.tournament, played.tournament.config
            for entry in played.entries:
                yield (
                    Table(tournament.tournament_id),
                    figures.start(tournament),
                    figures.entry(entry.status),
                    entry.place or None,
                    Money(terms.buy_in + terms.fee, terms.currency),
                    Money(entry.prize, terms.currency),
                )

    sheet, _ = await player_sheet(context)
    sheet.filters = dates = Dates(context.request.query_params, "id")
    request = search_pb2.ListPlayerTournamentsRequest(player_id=player_of(context), **dates.period)
    fetch = paged(
        context, SearchServiceStub(context.api.tables).ListPlayerTournaments, request, rows
    )
    headings = "Tournament", "Start", "Entry", "Place", "Buy-in and fee", "Prize"
    sheet.listings = [Listing("Tournaments", headings, fetch)]
    return await sheet.show(context)


async def rakeback(context: StaffContext) -> Response:
    def row(paid: rewards_pb2.RakebackPayment) -> Row:
        rake, fees, amount = (Money(n, paid.currency) for n in (paid.rake, paid.fees, paid.amount))
        state = Badge("paid", "good") if paid.posted else Badge("due", "warn")
        return (
            Moment(paid.start_ms),
            Moment(paid.end_ms),
            rake,
            fees,
            f"{paid.bps / 100:g}%",
            amount,
            state,
        )

    sheet, _ = await player_sheet(context)
    request = rewards_pb2.GetPlayerRakebackRequest(player_id=player_of(context))
    found = await context.call(RewardServiceStub(context.api.wallets).GetPlayerRakeback, request)
    sheet.facts = {"Rate": f"{found.bps / 100:g}%", "Tier": found.tier or "none"}
    sheet.buttons = [rewards.SetRate.button(context, "players", id=request.player_id)]
    headings = "From", "To", "Rake", "Fees", "Rate", "Rakeback", "State"
    sheet.listings = [Listing("Payments", headings, whole(map(row, found.payments)))]
    return await sheet.show(context)


PAGES = [
    Page("/players/hands", hands),
    Page("/players/tournaments", tournaments),
    Page("/players/rakeback", rakeback),
]
