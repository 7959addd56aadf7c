"""Traces the dealer's and the wallet's batched calls, on the caller's side and on the server's."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextvars import ContextVar
from functools import wraps
from typing import Any, NamedTuple, TypeVar

import grpc

from greekholdem.internal.v1.dealer_pb2 import Closing, Step
from greekholdem.internal.v1.ledger_pb2 import BuyIn, Settlement
from greekholdem.runtime.errors import Refusal
from greekholdem.runtime.tracing.spans import Batch, Ids, Member, Subject, Tracer
from greekholdem.v1.errors_pb2 import ErrorReason

T = TypeVar("T")

# The spans within which a call is made. Without one, a member's parent is its trace's root.
enclosing: ContextVar[Mapping[Subject, Ids] | None] = ContextVar("enclosing", default=None)


def subject_of(settlement: Settlement) -> Subject:
    if hand := settlement.hand.hand or settlement.jackpot.hand:
        return Subject("hand", settlement.table_id, hand)
    return Subject("cash-out", settlement.table_id, settlement.number)


def error_type(error: BaseException) -> str:
    if isinstance(error, Refusal):
        return error.reason.name
    return error.code().name if isinstance(error, grpc.aio.AioRpcError) else type(error).__name__


def _step(step: Step) -> Member | None:
    """Hole cards are fetched for whoever reads a hand, even years later, so that is left out."""
    kind = step.WhichOneof("kind")
    subject = Subject("hand", step.table_id, step.hand)
    return None if kind == "hole_cards" else Member(subject, f"dealer {kind}")


def _closing(closing: Closing) -> Member:
    return Member(Subject("hand", closing.table_id, closing.hand), "dealer close")


def _buy_in(buy_in: BuyIn) -> Member:
    return Member(Subject("buy-in", buy_in.table_id, buy_in.number), "wallet fund")


def _settlement(settlement: Settlement) -> Member:
    name = "wallet pay jackpot" if settlement.HasField("jackpot") else "wallet settle"
    return Member(subject_of(settlement), name)


class _Call(NamedTuple):
    name: str
    field: str  # the request's items
    member: Callable[[Any], Member | None]

    def members(self, request: object) -> list[Member | None]:
        return list(map(self.member, getattr(request, self.field)))


_CALLS = {
    "Deal": _Call("DealerService/Deal", "steps", _step),
    "Close": _Call("DealerService/Close", "closings", _closing),
    "Fund": _Call("LedgerService/Fund", "buy_ins", _buy_in),
    "Settle": _Call("LedgerService/Settle", "settlements", _settlement),
}


def trace_stub(tracer: Tracer | None, stub: T) -> T:
    """With no tracer, it is left as it is."""
    return _wrap(tracer, stub, _calling)


def trace_servicer(tracer: Tracer | None, servicer: T) -> T:
    """Likewise."""
    return _wrap(tracer, servicer, _serving)


def _wrap(tracer: Tracer | None, target: T, wrapper: Callable[[Tracer, _Call, Any], object]) -> T:
    for name, call in _CALLS.items():
        if tracer and hasattr(target, name):
            setattr(target, name, wrapper(tracer, call, getattr(target, name)))
    return target


def _calling(tracer: Tracer, call: _Call, method: Any) -> object:
    async def traced(request: object, metadata: Sequence[object], timeout: float) -> Any:  # noqa: ASYNC109
        batch = Batch(tracer, "CLIENT", call.members(request))
        if batch.sampled:
            metadata = (*metadata, *tracer.headers(batch.ids).items())
        return await _follow(batch, call, method(request, metadata=metadata, timeout=timeout))

    return traced


def _serving(tracer: Tracer, call: _Call, method: Any) -> object:
    @wraps(method)  # which keeps its roles
    async def traced(request: object, context: Any) -> Any:
        caller = tracer.ids_in(dict(context.invocation_metadata() or ()))
        batch = Batch(tracer, "SERVER", call.members(request), caller)
        return await _follow(batch, call, method(request, context))

    return traced


async def _follow(batch: Batch, call: _Call, answer: Awaitable[Any]) -> Any:
    attributes = {"rpc.system.name": "grpc", "rpc.method": f"greekholdem.internal.v1.{call.name}"}
    try:
        response = await answer
    except BaseException as error:
        batch.end(call.name, attributes, error=error_type(error), parents=enclosing.get())
        raise
    errors = list(map(_refusal_in, response.results)) if batch.sampled else ()
    batch.end(call.name, attributes, errors=errors, parents=enclosing.get())
    return response


def _refusal_in(result: Any) -> str:
    if getattr(result, "unanswered", False):
        return "UNAVAILABLE"
    if not (reason := result.error.reason):
        return ""
    known = reason in ErrorReason.values()  # A newer server may have more.
    return ErrorReason.Name(reason).removeprefix("ERROR_REASON_") if known else "_OTHER"
