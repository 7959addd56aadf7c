"""Searches, notes, sittings and the staff log's words, on the real databases."""

import pytest

from greekholdem.frontend.v1 import lookup_pb2, search_pb2
from greekholdem.frontend.v1.lookup_pb2_grpc import LookupServiceStub
from greekholdem.frontend.v1.search_pb2_grpc import SearchServiceStub
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason
from greekholdem.runtime.rpc.channels import bearer, open_channel
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1 import notes_pb2, wallet_pb2
from greekholdem.v1.notes_pb2_grpc import NoteServiceStub
from greekholdem.v1.staff_pb2 import StaffAction
from tests.support.room import new_id, persistently
from tests.support.services import refused


@pytest.fixture
async def ask(room):
    running = room.stack.running
    async with (
        open_channel(running.table_addresses) as tables,
        open_channel(running.wallet_addresses) as wallet,
    ):
        stubs = (
            SearchServiceStub(tables),
            NoteServiceStub(tables),
            LookupServiceStub(wallet),
            room.wallet,
        )

        async def call(name, by="test-support", **fields):
            modules = search_pb2, notes_pb2, lookup_pb2, wallet_pb2
            stub, module = next(
                (s, m) for s, m in zip(stubs, modules, strict=True) if hasattr(s, name)
            )
            request = getattr(module, f"{name}Request")(**fields)
            return await persistently(
                getattr(stub, name), request, bearer(room.token(Role.SUPPORT, by))
            )

        yield call


async def all_pages(ask, name, items, **fields):
    found, token = [], ""
    while True:
        page = await ask(name, page_size=2, page_token=token, **fields)
        found += getattr(page, items)
        if not (token := page.next_page_token):
            return found


async def test_a_name_is_found_by_its_start_whatever_its_case_and_accents(ask, admin):
    start = new_id()
    names = [
        f"{start}{end}" for end in ("Οδυσσέας", "οδυσσεασ", "ΟΔΥΣΣΕΑΣ 2", "Éloïse", "Ёлка", "%")
    ]
    for at, name in enumerate(names):
        await admin.names.set(name, f"{start}-{at}", "a test")
    for text, wanted in {
        "ΟΔΥΣΣΈΑΣ": names[:3],
        "elois": names[3:4],
        "ЕЛ": names[4:5],
        "%": names[5:],
        "_": [],
    }.items():
        found = await all_pages(ask, "SearchNames", "players", text=start.upper() + text)
        assert [each.name for each in found] == wanted
    for at, name in enumerate(names := [f"Μαρία Π{start}ύλου", f"ann_π{start}λ", f"π{start}"]):
        await admin.names.set(name, f"{start}-{at}", "a test")
    found = await all_pages(ask, "SearchNames", "players", text=f"π{start}", by_last_word=True)
    assert [each.name for each in found] == [names[1], names[0]]


async def test_tables_of_one_name_are_paged_newest_first_and_closed_ones_are_found(ask, room):
    name = f"Κρήτη {new_id()}"
    tables = [await room.open_table(name=name) for _ in range(3)]
    await tables[0].close()
    found = await all_pages(ask, "SearchTables", "tables", text=name.upper())
    assert [(each.table_id, each.closed) for each in found] == [
        (table.id, table is tables[0]) for table in reversed(tables)
    ]
    later = await ask("SearchTables", text=name, since_ms=found[0].opened_ms + 1)
    assert [each.closed for each in later.tables] == [False, False]
    assert not (await ask("SearchTables", text=name, until_ms=found[-1].opened_ms)).tables


async def test_a_settlement_leads_to_its_hand_past_any_cash_outs(ask, room):
    table = await room.game()
    for _ in range(5):
        visitor = await room.player()
        await table.call("Sit", visitor, buy_in=100, sitting_out=True)
        await table.call("Leave", visitor)
        for _ in range(2):
            await table.act(game.MOVE_FOLD)
    await table.close()
    paid = {ended.settlement: ended.hand for ended in await table.facts("hand_ended")}
    assert max(paid) > len(paid) >= 10
    every = range(max(paid) + 5)
    assert (await ask("FindSettledHands", table_id=table.id, settlements=every)).hands == paid
    for number in every:
        found = await ask("FindSettledHands", table_id=table.id, settlements=[number])
        assert found.hands.get(number) == paid.get(number)


