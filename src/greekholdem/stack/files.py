"""Private files: written whole, appended to, or locked."""

import fcntl
import os
import tempfile
from pathlib import Path
from typing import IO


def write_private(path: Path, content: bytes) -> None:
    """Replace `path` atomically and durably with a file of mode 0600."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    sync_folder(path.parent)


def open_private(path: Path) -> IO[bytes]:
    """Open `path` for appending, making it with mode 0600 if it is missing."""
    return os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "ab")


def try_lock(file: IO[bytes], mode: int = fcntl.LOCK_EX) -> bool:
    """Lock `file` until it is closed, unless another holds it."""
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def sync_folder(folder: Path) -> None:
    """Make a rename in `folder` survive a power cut."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
