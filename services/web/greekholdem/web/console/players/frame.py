"""What every page of a player has: their name, the tabs, and what bars them."""

import asyncio
import time
from collections.abc import Iterable, Iterator

from greekholdem.runtime.errors import Refusal
from greekholdem.runtime.fields import check_id
from greekholdem.v1.protection_pb2 import GetProtectionRequest, Protection
from greekholdem.v1.protection_pb2_grpc import ProtectionServiceStub
from greekholdem.v1.wallet_pb2 import Balance
from greekholdem.web.console import figures, roles
from greekholdem.web.console.cells import (
    Code,
    Link,
    Player,
    address,
)
from greekholdem.web.console.context import StaffContext, or_refusal
from greekholdem.web.console.forms.actions import Action
from greekholdem.web.console.sheet import Notice, Sheet

NO_END_MS = 2**63 - 1

_TABS = ("statement", "sittings", "hands", "tournaments", "protection", "rakeback")


def player_of(context: StaffContext) -> str:
    return check_id("id", context.asked("id"))


async def protection_of(context: StaffContext) -> Protection:
    method = ProtectionServiceStub(context.api.wallets).GetProtection
    return (
        await context.call(method, GetProtectionRequest(player_id=player_of(context)))
    ).protection


async def player_sheet(context: StaffContext) -> tuple[Sheet, Protection | None]:
    player_id = player_of(context)
    names, protection = await asyncio.gather(
        context.names([player_id]), or_refusal(protection_of(context))
    )
    kept = {"id": player_id, "since": context.asked("since"), "until": context.asked("until")}
    tabs = [Link(name.capitalize(), address("players", name, **kept)) for name in _TABS]
    sheet = Sheet(names[player_id], tabs=[Link("Overview", address("players", **kept)), *tabs])
    sheet.scope = {"Player's id": player_id}
    if isinstance(protection, Refusal):
        sheet.notices = [Notice(f"Their bars and limits are not known: {protection.message}.")]
        return sheet, None
    sheet.notices = [Notice(text, "bad") for text in bars(protection, int(time.time() * 1000))]
    return sheet, protection


def bars(protection: Protection, now_ms: int) -> Iterator[str]:
    if protection.excluded_until_ms > now_ms:
        yield f"Self-excluded {until(protection.excluded_until_ms)}."
    if protection.time_out_until_ms > now_ms:
        yield f"On a time-out {until(protection.time_out_until_ms)}."
    if protection.suspended:
        yield "Suspended: they cannot deposit or play."
    if protection.frozen:
        yield "Frozen: they cannot withdraw or buy in."


def until(end_ms: int) -> str:
    return (
        "for good"
        if end_ms == NO_END_MS
        else f"until {figures.moment(end_ms, '%Y-%m-%d %H:%M')} UTC"
    )


def most_used(balances: Iterable[Balance]) -> str:
    return max(balances, key=lambda each: each.version, default=Balance()).currency


class OnPlayer(Action):
    roles = roles.SUPPORT

    async def prepare(self) -> None:
        self.player_id = player_of(self.context)
        self.facts = {"Player": Player(self.player_id), "Id": Code(self.player_id)}

    async def usual_currency(self) -> str:
        found = await or_refusal(self.context.wallet.balances(self.player_id))
        return "" if isinstance(found, Refusal) else most_used(found)
