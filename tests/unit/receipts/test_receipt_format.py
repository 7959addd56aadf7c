import contextlib
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from greekholdem.receipts.checks import CheckFailed
from greekholdem.receipts.reader import MAX_RECEIPT_BYTES, read_receipt
from greekholdem.receipts.strict_json import Unreadable
from greekholdem.receipts.verifier import Verdict, verify
from greekholdem.receipts.writer import write_receipt
from tests.support.house import (
    FOLDER,
    KEYS,
    PLAYERS,
    House,
    bad_beat,
    bet_and_take_it,
    tournament_house,
)

GOLDEN = Path(__file__).with_name("golden") / "receipt-v1.json"
GOLDEN_WITH_POST = GOLDEN.with_name("receipt-v2.json")
GOLDEN_IN_CHIPS = GOLDEN.with_name("receipt-v3.json")

RECEIPTS = {
    "tournament": tournament_house().deal().receipt(1),
    "post": House(posts=(10,)).deal().receipt(1),
    "bad beat": bad_beat().receipt(1),
    "player after a burn": House().deal(burns=1).receipt(1),
    "player without a witness": House().deal().receipt(4, witnessed=False),
    "folded player": House().deal().receipt(FOLDER),
    "spectator": House(hand=7, previous_hash=b"p" * 32).deal(burns=2).receipt(),
    "no flop": House().deal(choose=bet_and_take_it).receipt(1),
    "voided": House().deal(void_after=12).receipt(4),
}
WORDS = [
    ["fold", "check", "call", "bet", "raise"],
    ["ante", "blind", "post", "action", "returned", "board", "shown", "mucked", "pot"],
    ["classic", "limit", "pot-limit", "no-limit"],
    list(PLAYERS.values()),
]


def places(value):
    """Every (container, key) in a document."""
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    for key in list(keys):
        yield value, key
        yield from places(value[key])


def other_values(value):
    if isinstance(value, bool):
        return [not value, int(value)]
    if isinstance(value, int):
        return [value + 1, value - 1, value + 3, str(value), value + 0.5, None]
    if value is None:
        return [0, "ann", False, {}]
    if value == "":
        return ["00" * 32, None]
    kindred = [word for words in WORDS if value in words for word in words]
    ends = [digit + value[1:] for digit in "23"] + [value[:-1] + digit for digit in "cd"]
    return [v for v in (*kindred, *ends, value.swapcase(), value + " ", "") if v != value]


def accepted(document):
    try:
        verify(read_receipt(json.dumps(document).encode()), KEYS)
    except (Unreadable, CheckFailed):
        return False
    return True


def test_version_1_stays_as_it_was_written():
    receipt = RECEIPTS["player after a burn"]
    assert read_receipt(GOLDEN.read_bytes()) == receipt
    assert write_receipt(receipt).decode() == GOLDEN.read_text()
    assert verify(receipt, KEYS) is Verdict.FAIR


def test_version_2_stays_as_it_was_written():
    receipt = RECEIPTS["post"]
    assert read_receipt(GOLDEN_WITH_POST.read_bytes()) == receipt
    assert write_receipt(receipt).decode() == GOLDEN_WITH_POST.read_text()
    assert verify(receipt, KEYS) is Verdict.FAIR


def test_version_3_stays_as_it_was_written():
    receipt = RECEIPTS["tournament"]
    assert read_receipt(GOLDEN_IN_CHIPS.read_bytes()) == receipt
    assert write_receipt(receipt).decode() == GOLDEN_IN_CHIPS.read_text()
    assert verify(receipt, KEYS) is Verdict.FAIR


@pytest.mark.parametrize("name", RECEIPTS)
def test_changing_any_one_value_fails(name):
    document = json.loads(write_receipt(RECEIPTS[name]))
    for container, key in places(document):
        value = container[key]
        if not isinstance(value, dict | list):
            for container[key] in other_values(value):
                assert not accepted(document), (key, value, container[key])
            container[key] = value
    assert accepted(document)


