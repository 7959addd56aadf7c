"""The console's form for a tournament: what it means, and which field a refusal is shown at."""

import pytest

from greekholdem.runtime.errors import Refusal
from greekholdem.table.game.director.config import check_start, complete
from greekholdem.web.console.tournament_form import FIELDS, explain, read_config
from greekholdem.web.prizes import prize_bands

NOW_MS = 1_800_000_000_000  # 15 January 2027, 08:00 UTC


def submit(**changes):
    config = read_config({name: field.default for name, field in FIELDS.items()} | changes)
    check_start(config.starts_at_ms, NOW_MS)
    return complete(config, scheduled=bool(config.starts_at_ms))


def test_money_is_typed_in_its_units_shares_in_percent_and_times_in_the_named_zone():
    config = submit(
        buy_in="10.5",
        payouts_bps="62.5%, 37.5%",
        starts_at="2027-01-15T11:00",
        time_zone="Europe/Athens",
        levels="25 0 5\r\n\r\n50 5 0.5 2",
    )
    assert (config.buy_in, config.fee, config.payouts_bps) == (1050, 100, [6250, 3750])
    assert config.starts_at_ms == NOW_MS + 3_600_000
    levels = [(x.small_blind, x.ante, x.duration_ms, x.break_ms) for x in config.levels]
    assert levels == [(25, 0, 300_000, 0), (50, 5, 30_000, 120_000)]
    assert submit(currency="jpy", buy_in="500", fee="").buy_in == 500
    assert submit(payouts_bps="50,30,20").payouts_bps == [5000, 3000, 2000]


@pytest.mark.parametrize(
    ("field", "text", "cause"),
    [
        ("buy_in", "10,50", "“Buy-in” must be a number with at most 2 digits"),
        ("fee", "0.005", "“Fee” must be a number"),
        ("guarantee", "9" * 19, "“Guarantee” is too large"),
        ("seats", "11", "“Seats at a table” must be from 2 to 10"),
        ("starting_stack", "", "“Starting stack” must be"),
        ("max_entrants", "-3", "“Most entries” must be a whole number"),
        ("currency", "€", "“Currency” must be an upper-case code"),
        ("structure", "razz", "“Game” must be one of"),
        ("name", "x" * 500, "“Name”"),
        ("payouts_bps", "50 30", "“Payouts” must sum to 100%, not 80%"),
        ("payouts_bps", "30 70", "pays place 2 more than place 1"),
        ("payouts_bps", "62,5 37,5", "“Payouts” needs a point in a fraction"),
        ("starts_at", "1970-01-01T00:00", "“Start” is in the past"),
        ("starts_at", "tonight", "“Start” must be a date and a time"),
        ("re_entries", "1", "“Re-entries” needs “Late registration”"),
        ("levels", "", "the number of levels"),
        ("levels", "25 0", "level 1 needs three or four numbers"),
        ("levels", "25 0 soon", "the length of level 1"),
        ("levels", "25 50 0 5", "level 1 lasts 0 minutes"),
        ("levels", "50 0 5\n25 0 5", "small blind of level 2 falls"),
    ],
)
def test_a_refusal_is_shown_at_its_field_in_the_forms_words(field, text, cause):
    with pytest.raises(Refusal) as refused:
        submit(**{field: text})
    wrong, problem = explain(refused.value)
    assert (wrong, cause in problem) == (field, True), problem


@pytest.mark.parametrize(
    ("start", "zone", "field"),
    [
        ("2027-03-28T03:30", "Europe/Athens", "starts_at"),
        ("2027-10-31T03:30", "Europe/Athens", "starts_at"),
        *(("2027-03-01T20:00", zone, "time_zone") for zone in ("", "Athens", "Europe", "../x")),
    ],
)
def test_a_start_must_name_one_moment(start, zone, field):
    with pytest.raises(Refusal) as refused:
        submit(starts_at=start, time_zone=zone)
    assert explain(refused.value)[0] == field


def test_places_with_the_same_prize_share_a_row():
    assert list(prize_bands([50, 20, 20, 5, 5, 5])) == [(1, 1, 50), (2, 3, 20), (4, 6, 5)]
