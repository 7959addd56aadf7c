"""The gRPC service that the auditor calls."""

import base64
import struct
import time
from collections.abc import AsyncIterator
from datetime import UTC, datetime, timedelta

from greekholdem.dealer.attempts import MAX_HAND, AttemptKey
from greekholdem.dealer.past_hands import PastHands, Scope
from greekholdem.fairness.checkpoint import CheckpointHasher
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import (
    MAX_ID_CHARS,
    check_id,
    check_page_size,
    check_period,
    check_reason,
    check_text,
)
from greekholdem.runtime.rpc.interceptor import Context, allow, current_caller
from greekholdem.v1 import audit_pb2 as pb
from greekholdem.v1 import audit_pb2_grpc
from greekholdem.wire.proofs import attempt_to_proto, head_to_proto

MAX_TIME_MS = 253_370_764_800_000  # the year 9999

_EPOCH = datetime.fromtimestamp(0, UTC)
_POSITION = struct.Struct(">qi")


class AuditService(audit_pb2_grpc.AuditServiceServicer):
    def __init__(self, past: PastHands) -> None:
        self._past = past

    @allow(Role.AUDITOR)
    async def ListAttempts(
        self, request: pb.ListAttemptsRequest, context: Context
    ) -> pb.ListAttemptsResponse:
        scope = _scope(request)
        check_reason(request.reason)
        after = _position(request.page_token, scope) if request.page_token else _start(request)
        attempts, resume, unreadable = await self._past.open_page(
            scope,
            after,
            check_page_size(request.page_size),
            current_caller().subject,
            request.reason,
        )
        return pb.ListAttemptsResponse(
            attempts=map(attempt_to_proto, attempts),
            next_page_token=_token(resume) if resume else "",
            unreadable=unreadable,
        )

    @allow(Role.AUDITOR)
    async def SignCheckpoint(
        self, request: pb.SignCheckpointRequest, context: Context
    ) -> AsyncIterator[pb.SignCheckpointResponse]:
        signer, time_ms = self._past.signer(), time.time_ns() // 1_000_000
        hasher = CheckpointHasher(time_ms, signer.key_id)
        async for heads in self._past.heads(request.include_tournaments):
            hasher.add(heads)
            yield pb.SignCheckpointResponse(heads=map(head_to_proto, heads))
        yield pb.SignCheckpointResponse(
            time_ms=time_ms, key_id=signer.key_id, signature=signer.sign(hasher.hash())
        )

    @allow(Role.AUDITOR)
    async def GetPublicKeys(
        self, request: pb.GetPublicKeysRequest, context: Context
    ) -> pb.GetPublicKeysResponse:
        return pb.GetPublicKeysResponse(pem=self._past.public_keys().to_pem())


def _scope(request: pb.ListAttemptsRequest) -> Scope:
    since_ms, until_ms = check_period(request.since_ms, request.until_ms or MAX_TIME_MS)
    check_period(until_ms, MAX_TIME_MS)  # no `datetime` is later
    return Scope(
        check_text("table_id", request.table_id, MAX_ID_CHARS),
        _EPOCH + timedelta(milliseconds=since_ms),
        _EPOCH + timedelta(milliseconds=until_ms),
        request.include_tournaments,
    )


def _start(request: pb.ListAttemptsRequest) -> AttemptKey | None:
    if not request.from_hand:
        return None
    if not request.table_id:
        raise Refusal(Reason.INVALID_FIELD, "from_hand needs a table_id")
    return AttemptKey(request.table_id, min(request.from_hand, MAX_HAND), 0)


def _token(key: AttemptKey) -> str:
    packed = _POSITION.pack(key.hand, key.attempt) + key.table_id.encode()
    return base64.urlsafe_b64encode(packed).decode()


def _position(token: str, scope: Scope) -> AttemptKey:
    try:
        packed = base64.urlsafe_b64decode(token)
        table_id = check_id("table_id", packed[_POSITION.size :].decode())
        key = AttemptKey(table_id, *_POSITION.unpack_from(packed))
        if _token(key) == token and scope.table_id in ("", table_id):
            return key
    except (ValueError, Refusal):
        pass
    raise Refusal(Reason.INVALID_FIELD, "page_token is not one that this call gave out")
