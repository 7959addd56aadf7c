"""The charts' queries, run by Prometheus's own engine on samples with one short outage in them."""

import json

import yaml

from greekholdem.web.console.monitoring.health import PERIODS_S, STEPS
from greekholdem.web.console.monitoring.panels import DASHBOARDS
from greekholdem.web.console.monitoring.queries import Keeps
from tests.support.manual import ROOT
from tests.support.production import program
from tests.support.programs import needed

LINES = {
    (chart.title, query.legend): query
    for dashboard in DASHBOARDS.values()
    for chart in dashboard.charts
    for query in chart.queries
}
# Scraped every 5 s. The trouble begins after 10 minutes, and is read 4 minutes later.
SPIKE = "0x120 7x2 0x60"
DIP = "1x120 0x2 1x60"
BURST = "0x120 7x60"
STANDSTILL = "0+5x120 600x18 605+5x60"
AFTERWARDS = "14m"


def slow(histogram):
    """One call takes from 1 to 2 s. Meanwhile 600 take less."""
    return {
        f'{histogram}_bucket{{service="table", le="1"}}': STANDSTILL,
        f'{histogram}_bucket{{service="table", le="2"}}': "0+5x120 600x5 601x12 606+5x60",
        f'{histogram}_bucket{{service="table", le="+Inf"}}': "0+5x120 600x5 601x12 606+5x60",
    }


# For each line that shows trouble: its series, and the range that its point must be in.
GAUGE, COUNTED, NONE, SECOND = (7, 7), (7, 8), (0, 0), (1, 2)
CASES = {
    ("Hands a minute", "slowest minute"): ({"hands_total": STANDSTILL}, NONE),
    ("Actions a minute", "slowest minute"): ({"actions_total": STANDSTILL}, NONE),
    ("Actions a minute", "timed out"): ({"action_timeouts_total": BURST}, COUNTED),
    ("Players and streams", "fewest seated"): ({"seated_players": DIP}, NONE),
    ("Action latency", "99th percentile"): (slow("action_seconds"), SECOND),
    ("Stream lag", "99th percentile"): (slow("stream_lag_seconds"), SECOND),
    ("Tables in trouble", "stalled"): ({"tables_stalled": SPIKE}, GAUGE),
    ("Tables in trouble", "held up"): ({"tables_held_up": SPIKE}, GAUGE),
    ("Tables in trouble", "ownerless"): ({"tables_ownerless": SPIKE}, GAUGE),
    ("Tables in trouble", "quarantined"): ({"tables_quarantined": SPIKE}, GAUGE),
    ("Tournaments in trouble", "stuck"): ({"tournaments_stuck": SPIKE}, GAUGE),
    ("Tournaments in trouble", "messages"): ({"tournament_messages_overdue": SPIKE}, GAUGE),
    ("Settlement backlog", "waiting"): ({"outbox_entries": SPIKE}, GAUGE),
    ("Settlement age", "oldest"): ({"outbox_age_seconds": SPIKE}, GAUGE),
    ("Settlements a minute", "direct"): ({'settlements_total{path="direct"}': BURST}, COUNTED),
    ("Refusals a minute", "lack of funds"): (
        {'wallet_refusals_total{reason="INSUFFICIENT_FUNDS"}': BURST},
        COUNTED,
    ),
    ("Refusals a minute", "other"): ({'wallet_refusals_total{reason="INTERNAL"}': BURST}, COUNTED),
    ("Calls to operators a minute", "{{operator}} unknown"): (
        {'operator_attempts_total{outcome="unknown"}': BURST},
        COUNTED,
    ),
    ("Calls in progress", "{{operator}}"): (
        {"operator_attempt_seconds_sum": "0x120 60x60"},
        SECOND,
    ),
    ("Undelivered", "{{operator}} {{what}}"): ({"operator_undelivered": SPIKE}, GAUGE),
    ("Oldest undelivered", "{{operator}} {{what}}"): ({"operator_oldest_seconds": SPIKE}, GAUGE),
    ("Share of seals burned", "burned"): (
        {"dealer_burns_total": "0x120 60x60", "dealer_seals_total": "0+5x180"},
        (0.9, 1.1),
    ),
    ("Burns a minute", "player blamed"): ({'dealer_burns_total{blamed="true"}': BURST}, COUNTED),
    ("Burns a minute", "our outage"): ({'dealer_burns_total{blamed="false"}': BURST}, COUNTED),
    ("Voids a minute", "at the tables"): ({"voided_hands_total": BURST}, COUNTED),
    ("Voids a minute", "at the dealer"): ({'dealer_closes_total{voided="true"}': BURST}, COUNTED),
    ("Processes that did not answer", "{{service}}"): ({'up{job="greekholdem"}': DIP}, (1, 1)),
    ("Links that broke", "{{dependency}}"): ({"dependency_up": DIP}, (1, 1)),
    ("RPC errors a minute", "{{service}}"): ({'rpcs_total{code="UNAVAILABLE"}': BURST}, COUNTED),
    ("RPC latency", "{{service}}"): (slow("rpc_seconds"), SECOND),
    ("Commit time", "99th percentile"): (slow("commit_seconds"), SECOND),
    ("Events dropped a minute", "{{service}}"): ({"bus_dropped_messages_total": BURST}, COUNTED),
    ("CPU", "{{service}}"): (
        {'process_cpu_seconds_total{job="greekholdem"}': "0x120 60x60"},
        SECOND,
    ),
    ("Memory", "{{service}}"): ({'process_resident_memory_bytes{job="greekholdem"}': SPIKE}, GAUGE),
}


def promtool_test(line, series, bounds):
    low, high = bounds
    return {
        "name": ": ".join(line),
        "interval": "5s",
        "input_series": [
            {"series": name if "job=" in name else f"greekholdem_{name}", "values": values}
            for name, values in series.items()
        ],
        "promql_expr_test": [
            {
                "expr": f"count(({LINES[line].at(PERIODS_S[period] // STEPS)}) >= {low} <= {high})",
                "eval_time": AFTERWARDS,
                "exp_samples": [{"labels": "{}", "value": 1}],
            }
            for period in ("6h", "24h", "7d")
        ],
    }


def test_every_line_that_keeps_the_worst_has_a_case():
    assert CASES.keys() == {line for line, query in LINES.items() if query.keeps is not Keeps.USUAL}


async def test_a_short_outage_shows_at_its_full_size_in_a_long_period(tmp_path):
    recording = yaml.safe_load((ROOT / "deploy/prometheus/alerts.yml").read_text())["groups"][-1]
    (tmp_path / "rules.yml").write_text(json.dumps({"groups": [recording]}))
    tests = [promtool_test(line, *case) for line, case in CASES.items()]
    file = {"rule_files": ["rules.yml"], "evaluation_interval": "15s", "tests": tests}
    (tmp_path / "tests.yml").write_text(json.dumps(file))
    await program(needed("promtool"), "test", "rules", tmp_path / "tests.yml")


def test_grafana_is_given_the_same_queries():
    panels = (
        panel
        for file in ROOT.glob("deploy/grafana/dashboards/*.json")
        for panel in json.loads(file.read_text())["panels"]
        if panel["type"] == "timeseries"
    )
    given = {(p["title"], t["legendFormat"]): t["expr"] for p in panels for t in p["targets"]}
    assert given == {line: query.expr for line, query in LINES.items()}
