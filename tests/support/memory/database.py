"""What PostgreSQL keeps for the table service, in dictionaries, and the ports on top of it."""

from dataclasses import dataclass, field

from greekholdem.table.cluster import quarantine
from greekholdem.table.log.commit import Standings, unpack_acks
from greekholdem.table.ports import (
    Answers,
    Backlog,
    Claim,
    Failure,
    Holder,
    Holding,
    LinkChanges,
    LobbyChanges,
    LobbyRow,
    LogEnd,
    NewTable,
    StoredTable,
    Survey,
    TemplateInUse,
)
from greekholdem.tournament import ids
from greekholdem.v1.lobby_pb2 import TableSummary
from greekholdem.v1.room_pb2 import Site
from greekholdem.v1.tournament_pb2 import TournamentProgress
from tests.support.memory.timing import now, round_trip

ROWS_PER_READ = 200


@dataclass
class Row:
    seq: int
    money: bool
    events: bytes
    acks: bytes = b""


@dataclass
class Queued:
    entry: object
    refusal: str | None = None
    overdue_at: float | None = None
    created_at: float = field(default_factory=lambda: now())


@dataclass
class TableRows:
    template_id: str
    node: str | None
    seq: int
    summary: bytes
    snapshot: bytes
    log: list[Row]
    epoch: int = 0
    closed: bool = False
    pre_actions: bytes = b""
    answers: dict = field(default_factory=dict)
    outbox: dict[int, Queued] = field(default_factory=dict)
    failures: int = 0
    failure: Failure | None = None
    retry_at: float = 0
    paid_out: bool = False
    roster: list = field(default_factory=list)
    guests: set = field(default_factory=set)
    identities: dict = field(default_factory=dict)
    reservations: dict = field(default_factory=dict)  # when each player's ends
    # A director's:
    tournament: object = None
    standings: Standings = field(default_factory=Standings)


@dataclass
class NodeRow:
    expires_at: float
    troubled_at: float = float("-inf")
    site_version: int = 0
    public_address: str = ""
    draining: bool = False
    watching: set = field(default_factory=set)


@dataclass
class MemoryDatabase:
    tables: dict[str, TableRows] = field(default_factory=dict)
    nodes: dict[str, NodeRow] = field(default_factory=dict)
    opened_by: dict = field(default_factory=dict)
    templates: dict = field(default_factory=dict)
    tournament_templates: dict = field(default_factory=dict)
    changes: dict = field(default_factory=dict)  # fingerprints, by key
    site: Site = field(default_factory=Site)
    staff_log: list = field(default_factory=list)
    absences: list = field(default_factory=list)
    link_changes: list = field(default_factory=list)  # each a group's number, and its players

    def at_epoch(self, table_id, epoch):
        table = self.tables.get(table_id)
        return table if table and table.epoch == epoch else None

    def outbox(self, table_id):
        return self.tables[table_id].outbox if table_id in self.tables else {}

    def live_nodes(self):
        return [name for name, node in self.nodes.items() if node.expires_at > now()]

    def takers(self):
        return [name for name in self.live_nodes() if not self.nodes[name].draining]

    def least_busy_node(self):
        owners = [table.node for table in self.tables.values()]
        return min(self.takers() or self.live_nodes(), key=owners.count, default=None)

    def public_address(self, node):
        return self.nodes[node].public_address if node in self.live_nodes() else ""


