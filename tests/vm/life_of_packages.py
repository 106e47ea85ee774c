"""Both packages under the guest's systemd, from installation to purge. `make test-package` runs it.

The guest has no apt, so the server's libraries are copied from this machine.
"""
import re
import shutil
import subprocess

import pytest

import harness
from machine import TIMEOUT_S
from paths import RELEASE, ROOT

SETTINGS = """[server]
public_address = localhost
http = [::]:443
certificate = fullchain.pem
certificate_key = privkey.pem
"""
AS_ADMIN = """export CARAVAN_URL=https://localhost CARAVAN_CA_FILE=/etc/caravan/fullchain.pem
export CARAVAN_TOKEN=$(cat /var/lib/caravan-server/admin.token)
"""
DPKG = "dpkg --log=/dev/null --force-depends"
DRIVE = "--dbc examples/drive.dbc"


def wait_for(condition, what):
    harness.wait_for(condition, what, deadline_s=TIMEOUT_S)


def later_release(package, to):
    unpacked = to.with_suffix("")
    subprocess.run(["dpkg-deb", "--raw-extract", package, unpacked], check=True)
    control = unpacked / "DEBIAN/control"
    control.write_text(re.sub(r"(?m)^Version: .*", r"\g<0>+1", control.read_text()))
    subprocess.run(["dpkg-deb", "-Znone", "--root-owner-group", "--build", unpacked, to],
                   check=True)
    shutil.rmtree(unpacked)


def copy_libraries(to):
    to.mkdir()
    listed = subprocess.check_output(["ldd", RELEASE / "caravan-server"], text=True)
    for library in re.findall(r"=> (\S+)", listed):
        shutil.copy(library, to)


def steps_in(page, after):
    text = (ROOT / "docs" / page).read_text().split(after)[1]
    return re.search(r"```sh\n(.*?)```", text, re.S)[1].replace("sudo ", "")


@pytest.fixture
def guest(machine):
    shared = machine.shared
    for name, pattern in ("server", "caravan_*.deb"), ("agent", "caravan-agent_*.deb"):
        package, = RELEASE.glob(f"deb/{pattern}")
        later_release(shutil.copy(package, shared / f"{name}.deb"), shared / f"later-{name}.deb")
    copy_libraries(shared / "libraries")
    subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj",
                    "/CN=localhost", "-keyout", "privkey.pem", "-out", "fullchain.pem"],
                   cwd=shared, check=True, capture_output=True)
    machine.run("""cp -n libraries/* /usr/lib
        echo 127.0.0.1 localhost >/etc/hosts
        mount -t tmpfs -o size=4G,mode=755 disk /var/lib  # more than the server's reserve
        mkdir /var/lib/systemd /var/lib/dpkg
        touch /var/lib/dpkg/status""")
    yield machine
    print(machine.run("journalctl -n 60 -u 'caravan*'"))


def test_data_outlasts_upgrade_rollback_restore_and_purge(guest):
    def admin(script):
        return guest.run(AS_ADMIN + script)

    def await_server():
        guest.run("until ss -Hltn | grep -q :443; do sleep 1; done")

    def assert_whole():
        await_server()
        assert int(admin("caravan export van-17 --measured | wc -l")) == rows
        assert guest.run("cat /etc/caravan/server.conf") == SETTINGS

    def processes():
        return set(guest.run("systemctl show -P MainPID caravan-server caravan-agent").split())

    def await_agent():
        wait_for(lambda: "connected to" in guest.run(
            "journalctl _PID=$(systemctl show -P MainPID caravan-agent)"), "the agent")

    guest.run(f"""{DPKG} --install server.deb agent.deb
        cp fullchain.pem privkey.pem /etc/caravan
        chown root:caravan-server /etc/caravan/*.pem
        chmod 640 /etc/caravan/*.pem
        printf '{SETTINGS}' >/etc/caravan/server.conf
        until test -s /var/lib/caravan-server/admin.token; do sleep 1; done
        systemctl restart caravan-server""")
    await_server()
    admin(f"""caravan enroll van-17 >/tmp/van.conf
        cd /usr/share/doc/caravan
        head -n 300 examples/drive.log >/tmp/drive.log
        caravan-agent --config /tmp/van.conf --spool /tmp/spool {DRIVE} --lossless \\
            --replay /tmp/drive.log
        cp /tmp/drive.log /host""")
    rows = harness.run("caravan", "decode", *DRIVE.split(), guest.shared / "drive.log",
                       build=RELEASE, cwd=ROOT).stdout.count("\n")
    assert_whole()
    guest.run(steps_in("backup.md", "## With the package"))
    assert "caravan-backup.service" in guest.run("systemctl list-timers")

    admin("""caravan enroll van-18 >/etc/caravan/vehicle.conf
        caravan rotate van-18  # now: on a silent bus, it would hear of it only at its check-in
        echo '; mine' >>/etc/caravan/agent.conf
        systemctl start caravan-agent""")
    await_agent()
    wait_for(lambda: "state/keys" in guest.run("find /var/lib/caravan/"), "the new key")
    spool = guest.run("ls -iL /var/lib/caravan/spool.db")

    for packages in "later-server.deb later-agent.deb", "server.deb agent.deb":
        before = processes()
        guest.run(f"{DPKG} --install {packages}")
        wait_for(lambda: not processes() & before, "both restarts")
        assert_whole()
        await_agent()
        assert guest.run("ls -iL /var/lib/caravan/spool.db") == spool
        assert guest.run("tail -n 1 /etc/caravan/agent.conf") == "; mine\n"

    guest.run(steps_in("backup.md", "To restore"))
    assert_whole()
    wait_for(lambda: "reason=delivered" in admin("caravan events van-18"), "the gap")

    kept = guest.run(f"""{DPKG} --purge caravan caravan-agent
        test "$(systemctl is-active caravan-server caravan-backup.timer | sort -u)" = inactive
        find /etc/caravan /etc/systemd/system /var/lib/private/caravan /var/lib/caravan-*""")
    for name in "vehicle.conf", "spool.db", "state/keys", "server/history.db", "backup/keys.db":
        assert name in kept
    assert not re.search(r"caravan-\w+\.(service|timer)", kept)
