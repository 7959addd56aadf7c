"""A disputed hand, for people and for scripts."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import typer

from greekholdem.cli.printing.output import exact_time, word
from greekholdem.cli.printing.screen import show_rows
from greekholdem.client import Dispute
from greekholdem.fairness import seal_hash
from greekholdem.history import printable
from greekholdem.money import money
from greekholdem.v1 import events_pb2 as ev
from greekholdem.v1 import game_pb2, oversight_pb2, wallet_pb2
from greekholdem.v1.dealing_pb2 import Card
from greekholdem.wire.facts import content
from greekholdem.wire.plain import plain
from greekholdem.wire.seals import seal_from_proto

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
_CAUSES = {ev.CAUSE_TIMED_OUT: ", having timed out", ev.CAUSE_LEAVING: ", on leaving"}
_TOURNAMENT_CAUSES = _CAUSES | {ev.CAUSE_LEAVING: ", being away"}


def fields(dispute: Dispute) -> dict[str, Any]:
    return {
        "table_id": dispute.table_id,
        "hand": dispute.hand,
        "events": [plain(event) for event in dispute.events],
        "sightings": [plain(sighting) for sighting in dispute.sightings],
        "seal": plain(dispute.seal),
        "seal_hash": seal_hash(seal_from_proto(dispute.seal)).hex(),
        "postings": [plain(posting) for posting in dispute.postings],
        "problems": list(dispute.problems),
    }


def show(dispute: Dispute) -> None:
    seal = dispute.seal
    typer.echo(f"Table {dispute.table_id}, hand {dispute.hand}. Times are UTC.\n")
    # A sighting goes first, because an absence is the cause of the clock that follows it.
    lines = [
        (s.time_ms, f"{s.player_id} {_LINKS.get(s.link, word(s, 'link')).format(s.node)}")
        for s in dispute.sightings
    ]
    for at_ms, line in sorted([*lines, *_told(dispute)], key=lambda timed: timed[0]):
        typer.echo(f"{exact_time(at_ms)}  {printable(line)}")
    typer.echo(f"\nSeal {seal_hash(seal_from_proto(seal)).hex()}")
    typer.echo(f"Attempt {seal.attempt}, signed with key {printable(seal.key_id)}\n")
    if part := dispute.config.tournament.tournament_id:
        typer.echo(f"Tournament {printable(part)}, level {dispute.config.tournament.level}.")
        agreed = "The receipt verifies. Chips are not money, so the hand has no postings."
        typer.echo("\n".join(map(printable, dispute.problems or [agreed])))
        return
    if not dispute.postings:
        typer.echo("The hand is not settled yet, so it has no postings and no receipt.")
        return
    show_rows(("Transaction", "Posted", "Account", "Amount"), _legs(dispute.postings))
    agreed = "The receipt verifies, and the ledger agrees with the hand."
    typer.echo("\n" + "\n".join(map(printable, dispute.problems or [agreed])))


def _legs(postings: Iterable[wallet_pb2.Transaction]) -> Iterator[tuple[object, ...]]:
    for posted in postings:
        for leg in posted.legs:
            account = leg.account
            whose = account.player_id or account.owner or account.pool
            name = f"{word(account, 'kind')} {whose}".strip()
            amount = money(leg.amount, account.currency, signed=True)
            yield posted.transaction_id, exact_time(posted.time_ms), name, amount


def _told(dispute: Dispute) -> Iterator[tuple[int, str]]:
    players: dict[int, str] = {}
    turn = None
    cash = partial(money, currency=dispute.config.currency)
    causes = _TOURNAMENT_CAUSES if dispute.config.HasField("tournament") else _CAUSES
    for event in dispute.events:
        players.update((seat.seat, seat.player_id) for seat in event.seal_requested.seats)
        players.update((seat.seat, seat.player_id) for seat in event.hand_started.seats)
        line = _about_seat(event, players, cash, causes) or _about_table(event, players, cash)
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
    causes: Mapping[ev.Cause.ValueType, str],
) -> str:
    match fact := content(event):
        case game_pb2.Turn():
            clock = _CLOCKS.get(fact.clock, word(fact, "clock"))
            words = f"has {(fact.deadline_ms - event.time_ms) / 1000:g} s {clock}"
        case ev.PlayerActed():
            total = f", making {cash(fact.total)}" if fact.amount else ""
            words = f"{word(fact, 'move')}s{total}{causes.get(fact.cause, '')}"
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
                f"{seat.player_id} (seat {seat.seat}, {cash(seat.stack)})" for seat in fact.seats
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
                f"{result.player_id} {cash(result.net, signed=True)}" for result in fact.results
            )
            return f"The hand {'is voided' if fact.voided else 'ends'}: {nets}"
    return ""


def _cards(cards: Iterable[Card]) -> str:
    return " ".join(card.text for card in cards)
