"""Converts between the contracts' messages and the ledger's own types."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import structlog

from greekholdem.internal.v1 import ledger_pb2
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import MAX_ID_CHARS, check_id, check_text, page_token
from greekholdem.v1 import wallet_pb2 as pb
from greekholdem.wallet.api.protection_messages import LAST_TIME_MS
from greekholdem.wallet.ledger import postings, tournaments
from greekholdem.wallet.ledger.accounts import AccountKind
from greekholdem.wallet.ledger.events import Event
from greekholdem.wallet.ledger.postings import Attribution, Kind, Posting, Scope
from greekholdem.wallet.ledger.rules import Ledger, held_back
from greekholdem.wallet.store.audit import Measure, Piece
from greekholdem.wallet.store.statements import Line, Transaction

MAX_CHANGES_IN_EVENT = 1000

_log = structlog.get_logger()

KINDS = {kind: pb.TransactionKind.Value(f"TRANSACTION_KIND_{kind.name}") for kind in Kind}
SCOPES = {scope: pb.KeyScope.Value(f"KEY_SCOPE_{scope.name}") for scope in Scope}
_ACCOUNT_KINDS = {kind: pb.AccountKind.Value(f"ACCOUNT_KIND_{kind.name}") for kind in AccountKind}
_NAMED_ACCOUNT_KINDS = {number: kind for kind, number in _ACCOUNT_KINDS.items()}


def read_posting(message: pb.Posting) -> Posting | Refusal:
    try:
        legs = []
        for leg in message.legs[: postings.MAX_LEGS + 1]:
            named = leg.account
            kind = _NAMED_ACCOUNT_KINDS.get(named.kind)
            if kind is None:
                return Refusal(Reason.INVALID_FIELD, "each leg needs an account with a kind")
            legs.append((postings.cashiers_account(kind, named.owner, named.currency), leg.amount))
        return postings.transfer(message.request_id, legs)
    except Refusal as refusal:
        return refusal


def read_buy_in(message: ledger_pb2.BuyIn) -> Posting | Refusal:
    try:
        if message.HasField("entry_amount"):
            return _read_entry(message)
        return postings.buy_in(
            message.table_id,
            message.number,
            message.sitting,
            message.player_id,
            message.currency,
            message.amount,
        )
    except Refusal as refusal:
        return refusal
    except Exception:
        _log.exception("cannot read a buy-in", **log_fields(message))
        return postings.failed_buy_in(f"{message.table_id}/{message.number}")


def _read_entry(message: ledger_pb2.BuyIn) -> Posting:
    if message.amount or message.sitting:
        raise Refusal(Reason.INVALID_FIELD, "an entry has no sitting, and no amount but its own")
    return tournaments.entry(
        message.table_id, message.number, message.player_id, message.currency, message.entry_amount
    )


def read_settlements(batch: Iterable[ledger_pb2.Settlement]) -> list[Posting | Refusal]:
    """A malformed one holds back its table's later ones, as any refusal does."""
    items = []
    stopped = set()
    for message in batch:
        item = held_back() if message.table_id in stopped else _read_settlement(message)
        if isinstance(item, Refusal):
            stopped.add(message.table_id)
        items.append(item)
    return items


def _read_settlement(message: ledger_pb2.Settlement) -> Posting | Refusal:
    heading = message.table_id, message.number, message.currency
    try:
        match message.WhichOneof("kind"):
            case "hand":
                hand = message.hand
                nets = [(net.sitting, net.net) for net in hand.nets]
                posting = postings.hand(
                    *heading, hand.hand, nets, hand.rake, hand.jackpot_drop, hand.jackpot_pool
                )
                posting.attribution = _read_attribution(hand.attribution)
                return posting
            case "jackpot":
                won = message.jackpot
                shares = [(share.player_id, share.bps) for share in won.shares]
                return postings.jackpot_payout(*heading, won.hand, shares, won.pool)
            case "cash_out":
                paid = message.cash_out
                return postings.cash_out(
                    *heading, paid.sitting, paid.player_id, paid.amount, paid.partial
                )
            case "prize" | "refund" as name:
                due = getattr(message, name)
                return tournaments.payment(
                    *heading, Kind(name), due.entry, due.player_id, due.amount
                )
            case "shortfall":
                return tournaments.shortfall(*heading, message.shortfall.amount)
            case "tournament_end":
                end = message.tournament_end
                return tournaments.end(*heading, end.fees, end.returned_shortfall)
            case _:
                return Refusal(Reason.INVALID_FIELD, "a settlement needs a kind, such as a hand")
    except Refusal as refusal:
        return refusal
    except Exception:
        _log.exception("cannot read a settlement", **log_fields(message))
        return postings.could_not_post()


