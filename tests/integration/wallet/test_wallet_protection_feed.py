"""The feed of protection changes, and its replay into a wallet that has lost some of them."""

import asyncio
import json
from contextlib import aclosing

import pytest

from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason
from greekholdem.v1 import protection_pb2 as pb
from greekholdem.v1.protection_pb2_grpc import ProtectionServiceStub
from greekholdem.wallet.protection.rules import DAY_MS, HOUR_MS
from tests.support.commands import GREEKHOLDEM, run
from tests.support.production import postgres_programs, program
from tests.support.services import ISSUER, as_role, refused
from tests.support.wallet_driver import attempt, running_wallet, unique

START_MS = 1_900_000_000_000
PRESENT, APPLIED = pb.REPLAY_OUTCOME_PRESENT, pb.REPLAY_OUTCOME_APPLIED
KEPT_STRICTER = pb.REPLAY_OUTCOME_KEPT_STRICTER


@pytest.fixture(scope="module")
async def wallets(tmp_path_factory, new_database, redis_url, postgres):
    """A wallet, and one restored from its backup. That one takes only registered players."""
    folder, tools = tmp_path_factory.mktemp("restored"), await postgres_programs(postgres)
    async with running_wallet(folder, await new_database(), redis_url) as lost:
        await program(tools / "pg_dump", "-Fc", "-f", folder / "dump", lost.database_url)
        url = await new_database()
        await program(tools / "pg_restore", "--no-owner", "-d", url, folder / "dump")
        async with running_wallet(folder, url, redis_url, registered_players_only=True) as restored:
            yield lost, restored


@pytest.fixture
async def lost(wallets):
    await wallets[0].set_clock(START_MS)
    return wallets[0]


@pytest.fixture
async def restored(wallets):
    await wallets[1].set_clock(START_MS + 2 * HOUR_MS)
    return wallets[1]


def staff(wallet):
    return wallet.sdk(Role.ADMIN, "ada").protection


async def changes_of(wallet, player):
    feed = wallet.sdk(Role.AUDITOR).protection.changes()
    return [change async for change in feed if change.player_id == player]


async def replay(wallet, changes, **options):
    results = await staff(wallet).replay(changes, "restore", **options)
    return [each.outcome or Reason(each.error.reason) for each in results]


async def staff_log(wallet, player):
    return [line async for line in wallet.sdk(Role.AUDITOR).accounting.staff_log(target=player)]


async def test_every_kind_of_change_comes_back_with_its_own_times_and_only_once(lost, restored):
    own = lost.sdk(Role.PLAYER, ann := unique()).protection
    await own.set_limit("loss", "day", "EUR", 100)
    await own.set_limit("loss", "day", "EUR", 900)
    await own.set_limit("deposit", "week", "GBP", 0)
    await own.set_limit("deposit", "week", "GBP", None)
    await own.time_out(HOUR_MS)
    await own.set_reality_check(HOUR_MS)
    await staff(lost).suspend(ann, "a check")
    await staff(lost).lift_suspension(ann, "passed")
    await staff(lost).freeze(ann, "case 7")
    before = await own.self_exclude(30 * DAY_MS)
    kept = await changes_of(lost, ann)

    assert await replay(restored, kept, dry_run=True) == [pb.REPLAY_OUTCOME_MISSING] * 10
    assert await replay(restored, kept) == [APPLIED] * 10
    assert await replay(restored, kept) == [PRESENT] * 10
    assert await staff(restored).get(ann) == before
    assert before.limits[0].changes_at_ms == START_MS + DAY_MS
    assert (await restored.standings(ann)).standings[0].barred_until_ms == START_MS + 30 * DAY_MS

    last, *others = await staff_log(restored, ann)
    assert (last.staff_id, last.reason, len(others)) == ("ada", "restore", 9)
    assert last.details == f"SelfExclude by {ann} at 2030-03-17T17:46:40Z: for 30 d"
    again = await changes_of(restored, ann)
    assert [(c.signature, c.replayed_by) for c in again] == [(c.signature, "ada") for c in kept]
    assert again[0].position > kept[-1].position  # So the old feed's reader misses nothing.


