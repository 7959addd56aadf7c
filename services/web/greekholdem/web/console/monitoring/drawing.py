"""Turns a chart's series into the lines and axes of an SVG that is 100 units each way."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from greekholdem.web.console.figures import measure, moment, scale
from greekholdem.web.console.monitoring.panels import Chart, Unit
from greekholdem.web.console.monitoring.prometheus import Series

BANDS = 4
_DAY_S = 86_400


@dataclass(frozen=True)
class Line:
    legend: str
    path: str
    latest: str


@dataclass(frozen=True)
class Drawing:
    chart: Chart
    lines: list[Line]
    heights: list[str]  # the vertical axis, from the top
    times: list[str]  # the horizontal one
    readings: list[str]  # for each time, what hovering there says


def draw(chart: Chart, found: Sequence[Sequence[Series]], times: range) -> Drawing:
    """`found` holds what each of the chart's queries gave."""
    named = [
        (_legend(query.legend, series), series)
        for query, all_series in zip(chart.queries, found, strict=True)
        for series in all_series
        if series.values
    ]
    top = ceiling(max((max(s.values.values()) for _, s in named), default=0), chart.unit)
    form = "%d %b %H:%M" if times[-1] - times[0] >= _DAY_S else "%H:%M"

    def reading(at: int) -> str:
        values = (f"{name}: {measure(s.values.get(at), chart.unit)}" for name, s in named)
        return "\n".join([moment(at * 1000), *values])

    return Drawing(
        chart,
        [
            Line(name, _path(series, times, top), measure(series.values.get(times[-1]), chart.unit))
            for name, series in named
        ],
        [measure(top * band / BANDS, chart.unit) for band in range(BANDS, -1, -1)],
        [moment(at * 1000, form) for at in (times[0], times[len(times) // 2], times[-1])],
        [reading(at) for at in times],
    )


def ceiling(highest: float, unit: Unit) -> float:
    """The top of an axis that holds this value, and whose bands end on round numbers."""
    if highest <= 0:
        return BANDS * scale(1, unit)[0]
    size = scale(highest, unit)[0]
    band = highest / size / BANDS
    power = 10.0 ** math.floor(math.log10(band))
    return BANDS * size * next(n * power for n in (1, 2, 2.5, 5, 10) if n * power >= band)


def _legend(pattern: str, series: Series) -> str:
    text = re.sub(r"{{(\w+)}}", lambda label: series.labels.get(label[1], ""), pattern)
    return text.replace("_", " ")


def _path(series: Series, times: range, top: float) -> str:
    """A gap stays a gap, and a lone value is a dot."""
    parts = []
    for index, at in enumerate(times):
        if at in series.values:
            x, y = 100 * index / (len(times) - 1), 100 - 100 * series.values[at] / top
            joined = at - times.step in series.values
            parts.append(f"L{x:.1f} {y:.1f}" if joined else f"M{x:.1f} {y:.1f}h0")
    return "".join(parts)
