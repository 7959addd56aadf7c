"""Buy-ins and settlements."""

import pytest
from structlog.testing import capture_logs

from greekholdem.internal.v1 import ledger_pb2
from greekholdem.runtime.errors import Reason
from greekholdem.runtime.fields import MAX_AMOUNT
from greekholdem.v1 import wallet_pb2 as pb
from tests.support.services import refused
from tests.support.wallet_driver import buy_in, cash_out, hand, move, unique

CONFLICT = Reason.SETTLEMENT_CONFLICT


async def test_money_goes_to_the_table_and_comes_back_less_the_rake(wallet):
    table, ann, bob = await wallet.seated_pair()
    assert await wallet.settle(hand(table, 1, {1: 38, 2: -40}, rake=2)) == [None]
    assert await wallet.balance(ann) == (900, 138)
    assert await wallet.settle(cash_out(table, 2, 1, ann, 138)) == [None]
    assert await wallet.balance(ann) == (1038, 0)
    assert await wallet.balance(bob) == (900, 60)
    problems, tables = await wallet.books()
    assert problems == {}
    assert tables[table] == ledger_pb2.TableBooks(
        table_id=table, settled_through=2, rake=2, sittings={2: 60}, buy_ins={1: 100, 2: 100}
    )
    posted = (await wallet.look_up(f"{table}/1", "settlement")).transaction
    assert posted.kind == pb.TRANSACTION_KIND_HAND
    assert [(leg.account.kind, leg.account.owner, leg.amount) for leg in posted.legs] == [
        (pb.ACCOUNT_KIND_SITTING, f"{table}/2", -40),
        (pb.ACCOUNT_KIND_RAKE, "", 2),
        (pb.ACCOUNT_KIND_SITTING, f"{table}/1", 38),
    ]


async def test_a_repeated_buy_in_pays_once(wallet):
    table, ann, _ = await wallet.seated_pair()
    top_up = buy_in(table, 3, 1, ann, 50)
    assert await wallet.fund(top_up, top_up) == [None, None]
    assert await wallet.fund(top_up) == [None]
    assert await wallet.balance(ann) == (850, 150)


async def test_a_refused_buy_in_stays_refused_and_claims_no_sitting(wallet):
    table, ann, bob = await wallet.seated_pair()
    too_much = buy_in(table, 3, 3, ann, 901)
    assert await wallet.fund(too_much) == [Reason.INSUFFICIENT_FUNDS]
    await wallet.deposit(ann, 1)
    assert await wallet.fund(too_much, buy_in(table, 4, 3, bob, 5)) == [
        Reason.INSUFFICIENT_FUNDS,
        None,
    ]
    assert await wallet.balance(ann) == (901, 100)
    assert (await wallet.books())[1][table].buy_ins == {1: 100, 2: 100, 4: 5}


async def test_a_sitting_has_one_player_and_one_currency(wallet):
    table, ann, bob = await wallet.seated_pair()
    await wallet.deposit(ann, 100, currency="USD")
    assert await wallet.fund(
        buy_in(table, 3, 1, bob, 10),
        buy_in(table, 4, 1, ann, 10, "USD"),
        buy_in(table, 5, 9, ann, 10),
        buy_in(table, 6, 9, bob, 10),
    ) == [Reason.FORBIDDEN, Reason.CURRENCY_MISMATCH, None, Reason.FORBIDDEN]
    assert await wallet.balance(bob) == (900, 100)
    assert await wallet.balance(ann, "USD") == (100, 0)


@pytest.mark.parametrize(
    ("amount", "reason"), [(101, Reason.REQUEST_ID_REUSED), (-1, Reason.INVALID_AMOUNT)]
)
async def test_a_buy_in_key_reused_for_other_content_is_logged_as_an_error(wallet, amount, reason):
    table, ann, _ = await wallet.seated_pair()
    with capture_logs() as logs:
        assert await wallet.fund(buy_in(table, 1, 1, ann, amount)) == [reason]
    [line] = [line for line in logs if line["log_level"] == "error"]
    assert (line["table_id"], line["number"]) == (table, 1)


async def test_a_malformed_buy_in_stores_nothing_and_stops_no_other(wallet):
    table, ann, _ = await wallet.seated_pair()
    assert await wallet.fund(
        buy_in(table, 3, 1, ann, 0),
        buy_in(table, 3, 1, ann, MAX_AMOUNT + 1),
        buy_in(table, 3, 1, "a\0", 1),
        buy_in("t\0", 3, 1, ann, 1),
        buy_in(table, 2**64 - 1, 1, ann, 1),
        buy_in(table, 3, 1, ann, 1, "eur"),
        buy_in(table, 3, 2**64 - 1, ann, 1),
    ) == [Reason.INVALID_AMOUNT] * 2 + [Reason.INVALID_FIELD] * 4 + [None]
    assert (await wallet.books())[1][table].sittings[2**64 - 1] == 1


