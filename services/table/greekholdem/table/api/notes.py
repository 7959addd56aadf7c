"""`NoteService`."""

from greekholdem.runtime import fields
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.rpc.interceptor import Context, allow, current_caller
from greekholdem.table import requests
from greekholdem.table.adapters.postgres import notes
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.api.changes import own_change
from greekholdem.table.api.lists import newest_first
from greekholdem.table.ports import Clock
from greekholdem.v1 import notes_pb2 as pb
from greekholdem.v1.notes_pb2_grpc import NoteServiceServicer

MAX_NOTE_CHARS = 2000
MAX_PAGE_NOTES = 100  # so that a page of the longest stays under 1 MiB

_WRITERS = (Role.SUPPORT, Role.FINANCE, Role.INTEGRITY, Role.ADMIN)


class Notes(NoteServiceServicer):
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db = db
        self._clock = clock

    @allow(*_WRITERS)
    async def AddNote(self, request: pb.AddNoteRequest, context: Context) -> pb.AddNoteResponse:
        """It is not in the staff log, which cannot be erased. The note says who and when."""
        player_id = _another(request.player_id)
        text = "\n".join(request.text.strip().splitlines()).expandtabs()
        if not fields.check_text("text", text.replace("\n", " "), MAX_NOTE_CHARS):
            raise Refusal(Reason.INVALID_FIELD, "text is required")
        note = pb.Note(time_ms=self._clock.now_ms(), staff_id=current_caller().subject, text=text)
        if not await notes.add(self._db, own_change(request.request_id, request), player_id, note):
            raise requests.reused_id()
        return pb.AddNoteResponse()

    @allow(*_WRITERS, Role.AUDITOR)
    async def ListNotes(
        self, request: pb.ListNotesRequest, context: Context
    ) -> pb.ListNotesResponse:
        before, size = newest_first(request.page_token, request.page_size)
        size = min(size, MAX_PAGE_NOTES)
        found = await notes.page(self._db, _another(request.player_id), before, size + 1)
        return pb.ListNotesResponse(
            notes=[note for _, note in found[:size]], next_page_token=fields.next_page(found, size)
        )


def _another(player_id: str) -> str:
    if fields.check_id("player_id", player_id) == current_caller().subject:
        raise Refusal(Reason.FORBIDDEN, "staff may not read or write the notes on themselves")
    return player_id
