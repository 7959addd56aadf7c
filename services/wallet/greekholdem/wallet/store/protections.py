"""Players' protections in the database, and what counts toward their limits."""

import asyncio
import hmac
import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from greekholdem.runtime.concurrency.batching import Batcher
from greekholdem.runtime.concurrency.splitting import BatchSplitter, Failed, Unanswered
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.postgres.database import Connection, Database
from greekholdem.wallet.ledger import accounts, events
from greekholdem.wallet.ledger.events import Event
from greekholdem.wallet.ledger.operators import Operators
from greekholdem.wallet.ledger.postings import AuditEntry
from greekholdem.wallet.protection import changes
from greekholdem.wallet.protection.changes import ChangeRequest
from greekholdem.wallet.protection.replay import Outcome, PastChange, replay
from greekholdem.wallet.protection.rules import (
    PERIOD_MS,
    Limit,
    LimitKind,
    Meter,
    Period,
    Protection,
)
from greekholdem.wallet.store import locks, outbox, protection_feed, staff_log
from greekholdem.wallet.store.pools import Pools

MAX_COMMIT_CHANGES = 20  # no posting is decided meanwhile
MAX_QUEUED_CHANGES = 1000
MAX_RESTRICTIONS = 1000

_READ = "SELECT now_ms(), (SELECT protections FROM protections WHERE player_id = $1)"
_READ_REQUEST = "SELECT asked FROM requests WHERE caller = $1 AND request_id = $2"
# A client may have given a lost request's id to another, so a replayed one may have a second id.
_PRESENT = """
    SELECT EXISTS (
        SELECT FROM requests
        WHERE caller = wanted.caller COLLATE "C" AND asked = wanted.asked
          AND request_id IN (wanted.id COLLATE "C", wanted.second_id COLLATE "C") OFFSET 0
    )
    FROM unnest($1::text[], $2::text[], $3::text[], $4::text[])
        WITH ORDINALITY AS wanted (caller, id, second_id, asked, place)
    ORDER BY place
"""
_LATER = (
    "SELECT DISTINCT asked FROM requests WHERE split_part(asked, E'\\t', 2) = $1 AND at_ms > $2"
)
_WRITE = """
    WITH request AS (
            INSERT INTO requests (caller, request_id, asked, at_ms, replayed_by)
            VALUES ($1, $2, $3, $11, $12)
         ),
         frozen AS (INSERT INTO freezes SELECT $4 WHERE $10 ON CONFLICT DO NOTHING),
         unfrozen AS (DELETE FROM freezes WHERE player_id = $4 AND NOT $10)
    INSERT INTO players
    VALUES ($4, (SELECT coalesce(max(version), 0) + 1 FROM players), $5, $6, $7, $8, $9)
    ON CONFLICT (player_id) DO UPDATE
    SET (version, time_out_until_ms, excluded_until_ms, suspended, reality_check_ms, limits)
        = (excluded.version, $5, $6, $7, $8, $9)
    RETURNING version
"""
_LOCK_AS_A_WRITER = "LOCK requests, players, freezes IN ROW EXCLUSIVE MODE"
_RESTRICTIONS = """
    SELECT array(SELECT protections FROM protections WHERE player_id = ANY($1::text[])),
           array(SELECT protections FROM protections WHERE version > $2 ORDER BY version LIMIT $3),
           (SELECT coalesce(max(version), 0) FROM players)
"""
# The loss is the worst of all windows that end now. A sum over the whole period would let a win
# make room for a stake, which would pass the limit as soon as that win had grown too old to count.
# For that reason too, winnings paid out early count only once their sitting has ended.
# A player's stake in a tournament counts as a sitting does, and ends when the tournament does.
# A debit that the player's operator has yet to answer counts as lost.
# A statement is read back only as far as its last entry from before the period.
_USED = """
    SELECT coalesce(CASE wanted.kind WHEN 'loss' THEN (
        SELECT greatest(max(loss), 0) FROM (
            SELECT sum(CASE WHEN balance > 0 THEN greatest(staked, 0) ELSE staked END)
                OVER (ORDER BY at_risk_until_ms DESC) AS loss
            FROM (
                SELECT balance, staked, at_risk_until_ms, currency FROM accounts
                WHERE player_id = wanted.player_id COLLATE "C" AND at_risk_until_ms > since_ms
                UNION ALL
                SELECT balance, stakes.staked, tournament.at_risk_until_ms, currency
                FROM stakes, LATERAL (
                    SELECT * FROM accounts WHERE id = account_id OFFSET 0
                ) AS tournament
                WHERE stakes.player_id = wanted.player_id COLLATE "C"
                  AND stakes.at_risk_until_ms > since_ms
            ) AS at_risk
            WHERE at_risk_until_ms > since_ms AND currency = wanted.currency COLLATE "C"
        ) AS windows
    ) + coalesce((
        SELECT balance FROM accounts
        WHERE name = 'incoming:' || wanted.currency || ':' || wanted.player_id COLLATE "C"
    ), 0) ELSE (
        SELECT sum(amount) FROM entries
        WHERE account_id = account.id AND amount > 0
          AND (SELECT scope FROM transactions WHERE id = transaction_id) = 'cashier'
          AND version > coalesce((
              SELECT version FROM entries
              WHERE account_id = account.id
                AND (SELECT posted_ms FROM transactions WHERE id = transaction_id) <= since_ms
              ORDER BY version DESC LIMIT 1
          ), 0)
    ) END, 0)
    FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::bigint[])
        WITH ORDINALITY AS wanted (name, player_id, currency, kind, since_ms, place)
    LEFT JOIN LATERAL (
        SELECT id FROM accounts WHERE name = wanted.name COLLATE "C" OFFSET 0
    ) AS account ON true
    ORDER BY place
"""


