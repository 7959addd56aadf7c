"""Writes a receipt as JSON."""

from dataclasses import asdict
from typing import Any

from greekholdem.engine import (
    Acted,
    AntePosted,
    BetReturned,
    BlindPosted,
    BoardDealt,
    Fact,
    Mucked,
    NewcomerPosted,
    PotAwarded,
    Shown,
    card_text,
)
from greekholdem.fairness import Burn, Closing, OpenCard, Seal
from greekholdem.fairness.proof import BurnedSeal
from greekholdem.receipts import strict_json
from greekholdem.receipts.receipt import Receipt, Viewer
from greekholdem.receipts.record import HandRecord

TOURNAMENT_VERSION = 3
RECEIPT_VERSIONS = (1, 2, TOURNAMENT_VERSION)


def receipt_version(record: HandRecord) -> int:
    """The oldest version that can hold the hand, so that old verifiers read all that they can."""
    if record.tournament:
        return TOURNAMENT_VERSION
    return 2 if record.posts else 1


def write_receipt(receipt: Receipt) -> bytes:
    proof = receipt.proof
    fields = {
        "viewer": _viewer(receipt.viewer) if receipt.viewer else None,
        "record": _record(receipt.record),
        "nets": [{"seat": seat, "net": net} for seat, net in receipt.nets],
        "jackpot": {
            "drop": receipt.jackpot.drop,
            "shares": [{"seat": seat, "bps": bps} for seat, bps in receipt.jackpot.shares],
        },
        "public_cards": [_card(card) for card in receipt.public_cards],
        "burned": [_burned(burned) for burned in proof.burned],
        "seal": _seal(proof.seal),
        "nonces": [nonce.hex() for nonce in proof.nonces],
        "leaves": [leaf.hex() for leaf in proof.leaves],
        "unplayed_secret": proof.unplayed_secret.hex(),
        "closing": {
            "record_hash": proof.closing.record_hash.hex(),
            "voided": proof.closing.voided,
            **_signature(proof.closing),
        },
        "witnesses": [
            {"seal": _seal(witness.seal), "nonce": witness.nonce.hex()}
            for witness in receipt.witnesses
        ],
    }
    return strict_json.write("receipt", receipt_version(receipt.record), fields)


def _viewer(viewer: Viewer) -> dict[str, Any]:
    cards = [_card(card) for card in viewer.cards]
    return {"seat": viewer.seat, "player_id": viewer.player_id, "cards": cards}


def _card(opened: OpenCard) -> dict[str, Any]:
    return {"card": card_text(opened.card), "salt": opened.salt.hex()}


def _signature(signed: Seal | Burn | Closing) -> dict[str, Any]:
    return {"key_id": signed.key_id, "signature": signed.signature.hex()}


def _seal(seal: Seal) -> dict[str, Any]:
    return {
        "version": seal.version,
        "table_id": seal.table_id,
        "hand": seal.hand,
        "attempt": seal.attempt,
        "deck_hashes": [hashed.hex() for hashed in seal.deck_hashes],
        "seats": [{**asdict(seat), "commitment": seat.commitment.hex()} for seat in seal.seats],
        "button": seal.button,
        "rules_hash": seal.rules_hash.hex(),
        "previous_hash": seal.previous_hash.hex(),
        **_signature(seal),
    }


def _burned(burned: BurnedSeal) -> dict[str, Any]:
    return {
        "seal": _seal(burned.seal),
        "secrets": [secret.hex() for secret in burned.secrets],
        "missing_seats": burned.burn.missing_seats,
        "blamed": burned.burn.blamed,
        **_signature(burned.burn),
    }


def _record(record: HandRecord) -> dict[str, Any]:
    rules = record.rules
    fields = {
        "table_id": record.table_id,
        "hand": record.hand,
        "seal_hash": record.seal_hash.hex(),
        "currency": record.currency,
        "rules": {
            "structure": rules.structure.value,
            "small_blind": rules.small_blind,
            "big_blind": rules.big_blind,
            "small_bet": rules.small_bet,
            "big_bet": rules.big_bet,
            "ante": rules.ante,
            "rake_bps": rules.rake_bps,
            "rake_cap": rules.rake_cap,
            "jackpot": asdict(rules.jackpot) if rules.jackpot else None,
        },
        "button": record.button,
        "seats": [asdict(seat) for seat in record.seats],
        "facts": [_fact(fact) for fact in record.facts],
        "voided": record.voided,
        "ledger_key": record.ledger_key,
    }
    if record.tournament:
        del fields["currency"], fields["ledger_key"]
        return {"tournament": asdict(record.tournament), **fields}
    return fields


def _fact(fact: Fact) -> dict[str, Any]:
    match fact:
        case AntePosted(seat, amount):
            return {"kind": "ante", "seat": seat, "amount": amount}
        case BlindPosted(seat, amount, big):
            return {"kind": "blind", "seat": seat, "amount": amount, "big": big}
        case NewcomerPosted(seat, amount):
            return {"kind": "post", "seat": seat, "amount": amount}
        case Acted(seat, move, amount, total):
            moved = {"move": move.value, "amount": amount, "total": total}
            return {"kind": "action", "seat": seat, **moved}
        case BetReturned(seat, amount):
            return {"kind": "returned", "seat": seat, "amount": amount}
        case BoardDealt(cards):
            return {"kind": "board", "cards": [card_text(card) for card in cards]}
        case Shown(seat, cards):
            return {"kind": "shown", "seat": seat, "cards": [card_text(card) for card in cards]}
        case Mucked(seat):
            return {"kind": "mucked", "seat": seat}
        case PotAwarded(pot, amount, rake, shares):
            paid = [{"seat": seat, "amount": chips} for seat, chips in shares]
            return {"kind": "pot", "pot": pot, "amount": amount, "rake": rake, "shares": paid}
