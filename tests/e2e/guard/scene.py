"""A hand in play, and requests about it that get past the first checks."""

import asyncio
from dataclasses import dataclass

from greekholdem.runtime.auth.roles import Role
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1.table_pb2 import SitRequest
from greekholdem.v1.tournament_pb2 import CreateTournamentRequest
from greekholdem.v1.tournament_terms_pb2 import TournamentConfig
from greekholdem.v1.wallet_pb2 import ACCOUNT_KIND_CASHIER, ACCOUNT_KIND_PLAYER
from tests.support.room import QUIET_TABLE, Player, Table, new_id

DAY_MS = 86_400_000
SCENES_AT_ONCE = 20
SIT_AND_GO = TournamentConfig(
    currency="EUR",
    structure=game.STRUCTURE_NO_LIMIT,
    seats=6,
    buy_in=10,
    starting_stack=1000,
    max_entrants=1000,
    levels=[{"small_blind": 5, "duration_ms": DAY_MS}],
)


@dataclass
class Scene:
    table: Table
    turn: game.Turn
    player: Player  # whose turn it is
    seq: int
    tournament_id: str = ""

    @classmethod
    async def of(cls, room):
        table = await room.game()
        turn = await table.turn()
        return cls(table, turn, table.players[turn.seat], (await table.state()).seq)

    async def open_tournament(self, room):
        request = CreateTournamentRequest(request_id=new_id(), config=SIT_AND_GO)
        made = await room.tournaments.CreateTournament(request, metadata=room.as_role(Role.ADMIN))
        self.tournament_id = made.tournament.tournament_id


async def fresh_scenes(room):
    """Made many at a time, so that they share commits. One that has moved on is passed over."""
    while True:
        for scene in await asyncio.gather(*(Scene.of(room) for _ in range(SCENES_AT_ONCE))):
            if (await scene.table.state()).seq == scene.seq:
                yield scene


def plausible(message, scene):
    """Fills in the fields whose names it knows, and one item of each list of messages."""
    name = message.DESCRIPTOR.name
    if name == "Any":
        message.Pack(plausible(SitRequest(), scene))
        return message
    if name == "TournamentConfig":
        message.CopyFrom(SIT_AND_GO)
        return message
    if name == "Posting":
        message.request_id = new_id()
        message.legs.add(account={"kind": ACCOUNT_KIND_CASHIER, "currency": "EUR"}, amount=-1)
        account = {"kind": ACCOUNT_KIND_PLAYER, "owner": scene.player.id, "currency": "EUR"}
        message.legs.add(account=account, amount=1)
        return message
    known = {
        "request_id": new_id(),
        "table_id": new_id() if name in ("BuyIn", "Settlement") else scene.table.id,
        "tournament_id": scene.tournament_id,
        "player_id": scene.player.id,
        "token": scene.player.token,
        "subject": scene.player.id if name == "RelayedCommand" else new_id(),
        "request_key": new_id().encode(),
        "template_id": "" if name == "TableConfig" else new_id(),
        "key": new_id(),
        "adjustment_id": new_id(),
        "seen_seq": scene.seq,
        "reality_check_ms": 0,
        "bps": 100,
        "name": "Ann",
        **dict.fromkeys(["reason", "text"], "a test"),
        **dict.fromkeys(["date", "first_day"], "2024-02-29"),
        "operator": "house",
        "promotion": "welcome",
        "hand": scene.turn.hand,
        "turn": scene.turn.turn,
        "move": game.MOVE_RAISE,
        "raise_to": scene.turn.min_raise_to,
        "duration_ms": 200 * DAY_MS if name == "SelfExcludeRequest" else DAY_MS,
        **dict.fromkeys(["amount", "buy_in", "top_up_to"], 100),
        **dict.fromkeys(
            [
                "commitment",
                "nonce",
                "next_commitment",
            ],
            bytes(32),
        ),
        **dict.fromkeys(["rules_hash", "record_hash"], bytes(32)),
        **dict.fromkeys(
            ["attempt", "number", "sitting", "flag_id", "case_id", "group_id", "button"], 1
        ),
        **dict.fromkeys(["kind", "period", "verdict", "action", "payment"], 1),
        **QUIET_TABLE,
    }
    for field in message.DESCRIPTOR.fields:
        if not field.message_type:
            if field.name in known and not field.is_repeated:
                setattr(message, field.name, known[field.name])
        elif field.message_type.GetOptions().map_entry:
            continue
        elif field.is_repeated:
            plausible(getattr(message, field.name).add(), scene)
        elif not field.containing_oneof and field.name != "jackpot":
            plausible(getattr(message, field.name), scene)
    return message


def choose(message, field, scene):
    """Gives `message` a plausible `field`, which is itself a message."""
    getattr(message, field.name).SetInParent()
    plausible(getattr(message, field.name), scene)
    if field.name == "seal":  # A table's first, so that the dealer stores it.
        message.table_id, message.seal.seats[0].seat = new_id(), 1
        message.seal.seats.add(seat=2, player_id="another")
