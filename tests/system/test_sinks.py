"""Sinks, against the real servers."""
import base64
import json
import re
import subprocess
import sys

import pytest

from harness import wait_for
from local_servers import HOST, SECRET, Certificate
from sink_peers import PEERS, Folder, running_peers

START = 1_700_000_000
EVENT = "software_version"
ODD_NAME = "v+#. *>'\"é"
TOPIC_AUTHORIZATION_FAILED = 29


@pytest.fixture
def peers(tmp_path):
    with running_peers(tmp_path) as started:
        yield started


@pytest.fixture
def hook(tmp_path):
    with running_peers(tmp_path, "webhook") as started:
        yield started["webhook"]


def enrol(server, *names, **details):
    server.api("POST", "/vehicles", {"vehicles": [{"name": name, **details} for name in names]})


def post(server, vehicle, seconds):
    """A sample of three signals at each second, and one event."""
    server.api("POST", "/data", [{
        "vehicle": vehicle,
        "samples": [{"time": START + second, "lat": round(52 + second / 10000, 4), "lon": 13.5,
                     "speed": 40 + second % 7 / 10} for second in seconds],
        "events": [{"time": START + seconds[0], "type": EVENT, "version": "it's; \\ \"so\""}]}])


def status(server, name):
    return server.api("GET", f"/sinks/{name}")["status"]


def wait_until_delivered(server, vehicle):
    server.rows("export", vehicle, "--signal", "none")  # which waits for the pipelines
    wait_for(lambda: all(sink["status"]["lag_bytes"] == 0 and sink["status"]["state"] == "running"
                         for sink in server.api("GET", "/sinks")["sinks"]), "every sink")


def facts(items):
    """The samples and events that `post` made."""
    return [(item["vehicle"], item["time"], item.get("signal", EVENT),
             item["fields"]["version"] if item["kind"] == "event" else item["value"])
            for item in items if item["kind"] == "sample" or item.get("type") == EVENT]


def facts_in_history(server, *names):
    return {fact for name in names for fact in (
        *((name, float(row["time"]), row["signal"], float(row["value"]))
          for row in server.rows("export", name, "--measured")),
        *((name, float(row["time"]), EVENT, row["details"].removeprefix("version="))
          for row in server.rows("events", name, "--type", EVENT)))}


