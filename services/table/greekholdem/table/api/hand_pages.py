"""A page of hands: which ones a caller may ask for, and where the page ends."""

import base64
import struct
from collections.abc import Sequence

import structlog

from greekholdem.runtime import fields
from greekholdem.runtime.auth.roles import BACK_OFFICE
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.rpc.interceptor import current_caller
from greekholdem.table import requests
from greekholdem.table.adapters.postgres.hands import Entry, Place, Selection
from greekholdem.tournament import ids
from greekholdem.v1.history_pb2 import HandFilter

MAX_PAGE_BYTES = 1 << 20
# Live tables share the event loop with whatever decodes these.
MAX_PAGE_EVENTS = 10_000
MAX_NUMBER = 2**63 - 1

_NUMBERS = struct.Struct(">qq")

_log = structlog.get_logger()


def selection(asked: HandFilter) -> Selection:
    caller = current_caller()
    player_id = fields.check_text("player_id", asked.player_id, fields.MAX_ID_CHARS)
    table_id = fields.check_text("table_id", asked.table_id, fields.MAX_ID_CHARS)
    if caller.player_id and player_id in ("", caller.player_id):
        player_id = caller.player_id
    else:
        caller.require(BACK_OFFICE, "listing another player's hands")
        if not player_id and not table_id:
            raise Refusal(Reason.INVALID_FIELD, "staff must give a player_id or a table_id")
        details = {"player_id": player_id, "table_id": table_id}
        _log.info("staff action", action="read hands", by=caller.subject, **details)
    if asked.tournament_id:
        requests.check_tournament_id(asked.tournament_id)
    _check_kind(table_id, asked.include_tournaments or bool(asked.tournament_id))
    return Selection(
        player_id,
        table_id,
        *fields.check_period(asked.since_ms, asked.until_ms),
        asked.newest_first,
        asked.include_tournaments,
        asked.tournament_id,
    )


def hand_id(table_id: str, hand: int, allow_tournament: bool = True) -> tuple[str, int]:
    if not 1 <= hand <= MAX_NUMBER:
        raise Refusal(Reason.INVALID_FIELD, f"hand must be from 1 to {MAX_NUMBER}")
    _check_kind(table_id, allow_tournament)
    return fields.check_id("table_id", table_id), hand


def _check_kind(table_id: str, allow_tournament: bool) -> None:
    if not ids.is_cash(table_id):
        requests.check_table_id(table_id, allow_tournament)


def readable_at_once(entries: Sequence[Entry]) -> Sequence[Entry]:
    return entries[: fitting([e.last_seq - e.first_seq + 1 for e in entries], MAX_PAGE_EVENTS)]


def fitting(sizes: Sequence[int], room: int = MAX_PAGE_BYTES) -> int:
    """How many of the first items fit. One always does, or a listing could never get past it."""
    for count, size in enumerate(sizes):
        room -= size
        if room < 0:
            return max(count, 1)
    return len(sizes)


def token_after(entries: Sequence[Entry], sent: int) -> str:
    if sent == len(entries):
        return ""
    last = entries[sent - 1]
    return _token(Place(last.ended_ms, last.table_id, last.hand))


def place(token: str) -> Place | None:
    if not token:
        return None
    try:
        packed = base64.urlsafe_b64decode(token)
        table_id = fields.check_id("table_id", packed[_NUMBERS.size :].decode())
        ended_ms, hand = _NUMBERS.unpack_from(packed)
        if _token(found := Place(ended_ms, table_id, hand)) == token:
            return found
    except (ValueError, Refusal):
        pass
    raise Refusal(Reason.INVALID_FIELD, "page_token is not one that this call gave out")


def _token(last: Place) -> str:
    packed = _NUMBERS.pack(last.ended_ms, last.hand) + last.table_id.encode()
    return base64.urlsafe_b64encode(packed).decode()
