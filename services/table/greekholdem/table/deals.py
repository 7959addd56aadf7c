"""Gathers all of a node's steps for the dealer into batches."""

import asyncio
from collections.abc import Callable, Sequence

from greekholdem.internal.v1.dealer_pb2 import HoleCardsStep, Step, StepResult
from greekholdem.runtime.concurrency.batching import Batcher
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.ports import Dealer
from greekholdem.v1.dealing_pb2 import HoleCards
from greekholdem.v1.tournament_terms_pb2 import SeatSeed

MAX_BATCH = 500
MAX_QUEUED = 100_000
# Small, since the dealer rebuilds a past hand's decks, and live deals wait while it does.
MAX_PAST_BATCH = 20
MAX_PAST_QUEUED = 10_000
MAX_RECALLS_AT_ONCE = 2


class Deals:
    def __init__(self, dealer: Dealer, interval_s: Callable[[], float] = lambda: 0) -> None:
        self.probe = dealer.probe
        self._dealer = dealer
        self._recalling = asyncio.Semaphore(MAX_RECALLS_AT_ONCE)
        self._live = Batcher(dealer.deal, MAX_BATCH, MAX_QUEUED, interval_s=interval_s)
        self._hole_cards = Batcher(dealer.deal, MAX_BATCH, MAX_QUEUED)  # A turn may be running.
        self._past = Batcher(dealer.deal, MAX_PAST_BATCH, MAX_PAST_QUEUED)

    async def take(self, step: Step) -> StepResult:
        return _unless_refused(await self._live.submit(step))

    async def seat_seed(self, tournament_id: str) -> SeatSeed:
        return await self._dealer.seat_seed(tournament_id)

    async def hole_cards(
        self, table_id: str, hand: int, player_ids: Sequence[str] = ()
    ) -> Sequence[HoleCards]:
        """Only the table's owner may name no player, and so get every seat's."""
        return await _hole_cards(self._hole_cards, table_id, hand, player_ids)

    async def past_hole_cards(self, table_id: str, hand: int, player_id: str) -> HoleCards:
        """In a queue of their own, so that no export holds up a deal."""
        try:
            (cards,) = await _hole_cards(self._past, table_id, hand, [player_id])
        except Refusal as refusal:
            return await self.archived_hole_cards(table_id, hand, player_id, refusal)
        return cards

    async def archived_hole_cards(
        self, table_id: str, hand: int, player_id: str, refused: Refusal
    ) -> HoleCards:
        """After a step was `refused`. No step reads the archive, since its batch would wait."""
        if refused.reason is not Reason.NOT_FOUND:
            raise refused
        async with self._recalling:
            (cards,) = await self._dealer.recall(table_id, hand, player_id)
        return cards


async def _hole_cards(
    queue: Batcher[Step, StepResult], table_id: str, hand: int, player_ids: Sequence[str]
) -> Sequence[HoleCards]:
    step = Step(table_id=table_id, hand=hand, hole_cards=HoleCardsStep(player_ids=player_ids))
    dealt = _unless_refused(await queue.submit(step)).hole_cards
    # A dealer of the first release gives every seat's, whoever is named.
    return [cards for cards in dealt if not player_ids or cards.player_id in player_ids]


def _unless_refused(result: StepResult) -> StepResult:
    if result.HasField("error"):
        raise Refusal.from_error(result.error)
    return result
