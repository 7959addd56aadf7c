"""The house keeps its players' money in a wallet of its own, where each starts with 1,000."""

import asyncio
import time

import pytest

from greekholdem.internal.v1 import ledger_pb2
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason, SetupError
from greekholdem.v1 import operator_pb2 as pb
from greekholdem.wallet.ledger.calls import DEBIT_DEADLINE_MS
from greekholdem.wallet.operators.config import new_secret
from greekholdem.wallet.operators.http import MAX_ANSWER_BYTES
from greekholdem.wallet.operators.metrics import FILE_WRONG
from greekholdem.wallet.protection.rules import DAY_MS
from tests.support.operator_server import RUBBISH, running_operator
from tests.support.operator_wallet import at_rest, calls_of, decided, wallet_with
from tests.support.services import refused
from tests.support.stack import eventually
from tests.support.wallet_driver import (
    TABLE,
    UNANSWERED,
    buy_in,
    cash_out,
    entry,
    hand,
    jackpot,
    new_tournament,
    pay,
    running_wallet,
    unique,
)

pytestmark = pytest.mark.usefixtures("unhurried")


@pytest.fixture(scope="module")
async def operator():
    async with running_operator() as started:
        yield started


@pytest.fixture(scope="module")
async def shared(tmp_path_factory, new_database, redis_url, operator):
    folder = tmp_path_factory.mktemp("seamless")
    async with wallet_with(folder, await new_database(), redis_url, operator.section()) as started:
        yield started


@pytest.fixture
async def wallet(shared, operator):
    """After each test, all drains and the books agree."""
    yield shared
    operator.behave = operator.properly
    await shared.set_clock(None)
    async with shared.sql() as sql:

        async def drained():
            await sql.execute("UPDATE calls SET next_try_ms = 0 WHERE state = 'pending'")
            pending = "SELECT count(*) FROM calls WHERE state = 'pending' AND type <> 'webhook'"
            return not await sql.fetchval(pending)

        await eventually(drained, every_s=0.1)
    assert (await shared.books())[0] == {}
    assert not (await in_flight(shared)).discrepancies


@pytest.fixture
def ann():
    return unique("ann")


@pytest.fixture
def table():
    return unique("table")


def in_flight(wallet):
    return wallet.ledger.CheckInFlight(ledger_pb2.CheckInFlightRequest(), metadata=TABLE)


