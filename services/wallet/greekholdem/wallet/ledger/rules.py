"""The rules that depend on the books. No I/O: the store passes in the rows that it has locked.

- A currency's balances sum to zero, and only the cashier's, the house's three kinds, operators'
  positions and debts are negative. The floors under all but debts keep every other in range.
- A player who owes money has none available: whatever reaches their wallet is collected at once.
- A key has one result for ever. A posting that is refused changes no balance.
- A table's settlements are posted in order, with no gaps. Their refusals are not kept.
"""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from greekholdem.money import money
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.wallet.ledger import accounts
from greekholdem.wallet.ledger.accounts import Account, AccountKind
from greekholdem.wallet.ledger.policy import Policy
from greekholdem.wallet.ledger.postings import (
    ANY_REQUEST,
    AuditEntry,
    JackpotPayout,
    Kind,
    Posting,
    Reversal,
    Scope,
    Settlement,
    Tombstone,
    collection,
)
from greekholdem.wallet.protection.rules import LimitKind, Meter, Protection

MAX_IN_CIRCULATION = 9 * 10**18  # in one currency; just under 2**63
MAX_SEEDED = 10**15  # in one jackpot
MAX_GUARANTEED = 10**17  # all shortfalls in one currency
MAX_MARKETING = 10**16  # all rakeback and budgets in one currency
MAX_OWED_BY_OPERATOR = 2 * 10**15  # in one currency

_STAKES = frozenset({Kind.BUY_IN, Kind.CASH_OUT})
_PURCHASES = frozenset({Kind.BUY_IN, Kind.TOURNAMENT_ENTRY})
_IN_PLAY = frozenset({AccountKind.SITTING, AccountKind.TOURNAMENT})
_HOUSE_FLOORS = {
    AccountKind.JACKPOT_SEED: (MAX_SEEDED, "a jackpot's seed is at most {max}"),
    AccountKind.GUARANTEE: (MAX_GUARANTEED, "the house's guarantees cost at most {max} in all"),
    AccountKind.MARKETING: (MAX_MARKETING, "rakeback and promotions cost at most {max} in all"),
}
_OUTSIDE_FLOORS = {
    AccountKind.CASHIER: (MAX_IN_CIRCULATION, "the ledger holds at most {max}"),
    AccountKind.OPERATOR: (MAX_OWED_BY_OPERATOR, "an operator may owe the room at most {max}"),
}
_FROZEN_SCOPES = frozenset({Scope.CASHIER, Scope.TABLE})


@dataclass(slots=True)
class Holding:
    """An account and what it holds."""

    account: Account
    balance: int = 0
    version: int = 0
    id: int = 0  # until it is stored
    staked: int = 0  # a sitting's buy-ins, less its cash-out


class Entry(NamedTuple):
    holding: Holding
    version: int
    amount: int
    balance: int


@dataclass(slots=True)
class Result:
    """What is kept under a key."""

    transaction_id: int
    fingerprint: bytes
    refusal: Refusal | None = None
    entries: Sequence[Entry] = ()  # only while it is new
    collection: "Result | None" = None  # the same: what a debt then took from it


class Pending:
    """The player's operator is being asked for the money. The key has no result yet."""


Outcome: TypeAlias = Result | Refusal  # a bare refusal is one that is not kept


