"""The types that a node reads in place of the contract's are the same on the wire."""

from typing import get_args

from greekholdem.internal.v1.encoded_pb2 import EncodedCommand, MergedEvents, RequestAddress
from greekholdem.table.requests import TableRequest
from greekholdem.v1.events_pb2 import Event
from greekholdem.v1.table_pb2 import Command


def numbers(kind):
    return {field.name: field.number for field in kind.DESCRIPTOR.fields}


def test_every_command_is_known_and_those_to_a_table_stay_encoded():
    assert numbers(EncodedCommand) == numbers(Command)
    for name in numbers(Command):
        is_for_table = isinstance(getattr(Command(), name), TableRequest)
        assert isinstance(getattr(EncodedCommand(), name), bytes) == is_for_table, name


def test_every_request_names_its_table_in_the_same_field():
    for kind in get_args(TableRequest):
        assert numbers(RequestAddress).items() <= numbers(kind).items(), kind


def test_merged_events_have_only_an_events_fields():
    assert numbers(MergedEvents).items() <= numbers(Event).items()