async def pass_deadline(wallet):
    await wallet.set_clock(time.time_ns() // 1_000_000 + DEBIT_DEADLINE_MS + 1)


async def adjust(wallet, player_id, amount):
    key = unique("ticket")
    await wallet.sdk(Role.SUPPORT).accounting.propose_adjustment(
        player_id, "EUR", amount, "a test", key=key
    )
    await wallet.sdk(Role.FINANCE).accounting.approve_adjustment(key)


async def test_each_kind_of_payment_reaches_the_operator_and_nothing_stays_with_us(
    wallet, operator, ann, table
):
    bob, name, staff = unique("bob"), new_tournament(), wallet.sdk(Role.FINANCE)
    purchases = (
        buy_in(table, 1, 1, ann, 100),
        buy_in(table, 2, 2, bob, 100),
        buy_in(table, 3, 1, ann, 50),
    )
    for purchase in (*purchases, entry(name, 1, ann, 30)):
        assert await decided(wallet, purchase) is None
    await staff.accounting.seed_jackpot("EUR", 7, "a test", key=unique(), pool="own")
    await staff.rewards.fund("welcome", "EUR", 9, "a test", key=unique())
    settled = await wallet.settle(
        hand(table, 1, {1: 40, 2: -45}, rake=5),
        jackpot(table, 2, {ann: 10_000}, pool="own"),
        cash_out(table, 3, 1, ann, 190),
        pay(name, 1, "refund", ann, 10),
        pay(name, 2, "prize", ann, 20),
    )
    assert settled == [None] * 5
    await adjust(wallet, ann, 3)
    await adjust(wallet, ann, -2)
    await wallet.sdk(Role.SUPPORT).rewards.grant("welcome", ann, "EUR", 9, "a test", key=unique())
    await at_rest(wallet, ann)
    assert sorted(operator.books.calls(ann)) == [
        *[("credit", "adjustment", 3), ("credit", "cash_out", 190), ("credit", "jackpot", 7)],
        *[("credit", "prize", 20), ("credit", "promotion", 9), ("credit", "refund", 10)],
        *[("debit", "adjustment", 2), ("debit", "buy_in", 100), ("debit", "entry", 30)],
        ("debit", "top_up", 50),
    ]
    balance = await wallet.sdk(Role.PLAYER, ann).balance("EUR", ask_operator=True)
    assert (balance.operator_wallet, balance.operator_balance) == (True, 1057)
    assert (balance.available, balance.at_tables, balance.incoming, balance.outgoing) == (
        0,
        0,
        0,
        0,
    )


async def test_a_repeat_has_the_same_id_and_body_and_no_chip_comes_before_a_200(
    wallet, operator, ann, table
):
    answers = [(500, b""), None, (422, b'{"error": "no"}'), (201, b'{"balance": 1}')]
    answers += [(307, b"", f"location: {operator.url}/elsewhere")]
    answers += [(200, b'{"balance": 1}' + b" " * MAX_ANSWER_BYTES), (200, b'{"balance": true}')]
    answers += [(200, each) for each in RUBBISH]

    async def behave(request):
        if request.call != "debit" or not answers:
            return await operator.properly(request)
        assert await wallet.balance(ann) == (0, 0)
        return answers.pop()

    async def keep_the_deadline_off():
        async with wallet.sql() as sql:
            await sql.execute("UPDATE calls SET deadline_ms = deadline_ms + 600000")

    count, operator.behave = len(answers), behave
    request = ledger_pb2.FundRequest(buy_ins=[buy_in(table, 1, 1, ann, 100)], allow_unanswered=True)
    [first] = (await wallet.ledger.Fund(request, metadata=TABLE)).results
    await keep_the_deadline_off()
    assert (first.unanswered, first.pending) == (True, True)
    assert await decided(wallet, request.buy_ins[0]) is None
    tries = operator.tries("debit", ann)
    assert len(tries) > count
    [(webhook_id, text)] = {(each.headers["webhook-id"], each.text) for each in tries}
    assert tries[0].body == {
        "transaction_id": webhook_id,
        "player_id": ann,
        "currency": "EUR",
        "amount": 100,
        "kind": "buy_in",
        "reference": f"{table}/1",
    }
    assert (text.isascii(), table in webhook_id) == (True, False)
    assert "elsewhere" not in {each.call for each in operator.requests}
    assert (await wallet.balance(ann), operator.books.balances[ann]) == ((0, 100), 900)


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        ("insufficient_funds", Reason.INSUFFICIENT_FUNDS),
        ("player_blocked", Reason.PLAYER_BARRED),
        ("limit_reached", Reason.PLAYER_LIMIT_REACHED),
        ("unknown_player", Reason.NOT_FOUND),
        ("rolled_back", Reason.OPERATOR_UNAVAILABLE),
    ],
)
async def test_a_refused_debit_is_final_and_needs_no_rollback(
    wallet, operator, ann, table, monkeypatch, error, reason
):
    monkeypatch.setattr(operator.books, "refusal", lambda _: error)
    assert await decided(wallet, buy_in(table, 1, 1, ann, 100)) is reason
    assert [each.state for each in await calls_of(wallet, ann)] == [pb.CALL_STATE_REFUSED]


