"""A simulated fleet that drives into a real server in real time, and what the server spends on it.

Each vehicle sends 20 signals at 1 Hz, a tenth of its packets out of order. A hundred of them, the
probes, send in order. One subscriber takes the probes' samples, and another the fleet's events.
"""
import json
import math
import re
import statistics
import subprocess
import threading
import time
import urllib.request
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from report import CARAVAN, DIRECT, Server, cpu_seconds, wait_until

PROBES = 100
FENCES = 1000
# The simulator's own model and encoder would take a third of the cores from the largest fleets.
SHARED_DRIVES = ("--drives", 1000)
ENOUGH = 0.93  # of the work that is due
MAX_EXTRA_CHECKPOINTS = 2


@dataclass(frozen=True)
class Cycles:
    """Compaction comes each hour by default, which would take a run of two. At a shorter period it
    costs more for each sample, not less."""
    checkpoint_s: int = 60
    compaction_s: int = 120

    @property
    def warm_up_s(self) -> int:
        """Until every vehicle's first, shorter compaction is over."""
        return self.compaction_s + self.checkpoint_s + 5


CYCLES = Cycles()


def settings(work: Path, is_full: bool, cycles: Cycles = CYCLES) -> list[str | Path]:
    """The server's options."""
    path = work / f"{'full' if is_full else 'core'}.conf"
    # A cycle starts at a checkpoint, so the wait must end just before one.
    path.write_text(f"[stream]\napplications = {'on' if is_full else 'off'}\n"
                    f"checkpoint = {cycles.checkpoint_s}s\n"
                    f"[history]\ncompact_after = {cycles.compaction_s - 10}s\n")
    return ["--config", path]


