"""The lobby's calls, for one caller."""

import logging
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

import grpc

from greekholdem.client.connection.pages import paged
from greekholdem.client.connection.retries import Caller, Retries, new_request_id
from greekholdem.client.enums import named
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import check_amount
from greekholdem.runtime.rpc.channels import bearer
from greekholdem.runtime.rpc.status import refusal_from
from greekholdem.v1 import lobby_pb2 as pb
from greekholdem.v1.game_pb2 import TableConfig

if TYPE_CHECKING:
    from greekholdem.v1.lobby_pb2_grpc import LobbyServiceAsyncStub

_log = logging.getLogger("greekholdem.client")


class Lobby:
    def __init__(self, stub: "LobbyServiceAsyncStub", call: Caller) -> None:
        self._stub = stub
        self._call = call

    def tables(
        self,
        wanted: pb.TableFilter | None = None,
        *,
        include_closed: bool = False,
        sort: str = "opened",
        descending: bool = False,
    ) -> AsyncIterator[pb.TableSummary]:
        """`sort` is a `TableOrder` or its word, such as "average-pot"."""
        request = pb.ListTablesRequest(
            filter=wanted,
            include_closed=include_closed,
            order=named(pb.TableOrder.DESCRIPTOR, "sort", sort),
            descending=descending,
        )
        return paged(self._call, self._stub.ListTables, request, lambda page: page.tables)

    async def watch(
        self, wanted: pb.TableFilter | None = None
    ) -> AsyncIterator[dict[str, pb.TableSummary]]:
        """The open tables that fit, by id: now, and again after each change."""
        retries = Retries(self._call.credential, self._call.patience_s)
        while True:
            metadata = bearer(await self._call.credential.current())
            call = self._stub.WatchTables(pb.WatchTablesRequest(filter=wanted), metadata=metadata)
            tables: dict[str, pb.TableSummary] = {}
            try:
                async for change in call:
                    retries.worked()
                    tables = tables | {table.table_id: table for table in change.tables}
                    for table_id in change.removed_table_ids:
                        del tables[table_id]
                    if not change.more:
                        yield tables
                refusal = Refusal(Reason.UNAVAILABLE, "the server ended the stream")
            except grpc.aio.AioRpcError as error:
                refusal = refusal_from(error)
            finally:
                call.cancel()
            await retries.pause(refusal)

    def own_tables(self) -> AsyncIterator[pb.OwnTable]:
        """The cash tables at which the caller sits or waits."""
        request = pb.ListOwnTablesRequest()
        return paged(self._call, self._stub.ListOwnTables, request, lambda page: page.tables)

    async def quick_seat(
        self, wanted: pb.TableFilter, buy_in: int, *, sitting_out: bool = False
    ) -> str:
        """Gives the table's id. `Player.quick_seat` also takes the seat up."""
        request = pb.QuickSeatRequest(
            request_id=new_request_id(),
            filter=wanted,
            buy_in=check_amount("buy_in", buy_in),
            sitting_out=sitting_out,
        )
        return (await self._call(self._stub.QuickSeat, request)).table_id

    async def put_template(
        self,
        template_id: str,
        config: TableConfig,
        *,
        retired: bool = False,
        new_tables_only: bool = False,
    ) -> pb.Template:
        """For admins. Gives the new version, and logs its `warnings`."""
        request = pb.PutTemplateRequest(
            config=config, retired=retired, new_tables_only=new_tables_only
        )
        return await self._put(template_id, request)

    async def retire_template(self, template_id: str) -> pb.Template:
        """For admins. It opens no more tables, and those that it has close as they empty."""
        return await self._put(template_id, pb.PutTemplateRequest(retired=True))

    def templates(self, template_id: str = "") -> AsyncIterator[pb.Template]:
        """For staff: the newest version of each, or every version of one."""
        request = pb.ListTemplatesRequest(template_id=template_id)
        return paged(self._call, self._stub.ListTemplates, request, lambda page: page.templates)

    async def _put(self, template_id: str, request: pb.PutTemplateRequest) -> pb.Template:
        request.request_id, request.template_id = new_request_id(), template_id
        template = (await self._call(self._stub.PutTemplate, request)).template
        for warning in template.warnings:
            _log.warning("template %r: %s", template_id, warning)
        return template
