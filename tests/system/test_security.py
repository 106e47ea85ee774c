"""The claims of docs/security.md that no other test shows, and that each claim names a test."""
import re
import socket
import sqlite3
import subprocess
import time
from contextlib import closing

import wire
from drives import SAMPLE_DBC, assert_same, count, decoded, exported, part_of_log
from harness import run, wait_for
from paths import ROOT
from relay import Relay

PASSWORD = "never-shown-pw"
CID_RECORD = 25


def replay(server, config, log, *arguments, speed="max"):
    return server.agent(config, "--dbc", SAMPLE_DBC, "--replay", log, "--lossless", "--speed",
                        speed, *arguments)


def event_types(server, name):
    return [row["type"] for row in server.rows("events", name)]


def test_every_claim_of_the_manual_names_a_test_that_exists():
    manual = (ROOT / "docs/security.md").read_text()
    rows = re.findall(r"^\| (?!.*\| Test \|$).*", manual, re.M)
    sources = "".join(path.read_text() for pattern in ("system/test_*.py", "unit/**/*_test.c")
                      for path in (ROOT / "tests").glob(pattern))
    known = set(re.findall(r"^(?:def test_|TEST\()(\w+)", sources, re.M))
    assert len(rows) > 20
    for row in rows:
        named = re.findall(r"`(\w+)`", row.split("|")[-2])
        assert named and known >= set(named), row


def test_a_key_adds_to_its_own_vehicle_and_changes_nothing_stored(server):
    key = wire.key_in(server.enroll("van"))
    server.enroll("truck")
    wire.post(server, "van", key, wire.upload(wire.event_record(1, "honest")))
    wire.post(server, "van", key, wire.upload(wire.event_record(1, "rewritten"),
                                              wire.event_record(2, "invented")))
    assert sorted(event_types(server, "van")) == ["honest", "invented"]
    assert event_types(server, "truck") == []
    assert server.request("GET", "/api/v1/vehicles/van/events", token=key).status == 401


def test_a_key_fetches_its_own_config_and_no_other(server):
    keys = {name: wire.key_in(server.enroll(name)) for name in ("van", "truck")}
    server.api("POST", "/configs", {"ini": "; for the van\n", "vehicle": "van"})
    with closing(sqlite3.connect(server.data / "register.db")) as register:
        name, item = register.execute(
            "SELECT hash, data FROM items JOIN configs USING (hash)").fetchone()
    fetch = wire.upload() + wire.field(6, wire.field(1, name))
    assert item in wire.post(server, "van", keys["van"], fetch)
    refusal = wire.post(server, "truck", keys["truck"], fetch)
    assert name in refusal and item not in refusal


def test_a_key_that_is_rotated_hands_over_the_next_and_one_that_is_replaced_does_not(server):
    stolen = server.enroll("van")
    server.caravan("rotate", "van")
    with closing(sqlite3.connect(server.data / "register.db")) as register:
        next_key, = register.execute("SELECT secret FROM keys WHERE generation = 2").fetchone()
    hello = wire.field(4, wire.field(1, 1) + wire.upload()) + wire.field(5, b"")
    assert next_key in wire.post(server, "van", wire.key_in(stolen), hello)
    assert bytes.fromhex(wire.key_in(server.enroll("van", "--replace"))) != next_key
    accepted = count(server, "handshakes")
    thief = server.agent(stolen, "--dbc", SAMPLE_DBC, "--replay", ROOT / "examples/drive.log")
    wait_for(lambda: count(server, "handshakes_refused"), "the refusal")
    assert thief.running and count(server, "handshakes") == accepted


def test_the_network_sees_a_name_but_no_data_and_alters_nothing(server, tmp_path):
    """Each datagram of the connection is also sent with a bit changed, and later once more."""
    log = part_of_log(tmp_path / "part.log", 0, 4)
    config = server.enroll("van-seen", extra="[uplink]\nflush = 200ms")
    place, seen = (server.coap_host, server.coap_port), []
    with socket.socket(type=socket.SOCK_DGRAM) as other, Relay(place) as relay:
        def tamper(is_up, data):
            seen.append(data)
            if is_up and data[0] == CID_RECORD:
                other.sendto(data[:-20] + bytes([data[-20] ^ 1]) + data[-19:], place)
            return True

        relay.allow = tamper
        replay(server, config, log, "--server", relay.url, speed=4).finish()
        before = count(server, "datagrams_received"), count(server, "uploads")
        recorded = [data for data in seen if data[0] == CID_RECORD]
        for data in recorded:
            other.sendto(data, place)
        wait_for(lambda: count(server, "datagrams_received") >= before[0] + len(recorded))
        assert count(server, "uploads") == before[1]
        assert count(server, "datagrams_rejected") >= 3 and not count(server, "address_changes")
    assert_same(exported(server, "van-seen"), decoded(server, "--dbc", SAMPLE_DBC, log))
    heard = b"".join(seen)
    version = server.api("GET", "/vehicles/van-seen")["link"]["agent_version"].encode()
    assert b"van-seen:1" in heard
    assert version and version not in heard and bytes.fromhex(wire.key_in(config)) not in heard


