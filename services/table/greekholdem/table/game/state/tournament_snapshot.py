"""A tournament, in its stored form."""

from collections import deque

from greekholdem.internal.v1 import tournament_pb2 as pb
from greekholdem.table.game.state.tournament import Entry, KnownTable, Tournament
from greekholdem.table.game.state.tournament_view import progress
from greekholdem.v1.tournament_log_pb2 import CancelBegan


def store_tournament(tournament: Tournament, stored: pb.StoredTournament) -> None:
    """It fills `stored` in place, since a copy of a large field takes long."""
    stored.MergeFrom(
        pb.StoredTournament(
            opened=tournament.opened,
            progress=progress(tournament, seq=0),
            intents=tournament.intents.values(),
            tables=map(_store_table, tournament.tables.values()),
            knockouts=[pb.StoredKnockout(stacks=each) for each in tournament.knockouts],
            round=None if tournament.round is None else pb.StoredKnockout(stacks=tournament.round),
            fixed=tournament.fixed,
            last_table=tournament.last_table,
            last_draw=tournament.last_draw,
            last_ms=tournament.last_ms,
        )
    )
    for entry in tournament.entries.values():
        stored.entries.add(
            stack=entry.stack(),
            player_id=entry.player_id,
            status=entry.status,
            table=entry.table,
            seat=entry.seat,
            seated_by=entry.seated_by,
            from_table=entry.from_table,
            place=entry.place,
            prize=entry.prize,
            re_entries=entry.re_entries,
        )


def restore_tournament(
    tournament_id: str, stored: pb.StoredTournament, last_entry: int
) -> Tournament:
    shown = stored.progress
    tournament = Tournament(
        tournament_id,
        stored.opened,
        status=shown.status,
        registration_open=shown.registration_open,
        paused=shown.paused,
        clock=shown.clock,
        cancel=CancelBegan(payment=shown.cancel_payment, reason=shown.cancel_reason),
        intents={intent.entry: intent for intent in stored.intents},
        tables={table.table: _restore_table(table) for table in stored.tables},
        knockouts=deque(dict(each.stacks) for each in stored.knockouts),
        round=dict(stored.round.stacks) if stored.HasField("round") else None,
        last_entry=last_entry,
        last_table=stored.last_table,
        last_draw=stored.last_draw,
        moves=shown.moves,
        started_at_ms=shown.started_at_ms,
        ended_at_ms=shown.ended_at_ms,
        last_ms=stored.last_ms,
        applicants={intent.player_id for intent in stored.intents},
    )
    if stored.HasField("fixed"):
        tournament.fix(stored.fixed)
    for entry in map(_restore_entry, stored.entries):
        tournament.index(entry)
        if entry.table:
            tournament.take_seat(entry)
    for table in tournament.tables.values():
        if table.departures or not (table.seats or table.closed):
            tournament.to_instruct[table.number] = table
    return tournament


def _restore_entry(stored: pb.StoredEntry) -> Entry:
    entry = Entry(stored.stack.entry, stored.player_id, 0, 0, stored.re_entries, stored.status)
    entry.take(stored.stack)
    entry.table, entry.seat, entry.seated_by = stored.table, stored.seat, stored.seated_by
    entry.from_table, entry.place, entry.prize = stored.from_table, stored.place, stored.prize
    return entry


def _store_table(table: KnownTable) -> pb.StoredTournamentTable:
    return pb.StoredTournamentTable(
        table=table.number,
        instructed=table.instructed,
        unconfirmed=table.unconfirmed,
        dealing=table.dealing,
        departures=table.departures,
        stopped=table.stopped,
        closed=table.closed,
        report=table.last_report(),
    )


def _restore_table(stored: pb.StoredTournamentTable) -> KnownTable:
    table = KnownTable(
        stored.table,
        instructed=stored.instructed,
        unconfirmed=list(stored.unconfirmed),
        dealing=stored.dealing,
        departures=list(stored.departures),
        stopped=stored.stopped,
        closed=stored.closed,
    )
    table.take_lineup(stored.report)
    return table
