"""`caravan backup`, `caravan restore`, and the key export."""
import contextlib
import resource
import shutil
import sqlite3
from pathlib import Path

import pytest

from drives import SAMPLE_DBC, assert_same, count, decoded, exported, part_of_log
from harness import run, wait_for
from live_bus import DBC, LiveBus

QUICK = "[uplink]\nmax_backoff = 1s\n"
LIVE = QUICK + "flush = 100ms\n[can can0]\nsocket = bus\ndbc = van.dbc\n"


@pytest.fixture
def server(make_server):
    """Its key export and its backups are in `server.shelf`."""
    made = make_server(config="[server]\nkey_export = shelf/keys.db\n"
                              "[stream]\ncheckpoint = 100ms\n")
    made.shelf = made.folder / "shelf"
    return made.start()


def back_up(server, *arguments, **options):
    done = run("caravan", "backup", server.shelf, "--data", server.data, *arguments, **options)
    return done.stderr if done.returncode else Path(done.stdout.strip())


def ask(path, query):
    with contextlib.closing(sqlite3.connect(f"file:{path}?immutable=1", uri=True)) as db:
        return db.execute(query).fetchone()


def await_export(server):
    def changes(path):
        with contextlib.closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as db:
            return db.execute("SELECT count FROM key_changes").fetchone()
    export = server.shelf / "keys.db"
    wait_for(lambda: export.exists() and changes(export) == changes(server.data / "register.db"),
             "the key export")


def lose_data(server):
    await_export(server)
    server.kill()
    shutil.rmtree(server.data)


def restore(server, *arguments, **options):
    return run("caravan", "restore", *arguments, "--data", server.data, **options).stderr


def refusal_to_start(server):
    return run("caravan-server", "--config", server.config_path, "--data", server.data,
               "--coap", "127.0.0.1:0", "--http", "127.0.0.1:0", status=1).stderr


def stored(server, name):
    return server.api("GET", f"/vehicles/{name}")["stored"]


def gaps(server, name):
    """The records of each lane that were counted as delivered and lost."""
    events = [dict(field.split("=") for field in row["details"].split())
              for row in server.rows("events", name, "--type", "data_gap")]
    assert {event["reason"] for event in events} <= {"delivered"}
    return {event["first"]: int(event["records"]) for event in events}


def drive(server, config, first_s):
    log = part_of_log(server.folder / f"{first_s}.log", first_s, first_s + 5)
    server.agent(config, "--dbc", SAMPLE_DBC, "--replay", log, "--lossless").finish()
    return decoded(server, "--dbc", SAMPLE_DBC, log)


def test_copies_under_load_agree_within_and_hold_all_that_was_acknowledged(server, make_server):
    fleet = server.background("sim", "--vehicles", 3, "--duration", "3h", "--speed", 10)
    wait_for(lambda: server.api("GET", "/vehicles")["vehicles"] and count(server, "records_stored"))
    first_kept = []

    def take_one_that_is_trimmed():
        copy = back_up(server, "--keep", 1)
        lowest, highest, marked = ask(
            copy / "journal.db",
            "SELECT min(position), max(position), (SELECT marked FROM progress) FROM groups")
        end = max(highest or 0, marked)
        covered, reached = ask(copy / "history.db", "SELECT min(covered), (SELECT"
                               " ifnull(max(position), 0) FROM vehicles) FROM progress")
        assert reached <= end and (lowest or end + 1) <= covered + 1
        first_kept.append(lowest or end + 1)
        return first_kept[-1] > 1

    wait_for(take_one_that_is_trimmed, "the journal to be trimmed")
    acknowledged = exported(server, "sim-1")
    copy = back_up(server, "--keep", 1)
    later = exported(server, "sim-1")
    fleet.kill()

    assert sorted(server.shelf.iterdir()) == [copy, server.shelf / "keys.db"]
    assert {path.stat().st_mode & 0o077 for path in [server.shelf, *server.shelf.rglob("*")]} == {0}
    assert {path.name for path in server.data.iterdir() if not path.name.endswith(("-wal", "-shm"))
            } - {path.name for path in copy.iterdir()} == {"lock"}
    other = make_server()
    restore(other, copy)
    got = exported(other.start(), "sim-1")
    assert acknowledged and not acknowledged - got and not got - later


