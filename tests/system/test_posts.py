"""JSON and OsmAnd from phones and dispatch systems."""
import json

import pytest

T = 1_700_000_000


@pytest.fixture
def cab(server):
    server.api("POST", "/vehicles", {"vehicles": [{"name": "cab"}, {"name": "cab-2"}]})
    return server


def stored(server, name="cab"):
    return sorted((float(row["time"]) - T, row["signal"], float(row["value"]))
                  for row in server.rows("export", name, "--measured"))


def test_a_post_is_live_and_stored_once_across_retries_and_a_crash(cab):
    post = {"key": "k1",
            "samples": [{"time": T + 1, "speed": 31.5, "door": True},
                        {"time": "2023-11-14T22:13:20", "speed": 30, "rpm": None}],
            "events": [{"time": T * 1000, "type": "fare", "order": 17, "amount": 12.5}]}
    with cab.open("GET", "/api/v1/stream?vehicle=cab") as stream:
        assert cab.api("POST", "/vehicles/cab/data", post) == {"stored": 1, "repeated": 0}
        items = (json.loads(line[5:]) for line in stream if line.startswith(b"data:"))
        assert next(item for item in items if item["kind"] == "event")["type"] == "fare"
        assert next(item for item in items if item.get("value") == 31.5)["signal"] == "speed"
    cab.kill()
    cab.start()
    assert cab.api("POST", "/vehicles/cab/data", post) == {"stored": 0, "repeated": 1}
    other = {"vehicle": "cab-2", "key": "k1", "samples": [{"time": T, "speed": 1}]}
    changed = {"vehicle": "cab", "key": "k1", "samples": [{"time": T, "speed": 99}]}
    assert cab.request("POST", "/api/v1/data", [other, changed]).status == 409
    assert stored(cab, "cab-2") == []
    overlapping = {"vehicle": "cab", "events": post["events"],
                   "samples": [{"time": T + 1, "speed": 31.5}, {"time": T - 86400, "speed": 5}]}
    assert cab.api("POST", "/data", [other, overlapping]) == {"stored": 2, "repeated": 0}
    assert stored(cab) == [(-86400, "speed", 5), (0, "speed", 30), (1, "door", 1),
                           (1, "speed", 31.5)]
    assert stored(cab, "cab-2") == [(0, "speed", 1)]
    assert [(row["time"], row["details"]) for row in cab.rows("events", "cab", "--type", "fare")] \
        == [(f"{T}.000000", "amount=12.5 order=17")]


def test_a_post_with_a_fault_names_it_and_stores_nothing(cab):
    good = {"time": T, "speed": 1}
    for body, cause in [
            ({"samples": [good, {"speed": 1}]}, "samples[1]: expected an object with a time"),
            ({"samples": [good, {"time": "noon", "a": 1}]}, "samples[1]: time: expected"),
            ({"samples": [{"time": 1e300, "a": 1}]}, "Unix seconds"),
            ({"samples": [good | {"gear": "D"}]}, "gear: expected a number"),
            ({"samples": [good | {"=cmd()": 1}]}, "letters, digits"),
            ({"samples": [good | {f"s{i}": 1 for i in range(257)}]}, "256 signals"),
            ({"sample": [good]}, "sample"),
            ({"events": [{"time": T, "type": "fuel_drop"}]}, "type: expected duty_on"),
            ({"events": [{"time": T, "type": "fare", "order": "a"}]}, 'fare needs "amount"'),
            ({"events": [{"time": T, "type": "pickup", "order": "a", "lat": 91, "lon": 0}]}, "90"),
            ({"events": [{"time": T, "type": "duty_on", "driver": "x" * 64}]}, "63 bytes")]:
        response = cab.request("POST", "/api/v1/vehicles/cab/data", body)
        assert (response.status, cause in response.json["error"]) == (400, True), response.body
    assert stored(cab) == []


def test_tracker_apps_are_understood_as_they_speak(cab):
    phone = cab.caravan("token", "create", "phone", "--role", "send", "--vehicle", "cab")
    url = f"/api/v1/osmand?token={phone.stdout.strip()}"
    location = {"timestamp": "2023-11-14T22:13:24.000Z", "is_moving": True,
                "coords": {"latitude": 1.0004, "longitude": 2, "speed": 10, "heading": -1},
                "battery": {"level": 0.57}, "extras": {"alarm": "sos"}}
    classic = f"&id=481516&timestamp={T}&lat=1.0&lon=2.0&speed=10.0&bearing=90.0&batt=80.0"
    for method, query, body in [
            ("POST", classic, None), ("POST", classic, None),
            ("GET", f"&timestamp={T + 1}500&lat=1.0001&lon=2&speed=10&speed_unit=m/s", None),
            ("POST", "", "timestamp=2023-11-14+22%3A13%3A22&location=1.0002%2C2&door=true&a=b"),
            ("GET", f"&timestamp={T + 3}&lat=5&lon=5&valid=false&speed=1&hdop=", None),
            ("POST", "", json.dumps({"location": location, "device_id": "481516"}))]:
        response = cab.request(method, url + query, body, token=None)
        assert (response.status, response.body) == (200, b"")
    assert stored(cab) == [
        (0, "gnss_speed", 18.52), (0, "heading", 90), (0, "lat", 1), (0, "lon", 2),
        (0, "phone_battery", 80), (1.5, "gnss_speed", 36), (1.5, "lat", 1.0001), (1.5, "lon", 2),
        (2, "door", 1), (2, "lat", 1.0002), (2, "lon", 2), (4, "gnss_speed", 36),
        (4, "lat", 1.0004), (4, "lon", 2), (4, "phone_battery", 57), (4, "phone_moving", 1)]
    assert len(cab.rows("events", "cab", "--type", "alarm")) == 1
    assert cab.request("GET", f"/api/v1/osmand?id=cab-2&timestamp={T}&hdop=1").status == 200
    assert stored(cab, "cab-2") == [(0, "hdop", 1)]
    assert cab.request("POST", "/api/v1/vehicles/cab-2/data", {},
                       token=phone.stdout.strip()).status == 404
    assert cab.request("GET", f"/api/v1/osmand?id=cab&token={cab.token}", token=None).status == 403
    assert cab.request("GET", f"/api/v1/vehicles?token={cab.token}", token=None).status == 401
