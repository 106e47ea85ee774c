"""A real agent and a real server, with a bad network and crashes between them."""
import random
import resource
import shutil
import signal
import socket

import pytest

from drives import SAMPLE_DBC, SAMPLE_LOG, assert_same, count, decoded, exported, part_of_log
from harness import DEADLINE_S, wait_for
from relay import Faults, Relay

BAD_NETWORK = Faults(loss=0.2, duplication=0.1, reordering=0.2, delay_s=0.02, port_change_s=3)
HELLO_RANDOM = slice(27, 59)


def replay(server, config, *arguments, log=SAMPLE_LOG, speed="max"):
    return server.agent(config, "--dbc", SAMPLE_DBC, "--replay", log, "--lossless",
                        "--speed", speed, *arguments)


def relay_to(server, faults=Faults()):
    return Relay((server.coap_host, server.coap_port), faults)


def wait_for_more(server, name, more=1, **options):
    goal = count(server, name) + more
    wait_for(lambda: count(server, name) >= goal, f"{more} more {name}", **options)


def assert_has_drive(server, name, *logs):
    assert_same(exported(server, name), decoded(server, "--dbc", SAMPLE_DBC, *logs or [SAMPLE_LOG]))


def test_every_sample_arrives_once_through_a_bad_network_and_crashes_of_both_ends(server):
    config = server.enroll("van")
    with relay_to(server, BAD_NETWORK) as relay:
        agent = replay(server, config, "--server", relay.url, speed=1)
        wait_for_more(server, "records_stored", 4)
        assert agent.running
        agent.kill()
        agent = replay(server, config, "--server", relay.url, speed=2)
        wait_for_more(server, "handshakes")
        wait_for_more(server, "records_stored", 3)
        server.kill()
        assert agent.running
        server.start()
        agent.finish()
    assert_has_drive(server, "van")
    assert relay.up.dropped and relay.port_changes
    assert max(relay.up.largest, relay.down.largest) < 1150


def test_port_changes_cost_no_handshake_and_a_killed_server_has_its_vehicle_back_in_30_s(server):
    with relay_to(server, Faults(port_change_s=0.7)) as relay:
        agent = replay(server, server.enroll("van"), "--server", relay.url, speed=3)
        wait_for_more(server, "address_changes", 3)
        assert count(server, "handshakes") == 1
        server.kill()
        server.start()
        wait_for(lambda: count(server, "records_stored"), "the vehicle", deadline_s=30)
        assert count(server, "datagrams_stray") > 0
        agent.finish()
    assert_has_drive(server, "van")


