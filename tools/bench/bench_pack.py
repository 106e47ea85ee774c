"""Whole buses: `caravan pack` and the agent's capture, against `xz -9e` on the same candump logs.

Every packed log is unpacked and compared. Speed is CPU time, user and system, over all the logs.
Capture is the agent's own writer of records (capture_size.c), in chains of 60 s that are flushed
every 2 s; it counts whole records, and no datagram headers. The last two logs have no target, and
are not in the means.
"""
import filecmp
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from report import BUILD, CARAVAN, Result, data, measure

LOGS = ["ford-mustang-s550", "honda-civic-8th", "j1939-truck-idle", "nissan-leaf-ze0",
        "obd-gnss-car-2021", "obd-gnss-car-2024", "toyota-rav4-2017"]
OTHER_LOGS = ["obd-gnss-car-2021/drive2.log", "obd-kona-ev-scan/drive.log"]
PEER, SIZE_UNIT = "xz -9e", "B a frame"


@dataclass(frozen=True)
class Figures:
    frames: int
    xz_size: float   # bytes a frame, like the next two
    pack_size: float
    capture_size: float
    xz_cpu_s: float
    pack_cpu_s: float
    unpack_cpu_s: float


def measure_log(log: Path, work: Path) -> Figures:
    xz = measure(["xz", "-9e"], log, work / "xz")
    pack = measure([CARAVAN, "pack"], log, work / "packed")
    unpack = measure([CARAVAN, "unpack"], work / "packed", work / "restored")
    if not filecmp.cmp(log, work / "restored", shallow=False):
        raise RuntimeError(f"{log} did not come back")
    measure([BUILD / "tools/bench/capture_size"], log, work / "capture")
    frames = log.read_bytes().count(b"\n")
    return Figures(frames, (work / "xz").stat().st_size / frames,
                   (work / "packed").stat().st_size / frames,
                   int((work / "capture").read_text()) / frames, xz.cpu_s, pack.cpu_s, unpack.cpu_s)


def totals(logs: list[Figures]) -> list[Result]:
    xz_size = geometric_mean(log.xz_size for log in logs)
    millions = sum(log.frames for log in logs) / 1e6
    return [
        Result("pack, geometric mean", geometric_mean(log.pack_size for log in logs), SIZE_UNIT,
               xz_size, PEER, min_ratio=2.8),
        Result("capture, geometric mean", geometric_mean(log.capture_size for log in logs),
               SIZE_UNIT, xz_size, PEER, min_ratio=2.2),
        Result("pack, CPU", sum(log.pack_cpu_s for log in logs) / millions, "us a frame",
               sum(log.xz_cpu_s for log in logs) / millions, PEER, min_ratio=5),
        Result("unpack, CPU", sum(log.unpack_cpu_s for log in logs) / millions, "us a frame"),
    ]


def run(work: Path) -> list[Result]:
    logs = {name: measure_log(data(f"can/{name}/drive.log"), work) for name in LOGS}
    others = {name: measure_log(data(f"can/{name}"), work) for name in OTHER_LOGS}
    return [
        *(Result(f"pack, {name}", log.pack_size, SIZE_UNIT, log.xz_size, PEER, min_ratio=1.9)
          for name, log in logs.items()),
        *(Result(f"capture, {name}", log.capture_size, SIZE_UNIT, log.xz_size, PEER)
          for name, log in logs.items()),
        *totals(list(logs.values())),
        *(Result(f"pack, {name}", log.pack_size, SIZE_UNIT, log.xz_size, PEER)
          for name, log in others.items()),
    ]
