"""Prints the error rates of the search for cheats."""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.integrity import held_out, recorded, report, trial, tuning

# The thresholds were chosen on seeds below these.
FIRST_SEED = 1000
ROOMS = 24


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.integrity", description=__doc__)
    parser.add_argument("--rooms", type=int, default=ROOMS, help="each takes about two minutes")
    parser.add_argument("--tuning", action="store_true", help="the cheats and seeds for tuning")
    parser.add_argument("--recorded", type=Path, metavar="FILE", help="a .phhs of honest hands")
    asked = parser.parse_args()
    if asked.recorded:
        hands, found = recorded.false_alarms(asked.recorded)
        lines = [f"{len(found)} flags in {hands:,} hands.", *(each.reason for each in found)]
    else:
        cheats, first = (tuning.CHEATS, 0) if asked.tuning else (held_out.CHEATS, FIRST_SEED)
        with ProcessPoolExecutor(os.cpu_count()) as pool:
            rooms = pool.map(partial(trial.run, cheats=cheats), range(first, first + asked.rooms))
            lines = list(report.tables(list(rooms)))
    print("\n".join(lines))  # noqa: T201


if __name__ == "__main__":
    main()
