"""The package, the overlay and the unit, under the guest's systemd."""
import shutil
import tarfile

import pytest

from harness import wait_for
from paths import RELEASE

CAP_NET_ADMIN = 1 << 12


@pytest.fixture
def arch(request, machine):
    name = request.node.callspec.params["machine"]
    if name == "armhf":
        pytest.skip("the guest's own programs are arm64")
    return name


def fields(text, separator):
    pairs = (line.partition(separator) for line in text.splitlines())
    return {name: value.strip() for name, _, value in pairs}


def service(gateway):
    return fields(gateway.run("systemctl show caravan-agent -p ActiveState -p MainPID -p NRestarts "
                              "-p WatchdogTimestampMonotonic"), "=")


def test_the_packaged_service_runs_confined_on_a_read_only_root(gateway, arch):
    package, = RELEASE.glob(f"firmware/caravan-agent_*_{arch}.deb")
    shutil.copy(package, gateway.machine.shared / "agent.deb")
    gateway.run("""
        mkdir -p /var/lib/systemd /run/systemd/system/caravan-agent.service.d
        printf '[Service]\\nWatchdogSec=8\\nRestartSec=0\\n' \\
            >/run/systemd/system/caravan-agent.service.d/impatient.conf
        dpkg --log=/dev/null --install agent.deb
        test -L /etc/systemd/system/multi-user.target.wants/caravan-agent.service
        systemctl start caravan-agent
        test "$(systemctl is-active caravan-agent)" = inactive
        cp vehicle.conf /etc/caravan
        chmod 600 /etc/caravan/vehicle.conf
        printf '[can can0]\\nbitrate = 125000\\n' >>/etc/caravan/agent.conf
        mount -t tmpfs -o mode=700 state /var/lib/private
        mount -o remount,ro /""")
    try:
        gateway.run("systemctl start caravan-agent")  # returns once the agent says it is ready
        started = service(gateway)
        process = fields(gateway.run(f"cat /proc/{started['MainPID']}/status"), ":")
        assert process["Uid"].split()[0] != "0"
        assert int(process["CapEff"], 16) == CAP_NET_ADMIN
        assert (process["Seccomp"], process["NoNewPrivs"]) == ("2", "1")
        assert "bitrate 125000" in gateway.run("ip -details link show can0")

        gateway.background("cangen can1 -g 100 -I 7E8 -L 8 -D 03410D2A00000000", "traffic.log")
        assert gateway.wait_for_values("speed")[0] == 42
        gateway.run("test -s /var/lib/caravan/spool.db")
        ping = "WatchdogTimestampMonotonic"
        wait_for(lambda: service(gateway)[ping] != started[ping], "a ping")
        assert service(gateway)["NRestarts"] == "0"

        gateway.run(f"kill -STOP {started['MainPID']}")
        restarted = {("NRestarts", "1"), ("ActiveState", "active")}
        wait_for(lambda: service(gateway).items() >= restarted, "the watchdog")

        gateway.run("""systemctl stop caravan-agent
            caravan-agent --check --config /etc/caravan/agent.conf \\
                --config /etc/caravan/vehicle.conf --spool /var/lib/caravan/spool.db""")
        assert gateway.run("find /var/lib/caravan/ -user root") == ""
    finally:
        print(gateway.run("systemctl stop caravan-agent; mount -o remount,rw /; journalctl -n 40"))


def test_the_overlay_enables_the_service_and_holds_only_roots_files(arch):
    with tarfile.open(RELEASE / f"firmware/caravan-agent-{arch}-overlay.tar.gz") as overlay:
        members = {member.name: member for member in overlay}
    link = members["etc/systemd/system/multi-user.target.wants/caravan-agent.service"]
    assert members[link.linkname.lstrip("/")].isfile()
    assert members["usr/bin/caravan-agent"].mode == 0o755
    assert {name.split("/")[0] for name in members} == {"etc", "usr", "var"}
    assert members.pop("var/lib/private").mode == 0o700
    assert all(member.uid == 0 and (member.issym() or member.mode in (0o644, 0o755))
               for member in members.values())
