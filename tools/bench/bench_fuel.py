"""Fuel events on real tank levels, through `caravan import` and `caravan events`.

No theft is on record in the Etios trips, so every event in them is a false alarm. A drain is made
by cutting a trip at a standstill, putting a 15-minute stop there, and lowering all later levels by
15 points. It counts as found where the trip's only event is a `fuel_drop` within a minute of that
stop. The same stops without a drain must raise nothing. The baseline compares neighbouring samples.
"""
import csv
import io
import random
import statistics
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from pathlib import Path

from report import Result, Server, data, server

START_S = 1_700_000_000
STOP_S = 900
DRAIN_PCT = 15
LEAST_CHANGE_PCT = 8  # the server's default
LEAST_LEVEL_PCT = 22  # a gauge that reads less has no room to show the drain
LEAST_DRIVING_S = 240  # on each side of the stop
BASELINE = "neighbouring samples"
SITE_REFUELS = ["2020-01-02 16:05", "2020-01-03 11:05", "2020-01-04 16:00", "2020-01-06 12:50"]


@dataclass(frozen=True)
class Row:
    time_s: float
    rpm: float | None
    speed_kmh: float | None
    level_pct: float


Trip = list[Row]
Event = tuple[float, str]
# The rows of a stop, from its start, its level, the points that go, and a source of chance.
Stop = Callable[[float, float, float, random.Random], Trip]


def siphoned(start_s: float, level: float, drain: float, chance: random.Random) -> Trip:
    begin_s, lasts_s = chance.uniform(60, 400), chance.uniform(30, 400)
    return [Row(start_s + at, 0, 0, level + chance.choice([-0.39, 0, 0, 0.39])
                - drain * min(max((at - begin_s) / lasts_s, 0), 1)) for at in range(2, STOP_S, 2)]


def idling(start_s: float, level: float, drain: float, chance: random.Random) -> Trip:
    return [replace(row, rpm=800) for row in siphoned(start_s, level, drain, chance)]


def unlogged(start_s: float, level: float, drain: float, chance: random.Random) -> Trip:
    return []


STOPS: dict[str, Stop] = {"engine off": siphoned, "idling": idling, "logger off": unlogged}


def read_trip(path: Path) -> Trip:
    return [Row(float(row["engine_run_time_s"]), float(row["rpm"]), float(row["speed_kmh"]),
                float(row["fuel_level_pct"])) for row in csv.DictReader(path.open())]


def level_near(trip: Trip, cut: int) -> float:
    return statistics.median(row.level_pct for row in trip[max(cut - 60, 0):cut + 60])


def choose_cut(trip: Trip, chance: random.Random) -> int | None:
    cuts = [index for index, row in enumerate(trip) if row.speed_kmh == 0
            and LEAST_DRIVING_S <= row.time_s <= trip[-1].time_s - LEAST_DRIVING_S
            and level_near(trip, index) >= LEAST_LEVEL_PCT]
    return chance.choice(cuts) if cuts else None


def with_stop(trip: Trip, cut: int, stop: Stop, drain: float, chance: random.Random) -> Trip:
    """The stop keeps the last reading, with whatever slope and slosh are in it."""
    after = [replace(row, time_s=row.time_s + STOP_S, level_pct=max(row.level_pct - drain, 0))
             for row in trip[cut + 1:]]
    standing = stop(trip[cut].time_s, trip[cut].level_pct, drain, chance)
    return trip[:cut + 1] + [replace(row, level_pct=max(row.level_pct, 0))
                             for row in standing] + after


def fuel_events(running: Server, name: str) -> list[Event]:
    text = running.caravan("events", name, "--type", "refuel", "--type", "fuel_*")
    return [(float(row["time"]), row["type"]) for row in csv.DictReader(io.StringIO(text))]


