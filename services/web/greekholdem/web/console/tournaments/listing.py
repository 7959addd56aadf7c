"""The list of tournaments, and the form for a new one."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

from starlette.responses import Response
from wtforms import widgets

from greekholdem.v1 import tournament_pb2 as pb
from greekholdem.v1.tournament_pb2_grpc import TournamentServiceStub
from greekholdem.v1.tournament_terms_pb2 import TournamentConfig
from greekholdem.web.console import figures
from greekholdem.web.console.cells import Badge, Button, Link, Money, Row, Table, address
from greekholdem.web.console.context import StaffContext
from greekholdem.web.console.finance.periods import usual_currency
from greekholdem.web.console.forms.actions import Review
from greekholdem.web.console.forms.fields import Fields, Text, TimeZone
from greekholdem.web.console.listings import Listing, paged
from greekholdem.web.console.pages import Page
from greekholdem.web.console.sheet import Sheet
from greekholdem.web.console.tournaments.terms import TournamentTerms, costs


class _Start(Text):
    widget = widgets.DateTimeLocalInput()

    def read(self, text: str, form: Fields) -> int:
        zone = ZoneInfo(form.field("time_zone").value or "UTC")
        try:
            start = datetime.strptime(text, "%Y-%m-%dT%H:%M").replace(tzinfo=zone)
        except ValueError:
            raise ValueError("must be a date and a time") from None
        if start.utcoffset() != start.replace(fold=1).utcoffset():
            raise ValueError("comes twice or never in that zone, for its clocks change then")
        return max(1, int(start.timestamp()) * 1000)  # 0 would make it a sit-and-go.

    def say(self, value: int, form: Fields) -> str:
        zone = form.field("time_zone").value
        local = datetime.fromtimestamp(value // 1000, ZoneInfo(zone))
        return f"{local:%A %Y-%m-%d %H:%M} in {zone}"


class Create(TournamentTerms):
    verb, words = "create", "New tournament"
    about = "It opens for registration at once, and its terms cannot be changed afterwards."
    sections: ClassVar = TournamentTerms.sections | {"time_zone": "Start"}
    time_zone = TimeZone()
    starts_at = _Start("Start", "With none, it starts when it is full.")

    async def start(self) -> Mapping[str, Any]:
        return {"currency": await usual_currency(self.context)}

    def wanted(self) -> TournamentConfig:
        return self.config(TournamentConfig(starts_at_ms=self.starts_at.value))

    async def review(self) -> Review:
        made = (await self.preview(pb.TournamentTemplate(config=self.wanted()))).config
        terms = self.in_words(self.values_in(made) | {"starts_at": made.starts_at_ms or None})
        terms["Start"] = terms["Start"] if made.starts_at_ms else "when it is full"
        return Review.between(None, terms, list(costs(made, bool(made.starts_at_ms))))

    async def run(self) -> Response:
        request = pb.CreateTournamentRequest(request_id=self.request_id, config=self.wanted())
        made = await self.context.call(
            TournamentServiceStub(self.context.api.tables).CreateTournament, request
        )
        return self.context.go(
            Table(made.tournament.tournament_id).href, "It is open for registration."
        )


async def tournaments(context: StaffContext) -> Response:
    def row(each: pb.Tournament) -> Row:
        config, progress = each.config, each.progress
        return (
            Link(config.name or each.tournament_id, Table(each.tournament_id).href),
            Badge(figures.stage(progress), "muted" if progress.ended_at_ms else "good"),
            figures.start(each),
            Money(config.buy_in, config.currency),
            Money(config.fee, config.currency),
            f"{progress.entries:,} of {config.max_entrants:,}",
            Money(progress.prize_pool, config.currency),
        )

    ended = bool(context.asked("all"))
    method = TournamentServiceStub(context.api.tables).ListTournaments
    request = pb.ListTournamentsRequest(include_ended=ended)
    fetch = paged(context, method, request, lambda page: map(row, page.tournaments))
    headings = "Name", "Stage", "Start", "Buy-in", "Fee", "Entries", "Prize pool"
    listing = Listing("All" if ended else "Not over", headings, fetch)
    other = Button(
        f"{'Hide' if ended else 'Show'} those that are over",
        address("tournaments", all=int(not ended)),
    )
    sheet = Sheet(
        "Tournaments",
        [listing],
        buttons=[Create.button(context, "tournaments"), other],
        every_ms=3000,
    )
    return await sheet.show(context)


PAGES = [Page("/tournaments", tournaments, actions=(Create,))]
