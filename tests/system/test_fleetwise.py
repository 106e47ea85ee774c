"""Runs the example of docs/fleetwise.md as it stands there."""
import json
import os
import re
import subprocess

import pytest

from harness import assert_sane, wait_for
from paths import ROOT, SANITIZED

PAGE = (ROOT / "docs/fleetwise.md").read_text()


def test_the_rule_for_start_bits_gives_the_examples_dbc_line():
    signal = json.loads(re.search(r"```json\n(.*?)```", PAGE, re.S)[1])["canSignal"]
    n = signal["startBit"] % 8 + signal["length"] - 1
    start = 8 * (signal["startBit"] // 8 - n // 8) + n % 8
    line = f"SG_ Speed : {start}|{signal['length']}@0+ ({signal['factor']},{signal['offset']})"
    assert line in PAGE and line in (ROOT / "examples/drive.dbc").read_text()


def test_the_two_campaigns_collect_what_they_would_in_fleetwise(server, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    done = subprocess.run(["sh", "-ec", re.search(r"```sh\n(.*?)```", PAGE, re.S)[1]], text=True,
                          cwd=tmp_path, capture_output=True, timeout=120,
                          env=server.env | {"PATH": f"{SANITIZED}:{os.environ['PATH']}"})
    assert_sane(done.stderr)
    assert done.returncode == 0, done.stderr

    decoded = server.rows("decode", "--dbc", ROOT / "examples/drive.dbc",
                          ROOT / "examples/drive.log")
    passed_s = next(float(row["time"]) for row in decoded
                    if row["signal"] == "Wheels.Speed" and float(row["value"]) > 50)
    match, = re.findall(r"^([\d.]+),query\.over-50", done.stdout, re.M)
    assert abs(float(match) - passed_s) < 0.011
    times = {}
    for row in server.rows("export", "van-9", "--measured"):
        times.setdefault(row["signal"], []).append(float(row["time"]) - passed_s)
    assert set(times) == {"Wheels.Speed", "Engine.Rpm"} and len(times["Wheels.Speed"]) == 5
    assert times["Engine.Rpm"] == pytest.approx(
        [offset_s for row in decoded if row["signal"] == "Engine.Rpm"
         and -1 <= (offset_s := float(row["time"]) - passed_s) <= 2], abs=0.011)
    wait_for(lambda: any(b'"Vehicle.Wheels.Speed"' in path.read_bytes()
                         for path in (tmp_path / "to-s3").rglob("*") if path.is_file()))
