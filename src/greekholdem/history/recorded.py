"""A PHH hand's fields, checked and put in the engine's terms. Player pN sits in seat N."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from greekholdem.engine import MAX_PLAYERS, MIN_PLAYERS, WHOLE_BPS, Blinds, Rules, Seat, Structure
from greekholdem.history.actions import Action, parse_action
from greekholdem.history.amounts import (
    CENT_DECIMALS,
    MAX_AMOUNT,
    MAX_TOTAL_WITH_CENTS,
    MINOR_UNITS,
    UNKNOWN_STACK,
    Amount,
    is_unknown,
    read_amount,
    read_number,
)
from greekholdem.history.blinds import read_blinds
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
    """All but `lines` and `finishing_stacks` is in chips: an amount times ten to the `decimals`."""

    rules: Rules
    stacks: Mapping[Seat, int]
    blinds: Blinds
    lines: Sequence[Line]
    decimals: int
    currency: str | None  # if the file counts in its minor unit
    tournament_id: str | None
    level: int | None
    names: Mapping[Seat, str]
    finishing_stacks: Sequence[Amount | None] | None
    winnings: Mapping[Seat, int]  # empty unless they state the rake
    voided: bool
    warnings: Sequence[str]


def action_error(number: int, text: str, cause: object) -> HistoryError:
    return HistoryError(f"action {number} {quoted(text)}: {cause}")


def read_hand(fields: Fields) -> RecordedHand:
    variant = _field(fields, "variant")
    code = variant.strip().upper() if isinstance(variant, str) else ""
    if code not in VARIANTS:
        named = quoted(variant) if isinstance(variant, str) else "without quotes"
        raise HistoryError(f"variant {named} is not one of {', '.join(VARIANTS)}")
    game, structure = VARIANTS[code]

    stacks = _stacks(fields)
    players = len(stacks)
    antes = [read_amount(ante, "antes") for ante in _for_each_player(fields, "antes", players)]
    antes = antes[:: -1 if players == 2 else 1]
    blinds = read_blinds(_for_each_player(fields, "blinds_or_straddles", players))
    sizes = ("small_bet", "big_bet") if structure is Structure.LIMIT else ("min_bet", "min_bet")
    bets = [_bet_size(fields, name) for name in sizes]
    if structure is Structure.LIMIT and bets == [blinds.small, blinds.big]:
        structure = Structure.CLASSIC
    cap = read_amount(fields["_rake_cap"], "_rake_cap") if "_rake_cap" in fields else None
    lines = list(_lines(fields, players))
    warnings = []
    try:
        winnings = _winnings(fields, players)
    except HistoryError as error:
        winnings = []
        warnings.append(f"no rake is taken, since {error}")

    wagers = [*antes, blinds.small, blinds.big, *blinds.posts.values()]
    wagers += [line.action.amount for line in lines]
    held = [stack for stack in stacks if stack is not None]
    whole = all(isinstance(amount, int) for amount in (*held, *wagers, *bets, *winnings))
    decimals = 0 if whole else CENT_DECIMALS
    if whole and not isinstance(cap or 0, int):
        raise HistoryError(f"_rake_cap is {cap}, but the hand is played in whole chips")
    if decimals and sum(held) + (players - len(held)) * sum(wagers) > MAX_TOTAL_WITH_CENTS:
        raise HistoryError(f"starting_stacks with cents may total at most {MAX_TOTAL_WITH_CENTS}")

    def chips(amount: Amount) -> int:
        return in_chips(amount, decimals)

    short_of_ante = any(s is not None and s < ante for s, ante in zip(stacks, antes, strict=True))
    rules = Rules(
        structure,
        small_blind=chips(blinds.small),
        big_blind=chips(blinds.big),
        small_bet=chips(bets[0]),
        big_bet=chips(bets[1]),
        rake_bps=_rake_bps(fields),
        rake_cap=None if cap is None else chips(cap),
        seat_antes=tuple((seat, chips(ante)) for seat, ante in enumerate(antes, 1) if ante),
        game=game,
        trim_antes=short_of_ante and _flag(fields, "ante_trimming_status"),
    )
    posts = {seat: chips(post) for seat, post in blinds.posts.items()}
    tournament_id, level = _tournament(fields)
    return RecordedHand(
        rules=rules,
        stacks={n: UNKNOWN_STACK if s is None else chips(s) for n, s in enumerate(stacks, 1)},
        blinds=Blinds(blinds.small_seat, blinds.big_seat, posts),
        lines=lines,
        decimals=decimals,
        currency=_minor_unit_currency(fields) if whole and not tournament_id else None,
        tournament_id=tournament_id,
        level=level,
        names=_names(fields, players),
        finishing_stacks=_finish(fields),
        winnings=dict(enumerate(map(chips, winnings), 1)),
        voided=_flag(fields, "_voided"),
        warnings=warnings,
    )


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


def _flag(fields: Fields, name: str) -> bool:
    value = fields.get(name, False)
    if not isinstance(value, bool):
        raise HistoryError(f"{name} must be true or false, without quotes")
    return value


def _for_each_player(fields: Fields, name: str, players: int) -> list[object]:
    values = _list(fields, name)
    if len(values) != players:
        raise HistoryError(f"{name} has {len(values)} entries, but starting_stacks has {players}")
    return values


def _stacks(fields: Fields) -> list[Amount | None]:
    name = "starting_stacks"
    stacks = [None if is_unknown(each) else read_amount(each, name) for each in _list(fields, name)]
    if not MIN_PLAYERS <= len(stacks) <= MAX_PLAYERS:
        raise HistoryError(
            f"{name} must list {MIN_PLAYERS} to {MAX_PLAYERS} players, not {len(stacks)}"
        )
    if 0 in stacks:
        raise HistoryError(f"{name}: p{stacks.index(0) + 1} needs more than nothing to be dealt in")
    return stacks


def _winnings(fields: Fields, players: int) -> list[Amount]:
    """Empty unless they state the rake. Converters write zeros where the room said nothing."""
    if "_rake_bps" in fields or not fields.get("winnings"):
        return []
    stated = [read_amount(won, "winnings") for won in _for_each_player(fields, "winnings", players)]
    return stated if any(stated) else []


def _minor_unit_currency(fields: Fields) -> str | None:
    currency = fields.get("currency")
    ours = fields.get("_amounts") == MINOR_UNITS
    return currency if ours and isinstance(currency, str) else None


def _tournament(fields: Fields) -> tuple[str | None, int | None]:
    """Other rooms' `level` is ignored, whatever it holds."""
    tournament_id, level = fields.get("_tournament_id"), fields.get("level")
    if tournament_id is None:
        return None, None
    if not tournament_id or not isinstance(tournament_id, str):
        raise HistoryError("_tournament_id must be text in quotes")
    if level is not None and (type(level) is not int or not 1 <= level <= MAX_AMOUNT):
        raise HistoryError("level must be a whole number from 1")
    return tournament_id, level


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


def _finish(fields: Fields) -> list[Amount | None] | None:
    name = "finishing_stacks"
    if name not in fields:
        return None
    return [None if is_unknown(each) else read_number(each, name) for each in _list(fields, name)]
