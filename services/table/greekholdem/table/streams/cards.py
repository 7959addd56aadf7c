"""The only way that a hole card reaches a client: by the id of the player who was dealt it.

A node that does not own the table asks the dealer for the cards of its own clients alone.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from greekholdem.runtime.concurrency.batching import Batcher
from greekholdem.runtime.errors import Refusal
from greekholdem.table.deals import MAX_QUEUED, Deals
from greekholdem.table.game.state.table import Table
from greekholdem.v1.dealing_pb2 import HoleCards

HANDS_REMEMBERED = 2


class TableCards:
    """One table's hole cards: as its owner here got them, or else from the dealer."""

    def __init__(self, table_id: str, deals: Deals) -> None:
        self._table_id = table_id
        self._deals = deals
        self._hands: dict[int, dict[str, HoleCards]] = {}
        self._asks = Batcher(self._ask_dealer, MAX_QUEUED, MAX_QUEUED)
        self._awaited: dict[asyncio.Future[HoleCards | Exception], None] = {}

    def awaited(self) -> list[Awaitable[object]]:
        """The cards that watches are waiting for. Giving up on one leaves it be."""
        return [_unless_failed(ask) for ask in self._awaited]

    def remember(self, dealt: Sequence[HoleCards]) -> None:
        for cards in dealt:
            self._hands.setdefault(cards.hand, {})[cards.player_id] = cards
        while len(self._hands) > HANDS_REMEMBERED:
            del self._hands[next(iter(self._hands))]

    def keep_only(self, is_client: Callable[[str], bool]) -> None:
        for hand, held in self._hands.items():
            self._hands[hand] = {player: held[player] for player in filter(is_client, held)}

    def known(self, hand: int, player_id: str) -> HoleCards | None:
        return self._hands.get(hand, {}).get(player_id)

    async def of(self, hand: int, player_id: str) -> HoleCards:
        """`player_id` must have been dealt into `hand`."""
        if cards := self.known(hand, player_id):
            return cards
        ask = self._asks.submit((hand, player_id))
        self._awaited[ask] = None
        ask.add_done_callback(self._awaited.pop)
        try:
            return await _unless_failed(ask)
        except Refusal as refusal:
            return await self._deals.archived_hole_cards(self._table_id, hand, player_id, refusal)

    async def in_play(self, table: Table, player_id: str | None) -> HoleCards | None:
        for player in table.play.started.seats if table.play else ():
            if table.player_of(player.player_id) == player_id:
                return await self.of(table.hand, player.player_id)
        return None

    async def _ask_dealer(self, asks: list[tuple[int, str]]) -> list[HoleCards | Exception]:
        """All who were dealt into a hand ask in the same moment, and share one step."""
        found: dict[tuple[int, str], HoleCards | Exception] = {}
        for hand in sorted({hand for hand, _ in asks}):
            players = sorted({player for its_hand, player in asks if its_hand == hand})
            try:
                dealt = await self._deals.hole_cards(self._table_id, hand, players)
            except Exception as error:  # An old hand's must not fail those who wait for a new one.
                found.update({(hand, player): error for player in players})
            else:
                self.remember(dealt)
                found.update({(hand, cards.player_id): cards for cards in dealt})
        return [found[ask] for ask in asks]


async def _unless_failed(ask: asyncio.Future[HoleCards | Exception]) -> HoleCards:
    if isinstance(found := await asyncio.shield(ask), Exception):
        raise found
    return found
