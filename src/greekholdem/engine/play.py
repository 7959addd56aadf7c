"""Starting a hand and moving it on: a command is judged, becomes facts, and those are applied."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from greekholdem.engine.cards import DECK, Card
from greekholdem.engine.commands import (
    Act,
    BoardDue,
    Command,
    DealBoard,
    Due,
    Fault,
    IllegalMove,
    Muck,
    RunOut,
    Show,
    Showdown,
    ShowdownDue,
    Turn,
)
from greekholdem.engine.facts import BoardDealt, Fact, Mucked, Shown
from greekholdem.engine.forced_bets import Blinds, forced_bets, table_blinds
from greekholdem.engine.hand import BOARD_CARDS, FLOP_CARDS, Hand
from greekholdem.engine.rules import Rules, Seat
from greekholdem.engine.showdown import awards, showing

HOLE_CARDS = 2

_DECK = frozenset(DECK)


def start(
    rules: Rules,
    stacks: Mapping[Seat, int],
    button: Seat,
    posts: Collection[Seat] = (),
    short_antes: bool = False,
) -> tuple[Hand, list[Fact]]:
    """Post the antes, the blinds, and a live big blind for each newcomer in `posts`.

    Raises ValueError if these players cannot be dealt in.
    """
    hand = Hand.empty(rules, stacks, button)
    return _applied(hand, opening(hand, posts, short_antes))


def start_recorded(
    rules: Rules, stacks: Mapping[Seat, int], button: Seat, blinds: Blinds
) -> tuple[Hand, list[Fact]]:
    """`start` for another room's hand: any seat may have a blind, and any chip is dealt in."""
    hand = Hand.empty(rules, stacks, button)
    return _applied(hand, _and_what_follows(hand, forced_bets(hand, blinds)))


def step(hand: Hand, command: Command) -> tuple[Hand, list[Fact]]:
    """The hand after `command`, and the facts that lead there. `hand` itself never changes."""
    facts = _judge(hand, command)
    hand = hand.copy()
    return _applied(hand, _and_what_follows(hand, facts))


def opening(hand: Hand, posts: Collection[Seat] = (), short_antes: bool = False) -> Iterator[Fact]:
    """`start` for a caller with an empty hand of its own, who applies each fact as it comes.

    With `short_antes`, as in a tournament, any chip is enough to be dealt in.
    """
    return _and_what_follows(hand, forced_bets(hand, table_blinds(hand, posts, short_antes)))


def unfold(hand: Hand, command: Command) -> Iterator[Fact]:
    """`step` without the copy, for a caller who applies each fact to `hand` as it comes."""
    return _and_what_follows(hand, _judge(hand, command))


def _and_what_follows(hand: Hand, facts: list[Fact]) -> Iterator[Fact]:
    """The facts, and once they are applied, those that follow without anybody's say."""
    yield from facts
    due = hand.due
    if isinstance(due, Turn):
        return
    if returned := hand.round.unmatched(hand.live):
        yield returned
    if due is None and hand.pot:
        yield from awards(hand)


def _applied(hand: Hand, facts: Iterable[Fact]) -> tuple[Hand, list[Fact]]:
    applied = []
    for fact in facts:
        hand.apply(fact)
        applied.append(fact)
    return hand, applied


def _judge(hand: Hand, command: Command) -> list[Fact]:
    due = hand.due
    match command:
        case Act():
            if isinstance(due, Turn) and due.seat == command.seat:
                return [hand.round.judge(due, command)]
            raise IllegalMove(Fault.NOT_YOUR_TURN, f"out of turn: {_awaited(due)}")
        case DealBoard() if isinstance(due, BoardDue):
            return [BoardDealt(_new_cards(hand, command.cards, due.count))]
        case Showdown() if isinstance(due, ShowdownDue):
            holes = [command.holes.get(seat, ()) for seat in due.seats]
            if any(len(hole) != HOLE_CARDS for hole in holes):
                raise IllegalMove(Fault.WRONG_CARDS, "each player at showdown needs two cards")
            _new_cards(hand, [card for hole in holes for card in hole], HOLE_CARDS * len(holes))
            return showing(hand, due.seats, command.holes)
        case Show() if _may_show(hand, command.seat):
            return [Shown(command.seat, _new_cards(hand, command.cards, HOLE_CARDS))]
        case Muck() if isinstance(due, ShowdownDue) and command.seat in due.seats:
            return [Mucked(command.seat)]
        case RunOut() if isinstance(due, ShowdownDue) and len(hand.board) < BOARD_CARDS:
            return [BoardDealt(_new_cards(hand, command.cards, 1 if hand.board else FLOP_CARDS))]
    raise IllegalMove(Fault.NOT_DUE, f"not now: {_awaited(due)}")


def _may_show(hand: Hand, seat: Seat) -> bool:
    due = hand.due
    if due is None:
        return seat in hand.seats and seat not in hand.shown
    return isinstance(due, ShowdownDue) and seat in due.seats


def _new_cards(hand: Hand, cards: Sequence[Card], count: int) -> tuple[Card, ...]:
    if len(cards) != count:
        wanted = "1 card is" if count == 1 else f"{count} cards are"
        raise IllegalMove(Fault.WRONG_CARDS, f"{wanted} due, not {len(cards)}")
    if not _DECK.issuperset(cards):
        raise IllegalMove(Fault.WRONG_CARDS, "cards are the numbers 0 to 51")
    if len(set(cards).difference(hand.board, *hand.shown.values())) < count:
        raise IllegalMove(Fault.WRONG_CARDS, "a card is dealt twice")
    return tuple(cards)


def _awaited(due: Due | None) -> str:
    match due:
        case Turn():
            return f"seat {due.seat} is to act"
        case BoardDue():
            return "board cards are due"
        case ShowdownDue():
            return f"seat {due.seats[0]} is to show"
        case None:
            return "the hand is over"
