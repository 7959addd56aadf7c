"""One player's or spectator's socket on a shared stream, which looks to them like their own.

Whatever the socket writes, each command goes out under our id and names this socket's player. What
only a stream of one's own can do, or what could slow the other sockets, it does not `carry`.
"""

import asyncio
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import partial

from greekholdem.runtime.auth.authenticator import Authenticator
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.concurrency.tasks import within
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.v1 import table_pb2 as pb
from greekholdem.v1.wallet_pb2 import BalanceChanged
from greekholdem.web.accounts.visitors import Visitor
from greekholdem.web.gateway import updates
from greekholdem.web.gateway.json_form import as_text
from greekholdem.web.gateway.outbox import Outbox, Part
from greekholdem.web.gateway.shared_stream import SharedStream

MAX_COMMAND_BYTES = 4096
MAX_UNANSWERED = 500  # as on a player's own stream
# These keep a shared stream within the node's limits, whatever some of its sockets do.
MAX_STREAM_WATCHES = 16_000
BUSY_AT_UNANSWERED = 4000
MAX_UNANSWERED_WHILE_BUSY = 2
MAX_UNANSWERED_FOR_A_MOVE = 5  # likewise while busy, so that no other command costs a turn
ANSWER_PATIENCE_S = 1  # of a socket that goes to a stream of its own, and is not read meanwhile

_URGENT = ("act", "reveal_nonce", "renew")

ROLES = frozenset({Role.PLAYER})  # Any other role gives rights that the room's token has not.


