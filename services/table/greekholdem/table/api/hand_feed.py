"""The feed of finished hands.

The dealer publishes soon after every hand, to close it or to seal the next. So its channel wakes
the feed, and tables need publish nothing more. The node listens only while someone is reading.
"""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial

from greekholdem.runtime.bus import Bus
from greekholdem.runtime.bus_channels import DEALER_CHANNEL
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.postgres.database import Connection
from greekholdem.runtime.postgres.feeds import Feed
from greekholdem.table.adapters.postgres import hands
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.api import hand_pages
from greekholdem.v1.history_pb2 import FinishedHand
from greekholdem.v1.oversight_pb2 import FedHand

HANDS_PER_MESSAGE = 100


class FinishedHands:
    def __init__(self, db: Database, bus: Bus) -> None:
        self._bus = bus
        self._feed = Feed(db.pool, hands.NEWEST, hands.SEQUENCE)
        self._readers = 0
        self._stopping = False

    def end_streams(self) -> None:
        self._stopping = True
        self._feed.wake()

    async def pages(
        self, after: int, follow: bool, include_tournaments: bool
    ) -> AsyncGenerator[list[FedHand]]:
        read = partial(self._read, include_tournaments)
        self._readers += 1
        self._bus.listen(DEALER_CHANNEL, self._feed.wake)
        try:
            async with aclosing(self._feed.pages(read, after, follow)) as pages:
                async for page in pages:
                    if self._stopping:
                        raise Refusal(Reason.UNAVAILABLE, "this node is stopping; connect again")
                    yield page
        finally:
            self._readers -= 1
            if not self._readers:
                self._bus.ignore(DEALER_CHANNEL)

    async def _read(
        self, include_tournaments: bool, connection: Connection, after: int, through: int
    ) -> tuple[list[FedHand], int]:
        entries = await hands.between(
            connection, after, through, HANDS_PER_MESSAGE, include_tournaments
        )
        wanted = hand_pages.readable_at_once(list(entries.values()))
        read = await hands.read_or_explain(connection, wanted)
        found = []
        for position, hand in zip(entries, read, strict=False):
            if not isinstance(hand, FinishedHand):  # To go on past it would be to miss it.
                break
            found.append(FedHand(position=position, hand=hand))
        if entries and not found:
            position, entry = next(iter(entries.items()))
            cause = read[0] if isinstance(read[0], Refusal) else hands.damaged(entry)
            advice = f"to skip it, go on after position {position}"
            raise Refusal(cause.reason, f"{cause.message}; {advice}")
        found = found[: hand_pages.fitting([each.ByteSize() for each in found])]
        return found, found[-1].position if found else through
