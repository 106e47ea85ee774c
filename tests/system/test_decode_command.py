"""`caravan decode`: its options, its summary, and NMEA logs."""
import functools
import operator
import re

import pytest

from decoding import decode, rows_of, write
from paths import ROOT

DBC = """BO_ 427 Fan: 2 Ecu
 SG_ Turns : 0|16@1+ (0.1,0) [0|0] "rpm" Gw
BO_ 428 Pump: 1 Ecu
 SG_ Mode : 0|8@1+ (1,0) [0|0] "" Gw
VAL_ 428 Mode 1 "on" 0 "off";
"""
LOG = """(1700000001.000000) can0 1AB#0300
(1700000002.000000) can1 1AB#0400
(1700000003.000000) can0 1AC#01
(1700000004.000000) can0 1AC#0000
(1700000005.000000) can0 7FF#00
(1700000006.000000) can0 1AB#R
"""


@pytest.fixture
def dbc(tmp_path):
    return write(tmp_path, "car.dbc", DBC)


def test_it_prints_csv_and_ends_on_a_summary(dbc):
    done = decode("--dbc", dbc, "--labels", "--time", "iso", input=LOG)
    assert done.stdout.splitlines() == [
        "time,signal,value,label", "2023-11-14T22:13:21.000000Z,Fan.Turns,0.3,",
        "2023-11-14T22:13:22.000000Z,Fan.Turns,0.4,", "2023-11-14T22:13:23.000000Z,Pump.Mode,1,on",
        "2023-11-14T22:13:24.000000Z,Pump.Mode,0,off"]
    assert done.stderr == ("caravan: 6 frames: 3 decoded, 1 unknown, 1 wrong length, "
                           "1 remote or error; 4 rows\n")


@pytest.mark.parametrize("style, spelling", [("unix", "7{}"), ("iso", "1970-01-01T00:00:07{}Z")])
def test_rows_of_one_second_keep_their_own_times_and_values(dbc, style, spelling):
    frames = [(".000001", "0100", "0.1"), (".999999", "1027", "1000"), (".500200", "0100", "0.1")]
    log = "".join(f"(7{time}) can0 1AB#{data}\n" for time, data, _ in frames)
    assert rows_of(decode("--dbc", dbc, "--time", style, input=log).stdout) == [
        (spelling.format(time), "Fan.Turns", value) for time, _, value in frames]


def test_rows_of_one_time_are_in_the_order_of_the_signals(dbc):
    log = "(1.0) can0 1AC#01\n(1.0) can0 1AB#0A00\n(1.0) can0 1AC#00\n"
    assert [row[1:] for row in rows_of(decode("--dbc", dbc, input=log).stdout)] == [
        ("Fan.Turns", "1"), ("Pump.Mode", "1"), ("Pump.Mode", "0")]


@pytest.mark.parametrize("selection, seconds", [
    (["--signal", "Pump.Mode"], "34"), (["--signal", "F*", "--signal", "Mode"], "1234"),
    (["--signal", "Turns"], "12"), (["--interface", "can1"], "2"),
    (["--from", "1700000002", "--to", "2023-11-14T23:13:24+01:00"], "23")])
def test_rows_can_be_selected(dbc, selection, seconds):
    rows = rows_of(decode("--dbc", dbc, *selection, input=LOG).stdout)
    assert "".join(row[0][9] for row in rows) == seconds


def test_a_dbc_can_be_for_one_interface(dbc):
    assert rows_of(decode("--dbc", f"can1={dbc}", input=LOG).stdout) == [
        ("1700000002.000000", "Fan.Turns", "0.4")]
    assert "no frame matches" in decode("--dbc", f"can7={dbc}", input=LOG).stderr


def test_a_j1939_sender_can_be_selected():
    log = "(1.0) can0 18FEEE00#78FFFFFFFFFFFFFF\n(2.0) can0 18FEEE21#79FFFFFFFFFFFFFF\n"
    for sender in "33", "0x21":
        assert rows_of(decode("--sender", sender, input=log).stdout) == [
            ("2.000000", "coolant", "81")]


