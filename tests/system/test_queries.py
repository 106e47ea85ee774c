"""Continuous queries through the real programs: on the server, and pushed down to the agent."""
import json
import random
import re
import struct

import pytest

from harness import run, wait_for
from live_bus import DBC, LiveBus
from paths import RELEASE, ROOT

EXAMPLES = ROOT / "examples"
START_S = 1_700_000_000
SQUARE = [[13, 52], [14, 52], [14, 53], [13, 53], [13, 52]]
HOLE = [[13.4, 52.4], [13.6, 52.4], [13.6, 52.6], [13.4, 52.6], [13.4, 52.4]]
CHASSIS_DBC = """BO_ 256 Chassis: 8 ECU
 SG_ Speed : 0|16@1+ (0.01,0) [0|655] "km/h" ECU
 SG_ Yaw : 16|16@1- (0.01,0) [-327|327] "deg/s" ECU
 SG_ Rpm : 32|16@1+ (1,0) [0|65535] "1/min" ECU
 SG_ Roll : 48|16@1- (0.01,0) [-327|327] "deg/s" ECU
"""


def wheels_log(folder, speeds, name="drive.log", start_s=START_S):
    """A speed and an engine frame ten times a second; the engine's value counts the frames."""
    lines = []
    for step, speed in enumerate(speeds):
        stamp = f"({start_s + step // 10}.{step % 10}00000) can0"
        lines += [f"{stamp} 100#{speed:02X}00000000000000",
                  f"{stamp} 200#{step % 256:02X}00000000000000"]
    (folder / name).write_text("\n".join(lines) + "\n")
    (folder / "bus.dbc").write_text(DBC)
    return ["--dbc", folder / "bus.dbc", "--replay", folder / name]


def burst(at_step, steps=200):
    """50 km/h, but for 55 during 0.3 s."""
    return [55 if at_step <= step < at_step + 3 else 50 for step in range(steps)]


def matches(server, vehicle):
    return [(round(float(row["time"]) - START_S, 3), row["type"], row["details"])
            for row in server.rows("events", vehicle, "--type", "query.*")]


def place(server, query, vehicle):
    row, = server.rows("query", "explain", query, "--vehicle", vehicle)
    return row["runs_on"], row["why"]


def replay(server, config, *arguments):
    """Gives the bytes on the air, both ways."""
    log = server.agent(config, *arguments).finish().log
    return sum(map(int, re.search(r"(\d+) bytes sent and (\d+) received", log).groups()))


def city_drive(folder, hard_stops_s):
    """Twenty minutes at 100 Hz, with noisy sensors and a gentle stop in every minute."""
    noise, speed, lines = random.Random(1), 0.0, []
    for step in range(20 * 60 * 100):
        is_hard = any(0 <= step - 100 * second < 200 for second in hard_stops_s)
        change = -0.25 if is_hard else -0.06 if step % 6000 > 4500 else 0.05
        speed = min(max(speed + change, 0), 70)
        frame = struct.pack("<HhHh", round(speed * 100) + noise.randrange(20),
                            noise.randrange(-50, 50),
                            800 + round(speed * 30) + noise.randrange(30), noise.randrange(-50, 50))
        lines.append(f"({START_S + step // 100}.{step % 100:02}{noise.randrange(900):04}) can0 "
                     f"100#{frame.hex()}\n")
    (folder / "city.log").write_text("".join(lines))
    (folder / "city.dbc").write_text(CHASSIS_DBC)
    return ["--dbc", folder / "city.dbc", "--replay", folder / "city.log"]


def test_hard_braking_pushed_down_finds_the_servers_events_for_a_fiftieth_of_the_bytes(make_server):
    server = make_server(build=RELEASE).start()
    hard_stops_s = [90, 335, 400, 752, 1110]
    drive = city_drive(server.folder, hard_stops_s)
    mapping = "[signal speed]\nfrom = Chassis.Speed\nrate = {0}\n[signal *]\nrate = {0}"
    quiet = server.enroll("quiet", extra=mapping.format("off"))
    loud = server.enroll("loud", extra=mapping.format("all"))
    braking = "rate(speed, 500ms) < -12 for 200ms"
    server.caravan("query", "add", "on-board", braking, "--vehicle", "quiet")
    server.caravan("query", "add", "central", braking, "--vehicle", "loud", "--on", "server")

    few, many = (replay(server, config, *drive) for config in (quiet, loud))

    on_board, central = ([(time, details) for time, _, details in matches(server, name)]
                         for name in ("quiet", "loud"))
    assert [int(time) for time, _ in on_board] == hard_stops_s and on_board == central
    assert few < 0.02 * many
    assert server.rows("export", "quiet") == []
    tried = server.rows("query", "try", "on-board", "--vehicle", "loud")
    assert [(round(float(row["time"]) - START_S, 3), row["details"]) for row in tried] == central
    assert place(server, "on-board", "quiet") == ("vehicle", "the vehicle has every input")
    assert place(server, "central", "loud") == ("server", "it is set to run on the server")


