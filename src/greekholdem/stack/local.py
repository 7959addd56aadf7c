"""The whole system on one machine: PostgreSQL, Redis and every service, as supervised processes."""

import asyncio
import contextlib
import tempfile
from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from typing import Self

from greekholdem.dealer.keys import ensure_keys
from greekholdem.runtime.auth.tokens import Issuer
from greekholdem.runtime.concurrency.tasks import together
from greekholdem.stack import services
from greekholdem.stack.databases import Postgres
from greekholdem.stack.errors import StackError
from greekholdem.stack.external import (
    POSTGRES_VARIABLE,
    drop_external_databases,
    external_postgres,
    external_redis,
)
from greekholdem.stack.files import write_private
from greekholdem.stack.folder import DataFolder
from greekholdem.stack.operator import HouseOperator
from greekholdem.stack.ports import Ports
from greekholdem.stack.postgres import prepare_postgres
from greekholdem.stack.prometheus import find_prometheus, prepare_prometheus
from greekholdem.stack.redis_server import prepare_redis
from greekholdem.stack.running import Process, RunningStack
from greekholdem.stack.saved_state import SavedState
from greekholdem.stack.supervisor import Program, Supervised, report

MAX_TABLE_NODES = 16

# Callers stop before what they call, so that each can finish what it has begun.
_STOP_ORDER = (
    ("web", "prometheus"),
    ("table",),
    ("settlement",),
    ("dealer", "wallet"),
    ("redis", "postgres"),
)


