"""Runs the real programs for system tests. tests/conftest.py makes the fixtures known.

    def test_a_drive_arrives(server):
        config = server.enroll("van-1")
        server.agent(config, "--dbc", dbc, "--replay", log, "--speed", "max").finish()
        rows = server.rows("export", "van-1")

Whatever a test starts ends with it, and a sanitizer's report from any program fails the test.
"""
import contextlib
import csv
import http.client
import io
import json
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import pytest

from paths import FLAVOR, SANITIZED

DEADLINE_S = 60
SANITIZER_MARKS = ("Sanitizer", "runtime error:")


def wait_for(condition, what="the condition", deadline_s=DEADLINE_S, max_pause_s=0.25):
    """Gives the first true value of `condition()`."""
    end, pause_s = time.monotonic() + deadline_s, 0.01
    while not (value := condition()):
        assert time.monotonic() < end, f"waited {deadline_s} s for {what}"
        pause_s = min(pause_s * 1.5, max_pause_s)
        time.sleep(pause_s)
    return value


def clean_environment(**settings):
    kept = {name: value for name, value in os.environ.items() if not name.startswith("CARAVAN_")}
    return kept | settings


def assert_sane(log):
    assert not any(mark in log for mark in SANITIZER_MARKS), log


def run(program, *arguments, status=0, build=SANITIZED, env=None, timeout=2 * DEADLINE_S,
        **options):
    """Runs a program to its end, and checks its exit status unless `status` is None."""
    done = subprocess.run([build / program, *map(str, arguments)], capture_output=True,
                          encoding="utf-8", errors="replace", timeout=timeout,
                          env=env or clean_environment(), **options)
    assert_sane(done.stderr)
    assert status in (None, done.returncode), f"exit {done.returncode}: {done.stderr}"
    return done


class Process:
    """A program in the background, whose output goes to files that start with `stem`."""

    def __init__(self, command, stem, env=None, **options):
        self.output_path, self.log_path = Path(f"{stem}.out"), Path(f"{stem}.log")
        with self.output_path.open("wb") as output, self.log_path.open("wb") as log:
            self.popen = subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL,
                                          stdout=output, stderr=log,
                                          env=env or clean_environment(), **options)

    @property
    def output(self):
        return self.output_path.read_text(errors="replace")

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    @property
    def running(self):
        return self.popen.poll() is None

    def finish(self, status=0, deadline_s=2 * DEADLINE_S):
        """Waits for its end, and checks its exit status unless `status` is None."""
        wait_for(lambda: not self.running, f"the end of {self.log_path}", deadline_s)
        assert status in (None, self.popen.returncode), f"exit {self.popen.returncode}: {self.log}"
        return self

    def stop(self, status=0, how=signal.SIGTERM):
        self.popen.send_signal(how)
        return self.finish(status)

    def kill(self):
        self.popen.kill()
        self.popen.wait()


class Response:
    def __init__(self, response):
        self.status, self.headers, self.body = response.status, response.headers, response.read()

    @property
    def json(self):
        return json.loads(self.body)


