"""Checks every RPC's identity, then role, then quotas, and only then parses its request.

A servicer's method names its roles with `@allow`; one that names none is closed to everybody.
It learns who is calling from `current_caller()`, and refuses by raising `Refusal`.
"""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from contextvars import ContextVar
from dataclasses import replace
from operator import methodcaller
from typing import Any, NoReturn, TypeAlias, TypeVar

import grpc
import structlog
from google.protobuf import descriptor_pool
from google.protobuf.message import DecodeError
from prometheus_client import Counter, Histogram

from greekholdem.runtime import room_ids
from greekholdem.runtime.auth.authenticator import Authenticator
from greekholdem.runtime.auth.callers import Caller
from greekholdem.runtime.auth.revocations import Revocations
from greekholdem.runtime.auth.roles import INTERNAL_ROLES, Role
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import MAX_ID_CHARS
from greekholdem.runtime.postgres.database import OUTAGES
from greekholdem.runtime.rpc.quotas import Quotas
from greekholdem.runtime.rpc.status import trailers_of
from greekholdem.runtime.tls.certificates import internal_name

Context: TypeAlias = "grpc.aio.ServicerContext[Any, Any]"
_Handler: TypeAlias = "grpc.RpcMethodHandler[Any, Any]"
Identify: TypeAlias = Callable[[Context], Awaitable[Caller]]
_Method = TypeVar("_Method", bound=Callable[..., Any])

_log = structlog.get_logger()
_caller: ContextVar[Caller] = ContextVar("caller")

_SERVICES = {
    internal_name(role).encode(): Caller(role.value, frozenset({role}), math.inf)
    for role in INTERNAL_ROLES - {Role.SCANNER}
}
_SCANNER = internal_name(Role.SCANNER).encode()

_RPCS = Counter("greekholdem_rpcs", "Finished RPCs.", ["method", "code"])
_RPC_SECONDS = Histogram("greekholdem_rpc_seconds", "Time to answer a unary RPC.", ["method"])


def allow(
    *roles: Role, metered: bool = True, parse: Callable[[bytes], Any] | None = None
) -> Callable[[_Method], _Method]:
    """A method that is not `metered` is outside a player's quotas, and must limit them itself.

    With `parse`, it reads its requests as a wire-compatible type.
    """

    def mark(method: _Method) -> _Method:
        vars(method).update(roles=frozenset(roles), metered=metered, parse=parse)
        return method

    return mark


def current_caller() -> Caller:
    return _caller.get()


def start_series(service: str) -> None:
    """A series that first appears at 1 shows no increase, so an alert would miss that failure."""
    for method in descriptor_pool.Default().FindServiceByName(service).methods:
        name = f"{service.rpartition('.')[2]}/{method.name}"
        for code in ("OK", "UNAVAILABLE", "INTERNAL"):
            _RPCS.labels(name, code)
        if not method.server_streaming:
            _RPC_SECONDS.labels(name)


def as_refusal(error: BaseException, table_id: str = "") -> Refusal:
    """What a caller may be told about an exception. One that is our fault is logged."""
    if isinstance(error, Refusal):
        return error
    log = _log.bind(table_id=table_id[:MAX_ID_CHARS]) if table_id else _log
    if isinstance(error, OUTAGES):
        log.warning("a dependency did not answer", error=repr(error))
        return Refusal(Reason.UNAVAILABLE, "the database did not answer; send the request again")
    log.error("a request failed", exc_info=error)
    return Refusal(Reason.INTERNAL, "the server failed; its log has the details")


async def by_token(authenticator: Authenticator, context: Context) -> Caller:
    caller = await authenticator.identify_patiently(bearer_token(context))
    if caller.operator and caller.player_id:
        _require_room_ids(context)
    return caller


def bearer_token(context: Context) -> str:
    for key, value in context.invocation_metadata() or ():
        if key == "authorization" and isinstance(value, str):
            scheme, _, token = value.partition(" ")
            if scheme.lower() == "bearer":
                return token.strip()
    raise Refusal(Reason.UNAUTHENTICATED, "send a token as 'authorization: Bearer <token>'")


def _require_room_ids(context: Context) -> None:
    """A client that went by the token's own id would pay for a seat that it then cannot find."""
    if all(key != room_ids.HEADER for key, _ in context.invocation_metadata() or ()):
        raise Refusal(
            Reason.FORBIDDEN,
            "this player's id in the room is not the token's: upgrade the client, or have it take"
            f" the id from the server and send '{room_ids.HEADER}: 1'",
        )


async def by_certificate(context: Context) -> Caller:
    """For a listener whose handshake has verified the caller's certificate."""
    names = list(context.peer_identities() or ())
    named = [_SERVICES[name] for name in names if name in _SERVICES]
    if len(named) != 1:
        wanted = " or ".join(sorted(name.decode() for name in _SERVICES))
        raise Refusal(Reason.FORBIDDEN, f"the caller's certificate must name either {wanted}")
    return (
        replace(named[0], roles=named[0].roles | {Role.SCANNER}) if _SCANNER in names else named[0]
    )


