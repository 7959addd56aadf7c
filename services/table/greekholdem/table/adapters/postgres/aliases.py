"""Who is behind the aliases of anonymous tables."""

from collections.abc import Collection, Sequence

from greekholdem.runtime.postgres.database import columns_of
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.game.state.identities import Identity
from greekholdem.v1.history_pb2 import FinishedHand

_FIND = """
SELECT found.* FROM unnest($1::text[], $2::text[]) AS wanted (at_table, name), LATERAL (
    SELECT table_id, alias, player_id, secret FROM aliases
    WHERE table_id = at_table AND alias = name OFFSET 0
) AS found
"""


async def identities(db: Database, table_id: str, aliases: Collection[str]) -> dict[str, Identity]:
    rows = await db.fetch(_FIND, [table_id] * len(aliases), list(aliases))
    return {row["alias"]: Identity(*row[1:]) for row in rows}


async def players(db: Database, wanted: Collection[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """By table and alias."""
    rows = await db.fetch(_FIND, *columns_of(wanted, 2)) if wanted else ()
    return {(table_id, alias): player_id for table_id, alias, player_id, _ in rows}


async def players_in(db: Database, hands: Sequence[FinishedHand]) -> list[dict[str, str]]:
    """For each hand, in seat order: what its log calls each player, and their own id."""
    names = [[seat.player_id for seat in hand.events[0].hand_started.seats] for hand in hands]
    both = list(zip(hands, names, strict=True))
    known = await players(
        db, {(h.table_id, n) for h, its in both if h.config.anonymous for n in its}
    )
    return [{name: known.get((hand.table_id, name), name) for name in its} for hand, its in both]
