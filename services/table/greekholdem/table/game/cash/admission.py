"""Who may have a seat, and under what name: invitations, links, limits, quick seats, aliases."""

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.game.state.identities import Identity
from greekholdem.table.game.state.table import Table
from greekholdem.table.requests import Request, no_such_table
from greekholdem.v1.events_pb2 import LeaveRequested
from greekholdem.v1.table_pb2 import SitRequest, WaitRequest


def name_for(table: Table, request: Request) -> str:
    """What the table calls whoever sent this. It refuses one who may not sit or wait here."""
    name, asked = table.name_of(request.subject), request.message
    if table.config.private and isinstance(asked, SitRequest | WaitRequest) and not request.invited:
        gives_up_place = name in table.waiting_list and not request.asks_for_seat
        if not (table.find_seat(name) or gives_up_place):
            raise no_such_table(table.table_id)
    if not (isinstance(asked, SitRequest | WaitRequest) and request.asks_for_seat):
        return name
    if table.config.anonymous:
        _check_ready_for_alias(table, asked)
    if not table.find_seat(name):
        _check_newcomer(table, request)
    if not name:
        identity = Identity.of(request.subject, request.secret)
        name, table.identities[identity.alias] = identity.alias, identity
    return name


def remove_linked(table: Table) -> None:
    """Between hands. Of two who were linked after they sat down, the later goes."""
    if not table.links:
        return
    staying: set[str] = set()
    for seat in sorted(table.seats.values(), key=lambda seat: seat.sitting):
        if seat.leaving:
            continue
        if staying.isdisjoint(table.links.partners(player_id := table.player_of(seat.player_id))):
            staying.add(player_id)
        else:
            table.emit(LeaveRequested(seat=seat.number))


def _check_ready_for_alias(table: Table, asked: SitRequest | WaitRequest) -> None:
    if not asked.allow_anonymous:
        problem = f"table {table.table_id} is anonymous, and the request does not allow that"
        raise Refusal(Reason.TABLE_NOT_FOUND, problem)
    if isinstance(asked, SitRequest) and asked.commitment:
        problem = "at an anonymous table, commitment must wait for your alias: use CommitNonce"
        raise Refusal(Reason.INVALID_FIELD, problem)


def _check_newcomer(table: Table, request: Request) -> None:
    if table.config.quick_seat_only and not request.by_quick_seat:
        raise Refusal(Reason.QUICK_SEAT_ONLY, "this table cannot be chosen: ask for a quick seat")
    waits = isinstance(request.message, WaitRequest)
    others = table.names() if waits else [seat.player_id for seat in table.seats.values()]
    if not table.links.partners(request.subject).isdisjoint(map(table.player_of, others)):
        raise Refusal(Reason.PLAYERS_LINKED, "you may not sit with a player who is at this table")
    if request.reserved is False:
        problem = f"the most tables at once is {table.site.max_tables}: leave one first"
        raise Refusal(Reason.TOO_MANY_TABLES, problem)
