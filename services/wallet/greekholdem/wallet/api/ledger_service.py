"""`LedgerService`: the wallet as the tables and the settlement service see it."""

from collections.abc import AsyncIterator
from contextlib import aclosing

import structlog

from greekholdem.internal.v1 import ledger_pb2 as pb
from greekholdem.internal.v1.ledger_pb2_grpc import LedgerServiceServicer
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.concurrency.splitting import Unanswered
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import check_count, check_id
from greekholdem.runtime.rpc.interceptor import Context, allow, current_caller
from greekholdem.wallet import metrics
from greekholdem.wallet.api import messages
from greekholdem.wallet.ledger.postings import MAX_NUMBER, Kind
from greekholdem.wallet.ledger.rules import Result, held_back
from greekholdem.wallet.store.audit import Auditor, Since
from greekholdem.wallet.store.group_commit import AwaitingOperator, GroupCommitter
from greekholdem.wallet.store.outbox import Announcer
from greekholdem.wallet.store.payments import Payments
from greekholdem.wallet.store.ports import RestrictionStore
from greekholdem.wallet.store.protections import MAX_RESTRICTIONS
from greekholdem.wallet.store.stretches import Part, Stretches

MAX_BUY_INS = 1000
MAX_SETTLEMENTS = 2000
MAX_TABLES = 1000
MAX_EVENTS = 1000

_PARTS = {
    pb.LEDGER_PART_POSTINGS: Part.POSTINGS,
    pb.LEDGER_PART_TRANSACTIONS: Part.TRANSACTIONS,
    pb.LEDGER_PART_ACCOUNTS: Part.ACCOUNTS,
}

_log = structlog.get_logger()


