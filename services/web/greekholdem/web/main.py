"""Wires the web service together and serves it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from grpc_health.v1.health_pb2_grpc import add_HealthServicer_to_server

from greekholdem.runtime.auth.authenticator import open_authenticator
from greekholdem.runtime.concurrency.tasks import stop
from greekholdem.runtime.rpc.health import Health, ask_health
from greekholdem.runtime.rpc.listeners import health_listener
from greekholdem.runtime.server import run_process
from greekholdem.web.accounts.providers import open_providers
from greekholdem.web.accounts.sign_outs import SignOuts
from greekholdem.web.api import Api, open_api
from greekholdem.web.app import build_app
from greekholdem.web.console import open_console
from greekholdem.web.dev.login import open_dev_login
from greekholdem.web.dev.practice import open_practice
from greekholdem.web.http.listener import bind, listening, tls_context
from greekholdem.web.settings import WebSettings
from greekholdem.web.site import Site


def serve() -> None:
    settings = WebSettings.from_environment()
    run_process("web", settings, serving(settings))


@asynccontextmanager
async def serving(settings: WebSettings) -> AsyncIterator[str]:
    """Serves for the length of the block. It yields the address."""
    files = settings.public_tls_files()
    tls = tls_context(*files) if files else None
    settings.own_origins(0)  # A wrong setting stops it before it listens.
    async with AsyncExitStack() as exits:
        enter = exits.enter_async_context
        tokens = await enter(open_authenticator(settings))
        api = await enter(open_api(settings))
        dev_login = open_dev_login(settings)
        providers = await enter(open_providers(settings))
        listener = exits.enter_context(bind(settings.listen))
        port = listener.getsockname()[1]
        origins, sign_outs = settings.own_origins(port), SignOuts(api.tables)
        exits.push_async_callback(stop, asyncio.create_task(sign_outs.keep_current()))
        site = Site(settings, origins, tokens, api, dev_login, sign_outs, providers)
        app = build_app(site, await enter(open_practice(site)), await enter(open_console(site)))
        await enter(listening(app, listener, tls, settings.http_keep_alive_s))
        await enter(_reporting_health(api, settings.health_listen))
        yield f"{settings.listen.rpartition(':')[0]}:{port}"


@asynccontextmanager
async def _reporting_health(api: Api, address: str | None) -> AsyncIterator[None]:
    """It serves whatever else is down, for that is when the console is needed."""
    channels = {"table": api.tables, "wallet": api.wallets}
    health = Health([], {name: partial(ask_health, each) for name, each in channels.items()})
    async with AsyncExitStack() as exits:
        if address:
            server = health_listener(address).server
            add_HealthServicer_to_server(health.servicer, server)
            await server.start()
            exits.push_async_callback(server.stop, None)
        exits.callback(asyncio.create_task(health.watch()).cancel)
        yield
