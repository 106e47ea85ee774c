"""Runs `caravan decode`, and reads what it prints."""
import csv
import io
from collections import defaultdict

from harness import clean_environment, run


def decode(*arguments, zone="UTC", **options):
    return run("caravan", "decode", *arguments, env=clean_environment(TZ=zone), **options)


def rows_of(text):
    """Without the header."""
    return [tuple(row) for row in csv.reader(io.StringIO(text))][1:]


def series_of(text):
    """{signal: [(time, value), ...]}"""
    series = defaultdict(list)
    for line in text.splitlines()[1:]:
        time, signal, value = line.split(",")
        series[signal].append((time, float(value)))
    return dict(series)


def write(folder, name, content):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path
