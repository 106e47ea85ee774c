"""Tracking and the fleet's distribution, as a dispatcher and a map see them."""
import math
import random
import time

import pytest

from harness import wait_for

LONG_AGO = 1_748_851_200  # 2025-06-02T08:00:00Z
DEGREES_PER_M = 1 / 111_195


def drive(end, lat, lon, speed=36, seconds=60, step=5, **more):
    """Samples of a drive north that ends at that time and place."""
    return [{"time": end - back, "lat": lat - back * speed / 3.6 * DEGREES_PER_M, "lon": lon,
             "speed": speed, "heading": 0, **more} for back in range(seconds, -1, -step)]


def enrol(server, names, **details):
    server.api("POST", "/vehicles", {"vehicles": [{"name": name, **details} for name in names]})


def post(server, samples_by_name):
    posts = [{"vehicle": name, "samples": samples} for name, samples in samples_by_name.items()]
    for first in range(0, len(posts), 500):
        server.api("POST", "/data", posts[first:first + 500])


def tracking(server, *options):
    return {row["name"]: row for row in server.rows("tracking", *options)}


def tile_of(lat, lon, zoom):
    y = (1 - math.log(math.tan(math.pi / 4 + math.radians(lat) / 2)) / math.pi) / 2
    return f"{zoom}/{int((lon + 180) / 360 * 2**zoom)}/{int(y * 2**zoom)}"


@pytest.fixture
def cabs(server):
    now = server.now = int(time.time()) - 5
    enrol(server, ["moving", "idle", "busy"], groups=["day"], model="Prius")
    enrol(server, ["parked", "lost", "new"])
    post(server, {
        "moving": drive(now, 52.50, 13.40, rpm=1500),
        "idle": drive(now, 52.51, 13.40, speed=0, rpm=800),
        "busy": drive(now, 52.52, 13.40),
        "parked": drive(now - 7200, 52.53, 13.40, speed=0, ignition=0),
        "lost": drive(now - 7200, 52.54, 13.40)})
    server.api("POST", "/vehicles/busy/data", {"events": [
        {"time": now - 50, "type": "duty_on", "driver": "Ann Lee"},
        {"time": now - 40, "type": "pickup", "order": "7"}]})
    return server


def test_each_vehicle_has_its_status_place_and_driver_also_after_a_restart(cabs):
    fleet = tracking(cabs)
    assert [(name, row["status"], row["free"]) for name, row in fleet.items()] == [
        ("busy", "moving", "no"), ("idle", "idle", "yes"), ("lost", "silent", "no"),
        ("moving", "moving", "yes"), ("new", "silent", "no"), ("parked", "parked", "no")]
    assert [fleet["busy"][key] for key in ("lat", "lon", "speed", "driver", "order_stage")] == [
        "52.52", "13.4", "36", "Ann Lee", "on_board"]
    assert fleet["new"]["lat"] == fleet["new"]["time"] == ""
    assert list(tracking(cabs, "--search", "ann l")) == ["busy"]
    assert list(tracking(cabs, "--group", "Day", "--status", "idle", "--status", "parked")) == [
        "idle"]
    page = cabs.api("GET", "/tracking?limit=2&after=IDLE")
    assert ([row["name"] for row in page["vehicles"]], page["next"]) == (
        ["lost", "moving"], "moving")
    assert page["totals"] == {
        "vehicles": 6, "free": 2, "moving": 2, "idle": 1, "parked": 1, "silent": 2}

    cabs.stop()
    cabs.start()
    assert cabs.api("GET", "/map")["totals"] == page["totals"]
    assert tracking(cabs) == fleet

    cabs.caravan("driver", "assign", "Bo", "parked", "--from", cabs.now - 60)
    assert tracking(cabs, "parked")["parked"]["driver"] == "Bo"
    cabs.caravan("driver", "assign", "Bob", "busy", "--from", cabs.now + 1)
    assert [list(tracking(cabs, "--search", part)) for part in ("bo", "ann", "%")] == [
        ["busy", "parked"], [], []]
    cabs.caravan("erase", "busy", "--yes")
    for options in (), ("--at", cabs.now):
        erased = tracking(cabs, *options)["busy"]
        assert (erased["lat"], erased["order_stage"]) == ("", "none")


