"""100,000 vehicles against 10,000: core, a packet every 3 s, the simulator on the same cores.

In both, the vehicles send the records of 1,000 drives, and the settings are those that
docs/scale.md advises for such a fleet. Memory is the whole process's peak, for each vehicle.
"""
import os
import time
from pathlib import Path
from unittest.mock import patch

from fleet_load import ENOUGH, SHARED_DRIVES, Cycles, Stretch, load, settings, watch
from report import Result, peak_resident_bytes, server

FLUSH_S = 3
VEHICLES = 100_000
CYCLES = Cycles(checkpoint_s=120, compaction_s=360)
HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=67108864"}


def measure(work: Path, vehicles: int) -> tuple[Stretch, int, int]:
    with server(work / f"data-{vehicles}", *settings(work, False, CYCLES)) as target:
        began_s = time.monotonic()
        with load(target, vehicles, FLUSH_S, *SHARED_DRIVES) as traffic:
            time.sleep(began_s + CYCLES.warm_up_s - time.monotonic())
            stretch = watch(target, vehicles, FLUSH_S, CYCLES)
            return stretch, peak_resident_bytes(target.pid), traffic.lost_samples()


@patch.dict(os.environ, HUGE_PAGES)
def run(work: Path) -> list[Result]:
    many, peak_bytes, lost = measure(work, VEHICLES)
    few = measure(work, 10_000)[0].kept_up()
    return [*(Result(f"done, of the {kind} due", 100 * many.shares_done[kind], "%",
                     at_least=100 * ENOUGH)
              for kind in ("packets", "samples", "checkpoints", "compaction")),
            Result("CPU a packet", many.cpu_us_a_packet, "us", few.cpu_us_a_packet, "at 10,000",
                   min_ratio=round(1 / 1.3, 2)),
            Result("memory a vehicle", peak_bytes / VEHICLES / 1024, "KiB", at_most=24),
            Result("samples lost or doubled", abs(lost), "", at_most=0)]
