"""Whose a commit's rake is: by player for rakeback, and by operator and stakes for reports."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from greekholdem.wallet.ledger import accounts
from greekholdem.wallet.ledger.accounts import AccountKind
from greekholdem.wallet.ledger.operators import Operators
from greekholdem.wallet.ledger.postings import Attribution, Settlement
from greekholdem.wallet.ledger.rules import Ledger

Line: TypeAlias = tuple[str, str, str]  # a currency, an operator and stakes


@dataclass
class Shares:
    rake: Counter[Line] = field(default_factory=Counter)
    jackpot_drops: Counter[Line] = field(default_factory=Counter)
    by_player: Counter[tuple[str, str]] = field(default_factory=Counter)  # after the currency


def shares_of(ledger: Ledger, operators: Operators) -> Shares:
    shares = Shares()
    for posting, _, _ in ledger.added:
        if isinstance(posting, Settlement) and posting.attribution and posting.legs:
            _add_hand(shares, ledger, operators, posting, posting.attribution)
    return shares


def _add_hand(
    shares: Shares, ledger: Ledger, operators: Operators, hand: Settlement, told: Attribution
) -> None:
    """One whose attribution does not fit it is left out, and a report calls its stakes unknown."""
    currency, kept, players, losses = hand.legs[0][0].currency, {}, {}, {}
    for account, gain in hand.legs:
        if account.kind is AccountKind.SITTING:
            players[account.name] = player_id = ledger.holdings[account.name].account.player_id
            losses[player_id] = max(-gain, 0)
        else:
            kept[account.kind] = gain
    paid = {
        players.get(accounts.sitting(hand.table_id, sitting, currency).name, ""): rake
        for sitting, rake in told.rake.items()
        if rake > 0
    }
    if "" in paid or sum(paid.values()) != kept.get(AccountKind.RAKE, 0):
        return
    for player_id, rake in paid.items():
        shares.rake[currency, operators.of(player_id), told.stakes] += rake
        shares.by_player[currency, player_id] += rake
    if drop := kept.get(AccountKind.JACKPOT):
        for player_id, part in _divided(drop, paid or losses).items():
            shares.jackpot_drops[currency, operators.of(player_id), told.stakes] += part


def _divided(amount: int, weights: Mapping[str, int]) -> dict[str, int]:
    """Rounding the running total, and not each part, loses nothing."""
    total, so_far, parts = sum(weights.values()), 0, {}
    for name, weight in weights.items():
        parts[name] = amount * (so_far + weight) // total - amount * so_far // total
        so_far += weight
    return parts
