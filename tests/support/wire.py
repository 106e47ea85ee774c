"""Speaks to a server as a gateway of another make would: protobuf by hand, and libcoap's client."""
import hashlib
import re
import subprocess

from harness import DEADLINE_S

EVENTS_LANE = 1
PIECE_BYTES = 940


def varint(number):
    low, high = number & 127, number >> 7
    return bytes([low | 128]) + varint(high) if high else bytes([low])


def field(number, value):
    """A varint for an int, else its length and bytes."""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    value = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(value)) + value


def event_record(number, kind, time_s=1_750_000_000, lane=EVENTS_LANE):
    zigzag_us = 2 * time_s * 1_000_000
    return field(1, number) + field(2, lane) + field(6, field(1, kind)) + field(11, zigzag_us)


def piece_records(item, name=None):
    head = field(1, name or hashlib.sha256(item).digest()[:16]) + field(3, len(item))
    return [field(1, number) + field(2, EVENTS_LANE)
            + field(10, head + field(2, at) + field(4, item[at:at + PIECE_BYTES]))
            for number, at in enumerate(range(0, len(item), PIECE_BYTES), 1)]


def upload(*records, epoch=42):
    return b"\x19" + epoch.to_bytes(8, "little") + b"".join(field(1, each) for each in records)


def key_in(config):
    """In hex, from what `caravan enroll` printed."""
    return re.search(r"^key = (\w+)", config.read_text(), re.M)[1]


def post(server, name, key, payload):
    """Gives the reply's payload, or the server's complaint."""
    sent, answer = server.folder / "upload.bin", server.folder / "reply.bin"
    sent.write_bytes(payload)
    answer.write_bytes(b"")
    done = subprocess.run(["coap-client-openssl", "-m", "post", "-u", f"{name}:1", "-k",
                           bytes.fromhex(key), "-f", sent, "-o", answer, server.coap_url],
                          capture_output=True, timeout=2 * DEADLINE_S, check=True)
    return answer.read_bytes() + done.stderr
