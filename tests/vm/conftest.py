"""One guest for each architecture serves all the tests here, one after another."""
import os
import platform
import shutil

import pytest

from harness import wait_for
from machine import HOST_ADDRESS, Machine, guest_folder
from paths import RELEASE

HOST_ARCH = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine())
ARCHS = os.environ.get("CARAVAN_TEST_ARCHS", str(HOST_ARCH)).split()

FRESH_BUSES = """
for bus in vcan0 vcan1; do
    ip link delete $bus 2>/dev/null || true
    ip link add $bus mtu 72 type vcan
done
ip link set can0 down
ip link set can1 down
ip link set can1 txqueuelen 5000 up type can bitrate 250000
"""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """They take longest, so they start first."""
    for item in items:
        if "machine" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.xdist_group(item.callspec.params["machine"]))
    items.sort(key=lambda item: "machine" not in getattr(item, "fixturenames", ()))


@pytest.fixture(scope="session", params=ARCHS)
def machine(request, tmp_path_factory):
    arch = request.param
    guest_arch = "arm64" if arch == "armhf" else arch
    if not (guest_folder(guest_arch) / "initrd").exists():
        pytest.skip("needs the guest, which make test builds on Debian")
    shared = tmp_path_factory.mktemp("shared")
    shutil.copy(RELEASE / f"firmware/caravan-agent-{arch}", shared / "caravan-agent")
    shutil.copy(RELEASE / ("" if arch == HOST_ARCH else arch) / "tests/vm/ecus", shared)
    started = Machine(guest_arch, shared)
    try:
        started.wait_for_status()
        started.run("cp caravan-agent ecus /opt")
        yield started
    finally:
        started.stop()


class Gateway:
    """The guest as the vehicle "van" of a server on the host."""

    def __init__(self, machine, server):
        self.machine, self.server, self.run = machine, server, machine.run
        self.pids = []
        self.write("vehicle.conf", server.caravan("enroll", "van").stdout + f"""
[uplink]
server = coaps://{HOST_ADDRESS}:{server.coap_port}
flush = 200ms
""")

    def write(self, name, text):
        (self.machine.shared / name).write_text(text)

    def read(self, name):
        return (self.machine.shared / name).read_text()

    def background(self, command, output):
        """Gives the id of the process, which ends with the test."""
        self.write(output, "")
        self.pids.append(int(self.run(f"{command} >{output} 2>&1 & echo $!")))
        return self.pids[-1]

    def record(self, output):
        """Starts candump on vcan0, which the agent must be reading already."""
        self.background("candump -L vcan0", output)
        wait_for(lambda: self.run("cat /proc/net/can/rcvlist_all").count(" vcan0 ") == 2, "candump")

    def start_agent(self, config, *arguments):
        self.write("agent.conf", config)
        return self.background(
            "/opt/caravan-agent --config vehicle.conf --config agent.conf "
            f"--spool $(mktemp -d)/spool.db {' '.join(arguments)}", "agent.log")

    def wait_for_log(self, text):
        wait_for(lambda: text in self.read("agent.log"), f'"{text}" in the log')

    def wait_for_rows(self, signal, count=1):
        def enough():
            rows = self.server.rows("export", "van", "--measured")
            rows = [row for row in rows if row["signal"] == signal]
            return rows if len(rows) >= count else None
        return wait_for(enough, f"{count} samples of {signal}")

    def wait_for_values(self, signal, count=1):
        return [float(row["value"]) for row in self.wait_for_rows(signal, count)]


@pytest.fixture
def gateway(machine, make_server):
    machine.run(FRESH_BUSES)
    made = Gateway(machine, make_server(build=RELEASE).start())
    made.write("agent.log", "")
    yield made
    print(made.read("agent.log"))
    machine.run(f"kill -9 {' '.join(map(str, made.pids))} 2>/dev/null || true")
