"""Hosts, and the messages between them: where they are lost, delayed, doubled and reordered."""

import asyncio
from dataclasses import dataclass
from enum import Enum, auto

from tests.simulator.scheduler import Process
from tests.support.memory.services import START_MS

RESET_CHANCE = 0.8  # that a lost message is noticed at once, and not by a time-out


class Effect(Enum):
    BLOCK = auto()  # until the fault ends, as TCP sends a packet again until it gets through
    LOSE = auto()
    DELAY = auto()
    DOUBLE = auto()


@dataclass
class LinkFault:
    effect: Effect
    links: set[tuple[str, str]]  # from one host to another
    until: float
    chance: float = 1
    max_delay_s: float = 0


class Host:
    """A machine. Each start makes a new process, which shares nothing with the last."""

    def __init__(self, scheduler, name, main=None, clock_rate=1.0, clock_ahead_ms=0):
        self.name = name
        self.clock_start_ms = START_MS + clock_ahead_ms
        self.clock_offset_ms = 0
        self.handlers = {}  # by gRPC path. Empty until the process serves.
        self.drain = None  # what the process does when it is asked to stop
        self.process = None
        self._scheduler = scheduler
        self._main = main
        self._clock_rate = clock_rate

    def now_ms(self):
        return self.clock_start_ms + round(self.process.time() * 1000) + self.clock_offset_ms

    def start(self):
        self.handlers, self.drain = {}, None
        self.process = process = Process(self._scheduler, self.name, self._clock_rate)
        if self._main:
            process.deliver(self._scheduler.now, lambda: spawn(self._main(self)))
        return self


def spawn(work):
    """A task whose failure is reported at once, though nothing awaits it."""
    task = asyncio.create_task(work)
    task.add_done_callback(lambda _: task.cancelled() or task.result())
    return task


class Network:
    def __init__(self, scheduler, random, latency_s):
        self.scheduler = scheduler
        self.random = random
        self.faults = []
        self._latency_s = latency_s

    def arrivals(self, source, target, may_double=False):
        """When a message that is sent now arrives: never, once or twice."""
        now, random = self.scheduler.now, self.random.random
        times = [now + self._latency_s * (0.5 + random())]
        for fault in self.faults:
            if (source.name, target.name) not in fault.links or random() >= fault.chance:
                continue
            if fault.effect is Effect.LOSE:
                return []
            if fault.effect is Effect.BLOCK:
                times = [at + fault.until - now for at in times]
            elif fault.effect is Effect.DELAY:
                times = [at + random() * fault.max_delay_s for at in times]
            elif may_double:
                times.append(times[0] + random() * fault.max_delay_s)
        return times

    def send(self, source, target, function, *arguments, may_double=False):
        """False if the message is lost."""
        times = self.arrivals(source, target, may_double)
        for at in times:
            target.deliver(at, function, *arguments)
        return bool(times)

    async def call(self, host, serve, timeout_s, may_double=False):
        """Runs `serve(call)` on the host, and waits for it to answer. It may run even so."""
        call = Call(self, asyncio.get_running_loop(), host.process)
        try:
            return await call.begin(serve, timeout_s, may_double)
        finally:
            call.end()


class Call:
    def __init__(self, network, source, target):
        self.source = source
        self.on_abandoned = None  # runs on the server, if the caller stops waiting
        self._network = network
        self._target = target
        self._outcome = source.create_future()
        self._deadline = None
        self._answered = False

    def begin(self, serve, timeout_s, may_double):
        source, target = self.source, self._target
        if timeout_s:
            self._deadline = source.call_later(timeout_s, self._settle, None, TimeoutError())
        if not target.alive:
            source.call_later(0.001, self._settle, None, ConnectionRefusedError())
        elif self._network.send(source, target, serve, self, may_double=may_double):
            target.on_exit[self] = self._reset
        else:
            self._lose()
        return self._outcome

    def answer(self, result=None, error=None):
        if not self._network.send(self._target, self.source, self._settle, result, error):
            self._lose()

    @property
    def is_awaited(self):
        return self.source.alive and not self._outcome.done()

    def end(self):
        self._target.on_exit.pop(self, None)
        if self._deadline:
            self._deadline.cancel()
        if self.on_abandoned and not self._answered:
            self._network.send(self.source, self._target, self.on_abandoned)

    def _lose(self):
        if self._network.random.random() < RESET_CHANCE:
            self._reset(0.001)

    def _reset(self, after_s):
        at = self._network.scheduler.now + after_s
        self.source.deliver(at, self._settle, None, ConnectionResetError())

    def _settle(self, result, error):
        if self._outcome.done():
            return
        self._answered = not isinstance(error, OSError)
        if error:
            self._outcome.set_exception(error)
        else:
            self._outcome.set_result(result)
