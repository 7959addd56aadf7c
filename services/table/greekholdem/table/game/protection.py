"""Players who may not play, and reality checks. Neither interrupts a hand.

The log is public, so a barred player goes with the same events as one who chose to.
"""

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.game.state.table import Table
from greekholdem.v1 import events_pb2 as ev
from greekholdem.v1.game_pb2 import RealityCheck

MIN_INTERVAL_MS = 60_000
MAX_INTERVAL_MS = 24 * 3_600_000


def make_reality_checks(table: Table, with_net: bool = True) -> None:
    """Call between hands, before the next one's players are fixed."""
    if not table.restrictions and not table.site.reality_check_ms:
        return
    for seat in filter(table.is_ready, table.seats.values()):
        interval_ms = _interval_ms(table, table.player_of(seat.player_id))
        if interval_ms and table.now_ms >= seat.checked_ms + interval_ms:
            played_ms, net = table.now_ms - seat.sat_ms, seat.net if with_net else 0
            table.emit(
                RealityCheck(seat=seat.number, seq=table.seq + 1, played_ms=played_ms, net=net)
            )


def acknowledge(table: Table, player_id: str, check_seq: int) -> None:
    seat = table.seat_of(player_id)
    if seat.reality_check is None or seat.reality_check.seq != check_seq:
        raise Refusal(Reason.STALE_TURN, "that reality check is not waiting for you")
    table.emit(ev.RealityCheckAcknowledged(seat=seat.number))


def check_interval(interval_ms: int) -> None:
    if interval_ms and not MIN_INTERVAL_MS <= interval_ms <= MAX_INTERVAL_MS:
        problem = f"reality_check_ms must be 0, or from {MIN_INTERVAL_MS} to {MAX_INTERVAL_MS}"
        raise Refusal(Reason.INVALID_FIELD, problem)


def is_barred(table: Table, name: str) -> bool:
    restriction = table.restrictions.get(table.player_of(name))
    return restriction is not None and table.now_ms < restriction.barred_until_ms


def _interval_ms(table: Table, player_id: str) -> int:
    """The shorter of the site's and the player's own. 0 if there is neither."""
    restriction = table.restrictions.get(player_id)
    intervals = (table.site.reality_check_ms, restriction.reality_check_ms if restriction else 0)
    return min(filter(None, intervals), default=0)
