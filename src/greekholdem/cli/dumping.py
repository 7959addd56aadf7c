"""`greekholdem dumping`: suspicions that chips were passed on purpose."""

from typing import TYPE_CHECKING, Annotated

import typer

from greekholdem.cli.staff import MAX_NUMBER, AsJson, Why, as_admin, list_as_admin, print_list, when
from greekholdem.cli.target import BearerToken, Data, TableAddresses, Target, TlsCa
from greekholdem.history import printable

if TYPE_CHECKING:
    from greekholdem.v1.oversight_pb2 import Flag

app = typer.Typer(help="Review one-way flows of chips between players.", no_args_is_help=True)


@app.command("list")
def list_flags(
    data: Data = None,
    player: Annotated[str, typer.Option(metavar="ID", help="Only this player's.")] = "",
    judged: Annotated[bool, typer.Option("--all", help="Also those that are judged.")] = False,
    as_json: AsJson = False,
    table_address: TableAddresses = None,
    token: BearerToken = None,
    tls_ca: TlsCa = None,
) -> None:
    """Print the flags that await a verdict, each with its hands. Amounts are in minor units."""
    target = Target.of(data, table_address, tls_ca=tls_ca, token=token)
    found = list_as_admin(target, lambda c: c.oversight.flags(player, include_judged=judged))
    if as_json:
        print_list(found, as_json, (), ())
        return
    for flag in found:
        typer.echo(_heading(flag))
        rows = ((h.table_id, h.hand, when(h.ended_at_ms), h.amount) for h in flag.hands)
        print_list(flag.hands, False, ("Table", "Hand", "Ended (UTC)", "Passed"), rows)
        typer.echo()
    typer.echo(f"Flags: {len(found)}.")


@app.command()
def judge(
    flag: Annotated[int, typer.Argument(metavar="FLAG", min=1, max=MAX_NUMBER, help="Its number.")],
    confirmed: Annotated[bool, typer.Option("--confirm/--dismiss", help="The verdict.")],
    reason: Why,
    data: Data = None,
    table_address: TableAddresses = None,
    token: BearerToken = None,
    tls_ca: TlsCa = None,
) -> None:
    """Record a verdict, for good. It does nothing to the players."""
    target = Target.of(data, table_address, tls_ca=tls_ca, token=token)
    typer.echo(_heading(as_admin(target, lambda c: c.oversight.judge(flag, confirmed, reason))))


def _heading(flag: "Flag") -> str:
    from greekholdem.v1.oversight_pb2 import FlagVerdict

    verdict = FlagVerdict.Name(flag.verdict).removeprefix("FLAG_VERDICT_").lower()
    status = f"{verdict} by {flag.judged_by}: {flag.reason}" if flag.verdict else "not judged"
    passed = f"{flag.amount} {flag.currency} from {flag.giver_id} to {flag.taker_id}"
    return printable(f"Flag {flag.flag_id}: {passed}; {status}")
