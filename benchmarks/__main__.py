"""`make bench`: the headline ratios, written to benchmarks/results.json."""

import sys
from dataclasses import asdict
from pathlib import Path

from rich.console import Console

from benchmarks import actions, browser, engine, ledger, ranking, scale
from benchmarks.contest import chosen, run, save

RESULTS = Path(__file__).with_name("results.json")
# Each with the ratio that it must reach.
BENCHMARKS = {
    "ranking": (ranking.measure, 8),
    "engine": (engine.measure, 10),
    "ledger": (ledger.measure, 10),
    "actions": (actions.measure, 1.5),
    "browser": (browser.measure, 0.4),
    "scale": (scale.measure, 0.8),
}


def main(names: list[str]) -> None:
    for name in chosen(names, BENCHMARKS):
        measure, reach = BENCHMARKS[name]
        result = run(measure())
        save(RESULTS, name, asdict(result) | {"ratio": result.ratio})
        Console(highlight=False, soft_wrap=True).print(
            f"{name:8}{result.ours:>12,.0f}/s  [bold]{result.ratio:5.2f}x[/] (target {reach}x)"
            f"  against {result.baseline:,.0f}/s for {result.baseline_name}"
        )


if __name__ == "__main__":
    main(sys.argv[1:])
