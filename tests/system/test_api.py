"""The HTTP side: its description, tokens and roles, limits, and broken requests."""
import json
import re
import socket

from harness import DEADLINE_S, Server, run
from paths import ROOT

# The roles that may use a route, by the one that it needs.
ALLOWED = {"driver": {"driver", "read", "write", "admin"}, "send": {"send", "write", "admin"},
           "read": {"read", "write", "admin"}, "write": {"write", "admin"}, "admin": {"admin"}}
OPEN_PATHS = ["/healthz", "/api/v1/openapi.json", "/", "/console/{file}", "/api/v1/session"]
ROUTES = [(method, path, role.lower()) for method, path, role in re.findall(
    r'ROW\((\w+),\s*"([^"]+)",[\s\\]*ROLE_(\w+)', (ROOT / "server/api/routes.h").read_text())]


def references(node):
    if isinstance(node, dict):
        yield from [node["$ref"]] if "$ref" in node else []
        node = list(node.values())
    for child in node if isinstance(node, list) else []:
        yield from references(child)


def raw_exchange(server: Server, request: bytes) -> bytes:
    with socket.create_connection(("127.0.0.1", server.http_port), DEADLINE_S) as connection:
        connection.sendall(request)
        return connection.recv(4096)


def test_openapi_describes_just_the_routes_with_their_roles(server):
    document = server.api("GET", "/openapi.json", token=None)
    described = {(method.upper(), path, operation.get("x-role"))
                 for path, item in document["paths"].items()
                 for method, operation in item.items() if method != "parameters"}
    assert len(ROUTES) >= 20 and described == set(ROUTES)
    for reference in references(document):
        _, _, kind, name = reference.split("/")
        assert name in document["components"][kind]


def test_every_route_refuses_a_token_below_its_role(server):
    tokens = {role: server.caravan("token", "create", role, "--role", role).stdout.strip()
              for role in ALLOWED if role != "admin"}
    for method, path, role in ROUTES:
        assert role != "none" or path in OPEN_PATHS
        assert method == "GET" or role in ("send", "write", "admin") or path == "/api/v1/session"
        path = re.sub(r"{\w+}", "1", path)
        for lower in {"none", *ALLOWED} - ALLOWED[role] if role != "none" else ():
            for token in [tokens[lower]] if lower in tokens else [None, "crv_wrong"]:
                response = server.request(method, path, token=token)
                assert response.status == (403 if lower in tokens else 401), (method, path)
                assert "token" in response.json["error"]
    assert server.request("GET", "/healthz", token=None).status == 200
    assert server.api("GET", "/vehicles", token=tokens["read"]) == {"vehicles": [], "next": None}


def test_a_revoked_token_is_refused_and_its_stream_ends(server):
    token = server.caravan("token", "create", "viewer").stdout.strip()
    assert [(row["name"], row["role"]) for row in server.rows("token")] == [
        ("admin", "admin"), ("viewer", "read")]
    assert "already called" in server.caravan("token", "create", "Viewer", status=1).stderr
    with server.open("GET", "/api/v1/stream", token=token) as stream:
        assert stream.status == 200
        server.caravan("token", "revoke", "viewer")
        while stream.fp.readline():
            pass
    assert "revoked" in server.caravan("vehicles", "--token", token, status=1).stderr
    assert "last admin token" in server.caravan("token", "revoke", "admin", status=1).stderr
    stored = b"".join(path.read_bytes() for path in server.data.glob("register.db*"))
    assert token.encode() not in stored and server.token.encode() not in stored


def test_broken_requests_get_errors_that_name_the_cause(server):
    cases = [
        ("GET", "/api/v1/nothing", None, 404, "openapi.json lists"),
        ("GET", "/api/v1/vehicles/%FF%00", None, 404, "no vehicle is called"),
        ("PUT", "/api/v1/vehicles", None, 405, "takes GET, POST"),
        ("GET", "/api/v1/vehicles?limit=many", None, 400, "limit: expected a whole number"),
        ("GET", "/api/v1/status", "text", 413, "takes no body"),
        ("POST", "/api/v1/tokens", '{\n"name": }', 400, "line 2"),
        ("POST", "/api/v1/tokens", b'{"name": "\xff"}', 400, "not JSON"),
        ("POST", "/api/v1/tokens", "[" * 5000, 400, "nested deeper than 2048"),
        ("POST", "/api/v1/tokens", {}, 400, "name"),
        ("POST", "/api/v1/tokens", {"name": "a", "rol": "read"}, 400, "rol"),
        ("POST", "/api/v1/tokens", {"name": "a", "role": "none"}, 400,
         "send, read, write or admin"),
        ("POST", "/api/v1/tokens", " " * 300_000, 413, "limit of 65536"),
        ("POST", "/api/v1/tokens", iter([b" " * 40_000] * 3), 413, "limit of 65536"),
        ("POST", "/api/v1/vehicles", {"vehicles": [{"name": "a"}, {"name": 7}]}, 400,
         "vehicles[1]: name: expected a string"),
        ("POST", "/api/v1/vehicles", {"vehicles": [{"name": "a", "groups": ["g"] * 17}]}, 400,
         "limit of 16"),
        ("POST", "/api/v1/configs", {"ini": "", "all": True, "files": {"a": "*"}}, 400, "base64"),
        ("POST", "/api/v1/rotations", {"all": True, "group": "g"}, 400, "one of"),
    ]
    for method, path, body, status, cause in cases:
        response = server.request(method, path, body)
        assert (response.status, cause in response.json["error"]) == (status, True), response.body
    assert server.api("GET", "/vehicles")["vehicles"] == []


def test_what_is_not_http_or_is_too_long_is_refused_at_once(server):
    head = f"POST /api/v1/vehicles HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {server.token}\r\n"
    assert b" 413 " in raw_exchange(server, f"{head}Content-Length: {10**12}\r\n\r\n".encode())
    assert b" 400 " in raw_exchange(server, f"{head}Content-Length: x\r\n\r\n".encode())
    assert b" 200 " not in raw_exchange(server, b"\x16\x03\x01 nonsense\r\n\r\n")
    with socket.create_connection(("127.0.0.1", server.http_port)) as stalled:
        stalled.sendall(f"{head}Content-Length: 100\r\n\r\n{{".encode())
        assert server.request("GET", "/healthz").json == {"status": "ok"}
        server.stop()


def test_metrics_and_status_show_every_counter(server):
    server.enroll("van-1")
    text = server.request("GET", "/metrics").body.decode()
    metrics = server.metrics()
    assert metrics["caravan_vehicles"] == 1 and metrics["caravan_disk_free_bytes"] > 0
    for heading in "TYPE", "HELP":
        assert all(f"# {heading} {name.partition('{')[0]} " in text for name in metrics)
    status = json.loads(server.caravan("status", "--format", "json").stdout)
    assert status["fleet"] == {"vehicles": 1, "revoked": 0, "rotating": 0}
    for part, header in ("ingest", "ingest/counters.h"), ("stream", "stream/totals.h"):
        table = (ROOT / "server" / header).read_text().split(f"{part.upper()}_COUNTERS(ROW)")[1]
        for name in re.findall(r'ROW\((\w+), "', table):
            assert f"caravan_{part}_{name}_total" in metrics and name in status[part]


def test_the_command_takes_pasted_settings_and_says_what_to_check(server):
    for suffix in "/", "/api/v1":
        server.caravan("vehicles", "--url", server.url + suffix, "--token", f" {server.token}\r\n")
    assert "CARAVAN_TOKEN" in run("caravan", "vehicles", "--url", server.url, status=1).stderr
    server.stop()
    assert "check that caravan-server runs" in server.caravan("vehicles", status=1).stderr
