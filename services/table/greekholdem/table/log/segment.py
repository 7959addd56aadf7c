"""A segment: a run of one table's hands, with their rows of the log and their stored answers.

A row of the log costs more in PostgreSQL's own overhead than in events. So rows that will not
change again are packed together and compressed. The archive holds these same bytes.
"""

import zlib
from collections.abc import Iterable

from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from greekholdem.internal.v1.segments_pb2 import LogRow, LogSegment, StoredAnswer, StoredAnswers
from greekholdem.table.game.state.table import UnknownFormat
from greekholdem.table.log.commit import Answer, unpack_acks
from greekholdem.v1.table_pb2 import Reply

VERSION = 1


def pack(rows: Iterable[LogRow], answers: Iterable[StoredAnswer], secret: bytes) -> bytes:
    stored = StoredAnswers(answers=answers)
    encrypted = AESSIV(secret).encrypt(zlib.compress(stored.SerializeToString()), None)
    segment = LogSegment(version=VERSION, rows=rows, answers=encrypted)
    body = zlib.compress(segment.SerializeToString())
    if unpack(body) != segment or _answers(segment, secret) != stored:
        raise RuntimeError("a segment does not read back as it was packed")
    return body


def unpack(body: bytes) -> LogSegment:
    segment = LogSegment.FromString(zlib.decompress(body))
    if segment.version > VERSION:
        raise UnknownFormat(f"the log has a segment of version {segment.version}")
    return segment


def answer_in(segment: LogSegment, key: bytes, secret: bytes) -> Answer | None:
    for stored in _answers(segment, secret).answers:
        if stored.request == key:
            return Answer(key, stored.fingerprint, Reply.FromString(stored.reply))
    acks = (ack for row in segment.rows if key in row.acks for ack in unpack_acks(row.acks))
    return next((ack for ack in acks if ack.key == key), None)


def short_key(key: bytes) -> int:
    """What the database keeps of a packed answer. Keys are hashes, so two hardly ever share it."""
    return int.from_bytes(key[:8], signed=True)


def _answers(segment: LogSegment, secret: bytes) -> StoredAnswers:
    return StoredAnswers.FromString(zlib.decompress(AESSIV(secret).decrypt(segment.answers, None)))
