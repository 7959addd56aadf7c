"""Brings each table's messages to those who watch them on this node."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Collection, Sequence
from contextlib import ExitStack, suppress

from greekholdem.runtime.bus_channels import CHAT_CHANNEL, MUTES_CHANNEL
from greekholdem.runtime.concurrency.tasks import loop_time, together, within
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.chat.copies import Copies, Copy
from greekholdem.table.chat.rules import Shown
from greekholdem.table.ports import Bus
from greekholdem.v1.chat_pb2 import ChatMessage, WatchChatResponse

HEARTBEAT_S = 10


class Watcher:
    """Nothing queues for a slow one, who later gets the difference from what they had."""

    def __init__(self, table_id: str, player_id: str | None, began_ms: int) -> None:
        self.table_id = table_id
        self.player_id = player_id
        self.shown = Shown(began_ms)
        self.woken = asyncio.Event()
        self.ended: Refusal | None = None

    def end(self, why: Refusal) -> None:
        self.ended = why
        self.woken.set()


class ChatWatchers:
    def __init__(
        self, messages: Copies[Sequence[ChatMessage]], mutes: Copies[Collection[str]], bus: Bus
    ) -> None:
        self._messages = messages
        self._mutes = mutes
        self._bus = bus
        self._watchers: set[Watcher] = set()
        self._stopping: Refusal | None = None
        bus.listen(CHAT_CHANNEL, lambda table_id: messages.doubt(table_id.decode()))
        bus.listen(MUTES_CHANNEL, lambda player_id: mutes.doubt(player_id.decode()))

    async def run(self) -> None:
        await together(self._messages.keep_current(), self._mutes.keep_current())

    def messages_changed(self, table_id: str) -> None:
        self._messages.doubt(table_id)
        self._bus.publish(CHAT_CHANNEL, table_id.encode())

    def mutes_changed(self, player_id: str) -> None:
        self._mutes.doubt(player_id)
        self._bus.publish(MUTES_CHANNEL, player_id.encode())

    def stop(self) -> None:
        self._stopping = Refusal(Reason.UNAVAILABLE, "this node is stopping; connect again")
        for watcher in self._watchers:
            watcher.end(self._stopping)

    async def follow(
        self, watcher: Watcher, check: Callable[[], None]
    ) -> AsyncGenerator[WatchChatResponse]:
        """`check` may refuse to go on."""
        with ExitStack() as exits:
            self._watchers.add(watcher)
            exits.callback(self._watchers.remove, watcher)
            latest = exits.enter_context(self._messages.follow(watcher.table_id, watcher.woken))
            muted: Copy[Collection[str]] = Copy(value=())
            if watcher.player_id:
                muted = exits.enter_context(self._mutes.follow(watcher.player_id, watcher.woken))
            due_s = 0.0
            while not (ended := watcher.ended or self._stopping):
                watcher.woken.clear()
                check()
                if latest.value is not None and muted.value is not None:
                    change = watcher.shown.change_to(latest.value, muted.value)
                    if change.ByteSize() or loop_time() >= due_s:
                        due_s = loop_time() + HEARTBEAT_S
                        yield change
                with suppress(TimeoutError):
                    await within(
                        due_s - loop_time() if due_s else HEARTBEAT_S, watcher.woken.wait()
                    )
            raise ended
