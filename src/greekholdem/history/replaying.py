"""Playing a recorded hand on the engine.

The engine judges every bet, and none is ever made up. What records do differently is the showing:
some leave it out, some put it after an all-in board, and some list a hand twice.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from greekholdem.engine import (
    BOARD_CARDS,
    Act,
    BoardDue,
    Card,
    Command,
    DealBoard,
    Fault,
    Hand,
    IllegalMove,
    Move,
    Muck,
    RunOut,
    Seat,
    Show,
    Showdown,
    ShowdownDue,
    Turn,
    start_recorded,
    step,
)
from greekholdem.history.actions import Action, Verb
from greekholdem.history.amounts import Amount, known
from greekholdem.history.deck import RecordedDeck
from greekholdem.history.errors import HistoryError
from greekholdem.history.played import PlayedHand
from greekholdem.history.reading import read_hands
from greekholdem.history.recorded import RecordedHand, action_error, in_chips, read_hand
from greekholdem.history.text import amount_text
from greekholdem.history.winnings import UnfitWinnings, with_stated_rake


@dataclass(frozen=True, slots=True)
class Replayed:
    """`end` is over, voided or waiting. `stated` is the file's `finishing_stacks`, if any."""

    played: PlayedHand
    end: Hand
    stated: Sequence[Amount | None] | None
    warnings: Sequence[str] = ()

    @property
    def stacks(self) -> list[int]:
        """Each player's chips at the end, from p1. Those of an unknown stack are not `known`."""
        return list((self.played.stacks if self.played.voided else self.end.stacks).values())

    @property
    def nets(self) -> list[int]:
        return [
            end - start for start, end in zip(self.played.stacks.values(), self.stacks, strict=True)
        ]

    @property
    def mismatch(self) -> bool:
        if self.stated is None:
            return False
        if len(self.stated) != len(self.stacks) or (self.end.due and not self.played.voided):
            return True
        return any(
            stated * 10**self.played.decimals != ours
            for stated, ours in zip(self.stated, map(known, self.stacks), strict=True)
            if stated is not None and ours is not None
        )


def replay_file(path: Path) -> Iterator[tuple[str | None, Replayed | HistoryError]]:
    """Each hand's name in the file, with its result or the reason why it has none."""
    for name, fields in read_hands(path):
        try:
            result = (
                fields if isinstance(fields, HistoryError) else _Replay(read_hand(fields)).run()
            )
        except HistoryError as error:
            result = error
        yield name, result