class LocalStack:
    """Running and healthy from entering the `async with` block to leaving it.

    `extra_env` gives more variables to a kind of service, as `{"table": {"NAME": "value"}}`.
    `web` adds the web service, and `prometheus` a Prometheus that scrapes every service.
    With `operator_wallet`, the house keeps its players' money in the wallet at that URL.
    """

    def __init__(
        self,
        data_dir: Path | str,
        *,
        table_nodes: int = 1,
        base_port: int | None = None,
        extra_env: Mapping[str, Mapping[str, str]] | None = None,
        web: bool = False,
        prometheus: bool = False,
        operator_wallet: str | None = None,
        operator_webhooks: str | None = None,
    ) -> None:
        if not 1 <= table_nodes <= MAX_TABLE_NODES:
            raise StackError(f"a local stack has 1 to {MAX_TABLE_NODES} table nodes")
        self._folder = DataFolder(data_dir)
        self._table_nodes = table_nodes
        self._operator = HouseOperator(operator_wallet, operator_webhooks)
        self._web = web
        self._prometheus = prometheus
        self._base_port = base_port
        self._extra_env = extra_env or {}
        self._exits = contextlib.AsyncExitStack()
        self._wiring: services.Wiring | None = None
        self.data_dir = self._folder.root
        self.processes: dict[str, Supervised] = {}

    @property
    def running(self) -> RunningStack:
        """Its addresses, keys and URLs, as any client reads them."""
        return RunningStack.read(self.data_dir)

    async def __aenter__(self) -> Self:
        async with contextlib.AsyncExitStack() as exits:
            try:
                exits.enter_context(self._folder.occupy())
                ports = exits.enter_context(contextlib.closing(Ports()))
                exits.push_async_callback(self._stop)
                wiring = await self._start(ports)
            except OSError as error:
                place = error.filename or self.data_dir
                raise StackError(f"cannot use {place}: {error.strerror or error}") from error
            exits.callback(asyncio.create_task(self._renew_tokens(wiring.issuer)).cancel)
            self._exits = exits.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._exits.aclose()

    async def _start(self, ports: Ports) -> services.Wiring:
        folder = self._folder
        saved = SavedState.load(folder)
        names = services.port_names(self._table_nodes, self._web, self._prometheus)
        saved.ports |= ports.assign(names, saved.ports, self._base_port)
        saved.save(folder)
        issuer = folder.ensure_issuer()
        services.write_service_tokens(folder, issuer)
        self._dealer_public_key = ensure_keys(folder.dealer_keys, local=True)

        databases = asyncio.ensure_future(self._start_postgres(saved))
        redis = asyncio.ensure_future(self._start_redis(saved))
        kinds = services.service_kinds(self._table_nodes, self._web)
        prometheus = asyncio.ensure_future(self._start_prometheus(saved, kinds))
        await together(databases, redis, prometheus)
        in_use = {name: saved.ports[name] for name in names}
        urls = databases.result(), redis.result(), prometheus.result()
        operator = self._operator.prepare(folder, saved), self._operator.origin
        wiring = services.Wiring(folder, issuer, in_use, *urls, *operator)
        await together(
            *(
                self._run(wiring.program(name, kind, self._extra_env.get(kind, {})))
                for name, kind in kinds.items()
            )
        )
        self._wiring = wiring
        self._publish()
        return wiring

    async def _start_postgres(self, saved: SavedState) -> dict[str, str]:
        server = await external_postgres()
        if server is None:
            if saved.has_databases and not self._folder.postgres.exists():
                raise self._databases_missing()
            program, server = await prepare_postgres(
                self._folder.postgres, saved.ports["postgres"], saved.passwords["postgres"]
            )
            await self._run(program)
        return await self._open_databases(server, saved)

    async def _open_databases(self, server: Postgres, saved: SavedState) -> dict[str, str]:
        urls = {}
        for owner, name in saved.database_names().items():
            # Starting afresh would show empty books, and deal the same cards from the same keys.
            if saved.has_databases and not await server.has_database(name):
                raise self._databases_missing()
            urls[owner] = await server.ensure_database(name, saved.passwords[owner])
        saved.has_databases = True
        saved.save(self._folder)
        return urls

    def _databases_missing(self) -> StackError:
        return StackError(
            f"the databases of {self.data_dir} are gone, or on another PostgreSQL; "
            f"set {POSTGRES_VARIABLE} as it was on the first run, or use a new folder"
        )

    async def _start_redis(self, saved: SavedState) -> str:
        if url := await external_redis():
            return url
        program, url = await prepare_redis(
            self._folder.redis_config, saved.ports["redis"], saved.passwords["redis"]
        )
        await self._run(program)
        return url

    async def _start_prometheus(self, saved: SavedState, kinds: Mapping[str, str]) -> str | None:
        if not self._prometheus:
            return None
        try:
            server = await find_prometheus()
        except StackError as error:  # Play does not depend on it.
            report(f"going on without charts or alerts: {error}")
            return None
        program = prepare_prometheus(server, self._folder.prometheus, saved.ports, kinds)
        await self._run(program)
        return f"http://{program.address}"

    async def _run(self, program: Program) -> None:
        process = Supervised(program, self._folder.logs, on_launch=self._publish)
        self.processes[program.name] = process
        await process.start()

    def _publish(self) -> None:
        if not (wiring := self._wiring):
            return
        processes = [
            Process(p.program.kind, name, p.pid, p.program.address, p.program.metrics_url)
            for name, p in self.processes.items()
        ]
        running = RunningStack(
            processes,
            self._dealer_public_key,
            wiring.redis_url,
            wiring.database_urls,
            wiring.issuer,
            wiring.operator_secret,
        )
        write_private(self._folder.stack_json, running.to_json())

    async def _renew_tokens(self, issuer: Issuer) -> None:
        while True:
            await asyncio.sleep(services.TOKEN_RENEWAL_S)
            try:
                services.write_service_tokens(self._folder, issuer)
            except OSError as error:
                report(f"cannot renew the services' tokens: {error}")

    async def _stop(self) -> None:
        self._wiring = None
        processes = self.processes.values()
        try:
            for process in processes:
                process.stop_restarting()
            for kinds in _STOP_ORDER:
                await together(*(p.stop() for p in processes if p.program.kind in kinds))
        finally:
            for process in processes:
                process.kill()


@contextlib.asynccontextmanager
async def throwaway_stack(
    table_nodes: int = 1,
    extra_env: Mapping[str, Mapping[str, str]] | None = None,
    web: bool = False,
    prometheus: bool = False,
    operator_wallet: str | None = None,
    operator_webhooks: str | None = None,
) -> AsyncIterator[LocalStack]:
    """A stack that leaves nothing: no folder, and no databases on a server that the user gave."""
    with tempfile.TemporaryDirectory(prefix="greekholdem-") as root:
        try:
            async with LocalStack(
                root,
                table_nodes=table_nodes,
                extra_env=extra_env,
                web=web,
                prometheus=prometheus,
                operator_wallet=operator_wallet,
                operator_webhooks=operator_webhooks,
            ) as stack:
                yield stack
        finally:
            await drop_external_databases(Path(root))
