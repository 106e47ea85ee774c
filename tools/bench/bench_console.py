"""The console's live map, in Chromium, while 30,000 simulated vehicles drive into the server.

pan_map.ts drags the map for five seconds at each of six zooms. Tasks come from Chromium's own
trace, and bytes from its network log, with headers. The figures are those of the worst zoom.
"""
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from report import BUILD, CARAVAN, Result, Server, running, server, wait_until

VEHICLES = 30_000


def vehicles_on_the_map(cloud: Server) -> int:
    time.sleep(1)
    return int(cloud.api("/map?zoom=0")["in_view"])


def run(work: Path) -> list[Result]:
    with server(work / "server") as cloud, running(
            [CARAVAN, "sim", "--vehicles", str(VEHICLES), "--duration", "10min"], work / "sim.log",
            cloud.environment) as fleet:
        wait_until(lambda: vehicles_on_the_map(cloud) == VEHICLES, "the fleet", timeout_s=300)
        found = json.loads(subprocess.run(
            ["node", BUILD / "web/bench.mjs", cloud.url], env=cloud.environment, check=True,
            stdout=subprocess.PIPE).stdout)
        fleet.kill()   # neither need finish its work
        os.kill(cloud.pid, signal.SIGKILL)
    views = found["views"]
    print(*views, sep="\n", file=sys.stderr)
    if not all(view["tasks"] and view["bytesPerS"] for view in views):
        raise RuntimeError("the browser recorded nothing")

    def worst(name: str) -> float:
        return float(max(view[name] for view in views))

    return [
        Result("longest main-thread task while panning", worst("wallMs"), "ms", at_most=100),
        Result("the same, in CPU time", worst("cpuMs"), "ms", at_most=100),
        Result("received while panning", worst("bytesPerS") / 1000, "KB/s", at_most=100),
        Result("first load, with outlines", found["firstLoadBytes"] / 1000, "KB", at_most=500),
    ]
