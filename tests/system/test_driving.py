"""Fuel and driving events, scores and verdicts, through the real programs."""
import csv

import pytest

from harness import Server, run, wait_for
from paths import DATA, ROOT, needs_data

START = 1_750_000_500


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("driving")).start()
    yield server
    server.close()


def load(server, name, header, rows, *enrolment):
    path = server.folder / f"{name}.csv"
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header.split(), *rows])
    if name not in [row["name"] for row in server.rows("vehicles", "--format", "csv")]:
        server.enroll(name, *enrolment)
    server.caravan("import", name, path)


def load_hard_stops(server, name, count, *enrolment):
    """Each minute it gathers speed gently, and sheds it at 5 m/s²."""
    minute = [min(4 * second, 72) for second in range(50)] + [54, 36, 18] + [0] * 7
    load(server, name, "time speed",
         [(START + at, speed) for at, speed in enumerate(minute * count)], *enrolment)


@pytest.mark.parametrize("detect, source", [("auto", "accelerometer"), ("off", "speed")])
def test_a_hard_stop_is_told_once_by_the_vehicle_or_else_the_server(shared, tmp_path, detect,
                                                                    source):
    log, name = tmp_path / "drive.log", f"van-{detect}"
    run("caravan", "sim", "--log", log, "--duration", "70s", "--stage", "1:hard-stop@10s")
    config = shared.enroll(name, extra=f"[driving]\ndetect = {detect}")
    shared.agent(ROOT / "examples/drive.conf", "--config", config, "--replay", log,
                 "--speed", "max").finish()
    for _ in range(2):
        [event] = shared.rows("driving", name, "--format", "csv")
        assert (event["type"], event["source"]) == ("harsh_braking", source)
        assert float(event["speed_kmh"]) > 15 and event["lat"]
        [cost] = shared.rows("scores", name, "--explain", "--format", "csv")
        assert (cost["type"], cost["count"]) == ("harsh_braking", "1")
        shared.caravan("recompute", name)


def test_late_data_turns_a_theft_into_fuel_that_was_burnt(shared):
    def stretch(first_s, last_s):
        level = [60 - 20 * min(max(at - 600, 0) / 7200, 1) for at in range(last_s)]
        return [(START + at, 0 if 500 < at < 620 or 7780 < at < 7900 else 50, level[at])
                for at in range(first_s, last_s, 10)]

    load(shared, "tanker", "time speed fuel_level", stretch(0, 600) + stretch(7800, 8400))
    [theft] = shared.rows("fuel", "tanker", "--format", "csv")
    assert (theft["type"], round(float(theft["amount_pct"]))) == ("fuel_drop", 20)
    load(shared, "tanker", "time speed fuel_level", stretch(600, 7800))
    assert shared.rows("fuel", "tanker", "--format", "csv") == []


def test_scores_are_explained_by_their_events(shared):
    load_hard_stops(shared, "rough", 5)
    [score] = shared.api("GET", "/scores?by=vehicle&vehicle=rough")["scores"]
    [factor] = score["factors"]
    assert factor["count"] == len(shared.rows("events", "rough", "--type", factor["type"])) == 5
    assert (score["safety"], factor["safety_cost"]) == (33.3, 66.7)


def test_verdicts_teach_which_events_matter_and_outlast_a_restart(shared):
    for name, verdict in [("watched", "confirmed"), ("trusted", "dismissed")]:
        load_hard_stops(shared, name, 7)
        for event in shared.api("GET", f"/events?vehicle={name}")["events"][1:]:
            shared.api("POST", f"/vehicles/{name}/events/{event['id']}/verdict",
                       {"verdict": verdict})
    shared.stop()
    shared.start()
    [watched], [trusted] = (shared.rows("review", name, "--verdict", "none", "--format", "csv")
                            for name in ("watched", "trusted"))
    assert float(watched["relevance"]) > 0.5 > float(trusted["relevance"])
    shared.caravan("review", "watched", watched["id"], "confirm")
    alerts = shared.api("GET", "/learning")["alerts"]
    assert (alerts["verdicts"], alerts["confirmed"]) == (13, 7)

    path = f"/api/v1/vehicles/trusted/events/{trusted['id']}/verdict"
    assert shared.request("POST", path, {"verdict": "maybe"}).status == 400
    assert shared.request("POST", path.replace(trusted["id"], "0" * 16),
                          {"verdict": "none"}).status == 404


def test_the_fleets_events_come_in_pages_and_keep_to_a_tokens_group(shared):
    load_hard_stops(shared, "inside", 5, "--group", "north")
    load_hard_stops(shared, "outside", 2)
    assert len(shared.rows("events", "inside") + shared.rows("events", "outside")) == 7
    token = shared.caravan("token", "create", "north", "--role", "read",
                           "--group", "north").stdout.strip()
    events, query = [], "limit=2"
    while query:
        page = shared.api("GET", f"/events?{query}", token=token)
        events += page["events"]
        query = page["next"] and f"limit=2&after={page['next']}"
    assert [event["vehicle"] for event in events] == ["inside"] * 5
    assert [event["time"] for event in events] == sorted({each["time"] for each in events})[::-1]
    scores = shared.api("GET", "/scores?by=vehicle", token=token)["scores"]
    assert [score["vehicle"] for score in scores] == ["inside"]
    assert shared.request("POST", f"/api/v1/vehicles/inside/events/{events[0]['id']}/verdict",
                          {"verdict": "confirmed"}, token=token).status == 403
    assert shared.request("GET", "/api/v1/events?after=x").status == 400


def test_a_rise_in_consumption_becomes_an_event(shared):
    load(shared, "thirsty", "time speed fuel_rate",
         [(START + 7200 * trip + 120 * step, 60, 6.5 if trip >= 25 else 5)
          for trip in range(32) for step in range(13)])
    [event] = wait_for(lambda: shared.api(
        "GET", "/events?vehicle=thirsty&type=consumption_drift")["events"], "the alarm")
    assert float(event["fields"]["change_pct"]) == pytest.approx(30, abs=2)


@needs_data
def test_the_site_vehicle_has_four_refuels_and_its_dropout_is_no_theft(shared):
    shared.enroll("site")
    shared.caravan("import", "site", DATA / "fuel/site_vehicle_5min.csv", "--zone", "UTC",
                   "--map", "Fuel=fuel_level")
    events = shared.rows("fuel", "site", "--format", "csv")[::-1]
    assert [event["type"] for event in events] == ["refuel"] * 4
    assert [float(event["amount_pct"]) for event in events] == pytest.approx([47, 75, 60, 61],
                                                                             abs=5)
