"""`OversightService`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress

from greekholdem.money import money
from greekholdem.runtime import fields
from greekholdem.runtime.auth.roles import BACK_OFFICE, Role
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.rpc.interceptor import Context, allow, current_caller
from greekholdem.table import requests
from greekholdem.table.adapters.postgres import aliases, flags, halts, hands, presence, staff_log
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.adapters.postgres.log import PostgresLog
from greekholdem.table.adapters.postgres.tournaments import PostgresTournaments
from greekholdem.table.api import hand_pages as pages
from greekholdem.table.api.changes import staff_change
from greekholdem.table.api.hand_feed import FinishedHands
from greekholdem.table.api.names import MODERATORS
from greekholdem.table.game.state.table import UnknownFormat
from greekholdem.table.log.reading import DamagedLog, refusing_damage
from greekholdem.table.ports import Clock, Closings, Ledger
from greekholdem.table.reconciliation import books, repair
from greekholdem.tournament import ids
from greekholdem.v1 import oversight_pb2 as pb
from greekholdem.v1.oversight_pb2_grpc import OversightServiceServicer

_WAIVERS = frozenset({Role.ADMIN})
_VERDICTS = (pb.FLAG_VERDICT_CONFIRMED, pb.FLAG_VERDICT_DISMISSED)


class Oversight(OversightServiceServicer):
    def __init__(
        self, db: Database, wallet: Ledger, dealer: Closings, finished: FinishedHands, clock: Clock
    ) -> None:
        self._db = db
        self._log = PostgresLog(db)
        self._wallet = wallet
        self._dealer = dealer
        self._finished = finished
        self._clock = clock
        self._one_at_a_time = asyncio.Lock()

    @allow(*BACK_OFFICE)
    async def ListHalts(
        self, request: pb.ListHaltsRequest, context: Context
    ) -> pb.ListHaltsResponse:
        size = fields.check_page_size(request.page_size)
        after = fields.check_text("page_token", request.page_token, fields.MAX_ID_CHARS)
        found = await halts.page(self._db, after, size + 1)
        following = found[size - 1].table_id if len(found) > size else ""
        return pb.ListHaltsResponse(halts=found[:size], next_page_token=following)

    @allow(Role.FINANCE, Role.AUDITOR, Role.ADMIN)
    async def InspectTable(
        self, request: pb.InspectTableRequest, context: Context
    ) -> pb.InspectTableResponse:
        table_id = _check_id(request.table_id)
        async with self._one_at_a_time:
            mark, ledger = await books.read_one(self._db, self._wallet, table_id)
            problems = await books.check_table(self._log, table_id, mark, ledger, self._dealer)
            needed = repair.Repair(0, [], [])
            with suppress(DamagedLog, UnknownFormat):  # That is among the problems.
                if not mark.paid_out:
                    needed = await repair.from_log(self._log, self._dealer, table_id, mark, ledger)
        quarantined = bool(mark.quarantine) and not mark.paid_out
        return pb.InspectTableResponse(
            logged_through=needed.logged_through,
            settled_through=ledger.settled_through,
            waiting=len(mark.outbox),
            problems=[f"table {table_id}: in quarantine: {mark.quarantine}"] * quarantined
            + books.in_words(problems),
            entries_to_repair=len(needed.to_write) + len(needed.to_remove),
            quarantined=quarantined,
            paid_out=mark.paid_out,
        )

    @allow(Role.FINANCE, Role.ADMIN)
    async def RepairTable(
        self, request: pb.RepairTableRequest, context: Context
    ) -> pb.RepairTableResponse:
        table_id = _check_id(request.table_id)
        change = staff_change(request.request_id, request, self._clock, table_id)
        if waived := request.waive_closing:
            current_caller().require(_WAIVERS, "waiving a hand's closing")
        async with self._one_at_a_time:
            mark, ledger = await books.read_one(self._db, self._wallet, table_id)
            with refusing_damage(table_id):
                found = await repair.from_log(
                    self._log, self._dealer, table_id, mark, ledger, waived
                )
        if change.action:
            done = f"{len(found.to_write)} written again, {len(found.to_remove)} removed"
            change.action.details = f"settlements: {done}"
            if waived:
                change.action.details += f"; the closing of settlement {waived} waived"
        if not await halts.requeue(self._db, change, table_id, found.to_write, found.to_remove):
            raise requests.reused_id()
        return pb.RepairTableResponse(repaired=len(found.to_write) + len(found.to_remove))

    @allow(Role.FINANCE, Role.ADMIN)
    async def RetryTable(
        self, request: pb.RetryTableRequest, context: Context
    ) -> pb.RetryTableResponse:
        table_id = _check_id(request.table_id)
        change = staff_change(request.request_id, request, self._clock, table_id)
        if not await self._log.ends([table_id]):
            raise requests.no_such_table(table_id)
        if not await halts.requeue(self._db, change, table_id):
            raise requests.reused_id()
        return pb.RetryTableResponse()

    @allow(Role.ADMIN)
    async def PayOutTable(
        self, request: pb.PayOutTableRequest, context: Context
    ) -> pb.PayOutTableResponse:
        table_id = _check_id(request.table_id)
        change = staff_change(request.request_id, request, self._clock, table_id)
        if await staff_log.used_for_another(self._db, change):
            raise requests.reused_id()
        if not ids.is_cash(table_id):
            name = ids.tournament_of(table_id) or table_id
            if not (tournament := await PostgresTournaments(self._db).get(name)):
                raise requests.no_such_table(table_id)
            repair.check_may_give_up(table_id, tournament.progress)
        mark, ledger = await books.read_one(self._db, self._wallet, table_id)
        cash_outs = repair.from_ledger(table_id, mark, ledger, request.void_unsettled)
        paid = pb.PayOutTableResponse()
        for due in (entry.settlement for entry in cash_outs):
            whom, amount = due.cash_out.player_id, due.cash_out.amount
            paid.payments.add(player_id=whom, currency=due.currency, amount=amount)
        if change.action:
            shares = (f"{p.player_id}: {money(p.amount, p.currency)}" for p in paid.payments)
            voided = "; unsettled hands voided" * request.void_unsettled
            change.action.details = f"paid {', '.join(shares) or 'nothing'}{voided}"
        settled = ledger.settled_through
        if not await halts.pay_out(self._db, change, table_id, mark.seq, settled, cash_outs):
            raise Refusal(Reason.UNAVAILABLE, f"table {table_id} has just changed; ask again")
        return paid

    @allow(*BACK_OFFICE)
    async def GetTimeline(
        self, request: pb.GetTimelineRequest, context: Context
    ) -> pb.GetTimelineResponse:
        hand_id = pages.hand_id(request.table_id, request.hand, request.allow_tournament)
        entry = (await hands.find(self._db, [hand_id])).get(hand_id)
        if entry is None:
            problem = f"table {request.table_id} has finished no such hand"
            raise Refusal(Reason.NOT_FOUND, problem)
        events = await hands.course(self._db, entry)
        logged = [(entry.table_id, result.player_id) for result in events[-1].hand_ended.results]
        behind = await aliases.players(self._db, logged)
        names = {behind.get(each, each[1]): each[1] for each in logged}
        sightings = await presence.sightings(
            self._db, entry.table_id, list(names), events[0].time_ms, entry.ended_ms
        )
        for sighting in sightings:
            sighting.player_id = names[sighting.player_id]
        return pb.GetTimelineResponse(events=events, sightings=sightings)

    @allow(Role.FINANCE, Role.AUDITOR, Role.ADMIN)
    async def StreamHands(
        self, request: pb.StreamHandsRequest, context: Context
    ) -> AsyncIterator[pb.StreamHandsResponse]:
        asked = request.after_position, request.follow, request.include_tournaments
        async with aclosing(self._finished.pages(*asked)) as feed:
            async for found in feed:
                yield pb.StreamHandsResponse(hands=found)

    @allow(*BACK_OFFICE)
    async def ListFlags(
        self, request: pb.ListFlagsRequest, context: Context
    ) -> pb.ListFlagsResponse:
        size = fields.check_page_size(request.page_size)
        player_id = fields.check_text("player_id", request.player_id, fields.MAX_ID_CHARS)
        before = fields.page_position(request.page_token)
        found = await flags.page(self._db, player_id, request.include_judged, before, size + 1)
        return pb.ListFlagsResponse(
            flags=[flag for _, flag in found[:size]], next_page_token=fields.next_page(found, size)
        )

    @allow(*MODERATORS)
    async def JudgeFlag(
        self, request: pb.JudgeFlagRequest, context: Context
    ) -> pb.JudgeFlagResponse:
        if request.verdict not in _VERDICTS:
            raise Refusal(Reason.INVALID_FIELD, "verdict must be confirmed or dismissed")
        flag = await flags.find(self._db, min(request.flag_id, pages.MAX_NUMBER))
        if flag is None:
            raise Refusal(Reason.NOT_FOUND, "no flag has that number")
        staff_id = current_caller().subject
        if staff_id in (flag.giver_id, flag.taker_id):
            raise Refusal(Reason.FORBIDDEN, "you cannot judge a flag that names you")
        change = staff_change(request.request_id, request, self._clock, flag.giver_id)
        if not await flags.judge(self._db, change, request, staff_id):
            raise Refusal(Reason.ALREADY_DECIDED, "this flag has been judged")
        return pb.JudgeFlagResponse(flag=await flags.find(self._db, flag.flag_id))


def _check_id(table_id: str) -> str:
    """A tournament has an outbox of its own, and can be halted or quarantined as a table can."""
    return table_id if ids.is_tournament(table_id) else requests.check_table_id(table_id)