def detect(running: Server, prefix: str, trips: list[Trip]) -> list[list[Event]]:
    path = running.folder.with_name(f"{prefix}.csv")
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["vehicle", "time", "rpm", "speed", "fuel_level"])
        table.writerows([number, START_S + row.time_s, row.rpm, row.speed_kmh,
                         round(row.level_pct, 2)]
                        for number, trip in enumerate(trips) for row in trip)
    running.caravan("import", prefix + "-{}", path, "--enroll")
    return [[(time - START_S, kind) for time, kind in fuel_events(running, f"{prefix}-{number}")]
            for number in range(len(trips))]


def compare_neighbours(trip: Trip) -> list[Event]:
    return [(row.time_s, "refuel" if row.level_pct > before.level_pct else "fuel_drop")
            for before, row in zip(trip, trip[1:])
            if abs(row.level_pct - before.level_pct) >= LEAST_CHANGE_PCT]


def false_alarms(running: Server, prefix: str, what: str, trips: list[Trip]) -> Result:
    return Result(f"{what}: false alarms in {len(trips)} trips",
                  sum(map(len, detect(running, prefix, trips))), "events",
                  sum(len(compare_neighbours(trip)) for trip in trips), BASELINE, at_most=0)


def share_found(found: list[list[Event]], stops_s: list[float]) -> float:
    return 100 * statistics.mean(
        len(events) == 1 and events[0][1] == "fuel_drop"
        and start_s - 60 <= events[0][0] <= start_s + STOP_S + 60
        for events, start_s in zip(found, stops_s))


def measure_drains(running: Server, trips: list[Trip], kind: str) -> list[Result]:
    chance, prefix = random.Random(kind), kind.replace(" ", "-")
    cuts = [(trip, cut) for trip in trips if (cut := choose_cut(trip, chance)) is not None]
    stops_s = [trip[cut].time_s for trip, cut in cuts]
    drained = [with_stop(trip, cut, STOPS[kind], DRAIN_PCT, chance) for trip, cut in cuts]
    return [Result(f"Etios, {kind}: {len(cuts)} drains found once, and nothing else",
                   share_found(detect(running, prefix, drained), stops_s), "%",
                   share_found(list(map(compare_neighbours, drained)), stops_s), BASELINE,
                   more_is_better=True, at_least=90),
            false_alarms(running, prefix + "-intact", f"Etios, {kind}, no drain",
                         [with_stop(trip, cut, STOPS[kind], 0, chance) for trip, cut in cuts])]


def measure_site(running: Server) -> list[Result]:
    def utc_s(text: str, form: str) -> float:
        return datetime.strptime(text, form).replace(tzinfo=timezone.utc).timestamp()

    def refuels_found(events: list[Event]) -> int:
        return sum(any(kind == "refuel" and abs(time - utc_s(text, "%Y-%m-%d %H:%M")) <= 900
                       for time, kind in events) for text in SITE_REFUELS)

    path = data("fuel/site_vehicle_5min.csv")
    running.enroll("site")
    running.caravan("import", "site", path, "--zone", "UTC", "--map", "Fuel=fuel_level",
                    "--map", "Avg Speed=speed")
    ours = fuel_events(running, "site")
    plain = compare_neighbours([
        Row(utc_s(row["Date Time"], "%d/%m/%Y %I:%M %p"), None, None, float(row["Fuel"]))
        for row in csv.DictReader(path.open())])
    return [Result("site vehicle: refuels found", refuels_found(ours), "of 4",
                   refuels_found(plain), BASELINE, more_is_better=True, at_least=4),
            Result("site vehicle: other events", len(ours) - refuels_found(ours), "events",
                   len(plain) - refuels_found(plain), BASELINE, at_most=0)]


def run(work: Path) -> list[Result]:
    trips = [read_trip(path) for path in sorted(data("drives/etios").glob("*.csv"))]
    levels = [[replace(row, rpm=None, speed_kmh=None) for row in trip] for trip in trips]
    with server(work / "data") as running:
        return [false_alarms(running, "etios", "Etios", trips),
                false_alarms(running, "level", "Etios, the level alone", levels),
                *(result for kind in STOPS for result in measure_drains(running, trips, kind)),
                *measure_site(running)]
