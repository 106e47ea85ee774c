"""Forecasts, dispatch advice and prices."""
import csv
import io
import time
from datetime import datetime, timedelta

from harness import run
from paths import DATA, needs_data

SLOT_S, WEEK = 1800, 7 * 48
BUSY, QUIET = {"lat": 50.0, "lon": 8.0}, {"lat": 50.0, "lon": 8.04}


def backtest(path, horizon="1h", zone="UTC"):
    done = run("caravan", "forecast", "--backtest", path, "--horizon", horizon, "--zone", zone)
    return [{name: float(cell or "nan") for name, cell in row.items()}
            for row in csv.DictReader(io.StringIO(done.stdout))]


def write_counts(path, counts):
    start = datetime(2024, 1, 1)
    path.write_text("time,count\n" + "".join(
        f"{start + timedelta(seconds=slot * SLOT_S)},{count}\n"
        for slot, count in enumerate(counts)))
    return path


def test_a_backtest_never_looks_inside_its_horizon(tmp_path):
    counts = [100 + slot * slot % 48 + slot % 7 for slot in range(3 * WEEK)]
    plain = backtest(write_counts(tmp_path / "a.csv", counts))
    assert [row["actual"] for row in plain] == counts
    changed = backtest(write_counts(tmp_path / "b.csv", counts[:800] + [900] * 20))
    assert [a["predicted"] == b["predicted"] for a, b in zip(plain, changed)][:803] \
        == [True] * 802 + [False]


def test_a_backtest_reads_a_spreadsheets_days_and_a_change_of_clocks(tmp_path):
    plain = backtest(write_counts(tmp_path / "a.csv", range(100)))
    path = tmp_path / "b.csv"
    path.write_text("time,count\n" + "".join(f"{45292 + n / 48:.10f},{n}\n" for n in range(100)))
    assert backtest(path) == plain
    # As wall clocks run, with an hour on 10 March that New York did not have.
    rows = backtest(write_counts(path, [slot % 48 for slot in range(11 * WEEK)]),
                    zone="America/New_York")
    assert len(rows) == 11 * WEEK
    assert max(abs(row["actual"] - row["predicted"]) for row in rows[-WEEK + 48:]) < 1


def test_a_backtest_names_what_is_wrong_with_a_file(tmp_path):
    path = tmp_path / "counts.csv"
    good = write_counts(path, [5] * 20).read_text()
    for row, cause in [("2024-01-01 10:00:00,-3", "counts.csv:22: count: expected a count"),
                       ("2024-01-01 10:10:00,3", "counts.csv:22: this time falls between"),
                       ("2024-01-01 09:30:00,3", "counts.csv:22: line 21 has this time too")]:
        path.write_text(good + row)
        assert cause in run("caravan", "forecast", "--backtest", path, status=1).stderr
    assert "at most 7d" in run("caravan", "forecast", "--backtest", path, "--horizon", "8d",
                               status=2).stderr


@needs_data
def test_new_yorks_forecast_has_a_fraction_of_last_weeks_error():
    rows = backtest(DATA / "fleet/orders/nyc_demand_30min.csv")
    ours = sum(abs(row["actual"] - row["predicted"]) for row in rows[5 * WEEK:])
    last_weeks = sum(abs(row["actual"] - before["actual"])
                     for row, before in zip(rows[5 * WEEK:], rows[4 * WEEK:]))
    assert ours <= 0.42 * last_weeks


def test_following_the_advice_serves_more_orders_than_waiting():
    advised, waiting = (run("tests/rigs/dispatch_city", policy, 40, 7, 1).stdout.split()
                        for policy in ("advice", "wait"))
    assert advised[0] == waiting[0]
    assert int(advised[1]) > 1.03 * int(waiting[1])


def test_orders_become_forecasts_advice_and_prices(make_server, tmp_path):
    server = make_server(config="[pricing]\nchange_per_minute = 1000\nmaximum = 1.8").start()
    for name, at in [("busy", BUSY), ("quiet", QUIET)]:
        server.caravan("fence", "add", name, "--point", "{lat},{lon}".format(**at),
                       "--radius", "500m",
                       "--zone")
    assert [row["expected"] for row in server.rows("forecast")] == ["", ""]

    now = int(time.time())
    start = now - now % SLOT_S
    past = tmp_path / "orders.csv"
    past.write_text("time,zone,count\n" + "".join(
        f"{start - slot * SLOT_S},Busy,20\n" for slot in range(-1, WEEK)))
    for _ in range(2):
        server.caravan("forecast", "learn", past)
    server.api("POST", "/vehicles", {"vehicles": [{"name": "cab"}]})
    server.api("POST", "/vehicles/cab/data", {
        "samples": [{"time": now, "occupied": 0, "ignition": 1} | QUIET],
        "events": [{"time": start - 4 * SLOT_S + after, "type": kind, "order": "a"} | QUIET
                   for after, kind in enumerate(["order_accepted", "pickup", "dropoff"])]})

    assert [(row["zone"], round(float(row["expected"])), row["free"])
            for row in server.rows("forecast")] == [("busy", 20, "0"), ("quiet", 0, "1")]
    assert [(float(row["time"]), float(row["actual"]))
            for row in server.rows("forecast", "series", "quiet") if float(row["actual"] or 0)] \
        == [(start - 4 * SLOT_S, 1)]
    assert [(row["vehicle"], row["from"], row["to"], row["distance_km"])
            for row in server.rows("forecast", "advice")] == [("cab", "quiet", "busy", "2.9")]
    busy, quiet = server.rows("price")
    assert (float(busy["target"]), float(quiet["multiplier"])) == (1.8, 1)
    assert float(busy["multiplier"]) > 1
    assert "for 0 free vehicles" in busy["reasons"] and "over the maximum" in busy["reasons"]
    assert server.rows("price", "--point", "1,1")[0]["reasons"] == "the point is in no zone"

    for order, cause in [({"time": now}, "order 2: expected lat and lon"),
                         ({"time": now * 1000, "zone": "busy"}, "order 2: time: expected"),
                         ({"time": now, "zone": "busy", "count": -1}, "order 2: count")]:
        answer = server.request("POST", "/api/v1/demand/orders",
                                {"orders": [{"time": now - 9000} | BUSY, order]})
        assert answer.status == 400 and cause in answer.json["error"]

    server.kill()
    server.start()
    assert round(float(server.rows("forecast")[0]["expected"])) == 20
    assert f"removed: {20 * (WEEK + 1)}" in server.caravan("forecast", "forget").stderr
    assert float(server.rows("forecast")[0]["expected"]) == 0
    server.caravan("erase", "cab", "--yes")
    assert {row["actual"] for row in server.rows("forecast", "series")} == {""}
