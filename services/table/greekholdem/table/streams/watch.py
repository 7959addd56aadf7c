"""One viewer following one table: every event once and in order, and their own cards.

A batch that is next in line goes straight out. Anything else (a gap, an old `from_seq`, cards that
must be asked for) is left to one task, which reads the log until it has caught up.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.errors import refusal_for
from greekholdem.table.game.state.view import public_state
from greekholdem.table.streams.batch import EventBatch, addressed_to, for_watchers
from greekholdem.table.streams.cards import TableCards
from greekholdem.table.streams.outbound import Outbound
from greekholdem.table.streams.private_access import Permit
from greekholdem.table.streams.reader import Reader, hidden
from greekholdem.v1.dealing_pb2 import HoleCards
from greekholdem.v1.game_pb2 import TABLE_STATUS_CLOSED
from greekholdem.v1.table_pb2 import TableUpdate, WatchUpdate

MAX_HELD_BATCHES = 32  # beyond this, the log is read instead
RETRY_DELAY_S = 0.25
REPEAT_OWNER_S = 10  # for a client that could not get there the last time


@dataclass(frozen=True, slots=True)
class Viewer:
    watch_id: int
    player_id: str | None
    outbound: Outbound
    on_begun: Callable[[int], None]  # with the end of the log at that moment
    on_end: Callable[[Refusal], None]  # the watch could not begin, or the table has closed
    locate_owner: bool = False
    share_updates: bool = False
    own_hands_only: bool = False
    permit: Permit | None = None  # for a private table


class Watch:
    """Its group must offer it, or send for it, every batch from its creation on."""

    __slots__ = (
        "_address",
        "_begun",
        "_cards",
        "_end_seq",
        "_held",
        "_hidden_seq",
        "_next_seq",
        "_outbound",
        "_owner",
        "_reader",
        "_repeat_at_s",
        "_task",
        "table_id",
        "viewer",
    )

    def __init__(
        self, table_id: str, from_seq: int, viewer: Viewer, reader: Reader, cards: TableCards
    ) -> None:
        self.table_id = table_id
        self.viewer = viewer
        self._address = addressed_to([viewer.watch_id])
        self._outbound = viewer.outbound
        self._reader = reader
        self._cards = cards
        self._next_seq = from_seq
        self._end_seq = 0
        self._hidden_seq: int | None = None  # the first event that the viewer may not read
        self._begun = False
        self._owner, self._repeat_at_s = "", 0.0
        self._held: deque[EventBatch] = deque(maxlen=MAX_HELD_BATCHES)
        self._task: asyncio.Task[None] | None = asyncio.create_task(self._run(begin=True))

    def waits_for(self, seq: int) -> bool:
        """True if it has caught up, and that is its next event."""
        return self._task is None and seq == self._next_seq

    def skip_to(self, seq: int) -> None:
        """Its group has sent it all that comes before."""
        self._next_seq = seq

    def offer(self, batch: EventBatch) -> None:
        if self.waits_for(batch.first_seq) and (cards := self._known_cards(batch)) is not None:
            self._send(batch, cards)
        else:
            self._held.append(batch)
            self.log_reaches(batch.last_seq)

    def log_reaches(self, seq: int) -> None:
        self._end_seq = max(self._end_seq, seq)
        if self._task is None and seq >= self._next_seq:
            self._task = asyncio.create_task(self._run(begin=False))

    def owned_at(self, address: str, now_s: float) -> None:
        """Tells a viewer who has asked where the table's owner is."""
        due = address != self._owner or now_s >= self._repeat_at_s
        if due and self._begun and self.viewer.locate_owner:
            self._owner, self._repeat_at_s = address, now_s + REPEAT_OWNER_S
            hint = WatchUpdate(owner_address=address).SerializeToString()
            self._outbound.update(self._address + hint)

    def end_if_caught_up(self, seq: int, why: Refusal) -> None:
        """For a log that ends at `seq` with no event to say so."""
        if self._task is None and self._next_seq > seq:
            self.viewer.on_end(why)

    def cancel(self) -> None:
        if self.viewer.permit:
            self.viewer.permit.release()
        if self._task:
            self._task.cancel()

    async def _run(self, begin: bool) -> None:
        try:
            if begin:
                await self._begin()
            while self._next_seq <= self._end_seq:
                await self._catch_up()
        except Exception as error:
            self.viewer.on_end(refusal_for(self.table_id, error))
        self._held.clear()
        self._task = None

    async def _begin(self) -> None:
        if self.viewer.permit:
            await self.viewer.permit.check()
        seq, closed = await (self._reader.end() if self._next_seq else self._send_state())
        if self._next_seq > seq + 1:
            problem = f"from_seq is past the log's end at {seq}, at table {self.table_id}"
            raise Refusal(Reason.INVALID_FIELD, problem)
        if self.viewer.own_hands_only and self._next_seq <= seq:
            player_id = self.viewer.player_id
            self._hidden_seq = await self._reader.own_until(player_id, self._next_seq, seq)
        self._begun = True
        self.viewer.on_begun(seq)
        self._end_seq = max(self._end_seq, seq)
        if closed and self._next_seq > seq:
            raise _closed(self.table_id)

    async def _send_state(self) -> tuple[int, bool]:
        table = await self._reader.table()
        cards = await self._cards.in_play(table, self.viewer.player_id)
        update = TableUpdate(state=public_state(table), hole_cards=[cards] if cards else [])
        await self._outbound.room()
        self._outbound.update(self._address + for_watchers(update.SerializeToString()))
        self._next_seq = table.seq + 1
        return table.seq, table.status == TABLE_STATUS_CLOSED

    async def _catch_up(self) -> None:
        if self._hidden_seq and self._next_seq >= self._hidden_seq:
            raise hidden()
        try:
            batch = await self._next_batch()
            if batch is None:  # the bus told of events that the log does not have
                self._end_seq = 0
                return
            batch = batch.ending_before(self._hidden_seq) if self._hidden_seq else batch
            cards = await self._fetch_cards(batch)
        except Exception as error:
            refusal = refusal_for(self.table_id, error)
            if refusal.reason not in (Reason.UNAVAILABLE, Reason.LIMIT_EXCEEDED):
                raise refusal from None
            await asyncio.sleep(RETRY_DELAY_S)
            return
        await self._outbound.room()
        self._send(batch, cards)

    async def _next_batch(self) -> EventBatch | None:
        while self._held and self._held[0].first_seq <= self._next_seq:
            batch = self._held.popleft()
            if batch.last_seq >= self._next_seq:
                return batch.starting_at(self._next_seq)
        return await self._reader.batch(self._next_seq)

    async def _fetch_cards(self, batch: EventBatch) -> Sequence[HoleCards]:
        player_id, cards = self.viewer.player_id or "", []
        for hand, names in batch.hands.items() if player_id else ():
            name = player_id
            if batch.anonymous:
                name = (await self._reader.players(names)).get(player_id, "")
            if name in names:
                cards.append(await self._cards.of(hand, name))
        return cards

    def _known_cards(self, batch: EventBatch) -> Sequence[HoleCards] | None:
        player_id, cards = self.viewer.player_id or "", []
        for hand, names in batch.hands.items() if player_id else ():
            name = player_id
            if batch.anonymous:
                if (aliases := self._reader.known_players(names)) is None:
                    return None
                name = aliases.get(player_id, "")
            if name in names:
                if not (known := self._cards.known(hand, name)):
                    return None
                cards.append(known)
        return cards

    def _send(self, batch: EventBatch, cards: Sequence[HoleCards]) -> None:
        self._outbound.update(self._address + (batch.with_cards(cards) if cards else batch.public))
        self._next_seq = batch.last_seq + 1
        if batch.closes:
            self.viewer.on_end(_closed(self.table_id))


def _closed(table_id: str) -> Refusal:
    return Refusal(Reason.TABLE_CLOSED, f"table {table_id} has closed")
