import os
import re
from collections import Counter
from itertools import islice, permutations, product
from pathlib import Path

import pytest

from greekholdem.fairness import generator, known_answers
from greekholdem.fairness.generator import Generator
from greekholdem.fairness.shuffle import shuffled


def test_the_generator_gives_all_of_nists_answers():
    if not (folder := os.environ.get("GREEKHOLDEM_TEST_DATA")):
        pytest.skip("GREEKHOLDEM_TEST_DATA does not name a folder with NIST's vectors")
    vectors = (Path(folder) / "hmac-drbg-sha256.rsp").read_text().split("COUNT = ")[1:]
    assert len(vectors) == 240
    for vector in vectors:
        values = map(bytes.fromhex, re.findall(r"(?m)^\w+ = ?(\w*)", vector))
        entropy, nonce, personalization, first_input, second_input, expected = values
        drbg = Generator(entropy + nonce + personalization)
        drbg.generate(len(expected), first_input)
        assert drbg.generate(len(expected), second_input) == expected


def test_a_stream_is_one_request_of_64_bytes_after_another():
    drbg = Generator(b"seed")
    requests = b"".join(drbg.generate(64) for _ in range(3))
    assert bytes(islice(Generator(b"seed").stream(), 192)) == requests


def test_a_request_beyond_the_standards_limit_is_refused():
    with pytest.raises(ValueError, match="at most 65536"):
        Generator(b"seed").generate(65_537)


def test_every_possible_input_together_shuffles_three_cards_uniformly():
    orders = Counter()
    for stream in product(range(256), repeat=2):
        try:
            orders[shuffled(3, iter(stream))] += 1
        except StopIteration:  # it rejected a byte, and would start over on the next
            assert stream[0] == 255
    assert orders == dict.fromkeys(map(bytes, permutations(range(3))), 255 * 256 // 6)


def test_each_series_of_choices_gives_its_own_order_of_seven_cards():
    choices = product(*(range(size) for size in range(7, 1, -1)))
    assert sorted(shuffled(7, iter(each)) for each in choices) == [
        bytes(order) for order in permutations(range(7))
    ]


def test_every_choice_in_a_full_deck_has_the_same_number_of_bytes():
    for size in range(2, 53):
        chosen = Counter()
        for byte in range(256):
            stream = iter([byte, *[0] * (size - 1)])
            order = shuffled(size, stream)
            if next(stream, None) is not None:  # the first byte was not rejected
                chosen[order[-1]] += 1
        assert chosen == dict.fromkeys(range(size), 256 // size)


def test_the_known_answers_pass_and_notice_a_fault(monkeypatch):
    assert known_answers.failed_known_answers() == []
    monkeypatch.setattr(generator, "STREAM_REQUEST_BYTES", 16)
    assert "the shuffle" in known_answers.failed_known_answers()
    monkeypatch.setattr(generator, "_OUTER_PAD", bytes(256))
    assert "the generator" in known_answers.failed_known_answers()
    monkeypatch.setattr(known_answers, "new_secret", lambda: bytes(32))
    assert "the operating system's randomness" in known_answers.failed_known_answers()
