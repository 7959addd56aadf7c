"""A player's limits and bars: their history, and the forms that change them."""

from collections.abc import Mapping
from typing import Any

from starlette.responses import Response
from wtforms import ValidationError

from greekholdem.money import money
from greekholdem.v1 import protection_pb2 as pb
from greekholdem.v1.protection_pb2_grpc import ProtectionServiceStub
from greekholdem.web.console import roles
from greekholdem.web.console.cells import Cell, Moment, Money, Row
from greekholdem.web.console.context import StaffContext
from greekholdem.web.console.figures import word
from greekholdem.web.console.forms.actions import Change, Reasoned, Review
from greekholdem.web.console.forms.fields import Amount, Choice, Currency, Duration, Switch
from greekholdem.web.console.listings import Listing, paged, whole
from greekholdem.web.console.players.frame import (
    OnPlayer,
    player_of,
    player_sheet,
    protection_of,
    until,
)
from greekholdem.wire.words import duration


class _Protecting(OnPlayer, Reasoned):
    async def change(self, call: str, done: str, **fields: Any) -> str:
        before = await protection_of(self.context)
        request = getattr(pb, f"{call}Request")(player_id=self.player_id, **self.signed, **fields)
        method = getattr(ProtectionServiceStub(self.context.api.wallets), call)
        after = (await self.context.call(method, request)).protection
        return (
            "Nothing changed: that, or something stricter, held already."
            if after == before
            else done
        )


class Suspend(_Protecting):
    verb, words, danger = "suspend", "Suspend", True
    about = "They finish their hand, are cashed out, and cannot deposit or play. They can withdraw."

    async def run(self) -> str:
        return await self.change("SetSuspension", "They are suspended.", suspended=True)


class Lift(_Protecting):
    verb, words = "lift", "Lift the suspension"
    about = "Any time-out or self-exclusion stands."

    async def run(self) -> str:
        return await self.change("SetSuspension", "The suspension is lifted.", suspended=False)


class Freeze(_Protecting):
    verb, words, danger, roles = "freeze", "Freeze", True, roles.SUPPORT_AND_FINANCE
    about = "No withdrawal, transfer or buy-in leaves their account. Chips at a table stay in play."

    async def run(self) -> str:
        return await self.change("SetFreeze", "Their account is frozen.", frozen=True)


class Unfreeze(_Protecting):
    verb, words, roles = "unfreeze", "Unfreeze", roles.SUPPORT_AND_FINANCE
    about = "They can withdraw and buy in again. Any suspension, time-out or self-exclusion stands."

    async def run(self) -> str:
        return await self.change("SetFreeze", "The freeze is over.", frozen=False)


class TimeOut(_Protecting):
    verb, words = "time-out", "Start a time-out"
    about = "They cannot deposit or play until it ends. Nobody can shorten it."
    duration_ms = Duration("Length", "hours", within=(1, 1008), required=True)

    async def review(self) -> Review:
        return Review([Change("Time-out", None, f"{duration(self.duration_ms.value)} from now")])

    async def run(self) -> str:
        length = self.duration_ms.value
        return await self.change("TakeTimeOut", "The time-out has begun.", duration_ms=length)


class Exclude(_Protecting):
    verb, words, danger = "exclude", "Exclude", True
    about = (
        "A self-exclusion at their request. They cannot deposit or play, and nobody can shorten it."
    )
    duration_ms = Duration("Length", "days", within=(30, 3660))
    permanent = Switch("For good", "Leave the length empty.")

    def validate_duration_ms(self, field: Duration) -> None:
        if not field.errors and bool(field.value) == self.permanent.value:
            raise ValidationError("Give either a length or “For good”")

    async def review(self) -> Review:
        length = self.duration_ms.value
        end = f"{duration(length)} from now" if length else "for good"
        return Review([Change("Self-exclusion", None, end)], ["This cannot be undone."])

    async def run(self) -> str:
        terms = {"duration_ms": self.duration_ms.value, "permanent": self.permanent.value}
        return await self.change("SelfExclude", "They are excluded.", **terms)


