"""A private table's guests."""

from greekholdem.v1 import private_tables_pb2 as pb
from greekholdem.v1.private_tables_pb2_grpc import PrivateTableServiceStub
from greekholdem.web.console import figures, roles
from greekholdem.web.console.cells import Moment, Player, Row, Table
from greekholdem.web.console.context import StaffContext
from greekholdem.web.console.forms.actions import Reasoned
from greekholdem.web.console.listings import Listing, paged
from greekholdem.web.console.players.typed_ids import OnTypedIds


class _OnTable(Reasoned):
    roles = roles.SUPPORT

    async def prepare(self) -> None:
        self.table_id = self.context.in_path("table_id")
        self.facts = {"Table": Table(self.table_id)}
        self.stub = PrivateTableServiceStub(self.context.api.tables)


class Invite(_OnTable, OnTypedIds):
    verb, words = "invite", "Invite players"
    about = "They will find the table in their lobby."

    async def run(self) -> str:
        request = pb.InviteGuestsRequest(
            table_id=self.table_id, guest_ids=self.player_ids.value, **self.signed
        )
        await self.context.call(self.stub.InviteGuests, request)
        return "They are invited."


class RemoveGuest(_OnTable):
    verb, words = "uninvite", "Withdraw the invitation"
    about = "One who has a seat keeps it until they leave."

    async def prepare(self) -> None:
        await super().prepare()
        self.facts["Guest"] = Player(self.context.asked("guest"))

    async def run(self) -> str:
        request = pb.RemoveGuestRequest(
            table_id=self.table_id, guest_id=self.context.asked("guest"), **self.signed
        )
        await self.context.call(self.stub.RemoveGuest, request)
        return "They are no longer a guest."


def of_table(context: StaffContext, table_id: str) -> Listing:
    def row(guest: pb.Guest) -> Row:
        remove = RemoveGuest.button(context, "tables", table_id, guest=guest.guest_id)
        return Player(guest.guest_id), Moment(guest.time_ms), guest.invited_by, remove

    method, request = (
        PrivateTableServiceStub(context.api.tables).ListGuests,
        pb.ListGuestsRequest(table_id=table_id),
    )
    fetch = paged(context, method, request, lambda page: map(row, page.guests))
    return Listing("Guests", ("Player", "Since", "Invited by", ""), fetch, key="guests")


def invitations(context: StaffContext, player_id: str) -> Listing:
    def row(each: pb.Invitation) -> Row:
        config = each.table.config
        return (
            Table(each.table.table_id),
            figures.game(config),
            Player(config.host_id) if config.host_id else "the room",
        )

    method = PrivateTableServiceStub(context.api.tables).ListInvitations
    request = pb.ListInvitationsRequest(player_id=player_id)
    fetch = paged(context, method, request, lambda page: map(row, page.invitations))
    return Listing("Private tables", ("Table", "Game", "Host"), fetch, key="invitations", csv=False)
