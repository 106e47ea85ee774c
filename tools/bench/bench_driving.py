"""Harsh manoeuvres in three labelled trips of phone motion, which have no speed and no heading.

A finding within a second of an aggressive label is a hit, once for each label. Every other finding
is a false alarm, also where the trip has no label at all. F1 is over the trips' summed counts.
Each trip is scored with the swing limit that is best on the other two together, and again with
that of each alone. The defaults are scored through `caravan import` and `caravan events`. The
baseline is a threshold on a quarter second's mean horizontal acceleration, chosen in the same way.
"""
import csv
import io
import math
import subprocess
from collections import Counter
from itertools import combinations, groupby
from pathlib import Path

from report import BUILD, Result, Server, data, server

TRIPS = ["17", "20", "21"]
START_S = 1_700_000_000
MARGIN_S = 1
CALM_S = 3  # between two of the baseline's findings, as between ours
SLOT_S = 0.25
LIMITS_MPS2 = [step / 20 for step in range(16, 100)]

Reading = tuple[float, ...]  # time, x, y, z
Label = tuple[float, float, bool]  # start, end, whether it is harsh


def readings_of(trip: str) -> list[Reading]:
    lines = data(f"events/{trip}/linear_accel.csv").read_text().splitlines()[1:]
    return [tuple(map(float, line.split(","))) for line in lines]


def labels_of(trip: str) -> list[Label]:
    rows = list(csv.reader(data(f"events/{trip}/groundTruth.csv").open()))[1:]
    return [(float(start), float(end), "nao_" not in name) for name, start, end in rows]


def judge(times: list[float], labels: list[Label]) -> Counter[str]:
    """Those of the false alarms that lie in a calm label are also counted as "calm"."""
    seen = Counter((is_harsh, any(start - MARGIN_S <= time <= end + MARGIN_S for time in times))
                   for start, end, is_harsh in labels)
    return Counter(hits=seen[True, True], missed=seen[True, False], calm=seen[False, True],
                   false=len(times) - seen[True, True])


def f1(counts: Counter[str], wrong: str = "false") -> float:
    return 2 * counts["hits"] / (2 * counts["hits"] + counts[wrong] + counts["missed"])


def our_findings(readings: list[Reading]) -> list[list[float]]:
    done = subprocess.run(
        [BUILD / "tools/bench/manoeuvres", *map(str, LIMITS_MPS2)],
        input="".join(" ".join(map(str, reading)) + "\n" for reading in readings),
        check=True, text=True, stdout=subprocess.PIPE)
    return [list(map(float, line.split())) for line in done.stdout.splitlines()]


def baseline_findings(readings: list[Reading]) -> list[list[float]]:
    slots = [list(slot) for _, slot in groupby(readings, lambda reading: reading[0] // SLOT_S)]
    pushes = [(slot[0][0], math.hypot(sum(each[1] for each in slot), sum(each[2] for each in slot))
               / len(slot)) for slot in slots]

    def above(limit: float) -> list[float]:
        episodes: list[list[tuple[float, float]]] = []
        for time, push in pushes:
            if push >= limit:
                if not episodes or time - episodes[-1][-1][1] > CALM_S:
                    episodes.append([])
                episodes[-1].append((push, time))
        return [max(episode)[1] for episode in episodes]

    return [above(limit) for limit in LIMITS_MPS2]


def best_of(counts: list[Counter[str]]) -> int:
    """The middle one of the grid's points that score best."""
    top = max(map(f1, counts))
    best = [index for index, each in enumerate(counts) if f1(each) == top]
    return best[len(best) // 2]


def held_out(findings: dict[str, list[list[float]]], choosers: int) -> Counter[str]:
    """Sums each trip's counts at the limits that so many other trips choose."""
    counts = {}
    for trip in TRIPS:
        labels = labels_of(trip)
        counts[trip] = [judge(times, labels) for times in findings[trip]]
    scored = Counter[str]()
    for trip in TRIPS:
        for others in combinations([counts[other] for other in TRIPS if other != trip], choosers):
            scored += counts[trip][best_of([sum(each, Counter[str]()) for each in zip(*others)])]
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
    ours = {trip: our_findings(readings[trip]) for trip in TRIPS}
    plain = {trip: baseline_findings(readings[trip]) for trip in TRIPS}
    with server(work / "data") as running:
        defaults = sum((imported(running, trip) for trip in TRIPS), Counter[str]())
    return [*(Result(f"limit from {what}: {spelled(held_out(ours, choosers))}",
                     f1(held_out(ours, choosers)), "F1", f1(held_out(plain, choosers)),
                     "plain threshold", more_is_better=True, at_least=0.85)
              for choosers, what in [(2, "the other two trips"), (1, "one other trip")]),
            Result("limit from the other two trips, counting only labelled stretches",
                   f1(held_out(ours, 2), "calm"), "F1", f1(held_out(plain, 2), "calm"),
                   "plain threshold", more_is_better=True, at_least=0.85),
            Result(f"default limits, imported: {spelled(defaults)}", f1(defaults), "F1",
                   at_least=0.85)]
