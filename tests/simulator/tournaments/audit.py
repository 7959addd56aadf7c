"""The checks of tournaments at a run's end, beside those that every log gets."""

from greekholdem.auditor.tournaments import check_hand
from greekholdem.receipts.checks import CheckFailed
from greekholdem.tournament import ids
from greekholdem.wire.tournament_checks import LogCheck, check_seed
from tests.simulator.audit import finished_hands
from tests.simulator.rare_states import Rare


async def audit_tournaments(world, organizer):
    monitor, barred = world.monitor, world.postgres.books.protections
    for record in monitor.tournaments.values():
        try:
            _prove(world, record, await organizer.get(record.table_id))
        except CheckFailed as error:
            monitor.fail(f"proof: the auditor does not accept it: {error}", record)
        listed = await organizer.standings(record.table_id)
        if sorted((e.entry, (e.place, e.prize)) for e in listed) != sorted(record.results.items()):
            monitor.fail("prizes: the standings are not the log's", record)
        if record.acknowledged != record.chips.stacks.keys() - record.too_late:
            monitor.fail("answers: the log has an entry that was never acknowledged", record)
        for player_id in +record.withdrawn:
            monitor.reached[Rare.BARRED_ENTRY_REFUNDED] += 1
            if player_id not in barred:
                monitor.fail(f"answers: {player_id} was unregistered, and never asked", record)


def _prove(world, record, tournament):
    """With the product's own checks of its seat draws, its log and its tables' hands."""
    check_seed(record.table_id, tournament.seat_seed, world.keyring.public_keys, revealed=True)
    check = LogCheck(tournament.config, tournament.seat_seed.seed)
    for reported in filter(None, map(check.add, record.events)):
        table = world.monitor.records[ids.table_id(record.table_id, reported.table)]
        check_hand(reported, {each.hand: each for each in finished_hands(table)}.get(reported.hand))