class SetLimit(_Protecting):
    verb, words = "limit", "Set a limit"
    about = "A new or lower limit holds at once. A higher one, or a removal, waits for 24 hours."
    kind = Choice("On", {"deposits": pb.LIMIT_KIND_DEPOSIT, "losses": pb.LIMIT_KIND_LOSS})
    period = Choice(
        "In any",
        {"day": pb.LIMIT_PERIOD_DAY, "week": pb.LIMIT_PERIOD_WEEK, "month": pb.LIMIT_PERIOD_MONTH},
    )
    currency = Currency("Currency", required=True)
    amount = Amount("Limit")
    remove = Switch("Remove this limit")

    async def start(self) -> Mapping[str, Any]:
        return {"currency": await self.usual_currency()}

    def validate_amount(self, field: Amount) -> None:
        if not field.errors and (field.value is None) != self.remove.value:
            raise ValidationError("Give either a limit or “Remove this limit”")

    async def review(self) -> Review:
        meter = self.kind.value, self.period.value, self.currency.value
        limits = (await protection_of(self.context)).limits
        old = next((x.amount for x in limits if (x.kind, x.period, x.currency) == meter), None)
        new = self.amount.value
        before, after = ("none" if n is None else money(n, meter[2]) for n in (old, new))
        looser = old is not None and (new is None or new > old)
        change = Change(f"Limit on {self.kind.data} in any {self.period.data}", before, after)
        return Review([change], ["It takes effect in 24 hours."] * looser)

    async def run(self) -> str:
        terms = {name: self.field(name).value for name in ("kind", "period", "currency", "amount")}
        return await self.change("SetLimit", "The limit is saved.", **terms)


class SetRealityCheck(_Protecting):
    verb, words = "reality-check", "Set reality checks"
    about = "They are shown how long they have played, and their result, this often."
    interval_ms = Duration("Interval", "minutes", "Empty for none.", (1, 1440))

    async def start(self) -> Mapping[str, Any]:
        return {"interval_ms": (await protection_of(self.context)).reality_check_ms or None}

    async def run(self) -> str:
        interval_ms = self.interval_ms.value
        return await self.change(
            "SetRealityCheck", "The interval is saved.", interval_ms=interval_ms
        )


ACTIONS = (Suspend, Lift, Freeze, Unfreeze, TimeOut, Exclude, SetLimit, SetRealityCheck)


def buttons(context: StaffContext, protection: pb.Protection | None) -> list[Cell]:
    known = protection or pb.Protection()
    offered = (SetLimit, SetRealityCheck, TimeOut, Exclude)
    switches = Lift if known.suspended else Suspend, Unfreeze if known.frozen else Freeze
    return [
        kind.button(context, "players", id=player_of(context)) for kind in (*offered, *switches)
    ]


def limits(protection: pb.Protection) -> Listing:
    def row(limit: pb.PlayerLimit) -> Row:
        raised = limit.HasField("next_amount")
        change = f"rises to {money(limit.next_amount, limit.currency)}" if raised else "ends"
        waiting: Cell = (
            [f"{change} at", Moment(limit.changes_at_ms)] if limit.changes_at_ms else None
        )
        amounts = (Money(each, limit.currency) for each in (limit.amount, limit.used))
        return f"{word(limit, 'kind')}, in any {word(limit, 'period')}", *amounts, waiting

    every_ms = protection.reality_check_ms
    about = f"They get a reality check every {duration(every_ms)}." if every_ms else ""
    headings, rows = ("On", "Limit", "Used", "Waiting change"), whole(map(row, protection.limits))
    return Listing("Limits", headings, rows, key="limits", about=about, csv=False)


def in_words(change: pb.ProtectionChange) -> str:
    match change.WhichOneof("change"):
        case "time_out_until_ms":
            return f"Time-out {_at_least(change.time_out_until_ms)}"
        case "excluded_until_ms":
            return f"Self-exclusion {_at_least(change.excluded_until_ms)}"
        case "suspended":
            return "Suspended" if change.suspended else "Suspension lifted"
        case "frozen":
            return "Frozen" if change.frozen else "Unfrozen"
        case "reality_check_ms" if change.reality_check_ms:
            return f"Reality checks every {duration(change.reality_check_ms)}"
        case "reality_check_ms":
            return "No reality checks"
        case "limit":
            limit = change.limit
            which = f"{word(limit, 'kind').capitalize()} limit for a {word(limit, 'period')}"
            is_set = limit.HasField("amount")
            return f"{which}: {money(limit.amount, limit.currency) if is_set else 'removed'}"
    return "A change that this console is too old to read"


def _at_least(end_ms: int) -> str:
    return until(end_ms).replace("until", "until at least")


async def history(context: StaffContext) -> Response:
    def row(past: pb.PastProtection) -> Row:
        change = past.change
        by = "the player" if change.changed_by == change.player_id else change.changed_by
        return Moment(change.time_ms), in_words(change), by, past.reason

    sheet, protection = await player_sheet(context)
    fetch = paged(
        context,
        ProtectionServiceStub(context.api.wallets).ListProtectionHistory,
        pb.ListProtectionHistoryRequest(player_id=player_of(context)),
        lambda page: map(row, page.changes),
    )
    about = (
        "What was asked. A bar never shortens an earlier one, and a higher limit or a removal"
        " waits 24 hours."
    )
    past = Listing("History", ("When", "Change", "By", "Reason"), fetch, about=about)
    sheet.listings = [limits(protection), past] if protection else [past]
    sheet.buttons = buttons(context, protection)
    return await sheet.show(context)
