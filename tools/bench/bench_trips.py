"""Trips' distances from a real server, against the plain sum of the steps between fixes.

enviroCar: each track is imported into a vehicle of its own, and the sum of `caravan trips` is
compared with the length that enviroCar gives. Then again in four pieces in shuffled order, with
the trips read after each so that the late path has results to correct. Then with position alone.

Parked: a day of made-up fixes. Each axis wanders as a Gauss-Markov process with the stated spread
and memory, and the receiver may report a speed of a few knots. The figure is `caravan report`'s
distance, which also counts what is too short for a trip, for the worst of several seeds.
"""
import csv
import math
import random
import subprocess
from dataclasses import dataclass
from pathlib import Path
from statistics import median, quantiles

from report import CARAVAN, Result, Server, data, server

METRES_PER_DEGREE, PIECES, SEEDS = 111_195, 4, 3

Row = dict[str, str]


def read_rows(text: str) -> list[Row]:
    return list(csv.DictReader(text.splitlines()))


def load(running: Server, name: str, rows: list[Row], work: Path) -> None:
    path = work / f"piece-{random.getrandbits(64):x}.csv"
    with path.open("w") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    subprocess.run([CARAVAN, "import", name, path], env=running.environment, check=True,
                   capture_output=True)


def plain_km(rows: list[Row]) -> float:
    fixes = [(float(row["lat"]), float(row["lon"])) for row in rows]
    return sum(math.hypot(b[0] - a[0], (b[1] - a[1]) * math.cos(math.radians(a[0])))
               for a, b in zip(fixes, fixes[1:])) * METRES_PER_DEGREE / 1000


def trips_km(running: Server, name: str, rows: list[Row], pieces: int, work: Path) -> float:
    running.enroll(name)
    order = random.Random(name).sample(range(pieces), pieces)
    for piece in order[::-1] if order == sorted(order) else order:
        start, end = piece * len(rows) // pieces, (piece + 1) * len(rows) // pieces
        load(running, name, rows[start:end], work)
        trips = read_rows(running.caravan("trips", name))
    return sum(float(trip["distance_km"]) for trip in trips)


def errors_pct(kms: list[float], index: list[Row]) -> list[float]:
    return [100 * abs(km / float(track["length_km"]) - 1) for km, track in zip(kms, index)]


def measure_envirocar(running: Server, work: Path) -> list[Result]:
    index = read_rows(data("drives/envirocar/index.csv").read_text())
    tracks = [read_rows(data(f"drives/envirocar/{track['track']}.csv").read_text())
              for track in index]
    fixes = [[{name: row[name] for name in ("time", "lat", "lon")} for row in rows]
             for rows in tracks]
    plain = errors_pct([plain_km(rows) for rows in tracks], index)
    results = []
    for title, sent, pieces in (("whole", tracks, 1), ("shuffled", tracks, PIECES),
                                ("position", fixes, 1)):
        kms = [trips_km(running, f"{title}-{number}", rows, pieces, work)
               for number, rows in enumerate(sent)]
        ours = errors_pct(kms, index)
        results += [Result(f"enviroCar, {title}: median error", median(ours), "%", median(plain),
                           "sum of steps", at_most=2),
                    Result(f"enviroCar, {title}: 90th percentile", quantiles(ours, n=10)[-1], "%",
                           quantiles(plain, n=10)[-1], "sum of steps")]
    return results


@dataclass(frozen=True)
class Wander:
    period_s: int
    spread_m: float
    memory_s: float
    has_speed: bool = False

    def day(self, seed: int) -> list[Row]:
        dice = random.Random(seed)
        kept = math.exp(-self.period_s / self.memory_s) if self.memory_s else 0
        north = east = 0.0
        rows = []
        for second in range(0, 86400, self.period_s):
            north, east = (kept * at + math.sqrt(1 - kept**2) * dice.gauss(0, self.spread_m)
                           for at in (north, east))
            rows.append({"time": str(1_750_000_000 + second),
                         "lat": f"{60 + north / METRES_PER_DEGREE:.7f}",
                         "lon": f"{10 + 2 * east / METRES_PER_DEGREE:.7f}"})
            if self.has_speed:
                rows[-1]["gnss_speed"] = f"{abs(dice.gauss(0, 5)):.1f}"
        return rows


WANDERS = [Wander(1, 5, 120, True), Wander(1, 15, 60, True), Wander(1, 15, 0), Wander(10, 30, 300),
           Wander(10, 30, 0, True), Wander(60, 30, 0)]


def measure_parked(running: Server, number: int, wander: Wander, work: Path) -> Result:
    ours, plain = [], []
    for seed in range(SEEDS):
        name, rows = f"parked-{number}-{seed}", wander.day(seed)
        running.enroll(name)
        load(running, name, rows, work)
        totals = read_rows(running.caravan("report", name, "--period", "all"))
        ours.append(1000 * sum(float(row["distance_km"]) for row in totals))
        plain.append(1000 * plain_km(rows))
    title = f"parked: {wander.spread_m} m, memory {wander.memory_s} s, each {wander.period_s} s"
    return Result(title + ", with speed" * wander.has_speed, max(ours), "m", max(plain),
                  "sum of steps", at_most=50)


def run(work: Path) -> list[Result]:
    with server(work / "data") as running:
        return measure_envirocar(running, work) + [
            measure_parked(running, number, wander, work) for number, wander in enumerate(WANDERS)]
