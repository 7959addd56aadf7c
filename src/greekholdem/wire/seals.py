"""Seals to and from protobuf."""

from greekholdem.fairness import Seal, SealedSeat
from greekholdem.v1 import dealing_pb2 as pb


def seat_from_proto(seat: pb.SealedSeat) -> SealedSeat:
    return SealedSeat(seat.seat, seat.player_id, seat.commitment)


def seal_from_proto(seal: pb.Seal) -> Seal:
    return Seal(
        version=seal.version,
        table_id=seal.table_id,
        hand=seal.hand,
        attempt=seal.attempt,
        deck_hashes=tuple(seal.deck_hashes),
        seats=tuple(map(seat_from_proto, seal.seats)),
        button=seal.button,
        rules_hash=seal.rules_hash,
        previous_hash=seal.previous_hash,
        key_id=seal.key_id,
        signature=seal.signature,
    )


def seal_to_proto(seal: Seal) -> pb.Seal:
    return pb.Seal(
        version=seal.version,
        table_id=seal.table_id,
        hand=seal.hand,
        attempt=seal.attempt,
        deck_hashes=seal.deck_hashes,
        seats=[
            pb.SealedSeat(seat=seat.seat, player_id=seat.player_id, commitment=seat.commitment)
            for seat in seal.seats
        ],
        button=seal.button,
        rules_hash=seal.rules_hash,
        previous_hash=seal.previous_hash,
        key_id=seal.key_id,
        signature=seal.signature,
    )
