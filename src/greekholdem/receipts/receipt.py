"""A receipt: all that one viewer needs to check one hand, and no card that they did not see."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from greekholdem.engine import BoardDealt, Shown
from greekholdem.fairness import OpenCard, Seal
from greekholdem.fairness.proof import Proof
from greekholdem.receipts.jackpot import JackpotResult, jackpot_result
from greekholdem.receipts.record import HandRecord, nets


@dataclass(frozen=True, slots=True)
class Viewer:
    """A player who was dealt in, with their hole cards in the order dealt."""

    seat: int
    player_id: str
    cards: tuple[OpenCard, ...]


@dataclass(frozen=True, slots=True)
class Witness:
    """A seal that the viewer's own client saw, and the nonce that it sent only then."""

    seal: Seal
    nonce: bytes


@dataclass(frozen=True, slots=True)
class Receipt:
    record: HandRecord
    proof: Proof
    public_cards: tuple[OpenCard, ...]  # as the record's facts name them
    nets: tuple[tuple[int, int], ...]  # each seat with the chips that it won
    jackpot: JackpotResult
    viewer: Viewer | None  # None for a spectator
    witnesses: tuple[Witness, ...]


def build_receipt(
    record: HandRecord,
    proof: Proof,
    cards: Iterable[OpenCard],
    viewer: Viewer | None = None,
    witnesses: Sequence[Witness] = (),
) -> Receipt:
    """`cards` holds the board and the shown cards, in any order. Any others are left out."""
    salts = dict(cards)
    public = [
        card for fact in record.facts if isinstance(fact, BoardDealt | Shown) for card in fact.cards
    ]
    if not salts.keys() >= set(public):
        raise ValueError("a card of the board, or one that was shown, came without its salt")
    opened = tuple(OpenCard(card, salts[card]) for card in public)
    won = tuple(nets(record).items())
    return Receipt(record, proof, opened, won, jackpot_result(record), viewer, tuple(witnesses))
