"""A ledger that somebody has edited."""

from contextlib import asynccontextmanager

from tests.support.stack import eventually

_CHANGE = "UPDATE accounts SET balance = balance + $2 WHERE kind = 'player' AND owner = $1"


@asynccontextmanager
async def wrong_balance(room, by):
    """Gives a player whose balance is wrong for the block. No incremental check will notice."""

    async def change(amount):
        async with room.database("wallet") as db:
            await db.execute(_CHANGE, player.id, amount)

    async def is_stored_as_sound():
        """A scheduled check that saw the damage may end after ours has begun."""
        await room.reconcile()
        async with room.database("table") as db:
            return await db.fetchval("SELECT sound FROM last_reconciliation")

    player = await room.player()
    await eventually(is_stored_as_sound)
    await change(by)
    try:
        yield player
    finally:
        await change(-by)
        await eventually(is_stored_as_sound)