@pytest.mark.parametrize("name", RECEIPTS)
def test_nothing_can_be_added_or_dropped_but_the_viewers_own_witness(name):
    document = json.loads(write_receipt(RECEIPTS[name]))
    for container, key in places(document):
        if container is document["witnesses"]:
            continue
        before = container.copy()
        value = container.pop(key)
        assert not accepted(document), key
        if isinstance(container, list):
            container[:] = [*before, value]
            assert not accepted(document), key
            container[:] = before
        else:
            container |= {key: value, "note": "hello"}
            assert not accepted(document), key
            del container["note"]
    assert accepted(document)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_receipt_that_was_saved_again_reads_the_same(encoding):
    document = json.loads(GOLDEN.read_bytes(), parse_int=float)
    text = json.dumps(document, indent="\t", sort_keys=True, ensure_ascii=False)
    saved = f"\n{text}\n\n".replace("\n", "\r\n").encode(encoding)
    assert read_receipt(saved) == read_receipt(GOLDEN.read_bytes())


def edited(old, new):
    return GOLDEN.read_bytes().replace(old, new, 1)


BAD_FILES = {
    "it is empty": b"",
    "cut short": GOLDEN.read_bytes()[:900],
    "not valid JSON at line 1, column 1, by '// mine": b"// mine\n" + GOLDEN.read_bytes(),
    "viewer.seat must be a whole": edited(b'"seat": 1', b'"seat": 1.00000000000000000001'),
    "larger than 4 MiB": b" " * (MAX_RECEIPT_BYTES + 1),
    "nested too deeply": b"[" * 200_000,
    "thousands of digits": b"9" * 5000,
    "not text": b"\x89PNG\r\n",
    "not a greekholdem receipt": b"[]",
    "version 4, and this program reads version 1 or 2 or 3": edited(
        b'"version": 1', b'"version": 4'
    ),
    "record.tournament is missing": edited(b'"version": 1', b'"version": 3'),
    "record.currency is missing": GOLDEN_IN_CHIPS.read_bytes().replace(
        b'"version": 3', b'"version": 1'
    ),
    "a hand without a post has version 1": edited(b'"version": 1', b'"version": 2'),
    "a hand with a post has version 2": GOLDEN_WITH_POST.read_bytes().replace(
        b'"version": 2', b'"version": 1'
    ),
    "'hand' appears twice": edited(b'"hand": 1', b'"hand": 2, "hand": 1'),
    r"unknown field, '\x1b[2J'": edited(b'"hand": 1', rb'"\u001b[2J": 2, "hand": 1'),
    "record.hand must be a whole number": edited(b'"hand": 1', b'"hand": NaN'),
    "viewer.player_id must be text": edited(b'"ann"', rb'"\ud800"'),
    "record.rules are impossible": edited(b'"big_blind": 10', b'"big_blind": 0'),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_gets_its_cause(cause):
    with pytest.raises(Unreadable) as caught:
        read_receipt(BAD_FILES[cause])
    assert cause in str(caught.value)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=4,
)


@settings(max_examples=300)
@given(st.integers(0, 10_000), JSON)
def test_fuzzed_values_are_refused_and_never_crash(index, value):
    document = json.loads(GOLDEN.read_bytes())
    everywhere = list(places(document))
    container, key = everywhere[index % len(everywhere)]
    same = container[key] == value and (type(container[key]) is bool) == (type(value) is bool)
    harmless = same or (key, value) == ("witnesses", [])
    container[key] = value
    assert accepted(document) == harmless


@settings(max_examples=300)
@given(st.integers(0, 12_000), st.integers(0, 200), st.binary(max_size=20))
def test_fuzzed_bytes_are_refused_or_change_nothing(start, length, junk):
    data = GOLDEN.read_bytes()
    with contextlib.suppress(Unreadable, CheckFailed):
        receipt = read_receipt(data[:start] + junk + data[start + length :])
        verify(receipt, KEYS)
        assert receipt == read_receipt(data)
