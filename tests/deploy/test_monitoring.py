"""The files for Prometheus and Grafana."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from harness.promtool import promtool
from ibex_formatter.observe.metrics import Metrics


def assert_promtool_passes(*arguments):
    if not (program := promtool()):
        pytest.skip("promtool is not on PATH, and there is no apt to fetch it with")
    done = subprocess.run([program, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def dashboard_queries():
    panels = json.loads(Path("deploy/dashboard.json").read_text())["panels"]
    return [target["expr"] for panel in panels for target in panel["targets"]]


def test_the_alerts_fire_when_they_should():
    assert_promtool_passes("test", "rules", "tests/deploy/alerts.yml")


def test_the_scrape_configuration_is_valid():
    assert_promtool_passes("check", "config", "deploy/prometheus.yml")


def test_the_dashboards_queries_are_valid(tmp_path):
    queries = [query.replace("$__rate_interval", "1m") for query in dashboard_queries()]
    rules = [{"record": f"query_{n}", "expr": query} for n, query in enumerate(queries)]
    file = tmp_path / "rules.json"
    file.write_text(json.dumps({"groups": [{"name": "dashboard", "rules": rules}]}))
    assert_promtool_passes("check", "rules", file)


def test_the_dashboard_asks_only_for_metrics_that_the_worker_has():
    served = {sample.name for family in Metrics().registry.collect() for sample in family.samples}
    assert set(re.findall(r"ibex_formatter_\w+", " ".join(dashboard_queries()))) <= served
