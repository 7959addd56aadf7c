"""The messages that callers of the SDK make, with errors that name the field at fault.

Protobuf allows no subclass, and a stand-in would not be the generated class, which programs rely
on. So the generated classes get a constructor that steps in only where their own has failed.
"""

from collections.abc import Mapping
from typing import Any

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from greekholdem.client.enums import named
from greekholdem.runtime.errors import Reason, WrongArgument
from greekholdem.runtime.fields import check_minor_units, check_whole
from greekholdem.v1.game_pb2 import Jackpot, RakeCap, TableConfig
from greekholdem.v1.history_pb2 import HandFilter
from greekholdem.v1.lobby_pb2 import TableFilter
from greekholdem.v1.tournament_pb2 import TournamentSchedule
from greekholdem.v1.tournament_terms_pb2 import BlindLevel, TournamentConfig

__all__ = [
    "BlindLevel",
    "HandFilter",
    "Jackpot",
    "RakeCap",
    "TableConfig",
    "TableFilter",
    "TournamentConfig",
    "TournamentSchedule",
]


def _explain_errors(kind: Any) -> None:
    construct = kind.__init__

    def construct_or_explain(message: Message, **fields: Any) -> None:
        try:
            construct(message, **fields)
            return
        except (TypeError, ValueError):
            message.Clear()
        for name, value in fields.items():
            field = _field(kind.DESCRIPTOR, name)
            read = _each(field, value) if field.is_repeated else _read(field, value)
            try:
                construct(message, **{name: read})
            except (TypeError, ValueError):
                raise _wrong(f"{name} cannot be {value!r}") from None

    kind.__init__ = construct_or_explain


def _field(kind: Descriptor, name: str) -> Any:
    if name not in kind.fields_by_name:
        raise _wrong(f"{kind.name} has no field {name}, only {', '.join(kind.fields_by_name)}")
    return kind.fields_by_name[name]


def _each(field: Any, values: Any) -> Any:
    return [_read(field, each) for each in values] if isinstance(values, list | tuple) else values


def _read(field: Any, value: Any) -> Any:
    if value is None:
        return None
    if field.enum_type and not isinstance(value, int):
        return named(field.enum_type, field.name, value)
    if field.message_type and isinstance(value, Mapping):
        return GetMessageClass(field.message_type)(**value)
    if field.type == FieldDescriptor.TYPE_INT64 and not field.name.endswith("_ms"):
        return check_minor_units(field.name, value)
    if field.type in (FieldDescriptor.TYPE_INT64, FieldDescriptor.TYPE_UINT32):
        return check_whole(field.name, value)
    return value


def _wrong(problem: str) -> WrongArgument:
    return WrongArgument(Reason.INVALID_FIELD, problem)


for _name in __all__:
    _explain_errors(globals()[_name])
