from greekholdem.table.log import encoding
from greekholdem.table.streams.batch import EventBatch
from greekholdem.v1.events_pb2 import Event, TableEvents
from greekholdem.v1.game_pb2 import TABLE_STATUS_CLOSED, TABLE_STATUS_CLOSING


def test_a_batch_closes_its_table_even_if_the_first_release_logged_shown_cards_after_that():
    shown = Event(seq=9, cards_volunteered={"hand": 1})
    closed, closing = (
        EventBatch.of([Event(seq=8, status_changed={"status": status}), shown]).closes
        for status in (TABLE_STATUS_CLOSED, TABLE_STATUS_CLOSING)
    )
    assert (closed, closing) == (True, False)


def test_another_nodes_row_is_passed_on_as_it_came_and_read_as_its_events_would_be():
    events = [
        Event(seq=7, hand_started={"hand": 1, "seats": [{"player_id": "ann"}]}),
        Event(seq=8, player_acted={"seat": 1}),
        Event(seq=9, hand_started={"hand": 2, "seats": [{"player_id": "bob"}]}),
        Event(seq=10, status_changed={"status": TABLE_STATUS_CLOSED}),
        Event(seq=11, status_changed={"status": TABLE_STATUS_CLOSING}),
    ]
    row = encoding.encode(TableEvents(events=events))
    batch = EventBatch.of_row(row)
    assert (batch.first_seq, batch.last_seq, batch.closes) == (7, 11, True)
    assert batch.hands == {1: {"ann"}, 2: {"bob"}}
    assert batch.public == EventBatch.of(events).public
    assert batch.public.endswith(encoding.as_update(row))
