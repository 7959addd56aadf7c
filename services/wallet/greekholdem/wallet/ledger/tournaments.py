"""The postings of a tournament. Its chips have none."""

from collections.abc import Sequence

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import MAX_AMOUNT, check_currency, check_id
from greekholdem.tournament.ids import is_tournament
from greekholdem.wallet.ledger import accounts
from greekholdem.wallet.ledger.accounts import Account
from greekholdem.wallet.ledger.postings import (
    Kind,
    Leg,
    Posting,
    Scope,
    Settlement,
    fingerprint_of,
    numbered_key,
)


def entry(tournament_id: str, number: int, player_id: str, currency: str, amount: int) -> Posting:
    """A free one moves nothing, but still has its result under its key."""
    own = _account(tournament_id, currency)
    if not 0 <= amount <= 2 * MAX_AMOUNT:  # a buy-in and a fee
        problem = f"entry_amount must be from 0 to {2 * MAX_AMOUNT}, not {amount}"
        raise Refusal(Reason.INVALID_AMOUNT, problem)
    legs = [(accounts.player(check_id("player_id", player_id), currency), -amount), (own, amount)]
    key = numbered_key(tournament_id, number, least=1)
    return Posting(
        Scope.TABLE, key, Kind.TOURNAMENT_ENTRY, legs, fingerprint_of(Kind.TOURNAMENT_ENTRY, legs)
    )


def payment(
    tournament_id: str,
    number: int,
    currency: str,
    kind: Kind,
    entry: int,
    player_id: str,
    amount: int,
) -> Settlement:
    """A prize or a refund."""
    own = _account(tournament_id, currency)
    _check_least("amount", amount, 1)
    legs = [(own, -amount), (accounts.player(check_id("player_id", player_id), currency), amount)]
    return _settlement(tournament_id, number, kind, legs, f"{kind} {entry}")


def shortfall(tournament_id: str, number: int, currency: str, amount: int) -> Settlement:
    own = _account(tournament_id, currency)
    _check_least("amount", amount, 1)
    legs = [(accounts.guarantees(currency), -amount), (own, amount)]
    return _settlement(tournament_id, number, Kind.SHORTFALL, legs, Kind.SHORTFALL)


def end(
    tournament_id: str, number: int, currency: str, fees: int, returned_shortfall: int
) -> Settlement:
    legs = [(_account(tournament_id, currency), -fees - returned_shortfall)]
    for name, account, amount in (
        ("fees", accounts.rake(currency), fees),
        ("returned_shortfall", accounts.guarantees(currency), returned_shortfall),
    ):
        _check_least(name, amount, 0)
        if amount:  # Others share this account, so it is not locked for nothing.
            legs.append((account, amount))
    kind = Kind.TOURNAMENT_END
    settlement = _settlement(tournament_id, number, kind, legs, f"{kind} {currency}")
    settlement.empties_account = True
    return settlement


def _account(tournament_id: str, currency: str) -> Account:
    if not is_tournament(tournament_id):
        raise Refusal(Reason.INVALID_FIELD, "table_id must be a tournament's id")
    return accounts.tournament(tournament_id, check_currency(currency))


def _check_least(name: str, amount: int, least: int) -> None:
    """A pool can pass `MAX_AMOUNT`, so only the balances bound what is paid from it."""
    if amount < least:
        raise Refusal(Reason.INVALID_AMOUNT, f"{name} must be at least {least}, not {amount}")


def _settlement(
    tournament_id: str, number: int, kind: Kind, legs: Sequence[Leg], purpose: str
) -> Settlement:
    key = numbered_key(tournament_id, number, least=1)
    fingerprint = fingerprint_of(purpose, legs)
    return Settlement(Scope.SETTLEMENT, key, kind, legs, fingerprint, tournament_id, number)
