"""The console's forms: what typed text means, and which field a refusal is shown at."""

from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from starlette.datastructures import FormData

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.game import config as tables
from greekholdem.table.game.director.config import check_start, complete
from greekholdem.v1.game_pb2 import Jackpot, RakeCap, TableConfig
from greekholdem.v1.room_pb2 import SetHouseRulesRequest
from greekholdem.web.console.forms.actions import Action
from greekholdem.web.console.forms.numbers import read_number, write_number
from greekholdem.web.console.search import hand_in
from greekholdem.web.console.tables.site import SetRules
from greekholdem.web.console.tables.templates import OpenTable
from greekholdem.web.console.tournaments.listing import Create
from greekholdem.web.prizes import prize_bands

NOW_MS = 1_800_000_000_000  # 15 January 2027, 08:00 UTC


def posted(blank, **changes):
    """The form as a browser sends it back."""
    typed = {f.name: "y" if f.data is True else f.data for f in blank if f.data}
    chosen = {f.name: next(iter(f.options)) for f in blank if hasattr(f, "options")}
    return type(blank)(Mock(), FormData(chosen | typed | changes))


def submit(**changes):
    """The terms, or else the field that is wrong and why."""
    form = posted(Create(Mock()), **{"buy_in": "10", "fee": "1"} | changes)
    try:
        if form.validate():
            config = form.wanted()
            check_start(config.starts_at_ms, NOW_MS)
            return complete(config, scheduled=bool(config.starts_at_ms))
    except Refusal as refusal:
        form.explain(refusal)
    [(name, [problem])] = form.errors.items()
    return name, problem


@pytest.mark.parametrize(
    ("text", "places", "number"),
    [
        *((text, 2, 1250) for text in ("12.5", "12,5", "12,50", " +12.50 ", "12.5000")),
        *((text, 2, 123_456) for text in ("1,234.56", "1.234,56", "1 234,56", "1\xa0234.56")),
        *((text, 2, -50) for text in ("-0.5", "\N{MINUS SIGN},5", "- .50")),
        *((text, 0, 1000) for text in ("1000", "1,000", "1.000", "1 000", "1000.00")),
        ("1,000,000", 2, 100_000_000),
        ("0.125", 3, 125),
    ],
)
def test_a_number_is_read_as_it_is_meant(text, places, number):
    assert read_number(text, places) == number


@pytest.mark.parametrize(
    ("text", "places", "cause"),
    [
        *((text, 2, "could mean two") for text in ("1,000", "1.000", "12,345")),
        ("1.250", 3, "write 1250 or 1.25$"),
        *(
            (text, 2, "at most 2 decimal")
            for text in ("0.005", "1,2,3", ".", "", "1e3", "5 5", "--5")
        ),
        *((text, 0, "a whole number") for text in ("12.5", "1,00,000", "0.500")),
    ],
)
def test_a_number_that_is_in_doubt_is_refused(text, places, cause):
    with pytest.raises(ValueError, match=cause):
        read_number(text, places)


@given(st.integers(-(10**15), 10**15) | st.integers(0, 10**6), st.integers(0, 3), st.booleans())
def test_a_number_that_a_form_shows_is_read_back_the_same(number, places, trim):
    assert read_number(write_number(number, places, trim), places) == number


@pytest.mark.parametrize("currency", ["EUR", "JPY", "KWD"])
def test_a_tables_terms_come_back_from_its_form_unchanged(currency):
    asked = TableConfig(
        currency=currency, small_blind=1125, rake_bps=450, rake_cap=0, hand_pause_ms=0
    )
    asked.MergeFrom(
        TableConfig(rake_caps=[RakeCap(max_players=3, cap=1001)], jackpot=Jackpot(rank="T"))
    )
    asked.MergeFrom(TableConfig(anonymous=True, action_timeout_ms=1125))
    config, blank = tables.complete(asked), OpenTable(Mock())
    blank.put(blank.terms_of(config))
    form = posted(blank)
    assert form.validate(), form.errors
    assert tables.complete(form.config(TableConfig())) == config


def test_the_forms_have_a_field_for_every_term_of_a_table_and_every_house_rule():
    rules = set(SetHouseRulesRequest.DESCRIPTOR.fields_by_name) - {"request_id"}
    assert {field.name for field in SetRules(Mock())} == rules
    given_by_the_server = {"big_blind", "template_id", "template_version", "tournament", "host_id"}
    fields = {field.name for field in OpenTable(Mock())}
    assert set(TableConfig.DESCRIPTOR.fields_by_name) - fields == given_by_the_server
    assert {f"jackpot_{name}" for name in Jackpot.DESCRIPTOR.fields_by_name} <= fields


