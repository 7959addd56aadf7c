"""What a decision asks of the world, as values. None takes place before the decision's commit.

The decision's events go with them. Those wait in `Table.emitted`, where they are encoded once.
"""

from dataclasses import dataclass
from enum import Enum, auto
from typing import TypeAlias

from greekholdem.internal.v1.dealer_pb2 import Step
from greekholdem.internal.v1.ledger_pb2 import BuyIn
from greekholdem.internal.v1.table_storage_pb2 import PreActions, Snapshot
from greekholdem.internal.v1.tournament_pb2 import Seating, TournamentRequest
from greekholdem.runtime.errors import Refusal
from greekholdem.table.game.waits import Wait
from greekholdem.v1.events_pb2 import BuyInRequested
from greekholdem.v1.game_pb2 import TableConfig
from greekholdem.v1.staff_pb2 import StaffAction
from greekholdem.v1.table_pb2 import Reply
from greekholdem.v1.tournament_log_pb2 import EntryRequested
from greekholdem.v1.tournament_pb2 import TournamentEntry, TournamentProgress


class Kept(Enum):
    """Where a reply is stored, for the retries of its request."""

    IN_LOG = auto()  # for an action or a reveal that applied: its reply is only a place there
    IN_ANSWERS = auto()
    NOWHERE = auto()


@dataclass(slots=True)
class SendReply:
    key: bytes
    fingerprint: bytes
    reply: Reply
    kept: Kept


@dataclass(slots=True)
class Store:
    """Written by the commit itself, beside the log."""

    record: Snapshot | PreActions | StaffAction | TournamentProgress | TournamentEntry | Seating


@dataclass(slots=True)
class StartTimer:
    """For a player's clock or a pause. It is void once the table waits for something else."""

    wait: Wait


@dataclass(slots=True)
class AskDealer:
    """Void in the same way."""

    wait: Wait
    step: Step
    after: Refusal | None = None  # if the dealer has just refused this step


@dataclass(slots=True)
class RecallCards:
    """Asks the dealer for a finished hand's hole cards, which a new owner lacks."""

    hand: int


@dataclass(slots=True)
class AskWallet:
    intent: BuyInRequested | EntryRequested
    buy_in: BuyIn


@dataclass(slots=True)
class Send:
    """Between a tournament's director and one of its tables. It is sent until it is taken."""

    request: TournamentRequest
    opens: TableConfig | None = None  # if that table may not exist yet


@dataclass(slots=True)
class Continue:
    """There is more to do than one commit should carry."""


Effect: TypeAlias = (
    SendReply | Store | StartTimer | AskDealer | RecallCards | AskWallet | Send | Continue
)
