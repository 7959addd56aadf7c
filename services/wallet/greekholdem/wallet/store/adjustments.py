"""Corrections to balances: one person proposes, and another approves.

The decision is whatever the ledger holds under the proposal's key, so there can be only one.
"""

from enum import StrEnum
from typing import NamedTuple

from greekholdem.money import money
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.postgres.database import Database
from greekholdem.wallet.ledger import postings
from greekholdem.wallet.ledger.postings import MAX_NUMBER, AuditEntry
from greekholdem.wallet.store import locks, staff_log
from greekholdem.wallet.store.group_commit import GroupCommitter
from greekholdem.wallet.store.pools import Pools

_PROPOSE = """
    INSERT INTO adjustments (key, player_id, currency, amount, reason, proposed_by)
    VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (key) DO NOTHING RETURNING proposed_ms
"""
_SELECT = """
    SELECT key, player_id, currency, amount, reason, proposed_by, id, proposed_ms,
           coalesce(status, 'pending'), coalesce(posted_by, ''), coalesce(posted_ms, 0),
           CASE status WHEN 'posted' THEN transaction_id ELSE 0 END
    FROM adjustments LEFT JOIN LATERAL (
        SELECT id AS transaction_id, posted_by, posted_ms, CASE
            WHEN refusal IS NULL THEN 'posted'
            WHEN refusal = 'ALREADY_DECIDED' THEN 'rejected'
            ELSE 'failed'
        END AS status
        FROM transactions WHERE key = adjustments.key AND scope = 'adjustment' OFFSET 0
    ) decision ON true
"""
_READ = f"{_SELECT} WHERE key = $1"
_PAGE = f"{_SELECT} WHERE id <= $1 AND {{}} AND {{}} ORDER BY id DESC LIMIT $3"
_PENDING = "id = ANY(array(SELECT id FROM undecided_adjustments)) AND status IS NULL"
_NOTE_DECIDED = "DELETE FROM undecided_adjustments WHERE id = $1"


class Status(StrEnum):
    PENDING = "pending"
    POSTED = "posted"
    REJECTED = "rejected"
    FAILED = "failed"


class Proposal(NamedTuple):
    key: str
    player_id: str
    currency: str
    amount: int
    reason: str
    proposed_by: str

    def audit_entry(self, by: str, action: str, reason: str) -> AuditEntry:
        details = f"{self.key}: {money(self.amount, self.currency, signed=True)}"
        return AuditEntry(by, action, self.player_id, reason, details)


class Adjustment(NamedTuple):
    proposal: Proposal
    id: int
    proposed_ms: int
    status: Status
    decided_by: str
    decided_ms: int
    transaction_id: int


class Adjustments:
    def __init__(self, pools: Pools, committer: GroupCommitter) -> None:
        self._pools = pools
        self._committer = committer

    async def propose(self, proposal: Proposal) -> Adjustment:
        audit_entry = proposal.audit_entry(
            proposal.proposed_by, "ProposeAdjustment", proposal.reason
        )
        async with self._pools.lookups.connection() as connection:
            await connection.execute(locks.BEGIN)
            if (at_ms := await connection.fetchval(_PROPOSE, *proposal)) is not None:
                await staff_log.record(connection, at_ms, [audit_entry])
            await connection.execute("COMMIT")
        stored = await self._read_back(proposal.key)
        if stored.proposal != proposal:
            raise Refusal(Reason.REQUEST_ID_REUSED, "this request_id is another adjustment's")
        return stored

    async def approve(self, proposal: Proposal, by: str, reason: str) -> Adjustment:
        key, player_id, currency, amount, _, proposed_by = proposal
        if by == proposed_by:
            raise Refusal(
                Reason.SECOND_APPROVER_NEEDED, "an adjustment needs a second person to approve it"
            )
        audit_entry = proposal.audit_entry(by, "ApproveAdjustment", reason or proposal.reason)
        posting = postings.adjustment(key, player_id, currency, amount, audit_entry)
        await self._committer.post_one(posting, by)
        return await self._read_back(key)

    async def reject(self, proposal: Proposal, by: str, reason: str) -> Adjustment:
        audit_entry = proposal.audit_entry(by, "RejectAdjustment", reason)
        tombstone = postings.rejected_adjustment(proposal.key, audit_entry)
        [outcome] = await self._committer.post([tombstone], by)
        if isinstance(outcome, Refusal):
            raise outcome
        decided = await self._read_back(proposal.key)
        if decided.status is not Status.REJECTED:
            failed = ", and the ledger refused it" * (decided.status is Status.FAILED)
            raise Refusal(Reason.ALREADY_DECIDED, f"this adjustment was approved{failed}")
        return decided

    async def read(self, key: str) -> Adjustment:
        for found in await _fetch(self._pools.lookups, _READ, key):
            return found
        raise Refusal(Reason.NOT_FOUND, "no adjustment has this adjustment_id")

    async def page(
        self, player_id: str, pending_only: bool, from_id: int | None, count: int
    ) -> list[Adjustment]:
        """Newest first; everyone's if `player_id` is empty."""
        whose = "player_id = $2" if player_id else "$2 = ''"
        query = _PAGE.format(whose, _PENDING if pending_only else "true")
        return await _fetch(self._pools.reports, query, from_id or MAX_NUMBER, player_id, count)

    async def _read_back(self, key: str) -> Adjustment:
        """Not as a look-up, which could be refused as overload though the change is made."""
        [stored] = await _fetch(self._pools.postings, _READ, key)
        if stored.status is not Status.PENDING:
            await self._pools.postings.fetch(_NOTE_DECIDED, stored.id)
        return stored


async def _fetch(db: Database, query: str, *arguments: object) -> list[Adjustment]:
    rows = await db.fetch(query, *arguments)
    return [
        Adjustment(Proposal(*proposal), id_, at_ms, Status(status), by, decided_ms, posted)
        for *proposal, id_, at_ms, status, by, decided_ms, posted in rows
    ]
