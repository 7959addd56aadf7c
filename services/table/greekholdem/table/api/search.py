"""`SearchService`."""

from greekholdem.frontend.v1 import search_pb2 as pb
from greekholdem.frontend.v1.search_pb2_grpc import SearchServiceServicer
from greekholdem.runtime import fields
from greekholdem.runtime.auth.roles import BACK_OFFICE
from greekholdem.runtime.rpc.interceptor import Context, allow
from greekholdem.table import requests
from greekholdem.table.adapters.postgres import search
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.adapters.postgres.settled_hands import hands_paid_by
from greekholdem.table.api.hand_pages import MAX_NUMBER
from greekholdem.table.api.lists import newest_first

MAX_SETTLEMENTS = 100


class Search(SearchServiceServicer):
    def __init__(self, db: Database) -> None:
        self._db = db

    @allow(*BACK_OFFICE)
    async def SearchNames(
        self, request: pb.SearchNamesRequest, context: Context
    ) -> pb.SearchNamesResponse:
        text = fields.check_id("text", request.text)
        size = fields.check_page_size(request.page_size)
        first = fields.check_text("page_token", request.page_token, fields.MAX_ID_CHARS)
        found = await search.names(self._db, text, request.by_last_word, first, size + 1)
        following = found[size].player_id if len(found) > size else ""
        return pb.SearchNamesResponse(players=found[:size], next_page_token=following)

    @allow(*BACK_OFFICE)
    async def SearchTables(
        self, request: pb.SearchTablesRequest, context: Context
    ) -> pb.SearchTablesResponse:
        text, hand = fields.check_id("text", request.text), min(request.hand, MAX_NUMBER)
        period_ms = fields.check_period(request.since_ms, request.until_ms)
        after, size = newest_first(request.page_token, request.page_size)
        found = await search.tables(self._db, text, period_ms, hand, after, size + 1)
        return pb.SearchTablesResponse(
            tables=[each for _, each in found[:size]], next_page_token=fields.next_page(found, size)
        )

    @allow(*BACK_OFFICE)
    async def GetTableNames(
        self, request: pb.GetTableNamesRequest, context: Context
    ) -> pb.GetTableNamesResponse:
        fields.check_count("table_ids", len(request.table_ids), fields.MAX_PAGE_SIZE)
        wanted = {fields.check_id("table_ids", table_id) for table_id in request.table_ids}
        return pb.GetTableNamesResponse(names=await search.table_names(self._db, wanted))

    @allow(*BACK_OFFICE)
    async def FindSettledHands(
        self, request: pb.FindSettledHandsRequest, context: Context
    ) -> pb.FindSettledHandsResponse:
        table_id = requests.check_table_id(request.table_id)
        fields.check_count("settlements", len(request.settlements), MAX_SETTLEMENTS)
        found = await hands_paid_by(self._db, table_id, request.settlements)
        return pb.FindSettledHandsResponse(hands=found)

    @allow(*BACK_OFFICE)
    async def ListPlayerTournaments(
        self, request: pb.ListPlayerTournamentsRequest, context: Context
    ) -> pb.ListPlayerTournamentsResponse:
        player_id = fields.check_id("player_id", request.player_id)
        period_ms = fields.check_period(request.since_ms, request.until_ms)
        before, size = newest_first(request.page_token, request.page_size)
        found = await search.entries(self._db, player_id, period_ms, before, size + 1)
        for _, each in found:
            each.tournament.ClearField("seat_seed")
            each.tournament.config.ClearField("levels")
        return pb.ListPlayerTournamentsResponse(
            tournaments=[each for _, each in found[:size]],
            next_page_token=fields.next_page(found, size),
        )