def add_fences(target: Server) -> None:
    """Circles of 60 m, evenly over the simulator's city."""
    side = math.ceil(math.sqrt(FENCES))
    features = [{"type": "Feature", "properties": {"name": f"site {n}", "radius_m": 60},
                 "geometry": {"type": "Point", "coordinates": [
                     -98 + (n % side / side - 0.5) * 0.092, 39 + (n // side / side - 0.5) * 0.072]}}
                for n in range(FENCES)]
    path = target.folder.with_suffix(".geojson")
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    target.caravan("fence", "add", path)


def metrics(target: Server) -> dict[str, float]:
    """Those without labels, by name less its prefix and `_total`."""
    request = urllib.request.Request(target.url + "/metrics",
                                     headers={"Authorization": "Bearer " + target.token})
    with DIRECT.open(request) as reply:
        found = re.findall(r"^caravan_(\w+?)(?:_total)? (\S+)$", reply.read().decode(), re.M)
    return {name: float(value) for name, value in found}


@contextmanager
def command(target: Server, *arguments: object) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen([CARAVAN, *map(str, arguments)], env=target.environment, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as child:
        try:
            yield child
        finally:
            child.kill()


class Fleet:
    """One run of the simulator."""

    def __init__(self, stack: ExitStack, target: Server, prefix: str, count: int, *options: object):
        self.child = stack.enter_context(command(
            target, "sim", "--prefix", prefix, "--vehicles", count, "--server", target.coap_url,
            "--duration", "1h", "--timeout", "5min", *options))

    def end(self) -> None:
        self.child.terminate()

    def samples_taken(self) -> int:
        """Waits until all that the vehicles took is durable."""
        summary = self.child.communicate()[0]
        found = re.search(r"(\d+) of (\d+) samples are durable", summary)
        if self.child.returncode != 0 or not found:
            raise RuntimeError(f"the simulator failed:\n{summary}")
        return int(found[2])


class Subscriber:
    """Notes when each item of the live stream comes."""

    def __init__(self, stack: ExitStack, target: Server, *filters: str):
        self.items: list[tuple[float, str]] = []
        self._child = stack.enter_context(command(target, "tail", *filters))
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        for line in self._child.stdout or ():
            if '"signal":"lat"' in line:
                self.items.append((time.time(), line))

    def delays_ms(self, from_s: float, to_s: float, flush_s: int = 2) -> list[float]:
        """From the time of each packet's newest position, which is up to 20 ms before its sending.
        Of a vehicle's seconds, those that end a packet are the ones that wait least."""
        phases: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
        for came_s, line in self.items:
            item = json.loads(line)
            if from_s <= item["time"] < to_s and item["quality"] != "filled":
                phases[item["vehicle"]][int(item["time"]) % flush_s].append(came_s - item["time"])
        return [1000 * delay for by_phase in phases.values()
                for delay in min(by_phase.values(), key=statistics.median)]


def percentile(values: list[float], percent: int) -> float:
    return statistics.quantiles(values, n=100)[percent - 1]


@dataclass
class Load:
    target: Server
    fleets: list[Fleet]
    probes: Subscriber

    def lost_samples(self) -> int:
        """Ends the drive. What the vehicles took, less what their stored totals say."""
        for fleet in self.fleets:
            fleet.end()
        taken = sum(fleet.samples_taken() for fleet in self.fleets)
        wait_until(lambda: metrics(self.target)["stream_groups_behind"] == 0, "the pipelines", 600)
        vehicles = json.loads(self.target.caravan("status", "--vehicles", "--format", "json"))
        return taken - sum(int(vehicle["stored"]["samples_stored"]) for vehicle in vehicles)


def await_connections(target: Server, count: int) -> None:
    def are_connected() -> bool:
        time.sleep(0.25)
        return metrics(target)["ingest_connections"] >= count

    wait_until(are_connected, f"{count} connections", 300)


@contextmanager
def load(target: Server, vehicles: int, flush_s: int = 2, *options: object) -> Iterator[Load]:
    """Returns once all are connected. The options are the simulator's, for all but the probes."""
    with ExitStack() as stack:
        flush = ["--flush", f"{flush_s}s"]
        fleets = [Fleet(stack, target, "probe", PROBES, "--seed", 2, *flush),
                  Fleet(stack, target, "van", vehicles - PROBES, "--fault", "out-of-order=10%",
                        *flush, *options)]
        await_connections(target, vehicles)
        Subscriber(stack, target, "--kind", "event")
        probes = Subscriber(stack, target, "--group", "probe", "--kind", "sample")
        yield Load(target, fleets, probes)


@dataclass(frozen=True)
class Stretch:
    from_s: float
    to_s: float
    cpu_us_a_packet: float
    packets_a_second: float
    payload_bytes: float  # of a packet, less IP, UDP, DTLS and CoAP
    shares_done: dict[str, float]  # of each kind of work that was due

    def kept_up(self) -> "Stretch":
        """Fails if any work was put off, as the CPU would then be too low."""
        if min(self.shares_done.values()) < ENOUGH:
            raise RuntimeError(f"the server did not keep up; of the work due: {self.shares_done}")
        return self


def watch(target: Server, vehicles: int, flush_s: int, cycles: Cycles = CYCLES,
          count: int = 1) -> Stretch:
    """The whole process's CPU for each packet of samples, over so many cycles of compaction."""
    before, from_s, cpu_s = metrics(target), time.time(), -cpu_seconds(target.pid)
    time.sleep(count * cycles.compaction_s)
    # Compaction comes in waves, and one that was held up starts a checkpoint later the next time.
    for _ in range(MAX_EXTRA_CHECKPOINTS):
        archived = metrics(target)["stream_samples_archived"] - before["stream_samples_archived"]
        if archived >= ENOUGH * 20 * vehicles * (time.time() - from_s):
            break
        time.sleep(cycles.checkpoint_s)
    cpu_s += cpu_seconds(target.pid)
    to_s, after = time.time(), metrics(target)
    grown = {name: after[name] - before[name] for name in before}
    due = vehicles * (to_s - from_s)
    packets = due / flush_s
    return Stretch(from_s, to_s, cpu_s / packets * 1e6, packets / (to_s - from_s),
                   grown["ingest_record_bytes"] / packets,
                   {"packets": grown["ingest_uploads"] / packets,
                    "samples": grown["stream_samples"] / (20 * due),
                    "checkpoints": grown["stream_checkpoints"] / (due / cycles.checkpoint_s),
                    "compaction": grown["stream_samples_archived"] / (20 * due),
                    "applications": float(grown["stream_deferrals"] == 0)})
