"""DBC files: cases with right answers, real files, a peer, and what is wrong in them."""
import csv
import random

import pytest

from decoding import decode, rows_of, series_of, write
from paths import DATA, RELEASE, ROOT, needs_data

CASES = sorted(path.parent for path in (ROOT / "tests/cases").glob("*/expected.csv"))
FAN = 'BO_ 427 Fan: 2 Ecu\n SG_ Turns : 0|16@1+ (1,0) [0|65535] "rpm" Gw\n'
PUMP = 'BO_ 428 Pump: 1 Ecu\n SG_ Mode : 0|8@1+ (1,0) [0|0] "" Gw\n'
LOG = "(1.000000) can0 1AB#2003\n(2.000000) can0 1AC#01\n"
ROWS = [("1.000000", "Fan.Turns", "800"), ("2.000000", "Pump.Mode", "1")]


def decode_with(tmp_path, dbc, *arguments, log=LOG, **options):
    return decode("--dbc", write(tmp_path, "in.dbc", dbc), *arguments, input=log, **options)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_case_gives_its_expected_rows(case):
    got = sorted(rows_of(decode("--dbc", case / "input.dbc", case / "input.log").stdout))
    wanted = sorted(rows_of((case / "expected.csv").read_text()))
    assert [row[:2] for row in got] == [row[:2] for row in wanted]
    assert [float(row[2]) for row in got] == pytest.approx([float(row[2]) for row in wanted], 1e-9)


@needs_data
def test_every_real_dbc_loads_with_all_its_signals():
    files = sorted(DATA.rglob("*.dbc"))
    assert len(files) > 40
    for path in files:
        written, in_a_message = 0, False
        for words in map(bytes.split, path.read_bytes().splitlines()):
            if len(words) > 3 and words[0] == b"BO_":
                in_a_message = b"INDEPENDENT_SIG" not in words[2]
            written += in_a_message and len(words) > 3 and words[0] == b"SG_"
        assert len(rows_of(decode("--dbc", path, "--list").stdout)) == written, path


@needs_data
@pytest.mark.parametrize("drive", ["ford-mustang-s550", "nissan-leaf-ze0", "toyota-rav4-2017"])
def test_a_real_drive_agrees_with_cantools(drive):
    folder = DATA / "can" / drive
    series = series_of(
        decode("--dbc", folder / "vehicle.dbc", folder / "drive.log", build=RELEASE).stdout)
    expected = list(csv.DictReader((folder / "expected.csv").open()))
    assert len(expected) > 100
    for row in expected:
        values = [value for _, value in series[row["signal"]]]
        wanted = [float(row[key]) for key in ("count", "min", "max", "sum")]
        assert [len(values), min(values), max(values), sum(values)] == pytest.approx(
            wanted, rel=1e-9, abs=1e-6), row["signal"]


def test_random_layouts_agree_with_canmatrix(tmp_path):
    import canmatrix.formats
    chance = random.Random(7)
    dbc = 'VERSION ""\nBO_ 1 Wide: 64 Ecu\n'
    for number in range(300):
        bits, order = chance.randint(1, 64), chance.randint(0, 1)
        first = chance.randint(0, 512 - bits)
        dbc += (f" SG_ S{number} : {first if order else first ^ 7}|{bits}@{order}"
                f'{chance.choice("+-")} (1,0) [0|0] "" Gw\n')
    payloads = [chance.randbytes(64) for _ in range(5)]
    log = "".join(f"({time}.0) can0 001##1{data.hex()}\n" for time, data in enumerate(payloads))
    got = rows_of(decode_with(tmp_path, dbc, log=log).stdout)
    frame = canmatrix.formats.loadp_flat(str(tmp_path / "in.dbc")).frames[0]
    assert got == [(f"{time}.000000", f"Wide.{name}", str(signal.raw_value))
                   for time, data in enumerate(payloads)
                   for name, signal in frame.decode(data).items()]


@pytest.mark.parametrize("line", [
    'CM_ SG_ 427 "no signal is named";',
    'CM_ SG_ 427 Turns "the quote is never closed;',
    'CM_ SG_ 427 Turns "a "quoted" word";',
    'CM_ SG_ 427 Turns "no semicolon"',
    'BA_ "GenMsgCycleTime" BO_ ten;',
    'BA_ "GenMsgCycleTime BO_ 427 10;',
    "BA_DEF_ BO_ GenMsgCycleTime;",
    'VAL_ 427 Turns 0 "off" "on";',
    "what is this: a note?",
])
def test_a_malformed_remark_warns_and_the_rest_loads(tmp_path, line):
    done = decode_with(tmp_path, f'{FAN}{line}\n{PUMP}VAL_ 428 Mode 1 "on";\n', "--labels")
    assert rows_of(done.stdout) == [ROWS[0] + ("",), ROWS[1] + ("on",)]
    assert done.stderr.count("warning") == 1 and "in.dbc:3: " in done.stderr


