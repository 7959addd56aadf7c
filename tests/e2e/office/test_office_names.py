"""Display names are kept apart from everything that proves or pays."""

import asyncio
import tomllib

import grpc

from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason
from greekholdem.runtime.rpc.channels import bearer, open_channel
from greekholdem.runtime.rpc.status import refusal_from
from greekholdem.table.adapters.postgres.names import NAMES_KEYED_AT_ONCE
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1.names_pb2 import SetNameRequest
from greekholdem.v1.names_pb2_grpc import NameServiceStub
from tests.support.room import new_id, persistently
from tests.support.services import refused
from tests.support.stack import eventually

NAME = "Zo\u00eb <b>\"]'; --"


async def tables_holding(room, text):
    found = []
    for service in ("table", "wallet", "dealer"):
        async with room.database(service) as db:
            listing = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
            for (name,) in await db.fetch(listing):
                search = f"SELECT FROM {name} t WHERE strpos(t::text, $1) + strpos(t::text, $2) > 0"
                if await db.fetch(search, text, text.encode().hex()):
                    found.append(f"{service}.{name}")
    return found


async def test_a_name_is_in_exports_alone_and_erasing_it_breaks_no_proof(room, client):
    table = await room.open_table()
    named, other = await room.player(), await room.player()
    own, support, name = client(Role.PLAYER, named.id), client(Role.SUPPORT), NAME + new_id()
    await support.names.set(f"  {name} ", named.id, "asked by phone")
    for player in (named, other):
        await table.seat(player)
    await table.act(game.MOVE_FOLD)
    receipt = await own.history.receipt(table.id, 1)

    async def exported():
        (hand,) = tomllib.loads("".join([p async for p in own.history.export()])).values()
        return hand

    assert await client(Role.GATEWAY).names.of([named.id, other.id]) == {named.id: name}
    hand = await exported()
    assert dict(zip(hand["_player_ids"], hand["players"], strict=True)) == {
        named.id: name,
        other.id: other.id,
    }
    assert f"Seat 1: {name}" in await anext(own.history.export(as_text=True))
    assert await tables_holding(room, name[-12:]) == ["table.names"]

    await own.names.erase()
    assert await tables_holding(room, name[-12:]) == []
    assert await own.names.of([named.id]) == {}
    assert set((await exported())["players"]) == {named.id, other.id}
    assert await own.history.receipt(table.id, 1) == receipt
    await own.history.verify(receipt)


async def test_a_late_retry_does_not_bring_an_erased_name_back(room, client, admin):
    player = await room.player()
    stub, request = NameServiceStub(admin._channels[0]), SetNameRequest(request_id="1", name="Ann")
    await stub.SetName(request, metadata=player.metadata)
    await admin.names.erase(player.id, "their request")
    await stub.SetName(request, metadata=player.metadata)
    assert await admin.names.of([player.id]) == {}
    erased = await anext(admin.site.staff_log())
    assert (erased.action, erased.target) == ("EraseName", player.id)
    with refused(Reason.REQUEST_ID_REUSED):
        await stub.SetName(SetNameRequest(request_id="1", name="Bo"), metadata=player.metadata)


async def test_names_are_checked_and_only_their_owners_and_moderators_change_them(client, admin):
    ann = client(Role.PLAYER, new_id())
    for name in ("", "  ", "a" * 65, "two\nlines", "\N{RIGHT-TO-LEFT OVERRIDE}nna"):
        with refused(Reason.INVALID_FIELD, "name"):
            await ann.names.set(name)
    for reason, attempt in [
        (Reason.FORBIDDEN, ann.names.set("Bob", "bob", "a joke")),
        (Reason.FORBIDDEN, ann.names.erase("bob", "a joke")),
        (Reason.FORBIDDEN, client(Role.FINANCE).names.erase("bob", "tidying")),
        (Reason.FORBIDDEN, client(Role.CASHIER).names.of(["bob"])),
        (Reason.INVALID_FIELD, admin.names.set("Bob", "bob")),
        (Reason.INVALID_FIELD, admin.names.erase(reason="whose?")),
    ]:
        with refused(reason):
            await attempt
    assert await ann.names.of(map(str, range(1200))) == {}


