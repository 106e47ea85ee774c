"""`make demo`: a server with its console, a simulated fleet, three real agents and their stream."""
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import scene
from fleet_view import FleetView
from relay import Relay
from report import AGENT, BUILD, CARAVAN, ROOT, Server, running, server, wait_until

VANS = ["van-1", "van-2", "van-3"]
DEFAULT_SECONDS, MOST_SECONDS = 1800, 4 * 3600
DEFAULT_DAYS, MOST_DAYS = 2, 30
POLL_S = 0.2

INTRODUCTION = """
Caravan is running on this machine. This link signs in to its console:

  {url}/#token={token}

Taxis, couriers and three vans drive through a city. Each van has a real agent:

  simulated CAN bus -> caravan-agent -> DTLS/CoAP -> caravan-server -> console, caravan tail

In the first minute, van-1 leaves the depot, van-3 brakes hard, and fuel is stolen from courier-1.
van-2 loses its link in a tunnel, and then sends its backlog.

Try these in a second terminal:

  . {settings}
  caravan vehicles                              who is enrolled
  caravan tail van-1 --signal speed             the live stream, as JSON lines
  caravan export van-1 --time iso               everything so far, as CSV
  caravan sim --vehicles 500 --duration 1min    add a larger fleet

Ctrl-C ends the demo and removes its data.
"""

FAREWELL = """
The demo has ended, and its data is removed. To go on:

  README.md            run a server of your own, and enrol a vehicle
  docs/simulator.md    simulate a larger fleet, or write a CAN log
  examples/            the log, DBC file and agent config of one such van"""

Agents = dict[str, "subprocess.Popen[bytes]"]


def number_setting(name: str, unit: str, default: int, least: int, most: int) -> int:
    text = os.environ.get(name, "").strip() or str(default)
    digits = text.removesuffix(unit)
    if not digits.isdecimal() or not least <= int(digits) <= most:
        print(f'{name}: expected {least} to {most}, got "{text}"', file=sys.stderr)
        sys.exit(2)
    return int(digits)


def write_settings(cloud: Server, work: Path) -> Path:
    """For a shell to read. `work` is private."""
    settings = work / "env"
    settings.write_text(f"export CARAVAN_URL={cloud.url} CARAVAN_TOKEN={cloud.token}\n"
                        f'export PATH={shlex.quote(str(BUILD))}:"$PATH"\n')
    return settings


def open_tunnel(cloud: Server, cleanup: ExitStack) -> str:
    """Gives a way to the server that is cut while van-2, setting off now, is in the tunnel."""
    relay = cleanup.enter_context(Relay(("127.0.0.1", cloud.coap_port)))
    began = time.monotonic()
    relay.allow = lambda _is_up, _data: int(time.monotonic() - began) not in scene.TUNNEL_S
    return relay.url


def start_agent(cloud: Server, work: Path, name: str, seconds: int,
                cleanup: ExitStack) -> "subprocess.Popen[bytes]":
    config, log = work / f"configs/{name}.conf", work / f"{name}.candump"
    cue = ["--stage", f"1:hard-stop@{scene.HARD_STOP_S}s"] if name == "van-3" else []
    cloud.caravan("sim", "--log", log, "--duration", f"{seconds}s", "--start", "now",
                  "--seed", str(VANS.index(name) + 1), *cue)
    uplink = open_tunnel(cloud, cleanup) if name == "van-2" else cloud.coap_url
    return cleanup.enter_context(running(
        [AGENT, "--config", ROOT / "examples/drive.conf", "--config", config, "--server", uplink,
         "--spool", work / f"{name}.spool", "--replay", log, "--speed", "1"], work / f"{name}.log"))


def follow_stream(cloud: Server, view: FleetView, work: Path, cleanup: ExitStack) -> None:
    log = work / "tail.log"
    with open(log, "wb") as errors:
        tail = cleanup.enter_context(subprocess.Popen(
            [CARAVAN, "tail", "--group", "van"], env=cloud.environment, stdout=subprocess.PIPE,
            stderr=errors, text=True))
    reader = threading.Thread(target=view.read, args=[tail.stdout])
    reader.start()
    cleanup.callback(reader.join)
    cleanup.callback(tail.terminate)
    wait_until(lambda: log.read_text() or tail.poll() is not None, "the stream")
    if "following the stream" not in log.read_text():
        raise RuntimeError(log.read_text())


def watch(agents: Agents, view: FleetView, work: Path, stop: threading.Event) -> None:
    """Until every agent has delivered its drive, or `stop` is set."""
    while not all(agent.poll() == 0 for agent in agents.values()):
        time.sleep(POLL_S)
        if stop.is_set():
            return
        view.show()
        for name, agent in agents.items():
            if agent.returncode:
                sys.exit(f"The agent of {name} failed:\n" + (work / f"{name}.log").read_text())


def sum_up(cloud: Server, view: FleetView) -> None:
    stored = sum(cloud.caravan("export", name, "--measured").count("\n") - 1 for name in VANS)
    wait_until(lambda: view.sample_count() >= stored, "the end of the stream")
    view.show()
    print(f"\nThe vans have finished, and the server has stored {stored:,} samples.")


def run_demo(seconds: int, days: int, stop: threading.Event) -> None:
    with ExitStack() as cleanup:
        work = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="demo-", dir=BUILD)))
        cloud = cleanup.enter_context(server(work / "server"))
        print(f"Driving {days} days of history into a new server...", flush=True)
        scene.set_up(cloud, work, days, cleanup)
        settings = shlex.quote(str(write_settings(cloud, work)))
        print(INTRODUCTION.format(url=cloud.url, token=cloud.token, settings=settings), flush=True)

        view = FleetView(VANS, sys.stdout)
        follow_stream(cloud, view, work, cleanup)
        agents = {name: start_agent(cloud, work, name, seconds, cleanup) for name in VANS}
        watch(agents, view, work, stop)
        if not stop.is_set():
            sum_up(cloud, view)


def main() -> None:
    stop = threading.Event()
    for ending in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(ending, lambda *_: stop.set())
    try:
        run_demo(number_setting("DEMO_SECONDS", "s", DEFAULT_SECONDS, 1, MOST_SECONDS),
                 number_setting("DEMO_DAYS", "d", DEFAULT_DAYS, 0, MOST_DAYS), stop)
    except (RuntimeError, OSError, subprocess.CalledProcessError) as problem:
        if not stop.is_set():   # Ctrl-C also ends whichever program was being waited for
            sys.exit(f"The demo failed: {problem}")
    print(FAREWELL)


if __name__ == "__main__":
    main()
