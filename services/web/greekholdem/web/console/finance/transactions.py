"""The ledger's transactions, and the links between them and what they paid for."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from starlette.responses import Response

from greekholdem.frontend.v1 import lookup_pb2, search_pb2
from greekholdem.frontend.v1.lookup_pb2_grpc import LookupServiceStub
from greekholdem.frontend.v1.search_pb2_grpc import SearchServiceStub
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.v1 import wallet_pb2 as pb
from greekholdem.web.console.cells import (
    Badge,
    Cell,
    Code,
    Link,
    Moment,
    Money,
    Player,
    Row,
    Table,
    address,
    hand_link,
)
from greekholdem.web.console.context import StaffContext, or_refusal
from greekholdem.web.console.figures import word
from greekholdem.web.console.listings import Listing, whole
from greekholdem.web.console.pages import Page
from greekholdem.web.console.sheet import Sheet

_OF_TABLES = (pb.KEY_SCOPE_TABLE, pb.KEY_SCOPE_SETTLEMENT)
_OF_HANDS = (pb.TRANSACTION_KIND_HAND, pb.TRANSACTION_KIND_JACKPOT)
_OF_PLAYERS = {
    pb.ACCOUNT_KIND_PLAYER: "wallet of",
    pb.ACCOUNT_KIND_HELD: "held for",
    pb.ACCOUNT_KIND_DEBT: "debt of",
    pb.ACCOUNT_KIND_INCOMING: "on its way from the operator of",
    pb.ACCOUNT_KIND_OUTGOING: "on its way to the operator of",
}
_KEYS = {
    pb.KEY_SCOPE_CASHIER: "Cashier's key",
    pb.KEY_SCOPE_TABLE: "Buy-in's key",
    pb.KEY_SCOPE_SETTLEMENT: "Settlement's key",
}
_MAX_SETTLEMENTS = 100  # in one call


def transaction_link(number: int) -> Link | None:
    return Link(f"No. {number}", address("transactions", number)) if number else None


def sitting_link(name: str) -> Link:
    table_id, _, number = name.rpartition("/")
    return Link(f"Sitting {number}", address("tables", table_id, "sittings", number))


def source_of(entry: pb.Entry) -> Cell:
    if entry.scope not in _OF_TABLES:
        return (
            Code(entry.key) if entry.scope in (pb.KEY_SCOPE_CASHIER, pb.KEY_SCOPE_OUTCOME) else None
        )
    table = Table(entry.key.rpartition("/")[0])
    return [sitting_link(entry.sitting), "at", table] if entry.sitting else table


async def hands_paid_by(context: StaffContext, keys: Iterable[str]) -> Mapping[str, Cell]:
    """By settlements' keys, all of one table. One that cannot be found is only “hand”."""
    links: dict[str, Cell] = defaultdict(lambda: "hand")
    parts = [key.rpartition("/") for key in keys]
    method = SearchServiceStub(context.api.tables).FindSettledHands
    for at in range(0, len(parts), _MAX_SETTLEMENTS):
        table_id, numbers = parts[0][0], [int(n) for *_, n in parts[at : at + _MAX_SETTLEMENTS]]
        request = search_pb2.FindSettledHandsRequest(table_id=table_id, settlements=numbers)
        if not isinstance(found := await or_refusal(context.call(method, request)), Refusal):
            links |= {
                f"{table_id}/{n}": hand_link(table_id, hand) for n, hand in found.hands.items()
            }
    return links


def legs(postings: Iterable[pb.Transaction], anonymous: bool = False) -> Listing:
    """At an anonymous table they name no player, and lead to no page that does."""
    rows = (
        (
            None if anonymous else transaction_link(posted.transaction_id),
            Moment(posted.time_ms),
            word(leg.account, "kind") if anonymous else _account(leg.account),
            Money(leg.amount, leg.account.currency, True),
        )
        for posted in postings
        for leg in posted.legs
    )
    headings = "Transaction", "Posted", "Account", "Amount"
    return Listing("Ledger entries", headings, whole(rows), "No money moved.", key="legs")


def _account(account: pb.Account) -> Cell:
    if account.kind == pb.ACCOUNT_KIND_SITTING:
        return [sitting_link(account.owner), "of", Player(account.player_id)]
    if account.kind == pb.ACCOUNT_KIND_TOURNAMENT:
        return ["tournament", Table(account.owner)]
    if account.kind in _OF_PLAYERS:
        return [_OF_PLAYERS[account.kind], Player(account.owner)]
    return f"{word(account, 'kind')} {account.owner or account.pool}".strip()


def under_key(context: StaffContext, text: str) -> Listing:
    async def rows() -> list[Row]:
        digits = text.lower().removeprefix("no.").strip()
        number = int(digits) if digits.isascii() and digits.isdigit() and len(digits) < 19 else 0
        request = lookup_pb2.FindTransactionsRequest(key=text, transaction_id=number)
        found = await context.call(LookupServiceStub(context.api.wallets).FindTransactions, request)
        return [*map(_posted, found.transactions), *map(_refused, found.refused)]

    headings = "Transaction", "Kind", "Key", "When", "Players", "Moved"
    return Listing("Transactions", headings, whole(rows), key="transactions", csv=False)


def _posted(posted: pb.Transaction) -> Row:
    owners = (
        leg.account.player_id or leg.account.owner * (leg.account.kind in _OF_PLAYERS)
        for leg in posted.legs
    )
    moved = sum(max(leg.amount, 0) for leg in posted.legs)
    return (
        transaction_link(posted.transaction_id),
        word(posted, "kind"),
        Code(posted.key),
        Moment(posted.time_ms),
        [Player(each) for each in dict.fromkeys(owners) if each],
        Money(moved, posted.legs[0].account.currency) if posted.legs else None,
    )


def _refused(refused: lookup_pb2.RefusedPosting) -> Row:
    key, why = Code(refused.key), refused.refusal.message
    return Badge("refused", "bad"), word(refused, "kind"), key, Moment(refused.time_ms), why, None


async def transaction(context: StaffContext) -> Response:
    request = lookup_pb2.FindTransactionsRequest(transaction_id=context.number_in_path("number"))
    found = await context.call(LookupServiceStub(context.api.wallets).FindTransactions, request)
    if not found.transactions:
        raise Refusal(Reason.NOT_FOUND, "no transaction has that number")
    posted = found.transactions[0]
    facts: dict[str, Cell] = {
        "Kind": word(posted, "kind"),
        "Posted": Moment(posted.time_ms),
        "By": posted.posted_by,
        _KEYS.get(posted.scope, "Key"): Code(posted.key),
    }
    if posted.scope in _OF_TABLES:
        facts["At"] = Table(posted.key.rpartition("/")[0])
    if posted.kind in _OF_HANDS:
        facts["Pays"] = (await hands_paid_by(context, [posted.key]))[posted.key]
    if posted.scope == pb.KEY_SCOPE_ADJUSTMENT:
        facts |= await _why_adjusted(context, posted)
    sheet = Sheet(f"Transaction {posted.transaction_id}", [legs([posted])], facts=facts)
    return await sheet.show(context)


async def _why_adjusted(context: StaffContext, posted: pb.Transaction) -> dict[str, Cell]:
    for player_id in {leg.account.owner for leg in posted.legs if leg.account.kind in _OF_PLAYERS}:
        async for each in context.wallet.accounting.adjustments(player_id):
            if each.adjustment_id == posted.key:
                return {"Proposed by": each.proposed_by, "Because": each.reason}
    return {}


PAGES = [Page("/transactions/{number}", transaction)]
