"""The real servers that sinks deliver to, on loopback, for tests and the benchmark.

Each keeps its port and its data when it is killed and started again. Kafka's is librdkafka's mock
cluster, whose broker is set down and up.
"""
import base64
import ctypes
import hashlib
import hmac
import json
import shutil
import signal
import socket
import ssl
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

from paho.mqtt.client import Client  # type: ignore

from local_servers import (DEADLINE_S, HOST, SECRET, Certificate, PostgresServer, output,
                           unused_port)

Item = dict[str, Any]


class Peer:
    """A sink's settings, and the server behind them."""

    certificate: Certificate | None = None  # with one, NATS, MQTT and webhooks take only TLS

    def __init__(self, folder: Path):
        self.folder, self.port = folder, unused_port()
        folder.mkdir(parents=True, exist_ok=True)

    def settings(self) -> Item:
        raise NotImplementedError

    def start(self) -> None:
        pass

    def kill(self) -> None:
        pass

    def close(self) -> None:
        self.kill()

    def items(self) -> list[Item]:
        """All that it has, with repeats."""
        raise NotImplementedError


class Program(Peer):
    process: subprocess.Popen[bytes] | None = None
    ready_words, kill_signal = "", signal.SIGKILL

    def launch(self, *command: str | Path) -> None:
        log = self.folder / "log"
        with log.open("wb") as stream:
            self.process = subprocess.Popen(command, stdout=stream, stderr=stream, cwd=self.folder)
        end = time.monotonic() + DEADLINE_S
        while self.ready_words not in log.read_text():
            if self.process.poll() is not None or time.monotonic() > end:
                raise RuntimeError(log.read_text())
            time.sleep(0.02)

    def kill(self) -> None:
        if self.process:
            self.process.send_signal(self.kill_signal)
            self.process.wait()


class Postgres(Peer):
    def __init__(self, folder: Path):
        super().__init__(folder)
        self.server = PostgresServer("fsync=off")
        self.port = self.server.port

    def settings(self) -> Item:
        return {"url": f"postgresql://fleet@{HOST}:{self.port}/postgres?sslmode=disable",
                "secret": SECRET}

    def start(self) -> None:
        self.server.start()

    def kill(self) -> None:
        self.server.kill()

    def close(self) -> None:
        self.server.close()

    def rows(self, query: str) -> list[Item]:
        return self.server.rows(query)

    def items(self) -> list[Item]:
        common = "vehicle, extract(epoch FROM time) AS time, id, revision, retracted"
        return [*self.rows(f"SELECT 'sample' AS kind, {common}, signal, value, quality"
                           " FROM caravan.samples"),
                *self.rows(f"SELECT 'event' AS kind, {common}, type, fields FROM caravan.events"),
                *(row["item"] for row in self.rows("SELECT item FROM caravan.items"))]


class Redis(Program):
    ready_words = "Ready to accept"

    def settings(self) -> Item:
        return {"url": f"redis://{HOST}:{self.port}/2", "secret": SECRET}

    def start(self) -> None:
        self.launch("redis-server", "--bind", HOST, "--port", str(self.port), "--save", "",
                    "--appendonly", "yes", "--appendfsync", "always", "--requirepass", SECRET)

    def call(self, *words: str) -> list[str]:
        return output("redis-cli", "-h", HOST, "-p", str(self.port), "-n", "2", "--raw", *words,
                      REDISCLI_AUTH=SECRET).splitlines()

    def items(self) -> list[Item]:
        """Of samples, only the latest."""
        lines = self.call("XRANGE", "caravan:items", "-", "+")
        for key in filter(None, self.call("KEYS", "caravan:latest:*")):
            lines += self.call("HVALS", key)
        return [json.loads(line) for line in lines if line.startswith("{")]


