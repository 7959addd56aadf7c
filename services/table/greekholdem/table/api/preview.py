"""`PreviewService`."""

from greekholdem.frontend.v1 import preview_pb2 as pb
from greekholdem.frontend.v1.preview_pb2_grpc import PreviewServiceServicer
from greekholdem.runtime import fields
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.rpc.interceptor import Context, allow
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.api.lobby import draft_template
from greekholdem.table.api.session import SessionContext
from greekholdem.table.game import config as table_config
from greekholdem.table.game.config import RoomLimits
from greekholdem.table.game.director import config
from greekholdem.table.tournaments.templates import complete
from greekholdem.v1.lobby_pb2 import Template
from greekholdem.v1.tournament_pb2 import TournamentTemplate


class Preview(PreviewServiceServicer):
    def __init__(self, db: Database, shared: SessionContext, limits: RoomLimits) -> None:
        self._db = db
        self._shared = shared
        self._limits = limits

    @allow(Role.ADMIN)
    async def PreviewTable(
        self, request: pb.PreviewTableRequest, context: Context
    ) -> pb.PreviewTableResponse:
        name = fields.check_text("template_id", request.put.template_id, fields.MAX_ID_CHARS)
        if not name:
            self._limits.check(terms := table_config.complete(request.put.config))
            return pb.PreviewTableResponse(template=Template(config=terms))
        template = await draft_template(request.put, self._db, self._shared, self._limits)
        return pb.PreviewTableResponse(template=template)

    @allow(Role.ADMIN)
    async def PreviewTournament(
        self, request: pb.PreviewTournamentRequest, context: Context
    ) -> pb.PreviewTournamentResponse:
        asked = request.template
        if asked.template_id:
            template = complete(asked, last=None)
        else:
            terms = config.complete(asked.config, scheduled=bool(asked.config.starts_at_ms))
            config.check_start(terms.starts_at_ms, self._shared.clock.now_ms())
            template = TournamentTemplate(config=terms)
        fields.check_currency_taken(template.config.currency, self._limits.currencies)
        return pb.PreviewTournamentResponse(template=template)
