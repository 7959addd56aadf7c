"""What the table service stores for operators: notices, and whose a hand's rake is."""

import json

import pytest

from greekholdem.internal.v1.ledger_pb2 import Attribution, ReadBooksResponse
from greekholdem.runtime.errors import Reason
from greekholdem.table.adapters.postgres import flags
from greekholdem.table.cluster.quarantine import FAILURES_TO_QUARANTINE
from greekholdem.table.ports import Failure, OldWallet
from greekholdem.table.settlement.announcer import announce_notices
from greekholdem.v1.oversight_pb2 import Flag
from tests.support.stores import commit, entries


class Wallet:
    """Ann has money at every table."""

    def __init__(self):
        self.events = []

    async def announce(self, events):
        self.events += events
        return True

    async def read_books(self, table_id):
        yield ReadBooksResponse(tables=[{"holders": {1: {"player_id": "ann"}}}])


@pytest.fixture
async def store(postgres_store):
    await postgres_store.db.fetch("DELETE FROM notices")
    return postgres_store


async def announced(store):
    await announce_notices(store.db, wallet := Wallet())
    assert len({each.id for each in wallet.events}) == len(wallet.events)
    return [(each.type, each.player_id, json.loads(each.data)) for each in wallet.events]


def halted(table_id):
    return [("table.halted", name, {"table_id": table_id}) for name in ("", "ann")]


async def test_a_refused_settlement_is_announced_once_and_waits_for_a_wallet_that_can(store):
    async def too_old(_):
        raise OldWallet(Reason.UNAVAILABLE, "it has no such call")

    table_id = await store.table()
    await store.log.write([commit(table_id, outbox=(queued := entries(table_id, 1)))])
    await store.outbox.refuse(queued[0].settlement, "no", 0)
    (old := Wallet()).announce = too_old
    await announce_notices(store.db, old)
    assert await announced(store) == halted(table_id)
    await store.outbox.refuse(queued[0].settlement, "still no", 0)
    assert await announced(store) == []


async def test_a_failing_table_is_announced_as_it_is_quarantined(store):
    table_id, node, told = await store.table(), await store.live("a"), []
    for _ in range(FAILURES_TO_QUARANTINE + 1):
        await node.record_failure(table_id, Failure("a row is locked", damaged=False))
        told.append(await announced(store))
    assert told == [*[[]] * (FAILURES_TO_QUARANTINE - 1), halted(table_id), []]


async def test_a_flag_is_announced_to_each_player_without_the_others_name(store):
    flag = Flag(giver_id="acme:ann", taker_id="bob", currency="EUR", amount=900)
    last = flags.Flow(flags.Pair("acme:ann", "bob", "EUR"), 1, "t", 1, 1, 900)
    after = await flags.scanned_through(store.db)
    assert await flags.advance(store.db, after, after, [], [(last, flag)])
    [(flag_id, _)] = await flags.page(store.db, "acme:ann", False, None, 9)
    about = {"flag_id": flag_id, "currency": "EUR", "amount": 900}
    assert await announced(store) == [
        ("flag.raised", "acme:ann", about | {"role": "giver"}),
        ("flag.raised", "bob", about | {"role": "taker"}),
    ]


async def test_a_hand_leaves_the_outbox_with_its_own_attribution(store):
    table_id, told = await store.table(), Attribution(stakes="limit 1.00/2.00", rake={7: 3})
    for entry in (queued := entries(table_id, 1, 2)):
        entry.settlement.hand.SetInParent()
    await store.log.write([commit(table_id, outbox=queued, attributions=((2, told),))])
    found = await store.outbox.oldest([table_id], 9)
    assert [each.settlement.hand.attribution for each in found] == [Attribution(), told]
