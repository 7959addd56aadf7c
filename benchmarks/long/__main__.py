"""Runs the long benchmarks that are named, or all, and writes benchmarks/results-long.json."""

import sys
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any

import rich

from benchmarks.contest import chosen, run, save
from benchmarks.long import growth, history, latency, lobby, overload, paths, soak, storage
from benchmarks.long.plot import draw_soak

FOLDER = Path(__file__).parents[1]
BENCHMARKS: dict[str, Callable[[], Coroutine[Any, Any, dict[str, object]]]] = {
    "latency": latency.measure,
    "growth": growth.measure,
    "history": history.measure,
    "lobby": lobby.measure,
    "overload": overload.measure,
    "soak": soak.measure,
    "storage": storage.measure,
    "paths": paths.measure,  # last, for the reason in `crowd.Path`
}


def main(names: list[str]) -> None:
    for name in sorted(chosen(names, BENCHMARKS), key=list(BENCHMARKS).index):
        figures = run(BENCHMARKS[name]())
        save(FOLDER / "results-long.json", name, figures)
        rich.print({name: figures})
        if name == "soak":
            draw_soak(figures, FOLDER / "results-soak.svg")


if __name__ == "__main__":
    main(sys.argv[1:])
