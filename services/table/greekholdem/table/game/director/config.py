"""What a tournament may be opened with, the defaults, and what its tables play."""

from copy import copy
from itertools import pairwise

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import MAX_AMOUNT, check_amount
from greekholdem.table.game import config as tables
from greekholdem.table.game.config import MAX_WINDOW_MS, WHOLE_BPS, within
from greekholdem.v1.game_pb2 import TableConfig, TournamentTable
from greekholdem.v1.tournament_terms_pb2 import TournamentConfig

MIN_ENTRANTS = 2
MAX_ENTRANTS = 300_000
MAX_LEVELS = 200
MAX_RE_ENTRIES = 100
MAX_START_AHEAD_MS = 366 * 24 * 3_600_000

_CLOCKS = (
    "action_timeout_ms",
    "reveal_timeout_ms",
    "hand_pause_ms",
    "time_bank_ms",
    "disconnect_time_ms",
)
_AS_A_TABLE = ("name", "currency", "structure", "seats", *_CLOCKS)


def complete(asked: TournamentConfig, scheduled: bool) -> TournamentConfig:
    """The config with its defaults filled in. Refuses one that could not be played."""
    _check_levels(asked)
    _check_payouts(asked)
    config, table = copy(asked), tables.complete(_as_a_table(asked, small_blind=1))
    config.DiscardUnknownFields()
    config.ClearField("template_id")
    for name in _AS_A_TABLE:
        setattr(config, name, getattr(table, name))
    most = within("max_entrants", asked.max_entrants, MIN_ENTRANTS, MAX_ENTRANTS)
    config.min_entrants = within(
        "min_entrants", asked.min_entrants or MIN_ENTRANTS, MIN_ENTRANTS, most
    )
    price = check_amount("buy_in", asked.buy_in, least=0) + check_amount("fee", asked.fee, least=0)
    check_amount("guarantee", asked.guarantee, least=0)
    stack = check_amount("starting_stack", asked.starting_stack)
    for field, each in (("buy_in with fee", price), ("starting_stack", stack)):
        if each * most > MAX_AMOUNT:
            raise _invalid(f"{field} times max_entrants must be at most {MAX_AMOUNT}")
    within("late_registration_levels", asked.late_registration_levels, 0, MAX_LEVELS)
    if (
        within("re_entries", asked.re_entries, 0, MAX_RE_ENTRIES)
        and not asked.late_registration_levels
    ):
        raise _invalid("re_entries needs late_registration_levels, in which to enter again")
    if asked.late_registration_levels and not scheduled:
        raise _invalid(
            "late_registration_levels needs starts_at: a sit-and-go starts when it is full"
        )
    return config


def check_start(starts_at_ms: int, now_ms: int) -> None:
    if starts_at_ms and starts_at_ms <= now_ms:
        raise _invalid("starts_at is in the past")
    if starts_at_ms > now_ms + MAX_START_AHEAD_MS:
        raise _invalid("starts_at is more than a year away")


def table_config(tournament_id: str, config: TournamentConfig, number: int) -> TableConfig:
    """What a table opens with. Table 0 is the director, which alone deals in money."""
    first = config.levels[0]
    table = _as_a_table(config, first.small_blind)
    table.big_blind, table.ante = 2 * first.small_blind, first.ante
    table.tournament.CopyFrom(TournamentTable(tournament_id=tournament_id, table=number, level=1))
    if number:
        table.ClearField("currency")
    return table


def _as_a_table(config: TournamentConfig, small_blind: int) -> TableConfig:
    given = {field.name: value for field, value in config.ListFields() if field.name in _AS_A_TABLE}
    return TableConfig(small_blind=small_blind, **given)


def _check_levels(config: TournamentConfig) -> None:
    within("the number of levels", len(config.levels), 1, MAX_LEVELS)
    last = 1
    for number, level in enumerate(config.levels, 1):
        within(f"small_blind of level {number}", level.small_blind, 1, MAX_AMOUNT // 2)
        within(f"ante of level {number}", level.ante, 0, MAX_AMOUNT)
        within(f"duration_ms of level {number}", level.duration_ms, 1, MAX_WINDOW_MS)
        within(f"break_ms of level {number}", level.break_ms, 0, MAX_WINDOW_MS)
        if level.small_blind < last:
            raise _invalid(
                f"small_blind of level {number} falls from {last} to {level.small_blind}"
            )
        last = level.small_blind


def _check_payouts(config: TournamentConfig) -> None:
    if not (shares := config.payouts_bps):
        return
    if sum(shares) != WHOLE_BPS:
        raise _invalid(f"payouts_bps must sum to {WHOLE_BPS}, not {sum(shares)}")
    for place, (higher, lower) in enumerate(pairwise(shares), 2):
        if lower > higher:
            raise _invalid(f"payouts_bps pays place {place} more than place {place - 1}")
        if not lower:
            raise _invalid(f"payouts_bps pays place {place} nothing: leave it out")


def _invalid(problem: str) -> Refusal:
    return Refusal(Reason.INVALID_FIELD, problem)
