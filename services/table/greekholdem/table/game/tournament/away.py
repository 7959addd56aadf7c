"""Nobody leaves a tournament's table by choice. They are away: dealt in, and folded at once."""

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.game import protection
from greekholdem.table.game.state.records import Seat
from greekholdem.table.game.state.table import Table
from greekholdem.v1.events_pb2 import SittingOutChanged


def go(table: Table, seat: Seat) -> None:
    if not seat.sitting_out:
        table.emit(SittingOutChanged(seat=seat.number, sitting_out=True))


def come_back(table: Table, seat: Seat) -> None:
    if protection.is_barred(table, seat.player_id):
        raise Refusal(Reason.PLAYER_BARRED, "the player may not play at present")
    if seat.sitting_out and seat.reality_check:
        raise Refusal(Reason.TOURNAMENT_CONFLICT, "acknowledge your reality check first")
    if seat.sitting_out:
        table.emit(SittingOutChanged(seat=seat.number))


def acknowledge(table: Table, player_id: str, check_seq: int) -> None:
    protection.acknowledge(table, player_id, check_seq)
    if not protection.is_barred(table, player_id):
        come_back(table, table.seat_of(player_id))


def follow_restrictions(table: Table) -> None:
    """Between hands. A reality check may wait as long as a turn: being away costs blinds here."""
    for seat in table.seats.values():
        check = seat.reality_check
        asked_ms = max(seat.sat_ms + check.played_ms, table.resumed_ms) if check else table.now_ms
        unanswered = table.now_ms - asked_ms >= table.config.action_timeout_ms
        if unanswered or protection.is_barred(table, seat.player_id):
            go(table, seat)
    protection.make_reality_checks(table, with_net=False)
