"""`BooksService`."""

import asyncio

from greekholdem.runtime import fields
from greekholdem.runtime.auth.roles import BACK_OFFICE, Role
from greekholdem.runtime.rpc.interceptor import Context, allow, current_caller
from greekholdem.table.adapters.postgres import last_reconciliation
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.adapters.postgres.rake import rake_by_player
from greekholdem.table.ports import Closings, Ledger
from greekholdem.table.reconciliation.books import reconcile
from greekholdem.table.reconciliation.incremental import reconcile_new
from greekholdem.v1 import books_pb2 as pb
from greekholdem.v1.books_pb2_grpc import BooksServiceServicer

_MAY_RECONCILE = Role.FINANCE, Role.AUDITOR, Role.ADMIN


class Books(BooksServiceServicer):
    def __init__(self, db: Database, reports: Database, wallet: Ledger, dealer: Closings) -> None:
        self._db = db
        self._reports = reports
        self._wallet = wallet
        self._dealer = dealer
        self._one_at_a_time = {reconcile: asyncio.Lock(), reconcile_new: asyncio.Lock()}

    @allow(*_MAY_RECONCILE)
    async def Reconcile(
        self, request: pb.ReconcileRequest, context: Context
    ) -> pb.ReconcileResponse:
        check = reconcile_new if request.incremental else reconcile
        async with self._one_at_a_time[check]:
            return await check(self._db, self._wallet, self._dealer)

    @allow(*BACK_OFFICE)
    async def GetLastReconciliation(
        self, request: pb.GetLastReconciliationRequest, context: Context
    ) -> pb.GetLastReconciliationResponse:
        last = await last_reconciliation.read(self._db)
        if current_caller().roles.isdisjoint(_MAY_RECONCILE):
            last.ClearField("problems")  # They give balances, the house's among them.
        return last

    @allow(Role.FINANCE, Role.AUDITOR, Role.ADMIN)
    async def ListRake(self, request: pb.ListRakeRequest, context: Context) -> pb.ListRakeResponse:
        size = fields.check_page_size(request.page_size)
        found = await rake_by_player(
            self._reports,
            fields.check_currency(request.currency),
            *fields.check_period(request.since_ms, request.until_ms),
            fields.check_text("page_token", request.page_token, fields.MAX_ID_CHARS),
            size + 1,
        )
        following = found[size - 1].player_id if len(found) > size else ""
        return pb.ListRakeResponse(players=found[:size], next_page_token=following)
