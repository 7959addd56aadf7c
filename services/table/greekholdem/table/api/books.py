"""`BooksService`: gathers both sides of the books, in the order that makes them comparable."""

import asyncio

from greekholdem.internal.v1.ledger_pb2 import Discrepancy, TableBooks
from greekholdem.runtime import fields
from greekholdem.runtime.auth import Role
from greekholdem.runtime.errors import Refusal
from greekholdem.runtime.guard import Context, allow
from greekholdem.table.game.state import UnknownFormat
from greekholdem.table.peers import Peers
from greekholdem.table.reconciliation import Reconciliation
from greekholdem.table.store import log
from greekholdem.table.store.books import Mark, mark_tables, rake_by_player
from greekholdem.table.store.database import Database
from greekholdem.v1 import books_pb2 as pb
from greekholdem.v1.books_pb2_grpc import BooksServiceServicer

MAX_PROBLEMS_LISTED = 1000


class Books(BooksServiceServicer):
    def __init__(self, db: Database, peers: Peers) -> None:
        self._db = db
        self._peers = peers
        self._one_at_a_time = asyncio.Lock()

    @allow(Role.FINANCE, Role.AUDITOR, Role.ADMIN)
    async def Reconcile(
        self, request: pb.ReconcileRequest, context: Context
    ) -> pb.ReconcileResponse:
        async with self._one_at_a_time:
            marks = await mark_tables(self._db)
            found: list[Discrepancy] = []
            ledger: dict[str, TableBooks] = {}
            async for piece in self._peers.read_books():
                found.extend(piece.discrepancies)
                for books in piece.tables:
                    ledger.setdefault(books.table_id, TableBooks()).MergeFrom(books)
            table_ids = sorted(marks.keys() | ledger.keys())
            for table_id in table_ids:
                mark, books = marks.get(table_id, Mark()), ledger.get(table_id, TableBooks())
                found.extend(await self._check(table_id, mark, books))
        problems = [discrepancy.problem for discrepancy in found[:MAX_PROBLEMS_LISTED]]
        if len(found) > len(problems):
            problems.append(f"and {len(found) - len(problems)} more problems")
        return pb.ReconcileResponse(
            difference=min(sum(discrepancy.amount for discrepancy in found), 2**63 - 1),
            unsettled=sum(len(mark.outbox) for mark in marks.values()),
            problems=problems,
            tables=len(table_ids),
            settlements=sum(books.settled_through for books in ledger.values()),
        )

    @allow(Role.FINANCE, Role.AUDITOR, Role.ADMIN)
    async def ListRake(self, request: pb.ListRakeRequest, context: Context) -> pb.ListRakeResponse:
        size = fields.check_page_size(request.page_size)
        found = await rake_by_player(
            self._db,
            fields.check_currency(request.currency),
            request.since_ms,
            request.until_ms or 2**63 - 1,
            fields.check_text("page_token", request.page_token, fields.MAX_ID_CHARS),
            size + 1,
        )
        following = found[size - 1].player_id if len(found) > size else ""
        return pb.ListRakeResponse(players=found[:size], next_page_token=following)

    async def _check(self, table_id: str, mark: Mark, books: TableBooks) -> list[Discrepancy]:
        try:
            table = await log.load(self._db, table_id)
        except (Refusal, UnknownFormat, RuntimeError) as error:
            problem = f"table {table_id}: its log cannot be read: {error}"
            return [Discrepancy(problem=problem, amount=sum(books.sittings.values()))]
        reconciliation = Reconciliation(table, mark, books)
        from_seq = 1
        while from_seq <= table.seq and (
            events := await log.read(self._db, table_id, from_seq, money_only=True)
        ):
            for event in events:
                reconciliation.read(event)
            from_seq = events[-1].seq + 1
        return reconciliation.finish()
