"""Reads of past hands: proofs for anyone, and opened decks and checkpoints for the auditor.

A played deck's secret leaves the dealer only through `open_page`, only under a closing that the
dealer itself has signed, and only after the opening is logged. The search for cheats gets no
secret, but hole cards, under such a closing too.
"""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import structlog
from google.protobuf.message import DecodeError
from prometheus_client import Counter

from greekholdem.dealer.archive import Archive
from greekholdem.dealer.attempts import MAX_HAND, AttemptKey, HandKey, StoredAttempt
from greekholdem.dealer.batch import Batch
from greekholdem.dealer.deck_cache import Deal, DeckCache
from greekholdem.dealer.keyring import Keyring
from greekholdem.dealer.store import Store
from greekholdem.fairness import Deck, PublicKeys, Signer, cut, hole_positions
from greekholdem.fairness.checkpoint import Head
from greekholdem.fairness.proof import Attempt, BurnedSeal, Proof
from greekholdem.runtime.archive.store import DamagedArchive
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.tournament import ids
from greekholdem.v1.audit_pb2 import UnreadableHands

MAX_TABLES_PER_PAGE = 100
HEADS_PER_PART = 2000

_log = structlog.get_logger()
_OPENINGS = Counter("greekholdem_dealer_openings", "Played decks opened for an auditor.")


@dataclass(frozen=True, slots=True)
class Scope:
    table_id: str  # empty for every table
    since: datetime
    until: datetime
    include_tournaments: bool = False


class Page(NamedTuple):
    attempts: list[Attempt]
    resume: AttemptKey | None  # where to go on from, if anywhere
    unreadable: list[UnreadableHands]


