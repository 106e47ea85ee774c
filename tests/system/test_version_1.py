"""Every later release must read what version 1 left, and refuse what a still later one leaves.

`make fixtures` made tests/fixtures/version-1, and freeze.py there says what each file holds. From
the first release on they are never made anew: where a test fails, the program needs a migration.
"""
import contextlib
import json
import lzma
import re
import shutil
import sqlite3
import subprocess
import tarfile
from collections import Counter

import pytest

from drives import assert_same, exported
from frozen import agent_fields
from harness import run
from paths import ROOT

FROZEN = ROOT / "tests/fixtures/version-1"
KEEP_ALL = "[history]\nkeep_captures = forever\nkeep_samples = forever\nkeep_results = forever\n"
NEWER = 99
REFUSAL = f"has format version {NEWER}, and this program knows up to"


def frozen_text(name):
    return lzma.decompress((FROZEN / name).read_bytes()).decode()


def frozen_rows(name):
    return Counter(frozen_text(name).splitlines())


def make_newer(path):
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.execute(f"PRAGMA user_version = {NEWER}")


def drain(server, config):
    (server.folder / "empty.log").touch()
    return server.agent(config, "--replay", server.folder / "empty.log").finish()


@pytest.fixture
def shelf(tmp_path):
    with tarfile.open(FROZEN / "server.tar.xz") as archive:
        archive.extractall(tmp_path)
    return tmp_path / "shelf"


def test_no_field_that_an_agent_knows_has_changed_its_number_or_type():
    current, frozen = agent_fields(), (FROZEN / "fields.txt").read_text().splitlines()
    assert frozen and [name for name in frozen if name not in current] == []


def test_the_spool_drains_and_its_records_decode(server):
    config = server.enroll("van")
    shutil.copy(FROZEN / "spool.db", config.with_suffix(".spool"))
    drain(server, config)
    assert_same(exported(server, "van"), frozen_rows("spool-samples.csv.xz"))
    assert server.caravan("export", "van", "--format", "candump").stdout == \
        frozen_text("spool-frames.log.xz")


def test_the_packed_log_unpacks():
    with (FROZEN / "drive.cvpk").open() as packed:
        assert run("caravan", "unpack", stdin=packed).stdout == frozen_text("drive.log.xz")


def test_the_server_store_gives_the_same_answers(make_server, shelf):
    server = make_server(config=KEEP_ALL)
    run("caravan", "restore", shelf, "--data", server.data)
    server.start()
    answers = json.loads(frozen_text("server-answers.json.xz"))
    assert len(answers["rows"]) > 10
    for question, (columns, expected) in answers["rows"].items():
        rows = server.rows(*question.split())
        got = Counter(tuple(row[name] for name in columns) for row in rows)
        assert not Counter(map(tuple, expected)) - got, question
        assert got.total() == len(expected) or not question.startswith("export"), question
    assert server.caravan("export", "van", "--format", "candump").stdout == answers["frames"]
    assert "damaged" not in server.log


def protoc(action, payload):
    return subprocess.check_output(["protoc", action, "proto/exchange.proto"], cwd=ROOT,
                                   input=payload)


def highest_marks(replies):
    """Messages that are joined read as one, with all their marks."""
    text = protoc("--decode=wire.Reply", b"".join(replies)).decode()
    marks = re.findall(r"marks {\s+through: (\d+)\s+(?:lane: (\w+))?", text)
    return dict(sorted((lane, int(through)) for through, lane in marks))


def test_the_recorded_uploads_are_stored_and_marked_as_they_were(server, tmp_path):
    """Each post is a connection of its own, so each gets the hello."""
    lines = (FROZEN / "exchange.txt").read_text().splitlines()
    uploads, replies = ([bytes.fromhex(line[2:]) for line in lines if line[0] == direction]
                        for direction in "><")
    hello = re.search(rb"hello {.*?}", protoc("--decode=wire.Upload", uploads[0]), re.S)[0]
    hello = protoc("--encode=wire.Upload", hello)
    key = bytes.fromhex(re.search(r"^key = (\w+)", server.enroll("van").read_text(), re.M)[1])
    answers = []
    for upload in uploads:
        (tmp_path / "upload").write_bytes(hello + upload)
        subprocess.run(["coap-client-openssl", "-m", "post", "-u", "van:1", "-k", key, "-f",
                        "upload", "-o", "reply", server.coap_url], cwd=tmp_path, check=True,
                       timeout=120)
        answers.append((tmp_path / "reply").read_bytes())
    assert b"protocol: 1\n" in protoc("--decode=wire.Reply", answers[0])
    assert highest_marks(answers) == highest_marks(replies) != {}
    assert_same(exported(server, "van"), frozen_rows("exchange-samples.csv.xz"))


def test_a_newer_spool_is_set_aside_and_reported_and_drains_once_it_is_put_back(server):
    config = server.enroll("van")
    spool, aside = config.with_suffix(".spool"), config.with_suffix(".spool.newer")
    make_newer(shutil.copy(FROZEN / "spool.db", spool))
    content = spool.read_bytes()
    (state := config.with_suffix(".spool.state")).mkdir()
    for name in "keys", "orders", "budget":
        (state / name).write_bytes(bytes([1 << 3, NEWER]))
    log = drain(server, config).log
    assert all(f"{name}: {REFUSAL}" in log for name in ("keys", "orders", "budget"))
    assert aside.read_bytes() == content
    told, = server.rows("events", "van", "--type", "spool_newer")
    assert REFUSAL in told["details"] and aside.name in told["details"]

    shutil.copy(FROZEN / "spool.db", aside).rename(spool)  # as a release that knows it would see it
    drain(server, config)
    assert_same(exported(server, "van"), frozen_rows("spool-samples.csv.xz"))


@pytest.mark.parametrize("name", ["journal.db", "history.db", "register.db", "demand.db",
                                  "sinks.db", "restored-keys.db", "restored", "feed"])
def test_a_server_refuses_a_newer_file_and_leaves_it_alone(shelf, tmp_path, name):
    data = tmp_path / "data"
    run("caravan", "restore", shelf, "--data", data)
    path, expected = data / name, REFUSAL
    if name == "feed":
        oldest = min(path.glob("*.v1"))
        path, expected = oldest.rename(oldest.with_suffix(".v9")), "written by a newer version"
    elif name == "restored":
        path.write_text(f"{NEWER} and more\n")
    else:
        make_newer(path)
    content = path.read_bytes()
    log = run("caravan-server", "--data", data, "--coap", "127.0.0.1:0", "--http", "127.0.0.1:0",
              status=1).stderr
    assert f"{path.name}: " in log and expected in log
    assert path.read_bytes() == content


def test_a_newer_backup_is_refused(shelf, tmp_path):
    manifest, = shelf.glob("*/manifest")
    manifest.write_text(f"caravan-backup {NEWER} and more\n")
    assert REFUSAL in run("caravan", "restore", shelf, "--data", tmp_path / "data", status=1).stderr
