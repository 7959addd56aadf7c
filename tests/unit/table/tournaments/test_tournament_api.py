"""Creating, templates, and what readers get."""

import grpc

from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason
from greekholdem.tournament import draws
from greekholdem.v1 import tournament_pb2 as pb
from greekholdem.v1.tournament_terms_pb2 import CANCEL_PAYMENT_REFUND
from tests.support.memory.cluster import in_virtual_time
from tests.support.memory.field import TERMS, Field, all_in, tournament, two_all_in, wait
from tests.support.memory.room import open_room
from tests.support.room import new_id
from tests.support.services import refused
from tests.support.stack import eventually

FOR_TWO = TERMS | {"max_entrants": 2}


async def ask(room, name, **fields):
    request = getattr(pb, f"{name}Request")(**fields)
    return await getattr(room.tournaments, name)(request, metadata=room.as_role(Role.ADMIN))


async def registering(room):
    listed = (await ask(room, "ListTournaments")).tournaments
    return [each for each in listed if each.progress.registration_open]


async def put_template(room, **template):
    await ask(room, "PutTournamentTemplate", request_id=new_id(), template=template)


@in_virtual_time
async def test_a_retry_creates_no_second_one():
    async with open_room() as room:
        first, again = [
            await ask(room, "CreateTournament", request_id="once", config=FOR_TWO) for _ in range(2)
        ]
        assert await registering(room) == [first.tournament] == [again.tournament]
        with refused(Reason.REQUEST_ID_REUSED):
            await ask(room, "CreateTournament", request_id="once", config=FOR_TWO | {"fee": 1})


@in_virtual_time
async def test_an_unknown_one_is_not_found_by_any_call():
    async with open_room() as room:
        player = await room.player()
        for name in ("t" + "0" * 16, (await room.open_table()).id):
            for call in (
                "GetTournament",
                "RegisterForTournament",
                "ListStandings",
                "GetTournamentEntries",
            ):
                with refused(Reason.NOT_FOUND, "no tournament"):
                    await Field(room, name).call(call, player.metadata)


@in_virtual_time
async def test_two_nodes_keep_one_sit_and_go_open_until_its_template_is_retired():
    async with open_room() as room:
        await put_template(room, template_id="turbo", config=FOR_TWO)
        (first,) = await eventually(lambda: registering(room))
        await (started := Field(room, first.tournament_id)).enter(2)
        (second,) = await eventually(lambda: registering(room))
        await put_template(room, template_id="turbo", retired=True)
        for field in (started, Field(room, second.tournament_id)):
            await field.cancel(CANCEL_PAYMENT_REFUND)
            await field.settled()
        for process in room.cluster.processes.values():
            await process.node.tournaments.follow_templates()
        assert len((await ask(room, "ListTournaments", include_ended=True)).tournaments) == 2


@in_virtual_time
async def test_a_schedule_opens_each_start_once_though_it_is_cancelled():
    async with open_room() as room:
        schedule = {"time_zone": "Europe/Athens", "times": ["20:30"]}
        await put_template(room, template_id="nightly", config=FOR_TWO, schedule=schedule)
        (tonight,) = await eventually(lambda: registering(room))
        assert tonight.config.starts_at_ms % 86_400_000 == 18.5 * 3_600_000
        await Field(room, tonight.tournament_id).cancel(CANCEL_PAYMENT_REFUND)
        for process in room.cluster.processes.values():
            await process.node.tournaments.follow_templates()
        assert not await registering(room)


@in_virtual_time
async def test_standings_run_by_chips_and_then_by_place_in_pages_of_any_size():
    async with tournament(7, seats=7) as field:
        field.choose = two_all_in
        await field.until(lambda now: now.remaining == 4)
        field.choose = wait
        standings = await field.standings()
        chips = [entry.chips for entry in standings]
        assert (chips, sum(chips)) == (sorted(chips, reverse=True), 7000)
        assert [entry.place for entry in standings] == [0, 0, 0, 0, 5, 6, 7]
        for size in range(1, 8):
            assert await field.standings(size) == standings
        leader = next(player for player in field.players if player.id == standings[0].player_id)
        assert await field.entry(leader) == standings[0]


@in_virtual_time
async def test_a_watch_ends_when_all_is_paid_and_only_then_is_the_seed_given_out():
    async with tournament(5) as field:
        player = field.players[0].metadata
        with refused(Reason.FORBIDDEN):
            await field.call("ReadTournamentLog", player)
        early = await field.call("ReadTournamentLog", field.admin)
        watch = field.room.tournaments.WatchTournament(
            pb.WatchTournamentRequest(tournament_id=field.id), metadata=player
        )
        field.choose, seen = all_in, []
        while (sent := await watch.read()) is not grpc.aio.EOF:
            seen.append(sent.tournament)
        assert seen[-1].settled
        assert all(bool(each.seat_seed.seed) == bool(each.progress.ended_at_ms) for each in seen)
        seed = seen[-1].seat_seed.seed
        assert draws.commitment(field.id, seed) == seen[0].seat_seed.commitment
        assert seed not in early.SerializeToString()
        assert seed in (await field.call("ReadTournamentLog", player)).SerializeToString()
