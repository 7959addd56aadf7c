"""On whose behalf a page asks the card room: a signed-in player's, or a spectator's."""

from dataclasses import dataclass

from starlette.requests import HTTPConnection

from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.web.accounts.sessions import Kind, session_of
from greekholdem.web.site import Site, site_of


@dataclass(frozen=True)
class Visitor:
    token: str
    player_id: str = ""
    anonymous: bool = False  # The token is the house's, and the visitor never sees it.
    by_cookie: bool = False


async def visitor_of(connection: HTTPConnection) -> Visitor:
    if session := await session_of(connection, Kind.PLAYER):
        return Visitor(session.token, session.caller.subject, by_cookie=True)
    return await spectator(site_of(connection))


def admits_spectators(site: Site) -> bool:
    return bool(site.dev_login or site.settings.spectator_token_file)


async def spectator(site: Site) -> Visitor:
    if site.dev_login:
        return Visitor(site.dev_login.spectator_token(), anonymous=True)
    if not (file := site.settings.spectator_token_file):
        raise Refusal(Reason.UNAUTHENTICATED, "sign in first")
    try:
        token = file.read_text("utf-8-sig").strip()
        # With any other role, every anonymous visitor would have that role's rights.
        if (await site.tokens.identify_patiently(token)).roles == {Role.GATEWAY}:
            return Visitor(token, anonymous=True)
        problem = "must have the role gateway and no other"
    except (OSError, UnicodeError):
        problem = "cannot be read"
    except Refusal as refusal:
        problem = f"is refused: {refusal.message}"
    raise Refusal(Reason.UNAVAILABLE, f"the room's token for spectators {problem}")
