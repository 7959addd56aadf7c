"""A tournament on a real stack, by the generated stubs. Everyone goes all-in at every turn."""

import asyncio
from dataclasses import dataclass, field

import grpc

from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason
from greekholdem.runtime.rpc.status import refusal_from
from greekholdem.v1 import tournament_pb2 as pb
from greekholdem.v1.game_pb2 import MOVE_FOLD
from greekholdem.v1.table_pb2 import GetTableRequest
from tests.support.memory.field import TERMS, all_in
from tests.support.room import Room, Table, new_id, persistently
from tests.support.stack import eventually

LEVELS = [{"small_blind": 10, "ante": 300, "duration_ms": 600_000}]


@dataclass
class PlayedTournament:
    room: Room
    id: str
    players: list
    table_ids: list = field(default_factory=list)  # at which a turn was seen

    async def call(self, name, **fields):
        request = getattr(pb, f"{name}Request")(tournament_id=self.id, **fields)
        method = getattr(self.room.tournaments, name)
        return await persistently(method, request, self.room.as_role(Role.ADMIN))

    async def get(self):
        return (await self.call("GetTournament")).tournament

    async def turns(self):
        """The state of each table at which someone is to act."""
        found = await self.call(
            "GetTournamentEntries", player_ids=[player.id for player in self.players]
        )
        states, admin = [], self.room.as_role(Role.ADMIN)
        for table_id in sorted({entry.table_id for entry in found.entries} - {""}):
            request = GetTableRequest(table_id=table_id, allow_tournament=True)
            try:
                states.append((await persistently(self.room.tables.GetTable, request, admin)).state)
            except grpc.aio.AioRpcError as error:
                if refusal_from(error).reason is not Reason.TABLE_NOT_FOUND:  # It has yet to open.
                    raise
        return [state for state in states if state.turn.seat]

    async def act(self, state, **move):
        if state.table_id not in self.table_ids:
            self.table_ids.append(state.table_id)
        (player_id,) = (seat.player_id for seat in state.seats if seat.seat == state.turn.seat)
        (player,) = (player for player in self.players if player.id == player_id)
        move = move or all_in(state, state.turn)
        await Table(self.room, state.table_id).act(turn=state.turn, by=player, **move)

    async def finish(self, folding_through=0):
        """Returns once every hand is closed, and every prize paid."""

        async def step():
            for state in await self.turns():
                folds = state.hand <= folding_through
                await self.act(state, **{"move": MOVE_FOLD} if folds else {})
            return (await self.get()).settled

        await eventually(step)
        query = "SELECT NOT EXISTS (SELECT FROM outbox WHERE starts_with(table_id, $1))"
        async with self.room.database("table") as sql:
            await eventually(lambda: sql.fetchval(query, self.id))


async def start_tournament(room, entrants, **terms):
    config = TERMS | {"max_entrants": entrants, "levels": LEVELS} | terms
    request = pb.CreateTournamentRequest(request_id=new_id(), config=config)
    admin = room.as_role(Role.ADMIN)
    created = (await persistently(room.tournaments.CreateTournament, request, admin)).tournament
    players = await asyncio.gather(*(room.player() for _ in range(entrants)))
    for player in players:
        request = pb.RegisterForTournamentRequest(
            request_id=new_id(), tournament_id=created.tournament_id
        )
        await persistently(room.tournaments.RegisterForTournament, request, player.metadata)
    return PlayedTournament(room, created.tournament_id, players)


async def play_tournament(room, entrants, **terms):
    played = await start_tournament(room, entrants, **terms)
    await played.finish()
    return played
