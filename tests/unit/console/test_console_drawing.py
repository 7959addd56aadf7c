import pytest

from greekholdem.web.console import figures
from greekholdem.web.console.monitoring.drawing import draw
from greekholdem.web.console.monitoring.panels import Chart, Unit
from greekholdem.web.console.monitoring.prometheus import Series
from greekholdem.web.console.monitoring.queries import Keeps, Query


def drawn(unit, values, keeps=Keeps.USUAL):
    chart = Chart("", "", (Query("{{kind}}", "", keeps),), unit)
    return draw(chart, [[Series({"kind": "buy_in"}, values), Series({}, {})]], range(0, 241, 60))


def test_a_gap_stays_a_gap_and_an_old_value_is_not_called_the_latest():
    (line,) = drawn(Unit.COUNT, {0: 0, 60: 40, 180: 10}).lines
    assert line.path == "M0.0 100.0h0L25.0 0.0M75.0 75.0h0"
    assert (line.legend, line.figure) == ("buy in", "\N{EN DASH}")


@pytest.mark.parametrize(
    ("unit", "highest", "heights"),
    [
        (Unit.COUNT, 0, "4, 3, 2, 1, 0"),
        (Unit.COUNT, 4001, "8,000, 6,000, 4,000, 2,000, 0"),
        (Unit.SECONDS, 0.03, "40 ms, 30 ms, 20 ms, 10 ms, 0 s"),
        (Unit.SECONDS, 400, "8 min, 6 min, 4 min, 2 min, 0 s"),
        (Unit.RATIO, 0.9, "100%, 75%, 50%, 25%, 0%"),
        (Unit.BYTES, 130e6, "200 MB, 150 MB, 100 MB, 50 MB, 0 MB"),
    ],
)
def test_an_axis_holds_the_highest_value_and_is_marked_in_round_numbers(unit, highest, heights):
    assert ", ".join(drawn(unit, {0: highest}).heights) == heights


def test_a_lone_value_and_a_peak_of_trouble_are_marked():
    values = {0: 0, 60: 40, 180: 10}
    assert drawn(Unit.COUNT, values).lines[0].dots == "M75.0 75.0h0"
    assert drawn(Unit.COUNT, values, Keeps.HIGHEST).lines[0].dots == "M25.0 0.0h0M75.0 75.0h0"


def test_the_legend_of_a_line_that_shows_trouble_gives_the_period_s_worst():
    values = {0: 5, 60: 40, 120: 2, 240: 7}
    shown = [drawn(Unit.COUNT, values, keeps).lines[0].figure for keeps in Keeps]
    assert shown == ["7", "up to 40", "2"]


@pytest.mark.parametrize(
    ("seconds", "words"),
    [
        (0, "0 s"),
        (0.25, "250 ms"),
        (1.14, "1.14 s"),
        (59.99, "1 min"),
        (68.4, "1 min 8 s"),
        (3599.7, "1 h"),
        (7530, "2 h 5 min"),
        (8.5 * 86_400, "8 d 12 h"),
    ],
)
def test_a_duration_has_no_fraction_of_a_minute_or_more(seconds, words):
    assert figures.measure(seconds, Unit.SECONDS) == words


def test_money_is_exact_in_its_currency_s_own_decimals():
    assert figures.money(2**63 - 1, "EUR") == "92,233,720,368,547,758.07"
    assert figures.money(-5, "EUR") == "\N{MINUS SIGN}0.05"
    assert figures.money(1500, "JPY", signed=True) == "+1,500"
    assert figures.money(1500, "KWD") == "1.500"
    assert figures.money(1500, "CHIPS") == "1,500"


def test_a_status_from_a_newer_service_is_not_an_error():
    assert figures.status(99) == "unknown"
