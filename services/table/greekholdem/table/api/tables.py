"""`TableService`. Unary calls and `Play` commands take the same path to a table's owner."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, contextmanager
from typing import cast

from greekholdem.internal.v1.encoded_pb2 import EncodedCommand, EncodedPlayRequest
from greekholdem.runtime.auth.roles import BACK_OFFICE, Role
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import check_reason
from greekholdem.runtime.rpc.interceptor import Context, allow, current_caller
from greekholdem.table import metrics, requests, staff
from greekholdem.table.api.session import Session, SessionContext
from greekholdem.table.game import config
from greekholdem.table.game.cash import chips
from greekholdem.table.game.state.view import public_state
from greekholdem.table.lobby.table_spawner import TableSpawner
from greekholdem.table.log import reading
from greekholdem.table.ports import Log
from greekholdem.tournament import ids
from greekholdem.v1 import table_pb2 as pb
from greekholdem.v1.errors_pb2 import ERROR_REASON_TABLE_CLOSED
from greekholdem.v1.table_pb2_grpc import TableServiceServicer

VIEWERS = (Role.PLAYER, Role.GATEWAY, *BACK_OFFICE)


class Tables(TableServiceServicer):
    def __init__(
        self, log: Log, spawner: TableSpawner, shared: SessionContext, limits: config.RoomLimits
    ) -> None:
        self._limits = limits
        self._log = log
        self._spawner = spawner
        self._shared = shared
        self._sessions: dict[Session, None] = {}
        self._stopping: Refusal | None = None

    def disconnect_clients(self) -> None:
        why = Refusal(Reason.UNAVAILABLE, "this node has lost its database; connect again")
        for session in self._sessions:
            session.outbound.end(why)

    def end_streams(self) -> None:
        self._stopping = Refusal(Reason.UNAVAILABLE, "this node is stopping; connect again")
        for session in self._sessions:
            session.outbound.end(self._stopping)

    @allow(Role.ADMIN)
    async def OpenTable(
        self, request: pb.OpenTableRequest, context: Context
    ) -> pb.OpenTableResponse:
        key = requests.request_key(current_caller().subject, request.request_id)
        completed, fingerprint = config.complete(request.config), requests.fingerprint_of(request)
        self._limits.check(completed)
        action = staff.action_of(request, current_caller().subject, self._shared.clock.now_ms())
        table_id, first_fingerprint = await self._spawner.open(completed, key, fingerprint, action)
        if first_fingerprint != fingerprint:
            raise requests.reused_id()
        return pb.OpenTableResponse(table_id=table_id, config=completed)

    @allow(*VIEWERS)
    async def GetTable(self, request: pb.GetTableRequest, context: Context) -> pb.GetTableResponse:
        table_id = requests.check_table_id(request.table_id, request.allow_tournament)
        await self._shared.access.require(current_caller(), table_id)
        with reading.refusing_damage(table_id):
            table = await reading.load(self._log, table_id)
        cards = self._shared.feeds.cards(table.table_id)
        player_id, table.now_ms = current_caller().player_id, self._shared.clock.now_ms()
        buys = ids.is_cash(table_id)
        return pb.GetTableResponse(
            state=public_state(table),
            hole_cards=await cards.in_play(table, player_id),
            buy_in_range=chips.buy_in_range(table, player_id) if player_id and buys else None,
            alias=table.alias_of(player_id or ""),
        )

    @allow(Role.ADMIN)
    async def CloseTable(
        self, request: pb.CloseTableRequest, context: Context
    ) -> pb.CloseTableResponse:
        check_reason(request.reason, required=request.retire)
        return pb.CloseTableResponse(seq=(await self._submit(request)).seq)

    @allow(Role.ADMIN)
    async def PauseTable(
        self, request: pb.PauseTableRequest, context: Context
    ) -> pb.PauseTableResponse:
        check_reason(request.reason)
        return pb.PauseTableResponse(seq=(await self._submit(request)).seq)

    @allow(Role.ADMIN)
    async def ResumeTable(
        self, request: pb.ResumeTableRequest, context: Context
    ) -> pb.ResumeTableResponse:
        check_reason(request.reason)
        return pb.ResumeTableResponse(seq=(await self._submit(request)).seq)

    @allow(Role.ADMIN)
    async def VoidHand(self, request: pb.VoidHandRequest, context: Context) -> pb.VoidHandResponse:
        check_reason(request.reason)
        return pb.VoidHandResponse(seq=(await self._submit(request)).seq)

    @allow(Role.PLAYER)
    async def Sit(self, request: pb.SitRequest, context: Context) -> pb.SitResponse:
        reply = await self._submit(request)
        return pb.SitResponse(seq=reply.seq, seat=reply.seat, alias=reply.alias)

    @allow(Role.PLAYER)
    async def TopUp(self, request: pb.TopUpRequest, context: Context) -> pb.TopUpResponse:
        return pb.TopUpResponse(seq=(await self._submit(request)).seq)

    @allow(Role.PLAYER)
    async def SitOut(self, request: pb.SitOutRequest, context: Context) -> pb.SitOutResponse:
        return pb.SitOutResponse(seq=(await self._submit(request)).seq)

    @allow(Role.PLAYER)
    async def PostBlind(
        self, request: pb.PostBlindRequest, context: Context
    ) -> pb.PostBlindResponse:
        return pb.PostBlindResponse(seq=(await self._submit(request)).seq)

    @allow(Role.PLAYER)
    async def Leave(self, request: pb.LeaveRequest, context: Context) -> pb.LeaveResponse:
        return pb.LeaveResponse(seq=(await self._submit(request)).seq)

    @allow(Role.PLAYER)
    async def AcknowledgeRealityCheck(
        self, request: pb.AcknowledgeRealityCheckRequest, context: Context
    ) -> pb.AcknowledgeRealityCheckResponse:
        return pb.AcknowledgeRealityCheckResponse(seq=(await self._submit(request)).seq)

    @allow(Role.PLAYER, metered=False)
    async def Act(self, request: pb.ActRequest, context: Context) -> pb.ActResponse:
        return pb.ActResponse(seq=(await self._move(request)).seq)

    @allow(Role.PLAYER)
    async def SetAutoTopUp(
        self, request: pb.SetAutoTopUpRequest, context: Context
    ) -> pb.SetAutoTopUpResponse:
        return pb.SetAutoTopUpResponse(seq=(await self._submit(request)).seq)

    @allow(Role.PLAYER)
    async def Wait(self, request: pb.WaitRequest, context: Context) -> pb.WaitResponse:
        reply = await self._submit(request)
        return pb.WaitResponse(seq=reply.seq, alias=reply.alias)

    @allow(Role.PLAYER)
    async def PreAct(self, request: pb.PreActRequest, context: Context) -> pb.PreActResponse:
        return pb.PreActResponse(seq=(await self._submit(request)).seq)

    @allow(Role.PLAYER)
    async def ShowCards(
        self, request: pb.ShowCardsRequest, context: Context
    ) -> pb.ShowCardsResponse:
        return pb.ShowCardsResponse(seq=(await self._submit(request)).seq)

    @allow(Role.PLAYER)
    async def CommitNonce(
        self, request: pb.CommitNonceRequest, context: Context
    ) -> pb.CommitNonceResponse:
        return pb.CommitNonceResponse(seq=(await self._submit(request)).seq)

    @allow(Role.PLAYER, metered=False)
    async def RevealNonce(
        self, request: pb.RevealNonceRequest, context: Context
    ) -> pb.RevealNonceResponse:
        return pb.RevealNonceResponse(seq=(await self._move(request)).seq)

    @allow(*VIEWERS)
    async def Subscribe(
        self, request: pb.SubscribeRequest, context: Context
    ) -> AsyncIterator[pb.SubscribeResponse]:
        with self._session() as session:
            session.take(EncodedCommand(watch=request))
            session.stop_listening()
            async with aclosing(session.outbound.messages()) as messages:
                async for encoded in messages:
                    message = pb.PlayResponse.FromString(encoded.SerializeToString())
                    updates = [each.update for each in message.updates if each.HasField("update")]
                    owners = [each.owner_address for each in message.updates if each.owner_address]
                    if updates or message.balances or owners:
                        yield pb.SubscribeResponse(
                            updates=updates,
                            balances=message.balances,
                            owner_address=owners[-1] if owners else "",
                        )
                    errors = [r.error for r in message.replies] + [u.ended for u in message.updates]
                    for error in errors:
                        if error.reason and error.reason != ERROR_REASON_TABLE_CLOSED:
                            raise Refusal.from_error(error)

    @allow(Role.PLAYER, Role.GATEWAY, parse=EncodedPlayRequest.FromString)
    async def Play(
        self, request_iterator: AsyncIterator[pb.PlayRequest], context: Context
    ) -> AsyncIterator[pb.PlayResponse]:
        with self._session() as session:
            commands = cast(AsyncIterator[EncodedPlayRequest], request_iterator)
            listener = asyncio.create_task(session.listen(commands))
            try:
                async with aclosing(session.outbound.messages()) as messages:
                    async for message in messages:
                        yield cast(pb.PlayResponse, message)  # the same on the wire
            finally:
                listener.cancel()

    @contextmanager
    def _session(self) -> Iterator[Session]:
        if self._stopping:
            raise self._stopping
        session = Session(current_caller(), self._shared)
        self._sessions[session] = None
        try:
            with metrics.STREAMS.track_inprogress():
                yield session
        finally:
            del self._sessions[session]
            session.close()

    async def _move(self, move: pb.ActRequest | pb.RevealNonceRequest) -> pb.Reply:
        player_id, rates = current_caller().subject, self._shared.rates
        rates.wasted_moves.check(player_id)
        reply = pb.Reply()  # so that a caller who hangs up is charged
        try:
            reply = await self._submit(move)
        except Refusal as refusal:
            reply = requests.refusal_reply(refusal)
            raise
        finally:
            rates.moved((player_id, move.table_id), reply)
        return reply

    async def _submit(self, message: requests.TableRequest) -> pb.Reply:
        return await self._shared.node.ask(requests.Request.of(current_caller().subject, message))
