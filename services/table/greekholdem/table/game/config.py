"""What a table may be opened with, and the defaults."""

from greekholdem.engine import MAX_PLAYERS, MIN_PLAYERS
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import check_amount, check_currency, check_text
from greekholdem.v1.game_pb2 import STRUCTURE_CLASSIC, TableConfig
from greekholdem.wire.facts import ENGINE_STRUCTURES

MAX_NAME_CHARS = 64
MAX_RAKE_BPS = 10_000
MIN_TIMEOUT_MS = 100
MAX_WAIT_MS = 3_600_000

DEFAULT_SEATS = 6
DEFAULT_MIN_BUY_IN_BIG_BLINDS = 10
DEFAULT_MAX_BUY_IN_BIG_BLINDS = 200
DEFAULT_ACTION_TIMEOUT_MS = 30_000
DEFAULT_REVEAL_TIMEOUT_MS = 3_000
DEFAULT_HAND_PAUSE_MS = 3_000


def complete(asked: TableConfig) -> TableConfig:
    """The config with its defaults filled in. Refuses one that could not be played."""
    big_blind = 2 * check_amount("small_blind", asked.small_blind)
    ante = check_amount("ante", asked.ante, least=0)
    least = asked.min_buy_in or DEFAULT_MIN_BUY_IN_BIG_BLINDS * big_blind
    most = asked.max_buy_in or max(least, DEFAULT_MAX_BUY_IN_BIG_BLINDS * big_blind)
    structure = asked.structure or STRUCTURE_CLASSIC
    if structure not in ENGINE_STRUCTURES:
        raise Refusal(Reason.INVALID_FIELD, f"structure {structure} is not one that we play")
    pause_ms = asked.hand_pause_ms if asked.HasField("hand_pause_ms") else DEFAULT_HAND_PAUSE_MS
    action_ms = asked.action_timeout_ms or DEFAULT_ACTION_TIMEOUT_MS
    reveal_ms = asked.reveal_timeout_ms or DEFAULT_REVEAL_TIMEOUT_MS
    capped = asked.HasField("rake_cap")
    return TableConfig(
        name=check_text("name", asked.name, MAX_NAME_CHARS),
        currency=check_currency(asked.currency),
        structure=structure,
        small_blind=asked.small_blind,
        ante=ante,
        seats=_within("seats", asked.seats or DEFAULT_SEATS, MIN_PLAYERS, MAX_PLAYERS),
        min_buy_in=check_amount("min_buy_in", least, least=ante + 1),
        max_buy_in=check_amount("max_buy_in", most, least=least),
        rake_bps=_within("rake_bps", asked.rake_bps, 0, MAX_RAKE_BPS),
        rake_cap=check_amount("rake_cap", asked.rake_cap, least=0) if capped else None,
        action_timeout_ms=_within("action_timeout_ms", action_ms, MIN_TIMEOUT_MS, MAX_WAIT_MS),
        reveal_timeout_ms=_within("reveal_timeout_ms", reveal_ms, MIN_TIMEOUT_MS, MAX_WAIT_MS),
        hand_pause_ms=_within("hand_pause_ms", pause_ms, 0, MAX_WAIT_MS),
    )


def _within(field: str, value: int, least: int, most: int) -> int:
    if not least <= value <= most:
        raise Refusal(Reason.INVALID_FIELD, f"{field} must be from {least} to {most}, not {value}")
    return value