async def test_an_increase_that_was_cancelled_in_time_never_takes_effect(lost, restored):
    own = lost.sdk(Role.PLAYER, ann := unique()).protection
    for amount in 100, 900, 100:
        await own.set_limit("loss", "day", "EUR", amount)
    await own.set_limit("loss", "day", "EUR", 500)
    await lost.set_clock(START_MS + 20 * HOUR_MS)
    await own.set_limit("loss", "day", "EUR", 400)
    await restored.set_clock(START_MS + 30 * HOUR_MS)
    await replay(restored, await changes_of(lost, ann))
    (limit,) = (await staff(restored).get(ann)).limits
    assert (limit.amount, limit.next_amount) == (100, 400)
    assert limit.changes_at_ms == START_MS + 44 * HOUR_MS


async def test_what_was_tightened_since_the_restore_stays_so(lost, restored):
    await restored.sdk(Role.CASHIER).register_player(ann := unique())
    await staff(lost).suspend(ann, "a check")
    await staff(lost).lift_suspension(ann, "passed")
    await staff(lost).set_limit("loss", "day", "EUR", 500, ann, "asked")
    await staff(restored).suspend(ann, "another check")
    before = await staff(restored).set_limit("loss", "day", "EUR", 50, ann, "asked")
    kept = await changes_of(lost, ann)
    assert await replay(restored, kept) == [APPLIED, KEPT_STRICTER, KEPT_STRICTER]
    assert await staff(restored).get(ann) == before
    assert (await staff_log(restored, ann))[0].details.endswith("a day; the stricter stands")
    await staff(restored).lift_suspension(ann, "passed")
    assert await replay(restored, kept) == [PRESENT] * 3


async def test_a_position_or_a_request_id_that_is_used_again_hides_no_change(lost, restored):
    own = as_role(Role.PLAYER, ann := unique())
    exclusion = pb.SelfExcludeRequest(request_id="1", permanent=True)
    await ProtectionServiceStub(lost.channel).SelfExclude(exclusion, metadata=own)
    other = pb.SetRealityCheckRequest(request_id="1", interval_ms=HOUR_MS)
    await ProtectionServiceStub(restored.channel).SetRealityCheck(other, metadata=own)
    (kept,), (since,) = await changes_of(lost, ann), await changes_of(restored, ann)
    kept.position = since.position
    assert await replay(restored, [kept, kept]) == [APPLIED, PRESENT]
    assert (await staff(restored).get(ann)).barred
    assert (await changes_of(restored, ann))[1].signature == kept.signature


async def test_a_backdated_increase_is_refused_and_tighten_only_loosens_nothing(lost, restored):
    own = lost.sdk(Role.PLAYER, ann := unique()).protection
    await own.set_limit("loss", "day", "EUR", 100)
    await own.set_limit("loss", "day", "EUR", 900)
    first, increase = await changes_of(lost, ann)
    increase.time_ms -= DAY_MS
    assert await replay(restored, [increase]) == [Reason.INVALID_FIELD]
    increase.time_ms += 3 * DAY_MS
    assert await replay(restored, [increase], tighten_only=True) == [Reason.INVALID_FIELD]
    increase.time_ms -= 3 * DAY_MS
    first.signature = b""
    assert await replay(restored, [first, increase], tighten_only=True) == [APPLIED, KEPT_STRICTER]
    assert (await staff(restored).get(ann)).limits[0].changes_at_ms == 0
    assert await replay(restored, await changes_of(lost, ann)) == [PRESENT, APPLIED]


async def test_a_replay_needs_a_reason_and_changes_that_could_have_been_made(lost, restored):
    await lost.sdk(Role.PLAYER, ann := unique()).protection.time_out(HOUR_MS)
    (kept,) = await changes_of(lost, ann)
    with refused(Reason.INVALID_FIELD, "reason"):
        await staff(restored).replay([kept], " ")
    kept.time_out_until_ms += 42 * DAY_MS
    with refused(Reason.INVALID_FIELD, f"change {kept.position}: a time-out must be"):
        await replay(restored, [kept], tighten_only=True)
    assert await changes_of(restored, ann) == []


