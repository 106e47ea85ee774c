"""The server's side of the console: its files, sign-in, the limit on failed tries, and HTTPS."""
import gzip
import http.client
import ssl
import subprocess

import pytest

from harness import DEADLINE_S, clean_environment, run
from paths import ROOT

OWN_PAGE = {"X-Caravan-Console": "1", "Sec-Fetch-Site": "same-origin"}


def sign_in(server, token, headers=OWN_PAGE):
    return server.request("POST", "/api/v1/session", {"token": token}, token=None, headers=headers)


def test_the_files_are_served_compressed_under_a_strict_policy(make_server):
    server = make_server(
        config="[console]\ntile_url = https://{s}.tiles.example/{z}/{x}/{y}.png?k=1")
    server.start()
    policy = server.request("GET", "/", token=None).headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    assert policy.endswith("img-src 'self' data: https://*.tiles.example")
    plain = server.request("GET", "/console/app.js", token=None)
    packed = server.request("GET", "/console/app.js", headers={"Accept-Encoding": "br, gzip"})
    assert gzip.decompress(packed.body) == plain.body
    again = server.request("GET", "/console/app.js",
                           headers={"If-None-Match": plain.headers["ETag"]})
    assert (again.status, again.body) == (304, b"")
    assert server.request("GET", "/console/admin.token").status == 404
    assert server.api("GET", "/session", token=None) == {"token": None, "tiles": None}
    assert server.api("GET", "/session")["tiles"]["url"].endswith("?k=1")

    signals = server.api("POST", "/dbc", (ROOT / "examples/drive.dbc").read_bytes())["signals"]
    assert {"name": "Wheels.Speed", "unit": "km/h", "bits": 15, "state": False} in signals
    broken = server.request("POST", "/api/v1/dbc?name=van.dbc", "BO_ 1 A: 8 X\n SG_ B : 0|\n")
    assert broken.status == 400 and "van.dbc:2" in broken.json["error"]


def test_a_map_gets_only_the_fences_in_its_view(server):
    server.api("POST", "/fences", {"type": "FeatureCollection", "features": [
        {"type": "Feature", "properties": {"name": name, "radius_m": 2000},
         "geometry": {"type": "Point", "coordinates": [lon, 10]}}
        for name, lon in [("date line", 180), ("meridian", 0)]]})
    for query, names in [("bbox=0.01,9,1,11", ["meridian"]), ("bbox=0.1,9,1,11", []),
                         ("bbox=-1,11,1,12", []), ("bbox=170,9,-170,11", ["date line"]),
                         ("bbox=-179.99,9,-170,11", ["date line"]), ("limit=1", ["date line"])]:
        assert [each["name"] for each in server.api("GET", f"/fences?{query}")["fences"]] == names


def test_the_cookie_serves_only_the_consoles_own_page(server):
    cookie, *attributes = sign_in(server, f" {server.token}\n").headers["Set-Cookie"].split("; ")
    assert {"HttpOnly", "SameSite=Strict"} <= set(attributes) and "Secure" not in attributes

    def status(method, headers):
        body = {"vehicles": [{"name": "van"}]} if method == "POST" else None
        return server.request(method, "/api/v1/vehicles", body, token=None,
                              headers={"Cookie": cookie} | headers).status

    assert status("GET", {}) == 200
    assert status("POST", {}) == 403
    for site in "cross-site", "same-site":
        assert status("GET", {"Sec-Fetch-Site": site}) == 403
        assert status("POST", OWN_PAGE | {"Sec-Fetch-Site": site}) == 403
    assert sign_in(server, server.token, headers={}).status == 403
    assert server.api("GET", "/vehicles")["vehicles"] == []
    assert status("POST", OWN_PAGE) in (200, 201)
    left = server.request("DELETE", "/api/v1/session", token=None, headers=OWN_PAGE)
    assert "Max-Age=0" in left.headers["Set-Cookie"]


def test_a_cookie_holds_no_token_and_ends_with_a_sign_out_or_its_token(server):
    token = server.api("POST", "/tokens", {"name": "desk"})["token"]
    first, second = (sign_in(server, token).headers["Set-Cookie"].split("; ")[0] for _ in "12")
    name, session = first.split("=")

    def ask(cookie, method="GET", path="/vehicles"):
        return server.open(method, f"/api/v1{path}", token=None,
                           headers=OWN_PAGE | {"Cookie": cookie})

    assert token not in first and first != second
    assert ask(f"{name}={token}").status == 401
    assert server.request("GET", "/api/v1/vehicles", token=session).status == 401
    assert sign_in(server, session).status == 401
    assert ask(first, path="/tokens").status == 403
    server.kill()
    server.start()
    assert all(session.encode() not in path.read_bytes() for path in server.data.glob("*.db*"))
    with ask(first, path="/stream") as stream:
        assert stream.status == ask(first, "DELETE", "/session").status == 200
        while stream.fp.readline():
            pass
    assert (ask(first).status, ask(second).status) == (401, 200)
    server.api("DELETE", "/tokens/desk")
    server.api("POST", "/tokens", {"name": "desk"})
    assert ask(second).status == 401


def test_two_servers_on_one_host_keep_their_own_sign_ins(server, make_server):
    servers = server, make_server().start()
    jar = dict(sign_in(each, each.token).headers["Set-Cookie"].split("; ")[0].split("=")
               for each in servers)
    cookies = {"Cookie": "; ".join(f"{name}={value}" for name, value in jar.items())}
    for each in servers:
        assert each.request("GET", "/api/v1/vehicles", token=None, headers=cookies).status == 200


def test_wrong_tokens_are_limited_without_locking_out_those_in_use(server):
    unused = server.api("POST", "/tokens", {"name": "later"})["token"]
    assert [sign_in(server, f"crv_{n}").status for n in range(11)] == [401] * 10 + [429]
    refused = server.request("GET", "/api/v1/status", token=unused)
    assert refused.status == 429 and 0 < int(refused.headers["Retry-After"]) <= 300
    assert sign_in(server, server.token).status == 200


def test_https_is_served_with_a_certificate(make_server, tmp_path):
    certificate, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=test", "-addext",
                    "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key],
                   check=True, capture_output=True)
    server = make_server(config=f"[server]\ncertificate = {certificate}\ncertificate_key = {key}")
    assert "https://127.0.0.1" in server.start().log
    connection = http.client.HTTPSConnection("127.0.0.1", server.http_port, timeout=DEADLINE_S,
                                             context=ssl.create_default_context(cafile=certificate))
    connection.request("POST", "/api/v1/session", f'{{"token": "{server.token}"}}', OWN_PAGE)
    headers = connection.getresponse().headers
    assert headers["Set-Cookie"].endswith("; Secure")
    assert headers["Strict-Transport-Security"] == "max-age=31536000"
    with pytest.raises((OSError, http.client.HTTPException)):
        server.request("GET", "/healthz", token=None)

    settings = {"CARAVAN_URL": f"https://127.0.0.1:{server.http_port}",
                "CARAVAN_TOKEN": server.token}
    assert "certificate" in run("caravan", "status", status=1,
                                env=clean_environment(**settings)).stderr
    run("caravan", "status", env=clean_environment(**settings, CARAVAN_CA_FILE=str(certificate)))

    server.stop()
    key.write_text("no key")
    failed = server.spawn("caravan-server", "--config", server.config_path, "--data", server.data,
                          "--coap", "127.0.0.1:0", "--http", "127.0.0.1:0").finish(status=1)
    assert f"without a password, in {key}" in failed.log
