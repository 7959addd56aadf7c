"""The SDK and the web gateway on three table nodes, given the address of only one."""

import asyncio
import json
from contextlib import AsyncExitStack

import pytest
from websockets.asyncio.client import connect

from greekholdem.client import Client
from greekholdem.runtime.auth.roles import Role
from greekholdem.stack.local import throwaway_stack
from greekholdem.v1 import game_pb2 as game
from tests.support.room import enter, new_id
from tests.support.stack import eventually, frozen, kill
from tests.support.web import deployed_web

NODES = ("table-1", "table-2", "table-3")


@pytest.fixture(scope="module")
async def cluster():
    settings = {"GREEKHOLDEM_LEASE_S": "2", "GREEKHOLDEM_DRAIN_S": "600"}
    async with throwaway_stack(len(NODES), {"table": settings}) as started:
        yield started


class Scene:
    """The one open table. Clients are given `home`, which does not own it."""

    def __init__(self, room, table, exits):
        self.room, self.table, self._exits = room, table, exits
        self.home = None
        self.open_turns = []  # that a seat has offered, and will not offer again

    def address(self, node):
        return self.room.stack.processes[node].program.address

    async def query(self, query):
        async with self.room.database("table") as db:
            return [value for (value,) in await db.fetch(query, self.table.id)]

    async def owner(self):
        (address,) = await self.query("SELECT node FROM leases WHERE table_id = $1")
        return next((node for node in NODES if self.address(node) == address), None)

    async def watched_at_owner(self):
        async def all_there():
            query = "SELECT DISTINCT node FROM presence JOIN nodes ON address = node"
            query += " WHERE table_id = $1"
            return (node := await self.owner()) and await self.query(query) == [self.address(node)]

        await eventually(all_there)

    async def relayed(self):
        return await self.room.metric(self.home, "greekholdem_relayed_requests_total")

    async def seats(self, **options):
        async def seat(player):
            client = Client(tables=self.address(self.home), token=player.token, **options)
            await self._exits.enter_async_context(client)
            return await (await client.player()).sit(self.table.id, 100)

        return [await seat(await self.room.player()) for _ in range(2)]

    async def play_hand(self, seats):
        """To the end of the one in play, or about to be."""

        async def call_down(seat):
            async for turn in seat.turns():
                if turn.hand > hand:
                    return turn
                await turn.call()
            raise AssertionError("the player has left")

        hand = (await self.table.turn()).hand
        for turn in self.open_turns:
            await turn.call()
        calling = [asyncio.create_task(call_down(seat)) for seat in seats]
        done, _ = await asyncio.wait(calling, timeout=60, return_when=asyncio.FIRST_COMPLETED)
        for task in calling:
            task.cancel()
        self.open_turns = [done.pop().result()]


@pytest.fixture
async def scene(cluster):
    async with enter(cluster) as room, AsyncExitStack() as exits:
        scene = Scene(room, await room.open_table(), exits)
        owner = await scene.owner()
        scene.home = next(node for node in NODES if node != owner)
        yield scene
        assert not any(hand.voided for hand in await scene.table.facts("hand_ended"))
        await scene.table.call("CloseTable", scene.table.admin, retire=True, reason="it is over")
        await scene.table.until(lambda state: state.status == game.TABLE_STATUS_CLOSED)
        assert not (await room.reconcile()).problems


async def test_the_sdk_goes_to_the_owner_and_nothing_is_relayed(scene):
    seats = await scene.seats()
    await scene.watched_at_owner()
    await scene.table.turn()
    relayed = await scene.relayed()
    await scene.play_hand(seats)
    await scene.play_hand(seats)
    assert await scene.relayed() == relayed


async def test_a_client_that_keeps_to_its_address_is_served_by_relay(scene):
    seats = await scene.seats(follow_owners=False)
    await scene.play_hand(seats)
    relayed = await scene.relayed()
    await scene.play_hand(seats)
    assert await scene.relayed() >= relayed + 8