def test_nothing_is_lost_when_every_peer_and_caravan_are_killed(server, peers):
    enrol(server, "van", ODD_NAME)
    for name, peer in peers.items():
        assert server.api("POST", "/sinks", {"name": name, **peer.settings()})["type"] == name
    peers["kafka"].refuse_next_produce(TOPIC_AUTHORIZATION_FAILED)
    post(server, "van", range(0, 20))
    wait_until_delivered(server, "van")
    assert "authorization failed" in status(server, "kafka")["error"]

    for peer in peers.values():
        peer.kill()
    post(server, "van", range(40, 60))
    server.rows("export", "van")  # a checkpoint: only the feed has these for the sinks now
    post(server, ODD_NAME, range(0, 200))
    post(server, "van", range(20, 40))
    wait_for(lambda: status(server, "redis")["state"] == "retrying", "the outage to show")
    assert server.metrics()['caravan_sink_lag_bytes{name="redis"}'] > 0
    assert "the sink redis is failing" in server.caravan("status").stderr
    shown = server.log + json.dumps(server.api("GET", "/sinks"))
    server.kill()
    for peer in peers.values():
        peer.start()
    server.start()
    wait_until_delivered(server, "van")

    expected = facts_in_history(server, "van", ODD_NAME)
    assert len(expected) == 3 * 260 + 4
    latest = {fact for fact in expected if fact[2] == EVENT or fact[1] - START == (
        59 if fact[0] == "van" else 199)}
    wait_for(lambda: not list(peers["file"].folder.glob("*.open")), "the last file")
    for name, peer in peers.items():
        wanted = latest if name == "redis" else expected
        wait_for(lambda: set(facts(peer.items())) == wanted, f"all in {name}")
        assert status(server, name)["gaps"] == 0
    ids = {(item["id"], *facts([item])) for name in peers for item in peers[name].items()
           if facts([item])}
    assert len(ids) == len(expected)

    server.caravan("sink", "change", "postgresql", "--from", "oldest")
    wait_until_delivered(server, "van")
    for name in "postgresql", "nats":
        assert len(facts(peers[name].items())) == len(expected)
    assert peers["postgresql"].rows(
        "SELECT count(*), max(ST_Y(position::geometry)) FROM caravan.positions WHERE vehicle ="
        " 'van' AND ST_DWithin(position, 'POINT(13.5 52)', 1000)") == [
            {"count": 60, "max": 52.0059}]
    trips = [item for item in peers["file"].items()
             if item["vehicle"] == "van" and item.get("type") == "trip"]
    newest = {trip["id"]: trip for trip in sorted(trips, key=lambda trip: trip["revision"])}
    assert max(trip["revision"] for trip in trips) > 1
    assert newest == {item["id"]: item for item in peers["postgresql"].items()
                      if item["vehicle"] == "van" and item.get("type") == "trip"}
    place = peers["redis"].call("GEOPOS", "caravan:positions", "van")
    assert list(map(float, place)) == pytest.approx([13.5, 52.0059], abs=1e-5)
    assert {"our/fleet/van/sample/speed", "our/fleet/v__. *>'\"é/event/software_version"} <= dict(
        peers["mqtt"].messages).keys()
    assert "fleet.v+#____'\"é.sample.lat" in dict(peers["nats"].messages())
    assert {record["key"] for record in peers["kafka"].records()} == {"van", ODD_NAME}

    for name in "postgresql", "redis", "mqtt", "nats":
        server.api("PATCH", f"/sinks/{name}", {"secret": "wrong-never-shown"})
    for name in "postgresql", "redis", "mqtt", "nats":
        assert re.search("(?i)password|auth", wait_for(lambda: status(server, name)["error"]))
    shown += json.dumps([server.api("GET", path) for path in ("/sinks", "/changes", "/status")])
    server.stop()
    assert "never-shown" not in shown + server.log


@pytest.mark.parametrize("name, scheme", [("mqtt", "mqtts"), ("nats", "tls"), ("webhook", "https")])
def test_tls_wants_a_trusted_certificate_for_that_host(server, tmp_path, request, name, scheme):
    peer = PEERS[name](tmp_path / name)
    peer.certificate = Certificate(tmp_path)
    request.addfinalizer(peer.close)
    peer.start()
    url = re.sub(r"^\w+", scheme, peer.settings()["url"])
    trust = {"options": {"ca_file": str(peer.certificate.path)}}
    enrol(server, "van")
    for label, change in {"good": {"url": url, **trust}, "untrusted": {"url": url},
                          "misnamed": {"url": url.replace(HOST, "localhost"), **trust}}.items():
        server.api("POST", "/sinks", {"name": label, **peer.settings(), **change})
    post(server, "van", range(2))
    wait_for(lambda: status(server, "good")["delivered"] >= 7, "the delivery")
    for label in "untrusted", "misnamed":
        assert re.search("TLS|SSL", wait_for(lambda: status(server, label)["error"]))
        assert status(server, label)["delivered"] == 0


def test_what_nats_forbids_is_not_taken_for_delivered_without_jetstream(server, tmp_path, request):
    peer = PEERS["nats"](tmp_path / "nats")
    (peer.folder / "users.conf").write_text(
        f'authorization {{users: [{{user: u, password: "{SECRET}",'
        ' permissions: {publish: "open.>"}}]}')
    peer.access = ["--config", "users.conf"]
    request.addfinalizer(peer.close)
    peer.start()
    enrol(server, "van")
    for prefix in "open", "shut":
        server.api("POST", "/sinks", {"name": prefix, "user": "u", "secret": SECRET,
                                      "url": f"nats://{HOST}:{peer.port}/{prefix}?jetstream=off"})
    post(server, "van", range(2))
    wait_for(lambda: status(server, "open")["delivered"] >= 7, "the delivery")
    assert "may not publish" in wait_for(lambda: status(server, "shut")["error"])
    assert status(server, "shut")["delivered"] == 0


