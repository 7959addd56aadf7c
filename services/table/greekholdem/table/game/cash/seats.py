"""Coming and going. Each function refuses before it emits, so a refusal changes nothing."""

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import check_amount, check_currency
from greekholdem.table.game import switches
from greekholdem.table.game.cash import chips, waiting
from greekholdem.table.game.hand.dealing import check_commitment
from greekholdem.table.game.protection import is_barred
from greekholdem.table.game.state.records import Seat
from greekholdem.table.game.state.table import Table
from greekholdem.v1 import events_pb2 as ev
from greekholdem.v1 import game_pb2, table_pb2

EMPTY_BEFORE_CLOSING_MS = 60_000


def sit(table: Table, player_id: str, request: table_pb2.SitRequest, digest: bytes) -> None:
    """Reserves a seat. The player has it once `resolve_buy_in` says that the wallet has paid."""
    config = table.config
    _check_purchase(table, "buy_in", request.buy_in, request.currency)
    check_commitment("commitment", request.commitment)
    if request.seat > config.seats:
        raise Refusal(Reason.INVALID_FIELD, f"seat must be from 1 to {config.seats}")
    if taken := table.find_seat(player_id):
        raise Refusal(Reason.ALREADY_SEATED, f"you already have seat {taken.number} at this table")
    number = waiting.seat_for(table, player_id, request.seat)
    chips.check_buy_in(table, player_id, request.buy_in)
    if request.post_blind:
        _check_posting_allowed(table)
    _ask_for_chips(table, Seat(number, player_id, table.buy_in + 1), request.buy_in, digest)
    if request.commitment:
        table.emit(ev.NonceCommitted(seat=number, commitment=request.commitment))
    if request.sitting_out:
        table.emit(ev.SittingOutChanged(seat=number, sitting_out=True))
    if request.post_blind:
        table.emit(ev.PostingChanged(seat=number, posting=True))


def top_up(table: Table, player_id: str, request: table_pb2.TopUpRequest, digest: bytes) -> None:
    _check_purchase(table, "amount", request.amount, request.currency)
    seat = _staying_seat(table, player_id)
    if seat.reserved:
        raise Refusal(Reason.NOT_SEATED, "your first buy-in has not been paid yet")
    chips.check_buy_in(table, player_id, request.amount)
    _ask_for_chips(table, seat, request.amount, digest)


def resolve_buy_in(table: Table, intent: ev.BuyInRequested, paid: bool) -> None:
    seat, amount = table.seats[intent.seat], intent.amount if paid else 0
    table.emit(ev.BuyInResolved(seat=intent.seat, buy_in=intent.buy_in, amount=amount))
    if paid:
        return
    if seat.hold_deadline_ms and not seat.leaving:
        waiting.hold(table, seat.player_id, seat.number, seat.hold_deadline_ms)
    elif not intent.request_digest and seat.top_up_to:
        table.emit(ev.AutoTopUpChanged(seat=intent.seat))


def set_auto_top_up(table: Table, player_id: str, top_up_to: int) -> None:
    config = table.config
    check_amount("top_up_to", top_up_to, least=0)
    seat = _staying_seat(table, player_id)
    if top_up_to:
        switches.check_switched_on("automatic top-up", table.site.auto_top_up_off)
    if top_up_to and not config.min_buy_in <= top_up_to <= config.max_buy_in:
        raise Refusal.about_money(
            Reason.BUY_IN_OUT_OF_RANGE,
            "top_up_to must be 0, or from {min} to {max}, not {asked}",
            config.currency,
            asked=top_up_to,
            min=config.min_buy_in,
            max=config.max_buy_in,
        )
    if seat.top_up_to != top_up_to:
        table.emit(ev.AutoTopUpChanged(seat=seat.number, top_up_to=top_up_to))


def sit_out(table: Table, player_id: str, request: table_pb2.SitOutRequest) -> None:
    if request.come_back and request.at_big_blind:
        raise Refusal(Reason.INVALID_FIELD, "set come_back or at_big_blind, not both")
    seat = _staying_seat(table, player_id)
    now, later = not (request.come_back or request.at_big_blind), request.at_big_blind
    if (seat.sitting_out, seat.sitting_out_at_big_blind) != (now, later):
        table.emit(ev.SittingOutChanged(seat=seat.number, sitting_out=now, at_big_blind=later))


def post_blind(table: Table, player_id: str, posting: bool) -> None:
    seat = _staying_seat(table, player_id)
    if posting:
        _check_posting_allowed(table)
    if seat.posting != posting:
        table.emit(ev.PostingChanged(seat=seat.number, posting=posting))


def leave(table: Table, player_id: str) -> None:
    seat = table.seat_of(player_id)
    if not seat.leaving:
        table.emit(ev.LeaveRequested(seat=seat.number))


