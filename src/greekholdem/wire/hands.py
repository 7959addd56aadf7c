"""One hand's events, as a hand history."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from greekholdem.history import PlayedHand
from greekholdem.v1 import dealing_pb2, events_pb2, game_pb2
from greekholdem.wire.facts import content, engine_cards, fact_from_message, rules_of


def played_hand(
    table_id: str,
    config: game_pb2.TableConfig,
    events: Sequence[events_pb2.Event],
    hole_cards: Iterable[dealing_pb2.HoleCards],
) -> PlayedHand:
    """`events` run from the hand's `HandStarted` to its `HandEnded`."""
    started = events[0].hand_started
    facts = (fact_from_message(content(event)) for event in events)
    return PlayedHand(
        rules=rules_of(config),
        button=started.button,
        stacks={player.seat: player.stack for player in started.seats},
        facts=[fact for fact in facts if fact],
        holes={h.seat: engine_cards(h.cards) for h in hole_cards if h.hand == started.hand},
        names={player.seat: player.player_id for player in started.seats},
        table_name=config.name or None,
        table_id=table_id,
        number=started.hand,
        currency=config.currency,
        started_at=datetime.fromtimestamp(events[0].time_ms / 1000, UTC),
    )
