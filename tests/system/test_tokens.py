"""Whose a token is, when it ends, what it reaches, and the log of changes."""
import re
import time

import pytest

from harness import wait_for
from paths import ROOT

ROUTES = re.findall(r'ROW\((\w+),\s*"([^"]+)",[\s\\]*ROLE_(\w+)( \| FOR_GROUPS)?',
                    (ROOT / "server/api/routes.h").read_text())
# What a route needs to give a real answer.
ASKING = "?lat=52.5&lon=13.4&bbox=13,52,14,53&zoom=14"


def token(server, name, *options):
    return server.caravan("token", "create", name, *options).stdout.strip()


@pytest.fixture
def fleet(server):
    """Two vehicles in two groups, which have each said where they are and who drives."""
    server.api("POST", "/vehicles", {"vehicles": [
        {"name": "ours", "groups": ["north"]},
        {"name": "hidden-van", "groups": ["south"], "plate": "hidden-plate"}]})
    now = int(time.time())
    for name, driver in ("hidden-van", "hidden-driver"), ("ours", "Ann"):
        server.api("POST", f"/vehicles/{name}/data", {
            "samples": [{"time": now - age, "lat": 52.5, "lon": 13.4 - age / 5000, "speed": 49}
                        for age in range(90, 0, -5)],
            "events": [{"time": now - 100, "type": "duty_on", "driver": driver}]})
        server.api("POST", "/queries", {"name": f"q-{name}", "expression": "speed > 1",
                                        "vehicles": [name]})
    return server


def test_no_route_shows_or_changes_a_vehicle_beyond_the_tokens_groups(fleet):
    limited = token(fleet, "north", "--role", "admin", "--group", "north")
    shown = 0
    for method, pattern, role, is_for_groups in ROUTES:
        is_of_vehicle = pattern.startswith("/api/v1/vehicles/{name}")
        if role == "NONE" or pattern in ("/api/v1/stream", "/api/v1/alerts"):
            continue
        path = re.sub(r"{\w+}", "1", pattern.replace("{name}", "hidden-van")
                      .replace("{query}", "q-hidden-van").replace("{driver}", "hidden-driver"))
        response = fleet.request(method, path + ASKING, token=limited)
        if is_of_vehicle:
            assert response.status == 404 and "no vehicle" in response.json["error"], pattern
        elif not is_for_groups:
            assert response.status == 403 and "limited" in response.json["error"], pattern
        elif method == "GET":
            for asking in "", "&vehicle=hidden-van", "&group=south", "&by=driver", "&by=vehicle":
                response = fleet.request(method, path + ASKING + asking, token=limited)
                assert response.status >= 400 or b"hidden" not in response.body, (pattern, asking)
                shown += b'"ours"' in response.body
    assert shown >= 2
    post = {"samples": [{"time": 1e9, "speed": 1}]}
    assert fleet.request("POST", "/api/v1/data", [{"vehicle": "hidden-van"} | post],
                         token=limited).status == 404
    assert fleet.request("GET", "/api/v1/osmand?id=hidden-van&lat=1&lon=1",
                         token=limited).status == 404
    assert fleet.request("PATCH", "/api/v1/vehicles/ours", {"groups": ["north", "south"]},
                         token=limited).status == 403
    with fleet.open("GET", "/api/v1/stream?cursor=oldest", token=limited) as stream:
        first = next(line for line in stream if line.startswith(b"data:"))
        assert b'"vehicle":"ours"' in first


def test_a_limited_token_reaches_no_driver_or_group_of_others(fleet):
    limited = token(fleet, "north", "--role", "write", "--group", "north")
    fleet.caravan("driver", "add", "Hidden", "--contact", "555")
    fleet.caravan("driver", "assign", "Hidden", "hidden-van")
    assert "beyond this token's vehicles" in fleet.caravan(
        "driver", "assign", "hidden", "ours", "--token", limited, status=1).stderr
    fleet.caravan("driver", "add", "Hidden", "--contact", "1", "--token", limited, status=1)
    fleet.caravan("driver", "assign", "New", "ours", "--token", limited)
    assert [row["name"] for row in fleet.rows("driver", "--token", limited)] == ["New"]

    fleet.caravan("query", "add", "both", "speed > 1", "--group", "north", "--group", "south")
    assert fleet.api("GET", "/queries/both", token=limited)["groups"] == ["north"]
    assert fleet.api("GET", "/queries/both")["groups"] == ["north", "south"]


def test_a_manager_cannot_change_what_vehicles_run(fleet):
    manager = token(fleet, "desk", "--role", "write")
    for method, path, body in [
            ("PATCH", "/vehicles/ours", {"groups": ["south"]}),
            ("POST", "/vehicles/ours/capture", {}),
            ("POST", "/configs", {"ini": "", "all": True}),
            ("POST", "/queries", {"name": "a", "expression": "speed > 1", "run_on": "auto"}),
            ("POST", "/queries", {"name": "a", "expression": "speed > 1",
                                  "capture": {"frames": True}}),
            ("PATCH", "/queries/q-ours", {"run_on": "server"}),
            ("DELETE", "/queries/q-ours", None)]:
        response = fleet.request(method, f"/api/v1{path}", body, token=manager)
        assert response.status == 403 and "role admin" in response.json["error"], (path, body)
    fleet.api("PATCH", "/vehicles/ours", {"plate": "B 1", "groups": ["north"]}, token=manager)
    own = fleet.api("POST", "/queries", {"name": "a", "expression": "speed > 1"}, token=manager)
    assert own["run_on"] == "server"
    assert fleet.request("PATCH", "/api/v1/queries/a", {"run_on": "auto"},
                         token=manager).status == 403
    fleet.api("DELETE", "/queries/a", token=manager)


def test_changes_are_logged_by_name_and_a_token_ends_at_its_time(server):
    server.enroll("van")
    secret = token(server, "laptop", "--role", "write", "--person", "Ann Lee", "--expires", "90d")
    listed = server.rows("token")[1]
    assert listed["person"] == "Ann Lee"
    assert float(listed["expires"]) - float(listed["created"]) == 90 * 86400
    server.api("PATCH", "/vehicles/van", {"plate": "=B 1"}, token=secret)
    assert server.request("PATCH", "/api/v1/vehicles/van", {"x": 1}, token=secret).status == 400
    server.api("POST", "/configs", {"ini": "; a-password\n", "all": True})
    changes = server.api("GET", "/changes")["changes"]
    assert [(row["person"], row["method"], row["path"]) for row in changes] == [
        ("admin", "POST", "/api/v1/configs"), ("Ann Lee", "PATCH", "/api/v1/vehicles/van"),
        ("admin", "POST", "/api/v1/tokens"), ("admin", "POST", "/api/v1/vehicles")]
    assert changes[0]["details"] == {"ini": "…", "all": True}
    assert [row["details"] for row in server.rows("changes", "--person", "ann lee")] == [
        '{"plate":"=B 1"}']
    page = server.api("GET", "/changes?limit=3")
    assert server.api("GET", f"/changes?before={page['next']}")["changes"] == changes[3:]

    for options, cause in [(["--expires", "2001-01-01"], "has passed"),
                           (["--expires", "soon"], "90d"), (["--group", "nowhere"], "no vehicle")]:
        assert cause in server.caravan("token", "create", "x", *options, status=1).stderr
    brief = token(server, "brief", "--role", "admin", "--expires", "1s")
    assert "last admin" in server.caravan("token", "revoke", "admin", status=1).stderr
    wait_for(lambda: server.request("GET", "/api/v1/vehicles", token=brief).status == 401)
    assert "expired" in server.request("GET", "/api/v1/vehicles", token=brief).json["error"]
