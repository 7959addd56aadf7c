"""`greekholdem bots` and `reconcile`, and the house bots."""

import asyncio
import json
import signal

import asyncpg
import pytest

from greekholdem.client.bots import Plan, bot, house_bots, play, run_house_bots
from greekholdem.runtime.auth.roles import Role
from greekholdem.v1.game_pb2 import TABLE_STATUS_CLOSED
from tests.support.commands import GREEKHOLDEM, ended, run, run_unforked, started
from tests.support.hands import venue_of
from tests.support.stack import eventually, kill

FIELDS = {
    *("hands", "actions", "showdowns", "voided", "receipts_verified", "receipts_failed"),
    *("deposited", "final_balances", "rake", "jackpot", "longest_stall_s"),
}


@pytest.fixture
def venue(stack):
    return venue_of(stack)


@pytest.fixture
async def admin(venue):
    async with venue.client(Role.ADMIN, 60) as client:
        yield client


async def open_tables(admin, prefix):
    return [table async for table in admin.tables() if table.config.name.startswith(prefix)]


@pytest.mark.parametrize(
    ("structure", "players"), [("classic", 10), ("limit", 6), ("pot-limit", 2), ("no-limit", 9)]
)
async def test_the_tally_is_what_the_tables_logged_and_it_adds_up(venue, admin, structure, players):
    before = {table.table_id async for table in admin.tables(include_closed=True)}
    tally = await play(venue, Plan(3, players, 60, structure, rake_bps=300))
    tables = [t async for t in admin.tables(include_closed=True) if t.table_id not in before]
    assert [table.status for table in tables] == [TABLE_STATUS_CLOSED] * 3
    log = [event for table in tables async for event in admin.log(table.table_id)]
    assert tally.hands == sum(event.HasField("hand_ended") for event in log) >= 60
    assert tally.actions == sum(event.HasField("player_acted") for event in log)
    assert tally.rebuys == sum(event.HasField("chips_added") for event in log) - 3 * players
    assert not any(event.HasField("seal_burned") for event in log)
    assert tally.deposited - tally.final_balances == tally.rake > 0
    if structure == "no-limit":
        assert tally.side_pots
        assert tally.rebuys


async def test_a_bot_whose_wallet_runs_dry_deposits_more(venue, monkeypatch):
    monkeypatch.setattr(bot, "BANKROLL_BUY_INS", 1)
    first_deposits = (await play(venue, Plan(1, 10, 1, "no-limit"))).deposited
    tally = await play(venue, Plan(1, 10, 60, "no-limit"))
    assert tally.deposited > first_deposits
    assert tally.unaccounted == 0


async def test_bots_ride_out_the_death_of_each_service(venue, stack):
    hands = [0]
    playing = asyncio.create_task(play(venue, Plan(2, 4, 150), hands.append))
    for name in ("dealer", "table-1", "wallet"):
        played = hands[-1]
        await eventually(lambda played=played: hands[-1] > played or playing.done())
        assert hands[-1] < 150
        assert not playing.done()
        await kill(stack, name)
    tally = await playing
    assert (tally.unaccounted, tally.voided) == (0, 0)


async def test_the_commands_print_json_for_a_remote_stack(stack):
    running = stack.running
    table = ("--table-address", running.table_addresses[0])
    wallet = ("--wallet-address", running.wallet_addresses[0])
    key = ("--issuer-key", stack.data_dir / "keys/issuer.pem")
    result = await run_unforked(*GREEKHOLDEM, "bots", *table, *wallet, *key, "--hands", 5, "--json")
    assert (result.code, result.err) == (0, "")
    figures = json.loads(result.out)
    assert figures.keys() >= FIELDS
    assert figures["deposited"] == figures["final_balances"] > 0

    token = {"GREEKHOLDEM_TOKEN": running.issuer.token("fay", Role.FINANCE)}
    result = await run(*GREEKHOLDEM, "reconcile", *table, "--json", env=token)
    books = json.loads(result.out)
    assert (result.code, books["difference"], books["problems"]) == (0, 0, [])


