"""The options that pick a table and a stretch of time."""

from datetime import UTC, datetime
from typing import Annotated

import typer

_FORM = "such as 2026-03-01 or 2026-03-01T18:30+02:00"

Since = Annotated[
    str | None, typer.Option(metavar="TIME", help=f"From this time, {_FORM}. UTC by default.")
]
Until = Annotated[str | None, typer.Option(metavar="TIME", help="Up to, but not at, this time.")]
First = Annotated[
    str,
    typer.Argument(metavar="DATE", help="A day such as 2026-03-29, or a month such as 2026-03."),
]
Last = Annotated[str, typer.Option("--to", metavar="DATE", help="Through this day or month.")]
TimeZone = Annotated[str, typer.Option(metavar="NAME", help="Such as Europe/Athens.")]
TableId = Annotated[str, typer.Option("--table", metavar="ID", help="Only this table.")]


def period_ms(since: str | None, until: str | None) -> tuple[int, int]:
    """As the API takes them: 0 sets no limit."""
    since_ms, until_ms = unix_ms("--since", since), unix_ms("--until", until)
    if until_ms and until_ms < since_ms:
        raise typer.BadParameter("it is before --since", param_hint="--until")
    return since_ms, until_ms


def unix_ms(flag: str, text: str | None) -> int:
    if text is None:
        return 0
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a time {_FORM}", param_hint=flag) from None
    return max(round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000), 1)
