"""What a case says, and what the scan keeps between its steps."""

import re

from greekholdem.table.integrity import cases, stored
from greekholdem.table.integrity.signals.memory import Profile
from greekholdem.v1 import integrity_pb2 as pb
from tests.support.watched_hands import Watcher


def hand(number=1, currency="EUR", **nets):
    return pb.CaseHand(table_id="t", hand=number, currency=currency, nets=nets)


def lost(hands, *suspects):
    return [(e.player_id, e.currency, e.amount, e.suspect) for e in cases.losses(hands, suspects)]


def test_a_victims_loss_is_what_went_to_the_suspects_less_what_came_back():
    hands = [
        hand(ann=600, cy=300, vic=-1000),  # The rake is 100.
        hand(vic=200, ann=-100, bob=-100),
        hand(bob=50, di=-50, currency=""),
    ]
    assert lost(hands, "ann", "bob") == [
        ("vic", "EUR", 400, False),
        ("di", "", 50, False),
    ]


def test_a_giver_is_listed_as_a_suspect_who_lost():
    assert lost([hand(ann=950, bob=-950)], "ann", "bob") == [("bob", "EUR", 950, True)]


def test_more_evidence_joins_a_case_with_no_hand_twice_and_no_report_dropped():
    case, report = pb.Case(), pb.CaseReason(text="look", reported_by="vic", time_ms=5)
    cases.add(case, cases.Ground("", ["ann"], 1, report, [hand(ann=10, vic=-10)]))
    for number in range(2 * cases.MAX_REASONS):
        hands = [hand(1, ann=10, vic=-10), hand(2, bob=5, vic=-5)]
        cases.add(case, cases.Ground("", ["bob"], 1, pb.CaseReason(text=str(number)), hands))
    assert (case.player_ids, case.opened_at_ms, len(case.hands)) == (["ann", "bob"], 5, 2)
    assert [reason.text for reason in case.reasons] == ["look", *map(str, range(20, 40))]
    assert [(loss.player_id, loss.amount) for loss in case.losses] == [("vic", 15)]


def test_scores_rise_with_the_evidence():
    assert [cases.score(w) for w in (cases.REPORT_WEIGHT, 1, 3, 10**6)] == [20, 50, 75, 99]


def test_what_is_stored_comes_back_the_same_and_no_reason_names_a_card():
    watcher = Watcher()
    for _ in range(4):
        watcher.play({"giver": "7c 3d", "taker": "8d 5c"}, [19_000, 20_000, "f"], think_ms=900)
    assert not re.search(r"\b[2-9TJQKA][cdhs]\b", watcher.findings[0].reason)
    (tests,) = watcher.memory.pairs.values()
    for evidence in [*tests.values(), *watcher.memory.profiles["taker"].tests.values()]:
        evidence.score = round(evidence.score)  # It is stored in 32 bits.
    assert stored.restore_tests(stored.store_tests(tests)) == tests
    for profile in watcher.memory.profiles.values():
        assert stored.restore_profile(stored.store_profile(profile)) == profile != Profile()
