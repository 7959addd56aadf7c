from greekholdem.cli.printing.output import word
from greekholdem.v1.events_pb2 import PlayerActed
from greekholdem.v1.game_pb2 import MOVE_FOLD, Turn
from greekholdem.v1.wallet_pb2 import ACCOUNT_KIND_RAKE, Account
from greekholdem.wire.plain import plain


def test_a_newer_servers_enum_value_stays_a_number():
    assert plain(Turn(moves=[MOVE_FOLD, 99]))["moves"] == ["MOVE_FOLD", 99]
    assert word(PlayerActed(move=99), "move") == "move 99"


def test_an_enum_value_loses_its_prefix_of_however_many_words():
    assert word(PlayerActed(move=MOVE_FOLD), "move") == "fold"
    assert word(Account(kind=ACCOUNT_KIND_RAKE), "kind") == "rake"
