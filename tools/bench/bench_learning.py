"""The three learners, in a real server.

Styles: a simulated fleet with drivers of three styles, and the enviroCar and Etios trips. The
baseline cuts the same quarter hours into thirds by their braking alone.
Relevance: a made-up operator confirms the simulated fleet's events by a rule, and errs on one in
ten. The baseline predicts the commoner verdict so far for the event's type.
Drift: made-up trips whose consumption depends on their speed and varies by 6%; in half of the
vehicles it rises by 15%. The baseline raises a trip that is 15% above the mean before it.
"""
import csv
import io
import json
import math
import random
import statistics
import urllib.request
from collections import Counter
from pathlib import Path
from typing import Any

from report import DATA, Result, Server, server, wait_until

VEHICLES, DRIVE = 15, "5h"
MEASURES = ["acceleration_mps2", "braking_mps2", "cornering_mps2"]
START_S = 1_700_000_000
DRIFT_VEHICLES, TRIPS, RISE_AT, RISE, TRIP_EVERY_S = 20, 100, 70, 1.15, 7200


def call(running: Server, path: str, body: object = None) -> Any:
    request = urllib.request.Request(f"{running.url}/api/v1{path}",
                                     None if body is None else json.dumps(body).encode(),
                                     {"Authorization": f"Bearer {running.token}"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return json.load(response)


def table(text: str) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(text)))


def silhouette(groups: list[list[list[float]]]) -> float:
    def distance(a: list[float], b: list[float]) -> float:
        squares = [(x - y) ** 2 for x, y in zip(a, b) if not math.isnan(x - y)]
        return math.sqrt(len(a) * sum(squares) / len(squares))

    def of_point(point: list[float], own: list[list[float]]) -> float:
        inside = sum(distance(point, other) for other in own) / (len(own) - 1)
        outside = min(statistics.mean(distance(point, other) for other in group)
                      for group in groups if group is not own)
        return (outside - inside) / max(outside, inside)

    return statistics.mean(of_point(point, group) for group in groups for point in group)


