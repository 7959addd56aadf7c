"""One hand's events, as a hand history and as the parts of a receipt."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from greekholdem.engine import Fact, parse_card
from greekholdem.fairness import OpenCard
from greekholdem.history import PlayedHand
from greekholdem.receipts.receipt import Viewer
from greekholdem.receipts.record import HandRecord, RecordedSeat
from greekholdem.v1 import dealing_pb2, events_pb2, game_pb2
from greekholdem.v1.history_pb2 import FinishedHand
from greekholdem.wire import facts
from greekholdem.wire.facts import content, engine_cards, fact_from_message, level_of, rules_of

HAND_EVENTS = frozenset(
    {
        "hand_started",
        "ante_posted",
        "blind_posted",
        "player_acted",
        "bet_returned",
        "board_dealt",
        "cards_shown",
        "cards_mucked",
        "odds_shown",
        "pot_awarded",
        "hand_ended",
    }
)


def played_hand(
    table_id: str,
    config: game_pb2.TableConfig,
    events: Sequence[events_pb2.Event],
    hole_cards: Iterable[dealing_pb2.HoleCards],
) -> PlayedHand:
    """`events` run from the hand's `HandStarted` to its `HandEnded`."""
    started = events[0].hand_started
    return PlayedHand(
        rules=rules_of(config),
        button=started.button,
        stacks={player.seat: player.stack for player in started.seats},
        facts=_facts(events),
        holes={h.seat: engine_cards(h.cards) for h in hole_cards if h.hand == started.hand},
        names={player.seat: player.player_id for player in started.seats},
        table_name=config.name or None,
        table_id=table_id,
        number=started.hand,
        currency=config.currency,
        started_at=datetime.fromtimestamp(events[0].time_ms / 1000, UTC),
        template=f"{config.template_id}, version {config.template_version}"
        if config.template_id
        else None,
        voided=events[-1].hand_ended.voided,
        tournament_id=config.tournament.tournament_id or None,
        level=config.tournament.level or None,
    )


def hand_record(hand: FinishedHand, seal_hash: bytes) -> HandRecord:
    """The seal is not among a hand's events. Only the right one gives the logged record hash."""
    started, ended = hand.events[0].hand_started, hand.events[-1].hand_ended
    return HandRecord(
        table_id=hand.table_id,
        hand=started.hand,
        seal_hash=seal_hash,
        currency=hand.config.currency,
        rules=rules_of(hand.config),
        button=started.button,
        seats=tuple(RecordedSeat(s.seat, s.player_id, s.stack) for s in started.seats),
        facts=_facts(hand.events),
        voided=ended.voided,
        ledger_key=ledger_key(hand),
        tournament=level_of(hand.config),
    )


def ledger_key(hand: FinishedHand) -> str:
    return facts.ledger_key(hand.table_id, hand.config, hand.events[-1].hand_ended.settlement)


def jackpot_key(hand: FinishedHand) -> str | None:
    number = hand.events[-1].hand_ended.jackpot_settlement
    return f"{hand.table_id}/{number}" if number else None


def public_cards(hand: FinishedHand) -> tuple[OpenCard, ...]:
    return _opened(c for e in hand.events for c in (*e.board_dealt.cards, *e.cards_shown.cards))


def viewer_of(hand: FinishedHand) -> Viewer | None:
    hole = hand.hole_cards
    return Viewer(hole.seat, hole.player_id, _opened(hole.cards)) if hole.cards else None


def _facts(events: Iterable[events_pb2.Event]) -> tuple[Fact, ...]:
    return tuple([fact for event in events if (fact := fact_from_message(content(event)))])


def _opened(cards: Iterable[dealing_pb2.Card]) -> tuple[OpenCard, ...]:
    return tuple(OpenCard(parse_card(card.text), card.salt) for card in cards)
