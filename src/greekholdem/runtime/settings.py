"""The `GREEKHOLDEM_*` variables that configure a service."""

import ipaddress
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    DirectoryPath,
    Field,
    FilePath,
    ValidationError,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from greekholdem.runtime.errors import SetupError

PREFIX = "GREEKHOLDEM_"


def split_address(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise ValueError("expected host:port")
    return host.strip("[]"), int(port)


def is_loopback(address: str) -> bool:
    host, _ = split_address(address)
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _check_address(address: str) -> str:
    split_address(address)
    return address


Address = Annotated[str, AfterValidator(_check_address)]
LogLevel = Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)]


class ServiceSettings(BaseSettings):
    """What every service reads. A service adds its own in a subclass."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, str_strip_whitespace=True
    )

    listen: Address
    health_listen: Address | None = None
    metrics_listen: Address | None = None
    jwt_issuer: str
    jwt_audience: str
    jwt_public_key_file: FilePath | None = None
    jwks_url: str | None = None
    jwt_roles: str | None = None
    tls_cert_file: FilePath | None = None
    tls_key_file: FilePath | None = None
    tls_by_mesh: bool = False
    log_level: LogLevel = "info"

    @classmethod
    def from_environment(cls) -> Self:
        try:
            return cls()  # type: ignore[call-arg]
        except ValidationError as error:
            faults = (f"{PREFIX}{str(f['loc'][0]).upper()}: {f['msg']}" for f in error.errors())
            raise SetupError("; ".join(faults)) from None

    def public_tls_files(self) -> tuple[Path, Path] | None:
        """The public port's certificate and key, or None where that port may be plain."""
        cert, key = self.tls_cert_file, self.tls_key_file
        if cert and key:
            return cert, key
        if cert or key:
            raise SetupError("set both GREEKHOLDEM_TLS_CERT_FILE and GREEKHOLDEM_TLS_KEY_FILE")
        if not (is_loopback(self.listen) or self.tls_by_mesh):
            raise SetupError(
                f"refusing to listen on {self.listen} without TLS: set GREEKHOLDEM_TLS_CERT_FILE"
                " and GREEKHOLDEM_TLS_KEY_FILE, or GREEKHOLDEM_TLS_BY_MESH=true if a mesh encrypts"
            )
        return None


class Settings(ServiceSettings):
    """What the services behind the public API read besides."""

    internal_listen: Address | None = None
    internal_tls_dir: DirectoryPath | None = None
    database_url: str = Field(repr=False)
    redis_url: str = Field(repr=False)
