"""Pools rooms' outcomes into the tables of docs/integrity.md."""

from collections.abc import Collection, Iterator, Sequence
from statistics import NormalDist, median

from benchmarks.integrity.rings import Kind, Strength
from benchmarks.integrity.trial import FAMILIES, SIGNALS, Cheat, Flag, Outcome
from greekholdem.v1.integrity_pb2 import SIGNAL_DUMPING_ONE_WAY

WITHIN_SHARED_HANDS = 1000
Z = NormalDist().inv_cdf(0.975)

_PAIRS = (*FAMILIES["Dumping"], *FAMILIES["Collusion"])


def share(part: int, whole: int) -> str:
    """With Wilson's 95% interval."""
    if not whole:
        return "none"
    middle = (part + Z * Z / 2) / (whole + Z * Z)
    half = Z * (part * (whole - part) / whole + Z * Z / 4) ** 0.5 / (whole + Z * Z)
    return f"{part / whole:.0%} ({100 * max(0, middle - half):.0f} to {100 * (middle + half):.0f})"


def tables(outcomes: Sequence[Outcome]) -> Iterator[str]:
    cheats = [cheat for outcome in outcomes for cheat in outcome.cheats]
    flags = [flag for outcome in outcomes for flag in outcome.flags]
    hands = sum(outcome.hands for outcome in outcomes)
    yield f"{len(outcomes)} rooms, {hands:,} hands.\n"
    yield "| Signal for | Cheats | Recall | By any signal | Median hands | Flags | Precision |"
    yield "|---|--:|--:|--:|--:|--:|--:|"
    for kind, signal in SIGNALS.items():
        yield _signal_row(kind.value, signal, _of(cheats, [kind]), flags)
    yield _signal_row(
        "One-way flows", SIGNAL_DUMPING_ONE_WAY, _of(cheats, FAMILIES["Dumping"]), flags
    )
    yield "\n| Recall by any signal | Cheats | All | Careful | Middling | Blatant |"
    yield "|---|--:|--:|--:|--:|--:|"
    for family, kinds in FAMILIES.items():
        its = _of(cheats, kinds)
        parts = [its, *([c for c in its if c.strength is strength] for strength in Strength)]
        recalls = (share(len(_caught(part)), len(part)) for part in parts)
        yield f"| {family} | {len(its)} | {' | '.join(recalls)} |"
    false = sum(not flag.true for flag in flags)
    yield f"\nOf {len(flags):,} flags, {share(len(flags) - false, len(flags))} are true."
    yield f"That is {1e6 * false / hands:.0f} false ones in a million hands."


def _signal_row(name: str, signal: int, cheats: Sequence[Cheat], flags: Sequence[Flag]) -> str:
    raised, taken = [flag.true for flag in flags if flag.signal == signal], _caught(cheats)
    recalls = (share(len(each), len(cheats)) for each in (_caught(cheats, signal), taken))
    until = f"{median(taken):,.0f}" if taken else "none"
    precision = f"{len(raised)} | {share(sum(raised), len(raised))}"
    return f"| {name} | {len(cheats)} | {' | '.join(recalls)} | {until} | {precision} |"


def _of(cheats: Sequence[Cheat], kinds: Collection[Kind]) -> list[Cheat]:
    return [cheat for cheat in cheats if cheat.kind in kinds]


def _caught(cheats: Sequence[Cheat], signal: int | None = None) -> list[int]:
    """For each that was, the hands until its first flag."""
    firsts = (
        (cheat, min((n for s, n in cheat.caught.items() if signal in (None, s)), default=None))
        for cheat in cheats
    )
    return [
        hands
        for cheat, hands in firsts
        if hands is not None and (hands <= WITHIN_SHARED_HANDS or cheat.kind not in _PAIRS)
    ]
