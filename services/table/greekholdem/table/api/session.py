"""One client's stream: who is attached to it, what they watch, and their commands."""

import asyncio
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from functools import partial

from greekholdem.internal.v1.encoded_pb2 import EncodedCommand, EncodedPlayRequest
from greekholdem.runtime.auth.authenticator import Authenticator
from greekholdem.runtime.auth.callers import Caller
from greekholdem.runtime.auth.roles import BACK_OFFICE, Role
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import check_count
from greekholdem.runtime.rpc.interceptor import as_refusal
from greekholdem.table.api.rate_limiter import RateLimiter
from greekholdem.table.api.token_expiry import TokenExpiry
from greekholdem.table.cluster.node import Node
from greekholdem.table.ports import Clock
from greekholdem.table.requests import EncodedRequest, check_table_id, refusal_reply
from greekholdem.table.streams.balances import Balances
from greekholdem.table.streams.feeds import Feeds
from greekholdem.table.streams.outbound import (
    MAX_UNREAD_BYTES,
    MAX_UNREAD_BYTES_PER_WATCH,
    Outbound,
)
from greekholdem.table.streams.private_access import Permit, PrivateAccess, must_be_guest
from greekholdem.table.streams.watch import Viewer, Watch
from greekholdem.tournament import ids
from greekholdem.v1 import table_pb2 as pb

MAX_COMMANDS_PER_MESSAGE = 1000
MAX_UNANSWERED = 10_000
MAX_UNANSWERED_FOR_A_PLAYER = 500  # on a stream that a player has opened
MAX_PLAYERS = 10_000
MAX_WATCHES = 20_000
MAX_WATCHES_PER_PLAYER = 100
REST_PER_REFUSAL_S = 0.005

PLAYERS = frozenset({Role.PLAYER})

_KINDS = {
    field.name: type(getattr(pb.Command(), field.name))
    for field in pb.Command.DESCRIPTOR.oneofs_by_name["kind"].fields
}


@dataclass(frozen=True)
class SessionContext:
    """What all of a node's streams share."""

    authenticator: Authenticator
    node: Node
    feeds: Feeds
    balances: Balances
    access: PrivateAccess
    clock: Clock
    rates: RateLimiter = field(default_factory=RateLimiter)

    def limits_reading(self, caller: Caller) -> bool:
        """Whether the house keeps other players' finished hands from this caller."""
        return self.node.ownership.site.own_hands_only and caller.roles.isdisjoint(BACK_OFFICE)


@dataclass(slots=True)
class _Attachment:
    expiry: TokenExpiry
    watch_ids: set[int] = field(default_factory=set)


