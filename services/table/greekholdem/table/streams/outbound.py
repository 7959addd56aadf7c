"""What is waiting to be written to one client. Adding to it never waits, so nobody waits for a
slow reader: past a limit, that reader is cut off and can resume.
"""

import asyncio
import time
from collections import deque
from collections.abc import AsyncGenerator

from greekholdem.internal.v1.encoded_pb2 import EncodedPlayResponse
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table import metrics
from greekholdem.v1 import table_pb2 as pb
from greekholdem.v1.wallet_pb2 import BalanceChanged

MESSAGE_BYTES = 256 * 1024
MAX_UNREAD_BYTES = 1024 * 1024
MAX_UNREAD_BYTES_PER_WATCH = 16 * 1024  # on top, for each watch that the stream carries
SMALL_ITEM_BYTES = 128  # what a reply or a balance is taken to weigh


class Outbound:
    def __init__(self) -> None:
        self.allowance_bytes = MAX_UNREAD_BYTES
        self._full: deque[tuple[EncodedPlayResponse, int, float]] = deque()
        self._full_bytes = 0
        self._filling = EncodedPlayResponse()
        self._updates: list[bytes] = []  # of that message; a list takes them faster
        self._filling_bytes = 0
        self._filling_since = 0.0
        self._readable = asyncio.Event()
        self._roomy = asyncio.Event()
        self.ended = False
        self._refusal: Refusal | None = None

    def update(self, watch_update: bytes) -> None:
        self._updates.append(watch_update)
        self._grew(len(watch_update))

    def watch_ended(self, watch_id: int, why: Refusal) -> None:
        self.update(pb.WatchUpdate(watch_id=watch_id, ended=why.to_error()).SerializeToString())

    def reply(self, command_id: int, reply: pb.Reply) -> None:
        self._filling.replies.add(id=command_id).MergeFrom(reply)
        self._grew(SMALL_ITEM_BYTES)

    def balance(self, change: BalanceChanged) -> None:
        self._filling.balances.append(change)
        self._grew(SMALL_ITEM_BYTES)

    def detached(self, player_id: str) -> None:
        self._filling.detached_player_ids.append(player_id)
        self._grew(SMALL_ITEM_BYTES)

    def end(self, why: Refusal | None = None) -> None:
        """The stream ends, with `why` if given, after what has been added so far."""
        if not self.ended:
            self._cut()
            self.ended, self._refusal = True, why
            self._readable.set()

    async def room(self) -> None:
        """Paces whoever could write far faster than a client reads, such as a replay of the log."""
        while self._full or self.ended:
            self._roomy.clear()
            await self._roomy.wait()

    async def messages(self) -> AsyncGenerator[EncodedPlayResponse, None]:
        while True:
            if not self._full and not self.ended:
                self._cut()
            if self._full:
                message, size, since = self._full.popleft()
                metrics.STREAM_LAG_SECONDS.observe(time.perf_counter() - since)
                self._full_bytes -= size
                self._roomy.set()
                yield message
            elif self._refusal:
                raise self._refusal
            elif self.ended:
                return
            else:
                self._readable.clear()
                await self._readable.wait()

    def _grew(self, size: int) -> None:
        if not self._filling_bytes:
            self._filling_since = time.perf_counter()
            self._readable.set()
        self._filling_bytes += size
        if self._filling_bytes >= MESSAGE_BYTES:
            self._cut()
            if self._full_bytes > self.allowance_bytes and not self.ended:
                self._full.clear()
                self.end(Refusal(Reason.SLOW_READER, "you fell too far behind; resume the stream"))
                metrics.SLOW_READERS.inc()

    def _cut(self) -> None:
        if not self._filling_bytes:
            return
        if not self.ended:
            self._filling.updates.extend(self._updates)
            self._full.append((self._filling, self._filling_bytes, self._filling_since))
            self._full_bytes += self._filling_bytes
        self._filling, self._updates, self._filling_bytes = EncodedPlayResponse(), [], 0
