from greekholdem.v1 import events_pb2 as ev
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1.oversight_pb2 import (
    LINK_CONNECTED,
    LINK_DISCONNECTED,
    GetTimelineResponse,
    Sighting,
)
from greekholdem.web.console.tables.hand import judge
from greekholdem.web.console.tables.replay import steps
from greekholdem.wire.timeline import moves
from greekholdem.wire.words import duration
from tests.support.house import MARKED_KEYS, House

STARTED = ev.Event(hand_started={"seats": [{"seat": 1, "player_id": "ann"}]})


def test_a_post_is_a_step_with_its_chips_in_front_of_the_player():
    record = House(posts=(10,)).deal().receipt().record
    logged = [ev.Event(cards_mucked={}, time_ms=at) for at, _ in enumerate(record.facts, 1)]
    names = {seat.player_id: seat.player_id for seat in record.seats}
    told = steps(record, GetTimelineResponse(events=[STARTED, *logged]), names)
    [post] = [step for step in told if step.lines == ["dee posts 0.10 to play at once"]]
    bets = {occupant.seat: occupant.bet for occupant in post.diagram.occupants}
    assert (post.time_ms, bets) == (7, {1: 0, 4: 5, 7: 10, 10: 10})


def test_a_hand_under_a_distrusted_key_is_replayed_with_a_warning():
    replayed, notice = judge(receipt := House().deal().receipt(), MARKED_KEYS)
    assert replayed is receipt
    assert "distrusted since 2025-03-01T00:00:00Z" in notice.text


def test_each_move_is_marked_by_how_it_came_about():
    def turn(at_ms, clock=game.CLOCK_TURN):
        return ev.Event(time_ms=at_ms, turn_started={"seat": 1, "clock": clock})

    def move(at_ms, cause=ev.CAUSE_CHOSEN):
        return ev.Event(seq=at_ms, time_ms=at_ms, player_acted={"seat": 1, "cause": cause})

    events = [
        *(STARTED, turn(0), move(5), move(10)),
        *(turn(20), turn(30, game.CLOCK_TIME_BANK), move(40, ev.CAUSE_TIMED_OUT)),
        *(turn(50), turn(60), move(70), move(80, ev.CAUSE_LEAVING)),
    ]
    seen = [
        (15, "ann", LINK_DISCONNECTED),
        (45, "ann", LINK_CONNECTED),
        (46, "bob", LINK_DISCONNECTED),
    ]
    sightings = [Sighting(time_ms=at, player_id=who, link=link) for at, who, link in seen]
    assert moves(events, sightings) == {
        5: (5, []),
        10: (None, ["pre-action"]),
        40: (20, ["timed out", "disconnected"]),
        70: (20, ["after an outage"]),
        80: (None, ["on leaving"]),
    }


def test_a_duration_is_in_whole_units():
    spans_ms = 0, 100, 68_400, 3_600_000, 90_060_000
    assert [*map(duration, spans_ms)] == ["0 s", "0.1 s", "1 min 8.4 s", "1 h", "1 d 1 h 1 min"]
