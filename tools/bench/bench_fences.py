"""What 10,000 fences cost for a position, against 100.

Fences lie at random in a square region: half are circles, 49% are polygons of 12 points, both of 30
to 150 m radius, and 1% are corridors of 3 km by 60 m. Each has a speed limit and a dwell time.
"The application" is fence_cost.c: its step alone, on 500 simulated vehicles spread over the region.
"The server" is the whole process's CPU while 50 simulated vehicles in the region's middle each
deliver 20 minutes as fast as they can, with the events stored. Each is the best of several runs.
"""
import json
import math
import random
import subprocess
from pathlib import Path

from report import BUILD, Result, cpu_seconds, server

VEHICLES, SECONDS = 50, 1200


def point(east_m: float, north_m: float) -> list[float]:
    """From the simulated city's centre."""
    return [-98 + east_m / 86626, 39 + north_m / 111015]


def feature(number: int, dice: random.Random, region_m: float) -> dict[str, object]:
    east, north = (dice.uniform(-region_m / 2, region_m / 2) for _ in range(2))
    radius_m, angle = dice.uniform(30, 150), dice.uniform(0, math.tau)

    def towards(angle: float, distance_m: float) -> list[float]:
        return point(east + distance_m * math.cos(angle), north + distance_m * math.sin(angle))

    shape: dict[str, object]
    if number % 100 == 1:
        shape = {"type": "LineString", "coordinates": [
            towards(angle + dice.uniform(-0.1, 0.1), step * 300) for step in range(11)]}
    elif number % 2:
        shape = {"type": "Polygon", "coordinates": [[
            towards(step * math.tau / 12, radius_m * dice.uniform(0.7, 1)) for step in range(12)]]}
    else:
        shape = {"type": "Point", "coordinates": point(east, north)}
    return {"type": "Feature", "geometry": shape, "properties": {
        "name": number, "radius_m": radius_m, "width_m": 60, "speed_limit_kmh": 60, "dwell_s": 120}}


def write_fences(work: Path, count: int, region_km: int) -> Path:
    dice = random.Random(1)
    path = work / f"{count}-in-{region_km}.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": [
        feature(number, dice, region_km * 1000) for number in range(count)]}))
    return path


def application_ns(fences: Path, region_km: int) -> float:
    return float(subprocess.run([BUILD / "tools/bench/fence_cost", fences, str(region_km)],
                                check=True, stdout=subprocess.PIPE).stdout.split()[0])


def server_ns(fences: Path, attempt: int) -> float:
    with server(fences.with_suffix(f".{attempt}")) as running:
        running.caravan("fence", "add", fences)
        before_s = cpu_seconds(running.pid)
        running.caravan("sim", "--vehicles", str(VEHICLES), "--duration", f"{SECONDS}s",
                        "--speed", "max")
        running.caravan("report")  # waits until all is processed and saved
        return (cpu_seconds(running.pid) - before_s) * 1e9 / VEHICLES / SECONDS


def run(work: Path) -> list[Result]:
    results = []
    for region_km in (100, 30):
        few, many = (write_fences(work, count, region_km) for count in (100, 10000))
        where = f"10,000 fences in {region_km} by {region_km} km"
        results += [
            Result(f"{where}: the server", min(server_ns(many, n) for n in range(2)),
                   "ns a position", min(server_ns(few, n) for n in range(2)), "100 fences",
                   min_ratio=0.5),
            Result(f"{where}: the application", application_ns(many, region_km), "ns a position",
                   application_ns(few, region_km), "100 fences", min_ratio=0.5)]
    return results