class LedgerService(LedgerServiceServicer):
    def __init__(
        self,
        committer: GroupCommitter,
        auditor: Auditor,
        stretches: Stretches,
        protections: RestrictionStore,
        announcer: Announcer,
        payments: Payments,
    ) -> None:
        self._payments = payments
        self._announcer = announcer
        self._protections = protections
        self._committer = committer
        self._auditor = auditor
        self._stretches = stretches

    @allow(Role.TABLE)
    async def Fund(self, request: pb.FundRequest, context: Context) -> pb.FundResponse:
        check_count("buy_ins", len(request.buy_ins), MAX_BUY_INS)
        items = [messages.read_buy_in(message) for message in request.buy_ins]
        outcomes = await self._committer.post_for_tables(items, current_caller().subject)
        response = pb.FundResponse()
        for buy_in, outcome in zip(request.buy_ins, outcomes, strict=True):
            if isinstance(outcome, Unanswered):
                if not request.allow_unanswered:  # This caller would take an error for final.
                    raise _no_answer()
                response.results.add(unanswered=True, pending=isinstance(outcome, AwaitingOperator))
                continue
            if isinstance(outcome, Refusal):
                # The table will take this for "no money moved", which holds only for this request.
                _alert(
                    "refused a buy-in whose key may have moved money: reconcile", buy_in, outcome
                )
            refusal = outcome if isinstance(outcome, Refusal) else outcome.refusal
            response.results.add(error=refusal.to_error() if refusal else None)
        return response

    @allow(Role.SETTLEMENT)
    async def Settle(self, request: pb.SettleRequest, context: Context) -> pb.SettleResponse:
        check_count("settlements", len(request.settlements), MAX_SETTLEMENTS)
        items = messages.read_settlements(request.settlements)
        outcomes = await self._committer.post_for_tables(items, current_caller().subject)
        response = pb.SettleResponse()
        stopped: dict[str, Refusal] = {}  # what each table's later settlements are told
        for settlement, outcome in zip(request.settlements, outcomes, strict=True):
            if isinstance(outcome, Result):
                response.results.add()
                continue
            if settlement.table_id in stopped:
                refusal = stopped[settlement.table_id]
            elif isinstance(outcome, Unanswered):
                refusal = stopped[settlement.table_id] = _no_answer()
            else:
                refusal, stopped[settlement.table_id] = outcome, held_back()
                _alert("refused a settlement", settlement, refusal)
            response.results.add(error=refusal.to_error())
        return response

    @allow(Role.TABLE, Role.SETTLEMENT)
    async def ReadBooks(
        self, request: pb.ReadBooksRequest, context: Context
    ) -> AsyncIterator[pb.ReadBooksResponse]:
        if request.table_id:
            pieces = self._auditor.read_table(check_id("table_id", request.table_id))
        else:
            pieces = self._auditor.read_books()
        async with aclosing(pieces):
            async for piece in pieces:
                metrics.DISCREPANCIES.inc(len(piece.discrepancies))
                yield messages.write_piece(piece)

    @allow(Role.TABLE, Role.SETTLEMENT)
    async def ReadNewBooks(
        self, request: pb.ReadNewBooksRequest, context: Context
    ) -> AsyncIterator[pb.ReadNewBooksResponse]:
        check_count("tables", len(request.tables), MAX_TABLES)
        tables = {each.table_id: _since(each) for each in request.tables}
        async with aclosing(self._auditor.read_new(list(tables.values()))) as pieces:
            async for piece in pieces:
                yield pb.ReadNewBooksResponse(tables=messages.write_piece(piece).tables)

    @allow(Role.TABLE, Role.SETTLEMENT)
    async def CheckLedger(
        self, request: pb.CheckLedgerRequest, context: Context
    ) -> pb.CheckLedgerResponse:
        if request.part and request.part not in _PARTS:
            raise Refusal(Reason.INVALID_FIELD, "part is none that this wallet knows")
        after, through = min(request.after, MAX_NUMBER), min(request.through, MAX_NUMBER)
        stretch = await self._stretches.check(_PARTS.get(request.part), after, through)
        metrics.DISCREPANCIES.inc(len(stretch.discrepancies))
        return pb.CheckLedgerResponse(
            discrepancies=[pb.Discrepancy(**each._asdict()) for each in stretch.discrepancies],
            through=stretch.through,
            more=stretch.more,
            after_ms=stretch.after_ms,
            through_ms=stretch.through_ms,
            tables=[pb.TableActivity(table_id=t, buy_ins=n) for t, n in stretch.buy_ins.items()],
        )

    @allow(Role.TABLE, Role.SETTLEMENT)
    async def CheckInFlight(
        self, request: pb.CheckInFlightRequest, context: Context
    ) -> pb.CheckInFlightResponse:
        found, sums = await self._auditor.check_in_flight()
        metrics.DISCREPANCIES.inc(len(found))
        response = pb.CheckInFlightResponse(
            discrepancies=[pb.Discrepancy(**each._asdict()) for each in found]
        )
        for (kind, currency), amount in (+sums).items():
            getattr(response, kind)[currency] = amount
        return response

    @allow(Role.SETTLEMENT)
    async def Announce(self, request: pb.AnnounceRequest, context: Context) -> pb.AnnounceResponse:
        check_count("events", len(request.events), MAX_EVENTS)
        happened = [(check_id("id", each.id), messages.read_event(each)) for each in request.events]
        return pb.AnnounceResponse(wanted=await self._announcer.announce(happened))

    @allow(Role.SETTLEMENT)
    async def ReadPayments(
        self, request: pb.ReadPaymentsRequest, context: Context
    ) -> pb.ReadPaymentsResponse:
        if not request.HasField("after"):
            return pb.ReadPaymentsResponse(through=await self._payments.end())
        asked = min(request.after, MAX_NUMBER), min(request.through, MAX_NUMBER)
        found, through = await self._payments.read(*asked)
        response = pb.ReadPaymentsResponse(through=through)
        for paid in found:
            kind = messages.KINDS[Kind(paid.kind)]
            response.payments.add(**paid._asdict() | {"kind": kind})
        return response

    @allow(Role.TABLE)
    async def ReadStandings(
        self, request: pb.ReadStandingsRequest, context: Context
    ) -> pb.ReadStandingsResponse:
        check_count("player_ids", len(request.player_ids), MAX_RESTRICTIONS)
        named = [check_id("player_ids", player_id) for player_id in request.player_ids]
        after = (
            min(request.after_version, MAX_NUMBER) if request.HasField("after_version") else None
        )
        found, version = await self._protections.restrictions(named, after)
        response = pb.ReadStandingsResponse(version=version)
        for each in found:
            response.standings.add(
                player_id=each.player_id,
                version=each.version,
                barred_until_ms=each.barred_until_ms,
                reality_check_ms=each.reality_check_ms,
            )
        return response


def _since(asked: pb.BooksSince) -> Since:
    return Since(
        check_id("table_id", asked.table_id),
        min(asked.settlement, MAX_NUMBER - 1),
        min(asked.buy_in, MAX_NUMBER - 1),
        [min(number, MAX_NUMBER) for number in asked.buy_ins],
        [min(number, MAX_NUMBER) for number in asked.sittings],
    )


def _alert(event: str, item: pb.BuyIn | pb.Settlement, refusal: Refusal) -> None:
    _log.error(event, **messages.log_fields(item), why=str(refusal))


def _no_answer() -> Refusal:
    return Refusal(Reason.UNAVAILABLE, "the ledger cannot post this yet; send it again")
