"""A finished hand, step by step: the receipt's facts, with the log's times and causes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from greekholdem.engine import BoardDealt, Hand, PotAwarded
from greekholdem.history import PlayedHand
from greekholdem.history.telling import tell_facts
from greekholdem.receipts.record import HandRecord
from greekholdem.v1.oversight_pb2 import GetTimelineResponse
from greekholdem.web.console.diagram import TableDiagram, replayed_diagram
from greekholdem.wire.facts import content, fact_from_message
from greekholdem.wire.timeline import Mark, Move, moves
from greekholdem.wire.words import duration


@dataclass(frozen=True)
class Step:
    time_ms: int
    lines: list[str]
    diagram: TableDiagram
    opens_street: bool = False
    took: str = ""
    marks: Sequence[Mark] = ()


def steps(
    record: HandRecord, timeline: GetTimelineResponse, names: Mapping[str, str]
) -> Iterator[Step]:
    ids = {seat.seat: seat.player_id for seat in record.seats}
    played = PlayedHand(
        record.rules,
        record.button,
        {seat.seat: seat.stack for seat in record.seats},
        record.facts,
        names={seat: names[player_id] for seat, player_id in ids.items()},
        currency=record.currency,
    )
    events, made = timeline.events, moves(timeline.events, timeline.sightings)
    dealt = next(event for event in events if event.HasField("hand_started"))
    logged = [event for event in events if fact_from_message(content(event))]
    opening = replayed_diagram(Hand.empty(played.rules, played.stacks, played.button), ids, {})
    yield Step(dealt.time_ms, ["The cards are dealt"], opening, opens_street=True)
    for event, fact, (hand, lines) in zip(logged, record.facts, tell_facts(played), strict=True):
        won = dict(fact.shares) if isinstance(fact, PotAwarded) else {}
        took_ms, marks = made.get(event.seq, Move(None, []))
        took = "" if took_ms is None else duration(round(took_ms, -2))
        diagram = replayed_diagram(hand, ids, won)
        yield Step(event.time_ms, lines, diagram, isinstance(fact, BoardDealt), took, marks)
    if record.voided:
        words = "The hand is voided, and every bet goes back"
        yield Step(events[-1].time_ms, [words], opening, opens_street=True)
