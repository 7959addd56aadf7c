"""The wallet's calls, for one caller."""

from collections.abc import AsyncIterator, Iterable
from functools import cached_property, partial
from typing import TYPE_CHECKING

import grpc

from greekholdem.client.connection.pages import paged
from greekholdem.client.connection.retries import Caller
from greekholdem.client.enums import named
from greekholdem.client.money.accounting import Accounting
from greekholdem.client.money.cashier import Cashier
from greekholdem.client.money.operators import Operators
from greekholdem.client.money.protection import Protections
from greekholdem.client.money.rewards import Rewards
from greekholdem.runtime.errors import Refusal, SetupError
from greekholdem.runtime.fields import check_amount, check_currency
from greekholdem.v1 import wallet_pb2 as pb
from greekholdem.v1.wallet_pb2_grpc import WalletServiceStub

if TYPE_CHECKING:
    from greekholdem.v1.wallet_pb2_grpc import WalletServiceAsyncStub


def connected(channel: grpc.aio.Channel | None) -> grpc.aio.Channel:
    if channel is None:
        raise SetupError("the client was given no wallet address: pass `wallets`")
    return channel


class Wallet:
    """`player_id` defaults to the caller. A payment's `key` makes any repeat of it safe."""

    def __init__(self, channel: grpc.aio.Channel | None, call: Caller) -> None:
        self._connected = partial(connected, channel)
        self._call = call
        self.cashier = Cashier(self._connected, call)
        self.accounting = Accounting(self._connected, call)
        self.protection = Protections(self._connected, call)
        self.operators = Operators(self._connected, call)
        self.rewards = Rewards(self._connected, call)

    @cached_property
    def _stub(self) -> "WalletServiceAsyncStub":
        return WalletServiceStub(self._connected())

    async def deposit(
        self, player_id: str, currency: str, amount: int, *, key: str
    ) -> pb.DepositResponse:
        request = pb.DepositRequest(
            request_id=key,
            player_id=player_id,
            currency=currency,
            amount=check_amount("amount", amount),
        )
        return await self._call(self._stub.Deposit, request)

    async def withdraw(
        self, player_id: str, currency: str, amount: int, *, key: str
    ) -> pb.WithdrawResponse:
        request = pb.WithdrawRequest(
            request_id=key,
            player_id=player_id,
            currency=currency,
            amount=check_amount("amount", amount),
        )
        return await self._call(self._stub.Withdraw, request)

    async def post(self, postings: Iterable[pb.Posting]) -> list[int | Refusal]:
        """For each posting in order, its transaction's number or why it was refused."""
        response = await self._call(self._stub.PostBatch, pb.PostBatchRequest(postings=postings))
        return [
            Refusal.from_error(result.error) if result.HasField("error") else result.transaction_id
            for result in response.results
        ]

    async def register_player(self, player_id: str = "") -> None:
        """Makes a player known to a wallet that takes registered players only."""
        await self._call(self._stub.RegisterPlayer, pb.RegisterPlayerRequest(player_id=player_id))

    async def balance(
        self, currency: str, player_id: str = "", *, ask_operator: bool = False
    ) -> pb.Balance:
        """With `ask_operator`, it has `operator_balance` if an operator keeps it and answers."""
        request = pb.GetBalanceRequest(
            player_id=player_id, currency=check_currency(currency), ask_operator=ask_operator
        )
        return (await self._call(self._stub.GetBalance, request)).balances[0]

    async def balances(
        self, player_id: str = "", *, ask_operator: bool = False
    ) -> list[pb.Balance]:
        request = pb.GetBalanceRequest(player_id=player_id, ask_operator=ask_operator)
        return list((await self._call(self._stub.GetBalance, request)).balances)

    async def house_balance(self, currency: str) -> pb.GetHouseBalanceResponse:
        """What each jackpot holds and, for finance, auditors and admins, the rake."""
        request = pb.GetHouseBalanceRequest(currency=currency)
        return await self._call(self._stub.GetHouseBalance, request)

    def statement(self, currency: str, player_id: str = "") -> AsyncIterator[pb.Entry]:
        """Every entry, newest first."""
        request = pb.ListEntriesRequest(player_id=player_id, currency=currency)
        return paged(self._call, self._stub.ListEntries, request, lambda page: page.entries)

    async def settlements(self, keys: Iterable[str]) -> list[pb.Transaction]:
        """Those that are posted, of up to 500 keys of the form "<table_id>/<number>"."""
        request = pb.GetSettlementsRequest(keys=keys)
        return list((await self._call(self._stub.GetSettlements, request)).transactions)

    async def transaction(
        self, key: str, scope: str | pb.KeyScope.ValueType = "cashier"
    ) -> pb.GetTransactionResponse:
        """What is stored under a key: a transaction, or a refusal. `scope` names a `KeyScope`."""
        request = pb.GetTransactionRequest(
            key=key, scope=named(pb.KeyScope.DESCRIPTOR, "scope", scope)
        )
        return await self._call(self._stub.GetTransaction, request)
