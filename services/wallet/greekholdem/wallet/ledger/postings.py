"""What callers may ask the ledger to post.

A posting is made only by the functions here and in `tournaments.py`, `rewards.py` and `calls.py`,
which refuse whatever is wrong without a look at the books. So every posting is in one currency,
sums to zero, names no account twice, and touches only the kinds of account that belong to its role.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple, TypeAlias

from greekholdem.money import money
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import (
    MAX_AMOUNT,
    check_amount,
    check_currency,
    check_id,
    check_pool,
)
from greekholdem.tournament.ids import is_cash
from greekholdem.wallet.ledger import accounts
from greekholdem.wallet.ledger.accounts import Account, AccountKind

MAX_LEGS = 100
WHOLE_BPS = 10_000
MAX_NUMBER = 2**63 - 1
MAX_CACHED_ACCOUNTS = 10_000  # names that have passed their checks
ANY_REQUEST = b""  # a fingerprint that matches every other

Leg: TypeAlias = tuple[Account, int]


class Scope(StrEnum):
    """Whose a key is."""

    CASHIER = "cashier"
    TABLE = "table"
    SETTLEMENT = "settlement"
    OUTCOME = "outcome"  # of the hold or deposit that has the same key, which has only one
    ADJUSTMENT = "adjustment"
    COLLECTION = "collection"  # the ledger's own
    JACKPOT_SEED = "house"
    DEBIT = "debit"
    CREDIT = "credit"
    OPERATOR = "operator"  # the outcome of a debit or a credit, which has only one
    RAKEBACK = "rakeback"
    PROMOTION = "promotion"


class Kind(StrEnum):
    DEPOSIT = "deposit"
    WITHDRAWAL = "withdrawal"
    TRANSFER = "transfer"
    BUY_IN = "buy_in"
    HAND = "hand"
    CASH_OUT = "cash_out"
    JACKPOT = "jackpot"
    HOLD = "hold"
    RELEASE = "release"
    REVERSAL = "reversal"
    COLLECTION = "collection"
    ADJUSTMENT = "adjustment"
    JACKPOT_SEED = "seed"
    TOURNAMENT_ENTRY = "entry"
    PRIZE = "prize"
    REFUND = "refund"
    SHORTFALL = "shortfall"
    TOURNAMENT_END = "tournament_end"
    DEBIT_INTENT = "debit_intent"
    DEBIT = "debit"
    DEBIT_UNDONE = "debit_undone"
    CREDIT = "credit"
    CREDIT_DELIVERED = "credit_delivered"
    RAKEBACK = "rakeback"
    PROMOTION = "promotion"
    BUDGET = "budget"


class AuditEntry(NamedTuple):
    """A line for the staff log."""

    staff_id: str
    action: str
    target: str
    reason: str
    details: str


class Attribution(NamedTuple):
    """Who paid a hand's rake, and at what stakes."""

    stakes: str
    rake: Mapping[int, int]  # by sitting


@dataclass(slots=True)
class Posting:
    scope: Scope
    key: str
    kind: Kind
    legs: Sequence[Leg]
    fingerprint: bytes  # binds the key to the request
    # Logged when the key is taken.
    audit_entry: AuditEntry | None = field(default=None, kw_only=True)

    def log_fields(self) -> dict[str, str]:
        fields = {"scope": self.scope, "key": self.key}
        if self.scope in (Scope.TABLE, Scope.SETTLEMENT):
            fields["table_id"] = self.key.rpartition("/")[0]
        return fields


@dataclass(slots=True)
class Settlement(Posting):
    table_id: str
    number: int
    empties_account: bool = field(default=False, kw_only=True)
    attribution: Attribution | None = field(default=None, kw_only=True)


