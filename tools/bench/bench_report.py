"""A month's report for 1,000 vehicles from running totals, against recomputing it from samples.

One vehicle drives 8 hours on each of 30 days, and its six signals are imported into a real server
and compacted. Its running totals are copied to 999 more vehicles, so the report reads and sums the
whole fleet's. The peer is `caravan recompute` of that one vehicle, times 1,000: vehicles are
recomputed one by one. Both are the server's CPU time, the least of three runs. Fewer samples make
the peer cheaper and leave the report as it is, so it is measured at two rates.
"""
import csv
import math
import sqlite3
import subprocess
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from bench_archive import archiving
from report import CARAVAN, Result, Server, cpu_seconds, server

VEHICLES, DAYS, HOURS = 1000, 30, 8
JUNE = 1_748_736_000
REPORT = ("report", "--period", "month", "--zone", "Europe/Berlin")


def write_month(path: Path, period_s: int) -> None:
    way_km = 0.0
    with path.open("w") as file:
        file.write("time,lat,lon,speed,rpm,fuel_rate,fuel_level\n")
        for day in range(DAYS):
            for second in range(0, HOURS * 3600, period_s):
                speed = max(0, round(35 + 30 * math.sin(second / 40) + 25 * math.sin(second / 500)))
                way_km += speed * period_s / 3600
                lat, lon = 48 + math.sin(way_km / 20) * 0.18, 11 + math.cos(way_km / 20) * 0.269
                file.write(f"{JUNE + day * 86400 + second},{lat:.6f},{lon:.6f},{speed},"
                           f"{800 + 25 * speed},{0.8 + speed / 15:.1f},{90 - second / 900:.1f}\n")


def least_cpu_s(running: Server, job: Callable[[], object]) -> float:
    costs = []
    for _ in range(3):
        before = cpu_seconds(running.pid)
        job()
        costs.append(cpu_seconds(running.pid) - before)
    return min(costs)


def distances(running: Server, *names: str) -> list[str]:
    rows = csv.DictReader(running.caravan(*REPORT, *names).splitlines())
    return [row["distance_km"] for row in rows]


def measure_rate(work: Path, period_s: int) -> Result:
    folder, month, fleet = work / f"data-{period_s}", work / "month.csv", work / "fleet.csv"
    write_month(month, period_s)
    fleet.write_text("name\n" + "".join(f"van-{number}\n" for number in range(1, VEHICLES)))
    with archiving(folder) as running:
        running.enroll("van-0")
        subprocess.run([CARAVAN, "import", "van-0", month], env=running.environment, check=True,
                       capture_output=True)
        [distance] = distances(running, "van-0")
    with closing(sqlite3.connect(folder / "history.db")) as store, store:
        [(first,)] = store.execute("SELECT DISTINCT vehicle FROM totals")
        for copy in range(1, VEHICLES):
            store.execute("INSERT INTO totals SELECT ?, bucket_us, driver, slice_us, sums"
                          " FROM totals WHERE vehicle = ?", (first + copy, first))
    with server(folder) as running:
        running.caravan("enroll", "--csv", fleet, "--out", work / f"configs-{period_s}")
        recompute_s = least_cpu_s(running, lambda: (running.caravan("recompute", "van-0"),
                                                    distances(running, "van-0")))
        report_s = least_cpu_s(running, lambda: distances(running))
        if distances(running) != [distance] * VEHICLES:
            raise RuntimeError("the report and the recomputed month disagree")
    return Result(f"a month of {VEHICLES} vehicles, sampled each {period_s} s", report_s, "s",
                  VEHICLES * recompute_s, "recomputing", min_ratio=100)


def run(work: Path) -> list[Result]:
    return [measure_rate(work, period_s) for period_s in (1, 10)]
