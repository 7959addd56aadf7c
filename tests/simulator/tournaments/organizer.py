"""What an operator does with tournaments: opens, pauses and cancels them, and bars players."""

import asyncio
import itertools
from datetime import datetime
from zoneinfo import ZoneInfo

import grpc

from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason
from greekholdem.runtime.rpc.status import refusal_from
from greekholdem.v1 import tournament_pb2 as pb
from greekholdem.v1.tournament_pb2_grpc import TournamentServiceStub
from greekholdem.v1.tournament_terms_pb2 import CANCEL_PAYMENT_PAY_OUT, CANCEL_PAYMENT_REFUND
from tests.simulator.network import spawn
from tests.simulator.schedule import host_at_a_moment
from tests.simulator.tournaments.entrants import Entrant
from tests.simulator.tournaments.stages import Stage

TEMPLATE_ID = "evening"
TIME_ZONE = "Europe/Athens"
CANCEL_CHANCE = 0.25
PAUSE_CHANCE = 0.2
BAR_CHANCE = 0.25
WITHIN_S = 6  # of a tournament's opening, staff do each of those
RETRY_S = 0.2
ROUND_S = 1  # within which a node reads a new template


class Organizer:
    def __init__(self, world):
        self.entrants = []
        self._world, self._random = world, world.plans.random
        self._identity = world.identity("organizer", Role.ADMIN)
        self._stub = TournamentServiceStub(self._identity.connect(*world.names("node")))
        self._request_ids = map(str, itertools.count())
        self._opened = {}  # plans, by tournament
        self._has_template = False

    async def open_all(self):
        world = self._world
        gateways = [gateway for gateway in world.gateways if gateway.players]
        for plan in world.plans.tournaments:
            opening = self._open_by_template if plan.from_template else self._open
            self._opened[tournament_id := await opening(plan)] = plan
            for each in plan.entrants:
                gateway = self._random.choice(gateways)
                self.entrants.append(entrant := Entrant(world, gateway, tournament_id, each))
                gateway.host.process.deliver(world.scheduler.now, lambda e=entrant: spawn(e.run()))

    async def interfere(self):
        """Returns when each pause and bar has ended."""
        chances = {self._cancel: CANCEL_CHANCE, self._pause: PAUSE_CHANCE}
        chances[self._bar] = 0 if self._world.room.outages_only else BAR_CHANCE
        duties = [
            duty(tournament_id)
            for tournament_id in self._opened
            for duty, chance in chances.items()
            if self._random.random() < chance
        ]
        await asyncio.gather(*map(spawn, duties))

    async def retire_template(self):
        if self._has_template:
            template = pb.TournamentTemplate(template_id=TEMPLATE_ID, retired=True)
            await self._call("PutTournamentTemplate", template=template)

    async def cancel_unfilled(self):
        """The sit-and-gos that a template has opened since, and for which nobody comes."""
        for tournament_id in list(self._world.monitor.tournaments):
            if tournament_id not in self._opened:
                await self._change("Cancel", tournament_id, payment=CANCEL_PAYMENT_REFUND)

    async def get(self, tournament_id):
        request = pb.GetTournamentRequest(tournament_id=tournament_id)
        return (await self._identity.ask(self._stub.GetTournament, request)).tournament

    async def standings(self, tournament_id):
        request, entries = pb.ListStandingsRequest(tournament_id=tournament_id, page_size=3), []
        while True:
            page = await self._identity.ask(self._stub.ListStandings, request)
            entries += page.entries
            if not page.next_page_token:
                return entries
            request.page_token = page.next_page_token

    async def _open(self, plan):
        if plan.starts_in_ms:
            plan.config.starts_at_ms = self._world.hosts["staff"].now_ms() + plan.starts_in_ms
        return (await self._call("CreateTournament", config=plan.config)).tournament.tournament_id

    async def _open_by_template(self, plan):
        template = pb.TournamentTemplate(template_id=TEMPLATE_ID, config=plan.config)
        if plan.starts_in_ms:
            start_ms = self._world.hosts["staff"].clock_start_ms + plan.starts_in_ms
            start = datetime.fromtimestamp(start_ms / 1000, ZoneInfo(TIME_ZONE))
            template.schedule.time_zone, template.schedule.registration_ms = TIME_ZONE, 3_600_000
            template.schedule.times.append(f"{start:%H:%M}")
        await self._call("PutTournamentTemplate", template=template)
        self._has_template, everything = True, pb.ListTournamentsRequest(include_ended=True)
        late = plan.starts_in_ms and self._world.scheduler.now + ROUND_S > plan.starts_in_ms / 1000
        while True:
            listed = await self._identity.ask(self._stub.ListTournaments, everything)
            if listed.tournaments:
                return listed.tournaments[-1].tournament_id
            if late and self._world.scheduler.now > plan.starts_in_ms / 1000 + ROUND_S:
                return await self._open(plan)  # The start had passed by the nodes' next round.
            await asyncio.sleep(RETRY_S)

    async def _cancel(self, tournament_id):
        """Half of them wait for a move or a round of hand-for-hand play."""
        if self._random.random() < 0.5:
            await host_at_a_moment(self._world, [Stage.MOVE, Stage.ROUND], WITHIN_S)
        else:
            await asyncio.sleep(WITHIN_S * self._random.random())
        payment = self._random.choice((CANCEL_PAYMENT_REFUND, CANCEL_PAYMENT_PAY_OUT))
        await self._change("Cancel", tournament_id, payment=payment)

    async def _pause(self, tournament_id):
        await asyncio.sleep(WITHIN_S * self._random.random())
        await self._change("Pause", tournament_id)
        await asyncio.sleep(self._random.random())
        await self._change("Resume", tournament_id)

    async def _bar(self, tournament_id):
        await asyncio.sleep(WITHIN_S * self._random.random() ** 2)
        player_id = self._random.choice(self._opened[tournament_id].entrants).player_id
        self._world.trace.note("staff", f"bars {player_id}")
        self._world.postgres.books.suspend(player_id, True)
        await asyncio.sleep(3 * self._random.random())
        self._world.postgres.books.suspend(player_id, False)

    async def _change(self, verb, tournament_id, **fields):
        """It may have gone too far for that."""
        self._world.trace.note("staff", f"{verb}Tournament {tournament_id}")
        fields |= {"tournament_id": tournament_id, "reason": "a test"}
        try:
            await self._call(f"{verb}Tournament", **fields)
        except grpc.aio.AioRpcError as error:
            if refusal_from(error).reason is not Reason.TOURNAMENT_CONFLICT:
                raise

    async def _call(self, name, **fields):
        request = getattr(pb, f"{name}Request")(request_id=next(self._request_ids), **fields)
        return await self._identity.ask(getattr(self._stub, name), request)
