"""The settings of the table and settlement services."""

from typing import Annotated

from pydantic import Field, FilePath, field_validator

from greekholdem.runtime.archive.location import Location
from greekholdem.runtime.config.currencies import Currencies
from greekholdem.runtime.config.settings import Address, Addresses, Settings, split_address
from greekholdem.runtime.errors import SetupError
from greekholdem.table.integrity.signals.pass_through import DEFAULT_LEAST

Share = Annotated[float, Field(ge=0.001, le=1)]  # the most of the time for which something works


class CallerSettings(Settings):
    """For a service that calls the dealer and the wallet. Each may be several addresses."""

    service_token_file: FilePath | None = None  # on loopback, in place of a certificate
    dealer_address: Addresses
    wallet_address: Addresses
    archive_url: Location | None = None


class SettlementSettings(CallerSettings):
    reconcile_every_s: Annotated[float, Field(ge=1)] = 600
    reconcile_share: Share = 0.05
    reconcile_full_every_s: Annotated[float, Field(ge=1, le=1e9)] | None = None  # or as reconciling
    reconcile_full_share: Share = 0.05
    dumping_scan_every_s: Annotated[float, Field(ge=1)] = 60
    pass_through_min_amount: Annotated[int, Field(ge=1)] = DEFAULT_LEAST
    pack_after_s: Annotated[float, Field(ge=0, le=1e9)] = 3600  # 0 for never
    archive_after_s: Annotated[float, Field(ge=0, le=1e9)] = 7 * 86_400
    archive_every_s: Annotated[float, Field(ge=1, le=1e9)] = 300


class TableSettings(CallerSettings):
    advertise: Address | None = None  # where other nodes reach this one, if not where it listens
    advertise_public: Address | None = None  # where clients reach this node and no other
    drain_s: Annotated[float, Field(ge=0, le=3600)] = 0
    lease_s: Annotated[float, Field(ge=0.5, le=60)] = 4
    replica_url: str | None = Field(None, repr=False)
    max_unsettled: Annotated[int, Field(ge=1)] = 1000  # for each table
    max_lag_ms: Annotated[int, Field(ge=10)] = 100
    max_linger_ms: Annotated[int, Field(ge=0, le=100)] = 30
    stream_window_bytes: Annotated[int, Field(ge=0, le=2**22)] = 256
    currencies: Currencies | None = None
    max_rake_bps: Annotated[int, Field(ge=0, le=10_000)] | None = None
    reserved_names: str = ""  # with commas

    @property
    def node_address(self) -> str:
        """The address that names this node in its leases."""
        if address := _reachable(self.advertise or self.internal_listen or self.listen):
            return address
        raise SetupError("set GREEKHOLDEM_ADVERTISE to where other nodes reach this one")

    @field_validator("advertise_public")
    @classmethod
    def _check_public_address(cls, given: str | None) -> str | None:
        if given and not _reachable(given):
            raise ValueError(f"no client can connect to {given}")
        return given and _reachable(given)


def _reachable(address: str) -> str | None:
    """None for an address that can only be listened on."""
    host, port = split_address(address)
    if host in ("0.0.0.0", "::") or not port:
        return None
    # Kubernetes gives a pod's IPv6 address without brackets.
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
