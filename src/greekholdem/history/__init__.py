"""Hand histories: writing and telling a played hand, and replaying PHH files on the engine."""

from greekholdem.history.errors import HistoryError
from greekholdem.history.played import PlayedHand
from greekholdem.history.replaying import Replayed, replay_file
from greekholdem.history.telling import tell
from greekholdem.history.text import printable
from greekholdem.history.writing import to_phh, to_phhs

__all__ = [
    "HistoryError",
    "PlayedHand",
    "Replayed",
    "printable",
    "replay_file",
    "tell",
    "to_phh",
    "to_phhs",
]
