"""HTTP itself, and posted data."""
import http.client
import json
import socket
import subprocess
import time
from contextlib import ExitStack

from harness import DEADLINE_S, wait_for

from .trial import Refused, names, refuse_if, trial

TIME = 1_700_000_000
SQUARE = {"type": "Polygon", "coordinates": [[[0, 0], [0, 1], [1, 1], [1, 0], [0, 0]]]}


def connect(rig):
    return socket.create_connection(("127.0.0.1", rig.server.http_port), DEADLINE_S)


def is_answered(connection, head=b"GET /healthz HTTP/1.1\r\nHost: a\r\n\r\n"):
    try:
        connection.sendall(head)
        answer = http.client.HTTPResponse(connection)
        answer.begin()
        return b'"ok"' in answer.read()
    except ConnectionError:
        return False


def post_fence_beside(rig, extra):
    """The fence takes 20 values, 9 of them lists and objects."""
    rig.post("/fences?name=a", json.dumps(SQUARE)[:-1] + f', "extra": [{extra}]}}')


def post(rig, **content):
    rig.van()
    rig.post("/vehicles/van/data", content)


def post_event(rig, **fields):
    post(rig, events=[{"time": TIME, "type": "duty_off", **fields}])


@trial("A body of enrolments, assignments, orders, fences, a config or a DBC file", "413")
def _(rig, n):
    rig.post("/vehicles", '{"vehicles": [{"name": "a"}]}'.ljust(n))


@trial("A body of posted or imported data, a query, a sink or a rule", "413")
def _(rig, n):
    rig.post("/queries", f'{{"name": "q{n}", "expression": "speed > 1"}}'.ljust(n))


@trial("Any other body", "413")
def _(rig, n):
    rig.post("/tokens", f'{{"name": "t{n}"}}'.ljust(n))


@trial("Bodies under way together, past the first 64 KiB of each", "503")
def _(rig, n):
    """Four uploads stall a byte before their ends, and a fifth brings the rest."""
    free, stalled = 64 << 10, (16 << 20) - 1

    def unread_bytes():
        rows = [line.split() for line in open("/proc/net/tcp")][1:]
        return sum(int(queue, 16) for row in rows for queue in row[4].split(":")
                   if f":{rig.server.http_port:04X}" in row[1] + row[2])

    server = rig.server = rig.start_server()
    with ExitStack() as stack:
        for _ in range(4):
            stack.enter_context(connect(rig)).sendall(
                f"POST /api/v1/fences HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {server.token}"
                f"\r\nContent-Length: {stalled + 1}\r\n\r\n".encode() + b" " * stalled)
        wait_for(lambda: not unread_bytes(), "the server to read them")
        rig.enrol("small")
        rest = n - 4 * (stalled - free) + free
        if n > 64 << 20:  # what the server has read, it may not have counted yet
            wait_for(lambda: server.request("POST", "/api/v1/vehicles", " " * rest).status == 503)
        rig.post("/vehicles", '{"vehicles": [{"name": "a"}]}'.ljust(rest))


@trial("Levels of JSON", "nested deeper")
def _(rig, n):
    post_fence_beside(rig, "[" * (n - 2) + "]" * (n - 2))


@trial("Values in a body", "more than 3000000 values")
def _(rig, n):
    post_fence_beside(rig, '"\\",[",' + '"",' * (n - 22) + "0")


@trial("Lists and objects in a body", "1000000 lists and objects")
def _(rig, n):
    post_fence_beside(rig, "{}," * (n - 9) + "0")


@trial("The request line and headers, less about 1 KiB for the server's use", "refused")
def _(rig, n):
    size = n - 1024 if n <= 256 << 10 else n
    with connect(rig) as connection:
        refuse_if(not is_answered(connection, b"GET /healthz HTTP/1.1\r\nHost: a\r\nA: ".ljust(
            size - 4, b"a") + b"\r\n\r\n"), "refused")


@trial("Values of one filter", "1000")
def _(rig, n):
    rig.van()
    rig.request("GET", "/vehicles/van/samples?" + "&".join(names(n, "signal=A_long_name_{}")))


@trial("Parameters of a form", "1000 parameters")
def _(rig, n):
    rig.van()
    rig.request("POST", "/osmand", "&".join(names(n - 3, "p{}=x") + ["lat=1", "lon=1", "id=van"]))


