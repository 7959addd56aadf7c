"""From a release to today's code, by the steps in docs/upgrading.md, while its bots play on."""

import asyncio
import json
import ssl
from contextlib import AsyncExitStack

import asyncpg
import httpx
import pytest

from greekholdem.client import Role, TableConfig
from greekholdem.runtime.concurrency.tasks import together
from greekholdem.runtime.rpc.channels import bearer, open_channel
from greekholdem.v1.table_pb2 import GetTableRequest
from greekholdem.v1.table_pb2_grpc import TableServiceStub
from tests.releases.programs.fleet import running_fleet
from tests.support.production import DATABASES, PROGRAM, program, settled_books
from tests.support.room import persistently
from tests.support.stack import PATIENCE_S, eventually

pytestmark = pytest.mark.timeout(600)

BOT_TABLES = 3  # With the slow one, two for each node.
BUY_IN = 4000
START_BOTS = """
import asyncio, grpc, pathlib
from greekholdem.client.bots import Plan, Venue, play
from greekholdem.runtime.tokens import Issuer

tls = grpc.ssl_channel_credentials(pathlib.Path(CA).read_bytes())

class Paced(Plan):  # At full speed they would leave no CPU for a process to start on.
    def config(self, name):
        (config := super().config(name)).hand_pause_ms = 400
        return config

plan = Paced(tables=TABLE_COUNT, players=3, hands=10**9, rake_bps=500)
playing = asyncio.create_task(play(Venue(TABLES, WALLETS, Issuer(KEY), tls), plan))
"""
STOP_BOTS = """
object.__setattr__(plan, "hands", 1)
tally = await playing
[tally.figures(), tally.unaccounted]
"""
HANDS = "SELECT table_id, count(*) FROM tables.hands WHERE table_id <> ALL($1) GROUP BY 1"


class Upgrade:
    def __init__(self, fleet, old, db, exits):
        self.fleet, self.old, self.db, self.exits = fleet, old, db, exits
        self.slow_tables = []

    async def client(self, role):
        return await self.exits.enter_async_context(self.fleet.venue.client(role, PATIENCE_S))

    async def bots_play_on(self):
        """Until each of their tables has finished two more hands, and the ledger has them."""

        async def hands():
            assert await self.old("playing.done() and playing.result()") is False
            return dict(await self.db.fetch(HANDS, self.slow_tables))

        async def played():
            now = await hands()
            return (
                sum(count >= before.get(table, 0) + 2 for table, count in now.items()) == BOT_TABLES
            )

        async def settled():
            return not await self.db.fetch(
                "SELECT FROM tables.outbox WHERE created_at < $1", moment
            )

        before = await hands()
        await eventually(played, every_s=0.2)
        moment = await self.db.fetchval("SELECT now()")
        await eventually(settled, every_s=0.2)
        assert not await self.db.fetch("SELECT FROM tables.outbox WHERE refusal IS NOT NULL")

    async def replace(self, *names):
        await together(*(self.fleet.replace(name, PROGRAM) for name in names))
        await self.bots_play_on()

    async def slow_table(self):
        """Three players are dealt a hand, and take their time over it."""
        admin, cashier = await self.client(Role.ADMIN), await self.client(Role.CASHIER)
        gateway = await self.client(Role.GATEWAY)
        config = TableConfig(
            name="Slow",
            currency="EUR",
            small_blind=50,
            action_timeout_ms=600_000,
            reveal_timeout_ms=600_000,
        )
        self.slow_tables.append(table_id := await admin.open_table(config))
        await admin.pause_table(table_id, "so that all three start together")
        seats, names = {}, {}
        for name in (f"{table_id}-{n}" for n in range(3)):
            await cashier.wallet.deposit(name, "EUR", BUY_IN, key=name)
            player = await gateway.attach(self.fleet.issuer.token(name, Role.PLAYER))
            seat = await player.sit(table_id, BUY_IN)
            seats[seat.number], names[seat.number] = seat, name
        await admin.resume_table(table_id, "all are seated")
        return SlowTable(self.fleet.venue, admin, table_id, seats, names)

    async def owner_of(self, table_id):
        names = {f"{host}:7001": name for name, host in self.fleet.hosts.items()}
        lease = "SELECT node FROM tables.leases WHERE table_id = $1"
        return names[await eventually(lambda: self.db.fetchval(lease, table_id))]

    async def both_nodes_deal(self):
        nodes = "SELECT count(DISTINCT node) = 2 FROM tables.leases WHERE table_id <> ALL($1)"
        await eventually(lambda: self.db.fetchval(nodes, self.slow_tables), every_s=0.2)
        await self.bots_play_on()

    async def audit(self):
        fleet, kinds = self.fleet, ("table", "wallet", "dealer")
        where = (f"--{kind}-address={fleet.addresses(kind)[0]}" for kind in kinds)
        token = {"GREEKHOLDEM_TOKEN": fleet.issuer.token("ada", Role.AUDITOR)}
        return json.loads(
            await program(PROGRAM, "audit", "--json", "--tls-ca", fleet.ca_file, *where, env=token)
        )

    async def floor(self):
        url, trust = self.fleet.web_url, ssl.create_default_context(cafile=self.fleet.ca_file)
        form = {"token": self.fleet.issuer.token("ada", Role.ADMIN), "next": "/console/"}
        async with httpx.AsyncClient(
            verify=trust, headers={"Origin": url}, trust_env=False, timeout=None
        ) as browser:
            return (await browser.post(f"{url}/sign-in", data=form, follow_redirects=True)).text


