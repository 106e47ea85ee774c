"""`caravan import`, against a real server."""
import gzip
import shutil
from collections import Counter

import pytest

from drives import SAMPLE_DBC, assert_same, decoded, exported, part_of_log
from paths import DATA, RELEASE, needs_data

DBC = """BO_ 256 Engine: 2 ECU
 SG_ Rpm : {start}|8@1+ (10,0) [0|0] "rpm" X
"""


@pytest.fixture
def van(server):
    """Imports for an enrolled vehicle."""
    server.enroll("van")
    return lambda *arguments, **options: server.caravan("import", "van", *arguments, **options)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def frames(path, *times):
    return write(path, "".join(f"({time:.6f}) can0 100#0102\n" for time in times))


def rpm_rows(value, *times):
    return Counter(f"{time:.6f},Engine.Rpm,{value}" for time in times)


@pytest.fixture
def dbc(tmp_path):
    return write(tmp_path / "engine.dbc", DBC.format(start=0))


def test_a_folder_of_overlapping_logs_is_imported_once_however_often(server, van, tmp_path):
    folder = tmp_path / "logs"
    write(folder / "later/notes.txt", "what we drove\n")
    write(folder / ".hidden", "(1.0) can0 100#00\n")
    shutil.copy(SAMPLE_DBC, folder)
    part_of_log(folder / "1.log", 0, 6)
    packed = gzip.compress(part_of_log(tmp_path / "plain.log", 4, 10).read_bytes())
    (folder / "later/2.log.gz").write_bytes(packed)
    expected = decoded(server, "--dbc", SAMPLE_DBC, part_of_log(tmp_path / "whole.log", 0, 10))
    totals = []
    for _ in range(2):
        done = van("--dbc", SAMPLE_DBC, folder)
        assert done.stdout == "" and done.stderr.count("skipped") == 2
        assert_same(exported(server, "van"), expected)
        totals.append(server.api("GET", "/vehicles/van")["stored"]["samples_imported"])
    assert totals[0] == totals[1]

    server.api("DELETE", "/vehicles/van/data")
    assert not exported(server, "van")
    van("--dbc", SAMPLE_DBC, folder)
    assert_same(exported(server, "van"), expected)


def test_replace_takes_back_one_files_samples_and_survives_a_crash(server, van, dbc, tmp_path):
    log, other = frames(tmp_path / "a.log", 1.7e9, 1.7e9 + 1), frames(tmp_path / "b.log", 1.7e9 + 2)
    van("--dbc", dbc, log, other)
    assert "nothing was imported" in van("--obd", "--replace", log, status=1).stderr
    assert exported(server, "van") == rpm_rows(10, 1.7e9, 1.7e9 + 1, 1.7e9 + 2)

    write(dbc, DBC.format(start=8))  # the same catalog, and other values
    for _ in range(2):
        van("--dbc", dbc, "--replace", log)
    server.kill()
    server.start()
    assert exported(server, "van") == rpm_rows(20, 1.7e9, 1.7e9 + 1) + rpm_rows(10, 1.7e9 + 2)


def test_start_places_a_split_log_without_dates_and_leaves_dated_ones(server, van, dbc, tmp_path):
    folder = tmp_path / "logs"
    frames(folder / "a.log", 1.6e9)
    frames(folder / "part2.log", 5, 6)
    frames(folder / "part10.log", 7.5)
    assert "part2.log has no dates" in van("--dbc", dbc, folder).stderr
    assert exported(server, "van") == rpm_rows(10, 5, 6, 7.5, 1.6e9)
    van("--dbc", dbc, "--replace", "--start", "2023-11-14T22:13:20Z", folder)
    assert exported(server, "van") == rpm_rows(10, 1.6e9, 1.7e9, 1.7e9 + 1, 1.7e9 + 2.5)

    van("--dbc", dbc, "--replace", "--start", "1650000000", folder / "a.log")
    assert min(exported(server, "van")) == "1650000000.000000,Engine.Rpm,10"
    frames(folder / "part11.log", 0.5)
    refusal = van("--dbc", dbc, "--start", "1700000000", folder, status=1).stderr
    assert "part11.log counts from before the end of" in refusal


def test_what_cannot_be_imported_is_refused_before_anything_is_sent(server, van, dbc, tmp_path):
    log, text = frames(tmp_path / "a.log", 1.7e9), write(tmp_path / "notes.txt", "hello\n")
    (tmp_path / "empty").mkdir()
    reader = server.api("POST", "/tokens", {"name": "reader", "role": "read"})["token"]
    for arguments, status, words in [
        (["--dbc", dbc], 2, "name a log"),
        ([log], 1, "unknown to --dbc"),
        (["--dbc", dbc, "--start", "soon", log], 2, "--start"),
        (["--dbc", dbc, log, text], 1, "notes.txt:1: cannot read it as a CAN log"),
        (["--dbc", dbc, log, tmp_path / "gone.log"], 1, "gone.log: No such file"),
        (["--dbc", dbc, tmp_path / "empty"], 1, "found no log"),
        (["--dbc", dbc, "-"], 1, "expected a file"),
        (["--dbc", dbc, "--token", reader, log], 1, "write"),
    ]:
        assert words in van(*arguments, status=status).stderr
    assert "nobody" in server.caravan("import", "nobody", "--dbc", dbc, log, status=1).stderr
    assert not exported(server, "van")


def test_a_log_that_breaks_off_is_imported_up_to_there(server, van, tmp_path):
    whole = part_of_log(tmp_path / "whole.log", 0, 45)
    packed, cut = gzip.compress(whole.read_bytes()), tmp_path / "cut.log.gz"
    cut.write_bytes(packed[:len(packed) * 3 // 4])
    assert "cut.log.gz" in van("--dbc", SAMPLE_DBC, cut, status=1).stderr
    got = exported(server, "van")
    assert got and not got - decoded(server, "--dbc", SAMPLE_DBC, whole)


def test_the_route_takes_only_what_an_import_holds(server, van):
    def post(body):
        return server.request("POST", "/api/v1/vehicles/van/imports", body).status

    epoch = b"\x19" + b"12345678"
    ending, live, clock = b"\x08\x01\x10\x02", b"\x08\x01", b"\x08\x01\x10\x01\x42\x00"
    for record in (ending, live, clock, b"\x10\x02", b"\x08"):
        status = post(epoch + b"\x0a" + bytes([len(record)]) + record)
        assert status == (200 if record == ending else 400)
    assert post(b"\x0a\x04" + ending) == post(b"junk") == 400


@needs_data
def test_a_real_drive_with_obd_and_nmea_imports_as_it_decodes(make_server):
    server = make_server(build=RELEASE).start()
    server.enroll("car")
    folder = DATA / "can/obd-gnss-car-2024"
    options = ["--dbc", folder / "gnss.dbc", "--obd", "--nmea", folder / "gnss.nmea",
               folder / "drive.log"]
    server.caravan("import", "car", *options)
    assert_same(exported(server, "car"), decoded(server, *options))
    assert "vin" in {row["type"] for row in server.rows("events", "car")}
