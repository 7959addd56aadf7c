"""The pages that come from Prometheus: the charts and the alerts."""

import asyncio
import time
from collections.abc import Sequence

from starlette.responses import Response

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.web.console import roles
from greekholdem.web.console.context import StaffContext, or_refusal
from greekholdem.web.console.monitoring.drawing import Drawing, draw
from greekholdem.web.console.monitoring.panels import DASHBOARDS, MONEY, Chart, Stat
from greekholdem.web.console.monitoring.status import read_status

STEPS = 60
PERIODS_S = {"5m": 300, "15m": 900, "1h": 3600, "6h": 21_600, "24h": 86_400, "7d": 604_800}


async def charts(context: StaffContext) -> Response:
    if not (dashboard := DASHBOARDS.get(context.request.path_params["name"])):
        raise Refusal(Reason.NOT_FOUND, f"the charts are {', '.join(DASHBOARDS)}")
    if dashboard is MONEY:
        context.session.caller.require(roles.MONEY, "seeing the money")
    if (period := context.asked("period", "15m")) not in PERIODS_S:
        raise Refusal(Reason.INVALID_FIELD, f"period must be one of {', '.join(PERIODS_S)}")
    now, span_s = int(time.time()), PERIODS_S[period]
    times = range(now - span_s, now + 1, span_s // STEPS)
    stats, drawings = await asyncio.gather(
        or_refusal(read_stats(context, dashboard.stats)),
        or_refusal(asyncio.gather(*(_drawn(context, chart, times) for chart in dashboard.charts))),
    )
    return context.page(
        "monitoring/charts",
        dashboard=dashboard,
        dashboards=DASHBOARDS.values(),
        period=period,
        periods=PERIODS_S,
        stats=stats,
        drawings=drawings,
    )


async def alerts(context: StaffContext) -> Response:
    found, status = await asyncio.gather(
        or_refusal(context.prometheus.alerts()), read_status(context)
    )
    return context.page("monitoring/alerts", alerts=found, status=status)


async def read_stats(
    context: StaffContext, stats: Sequence[Stat]
) -> list[tuple[Stat, float | None]]:
    values = await asyncio.gather(*(context.prometheus.now(stat.expr) for stat in stats))
    return list(zip(stats, values, strict=True))


async def _drawn(context: StaffContext, chart: Chart, times: range) -> Drawing:
    asked = (context.prometheus.over(query.at(times.step), times) for query in chart.queries)
    return draw(chart, await asyncio.gather(*asked), times)
