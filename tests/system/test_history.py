"""History as users read it, and its upkeep."""
import json
import shutil
import sqlite3
import struct
from contextlib import closing
from xml.etree import ElementTree

from harness import wait_for

T0 = 1700000040  # a whole minute
DBC = """
BO_ 257 Gps: 8 ECU
 SG_ Lat : 0|32@1+ (0.0001,0) [0|90] "" Gateway
 SG_ Lon : 32|32@1+ (0.0001,0) [0|180] "" Gateway
BO_ 256 Engine: 2 ECU
 SG_ Speed : 0|16@1+ (0.1,0) [0|6000] "km/h" Gateway
"""
WELL_KNOWN = """
[signal *.*]
rate = off
[signal lat]
from = Gps.Lat
[signal lon]
from = Gps.Lon
[signal speed]
from = Engine.Speed
filter = off
"""
VIN_FRAMES = ["7E8#1014490201314731", "7E8#214A433534343452", "7E8#2237323532333637"]
TRIP = f"""time,lat,lon,speed
{T0},52.5,13.4,10
{T0 + 1},52.5001,13.4001,
{T0 + 2},52.5002,13.4002,30.5
{T0 + 900},52.51,13.41,0.1
"""


def load_trip(server, name):
    frames = []
    for time, lat, lon, speed in (row.split(",") for row in TRIP.splitlines()[1:]):
        position = struct.pack("<II", round(float(lat) * 1e4), round(float(lon) * 1e4))
        frames.append((int(time) - T0, f"101#{position.hex()}"))
        if speed:
            tenths = struct.pack("<H", round(float(speed) * 10))
            frames.append((int(time) - T0, f"100#{tenths.hex()}"))
    replay(server, name, [], extra=WELL_KNOWN, more=frames)[1].finish()


def replay(server, name, seconds, *arguments, extra="", more=()):
    """A frame each second, whose speed is the second. Gives the log's text and the agent."""
    frames = [(second, f"100#{(second * 10).to_bytes(2, 'little').hex().upper()}")
              for second in seconds] + list(more)
    log = "".join(f"({T0 + second:.6f}) can0 {frame}\n" for second, frame in frames)
    (server.folder / "drive.log").write_text(log)
    (server.folder / "drive.dbc").write_text(DBC)
    return log, server.agent(server.enroll(name, extra=extra), "--dbc", server.folder / "drive.dbc",
                             "--replay", server.folder / "drive.log", *arguments)


def export(server, *arguments, **options):
    return server.caravan("export", *arguments, **options).stdout


def archived(server):
    return server.metrics()["caravan_stream_samples_archived_total"]


def test_every_format_reads_the_same_hot_and_cold(make_server):
    server = make_server().start()
    load_trip(server, "a&b")
    formats = [(), ("--bucket", "1min", "--signal", "sp*"), ("--format", "jsonl", "--time", "iso"),
               ("--format", "wide"), ("--format", "gpx"), ("--format", "geojson")]
    hot = [export(server, "a&b", *each) for each in formats]
    rows, buckets, lines, wide, gpx, geojson = hot

    assert rows.splitlines()[:4] == [
        "time,signal,value,quality", f"{T0}.000000,lat,52.5,measured",
        f"{T0}.000000,lon,13.4,measured", f"{T0}.000000,speed,10,measured"]
    assert buckets.splitlines() == [
        "time,signal,min,mean,max,count", f"{T0}.000000,speed,10,20.25,30.5,2",
        f"{T0 + 900}.000000,speed,0.1,0.1,0.1,1"]
    assert json.loads(lines.splitlines()[2]) == {
        "time": "2023-11-14T22:14:00.000000Z", "signal": "speed", "unit": "km/h", "value": 10,
        "quality": "measured"}
    assert wide.replace(".000000", "") == TRIP
    track = ElementTree.fromstring(gpx)[0]
    assert track[0].text == "a&b"
    assert [[float(point.get("lat")) for point in part] for part in track[1:]] == [
        [52.5, 52.5001, 52.5002], [52.51]]
    assert [feature["geometry"] for feature in json.loads(geojson)["features"]] == [
        {"type": "LineString",
         "coordinates": [[13.4, 52.5], [13.4001, 52.5001], [13.4002, 52.5002]]},
        {"type": "Point", "coordinates": [13.41, 52.51]}]

    assert archived(server) == 0
    server.stop()
    server.config_path.write_text("[history]\ncompact_after = 1ms\n")
    server.start()
    wait_for(lambda: archived(server) == 11, "compaction")
    assert [export(server, "a&b", *each) for each in formats] == hot

    in_tokyo = server.env | {"TZ": "JST-9"}
    assert export(server, "a&b", "--signal", "lat", "--from", "2023-11-15T07:14:01", "--to", T0 + 2,
                  env=in_tokyo).splitlines()[1:] == [f"{T0 + 1}.000000,lat,52.5001,measured"]
    assert "no samples that match" in server.caravan("export", "a&b", "--signal", "x").stderr
    for wrong in (("--from", "soon"), ("--from", 2, "--to", 1), ("--format", "xls"),
                  ("--bucket", "0s"), ("--bucket", "1s", "--format", "gpx")):
        assert wrong[0] in server.caravan("export", "a&b", *wrong, status=2).stderr
    assert "nobody" in server.caravan("export", "nobody", status=1).stderr


