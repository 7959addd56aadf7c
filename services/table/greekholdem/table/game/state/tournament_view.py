"""A tournament and its entries, as anyone may see them."""

from greekholdem.internal.v1.tournament_pb2 import Seating
from greekholdem.table.game.state.tournament import Entry, KnownTable, Tournament
from greekholdem.tournament import ids, levels, places
from greekholdem.tournament.prizes import pool_of
from greekholdem.v1 import tournament_pb2 as pb
from greekholdem.v1.tournament_terms_pb2 import CANCEL_PAYMENT_REFUND, BlindLevel


def level_at(tournament: Tournament, number: int) -> levels.Level:
    chips_in_play = len(tournament.entries) * tournament.config.starting_stack
    return levels.level(tournament.levels, number, chips_in_play)


def is_hand_for_hand(tournament: Tournament) -> bool:
    if not (tournament.running and tournament.fixed):
        return False
    on_the_bubble = places.is_hand_for_hand(tournament.remaining, tournament.prizes)
    return tournament.round is not None or (on_the_bubble and len(tournament.sizes) > 1)


def progress(tournament: Tournament, seq: int) -> pb.TournamentProgress:
    config, number = tournament.config, max(1, tournament.clock.level)
    guarantee = 0 if tournament.cancel.payment == CANCEL_PAYMENT_REFUND else config.guarantee
    pool = pool_of(len(tournament.entries), config.buy_in, config.fee, guarantee)
    return pb.TournamentProgress(
        seq=seq,
        status=tournament.status,
        registration_open=tournament.registration_open,
        entries=len(tournament.entries),
        remaining=tournament.remaining,
        tables=len(tournament.sizes),
        prize_pool=pool.amount,
        shortfall=pool.shortfall,
        fees=pool.fees,
        prizes_fixed=tournament.fixed is not None,
        clock=tournament.clock,
        blinds=_blinds(level_at(tournament, number)),
        next_blinds=_blinds(level_at(tournament, number + 1)),
        paused=tournament.paused,
        hand_for_hand=is_hand_for_hand(tournament),
        moves=tournament.moves,
        cancel_payment=tournament.cancel.payment,
        cancel_reason=tournament.cancel.reason,
        started_at_ms=tournament.started_at_ms,
        ended_at_ms=tournament.ended_at_ms,
    )


def take_changes(
    tournament: Tournament, seq: int
) -> list[pb.TournamentProgress | pb.TournamentEntry | Seating]:
    """What readers need stored of the events since the last call."""
    entries, tournament.changed_entries = tournament.changed_entries, {}
    tables, tournament.changed_tables = tournament.changed_tables, {}
    return [
        progress(tournament, seq),
        *(_public_entry(tournament, entry) for entry in entries.values()),
        *map(_seating, tables.values()),
    ]


def _public_entry(tournament: Tournament, entry: Entry) -> pb.TournamentEntry:
    """Without its chips, which change with every hand. Those are in its table's `Seating`."""
    return pb.TournamentEntry(
        entry=entry.number,
        player_id=entry.player_id,
        status=entry.status,
        table_id=ids.table_id(tournament.tournament_id, entry.table) if entry.table else "",
        seat=entry.seat,
        place=entry.place,
        prize=entry.prize,
        re_entries=entry.re_entries,
    )


def _seating(table: KnownTable) -> Seating:
    seen = Seating(table=table.number)
    for seat, entry in table.seats.items():
        seen.entries.add(
            entry=entry.number,
            player_id=entry.player_id,
            seat=seat,
            chips=entry.chips,
            re_entries=entry.re_entries,
        )
    return seen


def _blinds(level: levels.Level) -> BlindLevel:
    return BlindLevel(
        small_blind=level.small_blind,
        ante=level.ante,
        duration_ms=level.duration_ms,
        break_ms=level.break_ms,
    )
