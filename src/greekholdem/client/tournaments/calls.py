"""The tournament calls, for one caller."""

from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Sequence
from contextlib import aclosing

import grpc

from greekholdem.client.connection.pages import paged
from greekholdem.client.connection.resuming import resumed
from greekholdem.client.connection.retries import Caller, new_request_id
from greekholdem.client.enums import named
from greekholdem.runtime.fields import MAX_PAGE_SIZE
from greekholdem.v1 import tournament_pb2 as pb
from greekholdem.v1.events_pb2 import Event
from greekholdem.v1.tournament_pb2_grpc import TournamentServiceStub
from greekholdem.v1.tournament_terms_pb2 import CancelPayment, TournamentConfig


class Tournaments:
    """Creating, pausing, cancelling and putting templates are for admins."""

    def __init__(self, channel: grpc.aio.Channel, call: Caller) -> None:
        self._stub = TournamentServiceStub(channel)
        self._call = call

    async def create(
        self, config: TournamentConfig, *, request_id: str | None = None
    ) -> pb.Tournament:
        request_id = request_id or new_request_id()
        request = pb.CreateTournamentRequest(request_id=request_id, config=config)
        return (await self._call(self._stub.CreateTournament, request)).tournament

    def list(
        self, *, include_ended: bool = False, own_only: bool = False
    ) -> AsyncIterator[pb.Tournament]:
        """Newest first."""
        request = pb.ListTournamentsRequest(include_ended=include_ended, own_only=own_only)
        return paged(self._call, self._stub.ListTournaments, request, lambda page: page.tournaments)

    async def get(self, tournament_id: str) -> pb.GetTournamentResponse:
        """The tournament, its prizes, and the caller's entry with its chips and rank."""
        request = pb.GetTournamentRequest(tournament_id=tournament_id)
        return await self._call(self._stub.GetTournament, request)

    async def watch(self, tournament_id: str) -> AsyncGenerator[pb.Tournament]:
        """Now, and again after a change. Ends once the ledger has every prize and refund."""
        request, told = pb.WatchTournamentRequest(tournament_id=tournament_id), None
        async with aclosing(resumed(self._call, self._stub.WatchTournament, request)) as responses:
            async for response in responses:
                if response.tournament != told:
                    yield (told := response.tournament)

    def standings(self, tournament_id: str) -> AsyncIterator[pb.TournamentEntry]:
        """Those who remain by their chips, and then those who are out by their places."""
        request = pb.ListStandingsRequest(tournament_id=tournament_id, page_size=MAX_PAGE_SIZE)
        return paged(self._call, self._stub.ListStandings, request, lambda page: page.entries)

    async def entries(
        self, tournament_id: str, player_ids: Iterable[str]
    ) -> dict[str, pb.TournamentEntry]:
        """The latest entry of each of these players who has one."""
        asked, found = [*player_ids], {}
        for at in range(0, len(asked), MAX_PAGE_SIZE):
            some = asked[at : at + MAX_PAGE_SIZE]
            request = pb.GetTournamentEntriesRequest(tournament_id=tournament_id, player_ids=some)
            for entry in (await self._call(self._stub.GetTournamentEntries, request)).entries:
                found[entry.player_id] = entry
        return found

    async def register(self, tournament_id: str) -> int:
        """Gives the entry's number. `Player.register` also plays it."""
        request = pb.RegisterForTournamentRequest(
            request_id=new_request_id(), tournament_id=tournament_id
        )
        return (await self._call(self._stub.RegisterForTournament, request)).entry

    async def unregister(self, tournament_id: str) -> None:
        """Before the start. The buy-in and the fee go back."""
        request = pb.UnregisterFromTournamentRequest(
            request_id=new_request_id(), tournament_id=tournament_id
        )
        await self._call(self._stub.UnregisterFromTournament, request)

    async def pause(self, tournament_id: str, reason: str) -> None:
        """The hands in play finish, and the level clock stops."""
        request = pb.PauseTournamentRequest(
            request_id=new_request_id(), tournament_id=tournament_id, reason=reason
        )
        await self._call(self._stub.PauseTournament, request)

    async def resume(self, tournament_id: str, reason: str) -> None:
        request = pb.ResumeTournamentRequest(
            request_id=new_request_id(), tournament_id=tournament_id, reason=reason
        )
        await self._call(self._stub.ResumeTournament, request)

    async def cancel(
        self, tournament_id: str, reason: str, payment: str | CancelPayment.ValueType
    ) -> None:
        """`payment` is "refund" or "pay-out". `watch` ends when all is paid."""
        request = pb.CancelTournamentRequest(
            request_id=new_request_id(),
            tournament_id=tournament_id,
            reason=reason,
            payment=named(CancelPayment.DESCRIPTOR, "payment", payment),
        )
        await self._call(self._stub.CancelTournament, request)

    async def log(self, tournament_id: str, from_seq: int = 1) -> AsyncIterator[Event]:
        """Its own log, as far as that reaches. For staff, and for anyone once it is over."""
        request = pb.ReadTournamentLogRequest(tournament_id=tournament_id, from_seq=from_seq)
        while events := (await self._call(self._stub.ReadTournamentLog, request)).events:
            request.from_seq = events[-1].seq + 1
            for event in events:
                yield event

    async def put_template(
        self,
        template_id: str,
        config: TournamentConfig,
        schedule: pb.TournamentSchedule | None = None,
    ) -> pb.TournamentTemplate:
        """With a schedule it opens each tournament in time, and with none keeps one open."""
        template = pb.TournamentTemplate(template_id=template_id, config=config, schedule=schedule)
        return await self._put(template)

    async def retire_template(self, template_id: str) -> pb.TournamentTemplate:
        """It opens no more tournaments. Those that are open go on."""
        return await self._put(pb.TournamentTemplate(template_id=template_id, retired=True))

    async def templates(self) -> Sequence[pb.TournamentTemplate]:
        """For staff."""
        request = pb.ListTournamentTemplatesRequest()
        return (await self._call(self._stub.ListTournamentTemplates, request)).templates[:]

    async def _put(self, template: pb.TournamentTemplate) -> pb.TournamentTemplate:
        request = pb.PutTournamentTemplateRequest(request_id=new_request_id(), template=template)
        return (await self._call(self._stub.PutTournamentTemplate, request)).template
