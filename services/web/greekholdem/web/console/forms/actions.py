"""A change that staff make: its form, its review, and what is said when it is refused.

A form that is refused comes back as it was typed. Its request id was made with the page, so
sending it twice acts once. One with a review acts only when the changes that it would make are
those that were shown.
"""

import hashlib
import re
import secrets
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import Response

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.web.console.cells import Button, Cell, address
from greekholdem.web.console.context import StaffContext
from greekholdem.web.console.forms.fields import Fields, Text
from greekholdem.web.console.roles import ADMINS, Roles
from greekholdem.web.console.sheet import Sheet
from greekholdem.web.http.forms import read_form, whole_number
from greekholdem.web.http.problems import status_of

MAX_UPLOAD_BYTES = 32 * 2**20

_RANGE = re.compile(r"(?<=must be from )(\d+) to (\d+)(?:, not -?\d+)?")
_IN_DOUBT = "It may have been done. Send this form again to be sure: it acts only once."
_NOT_SENT = "Nothing was done. Send this form again in a moment."
_REUSED = "this form has been sent before, with other values"


class Change(NamedTuple):
    label: str
    before: str | None  # None if there was no such thing
    after: str


class Review(NamedTuple):
    changes: Sequence[Change]
    notes: Sequence[str] = ()  # These may differ from one moment to the next.

    @classmethod
    def between(
        cls, before: Mapping[str, str] | None, after: Mapping[str, str], notes: Sequence[str] = ()
    ) -> "Review":
        old = {label: None if before is None else before.get(label, "none") for label in after}
        changes = [
            Change(label, old[label], new) for label, new in after.items() if old[label] != new
        ]
        if not changes:
            raise Refusal(Reason.INVALID_FIELD, "nothing would change")
        return cls(changes, notes)

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(self.changes).encode()).hexdigest()


class Action(Fields):
    verb: ClassVar[str]
    words: ClassVar[str]  # on its button
    about: ClassVar[str] = ""
    roles: ClassVar[Roles] = ADMINS
    danger: ClassVar[bool] = False
    sections: ClassVar[Mapping[str, str]] = {}  # a heading, by the field that it comes before

    def __init__(self, context: StaffContext, posted: FormData | None = None) -> None:
        super().__init__(posted)
        self.context, self.posted = context, posted
        self.request_id = (
            secrets.token_hex(16) if posted is None else str(posted.get("request_id", ""))
        )
        self.in_doubt = posted is not None and bool(posted.get("in_doubt"))  # of an earlier try
        self.facts: dict[str, Cell] = {}  # what it acts on

    @classmethod
    def button(cls, context: StaffContext, *path: object, **query: object) -> Button | None:
        """For those who may press it. It leads back to the page that it is on."""
        href = address(*path, **query, do=cls.verb, back=context.here)
        return Button(cls.words, href, cls.danger) if context.may(cls.roles) else None

    async def prepare(self) -> None:
        """Reads what it acts on."""

    async def start(self) -> Mapping[str, Any]:
        """The values that a new form has."""
        return {}

    async def review(self) -> Review | None:
        return None

    async def run(self) -> str | Response:
        """Says what was done."""
        raise NotImplementedError

    @property
    def back(self) -> str:
        context = self.context
        given = context.asked("back")
        return given if re.fullmatch("/console/[ -~]*", given) else self.home

    @property
    def home(self) -> str:
        return address(*self.context.request.url.path.split("/")[2:], id=self.context.asked("id"))

    async def serve(self) -> Response:
        self.context.session.caller.require(self.roles, f"“{self.words}”")
        if self.posted is None:
            await self.prepare()
            self.put(await self.start())
            return await self.show()
        try:
            await self.prepare()
            if not self.validate():
                return await self.show(400)
            review = await self.review()
            if review and self.posted.get("reviewed") != review.digest:
                return await self.show(review=review)
            done = await self._send()
        except Refusal as refusal:
            return await self.show(status_of(refusal), problem=self.explain(refusal))
        return done if isinstance(done, Response) else self.context.go(self.back, done)

    async def _send(self) -> str | Response:
        try:
            return await self.run()
        except Refusal as refusal:
            if refusal.reason in (Reason.UNAVAILABLE, Reason.INTERNAL):
                self.in_doubt = True
            # The old id would get this refusal again. But while a try is in doubt, only that id
            # keeps it from acting twice.
            elif not self.in_doubt or refusal.reason is Reason.REQUEST_ID_REUSED:
                self.request_id, self.in_doubt = secrets.token_hex(16), False
            raise

    def explain(self, refusal: Refusal) -> str:
        """Puts it at the field that it names, in the form's words. Gives it if it names none."""
        if refusal.reason in (Reason.UNAVAILABLE, Reason.INTERNAL):
            return f"{refusal.message}. {_IN_DOUBT if self.in_doubt else _NOT_SENT}"
        if refusal.reason is Reason.REQUEST_ID_REUSED:
            return f"{_REUSED}. Look at the result before you send it again."
        message = re.sub(r"(?<=[a-z])\.(?=[a-z])", "_", refusal.message)
        about_field = refusal.reason in (Reason.INVALID_FIELD, Reason.INVALID_AMOUNT)
        names = re.findall(r"[a-z_]+", message) if about_field else []
        if not (field := next(filter(None, map(self.field_named, names)), None)):
            return f"{refusal.message}."

        def label(name: re.Match[str]) -> str:
            return f"“{self[name[0]].label.text}”" if name[0] in self else name[0].replace("_", " ")

        def bounds(found: re.Match[str]) -> str:
            return " to ".join(field.say(int(number), self) for number in found.groups())

        if names[0] == field.name:
            message = _RANGE.sub(bounds, message)
        field.errors = [re.sub(r"^[a-z_]+|\b[a-z]+(?:_[a-z]+)+", label, message)]
        return ""

    def field_named(self, name: str) -> Any:
        return self[name] if name in self else None  # noqa: SIM401

    async def show(
        self, status: int = 200, review: Review | None = None, problem: str = ""
    ) -> Response:
        sheet = Sheet(self.words, about=self.about, facts=self.facts)
        reviews = type(self).review is not Action.review
        return await sheet.show(
            self.context,
            "action",
            status,
            form=self,
            review=review,
            reviews=reviews,
            problem=problem,
        )


class Reasoned(Action):
    reason = Text("Reason", "For the staff log.", required=True, render_kw={"maxlength": 500})

    @property
    def signed(self) -> dict[str, Any]:
        """The fields that most such requests have."""
        return {"request_id": self.request_id, "reason": self.reason.value}


async def read_posted(request: Request) -> FormData:
    if not request.headers.get("content-type", "").startswith("multipart/"):
        return FormData(await read_form(request))
    if whole_number(request.headers, "content-length") > MAX_UPLOAD_BYTES:
        raise Refusal(Reason.INVALID_FIELD, f"a file has at most {MAX_UPLOAD_BYTES >> 20} MiB")
    return await request.form(max_files=1, max_fields=20)
