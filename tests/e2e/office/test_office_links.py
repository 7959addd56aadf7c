"""Links and the other rules on seats, on two real nodes."""

import asyncio
import json

import grpc

from greekholdem.client import TableFilter
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason
from greekholdem.runtime.rpc.status import refusal_from
from tests.support.parlour import NODES
from tests.support.room import enter
from tests.support.services import refused
from tests.support.stack import eventually

RACES = 100


async def outcome(sitting):
    try:
        await sitting
    except grpc.aio.AioRpcError as error:
        return refusal_from(error).reason.name
    return "SEATED"


async def test_of_three_linked_players_who_race_through_two_nodes_exactly_one_sits(
    room, parlour, command
):
    players = [await room.player(100 * RACES) for _ in range(3)]
    added = await command("links", "add", *(p.id for p in players), "--reason", "one household")
    assert "keeps apart" in added.out
    async with enter(parlour.stack, NODES[0]) as first, enter(parlour.stack, NODES[1]) as second:
        tables = [await room.open_table(return_window_ms=0) for _ in range(2)]
        for race in range(RACES):
            table, ways = tables[race % 2], (first, second, (first, second)[race // 2 % 2])
            order = players[race % 3 :] + players[: race % 3]
            sits = (table.through(way).seat(p) for way, p in zip(ways, order, strict=True))
            got = await asyncio.gather(*map(outcome, sits))
            assert sorted(got) == ["PLAYERS_LINKED", "PLAYERS_LINKED", "SEATED"], race
            await table.call("Leave", order[got.index("SEATED")])


async def test_staff_list_shrink_and_end_a_group(room, client, command):
    staff, (ann, bob, cy) = (
        client(Role.SUPPORT, "sue").integrity,
        [await room.player() for _ in "abc"],
    )
    group = await staff.link([cy.id, ann.id, bob.id, ann.id], "=one café", key=ann.id)
    assert group == await staff.link([cy.id, ann.id, bob.id, ann.id], "=one café", key=ann.id)
    (listed,) = json.loads((await command("links", "list", "--player", bob.id, "--json")).out)
    assert (listed["player_ids"], listed["added_by"]) == (sorted([ann.id, bob.id, cy.id]), "sue")
    for reason, attempt in [
        (Reason.INVALID_FIELD, staff.link([ann.id, ann.id], "the same")),
        (Reason.INVALID_FIELD, staff.link([ann.id, bob.id], " ")),
        (Reason.NOT_FOUND, staff.unlink(group.group_id, "a slip", ["nobody"])),
        (Reason.FORBIDDEN, client(Role.ADMIN, ann.id).integrity.unlink(group.group_id, "me")),
    ]:
        with refused(reason):
            await attempt

    table = await room.open_table()
    await table.seat(ann, sitting_out=True)
    await command("links", "remove", group.group_id, cy.id, "--reason", "moved out")
    assert [await outcome(table.seat(p, sitting_out=True)) for p in (bob, cy)] == [
        "PLAYERS_LINKED",
        "SEATED",
    ]
    assert not (await staff.unlink(group.group_id, "moved out", [bob.id])).player_ids
    await table.seat(bob, sitting_out=True)
    assert [each async for each in staff.links(ann.id)] == []
    again = await command("links", "remove", group.group_id, "--reason", "twice")
    assert (again.code, "has ended" in again.err) == (1, True)


async def test_a_quick_seat_passes_over_a_partners_table_and_keeps_to_the_limit(
    room, admin, client, currency
):
    ann, bob = [await room.player(currency=currency) for _ in range(2)]
    await admin.integrity.link([ann.id, bob.id], "one household")
    await admin.site.set_rules("a test", max_tables=1)
    tables = [await room.open_table(currency=currency, quick_seat_only=True) for _ in range(2)]
    lobbies = [client(Role.PLAYER, player.id).lobby for player in (ann, bob)]
    got = [await lobby.quick_seat(TableFilter(currency=currency), 100) for lobby in lobbies]
    assert set(got) == {table.id for table in tables}
    await room.open_table(currency=currency)
    with refused(Reason.TOO_MANY_TABLES):
        await lobbies[0].quick_seat(TableFilter(currency=currency), 100)


async def test_tokens_with_one_hash_suggest_a_link_until_it_is_made(room, admin, command):
    ann, bob, cy = [await room.player() for _ in range(3)]
    table, device = await room.open_table(), f"hash-of-{ann.id}"
    for player, address in (ann, "192.168.100.200"), (bob, "192.168.100.200"), (cy, device):
        claims = {"address_hash": address} | ({"device_hash": device} if player is not cy else {})
        player.metadata = [
            ("authorization", f"Bearer {room.token(Role.PLAYER, player.id, **claims)}")
        ]
        await table.view(player)

    async def suggested():
        return [
            (s.kind, s.hash, s.player_ids) async for s in admin.integrity.suggested_links(ann.id)
        ]

    assert await eventually(suggested) == [("device", device, sorted([ann.id, bob.id]))]
    assert bob.id in (await command("links", "suggest", "--json")).out
    await admin.integrity.link([ann.id, bob.id], "one phone")
    assert await suggested() == []
