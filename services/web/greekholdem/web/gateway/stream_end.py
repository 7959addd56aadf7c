"""What a socket is told when the stream that carries it ends."""

from collections.abc import Awaitable, Callable

import grpc
import structlog

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.rpc.status import refusal_from

_log = structlog.get_logger()


async def why_it_ends(read: Callable[[], Awaitable[object]]) -> Refusal:
    try:
        await read()
    except grpc.aio.AioRpcError as error:
        return refusal_from(error)
    except Exception:
        _log.exception("a stream of the gateway failed")
        return Refusal(Reason.INTERNAL, "the server failed; its log has the details")
    return Refusal(Reason.UNAVAILABLE, "the table node ended the stream")
