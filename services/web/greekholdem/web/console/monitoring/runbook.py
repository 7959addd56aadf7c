"""An alert's entry in the runbook. `make generate` copies them all from docs/runbook.md."""

import json
from functools import cache
from pathlib import Path

from starlette.responses import Response

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.web.console.context import StaffContext, or_refusal


@cache
def entries() -> dict[str, str]:
    """As HTML, by the alert's name."""
    return dict(json.loads(Path(__file__).with_suffix(".json").read_bytes()))


async def entry(context: StaffContext) -> Response:
    if (name := context.request.path_params["alert"]) not in entries():
        raise Refusal(Reason.NOT_FOUND, "the runbook has no entry for that alert")
    alerts = await or_refusal(context.prometheus.alerts())
    if not isinstance(alerts, Refusal):
        alerts = [alert for alert in alerts if alert.name == name]
    return context.page("monitoring/runbook", name=name, entry=entries()[name], alerts=alerts)
