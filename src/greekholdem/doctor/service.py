"""One service as its settings describe it, checked with the code that it starts with."""

import time
from collections.abc import Iterator
from functools import partial

from cryptography import x509

from greekholdem.dealer.keyring import Keyring
from greekholdem.dealer.main import check_keys_fit, open_keyring
from greekholdem.dealer.settings import DealerSettings
from greekholdem.dealer.store import Store
from greekholdem.doctor.advice import advise
from greekholdem.doctor.bus import check_redis
from greekholdem.doctor.findings import Finding, Subject
from greekholdem.doctor.peers import check_peer
from greekholdem.doctor.postgres import check_database, schema_of
from greekholdem.doctor.replica import check_replica
from greekholdem.runtime.auth.authenticator import Authenticator
from greekholdem.runtime.auth.issuers import TrustedIssuer, open_issuers
from greekholdem.runtime.config.settings import ServiceSettings, Settings
from greekholdem.runtime.errors import SetupError
from greekholdem.runtime.postgres.database import Database, Pool
from greekholdem.runtime.rpc.listeners import Listeners, require_internal_port
from greekholdem.runtime.tls.certificates import Certificate, Material, internal_name
from greekholdem.table.adapters.identity import Identity
from greekholdem.table.settings import CallerSettings, TableSettings
from greekholdem.wallet.operators.config import OperatorsFile
from greekholdem.wallet.settings import WalletSettings
from greekholdem.web.api import open_api
from greekholdem.web.dev.login import open_dev_login
from greekholdem.web.settings import WebSettings

RENEW_WITHIN_DAYS = 30


async def check_service(name: str, settings: ServiceSettings) -> list[Finding]:
    service = Subject(name)
    try:
        _check_settings(name, settings)
        findings = [service.ok("settings", "complete"), *_check_certificates(service, settings)]
        findings += await _check_peers(settings)
    except (SetupError, OSError) as error:
        findings = [service.failed("settings", error)]
    tokens, issuers = await _check_tokens(service, settings)
    findings += [tokens, *advise(service, settings, issuers)]
    if not isinstance(settings, Settings):
        return findings
    if isinstance(settings, WalletSettings) and settings.operators_file and issuers:
        findings.append(_check_operators(service, settings, issuers))

    contents = None
    if isinstance(settings, DealerSettings):
        try:
            contents = partial(_check_dealer_keys, service, open_keyring(settings))
        except SetupError as error:
            findings.append(service.failed("keys", error))
    owner = "table" if name == "settlement" else name
    url, deployed = settings.database_url, settings.is_deployed
    findings += await check_database(owner, url, deployed=deployed, contents=contents)
    if isinstance(settings, TableSettings | WalletSettings) and settings.replica_url:
        findings += await check_replica(owner, schema_of(owner), url, settings.replica_url)
    return findings + await check_redis(settings.redis_url, [name])


def _check_settings(name: str, settings: ServiceSettings) -> None:
    """Those that must agree with each other."""
    if isinstance(settings, Settings):
        Listeners(settings)
        if name != "settlement":
            require_internal_port(settings)
    if isinstance(settings, TableSettings):
        _ = settings.node_address
    if isinstance(settings, WebSettings):
        settings.own_origins(0)
        open_dev_login(settings)


def _check_certificates(service: Subject, settings: ServiceSettings) -> Iterator[Finding]:
    if files := settings.public_tls_files():
        yield _check_expiry(service, "public certificate", Certificate(*files).current())
    if isinstance(settings, Settings) and settings.internal_tls_dir:
        material = Certificate.in_folder(settings.internal_tls_dir).current()
        if (wanted := internal_name(service.name)) in _names(material):
            yield _check_expiry(service, "internal certificate", material)
        else:
            problem = f"the one in GREEKHOLDEM_INTERNAL_TLS_DIR is not for {wanted}"
            yield service.failed("internal certificate", problem)


def _names(material: Material) -> list[str]:
    extensions = x509.load_pem_x509_certificates(material.chain)[0].extensions
    lists = (e.value for e in extensions if isinstance(e.value, x509.SubjectAlternativeName))
    return [name for names in lists for name in names.get_values_for_type(x509.DNSName)]


def _check_expiry(service: Subject, check: str, material: Material) -> Finding:
    days = int((material.expires_at_s - time.time()) / (24 * 3600))
    report = service.warning if days < RENEW_WITHIN_DAYS else service.ok
    return report(check, f"{days} days left")


async def _check_tokens(
    service: Subject, settings: ServiceSettings
) -> tuple[Finding, list[TrustedIssuer]]:
    try:
        async with open_issuers(settings, patient=False) as issuers:
            names = ", ".join(dict.fromkeys(issuer.name for issuer in issuers))
            return service.ok("tokens", f"has the keys of {names}"), issuers
    except (SetupError, OSError) as error:
        return service.failed("tokens", error), []


def _check_operators(
    wallet: Subject, settings: WalletSettings, issuers: list[TrustedIssuer]
) -> Finding:
    try:
        file = OperatorsFile(settings.operators_file, Authenticator(*issuers).operators)
    except SetupError as error:
        return wallet.failed("operators", error)
    return wallet.ok("operators", ", ".join(file.endpoints) or "none")


async def _check_peers(settings: ServiceSettings) -> list[Finding]:
    """Of several addresses, one that serves is enough, as it is for the service."""
    if isinstance(settings, WebSettings):
        async with open_api(settings) as api:
            peers = (
                ("table", api.tables, settings.table_address),
                ("wallet", api.wallets, settings.wallet_address),
                ("dealer", api.dealers, settings.dealer_address),
            )
            return [await check_peer(name, way, at) for name, way, at in peers if way and at]
    findings = []
    if isinstance(settings, CallerSettings):
        identity = Identity(settings)
        for name, at in (("dealer", settings.dealer_address), ("wallet", settings.wallet_address)):
            async with identity.connect(at) as channel:
                findings.append(await check_peer(name, channel, at))
    return findings


async def _check_dealer_keys(dealer: Subject, keyring: Keyring, pool: Pool) -> Finding:
    try:
        await check_keys_fit(keyring, Store(Database(pool)))
    except SetupError as error:
        return dealer.failed("keys", error)
    return dealer.ok("keys", "they fit the database")
