"""Tournament files as people save them."""

import pytest
import typer

from greekholdem.cli.options.tournament_file import read_template, read_tournament
from greekholdem.client import TournamentConfig, TournamentSchedule

CLEAN = """\
name = "Κυριακή"
currency = "EUR"
structure = "no-limit"
buy_in = 1000
payouts_bps = [7000, 3000]
hand_pause_ms = 0
starts_at = 2030-01-01T02:00:00+02:00

[[levels]]
small_blind = 25
duration_ms = 300000
"""


def saved(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "terms.toml").write_text(text, encoding)
    return path


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN.replace("\n", "\r\n"), "utf-16"),
        (CLEAN.replace("EUR", "eur").replace("no-limit", "No Limit"), "utf-8-sig"),
        (CLEAN.replace("2030-01-01T02:00:00+02:00", '"2030-01-01 00:00Z"'), "utf-8"),
    ],
    ids=["clean", "windows", "other case", "quoted time"],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    assert read_tournament(saved(tmp_path, text, encoding)) == TournamentConfig(
        name="Κυριακή",
        currency="EUR",
        structure="STRUCTURE_NO_LIMIT",
        buy_in=1000,
        payouts_bps=[7000, 3000],
        hand_pause_ms=0,
        starts_at_ms=1_893_456_000_000,
        levels=[{"small_blind": 25, "duration_ms": 300_000}],
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("starts_at = 2030-01-01T20:00:00", "starts_at has no time zone"),
        ("starts_at = 2030-01-01", "starts_at has no time zone"),
        ('starts_at = "01/02/2030 20:00"', "starts_at must be a date and a time"),
        ("starts_at = 1893456000", "starts_at must be a date and a time"),
        ("buyin = 5", "buyin is not a field: did you mean buy_in"),
        ("rake_bps = 5", "rake_bps is not a field; there are: name, "),
        ("buy_in = 10.00", "buy_in must be a whole number .*write 5.00 as 500"),
        ('fee = "1,00"', "fee must be a whole number"),
        ("re_entries = true", "re_entries must be a whole number"),
        ("seats = -1", "seats is negative"),
        ("max_entrants = 5000000000", "max_entrants is too large"),
        ("name = 7", "name must be text"),
        ('structure = "stud"', "structure must be one of"),
        ("payouts_bps = 10000", "payouts_bps must be a list"),
        ("payouts_bps = [0.7, 0.3]", "payouts_bps must be a whole number .*50% as 5000"),
        ("[levels]\nsmall_blind = 1", r"levels must be a list, each under \[\[levels\]\]"),
        ("levels = [25]", "level 1 must be a table"),
        ("[[levels]]\n[[levels]]\nante = 0.5", "ante of level 2 must be a whole number"),
        ("[[levels]]\nguarantee = 5", "guarantee of level 1 is not a field: move it above"),
        ("[schedule]", "only a template has a schedule"),
    ],
)
def test_an_error_names_the_field(tmp_path, text, cause):
    with pytest.raises(typer.BadParameter, match=cause):
        read_tournament(saved(tmp_path, text))


def test_a_templates_times_may_be_quoted_or_not(tmp_path):
    text = 'fee = 1\n[schedule]\ntime_zone = "UTC"\ntimes = ["09:00", 20:00:00]\nweekdays = [7]'
    schedule = TournamentSchedule(time_zone="UTC", times=["09:00", "20:00"], weekdays=[7])
    assert read_template(saved(tmp_path, text)) == (TournamentConfig(fee=1), schedule)
    assert read_template(saved(tmp_path, "fee = 1")) == (TournamentConfig(fee=1), None)
