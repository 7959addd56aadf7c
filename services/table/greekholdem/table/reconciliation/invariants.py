"""What must hold across a tournament and its tables, all as they were at one moment."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from greekholdem.money import money
from greekholdem.table.game.state.table import Table
from greekholdem.table.game.state.tournament import Tournament
from greekholdem.v1.tournament_terms_pb2 import CANCEL_PAYMENT_REFUND


def broken(tournament: Tournament, tables: Mapping[int, Table]) -> Iterator[str]:
    """`tables` has each of `tournament.tables` that has opened, by its number."""
    yield from _seats(tournament, tables)
    if tournament.cancel.payment != CANCEL_PAYMENT_REFUND:  # A refund voids chips and places.
        yield from _chips(tournament, tables)
        yield from _places(tournament)


def _seats(tournament: Tournament, tables: Mapping[int, Table]) -> Iterator[str]:
    seated_at: dict[str, list[int]] = defaultdict(list)
    for number, table in tables.items():
        for seat in table.seats.values():
            seated_at[seat.player_id].append(number)
            entry = tournament.entries.get(seat.sitting)
            if not entry or entry.place:  # It stays seated until its table hears of the end.
                continue
            if number not in (entry.table, entry.from_table) or entry.player_id != seat.player_id:
                yield f"entry {entry.number} sits at table {number}, where it was not sent"
    for player_id, numbers in seated_at.items():
        if len(numbers) > 1:
            yield f"{player_id} sits twice, at tables {' and '.join(map(str, sorted(numbers)))}"


def _chips(tournament: Tournament, tables: Mapping[int, Table]) -> Iterator[str]:
    """A table counts for whoever it has seated. The director counts for those on their way."""
    seats = [seat for table in tables.values() for seat in table.seats.values()]
    counted, chips = {seat.sitting for seat in seats}, sum(seat.stack for seat in seats)
    for entry in tournament.entries.values():
        table = tables.get(entry.table)
        # If it has arrived and has no seat, it is out, in a hand that is yet to be reported.
        arrived = table and 0 < entry.seated_by <= table.instructions.through
        if not arrived and entry.number not in counted:
            chips += entry.chips
    due = len(tournament.entries) * tournament.config.starting_stack
    if chips != due:
        yield f"{money(chips, '')} are in play, but its entries were given {money(due, '')}"


def _places(tournament: Tournament) -> Iterator[str]:
    """They are given from the last up, and a tie covers as many as share it."""
    sharers = Counter(entry.place for entry in tournament.entries.values())
    if (unplaced := sharers.pop(0, 0)) and tournament.ended_at_ms:
        yield f"it has ended, and entries without a place number {unplaced}"
    free = len(tournament.entries)
    for place, count in sorted(sharers.items(), reverse=True):
        last = place + count - 1
        if last > free:
            yield f"place {last} is given twice, or is beyond the field"
        elif last < free and not (unplaced and tournament.cancel.payment):  # That pays first first.
            yield f"place {free} is given to nobody"
        free = place - 1
