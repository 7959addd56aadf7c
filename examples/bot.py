"""A bot that plays 20 hands: python examples/bot.py HOST:PORT TOKEN TABLE_ID"""

import asyncio
import sys

from greekholdem.client import Client, Seat


async def play(seat: Seat) -> None:
    async for turn in seat.turns():
        pair = turn.cards[0][0] == turn.cards[1][0]
        await (turn.raise_to(turn.min_raise_to) if pair and turn.can_raise else turn.call())


async def main(address: str, token: str, table_id: str) -> None:
    async with Client(tables=address, token=token) as client, asyncio.TaskGroup() as tasks:
        player = await client.player()
        seat = await player.sit(table_id, (await client.table(table_id)).config.max_buy_in)
        playing, last_hand = tasks.create_task(play(seat)), seat.table.hand + 20
        async for event in seat.events("hand_ended"):
            broke = not seat.state.dealt_in and seat.state.stack <= seat.table.config.ante
            if broke or event.hand_ended.hand >= last_hand:
                break
        playing.cancel()
        print(player.player_id, "leaves with", await seat.leave())  # noqa: T201


asyncio.run(main(*sys.argv[1:]))
