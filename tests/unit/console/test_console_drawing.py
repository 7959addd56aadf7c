import pytest

from greekholdem.web.console import figures
from greekholdem.web.console.monitoring.drawing import draw
from greekholdem.web.console.monitoring.panels import Chart, Query, Unit
from greekholdem.web.console.monitoring.prometheus import Series


def drawn(unit, values):
    chart = Chart("", "", (Query("{{kind}}", ""),), unit)
    return draw(chart, [[Series({"kind": "buy_in"}, values), Series({}, {})]], range(0, 241, 60))


def test_a_gap_stays_a_gap_and_an_old_value_is_not_called_the_latest():
    (line,) = drawn(Unit.COUNT, {0: 0, 60: 40, 180: 10}).lines
    assert line.path == "M0.0 100.0h0L25.0 0.0M75.0 75.0h0"
    assert (line.legend, line.latest) == ("buy in", "\N{EN DASH}")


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


def test_money_is_exact_in_its_currency_s_own_decimals():
    assert figures.money(2**63 - 1, "EUR") == "92,233,720,368,547,758.07"
    assert figures.money(-5, "EUR") == "\N{MINUS SIGN}0.05"
    assert figures.money(1500, "JPY", signed=True) == "+1,500"
    assert figures.money(1500, "KWD") == "1.500"
    assert figures.money(1500, "CHIPS") == "1,500"


def test_a_status_from_a_newer_service_is_not_an_error():
    assert figures.status(99) == "unknown"
