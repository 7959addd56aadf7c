"""`greekholdem serve`: one service, as a container runs it."""

from importlib import import_module
from typing import Annotated

import typer

from greekholdem.cli.deployment.services import EnvFile, Service, prepare_environment
from greekholdem.history import printable


def serve(
    service: Annotated[Service, typer.Argument(help="The service to run.")],
    env_file: EnvFile = None,
) -> None:
    """Run one service, configured by GREEKHOLDEM_* variables, until SIGTERM."""
    from greekholdem.runtime.tracing.switch import opentelemetry_hidden

    package = "table.settlement" if service is Service.SETTLEMENT else service.value
    with opentelemetry_hidden():
        for name in prepare_environment(env_file):
            typer.echo(f"greekholdem: ignoring {printable(name)}, which is not a setting", err=True)
        main = import_module(f"greekholdem.{package}.main")
    main.serve()
