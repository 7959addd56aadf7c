"""Stand-ins for the dealer, the wallet, Redis, other nodes and the clock.

The dealer and the wallet keep their ports' promises and no more: nothing is signed, and there is no
ledger behind the balances. Their own rules have their own tests.
"""

import asyncio
from collections import Counter, defaultdict
from contextlib import contextmanager
from dataclasses import dataclass

from greekholdem import engine
from greekholdem.internal.v1 import dealer_pb2, ledger_pb2
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.requests import refusal_reply, try_again
from greekholdem.tournament import draws
from greekholdem.v1.dealing_pb2 import Card, HoleCards, Seal
from greekholdem.v1.errors_pb2 import ERROR_REASON_UNAVAILABLE
from greekholdem.v1.tournament_terms_pb2 import SeatSeed
from tests.support.memory.timing import now, round_trip
from tests.support.stack import eventually

START_MS = 1_800_000_000_000


class Service:
    down = False
    _thawed = None

    @contextmanager
    def stopped(self):
        self.down = True
        try:
            yield
        finally:
            self.down = False

    @contextmanager
    def frozen(self):
        """Calls wait until the block ends."""
        self._thawed = asyncio.Event()
        try:
            yield
        finally:
            self._thawed.set()

    async def probe(self):
        await round_trip()
        if self._thawed:
            await self._thawed.wait()
        if self.down:
            raise Refusal(Reason.UNAVAILABLE, "it did not answer")


class MemoryDealer(Service):
    def __init__(self, random):
        self._random = random
        self._deals = {}  # by table and hand: the seats, and the deck
        self.fixed = {}  # by table: the seats' hole cards, and the board
        self.steps = []
        self.closed = set()

    async def deal(self, steps):
        await self.probe()
        self.steps += steps
        return [self._take(step) for step in steps]

    async def close(self, closings):
        await self.probe()
        self.closed.update((closing.table_id, closing.hand) for closing in closings)
        return [dealer_pb2.ClosingResult() for _ in closings]

    async def unclosed(self, table_id):
        await self.probe()
        cut = {s.hand for s in self.steps if s.table_id == table_id and s.HasField("cut")}
        return sorted(hand for hand in cut if (table_id, hand) not in self.closed)

    async def seat_seed(self, tournament_id):
        await self.probe()
        seed = self._random.randbytes(draws.SEED_BYTES)
        return SeatSeed(seed=seed, commitment=draws.commitment(tournament_id, seed))

    def _take(self, step):
        hand = step.table_id, step.hand
        if step.HasField("seal"):
            deck = [engine.card_text(card) for card in self._random.sample(range(52), 52)]
            self._deals[hand] = step.seal.seats, self._deals.get(hand, (None, deck))[1]
            seal = Seal(table_id=step.table_id, hand=step.hand, attempt=step.attempt)
            seal.seats.extend(step.seal.seats)
            return dealer_pb2.StepResult(seal=seal)
        if step.HasField("burn"):
            return dealer_pb2.StepResult(secrets=[b"first", b"second"])
        seats, deck = self._deals[hand]
        holes, board = self.fixed.get(step.table_id, ({}, deck[20:25]))
        if step.HasField("board"):
            dealt = step.board.dealt
            return dealer_pb2.StepResult(board=_cards(board[dealt : max(3, dealt + 1)]))
        result = dealer_pb2.StepResult(secrets=[b"unplayed"] if step.HasField("cut") else [])
        for each in seats:
            if each.player_id in (step.hole_cards.player_ids or [each.player_id]):
                cards = _cards(holes.get(each.seat, deck[2 * each.seat - 2 : 2 * each.seat]))
                dealt = HoleCards(hand=step.hand, seat=each.seat, player_id=each.player_id)
                dealt.cards.extend(cards)
                result.hole_cards.append(dealt)
        return result


def _cards(texts):
    return [Card(text=text) for text in texts]


