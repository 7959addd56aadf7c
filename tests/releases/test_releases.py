"""Whatever a release has stored, this version opens, resumes and verifies."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from google.protobuf.json_format import ParseDict

from greekholdem.runtime.auth.roles import Role
from greekholdem.v1.dealing_pb2 import HoleCards
from greekholdem.v1.game_pb2 import TableState
from tests.releases.commands import offered
from tests.releases.stored_room import restored
from tests.support.commands import GREEKHOLDEM, run
from tests.support.hands import audit, client_for, command, verify
from tests.support.room import Player, Table

SAMPLES = sorted(file.parent for file in Path(__file__).parent.glob("*/expected.json"))


@pytest.fixture(scope="module", params=SAMPLES, ids=lambda sample: sample.name)
def sample(request):
    return request.param


@pytest.fixture(scope="module")
async def stack(sample, postgres, tmp_path_factory):
    async with restored(sample, postgres, tmp_path_factory.mktemp("old")) as started:
        yield started


def test_there_is_a_sample():
    assert SAMPLES


def test_its_commands_and_flags_are_all_there(sample):
    assert set((sample / "commands.txt").read_text().splitlines()) <= set(offered())


async def test_its_receipts_are_fair(sample):
    key = sample / "data/keys/dealer/dealer.public.pem"
    ended = await run(*GREEKHOLDEM, "verify", sample / "receipts", "--key", key)
    assert (ended.code, ended.out.count(" fair: ")) == (0, len(list(sample.glob("receipts/*"))))


async def test_its_money_and_its_players_choices_are_as_they_were(stack):
    async with (
        client_for(stack, Role.CASHIER) as cashier,
        client_for(stack, Role.PLAYER, "ann") as ann,
        client_for(stack, Role.FINANCE, "another") as finance,
        client_for(stack, Role.ADMIN) as admin,
    ):
        await cashier.wallet.deposit("ann", "EUR", 5000, key="deposit-1")  # a late retry
        balance = await ann.wallet.balance("EUR")
        assert (balance.available, balance.held) == (3000, 2000)
        await cashier.wallet.cashier.cancel("withdrawal-1")
        await finance.wallet.accounting.approve_adjustment("goodwill-1")
        assert (await ann.wallet.balance("EUR")).available == 5070
        assert await ann.names.of(["ann"]) == {"ann": "Άννα"}
        protection = await ann.wallet.protection.get()
        assert ([limit.amount for limit in protection.limits], protection.barred) == ([900], True)
        assert [each.template_id async for each in admin.lobby.templates()] == ["micro"]


async def test_its_changes_to_protection_are_in_the_feed(stack):
    async with client_for(stack, Role.AUDITOR) as auditor:
        limit, exclusion = [change async for change in auditor.wallet.protection.changes()]
    assert (limit.player_id, limit.changed_by, limit.limit.amount) == ("ann", "ann", 900)
    assert (exclusion.excluded_until_ms, exclusion.previous_position) == (2**63 - 1, limit.position)


async def test_its_hand_goes_on_and_the_whole_history_is_sound(sample, stack, room, tmp_path):
    expected = SimpleNamespace(**json.loads((sample / "expected.json").read_text("utf-8")))
    table = Table(room, expected.table_id)
    for seat, was in expected.seats.items():
        table.players[int(seat)] = player = Player(room, was["player_id"])
        assert (await table.view(player)).hole_cards == ParseDict(was["cards"], HoleCards())
    then, now = ParseDict(expected.state, TableState()), await table.state()
    for state in then, now:
        state.seq = state.turn.deadline_ms = 0  # The player to act has a fresh clock.
    assert now == then

    act = expected.last_act
    assert (await table.call("Act", table.players[act["seat"]], **act["fields"])).seq == act["seq"]
    await table.call("CloseTable", table.admin)
    await table.check_down()
    await player.settled()
    assert await Player(room, expected.leaver).settled() == 10_000
    async with client_for(stack, Role.PLAYER, player.id) as client:
        receipt = await client.history.receipt(table.id, then.hand)
    assert await verify(stack, tmp_path, receipt) == ["ok consistent"]
    books = await room.reconcile()
    assert (books.difference, list(books.problems)) == (0, [])
    report = await audit(stack, "--checkpoint", sample / "checkpoint.json")
    assert (report["problems"], report["voided"], report["burned"] >= 1) == ([], 1, True)

    await table.settled()
    log = await table.log()
    archived = await command(stack, "archive", "--before=2200-01-01", f"--to={tmp_path}", "--json")
    assert json.loads(archived.out)["hands"] == report["hands"] + report["voided"]
    assert (await table.call("Act", table.players[act["seat"]], **act["fields"])).seq == act["seq"]
    assert await table.log() == log
    assert not (await room.reconcile()).problems
    again = await audit(stack, "--checkpoint", sample / "checkpoint.json")
    assert (again["problems"], again["seats"]) == ([], report["seats"])
