"""What a hand meant for the jackpot. It follows from the signed record, and is not signed."""

from dataclasses import dataclass

from greekholdem import engine
from greekholdem.receipts.record import HandRecord


@dataclass(frozen=True, slots=True)
class JackpotResult:
    drop: int
    shares: tuple[tuple[int, int], ...]  # each seat with its basis points, after a bad beat


def jackpot_result(record: HandRecord) -> JackpotResult:
    """The record's facts must be known to follow the rules."""
    if record.rules.jackpot is None or record.voided:
        return JackpotResult(0, ())
    stacks = {seat.seat: seat.stack for seat in record.seats}
    hand = engine.Hand.empty(record.rules, stacks, record.button)
    for fact in record.facts:
        hand.apply(fact)
    return JackpotResult(engine.jackpot_drop(hand), tuple(engine.jackpot_shares(hand).items()))
