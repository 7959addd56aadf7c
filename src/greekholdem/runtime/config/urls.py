"""The URLs of PostgreSQL and Redis, put so that every library reads them as they were meant.

A library's own complaint about a URL can quote its password, so these never pass one on.
"""

import re
from dataclasses import dataclass
from urllib.parse import SplitResult, parse_qsl, quote, unquote, urlencode, urlsplit

from greekholdem.runtime.errors import SetupError

_REDIS_TLS_OPTIONS = (
    "ssl_ca_certs",
    "ssl_certfile",
    "ssl_keyfile",
    "ssl_cert_reqs",
    "ssl_check_hostname",
)
_NO = ("0", "f", "false", "n", "no")  # as redis-py reads a URL
_SENTINEL_LOGIN = ("sentinel_username", "sentinel_password")
SENTINEL_FORM = "redis+sentinel://:password@host:port,host:port/primary-name/0"
SENTINEL_PORT = 26379


@dataclass(frozen=True, repr=False)
class SentinelUrl:
    sentinels: list[tuple[str, int]]
    name: str  # under which they watch the primary
    db: int
    username: str | None
    password: str | None
    sentinel_username: str | None
    sentinel_password: str | None
    tls: dict[str, str | bool]  # redis-py's options, for both


def bad_database_url(setting: str = "GREEKHOLDEM_DATABASE_URL") -> SetupError:
    return _unusable(setting, "postgresql://user:password@host:port/name")


def database_url(typed: str, setting: str = "GREEKHOLDEM_DATABASE_URL") -> str:
    """Also takes the schemes of JDBC and SQLAlchemy."""
    url, found = re.subn(r"(?i)^(jdbc:)?postgres(ql)?(\+\w+)?://", "postgresql://", typed)
    if not found or not _split(url):
        raise bad_database_url(setting)
    return url


def redis_url(typed: str, setting: str = "GREEKHOLDEM_REDIS_URL") -> str:
    """redis-py and Celery read options differently, so only those for TLS are let through."""
    parts = _split(typed)
    if not (
        parts
        and parts.scheme in ("redis", "rediss")
        and _address(_server(parts))
        and re.fullmatch("/?[0-9]*", parts.path)
    ):
        raise _unusable(setting, "redis://:password@host:port/0 or rediss://...")
    options = _tls_options(parts.scheme, dict(parse_qsl(parts.query)), setting)
    # Celery would take a semicolon in the password for the start of a second URL.
    login = ":".join(quote(unquote(s or ""), safe="") for s in (parts.username, parts.password))
    netloc = _server(parts) if login == ":" else f"{login}@{_server(parts)}"
    return parts._replace(netloc=netloc, query=urlencode(options)).geturl()


def sentinel_url(typed: str, setting: str = "GREEKHOLDEM_REDIS_URL") -> SentinelUrl | None:
    """None if it is not meant as one."""
    if "sentinel" not in typed.partition(":")[0].lower():
        return None
    parts = _split(typed)
    if not (
        parts
        and parts.scheme in ("redis+sentinel", "rediss+sentinel")
        and all(addresses := [_address(each) for each in _server(parts).split(",")])
        and (path := re.fullmatch("/([^/]+)(?:/([0-9]*))?", parts.path))
    ):
        raise _unusable(setting, f"{SENTINEL_FORM} or rediss+sentinel://...")
    options = dict(parse_qsl(parts.query.replace("+", "%2B")))  # Passwords have no spaces.
    sentinel_login = [options.pop(name, None) for name in _SENTINEL_LOGIN]
    besides = f", besides {' and '.join(_SENTINEL_LOGIN)},"
    tls: dict[str, str | bool] = {**_tls_options(parts.scheme, options, setting, besides)}
    if tls:
        tls["ssl_check_hostname"] = options["ssl_check_hostname"].lower() not in _NO
    return SentinelUrl(
        [(host, port or SENTINEL_PORT) for host, port in filter(None, addresses)],
        unquote(path[1]),
        int(path[2] or 0),
        unquote(parts.username or "") or None,
        unquote(parts.password or "") or None,
        sentinel_login[0],
        sentinel_login[1],
        tls,
    )


def _tls_options(
    scheme: str, options: dict[str, str], setting: str, besides: str = ""
) -> dict[str, str]:
    secure = "rediss" + scheme.removeprefix("rediss").removeprefix("redis")
    if options.keys() - (_REDIS_TLS_OPTIONS if scheme == secure else ()):
        raise SetupError(
            f"{setting} takes options{besides} only with {secure}://, and only"
            f" {', '.join(_REDIS_TLS_OPTIONS)}"
        )
    if scheme == secure:
        # Left unsaid, Celery would accept any certificate.
        wanted = options.get("ssl_cert_reqs", "required").lower().removeprefix("cert_")
        if wanted not in ("required", "none"):
            raise SetupError(f"{setting}: ssl_cert_reqs is either required or none")
        options["ssl_cert_reqs"] = wanted
        options.setdefault("ssl_check_hostname", "true" if wanted == "required" else "false")
    return options


def _address(server: str) -> tuple[str, int] | None:
    """Its port is 0 if it has none."""
    found = re.fullmatch(r"(\[[0-9a-fA-F:.]+\]|[\w.-]+)(?::([0-9]{1,5}))?", server)
    if not found or (port := int(found[2] or 0)) > 65535:
        return None
    return found[1].strip("[]"), port


def split_url(url: str) -> SplitResult:
    """One host at a time, since `urlsplit` may refuse a list that has an IPv6 address."""
    if not (found := re.fullmatch(r"(?s)([^/?#]*//(?:[^/?#]*@)?)([^/?#]*)(.*)", url)):
        return urlsplit(url)
    first, *others = (urlsplit(found[1] + host + found[3]) for host in found[2].split(","))
    return first._replace(netloc=",".join([first.netloc, *map(_server, others)]))


def _split(url: str) -> SplitResult | None:
    """None if punctuation in the password has moved a part of it into the host or the path."""
    try:
        parts = split_url(url)
    except ValueError:
        return None
    strayed = parts.netloc.count("@") > 1 or "@" in parts.path or parts.fragment
    return None if strayed or "@" in parts.query.partition("=")[0] else parts


def _server(parts: SplitResult) -> str:
    return parts.netloc.rpartition("@")[2]


def _unusable(setting: str, form: str) -> SetupError:
    return SetupError(
        f"cannot use {setting}: expected {form}, with valid options, and any punctuation in the"
        " password percent-encoded"
    )
