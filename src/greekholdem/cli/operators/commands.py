"""`greekholdem operator`: what staff see of operators' wallets and webhooks, and can do."""

import json
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from greekholdem.cli.operators.check import check, secret
from greekholdem.cli.options.period import First, Last, TimeZone
from greekholdem.cli.options.wallet_calls import Why, at_wallet
from greekholdem.cli.printing.output import AsCsv, AsJson, Sum, iso_time, show_list, word
from greekholdem.history import printable
from greekholdem.money import money
from greekholdem.runtime.auth.roles import Role

if TYPE_CHECKING:
    from greekholdem.client import Wallet
    from greekholdem.v1.operator_pb2 import Operator, OperatorCall

Name = Annotated[str, typer.Argument(metavar="OPERATOR", help='Its name, or "house".')]
OnlyName = Annotated[str, typer.Argument(metavar="[OPERATOR]", help="Only this operator's.")]
OnlyPlayer = Annotated[str, typer.Option(metavar="ID", help="Only this player's, by room id.")]
Undelivered = Annotated[bool, typer.Option("--undelivered", help="Only those pending or failed.")]
Limit = Annotated[int, typer.Option(metavar="N", min=0, help="The newest so many; 0 for all.")]

app = typer.Typer(help="Operators' own wallets, and their webhooks.", no_args_is_help=True)
app.command()(check)
app.command()(secret)


@app.command("list")
@at_wallet(Role.FINANCE)
async def list_operators(wallet: "Wallet", as_json: AsJson = False) -> None:
    """Print each operator's position, and what waits to be sent to it."""
    found = await wallet.operators.list()
    headings = ("operator", "wallet", "position", "waiting_calls", "webhooks")
    show_list(found, headings, map(_operator_row, found), as_json)


@app.command()
@at_wallet(Role.SUPPORT)
async def calls(
    wallet: "Wallet",
    operator: OnlyName = "",
    player: OnlyPlayer = "",
    undelivered: Undelivered = False,
    limit: Limit = 100,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Print debits, credits and rollbacks, newest first, each with its last answer."""
    listed = wallet.operators.calls(operator, player_id=player, undelivered_only=undelivered)
    found = await _first(listed, limit)
    headings = ("transaction_id", "operator", "type", "player_id", "currency", "amount", *_TRIES)
    rows = (
        (
            c.transaction_id,
            c.operator,
            word(c, "type"),
            c.player_id,
            c.currency,
            _sum(c),
            *_tries(c),
        )
        for c in found
    )
    show_list(found, headings, rows, as_json, as_csv)


@app.command()
@at_wallet(Role.SUPPORT)
async def webhooks(
    wallet: "Wallet",
    operator: OnlyName = "",
    player: OnlyPlayer = "",
    undelivered: Undelivered = False,
    limit: Limit = 100,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Print webhooks, newest first, each with its last answer."""
    listed = wallet.operators.calls(
        operator, player_id=player, webhooks=True, undelivered_only=undelivered
    )
    found = await _first(listed, limit)
    rows = ((c.transaction_id, c.operator, c.kind, c.player_id, *_tries(c)) for c in found)
    show_list(
        found, ("webhook_id", "operator", "type", "player_id", *_TRIES), rows, as_json, as_csv
    )


@app.command()
@at_wallet(Role.SUPPORT)
async def resend(
    wallet: "Wallet",
    reason: Why,
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Calls or webhooks.")
    ] = None,
    operator: Annotated[
        str, typer.Option(metavar="NAME", help="In their place: all undelivered to this operator.")
    ] = "",
    as_json: AsJson = False,
) -> None:
    """Send stuck credits, rollbacks or webhooks again now, with their first ids."""
    if bool(ids) == bool(operator):
        raise typer.BadParameter("give either ids or --operator")
    named = {each.strip().lower() for each in ids or ()}
    due = await wallet.operators.resend(reason, transaction_ids=named, operator=operator)
    typer.echo(json.dumps({"due": due}) if as_json else f"Due now: {due}.")
    if due < len(named):
        problem = "is unknown, has been delivered, or is a debit, which is never sent by hand"
        typer.echo(f"greekholdem: {len(named) - due} of those {problem}", err=True)
        raise typer.Exit(1)


