"""The server's CPU for each packet at 10,000 vehicles, against mosquitto's for each message.

Core is all up to the repaired stream, hot state and archive; full adds every application and 1,000
fences. Each is watched over one whole cycle of compaction and two of checkpoints, after a
warm-up. The peer relays messages of the same size and rate, over as many connections.
"""
import time
from pathlib import Path

from fleet_load import CYCLES, Stretch, add_fences, load, settings, watch
from mqtt_fleet import cpu_us_a_message
from report import Result, server

VEHICLES = 10_000
FLUSH_S = 2
PEER_S = 30


def measure(work: Path, is_full: bool) -> Stretch:
    with server(work / f"data-{is_full}", *settings(work, is_full)) as target:
        if is_full:
            add_fences(target)
        with load(target, VEHICLES):
            time.sleep(CYCLES.warm_up_s)
            return watch(target, VEHICLES, FLUSH_S).kept_up()


def run(work: Path) -> list[Result]:
    core, full = measure(work, False), measure(work, True)
    peer_us = cpu_us_a_message(work, VEHICLES, round(core.payload_bytes), FLUSH_S * 1000, PEER_S)
    return [Result(f"CPU a packet, {name}", ours.cpu_us_a_packet, "us", peer_us, "mosquitto",
                   min_ratio=round(1 / share, 2))
            for name, ours, share in [("core", core, 0.7), ("full", full, 1.2)]]