def test_a_fix_from_the_future_at_zero_or_from_an_hour_ago_does_not_move_a_vehicle(cabs):
    for sample in [{"time": cabs.now + 3e8, "lat": 40.0, "lon": 10.0},
                   {"time": cabs.now + 1, "lat": 0, "lon": 0},
                   {"time": cabs.now + 2, "lat": 12.5, "lon": 13.4},
                   {"time": cabs.now - 3600, "lat": 52.4, "lon": 13.3}]:
        post(cabs, {"moving": [sample]})
        row = cabs.api("GET", "/vehicles/moving/tracking")
        assert (row["lat"], row["lon"]) == (52.5, 13.4) and row["time"] <= cabs.now + 2
    post(cabs, {"moving": [{"time": cabs.now + 5, "lat": 52.5005, "lon": 13.4, "speed": 36}]})
    wait_for(lambda: cabs.api("GET", "/map?search=moving")["vehicles"][0]["lat"] == 52.5005)


def test_a_trouble_code_shows_until_it_is_cleared_even_unseen(server, tmp_path):
    config = server.enroll("car")
    both, one, none = "0643020301042000", "0443010301000000", "0243000000000000"

    def replay(*replies):
        log = tmp_path / f"{replies[0][0]}.log"
        log.write_text("".join(
            f"({LONG_AGO + hour * 3600 + second}.0) can0 7E8#{data}\n" for hour, codes in replies
            for second, data in enumerate(["04410C1F40000000", codes, "04410C1F80000000"])))
        server.agent(config, "--obd", "--replay", log, "--speed", "max").finish()
    replay((0, both), (1, one), (24, one), (40, one))
    replay((41, none), (50, none))
    assert [tracking(server, "car", "--at", LONG_AGO + hour * 3600 + 9)["car"]["trouble_codes"]
            for hour in (0, 1, 40, 50)] == ["P0301, P0420", "P0301", "P0301", ""]


def test_an_off_duty_vehicle_stays_at_its_last_place_on_duty(server):
    enrol(server, ["van"])
    server.caravan("setting", "set", "withhold_off_duty=on", "--vehicle", "van")
    samples = drive(LONG_AGO + 1800, 52.5, 13.4, seconds=1800, step=10)
    server.api("POST", "/vehicles/van/data", {
        "samples": samples, "events": [{"time": LONG_AGO + 305, "type": "duty_off"}]})
    for options in (), ("--at", LONG_AGO + 600), ("--at", LONG_AGO + 1500):
        row = tracking(server, *options)["van"]
        assert float(row["lat"]) == pytest.approx(samples[30]["lat"], abs=1e-6)
        assert (row["duty"], row["free"]) == ("off", "no")


def test_a_cab_without_engine_signals_waits_free_at_its_last_fix(server):
    enrol(server, ["phone", "asleep"])
    metres = [0, 600, 1200, 1800, 1810, 1805, 1810, 1890, 1895]
    fixes = [{"time": LONG_AGO + 60 * minute, "lat": 52 + north * DEGREES_PER_M, "lon": 13.4}
             for minute, north in enumerate(metres)]
    post(server, {"phone": fixes, "asleep": [fixes[0] | {"rpm": 900}, *fixes[1:]]})
    fleet = tracking(server, "--at", fixes[-1]["time"])
    assert [(row["status"], row["free"]) for row in fleet.values()] == [
        ("parked", "no"), ("parked", "yes")]
    assert float(fleet["phone"]["lat"]) == pytest.approx(fixes[-1]["lat"], abs=50 * DEGREES_PER_M)


