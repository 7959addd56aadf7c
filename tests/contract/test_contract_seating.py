"""Rosters, reservations, aliases and links: the parts of `Log` and `Catalog` that judge a seat."""

import asyncio
import secrets

from greekholdem.table.game.state.identities import Identity
from greekholdem.table.log.commit import Roster
from tests.support.stores import commit

LASTS_S = 1000


async def test_of_many_tables_that_reserve_at_once_only_the_limit_succeed(store):
    player, tables = secrets.token_hex(), [await store.table() for _ in range(8)]
    asked = (store.catalog.reserve_seat(table_id, player, 3, LASTS_S) for table_id in tables)
    got = await asyncio.gather(*asked)
    assert sum(got) == 3
    assert await store.catalog.reserve_seat(tables[got.index(True)], player, 3, LASTS_S)


async def test_a_table_counts_while_it_has_a_reservation_or_is_open_with_the_player(store):
    player, (table_id, other) = secrets.token_hex(), [await store.table() for _ in range(2)]

    async def counts():
        return not await store.catalog.reserve_seat(other, player, 1, -1)

    assert await store.catalog.reserve_seat(table_id, player, 1, LASTS_S)
    assert await counts()
    assert not await store.log.write([commit(table_id, epoch=9, roster=Roster([], [player]))])
    assert await counts()
    for seq, (parts, due) in enumerate(
        [
            ({"roster": Roster([], [player])}, False),
            ({"roster": Roster(['a,"b}', player])}, True),
            ({}, True),
            ({"roster": Roster([])}, False),
            ({"roster": Roster([player]), "closed": True}, False),
        ],
        1,
    ):
        await store.log.write([commit(table_id, after_seq=seq, **parts)])
        assert await counts() == due, seq


async def test_an_alias_is_stored_with_its_commit_and_only_for_its_table(store):
    table_id, other = await store.table(), await store.table()
    kept, fenced = (Identity.of("ann", secrets.token_bytes(16)) for _ in range(2))
    await store.log.write([commit(table_id, epoch=9, roster=Roster([], [], [fenced]))])
    await store.log.write([commit(table_id, roster=Roster(["ann"], [], [kept]))])
    assert await store.log.identities(table_id, [kept.alias, fenced.alias]) == {kept.alias: kept}
    assert await store.log.identities(other, [kept.alias]) == {}


async def test_links_are_read_from_a_version_on(store):
    before = (await store.catalog.link_changes(0)).latest
    first, second = await store.link("ann", "bob"), await store.link("bob", "cy")
    read = await store.catalog.link_changes(before)
    assert read == ([(first, ["ann", "bob"]), (second, ["bob", "cy"])], before + 2, before + 2)
    assert await store.catalog.link_changes(read.through) == ([], before + 2, before + 2)
    await store.unlink(first)
    assert (await store.catalog.link_changes(read.through)).groups == [(first, [])]


async def test_a_guest_is_one_of_that_table_alone_and_a_seat_counts_only_if_asked(store):
    table_id, other = await store.table(), await store.table()
    for player_id in "ann", "bob", "cy":
        await store.invite(table_id, player_id)
    for player_id in "bob", "cy":
        await store.remove_guest(table_id, player_id)
    await store.log.write([commit(table_id, roster=Roster(["bob"]))])
    wanted = {(at, who) for at in (table_id, other, "none") for who in ("ann", "bob", "cy", "di")}
    assert await store.catalog.guests(wanted, or_seated=False) == {(table_id, "ann")}
    with_seated = await store.catalog.guests(wanted, or_seated=True)
    assert with_seated == {(table_id, "ann"), (table_id, "bob")}
