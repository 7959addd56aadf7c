"""Tournaments through the SDK and the command line."""

import asyncio
import contextlib
import json
import time

import pytest

from greekholdem.client import Reason, Refusal, TournamentConfig
from greekholdem.client.bots import run_house_sit_and_go
from greekholdem.client.bots.house_sit_and_go import TEMPLATE_ID
from greekholdem.runtime.concurrency.tasks import stop, together
from greekholdem.v1 import tournament_pb2 as pb
from greekholdem.v1 import tournament_terms_pb2 as terms
from tests.support.commands import GREEKHOLDEM, run
from tests.support.hands import venue_of
from tests.support.manual import ROOT
from tests.support.sdk_room import BANKROLL, SdkRoom
from tests.support.stack import eventually

TERMS = {
    "currency": "EUR",
    "structure": "no-limit",
    "seats": 3,
    "buy_in": 1000,
    "fee": 100,
    "starting_stack": 200,
    "hand_pause_ms": 0,
    "action_timeout_ms": 60_000,
    "reveal_timeout_ms": 30_000,
}
LEVELS = [{"small_blind": 25, "duration_ms": 600_000}]


@pytest.fixture
async def room(stack):
    async with contextlib.AsyncExitStack() as exits:
        yield SdkRoom(stack, exits)


@pytest.fixture
def file(tmp_path):
    def write(more="", **changes):
        lines = [f"{key} = {json.dumps(value)}" for key, value in (TERMS | changes).items()]
        levels = "[[levels]]\nsmall_blind = 25\nduration_ms = 600000\n"
        (path := tmp_path / "terms.toml").write_text("\n".join([*lines, more, levels]))
        return path

    return write


async def command(stack, *words):
    return await run(*GREEKHOLDEM, *words, "--data", stack.data_dir)


async def create(room, **changes):
    config = TournamentConfig(**TERMS | {"levels": LEVELS} | changes)
    return (await room.admin.tournaments.create(config)).tournament_id


async def settled(room, name):
    return [each async for each in room.admin.tournaments.watch(name)][-1]


async def shove(turn):
    await (turn.raise_to(turn.max_raise_to) if turn.can_raise else turn.call())


async def play_out(entry, move=shove):
    async for turn in entry.turns():
        await move(turn)
    return await entry.result()


async def test_entries_follow_their_players_cut_every_deck_and_end_with_their_prizes(room):
    name, compared = await create(room, max_entrants=8, payouts_bps=[7000, 3000]), []
    players = [await room.player() for _ in range(8)]

    async def compare_and_shove(turn):
        served = await room.admin.table(turn.table.table_id, allow_tournament=True)
        if served.seq == turn.table.seq:
            compared.append(served == turn.table)
        await shove(turn)

    entries = [await player.register(name) for player in players]
    results = await together(*(play_out(entry, compare_and_shove) for entry in entries))
    assert (await settled(room, name)).progress.moves
    assert compared
    assert all(compared)
    assert room.notices == []
    standings = [entry async for entry in room.admin.tournaments.standings(name)]
    assert results == sorted(standings, key=lambda entry: entry.entry)
    assert sum(result.prize for result in results) == 8000
    for player, result in zip(players, results, strict=True):
        assert (await player.wallet.balance("EUR")).available == BANKROLL - 1100 + result.prize
    log = [event async for event in room.admin.tournaments.log(name)]
    assert [event.seq for event in log] == list(range(1, len(log) + 1))
    assert sum(event.tournament_event.HasField("entry_placed") for event in log) == 8
    with pytest.raises(Refusal) as refused:
        await room.admin.table(f"{name}-1")
    assert refused.value.reason is Reason.TABLE_NOT_FOUND


