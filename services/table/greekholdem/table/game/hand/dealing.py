"""The table's part in the dealing protocol: who is dealt in, their nonces, and cut or burn."""

from greekholdem import engine, fairness
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.game.state.records import Deal
from greekholdem.table.game.state.table import Table
from greekholdem.v1 import dealing_pb2, table_pb2
from greekholdem.v1 import events_pb2 as ev
from greekholdem.v1.game_pb2 import TABLE_STATUS_RETIRING


def check_commitment(field: str, commitment: bytes) -> None:
    if len(commitment) not in (0, fairness.HASH_BYTES):
        raise Refusal(Reason.INVALID_FIELD, f"{field} must be empty or {fairness.HASH_BYTES} bytes")


def commit(table: Table, player_id: str, commitment: bytes) -> None:
    check_commitment("commitment", commitment)
    table.emit(ev.NonceCommitted(seat=table.seat_of(player_id).number, commitment=commitment))


def request_seal(table: Table, lineup: engine.Lineup) -> None:
    """Fixes the next hand's players."""
    absent = table.seats.keys() - table.ready_seats() - set(lineup.seats)
    request = ev.SealRequested(
        hand=table.hand + 1,
        attempt=table.burned_attempts + 1,
        button=lineup.button,
        big_blind_seat=lineup.big_blind,
        posting_seats=lineup.posts,
        missed_blind_seats=sorted(engine.missed_blinds(absent, table.lineup, lineup)),
    )
    for number in lineup.seats:
        seat = table.seats[number]
        sealed = request.seats.add(seat=number, player_id=seat.player_id)
        left_out = seat.sitting_out or table.penalties.bars(seat.player_id, request.hand)
        if seat.commitment and left_out:
            request.left_out_seats.append(number)
        else:
            sealed.commitment = seat.commitment
    table.emit(request)


def ask_for_nonces(table: Table, seal: dealing_pb2.Seal) -> None:
    deadline_ms = table.now_ms + table.config.reveal_timeout_ms
    table.emit(ev.DecksSealed(seal=seal, deadline_ms=deadline_ms))


def reveal(table: Table, player_id: str, request: table_pb2.RevealNonceRequest) -> None:
    """Takes a nonce. It reaches the log with the others, in `close_reveals`."""
    check_commitment("next_commitment", request.next_commitment)
    number = table.seat_of(player_id).number
    deal = table.deal
    named = (request.hand, request.attempt)
    if not deal or not deal.seal or deal.closed or named != (deal.seal.hand, deal.seal.attempt):
        raise Refusal(Reason.STALE_SEAL, "that seal is not waiting for nonces")
    committed = deal.commitments.get(number)
    if not committed or number in deal.reveals:
        raise Refusal(Reason.STALE_SEAL, "that seal is not waiting for a nonce of yours")
    if (
        len(request.nonce) != fairness.NONCE_BYTES
        or fairness.commitment(table.table_id, player_id, request.nonce) != committed
    ):
        raise Refusal(Reason.WRONG_NONCE, "the nonce does not match your commitment in the seal")
    deal.reveals[number] = ev.Reveal(
        seat=number, nonce=request.nonce, next_commitment=request.next_commitment
    )


def abandon_if_retiring(table: Table) -> None:
    """For a deal that the dealer has just refused to go on with."""
    if (deal := table.deal) and not deal.play and table.status == TABLE_STATUS_RETIRING:
        table.emit(ev.DealAbandoned(hand=deal.request.hand, attempt=deal.request.attempt))


def missing_nonces(deal: Deal) -> list[int]:
    return [seat for seat, sent in deal.commitments.items() if sent and seat not in deal.reveals]


def close_reveals(table: Table, deal: Deal) -> None:
    missing = missing_nonces(deal)
    table.emit(
        ev.RevealsClosed(
            reveals=[deal.reveals[number] for number in sorted(deal.reveals)],
            missing_seats=missing,
            blamed=bool(missing) and not deal.interrupted,
        )
    )
