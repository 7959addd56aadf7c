"""The usual page: a heading, buttons, figures and lists. Whatever cannot be had says so."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from starlette.responses import Response

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.tournament import ids
from greekholdem.web.console.cells import Cell, Link, Player, Row, Table, flattened
from greekholdem.web.console.context import PAGE_SIZE, StaffContext, or_refusal
from greekholdem.web.console.forms.fields import Filters
from greekholdem.web.console.listings import Listing, as_csv
from greekholdem.web.http.problems import status_of


class Notice(NamedTuple):
    text: str
    tone: str = "warn"

    @classmethod
    def of(cls, refusal: Refusal) -> "Notice":
        return cls(f"{refusal.message}.")


class Shown(NamedTuple):
    listing: Listing
    page: tuple[Sequence[Row], str] | Refusal


@dataclass
class Sheet:
    title: str
    listings: Sequence[Listing] = ()
    about: str = ""
    facts: Mapping[str, Cell] = field(default_factory=dict)
    figures: Mapping[str, Cell] = field(default_factory=dict)
    notices: Sequence[Notice] = ()
    buttons: Sequence[Cell] = ()
    tabs: Sequence[Link] = ()
    filters: Filters | None = None
    scope: Mapping[str, str] = field(default_factory=dict)  # besides its filters, for a CSV file
    every_ms: int = 0  # how often it is read again
    nothing: str = ""  # If set, empty lists are left out, and this stands for all of them.

    async def show(
        self,
        context: StaffContext,
        template: str = "sheet",
        status: int = 200,
        names: Mapping[str, str] | None = None,
        **values: object,
    ) -> Response:
        for listing in self.listings:
            if listing.csv and context.asked("csv") == listing.key:
                asked = {str(f.label.text): f.data for f in self.filters or () if f.data}
                name = f"{self.title} {listing.title}"
                return await as_csv(listing, name, {**self.scope, **asked})
        pages = await asyncio.gather(
            *(
                or_refusal(each.fetch(each.size or PAGE_SIZE, context.asked(each.key)))
                for each in self.listings
            )
        )
        rows = [row for page in pages if not isinstance(page, Refusal) for row in page[0]]
        for page in pages:
            if isinstance(page, Refusal) and page.reason is Reason.INVALID_FIELD:
                if not context.wants_page:
                    raise page
                status = status_of(page)
        cells = list(flattened([*self.facts.values(), *(cell for row in rows for cell in row)]))
        tables = {cell.id for cell in cells if isinstance(cell, Table)}
        listed_names, table_names = await asyncio.gather(
            context.names(cell.id for cell in cells if isinstance(cell, Player)),
            context.table_names(tables),
        )
        for table_id in filter(ids.is_tournament_table, tables):
            table_names[table_id] += f", table {ids.number_of(table_id)}"
        shown = [
            Shown(listing, page)
            for listing, page in zip(self.listings, pages, strict=True)
            if not self.nothing or isinstance(page, Refusal) or page[0]
        ]
        names = {**listed_names, **(names or {})}
        return context.page(
            template, status, sheet=self, shown=shown, names=names, tables=table_names, **values
        )