class _New(NamedTuple):
    request: ChangeRequest
    audit_entry: AuditEntry | None


class Replay(NamedTuple):
    past: PastChange
    signature: bytes
    tighten_only: bool
    audit_entry: AuditEntry

    @property
    def request(self) -> ChangeRequest:
        return self.past.request


class _Made(NamedTuple):
    outcome: Outcome
    version: int = 0  # if anything was written
    event: Event | None = None


class ProtectionStatus(NamedTuple):
    protection: Protection
    barred: bool
    used: dict[Meter, int]


class ProtectionStore:
    def __init__(
        self,
        pools: Pools,
        on_commit: Callable[[int], None],
        operators: Callable[[], Operators] = Operators,
    ) -> None:
        """`on_commit` is told the newest version."""
        self._operators = operators
        self._pools = pools
        self._on_commit = on_commit
        splitter = BatchSplitter(
            self._commit,
            self._write_nothing,
            lambda item: item.request.player_id,
            lambda item: {"player_id": item.request.player_id},
            locks.RETRIES,
        )
        self._batcher = Batcher(splitter.run, MAX_COMMIT_CHANGES, MAX_QUEUED_CHANGES)

    async def change(
        self, request: ChangeRequest, audit_entry: AuditEntry | None
    ) -> ProtectionStatus:
        if isinstance(outcome := await self._submit(_New(request, audit_entry)), Refusal):
            raise outcome
        return await _status(self._pools.postings, request.player_id)

    async def replay(self, replays: Sequence[Replay], dry_run: bool) -> list[Outcome | Refusal]:
        """A commit's worth at a time, so that a player's own change waits behind no more."""
        async with self._pools.reports.connection() as connection:
            key = await protection_feed.read_key(connection)
            present = await _present(connection, [each.past for each in replays])
        outcomes = [
            Outcome.PRESENT if found else _unless_foreign(each, key)
            for each, found in zip(replays, present, strict=True)
        ]
        missing = [] if dry_run else [at for at, o in enumerate(outcomes) if o is Outcome.MISSING]
        for start in range(0, len(missing), MAX_COMMIT_CHANGES):
            places = missing[start : start + MAX_COMMIT_CHANGES]
            made = await asyncio.gather(*(self._submit(replays[at]) for at in places))
            for at, outcome in zip(places, made, strict=True):
                outcomes[at] = outcome
        return outcomes

    async def status(self, player_id: str) -> ProtectionStatus:
        return await _status(self._pools.lookups, player_id)

    async def history(
        self, player_id: str, start: int | None, count: int
    ) -> list[protection_feed.HistoryEntry]:
        async with self._pools.lookups.connection() as connection:
            return await protection_feed.history(connection, player_id, start, count)

    async def restrictions(
        self, player_ids: Sequence[str], after_version: int | None
    ) -> tuple[list[Protection], int]:
        """Those named and those changed, and the version to go on from.

        Tables need no limits, so none is decoded, and a player's damaged ones stop no table.
        """
        [(named, changed, newest)] = await self._pools.postings.fetch(
            _RESTRICTIONS, player_ids, after_version, MAX_RESTRICTIONS
        )
        found = {row["player_id"]: Protection(*row[:-1]) for row in (*named, *changed)}
        return list(found.values()), changed[-1]["version"] if changed else newest

    async def _submit(self, item: _New | Replay) -> Outcome | Refusal:
        match made := await self._batcher.submit(item):
            case _Made():
                return made.outcome
            case Failed():
                return Refusal(Reason.INTERNAL, "the wallet could not store this; its log says why")
            case Unanswered():
                return locks.busy()
        return made

    async def _commit(
        self, items: Sequence[_New | Replay], timeout_ms: int
    ) -> list[_Made | Refusal]:
        async with self._pools.postings.connection() as connection:
            await locks.begin_protecting(connection, timeout_ms)
            made = [await _make(connection, item) for item in items]
            happened = (each.event for each in made if isinstance(each, _Made) and each.event)
            named = ((outbox.new_id(), event) for event in happened)
            await outbox.announce(connection, named, self._operators())
            await connection.execute("COMMIT")
        if newest := max((each.version for each in made if isinstance(each, _Made)), default=0):
            self._on_commit(newest)
        return made

    async def _write_nothing(self) -> None:
        """It waits without the lock that would stop every posting."""
        async with self._pools.postings.connection() as connection:
            await connection.execute(f"{locks.BEGIN}; {_LOCK_AS_A_WRITER}; ROLLBACK")


