"""A table of six players, each of whom follows it, takes part in every cut, and acts in turn."""

import asyncio
import os
import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from benchmarks import style
from benchmarks.contest import Unsound
from benchmarks.lines import Answered, Line
from greekholdem.fairness import NONCE_BYTES, commitment
from greekholdem.v1 import errors_pb2 as errors
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1 import table_pb2 as pb

SEATS = 6
RETRY_S = 0.05

_MOVES_PLAY_ON = {"turn_started", "decks_sealed", "player_acted", "reveals_closed", "hand_ended"}


@dataclass
class Floor:
    """What all the tables share: the pace, and the counts.

    Its clock leaves out the stops in play, so each player thinks on from where they were. If all
    began afresh, play would start with a lull and then a burst.
    """

    fail: Callable[[Exception], None]
    think_s: Callable[[], float] | None = None
    on_schedule: bool = True  # or else a player thinks from when their turn reaches them
    held: list[Callable[[], None]] | None = field(default_factory=list)  # None while play goes on
    unanswered: int = 0
    actions: int = 0
    latencies_s: list[float] = field(default_factory=list)
    turn_waits_s: list[float] = field(default_factory=list)  # from an action to the next turn
    # By table: the timer of the player who is thinking, and how to set it again.
    thinking: dict[int, tuple[asyncio.TimerHandle, Callable[[], None]]] = field(
        default_factory=dict
    )
    _stopped_at_s: float = field(default_factory=time.perf_counter)
    _stopped_for_s: float = 0

    def now_s(self) -> float:
        return time.perf_counter() - self._stopped_for_s

    def start(self) -> None:
        self._stopped_for_s += time.perf_counter() - self._stopped_at_s
        held, self.held = self.held, None
        for turn in held or ():
            turn()

    def stop(self) -> None:
        self._stopped_at_s = time.perf_counter()
        for timer, _ in self.thinking.values():
            timer.cancel()
        self.held, self.thinking = [turn for _, turn in self.thinking.values()], {}


@dataclass
class Table:
    table_id: str
    floor: Floor
    number: int
    players: "list[Player]" = field(default_factory=list)
    hand: int = 0
    head_start: int = 0  # actions to make at once, even while play is stopped
    due_s: float | None = None  # of its last action
    dues_s: dict[int, float] = field(default_factory=dict)  # of each seat's last action

    def next_due_s(self, think_s: Callable[[], float]) -> float:
        """The timetable moves on from when the last action was due, however late that was."""
        now_s = self.floor.now_s()
        if not self.floor.on_schedule:
            return now_s + think_s()
        if self.due_s is not None:
            return self.due_s + think_s()
        # A timetable that began long ago, so that the tables do not all start to think together.
        due_s = now_s - random.uniform(10, 20) * think_s()
        while due_s < now_s:
            due_s += think_s()
        return due_s


