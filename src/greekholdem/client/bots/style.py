"""How a bot plays. The aim is variety, so that every rule gets used, and not winning."""

from dataclasses import dataclass
from random import Random

from greekholdem.client import Turn

_HIGH_RANKS = "TJQKA"


@dataclass(frozen=True, slots=True)
class Style:
    """Chances are for a middling hand."""

    folds: float
    raises: float
    shoves: float  # Of its raises, those that are as large as they may be.
    buy_in_blinds: tuple[int, int]  # The least and the most that it buys, in big blinds.

    def buy_in(self, rng: Random, big_blind: int) -> int:
        # To the chip, so that stacks differ and pots do not always divide evenly.
        least, most = self.buy_in_blinds
        return rng.randint(least * big_blind, most * big_blind)

    async def play(self, turn: Turn, rng: Random) -> None:
        liking = _liking(turn.cards, turn.board)
        # A bet that is large beside the pot is harder to call, and to raise.
        price = 0.5 + 2 * turn.to_call / (turn.pot + turn.to_call)
        if turn.can_raise and rng.random() < self.raises * liking / max(price, 1):
            await turn.raise_to(self._size(turn, rng))
        elif turn.to_call and rng.random() < self.folds * price / liking:
            await turn.fold()
        else:
            await turn.call()

    def _size(self, turn: Turn, rng: Random) -> int:
        if rng.random() < self.shoves:
            return turn.max_raise_to
        return min(turn.min_raise_to + rng.randint(0, turn.pot // 2), turn.max_raise_to)


def _liking(cards: tuple[str, ...], board: tuple[str, ...]) -> float:
    ranks = [card[0] for card in cards]
    paired = len(set(ranks)) == 1
    if board:
        return 0.6 + paired + 0.8 * sum(card[0] in ranks for card in board)
    return 0.6 + paired + 0.45 * sum(rank in _HIGH_RANKS for rank in ranks)


# Given out in this order, so that even two players have a short stack and a loose caller.
STYLES = (
    Style(folds=0.20, raises=0.20, shoves=0.30, buy_in_blinds=(2, 6)),
    Style(folds=0.15, raises=0.06, shoves=0.05, buy_in_blinds=(8, 30)),
    Style(folds=0.65, raises=0.12, shoves=0.15, buy_in_blinds=(2, 10)),
    Style(folds=0.90, raises=0.08, shoves=0.03, buy_in_blinds=(60, 100)),
    Style(folds=0.80, raises=0.15, shoves=0.10, buy_in_blinds=(20, 60)),
    Style(folds=0.95, raises=0.05, shoves=0.05, buy_in_blinds=(4, 20)),
)
MIN_BUY_IN_BLINDS = min(style.buy_in_blinds[0] for style in STYLES)
