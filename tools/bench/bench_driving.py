"""Harsh manoeuvres in three labelled trips of phone motion, which have no speed and no heading.

A finding within a second of an aggressive label is a hit, once for each label. Every other finding
is a false alarm, also where the trip has no label at all. F1 is over the trips' summed counts.
Limits are chosen from a grid on one trip and scored on each of the other two. The defaults are
scored through `caravan import` and `caravan events`. The baseline is a threshold on the horizontal
acceleration's mean over half a second, chosen in the same way.
"""
import csv
import io
import math
import subprocess
from collections import Counter
from itertools import permutations, product
from pathlib import Path

from report import BUILD, Result, Server, data, server

TRIPS = ["17", "20", "21"]
START_S = 1_700_000_000
MARGIN_S = 1
CALM_S = 3  # between two of the baseline's findings, as between ours
BASELINE_READINGS = 25
OUR_GRID = list(product([held / 4 for held in range(8, 21)], [swing / 5 for swing in range(5, 16)]))
BASELINE_GRID = [limit / 10 for limit in range(15, 61)]

Reading = tuple[float, ...]  # time, x, y, z


def readings_of(trip: str) -> list[Reading]:
    lines = data(f"events/{trip}/linear_accel.csv").read_text().splitlines()[1:]
    return [tuple(map(float, line.split(","))) for line in lines]


def labels_of(trip: str) -> list[tuple[float, float]]:
    rows = list(csv.reader(data(f"events/{trip}/groundTruth.csv").open()))[1:]
    return [(float(start), float(end)) for name, start, end in rows if "nao_" not in name]


def judge(times: list[float], labels: list[tuple[float, float]]) -> Counter[str]:
    hits = sum(any(start - MARGIN_S <= time <= end + MARGIN_S for time in times)
               for start, end in labels)
    return Counter(hits=hits, false=len(times) - hits, missed=len(labels) - hits)


def f1(counts: Counter[str]) -> float:
    return 2 * counts["hits"] / (2 * counts["hits"] + counts["false"] + counts["missed"])


def our_findings(readings: list[Reading]) -> list[list[float]]:
    done = subprocess.run(
        [BUILD / "tools/bench/manoeuvres", *(str(limit) for pair in OUR_GRID for limit in pair)],
        input="".join(" ".join(map(str, reading)) + "\n" for reading in readings),
        check=True, text=True, stdout=subprocess.PIPE)
    return [list(map(float, line.split())) for line in done.stdout.splitlines()]


def baseline_findings(readings: list[Reading]) -> list[list[float]]:
    windows = (readings[at:at + BASELINE_READINGS]
               for at in range(0, len(readings) - BASELINE_READINGS, 5))
    pushes = [(window[len(window) // 2][0],
               math.hypot(sum(each[1] for each in window), sum(each[2] for each in window))
               / len(window)) for window in windows]

    def above(limit: float) -> list[float]:
        times = [time for time, push in pushes if push >= limit]
        return [time for before, time in zip([-math.inf, *times], times) if time - before > CALM_S]

    return [above(limit) for limit in BASELINE_GRID]


def best_of(counts: list[Counter[str]]) -> int:
    """The middle one of the grid's points that score best."""
    top = max(map(f1, counts))
    best = [index for index, each in enumerate(counts) if f1(each) == top]
    return best[len(best) // 2]


def held_out(findings: dict[str, list[list[float]]]) -> dict[str, Counter[str]]:
    """For each trip, and for all, the counts with the limits that each other trip chose."""
    counts = {}
    for trip in TRIPS:
        labels = labels_of(trip)
        counts[trip] = [judge(times, labels) for times in findings[trip]]
    scored: dict[str, Counter[str]] = {name: Counter() for name in [*TRIPS, "all"]}
    for chooser, trip in permutations(TRIPS, 2):
        for name in (trip, "all"):
            scored[name] += counts[trip][best_of(counts[chooser])]
    return scored


def imported(running: Server, trip: str) -> Counter[str]:
    running.enroll(f"trip-{trip}")
    running.caravan("import", f"trip-{trip}", data(f"events/{trip}/linear_accel.csv"),
                    "--start", str(START_S), "--map", "t=time",
                    *(f"--map={axis}=accel_{axis}" for axis in "xyz"))
    text = running.caravan("events", f"trip-{trip}", "--type", "harsh_*", "--type", "*crash")
    offset_s = START_S - readings_of(trip)[0][0]
    return judge([float(row["time"]) - offset_s for row in csv.DictReader(io.StringIO(text))],
                 labels_of(trip))


def spelled(counts: Counter[str]) -> str:
    return f"{counts['hits']} found, {counts['missed']} missed, {counts['false']} false"


def run(work: Path) -> list[Result]:
    readings = {trip: readings_of(trip) for trip in TRIPS}
    ours = held_out({trip: our_findings(readings[trip]) for trip in TRIPS})
    plain = held_out({trip: baseline_findings(readings[trip]) for trip in TRIPS})
    with server(work / "data") as running:
        defaults = sum((imported(running, trip) for trip in TRIPS), Counter[str]())
    return [*(Result(f"limits from another trip, on {name}: {spelled(ours[name])}", f1(ours[name]),
                     "F1", f1(plain[name]), "plain threshold", more_is_better=True,
                     at_least=0.85 if name == "all" else None) for name in ours),
            Result(f"default limits, imported: {spelled(defaults)}", f1(defaults), "F1",
                   at_least=0.85)]
