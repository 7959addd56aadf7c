"""Templates that open tournaments by themselves: on a schedule, or one sit-and-go after another."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar

from starlette.responses import Response
from wtforms import ValidationError

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.v1 import tournament_pb2 as pb
from greekholdem.v1.tournament_pb2_grpc import TournamentServiceStub
from greekholdem.web.console.cells import (
    Badge,
    Money,
    Row,
)
from greekholdem.web.console.context import StaffContext
from greekholdem.web.console.finance.periods import usual_currency
from greekholdem.web.console.forms.actions import Action, Review
from greekholdem.web.console.forms.fields import Duration, Fields, Text, TimeZone
from greekholdem.web.console.listings import Listing, whole
from greekholdem.web.console.pages import Page
from greekholdem.web.console.sheet import Sheet
from greekholdem.web.console.tournaments.terms import TournamentTerms, costs

_WEEKDAYS = "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"


class _Times(Text):
    def read(self, text: str, form: Fields) -> list[str]:
        return [each.zfill(5) for each in re.findall(r"[^\s,;]+", text)]

    def write(self, value: Any, form: Fields) -> str:
        return " ".join(value)


class _Weekdays(Text):
    def read(self, text: str, form: Fields) -> list[int]:
        days = []
        for each in re.findall(r"[^\s,;]+", text.title()):
            fitting = [at for at, day in enumerate(_WEEKDAYS, 1) if day.startswith(each)]
            if len(fitting) != 1:
                raise ValueError("must be names of days, such as Sat Sun")
            days += fitting
        return days

    def write(self, value: Any, form: Fields) -> str:
        return " ".join(_WEEKDAYS[day - 1][:3] for day in value)


class _Template(TournamentTerms):
    sections: ClassVar = TournamentTerms.sections | {"times": "Schedule", "template_id": "Template"}
    times = _Times("Times of day", "Such as 18:00 20:30. With none, it keeps one sit-and-go open.")
    weekdays = _Weekdays("Days", "Such as Sat Sun. With none, every day.")
    time_zone = TimeZone()
    registration_ms = Duration("Registration opens", "hours", "Before each start. By default 24.")
    last = pb.TournamentTemplate()

    def validate_weekdays(self, field: _Weekdays) -> None:
        if field.value and not self.times.value:
            raise ValidationError("“Days” needs “Times of day”")

    def terms_of(self, template: pb.TournamentTemplate) -> dict[str, Any]:
        schedule = (
            self.values_in(template.schedule) if template.HasField("schedule") else {"times": None}
        )
        terms = self.values_in(template.config) | schedule
        terms.pop("template_id", None)
        return terms

    def wanted(self) -> pb.TournamentTemplate:
        name = self.last.template_id or self.field("template_id").value
        template = pb.TournamentTemplate(template_id=name, config=self.config(self.last.config))
        if self.times.value:
            self.store_in(template.schedule)
        return template

    async def review(self) -> Review:
        made = await self.preview(self.wanted())
        before, after = (
            self.in_words(self.terms_of(each)) | {"Retired": "yes" if each.retired else "no"}
            for each in (self.last, made)
        )
        notes = list(costs(made.config, made.HasField("schedule")))
        return Review.between(before if self.last.template_id else None, after, notes)

    async def run(self) -> str:
        return await _put(self, self.wanted())


class NewTemplate(_Template):
    verb, words = "new", "New template"
    about = "It opens its tournaments by itself."
    template_id = Text("Its id", "A short name for staff, such as sunday.", required=True)

    async def start(self) -> Mapping[str, Any]:
        return {"currency": await usual_currency(self.context)}

    async def review(self) -> Review:
        if self.template_id.value in await _templates(self.context):
            raise Refusal(
                Reason.INVALID_FIELD, "template_id is another template's: change that one instead"
            )
        return await super().review()


class ChangeTemplate(_Template):
    verb, words = "change", "Change"
    about = "A tournament that is open already keeps its terms."

    async def prepare(self) -> None:
        self.last = await _asked_for(self.context)
        self.facts = {"Template": self.last.template_id}

    async def start(self) -> Mapping[str, Any]:
        return self.terms_of(self.last)


class Retire(Action):
    verb, words, danger = "retire", "Retire", True
    about = "It opens no more tournaments. Those that are open go on. A change brings it back."

    async def prepare(self) -> None:
        self.last = await _asked_for(self.context)
        self.facts = {"Template": self.last.template_id}

    async def run(self) -> str:
        return await _put(
            self, pb.TournamentTemplate(template_id=self.last.template_id, retired=True)
        )


async def templates(context: StaffContext) -> Response:
    def row(template: pb.TournamentTemplate) -> Row:
        config, schedule, name = template.config, template.schedule, template.template_id
        days = " ".join(_WEEKDAYS[day - 1][:3] for day in schedule.weekdays) or "every day"
        when = (
            f"{days} at {', '.join(schedule.times)}, {schedule.time_zone}"
            if schedule.times
            else "when full"
        )
        offered: list[type[Action]] = [ChangeTemplate, *[Retire] * (not template.retired)]
        return (
            name,
            config.name,
            when,
            *(
                Money(amount, config.currency)
                for amount in (config.buy_in, config.fee, config.guarantee)
            ),
            Badge("retired") if template.retired else None,
            [kind.button(context, "tournament-templates", id=name) for kind in offered],
        )

    async def rows() -> list[Row]:
        return list(map(row, (await _templates(context)).values()))

    headings = "Template", "Name", "Starts", "Buy-in", "Fee", "Guarantee", "State", ""
    about = "A template repeats a schedule, or keeps one sit-and-go open."
    sheet = Sheet("Tournament templates", [Listing("Templates", headings, whole(rows))], about)
    sheet.buttons = [NewTemplate.button(context, "tournament-templates")]
    return await sheet.show(context)


async def _templates(context: StaffContext) -> dict[str, pb.TournamentTemplate]:
    method = TournamentServiceStub(context.api.tables).ListTournamentTemplates
    found = await context.call(method, pb.ListTournamentTemplatesRequest())
    return {each.template_id: each for each in found.templates}


async def _asked_for(context: StaffContext) -> pb.TournamentTemplate:
    if not (found := (await _templates(context)).get(context.asked("id"))):
        raise Refusal(Reason.NOT_FOUND, "no tournament template has that id")
    return found


async def _put(form: Action, template: pb.TournamentTemplate) -> str:
    request = pb.PutTournamentTemplateRequest(request_id=form.request_id, template=template)
    await form.context.call(
        TournamentServiceStub(form.context.api.tables).PutTournamentTemplate, request
    )
    return f"{template.template_id} is {'retired' if template.retired else 'saved'}."


PAGES = [Page("/tournament-templates", templates, actions=(NewTemplate, ChangeTemplate, Retire))]
