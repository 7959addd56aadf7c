"""Files from another writer, with the side pots and all-in showings that the real hands lack."""

import random

from pokerkit import Automation, HandHistory, NoLimitTexasHoldem

from greekholdem.engine import DECK, card_text
from tests.unit.history.replays import replayed

# Every number of winners divides this, since PokerKit gives odd chips by another rule.
UNIT = 2520
BY_HAND = (Automation.CARD_BURNING, Automation.HOLE_DEALING, Automation.BOARD_DEALING)


def pokerkit_hand(rng):
    players = rng.randint(2, 9)
    automations = tuple(automation for automation in Automation if automation not in BY_HAND)
    game = NoLimitTexasHoldem(automations, False, rng.choice([0, UNIT]), (UNIT, 2 * UNIT), 2 * UNIT)
    state = game([UNIT * rng.randint(3, 30) for _ in range(players)], players)
    deck = [card_text(card) for card in rng.sample(DECK, len(DECK))]
    while state.status:
        if state.can_burn_card("??"):
            state.burn_card("??")
        elif state.hole_dealee_index is not None:
            state.deal_hole(deck.pop() + deck.pop())
        elif state.actor_index is None:
            state.deal_board("".join(deck.pop() for _ in range(state.board_dealing_count)))
        else:
            act(rng, state)
    return HandHistory.from_game_state(game, state), state.stacks


def act(rng, state):
    least = state.min_completion_betting_or_raising_to_amount
    most = state.max_completion_betting_or_raising_to_amount
    # A short all-in is where the two engines' rules part.
    if least and least < most and rng.random() < 0.2:
        state.complete_bet_or_raise_to(rng.choice([least, most]))
    elif state.checking_or_calling_amount and rng.random() < 0.4:
        state.fold()
    else:
        state.check_or_call()


def test_hands_that_pokerkit_wrote_replay_to_its_stacks(tmp_path):
    rng = random.Random(0)
    histories, stacks = zip(*(pokerkit_hand(rng) for _ in range(200)), strict=True)
    lines = replayed(tmp_path, HandHistory.dumps_all(histories))
    assert [line.get("finishing_stacks", line) for line in lines] == list(stacks)
