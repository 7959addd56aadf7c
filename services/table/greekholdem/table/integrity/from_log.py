"""A hand's events, as the signals read it."""

from collections.abc import Mapping

from greekholdem.engine import HOLE_CARDS
from greekholdem.table.integrity.observation import Course, ObservedHand, Timing, observe
from greekholdem.v1.events_pb2 import CAUSE_CHOSEN, PlayerActed
from greekholdem.v1.game_pb2 import Turn
from greekholdem.v1.history_pb2 import FinishedHand
from greekholdem.wire.facts import content, fact_from_message, rules_of


def observed(
    position: int, hand: FinishedHand, players: Mapping[str, str], cards: bytes
) -> ObservedHand:
    """`hand` has its turns too. `cards` are the dealer's: two for each seat, or none."""
    events, facts, timings = hand.events[:], [], []
    asked_ms = None  # A turn may come again, on another clock.
    for event in events:
        message = content(event)
        if type(message) is Turn:
            asked_ms = asked_ms or event.time_ms
            continue
        if type(message) is PlayerActed:
            think_ms = None if asked_ms is None else max(0, event.time_ms - asked_ms)
            timings.append(Timing(message.cause == CAUSE_CHOSEN, think_ms))
            asked_ms = None
        if fact := fact_from_message(message):
            facts.append(fact)
    seats = events[0].hand_started.seats[:]
    course = Course(
        rules_of(hand.config),
        {seat.seat: players[seat.player_id] for seat in seats},
        {seat.seat: seat.stack for seat in seats},
        [cards[at : at + HOLE_CARDS] for at in range(0, len(cards), HOLE_CARDS)],
        facts,
        timings,
    )
    return observe(position, events[-1].time_ms, hand.config.HasField("tournament"), course)
