"""What a check, a report and a history cost, in a room with ten times another's past."""

import asyncio
import tempfile
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from statistics import median

import grpc

from benchmarks.contest import Unsound
from benchmarks.crowd import CONFIG, Crowd, gathered
from benchmarks.room import PATIENCE_S, POLL_S, Room
from greekholdem.auditor import IncrementalAudit, Sources
from greekholdem.auditor.state import AuditState, open_state
from greekholdem.client import Client
from greekholdem.client.bots.card_room import CardRoom
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.rpc.channels import bearer, open_channel
from greekholdem.stack.local import throwaway_stack
from greekholdem.v1.history_pb2 import HandFilter, ListHandsRequest
from greekholdem.v1.history_pb2_grpc import HistoryServiceStub

TIMES = 10
TABLES = 20
NEW_HANDS = 20  # before each incremental check
READS_PER_TURN = 3
PLAYER = "regular-0-1"
PAGE = 50

# Or the scheduled check would take some of the new play for itself.
_NO_SCHEDULE = {"settlement": {"GREEKHOLDEM_RECONCILE_EVERY_S": "1000000"}}


class Subject:
    """A room in play, and the work to time there. Each gives how much it has read."""

    def __init__(
        self,
        crowd: Crowd,
        finance: Client,
        tables: grpc.aio.Channel,
        sources: Sources,
        state: AuditState,
    ) -> None:
        self.crowd = crowd
        self.runs: dict[str, list[tuple[float, int]]] = defaultdict(list)
        self._finance = finance
        self._history = HistoryServiceStub(tables)
        self._sources = sources
        self._state = state

    async def take_turn(self) -> None:
        await _play(self.crowd, NEW_HANDS)
        await self._time("incremental_reconcile", self._reconcile)
        await self._time("incremental_audit", self._audit)
        for _ in range(READS_PER_TURN):
            await self._time("rake_report", self._rake)
            await self._time("last_50_hands", self._last_hands)

    async def pass_over_closed_tables(self) -> None:
        """As an audit of them would leave its state, which would take minutes."""
        await IncrementalAudit(self._sources, self._state).survey()
        in_play = {table.table_id for table in self.crowd.tables}
        known = self._state.tables(unfinished_only=True).items()
        self._state.record_sound((t, k._replace(finished=t not in in_play)) for t, k in known)

    async def _time(self, name: str, work: Callable[[], Awaitable[int]]) -> None:
        started = time.perf_counter()
        size = await work()
        self.runs[name].append((time.perf_counter() - started, size))

    async def _reconcile(self) -> int:
        books = await self._finance.reconcile(incremental=True)
        if books.problems or not books.hands:
            raise Unsound(f"the incremental check found: {books}")
        return books.hands

    async def _audit(self) -> int:
        audit = IncrementalAudit(self._sources, self._state)
        await audit.survey()
        report = await audit.run("a benchmark")
        if report.problems or not report.hands:
            raise Unsound(f"the incremental audit found: {report.figures()}")
        return report.hands

    async def _rake(self) -> int:
        return len([player async for player in self._finance.rake(CONFIG.currency)])

    async def _last_hands(self) -> int:
        request = ListHandsRequest(filter=HandFilter(newest_first=True), page_size=PAGE)
        token = self.crowd.room.venue.issuer.token(PLAYER, Role.PLAYER)
        return len((await self._history.ListHands(request, metadata=bearer(token))).hands)


async def measure(hands: int = 2000, turns: int = 15) -> dict[str, object]:
    async with _subject(1, hands) as (small, few), _subject(TIMES, hands) as (large, many):
        for turn in range(turns + 1):
            for subject in (small, large) if turn % 2 else (large, small):
                await subject.take_turn()
                if not turn:  # It has prepared the statements.
                    subject.runs.clear()
        await small.crowd.room.check_books()
        await large.crowd.room.check_books()
    figures: dict[str, object] = {"hands": [few, many], "closed_tables": [TABLES, TIMES * TABLES]}
    for name in small.runs:
        both = small.runs[name], large.runs[name]
        ms = [1000 * median(seconds for seconds, _ in runs) for runs in both]
        figures[name] = {
            "ms": [round(each, 1) for each in ms],
            "items_read": [median(size for _, size in runs) for runs in both],
            "ratio": round(ms[1] / ms[0], 2),
        }
    return figures


@asynccontextmanager
async def _subject(sessions: int, hands: int) -> AsyncIterator[tuple[Subject, int]]:
    """In each past session the same players sat at new tables, which then closed."""
    async with throwaway_stack(1, _NO_SCHEDULE) as stack, AsyncExitStack() as exits:
        running = stack.running
        venue = CardRoom(running.table_addresses, running.wallet_addresses, running.issuer)
        room = Room(venue, running.database_urls, stack.processes)
        admin = await exits.enter_async_context(room.venue.client(Role.ADMIN, PATIENCE_S))
        played = 0
        for _ in range(sessions):
            async with gathered(room, TABLES, regulars=True) as crowd:
                await _play(crowd, hands)
            played += crowd.hands
            for table in crowd.tables:
                await admin.close_table(table.table_id, "a benchmark", retire=True)
        await room.check_books()
        dealer, tables, wallet = [
            await exits.enter_async_context(open_channel(addresses))
            for addresses in (running.dealer_addresses, room.venue.tables, room.venue.wallets)
        ]
        sources = Sources(
            dealer, tables, wallet, lambda: running.issuer.token("bench", Role.AUDITOR), PATIENCE_S
        )
        folder = exits.enter_context(tempfile.TemporaryDirectory())
        state = exits.enter_context(open_state(Path(folder, "audit.sqlite")))
        crowd = await exits.enter_async_context(gathered(room, TABLES, regulars=True))
        subject = Subject(crowd, admin, tables, sources, state)
        await subject.pass_over_closed_tables()
        yield subject, played


async def _play(crowd: Crowd, hands: int) -> None:
    target = max(crowd.hands, len(crowd.tables)) + hands

    async def until_played() -> None:
        while crowd.hands < target:  # noqa: ASYNC110
            await asyncio.sleep(POLL_S / 10)

    await crowd.play(until_played)
