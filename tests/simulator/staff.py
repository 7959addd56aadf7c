"""What an operator does while the room plays."""

import asyncio
import itertools
from contextlib import suppress

import grpc

from greekholdem.runtime.auth.roles import Role
from greekholdem.table.lobby.templates import next_version
from greekholdem.v1 import table_pb2 as pb
from greekholdem.v1.lobby_pb2 import PutTemplateRequest
from greekholdem.v1.table_pb2_grpc import TableServiceStub

RETRY_S = 0.2


class Staff:
    def __init__(self, world):
        self.duties = [self.void_hand, self.pause_table, self.stop_site, self.suspend_player]
        self.duties += [self.change_templates] * 3
        self._world = world
        self._identity = world.identity("staff", Role.ADMIN)
        self._stub = TableServiceStub(self._identity.connect(*world.names("node")))
        self._request_ids = map(str, itertools.count())

    async def open_table(self, config):
        return (await self._call("OpenTable", config=config)).table_id

    async def open_by_template(self, config):
        """Gives its first table. The nodes open another whenever the last is full."""
        stored = self._world.postgres.tables
        self._put_template(template_id := f"template-{len(stored.templates) + 1}", config)
        while True:
            for table_id, table in stored.tables.items():
                if table.template_id == template_id:
                    return table_id
            await asyncio.sleep(RETRY_S)

    async def change_templates(self, _):
        for template_id, template in self._world.postgres.tables.templates.items():
            self._put_template(template_id, template.config, self._world.random.choice((300, 900)))

    def retire_templates(self):
        for template in self._world.postgres.tables.templates.values():
            template.retired = True

    def _put_template(self, template_id, config, rake_bps=None):
        request = PutTemplateRequest(template_id=template_id, config=config)
        request.config.rake_bps = rake_bps or config.rake_bps
        templates = self._world.postgres.tables.templates
        templates[template_id] = next_version(request, templates.get(template_id), ())

    async def close_table(self, table_id, retire):
        await self._call("CloseTable", table_id=table_id, reason="the run is over", retire=retire)

    async def void_hand(self, _):
        record = self._any_table()
        if hand := record.hand_in_play:
            with suppress(grpc.aio.AioRpcError):  # The hand may have ended.
                await self._call("VoidHand", table_id=record.table_id, hand=hand, reason="a test")

    async def pause_table(self, seconds):
        table_id = self._any_table().table_id
        await self._call("PauseTable", table_id=table_id, reason="a test")
        await asyncio.sleep(seconds)
        await self._call("ResumeTable", table_id=table_id, reason="a test")

    async def stop_site(self, seconds):
        site = self._world.postgres.tables.site
        site.stopped, site.version = True, site.version + 1
        await asyncio.sleep(seconds)
        site.stopped, site.version = False, site.version + 1

    async def suspend_player(self, seconds):
        player, books = self._world.random.choice(self._world.players), self._world.postgres.books
        books.suspend(player.id, True)
        await asyncio.sleep(seconds)
        books.suspend(player.id, False)

    def _any_table(self):
        return self._world.random.choice(self._world.played_tables())

    async def _call(self, name, **fields):
        request = getattr(pb, f"{name}Request")(request_id=next(self._request_ids), **fields)
        return await self._identity.ask(getattr(self._stub, name), request)