@app.command()
@at_wallet(Role.FINANCE)
async def statement(
    wallet: "Wallet",
    operator: Name,
    first: First,
    last: Last = "",
    time_zone: TimeZone = "UTC",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Print every call to an operator's wallet that ended on those days, or is still pending."""
    days = first.strip(), last.strip(), time_zone.strip()
    found = [each async for each in wallet.operators.statement(operator, *days)]
    headings = (
        *("transaction_id", "type", "state", "player_id", "currency", "amount"),
        *("kind", "reference", "debit_id", "created_at", "ended_at"),
    )
    rows = (
        (
            *(
                c.transaction_id,
                word(c, "type"),
                word(c, "state"),
                c.player_id,
                c.currency,
                _sum(c),
            ),
            *(c.kind, c.reference, c.debit_id, iso_time(c.created_at_ms)),
            iso_time(c.ended_at_ms) if c.ended_at_ms else "",
        )
        for c in found
    )
    show_list(found, headings, rows, as_json, as_csv)


@app.command()
@at_wallet(Role.FINANCE)
async def compare(
    wallet: "Wallet",
    operator: Name,
    first: First,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The operator's own CSV.")],
    last: Last = "",
    time_zone: TimeZone = "UTC",
    as_json: AsJson = False,
) -> None:
    """Name each difference between our statement and the operator's. Exits 1 if there is one."""
    from greekholdem.client.money import comparison
    from greekholdem.client.money.operator_file import read_lines

    try:
        theirs = read_lines(file.read_bytes())
    except (OSError, ValueError) as error:
        problem = getattr(error, "strerror", None) or error
        raise typer.BadParameter(f"{file}: {problem}", param_hint="FILE") from None
    days = first.strip(), last.strip(), time_zone.strip()
    found = await comparison.compare(wallet.operators, operator, days, theirs)
    if as_json:
        listed = [each._asdict() for each in found.differences]
        typer.echo(json.dumps(found._asdict() | {"differences": listed}))
    else:
        for transaction_id, line, problem in found.differences:
            typer.echo(printable(f"{transaction_id}{f' (line {line})' if line else ''}: {problem}"))
        typer.echo(found.in_words())
    if found.differences:
        raise typer.Exit(1)


@app.command()
@at_wallet(Role.FINANCE)
async def hold(wallet: "Wallet", operator: Name, reason: Why) -> None:
    """Send an operator no credit until `release`. The money waits in players' accounts."""
    await wallet.operators.hold_credits(operator, reason)
    typer.echo(f"Credits to {operator} are held.")


@app.command()
@at_wallet(Role.FINANCE)
async def release(wallet: "Wallet", operator: Name, reason: Why) -> None:
    """Send held credits. After a restore, run `compare` and correct the balances first."""
    await wallet.operators.release_credits(operator, reason)
    typer.echo(f"Credits to {operator} are released.")


_TRIES = ("created_at", "state", "tries", "last_answer")


def _tries(call: "OperatorCall") -> Sequence[object]:
    return iso_time(call.created_at_ms), word(call, "state"), call.tries, call.last_answer


def _sum(call: "OperatorCall") -> Sum:
    return Sum(call.amount, call.currency)


async def _first(listed: "AsyncIterator[OperatorCall]", limit: int) -> "list[OperatorCall]":
    found: list[OperatorCall] = []
    async for call in listed:
        if len(found) == limit > 0:
            typer.echo(f"These are the newest {limit}; --limit 0 gives all.", err=True)
            break
        found.append(call)
    return found


def _operator_row(each: "Operator") -> Sequence[object]:
    wallet = "its own" if each.has_wallet else "ours"
    hooks = _waiting(each.waiting_webhooks, each.oldest_webhook_age_ms)
    return (
        each.name,
        f"{wallet}, credits held" if each.credits_held else wallet,
        ", ".join(money(held.position, held.currency, signed=True) for held in each.positions),
        _waiting(each.waiting_calls, each.oldest_call_age_ms),
        f"{hooks} waiting; {each.failed_webhooks} failed" if each.has_webhooks else "off",
    )


def _waiting(count: int, age_ms: int) -> str:
    return f"{count} (oldest {age_ms // 1000:,} s)" if count else "0"
