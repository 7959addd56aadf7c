"""What may be said, by whom and how often, and what a reader is shown."""

import re
from collections.abc import Collection, Sequence

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import check_text
from greekholdem.table.game.state.table import Table
from greekholdem.v1.chat_pb2 import ChatMessage, WatchChatResponse

MAX_TEXT_CHARS = 200
MAX_MESSAGES_IN_A_PERIOD = 5
PERIOD_MS = 10_000
MESSAGES_SHOWN = 50
OLDEST_SHOWN_MS = 3_600_000  # before the watch began

# These turn round the text after them, which could make a line seem to be another player's.
_DIRECTION_CONTROLS = re.compile("[\u202a-\u202e\u2066-\u2069]")


def check_message(text: str) -> str:
    if not check_text("text", text := text.strip(), MAX_TEXT_CHARS):
        raise Refusal(Reason.INVALID_FIELD, "text is required")
    if _DIRECTION_CONTROLS.search(text):
        raise Refusal(Reason.INVALID_FIELD, "text contains a control character")
    return text


def author_at(table: Table, player_id: str) -> str:
    """What the table calls the player. Onlookers may not speak, since they could advise."""
    if not table.find_seat(name := table.name_of(player_id)):
        raise Refusal(Reason.NOT_SEATED, "only a player with a seat can chat at this table")
    return name


class Shown:
    """The messages that one watcher has."""

    def __init__(self, began_ms: int) -> None:
        self._since_ms = began_ms - OLDEST_SHOWN_MS
        self._ids: set[int] = set()

    def change_to(self, latest: Sequence[ChatMessage], muted: Collection[str]) -> WatchChatResponse:
        due = [
            each for each in latest if each.time_ms >= self._since_ms and each.author not in muted
        ]
        before, self._ids = self._ids, {each.message_id for each in due}
        return WatchChatResponse(
            messages=[each for each in due if each.message_id not in before],
            removed_message_ids=sorted(before - self._ids),
        )