def waiting_alone(table: Table) -> Seat | None:
    """The only player who is ready, at a table that would deal if it had another."""
    if table.deal or table.status != game_pb2.TABLE_STATUS_OPEN:
        return None
    ready = [seat for seat in table.seats.values() if table.is_ready(seat)]
    return ready[0] if len(ready) == 1 else None


def cash_out_absent(table: Table, player_id: str) -> None:
    """Unless an opponent has just come."""
    if (seat := waiting_alone(table)) and table.player_of(seat.player_id) == player_id:
        table.emit(ev.LeaveRequested(seat=seat.number, absent=True))


def remove_barred(table: Table) -> None:
    """Those in the deal play it out first: folding for them would cost them money."""
    if not table.restrictions:
        return
    dealt_in = table.deal.commitments if table.deal else ()
    for seat in table.seats.values():
        if seat.number not in dealt_in and not seat.leaving and is_barred(table, seat.player_id):
            table.emit(ev.LeaveRequested(seat=seat.number))
    for player_id in list(table.waiting_list):
        if is_barred(table, player_id):
            table.emit(ev.WaiterLeft(player_id=player_id))


def close(table: Table, retire: bool) -> None:
    if retire and table.deal and table.status != game_pb2.TABLE_STATUS_RETIRING:
        table.emit(ev.StatusChanged(status=game_pb2.TABLE_STATUS_RETIRING))
    elif not table.closing:
        table.emit(ev.StatusChanged(status=game_pb2.TABLE_STATUS_CLOSING))


def close_if_deserted(table: Table, for_ms: int = EMPTY_BEFORE_CLOSING_MS) -> None:
    """The wait keeps a template from closing and opening tables as one player comes and goes."""
    quiet_ms = table.now_ms - max(table.seating_ms, table.resumed_ms)
    if not table.seats and not table.waiting_list and quiet_ms >= for_ms:
        close(table, retire=False)


def update_idle_seats(table: Table) -> None:
    """Sees to the seats that no hand holds: chips bought or to buy, and those who are going."""
    if table.all_dealt_in:
        return
    dealt_in = table.deal.commitments if table.deal else ()
    closing = table.closing and table.status != game_pb2.TABLE_STATUS_CLOSED
    for seat in [seat for seat in table.seats.values() if seat.number not in dealt_in]:
        if seat.pending_chips:
            chips.add_pending(table, seat)
        if seat.open_buy_ins:
            continue
        if _is_absent(table, seat):
            table.emit(ev.LeaveRequested(seat=seat.number, absent=True))
        if seat.leaving or closing:
            left = ev.PlayerLeft(
                seat=seat.number,
                player_id=seat.player_id,
                sitting=seat.sitting,
                amount=seat.stack,
                settlement=table.settlement + 1,
                returned=seat.returned,
            )
            table.emit(left)
        elif seat.top_up_to and not seat.sitting_out and switches.sells_chips(table):
            short = min(seat.top_up_to, table.config.max_buy_in) - seat.stack
            if short > 0:
                _ask_for_chips(table, seat, short, digest=b"")
    if table.waiting_list:
        waiting.move_up(table)
    if closing and not table.seats:
        table.emit(ev.StatusChanged(status=game_pb2.TABLE_STATUS_CLOSED))


def _is_absent(table: Table, seat: Seat) -> bool:
    away_ms = table.now_ms - max(seat.idle_since_ms, table.resumed_ms)
    return away_ms >= table.config.max_absence_ms and not seat.leaving and not table.is_ready(seat)


def _check_purchase(table: Table, field: str, amount: int, currency: str) -> None:
    check_amount(field, amount)
    if currency and check_currency(currency) != table.config.currency:
        raise Refusal(
            Reason.CURRENCY_MISMATCH, f"this table plays {table.config.currency}, not {currency}"
        )
    switches.check_open_for_business(table)


def _check_posting_allowed(table: Table) -> None:
    if not table.config.allow_posting:
        raise Refusal(Reason.SWITCHED_OFF, "this table takes no posts: wait for the big blind")


def _staying_seat(table: Table, player_id: str) -> Seat:
    seat = table.seat_of(player_id)
    if seat.leaving:
        raise Refusal(Reason.NOT_SEATED, "you are leaving this table")
    return seat


def _ask_for_chips(table: Table, seat: Seat, amount: int, digest: bytes) -> None:
    intent = ev.BuyInRequested(
        seat=seat.number,
        player_id=seat.player_id,
        buy_in=table.buy_in + 1,
        sitting=seat.sitting,
        amount=amount,
        request_digest=digest,
    )
    intent.request_digest = table.digest_of(intent)
    table.emit(intent)
