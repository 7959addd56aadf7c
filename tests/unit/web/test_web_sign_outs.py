"""Sign-outs between two processes, while the room comes and goes."""

import asyncio
from hashlib import sha256
from unittest.mock import Mock

import pytest

from greekholdem.frontend.v1.sign_outs_pb2 import FindSignOutsRequest, FindSignOutsResponse
from greekholdem.runtime.concurrency.tasks import stop
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.web.accounts import sign_outs
from greekholdem.web.accounts.sign_outs import SignOuts
from tests.support.memory.cluster import in_virtual_time

NEVER = 2**40


class Room:
    def __init__(self):
        self.marked, self.revoked, self.down = set(), set(), False

    async def call(self, _, request, token, __):
        if self.down or token in self.revoked:
            raise Refusal(Reason.UNAVAILABLE if self.down else Reason.UNAUTHENTICATED, "no")
        if isinstance(request, FindSignOutsRequest):
            return FindSignOutsResponse(token_hashes=self.marked & set(request.token_hashes))
        self.marked |= {sha256(token.encode()).digest(), request.refresh_token_hash}
        return None


@pytest.fixture
def room(monkeypatch):
    monkeypatch.setattr(sign_outs, "call", (made := Room()).call)
    return made


@in_virtual_time
async def test_a_sign_out_in_an_outage_holds_here_at_once_and_elsewhere_afterwards(room):
    here, there = SignOuts(Mock()), SignOuts(Mock())
    sockets = [asyncio.create_task(there.refuse_when_added(token)) for token in ("ann", "bob")]
    room.down, room.revoked = True, {"bob"}  # So the newest socket's token cannot ask for both.
    await here.add("ann", NEVER, "her refresh token")
    await there.check("ann")
    for room.down in True, False:
        with pytest.raises(Refusal, match="signed out"):
            await here.check("ann")

    polling = [asyncio.create_task(each.keep_current()) for each in (here, there)]
    with pytest.raises(Refusal, match="signed out"):
        await sockets[0]
    with pytest.raises(Refusal, match="signed out"):
        await there.check("a renewed token", "", "her refresh token")
    assert not sockets[1].done()
    await stop(*polling, *sockets)
