"""Players who are kept apart, and those who perhaps should be."""

from collections.abc import Mapping
from typing import Any

from starlette.responses import Response

from greekholdem.v1 import integrity_pb2 as pb
from greekholdem.v1.integrity_pb2_grpc import IntegrityServiceStub
from greekholdem.web.console import roles
from greekholdem.web.console.cells import (
    Cell,
    Moment,
    Player,
    Row,
)
from greekholdem.web.console.context import StaffContext
from greekholdem.web.console.forms.actions import Reasoned
from greekholdem.web.console.forms.fields import (
    Lines,
)
from greekholdem.web.console.listings import Listing, paged
from greekholdem.web.console.pages import Page
from greekholdem.web.console.players.typed_ids import OnTypedIds
from greekholdem.web.console.sheet import Sheet


class AddLink(OnTypedIds):
    verb, words, roles = "add", "Link players", roles.JUDGES
    about = (
        "No two of them will share a cash table or a sit-and-go. Of two who sit together, one"
        " leaves."
    )

    async def start(self) -> Mapping[str, Any]:
        return {"player_ids": self.context.asked("players").splitlines()}

    async def run(self) -> str:
        request = pb.AddLinkRequest(player_ids=self.player_ids.value, **self.signed)
        await self.context.call(IntegrityServiceStub(self.context.api.tables).AddLink, request)
        return "They are linked."


class RemoveLink(Reasoned):
    verb, words, roles = "remove", "Unlink", roles.JUDGES
    about = "They may sit together again."
    player_ids = Lines(
        "Only these players", "One id to a line. Leave it empty to end the whole group."
    )

    async def prepare(self) -> None:
        self.facts = {"Link group": self.context.number_asked("group")}

    async def run(self) -> str:
        group_id = self.context.number_asked("group")
        request = pb.RemoveLinkRequest(
            group_id=group_id, player_ids=self.player_ids.value, **self.signed
        )
        left = await self.context.call(
            IntegrityServiceStub(self.context.api.tables).RemoveLink, request
        )
        return "They are out of the group." if left.group.player_ids else "The group has ended."


def groups(context: StaffContext, player_id: str = "") -> Listing:
    def row(group: pb.LinkGroup) -> Row:
        unlink = RemoveLink.button(context, "links", group=group.group_id)
        players: Cell = [*map(Player, group.player_ids)]
        return (
            str(group.group_id),
            players,
            group.reason,
            group.added_by,
            Moment(group.time_ms),
            unlink,
        )

    fetch = paged(
        context,
        IntegrityServiceStub(context.api.tables).ListLinks,
        pb.ListLinksRequest(player_id=player_id),
        lambda page: map(row, page.groups),
    )
    return Listing(
        "Link groups", ("Group", "Players", "Reason", "By", "Since", ""), fetch, key="links"
    )


async def links(context: StaffContext) -> Response:
    def row(each: pb.LinkSuggestion) -> Row:
        link = AddLink.button(context, "links", players="\n".join(each.player_ids))
        return [*map(Player, each.player_ids)], each.kind, link

    fetch = paged(
        context,
        IntegrityServiceStub(context.api.tables).ListLinkSuggestions,
        pb.ListLinkSuggestionsRequest(),
        lambda page: map(row, page.suggestions),
    )
    suggested = Listing("Suggested", ("Players", "Have shared one", ""), fetch, key="suggested")
    about = "Linked players never share a cash table or a sit-and-go."
    sheet = Sheet("Linked players", [groups(context), suggested], about)
    sheet.buttons = [AddLink.button(context, "links")]
    return await sheet.show(context)


PAGES = [Page("/links", links, roles.STAFF_AND_RISK, actions=(AddLink, RemoveLink))]
