"""A real stack exports its traces by OTLP: the wallet by gRPC, and the rest by HTTP."""

import hashlib
import re

import pytest

from greekholdem.client.bots import Plan, play
from greekholdem.runtime.errors import Reason
from greekholdem.stack.local import throwaway_stack
from greekholdem.v1 import game_pb2 as game
from tests.support.hands import venue_of
from tests.support.otlp import receiving
from tests.support.room import enter
from tests.support.services import refused
from tests.support.stack import eventually, kill

SETTLED = {
    "settlement celery queue",
    "settlement celery settle",
    "settlement celery settle > settlement wallet settle",
    "settlement celery settle > settlement wallet settle > wallet wallet settle",
}
CLOSED = "settlement celery settle > settlement dealer close"
HAND = {"table commit", *SETTLED, CLOSED, f"{CLOSED} > dealer dealer close"} | {
    f"table dealer {step}{served}"
    for step in ("seal", "cut", "board")
    for served in ("", f" > dealer dealer {step}")
}
BUY_IN = {"table commit", "table wallet fund", "table wallet fund > wallet wallet fund"}
# Every attribute that a span may have, and all that its value may be.
ATTRIBUTES = {
    "greekholdem.table_id": "[0-9a-f]{16}",
    "greekholdem.events": r"\[('[a-z]+(_[a-z]+)+'(, )?)+\]",
    "greekholdem.outcome": "played|voided|abandoned|paid|refused|left|returned",
    "greekholdem.taken_over": "True",
    "rpc.system.name": "grpc",
    "rpc.method": r"greekholdem\.internal\.v1\.\w+Service/\w+",
    "messaging.system": "celery",
    "messaging.destination.name": r"greekholdem\.settlement",
    "error.type": "[A-Za-z_]+",
} | {f"greekholdem.{name}": r"\d{1,3}" for name in ("hand", "buy_in", "cash_out", "batch_size")}


@pytest.fixture(scope="module")
async def receiver():
    async with receiving() as started:
        yield started


@pytest.fixture(scope="module")
async def room(receiver):
    by_http, by_grpc = receiver.environments.values()
    settings = {"dealer": by_http, "settlement": by_http, "wallet": by_grpc}
    settings["table"] = by_http | {"GREEKHOLDEM_LEASE_S": "2"}
    async with throwaway_stack(extra_env=settings) as stack, enter(stack) as entered:
        celery_up = "settlement", "greekholdem_dependency_up"
        await eventually(lambda: entered.metric(*celery_up, dependency="celery"))
        yield entered


def trace_id(kind, table, number):
    """As docs/monitoring.md says."""
    return hashlib.sha256(f"{kind}/{table.id}/{number}".encode()).hexdigest()[:32]


async def root_of(receiver, trace, paths):
    """Waits until each of these paths leads down from the trace's root."""
    found = {}

    def reached():
        spans = [span for span in receiver.spans if span.trace == trace]

        def walk(parent, path):
            for span in (span for span in spans if span.parent == parent.id):
                found[step := f"{path}{span.service} {span.name}"] = span
                walk(span, f"{step} > ")

        roots = [span for span in spans if not span.parent]
        for root in roots:
            walk(root, "")
        return paths <= found.keys() and roots

    try:
        (root,) = await eventually(reached)
    except TimeoutError:
        pytest.fail(f"the trace lacks {sorted(paths - found.keys())}")
    return root, found


async def test_one_trace_follows_a_buy_in_another_a_hand_and_another_a_cash_out(room, receiver):
    table = await room.game()
    await table.check_down()
    await table.close()
    bought, _ = await root_of(receiver, trace_id("buy-in", table, 1), BUY_IN)
    played, _ = await root_of(receiver, trace_id("hand", table, 1), HAND)
    assert (bought.name, bought.attributes["greekholdem.outcome"]) == ("buy-in", "paid")
    assert (played.name, played.attributes["greekholdem.hand"]) == ("hand", 1)
    in_hand = [
        s.attributes.get("greekholdem.events", ())
        for s in receiver.spans
        if s.trace == played.trace
    ]
    assert sum(kinds.count("player_acted") for kinds in in_hand if kinds) == 8
    (left,) = (each for each in await table.facts("player_left") if each.sitting == 1)
    cashed, _ = await root_of(receiver, trace_id("cash-out", table, left.settlement), SETTLED)
    assert cashed.links == {(bought.trace, bought.id)}


async def test_a_refused_buy_in_has_its_reason_and_not_its_message(room, receiver):
    table, player = await room.open_table(), await room.player(funds=1)
    with refused(Reason.INSUFFICIENT_FUNDS):
        await table.seat(player)
    root, spans = await root_of(receiver, trace_id("buy-in", table, 1), BUY_IN)
    assert root.attributes["greekholdem.outcome"] == "refused"
    errors = {span.attributes.get("error.type") for path, span in spans.items() if "fund" in path}
    assert errors == {"INSUFFICIENT_FUNDS"}
    assert table.id.encode() in receiver.raw, "the search must be able to find"
    assert not [text for text in (player.id, player.token) if text.encode() in receiver.raw]


async def test_batches_link_their_traces_both_ways_and_no_span_holds_a_secret(room, receiver):
    """The bots take part in the cut, so their nonces pass through the calls that are traced."""
    before = len(receiver.spans)
    await play(venue_of(room.stack), Plan(tables=6, players=3, hands=60))

    def shared_batches():
        spans = {(span.trace, span.id): span for span in receiver.spans[before:]}
        return {
            (batch.service, batch.name)
            for ids, batch in spans.items()
            if len({trace for trace, _ in batch.links}) > 1
            and all(link in spans and spans[link].links == {ids} for link in batch.links)
        }

    expected = {
        ("table", "group commit"),
        ("table", "DealerService/Deal"),
        ("dealer", "DealerService/Deal"),
        ("settlement", "celery settle batch"),
        ("wallet", "LedgerService/Settle"),
        ("dealer", "DealerService/Close"),
    }
    await eventually(lambda: expected <= shared_batches())
    for span in list(receiver.spans):
        assert re.fullmatch("[A-Za-z /-]+", span.name)
        for name, value in span.attributes.items():
            assert re.fullmatch(ATTRIBUTES[name], str(value)), span


async def test_a_hand_keeps_its_trace_when_its_node_is_killed(room, receiver):
    table = await room.game()
    trace = trace_id("hand", table, 1)
    dealt = trace, "table", "dealer cut"
    await eventually(lambda: dealt in {(s.trace, s.service, s.name) for s in receiver.spans})
    await kill(room.stack, "table-1")
    await table.check_down()
    root, _ = await root_of(receiver, trace, HAND)
    assert root.attributes["greekholdem.taken_over"] is True


async def test_play_and_settlement_go_on_while_the_receiver_hangs(room, receiver):
    receiver.answering.clear()
    table = await room.game()
    await eventually(lambda: receiver.held)
    for _ in range(5):
        await table.act(game.MOVE_FOLD)
    await table.close()
    assert sum([await player.settled() for player in table.players.values()]) == 20_000
    receiver.answering.set()
