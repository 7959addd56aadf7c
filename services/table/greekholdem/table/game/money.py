"""What a table's events mean for the ledger."""

from google.protobuf.message import Message

from greekholdem.internal.v1 import dealer_pb2, ledger_pb2
from greekholdem.internal.v1.table_storage_pb2 import OutboxEntry
from greekholdem.v1 import events_pb2 as ev

MONEY_EVENTS = (ev.BuyInRequested, ev.BuyInResolved, ev.HandEnded, ev.PlayerLeft)


def buy_in_of(table_id: str, currency: str, intent: ev.BuyInRequested) -> ledger_pb2.BuyIn:
    return ledger_pb2.BuyIn(
        table_id=table_id,
        number=intent.buy_in,
        sitting=intent.sitting,
        player_id=intent.player_id,
        currency=currency,
        amount=intent.amount,
    )


def outbox_entry(table_id: str, currency: str, fact: Message | None) -> OutboxEntry | None:
    """The settlement that a hand's end or a departure calls for."""
    if not isinstance(fact, ev.HandEnded | ev.PlayerLeft):
        return None
    settlement = ledger_pb2.Settlement(table_id=table_id, number=fact.settlement, currency=currency)
    if isinstance(fact, ev.PlayerLeft):
        settlement.cash_out.CopyFrom(
            ledger_pb2.CashOut(sitting=fact.sitting, player_id=fact.player_id, amount=fact.amount)
        )
        return OutboxEntry(settlement=settlement)
    settlement.hand.hand, settlement.hand.rake = fact.hand, fact.rake
    for result in fact.results:
        settlement.hand.nets.add(sitting=result.sitting, net=result.net)
    closing = dealer_pb2.Closing(
        table_id=table_id, hand=fact.hand, record_hash=fact.record_hash, voided=fact.voided
    )
    return OutboxEntry(settlement=settlement, closing=closing)
