from greekholdem.cli.plain import plain
from greekholdem.v1.game_pb2 import MOVE_FOLD, Turn


def test_a_newer_servers_enum_value_stays_a_number():
    assert plain(Turn(moves=[MOVE_FOLD, 99]))["moves"] == ["MOVE_FOLD", 99]
