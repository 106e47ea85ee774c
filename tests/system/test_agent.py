"""The real agent, in the conditions of a vehicle, against a real server."""
import resource
import socket
import struct
import subprocess
import time

import pytest

from drives import SAMPLE_DBC, SAMPLE_LOG, assert_same, count, decoded, exported
from harness import run, wait_for
from paths import RELEASE, ROOT
from relay import Faults, Relay

REPLAY = ("--dbc", SAMPLE_DBC, "--replay", SAMPLE_LOG)
COUNT_DBC = 'BO_ 256 Test: 8 ECU\n SG_ Count : 0|32@1+ (1,0) [0|0] "" X\n' \
            ' SG_ Noise : 32|32@1+ (1,0) [0|0] "" X\n'
LIVE_BUS = "[can can0]\nsocket = can0\ndbc = count.dbc\n[signal *]\nfilter = off\nrate = all\n"
START_S = 1_700_000_000


def status(server, name):
    return {row["field"]: row["value"] for row in server.rows("status", name)}


def events(server, name):
    return [row["type"] for row in server.rows("events", name)]


def counts(server, name):
    rows = server.rows("export", name, "--signal", "Test.Count", "--measured")
    return [int(row["value"]) for row in rows]


def stored(server, name):
    return int(status(server, name)["stored.samples_stored"])


def write_counting_log(folder, seconds):
    """A frame a second: its count, and four bytes that do not compress."""
    (folder / "count.dbc").write_text(COUNT_DBC)
    with (folder / "count.log").open("w") as log:
        for at in range(seconds):
            data = struct.pack("<II", at, at * at * 2654435761 % 2**32).hex()
            log.write(f"({START_S + at}.000000) can0 100#{data}\n")
    return "--dbc", folder / "count.dbc", "--replay", folder / "count.log"


class Bus:
    """Sends counted frames to the agent's stand-in for SocketCAN."""

    def __init__(self, folder):
        (folder / "count.dbc").write_text(COUNT_DBC)
        self.path, self.sent = folder / "can0", 0

    def send(self, frames, per_second=8000):
        wait_for(self.path.exists, "the agent's socket")
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            start = time.monotonic()
            for at in range(frames):
                sender.sendto(struct.pack("<IB3xII", 0x100, 8, self.sent, 0), str(self.path))
                self.sent += 1
                if at % 80 == 79:
                    time.sleep(max(0, start + at / per_second - time.monotonic()))


def test_a_wrong_config_or_flag_is_a_usage_error(tmp_path):
    config = tmp_path / "agent.conf"
    config.write_text("[uplink]\nsever = x\n")
    said = run("caravan-agent", "--config", config, status=2).stderr
    assert "agent.conf:2" in said and "server" in said
    assert "--config" in run("caravan-agent", status=2).stderr
    assert "fast" in run("caravan-agent", "--config", config, "--speed", "fast", status=2).stderr


def test_a_finished_replay_is_not_sent_twice_but_another_dbc_is_read(server):
    config = server.enroll("van")
    server.agent(config, *REPLAY, "--lossless").finish()
    before = stored(server, "van")
    assert "not sent again" in server.agent(config, *REPLAY, "--lossless").finish().log
    assert stored(server, "van") == before

    renamed = server.folder / "renamed.dbc"
    renamed.write_text(SAMPLE_DBC.read_text().replace("Rpm", "Revs"))
    server.agent(config, "--dbc", renamed, "--replay", SAMPLE_LOG, "--lossless").finish()
    assert_same(exported(server, "van"), decoded(server, "--dbc", SAMPLE_DBC, SAMPLE_LOG)
                | decoded(server, "--dbc", renamed, SAMPLE_LOG))


def test_a_stopped_replay_goes_on_to_the_same_result(server):
    mapping = ROOT / "firmware-cfg/dbc-vehicle.conf"
    server.agent(server.enroll("whole"), mapping, "--replay", SAMPLE_LOG).finish()
    config = server.enroll("cut")
    agent = server.agent(config, mapping, "--replay", SAMPLE_LOG, "--speed", "5")
    wait_for(lambda: server.rows("export", "cut"), "the first samples")
    agent.stop(status=1)
    assert "going on" in server.agent(config, mapping, "--replay", SAMPLE_LOG).finish().log
    assert server.rows("export", "cut") == server.rows("export", "whole")
    assert stored(server, "cut") == stored(server, "whole")