def measure_silhouette(running: Server, what: str) -> Result:
    vehicles = [score["vehicle"] for score in call(running, "/scores?by=vehicle")["scores"]]
    points = sorted(([row.get(name) or math.nan for name in MEASURES] for vehicle in vehicles
                     for row in call(running, f"/vehicles/{vehicle}/results/style")),
                    key=lambda point: point[1])
    thirds = [points[len(points) * part // 3:len(points) * (part + 1) // 3] for part in range(3)]
    learned = call(running, "/learning")["styles"]
    return Result(f"styles: silhouette of {learned['samples']} {what} quarter hours",
                  learned["silhouette"], "", silhouette(thirds), "thirds by braking", True)


def measure_styles(running: Server, truth: Path) -> Result:
    styles = {row["vehicle"]: row["incident"] for row in table(truth.read_text())
              if row["incident"] in ("calm", "moderate", "brisk")}
    scores = call(running, "/scores?by=vehicle")["scores"]
    by_safety = [["brisk", "moderate", "calm"][3 * rank // VEHICLES] for rank in range(VEHICLES)]
    return Result("styles: drivers given their true style",
                  sum(score["style"] == styles[score["vehicle"]] for score in scores),
                  f"of {VEHICLES}", sum(style == styles[score["vehicle"]] for style, score in
                                        zip(by_safety, scores)), "thirds by safety score", True)


def measure_real_styles(work: Path) -> list[Result]:
    trips = sorted(path for folder in ("envirocar", "etios")
                   for path in DATA.glob(f"drives/{folder}/*.csv") if path.name != "index.csv")
    if not trips:
        return []
    with server(work / "real") as running:
        for path in trips:
            running.enroll(path.stem)
            running.caravan("import", path.stem, path)
        return [measure_silhouette(running, "real")]


def matters(event: Any) -> bool:
    if event["type"].startswith("harsh_"):
        return float(event["fields"]["peak_mps2"]) >= 5
    return bool(event["type"].startswith("fuel_") or event["vehicle"] in ("sim-1", "sim-2"))


def kappas(verdicts: list[bool], guesses: list[bool]) -> tuple[float, float]:
    right = statistics.mean(verdict == guess for verdict, guess in zip(verdicts, guesses))
    said, guessed = statistics.mean(verdicts), statistics.mean(guesses)
    by_chance = said * guessed + (1 - said) * (1 - guessed)
    by_repeating = statistics.mean(a == b for a, b in zip([False, *verdicts], verdicts))
    return (right - by_chance) / (1 - by_chance), (right - by_repeating) / (1 - by_repeating)


def measure_relevance(running: Server) -> list[Result]:
    events = call(running, "/events?limit=1000&type=harsh_*&type=fuel_*&type=refuel"
                           "&type=long_idling&type=speeding")["events"][::-1]
    chance, seen = random.Random(1), Counter[tuple[str, bool]]()
    verdicts, guesses = [], []
    for event in events:
        verdicts.append(matters(event) != (chance.random() < 0.1))
        guesses.append(seen[event["type"], True] > seen[event["type"], False])
        seen[event["type"], verdicts[-1]] += 1
        call(running, f"/vehicles/{event['vehicle']}/events/{event['id']}/verdict",
             {"verdict": "confirmed" if verdicts[-1] else "dismissed"})
    ours = call(running, "/learning")["alerts"]
    return [Result(f"relevance: {name} over {len(events)} verdicts", ours[name], "", plain,
                   "majority by type", True)
            for name, plain in zip(["kappa", "kappa_temporal"], kappas(verdicts, guesses))]


def judge_alarms(alarms: list[list[int]]) -> tuple[int, int]:
    """How many rises were found, and how many alarms came where there was none."""
    return (sum(any(trip >= RISE_AT for trip in trips) for trips in alarms[1::2]),
            sum(number % 2 == 0 or trip < RISE_AT
                for number, trips in enumerate(alarms) for trip in trips))


def measure_drift(running: Server, path: Path) -> list[Result]:
    chance, lines, plain = random.Random(1), ["vehicle,time,speed,fuel_rate"], []
    for number in range(DRIFT_VEHICLES):
        uses = []
        for trip in range(TRIPS):
            speed = chance.uniform(30, 80)
            uses.append(0.08 * (speed / 50) ** -0.3 * chance.gauss(1, 0.06)
                        * (RISE if number % 2 and trip >= RISE_AT else 1))
            lines += [f"{number},{START_S + trip * TRIP_EVERY_S + at},{speed:.1f},"
                      f"{uses[-1] * speed:.3f}" for at in range(0, 2701, 180)]
        plain.append([trip for trip in range(20, TRIPS)
                      if uses[trip] > RISE * statistics.mean(uses[:trip])])
    path.write_text("\n".join(lines))
    running.caravan("import", "drift-{}", path, "--enroll")
    call(running, "/scores")
    # Trips are learned in order, so the alarm of a last, sure case shows that all have been.
    path.write_text("vehicle,time,speed,fuel_rate\n" + "".join(
        f"last,{START_S + trip * TRIP_EVERY_S + at},60,{5 if trip < 25 else 9}\n"
        for trip in range(32) for at in range(0, 2701, 180)))
    running.caravan("import", "drift-{}", path, "--enroll")

    def alarms_of(name: object) -> list[int]:
        text = running.caravan("events", f"drift-{name}", "--type", "consumption_drift")
        return [int(float(row["time"]) - START_S) // TRIP_EVERY_S for row in table(text)]

    wait_until(lambda: alarms_of("last"), "the drift detectors")
    alarms = [alarms_of(number) for number in range(DRIFT_VEHICLES)]
    (found, false), (plain_found, plain_false) = judge_alarms(alarms), judge_alarms(plain)
    delay = statistics.median(trip - RISE_AT + 1 for trips in alarms[1::2] for trip in trips
                              if trip >= RISE_AT)
    return [Result(f"drift: rises found, in a median of {delay:g} trips", found,
                   f"of {DRIFT_VEHICLES // 2}", plain_found, "one trip 15% up", True),
            Result("drift: false alarms", false, "events", plain_false, "one trip 15% up")]


def run(work: Path) -> list[Result]:
    with server(work / "data") as running:
        running.caravan("sim", "--vehicles", str(VEHICLES), "--duration", DRIVE, "--speed", "max",
                        "--start", str(START_S), "--server", running.coap_url, "--incidents",
                        "--incident-truth", work / "truth.csv")
        simulated = [measure_silhouette(running, "simulated"),
                     measure_styles(running, work / "truth.csv"), *measure_relevance(running),
                     *measure_drift(running, work / "trips.csv")]
    return measure_real_styles(work) + simulated
