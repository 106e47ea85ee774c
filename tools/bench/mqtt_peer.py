"""The peer of the live benchmark: protobuf, Snappy, MQTT QoS 1 over TLS 1.3, real mosquitto.

It runs in a network namespace of its own. Between publisher and broker lies a TUN device that
counts every IP packet, and drops some, so TCP's acknowledgements and repeats are the kernel's own.

Where there is a choice, the peer gets the cheaper one: a short topic, the smallest signal numbers,
no campaign or decoder names in a message, no health reports, one small certificate, and a
connection that never breaks.
"""
import argparse
import csv
import fcntl
import importlib
import itertools
import os
import random
import socket
import struct
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

import paho.mqtt.client as mqtt  # type: ignore[import]
import snappy  # type: ignore[import]

from report import Command, Skip, running, wait_until

FLUSH_MS = 2000
TOPIC = "v/1"
PORT = 8883
NEAR, FAR = "10.0.0.1", "10.0.0.2"  # inside the namespace
IN_NAMESPACE = ["unshare", "--map-root-user", "--net"]
TUNSETIFF, IFF_TUN, IFF_NO_PI = 0x400454CA, 0x0001, 0x1000


def ip_bytes(samples: Path, loss: float, work: Path) -> int:
    """What it costs to send `samples`, a CSV as `caravan export` prints it. `work` is new."""
    work.mkdir()
    command: Command = [*IN_NAMESPACE, sys.executable, __file__, samples, str(loss), work]
    return int(subprocess.run(command, check=True, stdout=subprocess.PIPE, timeout=1800).stdout)


def require_namespaces() -> None:
    allowed = subprocess.run([*IN_NAMESPACE, "true"], stderr=subprocess.DEVNULL).returncode == 0
    if not allowed or not os.access("/dev/net/tun", os.R_OK | os.W_OK):
        raise Skip("needs user namespaces and /dev/net/tun, to count the peer's packets")


def encode_flushes(samples: Path, work: Path) -> list[bytes]:
    schema = Path(__file__).with_suffix(".proto")
    subprocess.run(["protoc", f"-I{schema.parent}", f"--python_out={work}", schema], check=True)
    sys.path.append(str(work))
    flush_type = importlib.import_module("mqtt_peer_pb2").Flush

    with open(samples, newline="") as file:
        rows = sorted((int(Decimal(row["time"]) * 1000), row["signal"], float(row["value"]))
                      for row in csv.DictReader(file))
    numbers = {name: number for number, name in enumerate(sorted({row[1] for row in rows}))}
    payloads = []
    for _, group in itertools.groupby(rows, lambda row: (row[0] - rows[0][0]) // FLUSH_MS):
        batch = list(group)
        flush = flush_type(time_ms=batch[0][0])
        for time_ms, name, value in batch:
            flush.samples.add(relative_time_ms=time_ms - flush.time_ms, signal=numbers[name],
                              number=value)
        payloads.append(snappy.compress(flush.SerializeToString()))
    return payloads


class Wire:
    """Turns each packet for FAR round, so that it comes from there. No checksum changes."""

    def __init__(self, loss: float):
        self.ip_bytes = 0
        self._loss = loss
        self._device = os.open("/dev/net/tun", os.O_RDWR)
        fcntl.ioctl(self._device, TUNSETIFF, struct.pack("16sH22x", b"wire", IFF_TUN | IFF_NO_PI))
        for step in "link set lo up", f"address add {NEAR}/24 dev wire", "link set wire up":
            subprocess.run(["ip", *step.split()], check=True)
        threading.Thread(target=self._carry, daemon=True).start()

    def _carry(self) -> None:
        dice = random.Random(1)
        while packet := os.read(self._device, 65536):
            if packet[0] >> 4 != 4 or packet[9] != socket.IPPROTO_TCP:
                continue
            self.ip_bytes += len(packet)
            if dice.random() >= self._loss:
                os.write(self._device, packet[:12] + packet[16:20] + packet[12:16] + packet[20:])


@contextmanager
def broker(work: Path) -> Iterator[Path]:
    """Gives its certificate."""
    key, certificate, log = work / "broker.key", work / "broker.crt", work / "broker.log"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=broker", "-addext",
                    f"subjectAltName=IP:{NEAR},IP:{FAR}", "-keyout", key, "-out", certificate],
                   check=True, capture_output=True)
    config = work / "broker.conf"
    config.write_text(f"user root\nallow_anonymous true\nset_tcp_nodelay true\n"
                      f"max_queued_messages 0\nlistener {PORT} {NEAR}\n"
                      f"certfile {certificate}\nkeyfile {key}\n")
    with running(["mosquitto", "-c", config], log):
        wait_until(lambda: " running" in log.read_text(), "mosquitto")
        yield certificate


def connect(name: str, address: str, certificate: Path) -> Any:
    client = mqtt.Client(name)
    client.tls_set(str(certificate))
    client._connect_timeout = 120  # this version has no public setting, and a SYN can be lost
    client.connect(address, PORT, keepalive=1200)
    client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    client.loop_start()
    wait_until(client.is_connected, "the broker's welcome", 120)
    return client


def subscribe(certificate: Path) -> list[bytes]:
    """Gives the list that messages are added to. They do not cross the wire."""
    received: list[bytes] = []
    subscribed = threading.Event()
    client = connect("reader", NEAR, certificate)
    client.on_message = lambda _client, _data, message: received.append(message.payload)
    client.on_subscribe = lambda *_: subscribed.set()
    client.subscribe(TOPIC, qos=1)
    wait_until(subscribed.is_set, "the subscription")
    return received


def publish(payloads: list[bytes], certificate: Path) -> None:
    """One at a time, with no pause."""
    client = connect("1", FAR, certificate)
    for payload in payloads:
        client.publish(TOPIC, payload, qos=1).wait_for_publish()
        # In the 2 s to the next flush, TCP's timer would acknowledge the PUBACK. Do it now, and
        # then go back to delaying, so that nothing else is acknowledged sooner than it would be.
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path)
    parser.add_argument("loss", type=float)
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    os.environ["PATH"] += ":/usr/sbin:/sbin"

    payloads = encode_flushes(arguments.samples, arguments.work)
    wire = Wire(arguments.loss)
    with broker(arguments.work) as certificate:
        received = subscribe(certificate)
        publish(payloads, certificate)
        wait_until(lambda: received == payloads, "the subscriber to have every message")
        print(wire.ip_bytes)


if __name__ == "__main__":
    main()
