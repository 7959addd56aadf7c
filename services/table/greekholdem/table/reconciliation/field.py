"""Reads a tournament and its open tables as they were at one moment, while they play on.

Each is loaded, then one statement reads where all their logs end, and each is brought up to there.
So a player who is being moved is seen at one table or in transit, and never at two.
"""

from greekholdem.table.game.state.table import Table
from greekholdem.table.game.state.tournament import Tournament
from greekholdem.table.log import reading
from greekholdem.table.ports import Log
from greekholdem.table.reconciliation import invariants
from greekholdem.tournament import ids


async def problems(log: Log, director: Table) -> list[str]:
    """It brings the director forward. Any other table has none."""
    if not (tournament := director.tournament):
        return []
    try:
        tables = await _at_one_moment(log, director, tournament)
    except reading.DamagedLog as damage:
        return [f"its chips cannot be counted, for {damage.message}"]
    return list(invariants.broken(tournament, tables))


async def _at_one_moment(log: Log, director: Table, tournament: Tournament) -> dict[int, Table]:
    """It looks again only if another table has opened, so it comes to an end."""
    loaded: dict[int, Table] = {}
    while tournament.tables:
        asked = {number: ids.table_id(director.table_id, number) for number in tournament.tables}
        ends = await log.ends([director.table_id, *asked.values()])
        await reading.advance(log, director, ends[director.table_id].seq)
        opened = [number for number in tournament.tables if asked.get(number) in ends]
        unread = [number for number in opened if number not in loaded]
        for number in unread:
            loaded[number] = await reading.load(log, asked[number])
        if not unread and tournament.tables.keys() <= asked.keys():
            for number in opened:
                await reading.advance(log, loaded[number], ends[asked[number]].seq)
            return {number: loaded[number] for number in opened}
    return {}
