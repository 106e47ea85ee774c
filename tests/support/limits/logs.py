"""Logs, and what comes from the buses."""
import functools
import operator
import struct
import zlib

from .configs import dbc
from .trial import FRAME, refuse_if, trial, unit_trial


def decode_one(rig, content):
    done = rig.run("caravan", "decode", "--dbc", rig.file("a.dbc", dbc(1)),
                   rig.file("a.log", content))
    refuse_if("M0.s0" not in done.stdout, done.stderr)


def decode_frames(rig, frames, *options):
    log = rig.file("a.log", "".join(f"(1700000000.000000) can0 {frame}\n" for frame in frames))
    return rig.run("caravan", "decode", *options, log)


def reply(sender, payload):
    """The frames of an OBD-II reply."""
    head = f"18DAF1{sender:02X}#"
    if len(payload) < 8:
        return [head + (bytes([len(payload)]) + payload).hex().ljust(16, "0")]
    return [f"{head}1{len(payload):03X}{payload[:6].hex()}"] + [
        f"{head}2{number % 16:X}{payload[at:at + 7].hex().ljust(14, '0')}"
        for number, at in enumerate(range(6, len(payload), 7), 1)]


def trouble_codes(sender, count):
    codes = b"".join(code.to_bytes(2, "big") for code in range(1, count + 1))
    return reply(sender, bytes([0x43, count]) + codes)


def count_events(rig, frames):
    return decode_frames(rig, frames, "--obd", "--events").stdout.count("trouble_code")


@trial("A line of a log", "a.log:2: skipped: the line is too long")
def _(rig, n):
    decode_one(rig, FRAME.replace("001#", "002#") + FRAME.strip().ljust(n) + "\n")


@trial("A log up to the end of its first frame or header", "cannot read it as a CAN log")
def _(rig, n):
    decode_one(rig, FRAME.rjust(n, "\n") + FRAME)


@trial("A BLF container, unpacked", "skipped")
def _(rig, n):
    def blf_object(kind, header_size, body):
        return b"LOBJ" + struct.pack("<HHII", header_size, 1, 16 + len(body), kind) + body

    frame = blf_object(1, 32, struct.pack("<IHHQHBBI8s", 2, 0, 0, 0, 1, 0, 8, 1, b"\1"))
    objects = frame + blf_object(999, 32, bytes(n - len(frame) - 16))
    decode_one(rig, (b"LOGG" + struct.pack("<I", 144)).ljust(144, b"\0") + blf_object(
        10, 16, struct.pack("<H6xI4x", 2, n) + zlib.compress(objects, 1)))


@trial("The window of a log in zstd", "a.log")
def _(rig, n):
    window = next(code for code in range(256) if (8 + code % 8) << (7 + code // 8) >= n)
    last_raw_block = (len(FRAME) << 3 | 1).to_bytes(3, "little")
    decode_one(rig, b"\x28\xb5\x2f\xfd\0" + bytes([window]) + last_raw_block + FRAME.encode())


@trial("An NMEA sentence, from `$` to `*`", "too long")
def _(rig, n):
    body = "GPRMC,120000,A,5230.0,N,01324.0,E,1.0,90.0,010124,,".ljust(n, "0")
    checksum = functools.reduce(operator.xor, body.encode())
    done = rig.run("caravan", "decode", "--nmea", rig.file("a.nmea", f"${body}*{checksum:02X}\n"))
    refuse_if("lat,52.5" not in done.stdout, done.stderr)


@trial("ISO-TP messages under way", "1 lost")
def _(rig, n):
    replies = [reply(sender, bytes.fromhex("410C1AF80D32057B")) for sender in range(n)]
    done = decode_frames(rig, [frame for turn in zip(*replies) for frame in turn], "--obd")
    lost = n - done.stdout.count("rpm")
    refuse_if(lost, f"{lost} lost")


@trial("J1939 transfers under way", "1 lost")
def _(rig, n):
    steps = "EC{}#20090002FF00FF00", "EB{}#0101000000000000", "EB{}#0200000000000000"
    done = decode_frames(
        rig, ["1C" + step.format(f"FF{sender:02X}") for step in steps for sender in range(n)],
        "--dbc", rig.file("a.dbc", dbc(1).replace("1 M0: 8", f"{0x98FF00FE} M0: 9")
                          + 'BA_ "ProtocolType" "J1939";\n'))
    lost = n - done.stdout.count("M0.s0")
    refuse_if(lost, f"{lost} lost")


@trial("Trouble codes in an ECU's list", "128 reported")
def _(rig, n):
    reported = count_events(rig, trouble_codes(1, n))
    refuse_if(reported < n, f"{reported} reported")


@trial("Lists of trouble codes", "128 reported")
def _(rig, n):
    reported = count_events(rig, [trouble_codes(sender, 1)[0] for sender in range(n)])
    refuse_if(reported < n, f"{reported} reported")


@trial("Events from the buses at once; then 10 a second", "1 counted")
def _(rig, n):
    assert count_events(rig, trouble_codes(1, 100) + trouble_codes(2, n - 100)) == n
    rig.run("caravan-agent", "--config", rig.server.enroll(f"van{n}"), "--obd", "--replay",
            rig.folder / "a.log")
    stored = len(rig.server.rows("events", f"van{n}", "--type", "trouble_code"))
    refuse_if(stored < n, f"{rig.get(f'/vehicles/van{n}')['agent']['events_dropped']} counted")


unit_trial("Frames that wait in the agent", "agent/source/queue_test",
           "it_holds_seven_seconds_of_two_full_buses_then_refuses_and_gives_its_memory_back",
           "agent/source/queue.h READING_QUEUE_MAX_SIZE")
unit_trial("Records in the agent's memory while its disk fails", "agent/spool/spool_test",
           "memory_stays_bounded_while_the_disk_fails_and_the_loss_is_counted",
           "agent/spool/spool_state.h STAGED_MAX_BYTES")


@trial("Lines in a block of `caravan pack`", "--block-frames")
def _(rig, n):
    rig.run("caravan", "pack", "--block-frames", n, input=FRAME)
