"""`caravan import` of CSV files."""
import itertools
import json

import pytest

from paths import DATA, needs_data

T = 1_677_679_500  # 2023-03-01 14:05:00 UTC
CLEAN = [(0, "lat", 52.512), (0, "rpm", 1250), (0, "speed", 36), (5, "lat", -0.5), (5, "rpm", 987)]


@pytest.fixture
def load(server, tmp_path):
    """Imports text for a new vehicle. Gives what history then has, and what the command said."""
    numbers = itertools.count()

    def load(text, *options, status=0):
        name = f"v{next(numbers)}"
        path = tmp_path / "drive.csv"
        path.write_bytes(text.encode())
        server.api("POST", "/vehicles", {"vehicles": [{"name": name}]})
        said = server.caravan("import", name, path, *options, status=status,
                              env=server.env | {"TZ": "UTC"}).stderr
        return stored(server, name), said
    return load


def stored(server, name):
    lines = server.request("GET", f"/api/v1/vehicles/{name}/samples?measured&format=csv").body
    rows = [line.split(",") for line in lines.decode().splitlines()[1:]]
    return sorted((round(float(row[0]) - T, 6), row[1], float(row[2])) for row in rows)


def test_a_file_as_people_save_it_gives_what_a_clean_one_does(load):
    for text, *options in [
            [f"time,lat,rpm,speed\n{T},52.512,1250,36\n{T + 5},-0.5,987,\n"],
            ["\ufeffTrip time report\r\n\r\nZeit;Latitude;Engine RPM;Speed (km/h);Note\r\n"
             "01.03.2023 15:05:00;52,512;1.250;36,0;left\r\n;;;;\r\n"
             "01.03.2023 15:05:05;−0,5;987;-;\r\nTotal;;;36\r\n", "--zone", "Europe/Berlin"],
            ['Date,Time,LAT,rpm,speed\n,,deg,1/min,m/s\n3/1/23,2:05:05 PM,(0.5),987,n/a\n'
             '3/1/23,2:05 PM,52.512,"1,250",10\n', "--dates", "month-first"],
            ["GPS Time\tDevice Time\tgps_lat\tENGINE_RPM\tSPEED\n"
             "-\t01-Mar-2023 22:05:00.000\t52.512\t1250RPM\t36km/h\n"
             "Wed Mar 01 22:05:05 GMT+08:00 2023\t01-Mar-2023 22:05:05.000\t0.5-\t987RPM\tNaN\n"],
            [f"52.512  1250 {T}000 10\n-0.5   987 {T + 5}000 -\n", "--columns", "lat,rpm,time,v",
             "--map", "v=speed:m/s"],
            ["t_ms,a,rpm,speed_kmh,x\n2000,52.512,1.25E+3,36,1\n7000,-.5,987,,1\n", "--start", T,
             "--map", "A=lat", "--map", "x=-"],
            ["date,lat,rpm,speed\n44986.586805556,52.512,1250,36\n44986.586863426,-0.5,987\n"]]:
        assert load(text, *options)[0] == CLEAN, text
    days = "time,a\n44986.5868055556,1\n44988.5868634259,2\n"
    seconds = "time,a\n44986.586815,1\n44988.586815,2\n"
    assert load(days)[0] == [(0, "a", 1), (2 * 86400 + 5, "a", 2)]
    assert load(seconds, "--start", T)[0] == [(0, "a", 1), (2, "a", 2)]


def test_what_would_be_a_guess_is_refused_with_its_line_and_the_remedy(load):
    for text, cause, *options in [
            ("time,a\n01/02/2023 10:00,1\n", "--dates day-first"),
            (f"time;a\n{T};1\n{T + 1};1.250\n", 'drive.csv:3: "1.250" under "a"'),
            ("time;a\n1,67768E+12;1\n", "drive.csv:2: a spreadsheet has rounded"),
            (f"time,a\n{T},1\n{T + 1},1,5\n", "drive.csv:3: 3 cells under a header of 2"),
            ("time,a\n2023-03-01 10:00,1\n2023-02-30 10:00,1\n", 'drive.csv:3: under "time"'),
            ("a,b\n1,2\n", "--map COLUMN=time"),
            (f"{T},1\n", "--columns"),
            (f"time,speed\n{T},1\n", 'the nearest is "speed"', "--map", "sped=speed"),
            (f"time,vehicle,a\n{T},x,1\n{T},y,2\n", "holds 2 vehicles")]:
        rows, said = load(text, *options, status=1)
        assert (rows, cause in said) == ([], True), said
    rows, said = load(f"time,a,b\n{T},1,1\n{T + 1},1,5,5\n{T + 2},oops,3\n{T + 3},4,\n",
                      "--skip-bad-rows")
    assert rows == [(0, "a", 1), (0, "b", 1), (2, "b", 3), (3, "a", 4)]
    assert "drive.csv:3: the row is left out" in said and 'drive.csv:4: "oops"' in said
    rows, said = load("time,a\n01/03/2023 23:55,1\n02/03/2023 00:00,2\n")
    assert rows == [(35400, "a", 1), (35700, "a", 2)] and "read day first" in said


