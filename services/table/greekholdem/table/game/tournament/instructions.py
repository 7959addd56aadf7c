"""What a table is told by its director, and what it reports back."""

from copy import copy

from greekholdem.internal.v1.tournament_pb2 import TournamentRequest
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.game.state.records import Seat
from greekholdem.table.game.state.table import Table
from greekholdem.v1 import events_pb2 as ev
from greekholdem.v1 import game_pb2
from greekholdem.v1 import tournament_log_pb2 as log


def take(table: Table, instruction: log.TableInstruction) -> None:
    """One that has come before changes nothing."""
    due = table.instructions.through + 1
    if instruction.number < due:
        return
    if instruction.number > due:
        raise Refusal(Reason.UNAVAILABLE, f"instruction {due} must come first")
    if _needs_hand_over(table, instruction) and not has_finished(table):
        # Another node has taken the table and finished the hand, and this one has yet to learn it.
        raise Refusal(Reason.UNAVAILABLE, f"its hand must end before instruction {due}")
    table.emit(log.InstructionTaken(number=due, deal=bool(instruction.level)))
    for departure in instruction.departures:
        unseat(table, table.seats[departure.seat], departure.to_table_id)
    for arrival in instruction.arrivals:
        if _has_no_room_for(table, arrival):
            raise RuntimeError(f"table {table.table_id} cannot seat entry {arrival.stack.entry}")
        table.emit(arrival)
    if instruction.level:
        _set_blinds(table, instruction)
    if instruction.stop:
        table.emit(ev.StatusChanged(status=game_pb2.TABLE_STATUS_RETIRING))
    if instruction.close:
        for seat in list(table.seats.values()):
            unseat(table, seat)
        table.emit(ev.StatusChanged(status=game_pb2.TABLE_STATUS_CLOSED))


def _needs_hand_over(table: Table, instruction: log.TableInstruction) -> bool:
    if instruction.departures or instruction.level or instruction.close:
        return True
    return any(_has_no_room_for(table, arrival) for arrival in instruction.arrivals)


def _has_no_room_for(table: Table, arrival: log.EntrySeated) -> bool:
    return arrival.seat in table.seats or table.find_seat(arrival.player_id) is not None


def unseat(table: Table, seat: Seat, to_table_id: str = "") -> None:
    unseated = log.EntryUnseated(
        seat=seat.number,
        player_id=seat.player_id,
        entry=seat.sitting,
        chips=seat.stack,
        to_table_id=to_table_id,
    )
    table.emit(unseated)


def has_finished(table: Table) -> bool:
    """Whether the last hand that it was allowed is over, or will not be dealt."""
    if table.status == game_pb2.TABLE_STATUS_RETIRING:
        return not table.deal
    return not table.instructions.may_deal and table.status != game_pb2.TABLE_STATUS_CLOSED


def report(table: Table) -> TournamentRequest:
    part, taken = table.config.tournament, table.instructions
    request = TournamentRequest(request_id=str(table.seq), table_id=part.tournament_id)
    told = request.report
    told.table, told.instruction, told.through = part.table, taken.deal, taken.through
    told.seq = table.seq
    for seat in table.seats.values():
        told.stacks.add(
            entry=seat.sitting,
            chips=seat.stack,
            away=seat.sitting_out,
            time_bank_ms=seat.time_bank_ms,
            sat_ms=seat.sat_ms,
            checked_ms=seat.checked_ms,
        )
    if lineup := table.lineup:
        told.hand, told.button, told.big_blind_seat = table.hand, lineup.button, lineup.big_blind
        told.hand_seats.extend(lineup.seats)
    return request


def _set_blinds(table: Table, told: log.TableInstruction) -> None:
    now, due = table.config, (told.level, told.small_blind, told.ante)
    if (now.tournament.level, now.small_blind, now.ante) != due:
        config = copy(now)
        config.tournament.level, config.ante = told.level, told.ante
        config.small_blind, config.big_blind = told.small_blind, 2 * told.small_blind
        table.emit(ev.ConfigChanged(config=config))
