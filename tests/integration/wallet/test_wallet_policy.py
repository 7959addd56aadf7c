"""The settings that catch a mistyped currency, amount or player."""

import pytest

from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason, Refusal
from tests.support.services import refused
from tests.support.wallet_driver import attempt, move, reasons, running_wallet, unique


@pytest.fixture(scope="module")
async def strict(wallet, tmp_path_factory, redis_url):
    """On the same ledger as `wallet`, which has no such settings."""
    settings = {
        "currencies": "EUR,JPY",
        "max_deposit": "100000,JPY=500",
        "registered_players_only": True,
    }
    folder = tmp_path_factory.mktemp("strict")
    async with running_wallet(folder, wallet.database_url, redis_url, **settings) as strict:
        yield strict


@pytest.fixture
async def ann(strict):
    await strict.sdk(Role.CASHIER).register_player(ann := unique())
    return ann


async def ways_in(wallet, player, currency):
    finance, support = wallet.sdk(Role.FINANCE).accounting, wallet.sdk(Role.SUPPORT).protection
    return {
        await attempt(finance.propose_adjustment(player, currency, 5, "why", key=unique())),
        await attempt(support.set_limit("deposit", "day", currency, 50, player, "why")),
        await attempt(wallet.deposit(player, 5, currency=currency)),
        *reasons(await wallet.post(move("", player, 5, currency=currency))),
    }


async def test_a_currency_that_is_not_listed_cannot_come_in_but_can_go_out(wallet, strict, ann):
    assert await ways_in(strict, ann, "EUT") == {Reason.CURRENCY_MISMATCH}
    with refused(Reason.CURRENCY_MISMATCH, "this room takes EUR, JPY, not EUT"):
        await strict.sdk(Role.FINANCE).accounting.seed_jackpot("EUT", 5, "why", key=unique())
    first = await wallet.deposit(ann, 9, key := unique(), "EUT")
    assert await strict.deposit(ann, 9, key, "EUT") == first
    assert (await strict.withdraw(ann, 9, currency="EUT")).balance == 0


async def test_only_a_player_who_is_registered_or_has_had_money_is_paid(wallet, strict, ann):
    stranger, old = unique(), unique()
    await wallet.deposit(old, 1, currency="JPY")
    assert await ways_in(strict, stranger, "EUR") == {Reason.NOT_FOUND}
    assert reasons(await strict.post(move(old, stranger, 1, currency="JPY"))) == [Reason.NOT_FOUND]
    with refused(Reason.NOT_FOUND, "no player with that id is registered"):
        await strict.sdk(Role.SUPPORT).protection.freeze(stranger, "a slip")
    await strict.sdk(Role.PLAYER, stranger).register_player()
    for player in ann, old, stranger:
        assert await ways_in(strict, player, "EUR") == {None}


async def test_a_deposit_over_the_largest_is_refused_for_good_with_its_amounts(wallet, strict, ann):
    await strict.deposit(ann, 100_000)
    assert await attempt(strict.deposit(ann, 501, currency="JPY")) is Reason.INVALID_AMOUNT
    assert reasons(await strict.post(move("", ann, 100_001))) == [Reason.INVALID_AMOUNT]
    key = unique()
    for each in strict, wallet:
        with pytest.raises(Refusal, match=r"is 1,000\.00 EUR, not 1,000\.01 EUR") as caught:
            await each.sdk(Role.CASHIER).deposit(ann, "EUR", 100_001, key=key)
        assert caught.value.amounts == {"asked": 100_001, "max": 100_000}
    assert (await wallet.look_up(key)).refusal == caught.value.to_error()


async def test_braces_in_a_players_id_stay_text_in_a_refusal(wallet):
    with refused(Reason.INSUFFICIENT_FUNDS, "player:EUR:{balance}{0 holds 0.00 EUR"):
        await wallet.withdraw("{balance}{0", 5)
