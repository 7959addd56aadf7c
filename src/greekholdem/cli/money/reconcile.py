"""`greekholdem reconcile`: check the ledger against itself and against the tables."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from greekholdem.cli.options.target import BearerToken, Data, TableAddresses, Target, TlsCa
from greekholdem.cli.printing.output import AsJson
from greekholdem.cli.stopping import run_or_stop

if TYPE_CHECKING:
    from greekholdem.v1.books_pb2 import ReconcileResponse


def reconcile(
    data: Data = None,
    table_address: TableAddresses = None,
    token: BearerToken = None,
    tls_ca: TlsCa = None,
    incremental: Annotated[
        bool,
        typer.Option("--incremental", help="Read only what is new since the last sound check."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Check the ledger against itself and against the tables. Exits 1 if they disagree."""
    from greekholdem.cli.printing.screen import show_books, working

    target = Target.of(data, table_address, tls_ca=tls_ca, token=token)
    with working("Checking the books", quiet=as_json):
        books = run_or_stop(_check(target, incremental))
    if as_json:
        typer.echo(json.dumps(findings(books)))
    else:
        show_books(books, incremental)
    if not is_sound(books):
        raise typer.Exit(1)


async def _check(target: Target, incremental: bool) -> "ReconcileResponse":
    from greekholdem.runtime.auth.roles import Role

    async with target.client(Role.FINANCE) as client:
        return await client.reconcile(incremental=incremental)


def is_sound(books: "ReconcileResponse") -> bool:
    return not books.difference and not books.problems


def findings(books: "ReconcileResponse") -> dict[str, object]:
    return {
        "difference": books.difference,
        "differences": dict(sorted(books.differences.items())),
        "unsettled": books.unsettled,
        "problems": list(books.problems),
        "tables_checked": books.tables,
        "settlements_checked": books.settlements,
        "hands_checked": books.hands,
        "owed_to_operators": dict(sorted(books.owed_to_operators.items())),
        "pending_operator_debits": dict(sorted(books.pending_operator_debits.items())),
    }
