"""Listings and rake reports, over hands that are new, counted and packed in any mix."""

import asyncio
import random
from collections import Counter
from unittest.mock import AsyncMock

import asyncpg
import pytest

from greekholdem.runtime.errors import Refusal
from greekholdem.table.adapters.postgres import hands, packing, rake
from greekholdem.table.adapters.postgres.database import open_store
from greekholdem.table.adapters.postgres.hands import HOUR_MS, Place, Selection
from greekholdem.table.archive.packer import pack_hands
from greekholdem.table.log.commit import Commit
from greekholdem.table.log.encoding import encode
from greekholdem.v1 import events_pb2 as ev
from tests.support.stores import PostgresStore, new_table

START_MS, FOREVER_MS = 1_700_000_000_000, 2**63 - 1
PLAYERS = "ann", "bob", "cy", "di"
GAPS_MS = 0, 1, 60_000, HOUR_MS // 2, HOUR_MS, 30 * HOUR_MS


class History:
    """Each table's log has one event for each hand."""

    def __init__(self, store):
        self.store, self.db = store, store.db
        self.random = random.Random(1)
        self.played = []  # when, where, which hand, who, in what currency, and for what rake

    async def play(self, table_id, currency, numbers):
        ended_ms = max((each[0] for each in self.played if each[1] == table_id), default=START_MS)
        for hand in numbers:
            ended_ms += self.random.choice(GAPS_MS)
            ended_ms -= ended_ms % HOUR_MS * (self.random.random() < 0.1)
            paid = {who: self.random.randrange(9) for who in self.random.sample(PLAYERS, 3)}
            results = [ev.SeatResult(player_id=who, rake=part) for who, part in paid.items()]
            ended = ev.HandEnded(hand=hand, first_seq=hand + 1, results=results)
            event = ev.Event(seq=hand + 1, time_ms=ended_ms, hand_ended=ended)
            row = encode(ev.TableEvents(events=[event]))
            commit = Commit(table_id, 0, hand, hand + 1, currency, events=row, hand_ends=(event,))
            assert await self.store.log.write([commit])
            self.played += ((ended_ms, table_id, hand, who, currency, paid[who]) for who in paid)

    async def table(self):
        opened = encode(ev.TableEvents(events=[ev.Event(seq=1)]))
        new = new_table()
        new.first.events = opened
        return (await self.store.catalog.create(new))[0]

    async def reconcile(self, table_id, seq):
        await self.db.fetch("INSERT INTO reconciled VALUES ($1, $2)", table_id, seq)

    def periods(self):
        times = [each[0] for each in self.played]
        yield 0, FOREVER_MS
        for _ in range(40):
            ends = (
                at + self.random.choice((0, 1, -at % HOUR_MS))
                for at in self.random.sample(times, 2)
            )
            yield tuple(sorted(ends))


@pytest.fixture
async def empty(new_database):
    async with open_store(await new_database()) as db:
        yield History(PostgresStore(db))


@pytest.fixture(scope="module")
async def history(new_database):
    async with open_store(await new_database()) as db:
        history = History(PostgresStore(db))
        tables = {await history.table(): currency for currency in ("EUR", "EUR", "USD")}
        for reconciled, (table_id, currency) in zip((300, 130, 80), tables.items(), strict=True):
            await history.play(table_id, currency, range(1, 300))
            await history.reconcile(table_id, reconciled)
        await rake.count_new_hands(db)
        assert await pack_hands(db, AsyncMock(), FOREVER_MS, whole_segments=False) == []
        for table_id, currency in tables.items():
            await history.play(table_id, currency, range(300, 320))
        assert await db.value("SELECT count(*) FROM hand_players") == 3 * (20 + 190 + 240)
        yield history


