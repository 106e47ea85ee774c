"""Every real drive goes through the agent and the server, and comes out as `decode` reads it."""
import json

import pytest

from drives import assert_same, decoded, exported
from harness import wait_for
from paths import DATA, RELEASE, needs_data

DRIVES = sorted(log for log in DATA.glob("can/*/drive*.log") if any(log.parent.glob("*.dbc")))


@needs_data
@pytest.mark.parametrize("log", [pytest.param(log, id=f"{log.parent.name}-{log.stem}")
                                 for log in DRIVES])
def test_a_lossless_replay_shows_live_and_exports_as_it_decodes(make_server, log):
    server = make_server(build=RELEASE).start()
    config = server.enroll("car")
    dbcs = [word for dbc in sorted(log.parent.glob("*.dbc")) for word in ("--dbc", dbc)]
    expected = decoded(server, *dbcs, log)
    signal = next(iter(expected)).split(",")[1]
    tail = server.background("tail", "car", "--signal", signal, "--cursor", "oldest")
    server.agent(config, *dbcs, "--replay", log, "--lossless", "--speed", "max").finish()
    wait_for(lambda: f'"{signal}"' in tail.output, "the live stream")
    assert json.loads(tail.output.splitlines()[0])["vehicle"] == "car"
    assert_same(exported(server, "car"), expected)
