"""What an operator's answer means. Whatever the protocol does not name is unknown."""

import json
from typing import Any, NamedTuple

from greekholdem.history import printable
from greekholdem.runtime.errors import Reason, Refusal

ANSWER_TIMEOUT_S = 5
MAX_KEPT_CHARS = 200
MAX_BALANCE = 2**63 - 1

_REFUSALS = {
    "insufficient_funds": (Reason.INSUFFICIENT_FUNDS, "the operator's wallet holds too little"),
    "player_blocked": (Reason.PLAYER_BARRED, "the operator has blocked this player"),
    "limit_reached": (Reason.PLAYER_LIMIT_REACHED, "it would pass a limit that the operator keeps"),
    "unknown_player": (Reason.NOT_FOUND, "the operator does not know this player"),
    "rolled_back": (
        Reason.OPERATOR_UNAVAILABLE,
        "the operator's wallet did not answer in time; whatever it took goes back",
    ),
}


class Answer(NamedTuple):
    status: int  # 0 if there was none
    body: str  # or why there was none

    def __str__(self) -> str:
        text = printable(" ".join(self.body[:MAX_KEPT_CHARS].split()))
        return f"{self.status} {text}".strip() if self.status else text

    @property
    def balance(self) -> int | None:
        """Set if the call is done."""
        balance = self._field("balance") if self.status == 200 else None
        return balance if type(balance) is int and abs(balance) <= MAX_BALANCE else None

    @property
    def error(self) -> str | None:
        """Set if a debit is refused for good."""
        error = self._field("error") if self.status == 422 else None
        return error if isinstance(error, str) and error in _REFUSALS else None

    def _field(self, name: str) -> Any:
        try:
            fields = json.loads(self.body)
        except (ValueError, RecursionError):
            return None
        return fields.get(name) if isinstance(fields, dict) else None


def refusal_for(error: str) -> Refusal:
    return Refusal(*_REFUSALS[error])
