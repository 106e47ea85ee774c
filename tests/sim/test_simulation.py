"""The quick set of the deterministic simulation, and that each of its checks can fail."""
import re
import shlex
import subprocess

import pytest

from paths import SANITIZED

PROGRAM = SANITIZED / "tests/sim/simulate"


def simulate(*arguments):
    return subprocess.run([PROGRAM, *map(str, arguments)], text=True, timeout=280,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def digest(done):
    return re.search(r"digest (\w+)", done.stdout)[1]


def test_the_quick_set_loses_nothing_and_every_fault_strikes_on_each_side():
    done = simulate("--seeds", 30)
    assert done.returncode == 0, done.stdout
    rows = re.findall(r"^  (\S.*?) {2,}([-\d ]+)$", done.stdout, re.MULTILINE)
    assert len(rows) > 30
    idle = {name for name, counts in rows if "0" in counts.split()}
    assert idle <= {"samples kept behind a lost record"}, done.stdout


def test_a_seed_gives_the_same_run_again_and_the_next_seed_another():
    first, again = (simulate("--from", 7, "--seeds", 1, *more) for more in ([], ["--trace"]))
    assert first.returncode == 0
    assert again.stdout.endswith(first.stdout) and len(again.stdout) > 2 * len(first.stdout)
    assert digest(first) != digest(simulate("--from", 8, "--seeds", 1))


@pytest.mark.parametrize("sabotage, check", [("reply-before-sync", "durable"),
                                             ("no-deduplication", "once"),
                                             ("no-spool-sync", "accounted|reported"),
                                             ("no-late-path", "results")])
def test_sabotage_is_caught_and_the_printed_command_replays_it(sabotage, check):
    done = simulate("--seeds", 100, "--sabotage", sabotage)
    failure = re.search(rf"^seed \d+ failed: \[({check})\].*\n  replay: (.*)", done.stdout,
                        re.MULTILINE)
    assert done.returncode == 1 and failure, done.stdout
    assert failure[0] in simulate(*shlex.split(failure[2])[1:]).stdout
