"""The antes, blinds and posts with which a hand opens."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from greekholdem.engine.facts import AntePosted, BlindPosted, Fact, NewcomerPosted
from greekholdem.engine.hand import Hand
from greekholdem.engine.rules import Seat
from greekholdem.engine.seating import blind_seats


class Blinds(NamedTuple):
    """Who has each blind, and what each newcomer is to post. No seat is named twice."""

    small: Seat | None
    big: Seat
    posts: Mapping[Seat, int]


def table_blinds(hand: Hand, posts: Collection[Seat], short_antes: bool = False) -> Blinds:
    """The blinds at our own tables. Raises ValueError for a hand that they never deal."""
    rules = hand.rules
    for seat in () if short_antes else hand.seats:
        if hand.stacks[seat] <= rules.ante_of(seat):
            raise ValueError(f"seat {seat} needs more than the ante to be dealt in")
    small, big = blind_seats(hand.seats)
    for seat in posts:
        if seat not in hand.stacks:
            raise ValueError(f"seat {seat} is not dealt in, so it cannot post")
        if seat in (small, big):
            raise ValueError(f"seat {seat} has a blind, so it cannot also post")
    return Blinds(small, big, dict.fromkeys(posts, rules.big_blind))


def forced_bets(hand: Hand, blinds: Blinds) -> list[Fact]:
    """Antes come first. Whoever cannot cover a bet posts what is left, even if that is nothing."""
    rules, left = hand.rules, hand.stacks.copy()
    facts: list[Fact] = []
    for seat in hand.seats if rules.ante or rules.seat_antes else ():
        if ante := min(rules.ante_of(seat), left[seat]):
            left[seat] -= ante
            facts.append(AntePosted(seat, ante))
    small, big, posts = blinds
    if small is not None:
        facts.append(BlindPosted(small, min(rules.small_blind, left[small]), False))
    facts.append(BlindPosted(big, min(rules.big_blind, left[big]), True))
    if posts:
        newcomers = [seat for seat in hand.seats if seat in posts]
        facts += [NewcomerPosted(seat, min(posts[seat], left[seat])) for seat in newcomers]
    return facts
