"""Bots: times that are too even, hours that nobody keeps up, and accounts that play alike."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import log, log2, sqrt
from typing import NamedTuple

from greekholdem.engine import Move
from greekholdem.table.integrity.observation import Decision, ObservedHand
from greekholdem.table.integrity.signals.memory import SIZES, Finding, Memory, Profile
from greekholdem.v1 import integrity_pb2 as pb

LATEST_HANDS = 20  # that a bot's case lists

# Times are counted in steps of a sixth of a doubling. The last count is the total.
STEPS_A_DOUBLING = 6
QUICKEST_MS = 100
MOVES_TIMED = 400
SLOW_SHARE = 0.99
MIN_SPREAD = 0.3  # the standard deviation of a time's logarithm
MIN_TAIL = 1.9  # the slow moves' time, over the median

HOUR_MS = 3_600_000
MOST_HOURS = {36: 34, 72: 56, 168: 112}  # with play, out of so many

STRENGTHS = (0.3, 0.5, 0.62, 0.72, 0.8, 0.87, 0.94)
BET_SIZES = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.95)  # in pots
MOVES_AT, SIZES_AT, TEMPO_AT, TOTAL_AT = 0, 144, 160, 175
COMPARED_EVERY, FIRST_COMPARED, LAST_COMPARED = 500, 1500, 6000  # decisions
MAX_DIFFERENCE = 2  # standard deviations, above what one player's own play shows
MIN_ROW = 10


class Style(NamedTuple):
    player_id: str
    looseness: float  # Accounts that are alike are near each other in these two.
    aggression: float
    counts: Sequence[int]


def take(memory: Memory, hand: ObservedHand, styles: list[Style]) -> Iterator[Finding]:
    """Adds to `styles` those that are due to be compared."""
    profiles = [memory.profiles[name] for name in hand.players]
    for player in dict.fromkeys(decision.player for decision in hand.decisions):
        profile = profiles[player]
        profile.hands = [*profile.hands[1 - LATEST_HANDS :], hand.position]
        yield from _count_hour(hand.players[player], profile, hand.ended_ms // HOUR_MS)
    for decision in hand.decisions:
        name, profile = hand.players[decision.player], profiles[decision.player]
        if decision.think_ms is not None:
            yield from _count_time(name, profile, decision.think_ms)
        if decision.strengths and (style := _count_style(name, profile, decision)):
            styles.append(style)


def alike(style: Style, other: Style, hands: Sequence[int]) -> Finding | None:
    moves = [(at, at + 3) for at in range(MOVES_AT, SIZES_AT, 3)]
    sizes = [(SIZES_AT, SIZES_AT + 8), (SIZES_AT + 8, TEMPO_AT)]
    if any(_differ(style, other, rows) for rows in ([(TEMPO_AT, TOTAL_AT)], sizes, moves)):
        return None
    pair, least = (
        sorted((style.player_id, other.player_id)),
        min(style.counts[-1], other.counts[-1]),
    )
    reason = (
        f"{pair[0]} and {pair[1]} cannot be told apart by their moves, bet sizes or times, over"
        f" {least:,} decisions each."
    )
    return Finding(pb.SIGNAL_SIMILAR_PLAY, pair, least / FIRST_COMPARED, hands, reason)


def _differ(style: Style, other: Style, rows: Sequence[tuple[int, int]]) -> bool:
    """A G-test of whether both sets of counts could be one player's."""
    statistic = freedom = 0.0
    for start, end in rows:
        both = style.counts[start:end], other.counts[start:end]
        totals, pooled = [sum(row) for row in both], list(map(sum, zip(*both, strict=True)))
        if min(totals) >= MIN_ROW:
            freedom += sum(map(bool, pooled)) - 1
            for row, total in zip(both, totals, strict=True):
                due = (total * each / sum(totals) for each in pooled)
                statistic += 2 * sum(n * log(n / e) for n, e in zip(row, due, strict=True) if n)
    return statistic - freedom > MAX_DIFFERENCE * sqrt(2 * freedom)


def _count_hour(name: str, profile: Profile, hour: int) -> Iterator[Finding]:
    if hour <= profile.last_hour and profile.hours:
        return
    week = max(MOST_HOURS)
    profile.hours = (profile.hours << min(hour - profile.last_hour, week) | 1) % (1 << week)
    profile.last_hour = hour
    for hours, most in MOST_HOURS.items():
        if (played := (profile.hours % (1 << hours)).bit_count()) >= most:
            profile.hours = 1
            reason = f"{name} played in {played} of {hours} hours in a row."
            yield Finding(pb.SIGNAL_LONG_HOURS, [name], 1, profile.hands, reason)


def _step(think_ms: int) -> int:
    return min(SIZES["times"] - 2, int(STEPS_A_DOUBLING * log2(max(1, think_ms / QUICKEST_MS))))


def _count_time(name: str, profile: Profile, think_ms: int) -> Iterator[Finding]:
    profile.times[_step(think_ms)] += 1
    profile.times[-1] += 1
    if profile.times[-1] < MOVES_TIMED:
        return
    times, profile.times = profile.times[:-1], array("H", bytes(2 * SIZES["times"]))
    mean = sum(step * moves for step, moves in enumerate(times)) / MOVES_TIMED
    variance = sum((step - mean) ** 2 * moves for step, moves in enumerate(times)) / MOVES_TIMED
    below = list(accumulate(times))
    median_s, slow_s = (
        QUICKEST_MS / 1000 * 2 ** ((bisect_left(below, share * MOVES_TIMED) + 1) / STEPS_A_DOUBLING)
        for share in (0.5, SLOW_SHARE)
    )
    if sqrt(variance) * log(2) / STEPS_A_DOUBLING < MIN_SPREAD or slow_s < MIN_TAIL * median_s:
        reason = (
            f"{name} takes too even a time: of {MOVES_TIMED} moves, half took under"
            f" {median_s:.1f} s, and {SLOW_SHARE:.0%} under {slow_s:.1f} s."
        )
        yield Finding(pb.SIGNAL_REGULAR_TIMING, [name], 1, profile.hands, reason)


def _count_style(name: str, profile: Profile, decision: Decision) -> Style | None:
    counts, street = profile.style, decision.after_flop
    grade = bisect_right(STRENGTHS, decision.strengths[decision.player])
    move = 2 if decision.raised else int(decision.move is Move.CALL)
    counts[MOVES_AT + ((3 * street + min(decision.raises, 2)) * 8 + grade) * 3 + move] += 1
    if decision.raised:
        size = (decision.amount - decision.to_call) / (decision.pot + decision.to_call)
        counts[SIZES_AT + 8 * street + bisect_right(BET_SIZES, size)] += 1
    if decision.think_ms is not None:
        counts[TEMPO_AT + min(14, max(0, _step(decision.think_ms) - 12) // 3)] += 1
    counts[TOTAL_AT] += 1
    if counts[TOTAL_AT] < FIRST_COMPARED or counts[TOTAL_AT] % COMPARED_EVERY:
        return None
    if counts[TOTAL_AT] >= LAST_COMPARED:
        profile.style = array("H", bytes(2 * SIZES["style"]))
    passed, called, raised = (sum(counts[each:SIZES_AT:3]) for each in range(3))
    looseness = (called + raised) / (passed + called + raised)
    return Style(name, looseness, raised / max(1, called + raised), counts[:])
