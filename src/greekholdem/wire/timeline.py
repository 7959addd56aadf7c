"""A hand's course as staff read it: what happened when, and how each move came about."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from functools import partial
from typing import NamedTuple

from greekholdem.money import money
from greekholdem.v1 import events_pb2 as ev
from greekholdem.v1 import game_pb2, oversight_pb2
from greekholdem.v1.dealing_pb2 import Card
from greekholdem.v1.oversight_pb2 import Sighting
from greekholdem.wire.facts import content
from greekholdem.wire.words import word


class Mark(StrEnum):
    TIMED_OUT = "timed out"
    PRE_ACTION = "pre-action"
    LEAVING = "on leaving"
    AWAY = "away"
    DISCONNECTED = "disconnected"
    OUTAGE = "after an outage"


class Move(NamedTuple):
    took_ms: int | None  # if the player was given a turn
    marks: list[Mark]


_LINKS = {
    oversight_pb2.LINK_CONNECTED: "connects to {}",
    oversight_pb2.LINK_DISCONNECTED: "disconnects from {}",
    oversight_pb2.LINK_ABSENT: "is not connected as a clock runs out",
}
_CLOCKS = {
    game_pb2.CLOCK_TURN: "to act",
    game_pb2.CLOCK_DISCONNECT: "more, being disconnected",
    game_pb2.CLOCK_TIME_BANK: "of time bank",
}
_HOW = {
    Mark.TIMED_OUT: ", having timed out",
    Mark.PRE_ACTION: ", by a pre-action",
    Mark.LEAVING: ", on leaving",
    Mark.AWAY: ", being away",
}


def moves(events: Sequence[ev.Event], sightings: Sequence[Sighting]) -> dict[int, Move]:
    """By `seq`. The log does not name a pre-action: it is a chosen move that had no turn."""
    started = next(event.hand_started for event in events if event.HasField("hand_started"))
    players = {seat.seat: seat.player_id for seat in started.seats}
    leaving = Mark.AWAY if started.config.HasField("tournament") else Mark.LEAVING
    found: dict[int, Move] = {}
    clocks: list[ev.Event] = []
    for event in events:
        if event.HasField("turn_started"):
            clocks.append(event)
        elif event.HasField("player_acted"):
            cause, player_id = event.player_acted.cause, players[event.player_acted.seat]
            seen = [
                s.link for s in sightings if s.player_id == player_id and s.time_ms <= event.time_ms
            ]
            holds = {
                Mark.TIMED_OUT: cause == ev.CAUSE_TIMED_OUT,
                leaving: cause == ev.CAUSE_LEAVING,
                Mark.PRE_ACTION: cause == ev.CAUSE_CHOSEN and not clocks,
                Mark.DISCONNECTED: bool(seen) and seen[-1] != oversight_pb2.LINK_CONNECTED,
                Mark.OUTAGE: len({each.turn_started.clock for each in clocks}) < len(clocks),
            }
            took_ms = event.time_ms - clocks[0].time_ms if clocks else None
            found[event.seq], clocks = Move(took_ms, [m for m in holds if holds[m]]), []
    return found


def told(
    events: Sequence[ev.Event], sightings: Sequence[Sighting], names: Mapping[str, str]
) -> list[tuple[int, str]]:
    """Each line with its time. A player who is not in `names` is called by their id."""
    # A sighting goes first, because an absence is the cause of the clock that follows it.
    lines = []
    for seen in sightings:
        what = _LINKS.get(seen.link, word(seen, "link")).format(seen.node)
        lines.append((seen.time_ms, f"{names.get(seen.player_id, seen.player_id)} {what}"))
    return sorted([*lines, *_told(events, names)], key=lambda timed: timed[0])


def _told(events: Sequence[ev.Event], names: Mapping[str, str]) -> Iterator[tuple[int, str]]:
    config = next(e.hand_started.config for e in events if e.HasField("hand_started"))
    cash, made = partial(money, currency=config.currency), moves(events, ())
    players: dict[int, str] = {}
    turn = None
    for event in events:
        for seats in (event.seal_requested.seats, event.hand_started.seats):
            players |= {seat.seat: names.get(seat.player_id, seat.player_id) for seat in seats}
        how = "".join(_HOW.get(mark, "") for mark in made.get(event.seq, Move(None, [])).marks)
        line = _about_seat(event, players, cash, how) or _about_table(event, players, cash)
        if event.HasField("turn_started"):
            # The same clock of the same turn starts twice only when the fault was ours.
            last, turn = turn, (event.turn_started.turn, event.turn_started.clock)
            line += ", again after an outage of the room's" * (turn == last)
        if line:
            yield event.time_ms, line


def _about_seat(
    event: ev.Event,
    players: Mapping[int, str],
    cash: Callable[..., str],
    how: str,
) -> str:
    match fact := content(event):
        case game_pb2.Turn():
            clock = _CLOCKS.get(fact.clock, word(fact, "clock"))
            words = f"has {(fact.deadline_ms - event.time_ms) / 1000:g} s {clock}"
        case ev.PlayerActed():
            total = f", making {cash(fact.total)}" if fact.amount else ""
            words = f"{word(fact, 'move')}s{total}{how}"
        case ev.AntePosted():
            words = f"antes {cash(fact.amount)}"
        case ev.BlindPosted() if fact.newcomer:
            words = f"posts {cash(fact.amount)} to be dealt in"
        case ev.BlindPosted():
            words = f"posts the {'big' if fact.big else 'small'} blind, {cash(fact.amount)}"
        case ev.BetReturned():
            words = f"takes back {cash(fact.amount)}"
        case ev.CardsShown():
            words = f"shows {_cards(fact.cards)}"
        case ev.CardsMucked():
            words = "mucks"
        case ev.LeaveRequested() if fact.seat in players:
            words = "is leaving"
        case _:
            return ""
    return f"{players[fact.seat]} {words}"


def _about_table(event: ev.Event, players: Mapping[int, str], cash: Callable[..., str]) -> str:
    match fact := content(event):
        case ev.DecksSealed():
            return f"The decks are sealed, in attempt {fact.seal.attempt}"
        case ev.RevealsClosed() if fact.missing_seats:
            missing = (players.get(seat, f"seat {seat}") for seat in fact.missing_seats)
            return f"No nonce came from {', '.join(missing)}"
        case ev.SealBurned():
            return "The seal is burned"
        case ev.HandStarted():
            stacks = (
                f"{players[seat.seat]} (seat {seat.seat}, {cash(seat.stack)})"
                for seat in fact.seats
            )
            return f"Dealt to {', '.join(stacks)}"
        case ev.BoardDealt():
            return f"Board: {_cards(fact.cards)}"
        case ev.PotAwarded():
            shares = ", ".join(
                f"{cash(share.amount)} to {players[share.seat]}" for share in fact.shares
            )
            return f"A pot of {cash(fact.amount)} pays {shares}"
        case ev.StatusChanged():
            return f"The table is {word(fact, 'status')}"
        case ev.HandEnded():
            nets = ", ".join(
                f"{players[result.seat]} {cash(result.net, signed=True)}" for result in fact.results
            )
            return f"The hand {'is voided' if fact.voided else 'ends'}: {nets}"
    return ""


def _cards(cards: Iterable[Card]) -> str:
    return " ".join(card.text for card in cards)
