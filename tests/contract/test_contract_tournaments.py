"""The `Tournaments` port, and what the catalog and the log do for it."""

import secrets
from dataclasses import replace

from greekholdem.internal.v1.tournament_pb2 import Seating
from greekholdem.table.log.commit import Standings
from greekholdem.table.ports import Failure
from greekholdem.v1 import tournament_pb2 as pb
from greekholdem.v1.staff_pb2 import StaffAction
from tests.support.stores import commit, entries, new_table

OPEN = pb.TournamentProgress(registration_open=True).SerializeToString()


async def create(store, key=None, **config):
    new = new_table(key)
    name = new.first.table_id = "t" + new.first.table_id
    new.first.summary = OPEN
    await store.catalog.create(
        new._replace(tournament=pb.Tournament(tournament_id=name, config=config))
    )
    return name


async def open_tables(store, name, count):
    firsts = [replace(new_table().first, table_id=f"{name}-{n + 1}") for n in range(count)]
    await store.catalog.create_many(firsts)
    return [first.table_id for first in firsts]


def standings(*changed, seatings=()):
    return Standings({e.entry: e for e in changed}, {s.table: s for s in seatings})


def entry(number, player_id="ann", **fields):
    return pb.TournamentEntry(entry=number, player_id=player_id, **fields)


async def test_it_has_its_terms_and_its_last_progress_and_is_settled_with_its_outbox(store):
    name, over = await create(store, b"key", name="Κυριακή"), pb.TournamentProgress(ended_at_ms=5)
    assert await store.tournaments.opened_by(b"key") == (name, b"print")
    assert await store.tournaments.opened_by(b"another") is None
    assert await store.tournaments.get("t" + "0" * 16) is None
    last = commit(name, closed=True, summary=over.SerializeToString(), outbox=entries(name, 1))
    await store.log.write([last])
    found = await store.tournaments.get(name)
    assert (found.config.name, found.progress, found.settled) == ("Κυριακή", over, False)
    await store.outbox.remove([last.outbox[0].settlement])
    assert (await store.tournaments.get(name)).settled


async def test_they_are_listed_newest_first_and_never_with_the_cash_tables(store):
    async def listed(before=None, count=9, include_ended=False):
        page = await store.tournaments.page(before, count, include_ended)
        return [each.tournament_id for _, each in page]

    cash, (first, ended, last) = await store.table(), [await create(store) for _ in range(3)]
    await store.log.write([commit(ended, closed=True)])
    assert await listed() == [last, first]
    ((position, _),) = await store.tournaments.page(None, 1, False)
    assert await listed(position, include_ended=True) == [ended, first]
    assert [each.table_id for _, each in await store.catalog.listed(include_closed=True)] == [cash]
    assert [row.table_id for row in (await store.catalog.changes(None)).rows] == [cash]


async def test_a_player_has_their_latest_entry_and_a_refunded_one_only_for_want_of_another(store):
    name, refunded = await create(store), {"status": pb.ENTRY_STATUS_REFUNDED}
    made = entry(1), entry(2), entry(3), entry(4, "bob", **refunded), entry(5, "eve")
    await store.log.write([commit(name, standings=standings(*made))])
    await store.log.write([commit(name, after_seq=2, standings=standings(entry(3, **refunded)))])
    found = await store.tournaments.entries(name, ["bob", "ann", "ann", "nobody"])
    assert sorted(each.entry for each in found) == [2, 4]


async def test_a_players_own_are_those_that_they_entered_and_did_not_have_refunded(store):
    own = entry(1), entry(1, status=pb.ENTRY_STATUS_REFUNDED), entry(1, "bob")
    names = [await create(store) for _ in own]
    for name, made in zip(names, own, strict=True):
        await store.log.write([commit(name, standings=standings(made))])
    page = await store.tournaments.page(None, 9, False, "ann")
    assert [each.tournament_id for _, each in page] == names[:1]


async def test_those_at_no_table_are_listed_by_place(store):
    name = await create(store)
    made = [entry(1, place=5), entry(2, place=4), entry(3, place=4), entry(4)]
    made += [entry(5, table_id=f"{name}-1"), entry(6, status=pb.ENTRY_STATUS_REFUNDED)]
    await store.log.write([commit(name, standings=standings(*made))])
    assert [e.entry for e in await store.tournaments.unseated(name, (0, 0), 9)] == [4, 2, 3, 1]
    assert [e.entry for e in await store.tournaments.unseated(name, (4, 2), 1)] == [3]


async def test_a_fenced_director_stores_nothing(store):
    name, seating = await create(store), Seating(table=1, entries=[entry(1, chips=70)])
    await store.log.write([commit(name, standings=standings(seatings=[Seating(table=1)]))])
    await store.log.write([commit(name, after_seq=2, standings=standings(seatings=[seating]))])
    stale = standings(entry(2), seatings=[Seating(table=1), Seating(table=2)])
    assert not await store.log.write([commit(name, epoch=7, after_seq=3, standings=stale)])
    assert await store.tournaments.seatings(name) == [seating]
    assert not await store.tournaments.entries(name, ["ann"])


async def test_a_template_is_put_once_for_a_key_and_knows_what_it_has_opened(store):
    async def put(template, key, fingerprint=b"print"):
        return await store.tournaments.put_template(template, key, fingerprint, StaffAction())

    template, key = pb.TournamentTemplate(template_id="nightly"), secrets.token_bytes(16)
    retired = pb.TournamentTemplate(template_id="nightly", retired=True)
    assert await put(template, key)
    assert not await put(retired, key, b"another")
    (unused,) = await store.catalog.tournament_templates(0)
    assert (*unused[:3], list(unused.starts_ms)) == (template, "", False, [])
    await create(store, template_id="nightly", starts_at_ms=10)
    latest = await create(store, template_id="nightly", starts_at_ms=20)
    assert await put(retired, secrets.token_bytes(16))
    (used,) = await store.catalog.tournament_templates(15)
    assert (*used[:3], list(used.starts_ms)) == (retired, latest, True, [20])


async def test_its_tables_are_held_while_halted_or_in_quarantine_and_once_given_up(store):
    name, node = await create(store), await store.live("a")
    failed_once, torn, halted, given_up, sound = await open_tables(store, name, 5)
    await node.record_failure(failed_once, Failure("locked", damaged=False))
    for each in torn, given_up, name, await store.table():
        await node.record_failure(each, Failure("torn", damaged=True))
    await store.pay_out(given_up)
    await store.log.write([commit(each, outbox=entries(each, 1)) for each in (halted, sound)])
    await store.outbox.refuse(entries(halted, 1)[0].settlement, "another hash", 60)
    assert await node.held_tournament_tables() == {torn: False, halted: False, given_up: True}


async def test_its_tables_are_opened_once_and_even_out_the_nodes(store):
    a, name = await store.live("a"), await create(store)
    first, _ = await open_tables(store, name, 2)
    await store.log.write([commit(first)])
    end, b = (await store.log.ends([first]))[first], await store.live("b")
    tables = await open_tables(store, name, 7)
    assert [len((await node.survey()).holdings) for node in (a, b)] == [4, 4]
    assert (await store.log.ends(tables))[first] == end
    assert (await store.log.stored(tables[-1])).seq == new_table().first.seq
