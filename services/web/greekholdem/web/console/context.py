"""What a console page works with: the request, the staff member's session, and the API."""

import secrets
from collections.abc import Awaitable, Iterable
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import urlencode

import grpc
from starlette.requests import Request
from starlette.responses import Response

from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.v1.names_pb2 import GetNamesRequest
from greekholdem.v1.names_pb2_grpc import NameServiceStub
from greekholdem.web.accounts.sessions import Session
from greekholdem.web.api import CALL_TIMEOUT_S, Api, call
from greekholdem.web.console import figures
from greekholdem.web.console.monitoring.prometheus import Prometheus
from greekholdem.web.http.forms import read_form, whole_number
from greekholdem.web.http.rendering import render

PAGE_SIZE = 24
SLOW_CALL_TIMEOUT_S = 600.0  # for a call that reads a whole history
# The API shows the rake and the books only to these, so the charts of them follow suit.
MONEY_ROLES = frozenset({Role.FINANCE, Role.AUDITOR, Role.ADMIN})

_Request = TypeVar("_Request")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Order:
    """A posted form. Its id was made with the page, so sending it twice acts once."""

    verb: str
    request_id: str
    reason: str


@dataclass(frozen=True)
class StaffContext:
    request: Request
    session: Session
    api: Api
    prometheus: Prometheus

    async def call(
        self,
        method: "grpc.aio.UnaryUnaryMultiCallable[_Request, _Result]",
        request: _Request,
        timeout_s: float = CALL_TIMEOUT_S,
    ) -> _Result:
        return await call(method, request, self.session.token, timeout_s)

    async def names(self, player_ids: Iterable[str]) -> dict[str, str]:
        """What to call each player. The id stands in for a name that is unset or out of reach."""
        ids = {player_id: player_id for player_id in player_ids}
        request = GetNamesRequest(player_ids=ids)
        found = await or_refusal(self.call(NameServiceStub(self.api.tables).GetNames, request))
        return ids if isinstance(found, Refusal) else ids | dict(found.names)

    def asked(self, name: str, default: str = "") -> str:
        return self.request.query_params.get(name, default)

    def number_in_path(self, name: str) -> int:
        return whole_number(self.request.path_params, name)

    async def order(self, *verbs: str) -> Order:
        form = await read_form(self.request)
        if form.get("do") not in verbs:
            raise Refusal(Reason.INVALID_FIELD, f"do must be {' or '.join(verbs)}")
        if not (reason := form.get("reason", "").strip()):
            raise Refusal(Reason.INVALID_FIELD, "give a reason, for the staff log")
        return Order(form["do"], form.get("request_id", ""), reason)

    def page(self, template: str, status: int = 200, /, **values: object) -> Response:
        def here_with(**changes: str) -> str:
            return "?" + urlencode(dict(self.request.query_params) | changes)

        return render(
            self.request,
            f"console/{template}.html",
            status,
            caller_id=self.session.caller.subject,
            roles=self.session.caller.roles,
            sees_money=not MONEY_ROLES.isdisjoint(self.session.caller.roles),
            show=figures,
            failed=lambda part: isinstance(part, Refusal),
            here_with=here_with,
            new_id=secrets.token_hex,
            **values,
        )


async def or_refusal(part: Awaitable[_Result]) -> _Result | Refusal:
    """For one part of a page. The rest is needed most when some service is down."""
    try:
        return await part
    except Refusal as refusal:
        return refusal
