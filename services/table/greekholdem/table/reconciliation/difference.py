"""How much money is wrong, when several checks may have found the same money.

A balance that is 500 too high disagrees with its entries, with its currency's sum, and perhaps
with a table's log. That is three problems, and one difference of 500.
"""

from collections import Counter
from collections.abc import Iterable

from greekholdem.internal.v1.ledger_pb2 import Discrepancy


def differences(found: Iterable[Discrepancy]) -> Counter[str]:
    """By currency, in minor units."""
    accounts: Counter[tuple[str, str]] = Counter()
    totals: Counter[tuple[str, str]] = Counter()
    elsewhere: Counter[str] = Counter()  # in a log, an outbox or a snapshot
    for each in found:
        if each.account:
            key = each.currency, each.account
            accounts[key] = max(accounts[key], each.amount)
        elif each.total:
            totals[each.currency, each.total] += each.amount
        else:
            elsewhere[each.currency] += each.amount
    in_ledger: Counter[str] = Counter()
    for (currency, _), amount in accounts.items():
        in_ledger[currency] += amount
    for (currency, _), amount in totals.items():
        in_ledger[currency] = max(in_ledger[currency], amount)
    return in_ledger + elsewhere