class PastHands:
    def __init__(self, store: Store, archive: Archive, keyring: Keyring) -> None:
        self._store = store
        self._archive = archive
        self._keyring = keyring

    def public_keys(self) -> PublicKeys:
        self._keyring.refresh()
        return self._keyring.public_keys

    def signer(self) -> Signer:
        self._keyring.refresh()
        return self._keyring.signer

    async def archived(self, hand: HandKey) -> Batch:
        """For a step that only reads. Nothing that it adds is stored."""
        self._keyring.refresh()
        attempts = await self._archive.hand(hand)
        return Batch({hand: attempts}, self._keyring, DeckCache(self._keyring))

    async def proof(self, hand: HandKey) -> Proof:
        attempts = (await self._store.hands([hand]))[hand] or await self._archive.hand(hand)
        if not attempts:
            raise Refusal(Reason.NOT_FOUND, "this hand was never sealed")
        if not all(map(_decodes, attempts)):
            raise Refusal(Reason.INTERNAL, "the stored deal is damaged")
        *earlier, row = attempts
        if row.closing is None or row.nonces is None:
            raise Refusal(Reason.DEAL_CONFLICT, "this hand is not closed yet")
        burned = tuple(
            BurnedSeal(each.seal, each.burn, self._keyring.decrypt(each))
            for each in earlier
            if each.burn
        )
        deal = Deal.rebuild(row, self._keyring.decrypt(row))
        made = deal.cut(row.nonces)
        leaves, unplayed_secret = deal.decks[made.deck].leaves(), deal.secrets[made.unplayed_deck]
        return Proof(burned, row.seal, row.nonces, leaves, unplayed_secret, row.closing)

    async def closed_hole_cards(self, hands: Sequence[HandKey]) -> list[bytes]:
        """Two cards for each seat in order, or none for a hand that is open or cannot be read."""
        stored, keys, found = await self._store.hands(set(hands)), self.public_keys(), []
        for hand in hands:
            cards = b""
            with suppress(DamagedArchive):
                attempts = stored[hand] or await self._archive.hand(hand)
                cards = self._hole_cards(attempts[-1], keys) if attempts else b""
            found.append(cards)
            await asyncio.sleep(0)  # Live deals come first.
        return found

    def _hole_cards(self, row: StoredAttempt, keys: PublicKeys) -> bytes:
        if row.nonces is None or not _decodes(row) or not (secrets := self._secrets(row, keys)):
            return b""
        played, slots = cut(row.seal_hash, row.nonces)
        cards = Deck.from_secret(row.seal.deck_id(played), secrets[played]).cards
        return bytes(
            cards[slots[at]] for seat in row.seal.seats for at in hole_positions(seat.seat)
        )

    async def unclosed(self, table_id: str) -> list[int]:
        return await self._store.unclosed(table_id)

    async def open_page(
        self, scope: Scope, after: AttemptKey | None, size: int, auditor: str, reason: str
    ) -> Page:
        unreadable: list[UnreadableHands] = []
        rows, resume = await self._page(scope, after, size, unreadable)
        # The audit then reports a gap in that table's chain, and checks the other tables.
        rows = [row for row in rows if _decodes(row)]
        keys = self.public_keys()
        attempts = [
            Attempt(
                row.seal,
                row.burn,
                row.nonces,
                row.closing,
                self._secrets(row, keys),
                row.changed_at_ms,
            )
            for row in rows
        ]
        opened = [
            row.key
            for row, attempt in zip(rows, attempts, strict=True)
            if attempt.secrets and not attempt.burn
        ]
        if opened:
            await self._store.log_openings(auditor, reason, opened)
            _OPENINGS.inc(len(opened))
        return Page(attempts, resume, unreadable)

    async def heads(self, include_tournaments: bool) -> AsyncIterator[list[Head]]:
        after = ""
        while heads := await self._store.heads(after, HEADS_PER_PART):
            yield [head for head in heads if include_tournaments or ids.is_cash(head.table_id)]
            after = heads[-1].table_id

    async def _page(
        self, scope: Scope, after: AttemptKey | None, size: int, unreadable: list[UnreadableHands]
    ) -> tuple[list[StoredAttempt], AttemptKey | None]:
        if scope.table_id:
            starts = [after or AttemptKey(scope.table_id, 0, 0)]
        else:
            heads = await self._store.heads(after.table_id if after else "", MAX_TABLES_PER_PAGE)
            starts = [after] if after else []
            starts += (AttemptKey(head.table_id, 0, 0) for head in heads)

        rows: list[StoredAttempt] = []
        for start in starts:
            if not (scope.include_tournaments or ids.is_cash(start.table_id)):
                continue
            # One extra shows whether the table goes on. If not it is done, even if play adds to
            # it: a seal listed as undecided is then never followed by its successor.
            wanted = size + 1 - len(rows)
            asked = start, scope.since, scope.until, wanted
            # In this order, so that a hand which is archived meanwhile is found twice, not never.
            stored = await self._store.chain_segment(*asked)
            archived = await self._archive.chain_segment(*asked, unreadable)
            rows += list({row.key: row for row in archived + stored}.values())[:wanted]
            if len(rows) > size:
                return rows[:size], rows[size - 1].key
            if len(rows) == size:
                return rows, _end_of(start)
        return rows, _end_of(starts[-1]) if len(starts) >= MAX_TABLES_PER_PAGE else None

    def _secrets(self, row: StoredAttempt, keys: PublicKeys) -> tuple[bytes, ...]:
        # Checked, so that someone who can write to the database cannot pass a live hand as over.
        end = row.burn or row.closing
        if end is None or not keys.signed(end.key_id, end.hash(row.seal_hash), end.signature):
            return ()
        if not self._keyring.could_end(row.key_id, end.key_id):
            return ()
        try:
            return self._keyring.decrypt(row)
        except Refusal:  # logged already; the audit reports it, and goes on
            return ()


def _decodes(row: StoredAttempt) -> bool:
    try:
        _ = row.seal
    except DecodeError:
        _log.error("a stored seal cannot be decoded", **row.key._asdict())
        return False
    return True


def _end_of(table: AttemptKey) -> AttemptKey:
    return AttemptKey(table.table_id, MAX_HAND, 0)
