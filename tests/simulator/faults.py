"""Each kind of fault. One is given a service to aim at and a length, and undoes itself."""

import asyncio
from contextlib import asynccontextmanager, contextmanager

from greekholdem.fairness import NONCE_BYTES
from greekholdem.table.owner.group_commit import BLOCKED_PATIENCE_S
from greekholdem.v1 import game_pb2 as game
from tests.simulator.network import Effect, LinkFault, spawn
from tests.simulator.postgres import COMMITS
from tests.simulator.tournaments.level_clock import Outage

SERVICES = ("node", "dealer", "wallet", "settlement")
SERVERS = (*SERVICES, "postgres", "redis")
MAX_STEPS = 12  # that a process still runs, once it is to be stopped
IDLE_S = 0.05  # after which it is stopped anyway
KEEPALIVE_S = 6  # for a peer to notice a host that has lost power
MAX_CLOCK_JUMP_MS = 4000
STOPPING_S = 5  # after its wait for hands to end, for a node to commit and resign

# With whom each kind of host talks.
_PEERS = {
    "node": ("postgres", "postgres", "node", "dealer", "wallet", "redis"),
    "dealer": ("postgres", "node", "settlement"),
    "wallet": ("postgres", "node", "settlement"),
    "settlement": ("postgres", "dealer", "wallet", "redis"),
    "postgres": SERVICES,
    "redis": ("node", "settlement"),
}


