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
    JACKPOT_SEED = "house"
    TOURNAMENT = "tournament"
    GUARANTEE = "guarantee"
    OPERATOR = "operator"
    INCOMING = "incoming"
    OUTGOING = "outgoing"
    MARKETING = "marketing"
    BUDGET = "budget"


class Account(NamedTuple):
    name: str
    kind: AccountKind
    owner: str  # a player, a sitting, a tournament, an operator, a promotion, or a jackpot's pool
    currency: str
    player_id: str  # whose money it is, where that is known


def cashier(currency: str) -> Account:
    return Account(f"cashier:{currency}", AccountKind.CASHIER, "", currency, "")


def rake(currency: str) -> Account:
    return Account(f"rake:{currency}", AccountKind.RAKE, "", currency, "")


def jackpot(currency: str, pool: str = "") -> Account:
    name = f"jackpot:{currency}:{pool}".removesuffix(":")
    return Account(name, AccountKind.JACKPOT, pool, currency, "")


def jackpot_seed(currency: str, pool: str) -> Account:
    """One for each pool, so that the house can take back its own money and none of the players'."""
    return Account(
        f"house:{jackpot(currency, pool).name}", AccountKind.JACKPOT_SEED, pool, currency, ""
    )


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


def tournament(tournament_id: str, currency: str) -> Account:
    """Its name has no currency, so that it can never have two."""
    name = f"tournament:{tournament_id}"
    return Account(name, AccountKind.TOURNAMENT, tournament_id, currency, "")


def guarantees(currency: str) -> Account:
    return Account(f"guarantee:{currency}", AccountKind.GUARANTEE, "", currency, "")


def position(operator: str, currency: str) -> Account:
    return Account(f"operator:{currency}:{operator}", AccountKind.OPERATOR, operator, currency, "")


def incoming(player_id: str, currency: str) -> Account:
    name = f"incoming:{currency}:{player_id}"
    return Account(name, AccountKind.INCOMING, player_id, currency, player_id)


def outgoing(player_id: str, currency: str) -> Account:
    name = f"outgoing:{currency}:{player_id}"
    return Account(name, AccountKind.OUTGOING, player_id, currency, player_id)


def marketing(currency: str) -> Account:
    return Account(f"marketing:{currency}", AccountKind.MARKETING, "", currency, "")


def budget(promotion: str, currency: str) -> Account:
    return Account(f"budget:{currency}:{promotion}", AccountKind.BUDGET, promotion, currency, "")
