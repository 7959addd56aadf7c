"""Every RPC that a stack's services list by reflection, and a way to send one any bytes."""

import importlib
import pkgutil
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

import grpc
from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor import MethodDescriptor
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from greekholdem import v1
from greekholdem.frontend import v1 as frontend_v1
from greekholdem.internal import v1 as internal_v1
from greekholdem.runtime.rpc.channels import open_probe
from tests.support.stack import PATIENCE_S


@dataclass(frozen=True)
class Rpc:
    channel: grpc.aio.Channel
    method: MethodDescriptor

    @property
    def name(self):
        return f"{self.method.containing_service.name}.{self.method.name}"

    def request(self, **fields):
        return message_factory.GetMessageClass(self.method.input_type)(**fields)

    async def send(self, request, metadata):
        """The first response, if there is one. On the wire every kind of call is a stream."""
        path = f"/{self.method.containing_service.full_name}/{self.method.name}"
        parse = message_factory.GetMessageClass(self.method.output_type).FromString
        encoded = request if isinstance(request, bytes) else request.SerializeToString()
        # A channel to a server that has just restarted may not have connected again yet.
        options = {"metadata": metadata, "timeout": PATIENCE_S, "wait_for_ready": True}
        if not self.method.server_streaming:
            return await self.channel.unary_unary(path, None, parse)(encoded, **options)
        call = self.channel.unary_stream(path, None, parse)(encoded, **options)
        try:
            async for response in call:
                if response.ByteSize():
                    return response
                if not self.method.client_streaming:
                    break
            return None
        finally:
            call.cancel()


@asynccontextmanager
async def reflected(stack):
    """The RPCs by name, and the channel to each gRPC process."""
    channels = []
    async with AsyncExitStack() as exits:
        for process in stack.running.processes:
            if process.kind in ("table", "wallet", "dealer", "settlement"):
                channels.append(await exits.enter_async_context(open_probe(process.address)))
        yield await rpcs_at(channels), channels


async def rpcs_at(channels):
    for package in (v1, frontend_v1, internal_v1):
        for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)
    found = [Rpc(channel, method) for channel in channels async for method in _methods(channel)]
    return {rpc.name: rpc for rpc in found}


async def _methods(channel):
    ask = reflection_pb2.ServerReflectionRequest(list_services="")
    stub = reflection_pb2_grpc.ServerReflectionStub(channel)
    (answer,) = [each async for each in stub.ServerReflectionInfo(iter([ask]))]
    for service in answer.list_services_response.service:
        if not service.name.startswith(("grpc.health.", "grpc.reflection.")):
            for method in descriptor_pool.Default().FindServiceByName(service.name).methods:
                yield method
