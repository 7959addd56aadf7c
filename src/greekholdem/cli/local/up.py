"""`greekholdem up`: a lasting local stack, in the foreground."""

import asyncio
import contextlib
import shlex
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from greekholdem.stack.errors import StackError
from greekholdem.stack.signals import Interrupted, run_until_signal

if TYPE_CHECKING:
    from greekholdem.stack import LocalStack, RunningStack

BOTS_GRACE_S = 10.0


def up(
    data: Annotated[
        Path, typer.Option(metavar="DIR", help="Where the stack keeps its data, keys and logs.")
    ],
    table_nodes: Annotated[int, typer.Option(min=1, help="How many table nodes to run.")] = 1,
    base_port: Annotated[
        int | None,
        typer.Option(
            min=1, max=65_535, help="The first of a row of ports. Without it, free ones are chosen."
        ),
    ] = None,
    bots: Annotated[
        int, typer.Option(min=0, help="How many bots to keep playing. More wait in a sit-and-go.")
    ] = 0,
    operator_wallet: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Keep players' money in this wallet, not ours."),
    ] = None,
    operator_webhooks: Annotated[
        str | None, typer.Option(metavar="URL", help="Send webhooks there.")
    ] = None,
    chat: Annotated[bool, typer.Option("--chat", help="Switch table chat on.")] = False,
) -> None:
    """Run every service, with PostgreSQL, Redis and Prometheus, restarting any that dies."""
    from greekholdem.stack import LocalStack  # Here, so that other commands start quickly.
    from greekholdem.stack.operator import HouseOperator

    try:
        HouseOperator(operator_wallet, operator_webhooks)
    except StackError as error:
        raise typer.BadParameter(str(error)) from None
    stack = LocalStack(
        data,
        table_nodes=table_nodes,
        base_port=base_port,
        web=True,
        prometheus=True,
        operator_wallet=operator_wallet,
        operator_webhooks=operator_webhooks,
    )
    with contextlib.suppress(Interrupted):
        run_until_signal(_run(stack, data, bots, chat))


async def _run(stack: "LocalStack", data: Path, bots: int, chat: bool) -> None:
    typer.echo(f"Starting the stack in {data}", err=True)
    async with stack:
        running = stack.running
        if chat:
            await _switch_chat_on(running)
        typer.echo(_welcome(running, data))
        company = asyncio.create_task(_run_house_bots(running, bots)) if bots else None
        try:
            await asyncio.Event().wait()
        finally:
            with contextlib.suppress(OSError):  # The terminal may be what went away.
                typer.echo("Stopping. Ctrl-C again kills everything at once.", err=True)
            if company:
                company.cancel()
                await asyncio.wait([company], timeout=BOTS_GRACE_S)


async def _switch_chat_on(stack: "RunningStack") -> None:
    from greekholdem.client import Client, Role

    token = stack.issuer.token("local-admin", Role.ADMIN)
    async with Client(tables=stack.table_addresses, token=token) as admin:
        if not (await admin.site.get()).chat:
            await admin.site.set_rules("up was given --chat", chat=True)


async def _run_house_bots(stack: "RunningStack", count: int) -> None:
    try:
        from greekholdem.client.bots import CardRoom, run_house_bots, run_house_sit_and_go
        from greekholdem.runtime.concurrency.tasks import together

        where = stack.table_addresses, stack.wallet_addresses, stack.issuer
        await together(run_house_bots(*where, count), run_house_sit_and_go(CardRoom(*where)))
    except Exception as error:  # A failure of the bots must not stop the stack under other players.
        typer.echo(f"The bots failed and have stopped: {error!r}", err=True)


def _welcome(stack: "RunningStack", data: Path) -> str:
    command, folder = _command(), shlex.quote(str(data))
    rows = [
        f"  {process.name:<12}{process.address:<18}{process.metrics_url or ''}".rstrip()
        for process in stack.processes
    ]
    if stack.operator_secret:
        rows += [
            "",
            f"Calls to the operator are signed with operator_secret in {data / 'stack.json'}.",
        ]
    return "\n".join(
        [
            "The stack is ready.",
            "",
            *rows,
            "",
            f"Watch, play and run the room at {stack.web_url}",
            "",
            "Try, in another terminal:",
            f"  {command} bots --data {folder} --hands 20",
            f"  {command} reconcile --data {folder}",
            f"  {command} token --data {folder} --role player --subject alice",
            "",
            f"Logs are in {data / 'logs'}. Ctrl-C stops the stack and keeps its data.",
        ]
    )


def _command() -> str:
    """How to run this program again: after `make up`, it is not on PATH."""
    if shutil.which("greekholdem"):
        return "greekholdem"
    if Path(sys.argv[0]).name == "greekholdem":
        return shlex.quote(sys.argv[0])
    return shlex.join([sys.executable, "-m", "greekholdem"])
