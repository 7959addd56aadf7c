"""`GREEKHOLDEM_*` variables as people type them, and as editors and Docker pass them on.

Any value may be a secret, so no message here quotes one, or a line that could hold one.
"""

import io
import os
import re
from collections.abc import Collection
from difflib import SequenceMatcher, get_close_matches
from pathlib import Path

from dotenv.parser import Binding, parse_stream

from greekholdem.runtime.errors import SetupError
from greekholdem.text import text_of

PREFIX = "GREEKHOLDEM_"
OTEL_PREFIX = "OTEL_"
MAX_ENV_FILE_BYTES = 1024 * 1024

_LIKENESS = 0.8
_BLANKS = " \t\r\n\N{NO-BREAK SPACE}\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}"
_QUOTES = ('""', "''", "\u201c\u201d", "\u2018\u2019")  # the last two are a word processor's


def variable(name: str) -> str | None:
    return variables().get(name)


def variables() -> dict[str, str]:
    """Ours, and those whose prefix looks like ours: in upper case, and without the empty ones."""
    found: dict[str, str] = {}
    for typed_name, typed_value in os.environ.items():
        name, value = _name(typed_name), _value(_as_utf8(typed_value))
        if value and _looks_like_ours(name) and found.setdefault(name, value) != value:
            raise SetupError(f"{name} is set twice, in different letter case")
    return found


def otel_variables() -> dict[str, str]:
    """OpenTelemetry's, without the empty ones."""
    theirs = {name: _value(v) for name, v in os.environ.items() if name.startswith(OTEL_PREFIX)}
    return {name: value for name, value in theirs.items() if value}


def unknown_variables(known: Collection[str]) -> list[str]:
    """Raises for one that is a misspelling of a variable that is not set: a default would hide it.

    The rest are only returned, or a newer version's setting would stop a rollback.
    """
    given = variables()
    unset = [name.removeprefix(PREFIX) for name in known if name not in given]
    unknown = sorted(given.keys() - set(known))
    misspelt = [
        f"{name} is not a setting: did you mean {PREFIX}{meant}?"
        for name in unknown
        for meant in get_close_matches(name[len(PREFIX) :], unset, 1, _LIKENESS)
    ]
    if misspelt:
        raise SetupError(" ".join(misspelt))
    return unknown


def load_env_file(file: Path) -> None:
    """Adds its variables to the environment. One that is set already wins."""
    already = variables() | otel_variables()
    for name, value in read_env_file(file).items():
        if name not in already:
            os.environ[name] = os.fsdecode(value.encode())


def read_env_file(file: Path) -> dict[str, str]:
    found: dict[str, str] = {}
    for line in parse_stream(io.StringIO(_text(file))):
        name, value = _name(line.key or ""), _value(line.value or "")
        if line.error or (line.key and (line.value is None or not re.fullmatch(r"[\w.-]+", name))):
            raise _bad_line(file, line, "expected NAME=value, with any quotes closed")
        if name.startswith(OTEL_PREFIX) and not re.search(r"\$\{|\x00", value):
            found[name] = value  # The rest are for another program, which expands them.
        if not _looks_like_ours(name):
            continue
        if "${" in value:
            raise _bad_line(file, line, "${...} is not expanded; write the value itself")
        if re.search("[\0\N{REPLACEMENT CHARACTER}]", value):
            raise _bad_line(file, line, "save the file as UTF-8")
        if PREFIX in value and re.search(rf"\s{PREFIX}\w+\s*=", value):
            raise _bad_line(file, line, "its value runs on into the next setting")
        found[name] = value
    if not any(map(_looks_like_ours, found)):
        raise SetupError(f"{file} sets no {PREFIX}* variable")
    return found


def _text(file: Path) -> str:
    try:
        with file.expanduser().open("rb") as opened:
            saved = opened.read(MAX_ENV_FILE_BYTES + 1)
    except OSError as error:
        raise SetupError(f"cannot read {file}: {error.strerror}") from None
    if len(saved) > MAX_ENV_FILE_BYTES:
        raise SetupError(f"{file} is over {MAX_ENV_FILE_BYTES} bytes")
    # Leniently, since a comment in a legacy encoding does no harm.
    return text_of(saved, errors="replace")


def _bad_line(file: Path, line: Binding, problem: str) -> SetupError:
    text = line.original.string
    number = line.original.line + text[: len(text) - len(text.lstrip())].count("\n")
    named = re.search(rf"{PREFIX}[A-Z_]+(?=\s*[=:\s]|$)", text.upper())
    return SetupError(f"{file}, line {number}{f' ({named[0]})' if named else ''}: {problem}")


def _as_utf8(value: str) -> str:
    """Whatever the locale, which in a container is often ASCII."""
    return os.fsencode(value).decode(errors="surrogateescape")


def _name(typed: str) -> str:
    return typed.strip(_BLANKS).upper()


def _value(typed: str) -> str:
    """`docker run --env-file` keeps the quotes, and a shell keeps a Windows line's end."""
    value = typed.strip(_BLANKS)
    if len(value) > 1 and value[0] + value[-1] in _QUOTES:
        return value[1:-1].strip(_BLANKS)
    return value


def _looks_like_ours(name: str) -> bool:
    return SequenceMatcher(None, name[: len(PREFIX)], PREFIX).ratio() >= _LIKENESS
