"""The server watching itself, and the rules and dashboard that ship with it."""
import json
import re
import sqlite3
import subprocess
from contextlib import closing

import pytest

from harness import wait_for
from paths import ROOT
from sink_peers import running_peers

RULES = ROOT / "examples/monitoring/alerts.yml"
DASHBOARD = ROOT / "examples/monitoring/dashboard.json"
CORE_STAGES = ["ingest", "journal", "pipelines", "checkpoints", "archive"]


def promtool(*arguments, **options):
    done = subprocess.run(["promtool", *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def open_alerts(server):
    return [alert for alert in server.api("GET", "/monitor")["alerts"] if alert["until"] is None]


def test_three_layers_show_a_fleet_and_the_shipped_files_read_what_is_there(server):
    server.caravan("sink", "add", "lake", f"file://{server.folder}/lake")
    server.caravan("sim", "--vehicles", 2, "--duration", "2min", "--speed", "max")
    records = server.metrics()["caravan_ingest_records_stored_total"]

    def has_counted_all():
        metrics = server.metrics()

        def items(kind, stage):
            return metrics.get(f'caravan_stage_items_total{{kind="{kind}",stage="{stage}"}}')

        return (items("stage", "journal") == items("stage", "pipelines") == records
                and items("application", "trips") and items("sink", "lake"))

    wait_for(has_counted_all)
    stages = [row["stage"] for row in server.rows("status", "--stages")]
    assert stages[:5] == CORE_STAGES and "trips" in stages
    fields = {row["field"]: row["value"] for row in server.rows("status")}
    assert 0 < int(fields["host.resident_bytes"]) < int(fields["host.memory_bytes"])
    assert int(fields["platform.store.history_bytes"]) > 0
    table = server.caravan("status", "--format", "table").stdout
    assert re.search(r"^journal +stage ", table, re.M)
    assert "not two" in server.caravan("status", "--stages", "--alerts", status=2).stderr

    text = server.request("GET", "/metrics").body.decode()
    promtool("check", "metrics", input=text)
    for name in re.findall(r"caravan_\w+", RULES.read_text() + DASHBOARD.read_text()):
        assert f"# TYPE {name} " in text
    for name in re.findall(r'figure=\\"(\w+)', DASHBOARD.read_text()):
        assert f'caravan_figure{{figure="{name}"}}' in text


@pytest.fixture
def chat(tmp_path):
    with running_peers(tmp_path, "webhook") as started:
        yield started["webhook"]


def test_a_stall_raises_one_alert_and_status_still_answers(make_server, chat):
    server = make_server(config="[stream]\ncheckpoint = 1s\n").start()
    server.enroll("van-1")
    for name, *more in ["all", "--repeat", "0s"], ["one", "--vehicle", "van-1"]:
        server.caravan("notify", "add", name, chat.settings()["url"], "--type", "server_*", *more)
    with closing(sqlite3.connect(server.data / "history.db", timeout=60)) as holder:
        holder.execute("BEGIN IMMEDIATE")  # as a forgotten sqlite3 shell would
        server.request("POST", "/api/v1/vehicles/van-1/data",
                       {"samples": [{"time": 1700000000, "speed": 50}]})
        wait_for(lambda: any(
            server.metrics()[f'caravan_stage_stalled{{kind="stage",stage="{stage}"}}']
            for stage in ("pipelines", "checkpoints")), "the stall")
        assert [alert["kind"] for alert in open_alerts(server)] == ["stalled"]
        shown = server.caravan("status", "--format", "table")
        assert "has stalled" in shown.stderr
        assert re.search(r"^(pipelines|checkpoints) .* yes ", shown.stdout, re.M)
        wait_for(lambda: chat.requests, "the notification")
    wait_for(lambda: not open_alerts(server), "the alert's end")
    [(_, told)] = chat.requests
    assert re.search(rb"server_stalled  .*has stalled", told)
    assert [row["kind"] for row in server.rows("status", "--alerts")] == ["stalled"]
    assert len(re.findall(r"alert \d+: ", server.log)) == 1
    assert [row["value"] for row in server.rows("export", "van-1")] == ["50"]


def test_what_was_learned_is_kept_and_a_damaged_copy_is_named(server):
    server.stop()
    learned = server.data / "monitor.bin"
    marked = learned.read_bytes()[:-4] + b"\0\0\x80\x3f"
    learned.write_bytes(marked)
    server.start().stop()
    assert learned.read_bytes()[-4:] == marked[-4:] and "damaged" not in server.log
    learned.write_bytes(marked[:100])
    assert "monitor.bin: damaged" in server.start().log


def test_the_rules_fire_once_for_a_stoppage_and_not_for_a_short_burst():
    promtool("test", "rules", ROOT / "tests/system/monitor_rules.yml")


def test_the_dashboard_asks_valid_questions(tmp_path):
    panels = json.loads(DASHBOARD.read_text())["panels"]
    queries = [target["expr"].replace("$__rate_interval", "1m")
               for panel in panels for target in panel.get("targets", [])]
    assert len(queries) > 20
    rules = [{"record": f"panel_{number}", "expr": query} for number, query in enumerate(queries)]
    (tmp_path / "panels.yml").write_text(json.dumps({"groups": [{"name": "a", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "panels.yml", RULES)