async def test_an_entry_that_comes_to_a_table_too_late_finds_its_player(room):
    name = await create(room, max_entrants=4, starting_stack=10_000, reveal_timeout_ms=100)
    late, *others = [await room.player() for _ in range(4)]
    follow, first = late._follow, []

    async def follow_after_the_player_has_left(table_id, **options):
        async def has_left():
            table = await room.admin.table(table_id, allow_tournament=True)
            return table.hand and not table.seat_of(late.player_id)

        if not first:
            first.append(await follow(table_id, **options))
            first[0].stop()
            await late._presence.ask(sit_out={"request_id": "away", "table_id": table_id})
            await eventually(has_left)
        return await follow(table_id, **options)

    late._follow = follow_after_the_player_has_left
    entry, *rivals = [await player.register(name) for player in (late, *others)]
    playing = asyncio.ensure_future(together(*map(play_out, rivals)))
    seat = await anext(entry.seats())
    assert seat.table.table_id != first[0].table.table_id
    await seat.come_back()
    assert (await play_out(entry)).place
    await playing


async def test_another_client_takes_up_an_entry_in_mid_hand(room):
    name, player_id = await create(room, max_entrants=2), await room.funded()
    first, second = (room.client("player", token=room.token(player_id)) for _ in range(2))
    with pytest.raises(Refusal, match="no entry"):
        await (await second.player()).resume_entry(name)
    entry = await (await first.player()).register(name)
    rival = asyncio.create_task(play_out(await (await room.player()).register(name)))
    turn = await anext(entry.turns())
    await first.close()
    with pytest.raises(RuntimeError, match="closed"):
        await entry.result()
    entry = await (await second.player()).resume_entry(name)
    again = await anext(entry.turns())
    assert (again.hand, again.cards) == (turn.hand, turn.cards)
    await shove(again)
    assert {(await play_out(entry)).place, (await rival).place} == {1, 2}


async def test_an_entry_ends_with_a_refund_if_it_is_withdrawn_or_cancelled(room):
    name, player = await create(room, max_entrants=3), await room.player()
    withdrawn = await player.register(name)
    await withdrawn.unregister()
    entry = await player.register(name)
    with pytest.raises(Refusal, match="over"):
        await withdrawn.unregister()
    await room.admin.tournaments.cancel(name, "a test", "refund")
    for each in (withdrawn, entry):
        result = await play_out(each)
        assert (result.entry, result.status) == (each.number, pb.ENTRY_STATUS_REFUNDED)
    await settled(room, name)
    assert (await player.wallet.balance("EUR")).available == BANKROLL


async def test_each_of_a_players_entries_gets_its_own_place(room):
    start = {"starts_at_ms": round(1000 * time.time()) + 1500, "late_registration_levels": 1}
    name = await create(room, max_entrants=9, re_entries=1, **start)
    players = await together(*(room.player() for _ in range(3)))
    folder, *entries = await together(*(player.register(name) for player in players))
    gone = asyncio.Event()

    async def play(entry):
        async for turn in entry.turns():
            if not gone.is_set():
                await (turn.fold() if entry is folder else shove(turn))
        gone.set()
        return entry

    playing = [asyncio.create_task(play(entry)) for entry in (folder, *entries)]
    out = await next(asyncio.as_completed(playing))
    again = await players[[folder, *entries].index(out)].register(name)
    await room.admin.tournaments.cancel(name, "a test", "pay-out")
    earlier, later = await out.result(), await again.result()
    assert (earlier.entry, later.entry, later.re_entries) == (out.number, 4, 1)
    assert earlier.place > later.place > 0
    await asyncio.wait(playing)


async def test_the_example_plays_the_house_bots_who_then_fill_the_next(room, stack):
    fast = {"max_entrants": 3, "starting_stack": 200, "hand_pause_ms": 0}
    bots = asyncio.create_task(run_house_sit_and_go(venue_of(stack), think_s=None, **fast))

    async def with_one_seat_left():
        assert not bots.done(), bots.exception()
        listed = [t async for t in room.admin.tournaments.list() if not t.progress.started_at_ms]
        ours = [t for t in listed if t.config.template_id == TEMPLATE_ID]
        return ours and ours[0].progress.entries == 2 and ours[0].tournament_id

    try:
        name, player_id = await eventually(with_one_seat_left), await room.funded()
        address, token = room.running.table_addresses[0], room.token(player_id)
        result = await run(ROOT / "examples/tournament.py", address, token, name)
        entry = (await room.admin.tournaments.entries(name, [player_id]))[player_id]
        assert (result.code, result.err) == (0, "")
        assert result.out == f"{player_id} takes place {entry.place} and wins {entry.prize}\n"
        await settled(room, name)
        following = await eventually(with_one_seat_left)
        await room.admin.tournaments.retire_template(TEMPLATE_ID)
        await room.admin.tournaments.cancel(following, "the test is over", "refund")
    finally:
        await stop(bots)


