"""A real wallet in the test's process, and short ways to call it over gRPC."""

import asyncio
import secrets
from contextlib import asynccontextmanager

import asyncpg
import grpc

from greekholdem.client.connection.credentials import Credential
from greekholdem.client.connection.retries import Caller
from greekholdem.client.money import wallet as sdk
from greekholdem.internal.v1 import ledger_pb2, ledger_pb2_grpc
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.rpc.channels import open_probe
from greekholdem.runtime.rpc.status import refusal_from
from greekholdem.runtime.server import serving
from greekholdem.v1 import wallet_pb2 as pb
from greekholdem.v1 import wallet_pb2_grpc
from greekholdem.wallet.main import wire
from greekholdem.wallet.settings import WalletSettings
from tests.support.services import ISSUER, as_role, settings_for
from tests.support.stack import eventually

CASHIER = as_role(Role.CASHIER)
AUDITOR = as_role(Role.AUDITOR)
TABLE = as_role(Role.TABLE)
SETTLEMENT = as_role(Role.SETTLEMENT)
UNANSWERED = "unanswered"


def unique(prefix="id"):
    return f"{prefix}-{secrets.token_hex(6)}"


def leg(owner, amount, currency="EUR", kind=None):
    """A player's leg, or the cashier's if `owner` is empty."""
    if kind is None:
        kind = pb.ACCOUNT_KIND_PLAYER if owner else pb.ACCOUNT_KIND_CASHIER
    return pb.Leg(account=pb.Account(kind=kind, owner=owner, currency=currency), amount=amount)


def posting(*legs, key=None):
    return pb.Posting(request_id=unique() if key is None else key, legs=legs)


def move(payer, payee, amount, key=None, currency="EUR"):
    return posting(leg(payer, -amount, currency), leg(payee, amount, currency), key=key)


def buy_in(table, number, sitting, player, amount, currency="EUR"):
    return ledger_pb2.BuyIn(
        table_id=table,
        number=number,
        sitting=sitting,
        player_id=player,
        currency=currency,
        amount=amount,
    )


def hand(table, number, nets, rake=0, currency="EUR", drop=0, pool=""):
    nets = [ledger_pb2.SittingNet(sitting=sitting, net=net) for sitting, net in nets.items()]
    result = ledger_pb2.HandSettlement(
        hand=number, nets=nets, rake=rake, jackpot_drop=drop, jackpot_pool=pool
    )
    return ledger_pb2.Settlement(table_id=table, number=number, currency=currency, hand=result)


def jackpot(table, number, shares, currency="EUR", pool=""):
    shares = [ledger_pb2.JackpotShare(player_id=who, bps=bps) for who, bps in shares.items()]
    hit = ledger_pb2.JackpotPayout(hand=number, shares=shares, pool=pool)
    return ledger_pb2.Settlement(table_id=table, number=number, currency=currency, jackpot=hit)


def cash_out(table, number, sitting, player, amount, currency="EUR", partial=False):
    leaver = ledger_pb2.CashOut(sitting=sitting, player_id=player, amount=amount, partial=partial)
    return ledger_pb2.Settlement(table_id=table, number=number, currency=currency, cash_out=leaver)


def new_tournament():
    return f"t{secrets.token_hex(8)}"


def entry(name, number, player, amount, currency="EUR"):
    return ledger_pb2.BuyIn(
        table_id=name, number=number, player_id=player, currency=currency, entry_amount=amount
    )


def settlement(name, number, **kind):
    return ledger_pb2.Settlement(table_id=name, number=number, currency="EUR", **kind)


def pay(name, number, kind, player, amount):
    return settlement(name, number, **{kind: {"entry": 1, "player_id": player, "amount": amount}})


def reasons(results):
    return [Reason(each.error.reason) if each.HasField("error") else None for each in results]


async def attempt(call):
    """Why a stub's or the SDK's call was refused, or None."""
    try:
        await call
    except grpc.aio.AioRpcError as error:
        return refusal_from(error).reason
    except Refusal as refusal:
        return refusal.reason
    return None


async def waiting_for_locks(sql, count):
    query = """SELECT count(*) FROM pg_stat_activity
               WHERE datname = current_database() AND wait_event_type = 'Lock'"""
    await sql.execute("SELECT pg_stat_clear_snapshot()")
    return await sql.fetchval(query) >= count


async def race(wallet, *calls):
    """Lets each call read and lock all that it can before any of them writes."""
    async with wallet.sql() as sql, sql.transaction():
        await sql.execute("LOCK transactions IN SHARE MODE")
        running = asyncio.gather(*calls)
        await eventually(lambda: waiting_for_locks(sql, len(calls)))
    return await running


async def tamper(sql, statements):
    """Changes the books as only the owner of the tables can."""
    tables = ("tables", "accounts", "transactions", "entries")
    async with sql.transaction():
        await sql.execute("SELECT pg_advisory_xact_lock('players'::regclass::oid::integer, 0)")
        await sql.execute("".join(f"ALTER TABLE {t} DISABLE TRIGGER USER;" for t in tables))
        await sql.execute(statements)
        await sql.execute("".join(f"ALTER TABLE {t} ENABLE TRIGGER USER;" for t in tables))


