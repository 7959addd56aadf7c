"""The settings of the web service."""

import re
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, FilePath

from greekholdem.runtime.config.settings import Addresses, ServiceSettings, is_loopback
from greekholdem.runtime.errors import SetupError

_ORIGIN = re.compile(r"(https?)://([a-z0-9.-]+|\[[0-9a-f:]+\])(?::([0-9]{1,5}))?/?")
LOGO_TYPES = {
    ".svg": "image/svg+xml",
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".webp": "image/webp",
}
_DEFAULT_PORTS = {"http": "80", "https": "443"}


def listed(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def _origin(text: str) -> str:
    """As a browser writes it in the Origin header."""
    if not (parts := _ORIGIN.fullmatch(text.lower())):
        raise ValueError(f"expected an origin such as https://poker.example.com, not {text!r}")
    scheme, host, port = parts.groups()
    if scheme == "http" and not is_loopback(f"{host}:0"):
        raise ValueError(f"{text} would carry tokens in the clear: use https")
    return f"{scheme}://{host}" + ("" if port in (None, _DEFAULT_PORTS[scheme]) else f":{port}")


def _origins(text: str) -> str:
    return ",".join(map(_origin, listed(text)))


def _http_url(text: str) -> str:
    if not re.match("https?://[^/]", text):
        raise ValueError("expected an http or https URL")
    return text.rstrip("/")


def private_url(text: str) -> str:
    """One to which a token may be sent."""
    parts = urlsplit(text)
    _origin(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}")
    return text


def _link(text: str) -> str:
    _http_url(text)
    return text


def _color(text: str) -> str:
    if not (digits := re.fullmatch("#?([0-9a-f]{3}|[0-9a-f]{6})", text.lower())):
        raise ValueError("expected a colour in hex, such as 1d7f68")
    return "#" + "".join(digit * (6 // len(digits[1])) for digit in digits[1])


def _logo(file: Path) -> Path:
    if file.suffix.lower() not in LOGO_TYPES:
        raise ValueError(f"expected a file whose name ends in {', '.join(LOGO_TYPES)}")
    return file


_PrivateUrl = Annotated[str, AfterValidator(private_url)]
_Link = Annotated[str, AfterValidator(_link)]
_Color = Annotated[str, AfterValidator(_color)]


class WebSettings(ServiceSettings):
    table_address: Addresses
    wallet_address: Addresses
    dealer_address: Addresses | None = None
    api_ca_file: FilePath | None = None
    api_server_name: str | None = None
    web_url: Annotated[str, AfterValidator(_origin)] | None = None
    allowed_origins: Annotated[str, AfterValidator(_origins)] = ""
    spectator_token_file: FilePath | None = None
    prometheus_url: Annotated[str, AfterValidator(_http_url)] | None = None
    # A load balancer that reuses a connection as we close it answers 502. Google's keep one 600 s.
    http_keep_alive_s: Annotated[int, Field(ge=1)] = 620
    local_issuer_key_file: FilePath | None = None

    sign_in_url: _Link | None = None
    token_renewal_url: _PrivateUrl | None = Field(None, repr=False)
    oidc_issuer: _PrivateUrl | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: str | None = Field(None, repr=False)
    oidc_scope: str = "openid"
    staff_oidc_issuer: _PrivateUrl | None = None
    staff_oidc_client_id: str | None = None
    staff_oidc_client_secret: str | None = Field(None, repr=False)
    staff_oidc_scope: str = "openid"

    brand_name: Annotated[str, Field(max_length=64)] = "Greek Hold\N{RIGHT SINGLE QUOTATION MARK}em"
    brand_logo_file: Annotated[FilePath, AfterValidator(_logo)] | None = None
    brand_color: _Color | None = None
    brand_felt_color: _Color | None = None
    cashier_url: _Link | None = None
    help_url: _Link = "https://www.gamblingtherapy.org/"

    @property
    def is_deployed(self) -> bool:
        return super().is_deployed or bool(self.web_url)

    def own_origins(self, port: int) -> frozenset[str]:
        """Where our pages are. A request for any other host has been misdirected, or rebound."""
        if self.web_url:
            return frozenset({self.web_url})
        if not is_loopback(self.listen):
            raise SetupError("set GREEKHOLDEM_WEB_URL to the address that browsers use")
        scheme = "https" if self.tls_cert_file else "http"
        hosts = ("localhost", self.listen.rpartition(":")[0])
        return frozenset(_origin(f"{scheme}://{host}:{port}") for host in hosts)
