"""One table's fault, on production nodes in memory."""

import asyncio
import itertools

import pytest

from greekholdem.internal.v1.ledger_pb2 import BuyInResult, SettlementResult
from greekholdem.internal.v1.table_storage_pb2 import Snapshot
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.cluster import quarantine
from greekholdem.table.game import config
from greekholdem.table.log import reading
from greekholdem.table.ports import Blocked
from greekholdem.table.requests import Request
from greekholdem.table.streams.outbound import Outbound
from greekholdem.table.streams.watch import Viewer
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1 import table_pb2 as pb
from tests.support.memory.cluster import Cluster, in_virtual_time
from tests.support.memory.database import NodeRow
from tests.support.room import QUIET_TABLE
from tests.support.services import refused

GARBAGE = b"\xff\xff"
IDS = map(str, itertools.count())


def ask(cluster, player, kind, table_id, **fields):
    request = Request.of(player, kind(request_id=next(IDS), table_id=table_id, **fields))
    return cluster.processes["a"].node.ask(request)


async def until(condition):
    while not condition():  # noqa: ASYNC110
        await asyncio.sleep(0.01)


async def new_game(cluster, players=("ann", "bob")):
    terms = config.complete(game.TableConfig(**QUIET_TABLE))
    table_id, _ = await cluster.spawner.open(terms, next(IDS).encode())
    for player in players:
        cluster.wallet.balances[player] += 100
        await ask(cluster, player, pb.SitRequest, table_id, buy_in=100)
    return table_id


async def fold(cluster, table_id):
    while not ((table := await reading.load(cluster.log, table_id)).play and table.play.turn):
        pass
    turn = table.play.turn
    fields = {"hand": turn.hand, "turn": turn.turn, "move": game.MOVE_FOLD}
    await ask(cluster, table.seats[turn.seat].player_id, pb.ActRequest, table_id, **fields)


async def reload(cluster, table_id):
    rows = cluster.db.tables[table_id]
    rows.epoch = epoch = rows.epoch + 1
    await until(lambda: rows.epoch > epoch)
    await asyncio.sleep(1)


def watch(cluster, node, table_id, player_id, on_end=None):
    viewer = Viewer(1, player_id, Outbound(), lambda _: None, on_end)
    return cluster.processes[node].feeds.watch(table_id, 0, viewer)


@pytest.mark.parametrize(
    "damage",
    [
        lambda _: GARBAGE,
        lambda _: b"",
        lambda stored: stored + Snapshot(seq=10**6).SerializeToString(),
        lambda stored: stored + Snapshot(seq=3).SerializeToString(),
        lambda stored: stored + Snapshot(config={"rake_bps": 1}).SerializeToString(),
    ],
    ids=["garbage", "empty", "beyond the log", "of another moment", "plausible"],
)
@in_virtual_time
async def test_a_damaged_snapshot_is_rebuilt_from_the_log_and_replaced(damage):
    async with Cluster() as cluster:
        rows = cluster.db.tables[table_id := await new_game(cluster)]
        await fold(cluster, table_id)
        await asyncio.sleep(1)
        stacks = (await reading.load(cluster.log, table_id)).seats
        rows.snapshot = damage(rows.snapshot)
        assert await reading.recover(cluster.log, table_id) == (
            cluster.processes["a"].node.ownership.owners[table_id].table,
            True,
        )
        await reload(cluster, table_id)
        await fold(cluster, table_id)
        table, rebuilt = await reading.recover(cluster.log, table_id)
        assert (rebuilt, rows.failures, len(table.seats)) == (False, 0, len(stacks))


@pytest.mark.parametrize("damage", [GARBAGE, b"", b"\x08\x01", b"\x08\x05"])
@in_virtual_time
async def test_a_damaged_log_is_quarantined_with_back_off_until_it_is_restored(damage):
    async with Cluster() as cluster:
        damaged, sound = await new_game(cluster), await new_game(cluster)
        rows = cluster.db.tables[damaged]
        kept, rows.log[2].events = rows.log[2].events, damage
        rows.epoch += 1
        await until(lambda: rows.failures)
        with refused(Reason.TABLE_CLOSED, f"table {damaged} is in quarantine"):
            await ask(cluster, "ann", pb.LeaveRequest, damaged)
        with refused(Reason.UNAVAILABLE, damaged):
            await ask(cluster, "ann", pb.TopUpRequest, damaged, amount=5)
        listed = [(t.status, t.free_seats) for _, t in await cluster.catalog.listed()]
        assert listed == [(game.TABLE_STATUS_HALTED, 0), (game.TABLE_STATUS_OPEN, 4)]
        epoch = rows.epoch
        await asyncio.sleep(120)
        assert rows.epoch - epoch <= 7
        await fold(cluster, sound)
        assert cluster.db.tables[sound].epoch == 1

        rows.log[2].events = kept
        await asyncio.sleep(quarantine.MAX_BACK_OFF_S + 2)
        await fold(cluster, damaged)
        await until(lambda: not rows.failures)