class Faults:
    def __init__(self, world):
        self._world = world
        self._random = world.random
        self._stopped = set()
        # After one of these, no player may have lost a turn.
        self.outages = [
            *(self.crash, self.crash, self.freeze, self.freeze, self.restart),
            *(self.partition, self.partition_one_way, self.wipe_redis),
        ]
        self.others = [
            *(self.lose_messages, self.delay_messages, self.double_messages),
            *(self.hide_outcomes, self.skew_clock, self.lock_table, self.refuse_table),
            *(self.repeat_requests, self.break_rules, self.keep_table_waiting, self.cut_off_client),
        ]

    def can_hit(self, host):
        return host.name not in self._stopped

    # Processes

    async def crash(self, host, seconds):
        notice_s = self._random.choice((0, 0, 0, min(seconds, KEEPALIVE_S)))
        async with self._stopping(host, "is killed", lambda: host.process.kill(notice_s)):
            await asyncio.sleep(self._random.choice((0.01, seconds)))
            if host.name == "redis":
                self._world.redis.wipe()
            self._note_end(host.start(), "starts")

    async def freeze(self, host, seconds):
        async with self._stopping(host, "freezes", host.process.freeze):
            await asyncio.sleep(seconds)
            self._note_end(host, "thaws")
            host.process.thaw()

    async def restart(self, host, seconds, patient=False):
        async def drain():
            await (host.drain() if host.drain else asyncio.sleep(0))
            await asyncio.sleep(IDLE_S)
            process.kill()

        process = host.process
        stop = lambda: process.deliver(self._world.scheduler.now, lambda: spawn(drain()))  # noqa: E731
        async with self._stopping(host, "is asked to stop", stop):
            await asyncio.sleep(seconds)
            give_up_at = self._world.scheduler.now + self._world.routing.drain_s + STOPPING_S
            while patient and process.alive:
                if self._world.scheduler.now > give_up_at:
                    self._world.monitor.fail(f"progress: {host.name} never stops")
                await asyncio.sleep(IDLE_S)
            process.kill()
            self._note_end(host.start(), "starts")

    @asynccontextmanager
    async def _stopping(self, host, what, stop):
        """Calls `stop` between two of the process's next few steps."""
        pending = [stop]

        def strike():
            if pending:
                self._note(host, what)
                pending.pop()()

        self._stopped.add(host.name)
        host.process.interrupt(self._random.randint(1, MAX_STEPS), strike)
        await asyncio.sleep(IDLE_S)
        strike()
        with self._outage(host):
            yield
        self._stopped.remove(host.name)

    @contextmanager
    def _outage(self, host):
        """No table can play without PostgreSQL, or without the only dealer."""
        world = self._world
        clocks = lambda: {name: world.hosts[name].now_ms() for name in world.names("node")}  # noqa: E731
        outage = Outage(clocks())
        if [host.name] in (["postgres"], world.names("dealer")):
            world.monitor.outages.append(outage)
        yield
        outage.ended_ms = clocks()

    async def skew_clock(self, host, seconds):
        host = self._world.hosts[self._random.choice(self._world.names("node"))]
        host.clock_offset_ms = self._random.randint(-MAX_CLOCK_JUMP_MS, MAX_CLOCK_JUMP_MS)
        self._note(host, f"has its clock set {host.clock_offset_ms} ms off")

    # Links

    async def partition(self, host, seconds):
        await self._on_links(host, seconds, "is partitioned from", Effect.BLOCK)

    async def partition_one_way(self, host, seconds):
        out = self._random.random() < 0.5
        what = "cannot be heard by" if out else "cannot hear"
        await self._on_links(host, seconds, what, Effect.BLOCK, out=out, back=not out)

    async def lose_messages(self, host, seconds):
        chance = self._random.choice((0.02, 0.1, 0.5))
        await self._on_links(host, seconds, "loses messages with", Effect.LOSE, chance)

    async def delay_messages(self, host, seconds):
        terms = self._random.choice((0.1, 0.5, 1)), self._random.choice((0.03, 0.3, 2))
        await self._on_links(host, seconds, "has messages reordered with", Effect.DELAY, *terms)

    async def double_messages(self, host, seconds):
        terms = 0.5, self._random.choice((0.003, 0.3, 3))
        await self._on_links(host, seconds, "has messages doubled with", Effect.DOUBLE, *terms)

    async def _on_links(self, host, seconds, what, effect, *terms, out=True, back=True):
        world, random = self._world, self._random
        kinds = _PEERS[host.name.partition("-")[0]]
        if host.name.startswith("node") and not world.room.outages_only:
            kinds += ("gateway",)
        peers = world.names(*dict.fromkeys(random.choice((kinds, [random.choice(kinds)]))))
        peers = [peer for peer in peers if peer != host.name]
        links = {(host.name, peer) for peer in peers if out}
        links |= {(peer, host.name) for peer in peers if back}
        self._note(host, f"{what} {', '.join(peers)} for {seconds:.2f} s")
        fault = LinkFault(effect, links, world.scheduler.now + seconds, *terms)
        with _holding(world.network.faults, fault):
            await asyncio.sleep(seconds)

    # Storage

    async def wipe_redis(self, host, seconds):
        self._note(self._world.hosts["redis"], "is wiped")
        self._world.redis.wipe()

    async def hide_outcomes(self, host, seconds):
        self._note(self._world.hosts["postgres"], f"answers not every commit for {seconds:.2f} s")
        with _holding(self._world.postgres.unknown_outcomes, self._random.choice((0.05, 0.3))):
            await asyncio.sleep(seconds)

    async def lock_table(self, host, seconds):
        record = self._random.choice(self._world.busy_logs())
        record.locked_s += seconds
        # A node gives up on a commit that stays blocked. Its clock may be a little fast.
        record.damaged |= record.locked_s > 0.9 * BLOCKED_PATIENCE_S
        await self._on_rows(record, self._world.postgres.locked, "has locked", seconds)

    async def refuse_table(self, host, seconds):
        record = self._random.choice(self._world.busy_logs())
        record.damaged = True
        await self._on_rows(record, self._world.postgres.refused, "refuses", seconds)

    async def _on_rows(self, record, faults, what, seconds):
        commit = self._random.choice(list(COMMITS))
        rows = f"the rows of table {record.table_id} in `{commit}`"
        self._note(self._world.hosts["postgres"], f"{what} {rows} for {seconds:.2f} s")
        with _holding(faults, (commit, record.table_id)):
            await asyncio.sleep(seconds)

    # Clients

    async def repeat_requests(self, host, seconds):
        gateway = self._random.choice(self._world.gateways)
        self._note(gateway.host, f"repeats old requests, and new ones for {seconds:.2f} s")
        for request in self._random.sample(gateway.answered, min(8, len(gateway.answered))):
            self._as(gateway, gateway.send, request)
        with _holding(gateway.repeats, 0.5):
            await asyncio.sleep(seconds)

    async def break_rules(self, host, seconds):
        player = self._random.choice(self._world.players)
        self._note(player.gateway.host, f"sends improper requests for {player.id}")
        self._as(player.gateway, _break_rules, player)

    async def keep_table_waiting(self, host, seconds):
        player = self._random.choice(self._world.players)
        player.withholds_nonce = self._random.random() < 0.3
        player.away_until = self._world.scheduler.now + 1 + seconds
        self._note(player.gateway.host, f"hears nothing from {player.id} for {1 + seconds:.2f} s")
        await asyncio.sleep(1 + seconds)

    async def cut_off_client(self, host, seconds):
        gateway = self._random.choice(self._world.gateways)
        if self.can_hit(gateway.host):
            self._as(gateway, gateway.reconnect)
            await self.freeze(gateway.host, seconds)

    def _as(self, gateway, action, *arguments):
        gateway.host.process.deliver(self._world.scheduler.now, action, *arguments)

    def _note(self, host, what):
        self._world.monitor.fault_began()
        self._note_end(host, what)

    def _note_end(self, host, what):
        self._world.trace.note(host.name, f"FAULT: {what}")


def _break_rules(player):
    turn, seal = player.turn, player.seal
    act = {"improper": True, "hand": turn.hand, "turn": turn.turn}
    if turn.seat != player.seat:
        player.ask("act", move=game.MOVE_FOLD, **act)
    player.ask("act", move=game.MOVE_RAISE, raise_to=turn.max_raise_to + 1, **act)
    player.ask("top_up", improper=True, amount=-1)
    player.ask("sit", improper=True, buy_in=1)
    if seal:
        wrong = {"hand": seal.hand, "attempt": seal.attempt, "nonce": bytes(NONCE_BYTES)}
        player.ask("reveal_nonce", improper=True, **wrong)
    for earlier in player.gateway.answered:
        own = earlier.player_id == player.id and earlier.message.table_id == player.table_id
        if own and earlier.kind == "sit" and earlier.answer.seq:
            player.ask("top_up", improper=True, request_id=earlier.message.request_id, amount=2)


@contextmanager
def _holding(faults, fault):
    faults.append(fault)
    yield
    faults.remove(fault)