def test_money_is_typed_in_its_units_shares_in_percent_and_times_in_the_named_zone():
    config = submit(
        buy_in="10,5",
        payouts_bps="62.5%, 37.5%",
        starts_at="2027-01-15T11:00",
        time_zone="Europe/Athens",
        levels="25 0 5\r\n\r\n50 5 0.5 2",
    )
    assert (config.buy_in, config.fee, config.payouts_bps) == (1050, 100, [6250, 3750])
    assert config.starts_at_ms == NOW_MS + 3_600_000
    levels = [(x.small_blind, x.ante, x.duration_ms, x.break_ms) for x in config.levels]
    assert levels == [(25, 0, 300_000, 0), (50, 5, 30_000, 120_000)]
    assert submit(currency="jpy", buy_in="500 jpy", fee="").buy_in == 500
    assert submit(payouts_bps="50,30,20").payouts_bps == [5000, 3000, 2000]
    assert submit(payouts_bps="62,5 37,5").payouts_bps == [6250, 3750]


@pytest.mark.parametrize(
    ("field", "text", "cause"),
    [
        ("buy_in", "10,500", "“Buy-in” could mean two numbers"),
        ("buy_in", "-1", "“Buy-in” cannot be below 0"),
        ("fee", "0.005", "“Fee” must be a number"),
        ("guarantee", "9" * 19, "“Guarantee” is too large"),
        ("seats", "11", "“Seats at a table” must be from 2 to 10"),
        ("starting_stack", "", "“Starting stack” is required"),
        ("max_entrants", "-3", "“Most entries” cannot be below 0"),
        ("currency", "€", "“Currency” must be a code"),
        ("structure", "razz", "“Betting” must be one of"),
        ("name", "x" * 500, "“Name”"),
        ("payouts_bps", "50 30", "“Payouts” must sum to 100%, not 80%"),
        ("payouts_bps", "30 70", "pays place 2 more than place 1"),
        ("payouts_bps", "%", "“Payouts” must sum to 100%"),
        ("starts_at", "1970-01-01T00:00", "“Start” is in the past"),
        ("starts_at", "tonight", "“Start” must be a date and a time"),
        ("re_entries", "1", "“Re-entries” needs “Late registration”"),
        ("action_timeout_ms", "0.05", "must be from 0.1 s to 1 h"),
        ("levels", "", "“Levels” is required"),
        ("levels", "25 0", "line 1: a level needs three or four numbers"),
        ("levels", "25 0 soon", "line 1: the length must be a number"),
        ("levels", "25 50 0 5", "line 1: it lasts 0 minutes"),
        ("levels", "50 0 5\n25 0 5", "small blind of level 2 falls"),
    ],
)
def test_a_refusal_is_shown_at_its_field_in_the_forms_words(field, text, cause):
    wrong, problem = submit(**{field: text})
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
    assert submit(starts_at=start, time_zone=zone)[0] == field


@pytest.mark.parametrize(
    ("text", "named"),
    [
        *(
            (text, ("Athens 2", 12))
            for text in ("Athens 2 hand 12", "Athens 2, Hand #12", "Athens 2 #12")
        ),
        *((f"44149B0C72C8C5C1{gap}12", ("44149b0c72c8c5c1", 12)) for gap in (" ", "-", " hand ")),
        ("t44149b0c72c8c5c1-3 12", ("t44149b0c72c8c5c1-3", 12)),
        ("hand 12", ("", 12)),
        *((text, ("", 0)) for text in ("Athens 2", "t44149b0c72c8c5c1-3", "44149b0c72c8c5c1/12")),
    ],
)
def test_a_search_names_a_hand_as_people_and_exports_write_it(text, named):
    assert hand_in(text) == named


@pytest.mark.parametrize(
    ("refusals", "ids"),
    [
        ([Reason.INSUFFICIENT_FUNDS, Reason.INSUFFICIENT_FUNDS], 3),
        ([Reason.UNAVAILABLE, Reason.LIMIT_EXCEEDED, Reason.INVALID_FIELD], 1),
        ([Reason.INTERNAL, Reason.REQUEST_ID_REUSED], 2),
    ],
)
async def test_a_form_keeps_its_request_id_while_a_try_may_have_acted(refusals, ids):
    class Refused(Action):
        words, left = "Try", iter(refusals)

        async def run(self):
            raise Refusal(next(self.left), "no")

        async def show(self, *_, **__):
            pass

    form = Refused(Mock())
    used = {form.request_id}
    for _ in refusals:
        form = Refused(Mock(), FormData(request_id=form.request_id, in_doubt="y" * form.in_doubt))
        await form.serve()
        used.add(form.request_id)
    assert len(used) == ids


def test_places_with_the_same_prize_share_a_row():
    assert list(prize_bands([50, 20, 20, 5, 5, 5])) == [(1, 1, 50), (2, 3, 20), (4, 6, 5)]
