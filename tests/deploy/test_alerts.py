import re
import shutil
from pathlib import Path

import pytest
import yaml

from tests.support.production import program

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "deploy/prometheus"
RULES = [
    rule
    for group in yaml.safe_load((FOLDER / "alerts.yml").read_text())["groups"]
    for rule in group["rules"]
    if "alert" in rule
]


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not on PATH")
async def test_the_rules_pass_their_promtool_tests():
    await program("promtool", "check", "config", FOLDER / "prometheus.yml")
    await program("promtool", "test", "rules", FOLDER / "alerts_test.yml")


def test_every_alert_is_tested_both_firing_and_quiet():
    tests = yaml.safe_load((FOLDER / "alerts_test.yml").read_text())["tests"]
    cases = {(c["alertname"], "exp_alerts" in c) for t in tests for c in t["alert_rule_test"]}
    assert cases == {(rule["alert"], firing) for rule in RULES for firing in (True, False)}


def test_every_alert_has_its_runbook_entry():
    entries = re.findall(r"^## (\w+)$", (ROOT / "docs/runbook.md").read_text(), re.MULTILINE)
    assert entries == [rule["alert"] for rule in RULES]
    for rule in RULES:
        assert rule["annotations"]["runbook"] == f"docs/runbook.md#{rule['alert'].lower()}"
        link = "{{ $externalLabels.web_url }}/console/runbook/" + rule["alert"]
        assert rule["annotations"]["runbook_url"] == link