class MemoryLog:
    def __init__(self, db):
        self._db = db

    async def write(self, batch):
        await round_trip()
        passed = [(table, commit) for commit in batch if (table := self._unless_fenced(commit))]
        if any(e.settlement.number in table.outbox for table, c in passed for e in c.outbox):
            raise ValueError("a settlement with that number is already queued")
        for table, commit in passed:
            self._apply(table, commit)
        return {commit.table_id for _, commit in passed}

    def _unless_fenced(self, commit):
        table = self._db.at_epoch(commit.table_id, commit.epoch)
        return table if table and table.seq == commit.after_seq else None

    def _apply(self, table, commit):
        table.seq, table.closed = commit.seq, commit.closed
        table.summary = commit.summary or table.summary
        if commit.seq > commit.after_seq:
            table.log.append(Row(commit.seq, commit.money, commit.events, commit.acks))
        for answer in commit.answers:
            table.answers.setdefault(answer.key, answer)
        table.outbox |= {entry.settlement.number: Queued(entry) for entry in commit.outbox}
        if commit.snapshot:
            table.snapshot = commit.snapshot.SerializeToString()
        if commit.pre_actions:
            table.pre_actions = commit.pre_actions.SerializeToString()
        if commit.standings:
            table.standings.entries |= commit.standings.entries
            table.standings.seatings |= commit.standings.seatings
        if roster := commit.roster:
            table.roster = roster.player_ids
            table.identities |= {each.alias: each for each in roster.new_identities}
            for player_id in roster.ended_reservations:
                table.reservations.pop(player_id, None)
        self._db.staff_log += commit.staff_actions

    async def identities(self, table_id, aliases):
        await round_trip()
        known = self._db.tables[table_id].identities
        return {alias: known[alias] for alias in aliases if alias in known}

    async def stored(self, table_id):
        await round_trip()
        table = self._db.tables.get(table_id)
        return table and StoredTable(table.seq, table.snapshot, table.pre_actions, table.paid_out)

    async def rows(self, table_id, from_seq, money_only):
        await round_trip()
        log = self._db.tables[table_id].log if table_id in self._db.tables else ()
        wanted = [row for row in log if row.seq >= from_seq and (row.money or not money_only)]
        return [row.events for row in wanted[:ROWS_PER_READ]]

    async def stored_many(self, table_ids):
        return [await self.stored(table_id) for table_id in table_ids]

    async def rows_many(self, starts):
        return [await self.rows(*start, False) for start in starts]

    async def answers(self, wanted):
        return [Answers(await self._answers(*each), set()) for each in wanted]

    async def packed_answer(self, table_id, key, hand):
        await round_trip()  # Nothing here is ever packed.

    async def ends(self, table_ids):
        await round_trip()
        found = ((table_id, self._db.tables.get(table_id)) for table_id in table_ids)
        address = self._db.public_address
        return {
            name: LogEnd(t.seq, t.closed, t.paid_out, address(t.node)) for name, t in found if t
        }

    async def _answers(self, table_id, keys, hands):
        """It gives the acks of more hands than were asked for, as PostgreSQL's may."""
        await round_trip()
        if not (table := self._db.tables.get(table_id)):
            return {}
        found = [table.answers[key] for key in keys if key in table.answers]
        found += [ack for row in table.log for ack in unpack_acks(row.acks)] if hands else []
        return {answer.key: answer for answer in found}


