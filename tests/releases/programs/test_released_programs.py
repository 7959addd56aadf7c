"""A release's SDK and commands, against today's servers."""

import asyncio
import json
from contextlib import AsyncExitStack
from datetime import UTC, datetime

import pytest

from greekholdem.client import Client, Reason, Role, write_receipt
from tests.support.played_tournament import play_tournament
from tests.support.production import program
from tests.support.sdk_room import BANKROLL, SdkRoom
from tests.support.servers import free_port
from tests.support.services import refused
from tests.support.stack import eventually

TERMS = {
    "structure": "no-limit",
    "small_blind": 50,
    "max_buy_in": 8000,
    "rake_bps": 500,
    "rake_cap": 300,
    "rake_caps": [{"max_players": 3, "cap": 40}],
    "jackpot": {"pool": "low", "min_players": 2},
    "allow_posting": True,
}
SET_UP = """
import asyncio, dataclasses, pathlib
from greekholdem.client import Client, Role, write_receipt
from greekholdem.stack import RunningStack

stack, notices, players, seats = RunningStack.read(DATA), [], {}, {}
def connect(name, role):
    addresses = {"tables": stack.table_addresses, "wallets": stack.wallet_addresses}
    return Client(**addresses, token=stack.issuer.token(name, role), on_notice=notices.append)
gateway = connect("site", Role.GATEWAY)
watch = await gateway.watch(TABLE)

async def act(number, move, *to):
    await getattr(await anext(seats[number].turns()), move)(*to)

def view(table):
    seats = sorted(table.seats.items())
    return [table.pot, list(table.waiting_list), [dataclasses.asdict(s) for _, s in seats]]
"""


class Game:
    """Every player uses the release's SDK, unless they are among `new_seats`."""

    def __init__(self, room, old, table_id):
        self.room, self.old, self.table_id = room, old, table_id
        self.ids, self.new_seats = {}, {}

    async def join(self, number):
        self.ids[number] = await self.room.funded()
        token = self.room.token(self.ids[number])
        await self.old(f"players[{number}] = await gateway.attach({token!r})")

    async def sit(self, number, buy_in):
        await self.join(number)
        await self.old(
            f"seats[{number}] = await players[{number}].sit(TABLE, {buy_in}, seat={number})"
        )

    async def state(self, condition=lambda table: table.turn):
        async def reached():
            return condition(table := await self.room.admin.table(self.table_id)) and table

        return await eventually(reached)

    async def play(self, moves):
        """Such as "call, raise_to 300, fold". Afterwards the old view is the server's state."""
        for move, *to in map(str.split, moves.split(",")):
            number = (await self.state()).turn.seat
            if seat := self.new_seats.get(number):
                await getattr(await anext(seat.turns()), move)(*map(int, to))
            else:
                await self.old(f"await act({number}, {move!r}, {', '.join(to)})")
        await self.agrees()

    async def agrees(self):
        table = await self.state()

        async def caught_up():
            return await self.old(f"watch.table.seq >= {table.seq}")

        await eventually(caught_up)
        pot, waiting, seats = await self.old("view(watch.table)")
        known = [{name: getattr(s, name) for name in seats[0]} for s in table.seats.values()]
        assert [pot, waiting, seats] == json.loads(
            json.dumps([table.pot, [*table.waiting_list], known])
        )
        return table

    async def fold_until(self, condition):
        while not condition(table := await self.state()):
            await self.play("fold")
        return table

    async def available(self, number, amount):
        async def reached():
            balance = await self.room.cashier.wallet.balance("EUR", self.ids[number])
            return balance.available == amount

        await eventually(reached)


@pytest.fixture
async def sdk(stack):
    async with AsyncExitStack() as exits:
        yield SdkRoom(stack, exits)


@pytest.fixture
def command(release, stack):
    def run(*words, **options):
        return program(release / "greekholdem", *words, "--data", stack.data_dir, **options)

    return run


@pytest.fixture
async def game(sdk, stack, old):
    """Three old players, in a hand that they have just been dealt."""
    table_id = await sdk.table(seats=4, **TERMS)
    await old(f"DATA, TABLE = {str(stack.data_dir)!r}, {table_id!r}\n{SET_UP}")
    await sdk.admin.pause_table(table_id, "so that all three start together")
    game = Game(sdk, old, table_id)
    for number in 1, 2, 3:
        await game.sit(number, 4000)
    await sdk.admin.resume_table(table_id, "all are seated")
    await game.agrees()
    yield game
    assert await old("notices") == []
    await sdk.admin.close_table(table_id, "the test is over", retire=True)


async def verified(game, release, stack, folder, number, hands):
    for hand in hands:
        path = str(folder / f"{hand}.json")
        receipt = f"write_receipt(await seats[{number}].receipt({hand}))"
        await game.old(f"pathlib.Path({path!r}).write_bytes({receipt})")
    key = stack.running.dealer_public_key
    return await program(release / "greekholdem", "verify", folder, "--key", key)


