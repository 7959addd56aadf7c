"""The back office's commands that go to the table service."""

import typer

from greekholdem.cli import room


def add_to(app: typer.Typer) -> None:
    app.command()(room.rake)
    app.add_typer(room.tables, name="tables")
    app.add_typer(room.templates, name="templates")
