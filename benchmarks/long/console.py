"""How much of each database table the console's pages read, in a room with a long history."""

import time
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

import asyncpg
import httpx

from benchmarks.contest import Unsound
from benchmarks.long import console_rows
from greekholdem.runtime.auth.roles import Role
from greekholdem.stack.local import LocalStack, throwaway_stack
from greekholdem.table.adapters.postgres.rake import SPANS_MS
from greekholdem.v1.game_pb2 import TableConfig
from greekholdem.v1.lobby_pb2 import TableSummary
from greekholdem.v1.staff_pb2 import StaffAction
from greekholdem.web.console import MENU
from tests.support.room import Room, enter
from tests.support.stack import eventually, stopped

SLOW_S = 3600
WHOLE = 0.9  # of a table, whose size is an estimate
OWNERS = "wallet", "table"

_READ = """
SELECT relname, seq_tup_read + greatest(
    idx_tup_fetch, (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes WHERE relid = each.relid), 0
)::bigint, (SELECT reltuples::bigint FROM pg_class WHERE oid = relid)
FROM pg_stat_user_tables AS each
"""
# A connection hands in its counts at the latest when it ends.
_END_OTHERS = """
SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity
WHERE datname = current_database() AND usename = current_user AND pid <> pg_backend_pid()
"""


async def measure(players: int = 1_000_000) -> dict[str, object]:
    """With as many hands. It raises `Unsound` if a group of pages reads a large table whole."""
    async with throwaway_stack(web=True) as stack, enter(stack) as room:
        table = await room.game(small_blind=50, buy_in=1000, rake_bps=500)
        await table.check_down()
        await table.close()
        await table.settled()
        async with stopped(stack, "settlement"), _admin(stack) as console:
            await _fill(room, players)
            token = room.token(Role.ADMIN)
            await console.post("/sign-in", data={"token": token, "next": "/console/"})
            figures: dict[str, object] = {"players": players, "hands": players}
            for name, paths in _groups(table.id, table.players[1].id).items():
                figures[name] = await _measure_group(room, console, paths, players // 20)
            return figures


async def _measure_group(
    room: Room, console: httpx.AsyncClient, paths: list[str], large_from: int
) -> dict[str, object]:
    first_s = await _visit(console, paths)
    before, _ = await _counts(room)
    again_s = await _visit(console, paths)
    after, sizes = await _counts(room)
    shares = {t: (after[t] - before[t]) / size for t, size in sizes.items() if size >= large_from}
    if scanned := {table: round(share, 1) for table, share in shares.items() if share >= WHOLE}:
        raise Unsound(f"{paths[-1]} and its group read these so many times over: {scanned}")
    most, slowest = max(shares, key=shares.__getitem__), max(paths, key=again_s.__getitem__)
    return {
        "pages": len(paths),
        "large_tables": len(shares),
        "most_read": most,
        "its_share_pct": round(100 * shares[most], 2),
        "slowest": slowest,
        "slowest_ms": round(1000 * again_s[slowest]),
        "slowest_first_visit_ms": round(1000 * max(first_s.values())),
    }


def _groups(table_id: str, player_id: str) -> dict[str, list[str]]:
    day = datetime.now(UTC).date() - timedelta(days=console_rows.DAYS // 2)
    dates, month = f"since={day}&until={day}", f"{day:%Y-%m}"
    in_menu = [path for group in MENU.values() for path in group.values()]
    parts = (
        "",
        "/statement",
        "/sittings",
        "/hands",
        "/tournaments",
        "/protection",
        "/rakeback",
        "/export",
    )
    wanted = "a", "p", "p1", "psp-50", "1000000100", "Athens", "Athens hand 3", table_id, "nobody"
    return {
        "pages": [
            *(path for path in in_menu if not path.startswith("/reports/")),
            *(f"/players{part}?id={player_id}&{when}" for part in parts for when in ("", dates)),
            *(f"/search?q={text}" for text in wanted),
            *(f"/tables/{table_id}{part}" for part in ("", "/hands/1", "/sittings/1")),
            *("/?all=1", "/tournaments?all=1", "/staff-log/wallet", f"/staff-log/tables?{dates}"),
            *("/transactions/1000000100", "/cases/1", f"/incidents/halts/{table_id}"),
            *(
                "/operators/calls?operator=house",
                f"/operators/statement?operator=house&first={day}",
            ),
            *(f"/chat?id={player_id}", f"/chat?table={table_id}", f"/search?q=Athens&{dates}"),
        ],
        "day_reports": [
            *(f"/reports/{name}?first={day}" for name in ("balances", "revenue")),
            f"/reports/rake?{dates}",
        ],
        "month_balances": [f"/reports/balances?first={month}"],
        "month_revenue": [f"/reports/revenue?first={month}"],
    }


async def _fill(room: Room, players: int) -> None:
    values = {
        "n": players,
        "now_ms": time.time_ns() // 1_000_000,
        "summary": TableSummary(config=TableConfig(name="Athens", currency="EUR"))
        .SerializeToString()
        .hex(),
        "action": StaffAction(action="SetName", target="p1").SerializeToString().hex(),
        "spans_ms": list(SPANS_MS),
    }
    for owner, script in zip(OWNERS, (console_rows.WALLET, console_rows.TABLE), strict=True):
        async with room.database(owner) as db:
            await db.execute("SET statement_timeout = 0; SET work_mem = '256MB'")
            for statement in filter(str.strip, script.format(**values).split(";\n")):
                await db.execute(statement, timeout=SLOW_S)
            await db.execute("VACUUM (ANALYZE)", timeout=SLOW_S)


def _admin(stack: LocalStack) -> httpx.AsyncClient:
    url = stack.running.web_url or ""
    return httpx.AsyncClient(base_url=url, headers={"Origin": url}, trust_env=False, timeout=SLOW_S)


async def _visit(console: httpx.AsyncClient, paths: Iterable[str]) -> dict[str, float]:
    took_s = {}
    for path in paths:

        async def answered(path: str = path) -> bool:
            """A service may still be replacing its connections."""
            started = time.perf_counter()
            page = await console.get(f"/console{path}")
            took_s[path] = time.perf_counter() - started
            if page.status_code not in (200, 503):
                raise Unsound(f"{path} gave {page.status_code}: {page.text[:300]}")
            return page.is_success and ("trouble" not in page.text or "Prometheus" in page.text)

        await eventually(answered, patience_s=600, every_s=1)
    return took_s


async def _counts(room: Room) -> tuple[Counter[str], dict[str, int]]:
    """The rows that have been read of each table, and its size."""
    rows: list[tuple[str, asyncpg.Record]] = []
    for owner in OWNERS:
        async with room.database(owner) as db:
            await db.execute(_END_OTHERS)
            rows += [(f"{owner}.{row[0]}", row) for row in await db.fetch(_READ)]
    return Counter({name: row[1] for name, row in rows}), {name: row[2] for name, row in rows}
