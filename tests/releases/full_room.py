"""A second sample, of what version 0.1.0 could not store, stopped in a tournament's hand."""

import json
import shutil

from google.protobuf.json_format import MessageToDict

from greekholdem.runtime.auth.roles import Role
from greekholdem.stack.local import throwaway_stack
from greekholdem.v1.game_pb2 import MOVE_FOLD
from tests.releases.stored_room import save
from tests.support.commands import GREEKHOLDEM, run
from tests.support.hands import audit, client_for, command, sdk_game
from tests.support.played_tournament import play_tournament, start_tournament
from tests.support.room import Table, enter
from tests.support.stack import eventually

_PACKING = {"GREEKHOLDEM_PACK_AFTER_S": "1", "GREEKHOLDEM_ARCHIVE_EVERY_S": "1"}


async def make(sample):
    async with throwaway_stack(extra_env={"settlement": _PACKING}) as stack, enter(stack) as room:
        sample.mkdir()
        await _play_and_close(room, anonymous=True)
        finished = await play_tournament(room, 3, guarantee=5000)
        await command(stack, "archive", "--before=2200-01-01", f"--to={stack.data_dir}/archive")
        packed = await _play_and_close(room)
        await _until_packed(room, packed)
        ann, bob = packed.players.values()
        private = await _socialise(room, ann, bob, packed)
        await _do_office_work(stack, ann, bob)
        running = await start_tournament(room, 4, seats=2, action_timeout_ms=600_000)
        await running.act((await eventually(running.turns))[0], move=MOVE_FOLD)

        async def both_tables_wait():
            return len(await running.turns()) == 2

        await eventually(both_tables_wait)
        await audit(stack, "--incremental", "--state", sample / "audit-state.sqlite")
        copying = "protection", "changes", "--append-to", sample / "protection.jsonl"
        await run(*GREEKHOLDEM, *copying, "--data", stack.data_dir)
        ids = {"ann": ann.id, "private": private.id, "finished": finished.id, "running": running.id}
        ids["entrants"] = [player.id for player in running.players]
        expected = {"ids": ids, "readings": await readings(stack, ids)}
        for name in ("table-1", "dealer", "wallet", "settlement"):
            stack.processes[name].kill()
        (sample / "readings.json").write_text(json.dumps(expected, indent=1) + "\n")
        await save(stack, sample)
        shutil.copytree(stack.data_dir / "archive", sample / "data/archive")


async def readings(stack, ids):
    """What the API says of the things that were stored. None of it depends on the date."""
    async with (
        client_for(stack, Role.ADMIN) as admin,
        client_for(stack, Role.INTEGRITY) as integrity,
        client_for(stack, Role.FINANCE) as finance,
        client_for(stack, Role.PLAYER, ids["ann"]) as ann,
    ):
        lists = {
            "hands": ann.history.hands(),
            "statement": ann.wallet.statement("EUR"),
            "standings": admin.tournaments.standings(ids["finished"]),
            "tournament_log": admin.tournaments.log(ids["finished"]),
            "guests": admin.private_tables.guests(ids["private"]),
            "chat": admin.chat.messages(table_id=ids["private"], reason="a sample"),
            "chat_bars": admin.chat.bars(),
            "links": integrity.integrity.links(),
            "cases": integrity.integrity.cases(),
            "protection": finance.wallet.protection.changes(),
        }
        found = {name: [each async for each in items] for name, items in lists.items()}
        found |= {
            "site": [await admin.site.get()],
            "house": [await finance.wallet.house_balance("EUR")],
            "promotions": await finance.wallet.rewards.promotions(),
            "plan": [await finance.wallet.rewards.plan()],
        }
        mutes = [author async for author in ann.chat.mutes()]
    return {name: list(map(MessageToDict, items)) for name, items in found.items()} | {
        "mutes": mutes
    }


async def _play_and_close(room, **config):
    table = await room.open_table(rake_bps=500, **config)
    async with sdk_game(room, table) as game:
        await table.check_down()
        await game.finish()
    await table.settled()
    return table


async def _until_packed(room, table):
    query = "SELECT count(*) FROM segments WHERE table_id = $1"
    await room.reconcile()
    async with room.database("table") as sql:
        await eventually(lambda: sql.fetchval(query, table.id))


async def _socialise(room, ann, bob, played):
    async with (
        client_for(room.stack, Role.ADMIN) as admin,
        client_for(room.stack, Role.PLAYER, ann.id) as host,
        client_for(room.stack, Role.PLAYER, bob.id) as guest,
    ):
        await admin.site.set_rules("a sample", chat=True, unique_names=True, max_hosted_tables=1)
        await host.names.set("Άννα")
        await (await host.player()).report(played.id, 1, "he knew my cards")
        opened = await host.private_tables.open((await room.open_table()).id)
        await guest.private_tables.accept(opened.code)
        await (table := Table(room, opened.table_id)).seat(bob)
        await guest.chat.send(table.id, "καλησπέρα")
        await host.chat.mute(bob.id)
        await admin.chat.bar(bob.id, "a sample")
    return table


async def _do_office_work(stack, ann, bob):
    async with (
        client_for(stack, Role.ADMIN) as admin,
        client_for(stack, Role.FINANCE) as finance,
        client_for(stack, Role.INTEGRITY) as integrity,
    ):
        await finance.wallet.accounting.seed_jackpot("EUR", 700, "a sample", key="seed-1")
        await finance.wallet.rewards.put_plan("month", "a sample", tiers={"gold": 1000})
        await finance.wallet.rewards.fund("welcome", "EUR", 900, "a sample", key="fund-1")
        await admin.wallet.rewards.grant("welcome", ann.id, "EUR", 50, "a sample", key="grant-1")
        await admin.wallet.protection.freeze(ann.id, "a sample")
        await integrity.integrity.link([ann.id, bob.id], "a sample")
