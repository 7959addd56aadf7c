"""`WalletService`: the wallet as cashiers, players and staff see it."""

from collections.abc import AsyncIterator
from contextlib import aclosing

from greekholdem.runtime import fields
from greekholdem.runtime.auth.roles import BACK_OFFICE, Role
from greekholdem.runtime.concurrency.tasks import together
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.rpc.interceptor import Context, allow, current_caller
from greekholdem.v1 import wallet_pb2 as pb
from greekholdem.v1.player_data_pb2 import PlayerRecord
from greekholdem.v1.wallet_pb2_grpc import WalletServiceServicer
from greekholdem.wallet.api import messages
from greekholdem.wallet.api.callers import (
    ACCOUNTING_ROLES,
    STAFF,
    check_not_own,
    log_staff_action,
    readable_player,
)
from greekholdem.wallet.ledger import accounts, postings
from greekholdem.wallet.ledger.postings import AuditEntry, Posting, Scope
from greekholdem.wallet.operators.balances import OperatorBalances
from greekholdem.wallet.store.group_commit import GroupCommitter
from greekholdem.wallet.store.player_data import PlayerData
from greekholdem.wallet.store.pools import Pools
from greekholdem.wallet.store.registrations import Registrations
from greekholdem.wallet.store.statements import Statements

MAX_POSTINGS = 1000
MAX_KEY_CHARS = fields.MAX_ID_CHARS + len(f"/{postings.MAX_NUMBER}")

_REGISTRARS = frozenset({Role.CASHIER, Role.SUPPORT, Role.ADMIN})
_SCOPES = {number: scope for scope, number in messages.SCOPES.items()}


