"""A PostgreSQL URL with libpq's parameters, turned into one that asyncpg reads alike.

asyncpg sends each parameter that it does not know to the server as a setting, and the server
refuses the connection. So each of libpq's own is translated, dropped if it is only a preference,
or refused by name if it asks for a protection that we cannot give.
"""

import os
import ssl
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, urlencode

from greekholdem.runtime.config.urls import database_url, split_url
from greekholdem.runtime.errors import SetupError

_SSL_MODES = ("disable", "allow", "prefer", "require", "verify-ca", "verify-full")
_FILES = ("sslrootcert", "sslcert", "sslkey", "sslcrl")
_WITHOUT_EFFECT = (
    *("keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count"),
    *("tcp_user_timeout", "load_balance_hosts", "min_protocol_version", "max_protocol_version"),
    *("client_encoding", "sslcompression", "sslsni", "sslkeylogfile", "gssdelegation"),
)
# Each with the values that ask for nothing.
_UNSUPPORTED = {
    "channel_binding": ("disable", "prefer"),
    "gssencmode": ("disable", "prefer"),
    "sslcertmode": ("allow",),
    **dict.fromkeys(("require_auth", "requirepeer", "sslcrldir"), ()),
    **dict.fromkeys(("scram_client_key", "scram_server_key"), ()),
    **dict.fromkeys(("oauth_issuer", "oauth_client_id", "oauth_client_secret", "oauth_scope"), ()),
}


@dataclass(frozen=True)
class PostgresUrl:
    dsn: str = field(repr=False)
    hosts: tuple[str, ...] = field(repr=False)  # the same, once for each host that it lists
    connect_timeout_s: int | None
    ignored: list[str]
    verifies_server: bool


def read_postgres_url(typed: str, setting: str = "GREEKHOLDEM_DATABASE_URL") -> PostgresUrl:
    base, _, query = database_url(typed, setting).partition("?")
    options = dict(parse_qsl(query))
    try:
        _translate_tls(options)
        base = _translate_address(base, options)
        addresses = _each_address(base, options)
        timeout_s = _seconds(options.pop("connect_timeout", "0"))
        for name, harmless in _UNSUPPORTED.items():
            if name in options and options.pop(name) not in harmless:
                but = f", except as {' or '.join(harmless)}" if harmless else ""
                raise ValueError(f"the parameter {name} is not supported{but}")
    except ValueError as error:
        raise SetupError(f"cannot use {setting}: {error}") from None
    if name := options.pop("fallback_application_name", ""):
        options.setdefault("application_name", name)
    ignored = [name for name in _WITHOUT_EFFECT if options.pop(name, "")]
    verifies = options.get("sslmode") in ("verify-ca", "verify-full") or (
        options.get("sslmode") == "require" and "sslrootcert" in options
    )
    hosts = tuple(_join(url, options | own) for url, own in addresses)
    return PostgresUrl(_whole(base, options), hosts, timeout_s, ignored, verifies)


def explain_tls_failure(error: BaseException) -> str | None:
    """What to change, if the error is TLS's. asyncpg raises most of these as a `ValueError`."""
    if isinstance(error, ssl.SSLCertVerificationError):
        if "mismatch" in error.verify_message:
            return f"{error.verify_message} Use the name on the server's certificate as the host"
        return (
            f"the server's certificate is not trusted ({error.verify_message}): sslrootcert must"
            " be its authority's file"
        )
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({error.reason or error}): check {', '.join(_FILES)} and sslpassword"
    text = str(error).partition("\n")[0]
    if text.startswith("root certificate file"):
        return (
            "to verify the server, add sslrootcert=FILE with its authority, or sslrootcert=system"
        )
    if "rejected SSL upgrade" in text:
        return "the server has TLS off, and sslmode requires it"
    return (
        text if text.startswith(("`ssl", "direct TLS", "Unsupported TLS", "No such TLS")) else None
    )