class Member:
    def __init__(
        self, stream: SharedStream, visitor: Visitor, outbox: Outbox, tokens: Authenticator
    ) -> None:
        self.player_id = visitor.player_id
        self._visitor = visitor
        self._stream = stream
        self._outbox = outbox
        self._tokens = tokens
        self._watches: dict[int, int] = {}  # our id for each of the socket's
        self._opening: set[int] = set()  # those of its watches that have no answer yet
        self._unanswered: Counter[int] = Counter()  # by the socket's ids
        self._answered = asyncio.Event()
        self._joined: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._is_live = False  # from when the node has accepted it until it leaves

    @property
    def visitor(self) -> Visitor:
        """With the newest token."""
        return self._visitor if self.player_id else replace(self._visitor, token=self._stream.token)

    async def join(self) -> bool:
        """False if the node will not have it. Either way, call `close` in the end."""
        self._stream.add(self)
        # A spectator's empty command is refused, which shows that the stream works.
        attach = pb.Attach(token=self._visitor.token) if self.player_id else None
        self._stream.send(pb.Command(attach=attach), self._join_answered)
        return await self._joined

    def carries(self, request: pb.PlayRequest) -> bool:
        for command in request.commands[:]:
            kind = command.WhichOneof("kind")
            if kind in ("attach", "detach") or command.ByteSize() > MAX_COMMAND_BYTES:
                return False
            if kind == "watch" and len(self._stream.watches) >= MAX_STREAM_WATCHES:
                self._stream.retired = True
                return False
            if kind == "watch" and command.watch.from_seq:  # A replay needs pacing.
                return False
        return True

    async def write(self, request: pb.PlayRequest) -> None:
        if self._is_live:
            commands = request.commands
            for at in reversed([n for n, each in enumerate(commands[:]) if not self._take(each)]):
                del commands[at]
            await self._stream.routed.write(request)

    async def watches_to_resume(self) -> list[pb.Command]:
        """Once every command has an answer. Call `close` at once, before more events come."""
        with suppress(TimeoutError):
            await within(ANSWER_PATIENCE_S, self._all_answered())
        if not self._is_live:
            await asyncio.Event().wait()  # It has ended, and is about to be cancelled.
        late = Refusal(Reason.UNAVAILABLE, "no answer has come yet; ask again").to_error()
        for its_id in self._unanswered.elements():
            self._tell(Part.REPLIES, as_text(pb.Reply(id=its_id, error=late)))
        resume = self._stream.routed.request_to_resume
        opened = (each for each in self._watches.items() if each[0] not in self._opening)
        return [pb.Command(id=its, watch=resume(ours)) for its, ours in opened]

    async def _all_answered(self) -> None:
        while self._unanswered:
            self._answered.clear()
            await self._answered.wait()

    def close(self) -> None:
        self._is_live = False
        for watch_id in list(self._watches):
            self._stream.send(pb.Command(unwatch=pb.Unwatch(watch_id=self._forget(watch_id))))
        self._stream.remove(self)

    def balance_changed(self, change: BalanceChanged) -> None:
        self._tell(Part.BALANCES, as_text(change))

    def token_ended(self) -> None:
        self._end(Refusal(Reason.UNAUTHENTICATED, "the stream's token has expired, or is revoked"))

    def stream_ended(self, why: Refusal) -> None:
        if self.player_id and why.reason is not Reason.UNAVAILABLE:  # It is no fault of theirs.
            why = Refusal(Reason.UNAVAILABLE, "the gateway has lost its stream; connect again")
        self._end(why)

    def _join_answered(self, reply: pb.Reply) -> None:
        if reply.player_id not in ("", self.player_id):  # The node reads tokens in another way.
            self._stream.retired = True
        if not self._joined.done():
            self._is_live = reply.player_id == self.player_id
            self._joined.set_result(self._is_live)

    def _end(self, why: Refusal) -> None:
        if self._is_live:
            self._is_live = False
            self._outbox.end(why)
        elif not self._joined.done():
            self._joined.set_result(False)

    def _take(self, command: pb.Command) -> bool:
        """Makes it fit for the shared stream. False if it is refused here."""
        its_id = command.id
        try:
            self._check_unanswered(command)
            match command.WhichOneof("kind"):
                case "watch":
                    self._check_player(command)
                    self._watch(command)
                case "unwatch":
                    command.unwatch.watch_id = self._forget(command.unwatch.watch_id)
                    self._stream.number(command, partial(self._reply, its_id))
                case "renew":
                    self._renew(command)
                case kind:
                    if kind:
                        self._check_player(command)
                    self._stream.number(command, partial(self._reply, its_id))
        except Refusal as refusal:
            self._tell(Part.REPLIES, as_text(pb.Reply(id=its_id, error=refusal.to_error())))
            return False
        command.player_id = self.player_id
        self._unanswered[its_id] += 1
        return True

    def _check_unanswered(self, command: pb.Command) -> None:
        limit = MAX_UNANSWERED
        if len(self._stream.unanswered) >= BUSY_AT_UNANSWERED:
            is_urgent = command.WhichOneof("kind") in _URGENT
            limit = MAX_UNANSWERED_FOR_A_MOVE if is_urgent else MAX_UNANSWERED_WHILE_BUSY
        if self._unanswered.total() >= limit:
            problem = f"the limit is {limit} unanswered commands on this stream"
            raise Refusal(Reason.LIMIT_EXCEEDED, problem)

    def _check_player(self, command: pb.Command) -> None:
        if command.player_id not in ("", self.player_id):
            raise Refusal(Reason.NOT_ATTACHED, "that player is not attached to this stream")

    def _watch(self, command: pb.Command) -> None:
        if (its_id := command.id) in self._watches:
            raise Refusal(Reason.INVALID_FIELD, "a watch on this stream already has that id")

        def answered(reply: pb.Reply) -> None:
            self._opening.discard(its_id)
            if reply.HasField("error") and self._watches.get(its_id) == our_id:
                self._forget(its_id)
            self._reply(its_id, reply)

        def see(remainder: str, is_last: bool) -> None:
            self._tell(Part.UPDATES, opening + remainder)
            if is_last:
                self._forget(its_id)

        opening, command.watch.share_updates = updates.opening(its_id), True
        our_id = self._watches[its_id] = self._stream.number(command, answered)
        self._stream.watches[our_id] = see
        self._opening.add(its_id)

    def _forget(self, its_id: int) -> int:
        """Gives our id for the watch, or else 0, which no watch has."""
        our_id = self._watches.pop(its_id, 0)
        self._stream.watches.pop(our_id, None)
        return our_id

    def _renew(self, command: pb.Command) -> None:
        """On a shared stream, a player renews by being attached again."""
        its_id, token = command.id, command.renew.token
        caller = self._tokens.identify(token)
        if (caller.subject, caller.roles) != (self.player_id, ROLES):
            raise Refusal(Reason.FORBIDDEN, "the new token is for another subject or other roles")

        def answered(reply: pb.Reply) -> None:
            if not reply.HasField("error"):
                self._visitor = replace(self._visitor, token=token)
            self._reply(its_id, reply)

        command.attach.token = token
        self._stream.number(command, answered)

    def _reply(self, its_id: int, reply: pb.Reply) -> None:
        reply.id = its_id
        self._tell(Part.REPLIES, as_text(reply))
        self._unanswered[its_id] -= 1
        if not self._unanswered[its_id]:
            del self._unanswered[its_id]
        self._answered.set()

    def _tell(self, part: Part, item: str) -> None:
        if self._is_live:
            self._outbox.add(part, item)
            self._outbox.end_if_far_behind()
