"""Connects to an operator without the event loop's resolver.

That one looks up two names at a time for the whole process, and cannot be cancelled. So an operator
whose name servers hang would stop every new connection, to other operators and to the database.
"""

import asyncio
import ipaddress
import socket
import threading
from contextlib import suppress
from typing import Any

import httpx

TRY_ADDRESS_S = 1  # unless it is the last


def look_up_apart(client: httpx.AsyncClient) -> None:
    """For a client of one host. httpx has no setting for its pool's network backend."""
    transport: Any = client._transport
    transport._pool._network_backend = _Backend(transport._pool._network_backend)


class _Backend:
    def __init__(self, inner: Any) -> None:
        self._inner = inner
        self._lookup: asyncio.Future[list[str] | Exception] | None = None

    async def connect_tcp(self, host: str, port: int, **options: Any) -> Any:
        *others, last = await self._addresses(host)
        for address in others:
            with suppress(Exception):  # The last one's error is told.
                async with asyncio.timeout(TRY_ADDRESS_S):
                    return await self._inner.connect_tcp(address, port, **options)
        return await self._inner.connect_tcp(last, port, **options)

    async def _addresses(self, host: str) -> list[str]:
        """Calls share the look-up that is under way, so one that hangs costs one thread."""
        with suppress(ValueError):
            return [str(ipaddress.ip_address(host))]
        if self._lookup is None or self._lookup.done():
            lookup = asyncio.get_running_loop().create_future()
            threading.Thread(target=_look_up, args=(host, lookup), daemon=True).start()
            self._lookup = lookup
        found = await asyncio.shield(self._lookup)
        if isinstance(found, Exception):
            raise OSError(str(found))
        return found


def _look_up(host: str, lookup: "asyncio.Future[list[str] | Exception]") -> None:
    found: list[str] | Exception
    try:
        entries = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        found = list(dict.fromkeys(str(address[0]) for *_, address in entries))
    except (OSError, UnicodeError) as error:
        found = error
    with suppress(RuntimeError):  # The loop has closed.
        lookup.get_loop().call_soon_threadsafe(lookup.set_result, found)
