"""What a benchmark reports, and what it needs to run and measure the real programs.

A benchmark is a module `bench_NAME.py` with `def run(work: Path) -> list[Result]`. `work` is an
empty folder that is removed afterwards. Its docstring gives the method.
"""
import json
import os
import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
CARAVAN = BUILD / "caravan"
AGENT = BUILD / "caravan-agent"
SERVER = BUILD / "caravan-server"
DATA = ROOT.parent / "shared/data"

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))

Command = Sequence[str | Path]


class Skip(Exception):
    """Ends a benchmark that cannot run here, with the reason."""


@dataclass(frozen=True)
class Result:
    """One figure.

    `ratio` says how many times better ours is than the peer's: peer / ours, or ours / peer where
    `more_is_better`. The target is `min_ratio` on that, or `at_most` or `at_least` on `ours`.
    """

    what: str
    ours: float
    unit: str
    peer: float | None = None
    peer_name: str = ""
    more_is_better: bool = False
    min_ratio: float | None = None
    at_most: float | None = None
    at_least: float | None = None

    @property
    def ratio(self) -> float | None:
        if self.peer is None:
            return None
        above, below = (self.ours, self.peer) if self.more_is_better else (self.peer, self.ours)
        return above / below if below else None

    @property
    def met(self) -> bool | None:
        """None where it has no target."""
        checks = []
        if self.min_ratio is not None:
            checks.append(self.ratio is not None and self.ratio >= self.min_ratio)
        if self.at_most is not None:
            checks.append(self.ours <= self.at_most)
        if self.at_least is not None:
            checks.append(self.ours >= self.at_least)
        return all(checks) if checks else None


def data(name: str) -> Path:
    """A path under the real data. Skips the benchmark where it is absent."""
    if not (DATA / name).exists():
        raise Skip(f"needs the real data ({name})")
    return DATA / name


@dataclass(frozen=True)
class Usage:
    cpu_s: float  # user and system
    wall_s: float
    peak_bytes: int  # resident; never under this interpreter's own, which the child inherits
    written_bytes: int  # towards storage, in whole pages


def measure(command: Command, stdin: Path | None = None, stdout: Path | None = None) -> Usage:
    """Runs a program to its end. It must succeed."""
    with open(stdin or os.devnull, "rb") as source, open(stdout or os.devnull, "wb") as sink:
        began = time.monotonic()
        child = subprocess.Popen(command, stdin=source, stdout=sink)
        _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        raise subprocess.CalledProcessError(child.returncode, command)
    return Usage(usage.ru_utime + usage.ru_stime, time.monotonic() - began, usage.ru_maxrss * 1024,
                 usage.ru_oublock * 512)


def cpu_seconds(pid: int) -> float:
    """User and system time of a running process so far, all threads, to the nanosecond."""
    return time.clock_gettime(~pid << 3 | 2)  # how Linux names a process's CPU clock


def process_field(pid: int, file: str, name: str) -> int:
    """The number after `name:` in /proc/PID/`file`."""
    lines = Path(f"/proc/{pid}/{file}").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(name + ":"))


def peak_resident_bytes(pid: int) -> int:
    return process_field(pid, "status", "VmHWM") * 1024


def free_port(kind: socket.SocketKind = socket.SOCK_STREAM) -> int:
    with socket.socket(socket.AF_INET, kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def wait_until(condition: Callable[[], object], what: str, timeout_s: float = 30) -> None:
    deadline = time.monotonic() + timeout_s
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout_s:g} s for {what}")
        time.sleep(0.02)


@contextmanager
def running(command: Command, log: Path,
            environment: dict[str, str] | None = None) -> Iterator["subprocess.Popen[bytes]"]:
    """A program in the background, with its output in `log`. Stops it on the way out."""
    with open(log, "ab") as output:
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                                 env=environment)
    try:
        yield child
    finally:
        child.terminate()
        try:
            child.wait(20)
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()


@dataclass(frozen=True)
class Server:
    """A running caravan-server on loopback."""

    pid: int
    folder: Path
    coap_port: int
    url: str
    token: str

    @property
    def coap_url(self) -> str:
        return f"coaps://127.0.0.1:{self.coap_port}"

    @property
    def environment(self) -> dict[str, str]:
        """Points `caravan` at this server."""
        return {**os.environ, "CARAVAN_URL": self.url, "CARAVAN_TOKEN": self.token}

    def caravan(self, *arguments: str | Path) -> str:
        """Runs a subcommand against it, and gives its standard output."""
        return subprocess.run([CARAVAN, *arguments], env=self.environment, check=True, text=True,
                              stdout=subprocess.PIPE).stdout

    def api(self, route: str, body: object = None) -> Any:
        """The JSON of a route below /api/v1. With a body, it is posted."""
        request = urllib.request.Request(f"{self.url}/api/v1{route}",
                                         None if body is None else json.dumps(body).encode(),
                                         headers={"Authorization": f"Bearer {self.token}"})
        with DIRECT.open(request) as answer:
            return json.load(answer)

    def enroll(self, name: str) -> Path:
        """Gives the new vehicle's agent config."""
        config = self.folder.with_name(f"{self.folder.name}-{name}.conf")
        config.write_text(self.caravan("enroll", name))
        return config


@contextmanager
def server(folder: Path, *options: str | Path, like: Server | None = None) -> Iterator[Server]:
    """Runs a server with its data in `folder`, and its log beside that; on the ports of `like`."""
    coap_port = like.coap_port if like else free_port(socket.SOCK_DGRAM)
    http_port = int(like.url.rpartition(":")[2]) if like else free_port()
    url = f"http://127.0.0.1:{http_port}"
    log = folder.with_name(folder.name + ".log")
    command: Command = [SERVER, "--data", folder, "--coap", f"127.0.0.1:{coap_port}",
                        "--http", f"127.0.0.1:{http_port}", *options]

    with running(command, log) as child:
        def ready() -> bool:
            if child.poll() is not None:
                raise RuntimeError(f"the server ended:\n{log.read_text()}")
            try:
                with DIRECT.open(url + "/healthz", timeout=5):
                    return True
            except OSError:
                return False

        wait_until(ready, "the server")
        yield Server(child.pid, folder, coap_port, url,
                     (folder / "admin.token").read_text().strip())