class MemoryWallet(Service):
    """In one currency."""

    def __init__(self):
        self.balances = Counter()  # by player
        self.sittings = Counter()  # by table and sitting. A tournament has only sitting 0.
        self.deposited = self.rake = self.jackpot = self.guaranteed = 0
        self.settled_through = Counter()
        self._buy_ins = {}
        self._sitters = {}
        self._restrictions = {}

    def deposit(self, player_id, amount):
        self.balances[player_id] += amount
        self.deposited += amount

    def at_tables(self, player_id):
        return sum(self.sittings[each] for each, who in self._sitters.items() if who == player_id)

    def restrict(self, player_id, **terms):
        version = max([0, *(each.version for each in self._restrictions.values())]) + 1
        self._restrictions[player_id] = ledger_pb2.Standing(
            player_id=player_id, version=version, **terms
        )

    async def restrictions(self, player_ids, after_version):
        await self.probe()
        known = self._restrictions.values()
        version = max([0, *(each.version for each in known)])
        since = version if after_version is None else after_version
        found = [each for each in known if each.player_id in player_ids or each.version > since]
        return ledger_pb2.ReadStandingsResponse(standings=found, version=version)

    async def fund(self, buy_ins):
        await self.probe()
        for each in buy_ins:
            if (each.table_id, each.number) not in self._buy_ins:
                self._buy_ins[each.table_id, each.number] = self._fund(each)
        return [self._buy_ins[each.table_id, each.number] for each in buy_ins]

    def _fund(self, buy_in):
        amount = buy_in.amount or buy_in.entry_amount
        if self.balances[buy_in.player_id] < amount:
            refusal = Refusal(Reason.INSUFFICIENT_FUNDS, "the player has too little")
            return ledger_pb2.BuyInResult(error=refusal.to_error())
        self.balances[buy_in.player_id] -= amount
        self.sittings[buy_in.table_id, buy_in.sitting] += amount
        if buy_in.sitting:
            self._sitters[buy_in.table_id, buy_in.sitting] = buy_in.player_id
        return ledger_pb2.BuyInResult()

    async def settle(self, settlements):
        await self.probe()
        return [ledger_pb2.SettlementResult(error=self._settle(each)) for each in settlements]

    def _settle(self, settlement):
        table_id, hand, paid = settlement.table_id, settlement.hand, settlement.cash_out
        if settlement.number <= self.settled_through[table_id]:
            return None
        if settlement.number > self.settled_through[table_id] + 1 or not self._fits(settlement):
            return Refusal(Reason.SETTLEMENT_CONFLICT, "it does not follow the last").to_error()
        self.settled_through[table_id] += 1
        for each in hand.nets:
            self.sittings[table_id, each.sitting] += each.net
        if paid.amount:
            self.sittings[table_id, paid.sitting] -= paid.amount
            self.balances[paid.player_id] += paid.amount
        shares = [(s.player_id, self.jackpot * s.bps // 10_000) for s in settlement.jackpot.shares]
        self.balances.update(dict(shares))
        for payment in (settlement.prize, settlement.refund):
            if payment.amount:
                self.balances[payment.player_id] += payment.amount
        if gain := _tournaments_gain(settlement):
            self.sittings[table_id, 0] += gain
        self.guaranteed += (
            settlement.shortfall.amount - settlement.tournament_end.returned_shortfall
        )
        self.rake += hand.rake + settlement.tournament_end.fees
        self.jackpot += hand.jackpot_drop - sum(amount for _, amount in shares)
        return None

    def _fits(self, settlement):
        table_id, hand, paid = settlement.table_id, settlement.hand, settlement.cash_out
        if settlement.HasField("cash_out"):
            left = self.sittings[table_id, paid.sitting] - paid.amount
            theirs = self._sitters.get((table_id, paid.sitting)) == paid.player_id
            return theirs and (left >= 0 if paid.partial else left == 0)
        left = self.sittings[table_id, 0] + _tournaments_gain(settlement)
        if left < 0 or (left and settlement.HasField("tournament_end")):
            return False
        covered = all(self.sittings[table_id, each.sitting] + each.net >= 0 for each in hand.nets)
        return covered and sum(each.net for each in hand.nets) + hand.rake + hand.jackpot_drop == 0


def _tournaments_gain(settlement):
    end = settlement.tournament_end
    paid = settlement.prize.amount + settlement.refund.amount + end.fees + end.returned_shortfall
    return settlement.shortfall.amount - paid


class MemoryBus:
    """One node's connection. Those that are given the same `channels` hear each other."""

    def __init__(self, channels=None):
        self.channels = defaultdict(dict) if channels is None else channels

    def publish(self, channel, message):
        for listener in self.channels[channel].values():
            asyncio.get_running_loop().call_soon(listener, message)

    def listen(self, channel, listener):
        self.channels[channel][self] = listener

    def ignore(self, channel):
        self.channels[channel].pop(self, None)


class MemoryRelay:
    def __init__(self, nodes):
        """`nodes` has each running `Node`, by its name."""
        self._nodes, self._routes = nodes, {}

    def route(self, table_id, node):
        self._routes[table_id] = node

    def forward(self, request, respond):
        table_id = request.table_id
        if table_id not in self._routes:
            return False

        def deliver(reply):
            if reply.error.reason == ERROR_REASON_UNAVAILABLE:
                self._routes.pop(table_id, None)
            respond(reply)

        if node := self._nodes.get(self._routes[table_id]):
            asyncio.get_running_loop().call_soon(self._submit, node, request, deliver)
        else:
            deliver(try_again(table_id, "its owner did not answer"))
        return True

    @staticmethod
    def _submit(node, request, respond):
        try:
            node.submit(request.decode(), respond, relayed=True)
        except Refusal as refusal:
            respond(refusal_reply(refusal))

    def probes(self):
        return []

    async def keep_only(self, live_nodes):
        self._routes = {table: node for table, node in self._routes.items() if node in live_nodes}


class LoopClock:
    """The event loop's time, which in these tests is virtual."""

    def now_ms(self):
        return START_MS + round(now() * 1000)

    def call_later(self, delay_ms, callback):
        return asyncio.get_running_loop().call_later(delay_ms / 1000, callback)


@dataclass
class Alarm:
    due_ms: int
    callback: object
    cancelled: bool = False

    def cancel(self):
        self.cancelled = True


class ManualClock:
    """It stands still until a test turns it."""

    def __init__(self, now_ms=START_MS):
        self._now_ms = now_ms
        self._alarms = []

    def now_ms(self):
        return self._now_ms

    def call_later(self, delay_ms, callback):
        self._alarms.append(Alarm(self._now_ms + delay_ms, callback))
        return self._alarms[-1]

    def advance(self, ms):
        end_ms = self._now_ms + ms
        for alarm in sorted(self._alarms, key=lambda alarm: alarm.due_ms):
            if alarm.due_ms <= end_ms and not alarm.cancelled:
                self._now_ms = alarm.due_ms
                alarm.cancel()
                alarm.callback()
        self._alarms = [alarm for alarm in self._alarms if not alarm.cancelled]
        self._now_ms = end_ms

    async def run_out(self, ms):
        """Waits until a table has set an alarm for exactly `ms` from now, and goes there."""
        due_ms = self._now_ms + ms
        await eventually(lambda: any(a.due_ms == due_ms and not a.cancelled for a in self._alarms))
        self.advance(ms)
