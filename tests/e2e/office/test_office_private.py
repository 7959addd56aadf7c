"""Private tables: who opens them, who is invited, and what outsiders can find."""

import asyncio
import json

from greekholdem.client import TableFilter
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.adapters.postgres.guests import MAX_GUESTS
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1 import private_tables_pb2 as pb
from greekholdem.v1.private_tables_pb2_grpc import PrivateTableServiceStub
from tests.support.room import Table, new_id
from tests.support.services import refused


async def listed(items):
    return [item async for item in items]


async def test_staff_invite_and_an_outsider_finds_neither_the_table_nor_its_hands(
    room, client, admin, command
):
    table = await room.open_table(private=True, name=(name := new_id()))
    wanted = TableFilter(currency="EUR", name=name)
    ann, bob, eve = [await room.player() for _ in range(3)]
    assert not (await command("guests", "invite", table.id, ann.id, bob.id, "--reason", "VIP")).code
    invited = await anext(admin.site.staff_log())
    assert (invited.action, invited.target, invited.reason) == ("InviteGuests", table.id, "VIP")
    for player in ann, bob:
        await table.seat(player)
    await table.call("SitOut", ann)
    await table.act(game.MOVE_FOLD)
    await table.call("Leave", ann)
    own, outsider = (client(Role.PLAYER, each.id) for each in (ann, eve))

    assert [each.table_id async for each in admin.tables(wanted)] == [table.id]
    (invitation,) = await listed(own.private_tables.invitations())
    assert (invitation.table.table_id, invitation.code) == (table.id, "")
    assert {each.invited_by async for each in own.private_tables.guests(table.id)} == {""}
    for caller in outsider, client(Role.GATEWAY):
        assert await listed(caller.tables(wanted, include_closed=True)) == []
        assert await listed(caller.tables(wanted)) == []
        assert await anext(caller.lobby.watch(wanted)) == {}
        for hand in 1, 99:
            with refused(Reason.TABLE_NOT_FOUND):
                await caller.history.receipt(table.id, hand)
    with refused(Reason.TABLE_NOT_FOUND):
        await listed(outsider.private_tables.guests(table.id))
    for caller in outsider, own:
        with refused(Reason.NO_FITTING_TABLE):
            await caller.lobby.quick_seat(wanted, 100)

    await client(Role.SUPPORT).private_tables.remove(table.id, ann.id, "she asked")
    with refused(Reason.TABLE_NOT_FOUND):
        await own.table(table.id)
    await own.history.verify(await own.history.receipt(table.id, 1))
    assert await listed(own.private_tables.invitations()) == []
    guests = json.loads((await command("guests", "list", table.id, "--json")).out)
    assert [each["guest_id"] for each in guests] == [bob.id]
    assert table.id in (await command("guests", "tables", bob.id)).out


async def test_where_the_house_allows_it_a_player_hosts_on_its_terms(room, client, admin):
    public = await room.open_table(name="Athens", rake_bps=500)
    ann, bob = [await room.player() for _ in range(2)]
    host, guest = (client(Role.PLAYER, each.id).private_tables for each in (ann, bob))
    with refused(Reason.SWITCHED_OFF):
        await host.open(public.id)
    await admin.site.set_rules("home games", max_hosted_tables=1)
    opened = await host.open(public.id)
    table = Table(room, opened.table_id)
    terms = (await table.view(ann)).state.config
    assert (terms.private, terms.host_id, terms.rake_bps, terms.name) == (True, ann.id, 500, "")
    with refused(Reason.TABLE_NOT_FOUND):
        await guest.open(table.id)
    with refused(Reason.NOT_FOUND):
        await guest.accept(opened.code[::-1])

    assert await guest.accept(opened.code) == await guest.accept(opened.code) == table.id
    codes = [[each.code async for each in who.invitations()] for who in (host, guest)]
    assert codes == [[opened.code], [""]]
    for attempt in guest.close(table.id), guest.remove(table.id, ann.id):
        with refused(Reason.FORBIDDEN):
            await attempt
    await guest.remove(table.id, bob.id)
    await guest.accept(opened.code)
    await host.remove(table.id, bob.id)
    with refused(Reason.NOT_FOUND):
        await guest.accept(opened.code)
    await admin.private_tables.invite(table.id, bob.id, "the host made a mistake")

    await (await client(Role.PLAYER, bob.id).player()).sit(table.id, 100)
    with refused(Reason.ALREADY_SEATED, "leave your seat"):
        await guest.remove(table.id, bob.id)
    assert bob.id in [each.guest_id async for each in host.guests(table.id)]
    with refused(Reason.TOO_MANY_HOSTED_TABLES):
        await host.open(public.id)
    await host.close(table.id)
    assert await bob.settled() == 10_000
    with refused(Reason.NOT_FOUND):
        await client(Role.PLAYER, new_id()).private_tables.accept(opened.code)
    await host.open(public.id)