@trial("Connections", "closed")
def _(rig, n):
    rig.server = rig.start_server()
    with ExitStack() as stack:
        for _ in range(n):
            connection = stack.enter_context(connect(rig))
            connection.settimeout(2)
            try:
                refuse_if(not is_answered(connection), "closed")
            except TimeoutError:
                raise Refused("waits")


@trial("Silence on a connection", "closed", slow=True)
def _(rig, n):
    with connect(rig) as connection:
        assert is_answered(connection)
        time.sleep(n - 2 if n <= 60 else n + 1)
        refuse_if(not is_answered(connection), "closed")


@trial("Different wrong tokens from an address in 5 minutes", "429")
def _(rig, n):
    for token in names(n, "crv_{}"):
        status = rig.server.request("GET", "/api/v1/status", token=token).status
    refuse_if(status != 401, status)


@trial("Sessions of a token", "the sign-in has ended")
def _(rig, n):
    def sign_in(first, _):
        answer = rig.request("POST", "/session", {"token": rig.server.token}, token=None,
                             headers={"X-Caravan-Console": "1"})
        if first == 0:
            rig.oldest = answer.headers["Set-Cookie"].split(";")[0]

    rig.grow(n, sign_in)
    rig.request("GET", "/status", token=None, headers={"Cookie": rig.oldest})


@trial("A certificate's or its key's file", "larger than the limit")
def _(rig, n):
    pem = subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj",
                          "/CN=test", "-keyout", "-"], check=True, capture_output=True).stdout
    path = rig.file("both.pem", pem.ljust(n, b"\n"))
    try:
        rig.start_server(f"[server]\ncertificate = {path}\ncertificate_key = {path}")
    except AssertionError as failure:
        raise Refused(failure)


@trial("A page of vehicles, their states or changes", "limit: expected")
def _(rig, n):
    statuses = {rig.server.request("GET", f"/api/v1/{route}?limit={n}").status
                for route in ("vehicles", "tracking", "changes")}
    assert len(statuses) == 1
    rig.get(f"/vehicles?limit={n}")


@trial("A page of the fleet's events", "limit: expected")
def _(rig, n):
    rig.get(f"/events?limit={n}")


@trial("Nearest vehicles", "limit: expected")
def _(rig, n):
    rig.get(f"/nearest?lat=1&lon=1&limit={n}")


@trial("A search", "search: it is over")
def _(rig, n):
    rig.get(f"/tracking?search={'a' * n}")


@trial("Posts in a request", "1 to 1000 posts")
def _(rig, n):
    rig.van()
    assert rig.post("/data", [{"vehicle": "van", "samples": [{"time": TIME + index, "speed": 1}]}
                              for index in range(n)])["stored"] == n


@trial("Signals of a post, besides the well-known ones", "signals of its own")
def _(rig, n):
    post(rig, samples=[{"time": TIME} | dict.fromkeys(names(n), 1)])


@trial("A posted signal's name", "name has up to")
def _(rig, n):
    post(rig, samples=[{"time": TIME, "s" * n: 1}])


@trial("A post's key", "key: expected")
def _(rig, n):
    post(rig, key="k" * n, samples=[{"time": TIME, "speed": 1}])


@trial("Fields of a posted event", "may have 8 fields")
def _(rig, n):
    post_event(rig, **dict.fromkeys(names(n), 1))


@trial("A field's name", "name has up to")
def _(rig, n):
    post_event(rig, **{"f" * n: 1})


@trial("A field's text", "text of 1 to")
def _(rig, n):
    post_event(rig, note="t" * n)


@trial("Locations in a tracker app's request", "10000")
def _(rig, n):
    rig.van()
    rig.request("POST", "/osmand", {"device_id": "van", "location": [
        {"timestamp": TIME + index, "coords": {"latitude": 1, "longitude": 1}}
        for index in range(n)]})


@trial("Orders in a request", "at most 10000")
def _(rig, n):
    assert rig.post("/demand/orders", {"orders": [{"time": time.time(), "zone": "z", "id": name}
                                                  for name in names(n)]})["stored"] == n


@trial("An order's id or zone", "at most 100 bytes")
def _(rig, n):
    rig.post("/demand/orders", {"orders": [{"time": time.time(), "zone": "z" * n}]})


@trial("An order's count", "count: expected")
def _(rig, n):
    rig.post("/demand/orders", {"orders": [{"time": time.time(), "zone": "z", "count": n}]})
