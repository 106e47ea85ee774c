"""30,000 vehicles with every application and 1,000 fences for ten minutes, and then a kill -9.

The delay is from a probe's sending to its subscriber. After the kill, the times count from the new
process's start: until it has stored a record, and until every vehicle is connected again. Lost is
what the vehicles took in the whole run, less what their stored totals say.
"""
import os
import signal
import time
from pathlib import Path

from fleet_load import (CYCLES, add_fences, await_connections, load, metrics, percentile,
                        settings, watch)
from report import Result, peak_resident_bytes, server, wait_until

VEHICLES = 30_000
FLUSH_S = 2
SOAK_S = 600
WATCHED = (SOAK_S - CYCLES.warm_up_s) // CYCLES.compaction_s  # for CPU: the last whole cycles


def run(work: Path) -> list[Result]:
    options = settings(work, is_full=True)
    with server(work / "data", *options) as first:
        add_fences(first)
        with load(first, VEHICLES, FLUSH_S) as traffic:
            from_s = time.time()
            time.sleep(SOAK_S - WATCHED * CYCLES.compaction_s)
            soak = watch(first, VEHICLES, FLUSH_S, count=WATCHED).kept_up()
            peak_bytes = peak_resident_bytes(first.pid)
            delays = traffic.probes.delays_ms(from_s, soak.to_s - FLUSH_S)
            os.kill(first.pid, signal.SIGKILL)
            os.waitpid(first.pid, 0)
            began_s = time.monotonic()
            with server(first.folder, *options, like=first) as second:
                wait_until(lambda: metrics(second)["ingest_records_stored"], "a stored record", 600)
                stored_s = time.monotonic() - began_s
                await_connections(second, VEHICLES)
                back_s = time.monotonic() - began_s
                lost = traffic.lost_samples()
    return [Result("CPU a packet", soak.cpu_us_a_packet, "us"),
            Result("memory a vehicle", peak_bytes / VEHICLES / 1024, "KiB"),
            Result("delay, median", percentile(delays, 50), "ms"),
            Result("delay, p99", percentile(delays, 99), "ms", at_most=100),
            Result("storing again after a kill", stored_s, "s", at_most=10),
            Result("all connected again", back_s, "s", at_most=60),
            Result("samples lost or doubled", abs(lost), "", at_most=0)]
