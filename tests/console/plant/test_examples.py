"""The Prometheus files that we ship, under Prometheus's own tool."""

import json
import re
import shutil
import subprocess
from pathlib import Path

from chromaloop.console.plant.metrics import HELP
from tests.programs import program

DOCS = Path(__file__).parents[3] / "docs"
RULES = DOCS / "examples" / "chromaloop-alerts.yml"
IDLE = {"running": "0x59"}
OUT = {'in_colour{side="back"}': "0x59", 'scan_age_seconds{side="back"}': "60x59"}
BACK = {'side_info{side="back"}': "1x59", "running": "1x59"}
FRONT = {'side_info{side="front"}': "1x59", 'scan_age_seconds{side="front"}': "60x59"}
# Each station's series for an hour, a value a minute, and the alert that then fires.
STATIONS = {
    "sound": ({"up": "1x59", "loop_up": "1x59", "running": "1x59"} | FRONT, None),
    "down": ({"up": "0x59"}, "StationDown"),
    "restarting": ({"up": "1x58 0"}, None),
    "hung": ({"loop_up": "0x59"}, "LoopDown"),
    "waiting": ({"waiting": "1x59"}, "Waiting"),
    "unplugged": ({'link_up{device="machine"}': "0x59", "alarms": "1x59"}, "LinkDown"),
    "held": ({'link_up{device="machine"}': "1x59", "alarms": "1x59"}, "Alarm"),
    "out": (OUT | {"running": "1x59"}, "OutOfColour"),
    "out by hand": (OUT, "OutOfColour"),
    "out and stopped": (OUT | IDLE, None),
    "out last night": (OUT | {'scan_age_seconds{side="back"}': "30000+60x59"}, None),
    "making ready": (OUT | {'in_colour{side="back"}': "1x49 0x9"}, None),
    "unmeasured": (BACK | {'scan_age_seconds{side="back"}': "0+60x59"}, "PrintingUnmeasured"),
    "only one side scanned": (FRONT | BACK, "PrintingUnmeasured"),
    "after lunch": (BACK | {"running": "0x54 1x4"}, None),
    "weaving": ({"running": "1x59"}, None),
    "off shade": ({"cloth_passed": "0x59"}, "ClothFailed"),
    "filling": ({"disk_left_seconds": f"{29 * 86400}x59"}, "DiskFilling"),
    "roomy": ({"disk_left_seconds": f"{31 * 86400}x59"}, None),
    "dropping": ({"mqtt_dropped_events_total": "0x49 3x9"}, "EventsDropped"),
    "dropped before": ({"mqtt_dropped_events_total": "3x59"}, None),
}


def promtool(*arguments, folder):
    done = subprocess.run([program("promtool"), *arguments], cwd=folder, capture_output=True)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()


def series_of(station, metric, values):
    name, _, labels = metric.rstrip("}").partition("{")
    name = name if name == "up" else f"chromaloop_{name}"
    return {"series": f'{name}{{job="chromaloop",instance="{station}",{labels}}}', "values": values}


def test_each_alert_fires_for_its_cause_alone(tmp_path):
    firing = {name: f"Chromaloop{alert}" for name, (_, alert) in STATIONS.items() if alert}
    assert set(firing.values()) == set(re.findall(r"alert: (\w+)", RULES.read_text()))
    check = {
        "expr": 'count by (instance, alertname) (ALERTS{alertstate="firing"})',
        "eval_time": "59m",
        "exp_samples": [
            {"labels": f'{{instance="{name}",alertname="{alert}"}}', "value": 1}
            for name, alert in firing.items()
        ],
    }
    series = [series_of(name, *each) for name, (own, _) in STATIONS.items() for each in own.items()]
    test = {"interval": "1m", "input_series": series, "promql_expr_test": [check]}
    (tmp_path / "test.yml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": [test]}))
    promtool("test", "rules", "test.yml", folder=tmp_path)


def test_the_scrape_example_is_valid(tmp_path):
    shutil.copytree(RULES.parent, tmp_path, dirs_exist_ok=True)
    (tmp_path / "metrics-token.txt").write_text("a token")
    promtool("check", "config", "prometheus.yml", folder=tmp_path)


def test_the_rules_and_the_manual_name_the_metrics_that_exist():
    assert set(re.findall(r"chromaloop_(\w+)", RULES.read_text())) <= set(HELP)
    reference = (DOCS / "reference" / "monitoring.md").read_text(encoding="utf-8")
    assert set(re.findall(r"`chromaloop_(\w+)`", reference)) == set(HELP)
