"""What a table node counts. Events are counted once they are committed."""

from collections.abc import Iterable

from prometheus_client import Counter, Gauge, Histogram

from greekholdem.v1.events_pb2 import CAUSE_TIMED_OUT, Event

TABLES = Gauge("greekholdem_tables_owned", "Tables that this node owns.")
SEATED = Gauge("greekholdem_seated_players", "Seats taken at this node's tables.")
STOPPED = Gauge("greekholdem_tables_stopped", "This node's tables held up by settlement.")
STREAMS = Gauge("greekholdem_streams", "Open Play and Subscribe streams.")
LOADS = Counter("greekholdem_table_loads", "Tables loaded from their logs.")
SLOW_READERS = Counter("greekholdem_slow_readers", "Streams cut off for reading too slowly.")
COMMIT_SECONDS = Histogram("greekholdem_commit_seconds", "Time that a group commit takes.")
COMMIT_TABLES = Histogram(
    "greekholdem_commit_tables",
    "Tables in one group commit.",
    buckets=(1, 2, 5, 10, 20, 50, 100, 200, 500),
)

_HANDS = Counter("greekholdem_hands", "Hands played to their end.")
_VOIDS = Counter("greekholdem_voided_hands", "Hands voided by an admin.")
_ACTIONS = Counter("greekholdem_actions", "Betting actions.")
_TIMEOUTS = Counter("greekholdem_action_timeouts", "Turns on which time ran out.")


def count(events: Iterable[Event]) -> None:
    for event in events:
        kind = event.WhichOneof("fact")
        if kind == "player_acted":
            _ACTIONS.inc()
            if event.player_acted.cause == CAUSE_TIMED_OUT:
                _TIMEOUTS.inc()
        elif kind == "hand_ended":
            (_VOIDS if event.hand_ended.voided else _HANDS).inc()