class SlowTable:
    def __init__(self, venue, admin, table_id, seats, names):
        self.venue, self.admin, self.id = venue, admin, table_id
        self.seats, self.names = seats, names

    async def state(self):
        async def waiting_for_a_player():
            return (table := await self.admin.table(self.id)).turn and table

        return await eventually(waiting_for_a_player)

    async def cards(self, numbers=None):
        """As the servers give them now, and not as the players remember them."""
        await self.state()
        venue, request, cards = self.venue, GetTableRequest(table_id=self.id), {}
        async with open_channel(venue.tables, venue.tls) as channel:
            for number in numbers or self.seats:
                token = bearer(venue.issuer.token(self.names[number], Role.PLAYER))
                found = await persistently(TableServiceStub(channel).GetTable, request, token)
                cards[number] = [card.text for card in found.hole_cards.cards]
                assert len(cards[number]) == 2
        return cards

    async def paid(self, seat, amount):
        async def has_it():
            player_id = self.names[seat.number]
            return (await self.admin.wallet.balance("EUR", player_id)).available == amount

        await eventually(has_it, every_s=0.2)

    async def act(self, move):
        seat = self.seats[(await self.state()).turn.seat]
        await getattr(await anext(seat.turns()), move)()
        return seat


@pytest.fixture
async def upgrade(release, old, tmp_path, new_database, redis_url):
    urls = {name: await new_database() for name in DATABASES}
    async with AsyncExitStack() as exits:
        fleet = await exits.enter_async_context(
            running_fleet(tmp_path, urls, redis_url, release / "greekholdem")
        )
        exits.push_async_callback((db := await asyncpg.connect(urls["table"])).close)
        given = {
            "CA": str(fleet.ca_file),
            "KEY": fleet.issuer_key,
            "TABLE_COUNT": BOT_TABLES,
            "TABLES": fleet.addresses("table"),
            "WALLETS": fleet.addresses("wallet"),
        }
        await old(f"globals().update({given!r})\n{START_BOTS}")
        yield Upgrade(fleet, old, db, exits)


async def test_a_rolling_upgrade_under_play_loses_nothing_and_voids_no_hand(upgrade, old, release):
    fleet = upgrade.fleet
    slow = await upgrade.slow_table()
    dealt = await slow.cards()
    await upgrade.bots_play_on()

    migrations = (
        program(PROGRAM, "migrate", name, env={"GREEKHOLDEM_DATABASE_URL": url})
        for name, url in fleet.database_urls.items()
    )
    await together(*migrations)
    await upgrade.bots_play_on()
    await upgrade.replace("wallet-1")
    await upgrade.replace("wallet-2")

    # Kubernetes replaces the rest in any order. First a new node meets the old ones of each kind.
    await upgrade.replace("table-1")
    await upgrade.both_nodes_deal()
    assert "Slow" in await upgrade.floor()
    # An old node must start on the migrated database, and the hand in play moves to the new one.
    await fleet.replace("table-2", release / "greekholdem")
    assert await upgrade.owner_of(slow.id) == "table-1"
    folded = await slow.act("fold")
    leaving = asyncio.create_task(folded.leave())
    await slow.paid(folded, BUY_IN)  # Only the new node pays in mid-hand.

    # Then the old node has to take the new one's tables, and meets the new ones of each kind.
    await upgrade.replace("table-1")
    await upgrade.replace("dealer-1", "settlement-1")
    await upgrade.replace("dealer-2", "settlement-2", "web")
    await upgrade.both_nodes_deal()
    assert "Slow" in await upgrade.floor()
    await upgrade.replace("table-2")

    del dealt[folded.number]
    assert await slow.cards(dealt) == dealt
    await slow.admin.close_table(slow.id, "the test is over")
    loser = await slow.act("fold")
    assert await leaving == BUY_IN
    for seat in map(slow.seats.get, dealt):
        await slow.paid(seat, BUY_IN + (-50 if seat is loser else 50))

    figures, unaccounted = await old(STOP_BOTS)
    assert (figures["voided"], figures["receipts_failed"], unaccounted) == (0, 0, 0)
    books = await settled_books(fleet.venue)
    assert (list(books.problems), books.hands) == ([], figures["hands"] + 1)
    audited = await upgrade.audit()
    assert (audited["problems"], audited["voided"], audited["pending"]) == ([], 0, 0)
    assert audited["hands"] == books.hands
    assert [name for name, process in fleet.processes.items() if not await process.answers()] == []
    await (web := fleet.processes["web"]).stop()
    assert json.loads(web.log.read_text().splitlines()[-1])["event"] == "stopped"