def test_an_agent_gives_nothing_to_a_server_that_lacks_its_key(server, make_server, tmp_path):
    log, impostor = part_of_log(tmp_path / "part.log", 0, 2), make_server().start()
    impostor.enroll("van")
    config = server.enroll("van")
    agent = replay(server, config, log, "--server", impostor.coap_url)
    wait_for(lambda: count(impostor, "handshakes_refused"), "the refusal")
    agent.kill()
    assert count(impostor, "uploads") == 0
    replay(server, config, log).finish()
    assert_same(exported(server, "van"), decoded(server, "--dbc", SAMPLE_DBC, log))


def furnish(server, refusing_port):
    """One of each thing that a route can name. Gives the secrets among them."""
    key = wire.key_in(server.enroll("van", "--group", "north"))
    now = int(time.time())
    server.api("POST", "/vehicles/van/data", {
        "samples": [{"time": now - age, "lat": 52.5, "lon": 13.4, "speed": 9} for age in (9, 5)],
        "events": [{"time": now - 10, "type": "duty_on", "driver": "Ann"}]})
    server.api("POST", "/drivers", {"name": "Ann", "contact": "555-0100"})
    server.api("POST", "/queries", {"name": "fast", "expression": "speed > 1"})
    server.api("POST", "/configs", {"ini": "; a remark\n", "all": True})
    server.caravan("fence", "add", "depot", "--point", "52.5,13.4", "--radius", "99m", "--zone")
    host = f"127.0.0.1:{refusing_port}"
    for scheme in "kafka", "mqtt", "nats", "redis", "postgresql":
        server.caravan("sink", "add", scheme, f"{scheme}://ann:{PASSWORD}@{host}")
    server.api("POST", "/sinks", {
        "name": "hook", "url": f"http://ann:{PASSWORD}@{host}/{PASSWORD}?k={PASSWORD}",
        "secret": PASSWORD, "options": {"authorization": f"Bearer {PASSWORD}"}})
    for rule in [{"name": "chat", "url": f"http://{host}/{PASSWORD}"},
                 {"name": "mail", "url": f"smtp://ann:{PASSWORD}@{host}",
                  "sender": "a@example.org", "to": ["b@example.org"]}]:
        server.api("POST", "/notifications", rule | {"types": ["*"]})
    return [key, server.token, PASSWORD]


def refusing_socket():
    """Holds a port on which nothing listens."""
    held = socket.socket()
    held.bind(("127.0.0.1", 0))
    return held


def settings_of(server):
    """All that people have set, straight from the files."""
    rows = []
    for name in "register.db", "sinks.db", "demand.db":
        with closing(sqlite3.connect(server.data / name)) as database:
            rows += [row for row in database.iterdump()
                     if not re.match('INSERT INTO "(sessions|progress|prices)"', row)]
    return rows


def test_a_reader_changes_nothing_and_sees_no_secret_on_any_route(server):
    with refusing_socket() as held:
        secrets = furnish(server, held.getsockname()[1])
        reader = server.api("POST", "/tokens", {"name": "reader", "role": "read"})["token"]
        names = {"name": "van", "driver": "Ann", "query": "fast", "sink": "hook", "rule": "mail",
                 "version": 1, "type": "trip", "event": 1, "file": "app.js"}
        asking = {"/api/v1/expression": "?expression=speed>1",
                  "/api/v1/demand/series": "?zone=depot",
                  "/api/v1/demand/price": "?lat=52.5&lon=13.4",
                  "/api/v1/vehicles/{name}/matches": "?expression=speed>1",
                  "/api/v1/nearest": "?lat=52.5&lon=13.4", "/api/v1/alerts": "?driver=Ann",
                  "/api/v1/map": "?bbox=13,52,14,53&zoom=9"}
        before, history = settings_of(server), server.rows("export", "van")
        read, refused = b"", set()
        for pattern, item in server.api("GET", "/openapi.json")["paths"].items():
            path = re.sub(r"{(\w+)}", lambda slot: str(names.get(slot[1], 1)), pattern)
            for method in "GET", "POST", "PUT", "PATCH", "DELETE":
                with server.open(method, path + asking.get(pattern, ""), token=reader) as answer:
                    if method.lower() not in item:
                        assert answer.status == 405, (method, pattern)
                    elif method != "GET" or answer.status == 403:
                        assert answer.status == 403, (method, pattern)
                        refused |= {pattern} if method == "GET" else set()
                    elif "event-stream" not in answer.headers["Content-Type"]:
                        body = answer.read()
                        assert answer.status == 200, (pattern, body)
                        read += body
        assert settings_of(server) == before and server.rows("export", "van") == history
    assert refused >= {"/api/v1/tokens", "/api/v1/changes", "/api/v1/osmand",
                       "/api/v1/drivers/{driver}/data"}
    assert all(shown in read for shown in (b"52.5", b"555-0100", b"a remark", b"(hidden)"))
    assert not [secret for secret in secrets + [reader] if secret.encode() in read]