class AccessInterceptor(grpc.aio.ServerInterceptor):
    def __init__(
        self,
        identify: Identify,
        quotas: Quotas | None = None,
        revocations: Revocations | None = None,
    ) -> None:
        self._identify = identify
        self._quotas = quotas or Quotas()
        self._revocations = revocations or Revocations()
        self._handlers: dict[str, _Handler] = {}

    async def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], Awaitable["_Handler | None"]],
        handler_call_details: grpc.HandlerCallDetails,
    ) -> "_Handler | None":
        path = handler_call_details.method
        if path not in self._handlers:
            handler = await continuation(handler_call_details)
            if handler is None or path.startswith(("/grpc.health.", "/grpc.reflection.")):
                return handler
            method = _CheckedMethod(path, handler, self._identify, self._quotas, self._revocations)
            self._handlers[path] = method.handler()
        return self._handlers[path]


class _CheckedMethod:
    def __init__(
        self,
        path: str,
        inner: _Handler,
        identify: Identify,
        quotas: Quotas,
        revocations: Revocations,
    ) -> None:
        self._revocations = revocations
        self._name = path.rpartition(".")[2]
        self._inner = inner
        self._method: Any = inner.unary_unary or inner.unary_stream or inner.stream_stream
        self._deserialize: Any = getattr(self._method, "parse", None) or inner.request_deserializer
        self._roles: frozenset[Role] = getattr(self._method, "roles", frozenset())
        self._identify = identify
        self._metered: bool = getattr(self._method, "metered", True)
        self._rate_of = quotas.rate_of
        self._open = quotas.streams if inner.response_streaming else quotas.calls
        self._succeeded = _RPCS.labels(self._name, "OK")

    def handler(self) -> _Handler:
        # Not the contract's own serializer, so a method may answer with a wire-compatible type.
        serialize = methodcaller("SerializeToString")
        if not self._inner.response_streaming:
            return grpc.unary_unary_rpc_method_handler(self._unary, None, serialize)
        if self._inner.request_streaming:
            return grpc.stream_stream_rpc_method_handler(self._stream, None, serialize)
        return grpc.unary_stream_rpc_method_handler(self._stream, None, serialize)

    async def _unary(self, request: bytes, context: Context) -> Any:
        started, placed, parsed = time.perf_counter(), None, None
        try:
            placed = await self._admit(context)
            response = await self._method(parsed := self._parse(request), context)
        except Exception as error:
            await self._abort(context, error, getattr(parsed, "table_id", ""))
        finally:
            if placed:
                self._open.release(placed)
            _RPC_SECONDS.labels(self._name).observe(time.perf_counter() - started)
        self._succeeded.inc()
        return response

    async def _stream(self, incoming: Any, context: Context) -> None:
        # It writes and does not yield, because gRPC never closes the generator of a cancelled call.
        placed = None
        try:
            placed = await self._admit(context)
            if self._inner.request_streaming:
                request: Any = (self._parse(message) async for message in incoming)
            else:
                request = self._parse(incoming)
            async with self._until_revoked(), aclosing(self._method(request, context)) as responses:
                async for response in responses:
                    await context.write(response)
        except Exception as error:
            await self._abort(context, error)
        finally:
            if placed:
                self._open.release(placed)
        self._succeeded.inc()

    @asynccontextmanager
    async def _until_revoked(self) -> AsyncIterator[None]:
        """Interrupts a stream wherever it waits, and raises the refusal of its token."""
        caller, limit = current_caller(), asyncio.timeout(None)
        unwatch = self._revocations.watch(caller, lambda _: limit.reschedule(0))
        try:
            async with limit:
                yield
        except TimeoutError as error:
            raise self._revocations.refusal_for(caller) or error from None
        finally:
            unwatch()

    async def _admit(self, context: Context) -> str | None:
        """The player who now counts toward the concurrency limit, if any."""
        caller = await self._identify(context)
        caller.require(self._roles, self._name)
        _caller.set(caller)
        if not self._metered:
            return None
        if (rate := self._rate_of(caller.roles)) is not None:
            rate.spend(caller.subject)
        if player_id := caller.player_id:
            self._open.take(player_id)
        return player_id

    def _parse(self, message: bytes) -> Any:
        try:
            return self._deserialize(message)
        except DecodeError:
            raise Refusal(Reason.INVALID_FIELD, "the request is not valid protobuf") from None

    async def _abort(self, context: Context, error: Exception, table_id: str = "") -> NoReturn:
        refusal = as_refusal(error, table_id)
        _RPCS.labels(self._name, refusal.code.name).inc()
        await context.abort(refusal.code, refusal.message, trailers_of(refusal))
