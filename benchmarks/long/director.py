"""What a tournament's director costs for each player who goes out, with no tables or database."""

import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random
from statistics import median

from benchmarks.contest import Unsound
from greekholdem.engine import Lineup
from greekholdem.internal.v1.ledger_pb2 import BuyInResult
from greekholdem.internal.v1.table_storage_pb2 import Snapshot
from greekholdem.internal.v1.tournament_pb2 import TournamentRequest
from greekholdem.table.game import effects, inputs
from greekholdem.table.game.decisions import Game
from greekholdem.table.game.director.config import complete, table_config
from greekholdem.table.game.formats import format_of
from greekholdem.table.game.state.snapshot import restore, take_snapshot
from greekholdem.table.log.opening import first_commit
from greekholdem.table.owner.journal import Journal
from greekholdem.table.requests import Request
from greekholdem.tournament import seating
from greekholdem.v1 import tournament_log_pb2 as log
from greekholdem.v1.tournament_pb2 import RegisterForTournamentRequest
from greekholdem.v1.tournament_terms_pb2 import BlindLevel, SeatSeed, TournamentConfig

TOURNAMENT_ID = "t" + "0" * 16
BUY_IN = 1000


@dataclass
class ScriptedTable:
    """Each hand takes all of one player's chips, and gives them to another."""

    stacks: dict[int, log.EntryStack] = field(default_factory=dict)
    new: set[int] = field(default_factory=set)
    lineup: Lineup | None = None
    through: int = 0
    hand: int = 0

    def take(self, told: log.TableInstruction) -> None:
        self.through = told.number
        for departure in told.departures:
            del self.stacks[departure.seat]
            self.new.discard(departure.seat)
        for arrival in told.arrivals:
            self.stacks[arrival.seat] = arrival.stack
            self.new.add(arrival.seat)

    def play(self, told: log.TableInstruction, chance: Random) -> log.TableReport:
        dealt = seating.lineup(self.stacks.keys() - self.new, self.new, self.lineup, min)
        if not dealt:
            raise Unsound(f"table {told.table} was told to deal to one player")
        self.lineup, self.new, self.hand = dealt, self.new - set(dealt.seats), self.hand + 1
        winner, loser = chance.sample(dealt.seats, 2)
        chips = self.stacks[winner].chips + self.stacks.pop(loser).chips
        self.stacks[winner] = log.EntryStack(entry=self.stacks[winner].entry, chips=chips)
        return log.TableReport(
            table=told.table,
            instruction=told.number,
            through=self.through,
            stacks=self.stacks.values(),
            hand=self.hand,
            hand_seats=dealt.seats,
            button=dealt.button,
            big_blind_seat=dealt.big_blind,
        )


class ScriptedField:
    """The production director, in a sit-and-go whose wallet and tables answer at once."""

    def __init__(self, entrants: int, seats: int = 9, seed: int = 0) -> None:
        self._chance = Random(seed)
        asked = TournamentConfig(
            currency="EUR",
            seats=seats,
            buy_in=BUY_IN,
            starting_stack=5000,
            max_entrants=entrants,
            levels=[BlindLevel(small_blind=25, duration_ms=600_000)],
        )
        config = complete(asked, scheduled=False)
        seat_seed = SeatSeed(seed=self._chance.randbytes(32))
        opened = log.TournamentOpened(config=config, seat_seed=seat_seed)
        first = first_commit(TOURNAMENT_ID, table_config(TOURNAMENT_ID, config, 0), 1, opened)
        self.table = table = restore(TOURNAMENT_ID, first.snapshot or Snapshot())
        self.entrants = entrants
        self.cpu_s = self.longest_s = 0.0  # in decisions, and in making their commits
        self.prizes = 0
        self._game = Game(table, format_of(table), min)
        self._journal = Journal(self._game, epoch=1)
        self._tables: dict[int, ScriptedTable] = {}
        self._inputs: deque[inputs.Input] = deque()
        self._hands: deque[log.TableInstruction] = deque()

    def register(self) -> None:
        """And starts the tables."""
        for number in range(self.entrants):
            asked = TournamentRequest(
                request_id="1", table_id=TOURNAMENT_ID, register=RegisterForTournamentRequest()
            )
            self._decide(Request.of(f"player-{number}", asked))

    def hands(self) -> Iterator[None]:
        """Plays one in each step, until the tournament is over."""
        while self._hands:
            told = self._hands.popleft()
            report = self._tables[told.table].play(told, self._chance)
            asked = TournamentRequest(request_id="1", table_id=TOURNAMENT_ID, report=report)
            self._decide(Request.of("table", asked))
            yield
        if self.prizes != BUY_IN * self.entrants:
            raise Unsound(f"{self.entrants} entrants were paid {self.prizes}")

    def _decide(self, first: inputs.Input) -> None:
        self._inputs.append(first)
        while self._inputs:
            cause, began_s = self._inputs.popleft(), time.process_time()
            self._journal.effects += self._game.decide(cause, self.table.now_ms + 1)
            draft = self._journal.take_draft()
            if draft.commit.snapshot:
                draft.commit.snapshot.SerializeToString()
            took_s = time.process_time() - began_s
            self.cpu_s, self.longest_s = self.cpu_s + took_s, max(self.longest_s, took_s)
            self.prizes += sum(each.settlement.prize.amount for each in draft.commit.outbox)
            for effect in draft.effects:
                self._answer(effect)

    def _answer(self, effect: effects.Effect) -> None:
        match effect:
            case effects.AskWallet(intent):
                self._inputs.append(inputs.WalletAnswered(intent, BuyInResult()))
            case effects.Continue():
                self._inputs.append(inputs.Continued())
            case effects.Send(TournamentRequest(instruction=told) as request):
                self._tables.setdefault(told.table, ScriptedTable()).take(told)
                self._inputs.append(inputs.Delivered(request))
                if told.level:
                    self._hands.append(told)


def play_out(entrants: int) -> dict[str, float]:
    scripted = ScriptedField(entrants)
    scripted.register()
    entering_s, stored = scripted.cpu_s, take_snapshot(scripted.table).SerializeToString()
    began_s = time.process_time()
    restore(TOURNAMENT_ID, Snapshot.FromString(stored))
    restoring_s = time.process_time() - began_s
    eliminations = sum(1 for _ in scripted.hands())
    return {
        "us_an_entry": 1e6 * entering_s / entrants,
        "us_an_elimination": 1e6 * (scripted.cpu_s - entering_s) / eliminations,
        "longest_decision_ms": 1000 * scripted.longest_s,
        "snapshot_kb": len(stored) / 1000,
        "restoring_ms": 1000 * restoring_s,
    }


async def measure(
    entrants: int = 1000, largest: int = 250_000, repeats: int = 3
) -> dict[str, object]:
    """A field and one of ten times its size take turns, and the largest is played once."""
    sizes = entrants, 10 * entrants
    turns = [[play_out(size) for size in sizes] for _ in range(repeats)]
    small, large = (
        {name: median(turn[at][name] for turn in turns) for name in turns[0][at]} for at in (0, 1)
    )
    fields = {sizes[0]: small, sizes[1]: large, largest: play_out(largest)}
    return {
        "ratio": round(large["us_an_elimination"] / small["us_an_elimination"], 2),
        **{
            f"{size} entrants": {name: round(value, 1) for name, value in figures.items()}
            for size, figures in fields.items()
        },
    }
