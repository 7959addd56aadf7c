"""Rooms whose gateways go to each table's owner, and whose nodes drain: their hints and faults.

All that is drawn here comes from a generator of its own. So a room with no routing runs as it would
without this module.
"""

import asyncio
from random import Random

from greekholdem.client.connection.routing import RoutedStream
from tests.simulator.network import spawn
from tests.simulator.rare_states import Rare
from tests.simulator.rpc import Channel
from tests.support.memory.database import MemoryLog

ROUTED_CHANCE = 0.5
FOLLOWS_CHANCE = 0.8  # that a gateway in such a room is not an old one
DRAINS_S = 0.3, 3, 20
FAULTS = 2, 4
MAX_GAP_S = 3
MAX_LENGTH_S = 4
KEEPALIVE_S = 3  # between gRPC's pings, and for the answer to each

UNTRUSTED, SILENT = "untrusted", "silent"
# These once failed in a room with no routing, and go on testing that room.
UNROUTED_SEEDS = (
    *(7, 14, 53, 57, 308, 428, 559, 587, 1687),
    *(2070, 3188, 3858, 7042, 7053, 8146, 8224, 8264, 9169),
)


class Routing:
    def __init__(self, world, seed):
        self._world = world
        self._random = random = Random(f"routing {seed}")
        self.is_on = random.random() < ROUTED_CHANCE and seed not in UNROUTED_SEEDS
        self.drain_s = random.choice(DRAINS_S) if self.is_on else 0
        self.false_hints = {}  # by table

    def public_address(self, host):
        return host.name if self.is_on else ""

    def follows(self):
        return self.is_on and self._random.random() < FOLLOWS_CHANCE

    def connect(self, token):
        world = self._world
        nodes = [world.hosts[name] for name in world.names("node")]
        return RoutedStream(_PingedChannel(world, nodes), self, token)

    def sent(self, stream, player_id, table_id):
        if address := stream.address_of(player_id, table_id):
            right = address == self._world.postgres.tables.tables[table_id].node
            self._reach(Rare.SENT_TO_OWNER if right else Rare.SENT_TO_WRONG_NODE)

    # The channels that a `RoutedStream` asks for

    def acquire(self, address):
        if address == UNTRUSTED:
            return None
        if address == SILENT:
            self._reach(Rare.SILENT_HINT)
            return _SilentChannel()
        return _PingedChannel(self._world, [self._world.hosts[address]], Rare.DIRECT_STREAM_LOST)

    def release(self, address):
        pass

    # Faults. None of them may cost a player a turn.

    async def inject_faults(self, faults, counts):
        random, running = self._random, []
        for _ in range(random.randint(*FAULTS) if self.is_on else 0):
            await asyncio.sleep(MAX_GAP_S * random.random())
            kind = random.choice((self.wrong_hints, self.stale_hints, self.drain))
            counts[kind.__name__] += 1
            running.append(spawn(kind(faults, MAX_LENGTH_S * random.random())))
        await asyncio.gather(*running)

    async def wrong_hints(self, _, seconds):
        addresses = [*self._world.names("node", "node", "dealer"), UNTRUSTED, SILENT]
        await self._hint("are wrong", seconds, lambda _: self._random.choice(addresses))

    async def stale_hints(self, _, seconds):
        await self._hint("stand still", seconds, lambda table: table.node or "")

    async def drain(self, faults, seconds):
        """Unlike a `restart`, it lets the node take all the time that it wants."""
        host = self._world.hosts[self._random.choice(self._world.names("node"))]
        if faults.can_hit(host):
            await faults.restart(host, seconds, patient=True)

    async def _hint(self, how, seconds, address_for):
        world = self._world
        world.trace.note("postgres", f"FAULT: its hints {how} for {seconds:.2f} s")
        self.false_hints = {
            name: address_for(t) for name, t in world.postgres.tables.tables.items()
        }
        await asyncio.sleep(seconds)
        self.false_hints = {}

    def _reach(self, state):
        self._world.monitor.reached[state] += 1


class HintingLog(MemoryLog):
    def __init__(self, db, routing):
        super().__init__(db)
        self._routing = routing

    async def ends(self, table_ids):
        false = self._routing.false_hints
        return {
            table_id: end._replace(owner_address=false.get(table_id, end.owner_address))
            for table_id, end in (await super().ends(table_ids)).items()
        }


class _PingedChannel(Channel):
    """As with gRPC's keepalive, a stream breaks when its host stops answering."""

    def __init__(self, world, hosts, on_loss=None):
        super().__init__(world.network, hosts)
        self._reached, self._on_loss = world.monitor.reached, on_loss

    def stream_stream(self, *method):
        def call(metadata):
            stream = begin(metadata)
            spawn(self._ping(stream))
            if self._on_loss:
                stream.on_error = lambda: self._reached.update([self._on_loss])
            return stream

        begin = super().stream_stream(*method)
        return call

    async def _ping(self, stream):
        try:
            while not stream.broken:
                await asyncio.sleep(KEEPALIVE_S)
                await self._network.call(stream.host, lambda call: call.answer(), KEEPALIVE_S)
        except OSError:
            stream.cancel()


class _SilentChannel:
    """To an address that drops every packet. Its stream is the channel itself."""

    def stream_stream(self, *_):
        return lambda metadata: self

    async def write(self, _):
        await asyncio.Event().wait()

    def __aiter__(self):
        return self

    async def __anext__(self):
        await asyncio.Event().wait()

    def cancel(self):
        pass
