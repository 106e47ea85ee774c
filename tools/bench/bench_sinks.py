"""Sinks through an outage, what one that is down costs ingest, and what each costs the server.

Outage: a live simulated fleet feeds all seven sinks. Their servers are killed for a minute, and
halfway through that Caravan is killed and started again. Afterwards each must hold every sample of
the simulator's truth, PostgreSQL each once, and Redis the latest of each signal.

Ingest: the same fleet drives as fast as it can into a server with no sinks, and into one whose six
network sinks are all down. Each figure is the least of three runs, taken by turns.

Cost: each sink in turn delivers the same backlog. The figure is Caravan's CPU time alone.
"""
import csv
import json
import os
import signal
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

from report import CARAVAN, Result, Server, cpu_seconds, server, wait_until
from sink_peers import Item, Peer, running_peers

OUTAGE_S, MARGIN_S = 60, 8
PATIENCE_S = 120

Sample = tuple[str, str, float, float]  # vehicle, signal, time, value


def add_sink(cloud: Server, name: str, peer: Peer, *options: str) -> None:
    settings = peer.settings()
    for key, value in settings.get("options", {}).items():
        options += ("--option", f"{key}={value}")
    if "secret" in settings:
        options += ("--secret-file", "-")
    subprocess.run([CARAVAN, "sink", "add", name, settings["url"], *options], text=True,
                   input=settings.get("secret"), env=cloud.environment, check=True,
                   capture_output=True)


def wait_until_delivered(cloud: Server) -> list[Item]:
    def statuses() -> list[Item]:
        time.sleep(0.2)
        return [sink["status"] for sink in json.loads(cloud.caravan("sink", "--format", "json"))]

    cloud.caravan("report")  # which waits for the pipelines
    wait_until(lambda: all(each["lag_bytes"] == 0 for each in statuses()), "sinks", PATIENCE_S)
    return statuses()


def samples_in(peer: Peer) -> list[Sample]:
    return [(item["vehicle"], item["signal"], item["time"], item["value"])
            for item in peer.items() if item.get("quality") == "measured"]


def compare(name: str, peer: Peer, truth: set[Sample]) -> list[Result]:
    if name == "redis":
        truth = set({sample[:2]: sample for sample in sorted(truth)}.values())
    try:  # a subscriber, or the last file, may be a moment behind
        wait_until(lambda: truth <= set(samples_in(peer)), name, 10)
    except TimeoutError:
        pass
    found = samples_in(peer)
    return [Result(f"{name}: lost of {len(truth):,}", len(truth - set(found)), "samples",
                   at_most=0),
            Result(f"{name}: twice", len(found) - len(set(found)), "samples",
                   at_most=0 if name == "postgresql" else None)]


def measure_outage(work: Path, peers: dict[str, Peer]) -> list[Result]:
    with ExitStack() as stack:
        with server(work / "outage") as cloud:
            for name, peer in peers.items():
                add_sink(cloud, name, peer)
            fleet = subprocess.Popen(
                [CARAVAN, "sim", "--vehicles", "20", "--duration", f"{OUTAGE_S + 2 * MARGIN_S}s",
                 "--truth", work / "truth.csv"], env=cloud.environment)
            stack.callback(fleet.kill)
            time.sleep(MARGIN_S)
            for peer in peers.values():
                peer.kill()
            time.sleep(OUTAGE_S / 2)
            os.kill(cloud.pid, signal.SIGKILL)
        with server(work / "outage", "--coap", f"127.0.0.1:{cloud.coap_port}") as cloud:
            time.sleep(OUTAGE_S / 2)
            for peer in peers.values():
                peer.start()
            if fleet.wait(PATIENCE_S) != 0:
                raise RuntimeError("the simulator failed")
            wait_until_delivered(cloud)
    with (work / "truth.csv").open() as file:
        truth = {(row["vehicle"], row["signal"], float(row["time"]), float(row["value"]))
                 for row in csv.DictReader(file)}
    return [result for name, peer in peers.items() for result in compare(name, peer, truth)]


def drive(cloud: Server, vehicles: int, duration: str) -> None:
    cloud.caravan("sim", "--vehicles", str(vehicles), "--duration", duration, "--speed", "max",
                  "--start", "2024-05-01T08:00Z")


def measure_cost(work: Path, peers: dict[str, Peer]) -> list[Result]:
    results = []
    with server(work / "cost") as cloud:
        drive(cloud, 10, "4min")
        cloud.caravan("report")
        for name, peer in peers.items():
            before_s = cpu_seconds(cloud.pid)
            add_sink(cloud, name, peer, "--from", "oldest")
            count = wait_until_delivered(cloud)[0]["delivered"]
            results.append(Result(f"{name}: server CPU an item",
                                  1e6 * (cpu_seconds(cloud.pid) - before_s) / count, "us"))
            cloud.caravan("sink", "remove", name)
    return results


def time_ingest(folder: Path, peers: dict[str, Peer]) -> tuple[float, float]:
    """The server's CPU seconds until all is processed, and the seconds until all was durable."""
    with server(folder) as cloud:
        for name, peer in peers.items():
            add_sink(cloud, name, peer)
        before_s, began = cpu_seconds(cloud.pid), time.monotonic()
        drive(cloud, 100, "45min")
        wall_s = time.monotonic() - began
        cloud.caravan("report")
        return cpu_seconds(cloud.pid) - before_s, wall_s


def measure_ingest(work: Path, peers: dict[str, Peer]) -> list[Result]:
    down = {name: peer for name, peer in peers.items() if name != "file"}
    for peer in down.values():
        peer.kill()
    ours, plain = zip(*((time_ingest(work / f"down-{turn}", down),
                         time_ingest(work / f"none-{turn}", {})) for turn in range(3)))
    return [Result(f"ingest with six sinks down: {what}", min(run[index] for run in ours), "s",
                   min(run[index] for run in plain), "no sinks", min_ratio=target)
            for index, (what, target) in enumerate([("server CPU", 0.9), ("elapsed", None)])]


def run(work: Path) -> list[Result]:
    with running_peers(work) as peers:
        results = measure_outage(work, peers) + measure_cost(work, peers)
        results += measure_ingest(work, peers)
    return results
