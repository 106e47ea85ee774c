"""A UDP relay that behaves like a bad mobile network, and counts what crosses it.

    with Relay(("127.0.0.1", server_port), Faults(loss=0.2, port_change_s=3)) as relay:
        ...                             # point the agent at relay.url
        relay.faults = Faults(loss=1)   # an outage, from now on
        print(relay.up.ip_bytes, relay.down.ip_bytes)

Each client gets a socket of its own towards the server, as behind a NAT. A port change closes that
socket, so replies to the old port are lost. Faults are drawn from a seed, one sequence for each
direction. As a program it relays until Ctrl-C, and then prints its counts.
"""
import argparse
import heapq
import itertools
import random
import selectors
import signal
import socket
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

Address = tuple[Any, ...]
# Is told whether a datagram goes up to the server, and its bytes. False drops it.
Filter = Callable[[bool, bytes], bool]

HEADER_BYTES = {socket.AF_INET: 28, socket.AF_INET6: 48}
BUFFER_BYTES = 4 << 20
POLL_S = 0.05


@dataclass(frozen=True)
class Faults:
    """Shares are from 0 to 1, and hold in each direction."""
    loss: float = 0
    duplication: float = 0
    reordering: float = 0   # the share that is held back, by up to reorder_s
    reorder_s: float = 0.1
    delay_s: float = 0
    port_change_s: float = 0   # 0 is never


@dataclass
class Traffic:
    """What was offered in one direction, before any fault: what the sender pays for."""
    datagrams: int = 0
    ip_bytes: int = 0
    largest: int = 0   # UDP payload
    dropped: int = 0
    duplicated: int = 0
    reordered: int = 0


def _open_socket(host: str) -> socket.socket:
    opened = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM)
    opened.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, BUFFER_BYTES)
    opened.setblocking(False)
    return opened


class Relay:
    """Runs on a thread of its own. `faults`, `allow` and `server` may be set at any time."""

    def __init__(self, server: Address, faults: Faults = Faults(), seed: int = 1,
                 listen: Address = ("127.0.0.1", 0)) -> None:
        self.server = server
        self.faults = faults
        self.allow: Filter = lambda is_up, data: True
        self.up, self.down = Traffic(), Traffic()
        self.port_changes = 0
        self._random = {True: random.Random(2 * seed), False: random.Random(2 * seed + 1)}
        self._front = _open_socket(listen[0])
        self._front.bind(listen)
        self.host: str = listen[0]
        self.port: int = self._front.getsockname()[1]
        self._backs: dict[Address, socket.socket] = {}
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._front, selectors.EVENT_READ)
        self._held: list[tuple[float, int, bool, Address, bytes]] = []
        self._order = itertools.count()
        self._ports_since = time.monotonic()
        self._stopping = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def url(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"coaps://{host}:{self.port}"

    def close(self) -> None:
        self._stopping = True
        self._thread.join()
        for opened in (self._front, *self._backs.values()):
            opened.close()
        self._selector.close()

    def __enter__(self) -> "Relay":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self) -> None:
        while not self._stopping:
            wait_s = self._held[0][0] - time.monotonic() if self._held else POLL_S
            for key, _ in self._selector.select(min(wait_s, POLL_S)):
                self._read(key.data)
            now = time.monotonic()
            if 0 < self.faults.port_change_s <= now - self._ports_since:
                self._change_ports(now)
            while self._held and self._held[0][0] <= now:
                self._send(*heapq.heappop(self._held)[2:])

    def _read(self, client: Address | None) -> None:
        """From the server's side of `client`, or else from any client."""
        source = self._backs[client] if client else self._front
        for _ in range(64):
            try:
                data, sender = source.recvfrom(65536)
            except BlockingIOError:
                return
            self._take(client is None, client or sender, data)

    def _take(self, is_up: bool, client: Address, data: bytes) -> None:
        traffic, draw, faults = self.up if is_up else self.down, self._random[is_up], self.faults
        traffic.datagrams += 1
        traffic.ip_bytes += len(data) + HEADER_BYTES[self._front.family]
        traffic.largest = max(traffic.largest, len(data))
        if not self.allow(is_up, data) or draw.random() < faults.loss:
            traffic.dropped += 1
            return
        is_doubled = draw.random() < faults.duplication
        traffic.duplicated += is_doubled
        for _ in range(1 + is_doubled):
            due = time.monotonic() + faults.delay_s
            if draw.random() < faults.reordering:
                traffic.reordered += 1
                due += draw.random() * faults.reorder_s
            heapq.heappush(self._held, (due, next(self._order), is_up, client, data))

    def _send(self, is_up: bool, client: Address, data: bytes) -> None:
        if is_up and client not in self._backs:
            self._open_back(client)
        try:
            if is_up:
                self._backs[client].sendto(data, self.server)
            else:
                self._front.sendto(data, client)
        except BlockingIOError:
            (self.up if is_up else self.down).dropped += 1

    def _open_back(self, client: Address) -> None:
        self._backs[client] = _open_socket(self.server[0])
        self._backs[client].bind((self.server[0], 0))
        self._selector.register(self._backs[client], selectors.EVENT_READ, client)

    def _change_ports(self, now: float) -> None:
        self._ports_since = now
        for client, old in list(self._backs.items()):
            self._open_back(client)   # first, so that it cannot get the same port
            self._selector.unregister(old)
            old.close()
            self.port_changes += 1


def main() -> None:
    parser = argparse.ArgumentParser(description="Relays UDP on loopback, with faults.")
    parser.add_argument("listen_port", type=int)
    parser.add_argument("server_port", type=int)
    parser.add_argument("--host", choices=["127.0.0.1", "::1"], default="127.0.0.1")
    parser.add_argument("--seed", type=int, default=1)
    for fault in fields(Faults):
        parser.add_argument("--" + fault.name.replace("_", "-"), type=float, default=fault.default)
    options = parser.parse_args()
    faults = Faults(**{fault.name: getattr(options, fault.name) for fault in fields(Faults)})
    endings = {signal.SIGINT, signal.SIGTERM}
    signal.pthread_sigmask(signal.SIG_BLOCK, endings)
    with Relay((options.host, options.server_port), faults, options.seed,
               (options.host, options.listen_port)) as relay:
        signal.sigwait(endings)
    print(f"up: {relay.up}\ndown: {relay.down}\nport changes: {relay.port_changes}")


if __name__ == "__main__":
    main()
