"""`greekholdem dumping`: suspicions that chips were passed on purpose."""

from typing import TYPE_CHECKING, Annotated

import typer

from greekholdem.cli.options.table_calls import MAX_NUMBER, Why, as_admin, at_tables, list_as_admin
from greekholdem.cli.options.target import Target
from greekholdem.cli.printing.output import AsJson, Sum, exact_time, show_list, word
from greekholdem.history import printable
from greekholdem.money import money

if TYPE_CHECKING:
    from greekholdem.v1.oversight_pb2 import Flag

app = typer.Typer(help="Review one-way flows of chips between players.", no_args_is_help=True)


@app.command("list")
@at_tables
def list_flags(
    target: Target,
    player: Annotated[str, typer.Option(metavar="ID", help="Only this player's.")] = "",
    judged: Annotated[bool, typer.Option("--all", help="Also those that are judged.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print the flags that await a verdict, each with its hands."""
    found = list_as_admin(target, lambda c: c.oversight.flags(player, include_judged=judged))
    if as_json:
        show_list(found, (), (), as_json)
        return
    for flag in found:
        typer.echo(_heading(flag))
        rows = (
            (h.table_id, h.hand, exact_time(h.ended_at_ms), Sum(h.amount, flag.currency))
            for h in flag.hands
        )
        show_list(flag.hands, ("Table", "Hand", "Ended (UTC)", "Passed"), rows, as_json=False)
        typer.echo()
    typer.echo(f"Flags: {len(found)}.")


@app.command()
@at_tables
def judge(
    target: Target,
    flag: Annotated[int, typer.Argument(metavar="FLAG", min=1, max=MAX_NUMBER, help="Its number.")],
    reason: Why,
    confirmed: Annotated[
        bool | None, typer.Option("--confirm/--dismiss", help="The verdict.", show_default=False)
    ] = None,
) -> None:
    """Record a verdict, for good. It does nothing to the players."""
    if confirmed is None:
        raise typer.BadParameter("give --confirm or --dismiss")
    typer.echo(_heading(as_admin(target, lambda c: c.oversight.judge(flag, confirmed, reason))))


def _heading(flag: "Flag") -> str:
    verdict = word(flag, "verdict")
    status = f"{verdict} by {flag.judged_by}: {flag.reason}" if flag.verdict else "not judged"
    passed = f"{money(flag.amount, flag.currency)} from {flag.giver_id} to {flag.taker_id}"
    return printable(f"Flag {flag.flag_id}: {passed}; {status}")
