"""Private tables and their guests, for one caller."""

from collections.abc import AsyncIterator, Iterable

import grpc

from greekholdem.client.connection.pages import paged
from greekholdem.client.connection.retries import Caller, new_request_id
from greekholdem.v1 import private_tables_pb2 as pb
from greekholdem.v1.private_tables_pb2_grpc import PrivateTableServiceStub


class PrivateTables:
    """An admin opens one with `Client.open_table`, and `private=True` in its config."""

    def __init__(self, channel: grpc.aio.Channel, call: Caller) -> None:
        self._stub = PrivateTableServiceStub(channel)
        self._call = call

    async def open(self, copy_from_table_id: str) -> pb.OpenPrivateTableResponse:
        """For a player: a table with that one's terms. Gives its `table_id`, and its `code`."""
        request = pb.OpenPrivateTableRequest(
            request_id=new_request_id(), copy_from_table_id=copy_from_table_id
        )
        return await self._call(self._stub.OpenPrivateTable, request)

    async def close(self, table_id: str) -> None:
        """For its host. The hand in play finishes, and players are cashed out."""
        request = pb.ClosePrivateTableRequest(request_id=new_request_id(), table_id=table_id)
        await self._call(self._stub.ClosePrivateTable, request)

    async def accept(self, code: str) -> str:
        """Makes the caller a guest, and gives the table's id."""
        request = pb.AcceptInvitationRequest(code=code)
        return (await self._call(self._stub.AcceptInvitation, request)).table_id

    def invitations(self, player_id: str = "") -> AsyncIterator[pb.Invitation]:
        """The open tables of which the caller is a guest. Staff name a player."""
        request = pb.ListInvitationsRequest(player_id=player_id)
        return paged(self._call, self._stub.ListInvitations, request, lambda p: p.invitations)

    async def invite(self, table_id: str, player_ids: Iterable[str], reason: str) -> None:
        """For support and admins."""
        request = pb.InviteGuestsRequest(
            request_id=new_request_id(),
            table_id=table_id,
            guest_ids=[player_ids] if isinstance(player_ids, str) else player_ids,
            reason=reason,
        )
        await self._call(self._stub.InviteGuests, request)

    async def remove(self, table_id: str, player_id: str, reason: str = "") -> None:
        """For the host, that player, or staff with a reason. A seat is kept until it is left."""
        request = pb.RemoveGuestRequest(
            request_id=new_request_id(), table_id=table_id, guest_id=player_id, reason=reason
        )
        await self._call(self._stub.RemoveGuest, request)

    def guests(self, table_id: str) -> AsyncIterator[pb.Guest]:
        request = pb.ListGuestsRequest(table_id=table_id)
        return paged(self._call, self._stub.ListGuests, request, lambda page: page.guests)
