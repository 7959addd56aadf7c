"""Who may do what."""

import copy
import time

import jwt
import pytest
from google.protobuf.empty_pb2 import Empty
from structlog.testing import capture_logs

from greekholdem.internal.v1 import ledger_pb2
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.auth.tokens import Issuer
from greekholdem.runtime.errors import Reason
from greekholdem.runtime.rpc.channels import bearer
from greekholdem.v1 import wallet_pb2 as pb
from greekholdem.v1.accounting_pb2 import StreamMovementsRequest
from greekholdem.v1.accounting_pb2_grpc import AccountingServiceStub
from greekholdem.v1.cashier_pb2_grpc import CashierServiceStub
from greekholdem.v1.protection_pb2 import StreamProtectionChangesRequest
from greekholdem.v1.protection_pb2_grpc import ProtectionServiceStub
from tests.support.services import ISSUER, as_role, refused
from tests.support.wallet_driver import CASHIER, attempt, move, unique

BACK_OFFICE = {Role.SUPPORT, Role.FINANCE, Role.AUDITOR, Role.ADMIN}
STAFF = BACK_OFFICE | {Role.CASHIER}


@pytest.mark.parametrize("role", Role)
async def test_each_call_is_open_to_its_roles_alone(wallet, role):
    table, ann, _ = await wallet.seated_pair()
    await wallet.deposit(ann, 1, key := unique())
    money = {"player_id": ann, "currency": "EUR", "amount": 1}

    async def read_books(request, metadata):
        return [piece async for piece in wallet.ledger.ReadBooks(request, metadata=metadata)]

    async def read_new_books(request, metadata):
        return [piece async for piece in wallet.ledger.ReadNewBooks(request, metadata=metadata)]

    api = wallet.api
    for call, request, roles in [
        (api.Deposit, pb.DepositRequest(request_id=unique(), **money), {Role.CASHIER}),
        (api.Withdraw, pb.WithdrawRequest(request_id=unique(), **money), {Role.CASHIER}),
        (api.PostBatch, pb.PostBatchRequest(), {Role.CASHIER}),
        (api.GetBalance, pb.GetBalanceRequest(player_id=ann), STAFF),
        (api.ListEntries, pb.ListEntriesRequest(player_id=ann, currency="EUR"), STAFF),
        (api.GetTransaction, pb.GetTransactionRequest(key=key), STAFF),
        (
            api.GetTransaction,
            pb.GetTransactionRequest(key=f"{table}/1", scope=pb.KEY_SCOPE_TABLE),
            BACK_OFFICE,
        ),
        (wallet.ledger.Fund, ledger_pb2.FundRequest(), {Role.TABLE}),
        (wallet.ledger.Settle, ledger_pb2.SettleRequest(), {Role.SETTLEMENT}),
        (read_books, ledger_pb2.ReadBooksRequest(), {Role.TABLE, Role.SETTLEMENT}),
        (read_new_books, ledger_pb2.ReadNewBooksRequest(), {Role.TABLE, Role.SETTLEMENT}),
        (wallet.ledger.CheckLedger, ledger_pb2.CheckLedgerRequest(), {Role.TABLE, Role.SETTLEMENT}),
    ]:
        if role in roles:
            await call(request, metadata=as_role(role))
        else:
            with refused(Reason.FORBIDDEN):
                await call(request, metadata=as_role(role))


