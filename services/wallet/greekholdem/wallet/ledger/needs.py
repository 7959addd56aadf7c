"""What a store must read and lock, so that some postings can be decided."""

from collections.abc import Callable, Container, Iterator, Sequence

from greekholdem.wallet.ledger import accounts
from greekholdem.wallet.ledger.accounts import Account
from greekholdem.wallet.ledger.calls import CallOutcome, DebitOutcome
from greekholdem.wallet.ledger.operators import Operators
from greekholdem.wallet.ledger.policy import Policy
from greekholdem.wallet.ledger.postings import Posting, Scope
from greekholdem.wallet.ledger.rules import Holding, Ledger, Result
from greekholdem.wallet.ledger.seamless import (
    SeamlessLedger,
    intent_key,
    is_purchase,
    operators_legs,
)


class Needs:
    def __init__(self, postings: Sequence[Posting], operators: Operators) -> None:
        self._postings = postings
        self._operators = operators
        # A call that was stored before its operator's wallet was switched off must still end.
        self._seamless = bool(operators.with_wallet) or any(
            isinstance(posting, CallOutcome) for posting in postings
        )

    def keys(self) -> list[str]:
        keys = [posting.key for posting in self._postings]
        for posting in self._postings if self._seamless else ():
            if isinstance(posting, DebitOutcome):
                keys.append(posting.purchase.key)
            elif is_purchase(posting, self._operators):
                keys.append(intent_key(posting))
        return keys

    def undecided(self, results: Container[tuple[Scope, str]]) -> list[Posting]:
        """A purchase that only waits for its debit is left out, so asking again locks nothing."""
        new = [each for each in self._postings if (each.scope, each.key) not in results]
        if not self._seamless:
            return new
        new = [
            each
            for each in new
            if not (
                (Scope.DEBIT, intent_key(each)) in results and is_purchase(each, self._operators)
            )
        ]
        return new + [each.purchase for each in new if isinstance(each, DebitOutcome)]

    def accounts(self, undecided: Sequence[Posting]) -> dict[str, Account]:
        touched = [account for posting in undecided for account, _ in posting.legs]
        for posting in undecided if self._seamless else ():
            for player, _ in operators_legs(posting, self._operators):
                touched.append(accounts.outgoing(player.owner, player.currency))
                if is_purchase(posting, self._operators):
                    operator = self._operators.of(player.owner)
                    touched.append(accounts.incoming(player.owner, player.currency))
                    touched.append(accounts.position(operator, player.currency))
        return {account.name: account for account in touched}

    def transactions(self, undecided: Sequence[Posting]) -> int:
        """The most that they add, but for collections of debts."""
        legs = (operators_legs(each, self._operators) for each in undecided if self._seamless)
        return len(undecided) + sum(1 for each in legs for _ in each)

    def ledger(
        self,
        holdings: dict[str, Holding],
        results: dict[tuple[Scope, str], Result],
        settled_through: dict[str, int],
        transaction_ids: Iterator[int],
        now_ms: int,
        policy: Policy,
        new_id: Callable[[], str],
    ) -> Ledger:
        books = holdings, results, settled_through, transaction_ids, now_ms, policy
        if self._seamless:
            return SeamlessLedger(*books, operators=self._operators, new_id=new_id)
        return Ledger(*books)
