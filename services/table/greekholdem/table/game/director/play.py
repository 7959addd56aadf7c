"""When each table plays a hand, and what it is told."""

from collections.abc import Collection, Iterator
from itertools import islice

from greekholdem.engine import MIN_PLAYERS
from greekholdem.table.game.director import seats
from greekholdem.table.game.state.table import Table
from greekholdem.table.game.state.tournament import KnownTable, Tournament
from greekholdem.table.game.state.tournament_view import is_hand_for_hand, level_at
from greekholdem.tournament import ids
from greekholdem.v1 import tournament_log_pb2 as log

TABLES_AT_ONCE = 2000  # looked at in one decision


def take_report(table: Table, tournament: Tournament, report: log.TableReport) -> None:
    """After the first for a hand, only who is away can be news. A copy changes nothing."""
    if not (known := tournament.tables.get(report.table)):
        return
    if known.dealing and known.dealing == report.instruction:
        table.emit_for_tournament(report)
    elif report.seq > known.reported_seq and not tournament.cancel.payment:
        told = log.AwayReported(table=report.table, seq=report.seq)
        for stack in report.stacks:
            (told.away if stack.away else told.present).append(stack.entry)
        table.emit_for_tournament(told)


def confirm(table: Table, tournament: Tournament, taken: log.TableInstruction) -> None:
    """Only what something waits for is logged. The table's next report confirms the rest."""
    known = tournament.tables.get(taken.table)
    if known and (taken.departures or taken.close) and taken in known.unconfirmed:
        table.emit_for_tournament(
            log.InstructionsConfirmed(table=taken.table, through=taken.number)
        )


def answer_for(table: Table, tournament: Tournament, given_up: Collection[str]) -> None:
    """For a table that staff have given up, as if it had voided its hand and done as told."""
    own = (name for name in sorted(given_up) if ids.tournament_of(name) == tournament.tournament_id)
    for known in filter(None, map(tournament.tables.get, map(ids.number_of, own))):
        if known.dealing:
            report = known.last_report()
            report.instruction, report.through = known.dealing, known.instructed
            report.stacks.extend(entry.stack() for entry in known.seats.values() if entry.seated_by)
            table.emit_for_tournament(report)
        elif known.unconfirmed:
            confirmed = log.InstructionsConfirmed(table=known.number, through=known.instructed)
            table.emit_for_tournament(confirmed)


def end_round(table: Table, tournament: Tournament) -> None:
    if tournament.round is not None and tournament.all_idle:
        table.emit_for_tournament(log.RoundChanged(in_round=False))


def deal(table: Table, tournament: Tournament) -> Iterator[None]:
    """Balances the tables that are between hands, and lets them play. A step is one table."""
    if tournament.paused or tournament.clock.on_break or tournament.round is not None:
        return
    if seats.is_final_table_due(tournament):
        if tournament.all_idle and not tournament.to_instruct:
            seats.draw_final_table(table, tournament)
    elif is_hand_for_hand(tournament):
        if tournament.all_idle and not tournament.to_instruct:
            _begin_round(table, tournament)
    else:
        for known in list(islice(tournament.idle.values(), TABLES_AT_ONCE)):
            if known.seats and not known.awaits_players:
                seats.balance(table, tournament, known)
                if len(known.seats) >= MIN_PLAYERS:
                    instruct(table, tournament, known, deal=True)
                    yield


def stop_tables(table: Table, tournament: Tournament) -> Iterator[None]:
    """One pass is enough, since no further hand is allowed."""
    for known in list(tournament.tables.values()):
        if known.dealing and not known.stopped:
            instruct(table, tournament, known, stop=True)
            yield


def pass_on_moves(table: Table, tournament: Tournament) -> Iterator[None]:
    """Tells each table of its departures and arrivals, and closes any that is empty."""
    while tournament.to_instruct:
        instruct(table, tournament, next(iter(tournament.to_instruct.values())))
        yield


def instruct(
    table: Table, tournament: Tournament, known: KnownTable, deal: bool = False, stop: bool = False
) -> None:
    told = log.TableInstruction(
        table=known.number,
        number=known.instructed + 1,
        departures=known.departures,
        stop=stop,
        close=not known.seats,
    )
    for entry in known.arrivals():
        told.arrivals.add(seat=entry.seat, player_id=entry.player_id, stack=entry.stack())
    if deal:
        level = level_at(tournament, tournament.clock.level)
        told.level = tournament.clock.level
        told.small_blind, told.ante = level.small_blind, level.ante
    table.emit_for_tournament(told)


def _begin_round(table: Table, tournament: Tournament) -> None:
    """Unless players must move first. All tables are told in one commit, so that none misses it."""
    for known in list(tournament.idle.values()):
        if known.seats:
            seats.balance(table, tournament, known)
    if not tournament.moving:
        table.emit_for_tournament(log.RoundChanged(in_round=True))
        for known in list(tournament.idle.values()):
            if len(known.seats) >= MIN_PLAYERS:
                instruct(table, tournament, known, deal=True)
