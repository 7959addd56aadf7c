"""When a failing table is set aside, for how long, and what its callers are told.

A failure is one that is the table's own: its log cannot be read, the database refuses its commit
or keeps its rows locked, or a decision raises. An outage is none.
"""

from greekholdem.internal.v1.tournament_pb2 import TournamentRequest
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.ports import Failure
from greekholdem.table.requests import Request
from greekholdem.tournament import ids
from greekholdem.v1.game_pb2 import TABLE_STATUS_CLOSED, TABLE_STATUS_HALTED
from greekholdem.v1.lobby_pb2 import TableSummary
from greekholdem.v1.table_pb2 import SitRequest, TopUpRequest

FAILURES_TO_QUARANTINE = 3  # Damage counts as this many at once.
FIRST_BACK_OFF_S = 1
MAX_BACK_OFF_S = 60
PROBATION_MS = 2000  # for a table with no hand in play. One with a hand must commit its end.


def count_failure(earlier: int, failure: Failure) -> int:
    return max(earlier + 1, FAILURES_TO_QUARANTINE if failure.damaged else 0)


def back_off_s(failures: int) -> int:
    beyond = failures - FAILURES_TO_QUARANTINE
    return 0 if beyond < 0 else min(FIRST_BACK_OFF_S << min(beyond, 16), MAX_BACK_OFF_S)


def as_listed(table: TableSummary, quarantined: bool, paid_out: bool) -> TableSummary:
    """The table could not commit its own change of status, so the lobby makes it."""
    if paid_out:
        table.status, table.players, table.waiting, table.free_seats = TABLE_STATUS_CLOSED, 0, 0, 0
    elif quarantined and table.status != TABLE_STATUS_CLOSED:
        table.status, table.free_seats = TABLE_STATUS_HALTED, 0
    return table


def refusal(request: Request, failure: Failure) -> Refusal:
    """An earlier try of a purchase or a move may have applied, so those get no final answer."""
    problem = f"table {request.message.table_id} is in quarantine"
    if failure.damaged and not (request.hand or _is_purchase(request)):
        remedy = "pay it out" if ids.is_cash(request.message.table_id) else "restore it"
        return Refusal(Reason.TABLE_CLOSED, f"{problem}: its log is damaged; staff can {remedy}")
    return Refusal(Reason.UNAVAILABLE, f"{problem}, and its money is safe; ask again later")


def _is_purchase(request: Request) -> bool:
    if isinstance(request.message, TournamentRequest):
        return request.message.HasField("register")
    return isinstance(request.message, SitRequest | TopUpRequest)
