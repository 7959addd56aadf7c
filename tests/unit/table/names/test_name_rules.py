"""Which names are too alike, and which are reserved."""

# ruff: noqa: RUF001

import pytest

from greekholdem.table.names.look_alikes import keys
from greekholdem.table.names.reserved import ReservedNames


@pytest.mark.parametrize(
    ("name", "others"),
    [
        ("Anna", ["ANNA", "anna", "ΑΝΝΑ", "Άννα", "Аnnа", "a.n n-a_", "Ánna", "Ａｎｎａ"]),
        ("Bill", ["BiII", "BILL", "Bi11", "Вill"]),
        ("Νίκος", ["ΝΙΚΟΣ", "νικος", "NIKOΣ", "Nίkoς"]),
        ("BOBA", ["Вова", "B0BA", "Bo\N{HANGUL FILLER}ba"]),
        ("Tom", ["Torn", "ТОМ", "ΤΟΜ"]),
    ],
)
def test_names_that_look_alike_share_a_key(name, others):
    assert [other for other in others if set(keys(name)).isdisjoint(keys(other))] == []


def test_a_character_that_shows_nothing_changes_no_key():
    """Those of Unicode's default-ignorable code points that a name may hold."""
    codes = 0x34F, 0x115F, 0x1160, 0x17B4, 0x17B5, 0x180B, 0x180C, 0x180D, 0x180F, 0x3164, 0xFFA0
    selectors = *range(0xFE00, 0xFE10), *range(0xE0100, 0xE01F0)
    assert [hex(c) for c in (*codes, *selectors) if keys(f"An{chr(c)}na") != keys("Anna")] == []


def test_names_that_look_different_share_none():
    names = [
        "Ann",
        "Anna",
        "Ann2",
        "Ann3",
        "Νίκη",
        "Νίκος",
        "Иван",
        "Ivan",
        "李明",
        "李朋",
        "か",
        "が",
    ]
    every_key = [key for name in names for key in keys(name)]
    assert len(set(every_key)) == len(every_key) >= len(names)


def test_keys_are_those_that_databases_hold():
    """If this fails, a migration must clear `names.keyed_name`."""
    assert keys("Ιβάν Mir0") == [-4093580342668758695, -3050734008780296840, -2756771556310176411]


@pytest.mark.parametrize(
    "name",
    [
        *("admin", "АDМIN", "adrnin", "a d m i n", "Admin7", "Supp0rt Team", "PokerSupport"),
        *("ΥΠΟΣΤΗΡΙΞΗ", "Ο Διαχειριστής", "Dealer", "H.O.U.S.E", "anon-5f0c1e6b2a9d"),
        *("SUPPORTTEAM", "Security Team", "Cashier 1", "Dealer1", "ΥποστήριξηΠαικτών"),
        *("You", "Εσύ", "...", "\N{HANGUL FILLER}", "aegeanpoker", "The Aegean Poker bot"),
    ],
)
def test_a_name_that_could_pass_for_the_house_is_reserved(name):
    assert name in ReservedNames(["", " Aegean Poker"])


@pytest.mark.parametrize(
    "name", ["Full House", "Badminton", "Stafford", "Aegean", "anon", "😀", "Team", "77"]
)
def test_a_name_that_only_has_the_same_letters_is_not(name):
    assert name not in ReservedNames(["", " Aegean Poker"])
