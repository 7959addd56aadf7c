"""Running a command's work so that a signal ends it in one line, with the shell's exit code."""

from collections.abc import Coroutine
from typing import Any, TypeVar

import typer

from greekholdem.stack.signals import Interrupted, run_until_signal

T = TypeVar("T")


def run_or_stop(work: Coroutine[Any, Any, T]) -> T:
    try:
        return run_until_signal(work)
    except Interrupted as stop:
        typer.echo(f"greekholdem: {stop}", err=True)
        raise typer.Exit(stop.exit_code) from None
