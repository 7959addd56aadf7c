"""Turns a chart's series into the lines and axes of an SVG that is 100 units each way."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from greekholdem.web.console.figures import measure, moment, scale
from greekholdem.web.console.monitoring.panels import Chart, Unit
from greekholdem.web.console.monitoring.prometheus import Series
from greekholdem.web.console.monitoring.queries import MIN_WINDOW_S, Keeps

BANDS = 4
_DAY_S = 86_400


@dataclass(frozen=True)
class Line:
    legend: str
    path: str
    dots: str
    figure: str  # its latest value, or the period's worst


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
        (_legend(query.legend, series), query.keeps, series)
        for query, all_series in zip(chart.queries, found, strict=True)
        for series in all_series
        # In steps of under a minute, the lowest would only repeat the line that it goes with.
        if series.values and (query.keeps is not Keeps.LOWEST or times.step >= MIN_WINDOW_S)
    ]
    top = ceiling(max((max(s.values.values()) for _, _, s in named), default=0), chart.unit)
    form = "%d %b %H:%M" if times[-1] - times[0] >= _DAY_S else "%H:%M"

    def reading(at: int) -> str:
        values = (f"{name}: {measure(s.values.get(at), chart.unit)}" for name, _, s in named)
        return "\n".join([moment(at * 1000), *values])

    return Drawing(
        chart,
        [
            Line(
                name,
                _path(series, times, top),
                _dots(series, keeps, times, top),
                _figure(series, keeps, times[-1], chart.unit),
            )
            for name, keeps, series in named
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


def _figure(series: Series, keeps: Keeps, now: int, unit: Unit) -> str:
    if keeps is Keeps.HIGHEST:
        return (
            f"up to {measure(peak, unit)}"
            if (peak := max(series.values.values()))
            else measure(0, unit)
        )
    return measure(
        min(series.values.values()) if keeps is Keeps.LOWEST else series.values.get(now), unit
    )


def _path(series: Series, times: range, top: float) -> str:
    """A gap stays a gap."""
    parts = []
    for at in filter(series.values.__contains__, times):
        point = _point(series, at, times, top)
        parts.append(f"L{point}" if at - times.step in series.values else f"M{point}h0")
    return "".join(parts)


def _dots(series: Series, keeps: Keeps, times: range, top: float) -> str:
    """What a line alone would hardly show: a value with no neighbour, and the period's peak."""
    values = series.values
    marked = {at for at in values if values.keys().isdisjoint((at - times.step, at + times.step))}
    if keeps is Keeps.HIGHEST and values[peak := max(values, key=values.__getitem__)]:
        marked.add(peak)
    return "".join(f"M{_point(series, at, times, top)}h0" for at in sorted(marked))


def _point(series: Series, at: int, times: range, top: float) -> str:
    x, y = 100 * (at - times[0]) / (times[-1] - times[0]), 100 - 100 * series.values[at] / top
    return f"{x:.1f} {y:.1f}"
