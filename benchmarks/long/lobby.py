"""What the lobby's watchers cost a table node and PostgreSQL, and how long they hold up a move."""

import asyncio
import random
import time
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from statistics import median
from typing import Any

import grpc

from benchmarks.contest import Unsound
from benchmarks.crowd import CONFIG, Crowd, gathered
from benchmarks.room import PATIENCE_S, POLL_S, Room, local_room
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.concurrency.tasks import stop, together
from greekholdem.runtime.rpc.channels import bearer, open_channel
from greekholdem.table.lobby.watchers import WATCH_INTERVAL_S
from greekholdem.v1.lobby_pb2 import WatchTablesResponse

PLAYING_TABLES = 5  # They end about three hands a second, so nearly every round has a change.
THINK_S = (0.05, 0.15)
OPENED_AT_ONCE = 8
WATCHERS_PER_CONNECTION = 100
QUIET_S = 3 * WATCH_INTERVAL_S


async def measure() -> dict[str, object]:
    return {
        "500 tables": await with_tables(500, (0, 50, 200), repeats=2, seconds=4),
        "10000 tables": await with_tables(10_000, (0, 2000), repeats=1, seconds=8),
    }


async def with_tables(
    idle_tables: int, watchers: Sequence[int], repeats: int, seconds: float
) -> dict[str, dict[str, Any]]:
    """The numbers of watchers take turns. All have one filter, which every table fits."""
    think_s = partial(random.uniform, *THINK_S)
    async with local_room() as room, gathered(room, PLAYING_TABLES, think_s=think_s) as crowd:
        crowd.floor.on_schedule = False  # so that each move's delay is its own
        await _open_tables(room, idle_tables)
        turns: dict[int, list[dict[str, dict[str, float]]]] = {count: [] for count in watchers}
        for count in [*watchers] * repeats:
            async with _watching(room, count, idle_tables + PLAYING_TABLES) as audience:
                turns[count].append(await _turn(crowd, audience, seconds))
        await crowd.check_nothing_lost()
    return {
        f"{count} watchers": {case: _summed_up([t[case] for t in its]) for case in its[0]}
        for count, its in turns.items()
    }


@dataclass
class _Watcher:
    tables: int = 0  # of every message so far
    messages: int = 0
    heard_at_s: float = 0


async def _turn(
    crowd: Crowd, audience: Sequence[_Watcher], seconds: float
) -> dict[str, dict[str, float]]:
    """First with nobody playing, and so an unchanged lobby, and then with play."""

    async def until_each_has_heard() -> None:
        await crowd.until_timed(seconds)
        async with asyncio.timeout(PATIENCE_S):
            while any(each.heard_at_s < began_s for each in audience):  # noqa: ASYNC110
                await asyncio.sleep(WATCH_INTERVAL_S)

    await asyncio.sleep(QUIET_S)
    sent, cpu_s = sum(each.messages for each in audience), crowd.room.cpu_s()
    await asyncio.sleep(seconds)
    unchanged = _shares(crowd.room.cpu_s() - cpu_s, seconds)
    if sum(each.messages for each in audience) != sent:
        raise Unsound("a watcher was sent a change while the lobby had none")
    began_s = time.perf_counter()
    run = await crowd.play(until_each_has_heard)
    playing = _shares(run.cpu_s, run.seconds) | {
        "messages_a_second": (sum(each.messages for each in audience) - sent) / run.seconds,
        "median_move_ms": 1000 * median(run.latencies_s),
        "worst_move_ms": 1000 * max(run.latencies_s),
    }
    return {"unchanged": unchanged, "playing": playing}


def _shares(cpu_s: Counter[str], seconds: float) -> dict[str, float]:
    return {f"{kind}_core_pct": 100 * cpu_s[kind] / seconds for kind in ("table", "postgres")}


def _summed_up(turns: Sequence[dict[str, float]]) -> dict[str, float]:
    return {
        name: round((max if "worst" in name else median)([turn[name] for turn in turns]), 1)
        for name in turns[0]
    }


async def _open_tables(room: Room, count: int) -> None:
    left = iter(range(count))

    async def open_some() -> None:
        for _ in left:
            await admin.open_table(CONFIG)

    async with room.venue.client(Role.ADMIN, PATIENCE_S) as admin:
        await together(*(open_some() for _ in range(OPENED_AT_ONCE)))
    await asyncio.sleep(QUIET_S)  # for the node to load the last of them


@asynccontextmanager
async def _watching(room: Room, count: int, tables: int) -> AsyncIterator[list[_Watcher]]:
    """Each is a player with a stream of their own, and has the whole list."""
    venue, audience = room.venue, [_Watcher() for _ in range(count)]
    readers: list[asyncio.Task[None]] = []
    async with AsyncExitStack() as channels:
        try:
            # A connection at a time: gRPC cancels some calls when over 1,000 wait to be accepted.
            for at in range(0, count, WATCHERS_PER_CONNECTION):
                channel = await channels.enter_async_context(open_channel(venue.tables, venue.tls))
                joining = audience[at : at + WATCHERS_PER_CONNECTION]
                for number, watcher in enumerate(joining, at):
                    token = venue.issuer.token(f"watcher-{number}", Role.PLAYER)
                    readers.append(asyncio.create_task(_read(channel, token, watcher)))
                async with asyncio.timeout(PATIENCE_S):
                    while any(each.tables < tables for each in joining):
                        _check_open(readers)
                        await asyncio.sleep(POLL_S)
            yield audience
            _check_open(readers)
        finally:
            await stop(*readers)


def _check_open(readers: Sequence[asyncio.Task[None]]) -> None:
    for ended in filter(asyncio.Task.done, readers):
        raise Unsound(f"a watcher's stream ended: {ended.exception()}")


async def _read(channel: grpc.aio.Channel, token: str, watcher: _Watcher) -> None:
    watch: Any = channel.unary_stream("/greekholdem.v1.LobbyService/WatchTables")
    async for message in watch(b"", metadata=bearer(token), wait_for_ready=True):
        watcher.tables += _tables_in(message)
        watcher.messages += 1
        watcher.heard_at_s = time.perf_counter()


@lru_cache(16)
def _tables_in(message: bytes) -> int:
    """Decoded once for all, or the watchers would take the cores that are being measured."""
    return len(WatchTablesResponse.FromString(message).tables)
