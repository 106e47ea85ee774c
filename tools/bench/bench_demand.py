"""The forecast on New York's demand, and dispatch advice in the simulated city.

Errors are mean absolute errors after five weeks, as shares of that of "same as last week". The
baseline is the median of four weeks, scaled by the last known count over its own median. The small
zone is the same series thinned to a Poisson count of 10 on average. The city is
tests/rigs/dispatch_city.c, over three weeks, summed over three seeds.
"""
import csv
import os
import random
import subprocess
from pathlib import Path
from statistics import median

from report import BUILD, CARAVAN, Result, data

WEEK = 7 * 48


def backtest(what: str, path: Path, hours: int, at_most: float | None = None) -> Result:
    output = subprocess.run([CARAVAN, "forecast", "--backtest", path, "--horizon", f"{hours}h"],
                            env={**os.environ, "TZ": "UTC"}, check=True, text=True,
                            capture_output=True).stdout
    rows = list(csv.DictReader(output.splitlines()))
    actual = [float(row["actual"]) for row in rows]
    scored = range(5 * WEEK, len(rows))

    def usual(slot: int) -> float:
        return median(actual[slot - weeks * WEEK] for weeks in range(1, 5))

    def share(predicted: list[float]) -> float:
        return (sum(abs(actual[slot] - guess) for slot, guess in zip(scored, predicted))
                / sum(abs(actual[slot] - actual[slot - WEEK]) for slot in scored))

    plain = [usual(slot) * (actual[slot - 2 * hours] + 1) / (usual(slot - 2 * hours) + 1)
             for slot in scored]
    return Result(f"{what}, {hours} h ahead",
                  share([float(rows[slot]["predicted"]) for slot in scored]),
                  "of last week's error", share(plain), "scaled median", at_most=at_most)


def thin(source: Path, path: Path, mean: float) -> Path:
    rows = list(csv.reader(source.read_text().splitlines()))[1:]
    scale, dice = mean * len(rows) / sum(float(count) for _, count in rows), random.Random(1)

    def poisson(rest: float) -> int:
        count = 0
        while (rest := rest - dice.expovariate(1)) > 0:
            count += 1
        return count

    path.write_text("time,count\n" + "".join(
        f"{time},{poisson(float(count) * scale)}\n" for time, count in rows))
    return path


def city(policy: str, taxis: int) -> tuple[float, float]:
    """The percentage of orders served, and the empty kilometres for each."""
    rig = BUILD / "tests/rigs/dispatch_city"
    runs = [subprocess.run([rig, policy, str(taxis), "21", str(seed)],
                           check=True, stdout=subprocess.PIPE).stdout.split() for seed in (1, 2, 3)]
    orders, served, empty_km = (sum(map(float, column)) for column in zip(*runs))
    return 100 * served / orders, empty_km / served


def run(work: Path) -> list[Result]:
    results = []
    for taxis in (30, 60):
        advice, wait, centre = (city(policy, taxis) for policy in ("advice", "wait", "centre"))
        results += [
            Result(f"{taxis} taxis: served", advice[0], "%", wait[0], "waiting", True, 1.01),
            Result(f"{taxis} taxis: served", advice[0], "%", centre[0], "the centre", True),
            Result(f"{taxis} taxis: driven empty", advice[1], "km an order", wait[1], "waiting")]
    new_york = data("fleet/orders/nyc_demand_30min.csv")
    return results + [backtest("New York", new_york, 1, at_most=0.42),
                      backtest("New York", new_york, 24),
                      backtest("a small zone", thin(new_york, work / "small.csv", 10), 1)]
