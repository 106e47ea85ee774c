"""Drivers, settings, off-duty positions, and one driver's data."""
import json
import time

import pytest

T = int(time.time()) // 3600 * 3600 - 2 * 86400
HOME = 48.7777  # a latitude that is driven only off duty


@pytest.fixture
def van(server):
    server.api("POST", "/vehicles", {"vehicles": [{"name": "van", "groups": ["north"]},
                                                  {"name": "car"}]})
    return server


def drive(server, start, lat=48.1, name="van", events=()):
    """Five minutes to the east at 54 km/h, and a stop."""
    samples = [{"time": T + start + second, "lat": lat, "speed": 54 * (second < 300),
                "lon": round(11 + min(second, 300) * 0.000202, 6), "fuel_rate": 6}
               for second in range(0, 330, 5)]
    server.api("POST", f"/vehicles/{name}/data", {"samples": samples, "events": list(events)})


def duty(offset, kind, driver):
    return {"time": T + offset, "type": f"duty_{kind}", "driver": driver}


def periods(server):
    return [(row["driver"], row["from"] - T, row["to"] and row["to"] - T)
            for row in server.api("GET", "/assignments")["assignments"]]


def trip_drivers(server):
    return [row["driver"] for row in server.rows("trips", "van")]


def signals_between(server, start, end, name="van"):
    return {row["signal"] for row in
            server.rows("export", name, "--from", T + start, "--to", T + end)}


def stream_until(server, path, last, **options):
    """All that the feed has, up to the first item with that text."""
    with server.open("GET", f"/api/v1/{path}?cursor=oldest", **options) as stream:
        lines = [""]
        while last not in lines[-1]:
            lines.append(stream.readline().decode())
            assert lines[-1]
    return [json.loads(line[5:]) for line in lines if line.startswith("data:")]


def test_assignments_replace_what_they_overlap_and_mend_past_trips(van, tmp_path):
    for start in 0, 3600, 7200:
        drive(van, start)
    assert trip_drivers(van) == ["", "", ""]
    van.caravan("driver", "assign", "Ann Lee", "van", "--from", T - 60)
    van.caravan("driver", "assign", "Bo", "van", "--from", T + 3000, "--to", T + 5000)
    van.caravan("driver", "unassign", "van", "--from", T + 7000, "--to", T + 8000)
    van.kill()
    van.start()
    assert periods(van) == [("Ann Lee", -60, 3000), ("Bo", 3000, 5000), ("Ann Lee", 5000, 7000),
                            ("Ann Lee", 8000, None)]
    assert trip_drivers(van) == ["Ann Lee", "Bo", ""]

    path = tmp_path / "roster.csv"
    for text, expected in [
            ("driver,vehicle,from,to\nAnn\u00a0Lee\u00a0,car,45745.9375,45746.125\n",
             ("Ann Lee", 1743283800, 1743296400)),  # as a spreadsheet counts days
            ("Week 13\r\nDate;Driver;Vehicle;Start;End\r\n29.03.2025;bo;CAR;22:00;06:00\r\n",
             ("Bo", 1743282000, 1743307200)),  # summer time starts in that night
            ("vehicle,driver,from,to\ncar,Cy,03/01/2025,31/03/2025\n",
             ("Cy", 1735858800, 1743458400)),
            ("driver,vehicle,from,to\nBo,car,45658,45747\n", ("Bo", 1735686000, 1743458400))]:
        path.write_bytes(text.encode())
        said = van.caravan("driver", "import", path, "--zone", "Europe/Berlin").stderr
        assert ("is a new driver" in said) == (expected[0] == "Cy")
        assert [(row["driver"], float(row["from"]), float(row["to"])) for row in
                van.rows("driver", "assignments", "--vehicle", "car")] == [expected]
    for row, cause in [("Di,bus,2025-05-01,", 'roster.csv:3: no vehicle is called "bus"'),
                       ("Di,car,2025-05-03,2025-05-01", "roster.csv:3: it does not end after")]:
        path.write_text(f"driver,vehicle,from,to\nEd,car,2025-04-01,\n{row}\n")
        assert cause in van.caravan("driver", "import", path, status=1).stderr
    assert [row["name"] for row in van.rows("driver")] == ["Ann Lee", "Bo", "Cy"]


def test_a_setting_goes_by_vehicle_then_group_then_fleet_and_from_its_time(van):
    def price(name):
        row, = [row for row in van.rows("setting", "--vehicle", name)
                if row["name"] == "fuel_price"]
        return float(row["value"]), row["for"]

    van.caravan("setting", "set", "fuel_price=2", "tank_l=60", "--all")
    van.caravan("setting", "set", "fuel_price=1.5", "--group", "north")
    assert [price("van"), price("car")] == [(1.5, "group north"), (2, "all")]
    van.caravan("setting", "set", "fuel_price=3", "--vehicle", "van")
    van.caravan("vehicles", "set", "car", "--group", "north")
    assert [price("van"), price("car")] == [(3, "vehicle van"), (1.5, "group north")]
    van.caravan("setting", "clear", "fuel_price", "--vehicle", "van")
    for start in 0, 86400:
        drive(van, start)
    van.caravan("setting", "set", "fuel_price=6", "--group", "north", "--from", T + 1800)
    van.caravan("setting", "set", "fuel_price=100", "--group", "north")
    days = [row for row in van.rows("report", "van", "--zone", "UTC") if float(row["fuel_l"])]
    assert [float(row["fuel_cost"]) / float(row["fuel_l"]) for row in days] == pytest.approx(
        [1.5, 6], rel=0.05)
    for word, cause in ("tank=1", "did you mean tank_l"), ("tank_l=-1", "from 0 to 5000"):
        assert cause in van.caravan("setting", "set", word, "--all", status=1).stderr


