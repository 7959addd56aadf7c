"""Hands played by script on the engine, as the signals for cheating read them."""

import itertools

from greekholdem import engine
from greekholdem.engine import Act, Move, Rules, Structure, parse_card
from greekholdem.table.integrity.observation import Course, Timing, observe
from greekholdem.table.integrity.signals import search
from greekholdem.table.integrity.signals.memory import Memory

RULES = Rules.of(Structure.NO_LIMIT, 50)
BOARD = "Kd 9s 4c 2h Js"


def cards(text):
    return [parse_card(card) for card in text.split()]


class Watcher:
    def __init__(self):
        self.memory, self.findings, self.styles = Memory(), [], []
        self._positions = itertools.count(1)

    def signals(self):
        return {(found.signal, *found.players) for found in self.findings}

    def play(self, holes, moves, stack=20_000, think_ms=None, at_ms=0, chips=False, known=True):
        """The first player has the button. A move is "f", "c" or a total to raise to.

        Once the moves run out, everyone checks or calls.
        """
        names = dict(enumerate(holes, 1))
        dealt = {seat: cards(holes[name]) for seat, name in names.items()}
        stacks, board, left = dict.fromkeys(names, stack), cards(BOARD), iter(moves)
        hand, facts = engine.start(RULES, stacks, 1)
        while due := hand.due:
            command = engine.Showdown(dealt)
            if isinstance(due, engine.BoardDue):
                command = engine.DealBoard(board[len(hand.board) :][: due.count])
            elif isinstance(due, engine.Turn):
                command = _act(due, next(left, "c"))
            hand, more = engine.step(hand, command)
            facts += more
        shown, timings = list(dealt.values()) * known, itertools.repeat(Timing(True, think_ms))
        course = Course(RULES, names, stacks, shown, facts, timings)
        seen = observe(next(self._positions), at_ms, chips, course)
        assert seen.nets == [hand.stacks[seat] - stack for seat in names]
        self.findings += search.take(self.memory, seen, self.styles)
        return seen


def _act(due, move):
    if move == "f":
        return Act(due.seat, Move.FOLD)
    if move == "c":
        return Act(due.seat, Move.CALL if due.call else Move.CHECK)
    return Act(due.seat, Move.RAISE, move)