async def test_erasure_drops_a_guests_invitation_and_leaves_a_host_their_table(room, client, admin):
    public, host_id, guest_id = await room.open_table(), new_id(), new_id()
    await admin.site.set_rules("home games", max_hosted_tables=1)
    opened = await client(Role.PLAYER, host_id).private_tables.open(public.id)
    await client(Role.PLAYER, guest_id).private_tables.accept(opened.code)
    for each in host_id, guest_id:
        await admin.player_data.erase(each, "their request")
    guests = await listed(admin.private_tables.guests(opened.table_id))
    assert [each.guest_id for each in guests] == [host_id]


async def test_a_retry_opens_no_second_table_and_a_race_passes_no_limit(room, client, admin):
    public, ann = await room.open_table(), await room.player()
    await admin.site.set_rules("home games", max_hosted_tables=2)
    stub = PrivateTableServiceStub(admin._channels[0])
    request = pb.OpenPrivateTableRequest(request_id="1", copy_from_table_id=public.id)
    opened = await stub.OpenPrivateTable(request, metadata=ann.metadata)
    assert await stub.OpenPrivateTable(request, metadata=ann.metadata) == opened

    async def reasons(attempts):
        done = await asyncio.gather(*attempts, return_exceptions=True)
        return [each.reason for each in done if isinstance(each, Refusal)]

    host = client(Role.PLAYER, ann.id).private_tables
    failed = await reasons(host.open(public.id) for _ in range(6))
    assert failed == [Reason.TOO_MANY_HOSTED_TABLES] * 5
    crowd = [new_id() for _ in range(MAX_GUESTS - 2)]
    await admin.private_tables.invite(opened.table_id, crowd, "a party")
    latecomers = (client(Role.PLAYER, new_id()).private_tables for _ in range(4))
    failed = await reasons(each.accept(opened.code) for each in latecomers)
    assert failed == [Reason.GUEST_LIST_FULL] * 3
    with refused(Reason.GUEST_LIST_FULL):
        await admin.private_tables.invite(opened.table_id, new_id(), "one more")

    pages = [pb.ListGuestsResponse()]
    while len(pages) == 1 or pages[-1].next_page_token:
        asked = pb.ListGuestsRequest(table_id=opened.table_id, page_size=40)
        asked.page_token = pages[-1].next_page_token
        pages.append(await stub.ListGuests(asked, metadata=ann.metadata))
    assert [len(page.guests) for page in pages[1:]] == [40, 40, 20]
    assert len({each.guest_id for page in pages for each in page.guests}) == MAX_GUESTS


async def test_none_opens_beside_a_node_of_the_first_release(room):
    async with room.database("table") as db:
        await db.execute("INSERT INTO nodes VALUES ('old:1', now() + interval '1 hour')")
        try:
            with refused(Reason.SWITCHED_OFF, "old:1"):
                await room.open_table(private=True)
        finally:
            await db.execute("DELETE FROM nodes WHERE address = 'old:1'")
