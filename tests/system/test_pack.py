"""`caravan pack` and `unpack`, as commands. tests/unit/common/pack has the format's cases."""
import fcntl
import lzma
import signal
import struct
import subprocess
import termios

import pytest

from harness import wait_for
from paths import DATA, RELEASE, ROOT, SANITIZED, needs_data

LOG = b"".join((ROOT / "examples/drive.log").read_bytes().splitlines(True)[:900])


def caravan(*arguments, data=b"", build=SANITIZED, stdout=subprocess.PIPE):
    return subprocess.run([build / "caravan", *arguments], input=data, stdout=stdout,
                          stderr=subprocess.PIPE, timeout=120)


def output_of(*arguments, **options):
    done = caravan(*arguments, **options)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


def test_a_log_comes_back_through_pipes_and_files(tmp_path):
    log = b"\xef\xbb\xbf# a remark\r\n\n" + LOG + b"DROPCOUNT: dropped 3\n\0\xff(1.5) can0 123#"
    (tmp_path / "log").write_bytes(log)
    packed = output_of("pack", data=log)
    assert output_of("pack", tmp_path / "log") == packed
    (tmp_path / "packed").write_bytes(packed)
    assert output_of("unpack", data=packed) == output_of("unpack", tmp_path / "packed") == log


@pytest.mark.parametrize("respelled", [
    LOG.replace(b"\n", b"\r\n"), LOG.lower(), LOG.replace(b"\n", b" R\n"),
    LOG.replace(b")", b"000)"), LOG.replace(b"#", b"##1")], ids=range(5))
def test_another_spelling_packs_about_as_well(respelled):
    packed = output_of("pack", data=respelled, build=RELEASE)
    assert len(packed) < 1.1 * len(output_of("pack", data=LOG, build=RELEASE))
    assert output_of("unpack", data=packed, build=RELEASE) == respelled


def test_other_text_is_kept_with_a_warning():
    text = b"time,speed\n" + b"1,50\n" * 50
    done = caravan("pack", data=text)
    assert done.returncode == 0 and b"100% of it is not candump's frames" in done.stderr
    assert output_of("unpack", data=done.stdout) == text


def test_a_cut_file_gives_its_whole_blocks_and_exit_code_1():
    done = caravan("unpack", data=output_of("pack", "--block-frames", "400", data=LOG)[:-5])
    assert done.returncode == 1
    assert done.stdout == b"".join(LOG.splitlines(True)[:800])
    assert b"block 3" in done.stderr and b"cut short; 2 whole blocks were restored" in done.stderr


def test_an_interrupted_pack_keeps_what_it_read_and_marks_it_as_cut():
    with subprocess.Popen([SANITIZED / "caravan", "pack"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as pack:
        pack.stdin.write(LOG)
        pack.stdin.flush()
        nothing = struct.pack("i", 0)
        wait_for(lambda: fcntl.ioctl(pack.stdin, termios.FIONREAD, nothing) == nothing)
        pack.send_signal(signal.SIGINT)
        packed, _ = pack.communicate(timeout=60)
    done = caravan("unpack", data=packed)
    assert (pack.returncode, done.returncode, done.stdout) == (1, 1, LOG)


def test_failures_name_their_cause(tmp_path):
    with open("/dev/full", "wb") as full:
        no_room = caravan("pack", data=LOG, stdout=full)
        no_room_to_unpack = caravan("unpack", data=output_of("pack", data=LOG), stdout=full)
    for done, code, cause in [
            (no_room, 1, b"No space left"),
            (no_room_to_unpack, 1, b"No space left"),
            (caravan("pack", tmp_path / "absent"), 1, b"absent: No such file"),
            (caravan("unpack", tmp_path), 1, b"Is a directory"),
            (caravan("unpack", data=LOG), 1, b'not a file that "caravan pack" wrote'),
            (caravan("pack", "--block-frames", "0"), 2, b"--block-frames")]:
        assert done.returncode == code and cause in done.stderr


@needs_data
@pytest.mark.parametrize("vehicle", ["honda-civic-8th", "toyota-rav4-2017"])
def test_a_real_bus_packs_to_under_half_of_xz(vehicle):
    log = (DATA / "can" / vehicle / "drive.log").read_bytes()[:400_000]
    packed = output_of("pack", data=log, build=RELEASE)
    assert len(packed) < len(lzma.compress(log)) / 2
    assert output_of("unpack", data=packed, build=RELEASE) == log
