"""The bots' styles on the bare engine, with a seed, so that rare outcomes are certain."""

from collections import Counter
from random import Random

import pytest

from greekholdem import engine
from greekholdem.client.bots.run import SMALL_BLIND
from greekholdem.client.bots.style import STYLES


class EngineTurn:
    """What a style needs of the SDK's `Turn`."""

    def __init__(self, hand, hole):
        due = self.due = hand.due
        self.cards = tuple(map(engine.card_text, hole))
        self.board = tuple(map(engine.card_text, hand.board))
        self.pot, self.to_call = hand.pot, due.call
        self.min_raise_to, self.max_raise_to = due.min_raise_to, due.max_raise_to
        self.can_raise = due.max_raise_to is not None

    async def fold(self):
        self.chosen = engine.Act(self.due.seat, engine.Move.FOLD)

    async def call(self):
        move = engine.Move.CALL if self.to_call else engine.Move.CHECK
        self.chosen = engine.Act(self.due.seat, move)

    async def raise_to(self, total):
        self.chosen = engine.Act(self.due.seat, engine.Move.RAISE, total)


async def simulate(structure, players, hands):
    rng, rules, seen = Random(1), engine.Rules.of(structure, SMALL_BLIND), Counter()
    styles = {seat: STYLES[(seat - 1) % len(STYLES)] for seat in range(1, players + 1)}
    stacks = {seat: style.buy_in(rng, rules.big_blind) for seat, style in styles.items()}
    for number in range(hands):
        deck = rng.sample(range(52), 25)
        holes = {seat: (deck.pop(), deck.pop()) for seat in styles}
        hand, facts = engine.start(rules, stacks, number % players + 1)
        while (due := hand.due) is not None:
            if isinstance(due, engine.Turn):
                await styles[due.seat].play(turn := EngineTurn(hand, holes[due.seat]), rng)
                command = turn.chosen
                seen["actions"] += 1
            elif isinstance(due, engine.BoardDue):
                command = engine.DealBoard([deck.pop() for _ in range(due.count)])
            else:
                command = engine.Showdown(holes)
            hand, facts = engine.step(hand, command)
        pots = [fact for fact in facts if isinstance(fact, engine.PotAwarded)]
        seen["side pots"] += len(pots) > 1
        seen["ties"] += any(len(pot.shares) > 1 for pot in pots)
        seen["rebuys"] += sum(not stack for stack in hand.stacks.values())
        stacks = {s: hand.stacks[s] or styles[s].buy_in(rng, rules.big_blind) for s in styles}
    return seen


@pytest.mark.parametrize("players", range(2, 11))
@pytest.mark.parametrize("structure", engine.Structure)
async def test_side_pots_ties_and_rebuys_all_happen(structure, players):
    seen = await simulate(structure, players, hands=600)
    assert seen["ties"]
    assert seen["rebuys"]
    assert bool(seen["side pots"]) == (players > 2)  # Two players cannot make one.


@pytest.mark.parametrize("structure", engine.Structure)
async def test_a_six_player_hand_has_10_to_15_actions(structure):
    seen = await simulate(structure, 6, hands=1000)
    assert 10 <= seen["actions"] / 1000 <= 15
