"""The live stream and latest state, as subscribers see them."""
import json
import shutil
import signal
import time

from harness import wait_for
from paths import RELEASE


def drive(server, vehicles=1, duration="10s"):
    server.caravan("sim", "--vehicles", vehicles, "--duration", duration, "--speed", "max")


def tail(server, count, *arguments):
    output = server.caravan("tail", "--count", count, *arguments).stdout
    return [json.loads(line) for line in output.splitlines()]


def following(server, *arguments):
    process = server.background("tail", *arguments)
    wait_for(lambda: "following the stream" in process.log, "tail to connect")
    return process


def next_item(response):
    return next(json.loads(line[6:]) for line in response if line.startswith(b"data: "))


def test_the_stream_is_filtered_and_resumes_after_any_item(server):
    live = following(server, "--signal", "spee?", "--count", 20)
    drive(server, vehicles=2)
    items = [json.loads(line) for line in live.finish().output.splitlines()]
    assert {item["signal"] for item in items} == {"speed"}
    assert len({item["id"] for item in items}) == 20
    exported = server.rows("export", "sim-2", "--signal", "speed")
    assert [(item["time"], item["value"]) for item in items if item["vehicle"] == "sim-2"] == [
        (float(row["time"]), float(row["value"])) for row in exported]

    server.api("PATCH", "/vehicles/sim-2", {"name": 'van "2"', "groups": ["north"]})
    everything = tail(server, 50, 'van "2"', "--cursor", "oldest", "--kind", "sample")
    assert {item["vehicle"] for item in everything} == {'van "2"'}
    assert tail(server, 43, "--group", "north", "--kind", "sample",
                "--cursor", everything[6]["cursor"]) == everything[7:]
    with server.open("GET", "/api/v1/stream?group=north&cursor=oldest",
                     headers={"Last-Event-ID": everything[6]["cursor"]}) as response:
        assert response.headers["Content-Type"] == "text/event-stream"
        assert next_item(response) == everything[7]

    latest = server.api("GET", "/vehicles/van%20%222%22/latest?signal=speed")["samples"]
    assert [(each["time"], each["unit"]) for each in latest] == [
        (float(exported[-1]["time"]), "km/h")]

    assert "--cursor: expected" in server.caravan("tail", "--cursor", "x", status=2).stderr
    assert "--kind" in server.caravan("tail", "--kind", "x", status=2).stderr
    assert "nobody" in server.caravan("tail", "nobody", status=1).stderr


def test_tail_resumes_after_a_restart_and_a_crash_and_is_told_of_a_lost_feed(server):
    live = following(server, "--signal", "speed")

    def items():
        return [json.loads(line) for line in live.output.split("\n")[:-1]]

    def kinds():
        return [item["kind"] for item in items()]

    drive(server)
    server.stop()
    server.start()
    wait_for(lambda: live.log.count("following the stream") == 2 and len(kinds()) >= 10, "resuming")
    assert kinds() == ["sample"] * 10
    live.popen.send_signal(signal.SIGSTOP)
    server.kill()
    server.start()
    drive(server, vehicles=2)
    expected = sum(len(server.rows("export", name, "--signal", "speed", "--measured"))
                   for name in ("sim-1", "sim-2"))
    server.kill()
    server.start()
    live.popen.send_signal(signal.SIGCONT)
    wait_for(lambda: len({item.get("id") for item in items()
                          if item.get("quality") == "measured"}) == expected, "all across crashes")
    assert expected > 10 and "gap" not in kinds()
    server.stop()
    shutil.rmtree(server.data / "feed")
    server.start()
    wait_for(lambda: "gap" in kinds(), "a gap notice")


def test_a_subscriber_that_does_not_read_holds_up_nothing(make_server):
    server = make_server(config="[stream]\nfeed_size = 200kB\n", build=RELEASE).start()
    with server.open("GET", "/api/v1/stream") as stuck:
        drive(server, duration="3h")  # some 50 MB of events, far more than sockets hold
        counts = server.rows("export", "sim-1", "--signal", "speed", "--bucket", "1d")
        assert sum(int(row["count"]) for row in counts) == 3 * 3600
        assert any(line.startswith(b'data: {"kind":"gap"') for line in stuck)
    assert server.metrics()["caravan_stream_cursors_expired_total"] >= 1


def test_a_sample_dated_years_ahead_does_not_become_the_latest(server, tmp_path):
    now, log, dbc = int(time.time()), tmp_path / "drive.log", tmp_path / "drive.dbc"
    dbc.write_text('BO_ 256 Gps: 1 ECU\n SG_ Lat : 0|8@1+ (1,0) [0|90] "" Gateway\n')
    for when, raw in (now + 10**8, 50), (now - 60, 51):
        log.write_text(f"({when}.000000) can0 100#{raw:02X}\n")
        server.agent(server.enroll("van"), "--dbc", dbc, "--replay", log, "--lossless").finish()
    assert [each["value"] for each in server.api("GET", "/vehicles/van/latest")["samples"]] == [51]
    assert [row["value"] for row in server.rows("export", "van")] == ["51", "50"]
    items = tail(server, 2, "--signal", "*", "--cursor", "oldest")
    assert [(item["value"], "future" in item, "late" in item) for item in items] == [
        (50, True, False), (51, False, False)]
