"""A large fleet against 10,000: core, a packet every 3 s, the simulator on the same cores.

The fleet is as large as the cores allow, and at most 100,000. In both, the vehicles send the
records of 1,000 drives. Memory is the whole process's peak, for each vehicle.
"""
import os
import time
from pathlib import Path

from fleet_load import CYCLE_S, SHARED_DRIVES, WARM_UP_S, Stretch, load, settings, watch
from report import Result, peak_resident_bytes, server

FLUSH_S = 3
WANTED = 100_000
VEHICLES = min(WANTED, 30_000 * len(os.sched_getaffinity(0)))


def measure(work: Path, vehicles: int) -> tuple[Stretch, int, int]:
    with server(work / f"data-{vehicles}", *settings(work, is_full=False)) as target:
        with load(target, vehicles, FLUSH_S, *SHARED_DRIVES) as traffic:
            time.sleep(WARM_UP_S)
            stretch = watch(target, vehicles, FLUSH_S, CYCLE_S)
            return stretch, peak_resident_bytes(target.pid), traffic.lost_samples()


def run(work: Path) -> list[Result]:
    many, peak_bytes, lost = measure(work, VEHICLES)
    few, _, _ = measure(work, 10_000)
    return [Result("vehicles", VEHICLES, "", at_least=WANTED),
            Result("CPU a packet", many.cpu_us_a_packet, "us", few.cpu_us_a_packet, "at 10,000",
                   min_ratio=round(1 / 1.3, 2)),
            Result("memory a vehicle", peak_bytes / VEHICLES / 1024, "KiB", at_most=24),
            Result("samples lost or doubled", abs(lost), "", at_most=0)]
