"""A bot that plays a tournament: python examples/tournament.py HOST:PORT TOKEN TOURNAMENT_ID"""

import asyncio
import sys

from greekholdem.client import Client


async def main(address: str, token: str, tournament_id: str) -> None:
    async with Client(tables=address, token=token) as client:
        player = await client.player()
        entry = await player.register(tournament_id)
        async for turn in entry.turns():  # It waits for the start, and follows every move.
            pair = turn.cards[0][0] == turn.cards[1][0]
            await (turn.raise_to(turn.max_raise_to) if pair and turn.can_raise else turn.call())
        result = await entry.result()
        print(player.player_id, "takes place", result.place, "and wins", result.prize)  # noqa: T201


asyncio.run(main(*sys.argv[1:]))
