"""A DNS server on loopback that gives every name the same IPv4 addresses."""

import asyncio
import socket
import struct
from contextlib import asynccontextmanager, closing

_TYPE_A = b"\0\1"


class _Answering(asyncio.DatagramProtocol):
    def __init__(self, hosts):
        self._hosts = hosts

    def connection_made(self, transport):
        self._transport = transport

    def datagram_received(self, query, asker):
        question = query[12 : query.index(0, 12) + 5]
        hosts = self._hosts if question[-4:-2] == _TYPE_A else []
        header = query[:2] + struct.pack("!5H", 0x8180, 1, len(hosts), 0, 0)
        record = struct.pack("!3HIH", 0xC00C, 1, 1, 0, 4)  # the name asked for, not to be cached
        answers = b"".join(record + socket.inet_aton(host) for host in hosts)
        self._transport.sendto(header + question + answers, asker)


@asynccontextmanager
async def name_server(hosts):
    """Gives its own `host:port`. It follows changes to the list."""
    loop = asyncio.get_running_loop()
    transport, _ = await loop.create_datagram_endpoint(lambda: _Answering(hosts), ("127.0.0.1", 0))
    with closing(transport):
        yield "{}:{}".format(*transport.get_extra_info("sockname"))