@pytest.mark.parametrize("line, cause", [
    (' SG_ Bad : 0|8@2+ (1,0) [0|0] "" Gw', "byte order"),
    (' SG_ Bad : 0|0@1+ (1,0) [0|0] "" Gw', "at least 1 bit"),
    (' SG_ Bad : 600|8@1+ (1,0) [0|0] "" Gw', "within a frame"),
    (' SG_ Bad : 0|8@1+ (0,5,0) [0|0] "" Gw', "factor and offset"),
    (' SG_ Bad : 0|8@1+ (nan,0) [0|0] "" Gw', "factor and offset"),
    (' SG_ Bad : 0|8@1+ (1,0) "" Gw', "limits"),
    (" SG_ Bad : 0|8@1+ (1,0) [0|0]", "unit"),
    (' SG_ Bad 0|8@1+ (1,0) [0|0] "" Gw', "colon"),
    (' SG Bad : 0|8@1+ (1,0) [0|0] "" Gw', "start with SG_"),
    (" SG_ Bad", "colon"),
    ("BO_ Pump: 8 Ecu", "a message such as"),
    ("SIG_VALTYPE_ 427 Turns : 1;", "32 or 64 bits"),
    ("SG_MUL_VAL_ 427 Turns Turns one;", "multiplexing"),
])
def test_what_would_change_a_number_is_an_error_with_its_line(tmp_path, line, cause):
    done = decode_with(tmp_path, FAN + line + "\n", status=1)
    assert "in.dbc:3: " in done.stderr and cause in done.stderr and not done.stdout


@pytest.mark.parametrize("content", ["", LOG, FAN.encode("utf-16")], ids=["empty", "log", "utf16"])
def test_another_kind_of_file_is_refused(tmp_path, content):
    assert "not a DBC file" in decode_with(tmp_path, content, status=1).stderr


@pytest.mark.parametrize("change", [
    lambda text: "\ufeff" + text,
    lambda text: text.replace("\n", "\r"),
    lambda text: text.replace(" ", " \t "),
    lambda text: text.rstrip(),
    lambda text: 'CM_ "C:\\logs\\";\nVAL_ 428 Mode 1 "on";\n// a note\n' + text,
    lambda text: text.replace("Gw\n", "Gw,\n  Dash\n"),
    lambda text: 'VERSION "1\0"\n' + text,
], ids=["bom", "cr", "tabs", "no-last-newline", "remarks-first", "wrapped-receivers", "nul"])
def test_a_dbc_reads_the_same_however_it_was_saved(tmp_path, change):
    done = decode_with(tmp_path, change(FAN + PUMP))
    assert rows_of(done.stdout) == ROWS and "warning" not in done.stderr


@pytest.mark.parametrize("encoding, label", [
    ("cp1252", "grün €"), ("gbk", "运行乗"), ("shift_jis", "表"), ("utf-16", "grün")])
def test_labels_follow_the_encoding_and_numbers_do_not(tmp_path, encoding, label):
    dbc = f'{FAN.replace("rpm", label)}VAL_ 428 Mode 1 "{label}";\n{PUMP}'.encode(encoding)
    done = decode_with(tmp_path, dbc, "--labels", "--encoding", encoding)
    assert rows_of(done.stdout)[1][3] == label and "warning" not in done.stderr
    if encoding != "utf-16":
        done = decode_with(tmp_path, dbc)
        assert rows_of(done.stdout) == ROWS
        assert done.stderr.count("warning") == 1 and "`encoding`" in done.stderr


def test_an_unknown_encoding_is_named(tmp_path):
    assert '"klingon"' in decode_with(tmp_path, FAN, "--encoding", "klingon", status=1).stderr


def test_labels_come_from_a_named_table_and_stay_text(tmp_path):
    dbc = FAN + PUMP + 'VAL_TABLE_ Modes 1 "=1+1, \\"on\\"" 0 "off";\nVAL_ 428 Mode Modes;\n'
    assert rows_of(decode_with(tmp_path, dbc, "--labels").stdout)[1][3] == "'=1+1, \"on\""


def test_signals_that_no_number_can_hold_or_no_selector_reaches_are_left_out(tmp_path):
    dbc = (FAN + ' SG_ Text : 0|136@1+ (1,0) [0|0] "" Gw\n'
           ' SG_ Orphan m1 : 0|8@1+ (1,0) [0|0] "" Gw\n' + PUMP)
    done = decode_with(tmp_path, dbc)
    assert rows_of(done.stdout) == ROWS
    assert "in.dbc:3: signal Text" in done.stderr and "in.dbc:4: signal Orphan" in done.stderr


def test_a_signal_in_two_files_comes_once(tmp_path):
    done = decode_with(tmp_path, FAN + PUMP, "--dbc", write(tmp_path, "more.dbc", FAN))
    assert rows_of(done.stdout) == ROWS