class Server:
    """A caravan-server on loopback, which keeps its ports and data across restarts."""

    def __init__(self, folder, config="", build=SANITIZED):
        self.folder, self.data, self.build = folder, folder / "data", build
        folder.mkdir(parents=True, exist_ok=True)
        self.config_path = folder / "server.conf"
        self.config_path.write_text(config)
        self.coap_host = "127.0.0.1"
        self.coap_port = self.http_port = self.process = None
        self.processes = []

    def start(self, *arguments, **options):
        """`options` go to Popen."""
        first = self.http_port is None
        for _ in range(5 if first else 1):
            if first:  # below the ephemeral range, so that no client takes it during a restart
                self.coap_port = self.http_port = random.SystemRandom().randrange(10000, 32000)
            self.process = self.spawn(
                "caravan-server", "--config", self.config_path, "--data", self.data,
                "--coap", f"{self.coap_host}:{self.coap_port}",
                "--http", f"127.0.0.1:{self.http_port}", *arguments, **options)
            wait_for(lambda: "is listening on" in self.log or not self.process.running, "a start")
            if "already in use" not in self.log:
                break
        assert self.process.running, self.log
        self.token = (self.data / "admin.token").read_text().strip()
        return self

    def stop(self):
        self.process.stop()

    def kill(self):
        self.process.kill()

    def close(self):
        for process in reversed(self.processes):
            if FLAVOR != "asan":  # a stop has races of its own, and writes the counts of lines
                process.popen.terminate()
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.popen.wait(DEADLINE_S / 3)
            process.kill()
        for process in self.processes:
            print(f"--- {process.log_path}\n{process.log[-3000:]}")  # shown if the test failed
            assert_sane(process.log)

    @property
    def log(self):
        return self.process.log

    @property
    def url(self):
        return f"http://127.0.0.1:{self.http_port}"

    @property
    def coap_url(self):
        return f"coaps://{self.coap_host}:{self.coap_port}"

    @property
    def env(self):
        return clean_environment(CARAVAN_URL=self.url, CARAVAN_TOKEN=self.token)

    def spawn(self, program, *arguments, **options):
        stem = self.folder / f"{Path(program).name}-{len(self.processes)}"
        self.processes.append(Process([self.build / program, *arguments], stem, **options))
        return self.processes[-1]

    def caravan(self, *arguments, **options):
        """Runs the command against this server; see `run`."""
        return run("caravan", *arguments, **{"build": self.build, "env": self.env} | options)

    def rows(self, *arguments):
        """The command's CSV, as dictionaries."""
        return list(csv.DictReader(io.StringIO(self.caravan(*arguments).stdout)))

    def background(self, *arguments):
        """Starts the command, such as `tail`, and gives its Process."""
        return self.spawn("caravan", *arguments, env=self.env)

    def enroll(self, name, *arguments, extra=""):
        """Gives the path of the agent's config, which has a spool of its own and then `extra`."""
        config = self.caravan("enroll", name, *arguments).stdout
        path = self.folder / f"unit-{len(list(self.folder.glob('unit-*.conf')))}.conf"
        path.write_text(f"{config}\n[spool]\npath = {path.stem}.spool\n{extra}\n")
        path.chmod(0o600)
        return path

    def agent(self, config, *arguments, **options):
        """Starts caravan-agent, and gives its Process."""
        return self.spawn("caravan-agent", "--config", config, *arguments, **options)

    def open(self, method, path, body=None, token=..., headers=()):
        """Gives the response unread. A dict or list goes as JSON; `token` may be None."""
        token = self.token if token is ... else token
        headers = dict(headers) | ({"Authorization": f"Bearer {token}"} if token else {})
        headers.setdefault("Connection", "close")
        connection = http.client.HTTPConnection("127.0.0.1", self.http_port, timeout=DEADLINE_S)
        connection.request(method, path,
                           json.dumps(body) if isinstance(body, (dict, list)) else body, headers)
        return connection.getresponse()

    def request(self, method, path, body=None, **options):
        with self.open(method, path, body, **options) as response:
            return Response(response)

    def api(self, method, path, body=None, **options):
        """The JSON of a call below /api/v1 that must succeed."""
        response = self.request(method, f"/api/v1{path}", body, **options)
        assert response.status in (200, 201), response.body
        return response.json

    def metrics(self):
        lines = self.request("GET", "/metrics").body.decode().splitlines()
        return {name: float(value) for name, value in
                (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))}


@pytest.fixture
def make_server(tmp_path):
    """make_server(config="[stream]\\n...", build=RELEASE) gives a Server, not yet started."""
    servers = []

    def make(**options):
        servers.append(Server(tmp_path / f"server-{len(servers)}", **options))
        return servers[-1]

    yield make
    for each in servers:
        each.close()


@pytest.fixture
def server(make_server):
    return make_server().start()
