"""The bots' money: from our cashier, or in their operator's wallet."""

import asyncio
import time

from greekholdem.client import Reason, Refusal, Wallet
from greekholdem.client.connection.retries import new_request_id

POLL_S = 0.2
PATIENCE_S = 300.0


async def give_play_money(cashier: Wallet, player_id: str, currency: str, amount: int) -> bool:
    """False if the player's operator keeps their money, so that they have only what it gives."""
    try:
        await cashier.deposit(player_id, currency, amount, key=new_request_id())
    except Refusal as refusal:
        if refusal.reason is Reason.MONEY_KEPT_BY_OPERATOR:
            return False
        if refusal.reason is not Reason.NOT_FOUND:
            raise
        await cashier.register_player(
            player_id
        )  # Only now, since an older wallet has no such call.
        await cashier.deposit(player_id, currency, amount, key=new_request_id())
    return True


async def first_funds(cashier: Wallet, player_id: str, currency: str, amount: int) -> int:
    """What a new player starts with."""
    if await give_play_money(cashier, player_id, currency, amount):
        return amount
    give_up_at_s = time.monotonic() + PATIENCE_S
    while True:
        balance = await cashier.balance(currency, player_id, ask_operator=True)
        if balance.HasField("operator_balance"):
            return balance.operator_balance
        await _pause(give_up_at_s, f"the operator's wallet gave no balance for {player_id}")


async def final_balance(staff: Wallet, player_id: str, currency: str) -> int:
    """Once nothing of the player's is at a table or on its way to their operator."""
    give_up_at_s = time.monotonic() + PATIENCE_S
    while True:
        balance = await staff.balance(currency, player_id)
        if not balance.at_tables and not balance.operator_wallet:
            return balance.available
        if not balance.at_tables:
            pending = staff.operators.calls(player_id=player_id, undelivered_only=True)
            if not [each async for each in pending]:
                balance = await staff.balance(currency, player_id, ask_operator=True)
                if balance.HasField("operator_balance"):
                    return balance.available + balance.operator_balance
        await _pause(give_up_at_s, f"{player_id} was not cashed out")


async def _pause(give_up_at_s: float, problem: str) -> None:
    if time.monotonic() > give_up_at_s:
        raise Refusal(Reason.UNAVAILABLE, f"{problem} in {PATIENCE_S:g} s")
    await asyncio.sleep(POLL_S)
