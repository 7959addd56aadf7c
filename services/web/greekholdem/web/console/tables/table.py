"""One table's page, and the switches that stop its play."""

from typing import ClassVar

from starlette.responses import RedirectResponse, Response

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.tournament import ids
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1 import table_pb2
from greekholdem.v1.history_pb2 import FinishedHand, HandFilter
from greekholdem.v1.table_pb2_grpc import TableServiceStub
from greekholdem.web.api import CALL_TIMEOUT_S
from greekholdem.web.console import figures, roles
from greekholdem.web.console.cells import (
    Badge,
    Button,
    Cell,
    Code,
    Link,
    Moment,
    Money,
    Player,
    Row,
    Table,
    address,
    hand_link,
)
from greekholdem.web.console.context import StaffContext
from greekholdem.web.console.diagram import live_diagram
from greekholdem.web.console.forms.actions import Action, Reasoned
from greekholdem.web.console.forms.fields import Dates
from greekholdem.web.console.listings import Listing
from greekholdem.web.console.pages import Page
from greekholdem.web.console.risk import chat
from greekholdem.web.console.sheet import Notice, Sheet
from greekholdem.web.console.tables import guests, hand_lists

_ENDED = (game.TABLE_STATUS_CLOSING, game.TABLE_STATUS_RETIRING, game.TABLE_STATUS_CLOSED)
_TONES = {
    game.TABLE_STATUS_OPEN: "good",
    game.TABLE_STATUS_HALTED: "bad",
    game.TABLE_STATUS_CLOSED: "muted",
}


class _Switch(Reasoned):
    call: ClassVar[str]
    done: ClassVar[str]

    async def prepare(self) -> None:
        self.facts = {"Table": Table(self.context.in_path("table_id"))}

    async def run(self) -> str:
        request = getattr(table_pb2, f"{self.call}Request")(
            table_id=self.context.in_path("table_id"), **self.signed
        )
        await self.context.call(
            getattr(TableServiceStub(self.context.api.tables), self.call), request
        )
        return self.done


class Pause(_Switch):
    verb, words, call, done = "pause", "Pause the table", "PauseTable", "The table is paused."
    about = "The hand in play finishes, and no other is dealt. Players keep their seats."


class Resume(_Switch):
    verb, words, call, done = (
        "resume",
        "Resume the table",
        "ResumeTable",
        "The table is not paused.",
    )
    about = "This ends a pause. A table that is held up for another cause stays so."


class Close(_Switch):
    verb, words, call, danger = "close", "Close the table", "CloseTable", True
    done = "The table closes as soon as it has no hand in play."
    about = "The hand in play finishes, and every player is cashed out. This cannot be undone."


async def table(context: StaffContext) -> Response:
    table_id, dates = context.in_path("table_id"), Dates(context.request.query_params)
    if ids.is_tournament(table_id):  # A halted one is listed among the tables.
        return RedirectResponse(Table(table_id).href, 303)
    which = HandFilter(table_id=table_id, **dates.period)
    if context.asked("format"):
        return await hand_lists.export(context, which, f"table {table_id}")
    fetch = hand_lists.fetch(context, which, lambda found: map(_row, found))
    hands = Listing(
        "Finished hands", ("Hand", "Ended", "Board", "Winner", "Pot"), fetch, "None yet."
    )
    sheet = Sheet(table_id, [hands], filters=dates, every_ms=1500)
    settlements = Button("Settlements", address("incidents", "halts", table_id))
    sheet.buttons = [
        settlements if context.may(roles.MONEY) else None,
        chat.button(context, table=table_id),
        *hand_lists.downloads(context),
    ]
    try:
        state = await table_state(context, table_id, CALL_TIMEOUT_S)
    except Refusal as refusal:
        if refusal.reason is not Reason.TABLE_CLOSED:
            raise
        # It is damaged or paid out, and its finished hands can still be read.
        sheet.notices = [Notice.of(refusal)]
        return await sheet.show(context)
    config = state.config
    sheet.title, sheet.facts = config.name or table_id, _facts(state)
    sheet.buttons = [
        *(kind.button(context, "tables", table_id) for kind in _switches(state)),
        *sheet.buttons,
    ]
    if config.private:
        sheet.listings = [guests.of_table(context, table_id), hands]
    names = await context.names(seat.player_id for seat in state.seats)
    return await sheet.show(
        context, "table", config=config, diagram=live_diagram(state), names=names
    )


def _switches(state: game.TableState) -> list[type[Action]]:
    if state.status in _ENDED or not ids.is_cash(state.table_id):
        return []
    # Any other status may hide a pause.
    resume: list[type[Action]] = [Resume] * (state.status != game.TABLE_STATUS_OPEN)
    return [
        *resume,
        *[Pause] * (state.status != game.TABLE_STATUS_PAUSED),
        Close,
        *[guests.Invite] * state.config.private,
    ]


def _facts(state: game.TableState) -> dict[str, Cell]:
    config = state.config
    facts: dict[str, Cell] = {
        "Status": Badge(figures.status(state.status), _TONES.get(state.status, "warn")),
        "Game": figures.game(config),
        "Hand": state.hand or "none yet",
        "Id": Code(state.table_id),
    }
    if config.template_id:
        facts["Template"] = Link(config.template_id, address("templates", id=config.template_id))
    if (part := config.tournament).tournament_id:
        facts["Tournament"] = [
            Table(part.tournament_id),
            f"· table {part.table} · level {part.level}",
        ]
    return facts


def _row(hand: FinishedHand) -> Row:
    ended = hand.events[-1].hand_ended
    who = str if hand.config.anonymous else Player
    winners: list[Cell] = [
        [who(each.player_id), figures.category(each.category) if each.category else None]
        for each in ended.results
        if each.net > 0
    ]
    return (
        hand_link(hand.table_id, hand.hand),
        Moment(hand.events[-1].time_ms),
        hand_lists.board(hand),
        winners or ("voided" if ended.voided else "split"),
        Money(sum(event.pot_awarded.amount for event in hand.events), hand.config.currency),
    )


async def table_state(context: StaffContext, table_id: str, timeout_s: float) -> game.TableState:
    request = table_pb2.GetTableRequest(table_id=table_id, allow_tournament=True)
    method = TableServiceStub(context.api.tables).GetTable
    return (await context.call(method, request, timeout_s)).state


PAGES = [
    Page(
        "/tables/{table_id}",
        table,
        actions=(Pause, Resume, Close, guests.Invite, guests.RemoveGuest),
    ),
    Page("/tables/{table_id}/live", table),
]