async def set_clock(database_url, now_ms):
    """Stops the clock of every wallet on this database at `now_ms`. None lets it run again."""
    time = "floor(extract(epoch FROM clock_timestamp()) * 1000)" if now_ms is None else now_ms
    connection = await asyncpg.connect(database_url)
    try:
        await connection.execute(
            "CREATE OR REPLACE FUNCTION wallet.clock_ms() RETURNS bigint LANGUAGE sql"
            f" AS 'SELECT ({time})::bigint'"
        )
    finally:
        await connection.close()


class Wallet:
    def __init__(self, channel, database_url, address=""):
        self.address = address
        self.channel = channel
        self.database_url = database_url
        self.api = wallet_pb2_grpc.WalletServiceStub(channel)
        self.ledger = ledger_pb2_grpc.LedgerServiceStub(channel)

    def sdk(self, role, subject=None):
        """The SDK's `client.wallet` for this caller. It retries nothing."""
        token = ISSUER.token(subject or f"test-{role}", role)
        return sdk.Wallet(self.channel, Caller(Credential(token), patience_s=0))

    async def set_clock(self, now_ms):
        await set_clock(self.database_url, now_ms)

    async def standings(self, *player_ids, after_version=None):
        request = ledger_pb2.ReadStandingsRequest(
            player_ids=player_ids, after_version=after_version
        )
        return await self.ledger.ReadStandings(request, metadata=TABLE)

    async def deposit(self, player, amount, key=None, currency="EUR"):
        key = unique() if key is None else key
        fields = {"request_id": key, "player_id": player, "currency": currency, "amount": amount}
        return await self.api.Deposit(pb.DepositRequest(**fields), metadata=CASHIER)

    async def withdraw(self, player, amount, key=None, currency="EUR"):
        key = unique() if key is None else key
        fields = {"request_id": key, "player_id": player, "currency": currency, "amount": amount}
        return await self.api.Withdraw(pb.WithdrawRequest(**fields), metadata=CASHIER)

    async def post(self, *postings):
        request = pb.PostBatchRequest(postings=postings)
        return list((await self.api.PostBatch(request, metadata=CASHIER)).results)

    async def balance(self, player, currency="EUR"):
        """What is available, and what is at tables."""
        request = pb.GetBalanceRequest(player_id=player, currency=currency)
        [balance] = (await self.api.GetBalance(request, metadata=AUDITOR)).balances
        return balance.available, balance.at_tables

    async def look_up(self, key, scope="unspecified", caller=AUDITOR):
        scope = f"KEY_SCOPE_{scope.upper()}" if isinstance(scope, str) else scope
        request = pb.GetTransactionRequest(key=key, scope=scope)
        return await self.api.GetTransaction(request, metadata=caller)

    async def fund(self, *buy_ins):
        request = ledger_pb2.FundRequest(buy_ins=buy_ins)
        return reasons((await self.ledger.Fund(request, metadata=TABLE)).results)

    async def fund_or_wait(self, *buy_ins):
        """As a caller that reads `unanswered`, which is given as that word."""
        request = ledger_pb2.FundRequest(buy_ins=buy_ins, allow_unanswered=True)
        results = (await self.ledger.Fund(request, metadata=TABLE)).results
        return [UNANSWERED if each.unanswered else reasons([each])[0] for each in results]

    async def settle(self, *settlements):
        request = ledger_pb2.SettleRequest(settlements=settlements)
        return reasons((await self.ledger.Settle(request, metadata=SETTLEMENT)).results)

    def read_books(self, table_id=""):
        return self.ledger.ReadBooks(ledger_pb2.ReadBooksRequest(table_id=table_id), metadata=TABLE)

    async def books(self, table_id=""):
        """The discrepancies by their words, and each table's books."""
        problems, tables = {}, {}
        async for piece in self.read_books(table_id):
            problems |= {each.problem: each.amount for each in piece.discrepancies}
            for part in piece.tables:
                tables.setdefault(part.table_id, ledger_pb2.TableBooks()).MergeFrom(part)
        return problems, tables

    async def check_stretches(self, *parts):
        """The words of what is wrong, from every stretch of those parts."""
        problems = set()
        for part in parts:
            request, more = ledger_pb2.CheckLedgerRequest(part=f"LEDGER_PART_{part.upper()}"), True
            while more:
                checked = await self.ledger.CheckLedger(request, metadata=TABLE)
                problems |= {each.problem for each in checked.discrepancies}
                request.after, more = checked.through, checked.more
        return problems

    async def seated_pair(self):
        """A new table where two new players each have 100 in sittings 1 and 2, and 900 left."""
        table, ann, bob = unique("table"), unique("ann"), unique("bob")
        await self.post(move("", ann, 1000), move("", bob, 1000))
        funded = await self.fund(buy_in(table, 1, 1, ann, 100), buy_in(table, 2, 2, bob, 100))
        assert funded == [None, None]
        return table, ann, bob

    @asynccontextmanager
    async def sql(self):
        settings = {"search_path": "wallet"}
        connection = await asyncpg.connect(self.database_url, server_settings=settings)
        try:
            yield connection
        finally:
            await connection.close()

    async def tamper(self, statements):
        async with self.sql() as sql:
            await tamper(sql, statements)


@asynccontextmanager
async def running_wallet(folder, database_url, redis_url, **more):
    settings = settings_for(WalletSettings, folder, database_url, redis_url, **more)
    # The tests ask this very wallet, also while it is unhealthy.
    async with serving(settings, wire) as address, open_probe(address) as channel:
        yield Wallet(channel, database_url, address)