def test_vehicles_ahead_of_the_copy_send_what_they_hold_and_the_rest_is_counted(server):
    config = server.enroll("van", extra=QUICK)
    before = drive(server, config, 0)
    back_up(server)
    records_before = count(server, "records_stored")
    assert drive(server, config, 5) and drive(server, config, 10)
    delivered_since = count(server, "records_stored") - records_before
    lose_data(server)

    log = part_of_log(server.folder / "held.log", 15, 20)
    offline = server.agent(config, "--dbc", SAMPLE_DBC, "--replay", log, "--lossless")
    wait_for(lambda: "waiting for the server" in offline.log, "the drive's end")
    restore(server, server.shelf)
    server.start()
    offline.finish()
    held = decoded(server, "--dbc", SAMPLE_DBC, log)
    assert_same(exported(server, "van"), before + held)
    assert sum(gaps(server, "van").values()) == delivered_since > 0
    assert stored(server, "van")["records_absent"] == delivered_since

    duplicates = count(server, "records_duplicate")
    assert_same(drive(server, config, 20) + before + held, exported(server, "van"))
    assert stored(server, "van")["records_absent"] == delivered_since
    assert count(server, "records_duplicate") - duplicates < 3, "it recounts only once"


def test_enrolments_rotations_and_revocations_since_the_copy_come_back(server):
    (server.folder / "van.dbc").write_text(DBC)
    rotated, stolen = server.enroll("rotated", extra=LIVE), server.enroll("stolen", extra=QUICK)
    leaked = server.api("POST", "/tokens", {"name": "leaked"})["token"]
    back_up(server)
    with contextlib.closing(LiveBus(server.folder / "bus")):
        server.agent(rotated)
        server.caravan("rotate", "rotated")
        wait_for(lambda: server.api("GET", "/vehicles/rotated")["key"].items() >=
                 {("state", "active"), ("generation", 2)}, "the rotation's end")
        wait_for(lambda: stored(server, "rotated")["samples_stored"], "samples")
        server.caravan("revoke", "stolen")
        server.caravan("token", "revoke", "leaked")
        new = server.enroll("new", "--group", "vans", "--plate", "B-12")
        fleet = [(row["id"], row["name"], row["plate"], row["groups"], row["key"])
                 for row in server.api("GET", "/vehicles")["vehicles"]]
        sent = exported(server, "rotated")
        lose_data(server)
        restore(server, server.shelf)
        server.start()

        assert fleet == [(row["id"], row["name"], row["plate"], row["groups"], row["key"])
                         for row in server.api("GET", "/vehicles")["vehicles"]]
        # It ran on. Its events lane is idle, and is recounted all the same.
        wait_for(lambda: any("/1/" in first for first in gaps(server, "rotated")), "a gap")
        wait_for(lambda: max(exported(server, "rotated"), default="") > max(sent), "new samples")
        wait_for(lambda: stored(server, "rotated")["records_waiting"] == 0, "its clock")
    assert_same(drive(server, new, 0), exported(server, "new"))
    server.agent(stolen, "--replay", server.folder / "0.log")
    wait_for(lambda: "revoked" in server.log, "the refusal")
    assert server.request("GET", "/api/v1/vehicles", token=leaked).status == 401


