"""What the static agent takes: disk, memory, CPU and writes to flash.

A full bus is the RAV4's frames, played round and round at 8,000 a second, one at a time, into the
agent's datagram socket. The agent decodes them with the RAV4's DBC, and sends every signal at 1 Hz,
filtered, to a real server. CPU is the whole process's, user and system; memory is its peak. With
raw capture, the run spans a whole chain, and the server must have every frame.

Writes are what the kernel accounts to the agent, in whole pages, over a 32-minute replay that is
flushed every 2 s. They include the spool's creation, its WAL and every checkpoint, but not the file
system's own journal.
"""
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from report import (AGENT, BUILD, Command, Result, Server, Skip, cpu_seconds, data, measure,
                    peak_resident_bytes, running, server, wait_until)

FRAMES_A_SECOND = 8000
FLUSH_S = 2
REPLAY_SPEED = 60
MIB = 1 << 20


def agent_command(cloud: Server, name: str, work: Path, config: str) -> Command:
    (work / f"{name}.conf").write_text(config)
    return [AGENT, "--config", cloud.enroll(name), "--config", work / f"{name}.conf",
            "--spool", work / f"{name}.db", "--server", cloud.coap_url]


def carry_full_bus(cloud: Server, name: str, work: Path, config: str,
                   duration_s: int) -> tuple[float, float]:
    """Gives the percentage of a core, and MiB resident, once the server has what was sent."""
    rav4 = data("can/toyota-rav4-2017")
    with tempfile.TemporaryDirectory() as short_folder:   # a socket's path has at most 107 bytes
        bus = Path(short_folder) / "bus"
        config += f"[clock]\nsystem = trust\n[can can0]\nsocket = {bus}\ndbc = {rav4}/vehicle.dbc\n"
        with running(agent_command(cloud, name, work, config), work / f"{name}.log") as agent:
            wait_until(bus.exists, "the agent's socket")
            began_s, began_cpu_s = time.monotonic(), cpu_seconds(agent.pid)
            subprocess.run([BUILD / "tools/bench/pace_frames", rav4 / "drive.log", bus,
                            str(FRAMES_A_SECOND), str(FRAMES_A_SECOND * duration_s)], check=True)
            if time.monotonic() - began_s > 1.05 * duration_s:
                raise RuntimeError(f"the bus did not reach {FRAMES_A_SECOND} frames a second")
            time.sleep(2 * FLUSH_S)
            used_s = cpu_seconds(agent.pid) - began_cpu_s
            resident = peak_resident_bytes(agent.pid)
    speeds = cloud.caravan("export", name, "--measured", "--signal", "SPEED.SPEED").count("\n") - 1
    if speeds < duration_s:
        raise RuntimeError(f"the server has {speeds} speeds from {duration_s} s")
    return 100 * used_s / duration_s, resident / MIB


def decoding(cloud: Server, work: Path) -> Iterator[Result]:
    percent, resident_mib = carry_full_bus(cloud, "decoding", work, "", 30)
    yield Result("full bus, CPU", percent, "% of a core", at_most=3)
    yield Result("full bus, resident", resident_mib, "MiB", at_most=8)


def capturing(cloud: Server, work: Path) -> Iterator[Result]:
    duration_s = 65
    percent, resident_mib = carry_full_bus(cloud, "capturing", work,
                                           "[capture]\nmode = continuous\n", duration_s)
    frames = cloud.caravan("export", "capturing", "--format", "candump").count("\n")
    if frames != FRAMES_A_SECOND * duration_s:
        raise RuntimeError(f"the server has {frames} of {FRAMES_A_SECOND * duration_s} frames")
    yield Result("full bus with raw capture, CPU", percent, "% of a core", at_most=10)
    yield Result("full bus with raw capture, resident", resident_mib, "MiB", at_most=16)


def flash_writes(cloud: Server, work: Path) -> Result:
    car = data("can/obd-gnss-car-2024")
    usage = measure([*agent_command(cloud, "writing", work, ""), "--replay", car / "drive.log",
                     "--dbc", car / "vehicle.dbc", "--dbc", car / "gnss.dbc",
                     "--speed", str(REPLAY_SPEED)])
    if usage.written_bytes == 0:
        raise Skip("needs a file system that accounts writes")
    lines = (car / "drive.log").read_text().splitlines()
    first_s, last_s = (float(line.split()[0].strip("()")) for line in (lines[0], lines[-1]))
    flushes = (last_s - first_s) / FLUSH_S
    return Result("written to flash", usage.written_bytes / flushes / 1024, "KiB a flush",
                  at_most=16)


def run(work: Path) -> list[Result]:
    with server(work / "server") as cloud:
        return [Result("static binary", AGENT.stat().st_size / 1e6, "MB", at_most=4),
                *decoding(cloud, work), *capturing(cloud, work), flash_writes(cloud, work)]
