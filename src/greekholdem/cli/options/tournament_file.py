"""A tournament's terms as people write them. The server judges whether they can be played."""

from datetime import datetime, time
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from greekholdem.cli.options.table_file import toml_fields
from greekholdem.client import TournamentConfig, TournamentSchedule
from greekholdem.client.enums import named

_TIME = "such as 2026-03-01T20:00:00+02:00"
_NOT_IN_FILES = ("starts_at_ms", "template_id")
_LARGEST = {FieldDescriptor.TYPE_UINT32: 2**32 - 1, FieldDescriptor.TYPE_INT64: 2**63 - 1}


def read_tournament(file: Path, hint: str = "FILE") -> TournamentConfig:
    with toml_fields(file, hint) as fields:
        if "schedule" in fields:
            raise ValueError("only a template has a schedule: give starts_at")
        return _config(fields)


def read_template(file: Path) -> tuple[TournamentConfig, TournamentSchedule | None]:
    with toml_fields(file) as fields:
        schedule = fields.pop("schedule", None)
        if schedule is None:
            return _config(fields), None
        checked = _message(schedule, TournamentSchedule.DESCRIPTOR, "the schedule")
        return _config(fields), TournamentSchedule(**checked)


def _config(fields: dict[str, Any]) -> TournamentConfig:
    start = fields.pop("starts_at", None)
    config = TournamentConfig(**_message(fields, TournamentConfig.DESCRIPTOR))
    config.currency = config.currency.strip().upper()
    if start is not None:
        config.starts_at_ms = _start_ms(start)
    return config


def _start_ms(given: object) -> int:
    try:
        moment = datetime.fromisoformat(str(given).strip())
    except ValueError:
        raise ValueError(f"starts_at must be a date and a time, {_TIME}") from None
    if moment.tzinfo is None:
        raise ValueError(f"starts_at has no time zone: add Z for UTC, or an offset, {_TIME}")
    return max(round(moment.timestamp() * 1000), 1)  # 0 would make it a sit-and-go.


def _message(fields: object, kind: Any, owner: str = "") -> dict[str, Any]:
    if not isinstance(fields, dict):
        raise ValueError(f"{owner} must be a table of keys and values")
    known = {field.name: field for field in kind.fields if field.name not in _NOT_IN_FILES}
    read = {}
    for key, value in fields.items():
        name = f"{key} of {owner}" if owner else key
        if not (field := known.get(key)):
            raise ValueError(f"{name} is not a field{_advice(key, [*known], owner)}")
        if not field.is_repeated:
            read[key] = _value(value, field, name)
        elif not isinstance(value, list):
            form = "each under [[levels]]" if field.message_type else "in square brackets"
            raise ValueError(f"{name} must be a list, {form}")
        elif field.message_type:
            read[key] = [
                _message(each, field.message_type, f"level {n}") for n, each in enumerate(value, 1)
            ]
        else:
            read[key] = [_value(each, field, f"each of {name}") for each in value]
    return read


def _advice(key: str, known: list[str], owner: str) -> str:
    if owner and (key == "starts_at" or key in TournamentConfig.DESCRIPTOR.fields_by_name):
        return ": move it above the first line in square brackets"
    if close := get_close_matches(key, known if owner else [*known, "starts_at"], 1, 0.75):
        return f": did you mean {close[0]}?"
    return f"; there are: {', '.join(known if owner else [*known, 'starts_at'])}"


def _value(value: object, field: Any, name: str) -> object:
    if field.enum_type:
        return named(field.enum_type, name, str(value))
    if field.type == FieldDescriptor.TYPE_STRING:
        if field.name == "times" and isinstance(value, time):
            return value.isoformat().removesuffix(":00")
        if not isinstance(value, str):
            raise ValueError(f"{name} must be text, in quotes")
        return value
    if type(value) is not int:
        units = ": write 50% as 5000" if field.name.endswith("_bps") else ""
        units = ": write 5.00 as 500" if field.name in ("buy_in", "fee", "guarantee") else units
        raise ValueError(f"{name} must be a whole number with no quotes, not {value!r}{units}")
    if not 0 <= value <= _LARGEST[field.type]:
        raise ValueError(f"{name} is {'negative' if value < 0 else 'too large'}: {value}")
    return value
