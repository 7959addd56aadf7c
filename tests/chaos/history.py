"""Reads one table's log with fresh eyes: it knows the contracts, and none of the services' code."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from greekholdem.v1 import events_pb2 as ev
from greekholdem.v1 import game_pb2 as game

Legs: TypeAlias = dict[str, int]


class Action(NamedTuple):
    move: int
    raise_to: int
    seq: int


@dataclass
class History:
    """What the log says has happened, what the ledger should hold for it, and what is amiss."""

    table_id: str
    problems: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    actions: dict[tuple[int, int], Action] = field(default_factory=dict)  # By hand and turn.
    purchases: Counter[tuple[str, int]] = field(default_factory=Counter)
    departures: Counter[str] = field(default_factory=Counter)
    postings: dict[tuple[str, str], Legs] = field(default_factory=dict)  # By role and key.
    dealt_in: dict[int, list[str]] = field(default_factory=dict)  # By hand.
    shown: dict[tuple[int, str], str] = field(default_factory=dict)  # By hand and player.
    boards: dict[int, list[str]] = field(default_factory=dict)
    jackpots: dict[str, dict[str, int]] = field(default_factory=dict)  # Shares by key and account.
    closed: bool = False

    _currency: str = ""
    _turn: game.Turn = field(default_factory=game.Turn)
    _hand: int = 0
    _hand_seats: dict[int, dict[int, str]] = field(default_factory=dict)
    _closing: bool = False
    _intents: dict[int, ev.BuyInRequested] = field(default_factory=dict)
    _players: dict[int, str] = field(default_factory=dict)  # These five by seat.
    _stacks: Counter[int] = field(default_factory=Counter)
    _paid: Counter[int] = field(default_factory=Counter)
    _returned: Counter[int] = field(default_factory=Counter)
    _leaving: set[int] = field(default_factory=set)

    def read(self, event: ev.Event) -> None:
        kind = event.WhichOneof("fact") or ""
        if reader := getattr(self, f"_on_{kind}", None):
            reader(getattr(event, kind), event.seq)

    def price_jackpot(self, key: str, held: int) -> None:
        legs = {account: held * bps // 10_000 for account, bps in self.jackpots[key].items()}
        legs[f"jackpot:{self._currency}"] = -sum(legs.values())
        self._post("settlement", int(key.partition("/")[2]), legs)

    def _on_table_opened(self, opened: ev.TableOpened, _: int) -> None:
        self._currency = opened.config.currency

    def _on_status_changed(self, changed: ev.StatusChanged, _: int) -> None:
        self._closing |= changed.status == game.TABLE_STATUS_CLOSING
        self.closed = changed.status == game.TABLE_STATUS_CLOSED
        if changed.status == game.TABLE_STATUS_HALTED:
            self.problems.append("money: a settlement was refused")

    def _on_buy_in_requested(self, intent: ev.BuyInRequested, _: int) -> None:
        self._intents[intent.buy_in] = intent
        self._players[intent.seat] = intent.player_id

    def _on_buy_in_resolved(self, resolved: ev.BuyInResolved, _: int) -> None:
        if resolved.amount < 0:  # The chips that have just been returned were pending ones.
            self._paid[resolved.seat] += resolved.amount
            self._returned[resolved.seat] += resolved.amount
            return
        intent = self._intents.pop(resolved.buy_in)
        if amount := resolved.amount:
            self.counts["buy_ins"] += 1
            if intent.request_digest:
                self.purchases[intent.player_id, amount] += 1
            else:
                self.counts["automatic_top_ups"] += 1
            self._paid[intent.seat] += amount
            legs = {self._purse(intent.player_id): -amount, self._sitting(intent.sitting): amount}
            self._post("table", intent.buy_in, legs)

    def _on_chips_added(self, added: ev.ChipsAdded, _: int) -> None:
        self._paid[added.seat] -= added.amount
        self._stacks[added.seat] += added.amount

    def _on_chips_returned(self, back: ev.ChipsReturned, _: int) -> None:
        self.counts["early_returns"] += 1
        self._returned[back.seat] += back.amount
        legs = {self._sitting(back.sitting): -back.amount, self._purse(back.player_id): back.amount}
        self._post("settlement", back.settlement, legs)

    def _on_blind_posted(self, blind: ev.BlindPosted, _: int) -> None:
        self.counts["posts"] += blind.newcomer

    def _on_leave_requested(self, request: ev.LeaveRequested, _: int) -> None:
        self._leaving.add(request.seat)
        self.departures[self._players[request.seat]] += 1

    def _on_player_left(self, left: ev.PlayerLeft, _: int) -> None:
        if left.seat not in self._leaving and not self._closing:
            self.problems.append(f"fairness: {left.player_id} was unseated")
        if (self._stacks.pop(left.seat, 0), self._paid.pop(left.seat, 0)) != (left.amount, 0):
            self.problems.append(f"money: {left.player_id} left with {left.amount}, not their own")
        self._leaving.discard(left.seat)
        self.counts["cash_outs"] += 1
        rest = left.amount - self._returned.pop(left.seat, 0)
        legs = {self._sitting(left.sitting): -rest, self._purse(left.player_id): rest}
        self._post("settlement", left.settlement, legs)

    def _on_reveals_closed(self, closed: ev.RevealsClosed, seq: int) -> None:
        self.counts["nonces"] += len(closed.reveals)
        self.counts["burns"] += bool(closed.missing_seats)
        if closed.blamed:
            self.problems.append(f"fairness: a player was blamed for a burn at event {seq}")

    def _on_hand_started(self, started: ev.HandStarted, _: int) -> None:
        if started.hand != self._hand + 1:
            self.problems.append(f"history: hand {started.hand} follows hand {self._hand}")
        self._hand = started.hand
        self.dealt_in[started.hand] = [seat.player_id for seat in started.seats]
        self._hand_seats[started.hand] = {seat.seat: seat.player_id for seat in started.seats}
        self._hand_seats.pop(started.hand - 2, None)
        if any(seat.stack != self._stacks[seat.seat] for seat in started.seats):
            self.problems.append(f"money: a stack changed before hand {started.hand}")

    def _on_turn_started(self, turn: game.Turn, _: int) -> None:
        self._turn = turn
        self.counts["time_banks"] += turn.clock == game.CLOCK_TIME_BANK

    def _on_waiter_changed(self, waiter: game.Waiter, _: int) -> None:
        self.counts["held_seats"] += bool(waiter.seat)

    def _on_config_changed(self, *_: object) -> None:
        self.counts["template_changes"] += 1

    def _on_cards_volunteered(self, shown: ev.CardsVolunteered, _: int) -> None:
        player_id = self._hand_seats[shown.hand][shown.seat]
        self.shown[shown.hand, player_id] = " ".join(card.text for card in shown.cards)

    def _on_player_acted(self, acted: ev.PlayerActed, seq: int) -> None:
        if acted.cause == ev.CAUSE_TIMED_OUT:
            self.problems.append(f"fairness: a player timed out at event {seq}")
        elif acted.cause == ev.CAUSE_CHOSEN:
            turn = self._turn.hand, self._turn.turn
            if turn in self.actions or acted.seat != self._turn.seat:
                self.problems.append(f"history: the action at event {seq} answers no open turn")
            raised = acted.move in (game.MOVE_BET, game.MOVE_RAISE)
            self.actions[turn] = Action(acted.move, acted.total if raised else 0, seq)
            self.counts["actions"] += 1

    def _on_board_dealt(self, dealt: ev.BoardDealt, _: int) -> None:
        self.boards.setdefault(self._hand, []).extend(card.text for card in dealt.cards)

    def _on_cards_shown(self, shown: ev.CardsShown, _: int) -> None:
        cards = " ".join(card.text for card in shown.cards)
        self.shown[self._hand, self._players[shown.seat]] = cards

    def _on_hand_ended(self, ended: ev.HandEnded, _: int) -> None:
        self.counts["hands"] += 1
        legs = {
            f"rake:{self._currency}": ended.rake,
            f"jackpot:{self._currency}": ended.jackpot_drop,
        }
        if sum(result.rake for result in ended.results) != ended.rake:
            self.problems.append(f"money: the rake of hand {ended.hand} is not all attributed")
        if ended.jackpot_settlement:
            self.counts["jackpots"] += 1
            shares = {self._purse(result.player_id): result.jackpot_bps for result in ended.results}
            self.jackpots[f"{self.table_id}/{ended.jackpot_settlement}"] = shares
        for result in ended.results:
            self._stacks[result.seat] += result.net
            legs[self._sitting(result.sitting)] = result.net
        if ended.voided:
            self._on_voided(ended)
        if sum(legs.values()):
            self.problems.append(f"money: hand {ended.hand} made {sum(legs.values())} from nothing")
        self._post("settlement", ended.settlement, legs)

    def _on_voided(self, ended: ev.HandEnded) -> None:
        self.problems.append(f"fairness: hand {ended.hand} was voided")

    def _post(self, role: str, number: int, legs: Legs) -> None:
        key = role, f"{self.table_id}/{number}"
        if key in self.postings:
            self.problems.append(f"money: two events claim the {role} key {number}")
        self.postings[key] = {account: amount for account, amount in legs.items() if amount}

    def _purse(self, player_id: str) -> str:
        return f"player:{self._currency}:{player_id}"

    def _sitting(self, number: int) -> str:
        return f"sitting:{self.table_id}/{number}"
