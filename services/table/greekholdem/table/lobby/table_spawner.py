"""Keeps each template's tables open, current, and no more than are needed.

Every node does this, with no leader. A template's next table is opened under a key made of how
many it has had, so nodes that see the same need open one table between them.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from greekholdem.runtime.concurrency.periodic import attempt
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.game import inputs
from greekholdem.table.lobby import listing
from greekholdem.table.lobby.read_model import Listing, ReadModel
from greekholdem.table.log.opening import first_commit
from greekholdem.table.owner.owner import Owner
from greekholdem.table.ports import Catalog, Clock, NewTable, Randomness
from greekholdem.table.requests import TABLE_ID_BYTES, request_key
from greekholdem.tournament import ids
from greekholdem.v1.game_pb2 import TableConfig
from greekholdem.v1.lobby_pb2 import Template
from greekholdem.v1.staff_pb2 import StaffAction


class TableSpawner:
    def __init__(self, catalog: Catalog, clock: Clock, random: Randomness) -> None:
        self._catalog = catalog
        self._clock = clock
        self._random = random
        self._planned_for: object = None
        self._plans: list[_Plan] = []

    async def open(
        self,
        config: TableConfig,
        key: bytes,
        fingerprint: bytes = b"",
        action: StaffAction | None = None,
        table_id: str = "",
    ) -> tuple[str, bytes]:
        """Opens a table, unless `key` has opened one. Gives that key's table and fingerprint."""
        table_id = table_id or await self.new_id(config)
        first = first_commit(table_id, config, self._clock.now_ms())
        if action:
            action.target = table_id
        new = NewTable(first, config.template_id, key, fingerprint, action)
        return await self._catalog.create(new)

    async def new_id(self, config: TableConfig) -> str:
        if config.private and (older := await self._catalog.older_nodes()):
            problem = f"private tables need every table node upgraded, and {older[0]} is not"
            raise Refusal(Reason.SWITCHED_OFF, problem)
        return ids.PRIVATE_PREFIX * config.private + self._random.randbytes(TABLE_ID_BYTES).hex()

    async def run_once(self, lobby: ReadModel, owners: Mapping[str, Owner]) -> None:
        # The counts come first: one that is stale then makes a key that is taken, and does no harm.
        if not (in_force := await self._catalog.templates()):
            return
        now = await lobby.fresh()
        if self._planned_for != (now, in_force):
            self._planned_for, self._plans = (now, in_force), _plans(now, in_force)
        for plan in self._plans:
            what = f"following the template {plan.template.template_id}"
            await attempt(what, self._follow(plan, owners))

    async def _follow(self, plan: "_Plan", owners: Mapping[str, Owner]) -> None:
        template = plan.template
        for owner in filter(None, map(owners.get, plan.outdated)):
            version = owner.table.config.template_version
            if version < template.followed_from_version:
                owner.decide(inputs.TemplateChanged(None))
            elif version < template.version:
                owner.decide(inputs.TemplateChanged(template.config))
        for spare in filter(None, map(owners.get, plan.spare)):
            spare.decide(inputs.NotNeeded())
        if plan.table_to_open:
            key = request_key("", template.template_id, f"table {plan.table_to_open}")
            await self.open(template.config, key)


class _Plan(NamedTuple):
    template: Template
    outdated: list[str]  # by the listing. Their owners may have a newer version.
    spare: list[str]
    table_to_open: int | None  # its number among the template's


def _plans(now: Listing, in_force: Sequence[tuple[Template, int]]) -> list[_Plan]:
    by_template = defaultdict(list)
    for table in now.oldest_first:
        by_template[table.template_id].append(table.summary)
    plans = []
    for template, opened in in_force:
        tables = following = by_template[template.template_id]
        if outdated := [t.table_id for t in tables if t.config.template_version < template.version]:
            following = [table for table in tables if listing.follows(table, template)]
        spare = [table.table_id for table in listing.spare_tables(template, following)]
        needed = listing.needs_a_table(template, following)
        plans.append(_Plan(template, outdated, spare, opened + 1 if needed else None))
    return plans
