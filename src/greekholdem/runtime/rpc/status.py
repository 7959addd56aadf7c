"""Refusals as gRPC statuses, and back."""

import re
from typing import cast

import grpc
from google.rpc import error_details_pb2, status_pb2
from grpc import StatusCode
from grpc_status import rpc_status

from greekholdem.runtime.errors import Reason, Refusal

DOMAIN = "greekholdem"
_REASON_KEY = "greekholdem-reason"  # for clients that lack Google's protos to read the details
_WHOLE = re.compile("-?[0-9]+")


# gRPC's own failures carry no ErrorInfo. All but these leave the outcome unknown.
_TRANSPORT_REASONS = {
    StatusCode.RESOURCE_EXHAUSTED: Reason.LIMIT_EXCEEDED,
    StatusCode.UNIMPLEMENTED: Reason.NOT_FOUND,
}


def trailers_of(refusal: Refusal) -> tuple[tuple[str, str | bytes], ...]:
    info = error_details_pb2.ErrorInfo(reason=refusal.reason.name, domain=DOMAIN)
    if refusal.currency:
        info.metadata["currency"] = refusal.currency
        info.metadata.update({name: str(amount) for name, amount in refusal.amounts.items()})
    status = status_pb2.Status(code=refusal.code.value[0], message=refusal.message)
    status.details.add().Pack(info)
    return *rpc_status.to_status(status).trailing_metadata, (_REASON_KEY, refusal.reason.name)


def refusal_from(error: grpc.aio.AioRpcError) -> Refusal:
    message = error.details() or error.code().name
    if info := _error_info(error):
        reason = Reason.__members__.get(info.reason, Reason.INTERNAL)
        amounts = {
            name: int(text) for name, text in info.metadata.items() if _WHOLE.fullmatch(text)
        }
        return Refusal(reason, message, info.metadata.get("currency", ""), amounts)
    if error.code() is StatusCode.UNIMPLEMENTED:
        message = "the server has no such call: it is another service, or an older version"
    return Refusal(_TRANSPORT_REASONS.get(error.code(), Reason.UNAVAILABLE), message)


def is_from_service(error: grpc.aio.AioRpcError) -> bool:
    """Otherwise gRPC itself gave up, and its message is for engineers."""
    return _error_info(error) is not None


def _error_info(error: grpc.aio.AioRpcError) -> error_details_pb2.ErrorInfo | None:
    try:
        status = rpc_status.from_call(cast(grpc.Call, error))
    except ValueError:
        # A proxy changed the message, say by trimming it. The outcome is still known.
        reason = error.trailing_metadata().get(_REASON_KEY)
        return error_details_pb2.ErrorInfo(reason=str(reason)) if reason else None
    info = error_details_pb2.ErrorInfo()
    details = status.details if status else ()
    return info if any(each.Unpack(info) and info.domain == DOMAIN for each in details) else None
