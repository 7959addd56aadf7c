"""Reads the operator's feeds through outages."""

from collections.abc import AsyncGenerator
from typing import TypeVar

import grpc

from greekholdem.client.retries import Caller, Retries
from greekholdem.runtime.channels import bearer
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.tasks import within

MAX_SILENCE_S = 30  # a server with nothing to send says so every few seconds

_Request = TypeVar("_Request")
_Response = TypeVar("_Response")


async def resumed(
    call: Caller,
    method: "grpc.aio.UnaryStreamMultiCallable[_Request, _Response]",
    request: _Request,
) -> AsyncGenerator[_Response]:
    """A broken stream is opened again with `request`, whose position the reader must move on."""
    retries = Retries(call.credential, call.patience_s)
    while True:
        stream = method(request, metadata=bearer(await call.credential.current()))
        responses = aiter(stream)
        try:
            while response := await within(MAX_SILENCE_S, anext(responses, None)):
                retries.worked()
                yield response
            return
        except grpc.aio.AioRpcError as error:
            refusal = Refusal.from_rpc(error)
        except TimeoutError:
            refusal = Refusal(Reason.UNAVAILABLE, "the feed has gone silent")
        finally:
            stream.cancel()
        await retries.pause(refusal)
