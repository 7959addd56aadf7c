"""What every request handler can reach."""

from dataclasses import dataclass, field

from starlette.requests import HTTPConnection

from greekholdem.runtime.auth.authenticator import Authenticator
from greekholdem.web.accounts.providers import Providers
from greekholdem.web.accounts.sign_outs import SignOuts
from greekholdem.web.api import Api
from greekholdem.web.dev.login import DevLogin
from greekholdem.web.settings import WebSettings


@dataclass(frozen=True)
class Site:
    settings: WebSettings
    origins: frozenset[str]
    tokens: Authenticator
    api: Api
    dev_login: DevLogin | None  # on the local stack alone
    sign_outs: SignOuts
    providers: Providers = field(default_factory=Providers)


def site_of(connection: HTTPConnection) -> Site:
    site: Site = connection.app.state.site
    return site
