"""One seed's run: open the room, play under faults, play on without them, close, and audit."""

import asyncio
import functools
import gc
import json
import logging
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack, asynccontextmanager, contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from unittest import mock
from warnings import catch_warnings, filterwarnings

import structlog

from greekholdem.dealer.keyring import Keyring
from greekholdem.dealer.keys import PRIVATE_FILE
from greekholdem.fairness import SECRET_BYTES
from greekholdem.table.cluster.quarantine import FAILURES_TO_QUARANTINE
from greekholdem.tournament import ids
from greekholdem.wallet.ledger import postings
from tests.chaos.habits import CURRENCY
from tests.simulator.audit import audit
from tests.simulator.faults import Faults
from tests.simulator.network import spawn
from tests.simulator.players import Player
from tests.simulator.schedule import inject_faults
from tests.simulator.staff import Staff
from tests.simulator.tournaments.aimed_faults import inject_aimed_faults
from tests.simulator.tournaments.audit import audit_tournaments
from tests.simulator.tournaments.organizer import Organizer
from tests.simulator.world import World
from tests.support.memory.ledger import MemoryLedger
from tests.support.memory.timing import ROUND_TRIP_S

PATIENCE_S = 60
POLL_S = 0.1
HANDS_AFTER_FAULTS = 2  # The first may have begun before the faults ended.


@dataclass
class Outcome:
    seed: int
    problem: str | None
    hands: int
    faults: Counter
    reached: Counter
    trace: str


def simulate(seed, say=None):
    """`say` is given each line of the trace."""
    gc.collect(1)  # the last run. Nothing else would, since collection is off during each.
    return copy_context().run(_simulate, seed, say)


def _simulate(seed, say):
    ROUND_TRIP_S.set(0)
    world, faults = World(seed, _keyring(), say), Counter()
    with _isolated(world):
        world.add_host("staff", lambda _: _script(world, faults))
        world.scheduler.run()
        monitor, trace = world.monitor, world.trace.digest()
        problem = monitor.problem
        world.scheduler.close()
    hands = sum(record.counts["hands"] for record in monitor.records.values())
    return Outcome(seed, problem, hands, faults, +monitor.reached, trace)


async def _script(world, counts):
    staff, organizer, faults = Staff(world), Organizer(world), Faults(world)
    records = world.monitor.records.values()
    async with _in_time(world, lambda: "a request of the staff's is stuck", 3 * PATIENCE_S):
        await _open_room(world, staff)
        await organizer.open_all()
        await asyncio.gather(
            spawn(inject_faults(world, staff, faults, counts)),
            spawn(inject_aimed_faults(world, faults, counts)),
            spawn(organizer.interfere()),
        )
        await organizer.retire_template()
    world.calm = True
    world.trace.note("monitor", "the faults have ended")

    goals = [
        (record, record.counts["hands"] + HANDS_AFTER_FAULTS) for record in world.played_tables()
    ]
    await _until_none(world, "plays on", lambda: [r for r, n in goals if r.counts["hands"] < n])
    staff.retire_templates()
    await asyncio.sleep(POLL_S)  # for a table that a node is opening
    spawn(organizer.cancel_unfilled())
    for record in [each for each in records if ids.is_cash(each.table_id)]:
        retire = not world.room.outages_only and world.random.random() < 0.2
        spawn(staff.close_table(record.table_id, retire))
    await _until_none(world, "closes", lambda: [each for each in records if not each.closed])
    stored = world.postgres.tables.tables
    await _until_none(world, "settles", lambda: [r for r in records if stored[r.table_id].outbox])
    failing = lambda: [r for r in records if stored[r.table_id].failures >= FAILURES_TO_QUARANTINE]  # noqa: E731
    await _until_none(world, "leaves quarantine", failing)
    await _until_none(world, "tells its players all", lambda: _waiting_clients(world))
    await _until_none(world, "answers its entrants", lambda: _unanswered(world, organizer.entrants))
    if world.operator:
        async with _in_time(world, lambda: "a call to the operator never ends", PATIENCE_S):
            while world.operator.undelivered:  # noqa: ASYNC110
                await asyncio.sleep(POLL_S)
        world.operator.audit()
    await audit_tournaments(world, organizer)
    await audit(world)
    world.scheduler.stopped = True


async def _open_room(world, staff):
    deposits = [postings.deposit(p, p, CURRENCY, n) for p, n in world.room.deposits.items()]
    if not world.operator:
        async with MemoryLedger(world.postgres.books).locked(deposits, 0) as ledger:
            ledger.post(deposits, "cashier")
    for plan in world.room.tables:
        opening = staff.open_by_template if plan.from_template else staff.open_table
        table_id = await opening(plan.config)
        for player_id in plan.players:
            gateway = world.random.choice(world.gateways)
            player = Player(world, gateway, player_id, table_id, plan.config)
            gateway.players.append(player)
            world.players.append(player)
    for gateway in world.gateways:
        if gateway.players:
            gateway.start()


def _unanswered(world, entrants):
    return [world.monitor.records[each.tournament_id] for each in entrants if not each.done]


def _waiting_clients(world):
    unanswered = [request.message for gateway in world.gateways for request in gateway.unanswered]
    return unanswered + [p for gateway in world.gateways for p in gateway.players if not p.closed]


async def _until_none(world, what, laggards):
    """Each of the `laggards` has a `table_id`."""
    async with _in_time(world, lambda: f"table {laggards()[0].table_id} never {what}", PATIENCE_S):
        while laggards():  # noqa: ASYNC110
            await asyncio.sleep(POLL_S)


@asynccontextmanager
async def _in_time(world, problem, seconds):
    fail = lambda: world.monitor.fail(f"progress: {problem()}")  # noqa: E731
    deadline = asyncio.get_running_loop().call_later(seconds, fail)
    yield
    deadline.cancel()


@contextmanager
def _isolated(world):
    """Takes over the services' logs, the dealer's secrets, some constants, and garbage collection.

    The dealer has no way to be given a generator, so that no deployment can give it one.
    """

    def logged(_, level, fields):
        if fields.get("exc_info") is True:
            fields["exc_info"] = sys.exception()
        world.monitor.logged(asyncio.get_running_loop(), level, fields)

    config = structlog.get_config()
    warnings = structlog.make_filtering_bound_logger(logging.WARNING)
    structlog.configure(processors=[logged], wrapper_class=warnings)
    secret = functools.partial(world.random.randbytes, SECRET_BYTES)
    replaced = {
        "greekholdem.dealer.batch.new_secret": secret,
        "greekholdem.dealer.dealer.secrets": SimpleNamespace(token_bytes=world.random.randbytes),
        **world.plans.constants,
    }
    gc.disable()
    try:
        with catch_warnings(), ExitStack() as patches:
            for name, value in replaced.items():
                patches.enter_context(mock.patch(name, value))
            filterwarnings("ignore", "coroutine .* was never awaited")  # by a killed process
            yield
            gc.collect(0)
    finally:
        structlog.configure(**config)
        gc.enable()


@functools.cache
def _keyring():
    """Marked as local, so no deployed dealer would take these keys."""
    keys = {"signing_key": "01" * 32, "encryption_key": "02" * 32, "starts_at_s": 0, "local": True}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, PRIVATE_FILE).write_text(json.dumps({"version": 1, "generations": [keys]}))
        with structlog.testing.capture_logs():
            keyring = Keyring(Path(folder))
    keyring.refresh = lambda: None  # Its folder is gone.
    return keyring
