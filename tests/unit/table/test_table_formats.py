"""Stored logs and snapshots of every version must go on opening to the same table."""

import json
from pathlib import Path

import pytest
from google.protobuf.json_format import MessageToDict

from greekholdem.internal.v1.table_storage_pb2 import Snapshot
from greekholdem.table.game.state.snapshot import restore
from greekholdem.table.game.state.table import Table, UnknownFormat
from greekholdem.table.game.state.view import public_state
from greekholdem.table.log import encoding
from greekholdem.v1.events_pb2 import Event, TableEvents
from tests.support.paper_table import TABLE_ID

GOLDEN = Path(__file__).parent / "golden"


def opened(table, events):
    for event in events[table.seq :]:
        table.apply(event)
    return MessageToDict(public_state(table))


def test_version_1_opens_to_its_recorded_state():
    events = encoding.decode((GOLDEN / "events-v1.binpb").read_bytes())
    snapshot = Snapshot.FromString((GOLDEN / "snapshot-v1.binpb").read_bytes())
    state = json.loads((GOLDEN / "state-v1.json").read_text())
    assert opened(Table(TABLE_ID, events[0].table_opened.config), events) == state
    assert opened(restore(TABLE_ID, snapshot), events) == state


def test_what_a_newer_version_wrote_is_not_guessed_at():
    snapshot = Snapshot.FromString((GOLDEN / "snapshot-v1.binpb").read_bytes())
    with pytest.raises(UnknownFormat):
        restore(TABLE_ID, snapshot).apply(Event(seq=snapshot.seq + 1))
    with pytest.raises(UnknownFormat):
        restore(TABLE_ID, Snapshot(version=4))
    with pytest.raises(UnknownFormat):
        encoding.decode(TableEvents(version=2).SerializeToString())
