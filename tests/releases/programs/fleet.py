"""A room as production runs it, with two of each service, whose processes can be replaced."""

import asyncio
import json
import os
from contextlib import asynccontextmanager
from functools import partial

from greekholdem.runtime.auth.roles import BACK_OFFICE, Role
from greekholdem.runtime.auth.tokens import Issuer
from greekholdem.runtime.concurrency.tasks import together
from greekholdem.stack.child import Child, Command
from greekholdem.stack.services import is_serving
from greekholdem.stack.supervisor import Program, Supervised
from tests.support.production import loopback_hosts, program, venue_at

NAMES = [f"{kind}-{n}" for kind in ("wallet", "dealer", "table", "settlement") for n in (1, 2)]
ROLES = (Role.PLAYER, Role.GATEWAY, Role.CASHIER, *BACK_OFFICE)


class Fleet:
    def __init__(self, folder, database_urls, redis_url):
        self.folder = folder
        self.database_urls = database_urls
        self.redis_url = redis_url
        self.hosts = loopback_hosts([*NAMES, "web"])
        self.web_url = f"https://{self.hosts['web']}:7000"
        self.ca_file = folder / "tls/public/ca.crt"
        self.issuer_key = Issuer.new_key()
        self.issuer = Issuer(self.issuer_key)
        self.processes = {}

    @property
    def venue(self):
        return venue_at(self.hosts, self.issuer, self.ca_file)

    def addresses(self, kind, port=7000):
        return [f"{host}:{port}" for name, host in self.hosts.items() if name.startswith(kind)]

    async def start(self, name, executable):
        command = Command([executable, "serve", name.partition("-")[0]], self._environment(name))
        health = f"{self.hosts[name]}:7002"
        launch, answers = partial(Child, command), partial(is_serving, health)
        self.processes[name] = Supervised(
            Program("service", name, health, launch, answers), self.folder
        )
        await self.processes[name].start()
        self.processes[name].stop_restarting()  # A crash must show.

    async def replace(self, name, executable):
        assert await self.processes[name].answers(), f"{name} has died"
        await self.processes[name].stop()
        await self.start(name, executable)

    def _environment(self, name):
        kind, host, tls = name.partition("-")[0], self.hosts[name], self.folder / "tls"
        port = 7000 if kind == "web" else 7001
        settings = {
            "LISTEN": f"{host}:7000",
            "HEALTH_LISTEN": f"{host}:7002",
            "JWT_ISSUER": self.issuer.issuer,
            "JWT_AUDIENCE": self.issuer.audience,
            "JWT_PUBLIC_KEY_FILE": self.folder / "issuer.pem",
            "JWT_ROLES": json.dumps({"roles": {role: role for role in ROLES}}),
            "TLS_CERT_FILE": tls / "public/tls.crt",
            "TLS_KEY_FILE": tls / "public/tls.key",
            "DEALER_ADDRESS": ",".join(self.addresses("dealer", port)),
            "WALLET_ADDRESS": ",".join(self.addresses("wallet", port)),
        }
        if kind == "web":
            settings["WEB_URL"] = self.web_url
            settings["TABLE_ADDRESS"] = ",".join(self.addresses("table"))
            settings["API_CA_FILE"] = self.ca_file
        else:
            settings["INTERNAL_LISTEN"] = f"{host}:7001"
            settings["INTERNAL_TLS_DIR"] = tls / kind
            settings["DATABASE_URL"] = self.database_urls["table" if kind == "settlement" else kind]
            settings["REDIS_URL"] = self.redis_url
            settings["KEYS_DIR"] = self.folder / "keys"
            settings["ADVERTISE_PUBLIC"] = f"{host}:7000"
            settings["DRAIN_S"] = 2
            settings["MAX_LAG_MS"] = 60_000  # A busy machine must not turn players away.
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("GREEKHOLDEM_")}
        return inherited | {f"GREEKHOLDEM_{key}": str(value) for key, value in settings.items()}


@asynccontextmanager
async def running_fleet(folder, database_urls, redis_url, executable):
    """Its keys, certificates and schemas are all made by that program."""
    fleet = Fleet(folder, database_urls, redis_url)
    (folder / "issuer.pem").write_bytes(fleet.issuer.public_key_pem)
    names = (f"--public={host}" for host in fleet.hosts.values())
    await asyncio.gather(
        program(executable, "certificates", folder / "tls", *names),
        program(executable, "keys", "init", "--keys-dir", folder / "keys"),
    )
    try:
        await together(*(fleet.start(name, executable) for name in fleet.hosts))
        yield fleet
    finally:
        for process in fleet.processes.values():
            process.kill()
