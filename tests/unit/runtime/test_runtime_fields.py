import pytest

from greekholdem.runtime import fields
from greekholdem.runtime.errors import Reason
from tests.support.services import refused


@pytest.mark.parametrize("bad", ["", "a" * 129, "\0", "a\n", "\x1b[0m", "\x85", "\u2028", "\ud800"])
def test_an_id_is_one_short_line(bad):
    assert fields.check_id("name", "Ἀθηνᾶ 🂡") == "Ἀθηνᾶ 🂡"
    with refused(Reason.INVALID_FIELD, "name"):
        fields.check_id("name", bad)


@pytest.mark.parametrize("bad", ["", "EU", "eur", "EUR\n", "1EU", "ABCDEFGHI", "ÉUR"])
def test_a_currency_is_an_upper_case_code(bad):
    with refused(Reason.INVALID_FIELD, "currency"):
        fields.check_currency(bad)


def test_an_amount_keeps_within_its_bounds():
    assert fields.check_amount("bet", fields.MAX_AMOUNT) == fields.MAX_AMOUNT
    assert fields.check_amount("bet", 0, least=0) == 0
    for bad in (0, -1, fields.MAX_AMOUNT + 1):
        with refused(Reason.INVALID_AMOUNT, "bet"):
            fields.check_amount("bet", bad)


@pytest.mark.parametrize("position", [0, 1, 2**63 - 1])
def test_a_page_token_gives_back_its_position(position):
    assert fields.page_position(fields.page_token(position)) == position


@pytest.mark.parametrize("bad", ["x", "AAAA", "\0", "é", "_" * 400, fields.page_token(2**63)])
def test_a_page_token_that_we_did_not_give_is_refused(bad):
    with refused(Reason.INVALID_FIELD, "page_token"):
        fields.page_position(bad)