def test_it_records_without_a_name_server_and_delivers_later(server):
    config = server.enroll("van", extra=LIVE_BUS)
    bus = Bus(server.folder)
    before = time.time()
    agent = server.agent(config, "--server", "no..such")  # malformed, so no query is sent
    bus.send(100)
    wait_for(lambda: "cannot look up" in agent.log, "the warning")
    agent.stop()
    after = time.time()
    server.agent(config, "--server", f"localhost:{server.coap_port}")
    wait_for(lambda: counts(server, "van") == list(range(100)), "the frames")
    assert all(before - 1 < float(row["time"]) < after + 1
               for row in server.rows("export", "van", "--measured"))


def test_a_full_spool_sheds_the_oldest_and_the_counts_add_up(server):
    config = server.enroll("van", extra="max_size = 100kB\n[signal *]\nfilter = off\n")
    replay = write_counting_log(server.folder, 20000)
    server.stop()
    agent = server.agent(config, *replay)
    wait_for(lambda: "the log is read" in agent.log, "the end of the log")
    server.start()
    agent.finish()
    got, seen = counts(server, "van"), status(server, "van")  # only the export waits
    assert int(seen["agent.samples_chosen"]) == 40000
    assert 0 < int(seen["stored.samples_shed"]) == 40000 - int(seen["stored.samples_stored"])
    assert seen["stored.records_undecodable"] == "0"
    assert got[-1000:] == list(range(19000, 20000))


def test_a_small_spool_sheds_nothing_while_the_server_is_there(server):
    config = server.enroll("van", extra="max_size = 100kB\n[signal *]\nfilter = off\n")
    server.agent(config, *write_counting_log(server.folder, 10000)).finish()
    assert counts(server, "van") == list(range(10000))


def test_a_damaged_spool_is_set_aside_and_reported(server):
    config = server.enroll("van")
    config.with_suffix(".spool").write_bytes(bytes(range(256)) * 40)
    server.agent(config, *REPLAY).finish()
    assert "spool_damaged" in events(server, "van")
    assert config.with_suffix(".spool.damaged").stat().st_size == 10240
    assert server.rows("export", "van")


@pytest.mark.parametrize("room", [30000, 1000], ids=["on the way", "at the start"])
def test_a_full_disk_loses_nothing_while_the_server_is_there(server, room):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    server.agent(server.enroll("van"), *REPLAY, "--lossless", preexec_fn=limit_files).finish()
    assert "spool_failed" in events(server, "van")
    assert_same(exported(server, "van"), decoded(server, "--dbc", SAMPLE_DBC, SAMPLE_LOG))


def test_a_disk_that_stalls_for_two_seconds_costs_no_frame_of_a_full_bus(server):
    if subprocess.run(["strace", "-o", "/dev/null", "true"]).returncode:
        pytest.skip("ptrace is not allowed here")
    config = server.enroll("van", extra=LIVE_BUS + "[uplink]\nflush = 200ms\n")
    bus, trace = Bus(server.folder), server.folder / "trace"
    server.spawn("/usr/bin/strace", "-D", "-o", trace, "-e", "trace=fdatasync",
                 "-e", "inject=fdatasync:delay_enter=2000000:when=20",
                 RELEASE / "caravan-agent", "--config", config)
    while not (trace.exists() and "DELAYED" in trace.read_text()):
        bus.send(4000)
        assert bus.sent < 500_000
    wait_for(lambda: counts(server, "van") == list(range(bus.sent)), "every frame")


def test_seven_days_offline_drain_while_live_data_goes_first(make_server):
    week_s = 7 * 24 * 3600
    server = make_server(build=RELEASE).start()
    config = server.enroll("van", extra=LIVE_BUS + "[uplink]\nflush = 10s\n")
    replay = write_counting_log(server.folder, week_s)
    offline = server.agent(config, *replay, "--server", "no..such")
    wait_for(lambda: "the log is read" in offline.log, "the week to pass")
    offline.stop(status=1)

    quick = server.folder / "quick.conf"
    quick.write_text("[uplink]\nflush = 200ms\n")
    with Relay(("127.0.0.1", server.coap_port), Faults(delay_s=0.02)) as relay:
        bus = Bus(server.folder)  # writes the DBC file, so before the agent reads it
        server.agent(config, quick, "--server", relay.url)
        bus.sent = week_s
        bus.send(1)
        wait_for(lambda: float(status(server, "van")["newest_sample"] or 0) > START_S + week_s,
                 "the live sample")
        assert stored(server, "van") < 2 * week_s
        wait_for(lambda: stored(server, "van") == 2 * week_s + 2, "the backlog")
    assert counts(server, "van") == list(range(week_s + 1))


