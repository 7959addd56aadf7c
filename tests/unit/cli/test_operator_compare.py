import pytest

from greekholdem.client.money.comparison import differences
from greekholdem.client.money.operator_file import read_lines
from greekholdem.v1.operator_pb2 import OperatorCall

CLEAN = (
    "transaction_id,type,player_id,currency,amount\na1,debit,ann,EUR,500\nb2,credit,ann,EUR,700\n"
)


def call(id_, call_type, amount, state="DONE", debit_id=""):
    kinds = {"type": f"CALL_TYPE_{call_type}", "state": f"CALL_STATE_{state}"}
    return OperatorCall(
        transaction_id=id_,
        player_id="ann",
        currency="EUR",
        amount=amount,
        debit_id=debit_id,
        **kinds,
    )


OURS = [
    call("a1", "DEBIT", 500),
    call("b2", "CREDIT", 700),
    call("c3", "DEBIT", 9, "REFUSED"),
    call("d4", "DEBIT", 20, "ROLLED_BACK"),
    call("e5", "ROLLBACK", 20, debit_id="d4"),
    call("f6", "CREDIT", 30, "PENDING"),
]


@pytest.fixture
def compare():
    def compared(text, encoding="utf-8"):
        found = differences(OURS, [], read_lines(text.encode(encoding)))
        return [(id_, line, problem.partition(", first sent")[0]) for id_, line, problem in found]

    return compared


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("\n", "\r\n"),
        CLEAN.replace(",", "\t").replace("500", "-500").replace("a1", " A1 "),
        "Poker statement\n\n" + CLEAN.replace("transaction_id", '"Transaction ID"') + ",,,,\n",
        "amount,transaction_id\n500,a1\n700,b2\n0,c3\n",
        CLEAN + "d4,debit,ann,EUR,20\ne5,rollback,ann,EUR,20\nf6,credit,ann,EUR,30\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_statement_that_agrees_has_no_difference_however_it_is_saved(compare, text, encoding):
    assert compare(text, encoding) == []


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (CLEAN.replace("700", "70"), ("b2", 3, "they have 0.70 EUR, and we have 7.00 EUR")),
        (
            CLEAN.replace("credit,ann", "credit,bob"),
            ("b2", 3, "they have the player bob, and we have ann"),
        ),
        (
            CLEAN.replace("b2,credit", "b2,debit"),
            ("b2", 3, "they have the type debit, and we have credit"),
        ),
        (CLEAN.rpartition("b2")[0], ("b2", None, "only we have it: a credit of 7.00 EUR for ann")),
        (CLEAN + "b2,credit,ann,EUR,700", ("b2", 4, "they list it again, after line 3")),
        (CLEAN + "z9,credit,bob,JPY,5", ("z9", 4, "only they have it: a credit of 5 JPY for bob")),
        (
            CLEAN + "c3,debit,ann,EUR,9",
            ("c3", 4, "they refused it, and yet list a debit of 0.09 EUR for ann"),
        ),
        (
            CLEAN + "d4,debit,ann,EUR,20",
            (
                "e5",
                None,
                "they list the debit d4, but not what undoes it: a rollback of 0.20 EUR for ann",
            ),
        ),
        (
            CLEAN + "e5,rollback,ann,EUR,20",
            (
                "e5",
                None,
                "they do not list the debit d4, but do give it back: "
                "a rollback of 0.20 EUR for ann",
            ),
        ),
    ],
)
def test_each_difference_is_named(compare, text, found):
    assert compare(text) == [found]


@pytest.mark.parametrize("state", ["refused", "pending", "FAILED", "Rejected", "declined", "error"])
def test_a_credit_that_they_list_as_not_made_is_a_difference(compare, state):
    text = f"transaction_id,amount,status\na1,500,OK\nb2,700,{state}\n"
    assert compare(text) == [("b2", None, "only we have it: a credit of 7.00 EUR for ann")]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (CLEAN.replace("700", "7.00"), "line 3: the amount '7.00' is not in whole minor units"),
        (CLEAN.replace("700", "7,00"), "line 3 has more cells"),
        (CLEAN.replace("b2", ""), "line 3 has no transaction_id"),
        (CLEAN.replace("amount", "sum"), "no line has the headings"),
        ("", "no line has the headings"),
    ],
)
def test_a_file_that_cannot_be_read_for_certain_is_refused(compare, text, problem):
    with pytest.raises(ValueError, match=problem):
        compare(text)
