import json
from dataclasses import replace
from itertools import count

import pytest

from greekholdem.engine import AntePosted, PotAwarded
from greekholdem.receipts.audit import check_attempt
from greekholdem.receipts.checks import Check, CheckFailed
from greekholdem.receipts.reader import read_receipt
from greekholdem.receipts.verifier import Verdict, verify
from greekholdem.receipts.writer import write_receipt
from tests.support.house import KEYS, false_tournament_hands, tournament_house


def won_by_the_short_stack():
    """Stacks of 200, 200 and 3 are checked down, with antes of 5 and blinds of 10 and 20."""
    for played in (tournament_house(seed).deal() for seed in count()):
        main, side = (fact for fact in played.record.facts if isinstance(fact, PotAwarded))
        if [seat for seat, _ in (*main.shares, *side.shares)] == [1, 10]:
            break
    return played


def test_a_player_who_is_short_of_the_ante_wins_only_that_much_from_each():
    played = won_by_the_short_stack()
    receipt = read_receipt(write_receipt(played.receipt(1)))
    assert AntePosted(1, 3) in receipt.record.facts
    assert dict(receipt.nets) == {1: 9 - 3, 4: 175 - 200, 10: 219 - 200}
    assert verify(receipt, KEYS) is Verdict.FAIR
    check_attempt(played.attempts[-1], KEYS, played.record)


def test_paying_them_every_ante_fails_and_is_told_in_chips():
    played = won_by_the_short_stack()
    pots = PotAwarded(0, 13, 0, ((1, 13),)), PotAwarded(1, 40, 0, ((10, 40),))
    with pytest.raises(CheckFailed, match="pot 0 pays 9 chips to seat 1"):
        verify(played.with_record(facts=(*played.record.facts[:-2], *pots)).receipt(), KEYS)


@pytest.mark.parametrize("played", [*false_tournament_hands()])
def test_a_signed_hand_that_no_tournament_has_is_rejected(played):
    with pytest.raises(CheckFailed, match="tournament") as caught:
        verify(played.receipt(), KEYS)
    assert caught.value.check is Check.RECORD


def test_it_cannot_be_passed_off_as_a_cash_hand():
    receipt = tournament_house(stacks={1: 200, 4: 200}).deal().receipt(1)
    as_cash = write_receipt(replace(receipt, record=replace(receipt.record, tournament=None)))
    assert json.loads(as_cash)["version"] == 1
    with pytest.raises(CheckFailed, match="not the one that the dealer signed"):
        verify(read_receipt(as_cash), KEYS)
