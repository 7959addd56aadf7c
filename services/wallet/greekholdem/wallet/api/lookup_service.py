"""`LookupService`."""

from collections.abc import Callable

from greekholdem.frontend.v1 import lookup_pb2 as pb
from greekholdem.frontend.v1.lookup_pb2_grpc import LookupServiceServicer
from greekholdem.runtime import fields, room_ids
from greekholdem.runtime.auth.roles import BACK_OFFICE
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.rpc.interceptor import Context, allow
from greekholdem.wallet.api import messages
from greekholdem.wallet.api.callers import log_staff_action
from greekholdem.wallet.ledger import accounts
from greekholdem.wallet.ledger.operators import Operators
from greekholdem.wallet.ledger.postings import MAX_NUMBER
from greekholdem.wallet.store.lookups import Lookups, Sitting
from greekholdem.wallet.store.pools import Pools
from greekholdem.wallet.store.statements import Statements

MAX_KEY_CHARS = 2 * fields.MAX_ID_CHARS  # A rakeback's has a time and a currency before an id.


class LookupService(LookupServiceServicer):
    def __init__(self, pools: Pools, operators: Callable[[], Operators]) -> None:
        self._lookups = Lookups(pools.past_reports)
        self._statements = Statements(pools.past_reports)
        self._operators = operators

    @allow(*BACK_OFFICE)
    async def SearchPlayers(
        self, request: pb.SearchPlayersRequest, context: Context
    ) -> pb.SearchPlayersResponse:
        text, size = (
            fields.check_id("text", request.text),
            fields.check_page_size(request.page_size),
        )
        first = fields.check_text("page_token", request.page_token, fields.MAX_ID_CHARS)
        prefixes = ["", *map(room_ids.prefix_of, self._operators().names)]
        starts = {prefix + typed for prefix in prefixes for typed in (text, text.lower())}
        found = await self._lookups.players(starts, first, size + 1)
        return pb.SearchPlayersResponse(
            player_ids=found[:size], next_page_token="".join(found[size:])
        )

    @allow(*BACK_OFFICE)
    async def FindTransactions(
        self, request: pb.FindTransactionsRequest, context: Context
    ) -> pb.FindTransactionsResponse:
        key = fields.check_text("key", request.key, MAX_KEY_CHARS)
        number = min(request.transaction_id, MAX_NUMBER)
        log_staff_action("read_transaction", key=key, transaction_id=number)
        found = pb.FindTransactionsResponse()
        for stored in await self._lookups.stored(key, number):
            if stored.refusal:
                found.refused.add(
                    key=stored.key,
                    scope=messages.SCOPES[stored.scope],
                    kind=messages.KINDS[stored.kind],
                    time_ms=stored.time_ms,
                    refusal=stored.refusal.to_error(),
                )
            else:
                posted = await self._statements.posted(stored.scope, [stored.key])
                found.transactions.extend(map(messages.write_transaction, posted))
        return found

    @allow(*BACK_OFFICE)
    async def ListSittings(
        self, request: pb.ListSittingsRequest, context: Context
    ) -> pb.ListSittingsResponse:
        player_id = fields.check_id("player_id", request.player_id)
        period_ms = fields.check_period(request.since_ms, request.until_ms)
        size = fields.check_page_size(request.page_size)
        after = fields.page_position(request.page_token)
        log_staff_action("read_sittings", player_id=player_id)
        found = await self._lookups.sittings(player_id, period_ms, after, size + 1)
        return pb.ListSittingsResponse(
            sittings=[_write_sitting(each) for _, each in found[:size]],
            next_page_token=fields.next_page(found, size),
        )

    @allow(*BACK_OFFICE)
    async def GetSitting(
        self, request: pb.GetSittingRequest, context: Context
    ) -> pb.GetSittingResponse:
        table_id = fields.check_id("table_id", request.table_id)
        account = accounts.sitting(table_id, request.sitting, currency="")
        size = fields.check_page_size(request.page_size)
        start = fields.page_position(request.page_token)
        log_staff_action("read_sitting", sitting=account.owner)
        if not (sitting := await self._lookups.sitting(account)):
            raise Refusal(Reason.NOT_FOUND, "the ledger has no such sitting")
        lines = await self._statements.lines(account, start, size + 1)
        entries, token = messages.write_page(lines, size)
        return pb.GetSittingResponse(
            sitting=_write_sitting(sitting), entries=entries, next_page_token=token
        )


def _write_sitting(sitting: Sitting) -> pb.Sitting:
    values = sitting._asdict()
    table_id, _, number = values.pop("owner").rpartition("/")
    return pb.Sitting(table_id=table_id, sitting=int(number), **values)
