"""The switches that hold for every table, and which nodes have taken them up."""

from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.adapters.postgres.staff_log import Change, once
from greekholdem.v1.room_pb2 import Site

_SWITCHES = (
    *("stopped", "reality_check_ms", "pre_actions_off", "auto_top_up_off"),
    *("max_tables", "own_hands_only", "unique_names", "max_hosted_tables", "chat"),
)


async def read(db: Database) -> Site:
    (row,) = await db.fetch(f"SELECT version, {', '.join(_SWITCHES)} FROM site")
    return Site(**dict(row))


async def switch(db: Database, change: Change, wanted: dict[str, int]) -> bool:
    """Leaves alone the switches that are not named. False if the change's key was reused."""
    settings = [f"{name} = coalesce(${at}, {name})" for at, name in enumerate(_SWITCHES, 5)]
    statement = f"UPDATE site SET version = version + 1, {', '.join(settings)} FROM fresh"
    same = f"SELECT {' AND '.join(settings)} FROM site"
    return await once(db, change, statement, *map(wanted.get, _SWITCHES), same=same)


async def report_following(db: Database, node: str, version: int) -> None:
    await db.fetch(
        "UPDATE nodes SET site_version = $2 WHERE address = $1 AND site_version <> $2",
        node,
        version,
    )


async def all_follow(db: Database, version: int) -> bool:
    lagging = "SELECT FROM nodes WHERE expires_at > now() AND site_version < $1"
    return not await db.fetch(lagging, version)