class MemoryLeases:
    def __init__(self, db, node, lease_s, public_address=""):
        self._db, self.node, self._lease_s = db, node, lease_s
        self.public_address = public_address

    async def renew(self, draining=False):
        await round_trip()
        row = self._db.nodes.setdefault(self.node, NodeRow(now() + self._lease_s))
        if row.expires_at < now() + self._lease_s / 2:
            row.troubled_at = now()
        row.expires_at = now() + self._lease_s
        row.public_address, row.draining = self.public_address, draining

    async def report_trouble(self):
        await round_trip()
        if row := self._db.nodes.get(self.node):
            row.troubled_at = now()

    async def trouble_within(self, past_s):
        await round_trip()
        since = now() - past_s
        return any(
            row.troubled_at > since or since <= row.expires_at <= now() + self._lease_s / 2
            for row in self._db.nodes.values()
        )

    async def survey(self):
        await round_trip()
        live = self._db.live_nodes()
        tables = {name: t for name, t in self._db.tables.items() if t.retry_at <= now()}
        open_tables = [name for name, table in tables.items() if not table.closed]
        holdings = {name: _holding(t) for name, t in tables.items() if t.node == self.node}
        ownerless = [name for name in open_tables if tables[name].node not in live]
        draining = frozenset(live).difference(self._db.takers())
        return Survey(live, len(open_tables), ownerless, holdings, draining)

    async def claim(self, table_id):
        await round_trip()
        table = self._unless_anothers(table_id)
        if not table or table.retry_at > now():
            return None
        failover = table.node not in (None, self.node)
        table.node, table.epoch = self.node, table.epoch + 1
        return Claim(table.epoch, failover, table.failures)

    async def claim_many(self, table_ids):
        return [await self.claim(each) or await self.holder(each) for each in table_ids]

    async def holder(self, table_id):
        await round_trip()
        if table := self._db.tables.get(table_id):
            failure = table.failure if table.retry_at > now() else None
            return Holder(table.node, failure, table.paid_out)
        return None

    async def release(self, table_id, epoch):
        await round_trip()
        if table := self._db.at_epoch(table_id, epoch):
            table.node = None

    async def hand_over(self, held):
        await round_trip()
        given = [table for each in held if (table := self._db.at_epoch(*each))]
        for table in given:
            table.node = None
        live = sorted(self._db.takers(), key=self.node.__eq__)
        for table in given:
            owners = [each.node for each in self._db.tables.values()]
            table.node = min(live, key=owners.count, default=None)

    async def resign(self):
        await round_trip()
        self._db.nodes.pop(self.node, None)
        for table in self._db.tables.values():
            if table.node == self.node:
                table.node = None

    async def record_failure(self, table_id, failure):
        await round_trip()
        if (table := self._unless_anothers(table_id)) and not table.paid_out:
            table.failures = quarantine.count_failure(table.failures, failure)
            table.failure, table.retry_at = failure, now() + quarantine.back_off_s(table.failures)

    async def clear_failures(self, table_id, epoch):
        await round_trip()
        if (table := self._db.at_epoch(table_id, epoch)) and not table.paid_out:
            table.failures, table.failure, table.retry_at = 0, None, 0

    async def held_tournament_tables(self):
        await round_trip()
        return {
            name: table.paid_out
            for name, table in self._db.tables.items()
            if ids.is_tournament_table(name)
            and (
                table.paid_out
                or table.failures >= quarantine.FAILURES_TO_QUARANTINE
                or any(queued.refusal is not None for queued in table.outbox.values())
            )
        }

    def _unless_anothers(self, table_id):
        table = self._db.tables.get(table_id)
        taken = table and table.node != self.node and table.node in self._db.live_nodes()
        return None if taken else table


def _holding(table):
    oldest = min(table.outbox, default=None)
    return Holding(table.epoch, oldest, bool(oldest) and table.outbox[oldest].refusal is not None)


class MemoryPresence:
    def __init__(self, db, node):
        self._db, self._node = db, node

    async def report(self, watching, now_ms):
        await round_trip()
        if row := self._db.nodes.get(self._node):
            row.watching = set(watching)

    async def missing(self, expected):
        await round_trip()
        live = [self._db.nodes[name].watching for name in self._db.live_nodes()]
        return [watcher for watcher in expected if not any(watcher in each for each in live)]

    async def connected(self, table_id, player_id, now_ms):
        if absent := await self.missing([(table_id, player_id)]):
            self._db.absences.append((table_id, player_id, now_ms))
        return not absent