def test_no_secret_reaches_a_log_and_files_that_hold_one_are_private(make_server, tmp_path):
    server = make_server().start(umask=0)
    with refusing_socket() as held:
        port = held.getsockname()[1]
        secrets = furnish(server, port)
        sender = server.api("POST", "/tokens", {"name": "phone", "role": "send"})["token"]
        assert server.request("GET", f"/api/v1/osmand?id=van&lat=1&lon=1&token={sender}",
                              token=None).status == 200
        cookie = server.request("POST", "/api/v1/session", {"token": sender}, token=None,
                                headers={"X-Caravan-Console": "1"}).headers["Set-Cookie"]
        secrets += [sender, re.search(r"=(\w+);", cookie)[1]]
        server.caravan("rotate", "van")
        config = server.enroll("van", extra="[uplink]\nflush = 100ms")
        agent = server.agent(config, "--dbc", SAMPLE_DBC, "--speed", 1, "--replay",
                             ROOT / "examples/drive.log", umask=0)
        wait_for(lambda: not server.api("GET", "/status")["fleet"]["rotating"], "the rotation")
        secrets.append(wire.key_in(server.enroll("van")))
        wait_for(lambda: all(f"sink {name}" in server.log for name in (
            "kafka", "mqtt", "nats", "redis", "postgresql", "hook")), "each sink to fail")
        said = [server.caravan("notify", "test", rule, status=1).stderr
                for rule in ("mail", "chat")]
        said += [server.caravan(*words).stdout for words in (["changes"], ["status"], ["sink"])]
        said += [server.caravan(*words, status=None).stderr for words in (
            ["token", "revoke", sender], ["export", sender], [sender], ["status", f"-{sender}"],
            ["status", "--url", f"http://ann:{PASSWORD}@127.0.0.1:{port}"],
            ["sink", f"redis://{PASSWORD}@127.0.0.1:{port}"])]
    key = secrets[0]
    for slip in (f"[uplink] key = {key}", f"[uplink]\nkey_file = {key}", f"[uplink]\n{key} =",
                 f"[uplink]\nserver = {server.coap_url} key = {key}", f"[uplink]\nkey = {key}x",
                 f"[uplink]\nkey_generation = {key}", f"[vehicle]\nname = van key = {key} {key}"):
        (tmp_path / "slip.conf").write_text(slip)
        said.append(run("caravan-agent", "--config", tmp_path / "slip.conf", status=2).stderr)
    said = "\n".join(said + [server.log, agent.log])
    assert not [line for line in said.splitlines() for secret in secrets if secret in line]

    agent.stop(status=None)
    for words in ["enroll", "van"], ["token", "create", "saved"]:
        with (tmp_path / words[0]).open("w") as output:
            (tmp_path / words[0]).chmod(0o644)
            subprocess.run([server.build / "caravan", *words], stdout=output, env=server.env,
                           check=True)
    server.caravan("enroll", "van", "--out", tmp_path / "configs", umask=0)
    server.caravan("backup", tmp_path / "copies", "--data", server.data, umask=0)
    state = [path for path in server.folder.rglob("*") if ".spool" in str(path)]
    assert any(bytes.fromhex(secrets[-1]) in path.read_bytes() for path in state if path.is_file())
    for path in (server.data, *server.data.rglob("*"), *state, tmp_path / "enroll",
                 *(tmp_path / "copies").rglob("*"),
                 tmp_path / "token", tmp_path / "configs", tmp_path / "configs/van.conf"):
        assert path.stat().st_mode & 0o077 == 0, path


def test_a_node_logs_no_password_of_its_engines(make_server):
    with refusing_socket() as held:
        host = "%s:%d" % held.getsockname()
        for postgresql in (f"ann:{PASSWORD}@{host}/db", f"{host}/db?password={PASSWORD}",
                           f"ann:{PASSWORD}%zz@{host}/db", f"{host}/db?pasword={PASSWORD}"):
            node = make_server(config=f"[cluster]\nrole = both\npostgresql = postgresql://"
                                      f"{postgresql}\nnats = nats://ann:{PASSWORD}@{host}\n")
            process = node.spawn("caravan-server", "--config", node.config_path, "--data",
                                 node.data, "--coap", "127.0.0.1:0", "--http", "127.0.0.1:0")
            wait_for(lambda: re.search("error|warning", process.log), "a complaint")
            assert PASSWORD not in process.log


def test_the_agent_warns_of_a_key_that_others_can_read(tmp_path):
    config = tmp_path / "van.conf"
    config.write_text(f"[uplink]\nkey = {'ab' * 16}\n")
    for mode in 0o644, 0o640:
        config.chmod(mode)
        said = run("caravan-agent", "--config", config, status=2).stderr
        assert ("other users can read it" in said) == (mode == 0o644)
