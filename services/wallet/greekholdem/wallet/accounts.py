"""The accounts of the ledger, and their names."""

from enum import StrEnum
from typing import NamedTuple


class AccountKind(StrEnum):
    CASHIER = "cashier"
    PLAYER = "player"
    SITTING = "sitting"
    RAKE = "rake"
    JACKPOT = "jackpot"
    HELD = "held"
    DEBT = "debt"


class Account(NamedTuple):
    name: str
    kind: AccountKind
    owner: str
    currency: str
    player_id: str  # whose money it is, where that is known


def cashier(currency: str) -> Account:
    return Account(f"cashier:{currency}", AccountKind.CASHIER, "", currency, "")


def rake(currency: str) -> Account:
    return Account(f"rake:{currency}", AccountKind.RAKE, "", currency, "")


def jackpot(currency: str) -> Account:
    return Account(f"jackpot:{currency}", AccountKind.JACKPOT, "", currency, "")


def player(player_id: str, currency: str) -> Account:
    name = f"player:{currency}:{player_id}"
    return Account(name, AccountKind.PLAYER, player_id, currency, player_id)


def held(player_id: str, currency: str) -> Account:
    return Account(f"held:{currency}:{player_id}", AccountKind.HELD, player_id, currency, player_id)


def debt(player_id: str, currency: str) -> Account:
    return Account(f"debt:{currency}:{player_id}", AccountKind.DEBT, player_id, currency, player_id)


def sitting(table_id: str, number: int, currency: str, player_id: str = "") -> Account:
    """Its name has neither currency nor player, so that it can never have two of either."""
    owner = f"{table_id}/{number}"
    return Account(f"sitting:{owner}", AccountKind.SITTING, owner, currency, player_id)