class MemoryCatalog:
    def __init__(self, db):
        self._db = db

    async def create(self, table):
        await round_trip()
        return self._create(table)

    async def create_many(self, firsts):
        await round_trip()
        for first in firsts:
            self._create(NewTable(first, "", first.table_id.encode(), b"", None))

    def _create(self, table):
        db, first = self._db, table.first
        if table.key not in db.opened_by:
            db.opened_by[table.key] = first.table_id, table.fingerprint
            db.tables[first.table_id] = TableRows(
                *(table.template_id, db.least_busy_node(), first.seq, first.summary),
                *(first.snapshot.SerializeToString(), [Row(first.seq, False, first.events)]),
                tournament=table.tournament,
            )
            db.staff_log += [table.action] if table.action else []
        return db.opened_by[table.key]

    async def listed(self, after=0, count=None, include_closed=False):
        await round_trip()
        return [
            (position, _listed(table))
            for position, (table_id, table) in enumerate(self._db.tables.items(), 1)
            if position > after and ids.is_cash(table_id) and (include_closed or not table.closed)
        ][:count]

    async def changes(self, since):
        await round_trip()
        tables, mark, rows = self._db.tables, {}, []
        for position, (table_id, table) in enumerate(tables.items(), 1):
            if not table.closed and ids.is_cash(table_id):
                mark[table_id] = table.summary
                if not since or since.get(table_id) != table.summary:
                    rows.append(LobbyRow(table_id, position, table.summary))
        limit = quarantine.FAILURES_TO_QUARANTINE
        return LobbyChanges(mark, rows, len(mark), [t for t in mark if tables[t].failures >= limit])

    async def open_ids(self):
        await round_trip()
        return [name for name, t in self._db.tables.items() if not t.closed and ids.is_cash(name)]

    async def templates(self):
        await round_trip()
        opened = [table.template_id for table in self._db.tables.values()]
        return [(each, opened.count(name)) for name, each in self._db.templates.items()]

    async def tournament_templates(self, now_ms):
        await round_trip()
        directors = [table for table in self._db.tables.values() if table.tournament]
        found = []
        for name, template in sorted(self._db.tournament_templates.items()):
            its = [each for each in directors if each.tournament.config.template_id == name]
            starts_ms = [each.tournament.config.starts_at_ms for each in its]
            latest_id = its[-1].tournament.tournament_id if its else ""
            latest = TournamentProgress.FromString(its[-1].summary if its else b"")
            later = [start_ms for start_ms in starts_ms if start_ms > now_ms]
            found.append(TemplateInUse(template, latest_id, latest.registration_open, later))
        return found

    async def site(self):
        await round_trip()
        return Site.FromString(self._db.site.SerializeToString())

    async def report_following(self, node, site_version):
        await round_trip()
        if row := self._db.nodes.get(node):
            row.site_version = site_version

    async def link_changes(self, after_version):
        await round_trip()
        changes = self._db.link_changes
        return LinkChanges(changes[after_version:], len(changes), len(changes))

    async def reserve_seat(self, table_id, player_id, most, lasts_s):
        await round_trip()
        others = [table for name, table in self._db.tables.items() if name != table_id]
        if most <= sum(
            (player_id in each.roster and not each.closed)
            or each.reservations.get(player_id, 0) > now()
            for each in others
        ):
            return False
        self._db.tables[table_id].reservations[player_id] = now() + lasts_s
        return True

    async def guests(self, wanted, or_seated):
        await round_trip()
        return {
            (table_id, player_id)
            for table_id, player_id in wanted
            if (table := self._db.tables.get(table_id))
            and (player_id in table.guests or (or_seated and player_id in table.roster))
        }

    async def older_nodes(self):
        await round_trip()
        return []


def _listed(table):
    quarantined = table.failures >= quarantine.FAILURES_TO_QUARANTINE
    return quarantine.as_listed(TableSummary.FromString(table.summary), quarantined, table.paid_out)


class MemoryOutbox:
    def __init__(self, db):
        self._db = db

    async def claim_new(self, patience_s):
        return await self._claim(lambda at: at is None, patience_s)

    async def claim_overdue(self, patience_s):
        return await self._claim(lambda at: at is not None and at < now(), patience_s)

    async def _claim(self, is_due, patience_s):
        await round_trip()
        claimed = {}
        for table_id, table in self._db.tables.items():
            for queued in table.outbox.values():
                if is_due(queued.overdue_at):
                    queued.overdue_at = claimed[table_id] = now() + patience_s
        return list(claimed)

    async def backlog(self):
        await round_trip()
        waiting = [queued for table in self._db.tables.values() for queued in table.outbox.values()]
        oldest = min((queued.created_at for queued in waiting), default=None)
        refused = sum(queued.refusal is not None for queued in waiting)
        return Backlog(len(waiting), refused, 0 if oldest is None else now() - oldest)

    async def oldest(self, table_ids, each):
        await round_trip()
        queues = map(self._db.outbox, sorted(table_ids))
        return [queue[number].entry for queue in queues for number in sorted(queue)[:each]]

    async def remove(self, settled):
        await round_trip()
        return sum(bool(self._db.outbox(s.table_id).pop(s.number, None)) for s in settled)

    async def refuse(self, settlement, why, retry_s):
        await round_trip()
        for number, queued in self._db.outbox(settlement.table_id).items():
            if number >= settlement.number:
                queued.refusal = why if number == settlement.number else None
                queued.overdue_at = now() + retry_s
