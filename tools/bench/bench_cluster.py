"""A cluster on this one machine: how soon it recovers, what replicas cost, and each role's CPU.

Recovery: 100 vehicles send through a relay, which stands for a load balancer and turns to the other
gateway at once. The time runs from a kill -9 until a subscriber has a sample of every vehicle that
was taken after it. The lease is the default; the times of two kills are pooled.

Replicas: the time until a fleet at full speed is durable and through the pipelines, on a new
database with one replica and with three, in turn; medians of three runs.

CPU: a fleet in real time with every application, over a whole cycle of checkpoints. Compaction
follows each of them, which costs more than the hourly default. It takes only the chains that have
ended, so its share of the samples varies.
"""
import json
import os
import statistics
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from fleet_load import SHARED_DRIVES, Fleet, Subscriber, await_connections, metrics
from local_cluster import Cluster, Node, start_all
from local_servers import HOST
from relay import Relay
from report import Result, cpu_seconds, wait_until

PROBES, KILLS = 100, 2
BURST_VEHICLES, BURST_S, BURST_RUNS = 1000, 300, 3
VEHICLES, FLUSH_S, CYCLE_S, CALM_S = 4000, 2, 60, 8
SAMPLES_A_SECOND = 20


def seconds_to_resume(subscriber: Subscriber, kill: Callable[[], None]) -> list[float]:
    """For each vehicle."""
    kill()
    killed_s = time.time()
    subscriber.items.clear()
    resumed_s: dict[str, float] = {}

    def all_are_back() -> bool:
        while subscriber.items:
            came_s, line = subscriber.items.pop(0)
            if (item := json.loads(line))["time"] > killed_s:
                resumed_s.setdefault(item["vehicle"], came_s)
        return len(resumed_s) == PROBES

    wait_until(all_are_back, "every vehicle", 120)
    return [came_s - killed_s for came_s in resumed_s.values()]


def measure_recovery(work: Path) -> list[Result]:
    with Cluster(work) as cluster, ExitStack() as stack:
        cluster.start_nodes(gateways=3, workers=2)
        watcher, *gateways = cluster.gateways
        balancer = stack.enter_context(Relay((HOST, gateways[0].port)))
        Fleet(stack, watcher.server, "probe", PROBES, "--server", balancer.url)
        await_connections(gateways[0].server, PROBES)
        subscriber = Subscriber(stack, watcher.server, "--signal", "lat")
        times_s: dict[str, list[float]] = {"worker": [], "gateway": []}
        for turn in range(KILLS):
            for victim in cluster.workers[turn % 2], gateways[turn % 2]:
                def kill() -> None:
                    victim.kill()
                    if victim in gateways:
                        balancer.server = HOST, gateways[1 - turn % 2].port

                seconds_to_resume(subscriber, lambda: None)
                times_s[victim.role] += seconds_to_resume(subscriber, kill)
                victim.start()
                cluster.settle()
    worker_s, gateway_s = times_s["worker"], times_s["gateway"]
    return [Result("a worker dies: until all vehicles flow", max(worker_s), "s", at_most=15),
            Result("a gateway dies: until the first of its vehicles flows", min(gateway_s), "s"),
            Result("a gateway dies: until half of them flow", statistics.median(gateway_s), "s"),
            Result("a gateway dies: until all flow", max(gateway_s), "s", at_most=15)]


def total(nodes: list[Node], name: str) -> float:
    return sum(metrics(node.server)[name] for node in nodes)


def samples_a_second(cluster: Cluster, database: str, replicas: int) -> float:
    cluster.postgres.run(f"CREATE DATABASE {database}")
    settings = f"postgresql = {cluster.postgres_url(database)}\nreplicas = {replicas}"
    start_all([cluster.add_node(role, settings) for role in ("gateway", "worker", "worker")])
    cluster.settle()
    wait_until(lambda: [len(held) for held in cluster.shares().values()] == [8, 8], "even shares")
    gateway, samples = cluster.gateways[0].server, BURST_VEHICLES * BURST_S * SAMPLES_A_SECOND
    began_s = time.monotonic()
    gateway.caravan("sim", "--vehicles", str(BURST_VEHICLES), "--duration", f"{BURST_S}s",
                    "--speed", "max")

    def is_through() -> bool:
        time.sleep(0.1)
        return total(cluster.workers, "stream_samples") >= samples

    wait_until(is_through, "the pipelines", 300)
    took_s = time.monotonic() - began_s
    for node in cluster.nodes:
        node.kill()
    cluster.postgres.run(f"DROP DATABASE {database} WITH (FORCE)")
    return samples / took_s


