"""Erasure reaches all that the applications, and the parts around them, have stored."""
import json
import sqlite3
import struct
import time
from contextlib import closing

import pytest

from harness import wait_for

T = int(time.time()) // 3600 * 3600 - 2 * 86400
NAME, HOME = "Zuleika Q", 48.7777
# A vehicle's checkpoint stays, emptied, and so do its record numbers.
KEPT_TABLES = {"vehicles", "lanes", "clocks", "withholding"}


def shift(server, vehicle, driver, start, lat):
    """A paid ride of ten minutes to the east at 54 km/h, and a stop. It never goes off duty."""
    samples = [{"time": T + start + second, "lat": lat, "speed": 54 * (second < 600),
                "lon": round(11 + min(second, 600) * 0.000202, 6), "fuel_rate": 6,
                "coolant": None if second % 50 == 0 else 90} for second in range(0, 1200, 10)]
    order = {"order": f"{driver}'s ride"}
    server.api("POST", f"/vehicles/{vehicle}/data", {"samples": samples, "events": [
        {"time": T + start, "type": "duty_on", "driver": driver},
        {"time": T + start + 10, "type": "pickup", "lat": lat, "lon": 11, **order},
        {"time": T + start + 600, "type": "dropoff", **order},
        {"time": T + start + 601, "type": "fare", "amount": 20, **order}]})


@pytest.fixture
def fleet(server):
    """`van` has had Bo and then Zuleika, `twin` only Bo, and `own` only Zuleika."""
    server.api("POST", "/vehicles", {"vehicles": [{"name": n} for n in ("van", "twin", "own")]})
    server.api("POST", "/queries", {"name": "north", "expression": "lat > 48"})
    for vehicle in "van", "twin":
        shift(server, vehicle, "Bo", 0, 48.1)
    for vehicle in "van", "own":
        shift(server, vehicle, NAME, 7200, HOME)
        assert server.rows("trips", vehicle)[-1]["driver"] == NAME
    return server


def tables_with_rows(server, vehicle):
    with closing(sqlite3.connect(server.data / "history.db")) as db:
        tables = db.execute("SELECT t.name FROM sqlite_schema t, pragma_table_info(t.name) c"
                            " WHERE t.type = 'table' AND c.name = 'vehicle'").fetchall()
        return {table for table, in tables if db.execute(
            f"SELECT 1 FROM {table} WHERE vehicle = ?", [vehicle]).fetchall()}


def files_with_traces(server):
    traces = b"uleika", str(HOME).encode(), struct.pack("d", HOME)
    return {path.name for path in server.data.rglob("*")
            if path.is_file() and any(trace in path.read_bytes() for trace in traces)}


def answers(server, vehicle):
    """Its events, results and totals, without the names and ids that differ between vehicles."""
    def plain(members):
        return sorted((key, value) for key, value in members.items()
                      if key not in ("id", "revision", "received") and value != vehicle)

    found = {"report": [plain(row) for row in server.rows("report", vehicle, "--zone", "UTC")]}
    for part in "events", "results/trip", "results/stop", "results/shift", "results/order":
        response = server.request("GET", f"/api/v1/vehicles/{vehicle}/{part}")
        assert response.status == 200
        found[part] = sorted(map(str, json.loads(response.body, object_hook=plain)))
    return found


def test_no_table_keeps_an_erased_vehicle(fleet):
    event = fleet.api("GET", "/events?vehicle=van")["events"][0]
    fleet.api("POST", f"/vehicles/van/events/{event['id']}/verdict", {"verdict": "confirmed"})
    wait_for(lambda: tables_with_rows(fleet, 1) >= {"outputs", "totals", "slices", "duty",
                                                    "verdicts", "learners"}, "the learners")
    for vehicle in "van", "own":
        fleet.caravan("erase", vehicle, "--yes")
    fleet.stop()
    assert tables_with_rows(fleet, 1) <= KEPT_TABLES and files_with_traces(fleet) == set()
    assert "outputs" in tables_with_rows(fleet, 2)


def test_vehicles_are_as_if_an_erased_driver_had_never_had_them(fleet):
    assert answers(fleet, "van") != answers(fleet, "twin")
    fleet.caravan("driver", "erase", NAME, "--yes")
    assert answers(fleet, "van") == answers(fleet, "twin")
    assert [fleet.api("GET", f"/vehicles/{name}/tracking").get("lat")
            for name in ("van", "own")] == [48.1, None]
    fleet.stop()
    assert tables_with_rows(fleet, 3) <= KEPT_TABLES and files_with_traces(fleet) == set()


def test_results_that_outlived_their_samples_go_too_and_a_failed_erasure_can_be_repeated(fleet):
    def restart(config):
        fleet.stop()
        fleet.config_path.write_text(config)
        fleet.start()

    restart("[stream]\ncheckpoint = 100ms\n[history]\nkeep_samples = 1s\n")
    wait_for(lambda: fleet.rows("export", "own") == [], "retention")
    restart("[stream]\napplications = off\n")
    said = fleet.caravan("driver", "erase", NAME, "--yes", status=1).stderr
    assert "not complete" in said and "applications must run" in said
    restart("")
    fleet.caravan("driver", "erase", NAME, "--yes")
    assert [row["driver"] for row in fleet.rows("trips", "van")] == ["Bo"]
    assert answers(fleet, "van")["report"] == answers(fleet, "twin")["report"]
    assert tables_with_rows(fleet, 3) <= KEPT_TABLES and files_with_traces(fleet) == set()