class Session:
    def __init__(self, opener: Caller, shared: SessionContext) -> None:
        self.outbound = Outbound()
        self._opener = opener
        self._shared = shared
        self._players: dict[str, _Attachment] = {}
        self._watches: dict[int, Watch] = {}
        self._beginning: set[int] = set()
        self._unanswered = 0
        self._most_unanswered = MAX_UNANSWERED_FOR_A_PLAYER if opener.player_id else MAX_UNANSWERED
        self._refused = 0  # since the last message came
        self._listening = True
        self._revocations = shared.authenticator.revocations
        self._expiry = TokenExpiry(opener, self._revocations, self._end)
        if opener.player_id:
            self._attach(opener)

    async def listen(self, requests: AsyncIterator[EncodedPlayRequest]) -> None:
        try:
            async for request in requests:
                check_count("commands", len(request.commands), MAX_COMMANDS_PER_MESSAGE)
                self._refused = 0 if request.commands else 1
                for command in request.commands:
                    self.take(command)
                if self._refused and self._opener.player_id:
                    # Refusing costs time too. A gateway is never held up: others play through it.
                    await asyncio.sleep(self._refused * REST_PER_REFUSAL_S)
        except Exception as error:
            self.outbound.end(as_refusal(error))
        self.stop_listening()

    def stop_listening(self) -> None:
        """The client has no more to say. The stream lasts while we have more to tell it."""
        self._listening = False
        self._end_if_done()

    def take(self, command: EncodedCommand) -> None:
        if self.outbound.ended:  # its token may have lapsed while its last commands are unread
            return
        self._unanswered += 1
        try:
            if self._unanswered > self._most_unanswered:
                raise _too_many(self._most_unanswered, "unanswered commands on this stream")
            match kind := command.WhichOneof("kind"):
                case "act" | "reveal_nonce":
                    self._shared.rates.wasted_moves.check(player_id := self._player(command))
                    move = EncodedRequest.of(player_id, _KINDS[kind], getattr(command, kind))
                    moved = partial(self._moved, command.id, (player_id, move.table_id))
                    self._shared.node.submit_encoded(move, moved)
                case None:
                    raise Refusal(
                        Reason.INVALID_FIELD, "the command is empty, or of an unknown kind"
                    )
                case "watch":
                    self._watch(command)
                case "unwatch" | "attach" | "detach" | "renew":
                    if self._opener.player_id:
                        self._shared.rates.commands.spend(self._opener.player_id)
                    elif kind == "attach" and command.player_id in self._players:
                        self._shared.rates.commands.spend(command.player_id)
                    elif kind == "attach":
                        self._shared.rates.spend_as_gateway(self._opener.subject)
                    self._reply(command.id, self._arrange(command))
                case _:
                    self._shared.rates.commands.spend(player_id := self._player(command))
                    request = EncodedRequest.of(player_id, _KINDS[kind], getattr(command, kind))
                    self._shared.node.submit_encoded(request, partial(self._reply, command.id))
        except Refusal as refusal:
            self._reply(command.id, refusal_reply(refusal))

    def close(self) -> None:
        self._expiry.cancel()
        self.outbound.end()
        for player_id in list(self._players):
            self._detach(player_id)
        for watch_id in list(self._watches):
            self._unwatch(watch_id)

    def _reply(self, command_id: int, reply: pb.Reply) -> None:
        self._unanswered -= 1
        self._refused += reply.HasField("error")
        self.outbound.reply(command_id, reply)
        self._end_if_done()

    def _moved(self, command_id: int, seat: tuple[str, str], reply: pb.Reply) -> None:
        self._shared.rates.moved(seat, reply)
        self._reply(command_id, reply)

    def _end_if_done(self) -> None:
        if not (self._listening or self._unanswered or self._watches):
            self.outbound.end()

    def _player(self, command: EncodedCommand) -> str:
        player_id = command.player_id or self._opener.player_id
        if player_id is None or player_id not in self._players:
            raise Refusal(Reason.NOT_ATTACHED, "that player is not attached to this stream")
        return player_id

    def _arrange(self, command: EncodedCommand) -> pb.Reply:
        identify = self._shared.authenticator.identify
        match command.WhichOneof("kind"):
            case "attach":
                return pb.Reply(player_id=self._attach(identify(command.attach.token)))
            case "detach":
                self._detach(self._player(command))
            case "renew":
                self._renew(identify(command.renew.token))
                return pb.Reply(player_id=self._opener.player_id or "")
            case "unwatch" if command.unwatch.watch_id in self._watches:
                self._unwatch(command.unwatch.watch_id)
            case _:
                raise Refusal(Reason.NOT_FOUND, "no watch on this stream has that id")
        return pb.Reply()

    def _attach(self, player: Caller) -> str:
        player.require(PLAYERS, "attaching")
        player_id = player.subject
        attached = self._players.get(player_id)
        if attached is None and len(self._players) >= MAX_PLAYERS:
            raise _too_many(MAX_PLAYERS, "players on a stream")
        expiry = TokenExpiry(player, self._revocations, partial(self._token_ended, player_id))
        if attached:
            attached.expiry.cancel()
            attached.expiry = expiry
        else:
            self._players[player_id] = _Attachment(expiry)
            self._shared.balances.follow(player_id, self.outbound)
        return player_id

    def _detach(self, player_id: str) -> None:
        for watch_id in list(self._players[player_id].watch_ids):
            self._unwatch(watch_id)
        self._players.pop(player_id).expiry.cancel()
        self._shared.balances.unfollow(player_id, self.outbound)

    def _token_ended(self, player_id: str, why: Refusal) -> None:
        self.outbound.detached(player_id)
        if player_id == self._opener.player_id:
            self._end(why)
        self._detach(player_id)
        self._end_if_done()

    def _renew(self, opener: Caller) -> None:
        if (opener.subject, opener.roles) != (self._opener.subject, self._opener.roles):
            raise Refusal(Reason.FORBIDDEN, "the new token is for another subject or other roles")
        self._expiry.cancel()
        self._opener, self._expiry = opener, TokenExpiry(opener, self._revocations, self._end)
        if opener.subject in self._players and opener.player_id:
            self._attach(opener)

    def _end(self, why: Refusal) -> None:
        self.outbound.end(why)

    def _watch(self, command: EncodedCommand) -> None:
        watch_id, table_id = (
            command.id,
            check_table_id(command.watch.table_id, command.watch.allow_tournament),
        )
        spectator = not command.player_id and not self._opener.player_id
        player_id = None if spectator else self._player(command)
        if watch_id in self._watches:
            raise Refusal(Reason.INVALID_FIELD, "a watch on this stream already has that id")
        if len(self._watches) >= MAX_WATCHES:
            raise _too_many(MAX_WATCHES, "watches on a stream")
        if player_id:
            if len(self._players[player_id].watch_ids) >= MAX_WATCHES_PER_PLAYER:
                raise _too_many(MAX_WATCHES_PER_PLAYER, "watches for a player")
            self._shared.rates.commands.spend(player_id)
            self._players[player_id].watch_ids.add(watch_id)
        elif Role.GATEWAY in self._opener.roles:
            self._shared.rates.spend_as_gateway(self._opener.subject)
        begun, ended = partial(self._begun, watch_id), partial(self._ended, watch_id)
        asked = command.watch
        options = asked.locate_owner, asked.share_updates, self._shared.limits_reading(self._opener)
        permit = self._permit(table_id, player_id, ended)
        viewer = Viewer(watch_id, player_id, self.outbound, begun, ended, *options, permit)
        self._watches[watch_id] = self._shared.feeds.watch(table_id, asked.from_seq, viewer)
        self._beginning.add(watch_id)
        extra_bytes = MAX_UNREAD_BYTES_PER_WATCH * len(self._watches)
        self.outbound.allowance_bytes = MAX_UNREAD_BYTES + extra_bytes

    def _permit(
        self, table_id: str, player_id: str | None, ended: Callable[[Refusal], None]
    ) -> Permit | None:
        """Staff need none, but lend their right to no player whom they have attached."""
        for_another = player_id not in (None, self._opener.player_id)
        if must_be_guest(self._opener, table_id) or (for_another and ids.is_private(table_id)):
            return self._shared.access.permit(table_id, player_id, ended)
        return None

    def _begun(self, watch_id: int, seq: int) -> None:
        self._answer_watch(watch_id, pb.Reply(seq=seq))

    def _answer_watch(self, watch_id: int, reply: pb.Reply) -> None:
        if watch_id in self._beginning:
            self._beginning.remove(watch_id)
            self._reply(watch_id, reply)

    def _ended(self, watch_id: int, why: Refusal) -> None:
        if watch_id in self._beginning:
            self._answer_watch(watch_id, refusal_reply(why))
        else:
            self.outbound.watch_ended(watch_id, why)
        self._unwatch(watch_id)
        self._end_if_done()

    def _unwatch(self, watch_id: int) -> None:
        self._answer_watch(watch_id, pb.Reply())
        watch = self._watches.pop(watch_id)
        self._shared.feeds.unwatch(watch)
        if watch.viewer.player_id:
            self._players[watch.viewer.player_id].watch_ids.remove(watch_id)


def _too_many(limit: int, what: str) -> Refusal:
    return Refusal(Reason.LIMIT_EXCEEDED, f"the limit is {limit} {what}")
