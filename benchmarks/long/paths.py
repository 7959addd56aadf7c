"""The same play by each way of reaching a table."""

from statistics import median

from benchmarks.crowd import Path, gathered
from benchmarks.room import local_room, room_with_tls

TABLES = 200
MEASURED_ELSEWHERE = (Path.ROUTED, Path.SOCKETS)  # by `scale` and `browser`


async def measure(repeats: int = 3, seconds: float = 8) -> dict[str, object]:
    figures = {}
    for name, path, opening in (
        ("shared Play streams with TLS", Path.SHARED_STREAMS, room_with_tls()),
        *((path.value, path, local_room()) for path in Path if path not in MEASURED_ELSEWHERE),
    ):
        async with opening as room, gathered(room, TABLES, path) as crowd:
            await crowd.play(seconds)
            runs = [await crowd.play(seconds) for _ in range(repeats)]
            await room.check_books()
        actions = sum(run.actions for run in runs)
        hands = sum(run.hands for run in runs)
        figures[name] = {
            "actions_a_second": round(median(run.rate for run in runs)),
            "hands_a_second": round(median(run.hands / run.seconds for run in runs)),
            "actions_a_hand": round(actions / hands, 1),
            "cpu_us_a_hand": {
                kind: round(1e6 * sum(run.cpu_s[kind] for run in runs) / hands)
                for kind in runs[0].cpu_s
            },
        }
    return dict(figures)
