"""Queries and fences."""
import json
import math

from .api import SQUARE, TIME
from .trial import names, refuse_if, trial, unit_trial


def add_query(rig, expression="speed > 1", **members):
    rig.queries = getattr(rig, "queries", 0) + 1
    rig.post("/queries", {"name": f"q{rig.queries}", "expression": expression} | members)


def check_room_on_board(rig):
    why = rig.get(f"/queries/q{rig.queries}/places")["places"][0]["why"]
    refuse_if("has room" in why, why)


def ring(count):
    return {"type": "Polygon", "coordinates": [[
        [round(math.cos(angle), 6), round(math.sin(angle), 6)]
        for angle in (2 * math.pi * index / count for index in range(count))]]}


def add_fences(rig, fences, geometry=SQUARE, **properties):
    rig.post("/fences", [{"type": "Feature", "geometry": geometry,
                          "properties": {"name": name, **properties}} for name in fences])


def add_points(rig, first, end):
    """In pairs of circles, which a short text gives, and a ring for the rest."""
    pairs, rest = divmod(end - first - 3, 2 * 64)
    centres = {"type": "MultiPoint", "coordinates": [[1, 1], [2, 2]]}
    rig.post("/fences", [
        {"type": "Feature", "geometry": centres if index else ring(rest + 3),
         "properties": {"name": f"f{first + index}", "radius_m": 99}}
        for index in range(pairs + 1)])


@trial("An expression", "at most 2000 bytes")
def _(rig, n):
    add_query(rig, "speed > 1".ljust(n))


@trial("Its levels", "nests at most")
def _(rig, n):
    add_query(rig, "(" * (n - 1) + "on" + ")" * (n - 1))


@trial("Its numbers and operations", "numbers and operations")
def _(rig, n):
    add_query(rig, "x+" * (n - 1) + "x>x")


@trial("Its signals", "at most 16 signals")
def _(rig, n):
    add_query(rig, "+".join(names(n)) + ">1")


@trial("Its windows", "at most 8 windows")
def _(rig, n):
    add_query(rig, "+".join(names(n, "avg(x,1{}s)")) + ">1")


@trial("Its fences", "at most 8 fences")
def _(rig, n):
    add_fences(rig, names(n))
    add_query(rig, " or ".join(names(n, "inside('n{}')")))


@trial("A signal's name in it", "1 to 100 bytes")
def _(rig, n):
    add_query(rig, "s" * n + ">1")


@trial("A window, hold time, cooldown or maximum age", "24h")
def _(rig, n):
    add_query(rig, f"avg(x,{n}h) > 1 for {n}h", cooldown_s=n * 3600, max_age_s=n * 3600)


@trial("Vehicles that a query names", "up to 10000 names")
def _(rig, n):
    rig.van()
    add_query(rig, vehicles=["van"] * n)


@trial("Groups that it names", "up to 100 names")
def _(rig, n):
    rig.enrol("van", groups=["g"])
    add_query(rig, groups=["g"] * n)


@trial("Signals or patterns that it captures", "up to 64 names")
def _(rig, n):
    add_query(rig, capture={"signals": names(n)})


@trial("Its capture before a match", "at most 1min")
def _(rig, n):
    add_query(rig, capture={"frames": True, "before_s": n})


@trial("Its capture after a match", "10min after")
def _(rig, n):
    add_query(rig, capture={"frames": True, "after_s": n})


@trial("Queries", "at most 1000 queries", slow=True)
def _(rig, n):
    rig.grow(n, lambda *_: add_query(rig))


@trial("Queries on board a vehicle", "has room")
def _(rig, n):
    rig.van()
    rig.grow(n, lambda *_: add_query(rig))
    check_room_on_board(rig)


@trial("Their windows", "has room")
def _(rig, n):
    rig.van()
    rig.grow(n, lambda first, end: add_query(
        rig, "+".join(names(end - first, "avg(x,1{}s)")) + ">1"), at_once=8)
    check_room_on_board(rig)


@trial("Points of their fences", "has room")
def _(rig, n):
    rig.van()
    add_fences(rig, ["a"], ring(n))
    rig.grow(1, lambda *_: add_query(rig, "inside('a')"))
    check_room_on_board(rig)


@trial("Matches of `caravan query try`, for a vehicle", "more")
def _(rig, n):
    rig.van()
    rig.grow(n, lambda first, end: rig.post("/vehicles/van/data", {"samples": [
        {"time": TIME + step, "x": step % 2} for step in range(2 * first, 2 * end)]}), at_once=n)
    found = rig.get("/vehicles/van/matches?expression=x>0&cooldown=0s")
    refuse_if(found["more"], "more")
    assert len(found["matches"]) == n


@trial("A fence's name", "limit of 100")
def _(rig, n):
    add_fences(rig, ["f" * n])


@trial("Points of a fence", "at most 100000 points")
def _(rig, n):
    add_fences(rig, ["a"], ring(n))


@trial("A corridor's length", "km long")
def _(rig, n):
    east = (n - 0.5) / 111.3195
    line = {"type": "LineString", "coordinates": [[0, 0], [east / 2, 0], [east, 0]]}
    add_fences(rig, ["a"], line, width_m=1000)


@trial("A GeoJSON file", "limit of 16 MiB")
def _(rig, n):
    rig.caravan("fence", "add", "a", rig.file("a.geojson", json.dumps(SQUARE).ljust(n)))


@trial("Its levels of geometry collections", "nest at most")
def _(rig, n):
    geometry = SQUARE
    for _ in range(n):
        geometry = {"type": "GeometryCollection", "geometries": [geometry]}
    add_fences(rig, ["a"], geometry)


@trial("Fences in it", "at most 20000 fences", slow=True)
def _(rig, n):
    add_fences(rig, names(n))


@trial("Points in it, with 64 for a circle", "at most 2000000 points", slow=True)
def _(rig, n):
    add_points(rig, 0, n)


@trial("Fences", "at most 100000 fences", slow=True)
def _(rig, n):
    rig.grow(n, lambda first, end: add_fences(rig, names(end)[first:]), at_once=20_000)


@trial("Their points", "10000000 points in all", slow=True)
def _(rig, n):
    rig.grow(8_000_000, lambda first, end: add_points(rig, first, end), at_once=2_000_000)
    add_points(rig, 8_000_000, 9_000_000)
    add_points(rig, 9_000_000, n)


@trial("Zones", "at most 1000 zones")
def _(rig, n):
    add_fences(rig, names(n), zone=True)


unit_trial("Fences that a vehicle is in at once", "server/apps/fences_test",
           "too_many_fences_at_once_are_reported", "server/apps/fences/fences.h FENCES_MAX_VISITS")