class Nats(Program):
    ready_words = "Server is ready"
    access = ["--auth", SECRET]

    def settings(self) -> Item:
        return {"url": f"nats://{HOST}:{self.port}/fleet", "secret": SECRET}

    def start(self) -> None:
        tls = [f"--tlscert={self.certificate.path}", f"--tlskey={self.certificate.key}",
               "--tls"] if self.certificate else []
        self.launch(shutil.which("nats-server") or "/usr/sbin/nats-server", "-a", HOST, "-p",
                    str(self.port), "-js", "-sd", ".", *self.access, *tls)

    def messages(self) -> list[tuple[str, bytes]]:
        request = json.dumps({"stream_name": "fleet",
                              "config": {"deliver_subject": "out", "ack_policy": "none"}})
        found: list[tuple[str, bytes]] = []
        with socket.create_connection((HOST, self.port), DEADLINE_S) as connection:
            connection.sendall(
                f"CONNECT {json.dumps({'auth_token': SECRET, 'verbose': False})}\r\n"
                f"SUB made 1\r\nPUB $JS.API.CONSUMER.CREATE.fleet made {len(request)}\r\n"
                f"{request}\r\n".encode())
            stream, count = connection.makefile("rb"), None
            while count is None or len(found) < count:
                words = stream.readline().decode().split()
                body = stream.read(int(words[-1]) + 2)[:-2] if words[0] == "MSG" else b""
                if words[0] == "PING":
                    connection.sendall(b"PONG\r\n")
                elif words[:2] == ["MSG", "made"]:
                    count = json.loads(body).get("num_pending", 0)
                    connection.sendall(b"SUB out 2\r\n")
                elif body:
                    found.append((words[1], body))
        return found

    def items(self) -> list[Item]:
        return [json.loads(body) for _, body in self.messages()]


class Mosquitto(Program):
    ready_words = " running"
    kill_signal = signal.SIGTERM  # at a SIGKILL it loses what it has acknowledged
    reader: Any = None

    def __init__(self, folder: Path):
        super().__init__(folder)
        self.messages: list[tuple[str, bytes]] = []
        output("mosquitto_passwd", "-c", "-b", folder / "passwords", "fleet", SECRET)

    def settings(self) -> Item:
        return {"url": f"mqtt://fleet:p%40ss%2Fw0rd-never-shown@{HOST}:{self.port}/our/fleet"}

    def start(self) -> None:
        tls = self.certificate
        (self.folder / "conf").write_text(
            f"listener {self.port} {HOST}\npassword_file passwords\nuser root\npersistence true\n"
            "max_queued_messages 0\nset_tcp_nodelay true\n"
            + (f"certfile {tls.path}\nkeyfile {tls.key}\n" if tls else ""))
        self.launch(shutil.which("mosquitto") or "/usr/sbin/mosquitto", "-c", "conf")
        subscribed = threading.Event()
        self.reader = Client("reader", clean_session=False)
        if tls:
            self.reader.tls_set_context(ssl.create_default_context(cafile=tls.path))
        self.reader.username_pw_set("fleet", SECRET)
        self.reader.on_message = lambda _, __, got: self.messages.append((got.topic, got.payload))
        self.reader.on_subscribe = lambda *_: subscribed.set()
        self.reader.connect(HOST, self.port)
        self.reader.subscribe("our/fleet/#", qos=1)
        self.reader.loop_start()
        subscribed.wait(DEADLINE_S)

    def kill(self) -> None:
        if self.reader:
            self.reader.disconnect()
            self.reader.loop_stop()
        super().kill()

    def items(self) -> list[Item]:
        return [json.loads(body) for _, body in list(self.messages)]