def test_filters_names_and_protobuf(server, hook, tmp_path):
    enrol(server, "van", "other")
    enrol(server, "north-1", groups=["north"])
    (tmp_path / "item.proto").write_text(server.caravan("sink", "schema").stdout)
    subprocess.run(["protoc", "--python_out=.", "item.proto"], cwd=tmp_path, check=True)
    sys.path.append(str(tmp_path))
    import item_pb2

    names = tmp_path / "names.csv"
    names.write_bytes(b"\xef\xbb\xbfOur names\r\nPath;Signal\r\nAcme.Where.North;lat\r\n;\r\n")
    key = bytes(range(32))
    server.caravan("sink", "add", "hook", hook.settings()["url"], "--secret-file", "-", "--payload",
                   "protobuf", "--vss", "--names", names, "--vehicle", "van", "--group", "North",
                   "--signal", "spee?", "--signal", "lat", "--type", "soft*",
                   input=f"whsec_{base64.b64encode(key).decode()}\r\n")
    server.api("PATCH", "/vehicles/van", {"name": "renamed"})
    shown = server.api("GET", "/sinks/HOOK")
    assert shown["vehicles"] == ["renamed"] and shown["url"].endswith("/(hidden)")
    server.api("PATCH", "/sinks/hook", shown)  # as a form sends it back
    hook.status = 500
    for vehicle in "other", "renamed", "north-1":
        post(server, vehicle, range(300))
    wait_for(lambda: "status 500" in server.rows("sink")[0]["last_error"], "the refusal")
    hook.status = 200
    wait_until_delivered(server, "other")

    batches = [item_pb2.Batch.FromString(body).items for body in hook.signed_bodies(key)]
    items = [item for batch in batches for item in batch]
    assert max(map(len, batches)) == 500 and len(items) == 2 * 601
    assert {(item.vehicle, item.sample.signal or item.event.type) for item in items} == {
        (vehicle, name) for vehicle in ("renamed", "north-1")
        for name in ("Vehicle.Speed", "Acme.Where.North", EVENT)}
    line = server.caravan("tail", "north-1", "--signal", "speed", "--cursor=oldest", "--count=4")
    twin = json.loads(line.stdout.splitlines()[3])
    assert [(item.time_us, item.sample.value, item.sample.unit, item.revision) for item in items
            if item.id == int(twin["id"], 16)] == [((START + 3) * 10**6, 40.3, "km/h", 1)]
    assert {item.event.fields["version"] for item in items if item.kind == "event"} == {
        "it's; \\ \"so\""}


def test_a_paused_sink_keeps_its_backlog_up_to_the_limit(make_server, tmp_path):
    server = make_server(config="[stream]\nfeed_size = 100kB\n[sinks]\nbacklog_size = 500kB\n")
    server.start()
    out = Folder(tmp_path / "out")
    (out.folder / "speeds.open").write_bytes(b'{"kind":"whole"}\n{"kind":"torn\0\0\0\n{"ki')
    server.api("POST", "/sinks", {"name": "speeds", "signals": ["speed"], **out.settings()})

    def drive(duration, start):
        server.caravan("sink", "pause", "speeds")
        server.caravan("sim", "--vehicles", 1, "--duration", duration, "--speed", "max", "--start",
                       start)
        count = len(server.rows("export", "sim-1", "--signal", "speed", "--measured"))
        assert status(server, "speeds")["lag_bytes"] > 150_000
        server.kill()
        server.start()
        server.caravan("sink", "resume", "speeds")
        wait_until_delivered(server, "sim-1")
        wait_for(lambda: not (out.folder / "speeds.open").exists(), "the file to be closed")
        return count

    assert drive("30min", START) == 1800 == len({
        item["time"] for item in out.items() if item.get("quality") == "measured"})
    assert [item["kind"] for item in out.items() if item["kind"] != "sample"] == ["whole"]
    for path in out.closed_files():
        day = path.parent.name.replace("-", "")
        assert re.fullmatch(rf"speeds-{day}T\d{{6}}\.\d{{3}}Z-\w{{8}}\.jsonl", path.name)
    drive("90min", START + 86400)
    assert status(server, "speeds")["gaps"] == 1 == [i["kind"] for i in out.items()].count("gap")
    server.caravan("sink", "remove", "speeds")
    wait_for(lambda: server.metrics()["caravan_feed_bytes"] <= 100_000, "the backlog to go")
    assert server.rows("sink") == []


