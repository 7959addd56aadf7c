"""The one place that knows every format."""

from greekholdem.table.game.cash.format import CashGame
from greekholdem.table.game.director.format import Director
from greekholdem.table.game.format import Format
from greekholdem.table.game.state.table import Table
from greekholdem.table.game.tournament.format import TournamentGame


def format_of(table: Table) -> Format:
    if table.tournament:
        return Director(table.tournament)
    return TournamentGame() if table.config.HasField("tournament") else CashGame()