@in_virtual_time
async def test_a_table_that_a_newer_node_takes_in_time_is_not_quarantined():
    async with Cluster() as cluster:
        rows = cluster.db.tables[await new_game(cluster)]
        rows.snapshot, rows.epoch = Snapshot(version=99).SerializeToString(), rows.epoch + 1
        for _ in range(2):  # It comes back to the older node, and is left again.
            await until(lambda: rows.node is None)
            await asyncio.sleep(5)
            cluster.db.nodes["newer"], rows.node = NodeRow(float("inf")), "newer"
            await asyncio.sleep(30)
            assert not rows.failures
            rows.node = "a"


@in_virtual_time
async def test_a_table_that_can_never_end_its_hand_is_quarantined_though_other_commits_pass(logs):
    async with Cluster() as cluster:
        failing, write = await new_game(cluster), cluster.log.write

        async def refusing(batch):
            if any(commit.outbox for commit in batch):
                raise ValueError("a trigger")
            return await write(batch)

        cluster.log.write, rows = refusing, cluster.db.tables[failing]
        for _ in range(quarantine.FAILURES_TO_QUARANTINE):
            await asyncio.sleep(30)
            with refused(Reason.UNAVAILABLE, failing):
                await fold(cluster, failing)
        with refused(Reason.UNAVAILABLE, "is in quarantine"):
            await ask(cluster, "ann", pb.LeaveRequest, failing)
        assert "a trigger" in rows.failure.cause
        assert {line["table_id"] for line in logs if line["log_level"] == "error"} == {failing}
        cluster.log.write = write
        await asyncio.sleep(3)
        await fold(cluster, failing)
        await until(lambda: not rows.failures)


@pytest.mark.parametrize(
    ("port", "method"),
    [("leases", "survey"), ("presence", "report"), ("catalog", "templates"), ("catalog", "site")],
)
@pytest.mark.parametrize("error", [Blocked, ConnectionError, ValueError])
@in_virtual_time
async def test_a_failing_round_drops_no_table(port, method, error):
    async def fail(*_):
        raise error

    async with Cluster() as cluster:
        table_id = await new_game(cluster)
        setattr(getattr(cluster.processes["a"].ports, port), method, fail)
        await asyncio.sleep(10)
        await fold(cluster, table_id)
        assert cluster.db.tables[table_id].epoch == 1


@in_virtual_time
async def test_a_node_that_cannot_renew_its_lease_drops_its_tables():
    async with Cluster() as cluster:
        await new_game(cluster)
        process, cut_off = cluster.processes["a"], asyncio.Event()
        (owner,) = process.node.ownership.owners.values()
        process.node.heartbeat.on_cut_off = cut_off.set
        cluster.db.nodes = None  # Every use of it raises.
        await cut_off.wait()
        assert owner.dropped
        cluster.db.nodes = {}


@in_virtual_time
async def test_a_buy_in_with_no_answer_is_asked_for_again_and_not_taken_for_refused():
    async with Cluster() as cluster:
        fund, answers = cluster.wallet._fund, iter([BuyInResult(unanswered=True)] * 3)

        class Forgetful(dict):
            def __contains__(self, key):
                return key in self.keys() and not self[key].unanswered

        cluster.wallet._buy_ins = Forgetful()
        cluster.wallet._fund = lambda buy_in: next(answers, None) or fund(buy_in)
        table_id = await new_game(cluster, ["ann"])
        assert (await reading.load(cluster.log, table_id)).seats[1].stack == 100
        assert (cluster.wallet.balances["ann"], next(answers, None)) == (0, None)


