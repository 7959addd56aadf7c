"""A hand's money three ways: by its facts, as the table told it, and as the ledger posted it."""

from collections import Counter

from greekholdem.receipts.checks import Check, CheckFailed
from greekholdem.receipts.record import HandRecord, nets
from greekholdem.v1 import wallet_pb2 as pb
from greekholdem.v1.events_pb2 import HandEnded


def check_payouts(record: HandRecord, ended: HandEnded, posted: pb.Transaction | None) -> None:
    """`record` must have been replayed, so that its facts are known to follow the rules."""
    won = nets(record)
    rake = -sum(won.values())
    due = [(s.seat, s.player_id, won[s.seat], s.stack + won[s.seat]) for s in record.seats]
    if [(r.seat, r.player_id, r.net, r.stack) for r in ended.results] != due or ended.rake != rake:
        raise CheckFailed(Check.PAYOUT, "the logged result is not what the hand's facts add up to")
    if posted is None or posted.kind != pb.TRANSACTION_KIND_HAND:
        raise CheckFailed(Check.PAYOUT, f"the ledger has no hand under {record.ledger_key!r}")

    owed = Counter({(pb.ACCOUNT_KIND_RAKE, "", record.currency): rake})
    for result in ended.results:
        sitting = f"{record.table_id}/{result.sitting}"
        owed[pb.ACCOUNT_KIND_SITTING, sitting, record.currency] += result.net
    for leg in posted.legs:
        owed[leg.account.kind, leg.account.owner, leg.account.currency] -= leg.amount
    if any(owed.values()):
        message = f"the ledger's transaction {posted.transaction_id} is not the hand's result"
        raise CheckFailed(Check.PAYOUT, message)
