"""Acknowledged betting actions on the whole stack, beside an empty gRPC call."""

from benchmarks.contest import Result, Unsound, compare
from benchmarks.crowd import Path, gathered
from benchmarks.echo import echo_trials
from benchmarks.room import local_room

ACTIONS_PER_HAND = (10, 15)


async def measure(
    repeats: int = 5,
    seconds: float = 15,
    tables: int = 300,
    path: Path = Path.SHARED_STREAMS,
    warm_up_hands: int = 0,
) -> Result:
    async with (
        local_room(web=path is Path.SOCKETS) as room,
        gathered(room, tables, path) as crowd,
        echo_trials(seconds / 8) as echoes,
    ):
        await crowd.play(seconds / 2)  # until all six are dealt in, and the tables are out of step
        while crowd.hands < warm_up_hands * tables:
            await crowd.play(seconds / 2)
        runs = []

        async def ours() -> float:
            runs.append(await crowd.play(seconds))
            return runs[-1].rate

        result = await compare(ours, echoes, repeats)
        per_hand = sum(run.actions for run in runs) / sum(run.hands for run in runs)
        if not ACTIONS_PER_HAND[0] <= per_hand <= ACTIONS_PER_HAND[1]:
            raise Unsound(f"hands had {per_hand:.1f} actions on average")
        await crowd.check_nothing_lost()
        return result
