"""A tournament on a room in memory, whose players act as a test's `choose` says."""

import asyncio
import math
from collections import Counter
from contextlib import asynccontextmanager, suppress

from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.concurrency.tasks import stop
from greekholdem.runtime.errors import Refusal
from greekholdem.table.cluster.quarantine import FAILURES_TO_QUARANTINE
from greekholdem.table.log.encoding import decode
from greekholdem.table.ports import Failure
from greekholdem.table.requests import Request
from greekholdem.tournament import ids
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1 import tournament_pb2 as pb
from greekholdem.v1.table_pb2 import ActRequest
from greekholdem.v1.tournament_terms_pb2 import TournamentConfig
from greekholdem.wire.facts import content
from tests.support.memory.room import open_room
from tests.support.room import new_id, persistently

FUNDS = 10_000
THINK_S = 0.2
TERMS = {
    "currency": "EUR",
    "structure": game.STRUCTURE_NO_LIMIT,
    "seats": 3,
    "buy_in": 1000,
    "fee": 100,
    "starting_stack": 1000,
    "levels": [{"small_blind": 10, "duration_ms": 600_000}],
    "hand_pause_ms": 0,
    "reveal_timeout_ms": 100,
    "action_timeout_ms": 600_000,
}


def all_in(table, turn):
    if turn.max_raise_to:
        return {"move": game.MOVE_RAISE, "raise_to": turn.max_raise_to}
    return call(table, turn)


def two_all_in(table, turn):
    """The lowest two seats, so that at most one player goes out in a hand."""
    return (all_in if turn.seat in sorted(table.seats)[:2] else fold)(table, turn)


def call(table, turn):
    return {"move": game.MOVE_CALL if turn.call else game.MOVE_CHECK}


def fold(table, turn):
    return {"move": game.MOVE_FOLD}


def wait(table, turn):
    return None


class Field:
    def __init__(self, room, tournament_id):
        self.room, self.id = room, tournament_id
        self.admin = room.as_role(Role.ADMIN)
        self.players = []
        self.choose = wait

    @property
    def cluster(self):
        """On a real stack there is none, and only the calls to the API work."""
        return self.room.cluster

    async def call(self, name, metadata, **fields):
        request = getattr(pb, f"{name}Request")(tournament_id=self.id, **fields)
        if hasattr(request, "request_id") and not request.request_id:
            request.request_id = new_id()
        return await persistently(getattr(self.room.tournaments, name), request, metadata)

    async def enter(self, count=1, funds=FUNDS):
        for _ in range(count):
            self.players.append(player := await self.room.player(funds))
            await self.call("RegisterForTournament", player.metadata)
        return player

    async def cancel(self, payment):
        await self.call("CancelTournament", self.admin, payment=payment, reason="a test")

    async def entry(self, player):
        return (await self.call("GetTournament", player.metadata)).entry

    async def standings(self, page_size=0):
        entries, token = [], ""
        while True:
            page = await self.call(
                "ListStandings", self.admin, page_size=page_size, page_token=token
            )
            entries += page.entries
            if not (token := page.next_page_token):
                return entries

    @property
    def progress(self):
        return pb.TournamentProgress.FromString(self.cluster.db.tables[self.id].summary)

    async def until(self, condition):
        """In virtual time, which the test's own limit bounds."""
        while not condition(progress := self.progress):  # noqa: ASYNC110
            await asyncio.sleep(THINK_S / 4)
        return progress

    async def settled(self):
        rows = self.cluster.db.tables[self.id]
        await self.until(lambda _: rows.closed and not rows.outbox)
        return await self.standings()

    def events(self, name):
        return [event for row in self.cluster.db.tables[name].log for event in decode(row.events)]

    def facts(self, kind):
        """From its own log."""
        told = [each.tournament_event for each in self.events(self.id)]
        return [content(each) for each in told if each.HasField(kind)]

    def table_ids(self):
        return [name for name in self.cluster.db.tables if ids.tournament_of(name) == self.id]

    def table_events(self, kind):
        """Each with its table's id, in the order of their times."""
        found = [
            (t, each) for t in self.table_ids() for each in self.events(t) if each.HasField(kind)
        ]
        return sorted(found, key=lambda pair: pair[1].time_ms)

    def tables(self):
        """As their owners have them."""
        nodes = [process.node for process in self.cluster.processes.values()]
        owners = [owner for node in nodes for owner in node.ownership.owners.values()]
        return [o.table for o in owners if ids.tournament_of(o.table.table_id) == self.id]

    def quarantine(self, number):
        """Until the test clears its `failures` and `retry_at`."""
        rows = self.cluster.db.tables[ids.table_id(self.id, number)]
        rows.epoch, rows.node, rows.retry_at = rows.epoch + 1, None, math.inf
        rows.failures, rows.failure = FAILURES_TO_QUARANTINE, Failure("a bad disk", damaged=True)
        return rows

    def gains(self):
        return [self.cluster.wallet.balances[player.id] - FUNDS for player in self.players]

    async def play(self):
        while True:
            await asyncio.sleep(THINK_S)
            seated = Counter(seat.player_id for t in self.tables() for seat in t.seats.values())
            assert max(seated.values(), default=1) == 1, "a player sits twice"
            await asyncio.gather(*map(self._act, self.tables()))

    async def _act(self, table):
        if (turn := table.play and table.play.turn) and (move := self.choose(table, turn)):
            act = ActRequest(
                request_id=new_id(), table_id=table.table_id, hand=turn.hand, turn=turn.turn, **move
            )
            node = next(iter(self.cluster.processes.values())).node
            with suppress(Refusal):
                await node.ask(Request.of(table.seats[turn.seat].player_id, act))


async def create(room, starts_in_s=0, **terms):
    if starts_in_s:
        terms["starts_at_ms"] = room.clock.now_ms() + round(1000 * starts_in_s)
    request = pb.CreateTournamentRequest(
        request_id=new_id(), config=TournamentConfig(**TERMS | terms)
    )
    created = await persistently(
        room.tournaments.CreateTournament, request, room.as_role(Role.ADMIN)
    )
    return Field(room, created.tournament.tournament_id)


@asynccontextmanager
async def tournament(entrants=0, seed=0, **terms):
    """By default a sit-and-go that is full. If it has not ended, it is cancelled afterwards."""
    async with open_room(seed=seed) as room:
        field = await create(room, **{"max_entrants": entrants} | terms)
        async with asyncio.TaskGroup() as group:
            playing = group.create_task(field.play())
            if entrants:
                await field.enter(entrants)
            yield field
            if not field.progress.ended_at_ms:
                await field.cancel(
                    "CANCEL_PAYMENT_PAY_OUT"
                    if field.progress.started_at_ms
                    else "CANCEL_PAYMENT_REFUND"
                )
            await field.settled()
            await stop(playing)
