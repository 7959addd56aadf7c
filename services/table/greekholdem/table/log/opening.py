"""The first commit of a table or a tournament."""

from greekholdem.table.game.state.snapshot import take_snapshot
from greekholdem.table.game.state.table import Table
from greekholdem.table.game.state.tournament_view import progress
from greekholdem.table.lobby.listing import summary
from greekholdem.table.log.commit import Commit
from greekholdem.table.log.encoding import encode
from greekholdem.v1.events_pb2 import TableOpened
from greekholdem.v1.game_pb2 import TableConfig
from greekholdem.v1.tournament_log_pb2 import TournamentOpened


def first_commit(
    table_id: str, config: TableConfig, now_ms: int, tournament: TournamentOpened | None = None
) -> Commit:
    table = Table(table_id, config, now_ms=now_ms)
    table.emit(TableOpened(config=config))
    if tournament:
        table.emit_for_tournament(tournament)
    first = Commit(table_id, epoch=0, after_seq=0, seq=table.seq, events=encode(table.events))
    listed = progress(table.tournament, table.seq) if table.tournament else summary(table)
    first.summary, first.snapshot = listed.SerializeToString(), take_snapshot(table)
    return first
