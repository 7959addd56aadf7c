"""Fields that staff fill in their own units, and that give the contracts' values."""

from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, date, datetime, timedelta
from typing import Any

from google.protobuf.message import Message
from wtforms import (
    BooleanField,
    Form,
    SelectChoice,
    SelectField,
    StringField,
    ValidationError,
    widgets,
)

from greekholdem.money import decimals, money
from greekholdem.runtime import fields as checks
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.web.console.forms.numbers import read_number, write_number
from greekholdem.wire.words import duration

MAX_COUNT = 2**32 - 1  # What the contracts hold. The service says more.
UNITS_MS = {"seconds": 1000, "minutes": 60_000, "hours": 3_600_000, "days": 86_400_000}


class Text(StringField):
    """`data` is what was typed. Once it is validated, `value` is what that means, or None."""

    def __init__(self, label: str, hint: str = "", required: bool = False, **options: Any) -> None:
        super().__init__(label, description=hint, **options)
        self.flags.required = required
        self.value: Any = None

    def pre_validate(self, form: Any) -> None:
        text = (self.data or "").strip()
        try:
            if not text and self.flags.required:
                raise ValueError("is required")
            self.value = self.read(text, form) if text else None
        except ValueError as error:
            raise ValidationError(f"“{self.label.text}” {error}") from None

    def read(self, text: str, form: "Fields") -> Any:
        return text

    def write(self, value: Any, form: "Fields") -> str:
        """As it would be typed."""
        return str(value)

    def say(self, value: Any, form: "Fields") -> str:
        """With its unit."""
        return self.write(value, form)


class Currency(Text):
    def read(self, text: str, form: "Fields") -> str:
        try:
            return checks.check_currency(text.upper())
        except Refusal:
            raise ValueError("must be a code such as EUR") from None


class TimeZone(Text):
    def __init__(self, **options: Any) -> None:
        super().__init__("Time zone", "Such as Europe/Athens.", True, default="UTC", **options)

    def read(self, text: str, form: "Fields") -> str:
        try:
            return checks.check_time_zone(text)
        except Refusal:
            raise ValueError("must be a name such as Europe/Athens, or UTC") from None


