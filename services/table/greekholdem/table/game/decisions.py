"""Turns one input into a table's events and effects.

A decision runs to its end without waiting, so nothing can come between its check and its change.
"""

from greekholdem.internal.v1.table_storage_pb2 import PreActions
from greekholdem.internal.v1.tournament_pb2 import TournamentRequest
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table import staff
from greekholdem.table.game import commands, flow, inputs, switches
from greekholdem.table.game.effects import (
    AskDealer,
    Effect,
    Kept,
    RecallCards,
    SendReply,
    StartTimer,
    Store,
)
from greekholdem.table.game.format import Draw, Format
from greekholdem.table.game.hand import dealing, showing
from greekholdem.table.game.state.snapshot import take_snapshot
from greekholdem.table.game.state.table import Table
from greekholdem.table.game.waits import Need, Wait
from greekholdem.table.requests import Request, StaffRequest, refusal_reply
from greekholdem.v1 import table_pb2 as pb

EVENTS_PER_SNAPSHOT = 100  # at least: a snapshot waits for the end of the hand

# The first would be refused at any time, and the second is no answer.
_UNKEPT_REFUSALS = ("INVALID_ARGUMENT", "UNAVAILABLE")


class Game:
    """A table, with what one owner remembers of it between decisions."""

    def __init__(
        self, table: Table, format: Format, draw: Draw, needs_snapshot: bool = False
    ) -> None:
        self.table = table
        self.format = format
        self.dealing = True  # false while the node is giving the table up
        self.wait: Wait | None = None
        self.wait_began_ms = 0
        self._draw = draw
        self._needs_snapshot = needs_snapshot
        self._snapshot_seq = 0
        self._reveals: list[Request] = []  # answered with the decision to cut or burn

    def decide(self, cause: inputs.Input, now_ms: int) -> list[Effect]:
        """Only a `Request` raises a `Refusal`, and it has then changed nothing."""
        table = self.table
        table.now_ms = now_ms
        effects = self._carry_out(cause) if isinstance(cause, Request) else self._take(cause)
        wait = flow.advance(table, self.format)
        if wait is None:
            effects += self._snapshot()
            wait = flow.deal_next(table, self.format, self._draw) if self.dealing else None
        effects += self.format.effects(table)
        if self._reveals and table.deal and table.deal.closed:
            effects += [self._reply(request, Kept.IN_LOG) for request in self._reveals]
            self._reveals.clear()
        if wait != self.wait:
            self.wait, self.wait_began_ms = wait, now_ms
            effects += self._begin_waiting()
        elif isinstance(cause, inputs.DealerRefused):
            effects += self._begin_waiting(after=cause.refusal)
        return effects

    def refuse(self, request: Request, refusal: Refusal) -> list[Effect]:
        """A refusal is kept, or a late copy of its request could act after the caller gave up."""
        unkept = request.hand or request.repeatable or refusal.status in _UNKEPT_REFUSALS
        kept = Kept.NOWHERE if unkept else Kept.IN_ANSWERS
        reply = SendReply(request.key, request.fingerprint, refusal_reply(refusal), kept)
        if refusal.reason is Reason.UNAVAILABLE and (hand := showing.lacks_cards(self.table)):
            return [reply, RecallCards(hand)]
        return [reply]

    def _carry_out(self, request: Request) -> list[Effect]:
        table, message = self.table, request.message
        if type(message) is TournamentRequest:
            return self.format.take(table, request)
        caller, seq = self.format.name_for(table, request), table.seq
        commands.carry_out(table, self.format, caller, message, request.digest)
        match message:
            case pb.ActRequest():
                return [self._reply(request, Kept.IN_LOG)]
            case pb.RevealNonceRequest():
                self._reveals.append(request)
                return []
            case pb.SitRequest() | pb.TopUpRequest():
                return []  # These are answered when the wallet has.
            case pb.WaitRequest():
                sent = self._reply(request)
                sent.reply.alias = table.alias_of(request.subject)
                return [sent]
            case pb.PreActRequest():
                return [self._reply(request), Store(PreActions(seats=table.pre_actions))]
            case _ if isinstance(message, StaffRequest) and table.seq > seq:
                action = staff.action_of(message, request.subject, table.now_ms, table.table_id)
                return [self._reply(request), Store(action)]
        return [self._reply(request)]

    def _take(self, cause: inputs.Input) -> list[Effect]:
        table = self.table
        match cause:
            case inputs.DealerAnswered(result) if table.deal:
                self.wait = None
                flow.dealer_answered(table, table.deal, result)
            case inputs.DealerRefused():
                dealing.abandon_if_retiring(table)
            case inputs.ClockRanOut(connected):
                self.wait = None
                flow.run_out_of_time(table, connected)
            case inputs.ClockRestarted():
                self.wait = None
                flow.restart_clock(table)
            case inputs.CardsRecalled(hand, cards) if showing.lacks_cards(table) == hand:
                table.last_hole_cards = cards
            case inputs.Loaded():
                table.resumed_ms = table.now_ms
                effects = self._follow_room()
                flow.restart_clock(table)
                return effects
            case inputs.PauseEnded():
                self.wait = None
                return self._follow_room()
            case inputs.SiteChanged(site):
                table.site = site
                return self._follow_room()
            case inputs.OutboxChecked(status):
                table.outbox_status = status
                return self._follow_room()
            case inputs.Tick():
                return self._follow_room()
            case _:
                return self.format.take(table, cause)
        return []

    def _follow_room(self) -> list[Effect]:
        """Applies the site's switches, the outbox's status and the players' restrictions."""
        had_pre_actions = bool(self.table.pre_actions)
        switches.follow(self.table)
        self.format.enforce_restrictions(self.table)
        return [Store(PreActions())] if had_pre_actions and not self.table.pre_actions else []

    def _snapshot(self) -> list[Effect]:
        table = self.table
        # A tournament's takes longer with more entries, so it comes that much less often.
        apart = EVENTS_PER_SNAPSHOT + (2 * len(table.tournament.entries) if table.tournament else 0)
        due = table.emitted and table.seq >= self._snapshot_seq + apart
        if not (due or self._needs_snapshot):
            return []
        self._snapshot_seq, self._needs_snapshot = table.seq, False
        return [Store(take_snapshot(table))]

    def _begin_waiting(self, after: Refusal | None = None) -> list[Effect]:
        wait, deal = self.wait, self.table.deal
        if wait is None or wait.need is Need.PLAYERS:
            return []
        if wait.need is Need.DEALER and deal:
            return [AskDealer(wait, flow.dealer_step(self.table, deal), after)]
        return [StartTimer(wait)]

    def _reply(self, request: Request, kept: Kept = Kept.IN_ANSWERS) -> SendReply:
        return SendReply(request.key, request.fingerprint, pb.Reply(seq=self.table.seq), kept)
