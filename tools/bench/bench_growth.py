"""How CPU time and peak memory grow when a job grows tenfold.

Each job runs at a usual size and at ten times that, each time on a new server. A step's CPU is the
command's plus the server's; its memory is the larger of their peaks. The target is tenfold, plus a
fifth for noise and sorting. A command's peak is never under this interpreter's own, about 20 MiB.
"""
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

from report import (AGENT, CARAVAN, Command, Result, Server, Usage, cpu_seconds, measure,
                    peak_resident_bytes, server)

FACTOR = 10
MOST_GROWTH = 12
MOST_TRIES = 30
START = 1_740_787_200

Step = tuple[str, list[Command]]
Job = Callable[[Path, Server, int], Iterator[Step]]


def write(path: Path, *parts: Iterator[str] | list[str]) -> Path:
    with path.open("w") as file:
        for part in parts:
            file.writelines(part)
    return path


def caravan(*arguments: object) -> Command:
    return [CARAVAN, *map(str, arguments)]


def log_job(work: Path, target: Server, scale: int) -> Iterator[Step]:
    """Ten minutes of a van's bus."""
    log, dbc, config = work / "van.log", work / "van.dbc", target.enroll("van")
    config.chmod(0o600)
    target.enroll("other")
    target.caravan("sim", "--log", log, "--dbc", dbc, "--duration", f"{10 * scale}min",
                   "--start", str(START))
    yield "decode", [caravan("decode", "--dbc", dbc, log)]
    yield "pack", [caravan("pack", log)]
    yield "replay", [[AGENT, "--config", config, "--spool", work / "spool", "--dbc", dbc,
                      "--replay", log], caravan("trips", "van")]
    yield "import", [caravan("import", "other", log, "--dbc", dbc), caravan("trips", "other")]


def dbc_job(work: Path, target: Server, scale: int) -> Iterator[Step]:
    """5,000 signals, each with a comment, an attribute and labels, and a frame of each message."""
    ids = [0x10000 + 257 * index for index in range(625 * scale)]
    fields = [(f"{id + (1 << 31)}", f"s{id}_{byte}") for id in ids for byte in range(8)]
    dbc = write(
        work / "big.dbc",
        (f"BO_ {id + (1 << 31)} M{id}: 8 X\n" + "".join(
            f' SG_ s{id}_{byte} : {8 * byte}|8@1+ (1,0) [0|255] "" X\n' for byte in range(8))
         for id in ids),
        (f'CM_ SG_ {id} {name} "What it means";\n' for id, name in fields),
        (f'BA_ "GenSigStartValue" SG_ {id} {name} 0;\n' for id, name in fields),
        (f'VAL_ {id} {name} 0 "off" 1 "on {name}";\n' for id, name in fields))
    log = write(work / "big.log", (f"({START + second}.000000) can0 {id:08X}#{second:016X}\n"
                                   for second in range(10) for id in ids))
    config = target.enroll("van")
    config.chmod(0o600)
    yield "decode", [caravan("decode", "--dbc", dbc, log)]
    yield "replay", [[AGENT, "--config", config, "--spool", work / "spool", "--dbc", dbc,
                      "--replay", log, "--lossless"], caravan("trips", "van")]
    yield "export", [caravan("export", "van")]


def import_job(work: Path, target: Server, scale: int) -> Iterator[Step]:
    """Eight hours at 1 Hz in one CSV file; 30 files; and one file of 30 vehicles."""
    def rows(first: int, count: int, lead: str = "") -> Iterator[str]:
        return (f"{lead}{START + at},{52 + at % 3000 / 1e4:.4f},13.4,{40 + at % 7},{at % 50}\n"
                for at in range(first, first + count))

    header = "time,lat,lon,speed,load\n"
    (work / "days").mkdir()
    for index in range(30 * scale):
        write(work / f"days/{index}.csv", [header], rows(1000 * index, 300))
    write(work / "one.csv", [header], rows(0, 28_800 * scale))
    write(work / "many.csv", ["vehicle," + header],
          *(rows(0, 300, f"{index},") for index in range(30 * scale)))
    for name, source in ("one", "one.csv"), ("days", "days"):
        target.enroll(name)
        yield source, [caravan("import", name, work / source), caravan("trips", name)]
    yield "many.csv", [caravan("import", "v{}", work / "many.csv", "--enroll"), caravan("report")]


