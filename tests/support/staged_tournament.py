"""A tournament on a real stack, in which nothing happens until the test moves for a player."""

from contextlib import asynccontextmanager

from greekholdem.runtime.auth.roles import Role
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1 import tournament_pb2 as pb
from greekholdem.v1 import tournament_terms_pb2 as terms
from greekholdem.v1.table_pb2 import GetTableRequest
from tests.support.room import Table, new_id, persistently
from tests.support.stack import eventually

TERMS = {
    "currency": "EUR",
    "structure": game.STRUCTURE_NO_LIMIT,
    "buy_in": 1000,
    "fee": 100,
    "starting_stack": 1500,
    "levels": [{"small_blind": 10, "duration_ms": 600_000}],
    "hand_pause_ms": 0,
    "reveal_timeout_ms": 100,
    "action_timeout_ms": 600_000,
}


class StagedTournament:
    def __init__(self, room, tournament_id):
        self.room, self.id = room, tournament_id
        self.players = {}

    async def call(self, name, player=None, **fields):
        """As an admin, if not as a player."""
        request = getattr(pb, f"{name}Request")(tournament_id=self.id, **fields)
        if hasattr(request, "request_id"):
            request.request_id = new_id()
        metadata = player.metadata if player else self.room.as_role(Role.ADMIN)
        return await persistently(getattr(self.room.tournaments, name), request, metadata)

    async def enter(self, count=1):
        for _ in range(count):
            player = await self.room.player()
            await self.call("RegisterForTournament", player)
            self.players[player.id] = player
        return player

    async def get(self):
        return (await self.call("GetTournament")).tournament

    async def standings(self):
        return (await self.call("ListStandings")).entries

    async def table_of(self, player):
        async def seated():
            return (await self.call("GetTournament", player)).entry.table_id

        return await eventually(seated)

    async def state(self, table_id):
        request = GetTableRequest(table_id=table_id, allow_tournament=True)
        admin = self.room.as_role(Role.ADMIN)
        return (await persistently(self.room.tables.GetTable, request, admin)).state

    async def move(self, table_id, all_in=False):
        """Folds or goes all in, if it is the turn of one whom the test entered."""
        state = await self.state(table_id)
        turn, seats = state.turn, {seat.seat: seat.player_id for seat in state.seats}
        if player := self.players.get(seats.get(turn.seat)):
            raise_to = turn.max_raise_to if all_in else 0
            move = game.MOVE_RAISE if raise_to else game.MOVE_CALL if all_in else game.MOVE_FOLD
            await Table(self.room, table_id).act(move, turn, player, raise_to=raise_to)

    async def end(self):
        """Cancels it if it is not over, and waits for the ledger."""
        progress = (await self.get()).progress
        if not progress.ended_at_ms and not progress.cancel_payment:
            started = progress.started_at_ms
            payment = terms.CANCEL_PAYMENT_PAY_OUT if started else terms.CANCEL_PAYMENT_REFUND
            await self.call("CancelTournament", payment=payment, reason="the test is over")

        async def settled():
            return (await self.get()).settled

        await eventually(settled, every_s=0.1)


@asynccontextmanager
async def staged_tournament(room, **config):
    request = pb.CreateTournamentRequest(
        request_id=new_id(), config=terms.TournamentConfig(**TERMS | config)
    )
    made = await persistently(room.tournaments.CreateTournament, request, room.as_role(Role.ADMIN))
    staged = StagedTournament(room, made.tournament.tournament_id)
    try:
        yield staged
    finally:
        await staged.end()
