"""A list that is read a page at a time: one page for the screen, or all of them as CSV."""

import re
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import grpc
from starlette.responses import Response, StreamingResponse

from greekholdem.client.money.spreadsheet import csv_line
from greekholdem.runtime.fields import MAX_PAGE_SIZE
from greekholdem.web.console import figures
from greekholdem.web.console.cells import Money, Row, flattened, for_spreadsheet
from greekholdem.web.console.context import StaffContext
from greekholdem.web.http.forms import whole_number

# Takes a page's size and token. Gives its rows, and the next page's token.
Fetch: TypeAlias = Callable[[int, str], Awaitable[tuple[Sequence[Row], str]]]

_Request = TypeVar("_Request")
_Page = TypeVar("_Page")


@dataclass(frozen=True)
class Listing:
    title: str
    headings: Sequence[str]  # An empty one is for buttons.
    fetch: Fetch
    empty: str = "None."
    key: str = "page"  # the parameter that holds its page's token
    about: str = ""
    csv: bool = True
    size: int = 0  # of a page, if it is not the usual one


def paged(
    context: StaffContext,
    method: "grpc.aio.UnaryUnaryMultiCallable[_Request, _Page]",
    request: _Request,
    rows: Callable[[_Page], Iterable[Row] | Awaitable[Iterable[Row]]],
) -> Fetch:
    """For a call with `page_size`, `page_token` and `next_page_token`."""

    async def fetch(size: int, token: str) -> tuple[Sequence[Row], str]:
        asked: Any = copy(request)
        asked.page_size, asked.page_token = size, token
        page: Any = await context.call(method, asked)
        found = rows(page)
        return list(await found if isinstance(found, Awaitable) else found), page.next_page_token

    return fetch


def whole(rows: Iterable[Row] | Callable[[], Awaitable[Iterable[Row]]]) -> Fetch:
    """For rows that come all at once."""
    known = None if callable(rows) else list(rows)

    async def fetch(size: int, token: str) -> tuple[Sequence[Row], str]:
        found = list(await rows()) if callable(rows) else known or []
        start = whole_number({"page": token}, "page", 0)
        return found[start : start + size], str(start + size) if len(found) > start + size else ""

    return fetch


async def as_csv(listing: Listing, name: str, scope: Mapping[str, str]) -> Response:
    """`scope` says what the list covers, in the file's name and in columns of its own.

    A failure after the first page breaks the download, so no file is short unawares.
    """
    first, next_token = await listing.fetch(MAX_PAGE_SIZE, "")
    kept = [at for at, heading in enumerate(listing.headings) if heading]
    has_money = any(isinstance(cell, Money) for row in first for cell in flattened(row))
    headings = [*(listing.headings[at] for at in kept), *["Currency"] * has_money]
    covers = {label: text for label, text in scope.items() if label not in headings}

    def line(row: Row) -> str:
        units = (figures.unit_of(c.currency) for c in flattened(row) if isinstance(c, Money))
        cells = (for_spreadsheet(row[at]) for at in kept)
        return csv_line([*cells, *[next(units, "")] * has_money, *covers.values()])

    async def lines() -> AsyncIterator[str]:
        # Without the byte order mark, Excel misreads Greek.
        yield "\ufeff" + csv_line([*headings, *covers])
        rows, token = first, next_token
        yield "".join(map(line, rows))
        while token:
            rows, token = await listing.fetch(MAX_PAGE_SIZE, token)
            yield "".join(map(line, rows))

    told = (text for text in scope.values() if text not in name)
    return await download(lines(), f"{' '.join([name, *told])}.csv", "text/csv")


async def download(pieces: AsyncIterator[str], name: str, media_type: str) -> Response:
    """The first piece is read at once, so that a refusal is a page and not an empty file."""
    first = await anext(pieces, "")

    async def every_piece() -> AsyncIterator[str]:
        yield first
        async for piece in pieces:
            yield piece

    safe = re.sub("[^a-z0-9.]+", "-", name.lower()).strip("-")
    headers = {"Content-Disposition": f'attachment; filename="{safe}"'}
    return StreamingResponse(every_piece(), headers=headers, media_type=media_type)
