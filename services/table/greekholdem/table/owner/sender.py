"""Carries requests between a tournament's director and its tables, by way of any node.

A request is sent until its table has committed it. One that is lost with its sender is sent again
by the next owner, from the log.
"""

import asyncio
from collections.abc import Callable

import structlog

from greekholdem.runtime.concurrency.batching import Batcher
from greekholdem.runtime.concurrency.periodic import attempt
from greekholdem.table import metrics
from greekholdem.table.game.effects import Send
from greekholdem.table.log.opening import first_commit
from greekholdem.table.ports import NodePorts
from greekholdem.table.requests import Request, Respond
from greekholdem.v1.errors_pb2 import ERROR_REASON_UNAVAILABLE
from greekholdem.v1.game_pb2 import TableConfig
from greekholdem.v1.table_pb2 import Reply

RETRY_DELAY_S = 0.25
MAX_OPENINGS_PER_CALL = 200
MAX_QUEUED_OPENINGS = 1_000_000

_log = structlog.get_logger()


class Sender:
    def __init__(self, ports: NodePorts, route: Callable[[Request, Respond], None]) -> None:
        self._ports = ports
        self._route = route
        self._openings = Batcher(self._open_many, MAX_OPENINGS_PER_CALL, MAX_QUEUED_OPENINGS)

    async def deliver(self, sender_id: str, send: Send) -> None:
        with metrics.delivering():
            await self._deliver(sender_id, send)

    async def _deliver(self, sender_id: str, send: Send) -> None:
        request, logged = Request.of(sender_id, send.request), False
        table_id = send.request.table_id
        while send.opens and not await attempt("opening a table", self._open(table_id, send.opens)):  # noqa: ASYNC110
            await asyncio.sleep(RETRY_DELAY_S)
        while reason := (error := (await self._ask(request)).error).reason:
            if reason != ERROR_REASON_UNAVAILABLE and not logged:
                _log.warning(
                    "a tournament waits for a table", table_id=table_id, error=error.message
                )
                logged = True
            await asyncio.sleep(RETRY_DELAY_S)

    async def _open(self, table_id: str, config: TableConfig) -> None:
        await self._openings.submit((table_id, config))

    async def _open_many(self, tables: list[tuple[str, TableConfig]]) -> list[None]:
        now_ms = self._ports.clock.now_ms()
        await self._ports.catalog.create_many(
            [first_commit(table_id, config, now_ms) for table_id, config in dict(tables).items()]
        )
        return [None] * len(tables)

    def _ask(self, request: Request) -> asyncio.Future[Reply]:
        answered: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._route(request, lambda reply: None if answered.done() else answered.set_result(reply))
        return answered
