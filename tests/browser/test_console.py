"""Each task in tasks/*.ts, in Chromium, against one server with a real agent and a small fleet."""
import json
import re
import subprocess
import threading
import time
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness import Server, wait_for
from paths import RELEASE, ROOT

pytestmark = pytest.mark.xdist_group("console")

TASKS = [name for path in sorted((ROOT / "tests/browser/tasks").glob("*.ts"))
         for name in re.findall(r"^task\('(.*)',", path.read_text(), re.M)]
VAN = ["--config", ROOT / "examples/drive.conf"]
HALF_HOUR_S, DAY_S = 1800, 86400


def add_zone_with_orders(server):
    ring = [[-98.05, 38.96], [-98, 38.96], [-98, 39.04], [-98.05, 39.04], [-98.05, 38.96]]
    server.api("POST", "/fences", {"type": "Feature", "properties": {"name": "West", "zone": True},
                                   "geometry": {"type": "Polygon", "coordinates": [ring]}})
    now = int(time.time())
    server.api("POST", "/demand/orders", {"orders": [
        {"time": now - HALF_HOUR_S * ago, "zone": "West", "count": 4} for ago in range(1, 40)]})


def add_flawed_vehicle(server):
    """Its speed has a spike, a hole that is filled and one too long; then comes a trouble code."""
    config = server.enroll("flawed", extra="[can can0]\ndbc = flawed.dbc\n[signal *]\nrate = off\n"
                           "[signal speed]\nfrom = Wheels.Speed\nrate = 1Hz")
    server.api("PATCH", "/vehicles/flawed", {"model": "Rattler"})
    (server.folder / "flawed.dbc").write_text(
        'BO_ 1 Wheels: 1 X\n SG_ Speed : 0|8@1+ (1,0) [0|255] "km/h" X\n')
    start, log = int(time.time()) - 900, server.folder / "flawed.log"
    log.write_text("".join(f"({start + s}.000000) can0 001#{250 if s == 50 else 40 + s % 2:02X}\n"
                           for s in range(600) if not (100 < s < 103 or 200 < s < 400)))
    with log.open("a") as end:
        end.write(f"({start + 600}.000000) can0 7E8#0443010420000000\n")
    return server.agent(config, "--obd", "--replay", log, "--speed", "max")


def start_live_agent(server):
    log = server.folder / "van-1.candump"
    server.caravan("sim", "--log", log, "--duration", "10min", "--start", "now")
    server.agent(server.enroll("van-1"), *VAN, "--replay", log, "--speed", "1")


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    with closing(Server(tmp_path_factory.mktemp("console"))) as server:
        server.start()
        add_zone_with_orders(server)
        morning = (int(time.time()) // DAY_S - 2) * DAY_S + 8 * 3600
        feeds = [
            add_flawed_vehicle(server),
            server.background("sim", "--vehicles", 1, "--prefix", "taxi", "--taxi",
                              "--speed", "max", "--start", morning, "--duration", "1h"),
            server.background("sim", "--vehicles", 2, "--prefix", "courier", "--speed", "max",
                              "--duration", "10min", "--stage", "1:hard-stop@1min",
                              "--stage", "2:theft@4min")]
        start_live_agent(server)
        for feed in feeds:
            feed.finish()
        for name in "flawed", "taxi-1", "courier-1", "courier-2":
            server.caravan("trips", name)   # waits for the applications
        wait_for(lambda: server.api("GET", "/vehicles/van-1/latest")["samples"], "the agent")
        yield server


@pytest.fixture(scope="module")
def browser():
    with subprocess.Popen(["node", RELEASE / "web/tests.mjs"], cwd=ROOT, text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as node:
        def exchange(message):
            print(json.dumps(message), file=node.stdin, flush=True)
            return json.loads(node.stdout.readline())
        yield exchange


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(204)
        self.end_headers()


class Outside:
    """What a task can ask for, outside the browser."""

    def __init__(self, server, make_server, cleanup):
        self.server, self.make_server, self.cleanup = server, make_server, cleanup

    @property
    def site(self):
        return {"url": self.server.url, "token": self.server.token}

    def stop_the_server(self):
        self.server.stop()

    def start_the_server(self):
        self.server.start()

    def start_an_empty_server(self):
        self.server = self.make_server().start()
        return self.site

    def run_an_agent(self, config):
        path = self.server.folder / "downloaded.conf"
        path.write_text(config)
        self.server.agent(path, *VAN, "--spool", path.with_suffix(".spool"), "--speed", "max",
                          "--replay", ROOT / "examples/drive.log").finish()

    def start_a_webhook(self):
        hook = self.cleanup.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Webhook))
        threading.Thread(target=hook.serve_forever, daemon=True).start()
        self.cleanup.callback(hook.shutdown)
        return f"http://127.0.0.1:{hook.server_port}/"


# The tasks that change what the agent sends, or cut it off, go last.
@pytest.mark.parametrize("name", sorted(TASKS, key=lambda name: ("lost" in name, "DBC" in name)))
def test_console(name, fleet, browser, make_server):
    with ExitStack() as cleanup:
        outside = Outside(fleet, make_server, cleanup)
        action, *details = browser([name, outside.site])
        while action != "done":
            action, *details = browser(getattr(outside, action.replace(" ", "_"))(*details))
    if details[0]:
        pytest.fail(details[0], pytrace=False)
