"""What a gateway may send."""
import socket
import struct
import subprocess

import wire
from drives import count
from harness import wait_for

from .trial import refuse_if, trial, unit_trial


def send(rig, *records):
    before = count(rig.server, "records_stored")
    answer = wire.post(rig.server, "van", wire.key_in(rig.van()),
                       wire.upload(*records, epoch=1 + int(before)))
    refuse_if(count(rig.server, "records_stored") < before + len(records),
              f"{answer}; {count(rig.server, 'records_deferred'):.0f} deferred")


def catalog(*signals):
    return b"".join(wire.field(1, wire.field(1, name)) for name in signals)


def pack(rig, content):
    return subprocess.run(["zstd", "-1c", rig.file("catalog", content)], check=True,
                          capture_output=True).stdout


def send_catalog(rig, item):
    """As an import, which takes the same records without waiting for a reply to each."""
    rig.van()
    rig.made += 1
    records = wire.piece_records(item)
    for first in range(0, len(records), 1000):
        rig.post("/vehicles/van/imports", wire.upload(*records[first:first + 1000], epoch=rig.made))
    rig.server.rows("export", "van")
    refuse_if(rig.server.metrics()["caravan_stream_catalogs_refused_total"], "counted")


@trial("A datagram", "junk")
def _(rig, n):
    """A record of a connection that the server does not know is stray, if it is read at all."""
    head = b"\x19\xfe\xfd\x00\x01" + bytes(6) + b"\x01\x02\x03\x04"
    rig.made += 1
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.sendto(head + struct.pack(">H", n - len(head) - 2) + bytes(n - len(head) - 2),
                      (rig.server.coap_host, rig.server.coap_port))
    wait_for(lambda: sum(count(rig.server, f"datagrams_{kind}")
                         for kind in ("stray", "junk")) == rig.made)
    refuse_if(count(rig.server, "datagrams_junk"), "junk")


@trial("A record", "too long")
def _(rig, n):
    send(rig, wire.event_record(1, "e" * (n - len(wire.event_record(1, "e" * 200)) + 200)))


@trial("A record's number", "no valid lane and number")
def _(rig, n):
    send(rig, wire.event_record(n, "e"))


@trial("Lanes of an epoch", "no valid lane and number")
def _(rig, n):
    send(rig, *(wire.event_record(1, "e", lane=lane) for lane in range(n)))


@trial("Gaps in a lane", "1 deferred")
def _(rig, n):
    send(rig, *(wire.field(1, 2 * gap + 2) for gap in range(n)))


@trial("A catalog", "counted", slow=True)
def _(rig, n):
    unknown_field = wire.field(15, bytes(n - len(catalog("a")) - 5))
    send_catalog(rig, pack(rig, catalog("a") + unknown_field))


@trial("A catalog, compressed", "counted")
def _(rig, n):
    item = pack(rig, catalog("a"))
    skipped = n - len(item) - 8
    send_catalog(rig, item + struct.pack("<II", 0x184D2A50, skipped) + bytes(skipped))


@trial("Signals in a catalog", "counted")
def _(rig, n):
    send_catalog(rig, pack(rig, catalog(*map(str, range(n)))))


@trial("A name, unit or label in it, or a column's title in an import", "counted")
def _(rig, n):
    send_catalog(rig, pack(rig, catalog("s" * n)))


unit_trial("Handshakes under way", "server/ingest/dtls_server_test",
           "unfinished_handshakes_are_bounded_and_time_out",
           "server/ingest/dtls_server.h MAX_PENDING_HANDSHAKES")
unit_trial("Connections of a vehicle", "server/ingest/links_test",
           "sessions_are_bounded_and_silent_ones_end_without_a_word",
           "server/ingest/links.h MAX_SESSIONS")
unit_trial("Epochs of a vehicle whose marks await saving", "server/journal/intake_test",
           "a_vehicle_may_drain_more_epochs_than_memory_holds",
           "server/journal/mark_table.h MAX_EPOCHS")
for row, constant in [("Samples or frames in a record", "RECORD_MAX_ITEMS"),
                      ("Records in a chain", "CHAIN_MAX_RECORDS"),
                      ("A chain's span", "CHAIN_MAX_SPAN_US/SECOND_US")]:
    unit_trial(row, "common/record/chain_frames_test",
               "a_chain_of_frames_ends_at_its_limits_of_time_items_and_records",
               f"common/record/limits.h {constant}")
