"""A cluster on loopback, for its demo, its tests and its benchmark.

    with Cluster(folder) as cluster:         # PostgreSQL and three nats-server nodes
        cluster.start_nodes(gateways=2, workers=2)
        cluster.workers[0].kill()            # and later .start()
        cluster.gateways[0].server.api("/vehicles")
"""
import json
import shutil
import signal
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from local_servers import HOST, SECRET, Certificate, Daemon, PostgresServer, unused_port
from report import BUILD, Server, wait_until

NATS_NODES = 3
SETTLE_S = 90


class NatsServer(Daemon):
    ready_words = "Server is ready"

    def __init__(self, folder: Path, route_port: int, route_ports: list[int],
                 certificate: Certificate | None):
        super().__init__(folder)
        self.name = folder.name
        settings: dict[str, object] = {
            "server_name": self.name, "listen": f"{HOST}:{self.port}",
            "jetstream": {"store_dir": "data"},
            "cluster": {"name": "caravan", "listen": f"{HOST}:{route_port}",
                        "routes": [f"nats://{HOST}:{port}" for port in route_ports]}}
        if certificate:
            settings["tls"] = {"cert_file": str(certificate.path), "key_file": str(certificate.key)}
            settings["authorization"] = {"user": "fleet", "password": SECRET}
        (folder / "nats.conf").write_text(
            "".join(f"{key}: {json.dumps(value)}\n" for key, value in settings.items()))

    def command(self) -> Sequence[str | Path]:
        return [shutil.which("nats-server") or "/usr/sbin/nats-server", "-c", "nats.conf"]

    def wipe(self) -> None:
        """Once it is killed."""
        shutil.rmtree(self.folder / "data")


class Node(Daemon):
    """A caravan-server, whose two ports have the same number."""

    ready_words = "is listening on"

    def __init__(self, folder: Path, program: Path, role: str, shared: Path, settings: str):
        super().__init__(folder)
        self.name, self.program, self.role, self.shared = folder.name, program, role, shared
        (folder / "node.conf").write_text(f"[cluster]\nname = {self.name}\n{settings}\n")

    def command(self) -> Sequence[str | Path]:
        return [self.program, "--config", self.shared, "--config", "node.conf", "--role", self.role,
                "--data", "data", "--coap", f"{HOST}:{self.port}", "--http", f"{HOST}:{self.port}"]

    def stop(self) -> int:
        return self.end(signal.SIGTERM)

    @property
    def server(self) -> Server:
        return Server(self.pid, self.folder / "data", self.port, f"http://{HOST}:{self.port}",
                      (self.folder / "data/admin.token").read_text().strip())


class Cluster:
    """`settings` go on with every node's [cluster]. With `is_secure`, both engines take only TLS,
    and NATS too wants a password. Without `syncs`, PostgreSQL outlives a kill but no power cut."""

    def __init__(self, folder: Path, settings: str = "", build: Path = BUILD,
                 is_secure: bool = False, syncs: bool = True):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.program = folder, build / "caravan-server"
        self.certificate = Certificate(folder) if is_secure else None
        self.nodes: list[Node] = []
        routes = [unused_port() for _ in range(NATS_NODES)]
        self.nats = [NatsServer(folder / f"nats-{n + 1}", port, routes, self.certificate)
                     for n, port in enumerate(routes)]
        self.postgres = PostgresServer("max_connections=300", f"fsync={syncs}",
                                       certificate=self.certificate)
        self.config = folder / "cluster.conf"
        self.config.write_text(f"[cluster]\n{self._engine_settings()}\n{settings}\n")

    def postgres_url(self, database: str = "postgres") -> str:
        trusted = self.certificate
        checks = f"verify-full&sslrootcert={trusted.path}" if trusted else "disable"
        return (f"postgresql://fleet:{quote(SECRET, safe='')}@{HOST}:{self.postgres.port}"
                f"/{database}?sslmode={checks}")

    def _engine_settings(self) -> str:
        scheme = "tls" if self.certificate else "nats"
        lines = [f"postgresql = {self.postgres_url()}",
                 "nats = " + ",".join(f"{scheme}://{HOST}:{each.port}" for each in self.nats)]
        if self.certificate:
            lines += ["nats_user = fleet", f"nats_password = {SECRET}",
                      f"nats_ca_file = {self.certificate.path}"]
        return "\n".join(lines)

    def __enter__(self) -> "Cluster":
        try:
            start_all([self.postgres, *self.nats])
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for daemon in *self.nodes, *self.nats:
            daemon.kill()
        self.postgres.close()

    def add_node(self, role: str, settings: str = "") -> Node:
        """Not yet started. `settings` override the cluster's."""
        number = 1 + sum(node.role == role for node in self.nodes)
        gateway = next((node for node in self.nodes if node.role == "gateway"), None)
        if role == "worker" and gateway:
            settings += f"\n[server]\npublic_address = {HOST}:{gateway.port}"
        self.nodes.append(
            Node(self.folder / f"{role}-{number}", self.program, role, self.config, settings))
        return self.nodes[-1]

    def start_nodes(self, gateways: int = 0, workers: int = 0) -> None:
        """That many more. Returns once the cluster has settled."""
        start_all([self.add_node(role) for role in ["gateway"] * gateways + ["worker"] * workers])
        self.settle()

    @property
    def gateways(self) -> list[Node]:
        """Those that run, like the next."""
        return [node for node in self.nodes if node.role != "worker" and node.is_running]

    @property
    def workers(self) -> list[Node]:
        return [node for node in self.nodes if node.role != "gateway" and node.is_running]

    def picture(self) -> dict[str, Any]:
        """The nodes, their partitions and the bus, as a gateway sees them."""
        return dict(self.gateways[0].server.api("/monitor")["cluster"])

    def shares(self) -> dict[str, list[int]]:
        """The partitions of each node that has any."""
        return {node["name"]: node["partitions"] for node in self.picture()["nodes"]
                if node["partitions"] and node["alive"]}

    def settle(self) -> None:
        """Waits until just the running workers share all partitions, and the stream is whole."""
        def has_settled() -> bool:
            picture = self.picture()
            bus = picture["bus"]
            return (set(self.shares()) == {node.name for node in self.workers}
                    and not picture["unheld_partitions"] and not bus["trouble"]
                    and bus["current_replicas"] == bus["replicas"])

        wait_until(has_settled, "the cluster to settle", SETTLE_S)

    def stream_leader(self) -> NatsServer:
        name = self.picture()["bus"]["leader"]
        return next(each for each in self.nats if each.name == name)


def start_all(daemons: Sequence[Daemon]) -> None:
    for daemon in daemons:
        daemon.launch()
    for daemon in daemons:
        daemon.await_ready()
