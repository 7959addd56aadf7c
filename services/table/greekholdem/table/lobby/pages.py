"""Pages of the lobby, in any order.

A table's place in the order of opening is fixed, so there a token names the last table given. In
any other order a table can move between two pages, past such a token. So that token names all the
tables given so far, and a page is the best of the rest. No table then comes twice or is missed,
whichever node is asked.
"""

import base64
import struct
import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, islice, pairwise
from typing import Any

from greekholdem.runtime import fields
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.lobby.filters import Filter
from greekholdem.table.lobby.read_model import Listed, Listing
from greekholdem.v1 import lobby_pb2 as pb

MAX_SORTED_TABLES = 100_000
ORDERS_REMEMBERED = 16

BY_OPENING = (pb.TABLE_ORDER_UNSPECIFIED, pb.TABLE_ORDER_OPENED)
_KEYS: dict[int, Callable[[Listed], Any]] = {
    pb.TABLE_ORDER_NAME: lambda table: table.sortable_name,
    pb.TABLE_ORDER_STAKES: lambda table: (table.currency, table.small_blind),
    pb.TABLE_ORDER_PLAYERS: lambda table: table.summary.players,
    pb.TABLE_ORDER_FREE_SEATS: lambda table: table.free_seats,
    pb.TABLE_ORDER_WAITING: lambda table: table.summary.waiting,
    pb.TABLE_ORDER_AVERAGE_POT: lambda table: (table.currency, table.summary.average_pot),
    pb.TABLE_ORDER_HANDS_PER_HOUR: lambda table: table.summary.hands_per_hour,
}
_SORTED_TOKEN = "s."
_GAP_BYTES = 8


def check_order(request: pb.ListTablesRequest) -> None:
    if request.order not in pb.TableOrder.values():
        raise Refusal(Reason.INVALID_FIELD, f"order {request.order} is not one that we know")
    if request.include_closed and (request.descending or request.order not in BY_OPENING):
        problem = "with include_closed, tables come oldest first: leave out order and descending"
        raise Refusal(Reason.INVALID_FIELD, problem)


def page(
    listing: Listing, request: pb.ListTablesRequest, wanted: Filter, size: int
) -> pb.ListTablesResponse:
    if request.order in BY_OPENING:
        last, tables = fields.page_position(request.page_token), listing.oldest_first
        if request.descending:
            rest = (t for t in reversed(tables) if last is None or t.position < last)
        else:
            rest = (t for t in tables if last is None or t.position > last)
        return page_by_opening(list(islice(filter(wanted.fits, rest), size + 1)), size)
    given = _read_token(request.page_token)
    rest = (
        t for t in _sorted(listing, request.order, request.descending) if t.position not in given
    )
    found = list(islice(filter(wanted.fits, rest), size + 1))
    given.update(table.position for table in found[:size])
    return pb.ListTablesResponse(
        tables=[table.summary for table in found[:size]],
        next_page_token=_token(given) if len(found) > size else "",
    )


def page_by_opening(found: Sequence[Listed], size: int) -> pb.ListTablesResponse:
    """`found` goes past the page, if there is another."""
    return pb.ListTablesResponse(
        tables=[table.summary for table in found[:size]],
        next_page_token=fields.next_page([(table.position, table) for table in found], size),
    )


@lru_cache(ORDERS_REMEMBERED)
def _sorted(listing: Listing, order: int, descending: bool) -> list[Listed]:
    """Of two that tie, the older comes first either way."""
    return sorted(listing.oldest_first, key=_KEYS[order], reverse=descending)


def _token(positions: Iterable[int]) -> str:
    """The gaps between them are small, and shrink to under two bytes each."""
    gaps = [later - earlier for earlier, later in pairwise([0, *sorted(positions)])]
    if len(gaps) > MAX_SORTED_TABLES:
        problem = f"a sorted list ends after {MAX_SORTED_TABLES} tables: narrow the filter"
        raise Refusal(Reason.INVALID_FIELD, problem)
    packed = zlib.compress(struct.pack(f">{len(gaps)}Q", *gaps), level=1)
    return _SORTED_TOKEN + base64.urlsafe_b64encode(packed).decode()


def _read_token(token: str) -> set[int]:
    if not token:
        return set()
    unpacker = zlib.decompressobj()
    try:
        packed = base64.urlsafe_b64decode(token.removeprefix(_SORTED_TOKEN))
        gaps = unpacker.decompress(packed, MAX_SORTED_TABLES * _GAP_BYTES + 1)
        if token.startswith(_SORTED_TOKEN) and unpacker.eof:
            return set(accumulate(struct.unpack(f">{len(gaps) // _GAP_BYTES}Q", gaps)))
    except (ValueError, zlib.error, struct.error):
        pass
    raise Refusal(Reason.INVALID_FIELD, "page_token is not one that this call gave out")
