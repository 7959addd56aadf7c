"""The table's side of the dealing protocol."""

import asyncio
import secrets

from greekholdem import fairness
from greekholdem.runtime.errors import Reason
from greekholdem.v1 import game_pb2 as game
from tests.support.services import refused


def fresh_nonce(table, player):
    nonce = secrets.token_bytes(32)
    return nonce, fairness.commitment(table.id, player.id, nonce)


async def sealed_table(room, **config):
    table, nonces = await room.open_table(**config), {}
    for seat in (1, 2):
        player = await room.player()
        nonces[seat], commitment = fresh_nonce(table, player)
        await table.seat(player, commitment=commitment)
    return table, nonces


def reveal(table, seat, nonce, **fields):
    fields = {"hand": 1, "attempt": 1, "nonce": nonce} | fields
    return table.call("RevealNonce", table.players[seat], **fields)


async def test_no_card_is_dealt_until_every_committed_nonce_is_in(room):
    table, nonces = await sealed_table(room)
    await table.until(lambda state: state.HasField("open_seal"))
    for reason, nonce, fields in [
        (Reason.WRONG_NONCE, nonces[2], {}),
        (Reason.WRONG_NONCE, b"", {}),
        (Reason.STALE_SEAL, nonces[1], {"attempt": 2}),
        (Reason.INVALID_FIELD, nonces[1], {"next_commitment": b"x"}),
    ]:
        with refused(reason):
            await reveal(table, 1, nonce, **fields)
    assert not await table.facts("hand_started")

    _, following = fresh_nonce(table, table.players[1])
    first = {"request_id": "r", "next_commitment": following}
    answer, _ = await asyncio.gather(
        reveal(table, 1, nonces[1], **first), reveal(table, 2, nonces[2])
    )
    (closed,) = await table.facts("reveals_closed")
    assert [each.nonce for each in closed.reveals] == [nonces[1], nonces[2]]

    await table.act(game.MOVE_FOLD)
    seal = (await table.until(lambda state: state.HasField("open_seal"))).open_seal
    assert [seat.commitment for seat in seal.seats] == [following, b""]
    assert await reveal(table, 1, nonces[1], **first) == answer


async def test_a_retired_table_voids_even_a_hand_that_was_only_sealed(room):
    table, nonces = await sealed_table(room)
    await table.until(lambda state: state.HasField("open_seal"))
    with refused(Reason.INVALID_FIELD, "reason"):
        await table.call("CloseTable", table.admin, retire=True)
    await table.call("CloseTable", table.admin, retire=True, reason="restored from backup")
    await asyncio.gather(*(reveal(table, seat, nonce) for seat, nonce in nonces.items()))
    assert [await player.settled() for player in table.players.values()] == [10_000, 10_000]
    assert [hand.voided for hand in await table.facts("hand_ended")] == [True]
    assert not await table.facts("turn_started")
