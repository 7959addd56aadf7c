"""Draws a run's mix of faults, and when each strikes."""

import asyncio

from tests.simulator.faults import SERVERS
from tests.simulator.network import spawn

FAULTS = 10, 13
MAX_GAP_S = 1.2
LEASES = (0.05, 0.5), (0.5, 2.5)  # the length of a fault: too short to lose a lease, or not
LONG_CHANCE = 0.01
LONG_S = 6, 13  # around the time-out of a query or a call
MOMENT_CHANCE = 0.5
MOMENT_PATIENCE_S = 0.5
STAFF_CHANCE = 0.12
# Commits after which a fault has most to lose. The host that made one is the fault's target.
MOMENTS = (
    *("buy_in_requested", "seal_requested", "decks_sealed", "reveals_closed", "hand_ended"),
    *("player_acted", "player_left", "dealt", "paid", "settled"),
)


async def inject_faults(world, staff, faults, counts):
    """Counts each by its kind, and returns when the last has ended."""
    random, room = world.random, world.room
    # A few kinds at a time reach states that an even mix of all would seldom reach.
    kinds = random.sample(faults.outages, random.randint(1, 4))
    if not room.outages_only:
        kinds += random.sample(faults.others, random.randint(1, 5))
    targets = world.names(*SERVERS) + world.names("node") * random.choice((0, 1, 4))
    running = [spawn(world.routing.inject_faults(faults, counts))] if world.routing.is_on else []
    for _ in range(random.randint(*FAULTS)):
        await asyncio.sleep(MAX_GAP_S * random.random())
        name = None
        if random.random() < MOMENT_CHANCE:
            name = await host_at_a_moment(world, random.sample(MOMENTS, 3), MOMENT_PATIENCE_S)
        while not (name and faults.can_hit(world.hosts[name])):
            await asyncio.sleep(0.01 if name else 0)
            name = random.choice(targets)
        kind = random.choice(kinds)
        counts[kind.__name__] += 1
        running.append(spawn(kind(world.hosts[name], draw_length_s(world))))
        if not room.outages_only and random.random() < STAFF_CHANCE:
            duty = random.choice(staff.duties)
            world.trace.note("staff", duty.__name__)
            running.append(spawn(duty(2 * random.random())))
    await asyncio.gather(*running)


def draw_length_s(world):
    random = world.random
    if random.random() < LONG_CHANCE:
        return random.uniform(*LONG_S)
    return random.uniform(*random.choice(LEASES)) * world.room.limits.lease_s


async def host_at_a_moment(world, wanted, patience_s):
    """The name of the next host to commit one of these, or None if none does in time."""
    loop = asyncio.get_running_loop()
    came = loop.create_future()

    def arrive(host):
        if not came.done():
            came.set_result(host)

    def on_moment(moment, host):
        if moment in wanted:
            loop.deliver(world.scheduler.now, arrive, host)

    world.monitor.moment_listeners.append(on_moment)
    loop.call_later(patience_s, arrive, None)
    try:
        return await came
    finally:
        world.monitor.moment_listeners.remove(on_moment)
