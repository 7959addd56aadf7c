"""A kept copy of the feed of protection changes: a line of JSON for each, with a checksum."""

import json
import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from google.protobuf.json_format import ParseDict, ParseError

from greekholdem.runtime.errors import SetupError
from greekholdem.text import decoded, tidied
from greekholdem.v1.protection_pb2 import ProtectionChange
from greekholdem.wire.plain import plain

TAIL_BYTES = 1 << 16  # several lines of the greatest length

_LINE_START = '{"position": '


class Line(NamedTuple):
    where: str
    change: ProtectionChange


class Gap(NamedTuple):
    position: int  # of a change that the lines name, and lack
    problem: str


def as_line(change: ProtectionChange) -> str:
    fields = plain(change)
    return json.dumps(fields | {"checksum": _checksum(fields)})


def read(path: Path) -> tuple[list[Line], list[str]]:
    """The sound lines, and what is wrong with the others."""
    lines, problems = [], []
    with path.open("rb") as file:
        for number, text in enumerate(map(tidied, decoded(file, "replace")), 1):
            where = f"{path}, line {number}"
            try:
                lines += [Line(where, _parse(text))] if text.strip() else []
            except ValueError as error:
                problems.append(f"{where} {error}")
    if not lines and not problems:
        problems.append(f"{path} is empty")
    return lines, problems


def gaps(lines: Sequence[Line]) -> Iterator[Gap]:
    """Each line names its neighbours in the feed, so a lost line shows, even at either end."""
    known = {0, *(line.change.position for line in lines)}
    for where, change in lines:
        neighbours = {"before": change.previous_position, "after": change.next_position}
        for side, position in neighbours.items():
            if position not in known:
                known.add(position)
                yield Gap(position, f"the change {side} {where} is missing")


def resume(file: BinaryIO) -> int:
    """Readies a file to be added to, and gives its last position.

    A line that a crash has cut short is removed, and the feed then gives it again.
    """
    size = file.seek(0, os.SEEK_END)
    file.seek(max(0, size - TAIL_BYTES))
    whole, _, rest = file.read().rpartition(b"\n")
    last, unended = (part.decode("utf-8-sig", "replace").strip() for part in (whole, rest))
    with suppress(ValueError):
        position = _parse(unended).position
        file.write(b"\n")
        return position
    try:
        position = _parse(last.splitlines()[-1]).position if last else 0
        if not _LINE_START.startswith(unended.rstrip("\0")[: len(_LINE_START)]):
            _parse(unended)
    except ValueError as error:
        raise SetupError(f"cannot add to {file.name}: its last line {error}") from None
    file.truncate(size - len(rest))
    return position


def append(file: BinaryIO, change: ProtectionChange) -> None:
    file.write(f"{as_line(change)}\n".encode())
    file.flush()
    if not change.next_position:
        os.fsync(file.fileno())


def _parse(text: str) -> ProtectionChange:
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        cut = text.lstrip().startswith(_LINE_START)
        raise ValueError("is cut short or damaged" if cut else "is not a line of JSON") from None
    if not isinstance(fields, dict) or "checksum" not in fields:
        raise ValueError("is not a change as `protection changes` writes it")
    if fields.pop("checksum") != _checksum(fields):
        raise ValueError("does not match its checksum: it was damaged or edited")
    try:
        signature = bytes.fromhex(fields.pop("signature"))
        change = ParseDict(fields, ProtectionChange(), ignore_unknown_fields=True)
    except (KeyError, TypeError, ValueError, ParseError) as error:
        raise ValueError(f"has a field that cannot be read: {error}") from None
    change.signature = signature
    return change


def _checksum(fields: dict[str, Any]) -> str:
    return f"{zlib.crc32(json.dumps(fields, sort_keys=True).encode()):08x}"
