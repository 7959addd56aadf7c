"""What every list of finished hands shares."""

from collections.abc import Callable, Iterable, Sequence

from starlette.responses import Response

from greekholdem.client.history import History
from greekholdem.v1.history_pb2 import FinishedHand, HandFilter, ListHandsRequest
from greekholdem.v1.history_pb2_grpc import HistoryServiceStub
from greekholdem.web.console.cells import Button, Cards, Cell, Row
from greekholdem.web.console.context import StaffContext
from greekholdem.web.console.listings import Fetch, download, paged


def fetch(
    context: StaffContext,
    which: HandFilter,
    rows: Callable[[Sequence[FinishedHand]], Iterable[Row]],
) -> Fetch:
    request = ListHandsRequest(filter=which)
    request.filter.newest_first = request.filter.include_tournaments = True
    method = HistoryServiceStub(context.api.tables).ListHands
    return paged(context, method, request, lambda page: rows(page.hands))


def board(hand: FinishedHand) -> Cards:
    return Cards([card.text for event in hand.events for card in event.board_dealt.cards])


def downloads(context: StaffContext) -> list[Cell]:
    return [
        Button("Download the hands as text", context.here_with(format="text")),
        Button("As PHH", context.here_with(format="phh")),
    ]


async def export(context: StaffContext, which: HandFilter, name: str) -> Response:
    which.include_tournaments, as_text = True, context.asked("format") != "phh"
    history = History(HistoryServiceStub(context.api.tables), context.caller)
    pieces = history.export(which, as_text=as_text)
    return await download(pieces, f"{name}.{'txt' if as_text else 'phhs'}", "text/plain")
