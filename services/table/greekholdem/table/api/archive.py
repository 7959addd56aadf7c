"""`ArchiveService`."""

from collections.abc import AsyncIterator

from greekholdem.runtime.archive.location import destination
from greekholdem.runtime.archive.store import ArchiveUnavailable
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.rpc.interceptor import Context, allow, current_caller
from greekholdem.table import requests, staff
from greekholdem.table.adapters.peers import Peers
from greekholdem.table.adapters.postgres import rake, staff_log
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.api.changes import own_change
from greekholdem.table.archive.archiver import archive_segments
from greekholdem.table.archive.packer import pack_hands
from greekholdem.table.ports import Clock
from greekholdem.table.reconciliation.books import MAX_PROBLEMS_LISTED
from greekholdem.table.reconciliation.incremental import reconcile_new
from greekholdem.table.settings import CallerSettings
from greekholdem.v1 import archive_pb2 as pb
from greekholdem.v1.archive_pb2_grpc import ArchiveServiceServicer


class Archive(ArchiveServiceServicer):
    def __init__(self, db: Database, peers: Peers, clock: Clock, settings: CallerSettings) -> None:
        self._db = db
        self._peers = peers
        self._clock = clock
        self._settings = settings

    @allow(Role.ADMIN)
    async def ArchiveHands(
        self, request: pb.ArchiveHandsRequest, context: Context
    ) -> AsyncIterator[pb.ArchiveHandsResponse]:
        db, settings, before_ms = self._db, self._settings, request.before_ms
        if before_ms <= 0:
            raise Refusal(Reason.INVALID_FIELD, "before_ms must be a time in Unix milliseconds")
        location = destination(request.to, settings.archive_url, settings.is_deployed)
        action = staff.action_of(request, current_caller().subject, self._clock.now_ms())
        change = own_change(request.request_id, request)._replace(action=action)
        if not await staff_log.once(db, change, "SELECT FROM fresh"):
            raise requests.reused_id()
        problems = list((await reconcile_new(db, self._peers.wallet, self._peers.dealer)).problems)
        await rake.count_new_hands(db)
        problems += await pack_hands(db, self._peers.dealer, before_ms, whole_segments=False)
        yield pb.ArchiveHandsResponse(problems=problems[:MAX_PROBLEMS_LISTED])
        try:
            async for step in archive_segments(db, self._peers.dealer, location, before_ms):
                yield step
        except ArchiveUnavailable as outage:
            raise outage.for_staff() from None
