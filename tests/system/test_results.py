"""`caravan trips`, `profit` and `report`, from acknowledged data to what users read."""
import random
import re
import time
from datetime import datetime

import pytest

from harness import Server
from paths import DATA, ROOT, needs_data

T = 1_750_000_000  # 2025-06-15T15:06:40Z


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    running = Server(tmp_path_factory.mktemp("results")).start()
    yield running
    running.close()


def drive(start, seconds, step=10):
    """At a kilometre a minute, and on 0.1 L for each."""
    return [{"time": start + second, "speed": 60, "rpm": 2000, "fuel_rate": 6}
            for second in range(0, seconds + 1, step)]


def post(server, name, samples=(), events=()):
    server.api("POST", f"/vehicles/{name}/data", {"samples": list(samples), "events": list(events)})


def add(server, name, samples=(), events=()):
    server.api("POST", "/vehicles", {"vehicles": [{"name": name}]})
    post(server, name, samples, events)


def pick(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_a_trip_under_way_shows_at_once_and_grows_under_one_id(fleet):
    start = int(time.time()) - 600
    add(fleet, "live", drive(start, 300))
    assert fleet.caravan("trips", "live").stdout.startswith("start,end,distance_km,")
    [first] = fleet.rows("trips", "live")
    assert pick([first], "start", "end", "distance_km", "under_way") \
        == [(f"{start}.000000", f"{start + 300}.000000", "5.000", "true")]
    post(fleet, "live", drive(start + 310, 290))
    [second] = fleet.rows("trips", "live")
    assert pick([second], "distance_km", "fuel_l", "id") == [("10.000", "1.000", first["id"])]
    assert int(second["revision"]) > int(first["revision"])


def test_a_backlog_joins_two_trips_and_corrects_the_report(fleet):
    add(fleet, "tunnel", drive(T, 600) + drive(T + 1800, 600))
    assert pick(fleet.rows("trips", "tunnel"), "distance_km", "under_way") \
        == [("10.000", "false")] * 2
    assert pick(fleet.rows("trips", "tunnel", "--stops"), "duration_s") == [("1200",)]
    assert pick(fleet.rows("trips", "tunnel", "--from", T + 2000, "--time", "iso"), "start") \
        == [("2025-06-15T15:36:40.000000Z",)]
    post(fleet, "tunnel", drive(T + 600, 1200))
    assert pick(fleet.rows("trips", "tunnel"), "distance_km", "duration_s") == [("40.000", "2400")]
    assert fleet.rows("trips", "tunnel", "--stops") == []
    assert pick(fleet.rows("report", "tunnel"), "period", "distance_km", "trips", "engine_hours") \
        == [("2025-06-15", "40.000", "1", "0.667")]


def test_a_parked_vehicle_with_a_noisy_fix_makes_no_trip(fleet):
    dice = random.Random(7)
    add(fleet, "parked", [{"time": T + second, "lat": round(dice.gauss(1, 20 / 111195), 6),
                           "lon": round(dice.gauss(10, 20 / 111195), 6)} for second in range(3600)])
    assert fleet.rows("trips", "parked") == []
    assert sum(float(row["distance_km"]) for row in fleet.rows("report", "parked")) < 0.05


def test_a_replayed_drive_has_its_trip_when_the_agent_ends(fleet):
    fleet.agent(fleet.enroll("van"), "--config", ROOT / "examples/drive.conf",
                "--replay", ROOT / "examples/drive.log", "--speed", "max").finish()
    [trip] = fleet.rows("trips", "van")
    speeds = [(float(row["time"]), float(row["value"]))
              for row in fleet.rows("export", "van", "--signal", "speed")]
    km = sum((b - a) * speed / 3600 for (a, speed), (b, _) in zip(speeds, speeds[1:]))
    assert float(trip["distance_km"]) == pytest.approx(km, rel=0.05)


@pytest.mark.parametrize("day, hours", [("2025-03-30", 23), ("2025-10-26", 25)])
def test_a_day_is_cut_in_the_named_zone(fleet, day, hours):
    name = f"bus-{hours}"
    add(fleet, name, drive(int(datetime.fromisoformat(f"{day}T00:00Z").timestamp()) - 4 * 3600,
                           30 * 3600, step=60))
    rows = fleet.rows("report", name, "--zone", "Europe/Berlin")
    assert pick(rows, "period", "driving_hours")[1] == (day, f"{hours}.000")
    assert sum(float(row["distance_km"]) for row in rows) == pytest.approx(1800)
    assert pick(fleet.rows("report", name), "driving_hours") \
        == [("4.000",), ("24.000",), ("2.000",)]
    assert pick(fleet.rows("report", name, "--period", "month"), "period", "distance_km") \
        == [(day[:7], "1800.000")]


def test_a_drivers_profit_and_name_in_every_format(fleet):
    driver, start = '=1+1,"<b>ü', T - 400 * 86400
    add(fleet, "cab", drive(start, 3600), [
        {"time": start, "type": "duty_on", "driver": driver},
        {"time": start + 600, "type": "pickup", "order": "7"},
        {"time": start + 2400, "type": "dropoff", "order": "7"},
        {"time": start + 3600, "type": "duty_off"}])
    assert pick(fleet.rows("profit", "cab"), "paid_km", "unpaid_km", "fares") \
        == [("30.000", "10.000", "")]
    post(fleet, "cab", events=[{"time": start + 2410, "type": "fare", "order": "7",
                                "amount": 48.5}])
    assert pick(fleet.rows("profit", "cab", "--shifts"), "driver", "unpaid_km", "profit_per_hour") \
        == [("'" + driver, "30.000", "48.50")]

    report = ("report", "--by", "driver", "--driver", driver, "--to", "2025-01-01",
              "--period", "month")
    assert pick(fleet.rows(*report), "period", "driver", "paid_km", "fares", "duty_hours") \
        == [("2024-05", "'" + driver, "30.000", "48.50", "1.000")]
    assert fleet.api("GET", "/reports?vehicle=cab&by=driver")["rows"][-1]["driver"] == driver
    page = fleet.caravan(*report, "--format", "html").stdout
    assert "=1+1,&quot;&lt;b&gt;ü" in page and "<b>" not in page


@pytest.mark.parametrize("arguments, status, cause", [
    (["report", "--zone", "UTC+2"], 2, 'such as Europe/Berlin or UTC, got "UTC\\+2"'),
    (["report", "--period", "year"], 2, "period: .*month"),
    (["report", "--from", "2025-02-01", "--to", "2025-01-01"], 2, "before to"),
    (["report", "--from", "01/02/2025"], 2, "from: .*01/02/2025"),
    (["trips", "nobody"], 1, "nobody")])
def test_a_wrong_question_gets_its_cause(fleet, arguments, status, cause):
    assert re.search(cause, fleet.caravan(*arguments, status=status).stderr)


def test_applications_that_were_off_catch_up_from_history(make_server):
    server = make_server(config="[stream]\napplications = off\n").start()
    add(server, "van", drive(T, 3600))
    assert len(server.rows("export", "van", "--signal", "speed")) == 361
    for command in ("trips", "report"):
        assert "applications are off" in server.caravan(command, "van", status=1).stderr
    server.kill()
    server.config_path.write_text("")
    server.start()
    assert pick(server.rows("report", "--by", "fleet"), "distance_km") == [("60.000",)]
    assert pick(server.rows("trips", "van"), "distance_km") == [("60.000",)]


@needs_data
def test_real_trips_are_the_same_when_imported_in_shuffled_pieces(fleet, tmp_path):
    track = DATA / "drives/envirocar/58a5e7d8268d1b08d8780ddc.csv"
    header, *lines = track.read_text().splitlines()
    pieces = [lines[at:at + 70] for at in range(0, len(lines), 70)]
    random.Random(1).shuffle(pieces)
    found = []
    for name, parts in (("whole", [lines]), ("pieces", pieces)):
        fleet.caravan("enroll", name)
        for number, part in enumerate(parts):
            path = tmp_path / f"{name}-{number}.csv"
            path.write_text("\n".join([header, *part]))
            fleet.caravan("import", name, path)
            trips = fleet.rows("trips", name)
        found.append(pick(trips, "start", "end", "distance_km", "fuel_l"))
    assert found[0] == found[1]
    assert sum(float(trip[2]) for trip in found[0]) == pytest.approx(35.712, rel=0.02)
