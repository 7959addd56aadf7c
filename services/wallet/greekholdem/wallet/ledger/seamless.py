"""The ledger of a room in which some operators keep their players' money. No I/O.

- A purchase first posts an intent, with a debit to send. Its own key stays free meanwhile.
- The debit has one outcome. That commit posts or refuses the purchase, so no debit both buys chips
  and is rolled back.
- Whatever reaches such a player's account leaves as a credit in the same commit, unless they are
  frozen or their operator's credits are held. That includes a debit that could buy nothing.
"""

import json
from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass, field

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.wallet.ledger import accounts, calls
from greekholdem.wallet.ledger.accounts import Account, AccountKind
from greekholdem.wallet.ledger.calls import (
    Call,
    CallOutcome,
    CallType,
    DebitOutcome,
    Ending,
    State,
    Sweep,
)
from greekholdem.wallet.ledger.operators import Operators
from greekholdem.wallet.ledger.postings import (
    ANY_REQUEST,
    Kind,
    Leg,
    Posting,
    Scope,
    Settlement,
)
from greekholdem.wallet.ledger.rules import Ledger, Outcome, Pending, Result, reused_key

_PURCHASES = frozenset({Kind.BUY_IN, Kind.TOURNAMENT_ENTRY, Kind.ADJUSTMENT})
_NAMED_CREDITS = frozenset(
    {
        Kind.CASH_OUT,
        Kind.PRIZE,
        Kind.REFUND,
        Kind.JACKPOT,
        Kind.RAKEBACK,
        Kind.PROMOTION,
        Kind.ADJUSTMENT,
    }
)
_BALANCE = "balance"  # the kind of a credit of money that waited with us


def intent_key(purchase: Posting) -> str:
    return f"{purchase.scope}:{purchase.key}"


def operators_legs(posting: Posting, operators: Operators) -> Iterator[Leg]:
    """Those on the accounts of players whose operator keeps their money."""
    for account, gain in posting.legs:
        if account.kind is AccountKind.PLAYER and operators.keep_money_of(account.owner):
            yield account, gain


def is_purchase(posting: Posting, operators: Operators) -> bool:
    return posting.kind in _PURCHASES and any(n < 0 for _, n in operators_legs(posting, operators))


