"""A tournament's player, who registers, finds their table, and follows their chips from there."""

import asyncio
import itertools
from dataclasses import replace

import grpc

from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason
from greekholdem.runtime.rpc.status import refusal_from
from greekholdem.v1 import tournament_pb2 as pb
from greekholdem.v1.tournament_pb2_grpc import TournamentServiceStub
from tests.simulator.players import REVIEW_EVERY_S, Player

ASK_EVERY_S = 0.3
THINK_S = 0.15
REPEAT_CHANCE = 0.1
LEAVE_CHANCE = 0.03  # at each review

_FINAL = {Reason.REGISTRATION_CLOSED, Reason.INSUFFICIENT_FUNDS}
_PASSING = {
    Reason.TOURNAMENT_FULL,
    Reason.PLAYER_BARRED,
    Reason.SITE_STOPPED,
    Reason.OPERATOR_UNAVAILABLE,
}


class Entrant:
    def __init__(self, world, gateway, tournament_id, plan):
        self.id, self.tournament_id = plan.player_id, tournament_id
        self.done = False
        self._world, self._gateway, self._plan = world, gateway, plan
        self._record = world.monitor.records[tournament_id]
        self._identity = world.identity(self.id, Role.PLAYER)
        self._stub = TournamentServiceStub(self._identity.connect(*world.names("node")))
        self._request_ids = map(str, itertools.count())
        self._table_ids = set()
        self._unseated = asyncio.Event()

    async def run(self):
        await asyncio.sleep(self._plan.arrives_s)
        if self._plan.unregisters and await self._register():
            await self._unregister()
        while await self._follow() and await self._register():
            pass
        self.done = True

    def watch(self, table_id):
        """Until the table closes, since they may come back to it."""
        if table_id not in self._table_ids and not self._plan.absent:
            self._table_ids.add(table_id)
            self._gateway.add(SeatedEntrant(self._world, self._gateway, self, table_id))

    def unseated(self, to_table_id):
        self.watch(to_table_id) if to_table_id else self._unseated.set()

    async def _register(self):
        """False if they will never be let in."""
        while True:
            request = self._request(pb.RegisterForTournamentRequest)
            answer = await self._ask("RegisterForTournament", request, _FINAL | _PASSING)
            repeats = self._world.random.random() < REPEAT_CHANCE
            if repeats and answer != await self._ask(
                "RegisterForTournament", request, _FINAL | _PASSING
            ):
                self._fail(f"answers: {self.id} got another answer to a repeated registration")
            if not isinstance(answer, Reason):
                self._world.monitor.registered(self._record, self.id, answer.entry)
                return True
            if answer in _FINAL:
                return False
            await asyncio.sleep(3 * ASK_EVERY_S)

    async def _unregister(self):
        fair = {Reason.TOURNAMENT_CONFLICT, Reason.NOT_REGISTERED}
        answer = await self._ask(
            "UnregisterFromTournament", self._request(pb.UnregisterFromTournamentRequest), fair
        )
        if not isinstance(answer, Reason):
            self._world.monitor.unregistered(self._record, self.id)

    async def _follow(self):
        """Until they have no entry in play. False if they can have no other."""
        while True:
            self._unseated.clear()
            request = pb.GetTournamentEntriesRequest(
                tournament_id=self.tournament_id, player_ids=[self.id]
            )
            entries = (await self._identity.ask(self._stub.GetTournamentEntries, request)).entries
            entry = entries[0] if entries else pb.TournamentEntry()
            if entry.status == pb.ENTRY_STATUS_PLAYING:
                self.watch(entry.table_id)
                if self._plan.absent or not self._record.config.re_entries:
                    return False
                await self._wait_to_go_out()
            elif entry.status == pb.ENTRY_STATUS_REGISTERED:
                await asyncio.sleep(ASK_EVERY_S)
            else:
                return entry.status != pb.ENTRY_STATUS_PLACED

    async def _wait_to_go_out(self):
        """The tournament learns of it just after the table."""
        waiting = asyncio.ensure_future(self._unseated.wait())
        await asyncio.wait([waiting], timeout=4 * ASK_EVERY_S)
        waiting.cancel()
        await asyncio.sleep(ASK_EVERY_S / 4)

    def _request(self, kind):
        return kind(request_id=next(self._request_ids), tournament_id=self.tournament_id)

    async def _ask(self, name, request, fair):
        """Gives the response, or the reason for a refusal."""
        try:
            answer = await self._identity.ask(getattr(self._stub, name), request)
        except grpc.aio.AioRpcError as error:
            answer = (refusal := refusal_from(error)).reason
            if answer not in fair and not self._follows_from_a_fault(answer):
                self._fail(f"answers: {name} of {self.id} was refused: {refusal.message}")
        told = answer.name if isinstance(answer, Reason) else "done"
        self._world.trace.note(self._gateway.host.name, f"{name} of {self.id}: {told}")
        return answer

    def _follows_from_a_fault(self, reason):
        if reason is Reason.TOURNAMENT_CONFLICT:
            return self._record.was_halted
        return reason is Reason.INTERNAL and self._record.damaged

    def _fail(self, problem):
        self._world.monitor.fail(problem, self._record)


class SeatedEntrant(Player):
    """An entrant at one table. When they bet, it is all that they can."""

    def __init__(self, world, gateway, entrant, table_id):
        super().__init__(world, gateway, entrant.id, table_id, config=None)
        self._entrant, self._think_s = entrant, THINK_S
        self._habits = replace(self._habits, folds=0.3, raises=0.5, shoves=1)

    def start(self):
        pass

    def _on_entry_seated(self, seated):
        if seated.player_id == self.id:
            self.seat, self._sitting_out = seated.seat, seated.stack.away
            self._world.players.append(self)
            self.ask("commit_nonce", commitment=self._commitment())
            self._later(self._review, REVIEW_EVERY_S)

    def _on_entry_unseated(self, unseated):
        if unseated.player_id == self.id:
            self.seat = 0
            self._world.players.remove(self)
            self._entrant.unseated(unseated.to_table_id)

    def _on_hand_ended(self, ended):
        self._world.monitor.records[self.table_id].watched.add((ended.hand, self.id))

    def _review(self):
        if not self.seat:
            return
        self._later(self._review, 2 * REVIEW_EVERY_S)
        if self._busy_until_seq is None or self._seen < self._busy_until_seq:
            return
        if self._sitting_out:
            self._errand("sit_out", come_back=True)
        elif not self._world.calm and self._random.random() < LEAVE_CHANCE:
            self._errand("leave")
