"""Writing hands as PHH. Amounts stay in minor units, so that odd chips and rake replay exactly."""

from collections.abc import Iterable, Iterator
from datetime import UTC, time
from typing import TypeAlias

from greekholdem.engine import (
    Acted,
    BoardDealt,
    Hand,
    Move,
    Mucked,
    NewcomerPosted,
    Shown,
    jackpot_drop,
    jackpot_shares,
)
from greekholdem.history.amounts import CHIPS, MINOR_UNITS
from greekholdem.history.played import UNKNOWN_CARD, PlayedHand
from greekholdem.history.variants import variant_of

_Value: TypeAlias = int | str | time | list[int] | list[str] | None


def to_phh(hand: PlayedHand) -> str:
    """The text of a `.phh` file. Hole cards that the viewer never saw are `????`."""
    fields = _fields(hand, hand.outcome())
    return "".join(f"{key} = {_toml(value)}\n" for key, value in fields if value is not None)


def to_phhs(hands: Iterable[PlayedHand]) -> str:
    """The text of a `.phhs` file, with its hands numbered from 1."""
    return "\n".join(f"[{number}]\n{to_phh(hand)}" for number, hand in enumerate(hands, 1))


def _fields(played: PlayedHand, end: Hand) -> Iterator[tuple[str, _Value]]:
    rules, seats = played.rules, end.seats
    variant = variant_of(rules)
    antes = [rules.ante_of(seat) for seat in seats]
    yield "variant", variant
    if played.tournament_id:
        yield "ante_trimming_status", rules.trim_antes
    yield "antes", antes[::-1] if len(seats) == 2 else antes
    posted = {fact.seat for fact in played.facts if isinstance(fact, NewcomerPosted)}
    posts = [-rules.big_blind if seat in posted else 0 for seat in seats[2:]]
    yield "blinds_or_straddles", [rules.small_blind, rules.big_blind, *posts]
    if variant.startswith("F"):
        yield "small_bet", rules.small_bet
        yield "big_bet", rules.big_bet
    else:
        yield "min_bet", rules.small_bet
    yield "starting_stacks", [played.stacks[seat] for seat in seats]
    yield "actions", list(_actions(played, end))
    if played.voided:
        yield "finishing_stacks", [played.stacks[seat] for seat in seats]
        yield "_voided", True
    elif end.due is None:
        yield "finishing_stacks", [end.stacks[seat] for seat in seats]
    if rules.rake_bps:
        yield "_rake_bps", rules.rake_bps
        yield "_rake_cap", rules.rake_cap
    if rules.jackpot and end.due is None and not played.voided:
        yield "_jackpot_drop", jackpot_drop(end)
        if shares := jackpot_shares(end):
            yield "_jackpot_bps", [shares.get(seat, 0) for seat in seats]

    yield "seats", list(seats)
    if played.names:
        yield "players", [played.names.get(seat, "") for seat in seats]
    if played.player_ids:
        yield "_player_ids", [played.player_ids[seat] for seat in seats]
    yield "hand", played.number
    yield "table", played.table_name or played.table_id
    yield "_table_name", played.table_name
    yield "_table_id", played.table_id
    yield "_template", played.template
    yield "_tournament_id", played.tournament_id
    yield "level", played.level
    if played.tournament_id:
        yield "_amounts", CHIPS
    elif played.currency:
        yield "currency", played.currency
        yield "_amounts", MINOR_UNITS
    if played.started_at:
        start = played.started_at.astimezone(UTC)
        yield "year", start.year
        yield "month", start.month
        yield "day", start.day
        yield "time", start.time().replace(microsecond=0)
        yield "time_zone", "UTC"


def _actions(played: PlayedHand, end: Hand) -> Iterator[str]:
    player = {seat: f"p{number}" for number, seat in enumerate(end.seats, 1)}
    for seat in end.seats:
        cards = played.card_names(played.holes.get(seat) or end.shown.get(seat, ()))
        yield f"d dh {player[seat]} {''.join(cards) or UNKNOWN_CARD * 2}"
    for fact in played.facts:
        match fact:
            case Acted(move=Move.FOLD):
                yield f"{player[fact.seat]} f"
            case Acted(move=Move.CHECK | Move.CALL):
                yield f"{player[fact.seat]} cc"
            case Acted():
                yield f"{player[fact.seat]} cbr {fact.total}"
            case BoardDealt():
                yield f"d db {''.join(played.card_names(fact.cards))}"
            case Shown():
                yield f"{player[fact.seat]} sm {''.join(played.card_names(fact.cards))}"
            case Mucked():
                yield f"{player[fact.seat]} sm"


def _toml(value: _Value) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    if isinstance(value, str):
        return f'"{"".join(map(_escaped, value))}"'
    return str(value).lower() if isinstance(value, bool) else str(value)


def _escaped(char: str) -> str:
    if char in '"\\':
        return "\\" + char
    if char.isprintable():
        return char
    if "\ud800" <= char <= "\udfff":
        return "\N{REPLACEMENT CHARACTER}"  # TOML cannot hold half of a surrogate pair.
    return f"\\u{ord(char):04X}" if char <= "\uffff" else f"\\U{ord(char):08X}"