def as_protection(row: Any) -> Protection:
    *columns, stored = row
    protection = Protection(*columns)
    limits = {
        Meter(protection.player_id, currency, LimitKind(kind), Period(period)): Limit(*limit)
        for currency, kind, period, *limit in json.loads(stored)
    }
    return replace(protection, limits=limits)


async def _status(db: Database, player_id: str) -> ProtectionStatus:
    async with db.connection() as connection:
        stored, now_ms = await _read(connection, player_id)
        protection = stored.at(now_ms)
        used = await read_used(connection, protection.limits, now_ms)
    return ProtectionStatus(protection, protection.bar(now_ms) is not None, used)


async def read_used(
    connection: Connection, meters: Collection[Meter], now_ms: int
) -> dict[Meter, int]:
    """It holds still for as long as the players' accounts are locked."""
    if not meters:
        return {}
    wanted = [
        (accounts.player(who, currency).name, who, currency, kind, now_ms - PERIOD_MS[period])
        for who, currency, kind, period in meters
    ]
    rows = await connection.fetch(_USED, *zip(*wanted, strict=True))
    return {meter: int(used) for meter, (used,) in zip(meters, rows, strict=True)}


async def _read(connection: Connection, player_id: str) -> tuple[Protection, int]:
    [(now_ms, row)] = await connection.fetch(_READ, player_id)
    return (as_protection(row) if row else Protection(player_id)), now_ms