def test_logs_are_read_in_turn_whatever_their_formats(dbc, tmp_path):
    table = write(tmp_path, "b", "Time Stamp,ID,Extended,Bus,LEN,D1\n9000000,1AC,false,0,1,07\n")
    rows = rows_of(decode("--dbc", dbc, table, write(tmp_path, "empty", ""), "-", input=LOG).stdout)
    assert [row[2] for row in rows] == ["7", "0.3", "0.4", "1", "0"]


@pytest.mark.parametrize("arguments, status, message", [
    (["--signal", "Fan.Turn"], 2, '"Fan.Turns"'), (["--from", "noon"], 2, "--from: expected"),
    (["--sender", "256"], 2, "0 to 255"), (["--time", "local"], 2, "iso"),
    (["--events", "--list"], 2, "choose one"), (["-", "absent.log"], 1, "absent.log"),
    (["--dbc", "absent.dbc"], 1, "absent.dbc"), (["."], 1, "folder")])
def test_a_mistake_is_explained_before_any_output(dbc, arguments, status, message):
    done = decode("--dbc", dbc, *arguments, input=LOG, status=status)
    assert message in done.stderr and not done.stdout


def nmea(tmp_path, *bodies):
    return write(tmp_path, "gnss.nmea", "".join(
        f"${body}*{functools.reduce(operator.xor, body.encode()):02X}\r\n" for body in bodies))


def rmc(time, date, status="A"):
    return f"GNRMC,{time},{status},4807.038,N,01131.000,E,10.0,84.4,{date},,"


def gga(time):
    return f"GNGGA,{time},4807.038,N,01131.000,E,1,08,0.9,545.4,M,46.9,M,,"


def fix_times(log, *arguments, **options):
    done = decode("--nmea", log, "--signal", "lat", "--time", "iso", *arguments, **options)
    return [row[0][:19] for row in rows_of(done.stdout)]


def test_a_fix_without_a_date_takes_the_nearest_day(tmp_path):
    log = nmea(tmp_path, gga("235958"), rmc("000000", "010324"), gga("235959"), gga("000001"))
    assert fix_times(log) == ["2024-02-29T23:59:58", "2024-03-01T00:00:00", "2024-02-29T23:59:59",
                              "2024-03-01T00:00:01"]


def test_a_replayed_date_from_before_a_week_rollover_is_left_alone(tmp_path):
    assert fix_times(nmea(tmp_path, rmc("120000", "220899"))) == ["1999-08-22T12:00:00"]


def test_the_date_of_a_receiver_without_a_fix_is_not_believed(tmp_path):
    log = nmea(tmp_path, rmc("000012", "060180", "V"), gga("120000"), rmc("120001", "010324"))
    assert fix_times(log) == ["2024-03-01T12:00:00", "2024-03-01T12:00:01"]


def test_a_log_without_dates_takes_that_of_the_can_log(tmp_path):
    log = nmea(tmp_path, gga("221322"))
    assert fix_times(log, "-", input=LOG) == ["2023-11-14T22:13:22"]
    assert fix_times(log) == ["1970-01-01T22:13:22"]


def test_fixes_and_frames_are_merged_by_time(dbc, tmp_path):
    log = nmea(tmp_path, rmc("221321.5", "141123"), gga("221321.5"), rmc("221330", "141123"))
    done = decode("--dbc", dbc, "--nmea", log, "--signal", "lon", "--signal", "Turns", "-",
                  input=LOG)
    assert [row[1] for row in rows_of(done.stdout)] == ["Fan.Turns", "lon", "Fan.Turns", "lon"]


def test_a_can_log_is_no_nmea_log(tmp_path):
    done = decode("--nmea", write(tmp_path, "a", LOG), status=1)
    assert "nothing in it reads as NMEA" in done.stderr


def test_the_manual_lists_every_built_in_signal_and_vss_path():
    manual = (ROOT / "docs/signals.md").read_text()
    rows = rows_of(decode("--list", "--obd", "--nmea", "unread").stdout)
    assert {row[6] for row in rows} == {"OBD", "FMS", "GNSS"}
    for name, *_, vss_path in rows:
        assert f"`{re.sub(r'o2_[1-8]', 'o2_N', name.split('.')[-1])}`" in manual, name
        assert vss_path.removeprefix("Vehicle.") in manual
