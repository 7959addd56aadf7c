"""Archiving old hands, for one caller."""

from collections.abc import AsyncIterator

import grpc

from greekholdem.client.connection.retries import Caller, new_request_id
from greekholdem.runtime.fields import check_whole
from greekholdem.runtime.rpc.channels import bearer
from greekholdem.runtime.rpc.status import refusal_from
from greekholdem.v1.archive_pb2 import ArchiveHandsRequest, ArchiveHandsResponse
from greekholdem.v1.archive_pb2_grpc import ArchiveServiceStub


class Archive:
    def __init__(self, channel: grpc.aio.Channel, call: Caller) -> None:
        self._stub = ArchiveServiceStub(channel)
        self._call = call

    async def hands(self, before_ms: int, to: str = "") -> AsyncIterator[ArchiveHandsResponse]:
        """Gives each step as it ends. If it is cut short, call it again. For admins."""
        request = ArchiveHandsRequest(
            request_id=new_request_id(), before_ms=check_whole("before_ms", before_ms), to=to
        )
        metadata = bearer(await self._call.credential.current())
        steps = self._stub.ArchiveHands(request, metadata=metadata)
        try:
            async for step in steps:
                yield step
        except grpc.aio.AioRpcError as error:
            raise refusal_from(error) from None
        finally:
            steps.cancel()
