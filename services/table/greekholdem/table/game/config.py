"""What a table may be opened with, and the defaults."""

from typing import NamedTuple

from greekholdem.engine import MAX_PLAYERS, MIN_PLAYERS
from greekholdem.engine.cards import RANKS
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import (
    check_amount,
    check_currency,
    check_currency_taken,
    check_pool,
    check_text,
)
from greekholdem.v1.game_pb2 import (
    CATEGORY_FOUR_OF_A_KIND,
    CATEGORY_FULL_HOUSE,
    CATEGORY_STRAIGHT_FLUSH,
    STRUCTURE_CLASSIC,
    Jackpot,
    RakeCap,
    TableConfig,
)
from greekholdem.wire.facts import ENGINE_STRUCTURES

MAX_NAME_CHARS = 64
WHOLE_BPS = 10_000
MIN_TIMEOUT_MS = 100
MAX_WAIT_MS = 3_600_000
MAX_WINDOW_MS = 24 * 3_600_000

DEFAULT_SEATS = 6
DEFAULT_MIN_BUY_IN_BIG_BLINDS = 10
DEFAULT_MAX_BUY_IN_BIG_BLINDS = 200
DEFAULT_ACTION_TIMEOUT_MS = 30_000
DEFAULT_REVEAL_TIMEOUT_MS = 3_000
DEFAULT_HAND_PAUSE_MS = 3_000
DEFAULT_SEAT_HOLD_MS = 60_000
DEFAULT_MAX_ABSENCE_MS = 600_000
DEFAULT_RETURN_WINDOW_MS = 3_600_000

# docs/room.md derives the qualifier from the odds of Greek hands.
DEFAULT_JACKPOT = Jackpot(drop_bps=1000, category=CATEGORY_FOUR_OF_A_KIND, rank="2", min_players=4)
DEFAULT_JACKPOT_SHARES = Jackpot(loser_bps=4000, winner_bps=2000, table_bps=2000)


class RoomLimits(NamedTuple):
    """The operator's own bounds on new tables and templates."""

    currencies: frozenset[str] | None = None
    max_rake_bps: int | None = None

    def check(self, config: TableConfig) -> None:
        check_currency_taken(config.currency, self.currencies)
        if self.max_rake_bps is not None:
            within("in this room, rake_bps", config.rake_bps, 0, self.max_rake_bps)


