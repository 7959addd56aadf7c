"""What an answer promises, held against the table's log."""

from collections import Counter

from greekholdem.runtime.errors import Reason
from greekholdem.table.requests import Request
from greekholdem.tournament import ids

# What a proper request may meet, because the table had moved on before it came.
_BUYING = {
    Reason.BUY_IN_OUT_OF_RANGE,
    Reason.INSUFFICIENT_FUNDS,
    Reason.OPERATOR_UNAVAILABLE,
    Reason.PLAYER_BARRED,
    Reason.SITE_STOPPED,
    Reason.TABLE_CLOSED,
}
_SEATING = {*_BUYING, Reason.ALREADY_SEATED, Reason.PLAYERS_LINKED}
_FAIR_REFUSALS = {
    "act": {Reason.STALE_TURN},
    "pre_act": {Reason.STALE_TURN, Reason.NOT_YOUR_TURN},
    "reveal_nonce": {Reason.STALE_SEAL},
    "show_cards": {Reason.NOTHING_TO_SHOW},
    "sit": {*_SEATING, Reason.TABLE_FULL, Reason.SEAT_HELD, Reason.TOO_MANY_TABLES},
    "top_up": _BUYING,
    "wait": _SEATING,
}


def check_answer(record, request, reply):
    """When the answer arrives. All that it acknowledges must be committed by then."""
    what, first = (
        f"{request.kind} {request.message.request_id} of {request.player_id}",
        request.answer,
    )
    refused = reply.error.reason and Reason(reply.error.reason)
    if first is not None and _gist(request, first) != _gist(request, reply):
        yield f"answers: {what} got another answer when it was repeated"
    if reply.seq > len(record.events):
        yield f"history: {what} was acknowledged at event {reply.seq}, which is not committed"
    elif request.improper:
        if not refused:
            yield f"rights: {what} breaks a rule, and was carried out"
    elif refused:
        fair = {Reason.NOT_SEATED, *_FAIR_REFUSALS.get(request.kind, ())}
        if request.kind == "sit_out" and not ids.is_cash(record.table_id):
            fair.add(Reason.PLAYER_BARRED)
        if refused not in fair and not (refused is Reason.INTERNAL and record.damaged):
            yield f"answers: {what} was refused: {reply.error.message}"
    elif request.kind == "act" and not _is_logged(record, request, reply.seq):
        yield f"history: {what} was acknowledged, and is not in the log"
    elif _buys(request) and _paid(record, request) != _amount(request):
        yield f"money: {what} was acknowledged, and is not in the log"


def check_nothing_else_happened(record, requests, suspended):
    """At the end. The log must hold no action, purchase or departure that was not acknowledged."""
    done = [request for request in requests if not request.answer.error.reason]
    acted = {(r.message.hand, r.message.turn) for r in done if r.kind == "act"}
    ahead = Counter(request.player_id for request in done if request.kind == "pre_act")
    unasked = Counter(player for turn, player in record.actors.items() if turn not in acted)
    for player_id in unasked + record.moved_ahead - ahead:
        yield f"answers: the log has a move of {player_id} that was never acknowledged"
    if sum(map(bool, record.purchases_by_request.values())) != sum(map(_buys, done)):
        yield "answers: the log has a buy-in that was never acknowledged"
    leaves = Counter(request.player_id for request in done if request.kind == "leave")
    for player_id in record.departures - leaves:
        if player_id not in suspended:
            yield f"answers: {player_id} left more often than they asked to"


def _gist(request, reply):
    """A refused move stays refused, but its reason is not stored."""
    is_move = request.kind in ("act", "reveal_nonce")
    reason = bool(reply.error.reason) if is_move else reply.error.reason
    return reply.seq, reply.seat, reply.alias, reason


def _is_logged(record, request, seq):
    asked = request.message
    logged = record.actions.get(turn := (asked.hand, asked.turn))
    return (
        record.actors.get(turn) == request.player_id
        and (logged.move, logged.raise_to) == (asked.move, asked.raise_to)
        and logged.seq <= seq
    )


def _buys(request):
    return request.kind in ("sit", "top_up")


def _amount(request):
    return request.message.buy_in if request.kind == "sit" else request.message.amount


def _paid(record, request):
    return record.purchases_by_request.get(Request.of(request.player_id, request.message).digest)
