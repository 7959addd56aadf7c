"""Wires the wallet together and serves it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from greekholdem.internal.v1.ledger_pb2_grpc import add_LedgerServiceServicer_to_server
from greekholdem.runtime.auth.authenticator import Authenticator
from greekholdem.runtime.auth.revocation_store import following_revocations
from greekholdem.runtime.bus import Bus
from greekholdem.runtime.bus_channels import PROTECTION_CHANNEL, WALLET_CHANNEL
from greekholdem.runtime.server import Wiring, run
from greekholdem.runtime.tracing.calls import trace_servicer
from greekholdem.runtime.tracing.switch import open_tracer
from greekholdem.v1.accounting_pb2_grpc import add_AccountingServiceServicer_to_server
from greekholdem.v1.cashier_pb2_grpc import add_CashierServiceServicer_to_server
from greekholdem.v1.protection_pb2_grpc import add_ProtectionServiceServicer_to_server
from greekholdem.v1.wallet_pb2 import WalletEvents
from greekholdem.v1.wallet_pb2_grpc import add_WalletServiceServicer_to_server
from greekholdem.wallet.api.accounting_service import AccountingService
from greekholdem.wallet.api.cashier_service import CashierService
from greekholdem.wallet.api.ledger_service import LedgerService
from greekholdem.wallet.api.messages import write_events
from greekholdem.wallet.api.protection_service import ProtectionService
from greekholdem.wallet.api.wallet_service import WalletService
from greekholdem.wallet.ledger.rules import Ledger
from greekholdem.wallet.settings import WalletSettings
from greekholdem.wallet.store import protection_feed
from greekholdem.wallet.store.audit import Auditor
from greekholdem.wallet.store.cashier import Cashier
from greekholdem.wallet.store.group_commit import GroupCommitter
from greekholdem.wallet.store.locked_ledger import PostgresLedger
from greekholdem.wallet.store.pools import open_pools
from greekholdem.wallet.store.protections import ProtectionStore
from greekholdem.wallet.store.registrations import Registrations
from greekholdem.wallet.store.statements import Statements
from greekholdem.wallet.store.stretches import Stretches


def serve() -> None:
    run("wallet", WalletSettings.from_environment(), wire)


@asynccontextmanager
async def wire(settings: WalletSettings, authenticator: Authenticator) -> AsyncIterator[Wiring]:
    async with (
        open_tracer("wallet") as tracer,
        Bus(settings.redis_url) as bus,
        open_pools(settings.database_url, settings.replica_url) as pools,
        following_revocations(pools.postings.pool, authenticator.revocations) as revoked,
    ):

        def publish_postings(committed: Ledger) -> None:
            for events in write_events(committed):
                bus.publish(WALLET_CHANNEL, events.SerializeToString())

        def publish_version(version: int) -> None:
            bus.publish(WALLET_CHANNEL, WalletEvents(standings_version=version).SerializeToString())
            bus.publish(PROTECTION_CHANNEL, b"")

        protections = ProtectionStore(pools, on_commit=publish_version)
        committer = GroupCommitter(
            PostgresLedger(pools.postings, settings.policy), on_commit=publish_postings
        )
        registrations = Registrations(pools.lookups, settings.policy)
        ledger = LedgerService(
            committer, Auditor(pools.reports), Stretches(pools.reports), protections
        )
        yield Wiring(
            servicers={
                "greekholdem.v1.WalletService": partial(
                    add_WalletServiceServicer_to_server,
                    WalletService(committer, pools, registrations),
                ),
                "greekholdem.v1.CashierService": partial(
                    add_CashierServiceServicer_to_server,
                    CashierService(
                        Cashier(pools, committer), committer, Statements(pools.postings)
                    ),
                ),
                "greekholdem.v1.AccountingService": partial(
                    add_AccountingServiceServicer_to_server,
                    AccountingService(pools, bus, committer, registrations),
                ),
                "greekholdem.v1.ProtectionService": partial(
                    add_ProtectionServiceServicer_to_server,
                    ProtectionService(
                        protections, registrations, protection_feed.feed(pools.reports.pool), bus
                    ),
                ),
                "greekholdem.internal.v1.LedgerService": partial(
                    add_LedgerServiceServicer_to_server,
                    trace_servicer(tracer, ledger),
                ),
                **revoked.servicers,
            },
            probes={"postgres": pools.postings.ping, "redis": bus.ping},
        )
