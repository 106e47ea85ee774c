"""PostGIS as an independent judge of fence events and zone look-ups."""
import bisect
import csv
import json
import os
import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from report import wait_until

Feature = dict[str, Any]
Fix = tuple[float, float, float]  # time, latitude, longitude
Events = dict[tuple[str, str], list[float]]  # sorted times, by fence and type

MAX_GAP_S = 600
TOLERANCE_S = 1

# Each span of time that the track spends in a fence. Over a silence it stays where it was.
SPANS = f"""
WITH leg AS (
  SELECT time AS start, lead(time) OVER by_time - time AS took, at,
         ST_MakeLine(at, lead(at) OVER by_time) AS way
  FROM point WINDOW by_time AS (ORDER BY time)),
moving AS (SELECT * FROM leg WHERE took <= {MAX_GAP_S} AND ST_Length(way) > 0)
SELECT name, start + took * ST_LineLocatePoint(way, ST_StartPoint(geom)),
             start + took * ST_LineLocatePoint(way, ST_EndPoint(geom))
FROM moving JOIN fence ON ST_Intersects(area, way), ST_Dump(ST_Intersection(way, area))
WHERE ST_Dimension(geom) = 1
UNION ALL
SELECT name, start, start + coalesce(took, 0) FROM leg JOIN fence ON ST_Contains(area, at)
WHERE took IS NULL OR took > {MAX_GAP_S} OR ST_Length(way) = 0"""


class PostGIS:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def query(self, script: str) -> list[list[str]]:
        done = subprocess.run(
            ["psql", "-XqtA", "--csv", "-v", "ON_ERROR_STOP=1", "-h", self.folder, "-p", "5432",
             "-U", "peer", "postgres"], input=script, check=True, text=True, stdout=subprocess.PIPE)
        return list(csv.reader(done.stdout.splitlines()))

    def set_fences(self, features: Iterable[Feature], name: str = "name") -> None:
        rows = []
        for feature in features:
            given = feature["properties"]
            area = f"ST_GeomFromGeoJSON('{json.dumps(feature['geometry'])}')"
            if reach_m := given.get("radius_m") or given.get("width_m", 0) / 2:
                area = f"ST_Buffer({area}::geography, {reach_m}, 'quad_segs=64')::geometry"
            rows.append(f"('{given[name]}', {area})")
        self.query(f"TRUNCATE fence; INSERT INTO fence VALUES {','.join(rows)}; ANALYZE fence")

    def on_points(self, fixes: Sequence[Fix], script: str) -> list[list[str]]:
        rows = "".join(f"{time}\tSRID=4326;POINT({lon} {lat})\n" for time, lat, lon in fixes)
        return self.query(f"TRUNCATE point; COPY point FROM STDIN;\n{rows}\\.\n{script}")

    def fences_at(self, places: Sequence[tuple[float, float]]) -> list[set[str]]:
        found: list[set[str]] = [set() for _ in places]
        for number, name in self.on_points(
                [(number, *place) for number, place in enumerate(places)],
                "SELECT time, name FROM point JOIN fence ON ST_Contains(area, at)"):
            found[int(number)].add(name)
        return found

    def farthest_from_edge_m(self, crossings: Sequence[dict[str, str]]) -> float:
        """Each is an event's details."""
        rows = ",".join("('{fence}', {lon}, {lat})".format(**each) for each in crossings)
        return float(self.query(
            "SELECT max(ST_Distance(ST_Point(lon, lat, 4326)::geography,"
            "  ST_Boundary(area)::geography, false))"
            f"FROM (VALUES {rows}) AS crossing(name, lon, lat) JOIN fence USING (name)")[0][0])

    def events(self, fixes: Sequence[Fix]) -> Events:
        """Of one vehicle that goes straight from fix to fix."""
        stays: dict[str, list[list[float]]] = defaultdict(list)
        for name, start, end in sorted((name, min(map(float, span)), max(map(float, span)))
                                       for name, *span in self.on_points(fixes, SPANS)):
            if stays[name] and start - stays[name][-1][1] < 1e-4:
                stays[name][-1][1] = end
            else:
                stays[name].append([start, end])
        events: Events = {}
        for name, spans in stays.items():
            events[name, "fence_enter"] = [start for start, _ in spans]
            events[name, "fence_exit"] = [end for _, end in spans if end < fixes[-1][0]]
        return events


@contextmanager
def postgis() -> Iterator[PostGIS]:
    """A new database that listens only on a socket in its own folder."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        subprocess.run([programs / "initdb", "--no-sync", "--auth=trust", "--username=peer",
                        "--locale=C", "data"], cwd=folder, user=user, check=True,
                       stdout=subprocess.DEVNULL)
        child = subprocess.Popen([programs / "postgres", "-D", "data", "-h", "", "-k", folder,
                                  "-p", "5432", "-F", "--jit=off"],
                                 cwd=folder, user=user, stderr=subprocess.DEVNULL)
        try:
            wait_until(lambda: subprocess.call([programs / "pg_isready", "-qh", folder,
                                                "-p", "5432", "-U", "peer"]) == 0, "PostgreSQL", 60)
            peer = PostGIS(Path(folder))
            peer.query("CREATE EXTENSION postgis; CREATE TABLE point(time float8, at geometry);"
                       "CREATE TABLE fence(name text, area geometry);"
                       "CREATE INDEX ON fence USING gist(area)")
            yield peer
        finally:
            child.terminate()
            child.wait()


def kept_fixes(exported: str) -> list[Fix]:
    """From `caravan export --format jsonl`, without the jumps that applications never see."""
    values: dict[float, dict[str, float]] = defaultdict(dict)
    for row in map(json.loads, exported.splitlines()):
        if row["quality"] == "measured" or row.get("flaw") == "drift":
            values[row["time"]][row["signal"]] = row["value"]
    return [(time, at["lat"], at["lon"]) for time, at in sorted(values.items())
            if "lat" in at and "lon" in at]


def details_of(event: dict[str, str]) -> dict[str, str]:
    return dict(field.split("=") for field in event["details"].split())


def listed_events(listed: Iterable[dict[str, str]]) -> Events:
    """From the rows of `caravan events`."""
    events: Events = defaultdict(list)
    for row in listed:
        events[details_of(row)["fence"], row["type"]].append(float(row["time"]))
    return events


def unmatched(events: Events, others: Events) -> list[tuple[str, str, float]]:
    """The events that have no partner of their own among the others."""
    alone = []
    for key, times in events.items():
        partners, at = others.get(key, []), 0
        for time in times:
            at = bisect.bisect_left(partners, time - TOLERANCE_S, at)
            if at < len(partners) and partners[at] <= time + TOLERANCE_S:
                at += 1
            else:
                alone.append((*key, time))
    return alone
