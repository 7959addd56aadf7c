"""A room as one release stored it, stopped in the middle of a hand.

`python -m tests.releases.sample` adds the present version's. A sample never changes afterwards.
Its keys were made for it, and are marked as a local stack's, which production refuses.
"""

import asyncio
import json
import sys
from importlib.metadata import version
from pathlib import Path

from google.protobuf.json_format import MessageToDict

from greekholdem import fairness
from greekholdem.client import TableConfig, write_receipt
from greekholdem.dealer.keys import rotate_keys
from greekholdem.runtime.auth.roles import Role
from greekholdem.stack.folder import DataFolder
from greekholdem.stack.local import throwaway_stack
from greekholdem.table.game.decisions import EVENTS_PER_SNAPSHOT
from greekholdem.v1.game_pb2 import MOVE_BET, MOVE_CALL, MOVE_CHECK, MOVE_FOLD
from greekholdem.v1.table_pb2 import PRE_ACTION_CHECK_FOLD
from tests.releases import full_room
from tests.releases.commands import offered
from tests.releases.stored_room import save
from tests.support.hands import audit, client_for, sdk_game
from tests.support.room import enter
from tests.support.stack import eventually


async def make(sample):
    async with throwaway_stack() as stack, enter(stack) as room:
        (sample / "receipts").mkdir(parents=True)
        await _do_office_work(stack)
        await _play_a_closed_table(room, sample / "receipts")
        await audit(stack, "--write-checkpoint", sample / "checkpoint.json")
        table = await room.open_table(rake_bps=500)
        async with sdk_game(room, table):
            leaver = await room.player()
            await table.call("Sit", leaver, buy_in=100, sitting_out=True)
            while (await table.state()).seq < 2 * EVENTS_PER_SNAPSHOT:
                await table.check_down()
            await stack.processes["settlement"].stop()  # so that the outbox is not empty
            await table.check_down()
            await table.call("Leave", leaver)
            turn, act = await _bet_on_the_flop(table)
            bettor = table.players[turn.seat]
            await table.call("TopUp", bettor, amount=7)
            await table.call("PreAct", bettor, seen_seq=act["seq"], action=PRE_ACTION_CHECK_FOLD)
            expected = {
                "table_id": table.id,
                "state": MessageToDict(await table.state()),
                "leaver": leaver.id,
                "last_act": act | {"seat": turn.seat},
                "seats": {
                    seat: {
                        "player_id": player.id,
                        "cards": MessageToDict((await table.view(player)).hole_cards),
                    }
                    for seat, player in table.players.items()
                },
            }
            for name in ("table-1", "dealer", "wallet"):
                stack.processes[name].kill()
        (sample / "expected.json").write_text(json.dumps(expected, indent=2) + "\n")
        (sample / "commands.txt").write_text("\n".join(sorted(offered())) + "\n")
        await save(stack, sample)


async def _do_office_work(stack):
    async with (
        client_for(stack, Role.CASHIER) as cashier,
        client_for(stack, Role.PLAYER, "ann") as ann,
        client_for(stack, Role.FINANCE) as finance,
        client_for(stack, Role.ADMIN) as admin,
    ):
        await cashier.wallet.deposit("ann", "EUR", 5000, key="deposit-1")
        await cashier.wallet.cashier.hold("ann", "EUR", 2000, key="withdrawal-1")
        await finance.wallet.accounting.propose_adjustment(
            "ann", "EUR", 70, "goodwill", key="goodwill-1"
        )
        await ann.names.set("Άννα")
        await ann.wallet.protection.set_limit("loss", "week", "EUR", 900)
        await ann.wallet.protection.self_exclude(permanent=True)
        await admin.lobby.put_template("micro", TableConfig(currency="GBP", small_blind=1))


async def _play_a_closed_table(room, folder):
    """A burn, a void, a showdown and a fold, with the dealer's keys rotated on the way."""
    table = await room.open_table(reveal_timeout_ms=1500, rake_bps=500)
    silent = await room.player()
    await table.seat(silent, commitment=fairness.commitment(table.id, silent.id, bytes(32)))
    async with sdk_game(room, table) as game:
        await table.call("VoidHand", table.admin, hand=1, reason="a sample")
        first_key = (await game.seats[0].receipt(1)).proof.seal.key_id
        await table.check_down()
        rotate_keys(DataFolder(room.stack.data_dir).dealer_keys)

        async def sealed_with_the_new_key():
            while (turn := await table.turn()).hand == (await table.state()).hand:
                await table.act(MOVE_FOLD, turn)
                if (await table.turn()).hand > turn.hand:
                    break
            await asyncio.sleep(1)  # so that waiting for the key takes few hands
            return (await game.seats[0].receipt(turn.hand)).proof.seal.key_id != first_key

        await eventually(sealed_with_the_new_key)
        await game.finish()
        for hand in range(1, (await table.state()).hand + 1):
            receipt = await game.seats[0].receipt(hand)
            (folder / f"hand-{hand}.json").write_bytes(write_receipt(receipt))


async def _bet_on_the_flop(table):
    await table.act(MOVE_CALL)
    await table.act(MOVE_CHECK)
    turn = await table.turn()
    fields = {"request_id": "bet-1", "move": MOVE_BET, "raise_to": turn.min_raise_to}
    seq = (await table.act(turn=turn, **fields)).seq
    return turn, {"fields": fields | {"hand": turn.hand, "turn": turn.turn}, "seq": seq}


if __name__ == "__main__":
    folder = Path(__file__).with_name(version("greekholdem"))
    if folder.exists():
        sys.exit(f"{folder} exists, and a release's sample never changes: raise the version")
    asyncio.run(make(folder))
    asyncio.run(full_room.make(folder / "full-room"))