class Player:
    _line: Line

    def __init__(self, player_id: str, seat: int, table: Table) -> None:
        self.player_id = player_id
        self._seat = seat
        self._table = table
        self._floor = table.floor
        self._nonce = b""
        self._answered: tuple[int, int] = (0, 0)  # the last turn or seal: each may come again

    async def watch(self, line: Line, token: str) -> pb.Reply:
        self._line = line
        await _reply(partial(self._line.attach, self.player_id, token))
        see = self._see_and_time if self._floor.think_s else self._see
        return await _reply(partial(self._line.watch, self.player_id, self._table.table_id, see))

    async def sit(self, buy_in: int) -> pb.Reply:
        request = {
            "request_id": os.urandom(8).hex(),
            "table_id": self._table.table_id,
            "seat": self._seat,
            "buy_in": buy_in,
            "commitment": self._commit(),
        }
        return await _reply(partial(self._line.send, self.player_id, "sit", request))

    def _see(self, update: pb.TableUpdate) -> None:
        for event in reversed(update.events):
            if (kind := event.WhichOneof("fact")) in _MOVES_PLAY_ON:
                if kind == "turn_started" and event.turn_started.seat == self._seat:
                    self._take_turn(event.turn_started)
                elif kind == "decks_sealed":
                    self._reveal(event.decks_sealed.seal)
                return

    def _see_and_time(self, update: pb.TableUpdate) -> None:
        table = self._table
        for event in update.events:
            if event.HasField("player_acted") and event.player_acted.seat != self._seat:
                self._floor.latencies_s.append(
                    self._floor.now_s() - table.dues_s[event.player_acted.seat]
                )
        self._see(update)

    def _take_turn(self, turn: game.Turn) -> None:
        table = self._table
        if self._answered == (turn.hand, turn.turn):
            return
        self._answered, table.hand = (turn.hand, turn.turn), turn.hand
        if self._floor.think_s and table.due_s is not None:
            self._floor.turn_waits_s.append(self._floor.now_s() - table.due_s)
        request = {
            "request_id": "1",
            "table_id": table.table_id,
            "hand": turn.hand,
            "turn": turn.turn,
        }
        if turn.min_raise_to and style.raises():
            request["move"], request["raise_to"] = game.MOVE_RAISE, turn.min_raise_to
        elif turn.call:
            request["move"] = game.MOVE_FOLD if style.folds() else game.MOVE_CALL
        else:
            request["move"] = game.MOVE_CHECK
        self._think(request)

    def _think(self, request: dict[str, Any], due_s: float | None = None) -> None:
        table, floor = self._table, self._floor
        if table.head_start:
            table.head_start -= 1
            self._act(request, floor.now_s())
        elif floor.held is not None:
            floor.held.append(partial(self._think, request))
        elif floor.think_s is None:
            self._act(request, 0)
        else:
            table.due_s = due_s = table.next_due_s(floor.think_s) if due_s is None else due_s
            loop = asyncio.get_running_loop()
            timer = loop.call_later(due_s - floor.now_s(), self._act, request, due_s)
            floor.thinking[table.number] = timer, partial(self._think, request, due_s)

    def _act(self, request: dict[str, Any], due_s: float) -> None:
        # Noted only now: this seat may get its next turn before the others have seen its last.
        self._table.dues_s[self._seat] = due_s
        self._floor.thinking.pop(self._table.number, None)
        self._floor.unanswered += 1
        self._send("act", request)

    def _reveal(self, seal: Any) -> None:
        mine = any(sealed.seat == self._seat and sealed.commitment for sealed in seal.seats)
        if not mine or self._answered == (seal.hand, -seal.attempt):
            return
        self._answered = (seal.hand, -seal.attempt)
        request = {
            "request_id": "1",
            "table_id": seal.table_id,
            "hand": seal.hand,
            "attempt": seal.attempt,
            "nonce": self._nonce,
            "next_commitment": self._commit(),
        }
        self._floor.unanswered += 1
        self._send("reveal_nonce", request)

    def _commit(self) -> bytes:
        self._nonce = os.urandom(NONCE_BYTES)
        return commitment(self._table.table_id, self.player_id, self._nonce)

    def _send(self, kind: str, request: dict[str, Any]) -> None:
        self._line.send(self.player_id, kind, request, partial(self._acknowledged, kind, request))

    def _acknowledged(self, kind: str, request: dict[str, Any], reply: pb.Reply) -> None:
        if not reply.HasField("error"):
            self._floor.unanswered -= 1
            self._floor.actions += kind == "act"
        elif reply.error.reason == errors.ERROR_REASON_UNAVAILABLE:  # as while a table moves
            asyncio.get_running_loop().call_later(RETRY_S, self._send, kind, request)
        else:
            self._floor.fail(Unsound(f"{kind} was refused: {reply.error.message}"))


def _reply(ask: Callable[[Answered], object]) -> "asyncio.Future[pb.Reply]":
    future: asyncio.Future[pb.Reply] = asyncio.get_running_loop().create_future()
    ask(lambda reply: None if future.done() else future.set_result(reply))
    return future
