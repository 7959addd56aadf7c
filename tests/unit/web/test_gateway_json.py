"""The gateway's own JSON is exactly what protobuf's library writes and reads."""

import json
from random import Random

import pytest
from google.protobuf import json_format
from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.message_factory import GetMessageClass

from greekholdem.v1 import table_pb2 as pb
from greekholdem.web.gateway import json_form, updates
from greekholdem.web.gateway.outbox import Outbox
from greekholdem.web.messages import as_dict

VALUES = {
    Field.CPPTYPE_BOOL: (False, True),
    Field.CPPTYPE_ENUM: (0, 1, 2, 999),
    Field.CPPTYPE_INT32: (0, -5, 2**31 - 1),
    Field.CPPTYPE_UINT32: (0, 7, 2**32 - 1),
    Field.CPPTYPE_INT64: (0, -5, 2**63 - 1),
    Field.CPPTYPE_UINT64: (0, 7, 2**64 - 1),
    Field.CPPTYPE_STRING: ("", "ann", 'Ζωή "\\\n\u2028😀'),
}
ODD = (
    *(None, True, 0, 1, -1, 999, 1.0, 1.5, 2**32, 2**64, [], [1], [{}], {}, {"a": 1}),
    *("", "1", " 1", "-1", "1e2", "1_0", "٣", "true", "MOVE_CALL", "\ud800"),
    *("AQ==", "AQ", "AQ==AQ==", "-_-_", "A Q==", "=", "λ"),
)


def drawn(kind, random):
    def value(field):
        if field.message_type:
            return drawn(field.message_type, random)
        if field.type == Field.TYPE_BYTES:
            return random.randbytes(random.choice((0, 1, 32, 100)))
        return random.choice(VALUES[field.cpp_type])

    rivals = [random.choice(oneof.fields) for oneof in kind.oneofs]
    fields = {}
    for field in kind.fields:
        if (field.containing_oneof and field not in rivals) or random.random() < 0.2:
            continue
        if field.message_type and field.message_type.GetOptions().map_entry:
            fields[field.name] = {"max": 5}
        elif field.is_repeated:
            fields[field.name] = [value(field) for _ in range(random.randrange(4))]
        else:
            fields[field.name] = value(field)
    return GetMessageClass(kind)(**fields)


def outcome(parse, *arguments):
    try:
        return parse(*arguments)
    except Exception as error:
        return repr(error)


def test_every_response_is_written_as_the_library_writes_it():
    random = Random(1)
    for _ in range(300):
        response = drawn(pb.PlayResponse.DESCRIPTOR, random)
        assert json.loads(json_form.as_text(response)) == as_dict(response)


def test_an_update_has_all_its_fields_but_those_that_browsers_never_get():
    random = Random(2)
    for _ in range(500):
        watched = drawn(pb.WatchUpdate.DESCRIPTOR, random)
        if watched.HasField("update") and random.random() < 0.8:
            watched.update.ClearField("state")
        expected = as_dict(watched) | {"owner_address": ""}
        del expected["also_watch_ids"]
        text = updates.opening(watched.watch_id) + updates.remainder(watched)
        assert json.loads(text) == expected


def test_a_frame_has_every_list_of_a_response():
    assert json.loads(Outbox()._cut()) == as_dict(pb.PlayResponse())


def test_every_request_is_read_back():
    random = Random(3)
    for _ in range(300):
        request = drawn(pb.PlayRequest.DESCRIPTOR, random)
        for fields in as_dict(request), json_format.MessageToDict(request):
            assert json_form.parse(fields, pb.PlayRequest) == request


@pytest.mark.filterwarnings("ignore:Bool value")
@pytest.mark.parametrize("field", list(pb.Command.DESCRIPTOR.fields), ids=lambda field: field.name)
def test_an_odd_value_is_read_or_refused_as_by_the_library(field):
    inner = field.message_type.fields if field.message_type else ()
    for odd in ODD:
        commands = [{field.name: {each.name: odd}} for each in inner]
        commands += [odd, {field.name: odd}, {field.name: odd, "detach": {}}]
        for frame in {"commands": odd}, *({"commands": [command]} for command in commands):
            ours = outcome(json_form.parse, frame, pb.PlayRequest)
            assert ours == outcome(json_format.ParseDict, frame, pb.PlayRequest()), frame
