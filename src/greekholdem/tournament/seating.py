"""Who is dealt in at a tournament's table, who leaves it to balance another, and where they sit.

`playing` are the seats that were in the table's `last` lineup and still have chips. `new` are
those that have been taken since.
"""

from collections.abc import Callable, Sequence, Set

from greekholdem.engine import Lineup, Seat, next_lineup
from greekholdem.engine.rules import MIN_PLAYERS
from greekholdem.engine.seating import blind_seats, clockwise_after


def lineup(
    playing: Set[Seat], new: Set[Seat], last: Lineup | None, draw: Callable[[Sequence[Seat]], Seat]
) -> Lineup | None:
    """None while there are too few players. `draw` picks the first button."""
    if last is None or len(playing) < MIN_PLAYERS:
        return next_lineup(playing | new, frozenset(), last, draw)
    button, further, *_ = clockwise_after(playing, last.button)
    dealt = _with_button(playing, new, button)
    posts_again = dealt.big_blind == last.big_blind and dealt.big_blind in playing
    return _with_button(playing, new, further) if posts_again else dealt


def mover(playing: Set[Seat], new: Set[Seat], last: Lineup | None) -> Seat:
    """The seat that is due to post the next big blind."""
    dealt = lineup(playing, new, last, min)
    return dealt.big_blind if dealt else min(playing | new)


def seat_for_mover(
    free: Set[Seat], playing: Set[Seat], new: Set[Seat], last: Lineup | None
) -> Seat:
    """The free seat that will post the big blind soonest."""
    return min(sorted(free), key=lambda seat: hands_before_blind(seat, playing, new | {seat}, last))


def hands_before_blind(seat: Seat, playing: Set[Seat], new: Set[Seat], last: Lineup | None) -> int:
    """Before that seat's next big blind, if nobody comes or goes."""
    hands = 0
    while (last := lineup(playing, new, last, min)) and last.big_blind != seat:
        playing, new, hands = set(last.seats), new - set(last.seats), hands + 1
    return hands


def _with_button(playing: Set[Seat], new: Set[Seat], button: Seat) -> Lineup:
    """A newcomer between the button and the small blind misses the hand."""
    ring = clockwise_after(playing | new, button)
    dealt_in = ring[ring.index(clockwise_after(playing, button)[0]) :]
    return Lineup(tuple(sorted(dealt_in)), button, blind_seats(dealt_in)[1])
