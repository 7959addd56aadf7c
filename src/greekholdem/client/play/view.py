"""A table as one viewer sees it, kept current from its events."""

import copy
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from greekholdem.v1 import dealing_pb2, game_pb2
from greekholdem.v1 import events_pb2 as pb
from greekholdem.v1.tournament_log_pb2 import EntrySeated, EntryUnseated


@dataclass(slots=True)
class SeatView:
    """A taken seat. The fields are those of `SeatState` in the contracts."""

    seat: int
    player_id: str
    stack: int = 0
    pending_chips: int = 0
    reserved: bool = False
    sitting_out: bool = False
    leaving: bool = False
    dealt_in: bool = False
    folded: bool = False
    bet: int = 0
    shown: tuple[str, ...] = ()
    sitting_out_at_big_blind: bool = False
    top_up_to: int = 0
    reality_check: game_pb2.RealityCheck | None = None
    posting: bool = False


@dataclass(slots=True)
class TableView:
    """The fields are those of `TableState`, with seats by number and cards as text."""

    table_id: str
    seq: int
    config: game_pb2.TableConfig
    status: game_pb2.TableStatus.ValueType
    seats: dict[int, SeatView]
    hand: int
    button: int
    board: tuple[str, ...]
    pot: int
    turn: game_pb2.Turn | None
    open_seal: dealing_pb2.Seal | None
    waiting_list: dict[str, game_pb2.Waiter]  # By player, first in line first.

    def seat_of(self, player_id: str) -> SeatView | None:
        return next((seat for seat in self.seats.values() if seat.player_id == player_id), None)


def texts(cards: Iterable[dealing_pb2.Card]) -> tuple[str, ...]:
    return tuple([card.text for card in cards])


def view_of(state: game_pb2.TableState) -> TableView:
    return TableView(
        table_id=state.table_id,
        seq=state.seq,
        config=copy.deepcopy(state.config),  # Or it would keep the batch that it came in alive.
        status=state.status,
        seats={seat.seat: _seat_view(seat) for seat in state.seats},
        hand=state.hand,
        button=state.button,
        board=texts(state.board),
        pot=state.pot,
        turn=state.turn if state.HasField("turn") else None,
        open_seal=state.open_seal if state.HasField("open_seal") else None,
        waiting_list={waiter.player_id: waiter for waiter in state.waiting_list},
    )


def _seat_view(seat: game_pb2.SeatState) -> SeatView:
    fields: dict[str, Any] = {name: getattr(seat, name) for name in SeatView.__dataclass_fields__}
    fields["shown"] = texts(seat.shown)
    fields["reality_check"] = seat.reality_check if seat.HasField("reality_check") else None
    return SeatView(**fields)


def _turn_started(view: TableView, fact: game_pb2.Turn) -> None:
    view.turn = fact


def _player_acted(view: TableView, fact: pb.PlayerActed) -> None:
    view.turn = None
    if amount := fact.amount:
        _wager(view, fact.seat, amount)
    elif fact.move == game_pb2.MOVE_FOLD:
        view.seats[fact.seat].folded = True


def _wager(view: TableView, number: int, amount: int) -> None:
    seat = view.seats[number]
    seat.stack -= amount
    seat.bet += amount
    view.pot += amount


def _blind_posted(view: TableView, fact: pb.BlindPosted) -> None:
    _wager(view, fact.seat, fact.amount)


def _bet_returned(view: TableView, fact: pb.BetReturned) -> None:
    _wager(view, fact.seat, -fact.amount)


def _ante_posted(view: TableView, fact: pb.AntePosted) -> None:
    view.seats[fact.seat].stack -= fact.amount
    view.pot += fact.amount


def _board_dealt(view: TableView, fact: pb.BoardDealt) -> None:
    view.board += texts(fact.cards)
    for seat in view.seats.values():
        seat.bet = 0


def _cards_shown(view: TableView, fact: pb.CardsShown) -> None:
    view.seats[fact.seat].shown = texts(fact.cards)


def _decks_sealed(view: TableView, fact: pb.DecksSealed) -> None:
    view.open_seal = fact.seal


def _reveals_closed(view: TableView, _: pb.RevealsClosed) -> None:
    view.open_seal = None


def _hand_started(view: TableView, fact: pb.HandStarted) -> None:
    view.hand, view.button = fact.hand, fact.button
    for starting in fact.seats:
        seat = view.seats[starting.seat]
        seat.dealt_in, seat.posting = True, False


