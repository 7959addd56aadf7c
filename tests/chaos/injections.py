"""Local faults: each strikes one table, one kind of query or one dealer, for the length of a block.

They use only SQL, signals and the public API. The tests and `make chaos` share them.
"""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

import grpc

from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason
from greekholdem.runtime.rpc.status import refusal_from
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1.books_pb2 import ListRakeRequest
from greekholdem.v1.names_pb2 import GetNamesRequest
from tests.chaos.cluster import Cluster
from tests.chaos.victims import Stage, Victim
from tests.support.stack import eventually, frozen

CAUSE = "injected fault"
UNDECODABLE = b"\xff\xff\xff"
PAST_TABLE, PAST_CURRENCY = "past", "CHF"
HOUR_MS = 3_600_000
PAST_MS = 30 * 24 * HOUR_MS
HANDS_PER_PAST_PLAYER = 200

# Each call gives the reason for its refusal, or None if it was answered.
Calls = list[asyncio.Task[Reason | None]]


@asynccontextmanager
async def lock_names(stage: Stage, per_s: float = 3) -> AsyncIterator[Calls]:
    request, metadata = GetNamesRequest(player_ids=["anyone"]), stage.room.as_role(Role.ADMIN)
    async with stage.cluster.database("table") as db, db.transaction():
        await db.execute("LOCK names")
        async with _calls(lambda: stage.names.GetNames(request, metadata=metadata), per_s) as calls:
            yield calls


@asynccontextmanager
async def flood_rake_reports(stage: Stage, per_s: float = 10) -> AsyncIterator[Calls]:
    since_ms, until_ms = past_hour()
    request = ListRakeRequest(currency=PAST_CURRENCY, since_ms=since_ms, until_ms=until_ms)
    books, metadata = stage.room.books, stage.room.as_role(Role.FINANCE)
    async with _calls(lambda: books.ListRake(request, metadata=metadata), per_s) as calls:
        yield calls


