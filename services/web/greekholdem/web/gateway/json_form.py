"""Protobuf's JSON form, several times faster than `json_format`, which studies each field anew.

This studies each message type once, and covers only the plain kinds of field. The rest is left to
`json_format`, as is any input that is unusual or wrong. So the result is always the library's.
"""

import binascii
import json
from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias, TypeVar

from google.protobuf import json_format
from google.protobuf.descriptor import Descriptor
from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.message import Message

from greekholdem.web.messages import as_dict

_Convert: TypeAlias = Callable[[Any], Any]
_M = TypeVar("_M", bound=Message)

_LONG = (Field.CPPTYPE_INT64, Field.CPPTYPE_UINT64)
_SHORT = (Field.CPPTYPE_INT32, Field.CPPTYPE_UINT32)
_FRACTIONAL = (Field.CPPTYPE_FLOAT, Field.CPPTYPE_DOUBLE)

dumps = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def as_text(message: Message) -> str:
    """`as_dict` of it, as JSON."""
    return dumps(_writer(message.DESCRIPTOR)(message))


def parse(fields: dict[str, Any], kind: type[_M]) -> _M:
    try:
        return kind(**_reader(kind.DESCRIPTOR)(fields))
    except (AttributeError, LookupError, TypeError, ValueError):
        return json_format.ParseDict(fields, kind())


def _is_plain(kind: Descriptor) -> bool:
    return not kind.full_name.startswith("google.") and not any(
        field.cpp_type in _FRACTIONAL
        or (field.message_type and field.message_type.GetOptions().map_entry)
        for field in kind.fields
    )


@cache
def _writer(kind: Descriptor) -> _Convert:
    if not _is_plain(kind):
        return as_dict
    writers = {field: (field.name, _field_writer(field)) for field in kind.fields}
    defaults = {
        name: write(field.default_value) if write else field.default_value
        for field, (name, write) in writers.items()
        if not field.has_presence
    }

    def write_message(message: Message) -> dict[str, Any]:
        fields = defaults.copy()
        for field, value in message.ListFields():
            name, write = writers[field]
            fields[name] = write(value) if write else value
        return fields

    return write_message


def _field_writer(field: Field) -> _Convert | None:
    """None if the value is written as it is."""
    write = _value_writer(field)
    if field.is_repeated:
        return lambda values: list(map(write, values[:])) if write else values[:]
    return write


def _value_writer(field: Field) -> _Convert | None:
    if field.message_type:
        return _writer(field.message_type)
    if field.enum_type:
        names = {value.number: value.name for value in field.enum_type.values}
        return lambda number: names.get(number, number)
    if field.type == Field.TYPE_BYTES:
        return lambda raw: binascii.b2a_base64(raw, newline=False).decode()
    return str if field.cpp_type in _LONG else None


@cache
def _reader(kind: Descriptor) -> _Convert:
    """It gives the arguments of the message's constructor, or raises."""
    readers = {field.name: _field_reader(field) for field in kind.fields} if _is_plain(kind) else {}
    oneofs = [{field.name for field in oneof.fields} for oneof in kind.oneofs]

    def read_message(fields: dict[str, Any]) -> dict[str, Any]:
        for names in oneofs:
            if len(names.intersection(fields)) > 1:
                raise ValueError
        return {name: readers[name](value) for name, value in fields.items()}

    return read_message


def _field_reader(field: Field) -> _Convert:
    read = _value_reader(field)
    return (lambda values: list(map(read, list.copy(values)))) if field.is_repeated else read


def _value_reader(field: Field) -> _Convert:
    """Each raises at a value of another type."""
    if field.message_type:
        return _reader(field.message_type)
    if field.enum_type:
        names = {value.name: value.number for value in field.enum_type.values}
        return lambda value: (
            value if type(value) is int and value in names.values() else names[value]
        )
    if field.type == Field.TYPE_BYTES:
        return lambda text: binascii.a2b_base64(text, strict_mode=True)
    if field.cpp_type in _LONG + _SHORT:
        return lambda value: value if type(value) is int else _digits(value)
    return _only(bool if field.type == Field.TYPE_BOOL else str)


def _digits(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise ValueError
    return int(text)


def _only(kind: type) -> _Convert:
    def check(value: object) -> object:
        if type(value) is not kind:
            raise TypeError
        return value

    return check
