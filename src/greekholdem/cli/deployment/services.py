"""The services that a command can name, and the variables that configure them."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from greekholdem.runtime.config.settings import ServiceSettings

# Read by commands, the local stack or the tests, and by no service.
OTHER_VARIABLES = (
    "GREEKHOLDEM_TOKEN",
    "GREEKHOLDEM_OPERATOR_SECRET",
    "GREEKHOLDEM_STACK_POSTGRES_URL",
    "GREEKHOLDEM_STACK_REDIS_URL",
    "GREEKHOLDEM_STACK_CACHE_DIR",
    "GREEKHOLDEM_TEST_DATA",
    "GREEKHOLDEM_TEST_NEEDS_BROWSER",
)

EnvFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Read variables from this file too. The environment wins."),
]


class Service(StrEnum):
    DEALER = "dealer"
    TABLE = "table"
    WALLET = "wallet"
    SETTLEMENT = "settlement"
    WEB = "web"


def settings_classes() -> "dict[Service, type[ServiceSettings]]":
    from greekholdem.dealer.settings import DealerSettings
    from greekholdem.table.settings import SettlementSettings, TableSettings
    from greekholdem.wallet.settings import WalletSettings
    from greekholdem.web.settings import WebSettings

    return {
        Service.DEALER: DealerSettings,
        Service.TABLE: TableSettings,
        Service.WALLET: WalletSettings,
        Service.SETTLEMENT: SettlementSettings,
        Service.WEB: WebSettings,
    }


def known_variables() -> set[str]:
    """Of all services, since one file often configures them all."""
    classes = settings_classes().values()
    return {*OTHER_VARIABLES, *(name for each in classes for name in each.variable_names())}


def prepare_environment(env_file: Path | None) -> list[str]:
    """Loads the file and refuses a misspelt variable. Returns the ones that mean nothing."""
    from greekholdem.runtime.config.environment import load_env_file, unknown_variables, variables
    from greekholdem.runtime.errors import SetupError

    if env_file:
        load_env_file(env_file)
    elif variables().keys() <= set(OTHER_VARIABLES) and Path(".env").is_file():
        raise SetupError("no GREEKHOLDEM_* setting is set; to read .env, add --env-file .env")
    return unknown_variables(known_variables())
