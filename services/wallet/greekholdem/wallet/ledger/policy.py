"""The operator's guards against a mistyped currency, amount or player. No I/O.

They judge only money on its way in, so that whatever is in the ledger can always be taken out.
"""

from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, field

from greekholdem.runtime.config.currencies import ANY_OTHER
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import check_currency_taken
from greekholdem.wallet.ledger.accounts import AccountKind
from greekholdem.wallet.ledger.postings import Leg, Posting, Scope

_PAYING_IN = frozenset({Scope.CASHIER, Scope.ADJUSTMENT, Scope.JACKPOT_SEED, Scope.PROMOTION})
_PAID_INTO = frozenset({AccountKind.PLAYER, AccountKind.JACKPOT, AccountKind.BUDGET})


@dataclass(frozen=True)
class Policy:
    currencies: Set[str] | None = None
    max_deposits: Mapping[str, int] = field(default_factory=dict)
    registered_only: bool = False

    def __bool__(self) -> bool:
        return self.currencies is not None or bool(self.max_deposits) or self.registered_only

    def refusal_for(self, posting: Posting, unregistered: Set[str]) -> Refusal | None:
        for account, amount in credits(posting):
            currency = account.currency
            try:
                check_currency_taken(currency, self.currencies)
            except Refusal as refusal:
                return refusal
            if account.player_id in unregistered:
                return not_registered()
            most = self.max_deposits.get(currency) or self.max_deposits.get(ANY_OTHER)
            if most and amount > most and posting.scope is Scope.CASHIER:
                wording = "the largest deposit is {max}, not {asked}"
                return Refusal.about_money(
                    Reason.INVALID_AMOUNT, wording, currency, asked=amount, max=most
                )
        return None


def credits(posting: Posting) -> Iterator[Leg]:
    """What a cashier or staff would add to a wallet, a jackpot or a budget."""
    for account, amount in posting.legs if posting.scope in _PAYING_IN else ():
        if amount > 0 and account.kind in _PAID_INTO:
            yield account, amount


def not_registered() -> Refusal:
    return Refusal(Reason.NOT_FOUND, "no player with that id is registered")
