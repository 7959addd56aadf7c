from greekholdem.client.bots import Plan, play
from greekholdem.stack.local import throwaway_stack
from tests.support.hands import venue_of
from tests.support.room import enter
from tests.support.stack import eventually


async def test_on_a_healthy_stack_settlement_goes_through_celery():
    async with throwaway_stack() as stack, enter(stack) as room:
        celery_up = "settlement", "greekholdem_dependency_up"
        await eventually(lambda: room.metric(*celery_up, dependency="celery"))
        tally = await play(venue_of(stack), Plan(tables=3, players=6, hands=150))
        entries = tally.hands + 3 * 6

        async def all_counted():
            name, paths = "greekholdem_settlements_total", ("celery", "direct")
            counts = [await room.metric("settlement", name, path=path) for path in paths]
            return sum(counts) == entries and counts

        by_celery, _ = await eventually(all_counted)
        assert by_celery >= 0.95 * entries
        assert await room.metric("table-1", "greekholdem_hands_total") == tally.hands
        assert await room.metric("table-1", "greekholdem_actions_total") == tally.actions
