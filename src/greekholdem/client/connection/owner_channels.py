"""Channels to the addresses that table nodes advertise, and which of those may be sent a token.

A hint earns no more trust than the addresses that the client was given:

- With TLS, the hinted server must have a certificate for one of the given names.
- Without it, a token goes only to a given host, or from loopback to loopback, or through a mesh.
"""

import asyncio
from collections import Counter
from collections.abc import Sequence

import grpc

from greekholdem.runtime.config.settings import is_loopback, split_address
from greekholdem.runtime.rpc.channels import open_channel


class OwnerChannels:
    """Any number of streams may share it. A channel lasts while one of them uses it."""

    def __init__(
        self,
        given: Sequence[str],
        tls: grpc.ChannelCredentials | None,
        server_name: str | None = None,
        tls_by_mesh: bool = False,
    ) -> None:
        self._given = given
        self._tls = tls
        self._server_name = server_name
        self._tls_by_mesh = tls_by_mesh
        self._channels: dict[str, grpc.aio.Channel] = {}
        self._users: Counter[str] = Counter()
        self._closing: set[asyncio.Task[None]] = set()

    def acquire(self, address: str) -> grpc.aio.Channel | None:
        """None if the address is not one to send a token to."""
        if address not in self._channels:
            if (channel := self._open(address)) is None:
                return None
            self._channels[address] = channel
        self._users[address] += 1
        return self._channels[address]

    def release(self, address: str) -> None:
        self._users[address] -= 1
        if not self._users[address]:
            del self._users[address]
            self._closing.add(task := asyncio.create_task(self._channels.pop(address).close(None)))
            task.add_done_callback(self._closing.discard)

    async def close(self) -> None:
        await asyncio.gather(*self._closing, *(c.close(None) for c in self._channels.values()))

    def _open(self, address: str) -> grpc.aio.Channel | None:
        try:
            is_given = _host(address) in map(_host, self._given)
        except ValueError:
            return None
        if self._tls:
            name = self._server_name or (None if is_given else self._given[0])
            return open_channel([address], self._tls, name)
        local = all(map(is_loopback, (address, *self._given)))
        return open_channel([address]) if is_given or local or self._tls_by_mesh else None


def _host(address: str) -> str:
    return split_address(address)[0].lower()