async def test_a_statement_and_its_sittings_are_cut_at_any_two_moments(ask, room):
    player, tables = await room.player(), [await room.open_table() for _ in range(3)]
    for table in tables:
        await table.seat(player)
        if table is not tables[1]:
            await table.call("Leave", player)
            await table.settled()
    own = {"player_id": player.id}
    whole = await all_pages(ask, "ListEntries", "entries", currency="EUR", **own)
    sat = [f"{tables[at].id}/1" for at in (2, 2, 1, 0, 0)]
    assert [entry.sitting for entry in whole] == [*sat, ""]
    moments = sorted({entry.time_ms + more for entry in whole for more in (0, 1)})
    for since_ms, until_ms in [(0, m) for m in moments] + [(m, moments[-1]) for m in moments]:
        period = {"since_ms": since_ms, "until_ms": until_ms}
        found = await all_pages(ask, "ListEntries", "entries", currency="EUR", **own, **period)
        assert found == [entry for entry in whole if since_ms <= entry.time_ms < until_ms]
    sittings = await all_pages(ask, "ListSittings", "sittings", **own)
    assert [(s.table_id, s.stack, bool(s.ended_at_ms)) for s in sittings] == [
        (tables[1].id, 100, False),
        (tables[2].id, 0, True),
        (tables[0].id, 0, True),
    ]
    later = await ask("ListSittings", since_ms=sittings[1].ended_at_ms + 1, **own)
    assert list(later.sittings) == sittings[:1]


async def test_a_note_is_stored_once_and_hidden_from_its_own_player(ask):
    own = {"player_id": new_id()}
    for request_id in "abbc":
        await ask(
            "AddNote", request_id=own["player_id"] + request_id, text=f" {request_id}\r\n!", **own
        )
    notes = await all_pages(ask, "ListNotes", "notes", **own)
    assert [(note.staff_id, note.text) for note in notes] == [
        ("test-support", f"{n}\n!") for n in "cba"
    ]
    with refused(Reason.FORBIDDEN):
        await ask("ListNotes", by=own["player_id"], **own)
    with refused(Reason.INVALID_FIELD):
        await ask("AddNote", request_id=new_id(), text=" \n ", **own)


async def test_a_change_that_changes_nothing_is_in_neither_log(admin, room):
    table, player, why = await room.open_table(), await room.player(), new_id()
    protection = admin.wallet.protection
    for change in (
        lambda: admin.site.stop(why),
        lambda: admin.site.restart(why),
        lambda: admin.site.set_rules(why, max_tables=3),
        lambda: admin.pause_table(table.id, why),
        lambda: admin.resume_table(table.id, why),
        lambda: admin.close_table(table.id, why),
        lambda: admin.names.set(why, player.id, why),
        lambda: admin.names.erase(player.id, why),
        lambda: protection.freeze(player.id, why),
        lambda: protection.suspend(player.id, why),
    ):
        before = [each async for each in admin.staff_log() if each.reason == why]
        await change()
        await change()
        after = [each async for each in admin.staff_log() if each.reason == why]
        assert len(after) == len(before) + 1, after[:2]


@pytest.mark.parametrize("target", ["", "ann", "Ω" * 128])
async def test_the_database_reads_a_logged_target_as_protobuf_does(room, target):
    action = StaffAction(
        time_ms=2**41, staff_id="é" * 100, action='"\x03', target=target, reason="x"
    )
    async with room.database("table") as db:
        stored = action.SerializeToString()
        assert await db.fetchval("SELECT target_of($1)", stored) == target.encode()
        for size in range(0, len(stored), 7):  # A damaged row must not stop the index's build.
            assert target.encode().startswith(
                await db.fetchval("SELECT target_of($1)", stored[:size])
            )
