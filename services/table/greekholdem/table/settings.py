"""The settings of the table and settlement services."""

from typing import Annotated

from pydantic import Field, FilePath

from greekholdem.runtime.settings import Address, Settings


class CallerSettings(Settings):
    """For a service that calls the dealer and the wallet. Each may be several addresses."""

    service_token_file: FilePath
    dealer_address: str
    wallet_address: str


class TableSettings(CallerSettings):
    advertise: Address | None = None  # where other table nodes reach this one, if not at `listen`
    lease_s: Annotated[float, Field(ge=0.5, le=60)] = 4
    max_unsettled: Annotated[int, Field(ge=1)] = 1000  # for each table
