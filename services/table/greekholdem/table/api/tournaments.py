"""`TournamentService`. Changes go to a tournament's director, and reads to what it has stored."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

from greekholdem.internal.v1.tournament_pb2 import TournamentRequest
from greekholdem.runtime import fields
from greekholdem.runtime.auth.roles import BACK_OFFICE, Role
from greekholdem.runtime.concurrency.single_flight import SingleFlight
from greekholdem.runtime.concurrency.tasks import loop_time, within
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.rpc.interceptor import Context, allow, current_caller
from greekholdem.table import requests, staff
from greekholdem.table.api.session import SessionContext
from greekholdem.table.api.tables import VIEWERS
from greekholdem.table.api.token_expiry import TokenExpiry
from greekholdem.table.game.config import RoomLimits
from greekholdem.table.game.director import config
from greekholdem.table.log import reading
from greekholdem.table.ports import Catalog, Log, Tournaments
from greekholdem.table.tournaments import templates
from greekholdem.table.tournaments.standings import Rankings
from greekholdem.tournament.prizes import pool_of, prizes_of
from greekholdem.v1 import tournament_pb2 as pb
from greekholdem.v1.table_pb2 import Reply
from greekholdem.v1.tournament_pb2_grpc import TournamentServiceServicer
from greekholdem.v1.tournament_terms_pb2 import CANCEL_PAYMENT_PAY_OUT, CANCEL_PAYMENT_REFUND

MAX_PLAYERS_PER_LOOK_UP = 500
WATCH_EVERY_S = 0.5
LOG_PAGE_BYTES = 2**20
_REMEMBERED = 256  # tournaments, or lists of prizes
_ENTRY_BITS = 32  # A page token of the standings is a rank, or else a place and an entry.

_prizes_of = lru_cache(_REMEMBERED)(prizes_of)


class TournamentApi(TournamentServiceServicer):
    def __init__(
        self,
        stored: Tournaments,
        catalog: Catalog,
        log: Log,
        shared: SessionContext,
        limits: RoomLimits,
    ) -> None:
        self._stored = stored
        self._catalog = catalog
        self._log = log
        self._shared = shared
        self._limits = limits
        self._rankings = Rankings(stored)
        self._reader = lru_cache(_REMEMBERED)(lambda name: SingleFlight(partial(self._read, name)))
        self._watches: dict[asyncio.Future[Refusal], None] = {}

    def end_streams(self) -> None:
        for ended in self._watches:
            _end(ended, Refusal(Reason.UNAVAILABLE, "this node is stopping; connect again"))

    @allow(Role.ADMIN)
    async def CreateTournament(
        self, request: pb.CreateTournamentRequest, context: Context
    ) -> pb.CreateTournamentResponse:
        admin, now_ms = current_caller().subject, self._shared.clock.now_ms()
        key, fingerprint = (
            requests.request_key(admin, request.request_id),
            requests.fingerprint_of(request),
        )
        completed = config.complete(request.config, scheduled=bool(request.config.starts_at_ms))
        if not (opened := await self._stored.opened_by(key)):  # A retry may come after the start.
            config.check_start(completed.starts_at_ms, now_ms)
            await self._check_room(completed.currency)
            action = staff.action_of(request, admin, now_ms)
            opened = await self._shared.node.tournaments.open(completed, key, fingerprint, action)
        if opened[1] != fingerprint:
            raise requests.reused_id()
        return pb.CreateTournamentResponse(tournament=await self._get(opened[0]))

    @allow(*VIEWERS)
    async def ListTournaments(
        self, request: pb.ListTournamentsRequest, context: Context
    ) -> pb.ListTournamentsResponse:
        size, before = (
            fields.check_page_size(request.page_size),
            fields.page_position(request.page_token),
        )
        entrant = current_caller().subject if request.own_only else ""
        found = await self._stored.page(before, size + 1, request.include_ended, entrant)
        return pb.ListTournamentsResponse(
            tournaments=[_public(tournament) for _, tournament in found[:size]],
            next_page_token=fields.next_page(found, size),
        )

    @allow(*VIEWERS)
    async def GetTournament(
        self, request: pb.GetTournamentRequest, context: Context
    ) -> pb.GetTournamentResponse:
        tournament = await self._get(name := request.tournament_id)
        prizes = [] if request.omit_prizes else _prizes(tournament)
        response = pb.GetTournamentResponse(tournament=tournament, prizes=prizes)
        if player_id := current_caller().player_id:
            for entry in await self._stored.entries(name, [player_id]):
                response.entry.CopyFrom(entry)
        if (own := response.entry).status == pb.ENTRY_STATUS_PLAYING:
            ranked = (await self._rankings.of(name)).by_number.get(own.entry, own)
            own.chips, own.rank = ranked.chips, ranked.rank
        return response

    @allow(*VIEWERS)
    async def WatchTournament(
        self, request: pb.WatchTournamentRequest, context: Context
    ) -> AsyncIterator[pb.WatchTournamentResponse]:
        ended: asyncio.Future[Refusal] = asyncio.get_running_loop().create_future()
        revocations, sent = self._shared.authenticator.revocations, None
        expiry = TokenExpiry(current_caller(), revocations, partial(_end, ended))
        self._watches[ended] = None
        try:
            while not ended.done():
                if (tournament := await self._get(request.tournament_id)) != sent:
                    yield pb.WatchTournamentResponse(tournament=(sent := tournament))
                if tournament.settled:
                    return
                with suppress(TimeoutError):  # All wake together, and so share one read.
                    await within(
                        WATCH_EVERY_S - loop_time() % WATCH_EVERY_S + 0.001, asyncio.shield(ended)
                    )
            raise ended.result()
        finally:
            del self._watches[ended]
            expiry.cancel()

    @allow(Role.PLAYER)
    async def RegisterForTournament(
        self, request: pb.RegisterForTournamentRequest, context: Context
    ) -> pb.RegisterForTournamentResponse:
        self._shared.node.load.admit()
        return pb.RegisterForTournamentResponse(
            entry=(await self._submit("register", request)).seat
        )

    @allow(Role.PLAYER)
    async def UnregisterFromTournament(
        self, request: pb.UnregisterFromTournamentRequest, context: Context
    ) -> pb.UnregisterFromTournamentResponse:
        await self._submit("unregister", request)
        return pb.UnregisterFromTournamentResponse()

    @allow(*VIEWERS)
    async def GetTournamentEntries(
        self, request: pb.GetTournamentEntriesRequest, context: Context
    ) -> pb.GetTournamentEntriesResponse:
        name = requests.check_tournament_id(request.tournament_id)
        fields.check_count("player_ids", len(request.player_ids), MAX_PLAYERS_PER_LOOK_UP)
        player_ids = [fields.check_id("player_ids", each) for each in request.player_ids]
        if not (entries := await self._stored.entries(name, player_ids)):
            await self._get(name)  # It may not exist.
        return pb.GetTournamentEntriesResponse(entries=entries)

    @allow(*VIEWERS)
    async def ListStandings(
        self, request: pb.ListStandingsRequest, context: Context
    ) -> pb.ListStandingsResponse:
        size, name = fields.check_page_size(request.page_size), request.tournament_id
        await self._get(name)
        part, after = divmod(fields.page_position(request.page_token) or 0, 2**_ENTRY_BITS)
        playing = [] if part else (await self._rankings.of(name)).entries[after : after + size + 1]
        found = list(enumerate(playing, after + 1))
        if len(found) <= size:
            start = (part - 1, after) if part else (0, 0)
            rest = await self._stored.unseated(name, start, size + 1)
            gone = {entry.entry for entry in rest}  # since the ranking was read
            found = [(at, entry) for at, entry in found if entry.entry not in gone]
            found += [((each.place + 1 << _ENTRY_BITS) + each.entry, each) for each in rest]
        return pb.ListStandingsResponse(
            entries=[entry for _, entry in found[:size]],
            next_page_token=fields.next_page(found, size),
        )

    @allow(Role.ADMIN)
    async def PauseTournament(
        self, request: pb.PauseTournamentRequest, context: Context
    ) -> pb.PauseTournamentResponse:
        fields.check_reason(request.reason)
        await self._submit("pause", request)
        return pb.PauseTournamentResponse()

    @allow(Role.ADMIN)
    async def ResumeTournament(
        self, request: pb.ResumeTournamentRequest, context: Context
    ) -> pb.ResumeTournamentResponse:
        fields.check_reason(request.reason)
        await self._submit("resume", request)
        return pb.ResumeTournamentResponse()

    @allow(Role.ADMIN)
    async def CancelTournament(
        self, request: pb.CancelTournamentRequest, context: Context
    ) -> pb.CancelTournamentResponse:
        fields.check_reason(request.reason)
        if request.payment not in (CANCEL_PAYMENT_REFUND, CANCEL_PAYMENT_PAY_OUT):
            raise Refusal(Reason.INVALID_FIELD, "payment must be a refund or a pay-out")
        await self._submit("cancel", request)
        return pb.CancelTournamentResponse()

    @allow(*VIEWERS)
    async def ReadTournamentLog(
        self, request: pb.ReadTournamentLogRequest, context: Context
    ) -> pb.ReadTournamentLogResponse:
        ended = (await self._get(name := request.tournament_id)).progress.ended_at_ms
        if not ended:
            current_caller().require(frozenset(BACK_OFFICE), "ReadTournamentLog, before the end")
        with reading.refusing_damage(name):
            events = await reading.read(
                self._log, name, min(request.from_seq, requests.MAX_HAND) or 1
            )
        response, size = pb.ReadTournamentLogResponse(), 0
        for event in events:
            if (size := size + event.ByteSize()) > LOG_PAGE_BYTES and response.events:
                break
            if not ended and event.tournament_event.HasField("opened"):
                event.tournament_event.opened.seat_seed.ClearField("seed")
            response.events.append(event)
        return response

    @allow(Role.ADMIN)
    async def PutTournamentTemplate(
        self, request: pb.PutTournamentTemplateRequest, context: Context
    ) -> pb.PutTournamentTemplateResponse:
        admin, asked = current_caller().subject, request.template
        key, fingerprint = (
            requests.request_key(admin, request.request_id),
            requests.fingerprint_of(request),
        )
        known = {each.template_id: each for each in await self._templates()}
        template = templates.complete(asked, known.get(asked.template_id))
        if not template.retired:
            await self._check_room(template.config.currency)
        action = staff.action_of(request, admin, self._shared.clock.now_ms(), asked.template_id)
        if not await self._stored.put_template(template, key, fingerprint, action):
            raise requests.reused_id()
        return pb.PutTournamentTemplateResponse(template=template)

    @allow(*BACK_OFFICE)
    async def ListTournamentTemplates(
        self, request: pb.ListTournamentTemplatesRequest, context: Context
    ) -> pb.ListTournamentTemplatesResponse:
        return pb.ListTournamentTemplatesResponse(templates=await self._templates())

    async def _templates(self) -> list[pb.TournamentTemplate]:
        in_use = await self._catalog.tournament_templates(self._shared.clock.now_ms())
        return [each.template for each in in_use]

    async def _check_room(self, currency: str) -> None:
        fields.check_currency_taken(currency, self._limits.currencies)
        if older := await self._stored.older_nodes():
            problem = f"tournaments need every table node upgraded, and {older[0]} is not"
            raise Refusal(Reason.SWITCHED_OFF, problem)

    async def _get(self, tournament_id: str) -> pb.Tournament:
        """All who ask meanwhile share it, so none may change it."""
        return await self._reader(requests.check_tournament_id(tournament_id))()

    async def _read(self, tournament_id: str) -> pb.Tournament:
        if not (tournament := await self._stored.get(tournament_id)):
            raise requests.no_such_tournament(tournament_id)
        return _public(tournament)

    async def _submit(self, kind: str, asked: Any) -> Reply:
        name = asked.tournament_id
        request = TournamentRequest(request_id=asked.request_id, table_id=name, **{kind: asked})
        try:
            return await self._shared.node.ask(
                requests.Request.of(current_caller().subject, request)
            )
        except Refusal as refusal:
            unknown = refusal.reason is Reason.TABLE_NOT_FOUND
            raise requests.no_such_tournament(name) if unknown else refusal from None


def _public(tournament: pb.Tournament) -> pb.Tournament:
    if not tournament.progress.ended_at_ms:
        tournament.seat_seed.ClearField("seed")
    return tournament


def _prizes(tournament: pb.Tournament) -> list[int]:
    terms, progress = tournament.config, tournament.progress
    if progress.cancel_payment == CANCEL_PAYMENT_REFUND:
        return []
    entries = max(
        progress.entries, terms.min_entrants if terms.starts_at_ms else terms.max_entrants
    )
    pool = pool_of(entries, terms.buy_in, terms.fee, terms.guarantee)
    return _prizes_of(pool.amount, entries, tuple(terms.payouts_bps))


def _end(ended: asyncio.Future[Refusal], why: Refusal) -> None:
    if not ended.done():
        ended.set_result(why)
