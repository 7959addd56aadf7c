"""A service's list of its archive files. Each service has its own, in a table of the same shape."""

from typing import Any, NamedTuple, Self

from greekholdem.runtime.archive.store import ArchiveFile
from greekholdem.runtime.postgres.database import Database


class ListedFile(NamedTuple):
    file_id: int
    file: ArchiveFile

    @classmethod
    def of(cls, row: Any) -> Self:
        return cls(row["file_id"], ArchiveFile(row["location"], row["name"]))


async def unfinished_files(db: Database) -> list[ListedFile]:
    """Those that have not been read back yet."""
    query = "SELECT file_id, location, name FROM archive_files WHERE file_sha256 IS NULL ORDER BY 1"
    return list(map(ListedFile.of, await db.fetch(query)))
