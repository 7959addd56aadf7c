"""A hand's money three ways: by its facts, as the table told it, and as the ledger posted it."""

from collections import Counter

from greekholdem.engine.rules import WHOLE_BPS
from greekholdem.receipts.checks import Check, CheckFailed
from greekholdem.receipts.jackpot import jackpot_result
from greekholdem.receipts.record import HandRecord, nets
from greekholdem.v1 import wallet_pb2 as pb
from greekholdem.v1.events_pb2 import HandEnded


def check_payouts(record: HandRecord, ended: HandEnded, posted: pb.Transaction | None) -> None:
    """`record` must have been replayed, so that its facts are known to follow the rules."""
    won = nets(record)
    jackpot = jackpot_result(record)
    rake = -sum(won.values()) - jackpot.drop
    shares = tuple((r.seat, r.jackpot_bps) for r in ended.results if r.jackpot_bps)
    logged = ended.jackpot_drop, shares, bool(ended.jackpot_settlement)
    if logged != (jackpot.drop, jackpot.shares, bool(jackpot.shares)):
        raise CheckFailed(Check.PAYOUT, "the logged jackpot is not what the hand's facts give")
    due = [(s.seat, s.player_id, won[s.seat], s.stack + won[s.seat]) for s in record.seats]
    if [(r.seat, r.player_id, r.net, r.stack) for r in ended.results] != due or ended.rake != rake:
        raise CheckFailed(Check.PAYOUT, "the logged result is not what the hand's facts add up to")
    if record.tournament:  # Chips never reach the ledger.
        return
    if posted is None or posted.kind != pb.TRANSACTION_KIND_HAND:
        raise CheckFailed(Check.PAYOUT, f"the ledger has no hand under {record.ledger_key!r}")

    owed = Counter({(pb.ACCOUNT_KIND_RAKE, "", record.currency): rake})
    owed[pb.ACCOUNT_KIND_JACKPOT, "", record.currency] = jackpot.drop
    for result in ended.results:
        sitting = f"{record.table_id}/{result.sitting}"
        owed[pb.ACCOUNT_KIND_SITTING, sitting, record.currency] += result.net
    for leg in posted.legs:
        owed[leg.account.kind, leg.account.owner, leg.account.currency] -= leg.amount
    if any(owed.values()) or _pools(posted) - {ended.jackpot_pool}:
        message = f"the ledger's transaction {posted.transaction_id} is not the hand's result"
        raise CheckFailed(Check.PAYOUT, message)


def check_jackpot_payout(ended: HandEnded, posted: pb.Transaction, anonymous: bool = False) -> None:
    """There must be some balance of which each payment is its player's share, rounded down.

    Where the hand has only aliases, the largest share is taken to be the largest payment's.
    """
    shares = {
        result.player_id: result.jackpot_bps for result in ended.results if result.jackpot_bps
    }
    paid = {leg.account.owner: leg.amount for leg in posted.legs if leg.amount > 0}
    if anonymous:
        payees = [*sorted(paid, key=paid.__getitem__, reverse=True), *shares]
        shares = dict(zip(payees, sorted(shares.values(), reverse=True), strict=False))
    payers = {leg.account.kind for leg in posted.legs if leg.amount < 0}
    least = max(-(-paid.get(player, 0) * WHOLE_BPS // bps) for player, bps in shares.items())
    due = {player: least * bps // WHOLE_BPS for player, bps in shares.items()}
    if (
        posted.kind != pb.TRANSACTION_KIND_JACKPOT
        or payers - {pb.ACCOUNT_KIND_JACKPOT}
        or _pools(posted) - {ended.jackpot_pool}
        or paid != {player: amount for player, amount in due.items() if amount}
    ):
        message = f"the ledger's transaction {posted.transaction_id} is not the jackpot's shares"
        raise CheckFailed(Check.PAYOUT, message)


def _pools(posted: pb.Transaction) -> set[str]:
    return {leg.account.pool for leg in posted.legs if leg.account.kind == pb.ACCOUNT_KIND_JACKPOT}
