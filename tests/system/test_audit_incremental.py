"""An audit that reads only what is new still lists every problem that any audit has found."""

import json
from contextlib import asynccontextmanager

import pytest

from greekholdem.client.bots import Plan
from greekholdem.runtime.auth.roles import Role
from greekholdem.stack.local import throwaway_stack
from greekholdem.v1.game_pb2 import MOVE_FOLD
from tests.support.commands import GREEKHOLDEM, run
from tests.support.hands import audit, bots_play, sdk_game
from tests.support.stack import eventually, stopped


@pytest.fixture(scope="module")
async def stack():
    async with throwaway_stack(extra_env={"table": {"GREEKHOLDEM_LEASE_S": "20"}}) as started:
        yield started


async def new(stack, *flags):
    return await audit(stack, "--incremental", *flags)


async def settled(room):
    async with room.database("table") as sql:
        await eventually(lambda: sql.fetchval("SELECT NOT EXISTS (SELECT FROM outbox)"))


async def fold(game, hand):
    """Returns once that hand is settled, and the next is dealt."""
    await game.table.act(MOVE_FOLD)
    await game.seats[0].receipt(hand)
    await game.table.turn()


async def as_owner(room, service, relation, statement):
    async with room.database(service) as sql:
        switch = f"ALTER TABLE {relation} {{}} TRIGGER USER"
        await sql.execute(f"{switch.format('DISABLE')}; {statement}; {switch.format('ENABLE')}")


@asynccontextmanager
async def changed_closing(room, table_id, hand):
    flip = (
        f"UPDATE closings SET voided = NOT voided WHERE table_id = '{table_id}' AND hand = {hand}"
    )
    await as_owner(room, "dealer", "closings", flip)
    try:
        yield
    finally:
        await as_owner(room, "dealer", "closings", flip)


async def test_each_hand_is_opened_once(room, stack):
    await bots_play(stack, Plan(2, 2, 6, "no-limit"))
    await settled(room)
    assert (await audit(stack))["hands"] >= 6
    async with sdk_game(room) as game:
        await fold(game, 1)
        first = await new(stack)
        async with stopped(stack, "settlement"):
            await game.table.act(MOVE_FOLD)
            await game.table.turn()
            waiting = await new(stack)
        await game.finish()
    await settled(room)
    reports = first, waiting, await new(stack), await new(stack)
    assert [(r["hands"], r["pending"], r["problems"]) for r in reports] == [
        (1, 1, []),
        (0, 2, []),
        (2, 0, []),
        (0, 0, []),
    ]
    async with room.database("dealer") as sql:
        opened = "SELECT unnest(hands) FROM openings WHERE table_id = $1 ORDER BY 1"
        assert [hand for (hand,) in await sql.fetch(opened, game.table.id)] == [1, 2, 3]


@pytest.mark.parametrize("finder", [(), ("--incremental", "--recheck", 600)], ids=["whole", "pass"])
async def test_a_changed_old_hand_is_listed_from_when_it_is_found_until_it_is_fixed(
    room, stack, finder
):
    _, (table_id,) = await bots_play(stack, Plan(1, 2, 3, "no-limit"))
    await settled(room)
    await new(stack)
    async with changed_closing(room, table_id, 1):
        assert (await new(stack))["problems"] == []
        (problem,) = (await audit(stack, *finder))["problems"]
        assert f"table '{table_id}', hand 1" in problem
        assert (await new(stack))["problems"] == [problem]
    assert (await new(stack))["problems"] == []


async def test_a_new_problem_holds_its_tables_place_and_a_lost_hand_is_missed(room, stack):
    async with sdk_game(room) as game:
        await fold(game, 1)
        await new(stack)
        await fold(game, 2)
        async with changed_closing(room, game.table.id, 2):
            for _ in range(2):
                assert "hand 2" in (await new(stack))["problems"][0]
        assert (await new(stack))["hands"] == 1
        move = "UPDATE hands SET table_id = '{}' WHERE table_id = '{}' AND hand = 2".format
        await as_owner(room, "table", "hands", move("elsewhere", game.table.id))
        lost = await new(stack)
        await as_owner(room, "table", "hands", move(game.table.id, "elsewhere"))
        await game.finish()
    assert "has lost a hand that was audited" in lost["problems"][0]


async def test_a_remote_audit_keeps_its_state_in_the_users_own_folder(room, stack, tmp_path):
    await bots_play(stack, Plan(1, 2, 2, "no-limit"))
    await settled(room)
    running = stack.running
    remote = (
        *(*GREEKHOLDEM, "audit", "--json", "--token", room.token(Role.AUDITOR)),
        *("--table-address", running.table_addresses[0]),
        *("--wallet-address", running.wallet_addresses[0]),
        *("--dealer-address", running.dealer_addresses[0]),
    )

    async def hands(*flags):
        ended = await run(*remote, *flags, env={"XDG_STATE_HOME": str(tmp_path)})
        return json.loads(ended.out)["hands"]

    everything = await hands()
    assert everything
    assert list(tmp_path.iterdir()) == []
    assert [await hands("--incremental") for _ in range(2)] == [everything, 0]
