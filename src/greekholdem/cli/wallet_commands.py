"""The back office's commands that go to the wallet."""

import typer


def add_to(app: typer.Typer) -> None:
    pass
