"""`reconcile` during play, and with faults so neat that the ledger still agrees with itself."""

import asyncio

import pytest

from greekholdem.client.bots import CardRoom, Plan, play
from greekholdem.v1 import game_pb2 as game
from tests.support.stack import eventually
from tests.support.wallet_driver import tamper

# Multiplies what a settlement moved, and mends every balance and count that depends on it.
REWRITE = """
    CREATE TEMP TABLE kept AS SELECT * FROM entries WHERE transaction_id = {id};
    UPDATE transactions SET legs = legs * least({times}, 1) WHERE id = {id};
    DELETE FROM entries WHERE transaction_id = {id} AND {times} = 0;
    UPDATE entries SET amount = amount * {times}, balance = balance + amount * ({times} - 1)
    WHERE transaction_id = {id};
    UPDATE accounts SET (balance, version) =
        (SELECT sum(amount), count(*) FROM entries WHERE account_id = id)
    WHERE owner LIKE '{table}/%'
"""
RESTORE = """
    UPDATE transactions SET legs = 2 WHERE id = {id};
    DELETE FROM entries WHERE transaction_id = {id};
    INSERT INTO entries SELECT * FROM kept;
    UPDATE accounts SET (balance, version) =
        (SELECT sum(amount), count(*) FROM entries WHERE account_id = id)
    WHERE owner LIKE '{table}/%'
"""


@pytest.mark.parametrize("incremental", [False, True])
async def test_reconcile_is_clean_all_through_play(stack, room, incremental):
    running = stack.running
    venue = CardRoom(running.table_addresses, running.wallet_addresses, running.issuer)
    playing = asyncio.create_task(play(venue, Plan(tables=2, players=3, hands=60, rake_bps=500)))
    seen = set()
    while not playing.done():
        books = await room.reconcile(incremental)
        assert (books.difference, list(books.problems)) == (0, [])
        seen.add(books.settlements)
    assert (await playing).unaccounted == 0
    assert len(seen) > 1


@pytest.mark.parametrize("times", [0, 2], ids=["dropped", "doubled"])
async def test_a_settlement_rewritten_in_the_ledger_is_found_by_the_tables_log(room, times):
    table = await room.game()
    await table.act(game.MOVE_FOLD)
    async with room.database("wallet") as db:
        posted = "SELECT id FROM transactions WHERE key = $1 AND scope = 'settlement'"
        id_ = await eventually(lambda: db.fetchval(posted, f"{table.id}/1"))
        await tamper(db, REWRITE.format(times=times, id=id_, table=table.id))
        try:
            books = await room.reconcile()
        finally:
            await tamper(db, RESTORE.format(id=id_, table=table.id))
    assert (books.difference, books.differences) == (4, {"EUR": 4})
    assert {problem.partition(" is ")[2] for problem in books.problems} == {
        f"{1 + net * times / 100:.2f} EUR in the ledger, but {1 + net / 100:.2f} EUR by the log"
        for net in (2, -2)
    }
    await table.close()
    assert not (await room.reconcile()).problems