async def test_bots_play_a_file_and_account_for_the_houses_money_too(stack, file):
    path = file(max_entrants=180, guarantee=15_000, payouts_bps=[5000, 3000, 2000])
    result = await command(stack, "bots", "--tournament", path, "--entrants", 10, "--json")
    assert (result.code, result.err) == (0, "")
    told = json.loads(result.out)
    assert (told["prize_pool"], told["shortfall"], told["fees"]) == (15_000, 5000, 1000)
    assert (told["deposited"], told["final_balances"]) == (11_000, 15_000)
    assert min(told["moves"], told["hands"], told["actions"], told["receipts_verified"]) > 0
    assert len({place["player_id"] for place in told["places"]}) == 10
    assert {key: told["places"][0][key] for key in ("place", "prize")} == {
        "place": 1,
        "prize": 7500,
    }


async def test_staff_create_pause_show_and_cancel_one(room, stack, file):
    async def tournaments(*words):
        result = await command(stack, "tournaments", *words)
        assert (result.code, result.err) == (0, "")
        return result.out

    name = (await tournaments("create", file(max_entrants=2, name="Κυριακή"))).strip()
    entries = [await (await room.player()).register(name) for _ in range(2)]
    await tournaments("pause", name, "--reason", "a test")
    (row,) = [row for row in (await tournaments("list")).splitlines() if name in row]
    assert all(cell in row for cell in ("Κυριακή", "running, paused", "10.00 + 1.00 EUR", "2/2"))
    await tournaments("resume", name, "--reason", "a test")
    assert "all is paid" in await tournaments("cancel", name, "--pay-out", "--reason", "rain")
    shown = json.loads(await tournaments("show", name, "--json"))
    assert shown["progress"]["cancel_payment"] == "CANCEL_PAYMENT_PAY_OUT"
    assert [entry["prize"] for entry in shown["standings"]] == [1000, 1000]
    assert [(await entry.result()).prize for entry in entries] == [1000, 1000]
    assert "rain" in await tournaments("show", name)


async def test_a_template_repeats_its_schedule_until_it_is_retired(room, stack, file):
    schedule = (
        '[schedule]\ntime_zone = "Europe/Athens"\ntimes = [20:30:00]\nregistration_ms = 90000000'
    )
    templates = ("tournaments", "templates")
    assert not (
        await command(stack, *templates, "put", "daily", file(schedule, max_entrants=9))
    ).code

    async def opened():
        return [t async for t in room.admin.tournaments.list() if t.config.template_id == "daily"]

    assert (await eventually(opened))[0].config.starts_at_ms % 3_600_000 == 1_800_000
    assert not (await command(stack, *templates, "retire", "daily")).code
    listed = (await command(stack, *templates, "list")).out
    assert "20:30 Europe/Athens retired" in " ".join(listed.split())
    for each in await opened():
        await room.admin.tournaments.cancel(each.tournament_id, "a test", "refund")
        assert (await settled(room, each.tournament_id)).progress.status == (
            terms.TOURNAMENT_STATUS_CANCELLED
        )


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ("payouts_bps = [5000, 4000]", "payouts_bps must sum to 10000, not 9000"),
        ("starts_at = 1970-01-01T00:00:00Z", "starts_at is in the past"),
        ("[[levels]]\nsmall_blind = 50\nduration_ms = 1", "small_blind of level 2 falls"),
    ],
)
async def test_terms_that_cannot_be_played_are_refused_by_their_field(stack, file, more, cause):
    result = await command(stack, "tournaments", "create", file(more, max_entrants=9))
    assert (result.code, result.out) == (1, "")
    (line,) = result.err.splitlines()
    assert cause in line