@pytest.mark.parametrize("role", Role)
async def test_each_back_office_call_is_open_to_its_roles_alone(wallet, role):
    """An empty request from the right role may be refused, but not as forbidden."""
    cashier, accounting = CashierServiceStub(wallet.channel), AccountingServiceStub(wallet.channel)
    protection = ProtectionServiceStub(wallet.channel)
    approvers, protectors = {Role.FINANCE, Role.ADMIN}, {Role.SUPPORT, Role.ADMIN}

    async def stream_movements(_, metadata):
        request = StreamMovementsRequest(after_transaction_id=2**63)
        await accounting.StreamMovements(request, metadata=metadata).read()

    async def stream_changes(_, metadata):
        request = StreamProtectionChangesRequest(after_position=2**63)
        await protection.StreamProtectionChanges(request, metadata=metadata).read()

    for call, roles in [
        (cashier.HoldWithdrawal, {Role.CASHIER}),
        (cashier.ConfirmWithdrawal, {Role.CASHIER}),
        (cashier.CancelWithdrawal, {Role.CASHIER}),
        (cashier.ReverseDeposit, {Role.CASHIER}),
        (cashier.ListHolds, STAFF | {Role.PLAYER}),
        (accounting.ProposeAdjustment, approvers | {Role.SUPPORT}),
        (accounting.ApproveAdjustment, approvers),
        (accounting.RejectAdjustment, approvers | {Role.SUPPORT}),
        (accounting.ListAdjustments, BACK_OFFICE),
        (accounting.ListWalletActions, {Role.AUDITOR, Role.ADMIN}),
        (accounting.GetDayReport, approvers | {Role.AUDITOR}),
        (stream_movements, approvers | {Role.AUDITOR}),
        (protection.GetProtection, STAFF | {Role.PLAYER}),
        (protection.TakeTimeOut, protectors | {Role.PLAYER}),
        (protection.SelfExclude, protectors | {Role.PLAYER}),
        (protection.SetRealityCheck, protectors | {Role.PLAYER}),
        (protection.SetLimit, protectors | {Role.PLAYER}),
        (protection.SetSuspension, protectors),
        (stream_changes, approvers | {Role.AUDITOR}),
        (protection.ReplayProtectionChanges, {Role.ADMIN}),
        (wallet.api.GetSettlements, BACK_OFFICE),
        (wallet.ledger.ReadStandings, {Role.TABLE}),
    ]:
        reason = await attempt(call(Empty(), metadata=as_role(role)))
        assert (reason is not Reason.FORBIDDEN) == (role in roles), call


async def test_a_player_may_name_themselves_and_staff_must_name_somebody(wallet):
    _, ann, _ = await wallet.seated_pair()
    request = pb.GetBalanceRequest(player_id=ann)
    own = await wallet.api.GetBalance(request, metadata=as_role(Role.PLAYER, ann))
    assert own.balances[0].available == 900
    for named in ("", "a\0"):
        with refused(Reason.INVALID_FIELD, "player_id"):
            request = pb.GetBalanceRequest(player_id=named)
            await wallet.api.GetBalance(request, metadata=as_role(Role.SUPPORT, ann))


def unsigned():
    claims = {"iss": ISSUER.issuer, "aud": ISSUER.audience, "sub": "c", "roles": ["cashier"]}
    return jwt.encode({**claims, "exp": time.time() + 3600}, None, algorithm="none")


def for_another_audience():
    issuer = copy.copy(ISSUER)
    issuer.audience = "another"
    return issuer.token("c", Role.CASHIER)


@pytest.mark.parametrize(
    "metadata",
    [
        pytest.param((), id="missing"),
        pytest.param(bearer(""), id="empty"),
        pytest.param(bearer(ISSUER.token("c", Role.CASHIER, -1)), id="expired"),
        pytest.param(bearer(Issuer(Issuer.new_key()).token("c", Role.CASHIER)), id="foreign"),
        pytest.param(bearer(unsigned()), id="unsigned"),
        pytest.param(bearer(for_another_audience()), id="wrong audience"),
        pytest.param(bearer(ISSUER.token("c\0", Role.CASHIER)), id="NUL in subject"),
    ],
)
async def test_a_bad_token_moves_no_money(wallet, metadata):
    ann = unique()
    request = pb.DepositRequest(request_id=unique(), player_id=ann, currency="EUR", amount=1)
    with refused(Reason.UNAUTHENTICATED, "token"):
        await wallet.api.Deposit(request, metadata=metadata)
    assert await wallet.balance(ann) == (0, 0)


async def test_staff_actions_are_logged_and_a_posting_keeps_who_made_it(wallet):
    ann, key = unique(), unique()
    with capture_logs() as logs:
        await wallet.deposit(ann, 5)
        await wallet.post(move("", ann, 1), move("", ann, 1, key))
        await wallet.balance(ann)
        await wallet.look_up(key, caller=CASHIER)
        await wallet.api.GetBalance(pb.GetBalanceRequest(), metadata=as_role(Role.PLAYER, ann))
    assert [(line["action"], line["by"]) for line in logs if line["event"] == "staff action"] == [
        ("deposit", "test-cashier"),
        ("post_batch", "test-cashier"),
        ("read_balance", "test-auditor"),
        ("read_transaction", "test-cashier"),
    ]
    async with wallet.sql() as sql:
        by = await sql.fetchval("SELECT posted_by FROM transactions WHERE key = $1", key)
    assert by == "test-cashier"
