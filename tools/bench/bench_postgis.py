"""Fence events on San Francisco's taxis, and look-ups in New York's zones, against PostGIS.

The fences are examples/san-francisco.geojson and 200 random ones of 40 to 400 m across the city,
with no margin or delay. PostGIS cuts the straight ways between the same fixes with them, and draws
circles and corridors itself. Events agree if fence and type do and their times lie within a second.
The baseline tests each fix alone, and so misses the visits that lie between two.

Half the look-ups are spread over New York, and half lie within 2 m of a zone's corner.
"""
import csv
import json
import math
import random
import urllib.request
from itertools import pairwise
from pathlib import Path
from typing import Any

from postgis_peer import (Feature, PostGIS, details_of, kept_fixes, listed_events, postgis,
                          unmatched)
from report import ROOT, Result, Server, data, server

LOOK_UPS = 10000


def random_fence(number: int, dice: random.Random) -> Feature:
    lon, lat = dice.uniform(-122.46, -122.39), dice.uniform(37.74, 37.81)
    size_m = dice.uniform(20, 200)

    def towards(turns: float) -> list[float]:
        reach = size_m * dice.uniform(0.4, 1) / 111000
        return [round(lon + reach * math.cos(turns * math.tau) / 0.79, 7),
                round(lat + reach * math.sin(turns * math.tau), 7)]

    if number % 2:
        return {"type": "Feature", "properties": {"name": f"circle-{number}", "radius_m": size_m},
                "geometry": {"type": "Point", "coordinates": towards(0)}}
    ring = [towards(step / 9) for step in range(9)]
    return {"type": "Feature", "properties": {"name": f"area-{number}"},
            "geometry": {"type": "Polygon", "coordinates": [ring + ring[:1]]}}


def compare_events(work: Path, running: Server, peer: PostGIS) -> list[Result]:
    def rows(*arguments: str) -> list[dict[str, str]]:
        return list(csv.DictReader(running.caravan(*arguments).splitlines()))

    dice = random.Random(1)
    features = json.loads((ROOT / "examples/san-francisco.geojson").read_text())["features"]
    features += [random_fence(number, dice) for number in range(200)]
    (work / "fences.json").write_text(json.dumps(features))
    running.caravan("fence", "add", work / "fences.json", "--margin", "0m", "--exit-delay", "0s")
    peer.set_fences(features)
    drawn = {each["properties"]["name"] for each in features
             if each["geometry"]["type"] != "Polygon"}
    total, differ = {False: 0, True: 0}, {False: 0, True: 0}
    visits = visits_at_fixes = 0
    disputed = []
    for trace in sorted(data("fleet/sf-cabs").glob("*.txt")):
        running.enroll(trace.stem)
        running.caravan("import", trace.stem, trace)
        fixes = kept_fixes(running.caravan("export", trace.stem, "--format", "jsonl"))
        listed = rows("events", trace.stem, "--type", "fence_e*")
        ours, theirs = listed_events(listed), peer.events(fixes)
        for (name, _), times in theirs.items():
            total[name in drawn] += len(times)
        ours_alone = unmatched(ours, theirs)
        disputed += [details_of(row) for row in listed if
                     (details_of(row)["fence"], row["type"], float(row["time"])) in ours_alone]
        for name, _, _ in ours_alone + unmatched(theirs, ours):
            differ[name in drawn] += 1
        visits += sum(len(times) for (_, kind), times in ours.items() if kind == "fence_enter")
        inside = peer.fences_at([fix[1:] for fix in fixes])
        visits_at_fixes += len(inside[0]) + sum(len(now - old) for old, now in pairwise(inside))
    return [Result(f"polygons: of {total[False]} events, differ", differ[False], "events",
                   at_most=total[False] / 10000),
            Result(f"circles, corridors: of {total[True]} events, differ", differ[True], "events",
                   at_most=total[True] / 100),
            Result("those of ours, from PostGIS's edge", peer.farthest_from_edge_m(disputed),
                   "m at most", at_most=3),
            Result("visits found", visits, "visits", visits_at_fixes, "each fix alone", True)]


def corners(coordinates: list[Any]) -> list[list[float]]:
    if isinstance(coordinates[0], list):
        return [corner for part in coordinates for corner in corners(part)]
    return [coordinates]


def compare_zones(running: Server, peer: PostGIS) -> Result:
    def get(path: str) -> Any:
        request = urllib.request.Request(f"{running.url}/api/v1{path}",
                                         headers={"Authorization": f"Bearer {running.token}"})
        with direct.open(request) as answer:
            return json.load(answer)

    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    path = data("fleet/orders/nyc_taxi_zones.geojson")
    features = json.loads(path.read_text())["features"]
    running.caravan("fence", "add", path, "--name-property", "LocationID", "--zone")
    peer.set_fences(features, "LocationID")
    dice = random.Random(1)
    places = [(dice.uniform(40.5, 40.92), dice.uniform(-74.26, -73.7))
              for _ in range(LOOK_UPS // 2)]
    places += [(lat + dice.uniform(-1e-5, 1e-5), lon + dice.uniform(-1e-5, 1e-5)) for lon, lat in
               dice.sample(corners([each["geometry"]["coordinates"] for each in features]),
                           LOOK_UPS // 2)]
    differ = sum((get(f"/demand/price?lat={lat}&lon={lon}")["zone"] or "") not in (theirs or {""})
                 for (lat, lon), theirs in zip(places, peer.fences_at(places)))
    return Result(f"of {LOOK_UPS} zone look-ups, differ", differ, "look-ups", at_most=0)


def run(work: Path) -> list[Result]:
    data("fleet")
    with postgis() as peer, server(work / "data") as running:
        return compare_events(work, running, peer) + [compare_zones(running, peer)]
