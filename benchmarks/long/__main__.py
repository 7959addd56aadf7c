"""Runs the long benchmarks that are named, or all, and writes benchmarks/results-long.json.

A word such as `players=600` sets that parameter of each benchmark's `measure`.
"""

import inspect
import sys
from collections.abc import Callable, Collection, Coroutine
from pathlib import Path
from typing import Any

import rich

from benchmarks.contest import chosen, run, save
from benchmarks.long import (
    capacity,
    console,
    director,
    growth,
    history,
    latency,
    lobby,
    operators,
    overload,
    paced,
    paths,
    scan,
    soak,
    spectators,
    storage,
    tournament,
)
from benchmarks.long.plot import draw_soak

FOLDER = Path(__file__).parents[1]
BENCHMARKS: dict[str, Callable[..., Coroutine[Any, Any, dict[str, object]]]] = {
    "latency": latency.measure,
    "paced": paced.measure,
    "capacity": capacity.measure,
    "console": console.measure,
    "director": director.measure,
    "growth": growth.measure,
    "history": history.measure,
    "lobby": lobby.measure,
    "operators": operators.measure,
    "overload": overload.measure,
    "scan": scan.measure,
    "soak": soak.measure,
    "spectators": spectators.measure,
    "storage": storage.measure,
    "tournament": tournament.measure,
    "paths": paths.measure,  # last, for the reason in `crowd.Path`
}


def main(words: list[str]) -> None:
    names = chosen([word for word in words if "=" not in word], BENCHMARKS)
    sizes = _sizes([word for word in words if "=" in word], names)
    for name in sorted(names, key=list(BENCHMARKS).index):
        figures = run(BENCHMARKS[name](**sizes))
        save(FOLDER / "results-long.json", name, figures)
        rich.print({name: figures})
        if name == "soak":
            draw_soak(figures, FOLDER / "results-soak.svg")


def _sizes(words: list[str], names: Collection[str]) -> dict[str, int]:
    sizes = {}
    for key, _, value in (word.partition("=") for word in words):
        for name in names:
            if key not in (known := inspect.signature(BENCHMARKS[name]).parameters):
                sys.exit(f"{name} has no {key}; it has: {', '.join(known) or 'none'}")
        if not value.isdecimal() or not int(value):
            sys.exit(f"{key} must be a whole number above 0")
        sizes[key] = int(value)
    return sizes


if __name__ == "__main__":
    main(sys.argv[1:])
