"""A table's config as people write it."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import typer
from google.protobuf import json_format
from google.protobuf.descriptor import FieldDescriptor

from greekholdem.text import text_of
from greekholdem.v1.game_pb2 import TableConfig

MAX_FILE_BYTES = 64 * 1024


def read_config(file: Path) -> TableConfig:
    with toml_fields(file) as fields:
        _spell_out(fields, "structure", "STRUCTURE_")
        _spell_out(fields, "currency")
        if isinstance(jackpot := fields.get("jackpot"), dict):
            _spell_out(jackpot, "category", "CATEGORY_")
            if "rank" in jackpot:
                jackpot["rank"] = str(jackpot["rank"]).strip().upper().replace("10", "T")
        config = json_format.ParseDict(fields, TableConfig())
        _check_whole(fields, TableConfig.DESCRIPTOR)
        return config


@contextmanager
def toml_fields(file: Path, hint: str = "FILE") -> Iterator[dict[str, Any]]:
    """A fault in the file, or one that the block finds in its fields, is wrong usage."""
    try:
        with file.open("rb") as opened:
            saved = opened.read(MAX_FILE_BYTES + 1)
        if len(saved) > MAX_FILE_BYTES:
            raise ValueError(f"it is over {MAX_FILE_BYTES} bytes")
        yield tomllib.loads(text_of(saved))
        return
    except OSError as error:
        problem = error.strerror or str(error)
    except UnicodeDecodeError:
        problem = "save it as UTF-8"
    except (ValueError, RecursionError, json_format.ParseError) as error:
        problem = str(error).partition("\n")[0].replace("greekholdem.v1.", "")
    raise typer.BadParameter(f"{file}: {problem}", param_hint=hint)


def _check_whole(fields: dict[str, Any], message: Any) -> None:
    """Protobuf takes 5.00 for 5: cents, where euros were meant."""
    for field in message.fields:
        for name in {field.name, field.json_name} & fields.keys():
            if field.message_type and isinstance(fields[name], dict):
                _check_whole(fields[name], field.message_type)
            elif field.type != FieldDescriptor.TYPE_STRING and "." in str(fields[name]):
                raise ValueError(f"{name} must be a whole number: write an amount of 5.00 as 500")


def _spell_out(fields: dict[str, Any], name: str, prefix: str = "") -> None:
    """So that "no-limit" will do for STRUCTURE_NO_LIMIT, and "eur" for EUR."""
    if isinstance(value := fields.get(name), str):
        words = value.upper().replace("-", " ").split()
        fields[name] = prefix + "_".join(words).removeprefix(prefix)
