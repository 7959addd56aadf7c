"""Templates, which keep cash tables open, and opening a single table."""

from collections.abc import Mapping
from typing import Any, ClassVar

from starlette.responses import Response

from greekholdem.client.play.lobby import Lobby
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import check_id
from greekholdem.v1 import lobby_pb2 as pb
from greekholdem.v1 import table_pb2
from greekholdem.v1.game_pb2 import TableConfig
from greekholdem.v1.lobby_pb2_grpc import LobbyServiceStub
from greekholdem.v1.table_pb2_grpc import TableServiceStub
from greekholdem.web.console import figures
from greekholdem.web.console.cells import Badge, Link, Moment, Row, Table, address
from greekholdem.web.console.context import StaffContext
from greekholdem.web.console.finance.periods import usual_currency
from greekholdem.web.console.forms.actions import Action, Change, Review
from greekholdem.web.console.forms.fields import Switch, Text
from greekholdem.web.console.listings import Listing, paged, whole
from greekholdem.web.console.pages import Page
from greekholdem.web.console.sheet import Sheet
from greekholdem.web.console.tables.terms import TableTerms


class OpenTable(TableTerms):
    verb, words = "open", "Open a table"
    about = "One table, which stays open until you close it. A template opens more as they fill."
    sections: ClassVar = TableTerms.sections | {"private": "Guests"}
    private = Switch("Private", "Only those whom staff invite can find it.")

    async def start(self) -> Mapping[str, Any]:
        return {"currency": await usual_currency(self.context)}

    async def review(self) -> Review:
        made = await self.preview(pb.PutTemplateRequest(config=self.config(TableConfig())))
        return Review.between(None, self.in_words(self.terms_of(made.config)))

    async def run(self) -> Response:
        request = table_pb2.OpenTableRequest(
            request_id=self.request_id, config=self.config(TableConfig())
        )
        opened = await self.context.call(
            TableServiceStub(self.context.api.tables).OpenTable, request
        )
        return self.context.go(Table(opened.table_id).href, "The table is open.")


class NewTemplate(TableTerms):
    verb, words = "new", "New template"
    about = "It keeps one table with a free seat open, and closes the spare ones."
    sections: ClassVar = TableTerms.sections | {"template_id": "Template"}
    template_id = Text("Its id", "A short name for staff, such as nl50.", required=True)

    async def start(self) -> Mapping[str, Any]:
        return {"currency": await usual_currency(self.context)}

    async def review(self) -> Review:
        made = await self.preview(self._request())
        if made.version > 1:
            raise Refusal(
                Reason.INVALID_FIELD, "template_id is another template's: change that one instead"
            )
        return Review.between(None, self.in_words(self.terms_of(made.config)))

    async def run(self) -> str:
        return await _put(self.context, self._request())

    def _request(self) -> pb.PutTemplateRequest:
        config = self.config(TableConfig())
        return pb.PutTemplateRequest(
            request_id=self.request_id, template_id=self.template_id.value, config=config
        )


class ChangeTemplate(TableTerms):
    verb, words = "change", "Change"
    about = (
        "Its tables follow from their next hand. Its currency, seats and anonymity cannot change."
    )
    sections: ClassVar = TableTerms.sections | {"new_tables_only": "Open tables"}
    new_tables_only = Switch(
        "Only for new tables", "Open ones keep their terms, and close when empty."
    )

    async def prepare(self) -> None:
        self.last = await _newest(self.context)
        self.facts = {"Template": self.last.template_id, "Version": self.last.version}

    async def start(self) -> Mapping[str, Any]:
        return self.terms_of(self.last.config)

    async def review(self) -> Review:
        made = await self.preview(self._request())
        before, after = (
            self.in_words(self.terms_of(each.config)) | {"Retired": "yes" if each.retired else "no"}
            for each in (self.last, made)
        )
        review = Review.between(before, after, [f"{warning}." for warning in made.warnings])
        whom = "new tables only" if self.new_tables_only.value else "open tables too"
        return review._replace(changes=[*review.changes, Change("It holds for", "", whom)])

    async def run(self) -> str:
        return await _put(self.context, self._request())

    def _request(self) -> pb.PutTemplateRequest:
        return pb.PutTemplateRequest(
            request_id=self.request_id,
            template_id=self.last.template_id,
            config=self.config(self.last.config),
            new_tables_only=self.new_tables_only.value,
        )


class Retire(Action):
    verb, words, danger = "retire", "Retire", True
    about = (
        "It opens no more tables, and those that it has close when they are empty. A change"
        " brings it back."
    )

    async def prepare(self) -> None:
        self.last = await _newest(self.context)
        self.facts = {"Template": self.last.template_id, "Game": figures.game(self.last.config)}

    async def run(self) -> str:
        if self.last.retired:
            return "It was retired already."
        name = self.last.template_id
        return await _put(
            self.context,
            pb.PutTemplateRequest(request_id=self.request_id, template_id=name, retired=True),
        )


async def templates(context: StaffContext) -> Response:
    def row(template: pb.Template) -> Row:
        config, name = template.config, template.template_id
        offered: list[type[Action]] = [ChangeTemplate, *[Retire] * (not template.retired)]
        return (
            Link(name, address("templates", id=name)),
            template.version,
            config.name,
            f"{figures.game(config)} · {config.seats} seats",
            f"{config.rake_bps / 100:g}%",
            [Moment(template.time_ms), f"by {template.put_by}"],
            Badge("retired") if template.retired else None,
            None if wanted else [kind.button(context, "templates", id=name) for kind in offered],
        )

    wanted = context.asked("id")
    method, request = (
        LobbyServiceStub(context.api.tables).ListTemplates,
        pb.ListTemplatesRequest(template_id=wanted),
    )
    fetch = paged(context, method, request, lambda page: map(row, page.templates))
    headings = "Template", "Version", "Tables' name", "Game", "Rake", "Saved", "State", ""
    if not wanted:
        about = "A template keeps one table with a free seat open."
        buttons = [kind.button(context, "templates") for kind in (NewTemplate, OpenTable)]
        sheet = Sheet(
            "Table templates", [Listing("Templates", headings, fetch)], about, buttons=buttons
        )
        return await sheet.show(context)
    newest, form = await _newest(context), TableTerms(context)
    form.put({"currency": newest.config.currency})
    terms = form.in_words(form.terms_of(newest.config))
    now = Listing(
        "Terms now", ("Term", "Value"), whole(terms.items()), key="terms", size=len(terms)
    )
    sheet = Sheet(f"Template {wanted}", [Listing("Versions", headings, fetch), now])
    sheet.buttons = [ChangeTemplate.button(context, "templates", id=wanted)]
    return await sheet.show(context)


async def _newest(context: StaffContext) -> pb.Template:
    lobby = Lobby(LobbyServiceStub(context.api.tables), context.caller)
    if not (
        versions := [each async for each in lobby.templates(check_id("id", context.asked("id")))]
    ):
        raise Refusal(Reason.NOT_FOUND, "no template has that id")
    return versions[-1]


async def _put(context: StaffContext, request: pb.PutTemplateRequest) -> str:
    put = (await context.call(LobbyServiceStub(context.api.tables).PutTemplate, request)).template
    return f"Version {put.version} of {put.template_id} is saved."


PAGES = [Page("/templates", templates, actions=(NewTemplate, ChangeTemplate, Retire, OpenTable))]