async def test_a_debit_with_no_answer_is_rolled_back_unasked_and_the_next_is_tried_afresh(
    wallet, operator, ann, table
):
    operator.behave = operator.losing_answers
    assert await wallet.fund_or_wait(first := buy_in(table, 1, 1, ann, 100)) == [UNANSWERED]
    await eventually(lambda: operator.books.balances[ann] == 900)
    assert dict((await in_flight(wallet)).incoming) == {"EUR": 100}
    await pass_deadline(wallet)
    await eventually(lambda: operator.books.balances[ann] == 1000)
    debit, rollback = operator.tries("debit", ann)[0].body, operator.tries("rollback", ann)[0].body
    ids = {"transaction_id": rollback["transaction_id"], "debit_id": debit["transaction_id"]}
    assert (rollback, len(set(ids.values()))) == (debit | ids, 2)
    operator.behave = operator.properly
    assert await decided(wallet, first) is Reason.OPERATOR_UNAVAILABLE
    assert await decided(wallet, buy_in(table, 2, 2, ann, 100)) is None


async def test_a_200_that_comes_after_the_rollback_buys_nothing(wallet, operator, ann, table):
    rolled_back = asyncio.Event()

    async def behave(request):
        answer = await operator.properly(request)
        if request.call == "rollback":
            rolled_back.set()
        await rolled_back.wait()
        return answer

    operator.behave = behave
    await wallet.fund_or_wait(purchase := buy_in(table, 1, 1, ann, 100))
    await eventually(lambda: operator.books.balances[ann] == 900)
    await pass_deadline(wallet)
    await rolled_back.wait()
    await at_rest(wallet, ann)
    assert await decided(wallet, purchase) is Reason.OPERATOR_UNAVAILABLE
    assert (await wallet.balance(ann), operator.books.balances[ann]) == ((0, 0), 1000)


async def test_money_that_can_no_longer_buy_a_seat_goes_back_as_a_credit(
    wallet, operator, ann, table
):
    operator.behave = operator.failing
    await wallet.fund_or_wait(purchase := buy_in(table, 1, 1, ann, 100))
    await wallet.sdk(Role.PLAYER, ann).protection.time_out(DAY_MS)
    operator.behave = operator.properly
    assert await decided(wallet, purchase) is Reason.PLAYER_BARRED
    await at_rest(wallet, ann)
    assert await decided(wallet, buy_in(table, 2, 2, ann, 100)) is Reason.PLAYER_BARRED
    assert operator.books.calls(ann) == [("debit", "buy_in", 100), ("credit", "refund", 100)]


async def test_a_pending_debit_counts_toward_a_loss_limit_once(wallet, operator, ann, table):
    protection = wallet.sdk(Role.PLAYER, ann).protection
    await protection.set_limit("loss", "day", "EUR", 250)
    operator.behave = operator.failing
    purchases = [buy_in(table, n, n, ann, 100) for n in (1, 2, 3)]
    answers = await wallet.fund_or_wait(*purchases)
    assert answers == [UNANSWERED, UNANSWERED, Reason.PLAYER_LIMIT_REACHED]
    assert await wallet.fund_or_wait(buy_in(table, 4, 4, ann, 51)) == [Reason.PLAYER_LIMIT_REACHED]
    operator.behave = operator.properly
    assert [await decided(wallet, each) for each in purchases[:2]] == [None, None]
    assert (await protection.get()).limits[0].used == 200
    assert len(operator.books.calls(ann)) == 2


async def test_a_pending_key_is_not_another_requests(wallet, operator, ann, table):
    operator.behave = operator.failing
    await wallet.fund_or_wait(buy_in(table, 1, 1, ann, 100))
    assert await wallet.fund_or_wait(buy_in(table, 1, 1, ann, 99)) == [Reason.REQUEST_ID_REUSED]


async def test_a_frozen_players_credits_wait_with_us_but_their_rollback_goes(
    wallet, operator, ann, table
):
    support = wallet.sdk(Role.SUPPORT).protection
    await decided(wallet, buy_in(table, 1, 1, ann, 100))
    operator.behave = operator.losing_answers
    await wallet.fund_or_wait(buy_in(table, 2, 1, ann, 30))
    await eventually(lambda: operator.books.balances[ann] == 870)
    await support.freeze(ann, "an inquiry")
    await wallet.settle(cash_out(table, 1, 1, ann, 100))
    await pass_deadline(wallet)
    await eventually(lambda: operator.books.balances[ann] == 900)
    operator.behave = operator.properly
    await adjust(wallet, ann, -40)
    assert await decided(wallet, buy_in(table, 3, 3, ann, 10)) is Reason.PLAYER_BARRED
    assert await wallet.balance(ann) == (60, 0)
    await support.unfreeze(ann, "it is over")
    await eventually(lambda: operator.books.balances[ann] == 960)
    assert operator.books.calls(ann)[2:] == [("rollback", "top_up", 30), ("credit", "balance", 60)]


