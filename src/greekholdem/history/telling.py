"""Telling a hand in plain text, as a player would read it."""

from collections.abc import Iterable, Iterator
from datetime import UTC
from typing import assert_never

from greekholdem.engine import (
    BOARD_CARDS,
    Acted,
    AntePosted,
    BetReturned,
    BlindPosted,
    BoardDealt,
    Card,
    Fact,
    Game,
    Hand,
    Move,
    Mucked,
    NewcomerPosted,
    PotAwarded,
    Seat,
    Shown,
    Turn,
    best_five,
    jackpot_drop,
    jackpot_shares,
    shown_category,
)
from greekholdem.history.amounts import known
from greekholdem.history.played import PlayedHand
from greekholdem.history.text import amount_text, printable
from greekholdem.money import figure

_GAMES = {Game.GREEK: "Greek Hold'em", Game.TEXAS: "Texas hold'em"}
_STREETS = {3: "Flop", 4: "Turn", 5: "River"}


def tell(hand: PlayedHand) -> str:
    """The hand as lines of plain text: no markup, and no control code but the line ends."""
    return "".join(printable(line) + "\n" for line in _Teller(hand).lines())


def tell_facts(hand: PlayedHand) -> Iterator[tuple[Hand, list[str]]]:
    """For each fact, the hand just after it and the lines that tell it."""
    teller = _Teller(hand)
    for fact in hand.facts:
        teller.hand.apply(fact)
        yield teller.hand.copy(), [printable(line.strip()) for line in teller.fact(fact)]


