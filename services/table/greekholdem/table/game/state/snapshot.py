"""A table between hands, in its stored form."""

from copy import copy
from dataclasses import asdict
from zlib import crc32

from greekholdem import engine
from greekholdem.internal.v1 import table_storage_pb2 as pb
from greekholdem.internal.v1.tournament_pb2 import StoredInstructions
from greekholdem.table.game.state.departures import Departure, Departures
from greekholdem.table.game.state.penalties import Penalties, Penalty
from greekholdem.table.game.state.records import Instructions, Seat
from greekholdem.table.game.state.table import Table, UnknownFormat
from greekholdem.table.game.state.tournament_snapshot import restore_tournament, store_tournament

VERSIONS = (1, 2, 3)


def take_snapshot(table: Table) -> pb.Snapshot:
    if table.deal:
        raise RuntimeError("a snapshot can be taken only between hands")
    snapshot = pb.Snapshot(
        version=_least_version(table),
        seq=table.seq,
        config=table.config,
        status=table.status,
        seats=map(_store_seat, table.seats.values()),
        hand=table.hand,
        hand_ended_ms=table.hand_ended_ms,
        burned_attempts=table.burned_attempts,
        buy_in=table.buy_in,
        settlement=table.settlement,
        waiting_list=table.waiting_list.values(),
        recent_hands=[pb.StoredHand(pot=pot, duration_ms=ms) for pot, ms in table.recent_hands],
        may_show=table.may_show,
    )
    for player_id, left in table.departures.by_player.items():
        snapshot.departures.add(player_id=player_id, amount=left.amount, time_ms=left.time_ms)
    if table.lineup:
        snapshot.hand_seats.extend(table.lineup.seats)
        snapshot.button, snapshot.big_blind_seat = table.lineup.button, table.lineup.big_blind
    for player_id, penalty in table.penalties.by_player.items():
        snapshot.penalties.add(
            player_id=player_id, burns=penalty.burns, until_hand=penalty.until_hand
        )
    if table.tournament:
        store_tournament(table.tournament, snapshot.tournament)
    if table.instructions.through:
        snapshot.instructions.CopyFrom(StoredInstructions(**asdict(table.instructions)))
    snapshot.checksum = _checksum(snapshot)
    return snapshot


def restore(table_id: str, snapshot: pb.Snapshot) -> Table:
    if not snapshot.version:
        raise ValueError(f"the snapshot of table {table_id} has no version")
    if snapshot.version not in VERSIONS:
        raise UnknownFormat(f"table {table_id} has a snapshot of version {snapshot.version}")
    if snapshot.checksum and snapshot.checksum != _checksum(snapshot):
        raise ValueError(f"the snapshot of table {table_id} fails its checksum")
    lineup = engine.Lineup(tuple(snapshot.hand_seats), snapshot.button, snapshot.big_blind_seat)
    penalties = {p.player_id: Penalty(p.burns, p.until_hand) for p in snapshot.penalties}
    departures = {d.player_id: Departure(d.amount, d.time_ms) for d in snapshot.departures}
    taken, tournament = snapshot.instructions, None
    if snapshot.HasField("tournament"):
        tournament = restore_tournament(table_id, snapshot.tournament, snapshot.buy_in)
    return Table(
        table_id,
        snapshot.config,
        seq=snapshot.seq,
        status=snapshot.status,
        seats={stored.seat: _restore_seat(stored) for stored in snapshot.seats},
        hand=snapshot.hand,
        lineup=lineup if snapshot.hand else None,
        hand_ended_ms=snapshot.hand_ended_ms,
        burned_attempts=snapshot.burned_attempts,
        buy_in=snapshot.buy_in,
        settlement=snapshot.settlement,
        penalties=Penalties(penalties),
        waiting_list={waiter.player_id: waiter for waiter in snapshot.waiting_list},
        departures=Departures(departures),
        recent_hands=[(hand.pot, hand.duration_ms) for hand in snapshot.recent_hands],
        may_show=dict(snapshot.may_show),
        instructions=Instructions(taken.through, taken.deal, taken.may_deal),
        tournament=tournament,
    )


def _checksum(snapshot: pb.Snapshot) -> int:
    rest = copy(snapshot)
    rest.ClearField("checksum")
    return crc32(rest.SerializeToString(deterministic=True))


def _least_version(table: Table) -> int:
    """In an upgrade, an older node may take any table that it would not get wrong."""
    config, seats = table.config, table.seats.values()
    if config.HasField("tournament"):
        return 3
    seating = config.quick_seat_only or config.anonymous
    newer = config.rake_caps or config.allow_posting or config.jackpot.pool or seating
    return 2 if newer or any(seat.returned for seat in seats) else 1


def _store_seat(seat: Seat) -> pb.StoredSeat:
    return pb.StoredSeat(
        seat=seat.number,
        player_id=seat.player_id,
        sitting=seat.sitting,
        stack=seat.stack,
        pending_chips=seat.pending_chips,
        open_buy_ins=seat.open_buy_ins.values(),
        sitting_out=seat.sitting_out,
        waiting=seat.waiting,
        leaving=seat.leaving,
        commitment=seat.commitment,
        timeouts=seat.timeouts,
        time_bank_ms=seat.time_bank_ms,
        sitting_out_at_big_blind=seat.sitting_out_at_big_blind,
        top_up_to=seat.top_up_to,
        idle_since_ms=seat.idle_since_ms,
        sat_ms=seat.sat_ms,
        checked_ms=seat.checked_ms,
        net=seat.net,
        reality_check=seat.reality_check,
        posting=seat.posting,
        returned=seat.returned,
        hold_deadline_ms=seat.hold_deadline_ms,
    )


def _restore_seat(stored: pb.StoredSeat) -> Seat:
    return Seat(
        number=stored.seat,
        player_id=stored.player_id,
        sitting=stored.sitting,
        stack=stored.stack,
        pending_chips=stored.pending_chips,
        open_buy_ins={intent.buy_in: intent for intent in stored.open_buy_ins},
        sitting_out=stored.sitting_out,
        waiting=stored.waiting,
        leaving=stored.leaving,
        commitment=stored.commitment,
        timeouts=stored.timeouts,
        time_bank_ms=stored.time_bank_ms,
        sitting_out_at_big_blind=stored.sitting_out_at_big_blind,
        top_up_to=stored.top_up_to,
        idle_since_ms=stored.idle_since_ms,
        sat_ms=stored.sat_ms,
        checked_ms=stored.checked_ms,
        net=stored.net,
        reality_check=stored.reality_check if stored.HasField("reality_check") else None,
        posting=stored.posting,
        returned=stored.returned,
        hold_deadline_ms=stored.hold_deadline_ms,
    )
