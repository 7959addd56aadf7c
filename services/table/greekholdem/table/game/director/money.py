"""What a tournament's events mean for the ledger."""

from google.protobuf.message import Message

from greekholdem.internal.v1 import ledger_pb2
from greekholdem.internal.v1.table_storage_pb2 import OutboxEntry
from greekholdem.v1 import tournament_log_pb2 as log


def buy_in_of(tournament_id: str, currency: str, intent: log.EntryRequested) -> ledger_pb2.BuyIn:
    return ledger_pb2.BuyIn(
        table_id=tournament_id,
        number=intent.entry,
        player_id=intent.player_id,
        currency=currency,
        entry_amount=intent.amount,
    )


def outbox_entries(tournament_id: str, currency: str, fact: Message | None) -> list[OutboxEntry]:
    """The settlement that the content of a `TournamentEvent` calls for, if any."""
    if not (number := getattr(fact, "settlement", 0)):
        return []
    settlement = ledger_pb2.Settlement(table_id=tournament_id, number=number, currency=currency)
    match fact:
        case log.EntryPlaced(entry=entry, player_id=player_id, prize=amount):
            settlement.prize.CopyFrom(
                ledger_pb2.EntryPayment(entry=entry, player_id=player_id, amount=amount)
            )
        case log.EntryRefunded(entry=entry, player_id=player_id, amount=amount):
            settlement.refund.CopyFrom(
                ledger_pb2.EntryPayment(entry=entry, player_id=player_id, amount=amount)
            )
        case log.PrizesFixed():
            settlement.shortfall.amount = fact.shortfall
        case log.TournamentEnded():
            settlement.tournament_end.CopyFrom(
                ledger_pb2.TournamentEnd(fees=fact.fees, returned_shortfall=fact.returned_shortfall)
            )
    return [OutboxEntry(settlement=settlement)]