async def test_a_damaged_player_holds_up_nobody_elses_replay(lost, restored):
    ann, bob, kept = unique(), unique(), []
    for player in ann, bob:
        await lost.sdk(Role.PLAYER, player).protection.self_exclude(permanent=True)
        kept += await changes_of(lost, player)
    async with restored.sql() as sql:
        await sql.execute("INSERT INTO players (player_id, limits) VALUES ($1, '[1]')", ann)
    assert await replay(restored, kept) == [Reason.INTERNAL, APPLIED]


async def test_a_follower_gets_other_wallets_changes_and_the_first_releases(wallet, twin):
    protection, ann = wallet.sdk(Role.AUDITOR).protection, unique()
    after = max([0, *[change.position async for change in protection.changes()]])
    async with aclosing(protection.changes(after, follow=True)) as feed:
        waiting = asyncio.ensure_future(anext(feed))
        async with wallet.sql() as sql:  # as a wallet of the first release stores it
            asked = f"SetSuspension\t{ann}\tsuspended"
            await sql.execute("INSERT INTO requests VALUES ('sue', $1, $2)", unique(), asked)
        await twin.sdk(Role.PLAYER, ann).protection.time_out(HOUR_MS)
        first, second = await waiting, await anext(feed)
    assert (first.previous_position, first.changed_by, first.suspended) == (after, "sue", True)
    assert (second.previous_position, second.next_position) == (first.position, 0)
    assert await attempt(anext(protection.changes(second.position + 1))) is Reason.INVALID_FIELD


async def test_the_commands_keep_a_copy_and_replay_only_a_whole_one(lost, restored, tmp_path):
    async def command(wallet, *words):
        where = "--wallet-address", wallet.address, "--token", ISSUER.token("ada", Role.ADMIN)
        return await run(*GREEKHOLDEM, "protection", *words, *where, cwd=tmp_path)

    await staff(lost).suspend(ann := unique(), "a check")
    (start,) = await changes_of(lost, ann)
    await command(lost, "changes", "--append-to", "kept", "--after", start.previous_position)
    await staff(lost).lift_suspension(ann, "passed")
    await staff(lost).self_exclude(0, ann, "asked", permanent=True)
    await command(lost, "changes", "--append-to", "kept")
    assert (tmp_path / "kept").stat().st_mode & 0o077 == 0
    lines = (tmp_path / "kept").read_text().splitlines(keepends=True)
    assert [json.loads(line).get("suspended") for line in lines] == [True, False, None]

    (tmp_path / "cut").write_text("".join(lines)[:-9])
    ended = await command(restored, "replay", "cut", "--reason", "restore")
    assert ended.code == 1
    assert ended.err.startswith("greekholdem: cut, line 3 is cut short or damaged (the first of")
    assert await changes_of(restored, ann) == []

    ended = await command(
        restored, "replay", "cut", "--reason", "restore", "--tighten-only", "--json"
    )
    report = json.loads(ended.out)
    assert [each["outcome"] for each in report["changes"]] == ["applied", "kept_stricter"]
    assert "the change after cut, line 2 is missing" in report["problems"]

    (tmp_path / "all").write_text((await command(lost, "changes")).out)
    ended = await command(restored, "replay", "all", "--dry-run")
    assert (ended.code, "excluded for good" in ended.out) == (0, True)
    assert (await staff(restored).get(ann)).suspended


async def test_a_copy_may_begin_wherever_the_wallet_has_what_came_before(lost, tmp_path):
    for _ in range(2):
        await staff(lost).freeze(ann := unique(), "case 7")
    (last,) = await changes_of(lost, ann)
    where = "--wallet-address", lost.address, "--token", ISSUER.token("ada", Role.ADMIN)
    start = "--after", last.previous_position
    await run(
        *GREEKHOLDEM, "protection", "changes", "--append-to", tmp_path / "kept", *start, *where
    )
    ended = await run(*GREEKHOLDEM, "protection", "replay", tmp_path / "kept", "--dry-run", *where)
    assert (ended.code, ended.out.splitlines()[0]) == (0, "Already there: 1.")
