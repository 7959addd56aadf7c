"""Says in plain words which services do not answer, from Prometheus's last scrapes.

The alerts wait half a minute or more, so as not to wake anybody for a restart. This does not wait.
"""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from greekholdem.web.console.monitoring.prometheus import Prometheus, Sample

_REQUIRED = ("table", "dealer", "wallet", "settlement")
# What each is called, and what its loss means for players.
_PARTS = {
    "postgres": ("PostgreSQL", "Whatever needs it waits."),
    "redis": ("Redis", "Play goes on, but events come late."),
    "celery": ("Celery's worker", "Play goes on, but settlements take 5 s longer."),
    "table": ("the table service", "Nobody can play."),
    "dealer": ("the dealer service", "Tables wait for their next cards."),
    "wallet": ("the wallet service", "Buy-ins and cash-outs wait."),
    "settlement": ("the settlement service", "Cash-outs wait, and the books go unchecked."),
    "web": ("the web service", "Players cannot use its pages."),
}


@dataclass(frozen=True)
class Outage:
    words: str
    alert: str  # the one that fires if it lasts


async def read_outages(prometheus: Prometheus) -> list[Outage]:
    processes, broken_links = await asyncio.gather(
        prometheus.each('up{job="greekholdem"}'), prometheus.each("greekholdem_dependency_up == 0")
    )
    return outages(processes, broken_links)


def outages(processes: Sequence[Sample], broken_links: Sequence[Sample]) -> list[Outage]:
    services = dict.fromkeys([*_REQUIRED, *(each.labels.get("service", "") for each in processes)])
    found, named = [], set()
    for service in services:
        own = [each for each in processes if each.labels.get("service", "") == service]
        silent = sorted(each.labels.get("instance", "") for each in own if not each.value)
        if silent or not own:
            named.add(service)
        if len(silent) == len(own):
            found.append(Outage(_does_not_answer(service), "ServiceDown"))
        elif silent:
            verb = "does" if len(silent) == 1 else "do"
            share = f"{len(silent)} of {len(own)} processes of {_name(service)}"
            found.append(Outage(f"{share} {verb} not answer: {', '.join(silent)}.", "ServiceDown"))
    return [*_unreached(broken_links, named), *found]


def _unreached(broken_links: Sequence[Sample], named: set[str]) -> Iterator[Outage]:
    """A service that Prometheus reaches may still be stuck, or cut off from its callers."""
    callers: dict[str, set[str]] = {}
    for link in broken_links:
        caller = _name(link.labels.get("service", ""))
        callers.setdefault(link.labels["dependency"], set()).add(caller)
    if "postgres" in callers:  # A service without its database takes no calls.
        named = named | set(_REQUIRED)
    for dependency in sorted(callers.keys() - named):
        *others, last = sorted(callers[dependency])
        whom = f" {', '.join(others)} or {last}" if others else f" {last}"
        yield Outage(_does_not_answer(dependency, whom), "DependencyDown")


def _does_not_answer(part: str, whom: str = "") -> str:
    name, effect = _PARTS.get(part, (_name(part), ""))
    if whom and part in _REQUIRED:  # Its other callers may be served.
        effect = ""
    return f"{name[0].upper()}{name[1:]} does not answer{whom}. {effect}".strip()


def _name(part: str) -> str:
    return _PARTS[part][0] if part in _PARTS else part or "an unlabelled service"