def complete(asked: TableConfig) -> TableConfig:
    """The config with its defaults filled in. Refuses one that could not be played."""
    big_blind = 2 * check_amount("small_blind", asked.small_blind)
    if asked.big_blind not in (0, big_blind):
        problem = f"big_blind must be twice small_blind: {big_blind}, not {asked.big_blind}"
        raise Refusal(Reason.INVALID_FIELD, problem)
    if asked.private and (asked.anonymous or asked.quick_seat_only):
        problem = "a private table cannot be anonymous, or for quick seats only"
        raise Refusal(Reason.INVALID_FIELD, problem)
    ante = check_amount("ante", asked.ante, least=0)
    least = asked.min_buy_in or DEFAULT_MIN_BUY_IN_BIG_BLINDS * big_blind
    most = asked.max_buy_in or max(least, DEFAULT_MAX_BUY_IN_BIG_BLINDS * big_blind)
    seats = within("seats", asked.seats or DEFAULT_SEATS, MIN_PLAYERS, MAX_PLAYERS)
    structure = asked.structure or STRUCTURE_CLASSIC
    if structure not in ENGINE_STRUCTURES:
        raise Refusal(Reason.INVALID_FIELD, f"structure {structure} is not one that we play")
    pause_ms = asked.hand_pause_ms if asked.HasField("hand_pause_ms") else DEFAULT_HAND_PAUSE_MS
    action_ms = asked.action_timeout_ms or DEFAULT_ACTION_TIMEOUT_MS
    reveal_ms = asked.reveal_timeout_ms or DEFAULT_REVEAL_TIMEOUT_MS
    bank_ms = asked.time_bank_ms if asked.HasField("time_bank_ms") else action_ms
    extra_ms = asked.disconnect_time_ms if asked.HasField("disconnect_time_ms") else action_ms
    hold_ms = asked.seat_hold_ms or DEFAULT_SEAT_HOLD_MS
    absence_ms = asked.max_absence_ms or DEFAULT_MAX_ABSENCE_MS
    windowed, capped = asked.HasField("return_window_ms"), asked.HasField("rake_cap")
    window_ms = asked.return_window_ms if windowed else DEFAULT_RETURN_WINDOW_MS
    return TableConfig(
        name=check_text("name", asked.name, MAX_NAME_CHARS),
        currency=check_currency(asked.currency),
        structure=structure,
        small_blind=asked.small_blind,
        big_blind=big_blind,
        ante=ante,
        seats=seats,
        min_buy_in=check_amount("min_buy_in", least, least=ante + 1),
        max_buy_in=check_amount("max_buy_in", most, least=least),
        rake_bps=within("rake_bps", asked.rake_bps, 0, WHOLE_BPS),
        rake_cap=check_amount("rake_cap", asked.rake_cap, least=0) if capped else None,
        rake_caps=_rake_caps(asked, seats),
        allow_posting=asked.allow_posting,
        quick_seat_only=asked.quick_seat_only,
        anonymous=asked.anonymous,
        private=asked.private,
        action_timeout_ms=within("action_timeout_ms", action_ms, MIN_TIMEOUT_MS, MAX_WAIT_MS),
        reveal_timeout_ms=within("reveal_timeout_ms", reveal_ms, MIN_TIMEOUT_MS, MAX_WAIT_MS),
        hand_pause_ms=within("hand_pause_ms", pause_ms, 0, MAX_WAIT_MS),
        time_bank_ms=within("time_bank_ms", bank_ms, 0, MAX_WAIT_MS),
        disconnect_time_ms=within("disconnect_time_ms", extra_ms, 0, MAX_WAIT_MS),
        seat_hold_ms=within("seat_hold_ms", hold_ms, MIN_TIMEOUT_MS, MAX_WAIT_MS),
        max_absence_ms=within("max_absence_ms", absence_ms, MIN_TIMEOUT_MS, MAX_WINDOW_MS),
        return_window_ms=within("return_window_ms", window_ms, 0, MAX_WINDOW_MS),
        jackpot=_complete_jackpot(asked) if asked.HasField("jackpot") else None,
    )


def _rake_caps(config: TableConfig, seats: int) -> list[RakeCap]:
    caps: dict[int, int] = {}
    for tier in config.rake_caps:
        if within("rake_caps.max_players", tier.max_players, MIN_PLAYERS, seats) in caps:
            raise Refusal(Reason.INVALID_FIELD, f"rake_caps has {tier.max_players} players twice")
        caps[tier.max_players] = check_amount("rake_caps.cap", tier.cap, least=0)
    return [RakeCap(max_players=players, cap=cap) for players, cap in sorted(caps.items())]


def _complete_jackpot(config: TableConfig) -> Jackpot:
    if not config.rake_bps:
        raise Refusal(Reason.INVALID_FIELD, "a jackpot is fed from the rake, so it needs rake_bps")
    jackpot = Jackpot()
    jackpot.MergeFrom(DEFAULT_JACKPOT)
    jackpot.MergeFrom(config.jackpot)
    jackpot.DiscardUnknownFields()
    shares = jackpot.loser_bps + jackpot.winner_bps + jackpot.table_bps
    if not within("the sum of the jackpot's shares", shares, 0, WHOLE_BPS):
        jackpot.MergeFrom(DEFAULT_JACKPOT_SHARES)
    within("jackpot.drop_bps", jackpot.drop_bps, 1, WHOLE_BPS)
    within("jackpot.min_players", jackpot.min_players, MIN_PLAYERS, config.seats or DEFAULT_SEATS)
    if not CATEGORY_FULL_HOUSE <= jackpot.category <= CATEGORY_STRAIGHT_FLUSH:
        problem = "jackpot.category must be a full house, four of a kind or a straight flush"
        raise Refusal(Reason.INVALID_FIELD, problem)
    if len(jackpot.rank) != 1 or jackpot.rank not in RANKS:
        raise Refusal(Reason.INVALID_FIELD, f"jackpot.rank must be one of {RANKS}")
    check_pool("jackpot.pool", jackpot.pool)
    return jackpot


def within(field: str, value: int, least: int, most: int) -> int:
    if not least <= value <= most:
        raise Refusal(Reason.INVALID_FIELD, f"{field} must be from {least} to {most}, not {value}")
    return value
