"""Geofences, from GeoJSON to a vehicle's events."""
import json
import re

from paths import DATA, ROOT, needs_data
from postgis_peer import details_of, kept_fixes, listed_events, postgis, unmatched

T = 1_700_000_000
EXACT = ("--margin", "0m", "--exit-delay", "0s")


def box(name, west, east, **rules):
    ring = [[west, 9.99], [east, 9.99], [east, 10.01], [west, 10.01], [west, 9.99]]
    return {"type": "Feature", "properties": {"name": name} | rules,
            "geometry": {"type": "Polygon", "coordinates": [ring]}}


def drive(server, name, seconds, start_lon=20):
    """East along latitude 10, at a degree in 10,000 s (39 km/h)."""
    server.api("POST", f"/vehicles/{name}/data", {"samples": [
        {"time": T + second, "lat": 10, "lon": (start_lon + second / 10000 + 180) % 360 - 180}
        for second in seconds]})


def events(server, name):
    return [(round(float(row["time"]) - T), row["type"][6:], details_of(row)["fence"])
            for row in server.rows("events", name, "--type", "fence_*")]


def test_events_are_right_with_sparse_late_and_stored_fixes(server):
    server.api("POST", "/vehicles", {"vehicles": [{"name": n} for n in ("van", "late", "fiji")]})
    server.api("POST", "/fences", [box("gate", 20.0100, 20.0105),
                                   box("yard", 20.0105, 20.04, dwell_s=200, speed_limit_kmh=30),
                                   box("date-line", 179.99, -179.99)])
    drive(server, "van", range(0, 601, 60))
    expected = [(100, "enter", "gate"), (105, "exit", "gate"), (105, "enter", "yard"),
                (180, "speeding", "yard"), (305, "dwell", "yard"), (400, "exit", "yard")]
    assert events(server, "van") == expected

    drive(server, "late", range(300, 601, 60))
    assert events(server, "late")[0] == (300, "enter", "yard")
    drive(server, "late", range(0, 300, 60))
    assert events(server, "late") == expected

    drive(server, "fiji", range(0, 601, 60), start_lon=179.98)
    assert events(server, "fiji") == [(100, "enter", "date-line"), (300, "exit", "date-line")]

    server.kill()
    server.start()
    server.caravan("fence", "add", "kiosk", "--point", "10,20.05", "--radius", "110m", "--since", T)
    assert events(server, "van") == expected + [(490, "enter", "kiosk"), (510, "exit", "kiosk")]


def test_fences_are_listed_changed_and_exported_as_they_were_given(server):
    server.caravan("fence", "add", ROOT / "examples/san-francisco.geojson")
    for place, names in [("37.78,-122.40", ["downtown"]), ("37.788,-122.408", []),
                         ("37.62,-122.39", ["airport"])]:
        assert [row["name"] for row in server.rows("fence", "list", "--point", place)] == names
    changed, = server.rows("fence", "set", "Airport", "--speed-limit", "25")
    assert (changed["kind"], changed["speed_limit_kmh"], changed["dwell_s"]) == \
        ("circle", "25", "1800")
    exported = server.caravan("fence", "export").stdout
    server.caravan("fence", "remove", "park", "depot", "market-street")
    server.caravan("fence", "add", "-", input=exported)
    before, after = (re.sub(r'"changed":\d+', "", text)
                     for text in (exported, server.caravan("fence", "export").stdout))
    assert after == before

    for faulty, cause in [
            (box("b", 1, 2, speed_limit_kmh="30 mph"), "feature 2: speed_limit_kmh: expected"),
            (box("b", 500000, 500100), "in degrees (WGS 84)"),
            (box("b", 1, 2) | {"type": "Feture"}, 'such as Feature or Polygon, got "Feture"'),
            (box("", 1, 2), 'no property "name"')]:
        assert cause in server.caravan("fence", "add", "-", status=1,
                                       input=json.dumps([box("a", 1, 2), faulty])).stderr
    assert len(server.rows("fence")) == 5


@needs_data
def test_a_real_taxis_events_agree_with_postgis(server):
    path = ROOT / "examples/san-francisco.geojson"
    server.caravan("fence", "add", path, *EXACT)
    server.caravan("import", "cab", DATA / "fleet/sf-cabs/new_eincufpy.txt", "--enroll")
    ours = listed_events(server.rows("events", "cab", "--type", "fence_e*"))
    fixes = kept_fixes(server.caravan("export", "cab", "--format", "jsonl").stdout)
    with postgis() as peer:
        peer.set_fences(json.loads(path.read_text())["features"])
        theirs = peer.events(fixes)
    assert len(theirs["downtown", "fence_enter"]) > 100
    differing = unmatched(ours, theirs) + unmatched(theirs, ours)
    assert [each for each in differing if each[0] in ("downtown", "park")] == []
    assert len(differing) < sum(map(len, theirs.values())) / 100