def test_a_match_between_uploaded_samples_comes_once_with_its_capture(server):
    config = server.enroll("van")
    server.caravan("query", "add", "fast", "wheels.speed > 52", "--capture", "Engine.*", "--ids",
                   "100", "--before", "1s", "--after", "2s")
    replay(server, config, *wheels_log(server.folder, burst(104)))

    assert matches(server, "van") == [(10.4, "query.fast", "wheels.speed=55")]
    tenths = [round((float(row["time"]) - START_S) * 10)
              for row in server.rows("export", "van", "--measured", "--signal", "Engine.Rpm")]
    assert tenths == sorted({*range(0, 200, 10), *range(94, 125)})
    frames = server.caravan("export", "van", "--format", "candump").stdout.splitlines()
    assert len(frames) == 31 and all(" 100#" in frame for frame in frames)
    assert frames[0].startswith(f"({START_S + 9}.400000)")


def test_a_match_that_the_server_can_see_too_comes_once(server):
    config = server.enroll("van")
    server.caravan("query", "add", "fast", "Wheels.Speed > 52")
    replay(server, config, *wheels_log(server.folder, burst(99)))
    assert [time for time, *_ in matches(server, "van")] == [9.9]
    tried = server.rows("query", "try", "fast")
    assert [row["time"] for row in tried] == [f"{START_S + 10}.000000"]


def test_the_vehicle_keeps_its_queries_while_the_server_is_away(server):
    config = server.enroll("van", extra="[signal *]\nrate = off")
    server.caravan("query", "add", "fast", "Wheels.Speed > 52")
    replay(server, config, *wheels_log(server.folder, burst(15)))
    server.stop()
    agent = server.agent(config, *wheels_log(server.folder, burst(25), "2.log", START_S + 1000))
    wait_for(lambda: "waiting for the server" in agent.log or "spool keeps" in agent.log)
    server.start()
    agent.finish()
    assert [time for time, *_ in matches(server, "van")] == [1.5, 1002.5]

    server.caravan("query", "remove", "fast")
    replay(server, config, *wheels_log(server.folder, burst(35), "3.log", START_S + 2000))
    assert len(matches(server, "van")) == 2


def test_queries_change_under_a_running_vehicle(server, tmp_path_factory):
    (server.folder / "bus.dbc").write_text(DBC)
    bus = LiveBus(tmp_path_factory.mktemp("bus") / "can")
    config = server.enroll("van", "--group", "vans", extra=(
        f"[uplink]\nflush = 200ms\n[clock]\nsystem = trust\n[can can0]\nsocket = {bus.path}\n"
        "dbc = bus.dbc\n[signal Wheels.Speed]\nrate = off\n[signal Engine.Rpm]\nrate = 10Hz"))
    try:
        server.agent(config)
        wait_for(lambda: server.rows("export", "van"), "samples")
        often = "--cooldown", "0", "--group", "vans"
        server.caravan("query", "add", "here", "count(Wheels.Speed, 220ms) > 4", *often)
        server.caravan("query", "add", "there", "Engine.Rpm >= 0 or fare > 0", *often)
        wait_for(lambda: {kind for _, kind, _ in matches(server, "van")} >= {"query.here"})
        assert place(server, "here", "van")[0] == "vehicle"
        assert place(server, "there", "van") == (
            "server",
            "the vehicle's agent has no signal fare; the server has had no sample of fare")
        server.caravan("query", "change", "there", "Engine.Rpm > 0")
        wait_for(lambda: place(server, "there", "van")[0] == "vehicle", "the change")
        server.caravan("query", "pause", "here")
        assert place(server, "here", "van") == ("nowhere", "it is paused")
    finally:
        bus.close()


def test_a_query_with_a_large_fence_is_fetched_in_pieces(server):
    config = server.enroll("van")
    edge = [[-179 + step * 0.1, -80 - step * step % 997 * 1e-4] for step in range(1700)]
    ring = edge + [[-9, 85], [-179, 85]]
    (server.folder / "west.json").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    server.caravan("fence", "add", "west", server.folder / "west.json")
    server.caravan("query", "add", "located", 'inside("west") or not inside("West")')
    replay(server, config, "--config", EXAMPLES / "drive.conf", "--replay", EXAMPLES / "drive.log")
    assert [kind for _, kind, _ in matches(server, "van")] == ["query.located"]
    wait_for(lambda: place(server, "located", "van")[0] == "vehicle")


