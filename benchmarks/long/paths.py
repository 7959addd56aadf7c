"""The same play by each way of reaching a table."""

import secrets
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path as Folder
from statistics import median

from benchmarks.crowd import Path, gathered
from benchmarks.room import Room, local_room
from tests.support.production import DATABASES, prepared_site
from tests.support.servers import postgres_server, redis_server

TABLES = 200
MEASURED_ELSEWHERE = (Path.ROUTED, Path.SOCKETS)  # by `scale` and `browser`


async def measure(repeats: int = 3, seconds: float = 8) -> dict[str, object]:
    figures = {}
    for name, path, open_room in (
        ("shared Play streams with TLS", Path.SHARED_STREAMS, _room_with_tls),
        *((path.value, path, local_room) for path in Path if path not in MEASURED_ELSEWHERE),
    ):
        async with open_room() as room, gathered(room, TABLES, path) as crowd:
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


@asynccontextmanager
async def _room_with_tls() -> AsyncIterator[Room]:
    """As in production: TLS for players, mutual TLS between services, and tokens by JWKS."""
    with tempfile.TemporaryDirectory(prefix="greekholdem-") as root:
        folder = Folder(root)
        async with (
            postgres_server(folder) as postgres,
            redis_server(folder) as redis_url,
            prepared_site(folder, redis_url) as site,
        ):
            del site.hosts["table-2"]
            urls = {
                name: await postgres.ensure_database(f"bench_{name}", secrets.token_hex())
                for name in DATABASES
            }
            async with site.running(urls) as processes:
                yield Room(site.venue, urls, processes)