def fleet_job(work: Path, target: Server, scale: int) -> Iterator[Step]:
    """300 vehicles in 30 groups, each with a driver, that drive for ten seconds.

    They connect 300 at a time, or a busy machine would measure handshakes that time out.
    """
    names = [f"wave{wave}-{number}" for wave in range(scale) for number in range(1, 301)]
    fleet = write(work / "fleet.csv", ["name,groups\n"],
                  (f"{name},depot-{index // 10}\n" for index, name in enumerate(names)))
    roster = write(work / "roster.csv", ["driver,vehicle,from\n"],
                   (f"Driver of {name},{name},2025-01-01\n" for name in names))
    yield "enrol", [caravan("enroll", "--csv", fleet)]
    yield "roster", [caravan("driver", "import", roster)]
    yield "drive", [caravan("sim", "--vehicles", 300, "--prefix", f"wave{wave}", "--duration",
                            "10s", "--speed", "max", "--server", target.coap_url, "--timeout",
                            "10min") for wave in range(scale)]
    yield "lists", [caravan("vehicles"), caravan("status", "--vehicles"), caravan("tracking"),
                    caravan("driver"), caravan("report"), caravan("quality", "--fresh")]
    yield "orders", [caravan("config", "push", write(work / "a.conf", [";\n"]), "--all"),
                     caravan("query", "add", "fast", "speed > 99"), caravan("rotate", "--all"),
                     caravan("setting", "set", "tank_l=60", "--all")]


def history_job(work: Path, target: Server, scale: int) -> Iterator[Step]:
    """Eight hours of one vehicle's 20 signals at 1 Hz."""
    yield "store", [caravan("sim", "--vehicles", 1, "--duration", f"{8 * scale}h", "--speed", "max",
                            "--start", START, "--server", target.coap_url, "--timeout", "10min"),
                    caravan("trips", "sim-1")]
    yield "export all", [caravan("export", "sim-1")]
    yield "export an hour", [caravan("export", "sim-1", "--from", START, "--to", START + 3600)]
    yield "results", [caravan("trips", "sim-1"), caravan("events", "sim-1"), caravan("report"),
                      caravan("quality", "--from", START)]
    yield "recompute", [caravan("setting", "set", "tank_l=60", "--all"), caravan("trips", "sim-1")]


JOBS: dict[str, Job] = {"log": log_job, "DBC": dbc_job, "import": import_job, "fleet": fleet_job,
                        "history": history_job}


@contextmanager
def new_server(work: Path) -> Iterator[Server]:
    """Checkpoints and compaction wait, or they would fall into steps by the clock."""
    work.mkdir()
    config = write(work / "server.conf", ["[stream]\ncheckpoint = 10min\n"])
    with server(work / "data", "--config", config) as target:
        with patch.dict(os.environ, target.environment):
            yield target


def settle(target: Server) -> float:
    """Waits for work that a step has left behind. Gives the server's CPU time."""
    while True:
        before_s = cpu_seconds(target.pid)
        time.sleep(0.5)
        if cpu_seconds(target.pid) - before_s < 0.02:
            return before_s


def measure_patiently(command: Command) -> Usage:
    """On a busy machine, a command that waits for the applications gives up before they end."""
    for _ in range(MOST_TRIES if command[1] in ("trips", "report") else 0):
        with suppress(subprocess.CalledProcessError):
            return measure(command)
        time.sleep(10)
    return measure(command)


def costs(job: Job, work: Path, scale: int) -> dict[str, tuple[float, int]]:
    """Each step's CPU seconds and peak bytes."""
    found = {}
    with new_server(work) as target:
        for name, commands in job(work, target, scale):
            before_s = cpu_seconds(target.pid)
            Path(f"/proc/{target.pid}/clear_refs").write_text("5")  # which resets the peak
            used = [measure_patiently(command) for command in commands]
            cpu_s = sum(each.cpu_s for each in used) + settle(target) - before_s
            peaks = [peak_resident_bytes(target.pid), *(each.peak_bytes for each in used)]
            found[name] = cpu_s, max(peaks)
    return found


def run(work: Path) -> list[Result]:
    """JOBS in the environment picks some, such as "DBC fleet"."""
    results = []
    for name in os.environ.get("JOBS", " ".join(JOBS)).split():
        usual, large = (costs(JOBS[name], work / f"{name}-{scale}", scale) for scale in (1, FACTOR))
        for step, (cpu_s, peak) in usual.items():
            large_s, large_peak = large[step]
            results += [
                Result(f"{name}, {step}: CPU, {cpu_s:.2f} to {large_s:.2f} s", large_s / cpu_s,
                       "times", at_most=MOST_GROWTH),
                Result(f"{name}, {step}: memory, {peak >> 20} to {large_peak >> 20} MiB",
                       large_peak / peak, "times", at_most=MOST_GROWTH)]
    return results
