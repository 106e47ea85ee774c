"""Runs the benchmarks, prints one table and writes build/bench.json.

Exits 1 where a benchmark breaks. A missed target shows in the table, and is no failure.
"""
import argparse
import dataclasses
import importlib
import json
import math
import os
import platform
import sys
import tempfile
import time
import traceback
from pathlib import Path

from report import BUILD, Result, Skip

FORMAT_VERSION = 1
HEADER = ["benchmark", "measured", "ours", "peer", "ratio", "target", "met"]


def number(value: float) -> str:
    """At least three significant digits, and no exponent."""
    if not math.isfinite(value) or value == round(value):
        return f"{value:,.0f}"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"


def target(result: Result) -> str:
    bounds = [(">= {}x", result.min_ratio), ("<= {}", result.at_most), (">= {}", result.at_least)]
    return ", ".join(form.format(f"{bound:g}") for form, bound in bounds if bound is not None)


def cells(name: str, result: Result) -> list[str]:
    return [
        name,
        result.what,
        f"{number(result.ours)} {result.unit}",
        "" if result.peer is None else f"{number(result.peer)} {result.peer_name}",
        "" if result.ratio is None else f"{number(result.ratio)}x",
        target(result),
        {True: "yes", False: "NO", None: ""}[result.met],
    ]


def table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def run_module(name: str) -> list[Result]:
    # Under build/, as /tmp may be memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(prefix="bench-", dir=BUILD) as work:
        return list(importlib.import_module("bench_" + name).run(Path(work)))


def write_json(results: list[tuple[str, Result]], not_run: dict[str, str]) -> None:
    document = {
        "version": FORMAT_VERSION,
        "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "machine": {"architecture": platform.machine(), "cores": os.cpu_count()},
        "results": [{"benchmark": name, **dataclasses.asdict(result), "ratio": result.ratio,
                     "met": result.met} for name, result in results],
        "not_run": not_run,
    }
    (BUILD / "bench.json").write_text(json.dumps(document, indent=2) + "\n")


def chosen_names() -> list[str]:
    known = sorted(path.stem.removeprefix("bench_")
                   for path in Path(__file__).parent.glob("bench_*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="any of: " + ", ".join(known))
    names = ",".join(parser.parse_args().names).replace(",", " ").split()
    for name in names:
        if name not in known:
            parser.error(f'no benchmark "{name}"; there are: {", ".join(known)}')
    return names or known


def main() -> int:
    results: list[tuple[str, Result]] = []
    not_run: dict[str, str] = {}
    for name in chosen_names():
        print(f"Running {name}", file=sys.stderr)
        try:
            results += [(name, result) for result in run_module(name)]
        except Skip as reason:
            not_run[name] = f"skipped: {reason}"
        except Exception as problem:
            traceback.print_exc()
            not_run[name] = f"failed: {problem}"

    print(table([HEADER, *(cells(name, result) for name, result in results)]))
    for name, why in not_run.items():
        print(f"{name}: {why}")
    verdicts = [result.met for _, result in results if result.met is not None]
    print(f"{sum(verdicts)} of {len(verdicts)} targets met; the figures are in build/bench.json")
    write_json(results, not_run)
    return int(any(why.startswith("failed") for why in not_run.values()))


if __name__ == "__main__":
    sys.exit(main())
