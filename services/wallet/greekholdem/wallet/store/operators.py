"""Operators in the database: their names, their backlogs, and whether their credits are held.

A restored database lacks calls that were made, and would pay the same chips out again. So credits
are held whenever the database's origin is not the one stored. A failover changes it too, but then
a wallet that has run throughout finds its last beat still there, and stores the new origin.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from greekholdem.runtime import room_ids
from greekholdem.runtime.errors import SetupError
from greekholdem.runtime.postgres.database import Database, columns_of
from greekholdem.wallet.ledger.operators import Operators
from greekholdem.wallet.ledger.postings import AuditEntry
from greekholdem.wallet.store import locks, outbox, staff_log
from greekholdem.wallet.store.calls import NOT_FROZEN

ACCOUNTS_PER_PAGE = 2000

# A semicolon sorts just after a colon.
_HAS_PREFIX = "player_id >= $1 || ':' AND player_id < $1 || ';'"
_HOUSE_HAS_SUCH_ID = f"""
    SELECT EXISTS (SELECT FROM accounts WHERE in_use AND {_HAS_PREFIX})
        OR EXISTS (SELECT FROM players WHERE {_HAS_PREFIX})
        OR EXISTS (SELECT FROM registrations WHERE {_HAS_PREFIX})
"""
_ADD = "INSERT INTO operators (name) VALUES ($1) ON CONFLICT DO NOTHING"
_NOTE_WALLETS = """
    UPDATE operators SET origin = database_origin() WHERE name = ANY($1) AND origin IS NULL
"""
# A wallet that cannot vouch leaves the beat alone, or its own beats would deceive another.
_BEAT = """
    UPDATE operators
    SET held = held OR beat < coalesce(last, 0), beat = beat + 1, origin = database_origin()
    FROM (
        SELECT name AS locked, last FROM operators
        LEFT JOIN unnest($1::text[], $2::bigint[]) AS seen (name, last) USING (name)
        WHERE origin = database_origin() OR origin IS NOT NULL AND last IS NOT NULL
        ORDER BY name FOR UPDATE OF operators
    ) AS vouched
    WHERE name = locked RETURNING name, beat
"""
_SET_HOLD = """
    UPDATE operators SET held = $2, origin = CASE WHEN origin IS NOT NULL THEN database_origin() END
    WHERE name = $1 AND (name IN (SELECT name FROM held_operators)) <> $2 RETURNING now_ms()
"""
_BACKLOGS = f"""
    SELECT operator, type = 'webhook', state = 'failed', count(*), clock_ms() - min(created_ms)
    FROM calls WHERE state IN ('pending', 'failed') AND type <> 'debit' AND {NOT_FROZEN}
    GROUP BY 1, 2, 3
"""
_POSITIONS = """
    SELECT operator, currency, sum(position)::bigint, sum(incoming)::bigint, sum(outgoing)::bigint
    FROM (
        SELECT owner, currency, balance, 0, 0 FROM accounts
        WHERE name > 'operator:' AND name < 'operator;'
        UNION ALL
        SELECT operator, currency, 0,
               amount * (type = 'debit')::int, amount * (type = 'credit')::int
        FROM calls WHERE state = 'pending' AND type IN ('debit', 'credit')
    ) AS parts (operator, currency, position, incoming, outgoing)
    GROUP BY 1, 2 ORDER BY 1, 2
"""
_WALLETS = """
    SELECT name, owner, currency, balance > 0 FROM accounts
    WHERE name > $1 AND name < 'player;' ORDER BY name LIMIT $2
"""
_CHANGED = """
    SELECT players.version, player_id, array(
        SELECT currency FROM accounts
        WHERE in_use AND player_id = players.player_id AND kind = 'player' AND balance > 0
    )
    FROM players WHERE version > $1 ORDER BY version LIMIT $2
"""


class Position(NamedTuple):
    currency: str
    position: int
    incoming: int
    outgoing: int


@dataclass
class Backlog:
    credits_held: bool = False
    waiting_calls: int = 0
    oldest_call_age_ms: int = 0
    waiting_webhooks: int = 0
    oldest_webhook_age_ms: int = 0
    failed_webhooks: int = 0
    positions: list[Position] = field(default_factory=list)


class OperatorStore:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._beats: Mapping[str, int] = {}

    async def register(self, operators: Operators) -> None:
        """Raises if one player's id could then be taken for another's."""
        known = {name for (name,) in await self._db.fetch("SELECT name FROM operators")}
        for name in known - operators.names - {room_ids.HOUSE}:
            raise SetupError(
                f"GREEKHOLDEM_JWT_EXTRA_ISSUERS must keep the operator {name}, or the house could"
                " issue its players' ids; to shut them out, give it no roles"
            )
        for name in sorted(operators.names - known):
            if await self._db.value(_HOUSE_HAS_SUCH_ID, name) and not await self._has(name):
                raise SetupError(
                    f"the house has a player whose id begins with {room_ids.prefix_of(name)!r};"
                    " give that operator another name"
                )
            await self._db.fetch(_ADD, name)
        if operators.with_wallet:
            await self._db.fetch(_NOTE_WALLETS, sorted(operators.with_wallet))

    async def _has(self, name: str) -> bool:
        return bool(await self._db.fetch("SELECT FROM operators WHERE name = $1", name))

    async def ever_had_a_wallet(self) -> list[str]:
        rows = await self._db.fetch("SELECT name FROM operators WHERE origin IS NOT NULL")
        return [name for (name,) in rows]

    async def beat(self) -> set[str]:
        """Gives the operators whose credits are held."""
        async with self._db.connection() as connection:
            beats = await connection.fetch(_BEAT, *columns_of(self._beats.items(), 2))
            self._beats = {row[0]: row[1] for row in beats}
            return await outbox.held_operators(connection)

    async def set_hold(self, operator: str, held: bool, logged: AuditEntry) -> None:
        async with self._db.connection() as connection:
            await connection.execute(locks.BEGIN)
            if (now_ms := await connection.fetchval(_SET_HOLD, operator, held)) is not None:
                await staff_log.record(connection, now_ms, [logged])
            await connection.execute("COMMIT")

    async def backlogs(self, names: Iterable[str]) -> dict[str, Backlog]:
        found = defaultdict(Backlog, {name: Backlog() for name in names})
        async with self._db.connection() as connection:
            for name in await outbox.held_operators(connection):
                found[name].credits_held = True
            for name, webhooks, failed, count, age_ms in await connection.fetch(_BACKLOGS):
                backlog = found[name]
                if failed:
                    backlog.failed_webhooks = count
                elif webhooks:
                    backlog.waiting_webhooks, backlog.oldest_webhook_age_ms = count, age_ms
                else:
                    backlog.waiting_calls, backlog.oldest_call_age_ms = count, age_ms
            for name, *position in await connection.fetch(_POSITIONS):
                found[name].positions.append(Position(*position))
        return dict(sorted(found.items()))

    async def wallets_with_money(self, after: str) -> tuple[list[tuple[str, str]], str]:
        """Players and currencies, from a page of accounts, and where the next page begins."""
        rows = await self._db.fetch(_WALLETS, after or "player:", ACCOUNTS_PER_PAGE)
        found = [(player_id, currency) for _, player_id, currency, funded in rows if funded]
        return found, rows[-1][0] if len(rows) == ACCOUNTS_PER_PAGE else ""

    async def changed_with_money(self, after: int | None) -> tuple[list[tuple[str, str]], int]:
        """The same, of players whose protection has changed since that version."""
        if after is None:
            return [], await self._db.value("SELECT coalesce(max(version), 0) FROM players")
        rows = await self._db.fetch(_CHANGED, after, ACCOUNTS_PER_PAGE)
        found = [(player_id, each) for _, player_id, currencies in rows for each in currencies]
        return found, rows[-1][0] if rows else after