@dataclass(kw_only=True)
class SeamlessLedger(Ledger):
    operators: Operators
    new_id: Callable[[], str]  # random, so that a restored ledger never gives one out again
    held: Set[str] = frozenset()  # operators
    calls: list[Call] = field(default_factory=list)
    endings: list[Ending] = field(default_factory=list)

    def _transfer(self, posting: Posting, posted_by: str) -> Outcome | Pending:
        if isinstance(posting, Sweep):
            for player, _ in operators_legs(posting, self.operators):
                self._credit(player, self._balance(player), _BALANCE, "", posted_by)
            return Result(0, ANY_REQUEST)
        if (posting.scope, posting.key) in self.results:
            return super()._transfer(posting, posted_by)
        if isinstance(posting, CallOutcome):
            return self._end_call(posting, posted_by)
        if is_purchase(posting, self.operators) and (asked := self._debit(posting, posted_by)):
            return asked
        if posting.scope is Scope.CASHIER and any(operators_legs(posting, self.operators)):
            problem = "this player's money is in their operator's wallet"
            return self._add(posting, posted_by, Refusal(Reason.MONEY_KEPT_BY_OPERATOR, problem))
        before = len(self.added)
        outcome = super()._transfer(posting, posted_by)
        self._credit_gains(before, posted_by)
        return outcome

    def _settle(self, settlement: Settlement, posted_by: str) -> Outcome:
        before = len(self.added)
        outcome = super()._settle(settlement, posted_by)
        self._credit_gains(before, posted_by)
        return outcome

    def _collect(self, result: Result, posted_by: str) -> None:
        """The operator gave a debit for its purchase alone, so no debt is collected from it."""
        if self.added[-1][0].kind is not Kind.DEBIT:
            super()._collect(result, posted_by)

    def _debit(self, purchase: Posting, posted_by: str) -> Outcome | Pending | None:
        """None for an adjustment that the money with us covers."""
        key = intent_key(purchase)
        if intent := self.results.get((Scope.DEBIT, key)):
            return Pending() if intent.fingerprint == purchase.fingerprint else reused_key()
        [(player, gain)] = operators_legs(purchase, self.operators)
        amount = -gain - (self._balance(player) if purchase.kind is Kind.ADJUSTMENT else 0)
        if amount <= 0:
            return None
        legs = [
            (accounts.position(self.operators.of(player.owner), player.currency), -amount),
            (accounts.incoming(player.owner, player.currency), amount),
        ]
        asking = Posting(Scope.DEBIT, key, Kind.DEBIT_INTENT, legs, purchase.fingerprint)
        if refusal := self._protection_refusal(purchase) or self._balance_refusal(asking):
            return self._add(purchase, posted_by, refusal)
        ledger_id = self._add(asking, posted_by, None).transaction_id
        self._meter(purchase)
        about = _kind_of_debit(purchase), purchase.key, ledger_id, calls.stored(purchase)
        self._call(self.new_id(), CallType.DEBIT, player, amount, *about)
        return Pending()

    def _end_call(self, outcome: CallOutcome, posted_by: str) -> Outcome:
        if refusal := self._balance_refusal(outcome):  # The books are damaged. It is not kept.
            return refusal
        result = self._add(outcome, posted_by, None)
        self.endings.append(outcome.ending)
        if outcome.ending.state is State.ROLLED_BACK:
            self.calls.append(outcome.call.rollback(result.transaction_id))
        if isinstance(outcome, DebitOutcome):
            self._decide_purchase(outcome, posted_by)
        return result

    def _decide_purchase(self, outcome: DebitOutcome, posted_by: str) -> None:
        purchase, call = outcome.purchase, outcome.call
        posted_by = purchase.audit_entry.staff_id if purchase.audit_entry else posted_by
        self._meter(purchase, -1)  # It has been counted since its intent.
        before = len(self.added)
        if (purchase.scope, purchase.key) not in self.results:
            if outcome.refusal:
                self._add(purchase, posted_by, outcome.refusal)
            else:
                super()._transfer(purchase, posted_by)
        bought = len(self.added) > before and not self.added[before][1].refusal
        if not (bought or outcome.refusal):
            player = accounts.player(call.player_id, call.currency)
            self._credit(player, call.amount, Kind.REFUND, purchase.key, posted_by)

    def _credit_gains(self, first: int, posted_by: str) -> None:
        """For the posting that was added at that place, if one was."""
        for posting, result, _ in self.added[first : first + 1]:
            kind = posting.kind if posting.kind in _NAMED_CREDITS else _BALANCE
            for player, gain in () if result.refusal else operators_legs(posting, self.operators):
                self._credit(player, gain, kind, posting.key, posted_by)

    def _credit(self, player: Account, most: int, kind: str, reference: str, by: str) -> None:
        amount, protection = min(most, self._balance(player)), self.protections.get(player.owner)
        waits = (protection and protection.frozen) or self.operators.of(player.owner) in self.held
        if amount <= 0 or waits or not self.operators.keep_money_of(player.owner):
            return
        legs = [(player, -amount), (accounts.outgoing(player.owner, player.currency), amount)]
        leaving = Posting(Scope.CREDIT, self.new_id(), Kind.CREDIT, legs, ANY_REQUEST)
        ledger_id = self._add(leaving, by, None).transaction_id
        self._call(leaving.key, CallType.CREDIT, player, amount, kind, reference or kind, ledger_id)

    def _call(
        self,
        transaction_id: str,
        call_type: CallType,
        player: Account,
        amount: int,
        kind: str,
        reference: str,
        ledger_id: int,
        purchase: str = "",
    ) -> None:
        operator, own_id = self.operators.split(player.owner)
        body = {
            "transaction_id": transaction_id,
            "player_id": own_id,
            "currency": player.currency,
            "amount": amount,
            "kind": kind,
            "reference": reference,
        }
        head = transaction_id, operator, call_type, player.owner, kind, json.dumps(body)
        self.calls.append(Call(*head, player.currency, amount, ledger_id, purchase))


def _kind_of_debit(purchase: Posting) -> str:
    """A sitting has the number of its first buy-in."""
    sittings = [account for account, _ in purchase.legs if account.kind is AccountKind.SITTING]
    return "top_up" if sittings and sittings[0].owner != purchase.key else purchase.kind
