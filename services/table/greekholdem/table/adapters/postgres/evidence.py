"""What the search for cheats has learnt, and how far it has come."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from greekholdem.runtime.postgres.database import columns_of
from greekholdem.table.adapters.postgres import cases
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.integrity import stored
from greekholdem.table.integrity.cases import Ground
from greekholdem.table.integrity.signals import search
from greekholdem.table.integrity.signals.bots import Style
from greekholdem.table.integrity.signals.memory import ROOM, Memory
from greekholdem.table.integrity.signals.pass_through import Turnover

FORGET_AFTER_DAYS = 90  # the evidence against a pair who have not met
FORGOTTEN_AT_ONCE = 5000

Key = tuple[str, str]

# OFFSET 0 keeps each join a look-up by key, whatever the tables' sizes were when it was planned.
_PAIRS = """
SELECT found.* FROM unnest($1::text[], $2::text[]) AS wanted (one, other), LATERAL (
    SELECT first_id, second_id, evidence FROM pair_evidence
    WHERE first_id = one AND second_id = other OFFSET 0
) AS found
"""
_TURNOVERS = """
SELECT found.* FROM unnest($1::text[], $2::text[]) AS wanted (player, money), LATERAL (
    SELECT * FROM turnovers WHERE player_id = player AND currency = money OFFSET 0
) AS found
"""
_NEAR = f"""
SELECT player_id, place[0], place[1], counts FROM styles
WHERE player_id <> $1 AND place <@ box(point($2, $3) - $4::point, point($2, $3) + $4::point)
ORDER BY place <-> point($2, $3) LIMIT {search.MAX_NEIGHBOURS}
"""
_MOVE = """
UPDATE integrity_scan SET version = version + 1, hand = $2, flag_id = $3, payment = $4
WHERE version = $1 RETURNING version
"""
_STORE = """
WITH learnt AS (
    INSERT INTO profiles SELECT * FROM unnest($1::text[], $2::bytea[])
    ON CONFLICT (player_id) DO UPDATE SET profile = excluded.profile
), weighed AS (
    INSERT INTO pair_evidence SELECT * FROM unnest($3::text[], $4::text[], $5::bytea[])
    ON CONFLICT (first_id, second_id) DO UPDATE SET evidence = excluded.evidence, met_on = DEFAULT
), cleared AS (
    DELETE FROM pair_evidence WHERE ctid = ANY(ARRAY(
        SELECT (SELECT ctid FROM pair_evidence WHERE first_id = one AND second_id = other)
        FROM unnest($6::text[], $7::text[]) AS gone (one, other)
    ))
)
INSERT INTO turnovers SELECT * FROM unnest(
    $8::text[], $9::text[], $10::numeric[], $11::numeric[], $12::numeric[], $13::bigint[]
)
ON CONFLICT (player_id, currency) DO UPDATE SET (deposited, withdrawn, staked, last_deposit_ms) =
    (excluded.deposited, excluded.withdrawn, excluded.staked, excluded.last_deposit_ms)
"""
_STORE_STYLE = """
INSERT INTO styles VALUES ($1, point($2, $3), $4)
ON CONFLICT (player_id) DO UPDATE SET place = excluded.place, counts = excluded.counts
"""
_FORGET = f"""
DELETE FROM pair_evidence WHERE ctid = ANY(ARRAY(
    SELECT ctid FROM pair_evidence WHERE met_on < current_date - {FORGET_AFTER_DAYS}
    ORDER BY met_on LIMIT {FORGOTTEN_AT_ONCE}
))
"""


class Place(NamedTuple):
    version: int
    hand: int
    flag_id: int
    payment: int | None


@dataclass
class Step:
    """All that one step of the scan stores, at once or not at all."""

    reached: Place
    memory: Memory = field(default_factory=Memory)
    read_pairs: Collection[Key] = ()
    turnovers: Mapping[Key, Turnover] = field(default_factory=dict)
    styles: Iterable[Style] = ()
    grounds: Sequence[Ground] = ()


async def place(db: Database) -> Place:
    (row,) = await db.fetch("SELECT version, hand, flag_id, payment FROM integrity_scan")
    return Place(*row)


async def recall(db: Database, players: Collection[str], pairs: Collection[Key]) -> Memory:
    memory = Memory()
    profiles = "SELECT player_id, profile FROM profiles WHERE player_id = ANY($1)"
    for player_id, profile in await db.fetch(profiles, [ROOM, *players]):
        memory.profiles[player_id] = stored.restore_profile(profile)
    for first, second, evidence in await db.fetch(_PAIRS, *columns_of(pairs, 2)):
        memory.pairs[first, second] = stored.restore_tests(evidence)
    return memory


async def turnovers(db: Database, wanted: Collection[Key]) -> dict[Key, Turnover]:
    """By player and currency."""
    rows = await db.fetch(_TURNOVERS, *columns_of(wanted, 2))
    found = {(player, currency): Turnover(*map(int, rest)) for player, currency, *rest in rows}
    return {key: found.get(key) or Turnover() for key in wanted}


async def styles_near(db: Database, style: Style) -> list[Style]:
    reach = search.NEAR_LOOSENESS, search.NEAR_AGGRESSION
    return [Style(*row) for row in await db.fetch(_NEAR, *style[:3], reach)]


async def first_unsettled(db: Database, table_ids: Collection[str]) -> dict[str, int]:
    """At each of these tables whose settlements are on their way, and not refused."""
    query = """
        SELECT table_id, min(number) FROM outbox WHERE table_id = ANY($1)
        GROUP BY table_id HAVING count(refusal) = 0
    """
    return {row[0]: row[1] for row in await db.fetch(query, list(table_ids))}


async def store(db: Database, step: Step) -> bool:
    """False if another scan has stored a step since this one read its place."""
    memory = step.memory
    columns = (
        *columns_of(((name, stored.store_profile(p)) for name, p in memory.profiles.items()), 2),
        *columns_of(((*pair, stored.store_tests(its)) for pair, its in memory.pairs.items()), 3),
        *columns_of((pair for pair in step.read_pairs if pair not in memory.pairs), 2),
        *columns_of(
            (
                (*key, each.deposited, each.withdrawn, each.staked, each.last_deposit_ms)
                for key, each in step.turnovers.items()
            ),
            6,
        ),
    )
    async with db.connection() as connection, connection.transaction():
        if not await connection.fetchval(_MOVE, *step.reached):
            return False
        await connection.execute(_STORE, *columns)
        for style in step.styles:
            await connection.execute(_STORE_STYLE, *style[:3], list(style.counts))
        for ground in step.grounds:
            await cases.add(connection, ground)
    return True


async def forget_old_pairs(db: Database) -> None:
    await db.fetch(_FORGET)
