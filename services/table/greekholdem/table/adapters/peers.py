"""The `Dealer` and `Wallet` ports over gRPC, with the calls that only the API makes of them."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from typing import NamedTuple, TypeVar

import grpc
import structlog

from greekholdem.internal.v1 import dealer_pb2, dealer_pb2_grpc, ledger_pb2, ledger_pb2_grpc
from greekholdem.internal.v1.revocation_pb2 import RecordRequest
from greekholdem.internal.v1.revocation_pb2_grpc import RevocationServiceStub
from greekholdem.runtime.auth.revocations import Revocation
from greekholdem.runtime.concurrency.hedging import Hedger
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.rpc.health import Probe, ask_health
from greekholdem.runtime.rpc.status import refusal_from
from greekholdem.runtime.tracing.calls import trace_stub
from greekholdem.runtime.tracing.spans import Tracer
from greekholdem.table.adapters.identity import Identity
from greekholdem.table.ports import OldWallet
from greekholdem.table.settings import CallerSettings
from greekholdem.v1.dealing_pb2 import HoleCards
from greekholdem.v1.history_pb2 import HandId
from greekholdem.v1.tournament_terms_pb2 import SeatSeed

CALL_TIMEOUT_S = 10
CHECK_TIMEOUT_S = 60
READ_BOOKS_TIMEOUT_S = 3600
ARCHIVE_TIMEOUT_S = 600

T = TypeVar("T")

_ABOUT_HANDS = (Reason.NOT_FOUND, Reason.INVALID_FIELD, Reason.DEAL_CONFLICT, Reason.INTERNAL)

_log = structlog.get_logger()


class _Peer:
    name: str

    def __init__(self, identity: Identity, channel: grpc.aio.Channel) -> None:
        self._identity = identity
        self._channel = channel

    async def probe(self) -> None:
        await ask_health(self._channel)

    async def record_revocation(self, request: RecordRequest) -> None:
        await self._call(RevocationServiceStub(self._channel).Record, request)

    async def _call(self, method: Callable[..., Awaitable[T]], request: object) -> T:
        try:
            return await method(request, metadata=self._identity.metadata, timeout=CALL_TIMEOUT_S)
        except (grpc.aio.AioRpcError, OSError) as error:
            raise self._unanswered(error) from None

    def _unanswered(self, error: grpc.aio.AioRpcError | OSError) -> Refusal:
        # Even a refusal of the whole call, such as for our token, says nothing of an earlier try.
        cause = error if isinstance(error, OSError) else refusal_from(error)
        _log.warning(f"the {self.name} did not answer", error=str(cause))
        return Refusal(Reason.UNAVAILABLE, f"the {self.name} did not answer; try again")


class GrpcDealer(_Peer):
    """Any dealer gives a step the same answer, so a slow call is sent again, to the next one."""

    name = "dealer"

    def __init__(
        self, identity: Identity, channel: grpc.aio.Channel, tracer: Tracer | None = None
    ) -> None:
        super().__init__(identity, channel)
        self._stub = trace_stub(tracer, dealer_pb2_grpc.DealerServiceStub(channel))
        self._deals, self._closings = Hedger(), Hedger()

    async def deal(self, steps: Sequence[dealer_pb2.Step]) -> Sequence[dealer_pb2.StepResult]:
        request = dealer_pb2.DealRequest(steps=steps)
        return (await self._deals.call(lambda: self._call(self._stub.Deal, request))).results

    async def close(
        self, closings: Sequence[dealer_pb2.Closing]
    ) -> Sequence[dealer_pb2.ClosingResult]:
        request = dealer_pb2.CloseRequest(closings=closings)
        return (await self._closings.call(lambda: self._call(self._stub.Close, request))).results

    async def prove(self, table_id: str, hand: int) -> dealer_pb2.ProveResponse:
        request = dealer_pb2.ProveRequest(table_id=table_id, hand=hand)
        try:
            return await self._ask(self._stub.Prove, request, CALL_TIMEOUT_S)
        except Refusal as refusal:
            if refusal.reason is not Reason.DEAL_CONFLICT:
                raise
            problem = f"hand {hand} of table {table_id} is not over and settled yet"
            raise Refusal(refusal.reason, f"{problem}; ask again shortly") from None

    async def recall(self, table_id: str, hand: int, player_id: str) -> Sequence[HoleCards]:
        request = dealer_pb2.RecallRequest(table_id=table_id, hand=hand, player_id=player_id)
        return (await self._ask(self._stub.Recall, request, CALL_TIMEOUT_S)).hole_cards

    async def closed_hole_cards(self, hands: Sequence[tuple[str, int]]) -> Sequence[bytes] | None:
        """None if this service lacks the role for them."""
        request = dealer_pb2.OpenClosedHandsRequest(
            ids=[HandId(table_id=t, hand=n) for t, n in hands]
        )
        metadata = self._identity.metadata
        try:
            opened = await self._stub.OpenClosedHands(
                request, metadata=metadata, timeout=CHECK_TIMEOUT_S
            )
        except grpc.aio.AioRpcError as error:
            if error.code() is grpc.StatusCode.PERMISSION_DENIED:
                return None
            raise self._unanswered(error) from None
        return list(opened.hole_cards)

    async def pack(self, last_hands: Mapping[str, int]) -> None:
        request = dealer_pb2.PackDealsRequest(last_hands=_listed(last_hands))
        await self._ask(self._stub.PackDeals, request, ARCHIVE_TIMEOUT_S)

    async def archive(self, location: str, last_hands: Mapping[str, int]) -> None:
        request = dealer_pb2.ArchiveDealsRequest(location=location, last_hands=_listed(last_hands))
        await self._ask(self._stub.ArchiveDeals, request, ARCHIVE_TIMEOUT_S)

    async def unclosed(self, table_id: str) -> Sequence[int]:
        request = dealer_pb2.ListUnclosedRequest(table_id=table_id)
        return (await self._call(self._stub.ListUnclosed, request)).hands

    async def seat_seed(self, tournament_id: str) -> SeatSeed:
        request = dealer_pb2.MakeSeatSeedRequest(tournament_id=tournament_id)
        return (await self._call(self._stub.MakeSeatSeed, request)).seat_seed

    async def keys(self) -> str:
        return (await self._call(self._stub.ListKeys, dealer_pb2.ListKeysRequest())).pem

    async def _ask(
        self, method: Callable[..., Awaitable[T]], request: object, timeout_s: float
    ) -> T:
        """Like `_call`, but what the dealer says of the hands themselves is passed on."""
        try:
            return await method(request, metadata=self._identity.metadata, timeout=timeout_s)
        except grpc.aio.AioRpcError as error:
            refusal = refusal_from(error)
            raise refusal if refusal.reason in _ABOUT_HANDS else self._unanswered(error) from None


def _listed(last_hands: Mapping[str, int]) -> list[dealer_pb2.LastHand]:
    return [dealer_pb2.LastHand(table_id=at, hand=hand) for at, hand in last_hands.items()]


class GrpcWallet(_Peer):
    name = "wallet"

    def __init__(
        self, identity: Identity, channel: grpc.aio.Channel, tracer: Tracer | None = None
    ) -> None:
        super().__init__(identity, channel)
        self._stub = trace_stub(tracer, ledger_pb2_grpc.LedgerServiceStub(channel))

    async def fund(self, buy_ins: Sequence[ledger_pb2.BuyIn]) -> Sequence[ledger_pb2.BuyInResult]:
        request = ledger_pb2.FundRequest(buy_ins=buy_ins, allow_unanswered=True)
        return (await self._call(self._stub.Fund, request)).results

    async def settle(
        self, settlements: Sequence[ledger_pb2.Settlement]
    ) -> Sequence[ledger_pb2.SettlementResult]:
        request = ledger_pb2.SettleRequest(settlements=settlements)
        return (await self._call(self._stub.Settle, request)).results

    async def restrictions(
        self, player_ids: Sequence[str], after_version: int | None
    ) -> ledger_pb2.ReadStandingsResponse:
        asked = ledger_pb2.ReadStandingsRequest(player_ids=player_ids, after_version=after_version)
        return await self._call(self._stub.ReadStandings, asked)

    async def read_books(self, table_id: str = "") -> AsyncIterator[ledger_pb2.ReadBooksResponse]:
        try:
            async for piece in self._stub.ReadBooks(
                ledger_pb2.ReadBooksRequest(table_id=table_id),
                metadata=self._identity.metadata,
                timeout=READ_BOOKS_TIMEOUT_S,
            ):
                yield piece
        except grpc.aio.AioRpcError as error:
            raise self._unanswered(error) from None

    async def read_new_books(
        self, tables: Sequence[ledger_pb2.BooksSince]
    ) -> AsyncIterator[ledger_pb2.TableBooks]:
        if not tables:
            return
        with self._new_call():
            async for piece in self._stub.ReadNewBooks(
                ledger_pb2.ReadNewBooksRequest(tables=tables),
                metadata=self._identity.metadata,
                timeout=READ_BOOKS_TIMEOUT_S,
            ):
                for part in piece.tables:
                    yield part

    async def check_ledger(
        self, part: ledger_pb2.LedgerPart.ValueType, after: int, through: int
    ) -> ledger_pb2.CheckLedgerResponse:
        with self._new_call():
            return await self._stub.CheckLedger(
                ledger_pb2.CheckLedgerRequest(part=part, after=after, through=through),
                metadata=self._identity.metadata,
                timeout=CHECK_TIMEOUT_S,
            )

    async def check_in_flight(self) -> ledger_pb2.CheckInFlightResponse:
        with self._new_call():
            return await self._stub.CheckInFlight(
                ledger_pb2.CheckInFlightRequest(),
                metadata=self._identity.metadata,
                timeout=CHECK_TIMEOUT_S,
            )

    async def announce(self, events: Sequence[ledger_pb2.RoomEvent]) -> bool:
        """False if no operator takes webhooks."""
        with self._new_call():
            request = ledger_pb2.AnnounceRequest(events=events)
            metadata = self._identity.metadata
            answer = await self._stub.Announce(request, metadata=metadata, timeout=CALL_TIMEOUT_S)
            return bool(answer.wanted)

    async def payments(
        self, after: int | None, through: int = 0
    ) -> ledger_pb2.ReadPaymentsResponse:
        request = ledger_pb2.ReadPaymentsRequest(after=after, through=through)
        return await self._call(self._stub.ReadPayments, request)

    @contextmanager
    def _new_call(self) -> Iterator[None]:
        try:
            yield
        except grpc.aio.AioRpcError as error:
            if error.code() is grpc.StatusCode.UNIMPLEMENTED:
                raise OldWallet(Reason.UNAVAILABLE, "upgrade the wallet first") from None
            raise self._unanswered(error) from None


class Peers(NamedTuple):
    identity: Identity
    dealer: GrpcDealer
    wallet: GrpcWallet

    @property
    def probes(self) -> dict[str, Probe]:
        return {peer.name: peer.probe for peer in (self.dealer, self.wallet)}

    async def record_revocation(self, key: bytes, revocation: Revocation) -> None:
        """One that is down does not keep it from the other."""
        request = RecordRequest(request_key=key, **revocation._asdict())
        both = self.wallet, self.dealer
        calls = (peer.record_revocation(request) for peer in both)
        results = await asyncio.gather(*calls, return_exceptions=True)
        missed = [f"the {peer.name}" for peer, error in zip(both, results, strict=True) if error]
        if missed:
            problem = f"{' and '.join(missed)} did not answer, and may still take the tokens"
            raise Refusal(Reason.UNAVAILABLE, f"{problem}; ask again")


@asynccontextmanager
async def open_peers(
    settings: CallerSettings, tracer: Tracer | None = None
) -> AsyncIterator[Peers]:
    identity = Identity(settings)
    async with (
        identity.connect(settings.dealer_address) as dealer,
        identity.connect(settings.wallet_address) as wallet,
    ):
        yield Peers(
            identity, GrpcDealer(identity, dealer, tracer), GrpcWallet(identity, wallet, tracer)
        )