async def test_reconcile_exits_1_when_a_balance_is_wrong(stack, venue):
    async with venue.client(Role.CASHIER, 60) as cashier:
        await cashier.wallet.deposit("tampered", "EUR", 10, key="tampered")
    change = "UPDATE wallet.accounts SET balance = balance + $1 WHERE owner = 'tampered'"
    database = await asyncpg.connect(stack.running.database_urls["wallet"])
    await database.execute(change, 7)
    try:
        result = await run(*GREEKHOLDEM, "reconcile", "--data", stack.data_dir)
    finally:
        await database.execute(change, -7)
        await database.close()
    assert result.code == 1
    assert "do not balance" in result.out


async def test_ctrl_c_cashes_the_bots_out(stack, admin):
    async def playing():
        tables = await open_tables(admin, "Bots")
        return tables and (await admin.table(tables[0].table_id)).hand > 1

    flags = ("--data", stack.data_dir, "--hands", 10**9)
    async with started(*GREEKHOLDEM, "bots", *flags) as process:
        await eventually(playing)
        process.send_signal(signal.SIGINT)
        result = await ended(process)
    assert result.code == 130
    assert "Traceback" not in result.err
    assert not await open_tables(admin, "Bots")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("bots", "--data"),
        ("bots --data room --players 11", "--players"),
        ("bots --data room --table-address 127.0.0.1:1", "not both"),
        ("bots --data room --entrants 9", "needs --tournament"),
        ("bots --data room --tournament missing.toml", "missing.toml"),
        ("bots --data room --tournament missing.toml --hands 5", "--hands"),
        ("tournaments cancel t --table-address 127.0.0.1:1 --token x --reason rain", "--pay-out"),
        ("bots --table-address 127.0.0.1:1", "--issuer-key"),
        ("bots --table-address 127.0.0.1:1 --issuer-key missing.pem", "missing.pem"),
        ("reconcile --table-address nonsense", "host:port"),
        ("reconcile --table-address 127.0.0.1:1", "--token"),
        ("demo --structure stud", "--structure"),
        ("demo --hands 0", "--hands"),
    ],
)
async def test_wrong_usage_is_one_line_and_exit_2(arguments, cause, tmp_path):
    result = await run(*GREEKHOLDEM, *arguments.split(), cwd=tmp_path)
    assert (result.code, result.out) == (2, "")
    (line,) = result.err.splitlines()
    assert cause in line


async def test_house_bots_resume_their_old_seats_and_leave_room(venue, admin, monkeypatch):
    monkeypatch.setattr(house_bots, "THINK_S", (0, 0.01))

    async def keep(count, players):
        """Each table's first buy-ins, after one more hand has ended with that many seated."""
        task = asyncio.create_task(run_house_bots(venue.tables, venue.wallets, venue.issuer, count))

        async def seated():
            assert not task.done(), task.exception()
            tables = await open_tables(admin, "House")
            return sorted(table.players for table in tables) == players and tables

        try:
            tables = await eventually(seated)
            table_id = max(tables, key=lambda table: table.players).table_id
            async for event in admin.log(table_id, (await admin.table(table_id)).seq + 1):
                if event.HasField("hand_ended"):
                    assert not task.done(), task.exception()
                    return {table.table_id for table in tables}
        finally:
            task.cancel()
            await asyncio.wait([task])

    tables = await keep(5, [2, 3])
    assert await keep(5, [2, 3]) == tables
    for table in [await admin.table(table_id) for table_id in tables]:
        names = await admin.names.of(seat.player_id for seat in table.seats.values())
        assert len({name for name in names.values() if "(bot)" in name}) == len(table.seats)
        assert table.config.rake_bps
    assert await keep(2, [0, 2]) == tables
    for table_id in tables:
        await admin.close_table(table_id)
