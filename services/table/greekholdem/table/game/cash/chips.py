"""How many chips a player may buy, and which go back to their wallet before they leave.

A sitting's account in the ledger holds its seat's `stack` and `pending_chips`, less `returned`.
"""

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.game.state.records import Play, Seat
from greekholdem.table.game.state.table import Table
from greekholdem.v1 import events_pb2 as ev
from greekholdem.v1.table_pb2 import BuyInRange


def buy_in_range(table: Table, player_id: str) -> BuyInRange:
    """`player_id` is their own, at an anonymous table too."""
    config = table.config
    if seat := table.find_seat(table.name_of(player_id)):
        return BuyInRange(min=1, max=0 if seat.leaving or seat.reserved else _room(table, seat))
    leavers = reversed(table.departures.by_player)
    left_as = next((name for name in leavers if table.player_of(name) == player_id), "")
    owed = table.departures.owed(left_as, table.now_ms, config)
    allowed = BuyInRange(min=max(config.min_buy_in, owed), max=max(config.max_buy_in, owed))
    if owed:
        left_ms = table.departures.by_player[left_as].time_ms
        allowed.left_with, allowed.left_with_until_ms = owed, left_ms + config.return_window_ms
    return allowed


def check_buy_in(table: Table, player_id: str, amount: int) -> None:
    allowed = buy_in_range(table, table.player_of(player_id))
    if allowed.min <= amount <= allowed.max:
        return
    amounts = {"asked": amount, "min": allowed.min, "max": allowed.max}
    if table.find_seat(player_id):
        wording = "you may add at most {max}, not {asked}: the maximum buy-in is {max_buy_in}"
        amounts["max_buy_in"] = table.config.max_buy_in
    else:
        wording = "the buy-in must be from {min} to {max}, not {asked}"
    if allowed.left_with:
        wording += ": you left this table with {left_with} a short while ago"
        amounts["left_with"] = allowed.left_with
    raise Refusal.about_money(Reason.BUY_IN_OUT_OF_RANGE, wording, table.config.currency, **amounts)


def add_pending(table: Table, seat: Seat) -> None:
    """For a seat that is in no hand. It may have won since it bought these chips."""
    # A first buy-in may have to pass the maximum, and a leaver's chips all go back anyway.
    exempt = seat.last_buy_in == seat.sitting or seat.leaving
    room = max(0, table.config.max_buy_in - seat.stack)
    if not exempt and (excess := seat.pending_chips - room) > 0:
        _return(table, seat, excess)
        # Clients that do not know `ChipsReturned` count pending chips by this event alone.
        table.emit(ev.BuyInResolved(seat=seat.number, buy_in=seat.last_buy_in, amount=-excess))
    if seat.pending_chips:
        table.emit(ev.ChipsAdded(seat=seat.number, amount=seat.pending_chips))


def pay_folded_leavers(table: Table, play: Play) -> None:
    """What they put in the pot stays in their sitting, which pays it when the hand is settled."""
    for seat in table.seats.values():
        if seat.leaving and _has_folded(play, seat):
            unpaid = play.hand.stacks[seat.number] + seat.pending_chips - seat.returned
            if unpaid > 0:
                _return(table, seat, unpaid)


def _room(table: Table, seat: Seat) -> int:
    """A live player's bets count as theirs, for they may win them back."""
    play = table.play
    stack = play.hand.stacks[seat.number] if play and _has_folded(play, seat) else seat.stack
    asked = sum(intent.amount for intent in seat.open_buy_ins.values())
    return max(0, table.config.max_buy_in - stack - seat.pending_chips - asked)


def _has_folded(play: Play, seat: Seat) -> bool:
    return seat.number in play.hand.stacks and seat.number not in play.hand.live


def _return(table: Table, seat: Seat, amount: int) -> None:
    returned = ev.ChipsReturned(
        seat=seat.number,
        player_id=seat.player_id,
        sitting=seat.sitting,
        amount=amount,
        settlement=table.settlement + 1,
    )
    table.emit(returned)
