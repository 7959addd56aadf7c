"""The tournaments that a seed draws. They come from a generator of their own, and change no room.

Stacks are a few blinds and most levels a second or two, so that one ends under the faults.
"""

from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from greekholdem.v1 import game_pb2 as game
from greekholdem.v1.tournament_terms_pb2 import TournamentConfig
from tests.chaos.habits import BANKROLL, CURRENCY
from tests.simulator.routing import UNROUTED_SEEDS

SECOND_CHANCE = 0.1  # that a room has two
SCHEDULED_CHANCE = 0.6
TEMPLATE_CHANCE = 0.2
CASH_PLAYER_CHANCE = 0.15  # that an entrant has a seat at a cash table, and the same wallet
ABSENT_CHANCE = 0.03
PAYOUTS = (), (10_000,), (6500, 3500), *[(5000, 3000, 2000)] * 3, (4000, 2500, 2500, 1000)


class EntrantPlan(NamedTuple):
    player_id: str
    arrives_s: float
    unregisters: bool  # once, and then registers again
    absent: bool  # They register, and never come to a table.


class Plan(NamedTuple):
    config: TournamentConfig
    starts_in_ms: int  # 0 for a sit-and-go
    from_template: bool
    entrants: list[EntrantPlan]


@dataclass
class Plans:
    random: Random
    tournaments: list[Plan] = field(default_factory=list)
    # Constants that only a large field would reach, by name, with what this run has instead.
    constants: dict[str, int] = field(default_factory=dict)

    @property
    def clock_ahead_ms(self):
        """A template's schedule names a whole minute, so a run begins just before one."""
        starts = (plan.starts_in_ms for plan in self.tournaments if plan.from_template)
        return -next(starts, 0) % 60_000


def draw_plans(seed, room):
    """It adds its players to the room's `deposits`. Seeds that failed in a cash room get none."""
    plans = Plans(random := Random(f"tournaments {seed}"))
    if seed in UNROUTED_SEEDS:
        return plans
    plans.constants = {
        "greekholdem.table.game.decisions.EVENTS_PER_SNAPSHOT": random.choice((1, 100)),
        "greekholdem.table.game.director.format.STEPS_PER_COMMIT": random.choice((1, 2, 200)),
    }
    for is_first in (True, False)[: 1 + (random.random() < SECOND_CHANCE)]:
        players = random.choice((2, 4, 5, 5, 6, 6, 7, 8) if is_first else (2, 3))
        starts_in_ms = random.randint(1000, 3000) if random.random() < SCHEDULED_CHANCE else 0
        config = _draw_config(random, room, players, bool(starts_in_ms))
        entrants = _draw_entrants(random, room, config, players, starts_in_ms / 1000)
        from_template = is_first and random.random() < TEMPLATE_CHANCE
        plans.tournaments.append(Plan(config, starts_in_ms, from_template, entrants))
    return plans


def _draw_config(random, room, players, scheduled):
    buy_in = random.choice((0, 7, 1000, 1001))
    clock_ms = 2500 if room.outages_only else random.choice((500, 1000))
    config = TournamentConfig(
        currency=CURRENCY,
        structure=random.choice(game.Structure.values()[1:]),
        seats=random.choice((2, 3, 3, 3, 4, 4)),
        buy_in=buy_in,
        fee=random.choice((0, 100)) if buy_in else 0,
        guarantee=random.choice((0, 0, 4999)) if buy_in else 500,
        starting_stack=random.choice((40, 61, 100)),
        max_entrants=players,
        payouts_bps=random.choice(PAYOUTS),
        action_timeout_ms=clock_ms,
        reveal_timeout_ms=clock_ms,
        time_bank_ms=0 if room.outages_only else random.choice((0, 200)),
        disconnect_time_ms=0,
        hand_pause_ms=random.choice((0, 0, 100)),
    )
    for number in range(1, random.randint(2, 4)):
        config.levels.add(
            small_blind=10 * number,
            ante=random.choice((0, 3 * number)),
            duration_ms=random.choice((500, 1000, 1000, 2000, 2000, 20_000)),
            break_ms=random.choice((0, 0, 0, 500)),
        )
    if scheduled:
        config.max_entrants += random.choice((0, 1, 2))
        config.min_entrants = random.choice((2, 2, 2, 2, 2, 2, players))
        config.late_registration_levels = random.choice((0, 1, 2))
        config.re_entries = random.choice((0, 1, 2)) if config.late_registration_levels else 0
    return config


def _draw_entrants(random, room, config, players, starts_in_s):
    """One more may come, who cannot pay, or who finds it full."""
    entrants = {}
    for place in range(players + (random.random() < 0.3)):
        rich = [p for p, held in room.deposits.items() if held == BANKROLL and p not in entrants]
        if rich and random.random() < CASH_PLAYER_CHANCE:
            player_id = random.choice(rich)
        else:
            player_id = f"player-{len(room.deposits) + 1}"
            room.deposits[player_id] = (
                random.choice((1, BANKROLL)) if place == players else BANKROLL
            )
        arrives_s = random.random() * (0.5 * starts_in_s or 2)
        if starts_in_s and place >= 2 and random.random() < 0.25:
            late_s = config.late_registration_levels * config.levels[0].duration_ms / 1000
            arrives_s = starts_in_s + random.uniform(-0.1, min(late_s, 3))
        absent = not room.outages_only and random.random() < ABSENT_CHANCE
        entrants[player_id] = EntrantPlan(player_id, arrives_s, random.random() < 0.1, absent)
    return list(entrants.values())
