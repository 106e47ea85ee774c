"""Tries each row of docs/limits.md at its figure and just past it; see tests/support/limits."""
import os
import re

import pytest

from limits.trial import TRIALS, Refused, Rig
from paths import ROOT

BYTES = {"KiB": 1 << 10, "MiB": 1 << 20, "MB": 10**6}
TABLES = re.findall(r"^\| What \| Limit \| Past it \|\n.*\n((?:\|.*\n)+)",
                    (ROOT / "docs/limits.md").read_text(), re.M)
ROWS = [line.removeprefix("| ").split(" | ")[:2] for table in TABLES for line in table.splitlines()]
CHOSEN = [row for row, trial in TRIALS.items() if not trial.is_slow or os.getenv("ALL_LIMITS")]


def figure(text):
    number, unit = re.fullmatch(r"([\d,]+) ?(\w*)", text).groups()
    return int(number.replace(",", "")) * BYTES.get(unit, 1)


def test_the_manual_has_a_row_for_each_trial_and_no_other():
    assert sorted(row for row, _ in ROWS) == sorted(TRIALS)


@pytest.mark.parametrize("row", CHOSEN, ids=lambda row: re.sub(r"\W+", "_", row.lower()).strip("_"))
def test_a_limit_holds(row, tmp_path, make_server):
    trial, limit = TRIALS[row], figure(dict(ROWS)[row])
    rig = Rig(tmp_path, make_server, trial.is_slow)
    trial.attempt(rig, limit)
    with pytest.raises(Refused, match=re.escape(trial.refusal)):
        trial.attempt(rig, limit + 1)
    rig.check_server()
