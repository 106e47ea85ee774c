"""Every format of log, against python-can where it reads or writes that format."""
import gzip
import random
import subprocess
import time

import can
import pytest

from decoding import decode, write
from paths import DATA, needs_data

LOGS = DATA / "formats/logs"
START = 1700000000
CLEAN = "(1700000000.100000) can0 1AB#2003\n(1700000000.200000) can1 18FEF100#0102030405060708\n"


@pytest.fixture(autouse=True)
def peer_in_utc(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


def frames_text(tmp_path, content, **options):
    done = decode("--frames", write(tmp_path, "log", content), **options)
    return done.stdout, done.stderr


def frames_of(path):
    """(seconds, interface, the rest of a candump line); error frames are all alike."""
    done = decode("--frames", path)
    assert "warning" not in done.stderr
    lines = map(str.split, done.stdout.splitlines())
    return [(float(stamp.strip("()")), bus, "error" if text.index("#") == 8 and text[0] == "2"
             else text.split("#R")[0] + "#R" * ("#R" in text)) for stamp, bus, text in lines]


def as_text(message):
    if message.is_error_frame:
        return "error"
    is_long = message.is_extended_id or message.arbitration_id > 0x7FF
    identifier = f"{message.arbitration_id:0{8 if is_long else 3}X}#"
    if message.is_remote_frame:
        return identifier + "R"
    flags = f"#{message.bitrate_switch + 2 * message.error_state_indicator}" * message.is_fd
    return identifier + flags + message.data.hex().upper()


def assert_same(frames, messages, start=0.0, tolerance=2e-6):
    assert messages
    assert [text for _, _, text in frames] == list(map(as_text, messages))
    assert [stamp - start for stamp, _, _ in frames] == pytest.approx(
        [message.timestamp for message in messages], rel=0, abs=tolerance)


def random_messages(count, fd):
    chance = random.Random(3)
    for number in range(count):
        extended, is_fd = chance.random() < 0.3, fd and chance.random() < 0.3
        yield can.Message(
            timestamp=START + number / 1000, is_extended_id=extended, is_fd=is_fd,
            arbitration_id=chance.getrandbits(29 if extended else 11), channel=chance.randint(0, 2),
            bitrate_switch=is_fd and chance.random() < 0.5,
            data=chance.randbytes(chance.choice([1, 8, 12, 64] if is_fd else range(9))))


def write_with(writer, messages):
    with writer:
        for message in messages:
            writer.on_message_received(message)


@pytest.mark.parametrize("level", [0, 6])
def test_a_blf_of_many_containers_reads_back(tmp_path, level):
    messages = list(random_messages(5000, fd=True))
    write_with(can.BLFWriter(tmp_path / "log", compression_level=level), messages)
    frames = frames_of(tmp_path / "log")
    assert_same(frames, messages)
    assert [bus for _, bus, _ in frames] == [f"can{message.channel}" for message in messages]


def test_a_damaged_blf_loses_only_its_damaged_part(tmp_path):
    messages = list(random_messages(9000, fd=False))
    write_with(can.BLFWriter(tmp_path / "whole"), messages)
    whole = (tmp_path / "whole").read_bytes()
    lines = frames_text(tmp_path, whole)[0].splitlines()

    text, warnings = frames_text(tmp_path, whole[:len(whole) // 2])
    assert text.splitlines() == lines[:text.count("\n")] and text.count("\n") > 4000
    assert "cut off" in warnings
    text, warnings = frames_text(tmp_path, whole[:1000] + bytes(50) + whole[1050:])
    assert text.splitlines() == lines[-text.count("\n"):] and text.count("\n") > 6000
    assert "damaged" in warnings


@pytest.mark.parametrize("writer, fd", [(can.ASCWriter, True), (can.TRCWriter, False)])
def test_a_text_log_of_the_peer_reads_back(tmp_path, writer, fd):
    messages = list(random_messages(300, fd))
    write_with(writer(tmp_path / "log"), messages)
    frames = frames_of(tmp_path / "log")
    assert_same(frames, messages, start=frames[0][0] - START)


@needs_data
@pytest.mark.parametrize("suffix", ["asc", "blf"])
def test_real_vector_logs_match_the_peer(suffix):
    paths = sorted(LOGS.glob(f"python-can/*.{suffix}"))
    assert len(paths) >= 5
    for path in paths:
        assert_same(frames_of(path), list(can.LogReader(path, relative_timestamp=False)))


@needs_data
def test_real_peak_traces_match_the_peer_in_every_version():
    civic = LOGS / "civic_pcan_excerpt.trc"
    assert_same(frames_of(civic), list(can.TRCReader(civic)), start=1747931449.454, tolerance=1e-5)
    versions = [frames_of(path) for path in sorted(LOGS.glob("python-can/*_V?_?*.trc"))]
    assert len(versions) == 5
    for frames in versions:
        assert [frame[1:] for frame in frames] == [frame[1:] for frame in versions[1]]
        assert (frames[0][2], frames[-1][2]) == ("00000100#" + "00" * 8, "704#R")
        assert frames[0][0] == pytest.approx(1639837687.062 + 17.5354, abs=1e-3, rel=0)
    assert frames_of(LOGS / "python-can/test_CanMessage.trc") == frames_of(
        LOGS / "python-can/test_CanMessage.asc")


@needs_data
@pytest.mark.parametrize("table, log, tolerance", [
    ("kona_gvret_excerpt.csv", "../../can/obd-kona-ev-scan/drive.log", 2e-6),
    ("savvycan_excerpt_GVRET_Log.csv", "savvycan_excerpt_candump.log", 1)])
def test_a_real_savvycan_log_matches_its_candump_twin(table, log, tolerance):
    frames = frames_of(LOGS / table)
    assert len(frames) == (LOGS / table).read_text().count("\n") - 1
    assert_same(frames, list(can.CanutilsLogReader(LOGS / log))[:len(frames)], tolerance=tolerance)


SAME_AS_CLEAN = {
    "bom-and-crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "blank-lines": "# drive 1\n\n" + CLEAN.replace("\n", " \n\n").rstrip(),
    "screen": " (1700000000.100000)  can0       1AB   [2]  20 03                     ' .'\n"
              " (2023-11-14 22:13:20.200000)  can1  RX - -  18FEF100  [8] 01 02 03 04 05 06 07 08",
    "asc": "date Die Nov 14 10:13:20.000 pm 2023\nbase dec  timestamps relative\n"
           " 0,100000 1  427  Rx d 2 32 3\n 0.050000 1  Statistic: D 0 R 0\n"
           " 0.050000 2  Speed  Tx d 8 1 2 3 4 5 6 7 8  Length = 1 BitCount = 2 ID = 419361024x\n",
    "trc": ";$FILEVERSION=2.1\n;$STARTTIME=45244.925925925926\n;$COLUMNS=N,O,T,B,I,d,R,L,D\n"
           " 1 100.000 DT 1 01AB Rx - 2 20 03\n 2 150.000 EV 1 a note\n"
           " 3 200.000 DT 2 18FEF100 Tx - 8 01 02 03 04 05 06 07 08\n",
    "savvycan": "Time Stamp,ID,Extended,Dir,Bus,LEN,D1,D2,D3,D4,D5,D6,D7,D8\n"
                "1700000000100000,000001AB,false,Rx,0,2,20,03,00,00,00,00,00,00,\n"
                "1700000000200000,18FEF100,true,Rx,1,8,01,02,03,04,05,06,07,08,\n",
    "savvycan-from-a-data-frame":
        "D2,D1,LEN,Bus,ID,time_stamp,D3,D4,D5,D6,D7,D8\n03,20,2.0,0.0,1AB,1700000000100000.0\n"
        "02,01,8.0,1.0,18FEF100,1700000000200000.0,03,04,05,06,07,08\n",
    "savvycan-from-a-spreadsheet":
        'Drive, Tuesday\r\n"TIME STAMP";"ID";"Extended";"Bus";"LEN";"D1"\r\n;;;;;\r\n'
        '1700000000100000;"1AB";FALSE;0;2;20;3\r\n'
        "1700000000200000;18FEF100;TRUE;1;8;1;2;3;4;5;6;7;8\r\n",
}
SAME_AS_CLEAN |= {f"{name}-pasted": SAME_AS_CLEAN[name].replace(" ", "\N{NO-BREAK SPACE}")
                  for name in ("screen", "asc", "trc")}


@pytest.mark.parametrize("name", SAME_AS_CLEAN)
def test_a_format_is_found_by_its_content_plain_or_packed(tmp_path, name):
    content = SAME_AS_CLEAN[name].encode()
    by_zstd = subprocess.run(["zstd"], input=content, capture_output=True, check=True).stdout
    for saved in content, gzip.compress(content[:9]) + gzip.compress(content[9:]), by_zstd:
        text, warnings = frames_text(tmp_path, saved)
        assert text == CLEAN and "warning" not in warnings


def test_a_calendar_time_is_local(tmp_path):
    text, _ = frames_text(tmp_path, SAME_AS_CLEAN["asc"], zone="CET-1")
    assert text.startswith("(1699996400.100000)")


@pytest.mark.parametrize("stamps, wanted", [
    (["(000.000000)", "(000.100000)", "(000.150000)", "(000.400000)"], [0, 0.1, 0.15, 0.4]),
    (["(000.000000)", "(000.100000)", "(000.050000)", "(000.250000)"], [0, 0.1, 0.15, 0.4]),
    (["(000.000000)", "(000.100000)", "(000.100000)", "(000.100000)"], [0, 0.1, 0.2, 0.3]),
    (["", "", ""], [0, 0.001, 0.002]),
], ids=["from-zero", "steps", "even-steps", "none"])
def test_screen_times_may_count_from_zero_be_steps_or_be_missing(tmp_path, stamps, wanted):
    text, _ = frames_text(tmp_path, "".join(f" {stamp}  can0  1AB   [1]  01\n" for stamp in stamps))
    assert [float(line.split()[0].strip("()")) for line in text.splitlines()] == wanted


@pytest.mark.parametrize("line", ["(1700000000.15) can0 1AB#200", "(17000", "x" * 200000, "\0" * 9],
                         ids=["odd-digits", "cut", "long", "nul"])
def test_a_broken_line_is_named_counted_and_skipped(tmp_path, line):
    text, warnings = frames_text(tmp_path, CLEAN.replace("\n", f"\n{line}\n", 1))
    assert text == CLEAN and "log:2: " in warnings and "1 broken" in warnings


@pytest.mark.parametrize("name, line", [
    ("asc", " 0.0 1 427 R? d 1 32"), ("asc", " 0.0 1 427 Rx d 2 32"), ("trc", " 4 9.0 D? 1 01AB"),
    ("trc", " 4 9.0 DT 1 01AB Rx - 2 20"), ("savvycan", "1,1AB,false,Rx,0,2,20")])
def test_a_damaged_frame_is_never_dropped_in_silence(tmp_path, name, line):
    text, warnings = frames_text(tmp_path, SAME_AS_CLEAN[name] + line)
    assert text == CLEAN and "1 broken" in warnings


def test_many_broken_lines_get_few_warnings(tmp_path):
    _, warnings = frames_text(tmp_path, CLEAN + "noise here\n" * 1000)
    assert warnings.count("\n") < 10 and "1000 broken" in warnings


def test_a_cut_off_archive_gives_what_it_has_and_fails(tmp_path):
    text, warnings = frames_text(tmp_path, gzip.compress(CLEAN.encode() * 9999)[:-500], status=1)
    assert text and (CLEAN * 9999).startswith(text) and "cut off" in warnings


@pytest.mark.parametrize("content, advice", [
    ("time,speed\n1,2\n", "expected a candump"), ("$GPRMC,1\n", "--nmea"),
    ("(1.0) can0 1AB#2\n", "log:1: skipped: expected up to 8 bytes"),
    ("Time Stamp,LEN,D1\n1,1,00\n", "column ID"),
    ("MDF     4.11", "MDF"), (CLEAN.encode("utf-16"), "UTF-16"), ("LOGG", "BLF header"),
    ("CVPK\x01", "caravan unpack")],
    ids=["csv", "nmea", "all-broken", "column-missing", "mdf", "utf-16", "blf", "packed"])
def test_another_kind_of_file_is_refused_with_advice(tmp_path, content, advice):
    assert advice in frames_text(tmp_path, content, status=1)[1]
