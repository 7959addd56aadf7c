"""The wallet's `LedgerStore` port."""

import asyncio
import secrets

import pytest

from greekholdem.runtime.errors import Reason
from greekholdem.wallet.ledger import accounts, postings, tournaments
from greekholdem.wallet.ledger.policy import Policy
from greekholdem.wallet.store.group_commit import GroupCommitter
from greekholdem.wallet.store.locked_ledger import PostgresLedger
from greekholdem.wallet.store.pools import open_pools
from greekholdem.wallet.store.ports import LostRace
from tests.support.memory.ledger import MemoryBooks, MemoryLedger
from tests.support.wallet_driver import unique

TIMEOUT_MS = 60_000


@pytest.fixture(scope="module")
async def postgres_ledger(new_database):
    async with open_pools(await new_database()) as pools:
        yield PostgresLedger(pools.postings, Policy())


@pytest.fixture(params=["memory", "postgres"])
def books(request):
    if request.param == "memory":
        return MemoryLedger(MemoryBooks())
    return request.getfixturevalue("postgres_ledger")


async def post(books, *batch):
    async with books.locked(batch, TIMEOUT_MS) as ledger:
        return ledger.post(batch, "test")


async def balance(books, player_id):
    probe = postings.withdrawal(unique("probe"), player_id, "USD", 1)
    async with books.locked([probe], TIMEOUT_MS) as ledger:
        return ledger.holdings[accounts.player(player_id, "USD").name].balance


async def funded(books, amount):
    await post(books, postings.deposit(player_id := unique("ann"), player_id, "USD", amount))
    return player_id


async def test_a_key_keeps_its_first_result_even_if_that_is_a_refusal(books):
    ann, table_id = await funded(books, 100), unique("table")
    buy_ins = [postings.buy_in(table_id, n, 1, ann, "USD", 60) for n in (1, 2)]
    first = await post(books, *buy_ins)
    await post(books, postings.deposit(unique("more"), ann, "USD", 100))
    again = await post(books, *buy_ins)
    assert [each.transaction_id for each in again] == [each.transaction_id for each in first]
    assert (again[0].refusal, again[1].refusal.reason) == (None, Reason.INSUFFICIENT_FUNDS)
    assert await balance(books, ann) == 140


async def test_a_table_keeps_its_place_in_its_settlements(books):
    ann, table_id = await funded(books, 100), unique("table")
    await post(books, postings.buy_in(table_id, 1, 1, ann, "USD", 100))
    first, second = (postings.cash_out(table_id, n, "USD", 1, ann, 30, True) for n in (1, 2))
    assert (await post(books, second))[0].reason is Reason.SETTLEMENT_CONFLICT
    assert [(await post(books, each))[0].refusal for each in (first, second)] == [None, None]
    assert await balance(books, ann) == 60


async def test_a_tournament_keeps_its_account_until_it_is_emptied(books):
    ann, name = await funded(books, 100), f"t{secrets.token_hex(8)}"
    await post(books, tournaments.entry(name, 1, ann, "USD", 60))
    await post(books, tournaments.shortfall(name, 1, "USD", 15))
    await post(books, tournaments.payment(name, 2, "USD", postings.Kind.PRIZE, 1, ann, 70))
    short, whole = (tournaments.end(name, 3, "USD", fees, 0) for fees in (4, 5))
    assert (await post(books, short))[0].reason is Reason.SETTLEMENT_CONFLICT
    assert (await post(books, whole))[0].refusal is None
    assert await balance(books, ann) == 110


async def test_a_block_that_raises_commits_nothing(books):
    ann = await funded(books, 100)
    batch = [postings.withdrawal(unique("out"), ann, "USD", 40)]

    async def interrupted():
        async with books.locked(batch, TIMEOUT_MS) as ledger:
            ledger.post(batch, "test")
            raise InterruptedError

    with pytest.raises(InterruptedError):
        await interrupted()
    assert await balance(books, ann) == 100


async def test_of_two_commits_that_add_one_key_the_later_loses(books):
    refusal = [postings.failed_buy_in(f"{unique('table')}/1")]

    async def overtaken():
        async with books.locked(refusal, TIMEOUT_MS) as ledger:
            await post(books, *refusal)
            ledger.post(refusal, "test")

    with pytest.raises(LostRace):
        await overtaken()


async def test_racing_wallets_never_spend_the_same_money_twice(books):
    ann = await funded(books, 100)
    racing = (
        GroupCommitter(books, lambda _: None).post(
            [postings.withdrawal(key, ann, "USD", 40)], "test"
        )
        for key in map(unique, "abcd")
    )
    assert sum(not outcome.refusal for [outcome] in await asyncio.gather(*racing)) == 2
    assert await balance(books, ann) == 20
