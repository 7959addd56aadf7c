"""What one table writes in one commit."""

import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from greekholdem.internal.v1.ledger_pb2 import Attribution
from greekholdem.internal.v1.table_storage_pb2 import OutboxEntry, PreActions, Snapshot
from greekholdem.internal.v1.tournament_pb2 import Seating
from greekholdem.table.game.state.identities import Identity
from greekholdem.table.requests import FINGERPRINT_BYTES, KEY_BYTES
from greekholdem.v1 import events_pb2 as ev
from greekholdem.v1.staff_pb2 import StaffAction
from greekholdem.v1.table_pb2 import Reply
from greekholdem.v1.tournament_pb2 import TournamentEntry

# An action or a reveal that applies always adds to the log, and its answer is only a place there.
# So that answer is packed into the log's own row, and costs neither a row nor an index entry.
ACK = struct.Struct(f">{KEY_BYTES}s{FINGERPRINT_BYTES}sQ")


@dataclass(slots=True)
class Answer:
    key: bytes
    fingerprint: bytes
    reply: Reply


@dataclass(slots=True)
class Standings:
    """What has changed in a tournament, so that no reader has to load its director."""

    entries: dict[int, TournamentEntry] = field(default_factory=dict)
    seatings: dict[int, Seating] = field(default_factory=dict)


@dataclass(slots=True)
class Roster:
    """Who sits or waits at a cash table, by their own ids. It is no part of the public log."""

    player_ids: list[str]
    ended_reservations: list[str] = field(default_factory=list)  # of these players
    new_identities: list[Identity] = field(default_factory=list)
    waiter_ids: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Commit:
    """One table's part. With no events it still proves that its sender owns the table."""

    table_id: str
    epoch: int
    after_seq: int
    seq: int = 0
    currency: str = ""  # if any money moves
    closed: bool = False
    summary: bytes | None = None  # if it has changed. A director's is a `TournamentProgress`.
    events: bytes = b""
    acks: bytes = b""
    money: bool = False
    answers: tuple[Answer, ...] = ()
    outbox: tuple[OutboxEntry, ...] = ()
    attributions: tuple[tuple[int, Attribution], ...] = ()  # each after its settlement's number
    hand_ends: tuple[ev.Event, ...] = ()
    snapshot: Snapshot | None = None
    pre_actions: PreActions | None = None
    staff_actions: tuple[StaffAction, ...] = ()
    standings: Standings | None = None  # a director's
    roster: Roster | None = None  # if it has changed
    identities: Mapping[str, Identity] | None = None  # for the aliases in `hand_ends`

    def player_of(self, name: str) -> str:
        return self.identities[name].player_id if self.identities else name

    def attribution_of(self, settlement: int) -> bytes:
        return b"".join(
            told.SerializeToString() for n, told in self.attributions if n == settlement
        )


def unpack_acks(acks: bytes) -> Iterator[Answer]:
    for key, fingerprint, seq in ACK.iter_unpack(acks):
        yield Answer(key, fingerprint, Reply(seq=seq))
