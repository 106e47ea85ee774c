"""The register and its commands: enrolment, names, keys, and whose history is whose."""
import json
import re

from harness import run, wait_for
from live_bus import DBC

FLEET = """name,plate,vin,model,groups
van-1,AB 123,WDB906,Citroën Jumper,"north, vans"
007,0042,,"Ford ""Custom"" 2",
Truck #4,=1+2,YV2RT4,Volvo FH,trucks
"""


def replay(server, config, second):
    """Sends one sample, whose time and value are `second`."""
    dbc, log = server.folder / "van.dbc", server.folder / f"{second}.log"
    dbc.write_text(DBC)
    log.write_text(f"({1700000000 + second}.000000) can0 100#{second:02X}00000000000000\n")
    return server.agent(config, "--dbc", dbc, "--replay", log, "--speed", "max", "--lossless")


def history(server, name):
    return [int(float(row["value"])) for row in server.rows("export", name, "--measured")]


def expect_shut_out(server, config, second):
    refusals = "caravan_ingest_handshakes_refused_total"
    before = server.metrics()[refusals]
    agent = replay(server, config, second)
    wait_for(lambda: server.metrics()[refusals] > before, "a refused handshake")
    agent.kill()


def test_enrolling_again_keeps_the_key_and_a_revocation(server):
    config = server.caravan("enroll", "van-1", "--plate", "A 1").stdout
    assert re.search(rf"name = van-1\n\n\[uplink]\nserver = {server.coap_url}\nkey = \w{{64}}\n",
                     config)
    assert server.caravan("enroll", "VAN-1", "--model", "Transit").stdout == config
    [row] = server.rows("vehicles")
    assert (row["name"], row["plate"], row["model"]) == ("van-1", "A 1", "Transit")
    server.caravan("revoke", "van-1")
    assert "--replace" in server.caravan("enroll", "van-1", status=1).stderr
    assert "may not hold a slash" in server.caravan("enroll", "a/b", status=1).stderr
    assert "not UTF-8" in server.caravan("enroll", "caf\udce9", status=1).stderr


def test_a_fleet_is_enrolled_from_csv_safely_again_and_again(server, tmp_path):
    def enrol(text):
        (tmp_path / "fleet.csv").write_text(text)
        rows = server.rows("enroll", "--csv", tmp_path / "fleet.csv", "--out", tmp_path / "out")
        return [row["outcome"] for row in rows]

    assert enrol(FLEET) == ["created"] * 3
    configs = {path.name: path.read_text() for path in (tmp_path / "out").iterdir()}
    assert set(configs) == {"van-1.conf", "007.conf", "Truck #4.conf"}
    assert (tmp_path / "out/007.conf").stat().st_mode & 0o077 == 0
    listed = server.caravan("vehicles").stdout
    assert "Truck #4,'=1+2,YV2RT4,Volvo FH,trucks,active,,3\n" in listed
    assert enrol(listed) == ["unchanged"] * 3
    server.caravan("revoke", "007")
    assert enrol(FLEET.replace("north", "south")) == ["updated", "revoked", "unchanged"]
    assert configs == {path.name: path.read_text() for path in (tmp_path / "out").iterdir()}
    assert [row["name"] for row in server.rows("vehicles", "--group", "South")] == ["van-1"]

    (tmp_path / "bad.csv").write_text(f"{FLEET}new,,,,\n\n{'x' * 49},,,,\n")
    done = server.caravan("enroll", "--csv", tmp_path / "bad.csv", status=1)
    assert "bad.csv:7: name: longer than the limit of 48 bytes" in done.stderr
    assert len(server.rows("vehicles")) == 3


def test_a_large_fleet_is_listed_whole_and_a_table_lines_up(server):
    names = [f"van-{number:04}" for number in range(1001)]
    server.api("POST", "/vehicles", {"vehicles": [{"name": name} for name in names]})
    assert [row["name"] for row in server.rows("vehicles")] == names
    server.caravan("enroll", "貨車一號", "--plate", "Ü 1", "--group", "wide")
    table = server.caravan("vehicles", "--group", "wide", "--format", "table").stdout.splitlines()
    assert table[0].startswith("name      plate  vin") and table[1].startswith("貨車一號  Ü 1    -")


def test_history_stays_with_the_vehicle_through_renaming_replacing_and_revoking(server):
    first_unit = server.enroll("Bus #1: Müller's")
    replay(server, first_unit, 1).finish()
    server.caravan("vehicles", "rename", "Bus #1: Müller's", "bus-9")
    namesake = server.enroll("Bus #1: Müller's")
    replay(server, first_unit, 2).finish()
    replay(server, namesake, 3).finish()
    assert "already called" in server.caravan("vehicles", "rename", "bus-9", "bus #1: Müller's",
                                              status=1).stderr

    second_unit = server.enroll("bus-9", "--replace")
    expect_shut_out(server, first_unit, 4)
    replay(server, second_unit, 5).finish()
    server.caravan("revoke", "bus-9")
    expect_shut_out(server, second_unit, 6)
    assert history(server, "bus-9") == [1, 2, 5]
    assert history(server, "Bus #1: Müller's") == [3]

    status = json.loads(server.caravan("status", "bus-9", "--format", "json").stdout)
    assert (status["id"], status["key"]["state"]) == (1, "revoked")
    assert status["stored"]["samples_stored"] == status["agent"]["samples_chosen"] == 3
    assert status["link"]["bytes_received"] > 0 and status["health"]["time"]


def test_every_fleet_command_has_help_and_refuses_wrong_usage():
    for command in "enroll vehicles status revoke token config rotate capture".split():
        assert run("caravan", command, "--help").stdout.startswith(f"Usage: caravan {command}")
    for line in ("enroll", "enroll fleet.csv", "enroll a --csv b", "vehicles set a", "revoke",
                 "token create a --role boss", "status a --group b", "vehicles --format xml",
                 "rotate", "rotate a --all", "capture a", "capture a --duration 1s --ids zz",
                 "config push a.conf", "config revert --all", "config deploy"):
        assert "--help" in run("caravan", *line.split(), status=2).stderr, line