def test_a_replay_gives_filled_samples_events_and_its_frames(server):
    vin = [(7 + i / 100, frame) for i, frame in enumerate(VIN_FRAMES)]
    log, agent = replay(server, "van", [0, 1, 2, 5, 6], "--obd", more=vin,
                        extra="[signal *]\nrate = 1Hz\n[capture]\nmode = continuous")
    agent.finish()
    rows = server.rows("export", "van", "--signal", "Engine.Speed")
    assert [(row["value"], row["quality"]) for row in rows] == [
        (str(second), "filled" if second in (3, 4) else "measured") for second in range(7)]
    assert len(server.rows("export", "van", "--signal", "Engine.Speed", "--measured")) == 5
    assert export(server, "van", "--format", "candump") == log
    part = export(server, "van", "--format", "candump", "--from", T0 + 1, "--to", T0 + 5)
    assert part.splitlines() == log.splitlines()[1:3]

    [event] = server.rows("events", "van", "--type", "vin")
    assert event["time"] == f"{T0 + 7}.020000" and "vin=1G1JC5444R7252367" in event["details"]
    as_json = server.caravan("events", "van", "--type", "v*", "--format", "json")
    [listed] = json.loads(as_json.stdout)
    assert listed["fields"]["vin"] == "1G1JC5444R7252367" and listed["id"] == event["id"]
    assert "vin=1G1" in server.caravan("events", "van", "--format", "table").stdout
    assert server.rows("events", "van", "--type", "vin", "--from", T0 + 8) == []


def test_erasure_leaves_no_copy_in_any_file(server):
    def files_with_vin():
        return [path.name for path in server.data.rglob("*")
                if path.is_file() and b"1G1JC5444R7" in path.read_bytes()]

    load_trip(server, "other")
    vin = [(3 + i / 100, frame) for i, frame in enumerate(VIN_FRAMES)]
    replay(server, "van", range(3), "--obd", more=vin)[1].finish()
    assert server.rows("events", "van", "--type", "vin") and files_with_vin()
    assert "--yes" in server.caravan("erase", "van", status=2).stderr
    server.caravan("erase", "van", "--yes")
    assert files_with_vin() == []
    server.stop()
    assert files_with_vin() == []
    server.start()
    assert server.rows("export", "van") == server.rows("events", "van") == []
    assert server.api("GET", "/vehicles/van/latest") == {"samples": []}
    assert len(server.rows("export", "other")) == 11


def test_retention_deletes_samples_and_the_journal_is_trimmed(make_server):
    server = make_server(config="[stream]\ncheckpoint = 100ms\n[history]\nkeep_samples = 1s\n")
    server.start()
    load_trip(server, "van")
    wait_for(lambda: server.metrics()["caravan_stream_rows_expired_total"] > 0, "retention")
    assert server.rows("export", "van") == []
    with closing(sqlite3.connect(server.data / "journal.db")) as journal:
        wait_for(lambda: not journal.execute("SELECT 1 FROM groups").fetchall(), "trimming")


def test_a_nearly_full_server_stores_nothing_but_answers_and_erases(server):
    load_trip(server, "old")
    server.stop()
    whole_disk = shutil.disk_usage(server.data).total
    server.config_path.write_text(f"[history]\ndisk_reserve = {whole_disk + 1}")
    server.start()
    _, agent = replay(server, "van", range(5), "--lossless")
    wait_for(lambda: server.api("GET", "/vehicles/van")["link"]["connected"], "the agent")
    assert "nearly full" in server.log
    assert len(server.rows("export", "old")) == 11
    server.caravan("erase", "old", "--yes")
    assert server.rows("export", "old") == server.rows("export", "van") == []
    assert agent.running
    server.stop()
    server.config_path.write_text("")
    server.start()
    agent.finish()
    assert len(server.rows("export", "van")) == 5


def test_a_stalled_export_blocks_no_checkpoint(make_server):
    server = make_server(config="[history]\ncompact_after = 1ms\n").start()
    server.caravan("sim", "--vehicles", 1, "--duration", "2h", "--speed", "max")
    with server.open("GET", "/api/v1/vehicles/sim-1/samples?format=jsonl&measured=true") as stalled:
        assert stalled.readline()
        load_trip(server, "van")
        assert server.rows("export", "van")
        with closing(sqlite3.connect(server.data / "history.db", timeout=1)) as history:
            wait_for(lambda: history.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] == 0,
                     "a checkpoint that no reader blocks")
        assert 1 + stalled.read().count(b"\n") == 2 * 3600 * 20