def past_hour() -> tuple[int, int]:
    """Within what `add_past_hands` made. It begins at half past, so that no total can serve it."""
    since_ms = (time.time_ns() // 1_000_000 - PAST_MS // 2) // HOUR_MS * HOUR_MS + HOUR_MS // 2
    return since_ms, since_ms + HOUR_MS


async def add_past_hands(cluster: Cluster, rows: int) -> None:
    """Fills `hand_players`, evenly over the last 30 days."""
    async with cluster.database("table") as db:
        await db.execute(
            """
            INSERT INTO hand_players (player_id, ended_ms, table_id, hand, currency, rake)
            SELECT 'past-' || n % $2, $3::bigint + n * $4::bigint / $1, $5, n, $6, 1
            FROM generate_series(1, $1::bigint) AS n
            """,
            rows,
            rows // HANDS_PER_PAST_PLAYER,
            time.time_ns() // 1_000_000 - PAST_MS,
            PAST_MS,
            PAST_TABLE,
            PAST_CURRENCY,
        )
        await db.execute("VACUUM ANALYZE hand_players")


@asynccontextmanager
async def fail_log_inserts(stage: Stage) -> AsyncIterator[Victim]:
    victim = await stage.open_victim()
    async with _failing_inserts(stage, victim, "table", "log", f"NEW.table_id = '{victim.id}'"):
        yield victim


@asynccontextmanager
async def fail_dealer_writes(stage: Stage) -> AsyncIterator[Victim]:
    victim = await stage.open_victim()
    async with _failing_inserts(stage, victim, "dealer", "seals", f"NEW.table_id = '{victim.id}'"):
        yield victim


@asynccontextmanager
async def fail_settlements(stage: Stage) -> AsyncIterator[Victim]:
    victim = await stage.open_victim()
    its_own = f"NEW.scope = 'settlement' AND starts_with(NEW.key, '{victim.id}/')"
    async with _failing_inserts(stage, victim, "wallet", "transactions", its_own):
        yield victim


@asynccontextmanager
async def lock_lease(stage: Stage) -> AsyncIterator[Victim]:
    victim = await stage.open_victim()
    async with stage.cluster.database("table") as db, db.transaction():
        await db.execute("SELECT FROM leases WHERE table_id = $1 FOR UPDATE", victim.id)
        async with victim.playing():
            yield victim


@asynccontextmanager
async def freeze_one_dealer(stage: Stage) -> AsyncIterator[None]:
    async with frozen(stage.cluster, "dealer-1"):
        yield


@asynccontextmanager
async def damage_snapshot(stage: Stage) -> AsyncIterator[Victim]:
    """The damage is never undone."""
    victim = await stage.open_victim()
    async with stage.cluster.database("table") as db:
        damage = "UPDATE snapshots SET snapshot = $2 WHERE table_id = $1"
        await db.execute(damage, victim.id, UNDECODABLE)
    await _force_reload(stage, victim)
    async with victim.playing():
        yield victim


@asynccontextmanager
async def damage_last_log_row(stage: Stage) -> AsyncIterator[Victim]:
    """No load can do without that row. The damage is never undone."""
    victim = await stage.open_victim()
    async with stage.cluster.database("table") as db:
        seq = await db.fetchval("SELECT max(seq) FROM log WHERE table_id = $1", victim.id)
    await _overwrite_log_row(stage, victim, seq, UNDECODABLE)
    victim.beyond_repair = True
    await _force_reload(stage, victim)
    async with victim.playing():
        yield victim


@asynccontextmanager
async def damage_old_log_row(stage: Stage) -> AsyncIterator[Victim]:
    """A row with money in it, from before the snapshot. It is put back, as if from a backup."""
    victim = await stage.open_victim()
    async with stage.cluster.database("table") as db:
        first = "SELECT seq, events FROM log WHERE table_id = $1 AND money ORDER BY seq OFFSET 1"
        seq, events = await db.fetchrow(first, victim.id)
        snapshot = "SELECT snapshot FROM snapshots WHERE table_id = $1"
        older = await db.fetchval(snapshot, victim.id)
        while await db.fetchval(snapshot, victim.id) == older:
            await victim.table.act(game.MOVE_FOLD)
    await _overwrite_log_row(stage, victim, seq, UNDECODABLE)
    try:
        async with victim.playing():
            yield victim
    finally:
        await _overwrite_log_row(stage, victim, seq, events)


@asynccontextmanager
async def _calls(call: Callable[[], Awaitable[object]], per_s: float) -> AsyncIterator[Calls]:
    """Keeps the rate up however many are unanswered. They have no deadline."""
    calls: Calls = []

    async def one() -> Reason | None:
        try:
            await call()
        except grpc.aio.AioRpcError as error:
            return refusal_from(error).reason
        return None

    async def keep_calling() -> None:
        while True:
            calls.append(asyncio.create_task(one()))
            await asyncio.sleep(1 / per_s)

    caller = asyncio.create_task(keep_calling())
    try:
        yield calls
    finally:
        for task in (caller, *calls):
            task.cancel()


@asynccontextmanager
async def _failing_inserts(
    stage: Stage, victim: Victim, owner: str, relation: str, condition: str
) -> AsyncIterator[None]:
    """The block begins once an insert has failed."""
    name = f"fault_{secrets.token_hex(4)}"
    define = f"CREATE OR REPLACE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS"
    async with stage.cluster.database(owner) as db:
        # A sequence keeps its count through the rollback.
        await db.execute(
            f"""
            CREATE SEQUENCE {name};
            {define} $$ BEGIN PERFORM nextval('{name}'); RAISE '{CAUSE}'; END $$;
            CREATE TRIGGER {name} BEFORE INSERT ON {relation}
                FOR EACH ROW WHEN ({condition}) EXECUTE FUNCTION {name}()
            """
        )
        try:
            async with victim.playing():
                await eventually(lambda: db.fetchval(f"SELECT is_called FROM {name}"))
                yield
        finally:
            # Dropping the trigger would lock every table's rows, and be a fault of its own.
            await db.execute(f"{define} $$ BEGIN RETURN NEW; END $$")


async def _overwrite_log_row(stage: Stage, victim: Victim, seq: int, events: bytes) -> None:
    async with stage.cluster.database("table", superuser=True) as db:
        await db.execute("SET session_replication_role = replica")  # The log is append-only.
        overwrite = "UPDATE log SET events = $3 WHERE table_id = $1 AND seq = $2"
        await db.execute(overwrite, victim.id, seq, events)


async def _force_reload(stage: Stage, victim: Victim) -> None:
    async with stage.cluster.database("table") as db:
        await db.execute("UPDATE leases SET epoch = epoch + 1 WHERE table_id = $1", victim.id)