def test_queries_run_on_what_is_received_while_they_are_in_force(server):
    server.enroll("van")
    server.enroll("other")

    def load(hour, vehicle="van"):
        name = f"{hour}.log"
        _, dbc, _, log = wheels_log(server.folder, burst(10, 30), name, START_S + 3600 * hour)
        server.caravan("import", vehicle, log, "--dbc", dbc)

    load(0)
    server.caravan("query", "add", "fast", "Wheels.Speed > 52", "--vehicle", "van")
    load(1)
    load(1, "other")
    server.caravan("query", "pause", "fast")
    load(2)
    server.caravan("query", "resume", "fast")
    load(3)
    server.kill()
    server.start()
    server.caravan("query", "change", "fast", "Wheels.Speed > 60")
    load(4)
    assert [time for time, *_ in matches(server, "van")] == [3601, 10801]
    assert matches(server, "other") == []
    tried = server.caravan("query", "try", "Wheels.Speed > 52 or typo > 1", "--vehicle", "van",
                           "--from", START_S + 3601, "--to", START_S + 14401)
    assert len(tried.stdout.splitlines()) == 1 + 3 and "no sample of typo" in tried.stderr
    listed, = server.rows("query")
    assert (listed["expression"], listed["vehicles"]) == ("Wheels.Speed > 60", "van")


def test_fences_come_from_geojson_as_people_save_it(server):
    features = [{"type": "Feature", "properties": {"NAME": "Depot/Süd"},
                 "geometry": {"type": "Polygon", "coordinates": [SQUARE, HOLE]}},
                {"type": "Feature", "properties": {"name": "gate"},
                 "geometry": {"type": "Point", "coordinates": [13, 52]}}]
    path = server.folder / "areas.geojson"
    text = json.dumps({"type": "FeatureCollection", "features": features}, indent=1)
    path.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert "skipped" in server.caravan("fence", "add", path).stderr
    assert [(row["name"], row["points"]) for row in server.rows("fence")] == [("Depot/Süd", "8")]

    server.caravan("query", "add", "home", 'inside("depot/Süd")')
    assert 'query "home" uses' in server.caravan("fence", "remove", "Depot/Süd", status=1).stderr
    server.caravan("query", "remove", "home")
    server.caravan("fence", "remove", "Depot/Süd")
    assert server.rows("fence") == []

    for shape, complaint in [
            ({"type": "Polygon", "coordinates": [[[987000, 212000]] * 5]}, "WGS 84"),
            ({"type": "Polygon", "coordinates": [SQUARE[:2]]}, "three points"),
            ({"type": "Polygon", "coordinates": [[[0, 80], [120, 80], [-120, 80]]]}, "pole"),
            ({"type": "Point", "coordinates": [1, 2]}, "radius_m"), ([], "Polygon")]:
        answer = server.request("POST", "/api/v1/fences?name=x", shape)
        assert answer.status == 400 and complaint in answer.json["error"]


def test_a_bad_query_is_refused_with_its_cause(server):
    server.caravan("query", "add", "taken", "speed > 1")
    for body, status, complaint in [
            ({"expression": "speed >"}, 400, "column 8"),
            ({"expression": 'speed > 1 and inside("moon")'}, 400, 'column 22: there is no fence'),
            ({"name": "TAKEN"}, 409, "already"), ({"name": "a/b"}, 400, "slash"),
            ({"vehicles": ["nobody"]}, 404, "nobody"), ({"groups": ["none"]}, 404, "none"),
            ({"max_age_s": 1e30}, 400, "24h"), ({"colour": 1}, 400, "colour"),
            ({"capture": {"frames": True, "before_s": 61}}, 400, "1min"),
            ({"capture": {"frames": True, "ids": "xyz"}}, 400, "ids"),
            ({"capture": {"frames": True}, "run_on": "server"}, 400, "only a vehicle")]:
        answer = server.request("POST", "/api/v1/queries",
                                {"name": "new", "expression": "speed > 1"} | body)
        assert (answer.status, complaint in answer.json["error"]) == (status, True), answer.json
    assert [row["name"] for row in server.rows("query", "list")] == ["taken"]


@pytest.mark.parametrize("arguments, complaint", [
    (["add", "q", "avg(speed 10s) > 1"], "  avg(speed 10s) > 1\n            ^\n"),
    (["add", "q", "speed", "<", "1"], "in quotes"),
    (["add", "q", "speed < 1", "--before", "soon"], "--before"),
    (["pause", "q", "--vehicle", "van"], "just a NAME"),
])
def test_wrong_usage_is_explained_without_a_server(arguments, complaint):
    assert complaint in run("caravan", "query", *arguments, status=2).stderr


def test_queries_read_what_was_sent_and_not_the_servers_repairs(server, tmp_path):
    server.enroll("van")
    server.caravan("query", "add", "jumped", "lat > 60")
    server.caravan("query", "add", "between", "speed > 31 and speed < 49")
    rows = [f"{START_S + second},{70 if second == 10 else 52 + second * 1e-4},13,"
            f"{30 if second < 20 else 50}\n" for second in range(40) if not 20 <= second < 25]
    (tmp_path / "drive.csv").write_text("time,lat,lon,speed\n" + "".join(rows))
    server.caravan("import", "van", tmp_path / "drive.csv")
    repaired = {(row["signal"], row["quality"]) for row in server.rows("export", "van")}
    assert {("lat", "outlier"), ("speed", "filled")} <= repaired
    assert matches(server, "van") == [(10, "query.jumped", "lat=70")]
    assert server.rows("query", "try", "between") == []
