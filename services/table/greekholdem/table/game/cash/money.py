"""What a table's events mean for the ledger."""

from collections.abc import Callable
from functools import partial

from google.protobuf.message import Message

from greekholdem.internal.v1 import dealer_pb2, ledger_pb2
from greekholdem.internal.v1.table_storage_pb2 import OutboxEntry
from greekholdem.v1 import events_pb2 as ev

MONEY_EVENTS = (ev.BuyInRequested, ev.BuyInResolved, ev.ChipsReturned, ev.HandEnded, ev.PlayerLeft)


def buy_in_of(
    table_id: str, currency: str, intent: ev.BuyInRequested, player_of: Callable[[str], str] = str
) -> ledger_pb2.BuyIn:
    return ledger_pb2.BuyIn(
        table_id=table_id,
        number=intent.buy_in,
        sitting=intent.sitting,
        player_id=player_of(intent.player_id),
        currency=currency,
        amount=intent.amount,
    )


def outbox_entries(
    table_id: str, currency: str, fact: Message | None, player_of: Callable[[str], str] = str
) -> list[OutboxEntry]:
    """The settlements that an event calls for. `player_of` says whose an alias is."""
    settlement = partial(ledger_pb2.Settlement, table_id=table_id, currency=currency)
    if isinstance(fact, ev.PlayerLeft | ev.ChipsReturned):
        paid = ledger_pb2.CashOut(sitting=fact.sitting, player_id=player_of(fact.player_id))
        if isinstance(fact, ev.PlayerLeft):
            paid.amount = fact.amount - fact.returned
        else:
            paid.amount, paid.partial = fact.amount, True
        return [OutboxEntry(settlement=settlement(number=fact.settlement, cash_out=paid))]
    if not isinstance(fact, ev.HandEnded):
        return []
    hand = ledger_pb2.HandSettlement(hand=fact.hand, rake=fact.rake, jackpot_drop=fact.jackpot_drop)
    payout = ledger_pb2.JackpotPayout(hand=fact.hand)
    hand.jackpot_pool = payout.pool = fact.jackpot_pool
    for result in fact.results:
        hand.nets.add(sitting=result.sitting, net=result.net)
        if result.jackpot_bps:
            payout.shares.add(player_id=player_of(result.player_id), bps=result.jackpot_bps)
    closing = dealer_pb2.Closing(
        table_id=table_id, hand=fact.hand, record_hash=fact.record_hash, voided=fact.voided
    )
    entries = [
        OutboxEntry(settlement=settlement(number=fact.settlement, hand=hand), closing=closing)
    ]
    if number := fact.jackpot_settlement:
        entries.append(OutboxEntry(settlement=settlement(number=number, jackpot=payout)))
    return entries