def test_wrong_settings_are_refused_with_the_cause_and_without_the_secret(server, tmp_path):
    folder = f"file://{tmp_path}/out"
    server.api("POST", "/sinks", {"name": "taken", "url": folder})
    cases = [
        ({"name": "Taken"}, "already called"),
        ({"name": "../up"}, "name: expected"),
        ({"url": f"amqp://u:{SECRET}@127.0.0.1"}, "one of kafka://"),
        ({"url": f"redis://u:{SECRET}@127.0.0.1"}, "%40"),
        ({"url": "redis://u:never-shown/@127.0.0.1"}, "%2F"),
        ({"url": "redis://ann@127.0.0.1", "secret": "never-shown"}, "give the user apart"),
        ({"url": "redis://127.0.0.1/zero"}, "database's number"),
        ({"url": "mqtt://127.0.0.1,127.0.0.1"}, "takes one host"),
        ({"url": "mqtt://127.0.0.1/a/#"}, "the topics' prefix"),
        ({"url": "nats://127.0.0.1:99999"}, "HOST:PORT"),
        ({"url": "kafka://127.0.0.1?plugin.library.paths=x"}, "it takes security.protocol"),
        ({"url": "postgres://127.0.0.1?sslmode=always"}, "sslmode: expected"),
        ({"url": "http://127.0.0.1/never-shown"}, "signed with"),
        ({"url": "file://relative"}, "a whole path"),
        ({"options": {"close_after": "soon"}}, "close_after: expected"),
        ({"format": "protobuf"}, "only json"),
        ({"signal": ["speed"]}, 'did you mean "signals"'),
        ({"signals": "speed"}, "a list of strings"),
        ({"signals": ["s"] * 1001}, "limit of 1000"),
        ({"secret": "never-shown\n"}, "control character"),
        ({"kinds": ["trips and more"]}, "kinds: expected"),
        ({"vehicles": ["nobody"]}, "no vehicle is called"),
        ({"groups": ["nowhere"]}, "no vehicle is in the group"),
        ({"from": "yesterday"}, "from: expected"),
    ]
    for change, cause in cases:
        answer = server.request("POST", "/api/v1/sinks",
                                {"name": "new", "url": folder, "paused": True} | change)
        assert answer.status in (400, 409) and cause in answer.json["error"], answer.body
        assert b"never-shown" not in answer.body
    for scheme in "nats", "redis":
        shown = server.api("POST", "/sinks", {"name": scheme, "paused": True,
                                              "url": f"{scheme}://never-shown@127.0.0.1"})
        assert shown["secret"] == "(hidden)" and "never-shown" not in json.dumps(shown)
    assert "renamed" in server.request("PATCH", "/api/v1/sinks/taken", {"name": "b"}).json["error"]
    assert "no sink is called" in server.caravan("sink", "pause", "new", status=1).stderr
    assert "gives no signal a path" in server.caravan(
        "sink", "change", "taken", "--names=-", input="signal,path\n", status=2).stderr
    assert "KEY=VALUE" in server.caravan("sink", "change", "taken", "--option=x", status=2).stderr
