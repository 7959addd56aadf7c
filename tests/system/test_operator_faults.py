"""An operator that fails half its calls, while our own processes are killed."""

from random import Random

from greekholdem.client import TournamentConfig
from greekholdem.client.bots import Plan, play, play_tournament
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.concurrency.tasks import together
from greekholdem.stack.local import throwaway_stack
from greekholdem.wallet.operators.answers import ANSWER_TIMEOUT_S
from tests.support.hands import client_for, venue_of
from tests.support.operator_books import OperatorBooks
from tests.support.operator_server import running_operator
from tests.support.production import settled_books
from tests.support.stack import eventually, kill

OPENING = 1_000_000
# Each is killed once the operator has had that many different calls, of about 50.
VICTIMS = {3: "wallet", 12: "table-1", 18: "redis", 20: "settlement", 28: "wallet"}
SIT_AND_GO = TournamentConfig(
    currency="EUR",
    structure="no-limit",
    seats=6,
    buy_in=1000,
    fee=100,
    starting_stack=500,
    max_entrants=6,
    levels=[{"small_blind": 100, "duration_ms": 10_000}],
)


async def test_its_balances_end_right_to_the_cent():
    async def kill_each():
        for calls, name in VICTIMS.items():
            await eventually(lambda due=calls: len(operator.books.bodies) >= due, 200)
            await kill(stack, name)

    async def hurry_credits():
        """As staff can. Otherwise an unlucky one waits for minutes."""
        await support.wallet.operators.resend("a test", operator="house")
        [house] = await support.wallet.operators.list()
        return finished and not house.waiting_calls

    async def play_both():
        plan = Plan(tables=4, players=4, hands=80, rake_bps=500)
        finished.extend(await together(play(venue, plan), play_tournament(venue, SIT_AND_GO, 6)))

    settings, finished = {"table": {"GREEKHOLDEM_LEASE_S": "2"}}, []
    async with (
        running_operator(OperatorBooks(opening=OPENING)) as operator,
        throwaway_stack(2, settings, operator_wallet=operator.wallet_url) as stack,
        client_for(stack, Role.SUPPORT) as support,
    ):
        operator.secret, venue = stack.running.operator_secret, venue_of(stack)
        operator.behave = operator.half_the_time(Random(19), ANSWER_TIMEOUT_S + 0.2)
        await together(play_both(), kill_each(), eventually(hurry_credits, 280, every_s=1))
        books = await settled_books(venue)
        [house] = await support.wallet.operators.list()

    (cash, tournament), balances = finished, operator.books.balances
    assert (cash.unaccounted, cash.receipts_failed, tournament.cancel_reason) == (0, 0, "")
    assert (books.difference, list(books.problems)) == (0, [])
    assert (dict(books.owed_to_operators), dict(books.pending_operator_debits)) == ({}, {})
    for entry in tournament.places:
        assert balances[entry.player_id] == OPENING - 1100 + entry.prize
    gained = sum(balance - OPENING for balance in balances.values())
    assert gained == house.positions[0].position == -cash.rake - tournament.fees
    assert len(operator.requests) > 1.5 * len(operator.books.bodies), "too few calls failed"
