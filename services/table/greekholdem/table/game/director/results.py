"""Places and prizes, cancelling, and the end."""

from collections.abc import Iterator

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.game.director import registration
from greekholdem.table.game.state.table import Table
from greekholdem.table.game.state.tournament import Tournament
from greekholdem.tournament import places
from greekholdem.v1 import tournament_log_pb2 as log
from greekholdem.v1.events_pb2 import StatusChanged
from greekholdem.v1.game_pb2 import TABLE_STATUS_CLOSED
from greekholdem.v1.tournament_terms_pb2 import CANCEL_PAYMENT_REFUND, CancelPayment


def is_decided(tournament: Tournament) -> bool:
    """No further hand is to be played."""
    return bool(
        tournament.cancel.payment or (tournament.started_at_ms and tournament.remaining < 2)
    )


def check_undecided(tournament: Tournament) -> None:
    if is_decided(tournament):
        how = "cancelled" if tournament.cancel.payment else "over"
        raise Refusal(Reason.TOURNAMENT_CONFLICT, f"the tournament is {how}")


def cancel(
    table: Table, tournament: Tournament, payment: CancelPayment.ValueType, reason: str
) -> None:
    check_undecided(tournament)
    if payment == CANCEL_PAYMENT_REFUND and tournament.won:
        raise Refusal(Reason.TOURNAMENT_CONFLICT, "a prize is decided, so it can only be paid out")
    if payment != CANCEL_PAYMENT_REFUND and not tournament.started_at_ms:
        raise Refusal(Reason.TOURNAMENT_CONFLICT, "it has not started, so it can only be refunded")
    table.emit_for_tournament(log.CancelBegan(payment=payment, reason=reason))


def place_knockouts(table: Table, tournament: Tournament) -> Iterator[None]:
    """A step is all who went out together."""
    refunding = tournament.cancel.payment == CANCEL_PAYMENT_REFUND
    while tournament.knockouts and tournament.fixed and not refunding:
        stacks = tournament.knockouts[0]
        survivors = len(tournament.entries) - tournament.placed - len(stacks)
        for finish in places.knock_out(stacks, survivors, tournament.prizes):
            _place(table, tournament, finish)
        yield


def pay_the_rest(table: Table, tournament: Tournament) -> Iterator[None]:
    """The winner, or all who remain in a cancelled one. Nothing else may be left to happen."""
    if tournament.cancel.payment == CANCEL_PAYMENT_REFUND:
        for entry in list(tournament.entries.values()):
            if entry.number in tournament.entries:  # It may have been withdrawn meanwhile.
                registration.refund(table, tournament, entry)
                yield
        return
    # Those who are paid here keep their chips, so a new owner finds the same shares.
    stacks = {number: entry.chips for number, entry in tournament.entries.items() if entry.chips}
    for finish in places.pay_out(stacks, tournament.prizes):
        if not tournament.entries[finish.entry].place:
            _place(table, tournament, finish)
            yield


def end_when_paid(table: Table, tournament: Tournament) -> None:
    if tournament.tables or tournament.intents or tournament.placed < len(tournament.entries):
        return
    refunded = tournament.cancel.payment == CANCEL_PAYMENT_REFUND
    if refunded and tournament.entries:
        return
    ended = log.TournamentEnded(
        fees=len(tournament.entries) * tournament.config.fee,
        returned_shortfall=tournament.fixed.shortfall if refunded and tournament.fixed else 0,
        settlement=table.settlement + 1,
    )
    table.emit_for_tournament(ended)
    table.emit(StatusChanged(status=TABLE_STATUS_CLOSED))


def _place(table: Table, tournament: Tournament, finish: places.Finish) -> None:
    placed = log.EntryPlaced(
        entry=finish.entry,
        player_id=tournament.entries[finish.entry].player_id,
        place=finish.place,
        prize=finish.prize,
        settlement=table.settlement + 1 if finish.prize else 0,
    )
    table.emit_for_tournament(placed)
