"""Vehicles, people and tokens, and answers about them."""
from harness import wait_for

from .trial import names, refuse_if, trial

TIME = 1_700_000_000
DAY_S = 86400


@trial("The name of a vehicle, group, driver, token, query or sink", "48")
def _(rig, n):
    name = "v" * n
    posts = [
        ("vehicles", {"vehicles": [{"name": "a", "groups": [name]}]}), ("drivers", {"name": name}),
        ("tokens", {"name": name}), ("queries", {"name": name, "expression": "speed > 1"}),
        ("sinks", {"name": name, "url": f"file://{rig.folder}/out", "paused": True})]
    assert len({rig.server.request("POST", f"/api/v1/{route}", body).status // 100
                for route, body in posts}) == 1
    rig.enrol(name)


@trial("A plate, VIN or model, or a driver's contact or note", "limit of 100 bytes")
def _(rig, n):
    driver = rig.server.request("POST", "/api/v1/drivers", {"name": "Ann", "note": "n" * n})
    assert (driver.status == 400) == (n > 100)
    rig.enrol("van", plate="p" * n)


@trial("Groups of a vehicle or token", "limit of 16")
def _(rig, n):
    rig.enrol("van", groups=names(n))
    rig.post("/tokens", {"name": "t", "groups": names(n)})


@trial("Vehicles in an enrolment", "1 to 50000", slow=True)
def _(rig, n):
    rig.enrol(*names(n))


@trial("Vehicles", "a fleet has at most")
def _(rig, n):
    """Vehicles are counted by their ids, so one stands for all the earlier ones."""
    rig.fill_register(1, "INSERT OR IGNORE INTO vehicles(id, name, enrolled_us)"
                         f" SELECT {n - 1}, 'last', 0")
    rig.enrol(f"v{n}")


@trial("Tokens", "at most 200000 tokens", slow=True)
def _(rig, n):
    rig.grow(n - 2, lambda first, end: first or rig.fill_register(
        end, "INSERT INTO tokens SELECT i, i, 3, randomblob(16), 0, 0, 0, ''"), at_once=n)
    rig.post("/tokens", {"name": f"t{n}"})
    assert len(rig.get("/tokens")["tokens"]) == n


@trial("Drivers", "which is the limit", slow=True)
def _(rig, n):
    rig.fill_register(min(n, 500_000) - 1, "INSERT OR IGNORE INTO drivers(id, name) SELECT i, i")
    rig.post("/drivers", {"name": f"d{n}"})


@trial("Assignments in a request or an answer", "1 to 100000", slow=True)
def _(rig, n):
    rig.van()
    rig.post("/assignments", {"assignments": [
        {"driver": "Ann", "vehicle": "van", "from": at, "to": at + 30}
        for at in range(TIME, TIME + 60 * n, 60)]})
    assert len(rig.get("/assignments")["assignments"]) == n


@trial("Values of settings", "set them by group", slow=True)
def _(rig, n):
    rig.grow(n - 1, lambda first, end: first or rig.fill_register(
        end, "INSERT INTO settings SELECT 'tank_l', 0, i, 0, 50"), at_once=n)
    rig.enrol(f"v{n}")
    rig.caravan("setting", "set", "tank_l=60", "--vehicle", f"v{n}")


@trial("Signals of a vehicle that have a latest value", "16384 shown", slow=True)
def _(rig, n):
    rig.van()
    rig.grow(n, lambda first, end: rig.post("/vehicles/van/data", {
        "samples": [{"time": TIME} | dict.fromkeys(names(end)[first:], 1)]}), at_once=256)
    assert len(rig.server.rows("export", "van")) == n
    shown = rig.request("GET", "/vehicles/van/latest").body.count(b'"value"')
    refuse_if(shown < n, f"{shown} shown")


@trial("Rows of a report", "100000", slow=True)
def _(rig, n):
    """A vehicle has a row for each of 1,000 days on which it moved."""
    def drive(first, end):
        name = f"v{first}"
        rig.enrol(name)
        rig.post(f"/vehicles/{name}/data", {"samples": [
            {"time": TIME - day * DAY_S + step * 5, "speed": speed}
            for day in reversed(range(end - first)) for step, speed in enumerate((50, 50, 50, 0))]})

    rig.grow(n, drive, at_once=1000)
    wait_for(lambda: rig.server.caravan("report", status=None).returncode == 0,
             "the applications, which such a load defers", deadline_s=300, max_pause_s=2)
    assert rig.caravan("report", "--from", "2020-01-01", "--to", "2024-01-01").stdout.count(
        "\n") == n + 1


@trial("Rows of an answer on quality", "200000", slow=True)
def _(rig, n):
    """A hundred signals have a row for each minute."""
    rig.van()
    start = TIME - TIME % 3600
    rig.grow(n, lambda first, end: rig.post("/vehicles/van/data", {"samples": [
        {"time": start + row // 100 * 60, f"s{row % 100}": 1} for row in range(first, end)]}),
        at_once=10_000)
    assert rig.caravan("quality", "--by", "signal", "--step", "minute", "--fresh", "--from", start,
                       "--to", start + 2 * DAY_S).stdout.count("\n") == n + 1
