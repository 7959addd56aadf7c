"""A finished hand as the signals read it. Players are named by their places in `players`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from greekholdem import engine
from greekholdem.engine import Card, Fact, Move, Rules, Seat
from greekholdem.engine.rules import FIXED_LIMITS
from greekholdem.table.integrity.strength import strengths

Strengths = Callable[[Sequence[Sequence[Card]], Sequence[Card]], Sequence[float]]


class Game(IntEnum):
    """People play these so differently that each has its own baselines."""

    BIG_BET = 0
    FIXED_LIMIT = 1
    TOURNAMENT = 2


class Timing(NamedTuple):
    chosen: bool  # and not made by the table
    think_ms: int | None  # None if the player was not waited for


class Decision(NamedTuple):
    player: int
    after_flop: bool
    move: Move
    raised: bool  # or bet
    amount: int
    to_call: int
    pot: int  # before it
    may_raise: bool
    raises: int  # so far on this street
    bettor: int | None  # who made the last of them
    others: tuple[int, ...]  # who have not folded
    strengths: Sequence[float]  # of every player, on this street. Empty without their cards.
    think_ms: int | None


class ObservedHand(NamedTuple):
    position: int  # in the feed of hands
    ended_ms: int
    game: Game
    big_blind: int
    players: Sequence[str]
    stacks: Sequence[int]  # at the start
    nets: Sequence[int]
    staked: Sequence[int]  # and not returned
    decisions: Sequence[Decision]  # only those that the players made themselves


class Course(NamedTuple):
    """What happened in a hand, by seat."""

    rules: Rules
    players: Mapping[Seat, str]
    stacks: Mapping[Seat, int]
    holes: Sequence[Sequence[Card]]  # in the order of `players`; empty if they are not known
    facts: Iterable[Fact]
    timings: Iterable[Timing]  # one for each action


def observe(
    position: int, ended_ms: int, in_tournament: bool, course: Course, rate: Strengths = strengths
) -> ObservedHand:
    rules, holes, timings = course.rules, course.holes, iter(course.timings)
    place = {seat: at for at, seat in enumerate(course.players)}
    stacks = [course.stacks[seat] for seat in place]
    staked, bets, won = ([0] * len(place) for _ in range(3))
    live, board, now = tuple(place.values()), list[Card](), rate(holes, ())
    decisions, raises, bettor = [], 0, None
    for fact in course.facts:
        match fact:
            case engine.Acted():
                at, (chosen, think_ms) = place[fact.seat], next(timings)
                bet, left = max(bets), stacks[at] - staked[at]
                others = tuple([other for other in live if other != at])
                raised, to_call = fact.total > bet, min(left, bet - bets[at])
                if chosen:
                    may_raise = raised or (
                        left > to_call
                        and any(stacks[n] - staked[n] + bets[n] > bet for n in others)
                    )
                    made = at, bool(board), fact.move, raised, fact.amount, to_call, sum(staked)
                    decisions.append(
                        Decision(*made, may_raise, raises, bettor, others, now, think_ms)
                    )
                staked[at], bets[at] = staked[at] + fact.amount, fact.total
                live = others if fact.move is Move.FOLD else live
                if raised:
                    raises, bettor = raises + 1, at
            case engine.BoardDealt():
                board += fact.cards
                bets, raises, bettor, now = [0] * len(place), 0, None, rate(holes, board)
            case engine.BlindPosted() | engine.NewcomerPosted():
                staked[place[fact.seat]] += fact.amount
                bets[place[fact.seat]] += fact.amount
            case engine.AntePosted():
                staked[place[fact.seat]] += fact.amount
            case engine.BetReturned():
                staked[place[fact.seat]] -= fact.amount
            case engine.PotAwarded():
                for seat, chips in fact.shares:
                    won[place[seat]] += chips
    game = Game.FIXED_LIMIT if rules.structure in FIXED_LIMITS else Game.BIG_BET
    return ObservedHand(
        *(position, ended_ms, Game.TOURNAMENT if in_tournament else game, rules.big_blind),
        list(course.players.values()),
        stacks,
        [gain - loss for gain, loss in zip(won, staked, strict=True)],
        staked,
        decisions,
    )
