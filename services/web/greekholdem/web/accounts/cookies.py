"""Cookies that no script can read, and that over https no other host can set."""

from starlette.requests import HTTPConnection
from starlette.responses import Response

from greekholdem.web.site import site_of


def read(connection: HTTPConnection, name: str) -> str:
    return connection.cookies.get(_full_name(connection, name), "")


def write(connection: HTTPConnection, response: Response, name: str, text: str, age_s: int) -> None:
    name = _full_name(connection, name)
    secure = name.startswith("__Host-")
    response.set_cookie(name, text, max_age=age_s, secure=secure, httponly=True, samesite="lax")


def _full_name(connection: HTTPConnection, name: str) -> str:
    origin = min(site_of(connection).origins)
    if origin.startswith("https:"):
        return f"__Host-greekholdem-{name}"
    # Cookies ignore ports, and one machine may run several stacks.
    return f"greekholdem-{name}-{connection.url.port}"
