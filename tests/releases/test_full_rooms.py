"""Tournaments, archives, chat, cases and rewards, as each release since 0.2.0 has stored them."""

import json
import shutil
from pathlib import Path

import pytest

from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason
from tests.releases.full_room import readings
from tests.releases.stored_room import restored
from tests.support.commands import GREEKHOLDEM, run
from tests.support.hands import audit, client_for
from tests.support.played_tournament import PlayedTournament
from tests.support.room import Player
from tests.support.services import refused

SAMPLES = sorted(Path(__file__).parent.glob("*/full-room"))


@pytest.fixture(scope="module", params=SAMPLES, ids=lambda sample: sample.parent.name)
def sample(request):
    return request.param


@pytest.fixture(scope="module")
def expected(sample):
    return json.loads((sample / "readings.json").read_text("utf-8"))


@pytest.fixture(scope="module")
async def stack(sample, postgres, tmp_path_factory):
    async with restored(sample, postgres, tmp_path_factory.mktemp("old")) as started:
        yield started


def cut_to(now, then):
    """Without the fields that later versions have added."""
    if isinstance(then, dict):
        return {name: cut_to(now[name], was) for name, was in then.items() if name in now}
    if isinstance(then, list):
        return [cut_to(*pair) for pair in zip(now, then, strict=True)]
    return now


def test_there_is_a_sample():
    assert SAMPLES


async def test_the_api_says_of_it_what_it_said_then(stack, expected):
    then = expected["readings"]
    assert all(then.values())
    assert cut_to(await readings(stack, expected["ids"]), then) == then


async def test_its_names_are_still_taken(stack):
    async with client_for(stack, Role.PLAYER, "newcomer") as newcomer:
        with refused(Reason.NAME_TAKEN):
            await newcomer.names.set("ANNA")


async def test_its_copy_of_the_protection_feed_is_whole(sample, stack):
    file = sample / "protection.jsonl"
    ended = await run(
        *GREEKHOLDEM, "protection", "replay", file, "--dry-run", "--data", stack.data_dir
    )
    assert (ended.code, bool(file.read_bytes())) == (0, True), ended.err


async def test_its_tournament_plays_out_and_the_whole_history_is_sound(
    sample, stack, room, expected, tmp_path
):
    ids = expected["ids"]
    entrants = [Player(room, player_id) for player_id in ids["entrants"]]
    await (running := PlayedTournament(room, ids["running"], entrants)).finish()
    fees = len(entrants) * (await running.get()).config.fee
    assert sum([await each.settled() for each in entrants]) == len(entrants) * 10_000 - fees

    books = await room.reconcile()
    assert (books.difference, list(books.problems)) == (0, [])
    state = shutil.copy(sample / "audit-state.sqlite", tmp_path)
    new, whole = await audit(stack, "--incremental", "--state", state), await audit(stack)
    assert new["problems"] == whole["problems"] == []
    assert 0 < new["hands"] < whole["hands"]
