"""Writes a Parquet file whose column `segment` a service can read a value at a time.

That column is stored as it is, with no encoding or compression of Parquet's, so each value lies
whole at one offset. A service keeps the offset, and later reads just those bytes.
"""

import asyncio
import io
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from hashlib import sha256
from typing import TYPE_CHECKING, Any, NamedTuple

from greekholdem.runtime.archive.store import ArchiveFile, DamagedArchive

if TYPE_CHECKING:
    import pyarrow as pa

SEGMENT = "segment"
CHECKSUMS = "_checksums"  # Readers of Parquet folders pass over a name that begins so.


class Written(NamedTuple):
    sha256: bytes  # of the file
    starts: list[int]  # of its segments


def new_file_name(kind: str) -> str:
    """Random, since a restored database would give out the same numbers again."""
    return f"{kind}/{datetime.now(UTC):%Y-%m-%d}/{secrets.token_hex(12)}.parquet"


async def require_writable(location: str) -> None:
    """Before a file is listed there, since it must then be finished there."""
    note = b"The services read these files by offset. Never change, rename or remove one.\n"
    await ArchiveFile(location, "_README").write(note, replace=True)


async def write_and_read_back(
    file: ArchiveFile, schema: "pa.Schema", rows: Sequence[dict[str, Any]]
) -> Written:
    """What it gives is of the bytes that came back. Any number of callers may do this at once."""
    table, data = await asyncio.to_thread(_encode, schema, rows)
    for replace in (False, True):  # A crash of the machine may have left half a file.
        await file.write(data, replace)
        stored = await file.read()
        if stored and (written := await asyncio.to_thread(_check, stored, table)):
            listing = f"{written.sha256.hex()}  {file.name}\n"
            checksum = file._replace(name=f"{CHECKSUMS}/{file.name}.sha256")
            await checksum.write(listing.encode(), replace=True)
            await file.sync()
            return written
    raise DamagedArchive(file.name, "does not read back as it was written")


def _encode(schema: "pa.Schema", rows: Sequence[dict[str, Any]]) -> tuple["pa.Table", bytes]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    table, out = pa.Table.from_pylist(rows, schema), io.BytesIO()
    others = [name for name in _leaves(table) if name != SEGMENT]
    pq.write_table(
        table,
        out,
        compression=dict.fromkeys(others, "zstd") | {SEGMENT: "none"},
        use_dictionary=others,
        write_statistics=others,
    )
    return table, out.getvalue()


def _leaves(table: "pa.Table") -> list[str]:
    """Parquet's own names for the columns, which tell a nested one's parts apart."""
    import pyarrow.parquet as pq

    pq.write_metadata(table.schema, out := io.BytesIO())
    return [column.path for column in pq.read_metadata(out).schema]


def _check(stored: bytes, table: "pa.Table") -> Written | None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        if not pq.ParquetFile(io.BytesIO(stored)).read(use_threads=False).equals(table):
            return None
    except (pa.ArrowException, OSError):
        return None
    starts, start = [], 0
    for segment in table[SEGMENT].drop_null().to_pylist():
        if (start := stored.find(segment, start)) < 0:
            return None
        starts.append(start)
    return Written(sha256(stored).digest(), starts)
