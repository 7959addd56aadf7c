"""How fast the databases grow for each hand, when old hands are packed and when they are archived.

The rooms move a hand after a second, and not an hour or a week. They are vacuumed after each
round, as autovacuum would in time, and the first rounds, which fill the log, do not count.
"""

import asyncio
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

from benchmarks.crowd import Crowd, gathered
from benchmarks.room import PATIENCE_S, POLL_S, Room, local_room
from greekholdem.table.archive.packer import HANDS_PER_SEGMENT

TABLES = 8
WARM_UP_ROUNDS = 3
_AT_ONCE = (
    "RECONCILE_EVERY_S",
    "RECONCILE_SHARE",
    "PACK_AFTER_S",
    "ARCHIVE_AFTER_S",
    "ARCHIVE_EVERY_S",
)


async def measure(rounds: int = 5, hands_a_round: int = 800) -> dict[str, object]:
    packing = {f"GREEKHOLDEM_{name}": "1" for name in _AT_ONCE}
    packing["GREEKHOLDEM_RECONCILE_FULL_EVERY_S"] = "1e6"
    figures: dict[str, object] = {"packed": await _growth(packing, rounds, hands_a_round)}
    with tempfile.TemporaryDirectory() as folder:
        archiving = packing | {"GREEKHOLDEM_ARCHIVE_URL": folder}
        figures["archived"] = await _growth(archiving, rounds, hands_a_round, Path(folder))
    return figures


async def _growth(
    settings: dict[str, str], rounds: int, hands: int, archive: Path | None = None
) -> dict[str, int]:
    """Bytes a hand, by the service that stores them."""
    marks: list[tuple[int, Counter[str]]] = []
    async with local_room(settlement=settings) as room, gathered(room, TABLES) as crowd:
        for _ in range(WARM_UP_ROUNDS + rounds):
            await crowd.play(partial(_until, crowd, crowd.hands + hands))
            await _moved(room, archive is not None)
            await room.vacuum()
            marks.append((crowd.hands, Counter(await room.stored_bytes())))
            if archive:
                marks[-1][1]["files"] = await asyncio.to_thread(_size, archive)
        await room.check_books()
    (first_hands, first), (last_hands, last) = marks[WARM_UP_ROUNDS - 1], marks[-1]
    return {owner: (last[owner] - first[owner]) // (last_hands - first_hands) for owner in last}


async def _until(crowd: Crowd, hands: int) -> None:
    while crowd.hands < hands:  # noqa: ASYNC110
        await asyncio.sleep(POLL_S)


async def _moved(room: Room, to_archive: bool) -> None:
    left = f"""SELECT EXISTS (
        SELECT FROM tables.hand_players GROUP BY table_id
        HAVING count(DISTINCT hand) >= {HANDS_PER_SEGMENT}
    )"""
    left += " OR EXISTS (SELECT FROM tables.segment_bodies)" * to_archive
    async with asyncio.timeout(PATIENCE_S):
        while await room.value("table", left):  # noqa: ASYNC110
            await asyncio.sleep(10 * POLL_S)


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*.parquet"))
