"""What a table node counts. Events are counted once they are committed."""

import time
from collections.abc import Sequence

from prometheus_client import Counter, Gauge, Histogram

from greekholdem.table.owner.journal import Draft
from greekholdem.table.requests import Respond
from greekholdem.v1.events_pb2 import CAUSE_TIMED_OUT, HandEnded, PlayerActed
from greekholdem.v1.table_pb2 import Reply

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)

TABLES = Gauge("greekholdem_tables_owned", "Tables that this node owns.")
SEATED = Gauge("greekholdem_seated_players", "Seats taken at this node's tables.")
HELD_UP = Gauge("greekholdem_tables_held_up", "This node's tables held up by settlement.")
STALLED = Gauge("greekholdem_tables_stalled", "This node's tables that are long overdue to move.")
STREAMS = Gauge("greekholdem_streams", "Open Play and Subscribe streams.")
LOBBY_WATCHERS = Gauge("greekholdem_lobby_watchers", "Open WatchTables streams.")
FAILOVERS = Counter("greekholdem_failovers", "Tables taken over from a node whose lease lapsed.")
RELAYED = Counter("greekholdem_relayed_requests", "Requests passed on to the owning node.")
STREAM_LAG_SECONDS = Histogram(
    "greekholdem_stream_lag_seconds", "Time that a message waits for its reader.", buckets=_SECONDS
)
HANDS_PACKED = Counter("greekholdem_hands_packed", "Hands packed into segments.")
HANDS_ARCHIVED = Counter("greekholdem_hands_archived", "Hands moved to the archive.")
SLOW_READERS = Counter("greekholdem_slow_readers", "Streams cut off for reading too slowly.")
COMMIT_SECONDS = Histogram("greekholdem_commit_seconds", "Time that a group commit takes.")
_COMMIT_TABLES = Histogram(
    "greekholdem_commit_tables",
    "Tables in one group commit.",
    buckets=(1, 2, 5, 10, 20, 50, 100, 200, 500),
)

_LOADS = Counter("greekholdem_table_loads", "Tables loaded from their logs.")
_HANDS = Counter("greekholdem_hands", "Hands played to their end.")
_VOIDS = Counter("greekholdem_voided_hands", "Hands voided by an admin.")
_ACTIONS = Counter("greekholdem_actions", "Betting actions.")
_TIMEOUTS = Counter("greekholdem_action_timeouts", "Turns on which time ran out.")
_RAKE = Counter("greekholdem_rake_minor_units", "Rake kept by the house.", ["currency"])
_DROP = Counter("greekholdem_jackpot_drop_minor_units", "Rake put in the jackpot.", ["currency"])
_ACTION_SECONDS = Histogram(
    "greekholdem_action_seconds", "From a betting action to its reply.", buckets=_SECONDS
)


def timed(respond: Respond) -> Respond:
    """For a betting action that has just arrived."""
    arrived = time.perf_counter()

    def observe(reply: Reply) -> None:
        _ACTION_SECONDS.observe(time.perf_counter() - arrived)
        respond(reply)

    return observe


def count_load(currency: str) -> None:
    """A currency's series start, at zero, before its first hand."""
    _LOADS.inc()
    _RAKE.labels(currency)
    _DROP.labels(currency)


def count_commit(written: Sequence[Draft]) -> None:
    if written:
        _COMMIT_TABLES.observe(len(written))
    actions = 0
    for draft in written:
        for fact in draft.facts:
            if type(fact) is PlayerActed:
                actions += 1
                if fact.cause == CAUSE_TIMED_OUT:
                    _TIMEOUTS.inc()
            elif type(fact) is HandEnded:
                _count_hand(fact, draft.commit.currency)
    _ACTIONS.inc(actions)


def _count_hand(ended: HandEnded, currency: str) -> None:
    (_VOIDS if ended.voided else _HANDS).inc()
    if ended.rake:
        _RAKE.labels(currency).inc(ended.rake)
    if ended.jackpot_drop:
        _DROP.labels(currency).inc(ended.jackpot_drop)
