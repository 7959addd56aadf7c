"""The cash game's side of `Format`."""

from google.protobuf.message import Message

from greekholdem import engine
from greekholdem.internal.v1.table_storage_pb2 import OutboxEntry
from greekholdem.table.game import inputs, protection
from greekholdem.table.game.cash import admission, chips, money, seats, waiting
from greekholdem.table.game.effects import AskWallet, Effect, Kept, SendReply
from greekholdem.table.game.format import Draw, Format
from greekholdem.table.game.state.table import Table
from greekholdem.table.requests import Request, split_digest
from greekholdem.v1 import events_pb2 as ev
from greekholdem.v1 import table_pb2 as pb

MAX_TOP_UP_WAIT_MS = 1000  # after a hand, for the wallet to answer automatic top-ups


class CashGame(Format):
    money_events: tuple[type[Message], ...] = money.MONEY_EVENTS

    def __init__(self) -> None:
        self._buy_in = 0  # the last that the wallet has been asked for

    def name_for(self, table: Table, request: Request) -> str:
        return admission.name_for(table, request)

    def carry_out(self, table: Table, caller: str, request: Message, digest: bytes) -> None:
        match request:
            case pb.SitRequest():
                seats.sit(table, caller, request, digest)
            case pb.TopUpRequest():
                seats.top_up(table, caller, request, digest)
            case pb.SetAutoTopUpRequest():
                seats.set_auto_top_up(table, caller, request.top_up_to)
            case pb.SitOutRequest():
                seats.sit_out(table, caller, request)
            case pb.PostBlindRequest():
                seats.post_blind(table, caller, not request.cancel)
            case pb.LeaveRequest():
                seats.leave(table, caller)
            case pb.WaitRequest():
                (waiting.give_up if request.give_up else waiting.join)(table, caller)
            case pb.CloseTableRequest():
                seats.close(table, request.retire)
            case pb.AcknowledgeRealityCheckRequest():
                protection.acknowledge(table, caller, request.check_seq)

    def take(self, table: Table, cause: inputs.Input) -> list[Effect]:
        match cause:
            case inputs.WalletAnswered(ev.BuyInRequested() as intent, result):
                error = result.error if result.HasField("error") else None
                seats.resolve_buy_in(table, intent, paid=error is None)
                if intent.request_digest:  # Nobody waits for an automatic top-up.
                    reply = pb.Reply(seq=table.seq, seat=intent.seat, error=error)
                    reply.alias = table.alias_of(table.player_of(intent.player_id))
                    asked = split_digest(table.digest_of(intent))
                    return [SendReply(*asked, reply, Kept.IN_ANSWERS)]
            case inputs.PlayerAbsent(player_id):
                seats.cash_out_absent(table, player_id)
            case inputs.NotNeeded(empty_for_ms):
                seats.close_if_deserted(table, empty_for_ms or seats.EMPTY_BEFORE_CLOSING_MS)
            case inputs.TemplateChanged(config):
                table.next_config = config
                if config is None:
                    seats.close_if_deserted(table, for_ms=0)
        return []

    def effects(self, table: Table) -> list[Effect]:
        """A new owner asks again for every buy-in that is open."""
        if table.buy_in == self._buy_in:
            return []
        asked, self._buy_in = self._buy_in, table.buy_in
        currency = table.config.currency
        return [
            AskWallet(intent, money.buy_in_of(table.table_id, currency, intent, table.player_of))
            for intent in table.open_buy_ins()
            if intent.buy_in > asked
        ]

    def enforce_restrictions(self, table: Table) -> None:
        seats.remove_barred(table)

    def arrange_seats(self, table: Table) -> None:
        if not (deal := table.deal):
            seats.remove_barred(table)
            admission.remove_linked(table)
        elif deal.play:
            chips.pay_folded_leavers(table, deal.play)
        seats.update_idle_seats(table)

    def prepare_hand(self, table: Table) -> int:
        # All attempts at one hand are sealed under the same config.
        if table.next_config and not table.burned_attempts and not table.closing:
            table.emit(ev.ConfigChanged(config=table.next_config))
            table.next_config = None
        protection.make_reality_checks(table)
        topping_up = any(seat.top_up_to and seat.open_buy_ins for seat in table.seats.values())
        return MAX_TOP_UP_WAIT_MS if topping_up else 0

    def lineup(self, table: Table, draw: Draw) -> engine.Lineup | None:
        """A newcomer waits for the big blind, or posts one."""
        ready = table.ready_seats()
        new = {number for number in ready if table.seats[number].waiting}
        posting = {n for n in new if table.seats[n].posting and table.config.allow_posting}
        lineup = engine.next_lineup(ready - new, new, table.lineup, draw, posting)
        if lineup and table.seats[lineup.big_blind].sitting_out_at_big_blind:
            table.emit(ev.SittingOutChanged(seat=lineup.big_blind, sitting_out=True))
            return self.lineup(table, draw)
        return lineup

    def settle_hand(self, table: Table, hand: engine.Hand, ended: ev.HandEnded) -> None:
        ended.settlement, ended.jackpot_pool = table.settlement + 1, table.config.jackpot.pool
        if ended.voided:
            return
        ended.jackpot_drop = engine.jackpot_drop(hand)
        ended.rake = hand.rake - ended.jackpot_drop
        paid = engine.attribute_rake(ended.rake, hand.contributed) if ended.rake else {}
        if shares := engine.jackpot_shares(hand):
            ended.jackpot_settlement = table.settlement + 2
        for result in ended.results:
            result.rake, result.jackpot_bps = paid.get(result.seat, 0), shares.get(result.seat, 0)

    def outbox_entries(self, table: Table, fact: Message) -> list[OutboxEntry]:
        return money.outbox_entries(table.table_id, table.config.currency, fact, table.player_of)
