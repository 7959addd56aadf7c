"""Finds a hand from its settlement's number, which only the log holds.

Both numbers rise through a table's log, and each hand takes at least one settlement. So every
hand that is read narrows the search, and a run of neighbours costs about one read for each.
"""

from collections.abc import Iterable

from greekholdem.table.adapters.postgres import hands
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.v1.events_pb2 import HandEnded


async def hands_paid_by(db: Database, table_id: str, settlements: Iterable[int]) -> dict[int, int]:
    last: int = await db.value("SELECT max(hand) FROM hands WHERE table_id = $1", table_id) or 0
    read: list[HandEnded] = []
    paid: dict[int, int] = {}
    for wanted in (ordered := sorted(set(settlements) - {0})):
        while wanted not in paid:
            low, high = 1, min(last, wanted)
            for ended in read:
                gap = wanted - ended.settlement
                low = max(low, ended.hand + (1 if gap > 0 else gap))
                high = min(high, ended.hand + (gap if gap > 0 else -1))
            if low > high or not (middle := await _ending(db, table_id, (low + high) // 2)):
                break
            read.append(middle)
            paid |= dict.fromkeys((middle.settlement, middle.jackpot_settlement), middle.hand)
    return {number: paid[number] for number in ordered if number in paid}


async def _ending(db: Database, table_id: str, number: int) -> HandEnded | None:
    for entry in (await hands.find(db, [(table_id, number)])).values():
        if not (hand := (await hands.read(db, [entry]))[0]):
            raise hands.damaged(entry)
        return hand.events[-1].hand_ended
    return None
