"""The baseline for actions: a unary `grpc.aio` call on uvloop that does nothing.

Its server runs in a process of its own, so that client and server have a core each.
"""

import asyncio
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import grpc

from benchmarks.contest import Trial, run
from greekholdem.v1.table_pb2 import ActRequest

CONCURRENCIES = (8, 32, 128, 512)

_CODEC = (ActRequest.SerializeToString, ActRequest.FromString)


@asynccontextmanager
async def echo_trials(seconds: float) -> AsyncIterator[dict[str, Trial]]:
    """A trial for each concurrency."""
    pipe = asyncio.subprocess.PIPE
    server = await asyncio.create_subprocess_exec(
        sys.executable, "-m", __name__, stdin=pipe, stdout=pipe
    )
    assert server.stdout
    try:
        port = int(await server.stdout.readline())
        options = [("grpc.enable_http_proxy", 0)]
        async with grpc.aio.insecure_channel(f"127.0.0.1:{port}", options) as channel:
            echo = channel.unary_unary("/Echo/Echo", *_CODEC)
            yield {
                f"a unary echo, {count} at a time": partial(_rate, echo, count, seconds)
                for count in CONCURRENCIES
            }
    finally:
        await server.communicate(b"")


async def _rate(echo: Any, concurrency: int, seconds: float) -> float:
    async def keep_on() -> int:
        calls = 0
        while time.perf_counter() < started + seconds:
            await echo(request)
            calls += 1
        return calls

    request, started = ActRequest(hand=1), time.perf_counter()
    calls = await asyncio.gather(*(keep_on() for _ in range(concurrency)))
    return sum(calls) / (time.perf_counter() - started)


async def _serve() -> None:
    async def echo(request: ActRequest, context: object) -> ActRequest:
        return request

    handler = grpc.unary_unary_rpc_method_handler(echo, *reversed(_CODEC))  # type: ignore[arg-type]
    server = grpc.aio.server()
    server.add_generic_rpc_handlers(
        [grpc.method_handlers_generic_handler("Echo", {"Echo": handler})]
    )
    print(server.add_insecure_port("127.0.0.1:0"), flush=True)  # noqa: T201
    await server.start()
    await asyncio.to_thread(sys.stdin.read)  # It ends with its parent, however that ends.
    await server.stop(None)


if __name__ == "__main__":
    run(_serve())
