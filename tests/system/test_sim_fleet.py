"""`caravan sim --vehicles`, against a real server."""
import csv
import re
import resource
import signal
import socket
import time
from collections import Counter

import pytest

from harness import wait_for
from paths import RELEASE


def truth_of(text):
    """Each vehicle's (time, signal, value) rows."""
    vehicles = {}
    for row in csv.DictReader(text.splitlines()):
        vehicles.setdefault(row["vehicle"], []).append((row["time"], row["signal"], row["value"]))
    return vehicles


def assert_server_has(server, truth):
    assert truth
    for name, rows in truth.items():
        exported = server.rows("export", name, "--measured")
        assert [(row["time"], row["signal"], row["value"]) for row in exported] == rows


def few_files():
    resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))


def has_heard_of(server, name):
    return server.caravan("export", name, status=None).stdout.count("\n") > 1


def test_the_export_equals_the_ground_truth(server):
    done = server.caravan("sim", "--vehicles", 3, "--duration", "5min", "--speed", "max",
                          "--truth", "-")
    truth = truth_of(done.stdout)
    assert sorted(truth) == ["sim-1", "sim-2", "sim-3"]
    for rows in truth.values():
        assert list(Counter(name for _, name, _ in rows).values()) == [300] * 20
    assert "18000 of 18000 samples are durable" in done.stderr
    assert_server_has(server, truth)


def test_a_rush_of_vehicles_that_share_drives_loses_nothing(server):
    done = server.caravan("sim", "--vehicles", 60, "--drives", 2, "--duration", "2min", "--speed",
                          "max", "--fault", "out-of-order=10%")
    assert "144000 of 144000 samples are durable" in done.stderr
    first, second, last = (server.rows("export", f"sim-{n}", "--measured") for n in (1, 2, 60))
    assert len(first) == 2400 and first != second and second == last
    refused = server.caravan("sim", "--vehicles", 2, "--drives", 1, "--duration", "1s", "--taxi",
                             status=2)
    assert "--drives cannot go with --taxi" in refused.stderr


def test_the_number_of_threads_can_change_across_a_kill(make_server):
    server = make_server(config="[stream]\nthreads = 3\ncheckpoint = 100ms\n").start()
    truth = {}
    for prefix, threads in [("van", 2), ("taxi", 1)]:
        truth |= truth_of(server.caravan("sim", "--vehicles", 4, "--duration", "3min", "--speed",
                                         "max", "--flush", "3s", "--prefix", prefix,
                                         "--truth", "-").stdout)
        server.kill()
        server.config_path.write_text(f"[stream]\nthreads = {threads}\n")
        server.start()
    assert_server_has(server, truth)


def test_a_seed_gives_the_same_drive_in_any_fleet_and_a_second_run_adds_nothing(server):
    def drive(*options):
        return truth_of(server.caravan("sim", "--duration", "10s", "--speed", "max", "--truth", "-",
                                       "--start", "2025-03-01T12:00:00Z", *options).stdout)

    alone, in_fleet = drive("--vehicles", 1), drive("--vehicles", 2)
    other_seed = drive("--vehicles", 1, "--seed", 2, "--prefix", "taxi")
    assert in_fleet["sim-2"] != in_fleet["sim-1"] == alone["sim-1"] != other_seed["taxi-1"]
    assert_server_has(server, in_fleet | other_seed)


def test_a_fleet_needs_far_fewer_open_files_than_vehicles(make_server):
    server = make_server(build=RELEASE).start()
    done = server.caravan("sim", "--vehicles", 1000, "--duration", "3s", "--truth", "-",
                          preexec_fn=few_files)
    assert "60000 of 60000 samples are durable" in done.stderr
    truth = truth_of(done.stdout)
    assert_server_has(server, {name: truth[name] for name in ("sim-1", "sim-257", "sim-1000")})


def test_any_other_address_takes_an_open_file_for_each_vehicle(make_server):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("needs IPv6 on loopback")
    server = make_server()
    server.coap_host = "[::1]"
    server.start()
    drive = ["sim", "--duration", "4s", "--speed", "max", "--server", server.coap_url]
    done = server.caravan(*drive, "--vehicles", 2, "--truth", "-", preexec_fn=few_files)
    assert_server_has(server, truth_of(done.stdout))
    done = server.caravan(*drive, "--vehicles", 40, preexec_fn=few_files, status=1)
    assert "the limit on open files allows only" in done.stderr


def test_a_server_that_is_killed_in_mid_drive_gets_it_all(server, tmp_path):
    sim = server.background("sim", "--vehicles", 2, "--duration", "1d", "--speed", 20,
                            "--truth", tmp_path / "truth.csv")
    wait_for(lambda: has_heard_of(server, "sim-1") and has_heard_of(server, "sim-2"), "samples")
    server.kill()
    server.start()
    sim.stop(how=signal.SIGINT)
    assert int(re.search(r"handshakes: (\d+)", sim.log)[1]) >= 4
    assert_server_has(server, truth_of((tmp_path / "truth.csv").read_text()))


def test_it_gives_up_where_nothing_answers(server):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        done = server.caravan("sim", "--vehicles", 1, "--duration", "2s", "--speed", "max",
                              "--server", "coaps://%s:%d" % silent.getsockname(),
                              "--timeout", "1s", status=1)
    assert "0 of 40 samples are durable" in done.stderr
    assert "has stored nothing for 1 s" in done.stderr


def test_a_revoked_vehicle_is_named(server):
    server.enroll("sim-2")
    server.caravan("revoke", "sim-2")
    done = server.caravan("sim", "--vehicles", 2, "--duration", "2s", status=1)
    assert "sim-2 has no key" in done.stderr


def test_wrong_usage_is_refused_before_anything_is_enrolled(server):
    for option, value in [("--vehicles", "0"), ("--speed", "fast"), ("--prefix", "a,b"),
                          ("--server", "coaps://127.0.0.1:port"), ("--log", "-")]:
        options = {"--vehicles": "1", "--duration": "5s", option: value}
        words = [word for pair in options.items() for word in pair]
        assert option in server.caravan("sim", *words, status=2).stderr
    assert server.rows("vehicles") == []


def test_a_fleet_with_a_past_catches_up_and_goes_on_live(server):
    server.caravan("sim", "--vehicles", 1, "--past", "5min", "--duration", "302s")
    times = [float(row["time"]) for row in server.rows("export", "sim-1", "--signal", "speed")]
    assert len(times) == 302 and time.time() - 60 < times[-1] <= time.time()
    assert "--past: expected at most" in server.caravan(
        "sim", "--vehicles", 1, "--past", "1h", "--duration", "1min", status=2).stderr
