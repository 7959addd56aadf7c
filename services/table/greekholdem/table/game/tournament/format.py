"""A tournament table's side of `Format`."""

from google.protobuf.message import Message

from greekholdem import engine
from greekholdem.internal.v1.dealer_pb2 import Closing
from greekholdem.internal.v1.ledger_pb2 import Settlement
from greekholdem.internal.v1.table_storage_pb2 import OutboxEntry
from greekholdem.internal.v1.tournament_pb2 import TournamentRequest
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.game.effects import Effect, Kept, Send, SendReply
from greekholdem.table.game.format import Draw, Format
from greekholdem.table.game.inputs import Delivered, Input
from greekholdem.table.game.state.records import Seat
from greekholdem.table.game.state.table import Table
from greekholdem.table.game.tournament import away, instructions
from greekholdem.table.requests import Request
from greekholdem.tournament import seating
from greekholdem.v1 import table_pb2 as pb
from greekholdem.v1.events_pb2 import HandEnded
from greekholdem.v1.tournament_log_pb2 import EntrySeated, EntryUnseated, TableInstruction


class TournamentGame(Format):
    money_events = (HandEnded, EntrySeated, EntryUnseated)

    def __init__(self) -> None:
        # The hand, and who was away. A new owner reports again.
        self._reported: tuple[int, set[int]] | None = None
        self._undelivered = 0  # reports
        self._move_waits = False

    def carry_out(self, table: Table, caller: str, request: Message, digest: bytes) -> None:
        if self._move_waits:  # or a player could hold it up for ever, by coming and going
            raise Refusal(Reason.UNAVAILABLE, "players are about to be moved; ask again")
        match request:
            case pb.SitOutRequest(come_back=True, at_big_blind=False):
                away.come_back(table, table.seat_of(caller))
            case pb.SitOutRequest(at_big_blind=False) | pb.LeaveRequest():
                away.go(table, table.seat_of(caller))
            case pb.AcknowledgeRealityCheckRequest():
                away.acknowledge(table, caller, request.check_seq)
            case _:
                tournament_id = table.config.tournament.tournament_id
                problem = f"that is only for cash tables, and this is in tournament {tournament_id}"
                raise Refusal(Reason.CASH_TABLES_ONLY, problem)

    def take(self, table: Table, cause: Input) -> list[Effect]:
        match cause:
            case Request(message=TournamentRequest(instruction=instruction)):
                self._hold_move(table, instruction)
                instructions.take(table, instruction)
                return [SendReply(cause.key, cause.fingerprint, pb.Reply(), Kept.NOWHERE)]
            case Delivered():
                self._undelivered -= 1
        return []

    def _hold_move(self, table: Table, instruction: TableInstruction) -> None:
        """Until the director knows who is away, since it tells their new table."""
        if instruction.number == table.instructions.through + 1:
            self._move_waits = bool(instruction.departures and self._undelivered)
            if self._move_waits:
                raise Refusal(Reason.UNAVAILABLE, "its last report must come first")

    def effects(self, table: Table) -> list[Effect]:
        if not table.instructions.through or not instructions.has_finished(table):
            return []
        news = table.instructions.deal, {s.sitting for s in table.seats.values() if s.sitting_out}
        if news == self._reported:
            return []
        self._reported = news
        self._undelivered += 1
        return [Send(instructions.report(table))]

    def arrange_seats(self, table: Table) -> None:
        if not table.deal:
            for seat in [seat for seat in table.seats.values() if not seat.stack]:
                instructions.unseat(table, seat)

    def prepare_hand(self, table: Table) -> int:
        """It waits for a newcomer's commitment, since one names its table."""
        if table.closing or not table.instructions.may_deal:
            return 0
        away.follow_restrictions(table)
        arrivals_ms = [
            seat.idle_since_ms
            for seat in table.seats.values()
            if seat.waiting and not seat.commitment and not seat.sitting_out
        ]
        if not arrivals_ms:
            return 0
        return max(arrivals_ms) + table.config.reveal_timeout_ms - table.hand_ended_ms

    def lineup(self, table: Table, draw: Draw) -> engine.Lineup | None:
        if not table.instructions.may_deal:
            return None
        new = {number for number, seat in table.seats.items() if seat.waiting}
        return seating.lineup(table.seats.keys() - new, new, table.lineup, draw)

    def folds_at_once(self, seat: Seat) -> bool:
        return seat.sitting_out

    def settle_hand(self, table: Table, hand: engine.Hand, ended: HandEnded) -> None:
        ended.settlement = table.settlement + 1

    def outbox_entries(self, table: Table, fact: Message) -> list[OutboxEntry]:
        """The dealer signs each hand's record. The wallet is told nothing."""
        if not isinstance(fact, HandEnded):
            return []
        closing = Closing(
            table_id=table.table_id,
            hand=fact.hand,
            record_hash=fact.record_hash,
            voided=fact.voided,
        )
        place = Settlement(table_id=table.table_id, number=fact.settlement)
        return [OutboxEntry(settlement=place, closing=closing)]
