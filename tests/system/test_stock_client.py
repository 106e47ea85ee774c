"""The example in docs/protocol.md, run as it stands: libcoap's own client posts a record."""
import re
import subprocess

from drives import count
from paths import ROOT


def test_coap_client_posts_an_event_and_a_second_run_adds_nothing(server, tmp_path):
    manual = (ROOT / "docs/protocol.md").read_text()
    script, printed = re.search(r"```sh\n(.*?)```.*?```\n(.*?)```", manual, re.S).groups()
    script = script.replace("coaps://127.0.0.1:5684", server.coap_url)
    (tmp_path / "proto").symlink_to(ROOT / "proto")
    env = server.env | {"PATH": f"{server.build}:{server.env['PATH']}"}
    for _ in range(2):
        done = subprocess.run(["bash", "-euo", "pipefail", "-c", script], cwd=tmp_path, env=env,
                              capture_output=True, text=True, timeout=120)
        assert (done.returncode, done.stdout) == (0, printed), done.stderr
    assert count(server, "records_stored") == count(server, "records_duplicate") == 1
    events = server.rows("events", "van-1")
    assert [(row["time"], row["type"]) for row in events] == [("1750000000.000000", "door_open")]