def test_an_unanswered_handshake_is_repeated_often_and_then_begun_anew(server):
    with socket.socket(type=socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        silent.settimeout(DEADLINE_S)
        replay(server, server.enroll("van"), "--server", "coaps://%s:%d" % silent.getsockname())
        randoms = []
        while len(set(randoms)) < 2:
            randoms.append(silent.recv(2000)[HELLO_RANDOM])
    assert 5 <= randoms.count(randoms[0]) <= 6


def test_a_lost_datagram_is_sent_again_without_waiting_for_the_next_ask(server, tmp_path):
    """Every eighth flush asks, so seven would queue up behind the first one after a reply."""
    log = part_of_log(tmp_path / "part.log", 0, 8)
    passed, waiting = [], []  # whether each datagram went up; records that wait for the lost one

    def lose_one(is_up, data):
        passed.append(is_up)
        if is_up and relay.up.dropped:
            waiting.append(server.api("GET", "/vehicles/van")["stored"]["records_waiting"])
        return relay.up.dropped > 0 or passed[-6:] != [True] * 4 + [False, True]

    with relay_to(server) as relay:
        relay.allow = lose_one
        config = server.enroll("van", extra="[uplink]\nflush = 400ms")
        replay(server, config, "--server", relay.url, log=log, speed=1).finish()
    assert len(waiting) > 8 and max(waiting) < 6
    assert_has_drive(server, "van", log)


def test_lost_acknowledgements_and_doubled_datagrams_store_nothing_twice(server):
    config = server.enroll("van")
    with relay_to(server, Faults(duplication=1)) as relay:
        relay.allow = lambda is_up, data: is_up or not count(server, "records_stored")
        agent = replay(server, config, "--server", relay.url)
        wait_for(lambda: relay.down.dropped, "a reply to be lost")
        agent.kill()
    replay(server, config).finish()
    assert count(server, "records_duplicate") > 0 and count(server, "datagrams_rejected") > 0
    assert_has_drive(server, "van")


def test_a_server_that_cannot_write_acknowledges_nothing_until_it_can(make_server):
    server = make_server().start(preexec_fn=lambda: signal.signal(signal.SIGXFSZ, signal.SIG_IGN))
    config = server.enroll("van")

    def limit_files(size):
        resource.prlimit(server.process.popen.pid, resource.RLIMIT_FSIZE,
                         (size, resource.RLIM_INFINITY))

    limit_files(4096)
    agent = replay(server, config)
    wait_for(lambda: count(server, "records_held"), "a commit to fail")
    assert count(server, "commits_failed") and not count(server, "records_stored")
    limit_files(resource.RLIM_INFINITY)
    agent.finish()
    assert "vehicles keep their records meanwhile" in server.log
    assert_has_drive(server, "van")


def test_a_reflashed_unit_numbers_from_one_again_and_loses_nothing(server, tmp_path):
    config = server.enroll("van")
    logs = [part_of_log(tmp_path / f"{start}.log", start, start + 5) for start in (0, 5)]
    for log in logs:
        replay(server, config, "--spool", log.with_suffix(".spool"), log=log).finish()
    assert count(server, "records_duplicate") == 0
    assert_has_drive(server, "van", *logs)


def test_a_server_restored_from_an_older_copy_gets_all_that_the_vehicle_still_has(server, tmp_path):
    """The drive spans several chains, so that the vehicle has deleted some."""
    log, dbc, older = tmp_path / "long.log", tmp_path / "long.dbc", tmp_path / "older"
    server.caravan("sim", "--log", log, "--dbc", dbc, "--duration", "6min")
    config = server.enroll("van", extra="[uplink]\nmax_backoff = 1s")
    server.stop()
    shutil.copytree(server.data, older)
    server.start()
    agent = server.agent(config, "--dbc", dbc, "--replay", log, "--lossless", "--speed", 60)
    wait_for_more(server, "records_stored", 70)
    server.stop()
    assert agent.running
    shutil.rmtree(server.data)
    older.rename(server.data)
    server.start()
    agent.finish()

    got, sent = exported(server, "van"), decoded(server, "--dbc", dbc, log)
    assert got and not got - sent
    assert max(sent - got) < min(got), "only the start may be missing"
    stored = server.api("GET", "/vehicles/van")["stored"]
    assert stored["gaps"] > 0 and stored["records_waiting"] == 0


def test_a_wrong_or_revoked_key_gets_nothing_in_and_no_vehicle_writes_as_another(server):
    van, truck = server.enroll("van"), server.enroll("truck")
    truck.write_text(truck.read_text().replace("name = truck", "name = van"))
    impostor = replay(server, truck)
    wait_for(lambda: "wrong key for van:1" in server.log, "the refusal")
    impostor.kill()
    assert count(server, "handshakes") == count(server, "uploads") == 0

    agent = replay(server, van, speed=5)
    wait_for_more(server, "records_stored", 3)
    server.caravan("revoke", "van")
    uploads, before = count(server, "uploads"), exported(server, "van")
    wait_for_more(server, "handshakes_refused")
    assert agent.running
    assert count(server, "uploads") == uploads
    assert exported(server, "van") == before
    assert not exported(server, "truck")


def test_one_key_on_two_units_is_reported_and_both_are_stored(server, tmp_path):
    config = server.enroll("van", extra="[uplink]\nflush = 500ms")
    logs = [part_of_log(tmp_path / f"{start}.log", start, start + 20) for start in (0, 20)]
    units = [replay(server, config, "--spool", log.with_suffix(".spool"), log=log, speed=2.5)
             for log in logs]
    for unit in units:
        unit.finish()
    assert server.api("GET", "/vehicles/van")["link"]["key_on_two_units"]
    assert_has_drive(server, "van", *logs)


def test_junk_is_counted_and_never_answered(server):
    draw = random.Random(1)
    junk = [b"", b"\x40\x02\x00\x01", bytes(9000), b"\x16\xfe\xfd" + bytes(8) + b"\xff\xff"]
    junk += [draw.randbytes(draw.randrange(1, 1400)) for _ in range(40)]
    stray = b"\x19\xfe\xfd\x00\x01" + bytes(6) + b"\x01\x02\x03\x04\x00\x20" + bytes(32)
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        for datagram in junk + [stray]:
            sender.sendto(datagram, (server.coap_host, server.coap_port))
    wait_for(lambda: count(server, "datagrams_stray") == 1, "the last datagram")
    assert count(server, "datagrams_junk") == len(junk)
    assert count(server, "datagrams_sent") == 0


def has_ipv6():
    try:
        with socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) as probe:
            probe.bind(("::1", 0))
    except OSError:
        return False
    return True


@pytest.mark.skipif(not has_ipv6(), reason="needs IPv6 on loopback")
def test_a_drive_arrives_over_ipv6_with_forward_secrecy(make_server):
    server = make_server()
    server.coap_host = "[::1]"
    config = server.start().enroll("van", extra="[uplink]\nforward_secrecy = on")
    replay(server, config, "--server", server.coap_url).finish()
    assert server.api("GET", "/vehicles/van")["link"]["address"].startswith("[::1]:")
    assert_has_drive(server, "van")
