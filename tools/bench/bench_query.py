"""What continuous queries cost on the server, and what pushing one down saves.

Server: `caravan sim` drives the same fleet into a real server with 100 distinct queries, half of
them with windows, and into one with none. The figure is the difference in the server's CPU time,
divided by the evaluations that are needed, one a second for each query and vehicle; so it includes
finding the inputs, warming up, and storing the events. Each side is the least of three runs. The
peer is a Lua 5.4 function with two comparisons, compiled once and called from C with two numbers.

Push-down: a car's 40 minutes of OBD-II, GNSS and a 100 Hz IMU are replayed twice. One vehicle
uploads every sample, and the server runs the query; the other uploads none, and runs it itself.
Both must find the same events. Bytes are IP bytes both ways, with the handshake and the query.
"""
import json
import re
import subprocess
import urllib.request
from pathlib import Path

from report import AGENT, BUILD, Result, Server, cpu_seconds, data, server

VEHICLES, DRIVE_S = 300, 900
FENCE = {"type": "Polygon",
         "coordinates": [[[-180, -90], [0, -90], [0, 90], [-90, 45], [-180, 90]]]}
PLAIN = ["speed > {high} and rpm < {rpm}", "abs(accel_y) > {n} + 4 or coolant > {high}",
         "fuel_rate / (speed + 1) > {high} and ignition", "speed < 1 and rpm > {rpm} for 2min",
         "distance(48.{n}, 11.{n}) < 300 and speed > 5"]
WINDOWED = ["avg(speed, {seconds}s) > {high} and not inside('west')", "rate(speed, {n}s) < -12",
            "max(rpm, {seconds}s) - min(rpm, {seconds}s) > 2 * {rpm}",
            "count(throttle > 95, {seconds}s) > 5", "delta(fuel_level, {n}min, tumbling) < -10"]
BRAKING = "rate(OBD_RX.S01PID0D_VehicleSpeed, 1s) < -7"  # km/h a second; it is a gentle drive


def expressions() -> list[str]:
    return [shape.format(n=n, high=100 + n, rpm=2500 + 50 * n, seconds=6 * n)
            for shape in PLAIN + WINDOWED for n in range(1, 11)]


def evaluations(cloud: Server) -> float:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    call = urllib.request.Request(f"{cloud.url}/metrics",
                                  headers={"Authorization": f"Bearer {cloud.token}"})
    with direct.open(call) as answer:
        return next(float(line.split()[1]) for line in answer.read().decode().splitlines()
                    if "query_evaluations" in line and not line.startswith("#"))


def drive_fleet(folder: Path, queries: list[str]) -> tuple[float, float]:
    """Gives the server's CPU seconds, and its evaluations."""
    fence = folder.with_suffix(".json")
    fence.write_text(json.dumps(FENCE))
    config = folder.with_suffix(".conf")
    config.write_text("[stream]\napplications = off\n")  # load would defer them on one side only
    with server(folder, "--config", config) as cloud:
        cloud.caravan("fence", "add", "west", fence)
        for number, text in enumerate(queries):
            subprocess.run([BUILD / "caravan", "query", "add", f"q{number}", text],
                           env=cloud.environment, check=True, stderr=subprocess.DEVNULL)
        before_s = cpu_seconds(cloud.pid)
        cloud.caravan("sim", "--vehicles", str(VEHICLES), "--duration", f"{DRIVE_S}s",
                      "--speed", "max", "--start", "2024-05-01T08:00Z")
        cloud.caravan("fence", "add", "west", fence)  # a change first finishes all that has come
        return cpu_seconds(cloud.pid) - before_s, evaluations(cloud)


def on_the_server(work: Path) -> Result:
    busy, idle, lua_ns = [], [], []
    for turn in range(3):
        busy.append(drive_fleet(work / f"busy-{turn}", expressions()))
        idle.append(drive_fleet(work / f"idle-{turn}", []))
        lua_ns.append(float(subprocess.check_output([BUILD / "tools/bench/lua_rule"])))
    busy_s, count = min(busy)
    needed = VEHICLES * DRIVE_S * len(expressions())
    if count < needed:
        raise RuntimeError(f"the server made only {count:.0f} of {needed} evaluations")
    return Result("CPU for an evaluation, of 100 queries a vehicle",
                  (busy_s - min(idle)[0]) / needed * 1e9, "ns", min(lua_ns), "a Lua 5.4 rule",
                  min_ratio=0.5)


def replay(cloud: Server, work: Path, name: str, rate: str, place: str) -> tuple[int, list[str]]:
    """Gives the bytes on the air, and the events without their types and ids."""
    car = data("can/obd-gnss-car-2021")
    (work / f"{name}.conf").write_text(f"[signal *]\nrate = {rate}\n")
    enrolled = cloud.enroll(name)
    cloud.caravan("query", "add", name, BRAKING, "--vehicle", name, "--on", place)
    log = subprocess.run([AGENT, "--config", enrolled, "--config", work / f"{name}.conf",
                          "--spool", work / f"{name}.db", "--server", cloud.coap_url,
                          "--dbc", car / "vehicle.dbc", "--dbc", car / "gnss.dbc",
                          "--replay", car / "drive.log"],
                         check=True, text=True, stderr=subprocess.PIPE).stderr
    rows = cloud.caravan("events", name, "--type", "query.*").splitlines()[1:]
    return (sum(map(int, re.findall(r"(\d+) (?:bytes sent|received)", log))),
            [",".join(row.split(",")[0:3:2]) for row in rows])


def pushed_down(work: Path) -> Result:
    with server(work / "server") as cloud:
        many, central = replay(cloud, work, "central", "all", "server")
        few, on_board = replay(cloud, work, "on-board", "off", "auto")
    if not central or on_board != central:
        raise RuntimeError(f"the vehicle finds {on_board}, and the server {central}")
    return Result(f"bytes to find {len(central)} hard brakings on board", few, "B", many,
                  "uploading everything", min_ratio=50)


def run(work: Path) -> list[Result]:
    return [on_the_server(work), pushed_down(work)]
