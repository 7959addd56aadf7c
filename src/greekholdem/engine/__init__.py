"""The rules of Greek Hold'em as pure functions: no I/O, no clock and no randomness.

`start` begins a hand and `step` moves it on. Each returns the new `Hand` and the facts that led
to it; `Hand.due` says what must come next. `Hand.empty` and `Hand.apply` rebuild a hand from facts.
"""

from greekholdem.engine.cards import Card, card_text, parse_card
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
from greekholdem.engine.facts import (
    Acted,
    AntePosted,
    BetReturned,
    BlindPosted,
    BoardDealt,
    Fact,
    Move,
    Mucked,
    PotAwarded,
    Shown,
)
from greekholdem.engine.hand import Hand
from greekholdem.engine.play import start, step
from greekholdem.engine.ranking import Category, best_five, category_of, greek_rank, texas_rank
from greekholdem.engine.rules import MAX_PLAYERS, MIN_PLAYERS, Game, Rules, Seat, Structure
from greekholdem.engine.seating import Lineup, missed_blinds, next_lineup
from greekholdem.engine.showdown import rank_in

__all__ = [
    "MAX_PLAYERS",
    "MIN_PLAYERS",
    "Act",
    "Acted",
    "AntePosted",
    "BetReturned",
    "BlindPosted",
    "BoardDealt",
    "BoardDue",
    "Card",
    "Category",
    "Command",
    "DealBoard",
    "Due",
    "Fact",
    "Fault",
    "Game",
    "Hand",
    "IllegalMove",
    "Lineup",
    "Move",
    "Muck",
    "Mucked",
    "PotAwarded",
    "Rules",
    "RunOut",
    "Seat",
    "Show",
    "Showdown",
    "ShowdownDue",
    "Shown",
    "Structure",
    "Turn",
    "best_five",
    "card_text",
    "category_of",
    "greek_rank",
    "missed_blinds",
    "next_lineup",
    "parse_card",
    "rank_in",
    "start",
    "step",
    "texas_rank",
]
