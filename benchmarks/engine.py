"""Whole six-player hands, scripted beforehand, with the legal moves read at every turn."""

import random
from dataclasses import dataclass, field

import pokerkit
from pokerkit import Automation

from benchmarks import style
from benchmarks.contest import Result, Unsound, compare, timed
from greekholdem import engine
from greekholdem.engine import Act, BoardDue, DealBoard, Move, Showdown, Turn

SEATS = range(1, 7)
SMALL_BLIND = 60  # Any number of winners divides it, so odd-chip rules do not come into it.
STACK = 200 * SMALL_BLIND

_RULES = engine.Rules.of(engine.Structure.LIMIT, SMALL_BLIND)
_THEIR_CARDS = list(pokerkit.Card.parse(*map(engine.card_text, engine.DECK)))
_BY_HAND = (Automation.CARD_BURNING, Automation.HOLE_DEALING, Automation.BOARD_DEALING)
_AUTOMATIONS = tuple(automation for automation in Automation if automation not in _BY_HAND)
_STREETS = tuple(
    pokerkit.Street(
        bool(board), (False,) * holes, board, False, pokerkit.Opening.POSITION, bet, raises
    )
    for holes, board, bet, raises in (
        (2, 0, _RULES.small_bet, 3),
        (0, 3, _RULES.small_bet, 4),
        (0, 1, _RULES.big_bet, 4),
        (0, 1, _RULES.big_bet, 4),
    )
)


@dataclass
class Script:
    holes: dict[int, list[engine.Card]]
    boards: list[list[engine.Card]] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)


async def measure(repeats: int = 5, hands: int = 1000) -> Result:
    scripts = [_write_script() for _ in range(hands)]
    stacks = [_play_ours(script) for script in scripts]

    async def ours() -> float:
        return timed(lambda: [_play_ours(script) for script in scripts])[0]

    async def theirs() -> float:
        rate, their_stacks = timed(lambda: [_play_theirs(script) for script in scripts])
        if their_stacks != stacks:
            raise Unsound("PokerKit ends on other stacks than we do")
        return rate

    return await compare(ours, {"PokerKit": theirs}, repeats)


def _write_script() -> Script:
    deck = random.sample(engine.DECK, len(engine.DECK))
    script = Script({seat: [deck.pop(), deck.pop()] for seat in SEATS})
    hand, _ = engine.start(_RULES, dict.fromkeys(SEATS, STACK), SEATS[-1])
    while isinstance(due := hand.due, Turn | BoardDue):
        if isinstance(due, BoardDue):
            script.boards.append([deck.pop() for _ in range(due.count)])
            hand, _ = engine.step(hand, DealBoard(script.boards[-1]))
            continue
        if due.min_raise_to and style.raises():
            script.moves.append(Move.RAISE)
        elif due.call:
            script.moves.append(Move.FOLD if style.folds() else Move.CALL)
        else:
            script.moves.append(Move.CHECK)
        hand, _ = engine.step(hand, Act(due.seat, script.moves[-1], due.min_raise_to or 0))
    return script


def _play_ours(script: Script) -> list[int]:
    moves, boards = iter(script.moves), iter(script.boards)
    hand, _ = engine.start(_RULES, dict.fromkeys(SEATS, STACK), SEATS[-1])
    while due := hand.due:
        if isinstance(due, Turn):
            hand, _ = engine.step(hand, Act(due.seat, next(moves), due.min_raise_to or 0))
        elif isinstance(due, BoardDue):
            hand, _ = engine.step(hand, DealBoard(next(boards)))
        else:
            hand, _ = engine.step(hand, Showdown(script.holes))
    return list(hand.stacks.values())


def _play_theirs(script: Script) -> list[int]:
    moves, boards = iter(script.moves), iter(script.boards)
    state = pokerkit.State(
        _AUTOMATIONS,
        pokerkit.Deck.STANDARD,
        (pokerkit.GreekHoldemHand,),
        _STREETS,
        pokerkit.BettingStructure.FIXED_LIMIT,
        True,
        0,
        (SMALL_BLIND, 2 * SMALL_BLIND),
        0,
        STACK,
        len(SEATS),
    )
    for hole in script.holes.values():
        state.deal_hole([_THEIR_CARDS[card] for card in hole])
    while state.status:
        if state.actor_index is None:
            state.burn_card(pokerkit.Card.UNKNOWN)
            state.deal_board([_THEIR_CARDS[card] for card in next(boards)])
            continue
        _, least, _ = (
            state.checking_or_calling_amount,
            state.min_completion_betting_or_raising_to_amount,
            state.max_completion_betting_or_raising_to_amount,
        )
        if (move := next(moves)) is Move.RAISE:
            state.complete_bet_or_raise_to(least)
        elif move is Move.FOLD:
            state.fold()
        else:
            state.check_or_call()
    return state.stacks
