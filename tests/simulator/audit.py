"""The checks at a run's end, when every table has closed and settled."""

from greekholdem.dealer.past_hands import PastHands
from greekholdem.fairness import seal_hash
from greekholdem.receipts.checks import CheckFailed
from greekholdem.receipts.receipt import build_receipt
from greekholdem.receipts.verifier import verify
from greekholdem.runtime.errors import Refusal
from greekholdem.v1.history_pb2 import FinishedHand
from greekholdem.wire.hands import HAND_EVENTS, hand_record, public_cards, viewer_of
from tests.simulator.answers import check_nothing_else_happened


async def audit(world):
    monitor, books = world.monitor, world.postgres.books
    past = PastHands(world.postgres.deals, None, world.keyring)
    requests = [request for gateway in world.gateways for request in gateway.answered]
    for record in monitor.records.values():
        own = [request for request in requests if request.message.table_id == record.table_id]
        problems = [*check_nothing_else_happened(record, own, books.protections), *_cards(record)]
        if record.posted != record.postings:
            problems.append("money: the ledger lacks a posting that the log calls for")
        for hand in finished_hands(record):
            problems += await _prove(world, past, record, hand)
        for problem in problems:
            monitor.fail(problem, record)
    for name, balance in monitor.balances.items():
        held = books.holdings[name].balance if name in books.holdings else 0
        if held != balance or (held and name.startswith(("sitting:", "tournament:"))):
            monitor.fail(f"money: {name} ends with {held}, and its postings add up to {balance}")


def _cards(record):
    public = b"".join(event.SerializeToString() for event in record.events)
    for hand, players in record.dealt_in.items():
        cards = list(record.boards.get(hand, ()))
        for player_id in players:
            if (hand, player_id) not in record.hole_cards:
                if record.is_owed_cards(hand, player_id):
                    yield f"cards: {player_id} never got those of hand {hand}"
                continue
            hole, shown = (
                record.hole_cards[hand, player_id].cards,
                record.shown.get((hand, player_id)),
            )
            cards += (texts := [card.text for card in hole])
            if shown and shown.split() != texts:
                yield f"cards: {player_id} showed other cards than they held in hand {hand}"
            if not shown and any(card.salt in public for card in hole):
                yield f"rights: the log has a card that {player_id} did not show in hand {hand}"
        if len(set(cards)) < len(cards):
            yield f"cards: a card was dealt twice in hand {hand}"


def finished_hands(record):
    for event in record.events:
        if event.HasField("hand_ended"):
            stretch = record.events[event.hand_ended.first_seq - 1 : event.seq]
            yield FinishedHand(
                table_id=record.table_id,
                hand=event.hand_ended.hand,
                config=stretch[0].hand_started.config,
                events=[each for each in stretch if each.WhichOneof("fact") in HAND_EVENTS],
            )


async def _prove(world, past, record, hand):
    """One of its players checks the hand's receipt, with the product's own verifier."""
    viewer = world.random.choice(record.dealt_in[hand.hand])
    if cards := record.hole_cards.get((hand.hand, viewer)):
        hand.hole_cards.CopyFrom(cards)
    try:
        proof = await past.proof((record.table_id, hand.hand))
        played = hand_record(hand, seal_hash(proof.seal))
        receipt = build_receipt(played, proof, public_cards(hand), viewer_of(hand))
        verify(receipt, world.keyring.public_keys)
    except (Refusal, CheckFailed) as error:
        return [f"proof: hand {hand.hand} cannot be proved: {error}"]
    return []
