"""Whole tournaments, on the production nodes in memory."""

import pytest

from tests.support.memory.cluster import in_virtual_time
from tests.support.memory.field import all_in, tournament


@pytest.mark.parametrize(("entrants", "seats"), [(2, 2), (7, 2), (7, 3), (20, 6), (31, 9)])
@in_virtual_time
async def test_a_field_is_played_down_to_a_winner_and_paid(entrants, seats):
    async with tournament(entrants, seats=seats, payouts_bps=[5000, 3000, 2000]) as field:
        field.choose = all_in
        standings = await field.settled()
        assert sorted(entry.entry for entry in standings) == list(range(1, entrants + 1))
        assert [entry.place for entry in standings][:2] == [1, 2]
        assert sum(entry.prize for entry in standings) == 1000 * entrants
        by_entry = sorted(standings, key=lambda entry: entry.entry)
        assert field.gains() == [entry.prize - 1100 for entry in by_entry]
        assert field.cluster.wallet.rake == 100 * entrants
