"""A member of staff's request, as the staff log words it."""

from google.protobuf import text_format
from google.protobuf.message import Message

from greekholdem.v1.staff_pb2 import StaffAction

# These have fields of their own in the log, or no place in it: a player's name must be erasable.
_NOT_DETAILS = frozenset(
    {
        "request_id",
        "reason",
        "table_id",
        "tournament_id",
        "template_id",
        "player_id",
        "subject",
        "name",
    }
)


def action_of(request: Message, staff_id: str, at_ms: int, target: str = "") -> StaffAction:
    details = type(request)()
    details.CopyFrom(request)
    for name in _NOT_DETAILS.intersection(field.name for field, _ in request.ListFields()):
        details.ClearField(name)
    return StaffAction(
        time_ms=at_ms,
        staff_id=staff_id,
        action=type(request).__name__.removesuffix("Request"),
        target=target,
        reason=getattr(request, "reason", ""),
        details=text_format.MessageToString(details, as_utf8=True, as_one_line=True),
    )