def _translate_tls(options: dict[str, str]) -> None:
    # libpq takes `ssl=true` for JDBC's sake, and SQLAlchemy's URLs give the mode under that name.
    if mode := options.pop("ssl", ""):
        options.setdefault("sslmode", {"true": "require", "false": "disable"}.get(mode, mode))
    if "service" not in options:  # whose file comes before the environment
        for name in ("sslmode", *_FILES):
            if value := os.environ.get(f"PG{name.upper()}"):
                options.setdefault(name, value)
    if mode := options.get("sslmode", "").replace("_", "-"):
        if mode not in _SSL_MODES:
            raise ValueError(f"sslmode is one of {', '.join(_SSL_MODES)}")
        options["sslmode"] = mode
    if options.get("channel_binding") == "require":
        # asyncpg cannot bind. Checking the certificate and its name also keeps an impostor out.
        del options["channel_binding"]
        options["sslmode"] = "verify-full"
        options.setdefault("sslrootcert", "system")
    if options.get("sslmode") in _SSL_MODES[:3]:
        return  # These check no certificate.
    if options.get("sslrootcert") == "system":
        # Anyone can get a certificate from a public authority, so only its name proves anything.
        if options.setdefault("sslmode", "verify-full") != "verify-full":
            raise ValueError("sslrootcert=system needs sslmode=verify-full")
        if not (bundle := ssl.get_default_verify_paths().cafile):
            raise ValueError("this system has no file of authorities: give sslrootcert=FILE")
        options["sslrootcert"] = bundle
    if "sslmode" in options:
        for name in _FILES:
            if name in options and not os.access(options[name], os.R_OK):
                raise ValueError(f"cannot read {options[name]}, which is its {name}")


def _translate_address(base: str, options: dict[str, str]) -> str:
    """asyncpg has one host, both to connect to and to expect on the certificate."""
    if not (address := options.pop("hostaddr", "")):
        return base
    parts = split_url(base)
    login, at, server = parts.netloc.rpartition("@")
    if "," in server + address or (server and options.get("sslmode") == "verify-full"):
        raise ValueError("hostaddr is not supported with several hosts, or with verify-full")
    host = f"[{address}]" if ":" in address else address
    port = parts.port or options.get("port")
    return f"postgresql://{login}{at}{host}{f':{port}' if port else ''}{parts.path}"


def _each_address(base: str, options: dict[str, str]) -> list[tuple[str, dict[str, str]]]:
    """For each host: the URL up to its parameters, and those parameters that name the host."""
    parts = split_url(base)
    login, at, servers = parts.netloc.rpartition("@")
    hosts = (servers or options.get("host", "")).split(",")
    if len(hosts) == 1:
        return [(base, {})]
    if not all(hosts):
        raise ValueError("its list of hosts has an empty one")
    if servers:
        return [(f"postgresql://{login}{at}{host}{parts.path}", {}) for host in hosts]
    ports = options.get("port", "").split(",")
    if len(ports) == 1:
        return [(base, {"host": host}) for host in hosts]
    if len(ports) != len(hosts):
        raise ValueError("give one port, or one for each host")
    return [(base, {"host": host, "port": port}) for host, port in zip(hosts, ports, strict=True)]


def _whole(base: str, options: dict[str, str]) -> str:
    """asyncpg's `urlparse` may refuse a list that has an IPv6 address, except as a parameter."""
    parts = split_url(base)
    login, at, servers = parts.netloc.rpartition("@")
    if "," in servers and "[" in servers:
        base = f"postgresql://{login}{at}{parts.path}"
        options = {name: options[name] for name in options if name != "port"}
        options["host"] = unquote(servers)
    return _join(base, options)


def _join(base: str, options: dict[str, str]) -> str:
    return f"{base}?{urlencode(options)}" if options else base


def _seconds(text: str) -> int | None:
    """To libpq, 0 or less is for ever. We keep our own limit then."""
    try:
        return max(int(text), 0) or None
    except ValueError:
        raise ValueError("connect_timeout is a whole number of seconds") from None
