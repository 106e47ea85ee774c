"""`caravan sim --log`, and the sample drive that it wrote."""
import csv
from collections import Counter
from decimal import Decimal

import can
import canmatrix
import canmatrix.formats
import pytest

from harness import run
from paths import ROOT

EXAMPLES = ROOT / "examples"


def sim(*arguments):
    return run("caravan", "sim", *arguments, status=None)


def test_the_sample_drive_is_what_the_simulator_writes(tmp_path):
    done = sim("--log", tmp_path / "drive.log", "--dbc", tmp_path / "drive.dbc",
               "--duration", "45s")
    assert done.returncode == 0, done.stderr
    for name in "drive.log", "drive.dbc":
        assert (tmp_path / name).read_bytes() == (EXAMPLES / name).read_bytes()


def test_an_independent_decoder_reads_the_truth_from_the_log(tmp_path):
    log, dbc = tmp_path / "drive.log", tmp_path / "drive.dbc"
    done = sim("--log", log, "--dbc", dbc, "--truth", "-", "--duration", "10s", "--seed", "5")
    truth = {(row["time"], row["signal"]): Decimal(row["value"])
             for row in csv.DictReader(done.stdout.splitlines())}

    matrix = canmatrix.formats.loadp_flat(str(dbc))
    decoded = {}
    for frame in can.CanutilsLogReader(log):
        message = matrix.frame_by_id(
            canmatrix.ArbitrationId(frame.arbitration_id, extended=frame.is_extended_id))
        for name, value in message.decode(frame.data).items():
            decoded[f"{frame.timestamp:.6f}", f"{message.name}.{name}"] = value.phys_value
    assert decoded == truth
    assert len({signal for _, signal in truth}) == 27
    assert any(value < 0 for (_, signal), value in truth.items() if signal == "Motion.AccelY")


def test_decode_gives_the_truth_of_the_sample_drive():
    truth = sim("--log", "/dev/null", "--truth", "-", "--duration", "45s").stdout
    decoded = run("caravan", "decode", "--dbc", EXAMPLES / "drive.dbc", EXAMPLES / "drive.log")
    assert decoded.stdout.splitlines() == truth.splitlines()


def test_frames_come_in_time_order_from_the_start_at_1_to_100_hz():
    lines = sim("--log", "-", "--duration", "10s", "--start", "2024-02-29T12:00:00Z").stdout
    frames = [line.split() for line in lines.splitlines()]
    times = [Decimal(time.strip("()")) for time, _, _ in frames]
    assert times == sorted(set(times))
    assert 1709208000 < times[0] and times[-1] < 1709208010
    counts = Counter(frame.split("#")[0] for _, _, frame in frames)
    assert sorted(counts.values()) == [10, 20, 50, 50, 100, 200, 1000]


@pytest.mark.parametrize("arguments, status, message", [
    (["--duration", "5s"], 2, "--log"),
    (["--log", "-"], 2, "--duration is needed"),
    (["--log", "-", "--duration", "soon"], 2, '--duration: expected a time'),
    (["--log", "-", "--duration", "400d"], 2, "1s to 366d"),
    (["--log", "-", "--duration", "5s", "--seed", "x"], 2, "--seed"),
    (["--log", "-", "--duration", "5s", "--start", "1950-01-01"], 2, "--start"),
    (["--log", "missing/folder/drive.log", "--duration", "5s"], 1, "cannot write missing/folder"),
    (["--log", "/dev/full", "--duration", "300d"], 1, "No space left"),
])
def test_a_wrong_request_is_refused_with_its_cause(arguments, status, message):
    done = sim(*arguments)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr
