"""One cluster, with passwords and TLS towards both engines, beside a single server."""
import hashlib
import json
import re
import signal
import time
from contextlib import ExitStack, closing

import pytest

from harness import Server, assert_sane, run, wait_for
from local_cluster import Cluster, NatsServer, start_all
from local_servers import HOST, SECRET, Certificate, unused_port
from paths import RELEASE, ROOT, SANITIZED
from relay import Relay
from sink_peers import running_peers

pytestmark = pytest.mark.xdist_group("cluster")

PARTITIONS = VEHICLES = 8  # so that every partition has one of each drive
START = 1_740_830_400
DRIVE_S, SPEED = 600, 200
SETTINGS = """
[stream]
checkpoint = 500ms
[history]
compact_after = 1s
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    settings = f"partitions = {PARTITIONS}\nlease = 2s\n{SETTINGS}"
    with Cluster(tmp_path_factory.mktemp("cluster"), settings, SANITIZED, is_secure=True,
                 syncs=False) as started:
        started.start_nodes(gateways=2, workers=2)
        yield started


@pytest.fixture(scope="module")
def single(tmp_path_factory):
    with closing(Server(tmp_path_factory.mktemp("single"), build=RELEASE)) as server:
        yield server.start()


@pytest.fixture(autouse=True)
def at(cluster, make_server):
    """at(node) is a harness.Server that talks to it. Each test starts with a whole cluster."""
    def client(node):
        server = make_server(build=RELEASE)  # only the nodes need the sanitizers
        server.http_port = server.coap_port = node.port
        server.token = node.server.token
        return server

    for extra in cluster.nodes[4:]:
        extra.kill()
    start_all([each for each in (cluster.postgres, *cluster.nats, *cluster.nodes[:4])
               if not each.is_running])
    cluster.settle()
    logged = len(cluster.postgres.log_path.read_text())
    yield client
    for node in cluster.nodes:
        log = node.log_path.read_text(errors="replace")
        print(f"--- {node.name}\n{log[-3000:]}")  # shown if the test failed
        assert_sane(log)
        assert "never-shown" not in log
    errors = re.findall(r"ERROR: +(.*)", cluster.postgres.log_path.read_text()[logged:])
    assert [text for text in errors if "has passed to another node" not in text] == []


def set_up_fleet(server):
    server.caravan("fence", "grid", "Zone", "--bbox", "-98.047,38.9635,-97.953,39.0365",
                   "--cell", "2.8km", "--events", "on")
    server.api("POST", "/queries", {"name": "brisk", "expression": "avg(speed, 10s) > 40"})


@pytest.fixture(scope="module")
def fleet(cluster, single, tmp_path_factory):
    with closing(Server(tmp_path_factory.mktemp("client"))) as client:
        client.http_port, client.token = cluster.workers[0].port, cluster.workers[0].server.token
        for server in single, client:
            set_up_fleet(server)


def drive_options(prefix):
    return ["sim", "--prefix", prefix, "--vehicles", VEHICLES, "--start", START, "--duration",
            f"{DRIVE_S}s", "--flush", "5s", "--taxi", "--incidents", "--stage", "1:hard-stop@200s",
            "--fault", "out-of-order=10%", "--fault", "missing=1%", "--fault", "outlier:rpm=1%"]


def history_of(server, prefix):
    """All but the counts of revisions, repeats and stragglers, which say how it came."""
    found = {}
    for name in (f"{prefix}-{n + 1}" for n in range(VEHICLES)):
        for part in "samples", "events", "results/trip", "results/ride":
            response = server.request("GET", f"/api/v1/vehicles/{name}/{part}")
            assert response.status == 200, response.body
            found[name, part] = re.sub(r',"revision":\d+', "", response.body.decode()).splitlines()
    found["totals"] = [row for row in server.rows("report", "--period", "all")
                       if row["vehicle"].startswith(prefix + "-")]
    found["quality"] = [
        {name: count for name, count in row.items() if not name.startswith(("duplicate", "late"))}
        for row in server.rows("quality", "--from", START, "--to", START + DRIVE_S, "--fresh")]
    assert len(found[f"{prefix}-1", "samples"]) > 19 * DRIVE_S and found["quality"]
    assert "fence_enter" in str(found) and "query.brisk" in str(found)
    assert sum(float(row["distance_km"]) for row in found["totals"]) > 1
    return found


def assert_same(found, expected):
    for part in expected:
        assert found[part] == expected[part], part


def kill_a_worker(cluster, balancer):
    cluster.workers[0].kill()


def kill_a_gateway(cluster, balancer):
    cluster.gateways[0].kill()
    balancer.server = HOST, cluster.gateways[0].port


def kill_the_leader(cluster, balancer):
    cluster.stream_leader().kill()


def kill_postgresql(cluster, balancer):
    cluster.postgres.kill()
    cluster.postgres.start()


def pause_a_worker(cluster, balancer):
    paused, other = cluster.workers
    paused.send(signal.SIGSTOP)
    try:
        wait_for(lambda: len(cluster.shares().get(other.name, [])) == PARTITIONS, "a takeover")
    finally:
        paused.send(signal.SIGCONT)
    wait_for(lambda: "has gone to another worker" in paused.log, "it to notice")


def wipe_jetstream(cluster, balancer):
    for each in cluster.nats:
        each.kill()
        each.wipe()
    start_all(cluster.nats)


@pytest.mark.parametrize("fault", [kill_a_worker, kill_a_gateway, kill_the_leader, kill_postgresql,
                                   pause_a_worker, wipe_jetstream])
def test_history_and_results_equal_a_single_servers(cluster, single, fleet, at, fault):
    prefix, gateway = fault.__name__, at(cluster.gateways[0])

    def records():
        return gateway.metrics()["caravan_ingest_records_stored_total"]

    before = records()
    with Relay((HOST, gateway.coap_port)) as balancer:
        drive = gateway.background(*drive_options(prefix), "--speed", SPEED,
                                   "--server", balancer.url)
        wait_for(lambda: records() > before + 25 * VEHICLES, "the drive", max_pause_s=0.05)
        assert drive.running
        fault(cluster, balancer)
        single.caravan(*drive_options(prefix), "--speed", "max")
        drive.finish()
    reader = at(cluster.workers[-1] if fault is kill_a_gateway else cluster.gateways[-1])
    wait_for(lambda: reader.request("GET", f"/api/v1/vehicles/{prefix}-1/events").status == 200)
    assert_same(history_of(reader, prefix), history_of(single, prefix))


def enrol(server, *names):
    server.api("POST", "/vehicles", {"vehicles": [{"name": name} for name in names]})


def post(server, names, time_s, **values):
    server.api("POST", "/data", [{"vehicle": name, "samples": [{"time": time_s, **values}]}
                                 for name in names])


def event_types(server, name):
    return [row["type"] for row in server.rows("events", name)]


def tail(server, count, *arguments):
    return [json.loads(line) for line in
            server.caravan("tail", "--count", count, *arguments).stdout.splitlines()]


def test_tokens_and_drivers_hold_on_every_node(cluster, at):
    nodes = [at(node) for node in cluster.nodes[:4]]
    token = nodes[0].caravan("token", "create", "reader").stdout.strip()
    assert {node.request("GET", "/api/v1/vehicles", token=token).status for node in nodes} == {200}
    nodes[2].caravan("token", "revoke", "reader")
    assert {node.request("GET", "/api/v1/vehicles", token=token).status for node in nodes} == {401}

    enrol(nodes[3], "cab")
    nodes[0].caravan("driver", "add", "Ann")
    nodes[1].caravan("driver", "assign", "Ann", "cab", "--from", START)
    for second in range(0, 120, 10):
        post(nodes[second % 3], ["cab"], START + second, lat=52 + second / 1e4, lon=13, speed=40)
    for node in nodes:
        assert [trip["driver"] for trip in node.rows("trips", "cab")] == ["Ann"]
    assert nodes[3].request("GET", "/").status == 200


def test_fences_queries_the_map_and_cursors_cover_the_fleet_on_every_node(cluster, at):
    nodes = [at(node) for node in cluster.nodes[:4]]
    names, now = [f"bus-{n}" for n in range(PARTITIONS)], int(time.time()) - 100
    enrol(nodes[0], *names)
    nodes[1].caravan("fence", "add", "Depot", "--point", "48,11", "--radius", "200m")
    nodes[2].caravan("query", "add", "hot", "coolant > 110")
    for step in range(6):
        post(nodes[step % 4], names, now + 10 * step, lat=48.003 - step / 2000, lon=11, speed=20,
             coolant=100 + 4 * step)
    for number, name in enumerate(names):
        assert {"fence_enter", "query.hot"} <= set(event_types(nodes[number % 4], name))
    for node in nodes:
        wait_for(lambda: [each["lat"] for each in node.api("GET", "/map?search=bus-")["vehicles"]]
                 == [48.0005] * len(names), "the map")
        [latest] = node.api("GET", "/vehicles/bus-1/latest?signal=coolant")["samples"]
        assert latest["value"] == 120

    wanted = [*names, "--signal", "coolant"]
    items = tail(nodes[0], 48, *wanted, "--cursor", "oldest")
    assert tail(nodes[3], 27, *wanted, "--cursor", items[20]["cursor"]) == items[21:]

    nodes[1].caravan("erase", "bus-1", "--yes")
    assert [node.rows("export", "bus-1") for node in nodes] == [[]] * 4


def test_a_vehicle_gets_a_config_and_is_shut_out_through_other_nodes(cluster, at):
    gateway, other, worker = (at(node) for node in (*cluster.gateways, cluster.workers[0]))
    config = worker.enroll("van", extra="[uplink]\nflush = 100ms\ncheck_in = 1s\nmax_backoff = 1s")
    gateway.agent(config, "--server", gateway.coap_url, "--dbc", ROOT / "examples/drive.dbc",
                  "--replay", ROOT / "examples/drive.log", "--speed", 1)
    wait_for(lambda: other.api("GET", "/vehicles/van")["link"]["connected"], "the link")
    (worker.folder / "remote.conf").write_text("[uplink]\nflush = 200ms\n")
    worker.caravan("config", "push", worker.folder / "remote.conf", "--vehicle", "van")
    wait_for(lambda: other.api("GET", "/vehicles/van")["config"]["state"] == "applied", "a config")

    refusals = "caravan_ingest_handshakes_refused_total"
    before = gateway.metrics()[refusals]
    other.caravan("revoke", "van")
    stored = worker.rows("export", "van")
    wait_for(lambda: gateway.metrics()[refusals] > before, "a refusal")
    assert stored and worker.rows("export", "van") == stored


def test_partitions_and_sinks_move_as_workers_come_and_go(cluster, at, tmp_path):
    first, second = (at(node) for node in cluster.gateways)
    names = [f"tram-{n}" for n in range(PARTITIONS)]
    enrol(first, *names)
    with running_peers(tmp_path, "webhook") as peers:
        def post_and_await(time_s):
            post(second, names, time_s, speed=1)
            wait_for(lambda: {item["vehicle"] for item in peers["webhook"].items()
                              if item["time"] == time_s} == set(names), "the sink")

        first.api("POST", "/sinks", {"name": "hook", "vehicles": names,
                                     **peers["webhook"].settings()})
        post_and_await(START)
        cluster.start_nodes(workers=1)
        assert len(cluster.shares()) == 3
        post_and_await(START + 1)
        on_duty = next(node["name"] for node in cluster.picture()["nodes"] if node["on_duty"])
        assert next(node for node in cluster.workers if node.name == on_duty).stop() == 0
        post_and_await(START + 2)
        cluster.settle()
        assert second.api("GET", "/sinks/hook")["status"]["gaps"] == 0
        second.caravan("sink", "remove", "hook")
    assert first.rows("sink") == []
    for name in names:
        assert len(first.rows("export", name)) == 3
    assert cluster.nodes[4].stop() == 0


def test_the_stream_goes_on_while_nats_is_frozen(cluster, at):
    gateway = at(cluster.gateways[0])
    enrol(gateway, "watched")
    with ExitStack() as stack:
        for each in cluster.nats:
            each.send(signal.SIGSTOP)
            stack.callback(each.send, signal.SIGCONT)
        stream = stack.enter_context(gateway.open("GET", "/api/v1/stream?vehicle=watched"))
        for time_s in range(START, START + 3):
            post(gateway, ["watched"], time_s, speed=1)
            assert any(b'"time":%d.' % time_s in line for line in stream)


def test_a_node_shows_the_stages_of_its_role(cluster, at):
    def stages(node):
        return {stage["name"] for stage in at(node).api("GET", "/monitor")["stages"]}

    assert stages(cluster.gateways[0]) == {"ingest", "journal"}
    assert stages(cluster.workers[0]) & {"ingest", "journal", "pipelines"} == {"pipelines"}


@pytest.fixture
def gateway_of_changed_nats(cluster, tmp_path, request):
    """Starts a gateway on a NATS server of its own, whose config then has `old` replaced."""
    def start(old, new):
        route = unused_port()
        nats = NatsServer(tmp_path / "nats", route, [route], cluster.certificate)
        request.addfinalizer(nats.kill)
        nats.start()
        node = cluster.add_node("gateway", f"nats = tls://{HOST}:{nats.port}")
        node.start()
        config = nats.folder / "nats.conf"
        config.write_text(config.read_text().replace(old, new))
        nats.send(signal.SIGHUP)
        return node

    return start


def test_a_node_that_nats_shuts_out_for_good_stops(gateway_of_changed_nats):
    node = gateway_of_changed_nats(SECRET, "another")
    assert node.process.wait(60) == 1 and "for good" in node.log


def test_a_subject_that_nats_denies_raises_an_alert(gateway_of_changed_nats, at):
    user = {"user": "fleet", "password": SECRET}
    denied = {**user, "permissions": {"subscribe": {"allow": ["_INBOX.>"]}}}
    node = gateway_of_changed_nats(json.dumps(user), json.dumps({"users": [denied]}))
    wait_for(lambda: any(alert["kind"] == "bus_failing" and "denies a subject" in alert["text"]
                         for alert in at(node).api("GET", "/monitor")["alerts"]), "the alert")
    assert 'Subscription to "caravan.' in node.log
    assert node.stop() == 0


def test_wrong_passwords_certificates_and_plain_text_are_refused(cluster, tmp_path):
    url, stranger = cluster.postgres_url(), Certificate(tmp_path).path
    refusals = {
        f"postgresql = {url.replace('shown', 'shown2')}": "password authentication failed",
        f"postgresql = {url.replace(str(cluster.certificate.path), str(stranger))}":
            "certificate verify failed",
        f"postgresql = {url.replace('verify-full', 'disable')}": "no encryption",
        f"nats_password = {SECRET}2": "cannot connect to NATS: Authentication",
        f"nats_ca_file = {stranger}": "cannot connect to NATS: SSL"}
    nodes = [cluster.add_node("both", setting) for setting in refusals]
    for node in nodes:
        node.launch()
    for node, cause in zip(nodes, refusals.values()):
        assert node.process.wait(60) == 1 and cause in node.log, node.log


def fingerprints(folder):
    return {path: hashlib.sha256(path.read_bytes()).digest()
            for path in folder.rglob("*") if path.is_file()}


def test_a_crashed_servers_folder_moves_in_whole(cluster, at, make_server, tmp_path):
    old = make_server(config=SETTINGS).start()
    set_up_fleet(old)
    old.caravan(*drive_options("cab"), "--speed", "max")
    wait_for(lambda: old.metrics()["caravan_stream_samples_archived_total"], "compaction")
    expected = history_of(old, "cab")
    old.stop()
    old.config_path.write_text("[stream]\ncheckpoint = 1h\n")
    old.start()
    enrol(old, "van")
    with running_peers(tmp_path, "webhook") as peers:
        old.api("POST", "/sinks", {"name": "hook", **peers["webhook"].settings()})
        post(old, ["van"], START - 3, speed=1)
        wait_for(lambda: old.api("GET", "/sinks/hook")["status"]["delivered"], "the sink")
        old.caravan("sink", "pause", "hook")
        post(old, ["van"], START - 2, speed=2)
        old.stop()  # so the sink has that only from the feed, and the next only from the journal
        old.start()
        keyed = {"key": "k", "samples": [{"time": START - 1, "speed": 3}]}
        old.api("POST", "/vehicles/van/data", keyed)

        cluster.postgres.run("CREATE DATABASE moved")
        target = f"postgresql = {cluster.postgres_url('moved')}"
        (tmp_path / "move.conf").write_text(f"[cluster]\n{target}\n")
        move = ["--config", tmp_path / "move.conf", "--data", old.data, "--move-to-cluster"]
        assert "in use by another" in run("caravan-server", *move, status=1).stderr
        old.kill()
        newer = old.data / "feed/1-1.v2"
        newer.touch()
        assert "a newer version" in run("caravan-server", *move, status=1).stderr
        newer.unlink()
        before = fingerprints(old.data)
        as_node = ["--config", cluster.config, "--data", old.data, "--role", "both"]
        assert "--move-to-cluster copies" in run("caravan-server", *as_node, status=1).stderr
        with cluster.postgres.locking("caravan_cluster.receipts", "moved"):
            cut = old.spawn("caravan-server", *move)
            wait_for(lambda: "moving the journal" in cut.log, "the move")
            cut.kill()
        run("caravan-server", *move)
        assert "not empty" in run("caravan-server", *move, status=1).stderr
        assert fingerprints(old.data) == before

        node = cluster.add_node("both", target)
        node.start()
        new = at(node)
        new.token = old.token
        assert_same(history_of(new, "cab"), expected)
        assert new.api("POST", "/vehicles/van/data", keyed) == {"stored": 0, "repeated": 1}
        post(new, ["van"], START, speed=4)
        assert [float(row["value"]) for row in new.rows("export", "van")] == [1, 2, 3, 4]
        new.caravan("sink", "resume", "hook")
        wait_for(lambda: any(item.get("value") == 4 for item in peers["webhook"].items()), "a sink")
        values = [item["value"] for item in peers["webhook"].items() if item["kind"] == "sample"]
        assert values.count(1) == 1 and set(values) == {1, 2, 3, 4}
        assert "gap" not in {item["kind"] for item in peers["webhook"].items()}
    new.caravan("sim", "--prefix", "cab", "--vehicles", 1, "--start", START + 86400,
                "--duration", "1min", "--speed", "max")
    wait_for(lambda: new.metrics()["caravan_stream_samples_archived_total"], "compaction")
    assert node.stop() == 0


def test_every_node_stops_cleanly(cluster):
    nodes = cluster.gateways + cluster.workers
    assert [node.stop() for node in nodes] == [0] * 4
