"""The waiting list. A seat is held for the first in line in the very decision that frees it, so
there is no moment at which anyone else could take it.
"""

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.game import protection, switches
from greekholdem.table.game.state.table import Table
from greekholdem.v1.events_pb2 import WaiterLeft
from greekholdem.v1.game_pb2 import Waiter

MAX_WAITING = 100


def join(table: Table, player_id: str) -> None:
    switches.check_open_for_business(table)
    if seat := table.find_seat(player_id):
        raise Refusal(Reason.ALREADY_SEATED, f"you already have seat {seat.number} at this table")
    if protection.is_barred(table, player_id):
        raise Refusal(Reason.PLAYER_BARRED, "the player may not play at present")
    if player_id in table.waiting_list:
        return
    if len(table.waiting_list) >= MAX_WAITING:
        raise Refusal(Reason.WAITING_LIST_FULL, f"{MAX_WAITING} players are waiting already")
    table.emit(Waiter(player_id=player_id))


def give_up(table: Table, player_id: str) -> None:
    if player_id in table.waiting_list:
        table.emit(WaiterLeft(player_id=player_id))


def seat_for(table: Table, player_id: str, asked: int) -> int:
    """The seat that a player may take: the one asked for, or else any."""
    held = table.waiting_list.get(player_id, Waiter()).seat
    free = table.free_seats()
    if asked in table.seats:
        raise Refusal(Reason.SEAT_TAKEN, f"seat {asked} is taken")
    if asked and asked != held and asked not in free:
        raise Refusal(Reason.SEAT_HELD, f"seat {asked} is held for a player who was waiting")
    if not held and not free:
        raise Refusal(Reason.TABLE_FULL, f"all {table.config.seats} seats are taken or held")
    return asked or held or free[0]


def move_up(table: Table) -> None:
    """Ends holds that have run out, and holds each free seat for the next in line."""
    hold_ms = table.config.seat_hold_ms
    for waiter in list(table.waiting_list.values()):
        deadline_ms = max(waiter.deadline_ms, table.resumed_ms + hold_ms)
        lapsed = bool(waiter.seat) and table.now_ms >= deadline_ms
        if lapsed or table.closing:
            table.emit(WaiterLeft(player_id=waiter.player_id, lapsed=lapsed))
    unserved = [waiter.player_id for waiter in table.waiting_list.values() if not waiter.seat]
    for player_id, seat in zip(unserved, table.free_seats(), strict=False):
        hold(table, player_id, seat, table.now_ms + hold_ms)


def hold(table: Table, player_id: str, seat: int, deadline_ms: int) -> None:
    table.emit(Waiter(player_id=player_id, seat=seat, deadline_ms=deadline_ms))
