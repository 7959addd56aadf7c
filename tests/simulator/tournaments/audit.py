"""The checks of tournaments at a run's end, beside those that every log gets."""

from tests.simulator.rare_states import Rare


async def audit_tournaments(world, organizer):
    monitor, barred = world.monitor, world.postgres.books.protections
    for record in monitor.tournaments.values():
        listed = await organizer.standings(record.table_id)
        if sorted((e.entry, (e.place, e.prize)) for e in listed) != sorted(record.results.items()):
            monitor.fail("prizes: the standings are not the log's", record)
        if record.acknowledged != record.chips.stacks.keys() - record.too_late:
            monitor.fail("answers: the log has an entry that was never acknowledged", record)
        for player_id in +record.withdrawn:
            monitor.reached[Rare.BARRED_ENTRY_REFUNDED] += 1
            if player_id not in barred:
                monitor.fail(f"answers: {player_id} was unregistered, and never asked", record)
