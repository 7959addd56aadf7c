"""One archive file's bytes.

Credentials and the endpoint come from the usual `AWS_*` variables. An error names the file, and
only the log says where it is, since players see these errors too.
"""

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import structlog

from greekholdem.runtime.archive.location import NEEDS_EXTRA, has_libraries
from greekholdem.runtime.errors import Reason, Refusal

if TYPE_CHECKING:
    from obstore.store import LocalStore, S3Store

PART_TIMEOUT_S = 5  # A caller is waiting.
FILE_TIMEOUT_S = 60

_log = structlog.get_logger()


class DamagedHistory(Refusal):
    def __init__(self, problem: str) -> None:
        super().__init__(Reason.INTERNAL, problem)


class DamagedArchive(DamagedHistory):
    def __init__(self, name: str, problem: str) -> None:
        super().__init__(f"the archive file {name} {problem}")


class ArchiveFile(NamedTuple):
    location: str
    name: str

    async def read(self) -> bytes | None:
        """None if there is no such file."""
        with self._failures(), suppress(FileNotFoundError):
            async with asyncio.timeout(FILE_TIMEOUT_S):
                return bytes(await (await self._store().get_async(self.name)).bytes_async())
        return None

    async def read_part(self, start: int, size: int) -> bytes | None:
        """Shorter than was asked for, if the file is."""
        with self._failures(), suppress(FileNotFoundError):
            async with asyncio.timeout(PART_TIMEOUT_S):
                store = self._store()
                try:
                    return bytes(await store.get_range_async(self.name, start=start, length=size))
                except FileNotFoundError:
                    raise
                except Exception:  # A range past the end has no error of its own.
                    if (await store.head_async(self.name))["size"] > start:
                        raise
                    return b""
        return None

    async def write(self, data: bytes, replace: bool) -> None:
        """Unless told to replace it, this leaves a file that is there already."""
        with self._failures():
            from obstore.exceptions import AlreadyExistsError

            async with asyncio.timeout(FILE_TIMEOUT_S):
                with suppress(AlreadyExistsError):
                    await self._store(create=True).put_async(
                        self.name,
                        data,
                        mode="overwrite" if replace else "create",
                        use_multipart=False,
                    )

    async def sync(self) -> None:
        """An object store has done this before it answers. A folder has not."""
        if self.location.startswith("/"):
            with self._failures():
                await asyncio.to_thread(_sync, Path(self.location, self.name))

    def _store(self, create: bool = False) -> "LocalStore | S3Store":
        from obstore.store import LocalStore

        if not self.location.startswith("/"):
            return _bucket(self.location)
        if create:
            Path(self.location).mkdir(parents=True, exist_ok=True)
        return LocalStore(Path(self.location).resolve(strict=True))

    @contextmanager
    def _failures(self) -> Iterator[None]:
        if not has_libraries():
            raise Refusal(Reason.INTERNAL, NEEDS_EXTRA)
        try:
            yield
        except Exception as error:
            cause = str(error).partition("\n")[0] or "it did not answer in time"
            _log.warning("cannot use the archive", **self._asdict(), error=cause)
            raise ArchiveUnavailable(self.name, cause) from None


class ArchiveUnavailable(Refusal):
    def __init__(self, name: str, cause: str) -> None:
        super().__init__(Reason.UNAVAILABLE, f"the archive file {name} is out of reach; try again")
        self.cause = cause  # for staff

    def for_staff(self) -> Refusal:
        """Most likely its address or its keys are wrong, so asking again is no use."""
        return Refusal(Reason.INVALID_FIELD, f"cannot use the archive: {self.cause}")


@lru_cache(16)
def _bucket(location: str) -> "S3Store":
    from obstore.store import S3Store

    return S3Store.from_url(
        location,
        client_options={"allow_http": True},  # only if the endpoint says http://
        retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=PART_TIMEOUT_S)},
    )


def _sync(path: Path) -> None:
    """With each folder that may be new, up to the file system's root."""
    for each in (path, *path.parents):
        if os.access(each, os.W_OK):
            descriptor = os.open(each, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
        if each.is_mount():
            return
