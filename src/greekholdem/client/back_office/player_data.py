"""One player's data, over both services that hold any."""

import json
from collections import Counter
from collections.abc import AsyncIterator, Callable
from typing import Any

import grpc

from greekholdem.client.back_office.site import Site
from greekholdem.client.connection.retries import Caller, new_request_id
from greekholdem.client.history import History
from greekholdem.runtime.rpc.channels import bearer
from greekholdem.runtime.rpc.status import refusal_from
from greekholdem.v1.history_pb2 import HandFilter
from greekholdem.v1.room_pb2 import EraseRoomDataRequest, ExportRoomDataRequest
from greekholdem.v1.room_pb2_grpc import RoomServiceStub
from greekholdem.v1.wallet_pb2 import EraseWalletDataRequest, ExportWalletDataRequest
from greekholdem.v1.wallet_pb2_grpc import WalletServiceStub
from greekholdem.wire.plain import plain

EXPORT_TIMEOUT_S = 3600.0


class PlayerData:
    def __init__(
        self,
        tables: grpc.aio.Channel,
        wallets: Callable[[], grpc.aio.Channel],
        history: History,
        call: Caller,
    ) -> None:
        self._room = RoomServiceStub(tables)
        self._site = Site(tables, call)
        self._wallets = wallets
        self._history = history
        self._call = call

    async def export(self, player_id: str) -> AsyncIterator[tuple[str, dict[str, Any]]]:
        """Each record's kind and fields. If a stream breaks this raises, and must start again."""
        wallet = WalletServiceStub(self._wallets())
        sources: list[tuple[Any, object]] = [
            (wallet.ExportWalletData, ExportWalletDataRequest(player_id=player_id)),
            (self._room.ExportRoomData, ExportRoomDataRequest(player_id=player_id)),
        ]
        for method, request in sources:
            metadata = bearer(await self._call.credential.current())
            stream = method(request, metadata=metadata, timeout=EXPORT_TIMEOUT_S)
            try:
                async for piece in stream:
                    for record in piece.records:
                        yield record.kind, json.loads(record.json)
            except grpc.aio.AioRpcError as error:
                raise refusal_from(error) from None
            finally:
                stream.cancel()
        async for hand in self._history.hands(
            HandFilter(player_id=player_id, include_tournaments=True)
        ):
            yield "hand", plain(hand)

    async def export_lines(self, player_id: str) -> AsyncIterator[str]:
        """A line of JSON for each record. The last counts them, so a short file shows."""
        counts: Counter[str] = Counter()
        async for kind, fields in self.export(player_id):
            counts[kind] += 1
            yield json.dumps({"record": kind, **fields})
        yield json.dumps({"record": "end", "player_id": player_id, "counts": counts})

    async def erase(self, player_id: str, reason: str) -> None:
        """For admins. It ends the player's tokens too, and can be repeated."""
        asked = EraseWalletDataRequest(player_id=player_id, reason=reason)
        await self._call(WalletServiceStub(self._wallets()).EraseWalletData, asked)
        await self._site.revoke_tokens(player_id, reason)
        request = EraseRoomDataRequest(
            request_id=new_request_id(), player_id=player_id, reason=reason
        )
        await self._call(self._room.EraseRoomData, request)
