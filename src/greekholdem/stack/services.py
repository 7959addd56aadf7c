"""How the stack launches a service, and tells that it is ready."""

import asyncio
import os
import re
import sys
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import grpc

from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.auth.tokens import Issuer
from greekholdem.runtime.config.environment import variables
from greekholdem.runtime.config.settings import split_address
from greekholdem.runtime.rpc.health import ask_health
from greekholdem.stack.child import Child, Command
from greekholdem.stack.files import write_private
from greekholdem.stack.folder import DataFolder
from greekholdem.stack.ports import HOST
from greekholdem.stack.supervisor import Program

# Long enough for a laptop to sleep through, as the timer that renews them sleeps with it.
TOKEN_LIFETIME_S = 7 * 24 * 3600
TOKEN_RENEWAL_S = 600.0

_CALLERS = (Role.TABLE, Role.SETTLEMENT)
# Any of these could point a service away from this stack. Celery's beat its own configuration.
_NOT_INHERITED = ("GREEKHOLDEM_", "CELERY_")
# These only make a service stricter, so an operator can try them here.
_RESTRICTIONS = (
    "GREEKHOLDEM_CURRENCIES",
    "GREEKHOLDEM_MAX_DEPOSIT",
    "GREEKHOLDEM_REGISTERED_PLAYERS_ONLY",
    "GREEKHOLDEM_HOLD_CREDITS",
    "GREEKHOLDEM_MAX_RAKE_BPS",
    "GREEKHOLDEM_RESERVED_NAMES",
    "GREEKHOLDEM_STAFF_CALLS_PER_S",
    "GREEKHOLDEM_GATEWAY_CALLS_PER_S",
)
# What an operator can try on the players' pages here.
_PAGE_SETTINGS = (
    "BRAND_NAME",
    "BRAND_COLOR",
    "BRAND_FELT_COLOR",
    "CASHIER_URL",
    "HELP_URL",
    "SIGN_IN_URL",
    "TOKEN_RENEWAL_URL",
)
# Without a pool of its own, a new channel would inherit the last one's reconnection delay.
_PROBE_OPTIONS = (("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0))


def service_kinds(table_nodes: int, web: bool = False) -> dict[str, str]:
    """The kind of each service process, by name."""
    tables = {f"table-{number}": "table" for number in range(1, table_nodes + 1)}
    kinds = ["wallet", "dealer", "settlement", *(["web"] if web else [])]
    return tables | {kind: kind for kind in kinds}


def port_names(table_nodes: int, web: bool = False, prometheus: bool = False) -> list[str]:
    """In order from the base port. Extra table nodes come last, so that they move no other."""
    first = list(service_kinds(1))
    names = [*first, "postgres", "redis", *map(metrics_port, first)]
    if web:
        names += ["web", metrics_port("web")]
    if prometheus:
        names.append("prometheus")
    for number in range(2, table_nodes + 1):
        names += [f"table-{number}", metrics_port(f"table-{number}")]
    return names


def write_service_tokens(folder: DataFolder, issuer: Issuer) -> None:
    for role in _CALLERS:
        token = issuer.token(role.value, role, lifetime_s=TOKEN_LIFETIME_S)
        write_private(folder.service_token(role), token.encode())


@dataclass(frozen=True)
class Wiring:
    """All that the services of one stack are told."""

    folder: DataFolder
    issuer: Issuer
    ports: Mapping[str, int]
    database_urls: dict[str, str]
    redis_url: str
    prometheus_url: str | None = None
    operator_secret: str | None = field(default=None, repr=False)
    operator_origin: str | None = None

    def program(self, name: str, kind: str, extra_env: Mapping[str, str]) -> Program:
        argv = [sys.executable, "-m", "greekholdem", "serve", kind]
        command = Command(argv, self.environment(name, kind) | dict(extra_env), self.folder.root)
        address = self._address(name)
        metrics_url = f"http://{self._address(metrics_port(name))}/metrics"
        probe = partial(answers_http, path="/healthz") if kind == "web" else is_serving
        launch, answers = partial(Child, command), partial(probe, address)
        return Program(kind, name, address, launch, answers, metrics_url)

    def environment(self, name: str, kind: str) -> dict[str, str]:
        settings = {
            "LISTEN": self._address(name),
            "METRICS_LISTEN": self._address(metrics_port(name)),
            "JWT_ISSUER": self.issuer.issuer,
            "JWT_AUDIENCE": self.issuer.audience,
            "JWT_PUBLIC_KEY_FILE": str(self.folder.issuer_public_key),
        }
        if kind == "web":
            tables = [self._address(n) for n in self.ports if re.fullmatch("table-[0-9]+", n)]
            settings["TABLE_ADDRESS"] = ",".join(tables)
            settings["DEALER_ADDRESS"] = self._address("dealer")
            settings["WALLET_ADDRESS"] = self._address("wallet")
            settings["LOCAL_ISSUER_KEY_FILE"] = str(self.folder.issuer_key)
            if self.prometheus_url:
                settings["PROMETHEUS_URL"] = self.prometheus_url
            origins = variables().get("GREEKHOLDEM_ALLOWED_ORIGINS"), self.operator_origin
            settings["ALLOWED_ORIGINS"] = ",".join(filter(None, origins))
            settings |= _page_settings()
        else:
            settings["DATABASE_URL"] = self.database_urls["table" if kind == "settlement" else kind]
            settings["REDIS_URL"] = self.redis_url
        if kind in _CALLERS:
            settings["SERVICE_TOKEN_FILE"] = str(self.folder.service_token(kind))
            settings["DEALER_ADDRESS"] = self._address("dealer")
            settings["WALLET_ADDRESS"] = self._address("wallet")
        if kind == "table":
            settings["MAX_LAG_MS"] = "5000"  # A busy laptop should be slow, not turn players away.
            settings["ADVERTISE_PUBLIC"] = self._address(name)
        if kind == "wallet" and self.operator_secret:
            settings["OPERATORS_FILE"] = str(self.folder.operators_file)
        if kind == "dealer":
            settings["KEYS_DIR"] = str(self.folder.dealer_keys)
        return {
            **{k: v for k, v in os.environ.items() if not k.upper().startswith(_NOT_INHERITED)},
            **{name: value for name, value in variables().items() if name in _RESTRICTIONS},
            **{f"GREEKHOLDEM_{key}": value for key, value in settings.items()},
            "PYTHONSAFEPATH": "1",  # Or the working directory could shadow the package.
            "PYTHONUNBUFFERED": "1",
            "no_grpc_proxy": HOST,  # gRPC sends even loopback calls to an http_proxy.
        }

    def _address(self, name: str) -> str:
        return f"{HOST}:{self.ports[name]}"


def _page_settings() -> dict[str, str]:
    given = {name.removeprefix("GREEKHOLDEM_"): value for name, value in variables().items()}
    settings = {name: given[name] for name in _PAGE_SETTINGS if name in given}
    if logo := given.get("BRAND_LOGO_FILE"):  # The service runs in another folder.
        settings["BRAND_LOGO_FILE"] = str(Path(logo).expanduser().absolute())
    return settings


async def is_serving(address: str) -> bool:
    async with grpc.aio.insecure_channel(address, options=_PROBE_OPTIONS) as channel:
        try:
            await ask_health(channel)
        except (grpc.RpcError, ConnectionError):
            return False
    return True


async def answers_http(address: str, path: str) -> bool:
    try:
        reader, writer = await asyncio.open_connection(*split_address(address))
        with closing(writer):
            writer.write(f"GET {path} HTTP/1.0\r\n\r\n".encode())
            return b" 200 " in await reader.readline()
    except OSError:
        return False


def metrics_port(name: str) -> str:
    return f"{name} metrics"
