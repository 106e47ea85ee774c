"""What a trial is, and what it has to work with.

    @trial("A vehicle's name", "limit of 48")
    def _(rig, n):
        rig.enrol("v" * n)

It gives the product an input of size `n`. It runs with the figure in the manual's row of that name,
and must return. Then it runs with one more, and must raise Refused with those words. Every program
that it starts is the release build, under a cap on memory and CPU time.
"""
import resource
import sqlite3
import subprocess
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property

from harness import clean_environment, run
from paths import RELEASE, ROOT, SANITIZED

MEMORY_CAP_MIB, CPU_CAP_S = 768, 10
SLOW_MEMORY_CAP_MIB, SLOW_CPU_CAP_S = 2048, 120
FRAME = "(1700000000.000000) can0 001#0100000000000000\n"


class Refused(Exception):
    pass


@dataclass(frozen=True)
class Trial:
    attempt: Callable
    refusal: str
    is_slow: bool


TRIALS = {}


def trial(row, refusal, slow=False):
    def add(attempt):
        assert row not in TRIALS
        TRIALS[row] = Trial(attempt, refusal, slow)
    return add


def unit_trial(row, source, test, constant):
    """For a limit that needs simulated time or peers: a C test, which goes up to `constant` and
    past it. The manual's figure must be that constant's value."""
    def attempt(rig, n):
        done = rig.program(SANITIZED / "tests/unit" / source, test)
        assert "PASSED  ] 1 test(s)" in done.stderr + done.stdout
        header, name = constant.split()
        claim = f'#include "{header}"\n_Static_assert({name} == {n}, "another figure");'
        compiled = subprocess.run(
            ["cc", "-D_GNU_SOURCE", "-I.", "-Ibuild/generated", "-fsyntax-only", "-xc", "-"],
            input=claim, text=True, cwd=ROOT, capture_output=True)
        refuse_if(compiled.returncode, compiled.stderr)
    trial(row, "another figure")(attempt)


def refuse_if(condition, words):
    """For a limit past which input is cut, dropped or counted."""
    if condition:
        raise Refused(words)


def names(count, form="n{}"):
    return [form.format(index) for index in range(count)]


class Rig:
    """Both attempts of a trial share one, with its server."""

    def __init__(self, folder, make_server, is_slow):
        self.folder, self.make_server, self.made = folder, make_server, 0
        self.memory_cap_mib = SLOW_MEMORY_CAP_MIB if is_slow else MEMORY_CAP_MIB
        self.cpu_cap_s = SLOW_CPU_CAP_S if is_slow else CPU_CAP_S

    def cap_time(self):
        resource.setrlimit(resource.RLIMIT_CPU, (self.cpu_cap_s,) * 2)

    def cap(self):
        """The cap on data counts each thread's whole stack, so stacks are made small."""
        self.cap_time()
        resource.setrlimit(resource.RLIMIT_DATA, (self.memory_cap_mib << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_STACK, (1 << 20,) * 2)

    def start_server(self, config=""):
        return self.make_server(config=config, build=RELEASE).start(preexec_fn=self.cap)

    @cached_property
    def server(self):
        return self.start_server()

    def van(self):
        """Enrols a vehicle of that name, and gives its config."""
        van, = self.post("/vehicles", {"vehicles": [{"name": "van"}]})["vehicles"]
        config = self.file("van.conf", van["config"] + "[spool]\npath = van.spool\n")
        config.chmod(0o600)
        return config

    def check_server(self):
        if "server" in vars(self):
            assert self.server.request("GET", "/healthz").status == 200

    def file(self, name, content):
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def program(self, path, *arguments):
        """A sanitized one, which cannot take a cap on its data, and watches its own."""
        return run(path, *arguments, cwd=ROOT, preexec_fn=self.cap_time, env=clean_environment(
            ASAN_OPTIONS=f"hard_rss_limit_mb={self.memory_cap_mib}"))

    def run(self, program, *arguments, **options):
        done = run(program, *arguments, status=None, build=RELEASE, preexec_fn=self.cap,
                   timeout=12 * self.cpu_cap_s, **options)
        refuse_if(done.returncode in (1, 2), done.stderr)
        assert done.returncode == 0, done.stderr
        return done

    def caravan(self, *arguments):
        return self.run("caravan", *arguments, env=self.server.env)

    def request(self, method, path, body=None, **options):
        response = self.server.request(method, f"/api/v1{path}", body, **options)
        assert response.status != 500, response.body
        refuse_if(response.status >= 400, f"{response.status} {response.body.decode()}")
        return response

    def get(self, path):
        return self.request("GET", path).json

    def post(self, path, body):
        return self.request("POST", path, body).json

    def enrol(self, *vehicles, **details):
        self.post("/vehicles", {"vehicles": [{"name": name, **details} for name in vehicles]})

    def grow(self, count, add, at_once=1):
        """Calls `add(first, end)` until there are `count` things, with those of earlier calls."""
        while self.made < count:
            end = min(count, self.made + at_once)
            add(self.made, end)
            self.made = end

    def fill_register(self, count, insert):
        """Spares a sync for each row: `insert` selects from the numbers `i` up to `count`."""
        with closing(sqlite3.connect(self.server.data / "register.db")) as register, register:
            register.execute("WITH RECURSIVE numbers(i) AS (VALUES (1) UNION ALL SELECT i + 1"
                             f" FROM numbers WHERE i < {count}) {insert} FROM numbers")
