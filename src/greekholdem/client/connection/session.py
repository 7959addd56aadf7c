"""Who and what is on the `Play` stream, so that each new connection can be told."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator, Awaitable
from typing import Any

from greekholdem.client.connection.credentials import Credential
from greekholdem.client.connection.retries import PASSING
from greekholdem.client.connection.stream import Answer, Connect, PlayStream
from greekholdem.client.play.feed import Feed
from greekholdem.client.play.watch import Follower
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.v1 import table_pb2 as pb
from greekholdem.v1.wallet_pb2 import BalanceChanged


class Presence:
    """One player on the stream. `named` is how commands name them: "" for its opener."""

    def __init__(self, stream: PlayStream, credential: Credential, player_id: str, named: str):
        self._stream = stream
        self._attach_id = 0
        self.credential = credential
        self.player_id = player_id
        self.named = named
        self.feeds: list[Feed[BalanceChanged]] = []
        self.lapsed = asyncio.Event()
        self.error: Exception | None = None

    def check(self) -> None:
        if self.error:
            raise self.error

    def send(self, answer: Answer, **kind: Any) -> None:
        self._stream.send(self.named, answer, **kind)

    def ask(self, **kind: Any) -> Awaitable[pb.Reply]:
        self.check()
        return self._stream.ask(self.named, **kind)

    def balance_changes(self) -> AsyncIterator[BalanceChanged]:
        self.check()
        feed: Feed[BalanceChanged] = Feed()
        self.feeds = [*(other for other in self.feeds if not other.ended), feed]
        self._stream.start()
        return feed.read()

    def attach_again(self) -> None:
        def answer(result: pb.Reply | Exception) -> None:
            if isinstance(result, Refusal) and result.reason not in PASSING:
                self.lapsed.set()

        self._stream.forget(self._attach_id)
        self._attach_id = self._stream.send(
            "", answer, attach=pb.Attach(token=self.credential.token)
        )


class Session:
    def __init__(self, connect: Connect, credential: Credential, patience_s: float):
        self._credential = credential
        self._stream = PlayStream(connect, credential, patience_s, self)
        self._players: dict[str, Presence] = {}
        self._renewers: dict[str, asyncio.Task[None]] = {}
        self._watches: dict[int, Follower] = {}

    async def opener(self) -> Presence:
        reply = await self._stream.ask("", renew=pb.Renew(token=await self._credential.current()))
        # The id may come from another claim. A server that does not give it goes by `sub` alone.
        player_id = reply.player_id or self._credential.subject
        presence = Presence(self._stream, self._credential, player_id, "")
        return self._players.setdefault(player_id, presence)

    async def attach(self, credential: Credential) -> Presence:
        player_id = await self._present(credential)
        presence = Presence(self._stream, credential, player_id, player_id)
        presence = self._players.setdefault(player_id, presence)
        if presence.named:
            presence.credential.adopt(credential)
            self._stop_renewing(player_id)
            self._renewers[player_id] = asyncio.create_task(self._keep_attached(presence))
        return presence

    async def detach(self, presence: Presence) -> None:
        if not presence.named:
            raise Refusal(Reason.FORBIDDEN, "the client's own player goes when the client closes")
        if presence.error is None:
            self._drop(presence, Refusal(Reason.NOT_ATTACHED, "the player was detached"))
            try:
                await self._stream.ask(presence.named, detach=pb.Detach())
            except Refusal as refusal:
                if refusal.reason is not Reason.NOT_ATTACHED:
                    raise

    async def follow(self, named: str, table_id: str, allow_tournament: bool = False) -> Follower:
        follower = Follower(self._stream, self._watches, named, table_id, allow_tournament)
        await follower.started()
        return follower

    async def close(self) -> None:
        renewers = list(self._renewers.values())
        for renewer in renewers:
            renewer.cancel()
        await self._stream.close(RuntimeError("the client is closed"))
        await asyncio.gather(*renewers, return_exceptions=True)

    def opened(self) -> None:
        for presence in self._players.values():
            if presence.named:
                presence.attach_again()
        for follower in list(self._watches.values()):
            follower.request()

    def received(self, response: pb.PlayResponse) -> None:
        for watched in response.updates:
            if watched.HasField("update"):
                update = watched.update
                for watch_id in (watched.watch_id, *watched.also_watch_ids[:]):
                    if follower := self._watches.get(watch_id):
                        follower.apply(update)
            if watched.HasField("ended") and (follower := self._watches.get(watched.watch_id)):
                follower.interrupted(Refusal.from_error(watched.ended))
        for change in response.balances:
            if presence := self._players.get(change.player_id):
                for feed in presence.feeds:
                    feed.put(change)
        for player_id in response.detached_player_ids:
            if presence := self._players.get(player_id):
                presence.lapsed.set()

    def failed(self, error: Exception) -> None:
        for follower in list(self._watches.values()):
            follower.end(error)
        for presence in self._players.values():
            for feed in presence.feeds:
                feed.end(error)

    async def _present(self, credential: Credential) -> str:
        attach = pb.Attach(token=await credential.current())
        return (await self._stream.ask("", attach=attach)).player_id

    async def _keep_attached(self, presence: Presence) -> None:
        credential = presence.credential
        try:
            while True:
                due_in_s = credential.due_in_s
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(due_in_s if due_in_s < math.inf else None):
                        await presence.lapsed.wait()
                lapsed = presence.lapsed.is_set()
                presence.lapsed.clear()
                if lapsed:
                    credential.invalidate()
                if await self._present(credential) != presence.player_id:
                    raise Refusal(Reason.UNAUTHENTICATED, "the new token names another player")
                if lapsed:  # Being detached ended the player's watches.
                    for follower in self._followers(presence):
                        follower.restart()
        except Exception as error:
            self._drop(presence, error)

    def _followers(self, presence: Presence) -> list[Follower]:
        return [f for f in self._watches.values() if f.player_id == presence.named]

    def _stop_renewing(self, player_id: str) -> None:
        if renewer := self._renewers.pop(player_id, None):
            renewer.cancel()

    def _drop(self, presence: Presence, error: Exception) -> None:
        presence.error = error
        del self._players[presence.player_id]
        self._stop_renewing(presence.player_id)
        for follower in self._followers(presence):
            follower.end(error)
        for feed in presence.feeds:
            feed.end(error)
        self._stream.fail_player(presence.named, error)
