"""A PHH hand's fields, checked and put in the engine's terms. Player pN sits in seat N."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from greekholdem.engine import MAX_PLAYERS, MIN_PLAYERS, WHOLE_BPS, Rules, Seat, Structure
from greekholdem.history.actions import Action, parse_action
from greekholdem.history.amounts import (
    CENT_DECIMALS,
    MAX_TOTAL_WITH_CENTS,
    Amount,
    read_amount,
    read_number,
)
from greekholdem.history.errors import HistoryError, quoted
from greekholdem.history.reading import Fields
from greekholdem.history.variants import VARIANTS


@dataclass(frozen=True, slots=True)
class Line:
    """An action, with its place in the list and its text as written."""

    number: int
    text: str
    action: Action


@dataclass(frozen=True, slots=True)
class RecordedHand:
    """`rules` and `stacks` are in chips: the file's amounts times ten to the `decimals`."""

    rules: Rules
    stacks: Mapping[Seat, int]
    lines: Sequence[Line]
    decimals: int
    names: Mapping[Seat, str]
    finishing_stacks: Sequence[Amount] | None
    voided: bool


def action_error(number: int, text: str, cause: object) -> HistoryError:
    return HistoryError(f"action {number} {quoted(text)}: {cause}")


def read_hand(fields: Fields) -> RecordedHand:
    variant = _field(fields, "variant")
    code = variant.strip().upper() if isinstance(variant, str) else ""
    if code not in VARIANTS:
        named = quoted(variant) if isinstance(variant, str) else "without quotes"
        raise HistoryError(f"variant {named} is not one of {', '.join(VARIANTS)}")
    game, structure = VARIANTS[code]

    stacks = [read_amount(value, "starting_stacks") for value in _list(fields, "starting_stacks")]
    players = len(stacks)
    if not MIN_PLAYERS <= players <= MAX_PLAYERS:
        raise HistoryError(
            f"starting_stacks must list {MIN_PLAYERS} to {MAX_PLAYERS} players, not {players}"
        )
    antes = _for_each_player(fields, "antes", players)[:: -1 if players == 2 else 1]
    for seat, (stack, ante) in enumerate(zip(stacks, antes, strict=True), 1):
        if stack <= ante:
            needed = f"the ante of {ante}" if ante else "nothing"
            raise HistoryError(f"starting_stacks: p{seat} needs more than {needed} to be dealt in")
    blinds = _blinds(fields, players)
    sizes = ("small_bet", "big_bet") if structure is Structure.LIMIT else ("min_bet", "min_bet")
    bets = [_bet_size(fields, name) for name in sizes]
    if structure is Structure.LIMIT and bets == blinds:
        structure = Structure.CLASSIC
    cap = read_amount(fields["_rake_cap"], "_rake_cap") if "_rake_cap" in fields else None
    lines = list(_lines(fields, players))

    amounts = [*stacks, *antes, *blinds, *bets, *(line.action.amount for line in lines)]
    decimals = 0 if all(isinstance(amount, int) for amount in amounts) else CENT_DECIMALS
    if not decimals and not isinstance(cap or 0, int):
        raise HistoryError(f"_rake_cap is {cap}, but the hand is played in whole chips")
    if decimals and sum(stacks) > MAX_TOTAL_WITH_CENTS:
        raise HistoryError(f"starting_stacks with cents may total at most {MAX_TOTAL_WITH_CENTS}")

    def chips(amount: Amount) -> int:
        return in_chips(amount, decimals)

    rules = Rules(
        structure,
        small_blind=chips(blinds[0]),
        big_blind=chips(blinds[1]),
        small_bet=chips(bets[0]),
        big_bet=chips(bets[1]),
        rake_bps=_rake_bps(fields),
        rake_cap=None if cap is None else chips(cap),
        seat_antes=tuple((seat, chips(ante)) for seat, ante in enumerate(antes, 1) if ante),
        game=game,
    )
    seated = dict(enumerate(map(chips, stacks), 1))
    voided = fields.get("_voided", False)
    if not isinstance(voided, bool):
        raise HistoryError("_voided must be true or false, without quotes")
    names = _names(fields, players)
    return RecordedHand(rules, seated, lines, decimals, names, _finish(fields), voided)


def in_chips(amount: Amount, decimals: int) -> int:
    return int(amount * 10**decimals)


def _field(fields: Fields, name: str) -> object:
    if name not in fields:
        raise HistoryError(f"the field {name} is missing")
    return fields[name]


def _list(fields: Fields, name: str) -> list[object]:
    value = _field(fields, name)
    if not isinstance(value, list):
        raise HistoryError(f"{name} must be a list in square brackets")
    return value


def _for_each_player(fields: Fields, name: str, players: int) -> list[Amount]:
    values = _list(fields, name)
    if len(values) != players:
        raise HistoryError(f"{name} has {len(values)} entries, but starting_stacks has {players}")
    return [read_amount(value, name) for value in values]


def _blinds(fields: Fields, players: int) -> list[Amount]:
    small, big, *straddles = _for_each_player(fields, "blinds_or_straddles", players)
    for seat, straddle in enumerate(straddles, 3):
        if straddle:
            raise HistoryError(f"blinds_or_straddles: p{seat} posts a straddle, which we refuse")
    if not big or small > big:
        raise HistoryError("blinds_or_straddles must list the small blind, then the big blind")
    return [small, big]


def _bet_size(fields: Fields, name: str) -> Amount:
    size = read_amount(_field(fields, name), name)
    if not size:
        raise HistoryError(f"{name} must be above zero")
    return size


def _rake_bps(fields: Fields) -> int:
    rate = read_number(fields.get("_rake_bps", 0), "_rake_bps")
    if not isinstance(rate, int) or rate > WHOLE_BPS:
        raise HistoryError(f"_rake_bps must be a whole number from 0 to {WHOLE_BPS}")
    return rate


def _lines(fields: Fields, players: int) -> Iterator[Line]:
    for number, text in enumerate(_list(fields, "actions"), 1):
        if not isinstance(text, str):
            raise HistoryError(f"action {number} must be text in quotes")
        try:
            action = parse_action(text, players)
        except HistoryError as error:
            raise action_error(number, text, error) from None
        if action:
            yield Line(number, text, action)


def _names(fields: Fields, players: int) -> dict[Seat, str]:
    names = fields.get("players")
    if not isinstance(names, list) or len(names) != players:
        names = [None] * players
    return {
        seat: name if name and isinstance(name, str) else f"p{seat}"
        for seat, name in enumerate(names, 1)
    }


def _finish(fields: Fields) -> list[Amount] | None:
    if "finishing_stacks" not in fields:
        return None
    return [read_number(value, "finishing_stacks") for value in _list(fields, "finishing_stacks")]
