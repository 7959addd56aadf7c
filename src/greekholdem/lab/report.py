"""Runs the battery and sets it out as one HTML page that loads nothing else."""

import platform
import ssl
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from html import escape
from importlib import metadata, resources

from greekholdem.fairness import Cut
from greekholdem.fairness.known_answers import failed_known_answers
from greekholdem.lab.battery import SIGNIFICANCE, Result, judge_deals, judge_shuffles
from greekholdem.lab.fingerprint import fingerprint, source_listing
from greekholdem.lab.plots import svg


@dataclass(frozen=True)
class Stage:
    name: str
    about: str
    results: Sequence[Result]


@dataclass(frozen=True)
class Report:
    shuffles: int
    stages: Sequence[Stage]
    failures: Sequence[str]


def judge(decks: Sequence[bytes], cuts: Sequence[Cut]) -> Report:
    stages = [
        Stage(
            "Secret shuffle",
            "The order of the cards in a sealed deck, before any cut.",
            judge_shuffles(decks),
        ),
        Stage(
            "Public cut",
            "The permutation of slots that the seal and the nonces give, with no deck under it.",
            judge_shuffles([cut.slots for cut in cuts]),
        ),
        Stage("Whole deal", "Both stages together.", judge_deals(decks, cuts)),
    ]
    failures = [f"Known answer: {part}" for part in failed_known_answers()]
    failures += (f"{s.name}: {r.name.lower()}" for s in stages for r in s.results if not r.passed)
    return Report(len(decks), stages, failures)


def page(report: Report) -> str:
    tests = sum(len(stage.results) for stage in report.stages)
    if report.failures:
        verdict = f'<span class="fail">Failed.</span> {escape("; ".join(report.failures))}.'
    else:
        verdict = f'<span class="pass">Passed</span> the known answers and all {tests} tests.'
    rows = "".join(_row(stage, result) for stage in report.stages for result in stage.results)
    listing = source_listing()
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Shuffle report</title>
<style>{resources.files(__package__).joinpath("report.css").read_text("utf-8")}</style>
<h1>Shuffle report</h1>
<p class="aside">greekholdem {metadata.version("greekholdem")} ·
{report.shuffles:,} shuffles of each stage · {datetime.now(UTC):%Y-%m-%d %H:%M} UTC ·
Python {platform.python_version()} · {escape(ssl.OPENSSL_VERSION)}</p>
<p class="verdict">{verdict}</p>
<p>Shuffles are Fisher-Yates with rejection sampling, drawn from HMAC_DRBG with SHA-256
(NIST SP 800-90A) and seeded by the operating system. A test fails if its p-value is below
{SIGNIFICANCE:g}, so a perfect shuffle fails about one report in {1 / (tests * SIGNIFICANCE):.0f}.
Statistics can find a bias, but cannot show that cards are unpredictable. This page certifies
nothing.</p>
<div class="scroll"><table>
<tr><th>Stage<th>Test<th>Statistic<th>p<th>Result</tr>
{rows}</table></div>
<p class="aside">In the plots, blue bars are the counts seen and orange marks those expected.</p>
{"".join(map(_section, report.stages))}
<h2>Fingerprint of the dealing code</h2>
<p><code>{fingerprint(listing)}</code></p>
<p class="aside">That is the SHA-256 of this listing, which <code>sha256sum --check</code> reads
in the installed <code>greekholdem</code> folder.</p>
<pre>{escape(listing)}</pre>
</html>
"""


def _row(stage: Stage, result: Result) -> str:
    cells = stage.name, result.name, result.statistic, _p(result)
    return f"<tr>{''.join(f'<td>{escape(cell)}' for cell in cells)}<td>{_mark(result)}</tr>\n"


def _section(stage: Stage) -> str:
    figures = "".join(
        f"<figure><h3>{escape(result.name)}: {_mark(result)}</h3>"
        f"<figcaption>{escape(result.method)}</figcaption>"
        f"{svg(result.plot, result.name)}</figure>\n"
        for result in stage.results
    )
    return (
        f'<h2>{stage.name}</h2><p class="aside">{stage.about}</p><div class="plots">{figures}</div>'
    )


def _p(result: Result) -> str:
    return f"{result.p:.4f}" if result.passed else f"< {SIGNIFICANCE:g}"


def _mark(result: Result) -> str:
    return '<span class="pass">pass</span>' if result.passed else '<span class="fail">fail</span>'
