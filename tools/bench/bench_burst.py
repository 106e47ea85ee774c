"""A rush hour at its worst: 250 vehicles, then 80 times as many at once, with every application.

Each newcomer brings five minutes of samples and sends them as fast as it may, so the offered load
is far above what the server can process. The newcomers send the records of 1,000 drives. The probes
drive on throughout.
"""
import time
from contextlib import ExitStack
from pathlib import Path

from fleet_load import SHARED_DRIVES, Fleet, add_fences, load, metrics, percentile, settings
from report import Result, peak_resident_bytes, server

NIGHT = 250
RUSH = 80 * NIGHT
PAST_S = 300
QUIET_S = 10


def run(work: Path) -> list[Result]:
    with server(work / "data", *settings(work, is_full=True)) as target, ExitStack() as stack:
        add_fences(target)
        traffic = stack.enter_context(load(target, NIGHT))
        quiet_s = time.time()
        time.sleep(QUIET_S)
        rush_s = time.time()
        rush = Fleet(stack, target, "rush", RUSH - NIGHT, "--seed", 3, "--past", f"{PAST_S}s",
                     "--duration", f"{PAST_S + 30}s", *SHARED_DRIVES)
        taken = rush.samples_taken()
        over_s = time.time()
        counts = metrics(target)
        lost = taken + traffic.lost_samples()
        quiet = traffic.probes.delays_ms(quiet_s, rush_s)
        pressed = traffic.probes.delays_ms(rush_s, over_s)
        peak_bytes = peak_resident_bytes(target.pid)
    return [Result("time to take it all", over_s - rush_s, "s"),
            Result("probes' delay, median", percentile(pressed, 50), "ms", percentile(quiet, 50),
                   "before"),
            Result("probes' delay, p99", percentile(pressed, 99), "ms", percentile(quiet, 99),
                   "before"),
            Result("records that had to come again",
                   100 * counts["ingest_records_throttled"] / counts["ingest_records_stored"], "%"),
            Result("memory a vehicle, at its peak", peak_bytes / RUSH / 1024, "KiB"),
            Result("samples lost or doubled", abs(lost), "", at_most=0)]
