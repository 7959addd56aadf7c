"""A hand as one viewer saw it."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Self

from greekholdem.engine import Card, Fact, Hand, Rules, Seat, card_text

UNKNOWN_CARD = "??"


@dataclass(frozen=True, slots=True)
class PlayedHand:
    """`stacks` are the starting stacks, and `holes` the hole cards that this viewer saw."""

    rules: Rules
    button: Seat
    stacks: Mapping[Seat, int]
    facts: Sequence[Fact]
    holes: Mapping[Seat, Sequence[Card]] = field(default_factory=dict)
    names: Mapping[Seat, str] = field(default_factory=dict)
    player_ids: Mapping[Seat, str] = field(default_factory=dict)  # if `names` are not those
    table_name: str | None = None
    table_id: str | None = None
    number: int | None = None
    # With a currency, amounts count its minor unit.
    currency: str | None = None
    started_at: datetime | None = None
    template: str | None = None
    # In a tournament, amounts are chips and there is no currency.
    tournament_id: str | None = None
    level: int | None = None
    # It was stopped after its last fact, and every bet went back.
    voided: bool = False
    # Where `tell` puts the decimal point if there is no currency: with 2, 150 reads 1.50.
    decimals: int = 0
    # Cards that only hold the place of board cards which a file left unknown.
    stand_ins: Set[Card] = frozenset()

    def renamed(self, display_names: Mapping[str, str]) -> Self:
        """For a hand whose `names` are player ids. A player with no display name keeps the id."""
        names = {seat: display_names.get(known, known) for seat, known in self.names.items()}
        return self if names == self.names else replace(self, names=names, player_ids=self.names)

    def outcome(self) -> Hand:
        """The hand after its last fact."""
        hand = Hand.empty(self.rules, self.stacks, self.button)
        for fact in self.facts:
            hand.apply(fact)
        return hand

    def card_names(self, cards: Iterable[Card]) -> list[str]:
        return [UNKNOWN_CARD if card in self.stand_ins else card_text(card) for card in cards]
