"""Wires the dealer together and serves it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from greekholdem.dealer.archive import Archive
from greekholdem.dealer.archive_store import ArchiveStore
from greekholdem.dealer.audit import AuditService
from greekholdem.dealer.dealer import Dealer
from greekholdem.dealer.keyring import Keyring
from greekholdem.dealer.keys import read_generations
from greekholdem.dealer.past_hands import PastHands
from greekholdem.dealer.pools import open_pools
from greekholdem.dealer.service import DealerService
from greekholdem.dealer.settings import DealerSettings
from greekholdem.dealer.store import Store
from greekholdem.fairness.known_answers import failed_known_answers
from greekholdem.internal.v1.dealer_pb2_grpc import add_DealerServiceServicer_to_server
from greekholdem.runtime import server
from greekholdem.runtime.auth.authenticator import Authenticator
from greekholdem.runtime.auth.revocation_store import following_revocations
from greekholdem.runtime.bus import Bus
from greekholdem.runtime.errors import SetupError
from greekholdem.runtime.tracing.calls import trace_servicer
from greekholdem.runtime.tracing.switch import open_tracer
from greekholdem.v1.audit_pb2_grpc import add_AuditServiceServicer_to_server


def serve() -> None:
    server.run("dealer", DealerSettings.from_environment(), wire)


def open_keyring(settings: DealerSettings) -> Keyring:
    try:
        generations = read_generations(settings.keys_dir)
    except SetupError as error:
        raise SetupError(f"GREEKHOLDEM_KEYS_DIR: {error}") from None
    if settings.is_deployed and any(generation.local for generation in generations):
        raise SetupError(
            "GREEKHOLDEM_KEYS_DIR holds a local stack's keys, which must not deal for money;"
            " make new ones with: greekholdem keys init --keys-dir DIR"
        )
    return Keyring(settings.keys_dir)


async def check_keys_fit(keyring: Keyring, store: Store) -> None:
    key_id = await store.any_key_id()
    if key_id is not None and key_id not in keyring.public_keys:
        raise SetupError(
            f"the keys in GREEKHOLDEM_KEYS_DIR are not this database's: key {key_id} is missing"
        )


@asynccontextmanager
async def wire(
    settings: DealerSettings, authenticator: Authenticator
) -> AsyncIterator[server.Wiring]:
    if failed := failed_known_answers():
        raise SetupError(f"refusing to deal: known-answer tests failed for {', '.join(failed)}")
    keyring = open_keyring(settings)
    async with (
        open_tracer("dealer") as tracer,
        open_pools(settings.database_url) as pools,
        following_revocations(pools.control.pool, authenticator.revocations) as revoked,
        Bus(settings.redis_url) as bus,
    ):
        await check_keys_fit(keyring, Store(pools.control))
        archive = Archive(ArchiveStore(pools.past), settings.archive_url, settings.is_deployed)
        past = PastHands(Store(pools.past), archive, keyring)
        dealing = DealerService(Dealer(Store(pools.dealing), keyring, bus), past, archive)
        yield server.Wiring(
            servicers={
                "greekholdem.internal.v1.DealerService": partial(
                    add_DealerServiceServicer_to_server, trace_servicer(tracer, dealing)
                ),
                "greekholdem.v1.AuditService": partial(
                    add_AuditServiceServicer_to_server, AuditService(past)
                ),
                **revoked.servicers,
            },
            probes={"postgres": pools.dealing.ping, "redis": bus.ping},
        )
