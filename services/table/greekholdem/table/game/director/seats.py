"""Who sits where: the draws, and the moves that keep the tables even."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

from greekholdem.table.game.state.table import Table
from greekholdem.table.game.state.tournament import Entry, KnownTable, Tournament
from greekholdem.tournament import draws, seating, separation
from greekholdem.tournament.balancing import MAX_TABLES_OFFERED, table_sizes
from greekholdem.v1.tournament_log_pb2 import EntryMoved
from greekholdem.v1.tournament_terms_pb2 import SeatDraw, SeatSwap

Chair = tuple[int, int]  # a table, and a seat at it


def seat_entrants(table: Table, tournament: Tournament) -> None:
    """The whole field at the start. After that each draws among the shortest tables' seats."""
    seats = tournament.config.seats
    if not tournament.last_table:
        sizes = enumerate(table_sizes(len(tournament.unseated), seats), 1)
        offered = [(number, seat) for number, size in sizes for seat in range(1, size + 1)]
        _draw(table, tournament, tournament.unseated.values(), offered)
    for entry in list(tournament.unseated.values()):
        numbers = tournament.sizes.offered_to_late_entry() or [tournament.last_table + 1]
        offered = [(number, seat) for number in numbers for seat in _free(tournament, number)]
        _draw(table, tournament, [entry], offered)


def is_final_table_due(tournament: Tournament) -> bool:
    fits = tournament.remaining <= tournament.config.seats
    return fits and len(tournament.sizes) > 1 and not tournament.registration_open


def draw_final_table(table: Table, tournament: Tournament) -> None:
    """Everyone moves, to a new table. No hand may be in play."""
    entries = [entry for known in tournament.idle.values() for entry in known.seats.values()]
    number = tournament.last_table + 1
    _draw(table, tournament, entries, [(number, seat) for seat in _free(tournament, number)])


def balance(table: Table, tournament: Tournament, known: KnownTable) -> None:
    """Breaks a table that is between hands, or has it give up those whom it has too many."""
    if not all(entry.seated_by for entry in known.seats.values()):
        return
    if tournament.sizes.to_break():
        takers = sorted(Counter(tournament.sizes.takers_of(known.number)).items())
        offered = [(to, seat) for to, count in takers for seat in _free(tournament, to)[:count]]
        _draw(table, tournament, known.seats.values(), offered)
        return
    if table.links:
        _separate(table, tournament, known)
    while taker := tournament.sizes.taker(known.number):
        due = seating.mover(*_playing_and_new(known), known.lineup)
        in_turn = [known.seats[seat] for seat in sorted(known.seats, key=lambda s: (s < due, s))]
        free_to_go = (e for e in in_turn if not _meets_partner(table, tournament, e, taker))
        _move(table, tournament, next(free_to_go, in_turn[0]), taker)


def _separate(table: Table, tournament: Tournament, known: KnownTable) -> None:
    """Of two linked players, one goes to a free seat elsewhere. Balancing then evens the tables.

    A table with a new arrival plays a hand first, so that moves can never hold up play.
    """
    if any(entry.seated_by > known.reported_through for entry in known.seats.values()):
        return
    for entry in sorted(known.seats.values(), key=lambda entry: entry.number, reverse=True):
        if _meets_partner(table, tournament, entry, known.number):
            for taker in islice(tournament.sizes.with_free_seats(), MAX_TABLES_OFFERED):
                if _would_part(table, tournament, entry, tournament.tables[taker]):
                    _move(table, tournament, entry, taker)
                    break


def _would_part(table: Table, tournament: Tournament, entry: Entry, taker: KnownTable) -> bool:
    """Not if the move has to be evened, and whoever came back would meet a partner."""
    if _meets_partner(table, tournament, entry, taker.number):
        return False
    return tournament.sizes.size_of(taker.number) < tournament.sizes.size_of(entry.table) or any(
        not _meets_partner(table, tournament, other, entry.table) for other in taker.seats.values()
    )


def _partners(table: Table, tournament: Tournament, entry: Entry) -> list[Entry]:
    linked = table.links.partners(entry.player_id)
    return [tournament.latest[each] for each in sorted(linked) if each in tournament.latest]


def _meets_partner(table: Table, tournament: Tournament, entry: Entry, at_table: int) -> bool:
    return any(partner.table == at_table for partner in _partners(table, tournament, entry))


def _move(table: Table, tournament: Tournament, entry: Entry, taker: int) -> None:
    seat = _seat_for_mover(tournament, tournament.tables[taker])
    table.emit_for_tournament(EntryMoved(entry=entry.number, table=taker, seat=seat))


def _seat_for_mover(tournament: Tournament, taker: KnownTable) -> int:
    (playing, new), last = _playing_and_new(taker), taker.lineup
    if taker.dealing and last and (in_play := seating.lineup(playing, new, last, min)):
        playing, new, last = set(in_play.seats), new - set(in_play.seats), in_play
    return seating.seat_for_mover(set(_free(tournament, taker.number)), playing, new, last)


def _playing_and_new(known: KnownTable) -> tuple[set[int], set[int]]:
    dealt = known.lineup.seats if known.lineup else ()
    playing = {
        seat
        for seat, entry in known.seats.items()
        if seat in dealt and 0 < entry.seated_by <= known.reported_through
    }
    return playing, known.seats.keys() - playing


def _free(tournament: Tournament, number: int) -> list[int]:
    taken = tournament.tables[number].seats if number in tournament.tables else ()
    return [seat for seat in range(1, tournament.config.seats + 1) if seat not in taken]


def _draw(
    table: Table, tournament: Tournament, entries: Iterable[Entry], offered: list[Chair]
) -> None:
    number, drawing = tournament.last_draw + 1, sorted(entry.number for entry in entries)
    order = draws.draw(tournament.opened.seat_seed.seed, number, offered, len(offered))
    swaps = _swaps(table, tournament, drawing, order) if table.links else []
    drawn = separation.swapped(order, swaps)[: len(drawing)]
    draw = SeatDraw(
        number=number,
        entries=drawing,
        offered_tables=[at for at, _ in offered],
        offered_seats=[seat for _, seat in offered],
        tables=[at for at, _ in drawn],
        seats=[seat for _, seat in drawn],
        swaps=[SeatSwap(first=first, second=second) for first, second in swaps],
    )
    table.emit_for_tournament(draw)


def _swaps(
    table: Table, tournament: Tournament, drawing: list[int], order: list[Chair]
) -> list[tuple[int, int]]:
    linked = {
        n: its for n in drawing if (its := _partners(table, tournament, tournament.entries[n]))
    }
    seated = {each.number: each.table for its in linked.values() for each in its}
    for number in drawing:
        seated.pop(number, None)
    partners = {number: {each.number for each in its} for number, its in linked.items()}
    return separation.swaps([at for at, _ in order], drawing, partners, seated)