def test_a_file_of_many_vehicles_and_one_of_rides(server, tmp_path):
    path = tmp_path / "fleet.csv"
    path.write_text(f"vehicle_id,time,coolant (°F),fuel_level (L)\n7,{T},212,40\n8,{T},50,\n")
    assert "--enroll" in server.caravan("import", "bus-{}", path, status=1).stderr
    for _ in range(2):
        server.caravan("import", "bus-{}", path, "--enroll")
    assert stored(server, "bus-7") == [(0, "coolant", 100), (0, "fuel_level (L)", 40)]
    assert stored(server, "bus-8") == [(0, "coolant", 10)]
    path.write_text(f"id;pickup_time;dropoff_time;pickup_lat;pickup_lon;fare\n"
                    f"r1;{T};{T + 60};52,5;13,4;12,50 €\n")
    server.caravan("import", "bus-7", path)
    events = {row["type"]: (float(row["time"]) - T, row["details"])
              for row in server.rows("events", "bus-7")}
    assert events == {"pickup": (0, "lat=52.5 lon=13.4 order=r1"), "dropoff": (60, "order=r1"),
                      "fare": (60, "amount=12.5 order=r1")}


def test_rides_are_sent_in_order_of_time(server, load):
    load("order,pickup_time,dropoff_time\n" + "".join(
        f"r{start},{T + start},{T + start + 70}\n" for start in (120, 0, 60)))
    server.rows("events", "v0")
    with server.open("GET", "/api/v1/stream?cursor=oldest&kind=event") as stream:
        items = (json.loads(line[5:]) for line in stream if line.startswith(b"data:"))
        times = (item["time"] - T for item in items if item.get("type") in ("pickup", "dropoff"))
        assert list(itertools.islice(times, 6)) == [0, 60, 70, 120, 130, 190]


@needs_data
def test_real_exports_keep_their_times_and_units(load):
    def head(name, count):
        return "".join((DATA / name).read_text().splitlines(keepends=True)[:count])

    rows, _ = load(head("drives/torque/trackLog.csv", 300))
    assert (1645569565.375 - T, "gnss_speed", pytest.approx(12.765625953674316 * 3.6)) in rows
    rows, _ = load(head("fuel/site_vehicle_5min.csv", 1500), "--map", "Fuel=fuel_level")
    assert (1578354900 - T, "fuel_level", 89.44) in rows  # on the sixth of January
    rows, _ = load(head("fleet/sf-cabs/new_abboip.txt", 1))
    assert [row[1:] for row in rows] == [("lat", 37.75153), ("lon", -122.39447), ("occupied", 0)]
    ruined = head("drives/cephasax/19drivers.csv", 20)
    assert "rounded the time" in load(ruined, status=1)[1]
    rows, said = load(ruined, "--map", "ENGINE_RUNTIME=time", "--start", T)
    assert {(0, "fuel_level", 74.5), (0, "MAF", 24.77), (6, "speed", 60)} <= set(rows)
    assert '"LATITUDE" is left out' in said


def test_a_folder_gives_each_file_a_vehicle_or_warns_that_they_mix(server, tmp_path):
    folder = tmp_path / "traces"
    folder.mkdir()
    for name, speed in ("ann", 10), ("bo", 20):
        (folder / f"{name}.csv").write_text(f"time,speed\n{T},{speed}\n{T + 5},{speed}\n")
    assert "warning" not in server.caravan("import", "cab-{}", folder, "--enroll").stderr
    assert stored(server, "cab-bo") == [(0, "speed", 20), (5, "speed", 20)]
    assert "covers the same time" in server.caravan("import", "both", folder, "--enroll").stderr


def test_a_file_that_no_application_can_read_says_so(load):
    assert "no column is a well-known signal" in load(f"time,Fuel\n{T},50\n")[1]
    assert "well-known" not in load(f"time,Fuel\n{T},50\n", "--map", "Fuel=fuel_level")[1]