async def test_a_rake_report_is_exact_for_any_period(history):
    for since_ms, until_ms in history.periods():
        dealt, paid = Counter(), Counter()
        for ended_ms, _, _, who, currency, part in history.played:
            if currency == "EUR" and since_ms <= ended_ms < until_ms:
                dealt[who] += 1
                paid[who] += part
        found, after = [], ""
        while page := await rake.rake_by_player(history.db, "EUR", since_ms, until_ms, after, 3):
            found += ((each.player_id, each.hands, each.rake) for each in page)
            after = page[-1].player_id
        assert found == [(who, dealt[who], paid[who]) for who in sorted(dealt)]


@pytest.mark.parametrize("newest_first", [False, True])
@pytest.mark.parametrize("at_one_table", [False, True])
async def test_a_players_pages_list_each_hand_once_in_order(history, newest_first, at_one_table):
    table_id = history.played[0][1] * at_one_table
    for since_ms, until_ms in list(history.periods())[:8]:
        which, found = Selection("ann", table_id, since_ms, until_ms, newest_first), []
        while page := await hands.select(history.db, which, found[-1] if found else None, 7):
            found += (Place(*entry[:3]) for entry in page)
        wanted = (
            each[:3]
            for each in history.played
            if each[3] == "ann" and table_id in ("", each[1]) and since_ms <= each[0] < until_ms
        )
        assert found == sorted(wanted, reverse=newest_first)


@pytest.mark.parametrize("rows", ["log", "segments", "segment_bodies", "archive_files"])
async def test_no_statement_can_delete_history(history, rows):
    with pytest.raises(asyncpg.RaiseError, match="append-only"):
        await history.db.fetch(f"DELETE FROM {rows}")


async def test_racing_counters_and_packers_take_each_hand_once(empty):
    await empty.play(table_id := await empty.table(), "EUR", range(1, 121))
    await empty.reconcile(table_id, 121)
    await asyncio.gather(*(rake.count_new_hands(empty.db) for _ in range(3)))
    packers = (pack_hands(empty.db, AsyncMock(), FOREVER_MS, whole_segments=True) for _ in range(3))
    assert await asyncio.gather(*packers) == [[]] * 3
    assert await empty.db.value("SELECT array_agg(last_hand ORDER BY last_hand) FROM segments") == [
        50,
        100,
        120,
    ]
    report = await rake.rake_by_player(empty.db, "EUR", 0, FOREVER_MS, "", 9)
    assert sum(each.hands for each in report) == 3 * 120


async def test_a_table_in_play_waits_until_it_can_fill_a_segment_or_is_idle(empty):
    await empty.play(table_id := await empty.table(), "EUR", range(1, 71))
    await empty.reconcile(table_id, 71)
    await rake.count_new_hands(empty.db)
    for before_ms, packed in ((max(empty.played)[0] + 1, 50), (FOREVER_MS, 70)):
        await pack_hands(empty.db, AsyncMock(), before_ms, whole_segments=True)
        assert await empty.db.value("SELECT max(last_hand) FROM segments") == packed


async def test_a_damaged_row_is_named_and_left_in_the_log(empty):
    await empty.play(table_id := await empty.table(), "EUR", range(1, 4))
    await empty.reconcile(table_id, 4)
    await rake.count_new_hands(empty.db)
    await empty.db.pool.execute(
        "ALTER TABLE log DISABLE TRIGGER append_only; UPDATE log SET events = 'x' WHERE seq = 3"
    )
    (problem,) = await pack_hands(empty.db, AsyncMock(), FOREVER_MS, whole_segments=False)
    assert f"table {table_id} is damaged: a row after event 2" in problem
    assert await empty.db.value("SELECT count(*) FROM log") == 4


async def test_nothing_is_packed_beside_an_older_node_or_just_after_an_upgrade(empty):
    await empty.db.fetch("INSERT INTO nodes VALUES ('old:1', now() + interval '1 hour')")
    with pytest.raises(Refusal, match="old:1 cannot read packed hands"):
        await pack_hands(empty.db, AsyncMock(), FOREVER_MS, whole_segments=False)
    await empty.store.live("old:1")
    assert await pack_hands(empty.db, AsyncMock(), FOREVER_MS, whole_segments=False) == []
    assert [await packing.claim_due(empty.db, 0, age_s) for age_s in (3600, 0)] == [False, True]
