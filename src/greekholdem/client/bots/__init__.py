"""Bots. They use the SDK alone, as any operator's client would."""

from greekholdem.client.bots.card_room import CardRoom
from greekholdem.client.bots.house_bots import run_house_bots
from greekholdem.client.bots.house_sit_and_go import run_house_sit_and_go
from greekholdem.client.bots.run import Plan, play
from greekholdem.client.bots.tally import Highlight, Tally, TournamentTally
from greekholdem.client.bots.tournament_run import play_tournament

__all__ = [
    "CardRoom",
    "Highlight",
    "Plan",
    "Tally",
    "TournamentTally",
    "play",
    "play_tournament",
    "run_house_bots",
    "run_house_sit_and_go",
]
