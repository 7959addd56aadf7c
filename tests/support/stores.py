"""Both kinds of adapter for the table service's storage, behind one face for the contract tests."""

import math
import secrets

from greekholdem.internal.v1.ledger_pb2 import Settlement
from greekholdem.internal.v1.table_storage_pb2 import OutboxEntry, Snapshot
from greekholdem.table.adapters.postgres import guests, halts, links, site, templates
from greekholdem.table.adapters.postgres.catalog import PostgresCatalog
from greekholdem.table.adapters.postgres.leases import PostgresLeases
from greekholdem.table.adapters.postgres.log import PostgresLog
from greekholdem.table.adapters.postgres.outbox import PostgresOutbox
from greekholdem.table.adapters.postgres.presence import PostgresPresence
from greekholdem.table.adapters.postgres.staff_log import Change
from greekholdem.table.adapters.postgres.tournaments import PostgresTournaments
from greekholdem.table.log.commit import Commit
from greekholdem.table.ports import NewTable
from greekholdem.v1.integrity_pb2 import LinkGroup
from greekholdem.v1.lobby_pb2 import TableSummary
from greekholdem.v1.oversight_pb2 import LINK_ABSENT
from greekholdem.v1.staff_pb2 import StaffAction
from tests.support.memory import database as memory
from tests.support.memory.tournaments import MemoryTournaments

LEASE_S = 1000  # Tests move time in steps far longer than any stall.


def new_table(key=None, template_id="", fingerprint=b"print", action=None):
    table_id = secrets.token_hex(8)
    first = Commit(table_id, 0, 0, 1, events=b"row 1", snapshot=Snapshot(seq=1))
    first.summary = TableSummary(table_id=table_id).SerializeToString()
    return NewTable(first, template_id, key or secrets.token_bytes(16), fingerprint, action)


def commit(table_id, epoch=0, after_seq=1, events=1, **parts):
    """Adds one row of so many events, which reads `row` and its last one's number."""
    seq = after_seq + events
    return Commit(table_id, epoch, after_seq, seq, events=b"row %d" % seq * bool(events), **parts)


def entries(table_id, *numbers):
    return tuple(OutboxEntry(settlement=Settlement(table_id=table_id, number=n)) for n in numbers)


class Store:
    async def table(self, **terms):
        """A new table's id. Its log ends at 1, and its epoch is 0."""
        return (await self.catalog.create(new_table(**terms)))[0]

    async def live(self, node, public_address=""):
        leases = self.leases(node, public_address)
        await leases.renew()
        return leases


class MemoryStore(Store):
    def __init__(self):
        self.db = db = memory.MemoryDatabase()
        self.log, self.outbox = memory.MemoryLog(db), memory.MemoryOutbox(db)
        self.catalog, self.tournaments = memory.MemoryCatalog(db), MemoryTournaments(db)

    def leases(self, node, public_address=""):
        return memory.MemoryLeases(self.db, node, LEASE_S, public_address)

    def presence(self, node):
        return memory.MemoryPresence(self.db, node)

    async def pass_time(self, seconds):
        for node in self.db.nodes.values():
            node.expires_at -= seconds
            node.troubled_at -= seconds
        for table in self.db.tables.values():
            table.retry_at -= seconds
            for queued in table.outbox.values():
                queued.overdue_at = queued.overdue_at and queued.overdue_at - seconds

    async def pay_out(self, table_id):
        table = self.db.tables[table_id]
        table.epoch, table.node, table.retry_at = table.epoch + 1, None, math.inf
        table.closed = table.paid_out = True

    async def put_template(self, template):
        self.db.templates[template.template_id] = template

    async def link(self, *player_ids):
        self.db.link_changes.append((len(self.db.link_changes) + 1, list(player_ids)))
        return len(self.db.link_changes)

    async def unlink(self, group_id):
        self.db.link_changes.append((group_id, []))

    async def invite(self, table_id, player_id):
        self.db.tables[table_id].guests.add(player_id)

    async def remove_guest(self, table_id, player_id):
        self.db.tables[table_id].guests.remove(player_id)

    async def stop_site(self):
        self.db.site.stopped = True
        self.db.site.version += 1

    async def all_follow(self, version):
        return all(self.db.nodes[name].site_version >= version for name in self.db.live_nodes())

    async def staff_actions(self, target):
        return [action for action in self.db.staff_log if action.target == target]

    async def absences(self, table_id):
        return [tuple(rest) for at, *rest in self.db.absences if at == table_id]


class PostgresStore(Store):
    def __init__(self, db):
        self.db = db
        self.log, self.outbox = PostgresLog(db), PostgresOutbox(db)
        self.catalog, self.tournaments = PostgresCatalog(db), PostgresTournaments(db)

    async def empty(self):
        """What is left is append-only, or is found by a table's id alone."""
        names = ("leases", "snapshots", "tables", "nodes", "presence", "outbox", "templates")
        first = ("tournaments", "tournament_templates")
        deletions = (f"DELETE FROM {name}" for name in (*first, *names))
        reset = "UPDATE site SET version = 0, stopped = false"
        await self.db.pool.execute(";".join([*deletions, reset]))

    def leases(self, node, public_address=""):
        return PostgresLeases(self.db, self.db, node, LEASE_S, public_address)

    def presence(self, node):
        return PostgresPresence(self.db, node)

    async def pass_time(self, seconds):
        past = f"interval '{seconds} s'"
        await self.db.pool.execute(
            f"""
            UPDATE nodes SET expires_at = expires_at - {past}, troubled_at = troubled_at - {past};
            UPDATE nodes SET draining_until = draining_until - {past};
            UPDATE quarantines SET retry_at = retry_at - {past};
            UPDATE outbox SET overdue_at = overdue_at - {past};
            """
        )

    async def pay_out(self, table_id):
        seq = (await self.log.stored(table_id)).seq
        assert await halts.pay_out(self.db, _change(), table_id, seq, 0, ())

    async def put_template(self, template):
        await templates.add(self.db, template, secrets.token_bytes(16), b"", StaffAction())

    async def link(self, *player_ids):
        return (await links.add(self.db, _change(), LinkGroup(player_ids=player_ids))).group_id

    async def unlink(self, group_id):
        await links.remove(self.db, _change(), group_id, ())

    async def invite(self, table_id, player_id):
        await guests.invite(self.db, _change(), table_id, [player_id], "staff")

    async def remove_guest(self, table_id, player_id):
        await guests.remove(self.db, _change(), table_id, player_id)

    async def stop_site(self):
        await site.switch(self.db, _change(), {"stopped": True})

    async def all_follow(self, version):
        return await site.all_follow(self.db, version)

    async def staff_actions(self, target):
        rows = await self.db.fetch("SELECT action FROM staff_log ORDER BY position")
        logged = (StaffAction.FromString(stored) for (stored,) in rows)
        return [action for action in logged if action.target == target]

    async def absences(self, table_id):
        query = "SELECT player_id, at_ms FROM sightings WHERE table_id = $1 AND link = $2"
        return [tuple(row) for row in await self.db.fetch(query, table_id, LINK_ABSENT)]


def _change():
    return Change(secrets.token_bytes(16), b"", None)
