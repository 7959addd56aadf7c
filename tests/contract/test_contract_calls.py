"""The wallet's `CallStore` port."""

import pytest

from greekholdem.runtime.room_ids import HOUSE
from greekholdem.wallet.ledger import calls, postings
from greekholdem.wallet.ledger.calls import CallType, State
from greekholdem.wallet.ledger.operators import Operators
from greekholdem.wallet.ledger.policy import Policy
from greekholdem.wallet.operators.answers import refusal_for
from greekholdem.wallet.store.calls import PostgresCalls
from greekholdem.wallet.store.locked_ledger import PostgresLedger
from greekholdem.wallet.store.pools import open_pools
from greekholdem.wallet.store.ports import Lane
from tests.contract.test_contract_ledger import post
from tests.support.memory.ledger import MemoryBooks, MemoryLedger

OPERATORS = Operators(with_wallet=frozenset({HOUSE}))
HOUR_MS = 3_600_000


@pytest.fixture(params=["memory", "postgres"])
async def wallet(request, new_database):
    if request.param == "memory":
        books = MemoryBooks(OPERATORS)
        yield MemoryLedger(books), books.calls
    else:
        async with open_pools(await new_database()) as pools:
            ledger = PostgresLedger(pools.postings, Policy(), lambda: OPERATORS)
            yield ledger, PostgresCalls(pools.calls)


async def test_a_call_is_claimed_once_in_its_lane_until_it_is_due_again_or_ends(wallet):
    async def claim(lane, room=9, operator=HOUSE):
        return await store.claim({(operator, lane): room}, HOUR_MS)

    books, store = wallet
    await post(books, *(postings.buy_in("t", n, n, "ann", "USD", 60) for n in (1, 2)))
    assert (await claim(Lane.FIRST), await claim(Lane.DEBIT, operator="acme")) == ([], [])
    [first], [second] = await claim(Lane.DEBIT, room=1), await claim(Lane.DEBIT)
    assert (first.tries, await claim(Lane.DEBIT), await store.overdue_debits(9)) == (1, [], [])

    for debit in (first, second):
        await store.postpone(debit.call.transaction_id, "500", 0)
    undone = calls.debit_undone(first.call, State.ROLLED_BACK, "", refusal_for("rolled_back"))
    assert undone.log_fields()["table_id"] == "t"
    await post(books, undone)
    assert [(each.call, each.tries) for each in await claim(Lane.DEBIT)] == [(second.call, 2)]

    [rollback] = await claim(Lane.FIRST)
    id_ = rollback.call.transaction_id
    assert id_ == first.call.rollback(0).transaction_id
    await store.postpone(id_, "500", 0)
    assert (rollback.call.type, await claim(Lane.FIRST)) == (CallType.ROLLBACK, [])
    assert [each.call for each in await claim(Lane.RETRY)] == [rollback.call]
    await store.finish(id_, "200")
    await store.postpone(id_, "a late failure", 0)
    assert await claim(Lane.RETRY) == []
