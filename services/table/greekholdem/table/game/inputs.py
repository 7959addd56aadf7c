"""Everything that can make a table decide, besides a client's `Request`."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from greekholdem.internal.v1.dealer_pb2 import StepResult
from greekholdem.internal.v1.ledger_pb2 import BuyInResult
from greekholdem.internal.v1.tournament_pb2 import TournamentRequest
from greekholdem.runtime.errors import Refusal
from greekholdem.table.requests import Request
from greekholdem.v1.dealing_pb2 import HoleCards
from greekholdem.v1.events_pb2 import BuyInRequested
from greekholdem.v1.game_pb2 import TableConfig, TableStatus
from greekholdem.v1.room_pb2 import Site
from greekholdem.v1.tournament_log_pb2 import EntryRequested


class Loaded(NamedTuple):
    """A new owner's first input."""


class Tick(NamedTuple):
    """Time has passed, or a player's restrictions have changed."""


class PauseEnded(NamedTuple):
    """The pause between hands is over."""


class ClockRanOut(NamedTuple):
    connected: bool  # whether the player to act has a stream on this table


class ClockRestarted(NamedTuple):
    """A clock ran out during an outage of ours, and does not count."""


class DealerAnswered(NamedTuple):
    result: StepResult


class DealerRefused(NamedTuple):
    refusal: Refusal


class CardsRecalled(NamedTuple):
    hand: int
    cards: Sequence[HoleCards]


class WalletAnswered(NamedTuple):
    intent: BuyInRequested | EntryRequested
    result: BuyInResult


class SiteChanged(NamedTuple):
    site: Site


class OutboxChecked(NamedTuple):
    status: TableStatus.ValueType  # open, backlogged or halted


class TemplateChanged(NamedTuple):
    config: TableConfig | None  # None if the table no longer follows it, and closes once empty


class NotNeeded(NamedTuple):
    """It may close if it is deserted, as when its template has enough free seats without it."""

    empty_for_ms: int = 0  # 0 for a template's usual wait


class PlayerAbsent(NamedTuple):
    """A player who waits alone has had no stream for too long."""

    player_id: str


class Delivered(NamedTuple):
    """Its table has committed what a `Send` brought."""

    request: TournamentRequest


class Continued(NamedTuple):
    """The commit before a `Continue` is done."""


class OutageChecked(NamedTuple):
    """A director's regular input, by which it also knows that time has passed."""

    outage: bool
    given_up: frozenset[str] = frozenset()  # tables that staff have closed, and that never answer


Input: TypeAlias = (
    Request
    | Loaded
    | Tick
    | PauseEnded
    | ClockRanOut
    | ClockRestarted
    | DealerAnswered
    | DealerRefused
    | CardsRecalled
    | WalletAnswered
    | SiteChanged
    | OutboxChecked
    | TemplateChanged
    | NotNeeded
    | PlayerAbsent
    | Delivered
    | Continued
    | OutageChecked
)