class _Teller:
    def __init__(self, played: PlayedHand) -> None:
        self.played = played
        self.hand = Hand.empty(played.rules, played.stacks, played.button)
        self.side_pots = any(isinstance(fact, PotAwarded) and fact.pot for fact in played.facts)

    def lines(self) -> Iterator[str]:
        yield from self._heading()
        yield "Pre-flop"
        heading = None
        for fact in self.played.facts:
            self.hand.apply(fact)
            if isinstance(fact, Shown | Mucked) and heading is None:
                yield (heading := "Showdown")
            elif isinstance(fact, PotAwarded) and not fact.pot:
                yield (heading := "Result")
            yield from self.fact(fact)
        yield from self._ending()

    def _heading(self) -> Iterator[str]:
        played, rules = self.played, self.played.rules
        blinds = f"{self._chips(rules.small_blind)}/{self._chips(rules.big_blind)}"
        title = [_GAMES[rules.game], rules.structure.value, f"blinds {blinds}"]
        if played.tournament_id:
            title.append("in chips")
        elif played.currency:
            title.append(f"in {played.currency}")
        yield ", ".join(title)

        place = []
        if played.tournament_id:
            place.append(f"Tournament {played.tournament_id}")
        if played.level:
            place.append(f"Level {played.level}")
        if played.number is not None:
            place.append(f"Hand {played.number}")
        if table := played.table_name or played.table_id:
            place.append(f"Table {table}")
        if played.template:
            place.append(f"Template {played.template}")
        if played.started_at:
            place.append(f"{played.started_at.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC")
        if place:
            yield ", ".join(place)

        for seat, stack in sorted(played.stacks.items()):
            hole = f" {self._cards(played.holes[seat])}" if played.holes.get(seat) else ""
            button = " (button)" if seat == played.button else ""
            yield f"  Seat {seat}: {self._name(seat)}{button} has {self._stack(stack)}{hole}"

    def fact(self, fact: Fact) -> Iterator[str]:
        match fact:
            case AntePosted():
                yield self._wager(fact.seat, f"posts an ante of {self._chips(fact.amount)}")
            case BlindPosted(amount=0) | NewcomerPosted(amount=0):
                yield f"  {self._name(fact.seat)} has nothing left to post"
            case BlindPosted():
                blind = f"the {'big' if fact.big else 'small'} blind"
                yield self._wager(fact.seat, f"posts {blind}, {self._chips(fact.amount)}")
            case NewcomerPosted():
                yield self._wager(fact.seat, f"posts {self._chips(fact.amount)} to play at once")
            case Acted():
                yield self._wager(fact.seat, self._move(fact))
            case BetReturned():
                yield f"  {self._name(fact.seat)} takes back {self._chips(fact.amount)} uncalled"
            case BoardDealt():
                board, pot = self.hand.board, self._chips(self.hand.pot)
                yield f"{_STREETS[len(board)]} {self._cards(board)}, pot {pot}"
                for seat in self.hand.shown:
                    if made := self._made(seat):
                        yield f"  {self._name(seat)} makes {made}"
            case Shown():
                shows = f"  {self._name(fact.seat)} shows {self._cards(fact.cards)}"
                yield f"{shows}: {made}" if (made := self._made(fact.seat)) else shows
            case Mucked():
                yield f"  {self._name(fact.seat)} mucks"
            case PotAwarded():
                yield from self._award(fact)
            case _:
                assert_never(fact)

    def _move(self, acted: Acted) -> str:
        match acted.move:
            case Move.FOLD:
                return "folds"
            case Move.CHECK:
                return "checks"
            case Move.CALL:
                return f"calls {self._chips(acted.amount)}"
            case Move.BET:
                return f"bets {self._chips(acted.total)}"
            case Move.RAISE:
                return f"raises to {self._chips(acted.total)}"

    def _wager(self, seat: Seat, action: str) -> str:
        return f"  {self._name(seat)} {action}{'' if self.hand.stacks[seat] else ' and is all-in'}"

    def _made(self, seat: Seat) -> str | None:
        """What a shown hand makes, once the board is complete."""
        board = self.hand.board
        category = shown_category(self.hand, seat)
        if category is None or len(board) < BOARD_CARDS or self.played.stand_ins:
            return None
        made = category.name.lower().replace("_", " ")
        if self.played.rules.game is Game.GREEK:
            made += " " + self._cards(best_five(self.hand.shown[seat], board))
        return made

    def _award(self, award: PotAwarded) -> Iterator[str]:
        pot = "the main pot" if self.side_pots else "the pot"
        if award.pot:
            pot = f"side pot {award.pot}"
        for seat, chips in award.shares:
            yield f"  {self._name(seat)} wins {self._chips(chips)} from {pot}"
        if award.rake:
            yield f"  The house rakes {self._chips(award.rake)} from {pot}"

    def _ending(self) -> Iterator[str]:
        due = self.hand.due
        if self.played.voided:
            yield "The hand was voided, and every bet went back"
        elif due is None:
            if drop := jackpot_drop(self.hand):
                yield f"  Of the rake, {self._chips(drop)} goes to the jackpot"
            for seat, bps in jackpot_shares(self.hand).items():
                yield f"  Bad beat: {self._name(seat)} wins {bps / 100:g}% of the jackpot"
            yield "Stacks"
            for seat, stack in sorted(self.hand.stacks.items()):
                won = stack - self.played.stacks[seat]
                change = f" ({'+' if won > 0 else '-'}{self._chips(abs(won))})" if won else ""
                yield f"  {self._name(seat)} has {self._stack(stack)}{change}"
        elif isinstance(due, Turn):
            moves = ["fold", f"call {self._chips(due.call)}" if due.call else "check"]
            if due.min_raise_to is not None and due.max_raise_to is not None:
                limits = sorted({due.min_raise_to, due.max_raise_to})
                verb = "raise to" if self.hand.round.bet else "bet"
                if known(due.max_raise_to) is None:
                    moves.append(f"{verb} at least {self._chips(due.min_raise_to)}")
                else:
                    moves.append(f"{verb} {'-'.join(map(self._chips, limits))}")
            yield f"Waiting for {self._name(due.seat)} to {', '.join(moves[:-1])} or {moves[-1]}"
        else:
            yield "Waiting for cards"

    def _name(self, seat: Seat) -> str:
        return self.played.names.get(seat) or f"Player {seat}"

    def _chips(self, amount: int) -> str:
        played = self.played
        if played.currency or (played.tournament_id and not played.decimals):
            return figure(amount, played.currency or "")
        return amount_text(amount, played.decimals)

    def _stack(self, chips: int) -> str:
        return "an unknown stack" if known(chips) is None else self._chips(chips)

    def _cards(self, cards: Iterable[Card]) -> str:
        return f"[{' '.join(self.played.card_names(cards))}]"
