"""Wires the wallet together and serves it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from functools import partial

from greekholdem.frontend.v1.lookup_pb2_grpc import add_LookupServiceServicer_to_server
from greekholdem.internal.v1.ledger_pb2_grpc import add_LedgerServiceServicer_to_server
from greekholdem.runtime.auth.authenticator import Authenticator
from greekholdem.runtime.auth.revocation_store import following_revocations
from greekholdem.runtime.bus import Bus
from greekholdem.runtime.bus_channels import PROTECTION_CHANNEL, WALLET_CHANNEL
from greekholdem.runtime.concurrency.periodic import attempt
from greekholdem.runtime.concurrency.tasks import stop
from greekholdem.runtime.server import Wiring, run
from greekholdem.runtime.tracing.calls import trace_servicer
from greekholdem.runtime.tracing.switch import open_tracer
from greekholdem.v1.accounting_pb2_grpc import add_AccountingServiceServicer_to_server
from greekholdem.v1.cashier_pb2_grpc import add_CashierServiceServicer_to_server
from greekholdem.v1.operator_pb2_grpc import add_OperatorServiceServicer_to_server
from greekholdem.v1.protection_pb2_grpc import add_ProtectionServiceServicer_to_server
from greekholdem.v1.rewards_pb2_grpc import add_RewardServiceServicer_to_server
from greekholdem.v1.wallet_pb2 import WalletEvents
from greekholdem.v1.wallet_pb2_grpc import add_WalletServiceServicer_to_server
from greekholdem.wallet.api.accounting_service import AccountingService
from greekholdem.wallet.api.cashier_service import CashierService
from greekholdem.wallet.api.ledger_service import LedgerService
from greekholdem.wallet.api.lookup_service import LookupService
from greekholdem.wallet.api.messages import write_events
from greekholdem.wallet.api.operator_service import OperatorService
from greekholdem.wallet.api.protection_service import ProtectionService
from greekholdem.wallet.api.reward_service import RewardService
from greekholdem.wallet.api.wallet_service import WalletService
from greekholdem.wallet.ledger.operators import Operators
from greekholdem.wallet.ledger.postings import AuditEntry
from greekholdem.wallet.ledger.rules import Ledger
from greekholdem.wallet.operators.background import Background
from greekholdem.wallet.operators.balances import OperatorBalances
from greekholdem.wallet.operators.config import OperatorsFile
from greekholdem.wallet.operators.http import Http
from greekholdem.wallet.settings import WalletSettings
from greekholdem.wallet.store import protection_feed
from greekholdem.wallet.store.audit import Auditor
from greekholdem.wallet.store.cashier import Cashier
from greekholdem.wallet.store.group_commit import GroupCommitter
from greekholdem.wallet.store.locked_ledger import PostgresLedger
from greekholdem.wallet.store.operators import OperatorStore
from greekholdem.wallet.store.outbox import Announcer
from greekholdem.wallet.store.payments import Payments
from greekholdem.wallet.store.pools import open_pools
from greekholdem.wallet.store.protections import ProtectionStore
from greekholdem.wallet.store.rakeback import Rakeback
from greekholdem.wallet.store.registrations import Registrations
from greekholdem.wallet.store.statements import Statements
from greekholdem.wallet.store.stretches import Stretches


def serve() -> None:
    run("wallet", WalletSettings.from_environment(), wire)


@asynccontextmanager
async def wire(settings: WalletSettings, authenticator: Authenticator) -> AsyncIterator[Wiring]:
    file = OperatorsFile(settings.operators_file, authenticator.operators)
    async with (
        open_tracer("wallet") as tracer,
        Bus(settings.redis_url) as bus,
        open_pools(settings.database_url, settings.replica_url) as pools,
        following_revocations(pools.postings.pool, authenticator.revocations) as revoked,
        aclosing(Http()) as http,
    ):

        def operators() -> Operators:
            return file.operators

        def publish_postings(committed: Ledger) -> None:
            background.committed(committed)
            for events in write_events(committed):
                bus.publish(WALLET_CHANNEL, events.SerializeToString())

        def publish_version(version: int) -> None:
            bus.publish(WALLET_CHANNEL, WalletEvents(standings_version=version).SerializeToString())
            bus.publish(PROTECTION_CHANNEL, b"")

        has_calls = await _register(OperatorStore(pools.postings), file, settings)
        protections = ProtectionStore(pools, publish_version, operators)
        committer = GroupCommitter(
            PostgresLedger(pools.postings, settings.policy, operators), on_commit=publish_postings
        )
        registrations = Registrations(pools.lookups, settings.policy)
        rakeback = Rakeback(pools.lookups, pools.reports, committer)
        background = Background(file, http, pools, committer, rakeback)
        checks = Auditor(pools.reports), Stretches(pools.reports)
        announcer, payments = Announcer(pools.calls, operators), Payments(pools.reports)
        ledger = LedgerService(committer, *checks, protections, announcer, payments)
        wallet = WalletService(committer, pools, registrations, OperatorBalances(file, http))
        cashier = CashierService(Cashier(pools, committer), committer, Statements(pools.postings))
        accounting = AccountingService(pools, bus, committer, registrations, operators)
        changes = protection_feed.feed(pools.reports.pool)
        protection = ProtectionService(protections, registrations, changes, bus)
        calls = OperatorService(pools, operators, background.look)
        rewards = RewardService(pools, committer, rakeback, registrations, background.look)
        lookups = LookupService(pools, operators)
        public = {
            "WalletService": partial(add_WalletServiceServicer_to_server, wallet),
            "CashierService": partial(add_CashierServiceServicer_to_server, cashier),
            "AccountingService": partial(add_AccountingServiceServicer_to_server, accounting),
            "ProtectionService": partial(add_ProtectionServiceServicer_to_server, protection),
            "OperatorService": partial(add_OperatorServiceServicer_to_server, calls),
            "RewardService": partial(add_RewardServiceServicer_to_server, rewards),
        }
        servicers = {f"greekholdem.v1.{name}": add for name, add in public.items()}
        servicers["greekholdem.frontend.v1.LookupService"] = partial(
            add_LookupServiceServicer_to_server, lookups
        )
        servicers["greekholdem.internal.v1.LedgerService"] = partial(
            add_LedgerServiceServicer_to_server, trace_servicer(tracer, ledger)
        )
        working = asyncio.create_task(
            attempt("the wallet's own work", background.run(settings.redis_url, has_calls))
        )
        try:
            yield Wiring(
                servicers={**servicers, **revoked.servicers},
                probes={"postgres": pools.postings.ping, "redis": bus.ping},
            )
        finally:
            await stop(working)


async def _register(store: OperatorStore, file: OperatorsFile, settings: WalletSettings) -> bool:
    """Whether the room may have calls to send."""
    await store.register(operators := file.operators)
    file.check_wallets_kept(with_wallets := await store.ever_had_a_wallet())
    for name in sorted(operators.with_wallet) if settings.hold_credits else ():
        logged = AuditEntry("wallet", "SetCreditHold", name, "GREEKHOLDEM_HOLD_CREDITS", "held")
        await store.set_hold(name, True, logged)
    return bool(with_wallets)
