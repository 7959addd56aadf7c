"""Loopback ports that no other stack on this machine will pick.

A port is claimed by binding its UDP twin. The claim holds while the TCP listener is still
starting or is being restarted, and the kernel drops it however this process ends.
"""

import random
import socket

from greekholdem.stack.errors import StackError

HOST = "127.0.0.1"
# From 32768 up, the kernel lends ports to outgoing connections, which could take ours.
FREE_PORTS = range(20_000, 32_768)
MAX_PORT = 65_535


class Ports:
    """The ports claimed for one stack, until `close`."""

    def __init__(self) -> None:
        self._claims: list[socket.socket] = []

    def claim(self, port: int) -> bool:
        """Claim exactly this port, if it is free."""
        claim = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            claim.bind((HOST, port))
            with socket.socket() as listener:
                # As the servers do: connections that linger from the last run are no obstacle.
                listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                listener.bind((HOST, port))
        except OSError:
            claim.close()
            return False
        self._claims.append(claim)
        return True

    def claim_any(self) -> int:
        for port in random.SystemRandom().sample(FREE_PORTS, len(FREE_PORTS)):
            if self.claim(port):
                return port
        raise StackError(f"no port from {FREE_PORTS[0]} to {FREE_PORTS[-1]} is free on {HOST}")

    def close(self) -> None:
        while self._claims:
            self._claims.pop().close()
