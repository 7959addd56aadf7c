"""The engine's rules and facts, as a table's config and events."""

from collections.abc import Iterable, Mapping

from google.protobuf.message import Message

from greekholdem import engine
from greekholdem.engine.cards import RANKS
from greekholdem.receipts.record import TournamentLevel
from greekholdem.v1 import dealing_pb2, events_pb2, game_pb2
from greekholdem.v1.tournament_log_pb2 import TournamentEvent

MOVES = {move: game_pb2.Move.Value(f"MOVE_{move.name}") for move in engine.Move}
ENGINE_MOVES = {number: move for move, number in MOVES.items()}
ENGINE_STRUCTURES = {
    game_pb2.Structure.Value(f"STRUCTURE_{structure.name}"): structure
    for structure in engine.Structure
}


def rules_of(config: game_pb2.TableConfig) -> engine.Rules:
    return engine.Rules.of(
        ENGINE_STRUCTURES[config.structure],
        config.small_blind,
        ante=config.ante,
        rake_bps=config.rake_bps,
        rake_cap=config.rake_cap if config.HasField("rake_cap") else None,
        jackpot=_jackpot_terms(config.jackpot) if config.HasField("jackpot") else None,
    )


def level_of(config: game_pb2.TableConfig) -> TournamentLevel | None:
    """None at a cash table."""
    part = config.tournament
    return TournamentLevel(part.tournament_id, part.level) if part.tournament_id else None


def ledger_key(table_id: str, config: game_pb2.TableConfig, settlement: int) -> str:
    """Of a hand's result. A tournament's chips never reach the ledger."""
    return "" if config.HasField("tournament") else f"{table_id}/{settlement}"


def _jackpot_terms(jackpot: game_pb2.Jackpot) -> engine.JackpotTerms:
    return engine.JackpotTerms(
        drop_bps=jackpot.drop_bps,
        least_rank=engine.least_rank(engine.Category(jackpot.category), RANKS.index(jackpot.rank)),
        min_players=jackpot.min_players,
        loser_bps=jackpot.loser_bps,
        winner_bps=jackpot.winner_bps,
        table_bps=jackpot.table_bps,
    )


def engine_cards(cards: Iterable[dealing_pb2.Card]) -> tuple[engine.Card, ...]:
    return tuple(engine.parse_card(card.text) for card in cards)


def content(event: events_pb2.Event | TournamentEvent) -> Message | None:
    """The message inside an event, or None if it is of a kind that this version does not know."""
    kind = event.WhichOneof("fact")
    return getattr(event, kind) if kind else None


def fact_to_message(
    fact: engine.Fact,
    salted: Mapping[engine.Card, dealing_pb2.Card],
    cause: events_pb2.Cause.ValueType,
) -> Message:
    """`salted` has each card that the fact may name, and `cause` says who chose a move."""
    match fact:
        case engine.Acted():
            return events_pb2.PlayerActed(
                seat=fact.seat,
                move=MOVES[fact.move],
                amount=fact.amount,
                total=fact.total,
                cause=cause,
            )
        case engine.BoardDealt(cards):
            return events_pb2.BoardDealt(cards=[salted[card] for card in cards])
        case engine.BlindPosted(seat, amount, big):
            return events_pb2.BlindPosted(seat=seat, amount=amount, big=big)
        case engine.NewcomerPosted(seat, amount):
            return events_pb2.BlindPosted(seat=seat, amount=amount, big=True, newcomer=True)
        case engine.AntePosted(seat, amount):
            return events_pb2.AntePosted(seat=seat, amount=amount)
        case engine.BetReturned(seat, amount):
            return events_pb2.BetReturned(seat=seat, amount=amount)
        case engine.Shown(seat, cards):
            return events_pb2.CardsShown(seat=seat, cards=[salted[card] for card in cards])
        case engine.Mucked(seat):
            return events_pb2.CardsMucked(seat=seat)
        case engine.PotAwarded(pot, amount, rake, shares):
            won = [events_pb2.Share(seat=seat, amount=chips) for seat, chips in shares]
            return events_pb2.PotAwarded(pot=pot, amount=amount, rake=rake, shares=won)


def fact_from_message(message: Message | None) -> engine.Fact | None:
    """None for any message that is not part of the play of a hand."""
    match message:
        case events_pb2.PlayerActed():
            move = ENGINE_MOVES[message.move]
            return engine.Acted(message.seat, move, message.amount, message.total)
        case events_pb2.BoardDealt():
            return engine.BoardDealt(engine_cards(message.cards))
        case events_pb2.BlindPosted(newcomer=True):
            return engine.NewcomerPosted(message.seat, message.amount)
        case events_pb2.BlindPosted():
            return engine.BlindPosted(message.seat, message.amount, message.big)
        case events_pb2.AntePosted():
            return engine.AntePosted(message.seat, message.amount)
        case events_pb2.BetReturned():
            return engine.BetReturned(message.seat, message.amount)
        case events_pb2.CardsShown():
            return engine.Shown(message.seat, engine_cards(message.cards))
        case events_pb2.CardsMucked():
            return engine.Mucked(message.seat)
        case events_pb2.PotAwarded():
            shares = tuple((share.seat, share.amount) for share in message.shares)
            return engine.PotAwarded(message.pot, message.amount, message.rake, shares)
    return None
