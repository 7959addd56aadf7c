"""A table at one moment, as it is drawn: from a live table's state, or from a replayed hand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from greekholdem.engine import BOARD_CARDS, Hand, Turn, best_five, card_text, shown_category
from greekholdem.v1.game_pb2 import SeatState, TableState


@dataclass(frozen=True)
class Occupant:
    seat: int
    player_id: str
    stack: int
    bet: int
    holding: bool  # has cards, shown or not
    shown: Sequence[str]
    note: str
    to_act: bool
    won: int = 0


@dataclass(frozen=True)
class TableDiagram:
    seats: int
    occupants: Sequence[Occupant]
    button: int
    board: Sequence[str]
    pot: int
    marked: frozenset[str] = frozenset()  # the cards of a winning hand


def live_diagram(state: TableState) -> TableDiagram:
    occupants = [
        Occupant(
            seat.seat,
            seat.player_id,
            seat.stack,
            seat.bet,
            holding=seat.dealt_in and not seat.folded,
            shown=[card.text for card in seat.shown],
            note=_live_note(seat, "away" if state.config.HasField("tournament") else "sitting out"),
            to_act=seat.seat == state.turn.seat,
        )
        for seat in state.seats
    ]
    board = [card.text for card in state.board]
    return TableDiagram(state.config.seats, occupants, state.button, board, state.pot)


def replayed_diagram(
    hand: Hand, player_ids: Mapping[int, str], won: Mapping[int, int]
) -> TableDiagram:
    """`won` is what each seat has just been paid."""
    complete = len(hand.board) == BOARD_CARDS
    # Before the blinds are in, it is nobody's turn.
    due = hand.due if hand.board or hand.round.bet else None
    occupants = [
        Occupant(
            seat,
            player_id,
            hand.stacks[seat],
            hand.bets[seat],
            holding=seat in hand.live and seat not in hand.mucked,
            shown=[card_text(card) for card in hand.shown.get(seat, ())],
            note=_replayed_note(hand, seat),
            to_act=isinstance(due, Turn) and due.seat == seat,
            won=won.get(seat, 0),
        )
        for seat, player_id in player_ids.items()
    ]
    winning = [best_five(hand.shown[s], hand.board) for s in won if complete and s in hand.shown]
    marked = frozenset(card_text(card) for five in winning for card in five)
    board = [card_text(card) for card in hand.board]
    return TableDiagram(max(player_ids), occupants, hand.button, board, hand.pot, marked)


def _live_note(seat: SeatState, absent: str) -> str:
    notes = {
        "buying in": seat.reserved,
        "leaving": seat.leaving,
        "folded": seat.folded,
        "all-in": seat.dealt_in and not seat.stack,
        absent: seat.sitting_out,
    }
    return next((note for note, holds in notes.items() if holds), "")


def _replayed_note(hand: Hand, seat: int) -> str:
    if seat in hand.shown and (made := shown_category(hand, seat)) is not None:
        return made.name.lower().replace("_", " ")
    notes = {
        "folded": seat not in hand.live,
        "mucked": seat in hand.mucked,
        "all-in": not hand.stacks[seat],
    }
    return next((note for note, holds in notes.items() if holds), "")
