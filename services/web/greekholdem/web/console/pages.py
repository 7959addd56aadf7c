"""A page's address, who may open it, and what can be done from it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from starlette.responses import Response

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.web.console.context import StaffContext
from greekholdem.web.console.forms.actions import Action, read_posted
from greekholdem.web.console.roles import STAFF, Roles

Handler = Callable[[StaffContext], Awaitable[Response]]


@dataclass(frozen=True)
class Page:
    """`?do=` names one of its actions, whose form is shown and posted at the same address."""

    path: str
    show: Handler | None
    roles: Roles = STAFF
    actions: Sequence[type[Action]] = ()
    post: Handler | None = None  # for a button that changes nothing

    @property
    def methods(self) -> list[str]:
        return ["GET", "POST"] if self.actions or self.post else ["GET"]

    async def serve(self, context: StaffContext) -> Response:
        context.session.caller.require(self.roles, "this page")
        verb, posted = context.asked("do"), None
        if context.request.method == "POST":
            if self.post:
                return await self.post(context)
            posted = await read_posted(context.request)
            verb = str(posted.get("do", verb))
        elif self.show and not verb:
            return await self.show(context)
        for action in self.actions:
            if action.verb == verb:
                return await action(context, posted).serve()
        known = " or ".join(action.verb for action in self.actions) or "left out"
        raise Refusal(Reason.INVALID_FIELD, f"do must be {known}")
