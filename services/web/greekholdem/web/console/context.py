"""What a console page works with: the request, the staff member's session, and the API."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import quote, unquote, urlencode

import grpc
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from greekholdem.client.connection.credentials import Credential
from greekholdem.client.connection.retries import Caller
from greekholdem.client.money.wallet import Wallet
from greekholdem.frontend.v1.search_pb2 import GetTableNamesRequest
from greekholdem.frontend.v1.search_pb2_grpc import SearchServiceStub
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import MAX_PAGE_SIZE
from greekholdem.runtime.rpc.channels import bearer
from greekholdem.runtime.rpc.status import is_from_service, refusal_from
from greekholdem.v1.names_pb2 import GetNamesRequest
from greekholdem.v1.names_pb2_grpc import NameServiceStub
from greekholdem.web.accounts import cookies
from greekholdem.web.accounts.sessions import Session
from greekholdem.web.api import CALL_TIMEOUT_S, Api
from greekholdem.web.console import figures, roles
from greekholdem.web.console.monitoring.prometheus import Prometheus
from greekholdem.web.http.forms import whole_number
from greekholdem.web.http.rendering import render

PAGE_SIZE = 24
SLOW_CALL_TIMEOUT_S = 600.0  # for a call that reads a whole history
NAMES_TIMEOUT_S = 2.0

_DONE_COOKIE, _DONE_CHARS, _DONE_KEPT_S = "console-done", 300, 60
_WALLET_CONTRACTS = {"greekholdem/frontend/v1/lookup.proto"} | {
    f"greekholdem/v1/{name}.proto"
    for name in ("wallet", "cashier", "accounting", "protection", "operator", "rewards")
}

_Request = TypeVar("_Request")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class StaffContext:
    request: Request
    session: Session
    api: Api
    prometheus: Prometheus
    menu: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    async def call(
        self,
        method: "grpc.aio.UnaryUnaryMultiCallable[_Request, _Result]",
        request: _Request,
        timeout_s: float = CALL_TIMEOUT_S,
    ) -> _Result:
        try:
            return await method(request, metadata=bearer(self.session.token), timeout=timeout_s)
        except grpc.aio.AioRpcError as error:
            refusal = refusal_from(error)
            if refusal.reason is Reason.UNAVAILABLE and not is_from_service(error):
                refusal = Refusal(refusal.reason, f"{_service_of(request)} did not answer")
            raise refusal from None

    @property
    def caller(self) -> Caller:
        """For the parts of the SDK that put several calls together."""
        return _Once(self)

    @property
    def wallet(self) -> Wallet:
        return Wallet(self.api.wallets, self.caller)

    def may(self, allowed: roles.Roles) -> bool:
        return not allowed.isdisjoint(self.session.caller.roles)

    async def names(self, player_ids: Iterable[str]) -> dict[str, str]:
        """What to call each player. The id stands in for a name that is unset or out of reach."""
        method = NameServiceStub(self.api.tables).GetNames
        return await self._named(method, lambda ids: GetNamesRequest(player_ids=ids), player_ids)

    async def table_names(self, table_ids: Iterable[str]) -> dict[str, str]:
        method = SearchServiceStub(self.api.tables).GetTableNames
        return await self._named(method, lambda ids: GetTableNamesRequest(table_ids=ids), table_ids)

    async def _named(
        self, method: Any, request: Callable[[list[str]], object], ids: Iterable[str]
    ) -> dict[str, str]:
        names = {each: each for each in ids}
        if wanted := list(filter(None, names))[:MAX_PAGE_SIZE]:
            found: Any = await or_refusal(self.call(method, request(wanted), NAMES_TIMEOUT_S))
            names |= {} if isinstance(found, Refusal) else found.names
        return names

    def asked(self, name: str, default: str = "") -> str:
        return self.request.query_params.get(name, default)

    def number_asked(self, name: str) -> int:
        return whole_number(self.request.query_params, name)

    def in_path(self, name: str) -> str:
        return str(self.request.path_params[name])

    def number_in_path(self, name: str) -> int:
        return whole_number(self.request.path_params, name)

    @property
    def here(self) -> str:
        url = self.request.url
        return quote(url.path) + (f"?{url.query}" if url.query else "")

    def here_with(self, **changes: str) -> str:
        """An empty value takes its parameter away."""
        asked = dict(self.request.query_params) | changes
        return "?" + urlencode({name: value for name, value in asked.items() if value})

    @property
    def wants_page(self) -> bool:
        """A script does not, such as the one that keeps a page current."""
        return "text/html" in self.request.headers.get("accept", "")

    def go(self, address: str, done: str) -> Response:
        """The page at that address will say what was done."""
        response = RedirectResponse(address, 303)
        cookies.write(self.request, response, _DONE_COOKIE, quote(done[:_DONE_CHARS]), _DONE_KEPT_S)
        return response

    def page(self, template: str, status: int = 200, /, **values: object) -> Response:
        done = unquote(cookies.read(self.request, _DONE_COOKIE)) if self.wants_page else ""
        response = render(
            self.request,
            f"console/{template}.html",
            status,
            caller_id=self.session.caller.subject,
            roles=self.session.caller.roles,
            sees_money=self.may(roles.MONEY),
            menu=self.menu,
            done=done,
            show=figures,
            failed=lambda part: isinstance(part, Refusal),
            here_with=self.here_with,
            **values,
        )
        if done:
            cookies.write(self.request, response, _DONE_COOKIE, "", 0)
        return response


class _Once(Caller):
    """Does not try again: a person is waiting."""

    def __init__(self, context: StaffContext) -> None:
        super().__init__(Credential(context.session.token), patience_s=0)
        self._context = context

    async def __call__(
        self, method: Any, request: object, timeout_s: float = CALL_TIMEOUT_S
    ) -> Any:
        return await self._context.call(method, request, timeout_s)


async def or_refusal(part: Awaitable[_Result]) -> _Result | Refusal:
    """For one part of a page. The rest is needed most when some service is down."""
    try:
        return await part
    except Refusal as refusal:
        return refusal


def _service_of(request: Any) -> str:
    in_wallet = request.DESCRIPTOR.file.name in _WALLET_CONTRACTS
    return "the wallet" if in_wallet else "the table service"
