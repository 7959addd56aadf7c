"""One room's week under the signals: which cheats were caught, and which flags were true."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from benchmarks.integrity.rings import HOURS, Kind, Payment, Ring, Strength
from benchmarks.integrity.room import HOUR_MS, PLAYERS, Played, Room
from greekholdem.table.integrity import dumping_rule
from greekholdem.table.integrity.observation import Course, Game, ObservedHand, Timing, observe
from greekholdem.table.integrity.signals import bots, pass_through, search
from greekholdem.table.integrity.signals.memory import Finding, Memory
from greekholdem.v1 import integrity_pb2 as pb

CURRENCY = "EUR"

FAMILIES = {
    "Dumping": (Kind.LARGE_POTS, Kind.SMALL_POTS, Kind.SEVERAL_ACCOUNTS, Kind.TOURNAMENTS),
    "Collusion": (Kind.SOFT_PLAY, Kind.SQUEEZING, Kind.SHARED_CARDS),
    "Bots": (Kind.REGULAR_TIMING, Kind.LONG_HOURS, Kind.ALIKE),
    "Money": (Kind.PASS_THROUGH,),
}
SIGNALS = {
    Kind.LARGE_POTS: pb.SIGNAL_DUMPING_LARGE_POTS,
    Kind.SMALL_POTS: pb.SIGNAL_DUMPING_SMALL_POTS,
    Kind.SEVERAL_ACCOUNTS: pb.SIGNAL_DUMPING_SEVERAL_ACCOUNTS,
    Kind.TOURNAMENTS: pb.SIGNAL_DUMPING_IN_TOURNAMENT,
    Kind.SOFT_PLAY: pb.SIGNAL_SOFT_PLAY,
    Kind.SQUEEZING: pb.SIGNAL_SQUEEZING,
    Kind.SHARED_CARDS: pb.SIGNAL_SHARED_CARDS,
    Kind.REGULAR_TIMING: pb.SIGNAL_REGULAR_TIMING,
    Kind.LONG_HOURS: pb.SIGNAL_LONG_HOURS,
    Kind.ALIKE: pb.SIGNAL_SIMILAR_PLAY,
    Kind.PASS_THROUGH: pb.SIGNAL_PASS_THROUGH,
}
# Any of a group's signals puts the right people before staff, for the right kind of reason.
_GROUPS = {
    SIGNALS[kind]: "Pairs" if family in ("Dumping", "Collusion") else family
    for family, kinds in FAMILIES.items()
    for kind in kinds
} | {pb.SIGNAL_DUMPING_ONE_WAY: "Pairs"}


class Cheat(NamedTuple):
    kind: Kind
    strength: Strength
    # By signal, the hands until its first true flag: shared ones, or a bot's own.
    caught: dict[int, int]


class Flag(NamedTuple):
    signal: int
    players: frozenset[str]
    true: bool


class Outcome(NamedTuple):
    hands: int
    cheats: list[Cheat]
    flags: set[Flag]


class Signals:
    """All that the scan keeps in PostgreSQL, in memory."""

    def __init__(self) -> None:
        self._memory = Memory()
        self._styles: dict[str, bots.Style] = {}
        self._turnovers: defaultdict[str, pass_through.Turnover] = defaultdict(
            pass_through.Turnover
        )
        self._flows: defaultdict[tuple[str, str], list[int]] = defaultdict(list)

    def take(self, hand: ObservedHand) -> Iterator[Finding]:
        due: list[bots.Style] = []
        yield from (found for found in search.take(self._memory, hand, due) if found.weight)
        for style in due:
            yield from filter(None, (bots.alike(style, other, ()) for other in self._near(style)))
            self._styles[style.player_id] = style
        if hand.game is not Game.TOURNAMENT:
            for name, staked in zip(hand.players, hand.staked, strict=True):
                self._turnovers[name].staked += staked
            yield from self._one_way(hand)

    def pay(self, paid: Payment) -> Iterator[Finding]:
        name, time_ms = paid.player.name, paid.hour * HOUR_MS
        if paid.amount > 0:
            self._turnovers[name].deposit(paid.amount, time_ms)
        elif found := pass_through.withdraw(
            self._turnovers[name], name, CURRENCY, -paid.amount, time_ms, pass_through.DEFAULT_LEAST
        ):
            yield found

    def _near(self, style: bots.Style) -> list[bots.Style]:
        near = [
            other
            for other in self._styles.values()
            if other.player_id != style.player_id
            and abs(other.looseness - style.looseness) <= search.NEAR_LOOSENESS
            and abs(other.aggression - style.aggression) <= search.NEAR_AGGRESSION
        ]
        near.sort(key=lambda other: abs(complex(*other[1:3]) - complex(*style[1:3])))
        return near[: search.MAX_NEIGHBOURS]

    def _one_way(self, hand: ObservedHand) -> Iterator[Finding]:
        nets = dict(zip(hand.players, hand.nets, strict=True))
        for first, second, amount in dumping_rule.flows(nets, hand.big_blind):
            self._flows[first, second].append(amount)
            if dumping_rule.evidence(self._flows[first, second]):
                del self._flows[first, second]
                yield Finding(pb.SIGNAL_DUMPING_ONE_WAY, (first, second), 1, (), "")


def run(
    seed: int, cheats: Sequence[type[Ring]], players: int = PLAYERS, hours: int = HOURS
) -> Outcome:
    """A ring leaves the room once the signal for its kind has caught it, as if staff had acted."""
    room, signals, flags = Room(seed, cheats, players), Signals(), set()
    ring_of = {player.name: ring for player, ring in room.ring_of.items()}
    caught: dict[Ring, dict[int, int]] = {ring: {} for ring in room.rings}
    played, hands = Counter[Ring](), 0
    for event in room.play(hours):
        if isinstance(event, Played):
            hands += 1
            there = Counter(filter(None, map(room.ring_of.get, event.players.values())))
            played.update(ring for ring, count in there.items() if count >= _least_seated(ring))
        findings = (
            signals.take(_seen(hands, event)) if isinstance(event, Played) else signals.pay(event)
        )
        for found in findings:
            ring = _ring_named(found, ring_of)
            flags.add(Flag(found.signal, frozenset(found.players), ring is not None))
            if ring:
                caught[ring].setdefault(found.signal, played[ring])
                if found.signal == SIGNALS[ring.kind]:
                    room.gone.add(ring)
    return Outcome(hands, [Cheat(r.kind, r.strength, its) for r, its in caught.items()], flags)


def _least_seated(ring: Ring) -> int:
    return 2 if _GROUPS[SIGNALS[ring.kind]] == "Pairs" else 1


def _ring_named(found: Finding, ring_of: dict[str, Ring]) -> Ring | None:
    """The first player's, if the flag is of its sort, and any others include a second member."""
    ring = ring_of.get(found.players[0])
    if ring is None or _GROUPS[found.signal] != _GROUPS[SIGNALS[ring.kind]]:
        return None
    others = [ring_of.get(name) for name in found.players[1:]]
    return ring if ring in others or not others else None


def _seen(position: int, played: Played) -> ObservedHand:
    course = Course(
        played.rules,
        {seat: player.name for seat, player in played.players.items()},
        played.stacks,
        list(played.holes.values()),
        played.facts,
        [Timing(True, think_ms) for think_ms in played.thinks_ms],
    )
    return observe(position, played.ended_ms, played.in_tournament, course)