async def test_a_hint_at_a_server_that_never_answers_holds_nothing_up(scene):
    connections, owner = [], scene.address(await scene.owner())
    async with (
        await asyncio.start_server(lambda _, w: connections.append(w), "127.0.0.1", 0) as silent,
        scene.room.database("table") as db,
    ):
        await db.execute(
            f"""
            CREATE FUNCTION mislead() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                NEW.public_address = '127.0.0.1:{silent.sockets[0].getsockname()[1]}'; RETURN NEW;
            END $$;
            CREATE TRIGGER mislead BEFORE UPDATE ON nodes FOR EACH ROW
                WHEN (NEW.address = '{owner}') EXECUTE FUNCTION mislead();
            UPDATE nodes SET address = address;
            """
        )
        try:
            seats = await scene.seats()
            await eventually(lambda: len(connections) >= len(seats))
            await scene.play_hand(seats)
        finally:
            await db.execute("DROP FUNCTION mislead CASCADE")
        await scene.watched_at_owner()
        await scene.play_hand(seats)
        for connection in connections:
            connection.close()


async def test_a_stopping_node_finishes_its_hand_and_the_players_follow_the_table(scene, cluster):
    seats = await scene.seats()
    await scene.watched_at_owner()
    await scene.table.turn()
    process = cluster.processes[owner := await scene.owner()]
    stopping = asyncio.create_task(process.stop())
    try:
        draining = "SELECT draining_until > now() FROM nodes JOIN leases ON node = address"

        async def is_draining():
            return await scene.query(f"{draining} WHERE table_id = $1") == [True]

        await eventually(is_draining)
        await scene.play_hand(seats)
        await stopping
        assert await scene.owner() != owner
        await scene.watched_at_owner()
        await scene.play_hand(seats)
    finally:
        await process.start()
    # A table that is loaded in mid-hand offers the open turn again.
    turns = [(turn.hand, turn.turn) for turn in await scene.table.facts("turn_started")]
    assert len(set(turns)) == len(turns)


async def test_players_miss_no_event_when_the_owner_is_killed_or_frozen(scene, cluster):
    seats = await scene.seats()
    first_seq, events = seats[0].table.seq + 1, seats[0].events()
    await scene.watched_at_owner()
    async with frozen(cluster, await scene.owner()):
        async with enter(cluster, scene.home) as room:
            table, scene.table = scene.table, scene.table.through(room)
            await scene.play_hand(seats)
        scene.table = table
    await scene.watched_at_owner()
    await kill(cluster, await scene.owner())
    await scene.play_hand(seats)
    seqs = list(range(first_seq, seats[0].table.seq + 1))
    assert [(await anext(events)).seq for _ in seqs] == seqs


@pytest.mark.parametrize("from_seq", [0, 1], ids=["on a shared stream", "on its own"])
async def test_a_socket_is_served_by_the_owner_and_outlives_it(scene, cluster, tmp_path, from_seq):
    async def ask(**command):
        await socket.send(json.dumps({"commands": [{"id": 1, **command}]}))
        while True:
            frame = json.loads(await socket.recv())
            updates.extend(frame["updates"])
            if frame["replies"]:
                return frame["replies"][0]

    async def sit_out(come_back):
        request = {"request_id": new_id(), "table_id": table.id, "come_back": come_back}
        while error := (reply := await ask(sit_out=request)).get("error"):
            assert error["reason"] == "ERROR_REASON_UNAVAILABLE"
            await asyncio.sleep(0.05)
        return int(reply["seq"])

    table, player, updates = scene.table, await scene.room.player(), []
    await table.seat(player)
    (file := tmp_path / "token").write_text(scene.room.token(Role.GATEWAY))
    settings = {"table_address": scene.address(scene.home), "spectator_token_file": file}
    async with (
        deployed_web(cluster, **settings) as url,
        connect(f"{url.replace('http', 'ws')}/v1/play", proxy=None) as socket,
        asyncio.timeout(60),
    ):
        await socket.send(json.dumps({"token": player.token}))
        await socket.recv()
        await ask(watch={"table_id": table.id, "from_seq": from_seq})
        await scene.watched_at_owner()
        relayed = await scene.relayed()
        await sit_out(come_back=False)
        assert await scene.relayed() == relayed
        await kill(cluster, await scene.owner())
        last_seq = await sit_out(come_back=True)
        while last_seq not in (
            seqs := [int(e["seq"]) for each in updates for e in each["update"]["events"]]
        ):
            updates.extend(json.loads(await socket.recv())["updates"])
    first_seq = from_seq or int(updates[0]["update"]["state"]["seq"]) + 1
    assert seqs == list(range(first_seq, first_seq + len(seqs)))
    assert {(each["watch_id"], each["owner_address"]) for each in updates} == {("1", "")}
