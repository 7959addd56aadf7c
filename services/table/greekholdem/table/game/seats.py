"""Coming and going. Each function refuses before it emits, so a refusal changes nothing."""

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import check_amount, check_currency
from greekholdem.table.game.dealing import check_commitment
from greekholdem.table.game.state import Seat, Table
from greekholdem.v1 import events_pb2 as ev
from greekholdem.v1 import game_pb2, table_pb2


def sit(
    table: Table, player_id: str, request: table_pb2.SitRequest, digest: bytes
) -> ev.BuyInRequested:
    """Reserves a seat. The player has it once `resolve_buy_in` says that the wallet has paid."""
    config = table.config
    _check_purchase(table, "buy_in", request.buy_in, request.currency)
    check_commitment("commitment", request.commitment)
    if request.seat > config.seats:
        raise Refusal(Reason.INVALID_FIELD, f"seat must be from 1 to {config.seats}")
    if taken := table.find_seat(player_id):
        raise Refusal(Reason.ALREADY_SEATED, f"you already have seat {taken.number} at this table")
    if request.seat in table.seats:
        raise Refusal(Reason.SEAT_TAKEN, f"seat {request.seat} is taken")
    if len(table.seats) == config.seats:
        raise Refusal(Reason.TABLE_FULL, f"all {config.seats} seats are taken")
    if not config.min_buy_in <= request.buy_in <= config.max_buy_in:
        raise Refusal(
            Reason.BUY_IN_OUT_OF_RANGE,
            f"the buy-in must be from {config.min_buy_in} to {config.max_buy_in}",
        )
    number = request.seat or min(set(range(1, config.seats + 1)) - table.seats.keys())
    intent = _ask_for_chips(
        table, Seat(number, player_id, table.buy_in + 1), request.buy_in, digest
    )
    if request.commitment:
        table.emit(ev.NonceCommitted(seat=number, commitment=request.commitment))
    return intent


def top_up(
    table: Table, player_id: str, request: table_pb2.TopUpRequest, digest: bytes
) -> ev.BuyInRequested:
    _check_purchase(table, "amount", request.amount, request.currency)
    seat = _staying_seat(table, player_id)
    if seat.reserved:
        raise Refusal(Reason.NOT_SEATED, "your first buy-in has not been paid yet")
    asked = sum(intent.amount for intent in seat.open_buy_ins.values())
    room = max(0, table.config.max_buy_in - seat.stack - seat.pending_chips - asked)
    if request.amount > room:
        raise Refusal(
            Reason.BUY_IN_OUT_OF_RANGE,
            f"you may add at most {room}: the maximum buy-in is {table.config.max_buy_in}",
        )
    return _ask_for_chips(table, seat, request.amount, digest)


def resolve_buy_in(table: Table, intent: ev.BuyInRequested, paid: bool) -> None:
    amount = intent.amount if paid else 0
    table.emit(ev.BuyInResolved(seat=intent.seat, buy_in=intent.buy_in, amount=amount))


def sit_out(table: Table, player_id: str, sitting_out: bool) -> None:
    seat = _staying_seat(table, player_id)
    if seat.sitting_out != sitting_out:
        table.emit(ev.SittingOutChanged(seat=seat.number, sitting_out=sitting_out))


def leave(table: Table, player_id: str) -> None:
    seat = table.seat_of(player_id)
    if not seat.leaving:
        table.emit(ev.LeaveRequested(seat=seat.number))


def close(table: Table, retire: bool) -> None:
    if retire and table.deal and table.status != game_pb2.TABLE_STATUS_RETIRING:
        table.emit(ev.StatusChanged(status=game_pb2.TABLE_STATUS_RETIRING))
    elif not table.closing:
        table.emit(ev.StatusChanged(status=game_pb2.TABLE_STATUS_CLOSING))


def tidy(table: Table) -> None:
    """Gives each seat that no hand holds its bought chips, and sends home those who are going."""
    dealt_in = table.deal.seats if table.deal else frozenset()
    closing = table.closing and table.status != game_pb2.TABLE_STATUS_CLOSED
    for seat in [seat for seat in table.seats.values() if seat.number not in dealt_in]:
        if seat.pending_chips:
            table.emit(ev.ChipsAdded(seat=seat.number, amount=seat.pending_chips))
        if (seat.leaving or closing) and not seat.open_buy_ins:
            left = ev.PlayerLeft(
                seat=seat.number,
                player_id=seat.player_id,
                sitting=seat.sitting,
                amount=seat.stack,
                settlement=table.settlement + 1,
            )
            table.emit(left)
    if closing and not table.seats:
        table.emit(ev.StatusChanged(status=game_pb2.TABLE_STATUS_CLOSED))


def _check_purchase(table: Table, field: str, amount: int, currency: str) -> None:
    check_amount(field, amount)
    if currency and check_currency(currency) != table.config.currency:
        raise Refusal(
            Reason.CURRENCY_MISMATCH, f"this table plays {table.config.currency}, not {currency}"
        )
    if table.closing:
        raise Refusal(Reason.TABLE_CLOSED, "the table is closed")


def _staying_seat(table: Table, player_id: str) -> Seat:
    seat = table.seat_of(player_id)
    if seat.leaving:
        raise Refusal(Reason.NOT_SEATED, "you are leaving this table")
    return seat


def _ask_for_chips(table: Table, seat: Seat, amount: int, digest: bytes) -> ev.BuyInRequested:
    intent = ev.BuyInRequested(
        seat=seat.number,
        player_id=seat.player_id,
        buy_in=table.buy_in + 1,
        sitting=seat.sitting,
        amount=amount,
        request_digest=digest,
    )
    table.emit(intent)
    return intent
