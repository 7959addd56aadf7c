"""What a table node counts. Events are counted once they are committed."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from prometheus_client import Counter, Gauge, Histogram

from greekholdem.table.owner.journal import Draft
from greekholdem.table.requests import Respond
from greekholdem.v1.events_pb2 import CAUSE_TIMED_OUT, HandEnded, PlayerActed
from greekholdem.v1.table_pb2 import Reply
from greekholdem.v1.tournament_log_pb2 import EntryUnseated, TournamentEvent

STUCK_AFTER_S = 60

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)

TABLES = Gauge("greekholdem_tables_owned", "Tables that this node owns.")
SEATED = Gauge("greekholdem_seated_players", "Seats taken at this node's tables.")
HELD_UP = Gauge("greekholdem_tables_held_up", "This node's tables held up by settlement.")
STALLED = Gauge("greekholdem_tables_stalled", "This node's tables that are long overdue to move.")
STREAMS = Gauge("greekholdem_streams", "Open Play and Subscribe streams.")
LOBBY_WATCHERS = Gauge("greekholdem_lobby_watchers", "Open WatchTables streams.")
TOURNAMENTS = Gauge("greekholdem_tournaments", "Tournaments that this node directs.", ["status"])
TOURNAMENT_PLAYERS = Gauge("greekholdem_tournament_players", "Their entries that are not out.")
STUCK_TOURNAMENTS = Gauge("greekholdem_tournaments_stuck", "Those that cannot start, deal or end.")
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
_ENTRIES = Counter("greekholdem_tournament_entries", "Entries into tournaments.")
_MOVES = Counter("greekholdem_tournament_moves", "Players moved between a tournament's tables.")
_PLACES = Counter("greekholdem_tournament_places", "Entries given their places.")
_ENDED = Counter("greekholdem_tournaments_ended", "Tournaments played out or cancelled.")
_OVERDUE = Gauge(
    "greekholdem_tournament_messages_overdue",
    "Instructions and reports that have long waited for a table or a director to take them.",
)
_ACTION_SECONDS = Histogram(
    "greekholdem_action_seconds", "From a betting action to its reply.", buckets=_SECONDS
)

_sent_at: dict[object, float] = {}  # It is copied to be read, for another thread does that.
_OVERDUE.set_function(
    lambda: sum(time.monotonic() - at > STUCK_AFTER_S for at in list(_sent_at.values()))
)


@contextmanager
def delivering() -> Iterator[None]:
    """For a message between a tournament's director and one of its tables."""
    key = object()
    _sent_at[key] = time.monotonic()
    try:
        yield
    finally:
        del _sent_at[key]


def timed(respond: Respond) -> Respond:
    """For a betting action that has just arrived."""
    arrived = time.perf_counter()

    def observe(reply: Reply) -> None:
        _ACTION_SECONDS.observe(time.perf_counter() - arrived)
        respond(reply)

    return observe


def count_load(currency: str) -> None:
    """A currency's series start, at zero, before its first hand. Chips have none."""
    _LOADS.inc()
    if currency:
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
            elif type(fact) is TournamentEvent:
                _count_for_tournament(fact)
            elif type(fact) is EntryUnseated and fact.to_table_id:
                _MOVES.inc()
    _ACTIONS.inc(actions)


def _count_for_tournament(event: TournamentEvent) -> None:
    match event.WhichOneof("fact"):
        case "entry_resolved" if event.entry_resolved.paid:
            _ENTRIES.inc()
        case "entry_placed":
            _PLACES.inc()
        case "ended":
            _ENDED.inc()


def _count_hand(ended: HandEnded, currency: str) -> None:
    (_VOIDS if ended.voided else _HANDS).inc()
    if ended.rake:
        _RAKE.labels(currency).inc(ended.rake)
    if ended.jackpot_drop:
        _DROP.labels(currency).inc(ended.jackpot_drop)
