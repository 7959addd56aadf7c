"""The back office's commands that go to the wallet."""

import typer

from greekholdem.cli import adjustments, cashier, ledger, protection


def add_to(app: typer.Typer) -> None:
    for command in (ledger.balance, ledger.statement, ledger.report, ledger.movements):
        app.command(rich_help_panel="Money")(command)
    app.add_typer(cashier.app, name="cashier", rich_help_panel="Money")
    app.add_typer(adjustments.app, name="adjustments", rich_help_panel="Money")
    app.add_typer(protection.app, name="protection", rich_help_panel="Money")