def _hand_ended(view: TableView, fact: pb.HandEnded) -> None:
    view.board, view.pot, view.turn = (), 0, None
    for result in fact.results:
        seat = view.seats[result.seat]
        seat.stack, seat.bet, seat.shown = result.stack, 0, ()
        seat.dealt_in = seat.folded = False


def _status_changed(view: TableView, fact: pb.StatusChanged) -> None:
    view.status = fact.status


def _buy_in_requested(view: TableView, fact: pb.BuyInRequested) -> None:
    view.seats.setdefault(fact.seat, SeatView(fact.seat, fact.player_id, reserved=True))
    view.waiting_list.pop(fact.player_id, None)


def _buy_in_resolved(view: TableView, fact: pb.BuyInResolved) -> None:
    seat = view.seats[fact.seat]
    if seat.reserved and not fact.amount:
        del view.seats[fact.seat]
    seat.reserved = False
    seat.pending_chips += fact.amount


def _chips_added(view: TableView, fact: pb.ChipsAdded) -> None:
    seat = view.seats[fact.seat]
    seat.pending_chips -= fact.amount
    seat.stack += fact.amount


def _sitting_out_changed(view: TableView, fact: pb.SittingOutChanged) -> None:
    view.seats[fact.seat].sitting_out = fact.sitting_out
    view.seats[fact.seat].sitting_out_at_big_blind = fact.at_big_blind


def _posting_changed(view: TableView, fact: pb.PostingChanged) -> None:
    view.seats[fact.seat].posting = fact.posting


def _auto_top_up_changed(view: TableView, fact: pb.AutoTopUpChanged) -> None:
    view.seats[fact.seat].top_up_to = fact.top_up_to


def _waiter_changed(view: TableView, fact: game_pb2.Waiter) -> None:
    view.waiting_list[fact.player_id] = fact


def _waiter_left(view: TableView, fact: pb.WaiterLeft) -> None:
    del view.waiting_list[fact.player_id]


def _config_changed(view: TableView, fact: pb.ConfigChanged) -> None:
    view.config = copy.deepcopy(fact.config)


def _reality_check_due(view: TableView, fact: game_pb2.RealityCheck) -> None:
    view.seats[fact.seat].reality_check = fact


def _reality_check_acknowledged(view: TableView, fact: pb.RealityCheckAcknowledged) -> None:
    view.seats[fact.seat].reality_check = None


def _leave_requested(view: TableView, fact: pb.LeaveRequested) -> None:
    view.seats[fact.seat].leaving = True


def _player_left(view: TableView, fact: pb.PlayerLeft | EntryUnseated) -> None:
    del view.seats[fact.seat]


def _entry_seated(view: TableView, fact: EntrySeated) -> None:
    stack = fact.stack
    view.seats[fact.seat] = SeatView(fact.seat, fact.player_id, stack.chips, sitting_out=stack.away)


# By the name of the event's fact. Pots are paid in the commit that ends the hand, whose last
# event gives every stack, so they need no entry.
CHANGES: dict[str | None, Callable[[TableView, Any], None]] = {
    "turn_started": _turn_started,
    "player_acted": _player_acted,
    "blind_posted": _blind_posted,
    "bet_returned": _bet_returned,
    "ante_posted": _ante_posted,
    "board_dealt": _board_dealt,
    "cards_shown": _cards_shown,
    "decks_sealed": _decks_sealed,
    "reveals_closed": _reveals_closed,
    "hand_started": _hand_started,
    "hand_ended": _hand_ended,
    "status_changed": _status_changed,
    "buy_in_requested": _buy_in_requested,
    "buy_in_resolved": _buy_in_resolved,
    "chips_added": _chips_added,
    "sitting_out_changed": _sitting_out_changed,
    "posting_changed": _posting_changed,
    "leave_requested": _leave_requested,
    "player_left": _player_left,
    "entry_seated": _entry_seated,
    "entry_unseated": _player_left,
    "auto_top_up_changed": _auto_top_up_changed,
    "waiter_changed": _waiter_changed,
    "waiter_left": _waiter_left,
    "config_changed": _config_changed,
    "reality_check_due": _reality_check_due,
    "reality_check_acknowledged": _reality_check_acknowledged,
}
