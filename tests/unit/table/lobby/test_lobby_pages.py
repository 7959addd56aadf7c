"""Searching and sorting the lobby, and paging through it while it changes."""

import base64
import random
import unicodedata
import zlib

import pytest

from greekholdem.cli.room.tables import Order
from greekholdem.client.enums import named
from greekholdem.runtime import fields
from greekholdem.runtime.errors import Refusal
from greekholdem.table.lobby import pages
from greekholdem.table.lobby.filters import Filter
from greekholdem.table.lobby.read_model import Listed, Listing
from greekholdem.v1 import lobby_pb2 as pb
from greekholdem.v1.game_pb2 import TableConfig


def table(position, name="", currency="EUR", small_blind=1, **figures):
    config = TableConfig(name=name, currency=currency, small_blind=small_blind)
    return Listed(position, pb.TableSummary(table_id=str(position), config=config, **figures))


def page(tables, size=500, **asked):
    request = pb.ListTablesRequest(**asked)
    pages.check_order(request)
    listing = Listing({each.summary.table_id: each for each in tables})
    found = pages.page(listing, request, Filter.of(request.filter), size)
    return [int(each.table_id) for each in found.tables], found.next_page_token


@pytest.mark.parametrize(
    ("name", "search", "found"),
    [
        ("Ρόδος", "ΡΟΔΟΣ", True),
        ("ΟΔΥΣΣΕΑΣ", "οδυς", True),
        ("Μαΐου", "ΜΑΪΟΥ", True),
        ("ᾠδή", "ωδη", True),
        (unicodedata.normalize("NFD", "Café Olé"), "CAFÉ", True),
        ("Łódź", "lodz", True),
        ("İSTANBUL Kadıköy", "kadikoy istanbul", True),  # noqa: RUF001
        ("Große Straße", "STRASSE", True),
        ("Zeus\u2019s\N{NO-BREAK SPACE}table", " zeus's  table ", True),
        ("Anything", "  ", True),
        ("Ρόδος turbo", "ροδος slow", False),
        ("Ρόδος", "rodos", False),
        ("ガード", "カート", False),
        ("Deep", ".*", False),
        ("", "a", False),
    ],
)
def test_a_search_wants_each_word_whatever_its_case_and_accents(name, search, found):
    assert page([table(1, name)], filter={"name": search})[0] == [1] * found


def test_names_sort_without_case_or_accents_and_numbers_by_value():
    names = ["alpha", "Éclair 2", "eclair 010", "ECLAIR 11", "Zoo", "Άρτα", "βόλος", "ώρα"]
    tables = [table(len(names) - at, name) for at, name in enumerate(names)]
    assert page(tables, order=pb.TABLE_ORDER_NAME)[0] == [each.position for each in tables]


@pytest.mark.parametrize(
    ("sort", "field"),
    [
        ("stakes", "small_blind"),
        ("players", "players"),
        ("free-seats", "free_seats"),
        ("waiting", "waiting"),
        ("average-pot", "average_pot"),
        ("hands-per-hour", "hands_per_hour"),
    ],
)
def test_each_order_is_by_its_figure_and_the_older_wins_a_tie_either_way(sort, field):
    tables = [table(at, **{field: value}) for at, value in ((4, 5), (3, 1), (2, 5), (1, 3))]
    order = named(pb.TableOrder.DESCRIPTOR, "sort", sort)
    assert page(tables, order=order)[0] == [3, 1, 2, 4]
    assert page(tables, order=order, descending=True)[0] == [2, 4, 1, 3]


def test_amounts_are_compared_only_within_a_currency():
    tables = [table(1, small_blind=9), table(2, currency="JPY"), table(3, small_blind=2)]
    assert page(tables, order=pb.TABLE_ORDER_STAKES)[0] == [3, 1, 2]


def test_the_command_offers_every_order():
    offered = [named(pb.TableOrder.DESCRIPTOR, "sort", each) for each in Order]
    assert offered == pb.TableOrder.values()[1:]


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("order", pb.TableOrder.values())
def test_a_table_is_on_one_page_however_the_lobby_changes_between_pages(order, descending):
    chance, lasting, given, token = random.Random(order), range(2, 200, 2), [], ""

    def anyhow(position):
        figures = "players free_seats waiting average_pot hands_per_hour small_blind"
        drawn = {figure: chance.randrange(5) for figure in figures.split()}
        return table(position, f"table {chance.randrange(5)}", **drawn)

    while token or not given:
        tables = map(anyhow, [*lasting, *chance.sample(range(1, 200, 2), 10)])
        found, token = page(tables, 7, order=order, descending=descending, page_token=token)
        given += found
    assert len(given) == len(set(given))
    assert set(lasting) <= set(given)


def test_the_pages_of_an_unchanged_lobby_are_its_one_sorted_list_and_their_tokens_stay_small():
    chance = random.Random(1)
    tables = [table(at, players=chance.randrange(7)) for at in chance.sample(range(10**5), 3000)]
    given, token = [], ""
    while token or not given:
        found, token = page(tables, order=pb.TABLE_ORDER_PLAYERS, page_token=token)
        given += found
        assert len(token) <= 3 * len(given)
    assert given == page(tables, 3000, order=pb.TABLE_ORDER_PLAYERS)[0]


def packed(content):
    return "s." + base64.urlsafe_b64encode(zlib.compress(content)).decode()


@pytest.mark.parametrize(
    "token",
    ["s.", "s.Ω", "s.AAAA", packed(b"odd"), packed(bytes(80))[:-8], packed(bytes(10**6)), "junk"],
    ids=range(7),
)
def test_a_token_that_we_did_not_give_is_refused(token):
    for order in (pb.TABLE_ORDER_NAME, pb.TABLE_ORDER_OPENED):
        with pytest.raises(Refusal, match="page_token"):
            page([table(1)], order=order, page_token=token)


@pytest.mark.parametrize(
    ("asked", "problem"),
    [
        ({"order": 99}, "order 99"),
        ({"order": pb.TABLE_ORDER_NAME, "page_token": fields.page_token(1)}, "page_token"),
        ({"include_closed": True, "descending": True}, "oldest first"),
        ({"filter": {"name": "x" * 65}}, "name is longer"),
        ({"filter": {"name": "a\nb"}}, "control character"),
    ],
)
def test_a_request_that_cannot_be_met_says_why(asked, problem):
    with pytest.raises(Refusal, match=problem):
        page([table(1)], **asked)