async def test_a_stuck_credit_is_shown_holds_up_nobody_and_is_sent_again(
    wallet, operator, ann, table
):
    async def behave(request):
        stuck = request.call == "credit" and request.body["player_id"] == ann
        return (503, b"no \x00\x1b way") if stuck else await operator.properly(request)

    async def postponed():
        return [c for c in await calls_of(wallet, ann, undelivered_only=True) if c.last_answer]

    bob, staff, operator.behave = unique("bob"), wallet.sdk(Role.SUPPORT).operators, behave
    for number, player_id in enumerate((ann, bob), 1):
        await decided(wallet, buy_in(table, number, number, player_id, 100))
    await wallet.set_clock(time.time_ns() // 1_000_000 + 1000)  # No retry falls due.
    await wallet.settle(cash_out(table, 1, 1, ann, 100), cash_out(table, 2, 2, bob, 100))
    await at_rest(wallet, bob)
    [stuck] = await eventually(postponed)
    assert (stuck.last_answer, stuck.tries) == ("503 no \\x00\\x1b way", 1)
    assert dict((await in_flight(wallet)).outgoing) == {"EUR": 100}
    [house] = await staff.list()
    assert (house.waiting_calls, house.positions[0].outgoing) == (1, 100)
    operator.behave = operator.properly
    assert await staff.resend("they say it is fixed", transaction_ids=[stuck.transaction_id]) == 1
    await at_rest(wallet, ann)
    assert await staff.resend("again", transaction_ids=[stuck.transaction_id]) == 0
    assert operator.books.balances[ann] == 1000


async def test_the_balance_is_unset_while_the_operator_fails(wallet, operator, ann):
    operator.behave = operator.failing
    balance = await wallet.sdk(Role.PLAYER, ann).balance("EUR", ask_operator=True)
    assert (balance.operator_wallet, balance.HasField("operator_balance")) == (True, False)
    await wallet.sdk(Role.PLAYER, ann).balance("EUR")
    assert len(operator.tries("balance", ann)) == 1


async def test_the_cashier_is_refused(wallet, ann):
    cashier = wallet.sdk(Role.CASHIER)
    for payment in (cashier.deposit, cashier.withdraw, cashier.cashier.hold):
        with refused(Reason.MONEY_KEPT_BY_OPERATOR):
            await payment(ann, "EUR", 5, key=unique())


async def test_a_changed_call_is_found(wallet, ann, table):
    await decided(wallet, buy_in(table, 1, 1, ann, 100))
    async with wallet.sql() as sql:
        change = "UPDATE calls SET state = $2, next_try_ms = 9e18 WHERE player_id = $1"
        await sql.execute(change, ann, "pending")
        [found] = (await in_flight(wallet)).discrepancies
        problems = set((await wallet.books())[0])
        assert problems == await wallet.check_stretches("postings")
        await sql.execute(change, ann, "done")
    assert found.problem.endswith("holds 0.00 EUR, but its pending calls add up to 1.00 EUR")
    assert [each.partition(") ")[2] for each in problems] == [
        "moves 1.00 EUR, but its call to the operator is pending, for 100"
    ]


async def test_racing_wallets_make_one_debit_for_one_buy_in(wallet, operator, tmp_path, redis_url):
    purchases = [buy_in(unique("table"), 1, 1, unique("ann"), 100) for _ in range(20)]
    async with wallet_with(tmp_path, wallet.database_url, redis_url, operator.section()) as twin:
        asked = (decided(each, purchase) for purchase in purchases for each in (wallet, twin))
        assert set(await asyncio.gather(*asked)) == {None}
    assert {len(operator.books.calls(each.player_id)) for each in purchases} == {1}


@pytest.fixture
async def start(tmp_path, new_database, redis_url, operator):
    """Starts wallets, one after another, on one new database."""
    url = await new_database()

    def started(*sections, **more):
        if sections:
            return wallet_with(tmp_path, url, redis_url, *sections, **more)
        return running_wallet(tmp_path, url, redis_url)

    return started


async def test_a_balance_from_before_the_switch_is_credited_out(start, operator, ann):
    async with start() as wallet:
        await wallet.deposit(ann, 70)
    async with start(operator.section()) as wallet:
        await eventually(lambda: operator.books.balances[ann] == 1070)
        assert await wallet.balance(ann) == (0, 0)


async def test_an_operators_wallet_is_dropped_only_in_so_many_words(start, operator, ann):
    async with start(operator.section()):
        pass
    for sections in ((), ("",), (operator.section(wallet=False),)):
        with pytest.raises(SetupError, match="house has had its own wallet"):
            async with start(*sections):
                pass
    async with start(operator.section(wallet=False, wallet_dropped=True)) as wallet:
        await wallet.deposit(ann, 70)
        assert await wallet.balance(ann) == (70, 0)


async def test_a_secret_rotates_and_a_wrong_file_changes_nothing(
    start, operator, tmp_path, monkeypatch
):
    async def signed_with():
        await wallet.sdk(Role.PLAYER, ann := unique()).balance("EUR", ask_operator=True)
        [request] = operator.tries("balance", ann)
        return len(request.headers["webhook-signature"].split()), operator.verifies(request)

    async def until(wanted):
        async def reached():
            return await signed_with() == wanted

        await eventually(reached, every_s=0.1)

    old, new, file = operator.secret, new_secret(), tmp_path / "operators.toml"
    async with start(operator.section()) as wallet:
        file.write_text(operator.section(secrets=[new, old]))
        await until((2, True))
        monkeypatch.setattr(operator, "secret", new)
        file.write_text("[house]\nsecrets = 5")
        await eventually(lambda: FILE_WRONG._value.get())
        assert await signed_with() == (2, True)
        file.write_text(operator.section())
        await until((1, True))


async def held(wallet):
    [house] = await wallet.sdk(Role.AUDITOR).operators.list()
    return house.credits_held


@pytest.mark.parametrize("sign", ["another origin", "a lost beat", "the setting"])
async def test_after_a_restore_credits_wait_until_finance_releases_them(
    start, operator, ann, table, sign
):
    async with start(operator.section()) as wallet:
        await decided(wallet, buy_in(table, 1, 1, ann, 100))
    async with wallet.sql() as sql:
        if sign == "another origin":
            await sql.execute("UPDATE operators SET origin = 'elsewhere'")
        async with start(operator.section(), hold_credits=sign == "the setting") as wallet:
            if sign == "a lost beat":
                beats = await sql.fetchval("SELECT beat FROM operators")
                await eventually(lambda: sql.fetchval("SELECT beat > $1 FROM operators", beats))
                await sql.execute("UPDATE operators SET beat = 0")
            await eventually(lambda: held(wallet))
            await wallet.settle(cash_out(table, 1, 1, ann, 100))
            await adjust(wallet, ann, -30)
            assert (await wallet.balance(ann), len(await calls_of(wallet, ann))) == ((70, 0), 1)
            await wallet.sdk(Role.FINANCE).operators.release_credits("house", "compared")
            await eventually(lambda: operator.books.balances[ann] == 970)


async def test_a_failover_that_lost_nothing_holds_no_credit(start, operator):
    async with start(operator.section()) as wallet, wallet.sql() as sql:
        await eventually(lambda: sql.fetchval("SELECT beat FROM operators"))
        await sql.execute("UPDATE operators SET origin = 'the last timeline'")
        await eventually(lambda: sql.fetchval("SELECT origin = database_origin() FROM operators"))
        assert not await held(wallet)