@dataclass
class Ledger:
    """The part of the books that some postings touch, and what they add to it."""

    holdings: dict[str, Holding]
    results: dict[tuple[Scope, str], Result]
    settled_through: dict[str, int]
    transaction_ids: Iterator[int]
    now_ms: int = 0
    policy: Policy = field(default_factory=Policy)
    unregistered: Set[str] = frozenset()  # of those to be paid, if the policy cares
    # Only for the few players who have any, or may be in debt. The others cost nothing.
    protections: dict[str, Protection] = field(default_factory=dict)
    used: dict[Meter, int] = field(default_factory=dict)
    added: list[tuple[Posting, Result, str]] = field(default_factory=list)  # and who asked

    def post(self, postings: Sequence[Posting], posted_by: str) -> list[Outcome | Pending]:
        """Decides one caller's postings, in order."""
        outcomes: list[Outcome | Pending] = []
        stopped: set[str] = set()
        for posting in postings:
            if not isinstance(posting, Settlement):
                outcome = self._transfer(posting, posted_by)
            elif posting.table_id in stopped:
                outcome = held_back()
            elif isinstance(outcome := self._settle(posting, posted_by), Refusal):
                stopped.add(posting.table_id)
            outcomes.append(outcome)
        return outcomes

    def audit_entries(self) -> Iterator[AuditEntry]:
        """For what was added. A tombstone's refusal is what staff asked for."""
        for posting, result, _ in self.added:
            if audit_entry := posting.audit_entry:
                if result.refusal and not isinstance(posting, Tombstone):
                    audit_entry = audit_entry._replace(
                        details=f"{audit_entry.details}, refused: {result.refusal.message}"
                    )
                yield audit_entry

    def _transfer(self, posting: Posting, posted_by: str) -> Outcome | Pending:
        first = self.results.get((posting.scope, posting.key))
        if first is None:
            if isinstance(posting, Tombstone):
                return self._add(posting, posted_by, posting.refusal)
            if isinstance(posting, Reversal):
                posting = posting.priced(self._balance(posting.legs[1][0]))
            refusal = self.policy.refusal_for(posting, self.unregistered) if self.policy else None
            if self.protections and not refusal:
                refusal = self._protection_refusal(posting)
            return self._add(posting, posted_by, refusal or self._balance_refusal(posting))
        if first.fingerprint in (posting.fingerprint, ANY_REQUEST):
            return first
        if posting.scope is Scope.OUTCOME:
            other = "confirmed" if posting.kind is Kind.RELEASE else "cancelled"
            return Refusal(Reason.ALREADY_DECIDED, f"this withdrawal was {other}")
        if posting.fingerprint == ANY_REQUEST:
            return first
        return reused_key()

    def _settle(self, settlement: Settlement, posted_by: str) -> Outcome:
        if first := self.results.get((settlement.scope, settlement.key)):
            if first.fingerprint == settlement.fingerprint:
                return first
            return _conflict(f"settlement {settlement.number} was posted with other content")
        due = self.settled_through[settlement.table_id] + 1
        if settlement.number != due:
            return _conflict(f"the table's next settlement is {due}, not {settlement.number}")
        if isinstance(settlement, JackpotPayout):
            settlement = settlement.priced(self._balance(settlement.legs[0][0]))
        if refusal := self._balance_refusal(settlement) or self._in_play_refusal(settlement):
            return _conflict(refusal.message)
        self.settled_through[settlement.table_id] = due
        return self._add(settlement, posted_by, None)

    def _balance(self, account: Account) -> int:
        holding = self.holdings.get(account.name)
        return holding.balance if holding else 0

    def _protection_refusal(self, posting: Posting) -> Refusal | None:
        for account, gain in posting.legs if posting.scope in _FROZEN_SCOPES else ():
            protection = self.protections.get(account.player_id)
            if gain <= 0 and protection and protection.frozen:
                return Refusal(Reason.PLAYER_BARRED, "the player's account is frozen")
        for player, kind, amount in exposures(posting):
            if protection := self.protections.get(player.owner):
                if refusal := protection.bar(self.now_ms):
                    return refusal
                for meter in protection.meters(kind, player.currency) if amount else ():
                    if refusal := protection.excess(meter, self.used[meter], amount):
                        return refusal
        return None

    def _balance_refusal(self, posting: Posting) -> Refusal | None:
        for account, amount in posting.legs:
            holding = self.holdings.get(account.name)
            balance = holding.balance if holding else 0
            currency = account.currency
            if account.kind in _OUTSIDE_FLOORS:
                most, wording = _OUTSIDE_FLOORS[account.kind]
                if balance + amount < -most:
                    return _overflow(wording, currency, most)
            elif account.kind in _HOUSE_FLOORS:
                most, wording = _HOUSE_FLOORS[account.kind]
                if balance + amount < -most:
                    return _overflow(wording, currency, most)
                if balance + amount > 0:
                    wording = "the house has put in {balance}, and cannot take back {asked}"
                    return _insufficient_funds(wording, currency, -balance, amount)
            elif holding and holding.account.currency != account.currency:
                problem = f"{account.name} is in {holding.account.currency}, not {account.currency}"
                return Refusal(Reason.CURRENCY_MISMATCH, problem)
            elif holding and account.player_id not in ("", holding.account.player_id):
                return Refusal(Reason.FORBIDDEN, f"{account.name} is another player's")
            elif balance + amount < 0 and account.kind is not AccountKind.DEBT:
                name = account.name.replace("{", "{{").replace("}", "}}")
                wording = name + " holds {balance}, and cannot pay {asked}"
                return _insufficient_funds(wording, currency, balance, -amount)
        return None

    def _in_play_refusal(self, settlement: Settlement) -> Refusal | None:
        for account, amount in settlement.legs:
            if account.kind not in _IN_PLAY:
                continue
            holding = self.holdings.get(account.name)
            if settlement.kind is Kind.HAND and holding is None:
                return _conflict(f"{account.name} has had no buy-in")
            if settlement.empties_account and holding and holding.balance + amount:
                held, paid = (money(each, account.currency) for each in (holding.balance, -amount))
                return _conflict(f"{account.name} holds {held}, not {paid}")
        return None

    def _add(self, posting: Posting, posted_by: str, refusal: Refusal | None) -> Result:
        entries = []
        for account, amount in () if refusal else posting.legs:
            if amount:
                holding = self.holdings.get(account.name)
                if holding is None:
                    holding = self.holdings[account.name] = Holding(account)
                holding.balance += amount
                holding.version += 1
                entries.append(Entry(holding, holding.version, amount, holding.balance))
        result = Result(next(self.transaction_ids), posting.fingerprint, refusal, entries)
        self.results[posting.scope, posting.key] = result
        self.added.append((posting, result, posted_by))
        if entries and posting.kind in _STAKES:
            for holding, _, amount, _ in entries:
                if holding.account.kind is AccountKind.SITTING:
                    holding.staked += amount
        if entries and self.protections:
            self._meter(posting)
            self._collect(result, posted_by)
        return result

    def _meter(self, posting: Posting, times: int = 1) -> None:
        for player, kind, amount in exposures(posting):
            if protection := self.protections.get(player.owner):
                for meter in protection.meters(kind, player.currency):
                    self.used[meter] += times * amount

    def _collect(self, result: Result, posted_by: str) -> None:
        for holding, _, gain, balance in result.entries:
            player = holding.account
            if gain > 0 and player.kind is AccountKind.PLAYER:
                owed = -self._balance(accounts.debt(player.owner, player.currency))
                if owed > 0:
                    cause = self.added[-1][1].transaction_id
                    posting = collection(cause, player, min(owed, balance))
                    result.collection = self._add(posting, posted_by, None)


