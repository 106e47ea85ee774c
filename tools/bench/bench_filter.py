"""The agent's outlier filter, on real speed, rpm and position with spikes injected.

One sample in 50, at random, is moved up or down by a random amount between the bounds below, and
stays within what the signal can hold; a fifth of the spikes last two samples. Real samples count as
removed whether that happens beside a spike or in the untouched drive.
"""
import random
import subprocess
from dataclasses import replace
from pathlib import Path

from report import BUILD, Result, data

# The smallest and largest spike, and the range of the signal's field.
SPIKES = {"speed": (20, 200, 0, 255), "rpm": (2000, 12000, 0, 16383),
          "lat": (0.002, 2, -90, 90), "lon": (0.003, 2, -180, 180)}
# A drive, and its signal for each well-known one.
DRIVES = {
    "toyota-rav4-2017": {"speed": "SPEED.SPEED", "rpm": "ENGINE_RPM.RPM",
                         "lat": "lat", "lon": "lon"},
    "honda-civic-8th": {"speed": "ENGINE_DATA.XMISSION_SPEED", "rpm": "POWERTRAIN_DATA.ENGINE_RPM"},
    "j1939-truck-idle": {"rpm": "EEC1.EngineSpeed"},
    "obd-gnss-car-2021": {name: name for name in SPIKES},
    "obd-gnss-car-2024": {name: name for name in SPIKES},
}
Series = list[tuple[int, float]]


def read_drive(drive: str, names: dict[str, str]) -> dict[str, Series]:
    folder = data(f"can/{drive}")
    command: list[str | Path] = [BUILD / "caravan", "decode", "--obd",
                                 "--dbc", folder / "vehicle.dbc"]
    if "lat" in names:
        command += ["--nmea", folder / "gnss.nmea"]
    for name in names.values():
        command += ["--signal", name]
    rows = subprocess.run([*command, folder / "drive.log"], check=True, text=True,
                          capture_output=True)
    found: dict[str, Series] = {name: [] for name in names.values()}
    for time, name, value in (row.split(",") for row in rows.stdout.splitlines()[1:]):
        found[name].append((round(float(time) * 1e6), float(value)))
    return {known: found[name] for known, name in names.items()}


def inject(signal: str, series: Series, seeded: random.Random) -> tuple[Series, set[int]]:
    least, most, low, high = SPIKES[signal]
    spiked, places = list(series), set()
    for first in seeded.sample(range(len(series) - 1), len(series) // 50):
        move = seeded.choice((-1, 1)) * least * (most / least) ** seeded.random()
        if not low <= series[first][1] + move <= high:
            move = -move
        for at in range(first, first + (2 if seeded.random() < 0.2 else 1)):
            spiked[at] = (series[at][0], min(max(series[at][1] + move, low), high))
            places.add(at)
    return spiked, places


def outliers(signal: str, series: Series) -> set[int]:
    verdicts = subprocess.run([BUILD / "tools/bench/spike_filter", signal], check=True, text=True,
                              input="".join(f"{time} {value!r}\n" for time, value in series),
                              stdout=subprocess.PIPE).stdout.split()
    assert len(verdicts) == len(series)
    return {at for at, verdict in enumerate(verdicts) if verdict == "1"}


def measure_signal(signal: str, drives: list[Series]) -> list[Result]:
    seeded = random.Random(1)
    spikes = caught = real = removed = 0
    for series in drives * 10:
        spiked, places = inject(signal, series, seeded)
        found = outliers(signal, spiked)
        spikes += len(places)
        caught += len(found & places)
        real += len(series) - len(places)
        removed += len((found | outliers(signal, series)) - places)
    return [Result(f"{signal}: spikes removed", 100 * caught / spikes, "%", at_least=95),
            Result(f"{signal}: real samples removed", 100 * removed / real, "%", at_most=0.1)]


def run(work: Path) -> list[Result]:
    drives = [read_drive(drive, names) for drive, names in DRIVES.items()]
    results = [result for signal in SPIKES for result in
               measure_signal(signal, [drive[signal] for drive in drives if signal in drive])]
    # On their own, since the many fast samples above would hide them.
    for signal in ("speed", "rpm"):
        results += [replace(result, what=f"{result.what}, a sample every 7 s", at_least=None)
                    for result in measure_signal(signal, [drives[-1][signal]])]
    return results
