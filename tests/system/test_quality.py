"""Data quality, held against the faults that the simulator says it injected."""
import csv
import re
from collections import Counter

START = 1_748_851_200  # 2025-06-02T08:00:00Z
FAULTS = {"invalid": 2, "outlier": 1, "duplicate": 1.5, "late": 3, "missing": 4}


def drive(server, *options, minutes, vehicles=2):
    return server.caravan("sim", "--vehicles", vehicles, "--duration", f"{minutes}min",
                          "--speed", "max", "--start", START, *options)


def window_of(row):
    return row["vehicle"], int(float(row["time"])) // 60, row["signal"]


def test_injected_faults_come_back_exactly_also_after_a_crash(server, tmp_path):
    truth_path = tmp_path / "faults.csv"
    drive(server, "--models", 2, "--update", "2.0@3min", "--fault-truth", truth_path,
          *(f"--fault={kind}={rate}%" for kind, rate in FAULTS.items()), minutes=6)
    server.kill()
    server.start()
    with truth_path.open() as lines:
        struck = Counter((window_of(row), row["fault"]) for row in csv.DictReader(lines))
    windows = server.rows("quality", "--by", "vehicle,signal", "--step", "minute")
    assert len(windows) == 2 * 6 * 20 and {row["expected"] for row in windows} == {"60"}
    assert +Counter({(window_of(row), kind): int(row[kind])
                     for row in windows for kind in FAULTS}) == struck

    [fleet] = server.api("GET", "/quality?by=fleet")["rows"]
    for kind, rate in FAULTS.items():
        assert fleet[kind] == sum(count for (_, fault), count in struck.items() if fault == kind)
        assert abs(100 * fleet[kind] / fleet["expected"] / rate - 1) < 0.25
    assert fleet["received"] + fleet["missing"] == fleet["expected"] == 2 * 6 * 1200
    exported = Counter(row["quality"] for name in ("sim-1", "sim-2")
                       for row in server.rows("export", name))
    assert fleet["filled"] == exported["filled"] > 0
    assert [(row["model"], row["version"], row["expected"])
            for row in server.rows("quality", "--by", "model", "--by", "Version", "--step", "day")
            ] == [(f"Simulated van {model}", version, "3600")
                  for model in (1, 2) for version in ("1.0", "2.0")]
    assert server.rows("quality", "--alerts") == []


def test_an_update_that_spoils_a_signal_raises_one_alert_that_names_both(server):
    done = drive(server, "--models", 2, "--update", "2.0@8min", "--fault", "invalid=1%",
                 "--fault", "invalid:coolant=20%@2.0", "--fault", "out-of-order=10%",
                 minutes=12, vehicles=4)
    assert re.search(r"out of order: [1-9]", done.stderr)
    [alert] = server.rows("quality", "--alerts")
    assert (alert["signal"], alert["version"], alert["version_before"]) == ("coolant", "2.0", "1.0")
    assert START + 8 * 60 <= float(alert["time"]) <= START + 9 * 60
    events = [row for number in range(1, 5)
              for row in server.rows("events", f"sim-{number}", "--type", "quality_alert")]
    assert len(events) == 1 and "coolant" in events[0]["details"] and "2.0" in events[0]["details"]

    [worst] = server.rows("quality", "--by", "signal,version", "--worst", 1)
    assert (worst["signal"], worst["version"], worst["missing"]) == ("coolant", "2.0", "0")
    [battery] = server.api("GET", "/quality?signal=batt*")["rows"]
    assert 12 <= battery["value"]["p01"] <= battery["value"]["p99"] <= 15
    assert battery["delay_s"]["p50"] > 86400  # the drive is dated long ago
    report = server.caravan("quality", "--report", "--day", "2025-06-02T00:00Z").stdout
    assert re.search(r"ALERT +coolant is .* with version 2.0, after 1.0", report)
    assert re.search(r"Signals with the most faults\n.*\n.* coolant\n", report)
    assert len(server.api("GET", f"/quality/report?day={START}")["vehicles"]) == 4
    assert "No samples" in server.caravan("quality", "--report").stdout

    server.caravan("vehicles", "set", "sim-2", "--group", "north")
    server.caravan("erase", "sim-1", "--yes")
    for options, names in ((), ["sim-2", "sim-3", "sim-4"]), (("--group", "North"), ["sim-2"]):
        rows = server.rows("quality", "--by", "vehicle", *options)
        assert [row["vehicle"] for row in rows] == names
    assert server.api("GET", "/quality?by=fleet")["rows"][0]["expected"] == 3 * 12 * 1200


def test_wrong_requests_say_what_is_expected(server):
    for arguments, status, words in [
            (["quality", "--by", "colour"], 1, "version"),
            (["quality", "nobody"], 1, "nobody"),
            (["quality", "--report", "--signal", "speed"], 2, "whole fleet"),
            *((["sim", "--vehicles", 1, "--duration", "1s", "--fault", fault], 2, words)
              for fault, words in [("late=0.1", "such as 2%"), ("late:sped=1%", '"speed"'),
                                   ("late=1%@3", "--update")])]:
        assert words in server.caravan(*arguments, status=status).stderr
