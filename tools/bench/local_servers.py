"""Debian's servers as child processes on loopback. Each keeps its port and its data when it is
killed and started again."""
import json
import os
import random
import shutil
import signal
import socket
import ssl
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

HOST = "127.0.0.1"
SECRET = "p@ss/w0rd-never-shown"
DEADLINE_S = 60


def unused_port() -> int:
    """Below the ephemeral range, so that no client takes it while its server is down."""
    while True:
        with socket.socket() as probe:
            try:
                probe.bind((HOST, random.SystemRandom().randrange(10000, 32000)))
                return int(probe.getsockname()[1])
            except OSError:
                continue


def output(*command: str | Path, **environment: str) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True,
                          timeout=DEADLINE_S, env=os.environ | environment).stdout


class Certificate:
    """Signed by itself, for HOST alone."""

    def __init__(self, folder: Path):
        self.path, self.key = folder / "server.pem", folder / "server.key"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                        "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=peer", "-addext",
                        f"subjectAltName=IP:{HOST}", "-keyout", self.key, "-out", self.path],
                       check=True, capture_output=True)

    def server_context(self) -> ssl.SSLContext:
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(self.path, self.key)
        return context


class Daemon:
    """Runs in its folder, where the file `log` gathers the output of all its runs."""

    ready_words, kill_signal = "", signal.SIGKILL
    process: "subprocess.Popen[bytes] | None" = None
    user: str | None = None

    def __init__(self, folder: Path):
        self.folder, self.port = folder, unused_port()
        self.log_path = folder / "log"
        self._run_starts_at = 0
        folder.mkdir(parents=True, exist_ok=True)

    def command(self) -> Sequence[str | Path]:
        raise NotImplementedError

    def launch(self) -> None:
        with self.log_path.open("ab") as log:
            self._run_starts_at = log.tell()
            self.process = subprocess.Popen(self.command(), stdin=subprocess.DEVNULL, stdout=log,
                                            stderr=log, user=self.user, cwd=self.folder)

    def await_ready(self) -> None:
        end = time.monotonic() + DEADLINE_S
        while self.ready_words not in self.log:
            if not self.is_running or time.monotonic() > end:
                raise RuntimeError(f"{self.folder.name} did not start:\n{self.log}")
            time.sleep(0.02)

    def start(self) -> None:
        self.launch()
        self.await_ready()

    @property
    def log(self) -> str:
        """Of its latest run."""
        return self.log_path.read_bytes()[self._run_starts_at:].decode(errors="replace")

    @property
    def is_running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    @property
    def pid(self) -> int:
        assert self.process
        return self.process.pid

    def send(self, how: signal.Signals) -> None:
        if self.process:
            self.process.send_signal(how)

    def end(self, how: signal.Signals) -> int:
        """Gives its exit status."""
        self.send(how)
        return self.process.wait(DEADLINE_S) if self.process else 0

    def kill(self) -> None:
        self.end(self.kill_signal)


class PostgresServer(Daemon):
    """For the user "fleet", with the password SECRET. With a certificate, it takes only TLS."""

    ready_words = "ready to accept connections"
    kill_signal = signal.SIGQUIT  # ends its backends too, and leaves it to recover from its log

    def __init__(self, *settings: str, certificate: Certificate | None = None):
        # It refuses to run as root, whose folders its own user may not reach. /tmp may be memory.
        super().__init__(Path(tempfile.mkdtemp(prefix="postgres-", dir="/var/tmp")))
        self.settings = list(settings)
        self.programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
        self.user = "postgres" if os.geteuid() == 0 else None
        (self.folder / "password").write_text(SECRET)
        self._hand_over(self.folder)
        subprocess.run([self.programs / "initdb", "--no-sync", "--no-locale", "-E", "UTF8", "-U",
                        "fleet", "--auth=scram-sha-256", "--pwfile=password", "data"], check=True,
                       cwd=self.folder, user=self.user, stdout=subprocess.DEVNULL)
        if certificate:
            data = self.folder / "data"
            self._hand_over(shutil.copy(certificate.path, data / "server.crt"))
            self._hand_over(shutil.copy(certificate.key, data / "server.key"))
            (data / "pg_hba.conf").write_text(f"hostssl all all {HOST}/32 scram-sha-256\n")
            self.settings.append("ssl=on")

    def _hand_over(self, path: Path) -> None:
        if self.user:
            shutil.chown(path, self.user)

    def command(self) -> Sequence[str | Path]:
        return [self.programs / "postgres", "-D", "data", "-h", HOST, "-p", str(self.port),
                "-k", "", *(f"--{setting}" for setting in self.settings)]

    def close(self) -> None:
        self.kill()
        shutil.rmtree(self.folder)

    def _psql(self, database: str) -> list[str | Path]:
        return [self.programs / "psql", "-XAtwq", "-h", HOST, "-p", str(self.port), "-U", "fleet",
                database]

    def run(self, statement: str, database: str = "postgres") -> str:
        return output(*self._psql(database), "-c", statement, PGPASSWORD=SECRET)

    @contextmanager
    def locking(self, table: str, database: str = "postgres") -> Iterator[None]:
        with subprocess.Popen(self._psql(database), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              env=os.environ | {"PGPASSWORD": SECRET}, bufsize=0) as session:
            assert session.stdin and session.stdout
            session.stdin.write(f"BEGIN; LOCK {table}; SELECT 1;\n".encode())
            session.stdout.readline()
            yield

    def rows(self, query: str, database: str = "postgres") -> list[dict[str, Any]]:
        lines = self.run(f"SELECT row_to_json(r) FROM ({query}) r", database)
        return [json.loads(line) for line in lines.splitlines()]
