"""A service's Celery queue on Redis, which spreads its tasks over all of its processes.

A task only says where to look, so losing or repeating one is harmless. The worker runs in a thread
of the service. It shares that process's connections and metrics, and no child outlives a crash.
"""

import asyncio
import logging
import os
import secrets
import threading
import time
from collections.abc import Callable, Coroutine, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeAlias
from urllib.parse import quote

import structlog
from celery import Celery
from celery.bootsteps import RUN  # type: ignore[attr-defined]  # the stubs omit it
from celery.worker import state
from celery.worker.worker import WorkController
from kombu.exceptions import KombuError
from redis.exceptions import RedisError

from greekholdem.runtime.bus import REDIS_TIMEOUT_S
from greekholdem.runtime.config import urls
from greekholdem.runtime.errors import SetupError
from greekholdem.runtime.sentinel import sentinel_options

RESTART_DELAY_S = 1

Work: TypeAlias = Callable[..., Coroutine[Any, Any, object]]

_log = structlog.get_logger()


def quiet_celery() -> None:
    logging.getLogger("celery").setLevel(logging.WARNING)  # or it writes two lines for each task
    logging.getLogger("celery.worker.consumer.consumer").addFilter(_outage_is_a_warning)


def _outage_is_a_warning(record: logging.LogRecord) -> bool:
    """As it is everywhere in our logs. Celery calls it an error, though it tries again."""
    if str(record.msg).startswith("consumer: Cannot connect"):
        record.levelno, record.levelname = logging.WARNING, "WARNING"
    return True


def _broker_settings(redis_url: str) -> dict[str, Any]:
    options = {
        "socket_timeout": REDIS_TIMEOUT_S,
        "socket_connect_timeout": REDIS_TIMEOUT_S,
        "health_check_interval": REDIS_TIMEOUT_S,  # or the worker waits 25 s on a frozen Redis
        "max_retries": 0,
    }
    if not (url := urls.sentinel_url(redis_url)):
        return {"broker_url": urls.redis_url(redis_url), "broker_transport_options": options}
    login = ":".join(quote(part or "", safe="") for part in (url.username, url.password))
    servers = (f"[{h}]:{port}" if ":" in h else f"{h}:{port}" for h, port in url.sentinels)
    sentinels = {"master_name": url.name, "sentinel_kwargs": sentinel_options(url)}
    return {
        "broker_url": ";".join(f"sentinel://{login}@{server}/{url.db}" for server in servers),
        "broker_use_ssl": url.tls,
        "broker_transport_options": options | sentinels,
    }


class TaskQueue:
    def __init__(self, redis_url: str, service: str, tasks: Mapping[str, Work]) -> None:
        # Celery lets these beat its own configuration, and they are meant for some other program.
        for name in [name for name in os.environ if name.startswith("CELERY_")]:
            del os.environ[name]
        self._service = service
        self._loop = asyncio.get_running_loop()
        self._app = Celery(set_as_current=False)
        self._app.conf.update(
            task_default_queue=f"greekholdem.{service}",
            task_ignore_result=True,
            task_publish_retry=False,
            worker_enable_remote_control=False,
            worker_prefetch_multiplier=1,
            broker_connection_timeout=REDIS_TIMEOUT_S,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            **_broker_settings(redis_url),
        )
        self._tasks = {name: self._register(name, work) for name, work in tasks.items()}
        self._controller: Any = None
        self._publisher = ThreadPoolExecutor(1, "celery-publisher")
        # A daemon, because nothing can interrupt a worker that is waiting for a dead Redis.
        self._thread = threading.Thread(target=self._work, name="celery-worker", daemon=True)

    def _register(self, name: str, work: Work) -> Any:
        @self._app.task(name=name, shared=False)
        def run(*arguments: object) -> None:
            asyncio.run_coroutine_threadsafe(work(*arguments), self._loop).result()

        return run

    def start(self) -> None:
        try:
            # Each of these is imported on first use. Left to the worker and the publisher, a
            # failure would pass unseen, and Celery's circular imports can deadlock the two.
            with self._app.connection_for_read() as connection:
                _ = connection.transport
            app: Any = self._app
            _ = app.amqp, app.backend, app.events.Dispatcher, app.AsyncResult
        except ImportError as error:
            raise SetupError(
                f"Celery cannot use Redis; install greekholdem again: {error}"
            ) from None
        state.should_stop = None
        self._thread.start()

    async def probe(self) -> None:
        controller = self._controller
        if not (self._thread.is_alive() and controller and controller.blueprint.state == RUN):
            raise ConnectionError("the Celery worker is not running")

    async def stop(self) -> None:
        state.should_stop = 0  # type: ignore[assignment]  # an exit code, which stubs omit
        self._publisher.shutdown(wait=False, cancel_futures=True)
        await asyncio.to_thread(self._thread.join, REDIS_TIMEOUT_S)

    async def publish(self, task: str, *arguments: object, expires_s: float) -> None:
        """Celery's publishing blocks, so it is kept off the event loop."""
        send = partial(self._tasks[task].apply_async, arguments, expires=expires_s)
        try:
            await asyncio.get_running_loop().run_in_executor(self._publisher, send)
        except (KombuError, RedisError) as error:
            raise ConnectionError(repr(error)) from error

    def _work(self) -> None:
        self._app.set_current()  # Celery looks tasks up in its thread's current app
        while state.should_stop is None:
            try:
                self._controller = controller = WorkController(
                    app=self._app,
                    hostname=f"{self._service}@{secrets.token_hex(4)}",
                    pool="solo",
                    concurrency=1,
                    without_gossip=True,
                    without_heartbeat=True,
                    without_mingle=True,
                )
                # This returns when asked to stop, and after any error that it takes to be fatal.
                controller.start()
            except Exception:
                _log.exception("the Celery worker failed")
            self._controller = None
            if state.should_stop is None:
                time.sleep(RESTART_DELAY_S)