async def test_only_under_the_house_rule_is_a_new_name_unique_and_not_reserved(
    room, client, admin, command
):
    ann, twin, bob = (client(Role.PLAYER, new_id()) for _ in range(3))
    name, bob_id = f"Anna {new_id()}", (await bob.player()).player_id
    for player in ann, twin:
        await player.names.set(name)
    await bob.names.set("Support")
    told = await command("site", "rules", "--unique-names", "--reason", "impostors")
    assert "New names: must be unique" in told.out

    await twin.names.set(name)
    await bob.names.set("Support")
    with refused(Reason.NAME_RESERVED):
        await ann.names.set("Supp0rt 2")
    await ann.names.erase()
    look_alike = name.replace("A", "\N{GREEK CAPITAL LETTER ALPHA}").upper()
    for attempt in bob.names.set(look_alike), admin.names.set(name, bob_id, "asked by phone"):
        with refused(Reason.NAME_TAKEN, "looks like it"):
            await attempt
    await twin.names.set(look_alike)
    await twin.names.erase()
    await bob.names.set(name)
    await admin.names.set(official := f"Support {new_id()}", bob_id, "he works here")
    assert await admin.names.of([bob_id]) == {bob_id: official}


async def test_of_those_who_race_through_two_nodes_for_a_name_one_gets_it(parlour, room, admin):
    await admin.site.set_rules("impostors", unique_names=True)
    first, second = parlour.stack.running.table_addresses
    name = new_id()
    waiting = "SELECT count(*) = 2 FROM pg_locks WHERE NOT granted AND locktype = 'advisory'"
    async with (
        open_channel([first]) as one,
        open_channel([second]) as other,
        room.database("table") as db,
    ):

        async def ask(channel, wanted):
            request = SetNameRequest(request_id="1", name=wanted)
            token = bearer(room.token(Role.PLAYER, new_id()))
            try:
                await persistently(NameServiceStub(channel).SetName, request, token)
            except grpc.aio.AioRpcError as error:
                return refusal_from(error).reason
            return None

        # Each insert waits here, after its check. With no lock in that check, both would pass it.
        await db.execute("""
            SELECT pg_advisory_lock(22);
            CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0
                AS 'BEGIN PERFORM pg_advisory_xact_lock(22); RETURN NEW; END';
            CREATE TRIGGER hold BEFORE INSERT ON names FOR EACH ROW EXECUTE FUNCTION hold();
        """)
        racing = asyncio.gather(ask(one, name), ask(other, name.upper()))
        try:
            await eventually(lambda: db.fetchval(waiting))
        finally:
            await db.execute("SELECT pg_advisory_unlock(22)")
            answers = await racing
            await db.execute("DROP FUNCTION hold CASCADE")
    assert set(answers) == {None, Reason.NAME_TAKEN}


async def test_names_that_the_first_release_stored_are_protected_too(room, client, admin):
    stem, renamed = new_id(), new_id()
    await client(Role.PLAYER, renamed).names.set(f"{stem} before")
    async with room.database("table") as db:
        old = "INSERT INTO names SELECT $1 || n, $1 || n FROM generate_series(1, $2) AS n"
        await db.execute(old, stem, 2 * NAMES_KEYED_AT_ONCE)
        await db.execute("UPDATE names SET name = $1 WHERE player_id = $2", stem, renamed)
    await admin.site.set_rules("impostors", unique_names=True)
    newcomer = client(Role.PLAYER, new_id())
    for taken in f"{stem} 99", stem:
        with refused(Reason.NAME_TAKEN):
            await newcomer.names.set(taken)
    await newcomer.names.set(f"{stem} before")
