"""A page that was written for cash tables must never be shown chips."""

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.tournament import ids
from tests.support.memory.cluster import in_virtual_time
from tests.support.memory.field import tournament
from tests.support.memory.gateway import open_web
from tests.support.stack import eventually


@in_virtual_time
async def test_a_socket_sees_a_tournaments_table_only_if_it_asks():
    async with tournament(2) as field, open_web(field.room) as web:
        await eventually(lambda: field.table_events("turn_started"))
        table_id, player = ids.table_id(field.id, 1), field.players[0]
        # With `from_seq`, a socket moves to a stream of its own.
        for token, more in ((None, {}), (player.token, {}), (player.token, {"from_seq": 1})):
            browser, watch = await web.open(token), {"table_id": table_id} | more
            refused = await browser.ask(watch=watch)
            assert Refusal.from_error(refused.error).reason is Reason.TABLE_NOT_FOUND
            assert not browser.heard.updates
            allowed = await browser.ask(watch=watch | {"allow_tournament": True})
            await eventually(lambda: browser.updates(allowed.id))  # noqa: B023
