"""The rules that depend on the books. No I/O: a store hands in what it has locked.

- A currency's balances sum to zero, and only the cashier's is negative. So the floor under the
  cashier's balance is a ceiling on every other, and no settlement can overflow.
- A key has one result for ever. A posting that is refused changes no balance.
- A table's settlements are posted in order, with no gaps. Their refusals are not kept.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.wallet.accounts import Account, AccountKind
from greekholdem.wallet.postings import Abandoned, JackpotPayout, Kind, Posting, Scope, Settlement

MAX_IN_CIRCULATION = 9 * 10**18  # in one currency; just under 2**63


@dataclass(slots=True)
class Holding:
    """An account and what it holds."""

    account: Account
    balance: int = 0
    version: int = 0
    id: int = 0  # until it is stored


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


Outcome: TypeAlias = Result | Refusal  # a bare refusal is one that is not kept


@dataclass
class Ledger:
    """The part of the books that some postings touch, and what they add to it."""

    holdings: dict[str, Holding]
    results: dict[tuple[Scope, str], Result]
    settled_through: dict[str, int]
    transaction_ids: Iterator[int]
    added: list[tuple[Posting, Result, str]] = field(default_factory=list)  # and who asked

    def post(self, postings: Sequence[Posting], posted_by: str) -> list[Outcome]:
        """Decides one caller's postings, in order."""
        outcomes: list[Outcome] = []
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

    def _transfer(self, posting: Posting, posted_by: str) -> Outcome:
        first = self.results.get((posting.scope, posting.key))
        if first is None:
            return self._add(posting, posted_by, self._objection(posting))
        if first.fingerprint == posting.fingerprint:
            return first
        return Refusal(Reason.REQUEST_ID_REUSED, "this key was used for a different request")

    def _settle(self, settlement: Settlement, posted_by: str) -> Outcome:
        if first := self.results.get((settlement.scope, settlement.key)):
            if first.fingerprint == settlement.fingerprint:
                return first
            return _conflict(f"settlement {settlement.number} was posted with other content")
        due = self.settled_through[settlement.table_id] + 1
        if settlement.number != due:
            return _conflict(f"the table's next settlement is {due}, not {settlement.number}")
        if isinstance(settlement, JackpotPayout):
            jackpot = self.holdings.get(settlement.legs[0][0].name)
            settlement = settlement.priced(jackpot.balance if jackpot else 0)
        if refusal := self._objection(settlement) or self._sitting_objection(settlement):
            return _conflict(refusal.message)
        self.settled_through[settlement.table_id] = due
        return self._add(settlement, posted_by, None)

    def _objection(self, posting: Posting) -> Refusal | None:
        if isinstance(posting, Abandoned):
            return Refusal(Reason.INTERNAL, "the ledger could not post this; its log says why")
        for account, amount in posting.legs:
            holding = self.holdings.get(account.name)
            balance = holding.balance if holding else 0
            if account.kind is AccountKind.CASHIER:
                if balance + amount < -MAX_IN_CIRCULATION:
                    problem = f"the ledger holds at most {MAX_IN_CIRCULATION} {account.currency}"
                    return Refusal(Reason.BALANCE_OVERFLOW, problem)
            elif holding and holding.account.currency != account.currency:
                problem = f"{account.name} is in {holding.account.currency}, not {account.currency}"
                return Refusal(Reason.CURRENCY_MISMATCH, problem)
            elif holding and account.player_id not in ("", holding.account.player_id):
                return Refusal(Reason.FORBIDDEN, f"{account.name} is another player's")
            elif balance + amount < 0:
                problem = f"{account.name} holds {balance}, and cannot pay {-amount}"
                return Refusal(Reason.INSUFFICIENT_FUNDS, problem)
        return None

    def _sitting_objection(self, settlement: Settlement) -> Refusal | None:
        for account, amount in settlement.legs:
            if account.kind is not AccountKind.SITTING:
                continue
            holding = self.holdings.get(account.name)
            if settlement.kind is Kind.HAND and holding is None:
                return _conflict(f"{account.name} has had no buy-in")
            if settlement.kind is Kind.CASH_OUT and holding and holding.balance + amount:
                return _conflict(f"{account.name} holds {holding.balance}, not {-amount}")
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
        return result


def held_back() -> Refusal:
    return _conflict("an earlier settlement of this table was refused")


def _conflict(problem: str) -> Refusal:
    return Refusal(Reason.SETTLEMENT_CONFLICT, problem)