def test_the_export_is_never_overwritten_by_a_server_that_knows_less(server, make_server):
    server.enroll("old")
    older = shutil.copytree(back_up(server), server.folder / "elsewhere/copy")
    config = server.enroll("new")
    lose_data(server)
    assert 'run "caravan restore"' in refusal_to_start(server)

    shutil.rmtree(server.data)
    assert "no key export" in restore(server, older)
    server.start()
    assert [row["name"] for row in server.rows("vehicles")] == ["new", "old"]

    lose_data(server)
    restore(server, "--keys", server.shelf / "keys.db")
    server.start()
    assert_same(drive(server, config, 0), exported(server, "new"))

    stranger = make_server(config=f"[server]\nkey_export = {server.shelf}/keys.db\n")
    server.stop()
    stranger.start("--key-export", stranger.folder / "keys.db").enroll("theirs")
    stranger.stop()
    assert "its vehicles are not this server's" in refusal_to_start(stranger)


@pytest.mark.parametrize("spoil, cause", [
    (lambda whole: b"", "is empty"),
    (lambda whole: whole[:9000], "malformed"),
    (lambda whole: whole[:-4096] + b"\xff" * 4096, "is damaged"),
    (lambda whole: whole[:63] + b"\2" + whole[64:], "has format version 2")])
def test_a_spoilt_export_stops_a_restore_and_a_start(server, spoil, cause):
    server.enroll("van")
    back_up(server)
    await_export(server)
    server.stop()
    export = server.shelf / "keys.db"
    export.write_bytes(spoilt := spoil(export.read_bytes()))
    assert cause in refusal_to_start(server)
    assert export.read_bytes() == spoilt
    shutil.rmtree(server.data)
    assert cause in restore(server, server.shelf, status=1)
    assert not server.data.exists()


@pytest.mark.parametrize("change", [("revoke", "van"), ("enroll", "new")])
def test_an_export_that_is_found_after_other_changes_is_not_taken_for_an_older_one(server, change):
    server.enroll("van")
    back_up(server)
    server.caravan(*change)
    lose_data(server)
    found = (server.shelf / "keys.db").rename(server.folder / "found.db")
    restore(server, server.shelf)
    server.start()
    for plate in range(12):
        server.caravan("vehicles", "set", "van", "--plate", plate)
    server.stop()
    found.rename(server.shelf / "keys.db")
    assert "each have changes that the other lacks" in refusal_to_start(server)


def test_backups_and_data_folders_are_kept_apart(server):
    older, newest = back_up(server), back_up(server)
    assert "within the data folder" in run(
        "caravan", "backup", server.data / "copies", "--data", server.data, status=1).stderr
    lose_data(server)
    assert "after --keys" in restore(server, server.shelf / "keys.db", status=1)
    (newest / "manifest").unlink()
    assert "name an older one" in restore(server, server.shelf, status=1)
    assert "is a backup" in run("caravan-server", "--data", older, "--coap", "127.0.0.1:0",
                                "--http", "127.0.0.1:0", status=1).stderr
    restore(server, older)


def test_what_cannot_be_done_is_refused_and_harms_nothing(server):
    copy = back_up(server)
    assert "is not empty" in restore(server, copy, status=1)
    assert "cannot copy" in back_up(
        server, "--keep", 1, status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40000, 40000)))
    lose_data(server)
    assert sorted(server.shelf.iterdir()) == [copy, server.shelf / "keys.db"]
    assert "holds no server's data" in back_up(server, status=1)
    assert "is no backup" in restore(server, server.folder, status=1)

    restore(server, copy, status=None,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40000, 40000)))
    assert "its restore was cut off" in refusal_to_start(server)
    shutil.rmtree(server.data)
    with (copy / "history.db").open("r+b") as history:
        history.seek(5000)
        history.write(b"rot")
    assert "history.db has changed" in restore(server, copy, status=1)
    assert not list(server.data.iterdir())


def test_a_cluster_is_pointed_to_pg_dump(tmp_path):
    (tmp_path / "cluster").touch()
    for data in tmp_path, "postgresql://fleet:secret@db/caravan":
        refusal = run("caravan", "backup", tmp_path / "shelf", "--data", data, status=1).stderr
        assert "pg_dump" in refusal and "secret" not in refusal
