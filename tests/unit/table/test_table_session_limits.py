"""The limits that are too large to reach on a stack, with the node left out."""

import math
from types import SimpleNamespace
from unittest.mock import Mock

from greekholdem.runtime.auth import Caller, Role
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.api import session
from greekholdem.table.api.pace import Pace
from greekholdem.table.requests import refusal_reply
from greekholdem.table.store.catalog import TABLE_ID_BYTES
from greekholdem.v1 import table_pb2 as pb

TABLE_ID = "00" * TABLE_ID_BYTES


def gateway():
    """A token here is just its player's id, and a watch begins at once."""
    tokens = SimpleNamespace(identify=lambda sub: Caller(sub, session.PLAYERS, math.inf))
    feeds = SimpleNamespace(watch=lambda _, __, viewer: SimpleNamespace(viewer=viewer), unwatch=id)
    balances = SimpleNamespace(follow=lambda *_: None, unfollow=lambda *_: None)
    floor = session.Floor(tokens, Mock(), feeds, balances, Mock())
    opened = session.Session(Caller("gateway", frozenset({Role.GATEWAY}), math.inf), floor)
    opened.outbound = Mock(ended=False, reply=lambda *_: None)
    return opened


async def test_a_stream_carries_only_so_many_players():
    opened = gateway()
    tokens = map(str, range(session.MAX_PLAYERS + 1))
    taken = [opened.take(pb.Command(attach={"token": token})) for token in tokens]
    assert taken == [True] * session.MAX_PLAYERS + [False]
    opened.close()


async def test_a_stream_carries_only_so_many_watches():
    opened, taken = gateway(), []
    for number in range(session.MAX_WATCHES + 1):
        taken.append(opened.take(pb.Command(id=number, watch={"table_id": TABLE_ID})))
        opened._begun(number, 0)
    assert taken == [True] * session.MAX_WATCHES + [False]
    opened.close()


def test_moves_that_take_effect_or_meet_an_outage_are_never_charged():
    pace, outage = Pace(), refusal_reply(Refusal(Reason.UNAVAILABLE, "again"))
    for seq in range(1, 1000):
        for table_id, lead in (("old", 10**6), ("new", 0)):
            pace.moved(("ann", table_id), outage)
            pace.moved(("ann", table_id), pb.Reply(seq=lead + seq))
    assert not len(pace.wasted_moves)