def measure_replicas(work: Path) -> list[Result]:
    rates: dict[int, list[float]] = {1: [], 3: []}
    with Cluster(work) as cluster:
        for turn in range(BURST_RUNS):
            for replicas in sorted(rates, reverse=turn % 2 == 1):
                database = f"run_{turn}_{replicas}"
                rates[replicas].append(samples_a_second(cluster, database, replicas))
    print("samples a second, by replicas:", {n: list(map(int, of)) for n, of in rates.items()})
    one, three = statistics.median(rates[1]), statistics.median(rates[3])
    return [Result("throughput with three replicas", three, "samples/s", one, "with one",
                   more_is_better=True),
            Result("throughput that three replicas cost", 100 * (1 - three / one), "%", at_most=15)]


def family_cpu_seconds(parent: int) -> float:
    """With its children, running or reaped."""
    ticks = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = path.read_text().rpartition(")")[2].split()
        except OSError:  # it has just ended
            continue
        if parent in (int(path.parent.name), int(fields[1])):
            ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def read_meters(cluster: Cluster) -> dict[str, float]:
    return {"gateway": sum(cpu_seconds(node.pid) for node in cluster.gateways),
            "workers": sum(cpu_seconds(node.pid) for node in cluster.workers),
            "PostgreSQL": family_cpu_seconds(cluster.postgres.pid),
            "NATS": sum(cpu_seconds(each.pid) for each in cluster.nats),
            "log_bytes": float(cluster.postgres.run("SELECT pg_current_wal_lsn() - '0/0'")),
            "record_bytes": total(cluster.gateways, "ingest_record_bytes"),
            "samples": total(cluster.workers, "stream_samples"),
            "archived": total(cluster.workers, "stream_samples_archived"),
            "checkpoints": total(cluster.workers, "stream_checkpoints"),
            "deferrals": total(cluster.nodes, "stream_deferrals"),
            "seconds": time.monotonic()}


def watch_cycle(cluster: Cluster) -> list[Result]:
    before = read_meters(cluster)
    time.sleep(CYCLE_S)
    grown = {name: value - before[name] for name, value in read_meters(cluster).items()}
    due = VEHICLES * grown["seconds"]
    overdue = cluster.postgres.run("SELECT 1 FROM caravan_history.lanes WHERE queued_us <"
                                   f" {int((time.time() - 2 * CYCLE_S) * 1e6)}")
    if (grown["deferrals"] or overdue or grown["checkpoints"] < 0.9 * due / CYCLE_S
            or grown["samples"] < 0.9 * SAMPLES_A_SECOND * due):
        raise RuntimeError(f"the cluster did not keep up: {grown}")
    packets, where = due / FLUSH_S, f"{len(cluster.workers)} worker(s)"
    return [*(Result(f"{where}: CPU of {role}", grown[role] / packets * 1e6, "µs/packet")
              for role in ("gateway", "workers", "PostgreSQL", "NATS")),
            Result(f"{where}: samples compacted", 100 * grown["archived"] / grown["samples"], "%"),
            Result(f"{where}: PostgreSQL's log", grown["log_bytes"] / packets, "B/packet",
                   grown["record_bytes"] / packets, "of records")]


def await_calm(cluster: Cluster) -> None:
    """Until partitions have moved, and their heirs and applications have caught up."""
    def stays_calm() -> bool:
        shares = cluster.shares()
        for _ in range(CALM_S):
            time.sleep(1)
            if (cluster.shares() != shares
                    or any(node["lag_s"] > 0.5 for node in cluster.picture()["nodes"])
                    or cluster.postgres.run("SELECT 1 FROM caravan_history.vehicles_behind")):
                return False
        return True

    wait_until(stays_calm, "the workers to catch up", 180)


def measure_roles(work: Path) -> list[Result]:
    results = []
    with Cluster(work, "[history]\ncompact_after = 5s") as cluster, ExitStack() as stack:
        cluster.start_nodes(gateways=1, workers=1)
        gateway = cluster.gateways[0].server
        Fleet(stack, gateway, "van", VEHICLES, "--fault", "out-of-order=10%", *SHARED_DRIVES)
        await_connections(gateway, VEHICLES)
        time.sleep(CYCLE_S)
        for workers in 1, 2, 4:
            cluster.start_nodes(workers=workers - len(cluster.workers))
            await_calm(cluster)
            results += watch_cycle(cluster)
    return results


def run(work: Path) -> list[Result]:
    return [*measure_recovery(work / "recovery"), *measure_replicas(work / "replicas"),
            *measure_roles(work / "roles")]
