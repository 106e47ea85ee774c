"""What the demo's server holds: its vehicles, fences and queries, and what is to befall them."""
import csv
import io
import time
from contextlib import ExitStack
from pathlib import Path

from report import CARAVAN, Server, running

TAXIS, COURIERS = 6, 24
COURIERS_PAST_S = 600
TUNNEL_S = range(12, 32)   # of van-2's drive
THEFT_S, HARD_STOP_S = 5, 10
GROUP_SIZES = {"taxi": TAXIS, "courier": COURIERS, "van": 3}

Position = tuple[float, float]   # longitude, latitude


def enroll_fleet(cloud: Server, work: Path) -> None:
    rows = [f"{group}-{n},DEMO {group[0].upper()}{n:02},Simulated van,{group}\n"
            for group, size in GROUP_SIZES.items() for n in range(1, size + 1)]
    (work / "fleet.csv").write_text("name,plate,model,groups\n" + "".join(rows))
    cloud.caravan("enroll", "--csv", work / "fleet.csv", "--out", work / "configs")
    for n in range(1, TAXIS + 1):
        for shift, note in ("a", "First shift"), ("b", "Second shift"):
            cloud.api("/drivers", {"name": f"taxi-{n}-{shift}", "note": note})


def route_of(cloud: Server, seed: int) -> list[Position]:
    """Where that seed's van will be, at each second of its first minute."""
    truth = cloud.caravan("sim", "--log", "/dev/null", "--duration", "1min", "--seed", str(seed),
                          "--truth", "-")
    seconds: dict[int, dict[str, float]] = {}
    for row in csv.DictReader(io.StringIO(truth)):
        seconds.setdefault(int(float(row["time"])), {})[row["signal"]] = float(row["value"])
    return [(at["Position.Longitude"], at["Position.Latitude"]) for at in seconds.values()]


def fence(name: str, kind: str, coordinates: object, **rules: object) -> object:
    properties: dict[str, object] = {"name": name, **rules}
    return {"type": "Feature", "properties": properties,
            "geometry": {"type": kind, "coordinates": coordinates}}


def add_fences(cloud: Server) -> None:
    old_town = [(-98.027, 38.981), (-98.018, 38.9775), (-98.0095, 38.982), (-98.0105, 38.991),
                (-98.022, 38.9925), (-98.027, 38.981)]
    cloud.api("/fences", {"type": "FeatureCollection", "features": [
        fence("Old town", "Polygon", [old_town], speed_limit_kmh=60),
        fence("Offices", "Point", (-97.993, 39.0072), radius_m=600),
        fence("Depot", "Point", route_of(cloud, 1)[0], radius_m=100, margin_m=10, exit_delay_s=2),
        fence("Tunnel", "LineString", route_of(cloud, 2)[TUNNEL_S.start:TUNNEL_S.stop], width_m=40),
    ]})
    cloud.caravan("fence", "grid", "Zone", "--bbox", "-98.047,38.9635,-97.953,39.0365",
                  "--cell", "2.8km")


def add_queries(cloud: Server) -> None:
    cloud.api("/queries", {"name": "hard-stop", "expression": "rate(speed, 1s) < -18",
                           "groups": ["van"], "capture": {"frames": True}})
    cloud.api("/queries", {"name": "fast-in-old-town",
                           "expression": 'avg(speed, 10s) > 65 and inside("Old town")'})


def start_fleet(cloud: Server, work: Path, cleanup: ExitStack, prefix: str, vehicles: int,
                past_s: int, *options: str) -> None:
    """Returns once that much history is stored. The fleet drives on until `cleanup`."""
    log = work / f"{prefix}.log"
    fleet = cleanup.enter_context(running(
        [CARAVAN, "sim", "--prefix", prefix, "--vehicles", str(vehicles), "--incidents",
         "--past", f"{past_s}s", "--duration", f"{past_s + 86400}s", *options],
        log, cloud.environment))
    cleanup.callback(fleet.kill)   # or it would wait to deliver to a server that Ctrl-C has ended
    began = time.time()
    for name in (f"{prefix}-{n + 1}" for n in range(vehicles)):
        while (cloud.api(f"/vehicles/{name}")["newest_sample"] or 0) < began - 5:
            if fleet.poll() is not None:
                raise RuntimeError(log.read_text())
            time.sleep(0.2)


def set_up(cloud: Server, work: Path, days: int, cleanup: ExitStack) -> None:
    enroll_fleet(cloud, work)
    cloud.caravan("setting", "set", "fuel_price=1.70", "tank_l=70", "--all")
    add_fences(cloud)
    add_queries(cloud)
    # A software update goes wrong towards the end of the taxis' history.
    start_fleet(cloud, work, cleanup, "taxi", TAXIS, days * 86400, "--taxi", "--seed", "11",
                "--models", "2", "--update", f"2.0@{max(days * 24 - 7, 1)}h",
                "--fault", "invalid:coolant=15%@2.0", "--fault", "missing:altitude=1%",
                "--fault", "outlier:rpm=0.3%")
    start_fleet(cloud, work, cleanup, "courier", COURIERS, COURIERS_PAST_S, "--seed", "12",
                "--stage", f"1:theft@{COURIERS_PAST_S + THEFT_S}s")
