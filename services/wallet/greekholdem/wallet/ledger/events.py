"""What operators are told by webhook."""

import json
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from greekholdem.wallet.ledger.accounts import AccountKind
from greekholdem.wallet.ledger.calls import Call, CallType
from greekholdem.wallet.ledger.operators import Operators
from greekholdem.wallet.ledger.postings import Kind, Settlement
from greekholdem.wallet.ledger.rules import Ledger
from greekholdem.wallet.protection import changes
from greekholdem.wallet.protection.changes import ChangeRequest
from greekholdem.wallet.protection.rules import NO_END, Meter, Protection

_EPOCH = datetime.fromtimestamp(0, UTC)


class Event(NamedTuple):
    type: str
    player_id: str  # empty for one that is the house's alone
    at_ms: int
    data: Mapping[str, object]

    def webhook(self, webhook_id: str, operators: Operators) -> Call | None:
        """For the player's own operator, if that takes webhooks."""
        operator, own_id = operators.split(self.player_id)
        if operator not in operators.with_webhooks:
            return None
        data = {"player_id": own_id or None, **self.data}
        body = json.dumps({"type": self.type, "timestamp": _time(self.at_ms), "data": data})
        return Call(webhook_id, operator, CallType.WEBHOOK, self.player_id, self.type, body)


def of_postings(ledger: Ledger) -> Iterator[Event]:
    for posting, _, _ in ledger.added:
        if not isinstance(posting, Settlement):
            continue
        if posting.kind is Kind.CASH_OUT and posting.empties_account:
            (sitting, _), (player, amount) = posting.legs
            holding = ledger.holdings.get(sitting.name)
            data = _paid(posting, player.currency, amount)
            data |= {"sitting": sitting.owner, "net": -holding.staked if holding else 0}
            yield Event("sitting.ended", player.owner, ledger.now_ms, data)
        for winner, amount in posting.legs if posting.kind is Kind.JACKPOT else ():
            if winner.kind is AccountKind.PLAYER and amount:
                data = _paid(posting, winner.currency, amount)
                yield Event("jackpot.won", winner.owner, ledger.now_ms, data)


def _paid(posting: Settlement, currency: str, amount: int) -> dict[str, object]:
    where = {"table_id": posting.table_id, "reference": posting.key}
    return {**where, "currency": currency, "amount": amount}


def of_change(request: ChangeRequest, new: Protection, at_ms: int) -> Event:
    """It gives what now holds, which can be stricter than what was asked."""
    data: dict[str, object]
    match request.change:
        case changes.Exclusion():
            name, data = "excluded", {"until": _time(new.excluded_until_ms)}
        case changes.TimeOut():
            name, data = "timed_out", {"until": _time(new.time_out_until_ms)}
        case changes.Suspension():
            name, data = "suspended", {"suspended": new.suspended}
        case changes.Freeze():
            name, data = "frozen", {"frozen": new.frozen}
        case changes.RealityCheck():
            name, data = "reality_check_changed", {"interval_ms": new.reality_check_ms}
        case changes.NewLimit(kind, currency, period):
            limit = new.limits.get(Meter(new.player_id, currency, kind, period))
            name, data = "limit_changed", {"kind": kind, "period": period, "currency": currency}
            data["amount"] = limit and limit.amount
            data["next_amount"] = limit and limit.next_amount
            data["changes_at"] = _time(limit.changes_at_ms) if limit else None
    by = "player" if request.caller == request.player_id else "staff"
    return Event(f"player.{name}", request.player_id, at_ms, data | {"changed_by": by})


def _time(at_ms: int) -> str | None:
    if at_ms in (0, NO_END):
        return None
    moment = _EPOCH + timedelta(milliseconds=at_ms)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
