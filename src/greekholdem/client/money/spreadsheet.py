"""CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from greekholdem.v1.accounting_pb2 import CurrencyDay, DayBalances, GetDayReportResponse

# Where a cell could begin with a formula's sign. Many locales also split a line at a semicolon.
_FORMULA = re.compile('(?:^|(?<=[;\t\r\n]))(?=[\\s"]*[-=+@\uff0d\uff1d\uff0b\uff20])')

_BALANCES = [field.name for field in DayBalances.DESCRIPTOR.fields]
_FLOWS = [field.name for field in CurrencyDay.DESCRIPTOR.fields if field.type == field.TYPE_INT64]
# These come last and in this order, so that no released column moves.
_LATER_COLUMNS = (
    *("jackpot_seeds", "opening_in_tournaments", "entries", "prizes", "refunds", "shortfalls"),
    *("tournament_fees", "closing_in_tournaments", "opening_in_flight", "operator_debits"),
    *("operator_credits", "rakeback", "promotions", "closing_in_flight"),
)


def csv_line(cells: Iterable[object]) -> str:
    """Text that could run as a formula gets an apostrophe in front. Numbers stay numbers."""
    line = io.StringIO()
    csv.writer(line).writerow(_FORMULA.sub("'", c) if isinstance(c, str) else c for c in cells)
    return line.getvalue()


def day_figures(day: CurrencyDay) -> dict[str, int]:
    """Opening balances, movements and closing balances, in that order."""
    return {
        **{f"opening_{name}": getattr(day.opening, name) for name in _BALANCES},
        **{name: getattr(day, name) for name in _FLOWS},
        **{f"closing_{name}": getattr(day.closing, name) for name in _BALANCES},
    }


def day_csv(report: GetDayReportResponse) -> str:
    """A line of headings, and one for each currency."""
    day = report.date, report.time_zone, str(report.final).lower()
    first = (name for name in day_figures(CurrencyDay()) if name not in _LATER_COLUMNS)
    columns = [*first, *_LATER_COLUMNS]
    rows: list[Sequence[object]] = [
        ("date", "time_zone", "final", "currency", *columns),
        *(
            (*day, each.currency, *map(day_figures(each).get, columns))
            for each in report.currencies
        ),
    ]
    return "".join(map(csv_line, rows))
