"""Drives to replay or import, and the check that a server has exactly what they hold."""
from collections import Counter

from paths import ROOT

SAMPLE_LOG = ROOT / "examples/drive.log"
SAMPLE_DBC = ROOT / "examples/drive.dbc"


def decoded(server, *arguments):
    """The rows of `caravan decode`, counted."""
    rows = Counter(server.caravan("decode", *arguments).stdout.splitlines()[1:])
    assert rows
    return rows


def exported(server, name):
    """The measured rows in the same form, checked to be in order of time."""
    lines = server.caravan("export", name, "--measured").stdout.splitlines()[1:]
    times = [float(line.partition(",")[0]) for line in lines]
    assert times == sorted(times)
    return Counter(line.rpartition(",")[0] for line in lines)


def assert_same(got, expected):
    """Says what differs, without pytest's slow comparison of all the rest."""
    missing, extra = expected - got, got - expected
    assert (missing.total(), extra.total()) == (0, 0), \
        f"missing {list(missing)[:5]}, extra {list(extra)[:5]}"


def count(server, name):
    """One of ingest's counters."""
    return server.metrics()[f"caravan_ingest_{name}_total"]


def part_of_log(path, first_s, last_s):
    """Writes the sample drive's frames from and up to so many seconds into it."""
    lines = SAMPLE_LOG.read_text().splitlines(keepends=True)
    times = [float(line[1:line.index(")")]) for line in lines]
    path.write_text("".join(line for line, time in zip(lines, times)
                            if first_s <= time - times[0] < last_s))
    return path
