"""What it costs a client to wait for a tournament."""

import asyncio

import pytest

from greekholdem.client import Reason, Refusal
from greekholdem.client.tournaments.entry_poller import EntryPoller
from greekholdem.runtime.concurrency.tasks import loop_time
from greekholdem.v1 import tournament_pb2 as pb
from tests.support.memory.cluster import in_virtual_time


class Calls:
    """Of a tournament that seats everyone as it starts."""

    def __init__(self):
        self.started = asyncio.Event()
        self.look_ups = []
        self.watches = 0
        self.refusal = None

    async def entries(self, _, player_ids):
        if player_ids and self.refusal:
            raise self.refusal
        self.look_ups += [len(player_ids)] if player_ids else []
        table_id = "a table" if self.started.is_set() else ""
        return {each: pb.TournamentEntry(player_id=each, table_id=table_id) for each in player_ids}

    async def watch(self, _):
        self.watches += 1
        yield pb.Tournament(progress={"status": "TOURNAMENT_STATUS_REGISTERING"})
        await self.started.wait()
        yield pb.Tournament(progress={"status": "TOURNAMENT_STATUS_RUNNING"})


def seated(poller, players):
    waits = (poller.until("t", f"p{n}", lambda entry: entry.table_id) for n in range(players))
    return asyncio.gather(*waits)


@in_virtual_time
async def test_those_who_wait_share_a_watch_and_a_few_look_ups_and_hear_of_the_start_at_once():
    calls = Calls()
    waiting = seated(EntryPoller(calls), 100)
    await asyncio.sleep(60)
    calls.started.set()
    started_s = loop_time()
    assert [entry.player_id for entry in await waiting] == [f"p{n}" for n in range(100)]
    assert loop_time() - started_s < 0.2
    assert (calls.watches, set(calls.look_ups)) == (1, {100})
    assert len(calls.look_ups) <= 7


@in_virtual_time
async def test_a_failed_look_up_is_raised_to_those_who_wait_and_not_to_later_ones():
    poller = EntryPoller(calls := Calls())
    calls.refusal = Refusal(Reason.UNAVAILABLE, "patience has run out")
    with pytest.raises(Refusal, match="patience"):
        await seated(poller, 2)
    calls.refusal = None
    calls.started.set()
    assert await seated(poller, 1)
