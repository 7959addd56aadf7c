"""The signals' memory, in its stored form."""

import zlib
from array import array

from greekholdem.internal.v1.integrity_pb2 import StoredEvidence, StoredProfile
from greekholdem.table.integrity.signals.memory import (
    LAYOUT,
    SIZES,
    Evidence,
    Profile,
    Test,
    Tests,
)

_WINDOW_BITS = 11  # A larger window costs more to set up than the counts do to compress.


def store_profile(profile: Profile) -> bytes:
    counts = b"".join([getattr(profile, name).tobytes() for name in SIZES])
    stored = StoredProfile(
        version=LAYOUT,
        counts=zlib.compress(counts, 1, _WINDOW_BITS),
        hours=profile.hours.to_bytes((profile.hours.bit_length() + 7) // 8, "big"),
        last_hour=profile.last_hour,
        hands=profile.hands,
    )
    _add_tests(stored.evidence, profile.tests)
    return stored.SerializeToString()


def restore_profile(encoded: bytes) -> Profile:
    stored = StoredProfile.FromString(encoded)
    if stored.version != LAYOUT:
        return Profile()
    counts, parts, start = array("H", zlib.decompress(stored.counts)), {}, 0
    for name, size in SIZES.items():
        parts[name], start = counts[start : start + size], start + size
    return Profile(
        **parts,
        hours=int.from_bytes(stored.hours, "big"),
        last_hour=stored.last_hour,
        hands=stored.hands[:],
        tests=_tests(stored.evidence),
    )


def store_tests(tests: Tests) -> bytes:
    _add_tests(stored := StoredEvidence(), tests)
    return stored.SerializeToString()


def restore_tests(encoded: bytes) -> Tests:
    return _tests(StoredEvidence.FromString(encoded))


def _add_tests(stored: StoredEvidence, tests: Tests) -> None:
    for (test, is_reversed), each in tests.items():
        added = stored.tests.add(
            test=test, reversed=is_reversed, hands=each.hands, givers=each.givers
        )
        added.score, added.reported = each.score, each.reported


def _tests(stored: StoredEvidence) -> Tests:
    return {
        (Test(each.test), each.reversed): Evidence(
            each.score, each.hands[:], each.givers[:], each.reported
        )
        for each in stored.tests[:]
    }
