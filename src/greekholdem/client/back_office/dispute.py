"""One hand, as the table, the dealer and the wallet each have it."""

from collections.abc import Sequence
from dataclasses import dataclass

from greekholdem.client.back_office.oversight import Oversight
from greekholdem.client.history import History
from greekholdem.client.money.wallet import Wallet
from greekholdem.receipts.checks import CheckFailed
from greekholdem.receipts.receipt import Receipt
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.tournament import ids
from greekholdem.v1.dealing_pb2 import Seal
from greekholdem.v1.events_pb2 import Event, HandEnded
from greekholdem.v1.game_pb2 import TableConfig
from greekholdem.v1.oversight_pb2 import Sighting
from greekholdem.v1.wallet_pb2 import ACCOUNT_KIND_SITTING, Transaction


@dataclass(frozen=True)
class Dispute:
    table_id: str
    hand: int
    events: Sequence[Event]
    sightings: Sequence[Sighting]
    postings: Sequence[Transaction]  # none until the hand is settled, nor ever in a tournament
    receipt: Receipt | None  # once it is settled
    problems: Sequence[str]  # where the three disagree

    @property
    def config(self) -> TableConfig:
        return next(e.hand_started.config for e in self.events if e.HasField("hand_started"))

    @property
    def seal(self) -> Seal:
        """The one that was played. Any before it were burned."""
        return [e.decks_sealed.seal for e in self.events if e.HasField("decks_sealed")][-1]


async def gather(
    oversight: Oversight, history: History, wallet: Wallet, table_id: str, hand: int
) -> Dispute:
    timeline = await oversight.timeline(table_id, hand)
    ended = timeline.events[-1].hand_ended
    cash = ids.is_cash(table_id)
    posted = await wallet.settlements(keys_of(table_id, ended)) if cash else ()
    postings = sorted(posted, key=lambda each: each.transaction_id)
    receipt, problems = None, []
    if postings and not pays(postings[0], table_id, ended):
        problems.append("the ledger's postings are not the hand's result")
    if postings or not cash:
        try:
            receipt = await history.receipt(table_id, hand)
            await history.verify(receipt)
        except CheckFailed as failure:
            problems.append(f"the receipt fails its check: {failure}")
        except Refusal as refusal:
            if refusal.reason not in (Reason.DEAL_CONFLICT, Reason.NOT_FOUND):
                raise
            stage = "in the ledger" if cash else "over"
            problems.append(f"the hand is {stage}, but the dealer has not closed it")
    return Dispute(table_id, hand, timeline.events, timeline.sightings, postings, receipt, problems)


def keys_of(table_id: str, ended: HandEnded) -> list[str]:
    """Of the hand's result, and of any jackpot that it won."""
    return [f"{table_id}/{n}" for n in (ended.settlement, ended.jackpot_settlement) if n]


def pays(posted: Transaction, table_id: str, ended: HandEnded) -> bool:
    legs = (leg for leg in posted.legs if leg.account.kind == ACCOUNT_KIND_SITTING)
    won = {f"{table_id}/{result.sitting}": result.net for result in ended.results if result.net}
    return {leg.account.owner: leg.amount for leg in legs} == won
