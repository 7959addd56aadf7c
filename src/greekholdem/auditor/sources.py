"""The auditor's calls to the dealer, the table nodes and the wallet. Each retries in an outage."""

from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import grpc

from greekholdem.client.connection.credentials import Credential, Token
from greekholdem.client.connection.pages import paged
from greekholdem.client.connection.retries import Caller
from greekholdem.fairness import PublicKeys
from greekholdem.fairness.checkpoint import Checkpoint
from greekholdem.fairness.proof import Attempt
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import MAX_PAGE_SIZE
from greekholdem.v1 import audit_pb2, history_pb2, tournament_pb2, wallet_pb2
from greekholdem.v1.audit_pb2_grpc import AuditServiceStub
from greekholdem.v1.events_pb2 import Event
from greekholdem.v1.history_pb2_grpc import HistoryServiceStub
from greekholdem.v1.tournament_pb2_grpc import TournamentServiceStub
from greekholdem.v1.wallet_pb2_grpc import WalletServiceStub
from greekholdem.wire.proofs import attempt_from_proto, checkpoint_from_proto

CHECKPOINT_TIMEOUT_S = 600.0

OnUnreadable: TypeAlias = Callable[[Sequence[audit_pb2.UnreadableHands]], None]


def _ignore(_: object) -> None:
    pass


@dataclass(frozen=True, slots=True)
class Scope:
    """Hands whose first seal was made in this time. The defaults set no limit."""

    table_id: str = ""
    since_ms: int = 0
    until_ms: int = 0

    @property
    def timed(self) -> bool:
        return bool(self.since_ms or self.until_ms)


class Sources:
    def __init__(
        self,
        dealer: grpc.aio.Channel,
        tables: grpc.aio.Channel,
        wallet: grpc.aio.Channel,
        token: Token,
        patience_s: float,
    ) -> None:
        self._dealer = AuditServiceStub(dealer)
        self._tables = HistoryServiceStub(tables)
        self._tournaments = TournamentServiceStub(tables)
        self._wallet = WalletServiceStub(wallet)
        self._call = Caller(Credential(token), patience_s)

    async def keys(self) -> PublicKeys:
        response = await self._call(self._dealer.GetPublicKeys, audit_pb2.GetPublicKeysRequest())
        return PublicKeys.from_pem(response.pem)

    async def checkpoint(self) -> Checkpoint:
        async def whole(request: audit_pb2.SignCheckpointRequest, **options: Any) -> Checkpoint:
            stream = self._dealer.SignCheckpoint(request, **options)
            return checkpoint_from_proto([part async for part in stream])

        request = audit_pb2.SignCheckpointRequest(include_tournaments=True)
        return await self._call(whole, request, CHECKPOINT_TIMEOUT_S)

    async def attempts(
        self, scope: Scope, reason: str, from_hand: int = 0, on_unreadable: OnUnreadable = _ignore
    ) -> AsyncIterator[list[Attempt]]:
        request = audit_pb2.ListAttemptsRequest(
            table_id=scope.table_id,
            since_ms=scope.since_ms,
            until_ms=scope.until_ms,
            reason=reason,
            from_hand=from_hand,
            page_size=MAX_PAGE_SIZE,
            include_tournaments=True,
        )
        while True:
            page = await self._call(self._dealer.ListAttempts, request)
            on_unreadable(page.unreadable)
            yield [attempt_from_proto(attempt) for attempt in page.attempts]
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    async def spans(self, scope: Scope) -> dict[str, history_pb2.HandSpan]:
        request = history_pb2.ListHandSpansRequest(
            table_id=scope.table_id, since_ms=scope.since_ms, until_ms=scope.until_ms
        )
        return await self._spans(request)

    async def spans_of(self, table_ids: Sequence[str]) -> dict[str, history_pb2.HandSpan]:
        spans: dict[str, history_pb2.HandSpan] = {}
        for start in range(0, len(table_ids), MAX_PAGE_SIZE):
            # A node of the first release answers with every table.
            if wanted := [t for t in table_ids[start : start + MAX_PAGE_SIZE] if t not in spans]:
                spans |= await self._spans(history_pb2.ListHandSpansRequest(table_ids=wanted))
        return spans

    async def opened_after(self, position: int) -> list[history_pb2.HandSpan]:
        request = history_pb2.ListHandSpansRequest(after_position=position, page_size=MAX_PAGE_SIZE)
        return list((await self._spans(request)).values())

    async def _spans(
        self, request: history_pb2.ListHandSpansRequest
    ) -> dict[str, history_pb2.HandSpan]:
        spans, request.include_tournaments = {}, True
        while True:
            page = await self._call(self._tables.ListHandSpans, request)
            spans.update({span.table_id: span for span in page.spans})
            if not page.next_page_token:
                return spans
            request.page_token = page.next_page_token

    async def hands(
        self, ids: Sequence[tuple[str, int]], on_unreadable: OnUnreadable = _ignore
    ) -> dict[tuple[str, int], history_pb2.FinishedHand]:
        wanted = [history_pb2.HandId(table_id=table_id, hand=hand) for table_id, hand in ids]
        found = {}
        while wanted:
            request = history_pb2.GetHandsRequest(ids=wanted, include_tournaments=True)
            page = await self._call(self._tables.GetHands, request)
            on_unreadable(page.unreadable)
            found.update({(hand.table_id, hand.hand): hand for hand in page.hands})
            del wanted[: page.answered]
        return found

    async def settlements(self, keys: Sequence[str]) -> dict[str, wallet_pb2.Transaction]:
        request = wallet_pb2.GetSettlementsRequest(keys=keys)
        response = await self._call(self._wallet.GetSettlements, request)
        return {transaction.key: transaction for transaction in response.transactions}

    async def tournament(self, tournament_id: str) -> tournament_pb2.Tournament:
        request = tournament_pb2.GetTournamentRequest(tournament_id=tournament_id)
        return (await self._call(self._tournaments.GetTournament, request)).tournament

    async def tournament_log(self, tournament_id: str) -> AsyncIterator[Event]:
        request = tournament_pb2.ReadTournamentLogRequest(tournament_id=tournament_id)
        while events := (await self._call(self._tournaments.ReadTournamentLog, request)).events:
            for event in events:
                yield event
            request.from_seq = events[-1].seq + 1

    def standings(self, tournament_id: str) -> AsyncIterator[tournament_pb2.TournamentEntry]:
        request = tournament_pb2.ListStandingsRequest(
            tournament_id=tournament_id, page_size=MAX_PAGE_SIZE
        )
        return paged(self._call, self._tournaments.ListStandings, request, lambda p: p.entries)

    async def was_sealed(self, table_id: str, hand: int) -> bool:
        request = history_pb2.GetReceiptRequest(table_id=table_id, hand=hand, allow_tournament=True)
        try:
            await self._call(self._tables.GetReceipt, request)
        except Refusal as refusal:
            if refusal.reason not in (Reason.NOT_FOUND, Reason.DEAL_CONFLICT):
                raise
            return refusal.reason is Reason.DEAL_CONFLICT
        return True