def _read_attribution(told: ledger_pb2.Attribution) -> Attribution | None:
    usable = told.stakes.isprintable() and 0 < len(told.stakes) <= MAX_ID_CHARS
    return Attribution(told.stakes, told.rake) if usable else None


def read_event(message: ledger_pb2.RoomEvent) -> Event:
    try:
        data = json.loads(message.data)
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict):
        raise Refusal(Reason.INVALID_FIELD, "data must be a JSON object")
    if not 0 < message.time_ms < LAST_TIME_MS:
        raise Refusal(Reason.INVALID_FIELD, "time_ms must be a time in Unix milliseconds")
    player_id = check_text("player_id", message.player_id, MAX_ID_CHARS)
    return Event(check_id("type", message.type), player_id, message.time_ms, data)


def log_fields(message: ledger_pb2.BuyIn | ledger_pb2.Settlement) -> dict[str, object]:
    return {"table_id": message.table_id[:MAX_ID_CHARS], "number": message.number}


def _write_line(line: Line) -> pb.Entry:
    return pb.Entry(
        transaction_id=line.transaction_id,
        key=line.key,
        kind=KINDS[line.kind],
        amount=line.amount,
        balance=line.balance,
        time_ms=line.time_ms,
        scope=SCOPES[line.scope],
        sitting=line.sitting or "",
    )


def write_page(lines: Sequence[Line], size: int) -> tuple[list[pb.Entry], str]:
    """With the next page's token. One line more than `size` has been read."""
    token = page_token(lines[size].version) if len(lines) > size else ""
    return [_write_line(line) for line in lines[:size]], token


def write_transaction(transaction: Transaction) -> pb.Transaction:
    message = pb.Transaction(
        transaction_id=transaction.id,
        key=transaction.key,
        kind=KINDS[transaction.kind],
        time_ms=transaction.time_ms,
        posted_by=transaction.posted_by,
        scope=SCOPES[transaction.scope],
    )
    for (_, kind, owner, currency, player_id), amount in transaction.legs:
        account = pb.Account(kind=_ACCOUNT_KINDS[kind], owner=owner, currency=currency)
        if kind is AccountKind.SITTING:
            account.player_id = player_id
        elif kind in (AccountKind.JACKPOT, AccountKind.JACKPOT_SEED):
            account.owner, account.pool = "", owner
        message.legs.add(account=account, amount=amount)
    return message


def write_events(ledger: Ledger) -> Iterator[pb.WalletEvents]:
    """What a commit added. A retry added nothing, and so reports nothing."""
    last_id = max((r.transaction_id for _, r, _ in ledger.added if r.entries), default=0)
    if not last_id:
        return
    changes = [
        (posting.kind, entry)
        for posting, result, _ in ledger.added
        for entry in result.entries
        if entry.holding.account.kind is AccountKind.PLAYER
    ]
    for start in range(0, len(changes) or 1, MAX_CHANGES_IN_EVENT):
        events = pb.WalletEvents(last_transaction_id=last_id)
        add = events.balances.add
        for kind, (holding, version, amount, after) in changes[
            start : start + MAX_CHANGES_IN_EVENT
        ]:
            add(
                player_id=holding.account.owner,
                currency=holding.account.currency,
                amount=amount,
                available=after,
                version=version,
                kind=KINDS[kind],
            )
        yield events


def write_piece(piece: Piece) -> ledger_pb2.ReadBooksResponse:
    message = ledger_pb2.ReadBooksResponse()
    for discrepancy in piece.discrepancies:
        message.discrepancies.add(**discrepancy._asdict())
    for table_id, figures in groupby(piece.figures, lambda figure: figure.table_id):
        books = message.tables.add(table_id=table_id)
        for _, measure, number, value, player_id, currency in figures:
            match measure:
                case Measure.SETTLED_THROUGH:
                    books.settled_through = value
                case Measure.RAKE:
                    books.rake = value
                case Measure.JACKPOT_DROP:
                    books.jackpot_drop = value
                case Measure.JACKPOT_PAYOUT:
                    books.jackpot_payouts[number] = value
                case Measure.SITTING:
                    books.sittings[number] = value
                    if currency:
                        holder = books.holders[number]
                        holder.player_id, holder.currency = player_id, currency
                case Measure.BUY_IN:
                    books.buy_ins[number] = value
    return message
