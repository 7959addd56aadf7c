"""The wallet's `CallStore` port, in a dictionary."""

from dataclasses import dataclass

from greekholdem.wallet.ledger.calls import DEADLINES_MS, Call, CallType, State
from greekholdem.wallet.store.ports import Claimed, Lane
from tests.support.memory.timing import now, round_trip


@dataclass
class Row:
    call: Call
    deadline_ms: float
    next_try_ms: float
    state: State = State.PENDING
    tries: int = 0

    @property
    def lane(self):
        if self.call.type in DEADLINES_MS:
            return Lane(self.call.type)
        return Lane.RETRY if self.tries else Lane.FIRST

    @property
    def is_overdue_debit(self):
        return self.call.type is CallType.DEBIT and self.deadline_ms <= 1000 * now()


class MemoryCalls:
    """It holds no credit back, and keeps no answer."""

    def __init__(self):
        self.rows = {}
        self.pending = {}

    def write(self, ledger):
        for call in getattr(ledger, "calls", ()):
            row = Row(call, 1000 * now() + DEADLINES_MS.get(call.type, 0), 1000 * now())
            self.rows[call.transaction_id] = self.pending[call.transaction_id] = row
        for ending in getattr(ledger, "endings", ()):
            self.pending.pop(ending.transaction_id).state = ending.state

    async def claim(self, room, lease_ms):
        await round_trip()
        room, claimed = dict(room), []
        for row in sorted(self.pending.values(), key=lambda each: each.next_try_ms):
            lane = row.call.operator, row.lane
            if row.next_try_ms <= 1000 * now() and room.get(lane) and not row.is_overdue_debit:
                room[lane] -= 1
                row.tries, row.next_try_ms = row.tries + 1, 1000 * now() + lease_ms
                claimed.append(Claimed(lane[1], row.call, row.tries))
        return claimed

    async def postpone(self, transaction_id, answer, delay_ms):
        await round_trip()
        self.rows[transaction_id].next_try_ms = 1000 * now() + delay_ms

    async def finish(self, transaction_id, answer):
        await round_trip()
        if row := self.pending.pop(transaction_id, None):
            row.state = State.DONE

    async def overdue_debits(self, count):
        await round_trip()
        return [row.call for row in self.pending.values() if row.is_overdue_debit][:count]
