"""What the server tells a live agent: remote configs, new keys and captures."""
import contextlib
import socket
from base64 import b64encode

import pytest

from harness import wait_for
from live_bus import DBC, LiveBus

LOCAL = """
[uplink]
flush = 100ms
check_in = 1s
max_backoff = 1s
[can can0]
socket = {bus}
dbc = van.dbc
[signal *]
rate = off
[signal Wheels.Speed]
rate = all
"""


class Van:
    """An enrolled vehicle on a live bus, which sends Wheels.Speed under its local config."""

    def __init__(self, server, name, extra=""):
        self.server, self.name, self.bus = server, name, LiveBus(server.folder / name)
        (server.folder / "van.dbc").write_text(DBC)
        self.config = server.enroll(name, "--group", "vans", extra=LOCAL.format(bus=name) + extra)
        self.start()

    def start(self):
        self.agent = self.server.agent(self.config)

    def start_clone(self):
        """Another unit, with the config as it was enrolled, on the bus called "clone"."""
        own = self.server.folder / "clone.conf"
        own.write_text("[spool]\npath = clone.spool\n[can can0]\nsocket = clone\n")
        self.server.agent(self.config, "--config", own)

    @property
    def status(self):
        return self.server.api("GET", f"/vehicles/{self.name}")

    def await_config(self, state, running):
        def reached():
            config = self.status["config"]
            return (config["state"], config["running"]) == (state, running) and config
        return wait_for(reached, f"{self.name} to be {state}, running {running}")

    def await_samples(self):
        before = self.status["stored"]["samples_stored"]
        wait_for(lambda: self.status["stored"]["samples_stored"] > before, "more samples")

    def signals(self):
        return {row["signal"] for row in self.server.rows("export", self.name)}


@pytest.fixture
def make_van(server):
    with contextlib.ExitStack() as buses:
        def make(name="van-1", extra=""):
            van = Van(server, name, extra)
            buses.callback(van.bus.close)
            return van
        yield make


def push(server, text, *arguments, **options):
    (server.folder / "remote.conf").write_text(text)
    return server.caravan("config", "push", server.folder / "remote.conf", *arguments, **options)


def wanted(server):
    return [row["wanted"] for row in server.rows("config", "status")]


def test_a_config_goes_to_a_trial_then_to_all_and_reverts_without_a_restart(server, make_van):
    first, second = make_van("van-1"), make_van("van-2")
    padding = "".join(f'CM_ "{hash((line, 0.5))}";\n' for line in range(500))  # several pieces
    (server.folder / "new.dbc").write_text(DBC.replace("Engine", "Motor") + padding)
    for van in first, second:
        van.await_config("local", "local")
    push(server, "[can can0]\ndbc = new.dbc\n[signal Motor.Rpm]\nrate = all\n",
         "--group", "vans", "--try", "van-1")
    first.await_config("applied", 1)
    wait_for(lambda: first.signals() == {"Wheels.Speed", "Motor.Rpm"}, "the new signal")
    assert second.status["config"]["running"] == "local" and "Motor.Rpm" not in second.signals()

    server.caravan("config", "promote")
    second.await_config("applied", 1)
    [version] = server.rows("config", "list")
    assert [version[key] for key in ("target", "stage", "running")] == ["group vans", "active", "2"]
    server.caravan("config", "revert")
    for van in first, second:
        van.await_config("local", "local")
        van.await_samples()
        assert van.agent.running


def test_a_config_that_loses_contact_rolls_back_and_says_so(server, make_van):
    van = make_van(extra="[uplink]\nrollback_after = 5s\n")
    push(server, "[signal Engine.Rpm]\nrate = all\n", "--all")
    van.await_config("applied", 1)
    van.await_samples()
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        push(server, f"[uplink]\nserver = coaps://127.0.0.1:{silent.getsockname()[1]}\n",
             "--all", "--first", "1")
        config = van.await_config("rolled back", 1)
    assert config["wanted"] == 2 and config["reason"]
    assert "failed on 1" in server.caravan("config", "promote", status=1).stderr
    van.await_samples()

    van.agent.kill()
    server.stop()
    server.start()
    assert van.status["config"] == config
    assert "van-1: rolled back config 2" in server.caravan("status").stderr


def test_a_remote_config_cannot_turn_on_transmitting_unless_the_vehicle_allows_it(server, make_van):
    silent, willing = make_van("van-1"), make_van("van-2", "[can can0]\ntransmit = allow\n")
    push(server, "[can can0]\ntransmit = on\n[obd]\ninterface = can0\n", "--all")
    assert "does not allow transmitting" in silent.await_config("refused", "local")["reason"]
    willing.await_config("applied", 1)
    wait_for(lambda: willing.bus.transmitted, "a request on the bus")
    silent.await_samples()
    assert not silent.bus.transmitted


