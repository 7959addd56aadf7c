"""Entering and withdrawing. Each function refuses before it emits, so a refusal changes nothing."""

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.game import protection, switches
from greekholdem.table.game.state.table import Table
from greekholdem.table.game.state.tournament import Entry, Tournament
from greekholdem.tournament.prizes import pool_of
from greekholdem.v1 import tournament_log_pb2 as log
from greekholdem.v1.tournament_pb2 import ENTRY_STATUS_OUT
from greekholdem.v1.tournament_terms_pb2 import CANCEL_PAYMENT_REFUND


def register(table: Table, tournament: Tournament, player_id: str, digest: bytes) -> None:
    """Holds a place. The player has it once `resolve` says that the wallet has paid."""
    config, earlier = tournament.config, tournament.latest.get(player_id)
    if not tournament.registration_open:
        raise Refusal(Reason.REGISTRATION_CLOSED, "registration has closed")
    if player_id in tournament.applicants or (earlier and earlier.status != ENTRY_STATUS_OUT):
        raise Refusal(Reason.ALREADY_REGISTERED, "you are in this tournament already")
    if earlier and earlier.re_entries >= config.re_entries:
        raise Refusal(Reason.REGISTRATION_CLOSED, "you have no re-entry left")
    if len(tournament.entries) + len(tournament.intents) >= config.max_entrants:
        raise Refusal(Reason.TOURNAMENT_FULL, f"all {config.max_entrants} places are taken")
    if _is_entered_with_partner(table, tournament, player_id):
        raise Refusal(Reason.PLAYERS_LINKED, "you may not sit with a player who has entered this")
    if table.site.stopped:
        raise Refusal(Reason.SITE_STOPPED, "the operator has stopped the site")
    if not switches.sells_chips(table):
        raise Refusal(Reason.TOURNAMENT_CONFLICT, "the tournament is halted, and takes no money")
    intent = log.EntryRequested(
        entry=tournament.last_entry + 1,
        player_id=player_id,
        amount=config.buy_in + config.fee,
        request_digest=digest,
    )
    table.emit_for_tournament(intent)


def resolve(
    table: Table, tournament: Tournament, number: int, refusal: Refusal | None
) -> Refusal | None:
    """Takes the wallet's answer, and gives the player's."""
    table.emit_for_tournament(log.EntryResolved(entry=number, paid=refusal is None))
    if refusal or tournament.registration_open:
        return refusal
    refund(table, tournament, tournament.entries[number])
    problem = "registration closed before your entry was paid; the money is on its way back"
    return Refusal(Reason.REGISTRATION_CLOSED, problem)


def unregister(table: Table, tournament: Tournament, player_id: str) -> None:
    if not (entry := tournament.latest.get(player_id)):
        raise Refusal(Reason.NOT_REGISTERED, "you have no paid entry in this tournament")
    if tournament.started_at_ms:
        raise Refusal(Reason.TOURNAMENT_CONFLICT, "the tournament has started")
    refund(table, tournament, entry)


def refund_barred(table: Table, tournament: Tournament) -> None:
    """Once it has started, they are blinded away instead."""
    for player_id in () if tournament.started_at_ms else table.restrictions:
        if (entry := tournament.latest.get(player_id)) and protection.is_barred(table, player_id):
            refund(table, tournament, entry)


def refund_linked(table: Table, tournament: Tournament) -> None:
    """Before the start. Of two who were linked after they entered, the later goes."""
    staying: set[str] = set()
    for entry in [*tournament.entries.values()] if _bars_links(tournament) else ():
        if staying.isdisjoint(table.links.partners(entry.player_id)):
            staying.add(entry.player_id)
        else:
            refund(table, tournament, entry)


def _is_entered_with_partner(table: Table, tournament: Tournament, player_id: str) -> bool:
    partners = table.links.partners(player_id) if _bars_links(tournament) else ()
    return any(each in tournament.latest or each in tournament.applicants for each in partners)


def _bars_links(tournament: Tournament) -> bool:
    """A sit-and-go, or a field of one table. Any other keeps linked players at different tables."""
    config = tournament.config
    return not config.starts_at_ms or config.max_entrants <= config.seats


def refund(table: Table, tournament: Tournament, entry: Entry) -> None:
    amount = tournament.config.buy_in + tournament.config.fee
    refunded = log.EntryRefunded(
        entry=entry.number,
        player_id=entry.player_id,
        amount=amount,
        settlement=table.settlement + 1 if amount else 0,
    )
    table.emit_for_tournament(refunded)


def close_when_due(table: Table, tournament: Tournament) -> None:
    """And fixes the prizes, once the wallet has answered for every entry."""
    config = tournament.config
    over = tournament.clock.level > config.late_registration_levels
    won = tournament.started_at_ms and tournament.remaining == 1
    if tournament.registration_open and (over or won or tournament.cancel.payment):
        table.emit_for_tournament(log.RegistrationClosed())
    if tournament.fixed or tournament.registration_open or tournament.intents:
        return
    if tournament.cancel.payment != CANCEL_PAYMENT_REFUND:
        pool = pool_of(len(tournament.entries), config.buy_in, config.fee, config.guarantee)
        fixed = log.PrizesFixed(
            entries=len(tournament.entries),
            pool=pool.amount,
            shortfall=pool.shortfall,
            settlement=table.settlement + 1 if pool.shortfall else 0,
        )
        table.emit_for_tournament(fixed)
