"""The prize pool, and what each place is paid. Money is in minor units."""

from collections.abc import Sequence
from typing import NamedTuple

PAID_PERCENT = 15  # of the field, where no payouts are given

_FINE = 2**64  # Dividing this by a place loses nothing that could be paid.


class Pool(NamedTuple):
    amount: int
    shortfall: int  # what the house adds to meet its guarantee
    fees: int  # the house's, and no part of the pool


def pool_of(entries: int, buy_in: int, fee: int, guarantee: int = 0) -> Pool:
    shortfall = max(0, guarantee - entries * buy_in)
    return Pool(entries * buy_in + shortfall, shortfall, entries * fee)


def prizes_of(pool: int, entries: int, payouts_bps: Sequence[int] = ()) -> list[int]:
    """From first place down. The shares of places that the field lacks go to the others."""
    return split(pool, payouts_bps[:entries] or _usual_shares(entries))


def split(amount: int, shares: Sequence[int]) -> list[int]:
    """In proportion, rounded down. The odd cents go one each from the first share on."""
    whole = sum(shares)
    parts = [amount * share // whole for share in shares]
    odd = amount - sum(parts)
    return [part + (at < odd) for at, part in enumerate(parts)]


def _usual_shares(entries: int) -> list[int]:
    """Each paid place gets one and a half buy-ins, and of the rest a part that falls as 1/place."""
    paid = max(1, (PAID_PERCENT * entries + 50) // 100)
    falling = [_FINE // place for place in range(1, paid + 1)]
    half_buy_ins_left, whole = 2 * entries - 3 * paid, sum(falling)
    return [3 * whole + half_buy_ins_left * part for part in falling]
