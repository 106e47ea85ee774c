"""The archive's size, and how fast one signal reads from it.

Size: real drives are replayed into a server, every sample of every signal, and a simulated fleet
drives into another. Ours is the whole of history.db after compaction, with its indexes, catalogs
and checkpoints. The peer is the same samples as `time,signal,value` CSV, a file for each vehicle,
through zstd at its default level.

Reading: a simulated vehicle drives for a day, with 20 signals at 1 Hz. archive_read.c reads its
speed as (time, value) from history, and from SQLite tables that hold the vehicle's samples a row
each. Each figure is the CPU time of the best of 25 runs, with files cached and connections open.
The store ten times larger has nine more such vehicles.
"""
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from report import AGENT, BUILD, CARAVAN, Result, Server, data, server, wait_until

DRIVES = ["ford-mustang-s550", "honda-civic-8th", "j1939-truck-idle", "nissan-leaf-ze0",
          "obd-gnss-car-2021", "obd-gnss-car-2024", "toyota-rav4-2017"]


def is_compacted(folder: Path) -> bool:
    with closing(sqlite3.connect(folder / "history.db")) as history:
        return not history.execute("SELECT 1 FROM lanes WHERE queued_us IS NOT NULL").fetchone()


def vehicles_of(running: Server) -> list[str]:
    return [row.split(",")[0] for row in running.caravan("vehicles").splitlines()[1:]]


@contextmanager
def archiving(folder: Path) -> Iterator[Server]:
    """A server that has compacted all by the end of the block."""
    config = folder.with_suffix(".conf")
    config.write_text("[history]\ncompact_after = 2s\n")
    with server(folder, "--config", config) as running:
        yield running
        for name in vehicles_of(running):
            running.caravan("events", name)  # waits until all is in history
        wait_until(lambda: is_compacted(folder), "compaction", timeout_s=300)


def csv_size(running: Server) -> int:
    size = 0
    for name in vehicles_of(running):
        script = 'set -o pipefail; "$0" export "$1" --measured | cut -d, -f1-3 | zstd -c'
        size += len(subprocess.run(["bash", "-c", script, CARAVAN, name], check=True,
                                   env=running.environment, stdout=subprocess.PIPE).stdout)
    return size


def size_result(what: str, folder: Path, peer_size: int) -> Result:
    return Result(f"size: {what}", (folder / "history.db").stat().st_size / 1e3, "kB",
                  peer_size / 1e3, "zstd CSV", min_ratio=3)


def real_drives(work: Path) -> Result:
    with archiving(work / "drives") as running:
        for name in DRIVES:
            drive = data(f"can/{name}")
            dbcs = [word for dbc in sorted(drive.glob("*.dbc")) for word in ("--dbc", str(dbc))]
            subprocess.run([AGENT, "--config", running.enroll(name), "--spool", work / name, *dbcs,
                            "--replay", drive / "drive.log", "--lossless"],
                           check=True, capture_output=True)
        peer_size = csv_size(running)
    return size_result("seven real drives, lossless", work / "drives", peer_size)


def simulate_day(running: Server, vehicles: int) -> None:
    subprocess.run([CARAVAN, "sim", "--vehicles", str(vehicles), "--duration", "24h", "--speed",
                    "max"], env=running.environment, check=True, capture_output=True)


def read_ms(folder: Path, *peer_file: Path) -> dict[str, float]:
    output = subprocess.run([BUILD / "tools/bench/archive_read", folder, "speed", *peer_file],
                            check=True, text=True, stdout=subprocess.PIPE).stdout
    rows = [line.split() for line in output.splitlines()]
    if len({(count, total) for _, count, total, _ in rows}) != 1 or int(rows[0][1]) < 40000:
        raise RuntimeError(f"the readers do not agree on a day of samples:\n{output}")
    return {name: float(seconds) * 1e3 for name, _, _, seconds in rows}


def run(work: Path) -> list[Result]:
    with archiving(work / "one") as running:
        simulate_day(running, 1)
        peer_size = csv_size(running)
    with archiving(work / "ten") as running:
        simulate_day(running, 10)
    small, large = read_ms(work / "one", work / "peer.db"), read_ms(work / "ten")
    what = "reading a vehicle-day of one signal"
    return [
        real_drives(work),
        size_result("a simulated vehicle-day at 1 Hz", work / "one", peer_size),
        Result(what, small["history"], "ms", small["indexed"], "indexed SQLite rows", min_ratio=10),
        Result(what, small["history"], "ms", small["clustered"], "clustered SQLite rows"),
        Result(f"{what}, store ten times larger", large["history"], "ms", small["history"],
               "the small store", min_ratio=0.5),
    ]