def test_off_duty_positions_show_nowhere_whenever_the_duty_off_comes(van):
    van.api("POST", "/queries", {"name": "home", "expression": "lat > 48.5"})
    van.caravan("setting", "set", "withhold_off_duty=on", "--group", "north")
    drive(van, 0, events=[duty(-10, "on", "Ann"), duty(100, "off", "Someone else")])
    drive(van, 3600, HOME)
    assert "lat" in signals_between(van, 3600, 4000)
    van.api("POST", "/vehicles/van/data", {"events": [duty(1000, "off", "Ann")]})
    for name in "van", "car":
        drive(van, 7200, HOME + (name == "car"), name, [duty(7000, "off", "Ann")])
    assert "lat" in signals_between(van, 200, 400) & signals_between(van, 7200, 7600, "car")
    assert signals_between(van, 1000, 9000) == {"speed", "fuel_rate"}
    assert len(van.rows("trips", "van")) == 3
    for path in ["vehicles/van/latest", "vehicles/van/samples?format=gpx", "vehicles/van/events",
                 "vehicles/van/results/trip", "vehicles/van/results/stop",
                 "vehicles/van/matches?expression=lat>0", "drivers/Ann/data",
                 "vehicles/van/tracking", f"vehicles/van/tracking?at={T + 3700}",
                 "events?vehicle=van"]:
        response = van.request("GET", f"/api/v1/{path}")
        assert response.status == 200 and str(HOME).encode() not in response.body, path
    assert not [item for item in stream_until(van, "stream", '"vehicle":"car"')
                if item.get("value") == HOME]

    manager = van.caravan("token", "create", "desk", "--role", "write").stdout.strip()
    assert "role admin" in van.caravan("setting", "clear", "withhold_off_duty", "--group", "north",
                                       "--token", manager, status=1).stderr
    van.kill()
    van.start()
    assert "lat" not in signals_between(van, 1000, 9000)
    van.caravan("vehicles", "set", "van", "--group", "south")
    assert "lat" in signals_between(van, 1000, 9000)


def test_a_drivers_token_follows_only_that_drivers_alerts(van):
    secret = van.caravan("token", "create", "phone", "--role", "driver", "--person", "ann")
    van.api("POST", "/queries", {"name": "fast", "expression": "speed > 50"})
    van.caravan("driver", "assign", "Ann", "car", "--from", T + 7000)
    drive(van, 0, events=[duty(-10, "on", "Ann"), duty(1000, "on", "Bo")])
    drive(van, 3600)
    van.rows("events", "van")
    drive(van, 7200, name="car")
    items = stream_until(van, "alerts", '"car"', token=secret.stdout.strip())
    assert [(item["vehicle"], item["time"] - T) for item in items if "fast" in item["type"]] == [
        ("van", 0), ("car", 7200)]
    assert all(not 1000 <= item["time"] - T < 7000 and "duty" not in item["type"] for item in items)


def test_one_drivers_data_is_exported_and_erased_and_the_others_stays(van):
    name = "Zuleika Q"
    van.caravan("driver", "add", name, "--contact", "555-0100")
    van.caravan("driver", "assign", name, "van", "--from", T + 3700, "--to", T + 3800)
    drive(van, 0, events=[duty(-10, "on", name), duty(1000, "off", name), duty(2000, "on", "Bo")])
    drive(van, 3600)
    van.api("POST", "/vehicles/car/data", {"events": [
        {"time": T, "type": "fare", "order": "1", "amount": 5, "driver": name}]})
    before = van.rows("export", "van", "--measured")

    lines = [json.loads(line) for line in van.caravan("driver", "export", name).stdout.splitlines()]
    assert lines[0] == {"kind": "driver", "name": name, "contact": "555-0100", "note": ""}
    assert [(line["from"] - T, line["to"] - T) for line in lines if line["kind"] == "period"] == [
        (-10, 1000), (3700, 3800)]
    assert {"duty_on", "duty_off", "fare", "trip"} <= {line.get("type") for line in lines}
    theirs = [row for row in before
              if float(row["time"]) - T < 1000 or 3700 <= float(row["time"]) - T < 3800]
    assert sum(line["kind"] == "sample" for line in lines) == len(theirs) > 0

    van.caravan("driver", "erase", name.lower(), "--yes")
    assert van.rows("export", "van", "--measured") == [row for row in before if row not in theirs]
    assert set(trip_drivers(van)) == {"Bo"} and van.rows("driver") == []
    for path in filter(lambda path: path.is_file(), van.data.rglob("*")):
        assert b"uleika" not in path.read_bytes() and b"555-0100" not in path.read_bytes(), path
    assert "no driver" in van.caravan("driver", "export", name, status=1).stderr
