"""Bots. They use the SDK alone, as any operator's client would."""

from greekholdem.client.bots.company import keep_company
from greekholdem.client.bots.run import Plan, play
from greekholdem.client.bots.tally import Highlight, Tally
from greekholdem.client.bots.venue import Venue

__all__ = ["Highlight", "Plan", "Tally", "Venue", "keep_company", "play"]
