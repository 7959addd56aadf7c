"""A week of a room: who sits where in each hour, and the hands that they play on the engine."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from benchmarks.integrity.players import Player, Spot
from benchmarks.integrity.rings import (
    BIG_BLIND,
    GAMES,
    HANDS_AN_HOUR,
    HOURS,
    Game,
    Payment,
    Ring,
    Sitting,
    Strength,
)
from greekholdem import engine
from greekholdem.engine import Card, Fact, Rules
from greekholdem.table.integrity.strength import strengths

PLAYERS = 3000
CHEATS_SHARE = 0.003  # of the players, for each kind
FRIENDS_SHARE = 0.08
HOUR_MS = 3_600_000
STARTING_CHIPS = 1500
HANDS_A_LEVEL = 8


class Played(NamedTuple):
    ended_ms: int
    rules: Rules
    in_tournament: bool
    players: dict[int, Player]  # by seat
    stacks: dict[int, int]  # at the start
    holes: dict[int, list[Card]]
    facts: list[Fact]
    thinks_ms: list[int | None]  # one for each action
    nets: dict[int, int]


class Room:
    def __init__(self, seed: int, cheats: Sequence[type[Ring]], players: int = PLAYERS) -> None:
        self.rings: list[Ring] = []
        self.ring_of: dict[Player, Ring] = {}
        self.gone: set[Ring] = set()  # They take no more seats.
        self._rng = rng = Random(seed)
        self._sittings: defaultdict[int, list[Sitting]] = defaultdict(list)
        self._payments: defaultdict[int, list[Payment]] = defaultdict(list)
        people = [Player.draw(f"p{number}", rng) for number in range(players)]
        for kind in dict.fromkeys(each.kind for each in cheats):
            self._add_rings([each for each in cheats if each.kind is kind], people, players, seed)
        while people:
            size = rng.choice((2, 2, 3)) if rng.random() < FRIENDS_SHARE / 2.3 else 1
            self._add_honest([people.pop() for _ in range(min(size, len(people)))])

    def play(self, hours: int = HOURS) -> Iterator[Played | Payment]:
        for hour in range(hours):
            yield from (paid for paid in self._payments[hour] if paid.amount > 0)
            for game, players in self._tables(hour):
                yield from self._play_table(hour, game, players)
            yield from (paid for paid in self._payments[hour] if paid.amount < 0)

    def _add_rings(
        self, of_kind: list[type[Ring]], people: list[Player], players: int, seed: int
    ) -> None:
        """As many as make up the kind's share, on average. A larger ring counts as a pair."""
        rng, accounts = self._rng, CHEATS_SHARE * players
        number = 3 * seed + rng.randrange(3)
        while rng.random() * min(2, (cheat := rng.choice(of_kind)).size) < accounts:
            accounts, number = accounts - min(2, cheat.size), number + 1
            members = [people.pop() for _ in range(cheat.size)]
            ring = cheat(members, Strength(number % 3), Random(rng.getrandbits(64)))
            self.rings.append(ring)
            self.ring_of |= dict.fromkeys(members, ring)
            self._plan(ring.sittings(), ring.payments())

    def _add_honest(self, party: list[Player]) -> None:
        """A party of several are friends, who mostly sit together, for up to 25 hours."""
        rng = self._rng
        (game,) = rng.choices(list(GAMES), list(GAMES.values()))
        game = Game() if len(party) > game.seats else game
        wanted = rng.uniform(3, 25) if party[1:] else min(90, rng.lognormvariate(0.8, 1.1))
        hours, sittings, usual = self._hours(wanted), [], tuple(party)
        for hour in hours:
            apart = [(each,) for each in party] if rng.random() < 0.2 else [usual]
            sittings += [Sitting(hour, players, game) for players in apart]
        for player in party:
            player.friends = frozenset(other.name for other in party if other is not player)
            self._plan([], self._honest_payments(player, hours))
        self._plan(sittings, [])

    def _hours(self, wanted: float) -> list[int]:
        """Sessions at about the same time of day. One in 200 goes on for 12 to 22 hours."""
        rng, hours = self._rng, set[int]()
        usual = rng.gauss(20, 4)
        for day in rng.sample(range(HOURS // 24), HOURS // 24):
            length = max(rng.randint(1, 4), round(wanted / 7))
            length = rng.randint(12, 22) if rng.random() < 0.005 else length
            start = round(24 * day + usual + rng.gauss(0, 1.5))
            hours.update(hour % HOURS for hour in range(start, start + length))
            if len(hours) >= wanted:
                break
        return sorted(hours)

    def _honest_payments(self, player: Player, hours: list[int]) -> list[Payment]:
        """One in 50 changes their mind after an hour, and one in 5 takes a part out at the end."""
        rng = self._rng
        deposit = round(rng.lognormvariate(0, 1.2) * 100 * BIG_BLIND)
        payments = [Payment(hours[0], player, deposit)]
        if (chance := rng.random()) < 0.02:
            payments.append(Payment(hours[0], player, -deposit))
        elif chance < 0.22:
            payments.append(Payment(hours[-1], player, -round(deposit * rng.uniform(0.2, 1.5))))
        return payments

    def _plan(self, sittings: list[Sitting], payments: list[Payment]) -> None:
        for sitting in sittings:
            self._sittings[sitting.hour].append(sitting)
        for payment in payments:
            self._payments[payment.hour].append(payment)

    def _tables(self, hour: int) -> Iterator[tuple[Game, list[Player]]]:
        """Each party takes the first table of its game that has room, and none of its ring."""
        waiting = [s for s in self._sittings[hour] if self._ring(s.players[0]) not in self.gone]
        self._rng.shuffle(waiting)
        tables: defaultdict[Game, list[list[Player]]] = defaultdict(list)
        for _, party, game in waiting:
            ring = self._ring(party[0])
            for table in tables[game]:
                if len(table) + len(party) <= game.seats and not (
                    ring and ring in map(self._ring, table)
                ):
                    table += party
                    break
            else:
                tables[game].append(list(party))
        for game, its_tables in tables.items():
            yield from ((game, table) for table in its_tables if len(table) > 1)

    def _ring(self, player: Player) -> Ring | None:
        return self.ring_of.get(player)

    def _play_table(self, hour: int, game: Game, players: list[Player]) -> Iterator[Played]:
        self._rng.shuffle(players)
        seats = dict(enumerate(players, 1))
        stacks = dict.fromkeys(seats, STARTING_CHIPS if game.sit_and_go else 0)
        rules = Rules.of(game.structure, BIG_BLIND // 2, rake_bps=500, rake_cap=3 * BIG_BLIND)
        most = 2 * HANDS_AN_HOUR if game.sit_and_go else HANDS_AN_HOUR
        for number in range(most):
            if game.sit_and_go:
                rules = Rules.of(game.structure, round(10 * 1.5 ** (number // HANDS_A_LEVEL)))
                seats = {seat: player for seat, player in seats.items() if stacks[seat]}
                if len(seats) < 2:
                    return
            else:
                broke = (seat for seat in seats if stacks[seat] < 10 * BIG_BLIND)
                stacks |= {seat: seats[seat].buy_in_blinds * BIG_BLIND for seat in broke}
            stacks, button = {s: stacks[s] for s in seats}, list(seats)[number % len(seats)]
            ended_ms = HOUR_MS * hour + HOUR_MS * number // most
            played = self._play_hand(ended_ms, rules, game.sit_and_go, seats, stacks, button)
            stacks = {seat: stacks[seat] + played.nets[seat] for seat in seats}
            yield played

    def _play_hand(
        self,
        ended_ms: int,
        rules: Rules,
        in_tournament: bool,
        seats: dict[int, Player],
        stacks: dict[int, int],
        button: int,
    ) -> Played:
        rng = self._rng
        deck = rng.sample(engine.DECK, 2 * len(seats) + engine.BOARD_CARDS)
        holes = {seat: [deck.pop(), deck.pop()] for seat in seats}
        for ring in dict.fromkeys(filter(None, map(self._ring, seats.values()))):
            ring.begin_hand(seats)
        hand, facts = engine.start(rules, stacks, button)
        now = dict(zip(seats, strengths(list(holes.values()), ()), strict=True))
        thinks_ms, raises, bettor = [], 0, 0
        while due := hand.due:
            command: engine.Command
            if isinstance(due, engine.Turn):
                spot = Spot(hand, due, seats, holes, now, raises, bettor, in_tournament)
                player = seats[due.seat]
                if cheat := self._ring(player):
                    command = cheat.act(player, spot)
                    thinks_ms.append(cheat.think(player, spot, command))
                else:
                    command = player.act(spot, rng)
                    thinks_ms.append(player.think(spot, command, rng))
                if command.move is engine.Move.RAISE:
                    raises, bettor = raises + 1, due.seat
            elif isinstance(due, engine.BoardDue):
                command, raises, bettor = engine.DealBoard(deck[: due.count]), 0, 0
                board, deck = (*hand.board, *deck[: due.count]), deck[due.count :]
                live = strengths([holes[seat] for seat in hand.live], board)
                now = dict(zip(hand.live, live, strict=True))
            else:
                command = engine.Showdown(holes)
            for fact in engine.unfold(hand, command):
                hand.apply(fact)
                facts.append(fact)
        nets = {seat: hand.stacks[seat] - stacks[seat] for seat in seats}
        for seat, player in seats.items():
            player.take_result(nets[seat] / rules.big_blind)
        return Played(ended_ms, rules, in_tournament, seats, stacks, holes, facts, thinks_ms, nets)
