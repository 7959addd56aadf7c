"""A run of one table's deals, as they are packed and archived. The decks stay encrypted."""

import zlib
from collections.abc import Iterable, Mapping
from typing import Any

from greekholdem.dealer.attempts import StoredAttempt, attempt_from_row
from greekholdem.internal.v1.segments_pb2 import ArchivedAttempt, DealSegment
from greekholdem.runtime.errors import Reason, Refusal

VERSION = 1

_OPTIONAL = [field.name for field in ArchivedAttempt.DESCRIPTOR.fields if field.has_presence]


def pack(rows: Iterable[Mapping[str, Any]]) -> bytes:
    segment = DealSegment(version=VERSION, attempts=(ArchivedAttempt(**row) for row in rows))
    body = zlib.compress(segment.SerializeToString())
    if DealSegment.FromString(zlib.decompress(body)) != segment:
        raise RuntimeError("a segment does not read back as it was packed")
    return body


def unpack(table_id: str, body: bytes) -> list[tuple[int, StoredAttempt]]:
    """Each attempt, with when its hand was first sealed, in Unix microseconds."""
    segment = DealSegment.FromString(zlib.decompress(body))
    if segment.version > VERSION:
        raise Refusal(Reason.INTERNAL, f"a segment has deals of version {segment.version}")
    began_us: dict[int, int] = {}
    attempts = []
    for each in segment.attempts:
        row = {field.name: getattr(each, field.name) for field in each.DESCRIPTOR.fields}
        row |= {name: None for name in _OPTIONAL if not each.HasField(name)}  # type: ignore[arg-type]
        attempt = attempt_from_row(table_id, row)
        attempt.changed_at_ms = max(each.sealed_us, each.decided_us, each.closed_us) // 1000
        attempts.append((began_us.setdefault(each.hand, each.sealed_us), attempt))
    return attempts
