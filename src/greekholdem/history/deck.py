"""The cards of a recorded hand: who was dealt what, and that none appears twice."""

from collections.abc import Iterable, Sequence

from greekholdem.engine import DECK, HOLE_CARDS, Card, Seat, card_text
from greekholdem.history.errors import HistoryError


class RecordedDeck:
    def __init__(self, seats: Iterable[Seat], mentioned: Iterable[Card | None]) -> None:
        """`mentioned` is every card that the hand's actions name; it is read only if needed."""
        self._holes: dict[Seat, list[Card | None]] = {seat: [] for seat in seats}
        self._mentioned = mentioned
        self._spare: list[Card] | None = None
        self._seen: set[Card] = set()
        self.stand_ins: set[Card] = set()

    def deal_hole(self, seat: Seat, cards: Sequence[Card | None]) -> None:
        hole = self._holes[seat]
        hole += cards
        if len(hole) > HOLE_CARDS:
            raise HistoryError(f"p{seat} is dealt more than {HOLE_CARDS} hole cards")
        self._take(cards)

    def deal_board(self, cards: Sequence[Card | None]) -> list[Card]:
        self._take(cards)
        return [self._stand_in() if card is None else card for card in cards]

    def reveal(self, seat: Seat, cards: Sequence[Card | None]) -> None:
        """Learn a player's cards from their showing them."""
        if len(cards) != HOLE_CARDS:
            raise HistoryError(f"p{seat} must show {HOLE_CARDS} cards, not {len(cards)}")
        if cards[0] is not None and cards[0] == cards[1]:
            raise HistoryError(f"{card_text(cards[0])} is shown twice")
        hole = self._holes[seat]
        for card in cards:
            if card is None or card in hole:
                continue
            if None not in hole:
                raise HistoryError(f"p{seat} shows {card_text(card)}, but was dealt other cards")
            self._take([card])
            hole[hole.index(None)] = card

    def undealt(self) -> Seat | None:
        """The first player who still lacks a hole card."""
        return next((seat for seat, hole in self._holes.items() if len(hole) < HOLE_CARDS), None)

    def known(self) -> dict[Seat, list[Card]]:
        """The players whose hole cards are both known."""
        return {
            seat: [card for card in hole if card is not None]
            for seat, hole in self._holes.items()
            if None not in hole
        }

    def _take(self, cards: Iterable[Card | None]) -> None:
        for card in cards:
            if card is None:
                continue
            if card in self._seen:
                raise HistoryError(f"{card_text(card)} is dealt twice")
            self._seen.add(card)

    def _stand_in(self) -> Card:
        """The betting does not depend on the board, so any card that the hand never names does."""
        if self._spare is None:
            self._spare = list(set(DECK).difference(self._mentioned))
        if not self._spare:
            raise HistoryError("the hand deals more cards than a deck holds")
        card = self._spare.pop()
        self.stand_ins.add(card)
        return card
