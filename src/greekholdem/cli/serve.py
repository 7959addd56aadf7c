"""`greekholdem serve`: one service, as a container runs it."""

from enum import StrEnum
from importlib import import_module
from typing import Annotated

import typer


class Service(StrEnum):
    DEALER = "dealer"
    TABLE = "table"
    WALLET = "wallet"
    SETTLEMENT = "settlement"
    WEB = "web"


def serve(service: Annotated[Service, typer.Argument(help="The service to run.")]) -> None:
    """Run one service, configured by GREEKHOLDEM_* variables, until SIGTERM."""
    package = "table.settlement" if service is Service.SETTLEMENT else service.value
    import_module(f"greekholdem.{package}.main").serve()