async def test_only_the_next_number_is_settled_and_a_refusal_is_not_kept(wallet):
    table, ann, _ = await wallet.seated_pair()
    first, second = hand(table, 1, {1: 5, 2: -5}), hand(table, 2, {1: 7, 2: -7})
    assert await wallet.settle(second) == [CONFLICT]
    with refused(Reason.NOT_FOUND):
        await wallet.look_up(f"{table}/2", "settlement")
    assert await wallet.settle(first, second, first) == [None] * 3
    assert await wallet.settle(first, second) == [None] * 2
    assert await wallet.balance(ann) == (900, 112)


@pytest.mark.parametrize(
    ("nets", "reason"), [({1: 6, 2: -6}, CONFLICT), ({1: 6, 2: -5}, Reason.UNBALANCED)]
)
async def test_a_repeat_with_other_content_holds_back_its_table_alone(wallet, nets, reason):
    table, ann, _ = await wallet.seated_pair()
    other, _, _ = await wallet.seated_pair()
    await wallet.settle(hand(table, 1, {1: 5, 2: -5}))
    assert await wallet.settle(
        hand(table, 1, nets), hand(table, 2, {1: 1, 2: -1}), hand(other, 1, {1: 1, 2: -1})
    ) == [reason, CONFLICT, None]
    assert await wallet.balance(ann) == (900, 105)


async def test_a_settlement_that_disagrees_with_the_ledger_changes_nothing(wallet):
    table, ann, bob = await wallet.seated_pair()
    twice = hand(table, 1, {1: 5, 2: -10})
    twice.hand.nets.add(sitting=1, net=5)
    for settlement, reason in [
        (hand(table, 1, {1: 101, 2: -101}), CONFLICT),
        (hand(table, 1, {3: 5, 2: -5}), CONFLICT),
        (hand(table, 1, {1: 0, 2: 0}, currency="USD"), CONFLICT),
        (hand(table, 1, {1: 2**63 - 1, 2: 1 - 2**63}), CONFLICT),
        (cash_out(table, 1, 1, ann, 99), CONFLICT),
        (cash_out(table, 1, 1, ann, 101), CONFLICT),
        (cash_out(table, 1, 1, ann, 0), CONFLICT),
        (cash_out(table, 1, 1, bob, 100), CONFLICT),
        (cash_out(table, 1, 1, ann, 100, "USD"), CONFLICT),
        (cash_out(table, 1, 1, ann, -1), Reason.INVALID_AMOUNT),
        (hand(table, 1, {1: 5, 2: -4}, rake=-1), Reason.INVALID_AMOUNT),
        (hand(table, 1, {1: 5, 2: -4}), Reason.UNBALANCED),
        (hand(table, 0, {1: 5, 2: -5}), Reason.INVALID_FIELD),
        (twice, Reason.INVALID_FIELD),
        (ledger_pb2.Settlement(table_id=table, number=1, currency="EUR"), Reason.INVALID_FIELD),
    ]:
        assert await wallet.settle(settlement) == [reason], settlement
    books = (await wallet.books())[1][table]
    assert (books.settled_through, books.sittings) == (0, {1: 100, 2: 100})


async def test_settlements_that_move_nothing_take_their_numbers(wallet):
    table, _, bob = await wallet.seated_pair()
    assert await wallet.settle(hand(table, 1, {1: 0, 2: 0})) == [None]
    assert await wallet.settle(
        hand(table, 2, {1: 100, 2: -100}),
        cash_out(table, 3, 2, bob, 0),
        cash_out(table, 4, 7, unique("never-funded"), 0),
    ) == [None, None, None]
    problems, tables = await wallet.books()
    assert (problems, tables[table].settled_through) == ({}, 4)


async def test_a_full_ledger_refuses_deposits_and_still_settles(wallet):
    table, ann, bob = unique("table"), unique(), unique()

    def deposits(player, count):
        return [move("", player, MAX_AMOUNT, currency="FULL") for _ in range(count)]

    await wallet.post(*deposits(bob, 1))
    for count in [1000] * 8 + [999]:
        await wallet.post(*deposits(ann, count))
    with refused(Reason.BALANCE_OVERFLOW):
        await wallet.deposit(unique(), 1, currency="FULL")
    await wallet.fund(
        buy_in(table, 1, 1, ann, MAX_AMOUNT, "FULL"), buy_in(table, 2, 2, bob, MAX_AMOUNT, "FULL")
    )
    assert await wallet.settle(
        hand(table, 1, {1: MAX_AMOUNT, 2: -MAX_AMOUNT}, currency="FULL"),
        cash_out(table, 2, 1, ann, 2 * MAX_AMOUNT, "FULL"),
    ) == [None, None]
    assert await wallet.balance(ann, "FULL") == (9 * 10**18, 0)


async def test_a_batch_over_its_limit_fails_whole(wallet):
    with refused(Reason.INVALID_FIELD, "buy_ins"):
        await wallet.fund(*[buy_in("t", 1, 1, "p", 1)] * 1001)
    with refused(Reason.INVALID_FIELD, "settlements"):
        await wallet.settle(*[hand("t", 1, {})] * 2001)