class WalletService(WalletServiceServicer):
    def __init__(
        self,
        committer: GroupCommitter,
        pools: Pools,
        registrations: Registrations,
        operators: OperatorBalances,
    ) -> None:
        self._operators = operators
        self._player_data = PlayerData(pools.reports)
        self._registrations = registrations
        self._committer = committer
        self._statements = Statements(pools.lookups)
        self._history = Statements(pools.past_lookups)
        self._own_postings = Statements(pools.postings)

    @allow(Role.CASHIER)
    async def Deposit(self, request: pb.DepositRequest, context: Context) -> pb.DepositResponse:
        posting = postings.deposit(
            request.request_id, request.player_id, request.currency, request.amount
        )
        transaction_id, balance = await self._post_one(posting)
        return pb.DepositResponse(transaction_id=transaction_id, balance=balance)

    @allow(Role.CASHIER)
    async def Withdraw(self, request: pb.WithdrawRequest, context: Context) -> pb.WithdrawResponse:
        posting = postings.withdrawal(
            request.request_id, request.player_id, request.currency, request.amount
        )
        transaction_id, balance = await self._post_one(posting)
        return pb.WithdrawResponse(transaction_id=transaction_id, balance=balance)

    @allow(Role.CASHIER)
    async def PostBatch(
        self, request: pb.PostBatchRequest, context: Context
    ) -> pb.PostBatchResponse:
        fields.check_count("postings", len(request.postings), MAX_POSTINGS)
        items = [messages.read_posting(message) for message in request.postings]
        # One line for the call: the ledger itself records who posted each transaction.
        log_staff_action("post_batch", postings=len(items))
        response = pb.PostBatchResponse()
        add = response.results.add
        for outcome in await self._committer.post(items, current_caller().subject):
            if isinstance(outcome, Refusal):
                add(error=outcome.to_error())
            elif outcome.refusal:
                add(error=outcome.refusal.to_error())
            else:
                add(transaction_id=outcome.transaction_id)
        return response

    @allow(Role.PLAYER, *_REGISTRARS)
    async def RegisterPlayer(
        self, request: pb.RegisterPlayerRequest, context: Context
    ) -> pb.RegisterPlayerResponse:
        caller = current_caller()
        player_id = fields.check_id("player_id", request.player_id or caller.player_id or "")
        if player_id != caller.player_id:
            caller.require(_REGISTRARS, "registering another player")
            log_staff_action("register_player", player_id=player_id)
        await self._registrations.register(player_id, caller.subject)
        return pb.RegisterPlayerResponse()

    @allow(Role.PLAYER, *STAFF)
    async def GetBalance(
        self, request: pb.GetBalanceRequest, context: Context
    ) -> pb.GetBalanceResponse:
        player_id = readable_player(request.player_id, "read_balance")
        currency = request.currency and fields.check_currency(request.currency)
        balances = await self._statements.balances(player_id, currency)
        elsewhere = self._operators.keeps_money_of(player_id)
        response = pb.GetBalanceResponse(
            balances=[pb.Balance(**each._asdict(), operator_wallet=elsewhere) for each in balances],
            player_id=player_id,
        )
        if elsewhere and request.ask_operator:
            asked = (self._operators.ask(player_id, each.currency) for each in balances)
            for balance, theirs in zip(response.balances, await together(*asked), strict=True):
                if theirs is not None:
                    balance.operator_balance = theirs
        return response

    @allow(Role.PLAYER, Role.GATEWAY, *STAFF)
    async def GetHouseBalance(
        self, request: pb.GetHouseBalanceRequest, context: Context
    ) -> pb.GetHouseBalanceResponse:
        currency = fields.check_currency(request.currency)
        sees_accounts, response = (
            current_caller().roles & ACCOUNTING_ROLES,
            pb.GetHouseBalanceResponse(),
        )
        for pool, balance, seeded in await self._statements.jackpots(currency):
            response.pools.add(pool=pool, balance=balance, seeded=seeded if sees_accounts else None)
            if not pool:
                response.jackpot = balance
        if sees_accounts:
            response.rake = await self._statements.balance(accounts.rake(currency))
        return response

    @allow(Role.PLAYER, *STAFF)
    async def ListEntries(
        self, request: pb.ListEntriesRequest, context: Context
    ) -> pb.ListEntriesResponse:
        player_id = readable_player(request.player_id, "read_statement")
        account = accounts.player(player_id, fields.check_currency(request.currency))
        size = fields.check_page_size(request.page_size)
        start = fields.page_position(request.page_token)
        period_ms = fields.check_period(request.since_ms, request.until_ms)
        lines = await self._history.lines(account, start, size + 1, period_ms)
        entries, token = messages.write_page(lines, size)
        return pb.ListEntriesResponse(entries=entries, next_page_token=token)

    @allow(*STAFF)
    async def GetTransaction(
        self, request: pb.GetTransactionRequest, context: Context
    ) -> pb.GetTransactionResponse:
        scope = _SCOPES.get(request.scope or pb.KEY_SCOPE_CASHIER)
        if scope is None:
            raise Refusal(Reason.INVALID_FIELD, f"scope {request.scope} is not a KeyScope")
        if scope not in (Scope.CASHIER, Scope.OUTCOME):
            current_caller().require(BACK_OFFICE, f"looking up a {scope} key")
        if not fields.check_text("key", request.key, MAX_KEY_CHARS):
            raise Refusal(Reason.INVALID_FIELD, "key is required")
        log_staff_action("read_transaction", scope=scope, key=request.key)
        result = await self._statements.result(scope, request.key)
        if result is None:
            raise Refusal(Reason.NOT_FOUND, f"nothing is stored under this {scope} key")
        if isinstance(result, Refusal):
            return pb.GetTransactionResponse(refusal=result.to_error())
        return pb.GetTransactionResponse(transaction=messages.write_transaction(result))

    @allow(*BACK_OFFICE)
    async def GetSettlements(
        self, request: pb.GetSettlementsRequest, context: Context
    ) -> pb.GetSettlementsResponse:
        fields.check_count("keys", len(request.keys), fields.MAX_PAGE_SIZE)
        keys = [fields.check_text("keys", key, MAX_KEY_CHARS) for key in request.keys]
        log_staff_action("read_settlements", keys=len(keys))
        posted = await self._history.posted(Scope.SETTLEMENT, keys)
        return pb.GetSettlementsResponse(transactions=map(messages.write_transaction, posted))

    @allow(Role.SUPPORT, Role.ADMIN)
    async def ExportWalletData(
        self, request: pb.ExportWalletDataRequest, context: Context
    ) -> AsyncIterator[pb.ExportWalletDataResponse]:
        player_id = fields.check_id("player_id", request.player_id)
        log_staff_action("export_player", player_id=player_id)
        async with aclosing(self._player_data.export(player_id)) as pieces:
            async for kind, found in pieces:
                records = (PlayerRecord(kind=kind, json=each) for each in found)
                yield pb.ExportWalletDataResponse(records=records)

    @allow(Role.ADMIN)
    async def EraseWalletData(
        self, request: pb.EraseWalletDataRequest, context: Context
    ) -> pb.EraseWalletDataResponse:
        player_id, reason = check_not_own(request.player_id), fields.check_reason(request.reason)
        logged = AuditEntry(current_caller().subject, "EraseWalletData", player_id, reason, "")
        return pb.EraseWalletDataResponse(erased=await self._player_data.erase(player_id, logged))

    async def _post_one(self, posting: Posting) -> tuple[int, int]:
        """The transaction's id, and the player's balance just after it."""
        _, (player, amount) = posting.legs
        log_staff_action(posting.kind, key=posting.key, account=player.name, amount=amount)
        result = await self._committer.post_one(posting, current_caller().subject)
        return result.transaction_id, await self._own_postings.balance_after(result, player)
