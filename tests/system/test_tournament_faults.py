"""A tournament goes on through the death of each process, on a stack with two table nodes."""

import json

import pytest

from greekholdem.client import TournamentConfig
from greekholdem.client.bots import play_tournament
from greekholdem.client.bots.entrant import Entrant
from greekholdem.client.bots.receipt_checker import ReceiptChecker
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.concurrency.tasks import together
from greekholdem.stack.local import throwaway_stack
from tests.support.hands import command, venue_of
from tests.support.stack import eventually, kill

BOTS = 200
PRICE = 1100
# Each is killed once no more than that many remain. 31 is the bubble.
VICTIMS = {
    190: "table-1",
    160: "wallet",
    130: "dealer",
    90: "postgres",
    31: "table-2",
    15: "wallet",
}
TERMS = {
    "currency": "EUR",
    "structure": "no-limit",
    "seats": 9,
    "buy_in": 1000,
    "fee": 100,
    "starting_stack": 1000,
    "levels": [{"small_blind": 25, "ante": 5, "duration_ms": 10_000}],
}


@pytest.fixture(scope="module")
async def stack():
    async with throwaway_stack(2, {"table": {"GREEKHOLDEM_LEASE_S": "2"}}) as started:
        yield started


async def test_200_bots_finish_while_each_service_is_killed(stack, monkeypatch):
    """Bots play on while a process is down, but stop short of the next kill until it is done."""
    play, out, due, killed = Entrant.play, [], dict(VICTIMS), []

    async def count_the_out(bot, entry, checker):
        await play(bot, entry, checker)
        out.append(entry)

    async def wait_for_the_killer(_):
        await eventually(lambda: BOTS - len(out) > max(due, default=0) - 5, every_s=0.1)

    async def kill_each():
        for remaining, name in VICTIMS.items():
            await eventually(lambda most=remaining: BOTS - len(out) <= most, 300)
            del due[remaining]
            killed.append(BOTS - len(out))
            await kill(stack, name)

    monkeypatch.setattr(Entrant, "play", count_the_out)
    monkeypatch.setattr(ReceiptChecker, "throttle", wait_for_the_killer)
    config = TournamentConfig(**TERMS, max_entrants=BOTS, guarantee=250_000)
    tally, _ = await together(play_tournament(venue_of(stack), config, BOTS), kill_each())

    assert min(killed) > 1, "the tournament was over before a kill"
    assert (tally.voided, tally.receipts_failed, tally.cancel_reason) == (0, 0, "")
    assert (tally.prize_pool, tally.shortfall, tally.fees) == (250_000, 50_000, 20_000)
    assert sum(entry.prize for entry in tally.places) == 250_000
    assert len({entry.player_id for entry in tally.places if entry.place}) == BOTS
    async with venue_of(stack).client(Role.FINANCE, 60) as finance:
        for entry in tally.places:
            balance = await finance.wallet.balance("EUR", entry.player_id)
            assert (balance.available, balance.at_tables) == (entry.prize, 0)
        assert (await finance.wallet.house_balance("EUR")).rake == 20_000
        await eventually(lambda: settled(finance))
    books, audit = await together(*(command(stack, c, "--json") for c in ("reconcile", "audit")))
    assert (books.code, audit.code) == (0, 0), (books, audit)
    assert json.loads(audit.out)["hands"] == tally.hands


async def settled(finance):
    return not (await finance.reconcile()).unsettled


async def test_retire_pays_out_what_has_started_refunds_the_rest_and_opens_no_more(stack):
    venue = venue_of(stack)
    async with venue.client(Role.ADMIN, 60) as admin, venue.client(Role.GATEWAY, 60) as gateway:
        names, entries = [], []
        for places, entrants in ((2, "ab"), (3, "c")):
            config = TournamentConfig(**TERMS, max_entrants=places)
            names.append((await admin.tournaments.create(config)).tournament_id)
            for player_id in entrants:
                async with venue.client(Role.CASHIER, 60) as cashier:
                    await cashier.wallet.deposit(player_id, "EUR", PRICE, key=player_id)
                player = await gateway.attach(venue.token(player_id, Role.PLAYER))
                entries.append((player, await player.register(names[-1])))
        await admin.tournaments.put_template("always", config)
        await eventually(lambda: any(entry.seat and entry.seat.cards for _, entry in entries))
        result = await command(stack, "retire", "--reason", "restore")
        assert (result.code, result.err) == (0, "")
        assert "Tournaments cancelled" in result.out
        assert [each async for each in admin.tournaments.list()] == []
        assert [template.retired for template in await admin.tournaments.templates()] == [True]
        for name in names:
            assert [each async for each in admin.tournaments.watch(name)][-1].settled
        balances = [(await player.wallet.balance("EUR")).available for player, _ in entries]
        assert balances == [1000, 1000, PRICE]
