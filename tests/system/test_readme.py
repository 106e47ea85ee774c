"""The README's first steps, as they stand, but on free ports."""
import os
import re
import signal
import socket

from harness import Process, assert_sane, clean_environment
from paths import ROOT, SANITIZED


def test_the_first_vehicle_shows_live_and_in_history(tmp_path):
    readme = (ROOT / "README.md").read_text()
    script = re.search(r"## Your first vehicle.*?```sh\n(.*?)```", readme, re.DOTALL)[1]
    port = socket.create_server(("127.0.0.1", 0)).getsockname()[1]
    ports = f"--http 127.0.0.1:{port} --coap 127.0.0.1:0"
    script = script.replace("--data data", f"--data data {ports}")
    (tmp_path / "build").symlink_to(SANITIZED)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    shell = Process(["bash", "-e", "-c", script], tmp_path / "shell", cwd=tmp_path,
                    env=clean_environment(CARAVAN_URL=f"http://127.0.0.1:{port}"),
                    start_new_session=True)
    try:
        shell.finish()
    finally:
        os.killpg(shell.popen.pid, signal.SIGKILL)
    assert_sane(shell.log)
    assert '"kind":"sample","vehicle":"van-1"' in shell.output
    assert re.search(r"^[\d.]+,speed,[\d.]+,measured$", shell.output, re.MULTILINE)
