"""Reads segments from archive files, and trusts none that fails its checksum."""

import asyncio
from collections.abc import Awaitable, Callable
from hashlib import sha256
from typing import Any, Generic, NamedTuple, Self, TypeVar

import structlog
from prometheus_client import Counter

from greekholdem.runtime.archive.store import ArchiveFile, DamagedArchive

KEEP_S = 2
MAX_KEPT = 16

_T = TypeVar("_T")

_log = structlog.get_logger()
_DAMAGE = Counter("greekholdem_archive_damage", "Reads that found an archive file lost or changed.")

# Both services name these alike, in their tables `segments` and `archive_files`.
PLACE_COLUMNS = "location, name, file_sha256, start, size, sha256, start = first_start AS is_first"


class Place(NamedTuple):
    """Where a segment is in the archive."""

    file: ArchiveFile
    file_sha256: bytes
    start: int
    size: int
    sha256: bytes
    is_first: bool

    @classmethod
    def of(cls, row: Any) -> Self:
        """From a row that has `PLACE_COLUMNS`."""
        return cls(ArchiveFile(row["location"], row["name"]), *(row[f] for f in cls._fields[1:]))

    async def read(self, checks_files: bool = False) -> bytes:
        """With `checks_files`, a file's first segment stands for all of its bytes.

        So a check that reads every segment also finds a change between them.
        """
        if checks_files and self.is_first:
            whole = self._verified(await self.file.read(), self.file_sha256)
            return whole[self.start : self.start + self.size]
        return self._verified(await self.file.read_part(self.start, self.size), self.sha256)

    def _verified(self, data: bytes | None, checksum: bytes) -> bytes:
        if data is not None and sha256(data).digest() == checksum:
            return data
        problem = "is missing" if data is None else "has changed"
        _DAMAGE.inc()
        _log.error(f"an archive file {problem}", **self.file._asdict())
        raise DamagedArchive(self.file.name, problem)


class RecentSegments(Generic[_T]):
    """A reader takes a segment in several steps, and should fetch it once."""

    def __init__(self) -> None:
        self._kept: dict[bytes, _T] = {}

    async def get(self, checksum: bytes, fetch: Callable[[], Awaitable[_T]]) -> _T:
        if checksum in self._kept:
            return self._kept[checksum]
        self._kept[checksum] = segment = await fetch()
        asyncio.get_running_loop().call_later(KEEP_S, self._kept.pop, checksum, None)
        if len(self._kept) > MAX_KEPT:
            del self._kept[next(iter(self._kept))]
        return segment
