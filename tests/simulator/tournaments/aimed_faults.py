"""Faults that wait for a tournament's move, its hand-for-hand play, or its payout."""

import asyncio

from tests.simulator.network import spawn
from tests.simulator.schedule import draw_length_s, host_at_a_moment
from tests.simulator.tournaments.stages import Stage

AIM_CHANCE = 0.6  # for each stage
PATIENCE_S = 10
SKIP_CHANCE = 0.5  # that it lets a commit of that stage pass


async def inject_aimed_faults(world, faults, counts):
    random = world.plans.random
    stages = [stage for stage in Stage if world.plans.tournaments and random.random() < AIM_CHANCE]
    await asyncio.gather(*(spawn(_aim(world, stage, faults, counts)) for stage in stages))


async def _aim(world, stage, faults, counts):
    """At the host that has just committed, a director's node, or PostgreSQL."""
    random, give_up_at = world.plans.random, world.scheduler.now + PATIENCE_S
    kinds = faults.outages
    if not world.room.outages_only:
        kinds = [*kinds, faults.hide_outcomes, faults.double_messages, faults.lose_messages]
    while name := await host_at_a_moment(world, [stage], give_up_at - world.scheduler.now):
        directors = [each.node for each in world.monitor.tournaments.values() if each.stages()]
        host = world.hosts[random.choice((name, name, *directors, *directors, "postgres"))]
        if faults.can_hit(host) and random.random() > SKIP_CHANCE:
            kind = random.choice(kinds)
            counts[kind.__name__] += 1
            await kind(host, draw_length_s(world))
            return
