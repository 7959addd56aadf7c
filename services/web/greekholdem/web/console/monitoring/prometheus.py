"""Asks Prometheus our own fixed queries. No visitor's text ever becomes one."""

import logging
import math
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import httpx

from greekholdem.runtime.errors import Reason, Refusal

TIMEOUT_S = 5.0
CHART_TIMEOUT_S = 12.0  # A week's worst moments take seconds to find.
RULE_GROUP_PREFIX = "greekholdem-"

_STATES = ("firing", "pending", "unknown", "inactive")


@dataclass(frozen=True)
class Sample:
    labels: Mapping[str, str]
    value: float


@dataclass(frozen=True)
class Series:
    labels: Mapping[str, str]
    values: Mapping[int, float]  # by Unix seconds; a time with no number is left out


@dataclass(frozen=True)
class Alert:
    name: str
    state: str  # one of _STATES
    severity: str
    summary: str  # empty while inactive
    since_ms: int | None


class Prometheus:
    def __init__(self, http: httpx.AsyncClient, url: str | None) -> None:
        self._http = http
        self._url = url

    async def now(self, expr: str) -> float | None:
        found = (await self._get("query", query=expr))["result"]
        value = float(found[0]["value"][1]) if found else math.nan
        return value if math.isfinite(value) else None

    async def each(self, expr: str) -> list[Sample]:
        found = (await self._get("query", query=expr))["result"]
        return [Sample(each["metric"], float(each["value"][1])) for each in found]

    async def over(self, expr: str, times: range) -> list[Series]:
        period = {"start": times[0], "end": times[-1], "step": times.step}
        return [
            Series(
                each["metric"],
                {
                    round(at): float(text)
                    for at, text in each["values"]
                    if math.isfinite(float(text))
                },
            )
            for each in (await self._get("query_range", CHART_TIMEOUT_S, query=expr, **period))[
                "result"
            ]
        ]

    async def alerts(self) -> list[Alert]:
        """Every alert of ours, the firing ones first."""
        groups = (await self._get("rules", type="alert"))["groups"]
        ours = [group for group in groups if group["name"].startswith(RULE_GROUP_PREFIX)]
        if not ours:  # Or the silence would pass for health.
            raise Refusal(Reason.UNAVAILABLE, "Prometheus has not loaded the alert rules")
        alerts = [alert for group in ours for rule in group["rules"] for alert in _alerts(rule)]
        return sorted(alerts, key=lambda alert: (_STATES.index(alert.state), alert.severity))

    async def _get(self, path: str, timeout_s: float = TIMEOUT_S, /, **params: str | int) -> Any:
        if not self._url:
            raise Refusal(
                Reason.UNAVAILABLE, "there is no Prometheus: GREEKHOLDEM_PROMETHEUS_URL is not set"
            )
        try:
            response = await self._http.get(
                f"{self._url}/api/v1/{path}", params=params, timeout=timeout_s
            )
            return response.raise_for_status().json()["data"]
        except httpx.HTTPStatusError as error:  # Its own message has the URL, and any password.
            problem = f"answered with status {error.response.status_code}"
        except httpx.HTTPError:
            problem = "does not answer"
        except (ValueError, KeyError, TypeError):
            problem = "gave an answer that cannot be read"
        raise Refusal(Reason.UNAVAILABLE, f"Prometheus {problem}")


def _alerts(rule: Any) -> list[Alert]:
    name, severity = rule["name"], rule["labels"].get("severity", "")
    active = [
        Alert(
            name,
            each["state"],
            severity,
            each["annotations"].get("summary", ""),
            round(datetime.fromisoformat(each["activeAt"]).timestamp() * 1000),
        )
        for each in rule["alerts"]
    ]
    state = "inactive" if rule["health"] == "ok" else "unknown"
    return active or [Alert(name, state, severity, rule.get("lastError", ""), None)]


@asynccontextmanager
async def open_prometheus(url: str | None) -> AsyncIterator[Prometheus]:
    logging.getLogger("httpx").setLevel(logging.WARNING)  # or it writes a line for each query
    # A transport of our own keeps a proxy in the environment out of the way.
    async with httpx.AsyncClient(transport=httpx.AsyncHTTPTransport()) as http:
        yield Prometheus(http, url)
