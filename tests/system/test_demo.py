"""What `make demo` runs once the programs are built."""
import csv
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness import Process, clean_environment, run, wait_for
from paths import RELEASE, ROOT

VANS = {"van-1", "van-2", "van-3"}


def group_is_gone(demo):
    try:
        os.killpg(demo.popen.pid, 0)
    except ProcessLookupError:
        return True
    return False


@pytest.fixture
def start_demo(tmp_path):
    started = []

    def start(seconds):
        settings = clean_environment(PYTHONPATH=str(ROOT / "tools/bench"), DEMO_SECONDS=seconds,
                                     DEMO_DAYS="0")
        started.append(Process([sys.executable, ROOT / "tools/demo/demo.py"], tmp_path / "demo",
                               env=settings, start_new_session=True))
        return started[-1]

    yield start
    for demo in started:
        if not group_is_gone(demo):
            os.killpg(demo.popen.pid, signal.SIGKILL)


def vans_shown(demo):
    """Those with a row that has a position in the simulated city."""
    return set(re.findall(r"^(van-\d) .* 3[89]\.\d{5} +-9[78]\.\d{5} ", demo.output, re.M))


def settings_file(demo):
    return Path(re.search(r"^  \. '?(.*?)'?$", demo.output, re.M)[1])


def assert_cleaned_up(demo):
    assert group_is_gone(demo)
    assert not settings_file(demo).parent.exists()
    assert demo.log == ""


def test_it_shows_every_van_and_ends_by_itself(start_demo):
    demo = start_demo("5").finish()
    assert vans_shown(demo) == VANS
    assert int(re.search(r"has stored (\d+) samples", demo.output)[1]) >= 3 * 20 * 4
    assert_cleaned_up(demo)


def alerts_behind_its_link(demo):
    url, token = re.search(r"(http://\S+)/#token=(\S+)", demo.output).groups()
    settings = clean_environment(CARAVAN_URL=url, CARAVAN_TOKEN=token)
    return {(name, row["type"]) for name in [*VANS, "courier-1"] for row in csv.DictReader(
        run("caravan", "events", name, build=RELEASE, env=settings).stdout.splitlines())}


def test_its_story_and_advice_come_true_and_ctrl_c_leaves_nothing_behind(start_demo):
    demo = start_demo("600")
    wait_for(lambda: vans_shown(demo) == VANS, "every van's row")
    story = {("van-1", "fence_exit"), ("van-2", "fence_exit"), ("van-3", "harsh_braking"),
             ("courier-1", "fuel_drop")}
    wait_for(lambda: story <= alerts_behind_its_link(demo), "the story", 120, max_pause_s=3)
    for command in re.findall(r"^  (caravan (?:vehicles|export).*?)  ", demo.output, re.M):
        done = subprocess.run(["sh", "-c", f'. "$0" && {command}', settings_file(demo)], text=True,
                              env=clean_environment(), capture_output=True, check=True)
        assert done.stdout.count("\n") > len(VANS)
    os.killpg(demo.popen.pid, signal.SIGINT)
    assert_cleaned_up(demo.finish())


def test_a_duration_that_is_no_number_is_refused(start_demo):
    assert "DEMO_SECONDS: expected 1 to" in start_demo("soon").finish(status=2).log
