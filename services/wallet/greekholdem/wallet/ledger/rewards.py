"""The postings of rakeback and promotions."""

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import check_amount, check_currency, check_id, check_pool
from greekholdem.wallet.ledger import accounts
from greekholdem.wallet.ledger.accounts import Account
from greekholdem.wallet.ledger.postings import AuditEntry, Kind, Posting, Scope, fingerprint_of


def rakeback(start_ms: int, player_id: str, currency: str, amount: int) -> Posting:
    legs = [(accounts.marketing(currency), -amount), (accounts.player(player_id, currency), amount)]
    key, kind = f"{start_ms}/{currency}/{player_id}", Kind.RAKEBACK
    return Posting(Scope.RAKEBACK, key, kind, legs, fingerprint_of(kind, legs))


def funding(key: str, promotion: str, currency: str, gain: int, logged: AuditEntry) -> Posting:
    check_amount("the size of amount", abs(gain))
    legs = [(_budget(promotion, currency), gain), (accounts.marketing(currency), -gain)]
    key, fingerprint = check_id("request_id", key), fingerprint_of(Kind.BUDGET, legs)
    return Posting(Scope.PROMOTION, key, Kind.BUDGET, legs, fingerprint, audit_entry=logged)


def grant(
    key: str, promotion: str, player_id: str, currency: str, amount: int, logged: AuditEntry
) -> Posting:
    """The budget is an account, so the rule against overdrafts keeps to it."""
    check_amount("amount", amount)
    legs = [(_budget(promotion, currency), -amount), (accounts.player(player_id, currency), amount)]
    key, fingerprint = check_id("request_id", key), fingerprint_of(Kind.PROMOTION, legs)
    return Posting(Scope.PROMOTION, key, Kind.PROMOTION, legs, fingerprint, audit_entry=logged)


def _budget(promotion: str, currency: str) -> Account:
    if not check_pool("promotion", promotion):
        raise Refusal(Reason.INVALID_FIELD, "promotion is required")
    return accounts.budget(promotion, check_currency(currency))
