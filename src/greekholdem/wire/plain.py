"""Messages as scripts read them."""

from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message


def plain(message: Message) -> dict[str, Any]:
    """Unlike protobuf's own JSON, amounts stay numbers and bytes are hex. Only a oneof's other
    kinds are left out.
    """
    return {
        field.name: _value(message, field)
        for field in message.DESCRIPTOR.fields
        if not (oneof := field.containing_oneof)
        or len(oneof.fields) == 1  # as an `optional` field is
        or message.HasField(field.name)
    }


def _value(message: Message, field: Any) -> object:
    if field.has_presence and not message.HasField(field.name):
        return None
    value = getattr(message, field.name)
    if field.message_type and field.message_type.GetOptions().map_entry:
        return dict(sorted(value.items()))
    return [_item(each, field) for each in value] if field.is_repeated else _item(value, field)


def _item(value: Any, field: Any) -> object:
    if field.type == FieldDescriptor.TYPE_ENUM:
        known = field.enum_type.values_by_number.get(value)
        return known.name if known else value  # A newer server may have more.
    if isinstance(value, bytes):
        return value.hex()
    return plain(value) if isinstance(value, Message) else value
