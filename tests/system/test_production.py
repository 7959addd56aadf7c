"""Real processes with real certificates and an identity provider."""

import asyncio
import shutil
import ssl
from dataclasses import replace

import asyncpg
import grpc
import pytest

from greekholdem.internal.v1.ledger_pb2 import FundRequest, SettleRequest
from greekholdem.internal.v1.ledger_pb2_grpc import LedgerServiceStub
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason
from greekholdem.runtime.rpc.channels import bearer, open_channel
from greekholdem.runtime.tls.certificates import Certificate, internal_name
from greekholdem.v1.game_pb2 import TableConfig
from greekholdem.v1.wallet_pb2 import GetBalanceRequest
from greekholdem.v1.wallet_pb2_grpc import WalletServiceStub
from tests.support.commands import GREEKHOLDEM, run
from tests.support.production import (
    DATABASES,
    command,
    make_secrets,
    play_and_reconcile,
    prepared_site,
)
from tests.support.services import refused
from tests.support.stack import eventually


@pytest.fixture(scope="module")
async def site(tmp_path_factory, new_database, redis_url):
    urls = {name: await new_database() for name in DATABASES}
    folder = tmp_path_factory.mktemp("site")
    async with prepared_site(folder, redis_url) as site, site.running(urls) as processes:
        site.processes, site.database_urls = processes, urls
        yield site


def internal_wallet(site, credentials):
    return open_channel([f"{site.hosts['wallet']}:7001"], credentials, internal_name("wallet"))


def holding(site, service):
    return Certificate.in_folder(site.folder / "tls" / service).current().for_calls()


async def test_hands_are_played_and_relayed_through_either_node(site):
    for address in site.venue.tables:
        await play_and_reconcile(replace(site.venue, tables=[address]))


async def test_a_gateway_that_was_given_one_node_reaches_the_other_over_tls(site):
    venue = replace(site.venue, tables=site.venue.tables[:1])
    async with venue.client(Role.ADMIN, 30) as admin, venue.client(Role.GATEWAY, 30) as gateway:
        async with venue.client(Role.CASHIER, 30) as cashier:
            await cashier.wallet.deposit("ann", "EUR", 10_000, key="ann")
        ann = await gateway.attach(site.provider.token("ann", Role.PLAYER))
        config = TableConfig(currency="EUR", small_blind=5)
        tables = [await admin.open_table(config) for _ in range(4)]
        seats = [await ann.sit(table_id, 1000) for table_id in tables]
        db = await asyncpg.connect(site.database_urls["table"])

        async def watched_at_both_owners():
            query = """
                SELECT count(DISTINCT node) = 2 AND count(*) = 4
                FROM tables.presence JOIN tables.leases USING (table_id, node)
                WHERE table_id = ANY($1)
            """
            return await db.fetchval(query, tables)

        await eventually(watched_at_both_owners)
        await db.close()
        assert [await seat.leave() for seat in seats] == [1000] * 4


async def test_the_public_port_has_no_internal_service_and_the_health_port_no_service(site):
    token = bearer(site.provider.sign("first", roles=["table"], realm={"groups": ["table"]}))
    async with open_channel(site.venue.wallets, site.venue.tls) as channel:
        with pytest.raises(grpc.aio.AioRpcError, match="UNIMPLEMENTED"):
            await LedgerServiceStub(channel).Fund(FundRequest(), metadata=token)
    async with open_channel([f"{site.hosts['wallet']}:7002"]) as channel:
        with pytest.raises(grpc.aio.AioRpcError, match="UNIMPLEMENTED"):
            await WalletServiceStub(channel).GetBalance(GetBalanceRequest(), metadata=token)


async def test_a_certificate_grants_its_own_service_s_role_and_no_other(site):
    async with internal_wallet(site, holding(site, "settlement")) as channel:
        await LedgerServiceStub(channel).Settle(SettleRequest())
        with refused(Reason.FORBIDDEN, "role table"):
            await LedgerServiceStub(channel).Fund(FundRequest())
    async with internal_wallet(site, holding(site, "dealer")) as channel:
        with refused(Reason.FORBIDDEN, "certificate"):
            await LedgerServiceStub(channel).Settle(SettleRequest())


async def test_the_internal_port_needs_a_certificate_from_our_authority(site, tmp_path):
    await command("certificates", tmp_path)
    stranger = Certificate.in_folder(tmp_path / "table").current()
    trusting_us = replace(stranger, authorities=site.ca_file.read_bytes()).for_calls()
    for credentials in (site.venue.tls, trusting_us):
        async with internal_wallet(site, credentials) as channel:
            with pytest.raises(grpc.aio.AioRpcError, match="UNAVAILABLE"):
                await LedgerServiceStub(channel).Fund(FundRequest())


async def test_one_service_cannot_pass_for_another(site):
    dealer = [f"{site.hosts['dealer']}:7001"]
    async with open_channel(dealer, holding(site, "table"), internal_name("wallet")) as channel:
        with pytest.raises(grpc.aio.AioRpcError, match="UNAVAILABLE"):
            await LedgerServiceStub(channel).Fund(FundRequest())


async def test_the_provider_s_new_key_works_at_once(site):
    site.provider.add_key("second", "RS256")
    await play_and_reconcile(site.venue)


async def test_health_tells_a_ready_service_from_none(site):
    assert await command("health", f"{site.hosts['dealer']}:7002") == "serving\n"
    ended = await run(*GREEKHOLDEM, "health", f"{site.hosts['dealer']}:7003")
    assert (ended.code, ended.err.count("\n")) == (1, 1)


async def test_running_services_take_up_certificates_from_a_new_authority(site, tmp_path):
    """The restarted wallet knows only the new authority, so its callers must have changed too."""
    await make_secrets(tmp_path, site.hosts.values())
    shutil.copytree(tmp_path / "tls", site.folder / "tls", dirs_exist_ok=True)
    renewed = (site.folder / "tls/public/tls.crt").read_text()
    pids = {name: p.pid for name, p in site.processes.items() if name != "wallet"}

    async def serves_the_new_one():
        address = (site.hosts["table-1"], 7000)
        return await asyncio.to_thread(ssl.get_server_certificate, address) == renewed

    await eventually(serves_the_new_one)
    await site.processes["wallet"].stop()
    await site.processes["wallet"].start()
    await play_and_reconcile(site.venue)
    assert pids == {name: site.processes[name].pid for name in pids}
    async with site.venue.client(Role.ADMIN, 10) as admin:
        assert [table async for table in admin.tables(include_closed=True)]
