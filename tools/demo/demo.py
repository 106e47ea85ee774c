"""`make demo`: a server, three real agents on simulated buses, and their stream."""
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

from fleet_view import FleetView
from report import AGENT, BUILD, CARAVAN, ROOT, Server, running, server, wait_until

VANS = ["van-1", "van-2", "van-3"]
DEFAULT_SECONDS, MOST_SECONDS = 1800, 4 * 3600
POLL_S = 0.2

INTRODUCTION = """
Caravan is running on this machine:

  simulated CAN bus -> caravan-agent -> DTLS/CoAP -> caravan-server -> caravan tail

Three vans drive through a city. Each has a real agent, which decodes its bus with a DBC file,
picks 20 signals, and sends them every 2 s. The server's API is at {url}.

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


def demo_seconds() -> int:
    text = os.environ.get("DEMO_SECONDS", "").strip() or str(DEFAULT_SECONDS)
    digits = text.removesuffix("s")
    if not digits.isdecimal() or not 1 <= int(digits) <= MOST_SECONDS:
        print(f'DEMO_SECONDS: expected 1 to {MOST_SECONDS}, got "{text}"', file=sys.stderr)
        sys.exit(2)
    return int(digits)


def write_settings(cloud: Server, work: Path) -> Path:
    """For a shell to read, so that the token is never shown. `work` is private."""
    settings = work / "env"
    settings.write_text(f"export CARAVAN_URL={cloud.url} CARAVAN_TOKEN={cloud.token}\n"
                        f'export PATH={shlex.quote(str(BUILD))}:"$PATH"\n')
    return settings


def start_agent(cloud: Server, work: Path, name: str, seconds: int,
                cleanup: ExitStack) -> "subprocess.Popen[bytes]":
    config, log = cloud.enroll(name), work / f"{name}.candump"
    cloud.caravan("sim", "--log", log, "--duration", f"{seconds}s", "--start", "now",
                  "--seed", str(VANS.index(name) + 1))
    return cleanup.enter_context(running(
        [AGENT, "--config", ROOT / "examples/drive.conf", "--config", config,
         "--spool", work / f"{name}.spool", "--replay", log, "--speed", "1"], work / f"{name}.log"))


def follow_stream(cloud: Server, view: FleetView, work: Path, cleanup: ExitStack) -> None:
    log = work / "tail.log"
    with open(log, "wb") as errors:
        tail = cleanup.enter_context(subprocess.Popen(
            [CARAVAN, "tail"], env=cloud.environment, stdout=subprocess.PIPE, stderr=errors,
            text=True))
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


def run_demo(seconds: int, stop: threading.Event) -> None:
    with ExitStack() as cleanup:
        work = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="demo-", dir=BUILD)))
        cloud = cleanup.enter_context(server(work / "server"))
        settings = shlex.quote(str(write_settings(cloud, work)))
        print(INTRODUCTION.format(url=cloud.url, settings=settings), flush=True)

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
        run_demo(demo_seconds(), stop)
    except (RuntimeError, OSError, subprocess.CalledProcessError) as problem:
        if not stop.is_set():   # Ctrl-C also ends whichever program was being waited for
            sys.exit(f"The demo failed: {problem}")
    print(FAREWELL)


if __name__ == "__main__":
    main()
