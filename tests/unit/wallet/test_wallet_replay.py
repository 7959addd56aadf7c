"""The rules by which a lost change to a player's protection is made again."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greekholdem.wallet.protection.changes import (
    ChangeRequest,
    Exclusion,
    Freeze,
    NewLimit,
    RealityCheck,
    Suspension,
    TimeOut,
    parse,
)
from greekholdem.wallet.protection.replay import Outcome, PastChange, replay
from greekholdem.wallet.protection.rules import (
    DAY_MS,
    HOUR_MS,
    NO_END,
    Limit,
    LimitKind,
    Period,
    Protection,
)


def limit(amount, period=Period.DAY):
    return NewLimit(LimitKind.LOSS, "EUR", period, amount)


def past(change, at_ms):
    return PastChange(ChangeRequest("ann", "id", "ann", change), at_ms)


def lived(history):
    protection = Protection("ann")
    for change, at_ms in history:
        protection = change.apply(protection.at(at_ms), at_ms)
    return protection


CHANGES = st.one_of(
    st.builds(TimeOut, st.sampled_from([HOUR_MS, DAY_MS])),
    st.builds(Exclusion, st.sampled_from([0, 30 * DAY_MS])),
    st.builds(Suspension, st.booleans()),
    st.builds(Freeze, st.booleans()),
    st.builds(RealityCheck, st.sampled_from([0, 60_000, HOUR_MS])),
    *[st.builds(limit, st.sampled_from([None, 0, 10, 20, 30]))] * 4,
)
HOURS = st.integers(1, 100).map(HOUR_MS.__mul__)
HISTORIES = st.lists(st.tuples(CHANGES, HOURS), max_size=8).map(
    lambda history: sorted(history, key=lambda each: each[1])
)


@pytest.mark.parametrize(
    ("stored", "change"),
    [
        ("TakeTimeOut\tan n\tfor 3600000 ms", TimeOut(HOUR_MS)),
        ("SelfExclude\tan n\tfor 2592000000 ms", Exclusion(30 * DAY_MS)),
        ("SelfExclude\tan n\tpermanently", Exclusion(0)),
        ("SetSuspension\tan n\tsuspended", Suspension(True)),
        ("SetSuspension\tan n\tlifted", Suspension(False)),
        ("SetFreeze\tan n\tfrozen", Freeze(True)),
        ("SetFreeze\tan n\tunfrozen", Freeze(False)),
        ("SetRealityCheck\tan n\tevery 60000 ms", RealityCheck(60_000)),
        ("SetRealityCheck\tan n\tnone", RealityCheck(0)),
        ("SetLimit\tan n\tloss limit in EUR a day: 0", limit(0)),
        ("SetLimit\tan n\tloss limit in EUR a week: none", limit(None, Period.WEEK)),
    ],
)
def test_the_stored_words_never_change(stored, change):
    assert parse(stored) == ("an n", change)
    assert ChangeRequest("sue", "id", "an n", change).asked == stored


@given(HISTORIES, st.integers(0, 8))
def test_a_replay_from_any_restore_point_gives_what_was_lost(history, kept):
    protection = lived(history[:kept])
    for change, at_ms in history[kept:]:
        protection, outcome = replay(protection, past(change, at_ms), [], tighten_only=False)
        assert outcome is Outcome.APPLIED
    end_ms = history[-1][1] if history else 0
    assert protection.at(end_ms) == lived(history).at(end_ms)


def strictness(protection, at_ms):
    amounts = [each.amount for each in protection.at(at_ms).limits.values()]
    return (
        *(protection.time_out_until_ms, protection.excluded_until_ms),
        *(protection.suspended, protection.frozen),
        *(-(protection.reality_check_ms or NO_END), -min(amounts, default=NO_END)),
    )


@given(HISTORIES, CHANGES, HOURS, st.booleans())
def test_beside_a_later_change_or_with_tighten_only_nothing_is_ever_looser(
    history, lost, at_ms, tighten_only
):
    old = lived(history)
    new, _ = replay(
        old, past(lost, at_ms), [] if tighten_only else [lost], tighten_only=tighten_only
    )
    for now_ms in range(100 * HOUR_MS, 126 * HOUR_MS, HOUR_MS):
        both = zip(strictness(new, now_ms), strictness(old, now_ms), strict=True)
        assert all(after >= before for after, before in both)


def test_a_later_change_to_another_setting_holds_nothing_back():
    old = lived([(limit(10), 1), (Suspension(True), 2)])
    later = [limit(5, Period.WEEK), Freeze(True)]
    for lost in limit(20), Suspension(False):
        assert replay(old, past(lost, 3), later, False) == (lost.apply(old, 3), Outcome.APPLIED)


def test_with_tighten_only_an_increase_replaces_a_greater_one_that_is_waiting():
    old = lived([(limit(10), 1), (limit(None), 2)])
    new, outcome = replay(old, past(limit(20), 3), [], tighten_only=True)
    assert ([*new.limits.values()], outcome) == ([Limit(10, 3 + DAY_MS, 20)], Outcome.APPLIED)
