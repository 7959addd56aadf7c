"""Protections and changes to them, to and from `protection.proto`."""

import re
from datetime import UTC, datetime

from greekholdem.money import money
from greekholdem.runtime import fields
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.v1 import protection_pb2 as pb
from greekholdem.wallet.ledger.postings import MAX_NUMBER
from greekholdem.wallet.protection import changes, rules
from greekholdem.wallet.protection.changes import Change, ChangeRequest
from greekholdem.wallet.protection.replay import PastChange
from greekholdem.wallet.protection.rules import LimitKind, Period, check_span
from greekholdem.wallet.store.protection_feed import FeedEntry, HistoryEntry
from greekholdem.wallet.store.protections import ProtectionStatus
from greekholdem.wire.words import duration

_KINDS = {pb.LimitKind.Value(f"LIMIT_KIND_{kind.name}"): kind for kind in LimitKind}
_PERIODS = {pb.LimitPeriod.Value(f"LIMIT_PERIOD_{period.name}"): period for period in Period}
LAST_TIME_MS = int(datetime(9000, 1, 1, tzinfo=UTC).timestamp()) * 1000


def read_time_out(span_ms: int) -> changes.TimeOut:
    return changes.TimeOut(check_span("a time-out", span_ms, rules.TIME_OUT_RANGE_MS))


def read_exclusion(span_ms: int, permanent: bool) -> changes.Exclusion:
    if not permanent:
        check_span("a self-exclusion", span_ms, rules.EXCLUSION_RANGE_MS)
    elif span_ms:
        raise Refusal(Reason.INVALID_FIELD, "give duration_ms or permanent, not both")
    return changes.Exclusion(span_ms)


def read_reality_check(interval_ms: int) -> changes.RealityCheck:
    if interval_ms:
        check_span("the interval", interval_ms, rules.REALITY_CHECK_RANGE_MS)
    return changes.RealityCheck(interval_ms)


def read_limit(message: pb.SetLimitRequest | pb.LimitChange) -> changes.NewLimit:
    if message.kind not in _KINDS:
        raise Refusal(Reason.INVALID_FIELD, "kind must be deposit or loss")
    if message.period not in _PERIODS:
        raise Refusal(Reason.INVALID_FIELD, "period must be a day, a week or a month")
    currency, amount = fields.check_currency(message.currency), None
    if message.HasField("amount"):
        amount = fields.check_amount("amount", message.amount, least=0)
    return changes.NewLimit(_KINDS[message.kind], currency, _PERIODS[message.period], amount)


def read_past_change(message: pb.ProtectionChange) -> PastChange:
    if not 0 < message.time_ms < LAST_TIME_MS:
        raise Refusal(Reason.INVALID_FIELD, "time_ms must be a time in Unix milliseconds")
    request = ChangeRequest(
        fields.check_id("changed_by", message.changed_by),
        fields.check_id("request_id", message.request_id),
        fields.check_id("player_id", message.player_id),
        _read_change(message),
    )
    return PastChange(request, message.time_ms)


def _read_change(message: pb.ProtectionChange) -> Change:
    match message.WhichOneof("change"):
        case "time_out_until_ms":
            return read_time_out(message.time_out_until_ms - message.time_ms)
        case "excluded_until_ms":
            for_life = message.excluded_until_ms == rules.NO_END
            span_ms = 0 if for_life else message.excluded_until_ms - message.time_ms
            return read_exclusion(span_ms, for_life)
        case "suspended":
            return changes.Suspension(message.suspended)
        case "frozen":
            return changes.Freeze(message.frozen)
        case "reality_check_ms":
            return read_reality_check(message.reality_check_ms)
        case "limit":
            return read_limit(message.limit)
    raise Refusal(Reason.INVALID_FIELD, "it has no change of a kind that this wallet knows")


def write_entry(entry: FeedEntry) -> pb.ProtectionChange:
    request, at_ms = entry.past
    message = pb.ProtectionChange(
        position=entry.position,
        previous_position=entry.previous_position,
        next_position=entry.next_position,
        time_ms=at_ms,
        player_id=request.player_id,
        changed_by=request.caller,
        request_id=request.request_id,
        replayed_by=entry.replayed_by,
        signature=entry.signature,
    )
    match change := request.change:
        case changes.TimeOut():
            message.time_out_until_ms = change.until_ms(at_ms)
        case changes.Exclusion():
            message.excluded_until_ms = change.until_ms(at_ms)
        case changes.Suspension():
            message.suspended = change.suspended
        case changes.Freeze():
            message.frozen = change.frozen
        case changes.RealityCheck():
            message.reality_check_ms = change.interval_ms
        case changes.NewLimit():
            limit = pb.LimitChange(
                kind=pb.LimitKind.Value(f"LIMIT_KIND_{change.kind.name}"),
                period=pb.LimitPeriod.Value(f"LIMIT_PERIOD_{change.period.name}"),
                currency=change.currency,
                amount=change.amount,
            )
            message.limit.CopyFrom(limit)
    return message


def write_past(entry: HistoryEntry, for_staff: bool) -> pb.PastProtection:
    change = write_entry(FeedEntry(entry.position, 0, 0, entry.replayed_by, entry.past, b""))
    if for_staff:
        return pb.PastProtection(change=change, reason=entry.reason)
    change.replayed_by = ""
    if change.changed_by != change.player_id:
        change.changed_by = change.request_id = ""
    return pb.PastProtection(change=change)


def write_protection(status: ProtectionStatus) -> pb.Protection:
    found, barred, used = status
    message = pb.Protection(
        player_id=found.player_id,
        barred=barred,
        time_out_until_ms=found.time_out_until_ms,
        excluded_until_ms=found.excluded_until_ms,
        suspended=found.suspended,
        frozen=found.frozen,
        reality_check_ms=found.reality_check_ms,
    )
    for meter, limit in sorted(found.limits.items()):
        message.limits.add(
            kind=f"LIMIT_KIND_{meter.kind.name}",
            period=f"LIMIT_PERIOD_{meter.period.name}",
            currency=meter.currency,
            used=min(used[meter], MAX_NUMBER),
            **limit._asdict(),
        )
    return message


def in_words(change: Change) -> str:
    """For the staff log, where amounts and durations are in people's units."""
    if isinstance(change, changes.NewLimit) and change.amount is not None:
        return f"{change.kind} limit of {money(change.amount, change.currency)} a {change.period}"
    return re.sub("([0-9]+) ms", lambda span: duration(int(span[1])), change.details)


def past_in_words(past: PastChange) -> str:
    request, time = past.request, datetime.fromtimestamp(past.at_ms // 1000, UTC)
    asked = f"{request.change.action} by {request.caller} at {time:%Y-%m-%dT%H:%M:%SZ}"
    return f"{asked}: {in_words(request.change)}"