@dataclass(slots=True)
class JackpotPayout(Settlement):
    """Its legs are in basis points, until `priced` turns them into money."""

    def priced(self, jackpot_balance: int) -> Settlement:
        (jackpot, _), *winners = self.legs
        legs = [(player, jackpot_balance * bps // WHOLE_BPS) for player, bps in winners]
        legs.append((jackpot, -sum(amount for _, amount in legs)))
        return Settlement(
            self.scope, self.key, self.kind, legs, self.fingerprint, self.table_id, self.number
        )


@dataclass(slots=True)
class Reversal(Posting):
    """Its legs name the whole deposit, until `priced` puts what the player lacks on their debt."""

    def priced(self, available: int) -> Posting:
        (cashier, amount), (player, _) = self.legs
        recovered = min(amount, available)
        debt = accounts.debt(player.owner, player.currency)
        legs = [(cashier, amount), (player, -recovered), (debt, recovered - amount)]
        return Posting(
            self.scope, self.key, self.kind, legs, self.fingerprint, audit_entry=self.audit_entry
        )


@dataclass(slots=True)
class Tombstone(Posting):
    """Stores a final refusal under a key, if the key is still free. It moves no money."""

    refusal: Refusal


def deposit(key: str, player_id: str, currency: str, amount: int) -> Posting:
    return _with_cashier(key, player_id, currency, check_amount("amount", amount))


def withdrawal(key: str, player_id: str, currency: str, amount: int) -> Posting:
    return _with_cashier(key, player_id, currency, -check_amount("amount", amount))


def _with_cashier(key: str, player_id: str, currency: str, gain: int) -> Posting:
    player = accounts.player(check_id("player_id", player_id), check_currency(currency))
    return transfer(key, [(accounts.cashier(currency), -gain), (player, gain)])


@lru_cache(MAX_CACHED_ACCOUNTS)
def cashiers_account(kind: AccountKind, owner: str, currency: str) -> Account:
    """An account that a cashier names in a leg."""
    if kind is AccountKind.PLAYER:
        return accounts.player(check_id("owner", owner), check_currency(currency))
    if kind is not AccountKind.CASHIER:
        raise Refusal(Reason.FORBIDDEN, f"a cashier may not post to a {kind} account")
    if owner:
        raise Refusal(Reason.INVALID_FIELD, "owner must be empty on the cashier's account")
    return accounts.cashier(check_currency(currency))


def transfer(key: str, legs: Sequence[Leg]) -> Posting:
    """Any posting by a cashier, between accounts from `cashiers_account`."""
    check_id("request_id", key)
    if not 2 <= len(legs) <= MAX_LEGS:
        raise Refusal(Reason.INVALID_FIELD, f"legs must number from 2 to {MAX_LEGS}")
    currency = legs[0][0].currency
    to_cashier = payers = 0
    for account, amount in legs:
        if not 0 < abs(amount) <= MAX_AMOUNT:
            problem = f"a leg must gain or pay from 1 to {MAX_AMOUNT}, not {amount}"
            raise Refusal(Reason.INVALID_AMOUNT, problem)
        if account.currency != currency:
            problem = f"the legs mix {currency} and {account.currency}"
            raise Refusal(Reason.CURRENCY_MISMATCH, problem)
        if account.kind is AccountKind.CASHIER:
            to_cashier = amount
        payers += amount < 0
    _check_legs(legs)
    if to_cashier < 0 and payers == 1:
        kind = Kind.DEPOSIT
    elif to_cashier > 0 and payers == len(legs) - 1:
        kind = Kind.WITHDRAWAL
    else:
        kind = Kind.TRANSFER
    return Posting(Scope.CASHIER, key, kind, legs, fingerprint_of(kind, legs))


def hold(key: str, player_id: str, currency: str, amount: int) -> Posting:
    check_id("request_id", key)
    player = accounts.player(check_id("player_id", player_id), check_currency(currency))
    check_amount("amount", amount)
    legs = [(accounts.held(player_id, currency), amount), (player, -amount)]
    return _posting(Scope.CASHIER, key, Kind.HOLD, legs)


def confirmation(key: str, held: Account, amount: int) -> Posting:
    legs = [(held, -amount), (accounts.cashier(held.currency), amount)]
    return _posting(Scope.OUTCOME, key, Kind.WITHDRAWAL, legs)


def release(key: str, held: Account, amount: int) -> Posting:
    legs = [(held, -amount), (accounts.player(held.owner, held.currency), amount)]
    return _posting(Scope.OUTCOME, key, Kind.RELEASE, legs)


def reversal(key: str, player: Account, amount: int, audit_entry: AuditEntry) -> Reversal:
    legs = [(accounts.cashier(player.currency), amount), (player, -amount)]
    fingerprint = fingerprint_of(Kind.REVERSAL, legs)
    return Reversal(Scope.OUTCOME, key, Kind.REVERSAL, legs, fingerprint, audit_entry=audit_entry)


def blocked_deposit(key: str, audit_entry: AuditEntry) -> Tombstone:
    refusal = Refusal(Reason.DEPOSIT_REVERSED, "this deposit was reversed before it arrived")
    check_id("request_id", key)
    return Tombstone(
        Scope.CASHIER, key, Kind.DEPOSIT, (), ANY_REQUEST, refusal, audit_entry=audit_entry
    )


def collection(number: int, player: Account, amount: int) -> Posting:
    legs = [(player, -amount), (accounts.debt(player.owner, player.currency), amount)]
    return _posting(Scope.COLLECTION, str(number), Kind.COLLECTION, legs)


def adjustment(
    key: str, player_id: str, currency: str, gain: int, audit_entry: AuditEntry
) -> Posting:
    legs = [(accounts.cashier(currency), -gain), (accounts.player(player_id, currency), gain)]
    return _posting(Scope.ADJUSTMENT, key, Kind.ADJUSTMENT, legs, audit_entry)


def rejected_adjustment(key: str, audit_entry: AuditEntry) -> Tombstone:
    refusal = Refusal(Reason.ALREADY_DECIDED, "this adjustment was rejected")
    return Tombstone(
        Scope.ADJUSTMENT, key, Kind.ADJUSTMENT, (), ANY_REQUEST, refusal, audit_entry=audit_entry
    )


def seed(key: str, currency: str, pool: str, gain: int, audit_entry: AuditEntry) -> Posting:
    check_id("request_id", key)
    check_amount("the size of amount", abs(gain))
    jackpot = accounts.jackpot(check_currency(currency), check_pool("pool", pool))
    legs = [(accounts.jackpot_seed(currency, pool), -gain), (jackpot, gain)]
    return _posting(Scope.JACKPOT_SEED, key, Kind.JACKPOT_SEED, legs, audit_entry)


def buy_in(
    table_id: str, number: int, sitting: int, player_id: str, currency: str, amount: int
) -> Posting:
    key = _table_key(table_id, number, least=0)
    player = accounts.player(check_id("player_id", player_id), check_currency(currency))
    check_amount("amount", amount)
    legs = [(player, -amount), (accounts.sitting(table_id, sitting, currency, player_id), amount)]
    return Posting(Scope.TABLE, key, Kind.BUY_IN, legs, fingerprint_of(Kind.BUY_IN, legs))


def failed_buy_in(key: str, fingerprint: bytes = ANY_REQUEST) -> Tombstone:
    return Tombstone(Scope.TABLE, key, Kind.BUY_IN, (), fingerprint, could_not_post())


def could_not_post() -> Refusal:
    return Refusal(Reason.INTERNAL, "the ledger could not post this; its log says why")


# A stack can grow past MAX_AMOUNT by winning, so only the balances bound a settlement's amounts.


def hand(
    table_id: str,
    number: int,
    currency: str,
    hand: int,
    nets: Sequence[tuple[int, int]],
    rake: int,
    jackpot_drop: int = 0,
    pool: str = "",
) -> Settlement:
    """`nets` pairs each sitting with what it won."""
    key = _table_key(table_id, number, least=1)
    check_currency(currency)
    if len(nets) >= MAX_LEGS:
        raise Refusal(Reason.INVALID_FIELD, f"nets must number fewer than {MAX_LEGS}")
    for name, amount in ("rake", rake), ("jackpot_drop", jackpot_drop):
        if amount < 0:
            raise Refusal(Reason.INVALID_AMOUNT, f"{name} must not be negative, as {amount} is")
    legs = [(accounts.sitting(table_id, sitting, currency), net) for sitting, net in nets]
    if rake:  # every table shares this account, so it is not locked for nothing
        legs.append((accounts.rake(currency), rake))
    if jackpot_drop:
        legs.append((accounts.jackpot(currency, check_pool("jackpot_pool", pool)), jackpot_drop))
    _check_legs(legs)
    fingerprint = fingerprint_of(f"{Kind.HAND} {hand} {currency}", legs)
    return Settlement(Scope.SETTLEMENT, key, Kind.HAND, legs, fingerprint, table_id, number)


def cash_out(
    table_id: str,
    number: int,
    currency: str,
    sitting: int,
    player_id: str,
    amount: int,
    partial: bool = False,
) -> Settlement:
    key = _table_key(table_id, number, least=1)
    player = accounts.player(check_id("player_id", player_id), check_currency(currency))
    if amount < 0:
        raise Refusal(Reason.INVALID_AMOUNT, f"amount must not be negative, as {amount} is")
    legs = [(accounts.sitting(table_id, sitting, currency, player_id), -amount), (player, amount)]
    posted = Scope.SETTLEMENT, key, Kind.CASH_OUT, legs, fingerprint_of(Kind.CASH_OUT, legs)
    return Settlement(*posted, table_id, number, empties_account=not partial)


def jackpot_payout(
    table_id: str,
    number: int,
    currency: str,
    hand: int,
    shares: Sequence[tuple[str, int]],
    pool: str = "",
) -> JackpotPayout:
    """`shares` pairs each player with their basis points."""
    key = _table_key(table_id, number, least=1)
    total = sum(bps for _, bps in shares)
    if not 0 < len(shares) < MAX_LEGS or total > WHOLE_BPS:
        raise Refusal(Reason.INVALID_FIELD, f"shares must sum to at most {WHOLE_BPS} basis points")
    legs = [(accounts.jackpot(check_currency(currency), check_pool("pool", pool)), -total)]
    legs += [(accounts.player(check_id("player_id", who), currency), bps) for who, bps in shares]
    _check_legs(legs)
    fingerprint = fingerprint_of(f"{Kind.JACKPOT} {hand}", legs)
    return JackpotPayout(Scope.SETTLEMENT, key, Kind.JACKPOT, legs, fingerprint, table_id, number)


def _posting(
    scope: Scope, key: str, kind: Kind, legs: Sequence[Leg], audit_entry: AuditEntry | None = None
) -> Posting:
    return Posting(scope, key, kind, legs, fingerprint_of(kind, legs), audit_entry=audit_entry)


def _table_key(table_id: str, number: int, least: int) -> str:
    if not is_cash(table_id):
        raise Refusal(Reason.INVALID_FIELD, "table_id is a tournament's, whose chips are not money")
    return numbered_key(table_id, number, least)


def numbered_key(table_id: str, number: int, least: int) -> str:
    if not least <= number <= MAX_NUMBER:
        raise Refusal(Reason.INVALID_FIELD, f"number must be from {least} to {MAX_NUMBER}")
    return f"{check_id('table_id', table_id)}/{number}"


def _check_legs(legs: Sequence[Leg]) -> None:
    amounts = dict(legs)
    if len(amounts) < len(legs):
        raise Refusal(Reason.INVALID_FIELD, "two legs name the same account")
    if total := sum(amounts.values()):
        problem = f"the legs sum to {money(total, legs[0][0].currency)}, not to zero"
        raise Refusal(Reason.UNBALANCED, problem)


def fingerprint_of(purpose: str, legs: Sequence[Leg]) -> bytes:
    """Stored for ever, so its form must not change. No name holds a tab or a line break."""
    lines = sorted([f"\n{account.name}\t{amount}" for account, amount in legs])
    return blake2b("".join([purpose, *lines]).encode(), digest_size=16).digest()
