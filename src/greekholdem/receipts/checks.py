"""The checks that a player's verifier and the auditor both make.

A failure's message names seats and numbers only: never a card, nor text that a stranger wrote.
"""

from collections.abc import Sequence
from enum import StrEnum

from greekholdem import fairness
from greekholdem.engine import BoardDealt, Card, Shown
from greekholdem.fairness import Burn, Closing, Cut, Deck, PublicKeys, Seal
from greekholdem.receipts.record import HandRecord, record_hash, rules_hash


class Check(StrEnum):
    SIGNATURE = "signature"
    SEAL = "seal"
    CHAIN = "chain"
    BURN = "burn"
    CUT = "cut"
    DECK = "deck"
    CARD = "card"
    RECORD = "record"
    PLAY = "play"
    PAYOUT = "payout"
    WITNESS = "witness"
    CHECKPOINT = "checkpoint"
    # Of a tournament's log.
    DRAW = "draw"
    SEATING = "seating"
    CHIPS = "chips"
    PLACES = "places"


class CheckFailed(Exception):
    def __init__(self, check: Check, message: str) -> None:
        super().__init__(check, message)
        self.check = check
        self.message = message

    def __str__(self) -> str:
        return f"{self.check} check: {self.message}"


def check_signature(
    what: str, hashed: bytes, key_id: str, signature: bytes, keys: PublicKeys
) -> None:
    if key_id not in keys:
        raise CheckFailed(Check.SIGNATURE, f"{what} names the key {key_id!a}, which is unknown")
    if not keys.signed(key_id, hashed, signature):
        raise CheckFailed(Check.SIGNATURE, f"{what} is not what the dealer signed")


def check_seal(seal: Seal, keys: PublicKeys) -> bytes:
    """Returns the seal's hash."""
    what = f"the seal of attempt {seal.attempt}"
    if seal.version != fairness.VERSION:
        raise CheckFailed(Check.SEAL, f"{what} has the unknown version {seal.version}")
    hashed = fairness.seal_hash(seal)
    check_signature(what, hashed, seal.key_id, seal.signature, keys)
    if len(seal.deck_hashes) != fairness.DECKS or min(seal.hand, seal.attempt) < 1:
        raise CheckFailed(Check.SEAL, f"{what} needs two decks, and numbers that start from 1")
    try:
        fairness.check_seats(seal.seats, seal.button)
    except ValueError as error:
        raise CheckFailed(Check.SEAL, f"in {what}, {error}") from None
    if bool(seal.previous_hash) == (seal.hand == seal.attempt == 1):
        raise CheckFailed(Check.CHAIN, "every seal but a table's first must name the one before it")
    return hashed


def check_deck(seal: Seal, number: int, secret: bytes) -> Deck:
    """A deck that comes from a secret has 52 different cards, so the sealed one has too."""
    deck = Deck.from_secret(seal.deck_id(number), secret)
    if fairness.deck_hash(deck.leaves()) != seal.deck_hashes[number]:
        raise CheckFailed(
            Check.DECK, f"deck {number} of attempt {seal.attempt} is not the one its secret gives"
        )
    return deck


def check_both_decks(seal: Seal, secrets: Sequence[bytes]) -> list[Deck]:
    if len(secrets) != fairness.DECKS:
        raise CheckFailed(Check.DECK, f"attempt {seal.attempt} lacks the secrets of its two decks")
    return [check_deck(seal, number, secret) for number, secret in enumerate(secrets)]


def check_burn(seal: Seal, burn: Burn, secrets: Sequence[bytes], keys: PublicKeys) -> None:
    what = f"the burn of attempt {seal.attempt}"
    check_signature(what, burn.hash(fairness.seal_hash(seal)), burn.key_id, burn.signature, keys)
    if not seal.awaits(burn.missing_seats):
        raise CheckFailed(Check.BURN, f"{what} must name seats whose nonces were due")
    check_both_decks(seal, secrets)


def check_cut(seal: Seal, seal_hash: bytes, nonces: Sequence[bytes]) -> Cut:
    try:
        fairness.check_nonces(seal, nonces)
    except ValueError as error:
        raise CheckFailed(Check.CUT, str(error)) from None
    return fairness.cut(seal_hash, nonces)


def check_closing(closing: Closing, seal_hash: bytes, keys: PublicKeys) -> None:
    check_signature("the closing", closing.hash(seal_hash), closing.key_id, closing.signature, keys)


def check_record(record: HandRecord, seal: Seal, seal_hash: bytes, closing: Closing) -> None:
    """The record is the one that was signed, and of the hand that was sealed."""
    if (record_hash(record), record.voided) != (closing.record_hash, closing.voided):
        raise CheckFailed(Check.RECORD, "the hand's record is not the one that the dealer signed")
    agreements = {
        "table": record.table_id == seal.table_id,
        "hand's number": record.hand == seal.hand,
        "seal's hash": record.seal_hash == seal_hash,
        "rules": rules_hash(record.rules, record.currency) == seal.rules_hash,
        "button": record.button == seal.button,
        "players": [(seat.seat, seat.player_id) for seat in record.seats]
        == [(seat.seat, seat.player_id) for seat in seal.seats],
    }
    for what, agrees in agreements.items():
        if not agrees:
            raise CheckFailed(Check.RECORD, f"the record and the seal disagree on the {what}")
    if record.tournament:
        if record.table_id.rpartition("-")[0] != record.tournament.tournament_id:
            raise CheckFailed(Check.RECORD, "the table is not one of that tournament's")
        if record.rules.rake_bps or record.rules.jackpot or record.posts:
            raise CheckFailed(Check.RECORD, "a tournament's hand has no rake, jackpot or post")


def public_positions(record: HandRecord) -> list[tuple[int, Card]]:
    """Each card that the facts name, in their order, with the position that it must come from."""
    seats = {seat.seat for seat in record.seats}
    board = iter(fairness.BOARD_POSITIONS)
    placed: list[tuple[int, Card]] = []
    for fact in record.facts:
        if isinstance(fact, BoardDealt):
            positions = [position for _, position in zip(fact.cards, board, strict=False)]
        elif isinstance(fact, Shown):
            positions = list(fairness.hole_positions(fact.seat)) if fact.seat in seats else []
        else:
            continue
        if len(positions) != len(fact.cards):
            raise CheckFailed(Check.CARD, "the record names cards that were never dealt")
        placed += zip(positions, fact.cards, strict=True)
    return placed


def misdealt(position: int) -> CheckFailed:
    board = fairness.BOARD_POSITIONS
    if position in board:
        card = f"board card {board.index(position) + 1}"
    else:
        card = f"hole card {position % 2 + 1} of seat {position // 2 + 1}"
    return CheckFailed(Check.CARD, f"{card} is not the card that the seal and the cut put there")
