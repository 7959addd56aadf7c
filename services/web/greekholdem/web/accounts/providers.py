"""Where new tokens come from: an OpenID Connect provider, or the operator's own site.

Whatever they give is then checked like any other token. So only the access token is used, and it
must be a JWT that the room accepts. A provider that says no raises UNAUTHENTICATED, and one that
gives no usable answer raises UNAVAILABLE.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple, TypeVar

import httpx
import structlog
from authlib.oauth2.auth import ClientAuth
from authlib.oauth2.rfc6749.parameters import prepare_grant_uri, prepare_token_request
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from pydantic import AfterValidator, BaseModel, ValidationError

from greekholdem.runtime.errors import Reason, Refusal, SetupError
from greekholdem.web.accounts.kinds import Kind
from greekholdem.web.settings import WebSettings, private_url

TIMEOUT_S = 5.0
REFRESH_SHARED_S = 10.0

_Answer = TypeVar("_Answer", bound=BaseModel)
_Endpoint = Annotated[str, AfterValidator(private_url)]
_log = structlog.get_logger()


class Grant(NamedTuple):
    token: str
    refresh_token: str = ""


class _Discovery(BaseModel):
    authorization_endpoint: _Endpoint
    token_endpoint: _Endpoint
    revocation_endpoint: _Endpoint | None = None


class _Tokens(BaseModel):
    access_token: str
    refresh_token: str | None = None


class _Renewal(BaseModel):
    token: str


class OidcProvider:
    """The authorization code flow, with PKCE."""

    def __init__(
        self, http: httpx.AsyncClient, issuer: str, client_id: str, secret: str | None, scope: str
    ) -> None:
        self._http = http
        self._issuer = issuer.rstrip("/")
        self._client_id = client_id
        self._auth = ClientAuth(client_id, secret, "client_secret_basic" if secret else "none")
        self._scope = scope
        self._discovery: _Discovery | None = None
        self._refreshes: dict[str, asyncio.Task[Grant]] = {}

    async def sign_in_url(self, callback: str, state: str, verifier: str, afresh: bool) -> str:
        return prepare_grant_uri(
            (await self._discover()).authorization_endpoint,
            self._client_id,
            "code",
            callback,
            self._scope,
            state,
            code_challenge=create_s256_code_challenge(verifier),
            code_challenge_method="S256",
            prompt="login" if afresh else None,
        )

    async def redeem(self, code: str, callback: str, verifier: str) -> Grant:
        form = prepare_token_request(
            "authorization_code", redirect_uri=callback, code=code, code_verifier=verifier
        )
        return await self._grant(form)

    async def refresh(self, refresh_token: str) -> Grant:
        """Requests that race share one answer: a provider may take a second use for theft."""
        if refresh_token not in self._refreshes:
            form = prepare_token_request("refresh_token", refresh_token=refresh_token)
            self._refreshes[refresh_token] = asyncio.create_task(self._grant(form))
            loop = asyncio.get_running_loop()
            loop.call_later(REFRESH_SHARED_S, self._refreshes.pop, refresh_token)
        new = await asyncio.shield(self._refreshes[refresh_token])
        return Grant(new.token, new.refresh_token or refresh_token)

    async def revoke(self, refresh_token: str) -> None:
        if url := (await self._discover()).revocation_endpoint:
            form = httpx.QueryParams(token=refresh_token, token_type_hint="refresh_token")
            await self._post(url, str(form))

    async def _discover(self) -> _Discovery:
        if not self._discovery:
            url = f"{self._issuer}/.well-known/openid-configuration"
            self._discovery = _read(await _ask(self._http, "GET", url), _Discovery)
        return self._discovery

    async def _grant(self, form: str) -> Grant:
        tokens = _read(await self._post((await self._discover()).token_endpoint, form), _Tokens)
        return Grant(tokens.access_token, tokens.refresh_token or "")

    async def _post(self, url: str, form: str) -> httpx.Response:
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        url, signed, body = self._auth.prepare("POST", url, headers, form)
        return await _ask(self._http, "POST", url, headers=signed, content=body)


class OperatorSite:
    def __init__(self, http: httpx.AsyncClient, url: str) -> None:
        self._http = http
        self._url = url

    async def renew(self, token: str) -> Grant:
        return Grant(_read(await self._ask("POST", token), _Renewal).token)

    async def stop_renewing(self, token: str) -> None:
        """Only the operator knows the session's earlier tokens, which a copied cookie may hold."""
        await self._ask("DELETE", token)

    async def _ask(self, method: str, token: str) -> httpx.Response:
        headers = {"Authorization": f"Bearer {token}"}
        return await _ask(self._http, method, self._url, headers=headers)


@dataclass(frozen=True)
class Providers:
    oidc: dict[Kind, OidcProvider] = field(default_factory=dict)
    operator: OperatorSite | None = None


@asynccontextmanager
async def open_providers(settings: WebSettings) -> AsyncIterator[Providers]:
    async with httpx.AsyncClient(timeout=TIMEOUT_S, trust_env=False) as http:
        oidc = {}
        for kind, prefix in ((Kind.PLAYER, "oidc_"), (Kind.STAFF, "staff_oidc_")):
            names = ("issuer", "client_id", "client_secret", "scope")
            issuer, client_id, secret, scope = (getattr(settings, prefix + name) for name in names)
            if issuer and client_id:
                oidc[kind] = OidcProvider(http, issuer, client_id, secret, scope)
            elif issuer or client_id or secret:
                start = f"GREEKHOLDEM_{prefix.upper()}"
                raise SetupError(f"set both {start}ISSUER and {start}CLIENT_ID")
        url = settings.token_renewal_url
        yield Providers(oidc, OperatorSite(http, url) if url else None)


async def _ask(http: httpx.AsyncClient, method: str, url: str, **parts: Any) -> httpx.Response:
    try:
        # Not through the client's own request, which would send one player's cookies for the next.
        answer = await http.send(
            httpx.Request(method, url, extensions={"timeout": http.timeout.as_dict()}, **parts)
        )
    except httpx.HTTPError as error:
        raise _unusable(httpx.URL(url), type(error).__name__) from None
    if answer.status_code in (400, 401, 403):
        problem = f"the identity provider refused, with status {answer.status_code}"
        raise Refusal(Reason.UNAUTHENTICATED, problem)
    if not answer.is_success:
        raise _unusable(answer.url, f"status {answer.status_code}")
    return answer


def _read(answer: httpx.Response, model: type[_Answer]) -> _Answer:
    try:
        return model.model_validate_json(answer.content)
    except ValidationError as error:
        fault = error.errors()[0]
        raise _unusable(answer.url, ": ".join((*map(str, fault["loc"]), fault["msg"]))) from None


def _unusable(url: httpx.URL, cause: str) -> Refusal:
    _log.warning("the identity provider gave no usable answer", host=url.host, cause=cause)
    return Refusal(Reason.UNAVAILABLE, "the identity provider is not answering")