def _unless_foreign(item: Replay, key: bytes) -> Outcome | Refusal:
    if item.tighten_only or hmac.compare_digest(item.signature, item.past.signature(key)):
        return Outcome.MISSING
    problem = (
        "this wallet did not sign the change: it was edited, it is another room's,"
        " or the backup is older than the feed"
    )
    return Refusal(Reason.INVALID_FIELD, problem)


def _second_id(past: PastChange) -> str:
    return f"{past.request.request_id}\t{past.at_ms}"


async def _present(connection: Connection, pasts: Sequence[PastChange]) -> list[bool]:
    wanted = [
        (p.request.caller, p.request.request_id, _second_id(p), p.request.asked) for p in pasts
    ]
    rows = await connection.fetch(_PRESENT, *zip(*wanted, strict=True)) if wanted else []
    return [found for (found,) in rows]


async def _make(connection: Connection, item: _New | Replay) -> _Made | Refusal:
    try:
        if isinstance(item, Replay):
            return await _make_again(connection, item)
        return await _make_new(connection, *item)
    except Refusal as refusal:
        return refusal


async def _make_new(
    connection: Connection, request: ChangeRequest, audit_entry: AuditEntry | None
) -> _Made:
    first = await connection.fetchval(_READ_REQUEST, request.caller, request.request_id)
    if first == request.asked:
        return _Made(Outcome.PRESENT)
    if first is not None:
        raise Refusal(Reason.REQUEST_ID_REUSED, "this request_id was used for another request")
    old, now_ms = await _read(connection, request.player_id)
    new = request.change.apply(old.at(now_ms), now_ms)
    version = await _write(connection, PastChange(request, now_ms), new)
    if audit_entry and new != old.at(now_ms):
        await staff_log.record(connection, now_ms, [audit_entry])
    return _Made(Outcome.APPLIED, version, events.of_change(request, new, now_ms))


async def _make_again(connection: Connection, item: Replay) -> _Made:
    past, request, audit_entry = item.past, item.request, item.audit_entry
    if await _present(connection, [past]) == [True]:
        return _Made(Outcome.PRESENT)
    old, now_ms = await _read(connection, request.player_id)
    if past.at_ms > now_ms:  # As of that time, an increase that is waiting would be in force.
        problem = "the change is dated after the wallet's clock: it was edited, or a clock is wrong"
        raise Refusal(Reason.INVALID_FIELD, problem)
    rows = await connection.fetch(_LATER, request.player_id, past.at_ms)
    later = [changes.parse(asked)[1] for (asked,) in rows]
    new, outcome = replay(old, past, later, item.tighten_only)
    if outcome is Outcome.KEPT_STRICTER:
        if item.tighten_only and new == old:  # It stays missing, for a sound copy to replay.
            return _Made(outcome)
        audit_entry = audit_entry._replace(details=f"{audit_entry.details}; the stricter stands")
    if await connection.fetchval(_READ_REQUEST, request.caller, request.request_id) is not None:
        past = past._replace(request=request._replace(request_id=_second_id(past)))
    version = await _write(connection, past, new, replayed_by=audit_entry.staff_id)
    await staff_log.record(connection, now_ms, [audit_entry])
    return _Made(outcome, version, events.of_change(request, new, now_ms))


async def _write(
    connection: Connection, past: PastChange, new: Protection, replayed_by: str = ""
) -> int:
    """Gives the new version."""
    limits = [(m.currency, m.kind, m.period, *limit) for m, limit in new.limits.items()]
    version: int = await connection.fetchval(
        _WRITE,
        *(past.request.caller, past.request.request_id, past.request.asked),
        *(new.player_id, new.time_out_until_ms, new.excluded_until_ms, new.suspended),
        *(new.reality_check_ms, json.dumps(limits), new.frozen, past.at_ms, replayed_by),
    )
    return version
