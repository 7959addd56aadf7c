"""What holds for every table: stopping the site, the house rules, and ending anyone's tokens."""

from collections.abc import Mapping
from typing import Any

from starlette.responses import Response

from greekholdem.v1 import room_pb2 as pb
from greekholdem.v1.room_pb2_grpc import RoomServiceStub
from greekholdem.web.console.cells import Badge
from greekholdem.web.console.context import StaffContext
from greekholdem.web.console.forms.actions import Reasoned, Review
from greekholdem.web.console.forms.fields import Count, Duration, Switch, Text
from greekholdem.web.console.listings import Listing, whole
from greekholdem.web.console.pages import Page
from greekholdem.web.console.sheet import Sheet


class Stop(Reasoned):
    verb, words, danger = "stop", "Stop the site", True
    about = "Every hand in play finishes. Then no table deals or sells chips until you restart it."

    async def run(self) -> str:
        method = RoomServiceStub(self.context.api.tables).StopSite
        await self.context.call(method, pb.StopSiteRequest(**self.signed))
        return "No table starts another hand."


class Restart(Reasoned):
    verb, words = "restart", "Restart the site"
    about = "Tables deal again. Those that were paused one by one stay paused."

    async def run(self) -> str:
        method = RoomServiceStub(self.context.api.tables).RestartSite
        await self.context.call(method, pb.RestartSiteRequest(**self.signed))
        return "The site is running."


class SetRules(Reasoned):
    verb, words = "rules", "Change the rules"
    about = "They hold at every table at once."
    reality_check_ms = Duration(
        "Reality checks", "minutes", "Empty if only those who ask get them.", (1, 1440)
    )
    max_tables = Count("Most cash tables at once", "For each player. One who has more keeps them.")
    pre_actions_off = Switch("Forbid pre-actions", "Those that are waiting are withdrawn.")
    auto_top_up_off = Switch("Forbid automatic top-up", "Those that are set are switched off.")
    own_hands_only = Switch(
        "Players read only their own hands", "So that none can study others' play."
    )
    unique_names = Switch("Unique names", "A new name may not be reserved, or look like another's.")
    chat = Switch("Chat", "Seated players can write at their tables.")
    max_hosted_tables = Count("Private tables that a player may host", "Up to 20.")

    async def prepare(self) -> None:
        self.before = self.values_in(await _site(self.context))

    async def start(self) -> Mapping[str, Any]:
        return self.before

    async def review(self) -> Review:
        return Review.between(self.in_words(self.before), self.in_words(self._wanted()))

    async def run(self) -> str:
        changed: Any = {
            name: new or 0 for name, new in self._wanted().items() if new != self.before[name]
        }
        request = pb.SetHouseRulesRequest(**self.signed, **changed)
        await self.context.call(RoomServiceStub(self.context.api.tables).SetHouseRules, request)
        return "The rules hold at every table."

    def _wanted(self) -> dict[str, Any]:
        return {name: self.field(name).value or None for name in self.before}


class EndTokens(Reasoned):
    verb, words = "end-tokens", "Revoke tokens"
    about = "Every token of a member of staff, a program or a player ends. A new one works."
    subject = Text(
        "Their id", "An id that nobody has is accepted, so check the spelling.", required=True
    )

    async def run(self) -> str:
        request = pb.RevokeTokensRequest(subject=self.subject.value, **self.signed)
        await self.context.call(RoomServiceStub(self.context.api.tables).RevokeTokens, request)
        return f"The tokens of {request.subject} have ended."


async def house_rules(context: StaffContext) -> Response:
    site, form = await _site(context), SetRules(context)
    rules = whole(form.in_words(form.values_in(site)).items())
    sheet = Sheet("House rules", [Listing("Rules", ("Rule", "Now"), rules, csv=False)])
    sheet.facts = {
        "The site is": Badge("stopped", "warn") if site.stopped else Badge("running", "good")
    }
    offered = SetRules, EndTokens, Restart if site.stopped else Stop
    sheet.buttons = [kind.button(context, "site") for kind in offered]
    return await sheet.show(context)


async def _site(context: StaffContext) -> pb.Site:
    return (
        await context.call(RoomServiceStub(context.api.tables).GetSite, pb.GetSiteRequest())
    ).site


PAGES = [Page("/site", house_rules, actions=(Stop, Restart, SetRules, EndTokens))]
