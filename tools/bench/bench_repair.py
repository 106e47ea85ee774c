"""Ten-second holes in real drives, filled by the server, against a straight line.

Every signal loses ten seconds of each thirty. The rest is imported into a real server, once for
each of six places of the holes, and exported. A filled value is compared with the drive's own at
that time, as is the line between the samples on either side. Errors are means.

Untouched drives are imported too, for the share of real samples that cleaning calls faulty.
"""
import bisect
import csv
import math
import subprocess
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean

from report import CARAVAN, Result, Server, data, server

DRIVES = {"2021, out": ("obd-gnss-car-2021/drive.log", "obd-gnss-car-2021/gnss.nmea"),
          "2021, back": ("obd-gnss-car-2021/drive2.log", "obd-gnss-car-2021/gnss2.nmea"),
          "2024": ("obd-gnss-car-2024/drive.log", "obd-gnss-car-2024/gnss.nmea")}
UNITS = {"gnss_speed": "km/h", "speed": "km/h", "altitude": "m", "rpm": "1/min"}
SIGNALS = ["lat", "lon", "heading", *UNITS]
HOLE_S, CYCLE_S, METRES_PER_DEGREE = 10, 30, 111_195

Series = list[tuple[float, float]]
Drive = dict[str, Series]


def read_drive(log: str, nmea: str) -> Drive:
    """The first sample of each second, as the agent sends them by default."""
    command: list[str | Path] = [CARAVAN, "decode", "--obd", "--nmea", data(f"can/{nmea}")]
    command += [word for name in SIGNALS for word in ("--signal", name)]
    rows = subprocess.run([*command, data(f"can/{log}")], check=True, text=True,
                          capture_output=True).stdout.splitlines()[1:]
    drive: Drive = defaultdict(list)
    for time, name, value in csv.reader(rows):
        if not drive[name] or float(time) - drive[name][-1][0] > 0.9:
            drive[name].append((float(time), float(value)))
    return drive


def repair(running: Server, name: str, drive: Drive, work: Path) -> list[list[str]]:
    rows: dict[float, dict[str, float]] = defaultdict(dict)
    for signal, series in drive.items():
        for time, value in series:
            rows[time][signal] = value
    path = work / f"{name}.csv"
    with path.open("w") as file:
        writer = csv.DictWriter(file, ["time", *drive])
        writer.writeheader()
        writer.writerows({"time": time, **rows[time]} for time in sorted(rows))
    return import_and_export(running, name, path)


def import_and_export(running: Server, name: str, path: Path) -> list[list[str]]:
    running.enroll(name)
    subprocess.run([CARAVAN, "import", name, path], env=running.environment, check=True,
                   capture_output=True)
    return list(csv.reader(running.caravan("export", name).splitlines()[1:]))


def on_line(series: Series, time: float) -> tuple[float, float]:
    """The value between the samples around that time, and how far apart those are."""
    after = bisect.bisect(series, (time, math.inf))
    (start, first), (end, last) = series[after - 1], series[after]
    return first + (last - first) * (time - start) / (end - start), end - start


def errors(rows: list[list[str]], whole: Drive, holed: Drive) -> dict[str, Series]:
    """For each signal, ours and the line's at each filled sample in one of our holes."""
    missed: dict[str, dict[str, tuple[float, float]]] = defaultdict(dict)
    for time, signal, value, quality in rows:
        if quality != "filled":
            continue
        truth, true_gap_s = on_line(whole[signal], float(time))
        line, gap_s = on_line(holed[signal], float(time))
        if true_gap_s < 1.5 and gap_s > HOLE_S - 1:
            missed[signal][time] = (float(value) - truth, line - truth)
    east = math.cos(math.radians(whole["lat"][0][1]))
    found = {signal: [(abs(ours), abs(line)) for ours, line in missed[signal].values()]
             for signal in UNITS}
    found["position"] = [
        (METRES_PER_DEGREE * math.hypot(ours, east * missed["lon"][time][0]),
         METRES_PER_DEGREE * math.hypot(line, east * missed["lon"][time][1]))
        for time, (ours, line) in missed["lat"].items()]
    return found


def measure_drive(running: Server, number: int, title: str, work: Path) -> list[Result]:
    whole = read_drive(*DRIVES[title])
    found: dict[str, Series] = defaultdict(list)
    wanted = 0
    for phase in range(0, CYCLE_S, 5):
        holed = {signal: [item for item in series if (item[0] + phase) % CYCLE_S >= HOLE_S]
                 for signal, series in whole.items()}
        wanted += len(whole["lat"]) - len(holed["lat"])
        rows = repair(running, f"holed-{number}-{phase}", holed, work)
        for signal, pairs in errors(rows, whole, holed).items():
            found[signal] += pairs
    targets = {"position": 2.0, "speed": 1.0, "gnss_speed": 1.0}
    results = [Result(f"{title}: {signal}", fmean(ours for ours, _ in pairs),
                      UNITS.get(signal, "m"), fmean(line for _, line in pairs), "straight line",
                      min_ratio=targets.get(signal))
               for signal, pairs in found.items() if pairs]
    return [*results, Result(f"{title}: missing fixes filled",
                             100 * len(found["position"]) / wanted, "%")]


def measure_cleaning(running: Server, title: str, names: list[str]) -> list[Result]:
    flaws: Counter[str] = Counter()
    for name in names:
        for line in running.caravan("export", name, "--format", "jsonl", "--signal", "lat",
                                    "--signal", "*speed", "--signal", "rpm").splitlines():
            flaws[line.partition('"flaw":"')[2].partition('"')[0]] += '"filled"' not in line
    return [Result(f"{title}: samples called {flaw}", 100 * count / flaws.total(), "%")
            for flaw, count in sorted(flaws.items()) if flaw]


def run(work: Path) -> list[Result]:
    with server(work / "data") as running:
        results = []
        for number, title in enumerate(DRIVES):
            results += measure_drive(running, number, title, work)
            repair(running, f"whole-{number}", read_drive(*DRIVES[title]), work)
        trips = sorted(data("drives/envirocar").glob("5*.csv"))
        for trip in trips:
            import_and_export(running, trip.stem, trip)
        return (results
                + measure_cleaning(running, "three drives", [f"whole-{n}" for n in range(3)])
                + measure_cleaning(running, "enviroCar", [trip.stem for trip in trips]))
