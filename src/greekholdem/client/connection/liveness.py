"""Finds the direct streams whose node has hung. gRPC's keepalive cannot: pings are answered even
while the node's event loop is blocked.

- A stream fails only when nothing at all has come since a probe of its own.
- Silence is counted in our own checks, so time for which our loop was blocked does not count. Nor
  does time for which a stream's response waited to be read.
- A gateway may have a stream for each browser. So the streams on a channel share one timer, and
  while the node answers, one probe.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from weakref import WeakValueDictionary

import grpc

from greekholdem.runtime.concurrency.tasks import loop_time

CHECK_INTERVAL_S = 0.5
MAX_LATENESS_S = 0.25  # of a check that counts

# After so many silent checks in a row
PROBE_ONE_AT = 2
PROBE_ALL_AT = 3
FAIL_AT = 9


@dataclass(eq=False, slots=True)
class Traffic:
    """One stream's responses. Whoever passes them on counts them."""

    arrived: int = 0
    read: int = 0
    read_at_last_check: int = 0
    silent_checks: int = 0

    def is_receiving(self) -> bool:
        return self.arrived > self.read_at_last_check


class LivenessCheck:
    """Of the streams on one channel. It runs while it has any."""

    def __init__(self, channel: grpc.aio.Channel) -> None:
        self._channel = channel  # Held, so that no other channel gets its id.
        self._streams: dict[Traffic, tuple[Callable[[], object], Callable[[], object]]] = {}
        self._probed_for_all: Traffic | None = None

    def add(
        self, traffic: Traffic, probe: Callable[[], object], fail: Callable[[], object]
    ) -> None:
        if not self._streams:
            self._schedule()
        self._streams[traffic] = probe, fail

    def remove(self, traffic: Traffic) -> None:
        del self._streams[traffic]
        if not self._streams:
            self._timer.cancel()

    def _schedule(self) -> None:
        self._due_at_s = loop_time() + CHECK_INTERVAL_S
        self._timer = asyncio.get_running_loop().call_later(CHECK_INTERVAL_S, self._check)

    def _check(self) -> None:
        is_late = loop_time() > self._due_at_s + MAX_LATENESS_S
        self._schedule()
        if is_late:  # The answers may be here, and our loop has yet to see them.
            return
        # A busy stream proves nothing for the others: it may be reading what was sent long ago.
        probed, self._probed_for_all = self._probed_for_all, None
        node_answered = probed is not None and probed.is_receiving()
        for traffic, (probe, fail) in self._streams.items():
            if traffic.is_receiving() or (node_answered and traffic.silent_checks < PROBE_ALL_AT):
                traffic.read_at_last_check, traffic.silent_checks = traffic.read, 0
                continue
            traffic.silent_checks += 1
            if traffic.silent_checks == PROBE_ONE_AT and self._probed_for_all is None:
                self._probed_for_all = traffic
                probe()
            elif traffic.silent_checks == PROBE_ALL_AT and traffic is not probed:
                probe()
            elif traffic.silent_checks == FAIL_AT:
                fail()


_CHECKS: WeakValueDictionary[int, LivenessCheck] = WeakValueDictionary()


def liveness_check_of(channel: grpc.aio.Channel) -> LivenessCheck:
    return _CHECKS.setdefault(id(channel), LivenessCheck(channel))