@pytest.mark.parametrize(("reason", "halts"), [(Reason.UNAVAILABLE, 0), (Reason.INTERNAL, 1)])
@in_virtual_time
async def test_a_settlement_halts_its_table_only_if_it_was_refused(reason, halts):
    async with Cluster() as cluster:
        stuck, sound = await new_game(cluster), await new_game(cluster)
        settle, error = cluster.wallet.settle, Refusal(reason, "no").to_error()

        async def settle_but_one(settlements):
            results = iter(await settle([s for s in settlements if s.table_id != stuck]))
            failed = SettlementResult(error=error)
            return [failed if s.table_id == stuck else next(results) for s in settlements]

        cluster.wallet.settle = settle_but_one
        await asyncio.gather(fold(cluster, stuck), fold(cluster, sound))
        await asyncio.sleep(5)
        assert dict(cluster.wallet.settled_through) == {sound: 1}
        status = (await reading.load(cluster.log, stuck)).status
        assert status == (game.TABLE_STATUS_HALTED if halts else game.TABLE_STATUS_OPEN)


@in_virtual_time
async def test_a_watch_ends_when_its_table_is_paid_out():
    async with Cluster() as cluster:
        rows = cluster.db.tables[table_id := await new_game(cluster)]
        ended = asyncio.Queue()
        watch(cluster, "a", table_id, "ann", ended.put_nowait)
        await asyncio.sleep(1)
        rows.paid_out = rows.closed = True
        rows.epoch, rows.node, rows.retry_at = rows.epoch + 1, None, float("inf")
        assert (await ended.get()).reason is Reason.TABLE_CLOSED
        with refused(Reason.TABLE_CLOSED, "paid its players"):
            await ask(cluster, "cy", pb.SitRequest, table_id, buy_in=100)


@in_virtual_time
async def test_a_node_that_only_relays_asks_for_and_holds_only_its_own_clients_cards():
    async with Cluster(nodes="ab") as cluster:
        table_id = await new_game(cluster, ("ann", "bob", "cy"))
        (other,) = set("ab") - {cluster.db.tables[table_id].node}
        watches = [watch(cluster, other, table_id, player) for player in ("ann", "bob", None)]
        while (await reading.load(cluster.log, table_id)).lineup.seats != (1, 2, 3):
            await fold(cluster, table_id)
        await asyncio.sleep(1)
        hand, feeds = (
            (await reading.load(cluster.log, table_id)).hand,
            cluster.processes[other].feeds,
        )

        def held():
            return [p for p in ("ann", "bob", "cy") if feeds.cards(table_id).known(hand, p)]

        asked = [s.hole_cards.player_ids for s in cluster.dealer.steps if s.HasField("hole_cards")]
        assert asked
        assert all(players == ["ann", "bob"] for players in asked)
        assert held() == ["ann", "bob"]
        feeds.unwatch(watches[0])
        assert held() == ["bob"]


@pytest.mark.parametrize(("refusal", "trouble"), [(None, True), (Reason.INTERNAL, False)])
@in_virtual_time
async def test_cards_held_up_are_the_nodes_trouble_unless_one_table_is_refused(refusal, trouble):
    async with Cluster(nodes="ab") as cluster:
        table_id = await new_game(cluster)
        await asyncio.sleep(1)
        (other,) = set("ab") - {cluster.db.tables[table_id].node}
        process = cluster.processes[other]

        async def held_up(*_):
            await asyncio.sleep(0.5 if refusal else 60)
            raise Refusal(refusal or Reason.UNAVAILABLE, "no")

        process.feeds._deals.hole_cards = held_up  # The dealer's probe still answers.
        watch(cluster, other, table_id, "ann", lambda _: None)
        await asyncio.sleep(0.1)
        await process.node.heartbeat.check_reach(1)
        assert await process.ports.leases.trouble_within(1) is trouble


@in_virtual_time
async def test_a_retry_that_waits_for_the_archive_holds_up_nothing_and_keeps_its_id():
    async with Cluster(nodes=()) as cluster:
        found, fetched = cluster.log.answers, asyncio.Event()

        async def answers(wanted):
            return [each._replace(found={}, packed=set(each.found)) for each in await found(wanted)]

        async def packed_answer(table_id, key, _):
            await fetched.wait()
            return cluster.db.tables[table_id].answers[key]

        cluster.log.answers, cluster.log.packed_answer = answers, packed_answer
        await cluster.start("a")
        table_id, node = await new_game(cluster), cluster.processes["a"].node

        def sit_out(back):
            asked = pb.SitOutRequest(request_id="once", table_id=table_id, come_back=back)
            return node.ask(Request.of("ann", asked))

        first = await sit_out(True)
        misuse = asyncio.create_task(sit_out(False))
        await asyncio.sleep(60)
        await fold(cluster, table_id)
        with pytest.raises(Refusal, match="another request with that id is open"):
            await sit_out(True)
        fetched.set()
        with pytest.raises(Refusal, match="used for a different request"):
            await misuse
        assert await sit_out(True) == first