def exposures(posting: Posting) -> Iterator[tuple[Account, LimitKind, int]]:
    """What a posting adds to each player's deposits or possible losses."""
    for account, gain in posting.legs:
        if account.kind is AccountKind.PLAYER:
            if posting.kind in _PURCHASES:
                yield account, LimitKind.LOSS, -gain
            elif posting.scope is Scope.CASHIER and gain > 0:
                yield account, LimitKind.DEPOSIT, gain
            elif posting.kind is Kind.PROMOTION:  # No limit counts it, but a bar refuses it.
                yield account, LimitKind.DEPOSIT, 0


def reused_key() -> Refusal:
    return Refusal(Reason.REQUEST_ID_REUSED, "this key was used for a different request")


def held_back() -> Refusal:
    return _conflict("an earlier settlement of this table was refused")


def _conflict(problem: str) -> Refusal:
    return Refusal(Reason.SETTLEMENT_CONFLICT, problem)


def _overflow(wording: str, currency: str, most: int) -> Refusal:
    return Refusal.about_money(Reason.BALANCE_OVERFLOW, wording, currency, max=most)


def _insufficient_funds(wording: str, currency: str, balance: int, asked: int) -> Refusal:
    reason = Reason.INSUFFICIENT_FUNDS
    return Refusal.about_money(reason, wording, currency, balance=balance, asked=asked)
