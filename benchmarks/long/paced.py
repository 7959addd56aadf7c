"""Actions for each second of the servers' CPU among players who think, beside the first release."""

from dataclasses import asdict

from benchmarks import release
from benchmarks.contest import Result
from benchmarks.crowd import Run
from benchmarks.long.latency import PLAYERS, survey
from benchmarks.room import local_room

TARGET = 2


async def measure(
    players: int = PLAYERS, repeats: int = 4, seconds: float = 15
) -> dict[str, object]:
    async with local_room() as our_room, release.released_room() as old_room:
        ours, old = await survey([our_room, old_room], players, repeats, seconds)
    # Totals, for a median would leave out any work that comes only now and then.
    result = Result(
        _rate(Run.total(ours.busy)),
        _rate(Run.total(old.busy)),
        release.NAME,
        [_rate(our) / _rate(their) for our, their in zip(ours.busy, old.busy, strict=True)],
    )
    return asdict(result) | {
        "ratio": result.ratio,
        "target": TARGET,
        "ours_in_detail": ours.figures(),
        "baseline_in_detail": old.figures(),
    }


def _rate(run: Run) -> float:
    return run.actions / run.server_cpu_s
