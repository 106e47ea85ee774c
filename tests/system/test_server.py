"""caravan-server as a program: its settings, its data folder, and how it starts and stops."""
import re
import signal

import pytest

from harness import run
from paths import ROOT


@pytest.mark.parametrize("text, message", [
    ("[server]\npublic_adress = a", ':2: [server] public_adress: unknown key; did you mean '
                                    '"public_address"?'),
    ("[server]\nkeep_samples = 1d", "it belongs under [history]"),
    ("[server]\npublic_address = 0.0.0.0", "the name or address that vehicles reach"),
    ("[server]\nhttp = 99999", "from 0 to 65535"),
    ("[stream]\nreorder_wait = 3", "expected a time such as"),
    ("[history]\nkeep_samples = 0", "or forever"),
])
def test_a_wrong_setting_is_named_and_nothing_starts(tmp_path, text, message):
    (tmp_path / "server.conf").write_text(text)
    done = run("caravan-server", "--config", "server.conf", status=2, cwd=tmp_path)
    assert message in done.stderr
    assert not (tmp_path / "caravan-data").exists()


def test_the_example_config_holds_every_key_and_is_valid_even_pasted_from_a_page(make_server):
    example = re.sub(r"^;(\w+ =)", r"\1", (ROOT / "server/server.conf").read_text(), flags=re.M)
    sources = "server/config.c", "server/demand/settings.c", "server/cluster/settings.c"
    keys = {key for source in sources
            for key in re.findall(r"KEY\((\w+)\),", (ROOT / source).read_text())}
    assert set(re.findall(r"^(\w+) =", example, re.M)) == keys
    example = example.partition("\n[cluster]")[0]  # there is none here, nor such files
    example = re.sub(r"^(certificate|key_export)", ";", example, flags=re.M)
    server = make_server(config=example.replace(" = ", "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}"))
    server.start()
    expected = f"server = coaps://fleet.example.org:{server.coap_port}\n"
    assert expected in server.caravan("enroll", "van-1").stdout


def test_the_data_folder_is_private_and_for_one_server(server):
    key = re.search(r"key = (\w+)", server.enroll("van-1").read_text())[1]
    assert all(path.stat().st_mode & 0o077 == 0 for path in [server.data, *server.data.rglob("*")])
    ports = ["--coap", "127.0.0.1:0", "--http", "127.0.0.1:0"]
    second = run("caravan-server", "--data", server.data, *ports, status=1)
    assert "in use by another caravan-server" in second.stderr
    third = run("caravan-server", "--data", server.folder / "other", *ports, "--http",
                server.http_port, status=1)
    assert "already in use" in third.stderr
    assert key not in server.log and server.token not in server.log


def test_a_restart_keeps_the_token_and_a_lost_one_is_issued_anew(server):
    first = server.token
    server.enroll("van-1")
    server.kill()
    assert server.start().token == first
    with server.open("GET", "/api/v1/stream"):
        server.process.stop(how=signal.SIGINT)
    (server.data / "admin.token").unlink()
    assert server.start().token != first
    assert server.request("GET", "/api/v1/vehicles", token=first).status == 401
    assert [row["name"] for row in server.rows("vehicles")] == ["van-1"]
    server.stop()