def test_a_budget_thins_a_replay_and_is_not_overrun(server):
    config = server.enroll("van", extra="[signal *]\nfilter = off\n[budget]\nmonthly = 100kB\n"
                           f"reset_day = {time.gmtime().tm_mday}\n")  # the whole month is ahead
    server.agent(config, *write_counting_log(server.folder, 40000)).finish(status=None)
    assert count(server, "bytes_received") + count(server, "bytes_sent") <= 100_000
    assert "budget" in events(server, "van")


def test_a_continuous_capture_gives_back_the_chosen_frames(server):
    lines = SAMPLE_LOG.read_text().splitlines()
    ids = sorted({line.split()[2].partition("#")[0] for line in lines})[:2]
    config = server.enroll("van")
    server.agent(config, "--replay", SAMPLE_LOG).finish()  # which must not count as this replay
    with config.open("a") as file:
        file.write(f"[capture]\nmode = continuous\nids = {', '.join(ids)}\n")
    server.agent(config, "--replay", SAMPLE_LOG).finish()
    assert server.caravan("export", "van", "--format", "candump").stdout.splitlines() == \
        [line for line in lines if line.split()[2].partition("#")[0] in ids]


def test_a_name_with_a_no_break_space_connects(server):
    assert "key" in check(server.enroll("van\u00a017"), *REPLAY, status=0)


def test_a_low_battery_keeps_the_agent_from_starting_up(server):
    volts = server.folder / "volts"
    volts.write_text("12100\n")
    config = server.enroll("van", extra="[power]\nvoltage_file = volts\nscale = 0.001\n")
    agent = server.agent(config)
    wait_for(lambda: "resting until it has 12.8 V" in agent.log, "the warning")
    assert count(server, "datagrams_received") == 0
    assert "12.1 V" in check(config, *REPLAY, status=1)["power"]
    volts.write_text("13900\n")
    wait_for(lambda: "connected" in agent.log, "the connection")
    volts.unlink()
    assert "No such file" in check(config, *REPLAY, status=1)["power"]


def test_it_tells_systemd_that_it_is_alive(server):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(server.folder / "notify"))
        manager.settimeout(60)
        server.agent(server.enroll("van"), env={"NOTIFY_SOCKET": manager.getsockname()})
        assert manager.recv(100) == b"READY=1\nWATCHDOG=1"


def check(config, *arguments, status):
    done = run("caravan-agent", "--check", "--config", config, *arguments, status=status)
    lines = done.stdout.splitlines()
    return {line.split()[1]: line for line in lines if line.startswith("FAIL" if status else "ok")}


def test_check_passes_a_good_set_up_and_names_what_is_wrong_with_others(server):
    config = server.enroll("van")
    assert set(check(config, *REPLAY, status=0)) == \
        {"config", "spool", "bus", "dbc", "server", "key", "clock"}

    wrong_bus = ("--dbc", f"can7={SAMPLE_DBC}", "--replay", SAMPLE_LOG)
    assert set(check(config, *wrong_bus, status=1)) == {"dbc"}
    assert "nowhere.dbc" in check(config, "--dbc", "nowhere.dbc", status=2)["config"]
    assert "nobus0" in check(config, "--dbc", f"nobus0={SAMPLE_DBC}", status=1)["bus"]
    assert set(check(config, *REPLAY, "--spool", "/nowhere/spool", status=1)) == {"spool"}
    assert set(check(config, *REPLAY, "--spool", server.folder, status=1)) == {"spool"}
    server.caravan("revoke", "van")
    assert set(check(config, *REPLAY, status=1)) == {"key"}
    server.stop()
    assert set(check(config, *REPLAY, status=1)) == {"server"}
