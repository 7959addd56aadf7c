"""The `greekholdem` command. Exit 0 is success, 1 a failed check or a refusal, 2 wrong usage."""

import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated, NoReturn

import typer

from greekholdem.cli.deployment.certificates import certificates
from greekholdem.cli.deployment.doctor import doctor
from greekholdem.cli.deployment.health import health
from greekholdem.cli.deployment.migrate import migrate
from greekholdem.cli.deployment.serve import serve
from greekholdem.cli.deployment.token import token
from greekholdem.cli.fairness import keys, rng
from greekholdem.cli.fairness.audit import audit
from greekholdem.cli.fairness.draws import verify_tournament
from greekholdem.cli.fairness.verify import verify
from greekholdem.cli.history.archive import archive
from greekholdem.cli.history.dispute import dispute
from greekholdem.cli.history.hand_feed import hand_feed
from greekholdem.cli.history.hands import hands
from greekholdem.cli.history.replay import replay
from greekholdem.cli.integrity import cases, dumping, links
from greekholdem.cli.integrity.aliases import aliases
from greekholdem.cli.local.bots import bots
from greekholdem.cli.local.demo import demo
from greekholdem.cli.local.up import up
from greekholdem.cli.money import adjustments, cashier, jackpots, ledger, protection, rewards
from greekholdem.cli.money.reconcile import reconcile
from greekholdem.cli.money.revenue import revenue
from greekholdem.cli.operators import commands as operators
from greekholdem.cli.room import chat, guests, halts, players, site, tables, tournaments
from greekholdem.cli.room.retire import retire
from greekholdem.history import printable
from greekholdem.runtime.errors import Refusal, SetupError
from greekholdem.stack.errors import StackError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


def _panel(title: str, *commands: Callable[..., None], **groups: typer.Typer) -> None:
    for command in commands:
        app.command(rich_help_panel=title)(command)
    for name, group in groups.items():
        app.add_typer(group, name=name, rich_help_panel=title)


tournaments.app.command("verify")(verify_tournament)

_panel("On this machine", demo, up, bots, token)
_panel("Production", serve, doctor, certificates, migrate, health, retire, archive, keys=keys.app)
_panel(
    "Tables",
    hands,
    hand_feed,
    tables=tables.tables,
    templates=tables.templates,
    guests=guests.app,
    tournaments=tournaments.app,
    site=site.site,
    halts=halts.app,
)
_panel(
    "Money",
    ledger.balance,
    ledger.statement,
    ledger.report,
    revenue,
    ledger.movements,
    tables.rake,
    reconcile,
    cashier=cashier.app,
    adjustments=adjustments.app,
    jackpots=jackpots.app,
    rakeback=rewards.rakeback,
    promotions=rewards.promotions,
    operator=operators.app,
)
_panel(
    "Players",
    dispute,
    protection=protection.app,
    names=site.names,
    chat=chat.app,
    players=players.app,
)
_panel("Cheating", aliases, cases=cases.app, links=links.app, dumping=dumping.app)
_panel("Evidence", verify, replay, audit, site.staff_log, rng=rng.app)


@app.callback(invoke_without_command=True)
def overview(
    context: typer.Context,
    show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """The backend of an online card room for Greek Hold'em. Try `greekholdem demo`."""
    if show_version:
        typer.echo(version("greekholdem"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())
        raise typer.Exit(2)


def main() -> NoReturn:
    try:
        sys.exit(app(prog_name="greekholdem", standalone_mode=False))
    except typer.TyperException as error:
        _fail(error.format_message().replace("Value error, ", ""), error.exit_code)
    except (Refusal, SetupError, StackError, OSError) as error:
        _fail(str(error), 1)
    except typer.Abort:
        sys.exit(130)


def _fail(message: str, exit_code: int) -> NoReturn:
    typer.echo(f"greekholdem: {printable(' '.join(message.split()))}", err=True)
    sys.exit(exit_code)
