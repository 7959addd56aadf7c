"""One tournament's page, and pausing, cancelling and checking it."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator
from typing import ClassVar

from starlette.responses import Response

from greekholdem.client import CheckFailed, verify_draws
from greekholdem.client.history import History
from greekholdem.client.tournaments.calls import Tournaments
from greekholdem.runtime.fields import MAX_PAGE_SIZE
from greekholdem.tournament import ids
from greekholdem.v1 import tournament_pb2 as pb
from greekholdem.v1 import tournament_terms_pb2 as terms
from greekholdem.v1.history_pb2_grpc import HistoryServiceStub
from greekholdem.v1.tournament_pb2_grpc import TournamentServiceStub
from greekholdem.web.console import figures, roles
from greekholdem.web.console.cells import (
    Badge,
    Button,
    Cell,
    Code,
    Link,
    Money,
    Player,
    Row,
    Table,
    address,
)
from greekholdem.web.console.context import StaffContext
from greekholdem.web.console.forms.actions import Action, Reasoned
from greekholdem.web.console.listings import Listing, paged, whole
from greekholdem.web.console.pages import Page
from greekholdem.web.console.sheet import Notice, Sheet
from greekholdem.web.prizes import prize_bands
from greekholdem.wire.words import duration


class _OnTournament(Action):
    async def prepare(self) -> None:
        self.tournament_id = self.context.in_path("tournament_id")
        self.facts = {"Tournament": Table(self.tournament_id)}
        self.stub = TournamentServiceStub(self.context.api.tables)


class Pause(_OnTournament, Reasoned):
    verb, words = "pause", "Pause"
    about = (
        "The hands in play finish, and the level clock stops. If it has not started, it waits for"
        " you."
    )

    async def run(self) -> str:
        request = pb.PauseTournamentRequest(tournament_id=self.tournament_id, **self.signed)
        await self.context.call(self.stub.PauseTournament, request)
        return "The tournament is paused."


class Resume(_OnTournament, Reasoned):
    verb, words = "resume", "Resume"
    about = "Its tables deal again, and the level clock goes on."

    async def run(self) -> str:
        request = pb.ResumeTournamentRequest(tournament_id=self.tournament_id, **self.signed)
        await self.context.call(self.stub.ResumeTournament, request)
        return "The tournament goes on."


class Refund(_OnTournament, Reasoned):
    verb, words, danger = "refund", "Cancel and refund", True
    about = (
        "The hands in play are void, and every entry gets back its buy-in and fee. This is refused"
        " once a prize is decided, and cannot be undone. Players see your reason."
    )
    payment: ClassVar = terms.CANCEL_PAYMENT_REFUND

    async def run(self) -> str:
        request = pb.CancelTournamentRequest(
            tournament_id=self.tournament_id, payment=self.payment, **self.signed
        )
        await self.context.call(self.stub.CancelTournament, request)
        return "The tournament is being cancelled."


class PayOut(Refund):
    verb, words = "pay-out", "Cancel and pay out"
    about = (
        "The hands in play are void. Each player who remains gets the least that they could still"
        " have won, and a part of the rest by their chips. The house keeps the fees. This cannot be"
        " undone. Players see your reason."
    )
    payment: ClassVar = terms.CANCEL_PAYMENT_PAY_OUT


class CheckDraws(_OnTournament):
    verb, words, roles = "verify", "Check the seat draws", roles.STAFF
    about = (
        "Every draw is made again from the dealer's seed, and the chips and places are followed."
    )

    async def run(self) -> str | Response:
        channel, caller = self.context.api.tables, self.context.caller
        keys = await History(HistoryServiceStub(channel), caller).dealer_keys()
        try:
            found = await verify_draws(Tournaments(channel, caller), self.tournament_id, keys)
        except CheckFailed as failure:
            return await self.show(problem=f"It fails its {failure}. Tell an auditor.")
        swaps = f" Seats swapped to part linked players: {found.swaps:,}." * bool(found.swaps)
        return (
            f"All is as the seed says. Draws: {found.draws:,}. Entries: {found.entries:,}.{swaps}"
        )


async def tournament(context: StaffContext) -> Response:
    stub, name = TournamentServiceStub(context.api.tables), context.in_path("tournament_id")
    found, leaders = await asyncio.gather(
        context.call(stub.GetTournament, pb.GetTournamentRequest(tournament_id=name)),
        context.call(
            stub.ListStandings, pb.ListStandingsRequest(tournament_id=name, page_size=MAX_PAGE_SIZE)
        ),
    )
    played, config, progress = found.tournament, found.tournament.config, found.tournament.progress
    sheet = Sheet(config.name or name, notices=list(_notices(played)), every_ms=2000)
    sheet.facts = {
        "Stage": Badge(figures.stage(progress), "muted" if progress.ended_at_ms else "good"),
        "Game": f"{figures.structure(config.structure).capitalize()} · {config.seats} seats",
        "Buy-in": Money(config.buy_in, config.currency),
        "Fee": Money(config.fee, config.currency),
        "Starting stack": Money(config.starting_stack, ""),
        "Start": figures.start(played),
        "Id": Code(name),
    }
    sheet.figures = dict(_figures(played, context.may(roles.MONEY)))
    settlements = Button("Settlements", address("incidents", "halts", name))
    sheet.buttons = [
        *(kind.button(context, "tournaments", name) for kind in _offered(progress)),
        settlements if context.may(roles.MONEY) else None,
    ]
    sheet.listings = [
        _standings(context, played),
        *_tables(leaders, progress),
        _prizes(found),
        _levels(config),
    ]
    return await sheet.show(context)


def _offered(progress: pb.TournamentProgress) -> list[type[Action]]:
    if progress.ended_at_ms:
        return [CheckDraws]
    if progress.cancel_payment:
        return []
    return [Resume if progress.paused else Pause, Refund, *[PayOut] * bool(progress.started_at_ms)]


def _notices(played: pb.Tournament) -> Iterator[Notice]:
    progress = played.progress
    if progress.cancel_payment:
        yield Notice(
            f"Cancelled with a {figures.payment(progress.cancel_payment)}: {progress.cancel_reason}"
        )
    if progress.ended_at_ms:
        paid = "The ledger has every payment" if played.settled else "Its payments are on their way"
        yield Notice(
            f"It ended at {figures.moment(progress.ended_at_ms)}. {paid}.",
            "good" if played.settled else "warn",
        )


def _figures(played: pb.Tournament, sees_money: bool) -> Iterator[tuple[str, Cell]]:
    config, progress, clock = played.config, played.progress, played.progress.clock
    yield f"Entries, of {config.max_entrants:,}", progress.entries
    yield "Prize pool", Money(progress.prize_pool, config.currency)
    if sees_money:
        yield "Fees paid", Money(progress.fees, config.currency)
        if config.guarantee:
            yield "The house adds", Money(progress.shortfall, config.currency)
    if progress.started_at_ms and not progress.ended_at_ms and not progress.cancel_payment:
        gone_ms = int(time.time() * 1000) - clock.at_ms if clock.running else 0
        level = "the break after " * clock.on_break + f"level {clock.level}"
        level += ", stopped" * (not clock.running)
        yield "Players left", progress.remaining
        yield f"Left of {level}", figures.minutes(max(0, clock.left_ms - gone_ms))
        yield "Blinds, chips", figures.blinds(progress.blinds)


def _standings(context: StaffContext, played: pb.Tournament) -> Listing:
    def row(entry: pb.TournamentEntry) -> Row:
        return (
            entry.place or entry.rank or None,
            [Player(entry.player_id), f"re-entry {entry.re_entries}" if entry.re_entries else None],
            _table_link(entry.table_id) if entry.table_id else figures.entry(entry.status),
            entry.chips if entry.table_id else None,
            Money(entry.prize, played.config.currency) if entry.prize else None,
        )

    method = TournamentServiceStub(context.api.tables).ListStandings
    request = pb.ListStandingsRequest(tournament_id=played.tournament_id)
    fetch = paged(context, method, request, lambda page: map(row, page.entries))
    return Listing(
        "Standings", ("Place", "Player", "Table", "Chips", "Prize"), fetch, "It has no entries."
    )


def _tables(
    leaders: pb.ListStandingsResponse, progress: pb.TournamentProgress
) -> Iterator[Listing]:
    if seated := Counter(entry.table_id for entry in leaders.entries if entry.table_id):
        about = f"In play: {progress.tables:,}. Moves between tables: {progress.moves:,}."
        if leaders.next_page_token and leaders.entries[-1].table_id:
            about += f" Only the {MAX_PAGE_SIZE} largest stacks are counted here."
        rows = ((_table_link(each), seated[each]) for each in sorted(seated, key=ids.number_of))
        yield Listing(
            "Tables", ("Table", "Players"), whole(rows), key="tables", about=about, csv=False
        )


def _prizes(found: pb.GetTournamentResponse) -> Listing:
    rows = (
        (
            f"{band.first}{f' to {band.last}' * (band.last > band.first)}",
            Money(band.prize, found.tournament.config.currency),
        )
        for band in prize_bands(found.prizes)
    )
    about = "" if found.tournament.progress.prizes_fixed else "They are not fixed yet."
    return Listing("Prizes", ("Place", "Prize"), whole(rows), key="prizes", about=about, csv=False)


def _levels(config: terms.TournamentConfig) -> Listing:
    rows = (
        (
            str(at),
            figures.blinds(x),
            x.ante,
            duration(x.duration_ms),
            duration(x.break_ms) if x.break_ms else None,
        )
        for at, x in enumerate(config.levels, 1)
    )
    late = config.late_registration_levels
    about = f"Registration stays open through level {late}."
    about += f" Re-entries for each player: {config.re_entries}."
    headings = "Level", "Blinds", "Ante", "Lasts", "Break"
    return Listing(
        "Levels, in chips", headings, whole(rows), key="levels", about=about * bool(late), csv=False
    )


def _table_link(table_id: str) -> Link:
    return Link(f"Table {ids.number_of(table_id)}", Table(table_id).href)


PAGES = [
    Page(
        "/tournaments/{tournament_id}",
        tournament,
        actions=(Pause, Resume, Refund, PayOut, CheckDraws),
    )
]