def test_the_nearest_are_free_and_a_limited_token_sees_only_its_own(cabs):
    def nearest(*options):
        return [(row["name"], round(float(row["distance_km"]), 1))
                for row in cabs.rows("nearest", "--point", "52.53,13.4", *options)]
    assert nearest() == [("idle", 2.2), ("moving", 3.3)]
    assert nearest("--within", "3km") == nearest("--limit", 1) == [("idle", 2.2)]
    assert nearest("--any", "--limit", 1) == [("parked", 0)]
    assert cabs.rows("tracking", "idle", "--time", "iso")[0]["time"].endswith("Z")
    assert '"lon": 13.4,' in cabs.caravan("tracking", "idle", "--format", "json").stdout
    assert nearest("--at", cabs.now - 7200) == [("lost", 1.1)]

    secret = cabs.caravan("token", "create", "day", "--role", "read", "--group", "day").stdout
    for path in "/tracking?", "/map?", "/nearest?lat=0&lon=0&any&", f"/map?at={cabs.now}&":
        seen = cabs.api("GET", path + "limit=9", token=secret.strip())
        assert {row["name"] for row in seen["vehicles"]} == {"busy", "idle", "moving"}
    assert cabs.api("GET", "/distribution?zoom=0", token=secret.strip())["cells"][0]["count"] == 3
    phone = cabs.caravan("token", "create", "ann", "--role", "driver", "--person", "Ann Lee").stdout
    for path in "tracking", "map", "distribution", "nearest", "vehicles/busy/tracking", "quality":
        assert cabs.request("GET", f"/api/v1/{path}", token=phone.strip()).status == 403

    for query, words in [("map?bbox=1,2,3", "west,south"), ("map?bbox=0,9,1,8", "west,south"),
                         ("distribution?zoom=27", "26"), ("nearest?lat=91&lon=0", "-90 to 90"),
                         ("nearest?lat=1", "both"), ("tracking?status=asleep", "parked"),
                         ("tracking?at=2999-01-01", "at:"), ("map?search=" + "x" * 401, "400")]:
        refusal = cabs.request("GET", f"/api/v1/{query}")
        assert refusal.status == 400 and words in refusal.json["error"]
    for command in "tracking", "quality":
        assert '"nite"' in cabs.caravan(command, "--group", "nite", status=1).stderr


def test_the_past_is_where_it_was_then_whatever_order_the_data_came_in(server):
    enrol(server, ["van"])
    samples = drive(LONG_AGO + 2400, -33.8, 151.2, seconds=2400, step=10)
    for part in samples[200:], samples[:100], samples[100:200]:
        post(server, {"van": part})
        tracking(server)
    for index in 0, 89, 90, 150, 240:
        then = samples[index]
        row = server.api("GET", f"/vehicles/van/tracking?at={then['time'] + 3}")
        assert (row["time"], row["status"]) == (then["time"], "moving")
        assert row["lat"] == pytest.approx(then["lat"], abs=1e-6)
    assert server.rows("distribution", "--at", LONG_AGO - 1) == []
    [cell] = server.rows("distribution", "--zoom", 18, "--at", "2025-06-02T10:00Z")
    assert (cell["cell"], cell["silent"]) == (tile_of(-33.8, 151.2, 18), "1")
    assert tracking(server)["van"]["lat"] == "-33.8"


def test_a_large_fleet_across_longitude_180_is_counted_by_cell_in_a_small_answer(server):
    chance = random.Random(1)
    places = {f"truck-{number:03}-{'x' * 38}":
              (chance.uniform(-18, -16), math.remainder(chance.uniform(179, 181), 360))
              for number in range(800)}
    enrol(server, places)
    movers = list(places)[::2]
    post(server, {name: drive(LONG_AGO + 800, *place, seconds=0) for name, place in places.items()})
    post(server, {name: drive(LONG_AGO + 86400, 10, 10, seconds=0) for name in movers})

    done = server.caravan("distribution", "--zoom", 9, "--at", LONG_AGO + 1000)
    assert "100 s earlier" in done.stderr
    tiles = [tile_of(*place, 9) for place in places.values()]
    assert {line.split(",")[0]: int(line.split(",")[3]) for line in done.stdout.split()[1:]} == {
        tile: tiles.count(tile) for tile in tiles}

    def view(query):
        answer = server.request("GET", f"/api/v1/map?at={LONG_AGO + 900}&{query}")
        assert len(answer.body) < 100_000
        return answer.json
    near = view("bbox=179.8,-17.2,-179.8,-16.8")
    assert {row["name"] for row in near["vehicles"]} == {
        name for name, (lat, lon) in places.items() if abs(lon) >= 179.8 and abs(lat + 17) <= 0.2}
    assert near["vehicles"] and 179 <= near["bounds"][0] < 180 < near["bounds"][2] <= 181
    for query in "zoom=5", "zoom=24&limit=900":
        far = view(query)
        assert not far["vehicles"] and sum(cell["count"] for cell in far["cells"]) == 800
    now = server.api("GET", "/distribution?zoom=3&bbox=0,0,20,20")["cells"]
    assert [(cell["cell"], cell["count"]) for cell in now] == [(tile_of(10, 10, 3), 400)]