async def test_its_players_follow_returned_chips_and_its_commands_agree(
    game, old, release, stack, command, tmp_path
):
    button = (await game.state()).button
    small, big = button % 3 + 1, (button + 1) % 3 + 1

    await old(f"await seats[{button}].top_up(4000); await seats[{big}].pre_check_fold()")
    await game.play("raise_to 300, fold")
    seat = (await game.state()).seats[button]
    assert (seat.stack + seat.bet, seat.pending_chips) == (8000, 0)
    await game.available(button, BANKROLL - 8000 + 150)

    await game.play("raise_to 1000, call, call, raise_to 100, fold")
    await old(f"await seats[{button}].top_up(1000)")
    await old(f"leaving = asyncio.create_task(seats[{button}].leave())")
    await game.available(button, BANKROLL - 9000 + 150 + 8000)
    assert (await game.agrees()).seats[button].leaving
    await game.play("fold")
    assert await old("await leaving") == 8000

    printed = await verified(game, release, stack, tmp_path, small, [1, 2])
    assert printed.count(" fair: ") == 2
    record = json.loads((tmp_path / "2.json").read_text())["record"]
    assert record["rules"]["rake_cap"] == 40
    await game.room.admin.wallet.accounting.seed_jackpot("EUR", 500, "why", key="seed", pool="low")
    assert json.loads(await command("reconcile", "--json"))["problems"] == []
    audited = json.loads(await command("audit", "--table", game.table_id, "--json"))
    assert (audited["hands"], audited["problems"]) == (2, [])
    (day,) = json.loads(await command("report", datetime.now(UTC).date(), "--json"))["currencies"]
    total, owed = day["closing"].pop("total"), day["closing"].pop("owed")
    assert total == sum(day["closing"].values()) - owed
    assert total == day["opening"]["total"] + day["deposits"] + day["transfers"]


async def test_its_players_play_on_beside_a_post_whose_receipt_alone_it_cannot_read(
    game, old, release, stack, tmp_path
):
    await game.fold_until(lambda table: table.button == 3)  # so that seat 4 has longest to wait
    newcomer = await game.room.player()
    game.new_seats[4] = await newcomer.sit(game.table_id, 4000, post_blind=True)
    await game.fold_until(lambda table: table.seats[4].dealt_in)
    hand = (table := await game.agrees()).hand
    assert table.pot == 250
    await game.fold_until(lambda table: table.hand == hand + 2)
    with pytest.raises(old.Error, match="version 2"):
        await old(f"await seats[1].receipt({hand})")
    assert await newcomer.history.verify(await game.new_seats[4].receipt(hand)) == "fair"
    printed = await verified(game, release, stack, tmp_path, 1, [hand - 1, hand + 1])
    assert printed.count(" fair: ") == 2


async def test_its_players_meet_a_freeze_and_keep_their_held_seat(game, old, sdk):
    await game.join(4)
    assert await old("await players[4].wait_for_seat(TABLE)") == 4
    await sdk.admin.wallet.protection.freeze(game.ids[4], "under review")
    with pytest.raises(old.Error, match=r"frozen \(PLAYER_BARRED\)"):
        await old("await players[4].sit(TABLE, 4000)")
    assert (await game.agrees()).waiting_list[game.ids[4]].seat == 4
    await sdk.admin.wallet.protection.unfreeze(game.ids[4], "cleared")
    assert await old("(await players[4].sit(TABLE, 4000)).number") == 4


async def test_it_sees_no_chips_and_cannot_read_their_receipt(
    room, sdk, command, release, stack, tmp_path
):
    began = datetime.now(UTC).isoformat()  # Another test's posted blind is beyond its audit.
    played = await play_tournament(room, entrants=2)
    assert await command("hands", "--player", played.players[0].id) == ""
    pinned = "--since", began, "--write-checkpoint", tmp_path / "checkpoint"
    assert json.loads(await command("audit", "--json", *pinned))["problems"] == []
    receipt = await sdk.admin.history.receipt(played.table_ids[0], 1)
    (tmp_path / "1.json").write_bytes(write_receipt(receipt))
    key = stack.running.dealer_public_key
    verifying = await asyncio.create_subprocess_exec(
        release / "greekholdem", "verify", tmp_path, "--key", key, stdout=asyncio.subprocess.PIPE
    )
    assert b"unreadable: it has version 3" in (await verifying.communicate())[0]
    assert verifying.returncode == 1


async def test_its_bots_play_and_count_every_cent(command):
    played = json.loads(
        await command("bots", "--hands", 40, "--rake-bps", 500, "--jackpot", "--json")
    )
    assert played["hands"] >= 40
    assert played["receipts_verified"] > played["receipts_failed"] == 0


async def test_its_wallet_goes_on_serving_from_the_migrated_database(release, stack, sdk):
    """As it must during a rolling upgrade."""
    player_id = await sdk.funded()
    await sdk.admin.wallet.protection.set_limit(
        "deposit", "day", "EUR", BANKROLL + 5, player_id, "why"
    )
    with free_port() as port:
        address = f"127.0.0.1:{port}"
        env = stack._wiring.environment("wallet", "wallet") | {"GREEKHOLDEM_LISTEN": address}
        del env["GREEKHOLDEM_METRICS_LISTEN"]
        process = await asyncio.create_subprocess_exec(
            release / "greekholdem", "serve", "wallet", env=env
        )
        try:
            token = stack.running.issuer.token("till", Role.CASHIER)
            async with Client(tables=address, wallets=address, token=token) as cashier:
                await cashier.wallet.deposit(player_id, "EUR", 5, key=f"{player_id}-1")
                with refused(Reason.PLAYER_LIMIT_REACHED):
                    await cashier.wallet.deposit(player_id, "EUR", 1, key=f"{player_id}-2")
        finally:
            process.terminate()
            await process.wait()
