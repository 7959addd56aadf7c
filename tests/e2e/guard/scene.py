"""A hand in play, and requests about it that get past the first checks."""

from dataclasses import dataclass

from greekholdem.v1 import game_pb2 as game
from greekholdem.v1.table_pb2 import SitRequest
from tests.support.room import QUIET_TABLE, Player, Table, new_id

DAY_MS = 86_400_000


@dataclass
class Scene:
    table: Table
    turn: game.Turn
    player: Player  # whose turn it is

    @classmethod
    async def of(cls, room):
        table = await room.game()
        turn = await table.turn()
        return cls(table, turn, table.players[turn.seat])


def plausible(message, scene):
    """Fills in the fields whose names it knows, and one item of each list of messages."""
    name = message.DESCRIPTOR.name
    if name == "Any":
        message.Pack(plausible(SitRequest(), scene))
        return message
    known = {
        "request_id": new_id(),
        "table_id": scene.table.id,
        "player_id": scene.player.id,
        "token": scene.player.token,
        "subject": scene.player.id,
        "template_id": "" if name == "TableConfig" else new_id(),
        "key": new_id(),
        "adjustment_id": new_id(),
        "name": "Ann",
        "reason": "a test",
        "date": "2024-02-29",
        "hand": scene.turn.hand,
        "turn": scene.turn.turn,
        "move": game.MOVE_RAISE,
        "raise_to": scene.turn.min_raise_to,
        "duration_ms": 200 * DAY_MS if name == "SelfExcludeRequest" else DAY_MS,
        **dict.fromkeys(["amount", "buy_in", "top_up_to"], 100),
        **dict.fromkeys(["commitment", "nonce", "next_commitment", "rules_hash"], bytes(32)),
        **dict.fromkeys(["attempt", "number", "sitting", "flag_id"], 1),
        **dict.fromkeys(["kind", "period", "verdict", "action"], 1),
        **QUIET_TABLE,
    }
    for field in message.DESCRIPTOR.fields:
        if not field.message_type:
            if field.name in known and not field.is_repeated:
                setattr(message, field.name, known[field.name])
        elif field.is_repeated:
            plausible(getattr(message, field.name).add(), scene)
        elif not field.containing_oneof and field.name != "jackpot":
            plausible(getattr(message, field.name), scene)
    return message