def test_a_wrong_config_is_refused_on_upload(server):
    server.enroll("van-1")
    (server.folder / "bad.dbc").write_text(DBC.replace("0|8@1+ (10,0)", "0|8@1+ (ten,0)"))
    for text, cause in [("[signal *]\nrat = 1Hz", 'remote.conf:2: [signal *] rat: unknown key'),
                        ("[uplink]\nkey = " + "00" * 16, "only the config on the vehicle"),
                        ("[can can0]\ntransmit = allow", "only the config on the vehicle"),
                        ("[can can0]\ndbc = none.dbc", "none.dbc: No such file"),
                        ("[can can0]\ndbc = bad.dbc", "bad.dbc:6:")]:
        assert cause in push(server, text, "--all", status=2).stderr
    bad_dbc = server.folder / "bad.dbc"
    for ini, files, cause in [
            ("[signal *]\nrat = 1Hz", {}, "config:2:"),
            (f"[can can0]\ndbc = {bad_dbc}", {}, "does not come with"),
            ("[can can0]\ndbc = a.dbc", {"a.dbc": b64encode(bad_dbc.read_bytes()).decode()},
             "a.dbc:6:")]:
        body = {"ini": ini, "files": files, "all": True}
        assert cause in server.request("POST", "/api/v1/configs", body).json["error"]
    assert "in the group" in push(server, "", "--group", "nobody", status=1).stderr

    (server.folder / "good.dbc").write_text(DBC + "BA_ 12 ;\n")
    done = push(server, "[can can0]\ndbc = good.dbc\n[signal Wheels.Sped]\n", "--all", "--dry-run")
    assert 'remote.conf:3: "Wheels.Sped" matches no signal' in done.stderr
    assert "good.dbc:7:" in done.stderr
    assert server.rows("config", "list") == []


def test_the_most_specific_and_then_the_newest_version_holds(server):
    server.api("POST", "/vehicles", {"vehicles": [
        {"name": "a", "groups": ["g"]}, {"name": "b", "groups": ["g"]}, {"name": "c"}]})
    push(server, "; one\n", "--vehicle", "a")
    push(server, "; two\n", "--group", "G")
    assert "2 of the target's vehicles stay" in push(server, "; three\n", "--all").stderr
    push(server, "; three\n", "--all")
    assert wanted(server) == ["1", "2", "4"]
    assert server.caravan("config", "show", "2").stdout == "; two\n"
    server.caravan("config", "revert")
    server.caravan("config", "clear", "--vehicle", "a")
    server.caravan("vehicles", "set", "b", "--group", "")
    assert wanted(server) == ["2", "3", "3"]
    assert {row["state"] for row in server.rows("config", "status")} == {"pending"}


def test_a_rotation_ends_well_whenever_the_power_is_cut(server, make_van):
    van = make_van()
    keys = van.config.with_suffix(".spool.state") / "keys"

    def saved():
        return keys.read_bytes() if keys.exists() else None

    def before_the_key_is_sent():
        pass

    def once_the_key_is_saved():
        wait_for(lambda: saved() != keys_before, "the key's file", max_pause_s=0.001)

    def once_the_old_key_is_retired():
        wait_for(lambda: van.status["key"]["state"] == "active")

    steps = before_the_key_is_sent, once_the_key_is_saved, once_the_old_key_is_retired
    for generation, reach_step in enumerate(steps, 2):
        van.await_samples()
        keys_before = saved()
        server.caravan("rotate", "van-1")
        reach_step()
        van.agent.kill()
        server.kill()
        server.start()
        van.start()
        wait_for(lambda: van.status["key"] == {"state": "active", "generation": generation})
    van.await_samples()

    van.start_clone()
    wait_for(lambda: "revoked, replaced or rotated" in server.log, "the first key to be refused")


def test_one_key_on_two_units_is_reported(server, make_van):
    van = make_van()
    van.await_samples()
    assert "two units" not in server.caravan("status").stderr
    with contextlib.closing(LiveBus(server.folder / "clone")):
        van.start_clone()
        wait_for(lambda: van.status["link"]["key_on_two_units"], "the report")
    assert "van-1: its key was in use on two units" in server.caravan("status").stderr
    server.caravan("enroll", "van-1", "--replace")
    assert "two units" not in server.caravan("status").stderr


def test_a_capture_on_demand_gives_just_the_frames_asked_for(server, make_van):
    van = make_van()
    server.caravan("capture", "van-1", "--duration", "2s", "--ids", "200")
    wait_for(lambda: van.status["capture"]["state"] == "done", "the capture's end")
    van.await_samples()
    van.agent.stop()
    lines = server.caravan("export", "van-1", "--format", "candump").stdout.splitlines()
    assert lines and all(" can0 200#" in line for line in lines)
    assert len(lines) == van.status["agent"]["frames_captured"]
