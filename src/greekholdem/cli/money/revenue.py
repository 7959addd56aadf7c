"""`greekholdem revenue`: what each operator, currency and level of stakes has brought in."""

import json
from typing import TYPE_CHECKING

import typer

from greekholdem.cli.options.period import First, Last, TimeZone
from greekholdem.cli.options.wallet_calls import at_wallet
from greekholdem.cli.printing.output import AsCsv, AsJson, Sum, show_list
from greekholdem.runtime.auth.roles import Role

if TYPE_CHECKING:
    from greekholdem.client import Wallet
    from greekholdem.v1.accounting_pb2 import RevenueLine

_NAMES = ("operator", "currency", "stakes")
_BY_STAKES = ("rake", "fees", "jackpot_drops")
_FIGURES = (
    *(*_BY_STAKES, "jackpot_payouts", "jackpot_seeds", "shortfalls", "rakeback", "promotions"),
    *("net_revenue", "players_net", "position"),
)


@at_wallet(Role.FINANCE)
async def revenue(
    wallet: "Wallet",
    first: First,
    last: Last = "",
    time_zone: TimeZone = "UTC",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Print rake, fees, jackpots, rewards and net revenue, by operator, currency and stakes."""
    from greekholdem.wire.plain import plain

    report = await wallet.accounting.revenue_report(first.strip(), last.strip(), time_zone.strip())
    if as_json:
        typer.echo(json.dumps(plain(report)))
    elif as_csv:
        _show_lines(list(report.lines), _FIGURES, as_csv=True)
    else:
        days = f"{first.strip()} to {last.strip()}" if last else first.strip()
        typer.echo(f"{days} in {report.time_zone}, {'final' if report.final else 'so far'}")
        if not report.lines:
            typer.echo("Nothing was played or paid.")
        for currency in sorted({line.currency for line in report.lines}):
            _show_totals(currency, [line for line in report.lines if line.currency == currency])
        if by_stakes := [line for line in report.lines if line.stakes]:
            typer.echo()
            _show_lines(by_stakes, _BY_STAKES, as_csv=False)


def _show_lines(lines: "list[RevenueLine]", figures: tuple[str, ...], as_csv: bool) -> None:
    rows = (
        (
            *(getattr(line, name) for name in _NAMES),
            *(Sum(getattr(line, name), line.currency) for name in figures),
        )
        for line in lines
    )
    show_list(lines, (*_NAMES, *figures), rows, False, as_csv)


def _show_totals(currency: str, lines: "list[RevenueLine]") -> None:
    from greekholdem.cli.printing.screen import show_rows

    columns = {
        name: [n for n in lines if n.operator == name] for name in (n.operator for n in lines)
    }
    if len(columns) > 1:
        columns["The room"] = lines
    rows = (
        (
            name.replace("_", " ").capitalize(),
            *(Sum(sum(getattr(n, name) for n in own), currency) for own in columns.values()),
        )
        for name in _FIGURES
    )
    typer.echo()
    show_rows((currency, *columns), rows)
