"""A hand's public record, and the hash of it that the dealer signs."""

from dataclasses import astuple, dataclass
from functools import lru_cache

from greekholdem.engine import (
    Acted,
    AntePosted,
    BetReturned,
    BlindPosted,
    BoardDealt,
    Fact,
    Move,
    Mucked,
    NewcomerPosted,
    PotAwarded,
    Rules,
    Shown,
)
from greekholdem.fairness.hashing import Field, digest, numbers

MAX_CACHED_RULES = 1024

_MOVES = {Move.FOLD: 1, Move.CHECK: 2, Move.CALL: 3, Move.BET: 4, Move.RAISE: 5}


@dataclass(frozen=True, slots=True)
class RecordedSeat:
    seat: int
    player_id: str
    stack: int  # before antes and blinds


@dataclass(frozen=True, slots=True)
class TournamentLevel:
    tournament_id: str
    level: int


@dataclass(frozen=True, slots=True)
class HandRecord:
    """A voided hand's facts stop where it was stopped, and nobody wins or loses."""

    table_id: str
    hand: int
    seal_hash: bytes
    currency: str
    rules: Rules
    button: int
    seats: tuple[RecordedSeat, ...]  # ascending
    facts: tuple[Fact, ...]
    voided: bool
    ledger_key: str
    # Then its amounts are chips, and it has neither currency nor ledger key.
    tournament: TournamentLevel | None = None

    @property
    def posts(self) -> list[int]:
        """The seats at which a newcomer posted."""
        return [fact.seat for fact in self.facts if isinstance(fact, NewcomerPosted)]


@lru_cache(MAX_CACHED_RULES)
def rules_hash(rules: Rules, currency: str) -> bytes:
    return digest(
        "rules",
        currency,
        rules.game.value,
        rules.structure.value,
        rules.small_blind,
        rules.big_blind,
        rules.small_bet,
        rules.big_bet,
        rules.ante,
        rules.rake_bps,
        b"" if rules.rake_cap is None else rules.rake_cap,
        numbers(*(number for pair in rules.seat_antes for number in pair)),
        *([numbers(*astuple(rules.jackpot))] if rules.jackpot else ()),
    )


def record_hash(record: HandRecord) -> bytes:
    fields: list[Field] = [record.table_id, record.hand, record.seal_hash]
    fields += rules_hash(record.rules, record.currency), record.button, len(record.seats)
    for seat in record.seats:
        fields += seat.seat, seat.player_id, seat.stack
    fields += record.voided, record.ledger_key, *map(_encode, record.facts)
    if record.tournament:
        return digest("tournament-record", *astuple(record.tournament), *fields)
    return digest("record", *fields)


def nets(record: HandRecord) -> dict[int, int]:
    """What each seat won, or lost if negative, going by the facts alone."""
    won = {seat.seat: 0 for seat in record.seats}
    for fact in () if record.voided else record.facts:
        match fact:
            case AntePosted() | BlindPosted() | NewcomerPosted() | Acted():
                won[fact.seat] -= fact.amount
            case BetReturned():
                won[fact.seat] += fact.amount
            case PotAwarded():
                for seat, chips in fact.shares:
                    won[seat] += chips
    return won


def _encode(fact: Fact) -> bytes:
    match fact:
        case Acted():
            return numbers(3, fact.seat, _MOVES[fact.move], fact.amount, fact.total)
        case AntePosted():
            return numbers(1, fact.seat, fact.amount)
        case BlindPosted():
            return numbers(2, fact.seat, fact.amount, fact.big)
        case BetReturned():
            return numbers(4, fact.seat, fact.amount)
        case BoardDealt():
            return numbers(5, *fact.cards)
        case Shown():
            return numbers(6, fact.seat, *fact.cards)
        case Mucked():
            return numbers(7, fact.seat)
        case PotAwarded():
            shares = (number for share in fact.shares for number in share)
            return numbers(8, fact.pot, fact.amount, fact.rake, *shares)
        case NewcomerPosted():
            return numbers(9, fact.seat, fact.amount)
