"""The limits that are too large to reach on a stack, with the node left out."""

import asyncio
import math
from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock, call

import pytest

from greekholdem.internal.v1.encoded_pb2 import EncodedCommand, EncodedPlayRequest
from greekholdem.runtime.auth.callers import Caller
from greekholdem.runtime.auth.revocations import Revocations
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.api import session
from greekholdem.table.api.rate_limiter import RateLimiter
from greekholdem.table.requests import TABLE_ID_BYTES, refusal_reply, try_again
from greekholdem.v1 import table_pb2 as pb

TABLE_ID = "00" * TABLE_ID_BYTES


def opened_by(role, node=None):
    """A token here is just its player's id, and a watch begins at once."""
    tokens = SimpleNamespace(
        identify=lambda sub: Caller(sub, session.PLAYERS, math.inf), revocations=Revocations()
    )
    feeds = SimpleNamespace(watch=lambda _, __, viewer: SimpleNamespace(viewer=viewer), unwatch=id)
    balances = SimpleNamespace(follow=lambda *_: None, unfollow=lambda *_: None)
    floor = session.SessionContext(tokens, node, feeds, balances, Mock(), Mock())
    opened = session.Session(Caller("opener", frozenset({role}), math.inf), floor)
    reasons = []
    opened.outbound = Mock(ended=False, reply=lambda _, reply: reasons.append(reply.error.reason))
    return opened, reasons


async def test_a_stream_carries_only_so_many_players():
    opened, reasons = opened_by(Role.GATEWAY)
    for number in range(session.MAX_PLAYERS + 1):
        opened.take(pb.Command(attach={"token": str(number)}))
    assert reasons == [0] * session.MAX_PLAYERS + [Reason.LIMIT_EXCEEDED]
    opened.close()


async def test_a_stream_carries_only_so_many_watches():
    opened, reasons = opened_by(Role.GATEWAY, Mock(**{"ownership.site.own_hands_only": False}))
    for number in range(session.MAX_WATCHES + 1):
        opened.take(pb.Command(id=number, watch={"table_id": TABLE_ID}))
        opened._begun(number, 0)
    assert reasons == [0] * session.MAX_WATCHES + [Reason.LIMIT_EXCEEDED]
    opened.close()


@pytest.mark.parametrize(("role", "refusals"), [(Role.PLAYER, [10]), (Role.GATEWAY, [])])
async def test_only_a_players_own_stream_rests_for_what_is_refused(monkeypatch, role, refusals):
    node = SimpleNamespace(
        submit_encoded=lambda _, respond: respond(try_again(TABLE_ID, "not yet"))
    )
    opened, reasons = opened_by(role, node)
    move = pb.ActRequest(request_id="a", table_id=TABLE_ID).SerializeToString()
    act = EncodedCommand(player_id="ann", act=move)

    async def requests():
        yield EncodedPlayRequest(commands=[EncodedCommand(attach={"token": "ann"})])
        yield EncodedPlayRequest(commands=[act] * 10)

    with monkeypatch.context() as patch:
        patch.setattr(asyncio, "sleep", sleep := AsyncMock())
        await opened.listen(requests())
    assert reasons == [0] + [Reason.UNAVAILABLE] * 10
    assert sleep.await_args_list == [call(n * session.REST_PER_REFUSAL_S) for n in refusals]
    opened.close()


def test_moves_that_take_effect_or_meet_an_outage_are_never_charged():
    pace, outage = RateLimiter(), refusal_reply(Refusal(Reason.UNAVAILABLE, "again"))
    for seq in range(1, 1000):
        for table_id, lead in (("old", 10**6), ("new", 0)):
            pace.moved(("ann", table_id), outage)
            pace.moved(("ann", table_id), pb.Reply(seq=lead + seq))
    assert not len(pace.wasted_moves)
