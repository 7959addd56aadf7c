"""Plays on a `Cluster` through its `Tables` servicers, as tests/support/room.py does on a stack."""

import inspect
import itertools
from contextlib import asynccontextmanager

from greekholdem.table.lobby.templates import next_version
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1.lobby_pb2 import PutTemplateRequest
from greekholdem.v1.wallet_pb2 import Balance
from tests.support import room as on_stack
from tests.support.memory.cluster import Cluster, in_virtual_time
from tests.support.memory.services import ManualClock
from tests.support.memory.stubs import Stub, plain_token
from tests.support.stack import eventually

NODES = ("a", "b")


class Room(on_stack.Room):
    def __init__(self, cluster, node=None):
        """Calls go to the node that is named, or else to each running node in turn."""
        self.cluster, self.clock = cluster, cluster.clock
        self.tables = Stub(lambda: cluster.processes[node or self._next_node()].tables)
        self.tournaments = Stub(lambda: cluster.processes[node or self._next_node()].tournaments)
        self._calls = itertools.count()

    def _next_node(self):
        running = list(self.cluster.processes)
        return running[next(self._calls) % len(running)]

    def through(self, node):
        return Room(self.cluster, node)

    def token(self, role, subject=None):
        return plain_token(subject or f"test-{role}", role)

    async def open_table(self, **config):
        return Table(self, (await super().open_table(**config)).id)

    async def player(self, funds=10_000):
        player = Player(self, f"player-{self.cluster.random.randbytes(6).hex()}")
        self.cluster.wallet.deposit(player.id, funds)
        return player

    async def listed(self):
        return [summary for _, summary in await self.cluster.catalog.listed()]

    def owner(self, table):
        node = self.cluster.processes[self.cluster.db.tables[table.id].node].node
        return node.ownership.owners[table.id]

    async def fail_over(self, table):
        """Takes the table's owner away until another node has claimed the table."""
        stored = self.cluster.db.tables[table.id]
        owner, epoch = await eventually(lambda: stored.node), stored.epoch
        await self.cluster.stop(owner)
        await eventually(lambda: stored.epoch > epoch)
        await self.cluster.start(owner)

    def fix_cards(self, table, holes, board):
        split = {seat: cards.split() for seat, cards in holes.items()}
        self.cluster.dealer.fixed[table.id] = split, board.split()

    async def switch(self, **switches):
        """Changes the site, and waits until every node has found that out by itself."""
        db = self.cluster.db
        for name, value in (switches | {"version": db.site.version + 1}).items():
            setattr(db.site, name, value)
        await eventually(
            lambda: all(db.nodes[name].site_version == db.site.version for name in db.live_nodes())
        )

    def link(self, *players, group=1):
        """With no players, the group ends."""
        self.cluster.db.link_changes.append((group, [player.id for player in players]))

    def put_template(self, template_id, retired=False, **config):
        terms = game.TableConfig(**on_stack.QUIET_TABLE | config)
        request = PutTemplateRequest(template_id=template_id, config=terms, retired=retired)
        templates = self.cluster.db.templates
        templates[template_id] = next_version(request, templates.get(template_id), ())

    async def is_connected(self, table, player):
        presence = next(iter(self.cluster.processes.values())).ports.presence
        return not await presence.missing([(table.id, player.id)])

    async def settled(self):
        await eventually(lambda: not any(t.outbox for t in self.cluster.db.tables.values()))

    async def close(self):
        """Retires every table. Each cent must then be a player's, the house's or the jackpot's."""
        wallet = self.cluster.wallet
        self.cluster.db.templates.clear()
        while listed := await self.listed():
            table = Table(self, listed[0].table_id)
            await table.call("CloseTable", table.admin, retire=True, reason="the test is over")
            await table.until(lambda state: state.status == game.TABLE_STATUS_CLOSED)
        await self.settled()
        assert not any(wallet.sittings.values()), wallet.sittings
        assert (
            wallet.balances.total() + wallet.rake + wallet.jackpot
            == wallet.deposited + wallet.guaranteed
        )


class Player(on_stack.Player):
    async def balance(self):
        wallet = self.room.cluster.wallet
        return Balance(available=wallet.balances[self.id], at_tables=wallet.at_tables(self.id))


class Table(on_stack.Table):
    def through(self, room):
        same = Table(room, self.id)
        same.players = self.players
        return same

    async def until(self, condition):
        """Each look replays the log, so it looks again only when the log has grown."""
        stored, seen = self.room.cluster.db.tables[self.id], None

        async def reached():
            nonlocal seen
            if seen == (now := (stored.seq, stored.paid_out)):
                return None
            seen, state = now, await self.state()
            return condition(state) and state

        return await eventually(reached)

    async def settled(self):
        await eventually(lambda: not self.room.cluster.db.tables[self.id].outbox)


@asynccontextmanager
async def open_room(nodes=NODES, **options):
    """`options` are the `Cluster`'s. The books must balance afterwards."""
    async with Cluster(nodes, **options) as cluster:
        room = Room(cluster)
        yield room
        await room.close()


def in_memory(test):
    """Runs a test in virtual time. Its first argument is a room whose clock the test turns."""

    async def run(**fixtures):
        async with open_room(clock=ManualClock()) as room:
            await test(room, **fixtures)

    _, *fixtures = inspect.signature(test).parameters.values()
    run.__name__, run.__signature__ = test.__name__, inspect.Signature(fixtures)
    return in_virtual_time(run)
