"""Whose list a caller asks for, and where its page begins."""

from greekholdem.runtime import fields
from greekholdem.runtime.auth.roles import BACK_OFFICE
from greekholdem.runtime.rpc.interceptor import current_caller
from greekholdem.table.api.hand_pages import MAX_NUMBER


def whose(player_id: str, what: str) -> str:
    """The caller's by default. Only staff may name another player."""
    caller = current_caller()
    if caller.player_id and player_id in ("", caller.player_id):
        return caller.player_id
    caller.require(BACK_OFFICE, what)
    return fields.check_id("player_id", player_id)


def newest_first(page_token: str, page_size: int) -> tuple[int, int]:
    """The position that the page's items come before, and their number."""
    before = fields.page_position(page_token)
    return MAX_NUMBER if before is None else before, fields.check_page_size(page_size)
