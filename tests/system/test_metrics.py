"""The series of a stack that begins with nothing played. These tests run in order."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from greekholdem.internal.v1.table_storage_pb2 import Snapshot
from greekholdem.stack.local import throwaway_stack
from greekholdem.stack.supervisor import Supervised
from greekholdem.v1 import game_pb2 as game
from tests.support.production import program
from tests.support.room import PlayStream, enter
from tests.support.servers import free_port
from tests.support.stack import eventually, frozen, stopped

ROOT = Path(__file__).parents[2]
NODES = ("table-1", "table-2")
LABELS = {"le", "method", "code", "dependency", "currency", "kind", "reason", "path", "status"}
LABELS |= {"blamed", "voided", "operator", "call", "outcome", "what", "signal", "cards"}


@pytest.fixture(scope="module")
async def room():
    settings = {
        "table": {"GREEKHOLDEM_LEASE_S": "2"},
        "settlement": {"GREEKHOLDEM_RECONCILE_EVERY_S": "1"},
    }
    async with throwaway_stack(2, settings) as stack, enter(stack) as entered:
        yield entered


def services(room):
    return [name for name, each in room.stack.processes.items() if each.program.metrics_url]


async def samples(room, processes):
    return [
        sample
        for process in processes
        for family in text_string_to_metric_families(await room.metrics_text(process))
        for sample in family.samples
        if sample.name.startswith("greekholdem_") and not sample.name.endswith("_created")
    ]


async def total(room, name, processes=NODES):
    found = [s.value for s in await samples(room, processes) if s.name == f"greekholdem_{name}"]
    assert found, name
    return sum(found)


async def reaches(room, name, value, processes=NODES):
    async def reached():
        return await total(room, name, processes) == value

    await eventually(reached, 200)  # A reconciliation rests twenty times as long as it took.


async def test_every_series_that_a_chart_or_an_alert_reads_exists_from_the_start(room):
    files = [ROOT / "deploy/prometheus/alerts.yml", *ROOT.glob("deploy/grafana/dashboards/*")]
    read = {name for file in files for name in re.findall(r"greekholdem_\w+", file.read_text())}
    first = await samples(room, services(room))
    assert read - {sample.name for sample in first} == {
        "greekholdem_rake_minor_units_total",  # These two wait for a currency,
        "greekholdem_jackpot_drop_minor_units_total",
        "greekholdem_certificate_expiry_timestamp_seconds",  # and this one for TLS.
    }
    moved = {sample.name for sample in first if sample.value and sample.name in read}
    assert moved <= {
        "greekholdem_dependency_up",
        "greekholdem_integrity_behind_seconds",  # The first scan may be under way.
        "greekholdem_ledger_reconciled_timestamp_seconds",
        "greekholdem_ledger_full_pass_timestamp_seconds",
        "greekholdem_rpc_seconds_bucket",
        "greekholdem_rpcs_total",
    }
    latency = {"method": "TableService/Act"}
    assert await room.metric("table-1", "greekholdem_rpc_seconds_count", **latency) == 0


async def test_a_hand_is_counted_once_with_its_rake_and_latency(room):
    table = await room.game(small_blind=50, buy_in=1000, rake_bps=500)
    assert await total(room, "rake_minor_units_total") == 0
    await reaches(room, "seated_players", 2)
    await table.check_down()
    await reaches(room, "hands_total", 1)
    assert await total(room, "rake_minor_units_total") == 10
    assert await total(room, "actions_total") == await total(room, "action_seconds_count") == 8
    assert await total(room, "action_seconds_sum") > 0

    await table.call("VoidHand", table.admin, hand=(await table.turn()).hand, reason="a test")
    await reaches(room, "voided_hands_total", 1)
    assert await total(room, "hands_total") == 1
    await table.close()
    await reaches(room, "seated_players", 0)


async def test_a_stream_is_counted_with_its_lag(room):
    table = await room.game()
    before = await total(room, "stream_lag_seconds_count")
    stream = PlayStream(room, table.players[1].token)
    await stream.ask(watch={"table_id": table.id})
    assert await total(room, "stream_lag_seconds_count") > before
    await reaches(room, "streams", 1)
    stream.call.cancel()
    await reaches(room, "streams", 0)
    await table.close()


async def test_no_label_can_name_a_player_a_table_or_a_hand(room):
    found = await samples(room, services(room))
    assert {label for sample in found for label in sample.labels} <= LABELS
    values = {value for s in found for label, value in s.labels.items() if label != "le"}
    assert [value for value in values if not re.fullmatch("[A-Za-z_/]+|[1-5]xx", value)] == []


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not on PATH")
async def test_names_follow_the_convention(room):
    for process in services(room):
        text = await room.metrics_text(process)
        await program("promtool", "check", "metrics", stdin=text.encode())


async def test_scheduled_reconciliation_reports_a_difference_until_it_is_fixed(room):
    table = await room.game()
    async with room.database("table") as db:
        kept = await db.fetchval("SELECT snapshot FROM snapshots WHERE table_id = $1", table.id)
        changed = Snapshot.FromString(kept)
        changed.seats.add(seat=6, player_id="nobody", sitting=99, stack=500)
        changed.ClearField("checksum")  # Or the table would be rebuilt from its log.
        plant = "UPDATE snapshots SET snapshot = $2 WHERE table_id = $1"
        await db.execute(plant, table.id, changed.SerializeToString())
        await reaches(room, "ledger_difference_minor_units", 500, ["settlement"])
        assert await total(room, "ledger_problems", ["settlement"]) == 1
        await db.execute(plant, table.id, kept)
    await reaches(room, "ledger_difference_minor_units", 0, ["settlement"])
    await table.close()


async def test_two_settlement_processes_count_each_entry_once_and_see_one_backlog(room):
    stack, both = room.stack, ["settlement", "second"]
    with free_port() as port, free_port() as metrics:
        ports = {**stack._wiring.ports, "second": port, "second metrics": metrics}
        second = replace(stack._wiring, ports=ports).program("second", "settlement", {})
        async with Supervised(second, stack.data_dir / "logs") as stack.processes["second"]:
            await reaches(room, "outbox_entries", 0, both)
            before = await total(room, "settlements_total", both)
            table = await room.game()
            async with frozen(stack, "wallet"):
                for _ in range(3):
                    await table.act(game.MOVE_FOLD)
                for process in both:
                    await reaches(room, "outbox_entries", 3, [process])
            await table.close()
            await reaches(room, "outbox_entries", 0, both)
            entries = (await table.facts("player_left"))[-1].settlement
            await reaches(room, "settlements_total", before + entries, both)
    del stack.processes["second"]


async def test_waiting_for_the_dealer_is_a_stall_and_waiting_for_a_player_is_not(room):
    thinking, dealing = await room.game(), await room.game()
    async with stopped(room.stack, "dealer", gracefully=False):
        await dealing.act(game.MOVE_FOLD)
        assert await total(room, "tables_stalled") == 0
        await reaches(room, "tables_stalled", 1)
    await reaches(room, "tables_stalled", 0)
    await thinking.close()
    await dealing.close()


async def test_a_table_is_ownerless_until_another_node_takes_it_over(room):
    table = await room.game()
    async with room.database("table") as db:
        address = await db.fetchval("SELECT node FROM leases WHERE table_id = $1", table.id)
    owner, other = sorted(NODES, key=lambda n: room.stack.processes[n].program.address != address)
    async with stopped(room.stack, other):
        room.stack.processes[owner].kill()
        await reaches(room, "tables_ownerless", 1, ["settlement"])
    await reaches(room, "failovers_total", 1, [other])
    await reaches(room, "tables_ownerless", 0, ["settlement"])
