"""Calls a servicer as a generated stub would, with no server between them."""

import asyncio
import inspect
import math
from contextlib import aclosing

import grpc

from greekholdem.runtime.auth.callers import Caller
from greekholdem.runtime.auth.revocations import Revocations
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.rpc import interceptor
from greekholdem.runtime.rpc.status import trailers_of
from greekholdem.v1.table_pb2 import PlayResponse


def plain_token(subject, role):
    return f"{role}:{subject}"


class PlainAuthenticator:
    """Believes any `plain_token`, for ever."""

    def __init__(self):
        self.revocations = Revocations()

    def identify(self, token):
        role, _, subject = token.partition(":")
        return Caller(subject, frozenset({Role(role)}), math.inf)

    async def identify_patiently(self, token):
        return self.identify(token)


class Stub:
    def __init__(self, pick):
        """`pick()` gives the servicer for each call."""
        self._pick = pick

    def __getattr__(self, name):
        def call(request=None, *, metadata):
            method = getattr(self._pick(), name)
            if inspect.isasyncgenfunction(method):
                return Stream(method, request, metadata)
            return asyncio.create_task(_answer(method, request, metadata))

        return call


class Stream:
    """With no `request`, its requests are what is written to it."""

    def __init__(self, method, request, metadata):
        self._written, self._answers = asyncio.Queue(), asyncio.Queue()
        self._task = asyncio.create_task(
            self._serve(method, request or self._requests(method), metadata)
        )

    async def write(self, request):
        self._written.put_nowait(request)

    async def read(self):
        if isinstance(answer := await self._answers.get(), Exception):
            raise answer
        return answer

    def cancel(self):
        self._task.cancel()

    async def _requests(self, method):
        while True:
            request = await self._written.get()
            yield method.parse(request.SerializeToString()) if method.parse else request

    async def _serve(self, method, request, metadata):
        try:
            admit(method, metadata)
            async with aclosing(method(request, None)) as answers:
                async for answer in answers:
                    if method.__name__ == "Play":  # It yields a type that is the same on the wire.
                        answer = PlayResponse.FromString(answer.SerializeToString())
                    self._answers.put_nowait(answer)
            self._answers.put_nowait(grpc.aio.EOF)
        except Exception as error:
            self._answers.put_nowait(as_status(error))


async def _answer(method, request, metadata):
    try:
        admit(method, metadata)
        return await method(request, None)
    except Exception as error:
        raise as_status(error) from error


def admit(method, metadata):
    caller = PlainAuthenticator().identify(dict(metadata)["authorization"].removeprefix("Bearer "))
    caller.require(method.roles, method.__name__)
    interceptor._caller.set(caller)


def as_status(error):
    refusal = interceptor.as_refusal(error)
    trailers = grpc.aio.Metadata(*trailers_of(refusal))
    return grpc.aio.AioRpcError(refusal.code, grpc.aio.Metadata(), trailers, refusal.message)