class Kafka(Peer):
    def __init__(self, folder: Path):
        super().__init__(folder)
        self.library = library = ctypes.CDLL("librdkafka.so.1")
        library.rd_kafka_conf_new.restype = library.rd_kafka_new.restype = ctypes.c_void_p
        library.rd_kafka_mock_cluster_new.restype = ctypes.c_void_p
        library.rd_kafka_mock_cluster_bootstraps.restype = ctypes.c_char_p
        conf = ctypes.c_void_p(library.rd_kafka_conf_new())
        library.rd_kafka_conf_set_log_cb(conf, None)
        self.handle = ctypes.c_void_p(library.rd_kafka_new(0, conf, None, 0))
        self.cluster = ctypes.c_void_p(library.rd_kafka_mock_cluster_new(self.handle, 1))
        self.brokers = library.rd_kafka_mock_cluster_bootstraps(self.cluster).decode()
        library.rd_kafka_mock_topic_create(self.cluster, b"fleet", 4, 1)

    def settings(self) -> Item:
        return {"url": f"kafka://{self.brokers}/fleet"}

    def start(self) -> None:
        self.library.rd_kafka_mock_broker_set_up(self.cluster, 1)

    def kill(self) -> None:
        self.library.rd_kafka_mock_broker_set_down(self.cluster, 1)

    def close(self) -> None:
        self.library.rd_kafka_mock_cluster_destroy(self.cluster)
        self.library.rd_kafka_destroy(self.handle)

    def refuse_next_produce(self, code: int) -> None:
        self.library.rd_kafka_mock_push_request_errors_array(
            self.cluster, 0, ctypes.c_size_t(1), (ctypes.c_int * 1)(code))

    def records(self) -> list[Item]:
        lines = output("kcat", "-b", self.brokers, "-t", "fleet", "-CJeq", "-o", "beginning",
                       "-X", "fetch.wait.max.ms=10")
        return [json.loads(line) for line in lines.splitlines()]

    def items(self) -> list[Item]:
        return [json.loads(record["payload"]) for record in self.records()]


class Webhook(Peer):
    server: HTTPServer | None = None
    path = "/hooks/path-never-shown"

    def __init__(self, folder: Path):
        super().__init__(folder)
        self.status = 204
        self.requests: list[tuple[dict[str, str], bytes]] = []  # those that it took

    def settings(self) -> Item:
        return {"url": f"http://{HOST}:{self.port}{self.path}", "secret": SECRET}

    def start(self) -> None:
        peer = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                size = int(self.headers["Content-Length"])
                body = self.rfile.read(size)
                status = peer.status if self.path == peer.path and len(body) == size else 404
                if status < 300:
                    peer.requests.append((dict(self.headers), body))
                self.send_response(status)
                self.end_headers()

            def log_message(self, *_: object) -> None:
                pass

        self.server = HTTPServer((HOST, self.port), Handler)
        if self.certificate:
            self.server.socket = self.certificate.server_context().wrap_socket(
                self.server.socket, server_side=True)
        threading.Thread(target=self.server.serve_forever, args=[0.05], daemon=True).start()

    def kill(self) -> None:
        if self.server:
            self.server.shutdown()
            self.server.server_close()
        self.server = None

    def signed_bodies(self, key: bytes = SECRET.encode()) -> list[bytes]:
        def is_signed(headers: dict[str, str], body: bytes) -> bool:
            covered = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
            signature = base64.b64encode(hmac.digest(key, covered, hashlib.sha256)).decode()
            return headers["webhook-signature"] == f"v1,{signature}"

        return [body for headers, body in list(self.requests) if is_signed(headers, body)]

    def items(self) -> list[Item]:
        return [item for body in self.signed_bodies() for item in json.loads(body)["items"]]


class Folder(Peer):
    def settings(self) -> Item:
        return {"url": f"file://{self.folder}", "options": {"close_after": "200ms"}}

    def closed_files(self) -> list[Path]:
        return sorted(self.folder.glob("closed/*/*"))

    def items(self) -> list[Item]:
        return [json.loads(line) for path in self.closed_files()
                for line in path.read_text().splitlines()]


PEERS: dict[str, type[Peer]] = {
    "kafka": Kafka, "mqtt": Mosquitto, "nats": Nats, "postgresql": Postgres, "redis": Redis,
    "webhook": Webhook, "file": Folder}


@contextmanager
def running_peers(folder: Path, *names: str) -> Iterator[dict[str, Peer]]:
    """Those of PEERS, or all of them."""
    with ExitStack() as stack:
        peers = {}
        for name in names or PEERS:
            peers[name] = PEERS[name](folder / name)
            stack.callback(peers[name].close)
            peers[name].start()
        yield peers
