"""Simulated cheats that were written without sight of the detectors, to measure them on.

A detector that is tuned on these is no longer measured by them.
"""

from benchmarks.integrity.held_out import bots, collusion, dumping, money
from benchmarks.integrity.rings import Ring

CHEATS: tuple[type[Ring], ...] = (
    *dumping.CHEATS,
    *collusion.CHEATS,
    *bots.CHEATS,
    *money.CHEATS,
)
