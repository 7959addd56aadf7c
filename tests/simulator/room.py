"""The room that a seed draws: its machines, its tables and its players."""

from dataclasses import dataclass
from typing import NamedTuple

from greekholdem.table.cluster.node import NodeLimits
from greekholdem.v1 import game_pb2 as game
from tests.chaos.habits import BANKROLL, CURRENCY

OUTAGES_ONLY_CHANCE = 0.25
TEMPLATE_CHANCE = 0.1
SECOND_TABLE_CHANCE = 0.2  # that a player is one from another table, with the same wallet


class TablePlan(NamedTuple):
    config: game.TableConfig
    players: list[str]
    from_template: bool


@dataclass
class Room:
    # No fault touches a player or their link, so none may lose a turn or be blamed for a burn.
    outages_only: bool
    hosts: dict[str, int]  # how many of each kind
    limits: NodeLimits
    linger_s: float
    latency_s: float
    think_s: float
    tables: list[TablePlan]
    deposits: dict[str, int]


def draw_room(random):
    outages_only = random.random() < OUTAGES_ONLY_CHANCE
    hosts = {"node": random.choice((2, 2, 3)), "gateway": random.choice((1, 2, 2, 3))}
    hosts |= {kind: random.choice((1, 2)) for kind in ("dealer", "wallet", "settlement")}
    limits = NodeLimits(random.choice((0.5, 1, 1, 1.5, 2)), random.choice((3, 1000, 1000)), 100)
    latency_s, think_s = random.choice((0.0005, 0.002, 0.01)), random.choice((0.3, 0.5, 0.8))
    linger_s = random.choice((0, 0.03))
    room = Room(outages_only, hosts, limits, linger_s, latency_s, think_s, [], {})
    for _ in range(random.choice((2, 2, 3, 3, 4))):
        config = _draw_config(random, room)
        players = _draw_players(random, room, config)
        room.tables.append(TablePlan(config, players, random.random() < TEMPLATE_CHANCE))
    return room


def _draw_config(random, room):
    small_blind, rake_bps = random.choice((1, 5, 50)), random.choice((0, 250, 500, 2000))
    clock_ms = 2500 if room.outages_only else random.choice((1000, 1500, 2500))
    spare_ms = 0 if room.outages_only else random.choice((0, 500))
    jackpot = game.Jackpot(category=game.CATEGORY_FULL_HOUSE, min_players=2, drop_bps=5000)
    return game.TableConfig(
        currency=CURRENCY,
        structure=random.choice(game.Structure.values()[1:]),
        seats=random.choice((2, 2, 2, 3, 3, 4, 6)),
        small_blind=small_blind,
        ante=random.choice((0, 0, 1)),
        min_buy_in=10 * small_blind,
        max_buy_in=random.choice((30, 400)) * small_blind,
        rake_bps=rake_bps,
        jackpot=jackpot if rake_bps > 250 else None,
        rake_cap=random.choice((None, 6 * small_blind)),
        allow_posting=random.random() < 0.5,
        action_timeout_ms=clock_ms,
        reveal_timeout_ms=clock_ms,
        time_bank_ms=spare_ms,
        disconnect_time_ms=spare_ms,
        hand_pause_ms=random.choice((0, 0, 200)),
        seat_hold_ms=1500,
        max_absence_ms=0 if room.outages_only else random.choice((0, 0, 3000)),
        return_window_ms=random.choice((0, 2000)),
    )


def _draw_players(random, room, config):
    """The first two can always pay, so that the table can always play."""
    players = []
    for place in range(random.randint(2, config.seats + 1)):
        others = [p for p, held in room.deposits.items() if held == BANKROLL and p not in players]
        if others and random.random() < SECOND_TABLE_CHANCE:
            players.append(random.choice(others))
            continue
        players.append(f"player-{len(room.deposits) + 1}")
        poor = place >= 2 and random.random() < 0.3
        room.deposits[players[-1]] = random.randint(1, 3 * config.min_buy_in) if poor else BANKROLL
    return players
