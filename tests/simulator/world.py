"""One run's hosts, and all that they share."""

from functools import partial
from random import Random

from greekholdem.tournament import ids
from tests.simulator import services
from tests.simulator.gateway import Gateway
from tests.simulator.monitor import Monitor
from tests.simulator.network import Host, Network
from tests.simulator.operator import draw_operator
from tests.simulator.postgres import Postgres
from tests.simulator.redis import Redis
from tests.simulator.room import draw_room
from tests.simulator.routing import Routing
from tests.simulator.rpc import Identity
from tests.simulator.scheduler import Scheduler
from tests.simulator.seating import draw_seating
from tests.simulator.tournaments.plans import draw_plans
from tests.simulator.trace import Trace

MAX_DRIFT = 0.03

_SERVICES = {
    "node": services.table_node,
    "dealer": services.dealer,
    "wallet": services.wallet,
    "settlement": services.settlement,
}


class World:
    def __init__(self, seed, keyring, say=None):
        self.random = random = Random(seed)
        self.routing = Routing(self, seed)
        self.keyring = keyring
        self.room = draw_room(random)
        self.plans = draw_plans(seed, self.room)
        self.calm = False  # Once the faults have stopped, everybody wants to play.
        self.players = []  # An entrant is among them while seated.
        self.scheduler = Scheduler(lambda process, error: self.monitor.uncaught(process, error))
        self.trace = Trace(self.scheduler, say)
        self.network = Network(self.scheduler, random, self.room.latency_s)
        self.hosts = {}
        self.postgres = Postgres(self.network, self.add_host("postgres"))
        draw_seating(seed, self.room, self.plans, self.postgres.tables)
        self.redis = Redis(self.network, self.add_host("redis"))
        self.monitor = Monitor(self.room, self.postgres, self.trace)
        self.postgres.on_statement = self.monitor.statement
        self.postgres.on_unknown_outcome = self.monitor.unknown_outcome
        self.operator = self.monitor.operator = draw_operator(self, seed)
        for kind, main in _SERVICES.items():
            for name in self.names(kind):
                self.add_host(name, partial(main, self), 1 + random.uniform(-MAX_DRIFT, MAX_DRIFT))
        self.gateways = [Gateway(self, self.add_host(name)) for name in self.names("gateway")]

    def add_host(self, name, main=None, clock_rate=1.0):
        self.hosts[name] = Host(self.scheduler, name, main, clock_rate, self.plans.clock_ahead_ms)
        return self.hosts[name].start()

    def names(self, *kinds):
        counts = self.room.hosts
        return [
            name
            for kind in kinds
            for name in (
                [f"{kind}-{n + 1}" for n in range(counts[kind])] if kind in counts else [kind]
            )
        ]

    def played_tables(self):
        """The records of the cash tables that have players. A template's others stay empty."""
        table_ids = dict.fromkeys(player.table_id for player in self.players)
        return [self.monitor.records[table_id] for table_id in table_ids if ids.is_cash(table_id)]

    def busy_logs(self):
        """Those, and the records of the tournaments and their tables that have not closed."""
        others = (r for name, r in self.monitor.records.items() if not ids.is_cash(name))
        return self.played_tables() + [record for record in others if not record.closed]

    def identity(self, subject, role):
        return Identity(self.network, self.hosts, subject, role)
