"""`make cluster-demo`: PostgreSQL, three nats-server nodes, two gateways, two workers, a fleet."""
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path

from demo import DEFAULT_SECONDS, MOST_SECONDS, number_setting, write_settings
from local_cluster import Cluster
from report import BUILD, CARAVAN, running

VEHICLES_PER_GATEWAY = 20

INTRODUCTION = """
A Caravan cluster is running on this machine. This link signs in to its console:

  {url}/#token={token}

Taxis send to one gateway, and couriers to the other. Any node serves the whole fleet:

{processes}

Try these in a second terminal:

  . {settings}
  caravan status
  caravan tail taxi-1 --signal speed
  kill -9 {worker}    and the other worker takes over

Ctrl-C ends the demo and removes its data.
"""


def list_processes(cluster: Cluster) -> str:
    rows = [(node.name, node.pid, node.server.url) for node in cluster.nodes]
    rows += [(each.name, each.pid, f"port {each.port}") for each in cluster.nats]
    rows += [("postgresql", cluster.postgres.pid, f"port {cluster.postgres.port}")]
    return "\n".join(f"  {name:<12}process {pid:<9}{place}" for name, pid, place in rows)


def describe(cluster: Cluster) -> str:
    picture = cluster.picture()
    parts = [f"{node['name']} runs {len(node['partitions'])} partitions"
             for node in picture["nodes"] if node["partitions"]]
    if picture["unheld_partitions"]:
        parts.append(f"{picture['unheld_partitions']} partitions wait for a worker")
    bus = picture["bus"]
    parts.append(bus["trouble"] or f"{bus['leader']} leads {bus['current_replicas']} replicas")
    return "; ".join(parts)


def watch(cluster: Cluster, seconds: int, stop: threading.Event) -> None:
    """Says what changes."""
    shown, end = "", time.monotonic() + seconds
    while not stop.is_set() and time.monotonic() < end and cluster.gateways:
        try:
            state = describe(cluster)
        except OSError as problem:
            state = f"no answer: {problem}"
        if state != shown:
            print(time.strftime("%H:%M:%S"), shown := state, flush=True)
        stop.wait(1)


def run_demo(seconds: int, stop: threading.Event) -> None:
    with ExitStack() as cleanup:
        work = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="demo-", dir=BUILD)))
        print("Starting PostgreSQL, NATS, two gateways and two workers...", flush=True)
        cluster = cleanup.enter_context(Cluster(work))
        cluster.start_nodes(gateways=2, workers=2)
        for gateway, fleet in zip(cluster.gateways, (["taxi", "--taxi"], ["courier", "--seed=2"])):
            cleanup.callback(cleanup.enter_context(running(
                [CARAVAN, "sim", "--vehicles", str(VEHICLES_PER_GATEWAY), "--incidents", "--past",
                 "10min", "--duration", "1d", "--timeout", "1h", "--prefix", *fleet],
                work / f"{fleet[0]}.log", gateway.server.environment)).kill)
        cloud = cluster.gateways[0].server
        print(INTRODUCTION.format(
            url=cloud.url, token=cloud.token, processes=list_processes(cluster),
            settings=shlex.quote(str(write_settings(cloud, work))), worker=cluster.workers[0].pid))
        watch(cluster, seconds, stop)
        if not stop.is_set() and cluster.gateways:
            rows = cluster.gateways[0].server.caravan("export", "courier-1").count("\n") - 1
            print(f"The cluster has stored {rows:,} samples of courier-1 alone.")


def main() -> None:
    stop = threading.Event()
    for ending in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(ending, lambda *_: stop.set())
    try:
        run_demo(number_setting("DEMO_SECONDS", "s", DEFAULT_SECONDS, 1, MOST_SECONDS), stop)
    except (RuntimeError, OSError, subprocess.CalledProcessError) as problem:
        if not stop.is_set():   # Ctrl-C also ends whichever program was being waited for
            sys.exit(f"The demo failed: {problem}")
    print("\nThe demo has ended, and its data is removed. docs/cluster.md sets up a real cluster.")


if __name__ == "__main__":
    main()