class Count(Text):
    places, factor, most = 0, 1, MAX_COUNT

    def read(self, text: str, form: "Fields") -> int:
        number = read_number(text, self.places) * self.factor
        if not 0 <= number <= self.most:
            raise ValueError("is too large" if number > 0 else "cannot be below 0")
        return number

    def write(self, value: int, form: "Fields") -> str:
        return write_number(value // self.factor, self.places, trim=True)

    def say(self, value: int, form: "Fields") -> str:
        return f"{value:,}"


class Chips(Count):
    most = checks.MAX_AMOUNT


class Percent(Count):
    places = 2

    def read(self, text: str, form: "Fields") -> int:
        return super().read(text.removesuffix("%"), form)

    def say(self, value: int, form: "Fields") -> str:
        return f"{value / 100:g}%"


class Duration(Count):
    """Its value is in milliseconds."""

    def __init__(
        self,
        label: str,
        unit: str,
        hint: str = "",
        within: tuple[int, int] | None = None,
        **options: Any,
    ) -> None:
        self._bounds = f"from {within[0]} to {within[1]}" if within else ""
        self._within_ms = within and [UNITS_MS[unit] * each for each in within]
        hint = f"{self._bounds.capitalize()}. {hint}" if within else hint
        super().__init__(f"{label}, in {unit}", hint, **options)
        self.places = 3 if unit == "seconds" else 2
        self.factor = UNITS_MS[unit] // 10**self.places
        self.most = MAX_COUNT if unit in ("seconds", "minutes") else checks.MAX_AMOUNT

    def read(self, text: str, form: "Fields") -> int:
        span_ms = super().read(text, form)
        if self._within_ms and not self._within_ms[0] <= span_ms <= self._within_ms[1]:
            raise ValueError(f"must be {self._bounds}")
        return span_ms

    def say(self, value: int, form: "Fields") -> str:
        return duration(value)


class Amount(Text):
    """In the units of the form's currency."""

    def __init__(self, *arguments: Any, signed: bool = False, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._signed = signed

    def read(self, text: str, form: "Fields") -> int:
        return read_amount(text, form.currency_code, self._signed)

    def write(self, value: int, form: "Fields") -> str:
        return write_number(value, decimals(form.currency_code))

    def say(self, value: int, form: "Fields") -> str:
        return money(value, form.currency_code, self._signed)


def read_amount(text: str, currency: str, signed: bool = False) -> int:
    amount = read_number(text.upper().removesuffix(currency), decimals(currency))
    if abs(amount) > checks.MAX_AMOUNT:
        raise ValueError("is too large")
    if signed and not amount:
        raise ValueError("cannot be 0")
    if amount < 0 and not signed:
        raise ValueError("cannot be below 0")
    return amount


class Choice(Text, SelectField):
    """`options` has each one's words and its value."""

    widget = widgets.Select()

    def __init__(self, label: str, options: Mapping[str, Any], hint: str = "", **more: Any) -> None:
        super().__init__(label, hint, **more)
        self.offer(options)

    def offer(self, options: Mapping[str, Any]) -> None:
        self.options, self.choices = options, [SelectChoice(words, words) for words in options]

    def read(self, text: str, form: "Fields") -> Any:
        if text not in self.options:
            raise ValueError(f"must be one of {', '.join(self.options)}")
        return self.options[text]

    def write(self, value: Any, form: "Fields") -> str:
        return next((words for words, each in self.options.items() if each == value), "")


class Paragraph(Text):
    widget = widgets.TextArea()


class Lines(Paragraph):
    """A list, with one item to a line."""

    def read(self, text: str, form: "Fields") -> list[Any]:
        items = []
        for number, line in enumerate(filter(None, map(str.strip, text.splitlines())), 1):
            try:
                items.append(self.read_line(line, form))
            except ValueError as error:
                raise ValueError(f"on line {number}: {error}") from None
        return items

    def write(self, value: Iterable[Any], form: "Fields") -> str:
        return "\n".join(self.write_line(item, form) for item in value)

    def read_line(self, line: str, form: "Fields") -> Any:
        return line

    def write_line(self, item: Any, form: "Fields") -> str:
        return str(item)


def named(what: str, read: Callable[..., int], *arguments: Any) -> int:
    """For one of several numbers on a line."""
    try:
        return read(*arguments)
    except ValueError as error:
        raise ValueError(f"{what} {error}") from None


class Switch(BooleanField):
    def __init__(self, label: str, hint: str = "", **options: Any) -> None:
        super().__init__(label, description=hint, **options)

    @property
    def value(self) -> bool:
        return bool(self.data)

    def say(self, value: bool, form: "Fields") -> str:
        return "yes" if value else "no"


class Day(Text):
    widget = widgets.DateInput()

    def read(self, text: str, form: "Fields") -> date:
        try:
            day = date.fromisoformat(text)
        except ValueError:
            raise ValueError("must be a date such as 2026-03-29") from None
        if not 1970 <= day.year < 9999:
            raise ValueError("must be in 1970 or later")
        return day


class Fields(Form):
    """A field that is named as a message's is read from it and written to it."""

    @property
    def currency_code(self) -> str:
        return str(self["currency"].data or "").strip().upper()

    def values_in(self, message: Message, prefix: str = "") -> dict[str, Any]:
        """None stands for one that is unset."""
        found = {}
        for field in message.DESCRIPTOR.fields:
            if prefix + field.name in self:
                value = getattr(message, field.name)
                is_set = message.HasField(field.name) if field.has_presence else bool(value)
                found[prefix + field.name] = value if is_set else None
        return found

    def store_in(self, message: Message, prefix: str = "", but: str = "") -> None:
        for field in message.DESCRIPTOR.fields:
            if (name := prefix + field.name) in self and name != but:
                message.ClearField(field.name)
                message.MergeFrom(type(message)(**{field.name: self.field(name).value}))

    def put(self, values: Mapping[str, Any]) -> None:
        for name in sorted(values, key="currency".__ne__):  # Amounts are written in its units.
            value = values[name]
            if isinstance(field := self.field(name), Switch):
                field.data = bool(value)
            else:
                field.data = "" if value is None else field.write(value, self)

    def in_words(self, values: Mapping[str, Any]) -> dict[str, str]:
        """By label, in the form's order."""
        return {
            str(field.label.text): "none"
            if values[field.name] is None and not isinstance(field, Switch)
            else self.field(field.name).say(values[field.name], self)
            for field in self
            if field.name in values
        }

    def field(self, name: str) -> Any:
        return self[name]


class Filters(Fields):
    """A form in a page's address. `kept` are the other parameters, which it must not lose."""

    def __init__(self, asked: Any, *kept: str, **defaults: str) -> None:
        super().__init__(data=defaults | {name: text for name, text in asked.items() if text})
        self.kept = {name: asked[name] for name in kept if name in asked}
        if not self.validate():
            raise WrongFilters(self)


class WrongFilters(Refusal):
    def __init__(self, filters: Filters) -> None:
        super().__init__(Reason.INVALID_FIELD, next(f.errors[0] for f in filters if f.errors))
        self.filters = filters


class Dates(Filters):
    since = Day("From")
    until = Day("To")

    def validate_until(self, field: Day) -> None:
        if self.since.value and field.value and field.value < self.since.value:
            raise ValidationError("“To” is before “From”")

    @property
    def period(self) -> dict[str, Any]:
        """Both days, whole and in UTC, as a request's fields."""
        since, until = self.since.value, self.until.value
        return {
            "since_ms": _start_ms(since) if since else 0,
            "until_ms": _start_ms(until + timedelta(days=1)) if until else 0,
        }

    @property
    def query(self) -> dict[str, Any]:
        return {"since": self.since.value, "until": self.until.value}


def _start_ms(day: date) -> int:
    return int(datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp()) * 1000
