"""The PromQL of a chart's lines.

Over a day, one point stands for many minutes. A sample of them misses a short outage, and their
mean hides it. So a line that shows trouble keeps the worst moment of each step, and a line that
shows how much was done keeps the mean.
"""

from dataclasses import dataclass
from enum import StrEnum

# Grafana fills these in for the period shown, and `Query.at` does for the console.
STEP = "$__interval"
WINDOW = "$__rate_interval"
MIN_STEP_S = 15
MIN_WINDOW_S = 4 * MIN_STEP_S

_SCRAPE_S = 5


class Keeps(StrEnum):
    """What a point keeps of its step. The values are Grafana's, for the figure in the legend."""

    USUAL = "lastNotNull"
    HIGHEST = "max"
    LOWEST = "min"


@dataclass(frozen=True)
class Query:
    legend: str  # "{{name}}" stands for the value of that label
    expr: str
    keeps: Keeps = Keeps.USUAL

    def at(self, step_s: int) -> str:
        expr = self.expr.replace(WINDOW, f"{max(MIN_WINDOW_S, 2 * step_s)}s")
        return expr.replace(STEP, f"{max(MIN_STEP_S, step_s)}s")


def rate(series: str, by: str = "", window: str = WINDOW) -> str:
    return f"sum{_by(by)}(rate(greekholdem_{series}[{window}]))"


def minute_rate(series: str, by: str = "") -> str:
    return rate(series, by, f"{MIN_WINDOW_S}s")


def last_hour(series: str) -> str:
    return f"round(sum(increase(greekholdem_{series}[1h])))"


def per_minute(legend: str, series: str, by: str = "") -> Query:
    return Query(legend, f"60 * {rate(series, by)}")


def worst_minute(legend: str, series: str, by: str = "") -> Query:
    return highest_rate(legend, f"60 * {minute_rate(series, by)}")


def slowest_minute(series: str) -> Query:
    expr = f"min_over_time((60 * {minute_rate(series)})[{STEP}:{MIN_STEP_S}s])"
    return Query("slowest minute", expr, Keeps.LOWEST)


def highest_rate(legend: str, expr: str) -> Query:
    return Query(legend, f"max_over_time(({expr})[{STEP}:{MIN_STEP_S}s])", Keeps.HIGHEST)


def highest(legend: str, expr: str) -> Query:
    """For a sum of gauges. Adding each one's peak would count a table twice if it had moved."""
    return Query(legend, f"max_over_time(({expr})[{STEP}:{_SCRAPE_S}s])", Keeps.HIGHEST)


def lowest(legend: str, expr: str) -> Query:
    return Query(legend, f"min_over_time(({expr})[{STEP}:{_SCRAPE_S}s])", Keeps.LOWEST)


def highest_of(legend: str, gauge: str, by: str = "") -> Query:
    return Query(legend, f"max{_by(by)}(max_over_time({gauge}[{STEP}]))", Keeps.HIGHEST)


def spread(histogram: str) -> tuple[Query, ...]:
    buckets = f"{histogram}_bucket"
    return (
        Query("median", f"histogram_quantile(0.5, {rate(buckets, 'le')})"),
        highest_rate("99th percentile", f"histogram_quantile(0.99, {minute_rate(buckets, 'le')})"),
    )


def _by(labels: str) -> str:
    return f" by ({labels}) " if labels else ""