class _Replay:
    def __init__(self, record: RecordedHand) -> None:
        self.record = record
        self.hand, self.facts = start_recorded(
            record.rules, record.stacks, len(record.stacks), record.blinds
        )
        self.warnings = list(record.warnings)
        actions = [line.action for line in record.lines]
        self.deck = RecordedDeck(record.stacks, (card for one in actions for card in one.cards))
        self.has_showing = any(one.verb in (Verb.SHOW, Verb.MUCK) for one in actions)
        # A muck before an all-in board waits for it, or it could end the hand with cards to come.
        self.mucking: list[Seat] = []
        # Those who "showed" unknown cards muck, unless they show real ones later.
        self.withholding: list[Seat] = []

    def run(self) -> Replayed:
        record = self.record
        for line in record.lines:
            try:
                self._play(line.action)
            except IllegalMove as refusal:
                raise action_error(line.number, line.text, self._cause(refusal)) from None
            except HistoryError as error:
                raise action_error(line.number, line.text, error) from None
        if not record.voided:
            self._finish()
        elif self.hand.due is None:
            raise HistoryError("_voided is set, but the actions play the hand to its end")
        played = PlayedHand(
            record.rules,
            self.hand.button,
            record.stacks,
            self.facts,
            self.deck.known(),
            record.names,
            currency=record.currency,
            tournament_id=record.tournament_id,
            level=record.level,
            voided=record.voided,
            decimals=record.decimals,
            stand_ins=self.deck.stand_ins,
        )
        if record.winnings and self.hand.due is None:
            try:
                played = replace(played, facts=with_stated_rake(self.facts, record.winnings))
                self.hand = played.outcome()
            except UnfitWinnings as cause:
                self.warnings.append(f"no rake is taken, since the winnings do not fit: {cause}")
        return Replayed(played, self.hand, record.finishing_stacks, self.warnings)

    def _play(self, action: Action) -> None:
        seat, due = action.seat, self.hand.due
        if action.verb is Verb.DEAL_HOLE:
            self.deck.deal_hole(seat, action.cards)
            return
        if undealt := self.deck.undealt():
            raise HistoryError(f"p{undealt} has not been dealt two hole cards yet")
        match action.verb:
            case Verb.FOLD:
                self._step(Act(seat, Move.FOLD))
            case Verb.CHECK_OR_CALL if isinstance(due, Turn):
                self._step(Act(seat, Move.CALL if due.call else Move.CHECK))
            case Verb.CHECK_OR_CALL if not self._alone_with_chips(seat):
                self._step(Act(seat, Move.CHECK))
            case Verb.BET_OR_RAISE:
                self._step(Act(seat, Move.RAISE, in_chips(action.amount, self.record.decimals)))
            case Verb.DEAL_BOARD:
                self._deal_board(self.deck.deal_board(action.cards))
            case Verb.SHOW:
                self._show(seat, action.cards)
            case Verb.MUCK:
                self._muck(seat)

    def _step(self, command: Command) -> None:
        self.hand, facts = step(self.hand, command)
        self.facts += facts

    def _alone_with_chips(self, seat: Seat) -> bool:
        hand, stacks = self.hand, self.record.stacks
        with_chips = [live for live in hand.live if hand.contributed[live] < stacks[live]]
        return len(hand.live) > 1 and with_chips == [seat]

    def _deal_board(self, cards: Sequence[Card]) -> None:
        decided_by_winnings = self.record.winnings and self._unknown_at_showdown()
        if not (self.has_showing or decided_by_winnings) and len(self.hand.board) < BOARD_CARDS:
            self._hold_showdown()
        self._step(RunOut(cards) if isinstance(self.hand.due, ShowdownDue) else DealBoard(cards))
        if len(self.hand.board) == BOARD_CARDS:
            self._muck_now(self.mucking)

    def _show(self, seat: Seat, cards: Sequence[Card | None]) -> None:
        if cards:
            self.deck.reveal(seat, cards)
        if seat in self.hand.shown:
            return
        hole = self.deck.known().get(seat)
        if hole and None not in cards:
            self._step(Show(seat, hole))
        elif not cards:
            raise HistoryError(f"p{seat} shows the cards that were dealt, but they are unknown")
        elif self._owes_showing(seat):
            self.withholding.append(seat)
        else:
            self._muck(seat)

    def _muck(self, seat: Seat) -> None:
        if self.hand.due is None or seat in self.hand.shown:
            return
        if self._owes_showing(seat) and len(self.hand.board) < BOARD_CARDS:
            self.mucking.append(seat)
        else:
            self._step(Muck(seat))

    def _muck_now(self, seats: Sequence[Seat]) -> None:
        for seat in seats:
            if self._owes_showing(seat):
                self._step(Muck(seat))

    def _owes_showing(self, seat: Seat) -> bool:
        due = self.hand.due
        return isinstance(due, ShowdownDue) and seat in due.seats

    def _hold_showdown(self) -> None:
        due = self.hand.due
        if isinstance(due, ShowdownDue):
            holes = self.deck.known()
            for seat in due.seats:
                if seat not in holes:
                    raise HistoryError(f"the showdown needs p{seat}'s cards, which are unknown")
            self._step(Showdown(holes))

    def _unknown_at_showdown(self) -> list[Seat]:
        holes = self.deck.known()
        return [seat for seat in self.hand.live if self._owes_showing(seat) and seat not in holes]

    def _muck_unseen_losers(self) -> None:
        """Rooms leave out the cards of those who lost, and some leave out every showing."""
        unknown = self._unknown_at_showdown()
        if not unknown or len(self.hand.board) < BOARD_CARDS:
            return
        if winnings := self.record.winnings:
            self._muck_now([seat for seat in self.hand.live if not winnings[seat]])
        elif set(unknown) < set(self.withholding):
            self._muck_now(unknown)
            players = ", ".join(f"p{seat}" for seat in unknown)
            self.warnings.append(f"nobody shows, so the unknown cards of {players} count as mucked")

    def _finish(self) -> None:
        if undealt := self.deck.undealt():
            raise HistoryError(f"the actions are cut off with p{undealt}'s hole cards due")
        self._muck_now(self.mucking)
        if self.hand.shown:
            self._muck_now(self.withholding)
        self._muck_unseen_losers()
        self._hold_showdown()
        hand = self.hand
        if isinstance(hand.due, BoardDue):
            street = {0: "flop", 3: "turn", 4: "river"}[len(hand.board)]
            raise HistoryError(f"the actions are cut off with the {street} due")
        if self.deck.stand_ins and hand.due is None and len(hand.live) > 1:
            raise HistoryError("the showdown needs the board, which has unknown cards")

    def _cause(self, refusal: IllegalMove) -> str:
        """The engine's refusal, with players and amounts as the file writes them."""
        due, decimals = self.hand.due, self.record.decimals
        if isinstance(due, Turn) and refusal.fault in (Fault.WRONG_AMOUNT, Fault.RAISE_NOT_ALLOWED):
            if due.min_raise_to is None or due.max_raise_to is None:
                instead = f"call {amount_text(due.call, decimals)}" if due.call else "check"
                return f"no raise is allowed: p{due.seat} may only {instead} or fold"
            if known(due.max_raise_to) is None:
                return f"the amount must be at least {amount_text(due.min_raise_to, decimals)}"
            least, most = (amount_text(to, decimals) for to in (due.min_raise_to, due.max_raise_to))
            return f"the amount must be {least if least == most else f'from {least} to {most}'}"
        return str(refusal).replace("seat ", "p")
