"""The players' commitments, and the seal that binds the dealer before it sees their nonces."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from greekholdem.fairness.deck import Deck, DeckId, deck_hash
from greekholdem.fairness.hashing import HASH_BYTES, VERSION, Field, digest
from greekholdem.fairness.signing import Signer

NONCE_BYTES = 32
MIN_SEATS = 2
MAX_SEATS = 10


@dataclass(frozen=True, slots=True)
class SealedSeat:
    seat: int
    player_id: str
    commitment: bytes = b""  # empty for a player who takes no part in the cut


@dataclass(frozen=True, slots=True)
class Seal:
    version: int
    table_id: str
    hand: int
    attempt: int
    deck_hashes: tuple[bytes, ...]
    seats: tuple[SealedSeat, ...]
    button: int
    rules_hash: bytes
    previous_hash: bytes
    key_id: str
    signature: bytes

    @property
    def committed(self) -> tuple[SealedSeat, ...]:
        """The seats whose nonces the cut needs."""
        return tuple(seat for seat in self.seats if seat.commitment)

    def opens(self, seat: SealedSeat, nonce: bytes) -> bool:
        return commitment(self.table_id, seat.player_id, nonce) == seat.commitment

    def awaits(self, seats: Sequence[int]) -> bool:
        """Whether these are one or more of the committed seats, ascending: grounds for a burn."""
        return bool(seats) and list(seats) == [s.seat for s in self.committed if s.seat in seats]

    def deck_id(self, deck: int) -> DeckId:
        return DeckId(self.table_id, self.hand, self.attempt, deck)


def commitment(table_id: str, player_id: str, nonce: bytes) -> bytes:
    return digest("commitment", table_id, player_id, nonce)


def seal_hash(seal: Seal) -> bytes:
    """Covers every field but the signature."""
    fields: list[Field] = [seal.version, seal.table_id, seal.hand, seal.attempt]
    fields += len(seal.deck_hashes), *seal.deck_hashes, len(seal.seats)
    for seat in seal.seats:
        fields += seat.seat, seat.player_id, seat.commitment
    return digest("seal", *fields, seal.button, seal.rules_hash, seal.previous_hash, seal.key_id)


def seal_decks(
    decks: Sequence[Deck],
    seats: Sequence[SealedSeat],
    button: int,
    rules_hash: bytes,
    previous_hash: bytes,
    signer: Signer,
) -> Seal:
    return seal_and_hash(decks, seats, button, rules_hash, previous_hash, signer)[0]


def seal_and_hash(
    decks: Sequence[Deck],
    seats: Sequence[SealedSeat],
    button: int,
    rules_hash: bytes,
    previous_hash: bytes,
    signer: Signer,
) -> tuple[Seal, bytes]:
    table_id, hand, attempt, _ = decks[0].id
    hashes = tuple(deck_hash(deck.leaves()) for deck in decks)
    terms = (tuple(seats), button, rules_hash, previous_hash)
    unsigned = Seal(VERSION, table_id, hand, attempt, hashes, *terms, signer.key_id, b"")
    hashed = seal_hash(unsigned)
    return replace(unsigned, signature=signer.sign(hashed)), hashed


def check_seats(seats: Sequence[SealedSeat], button: int) -> None:
    """Raises ValueError unless a hand can be dealt to these seats."""
    places = [seat.seat for seat in seats]
    if len(places) < MIN_SEATS or places != sorted(set(places)):
        raise ValueError(f"seats must be at least {MIN_SEATS}, ascending and distinct")
    if places[0] < 1 or places[-1] > MAX_SEATS:
        raise ValueError(f"seats are numbered from 1 to {MAX_SEATS}")
    if len({seat.player_id for seat in seats}) < len(seats):
        raise ValueError("one player has two seats")
    if any(len(seat.commitment) not in (0, HASH_BYTES) for seat in seats):
        raise ValueError(f"a commitment must be empty or {HASH_BYTES} bytes")
    if button not in places:
        raise ValueError("the button is not on a seat that is dealt in")


def check_nonces(seal: Seal, nonces: Sequence[bytes]) -> None:
    """Raises ValueError unless these are all the nonces that the seal waits for, in seat order."""
    committed = seal.committed
    if len(nonces) != len(committed):
        raise ValueError(
            f"the seal has {len(committed)} commitments, but {len(nonces)} nonces came"
        )
    for seat, nonce in zip(committed, nonces, strict=True):
        if len(nonce) != NONCE_BYTES or not seal.opens(seat, nonce):
            raise ValueError(f"the nonce of seat {seat.seat} does not match its commitment")
