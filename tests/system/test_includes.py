"""Includes point one way: between the programs, and between the parts of each."""
import re

import pytest
from paths import ROOT

MAY_USE = {"common": {"proto"}, "agent": {"proto", "common"}, "server": {"proto", "common"},
           "tools": {"proto", "common", "agent"}}
# Benchmarks measure the server's modules too.
EXEMPT = "tools/bench/"

# A part is a folder or a module at the top of its program. It may include those before it; two that
# are joined by "+" may include each other.
ORDER = {
    "common": "version base signal config cli sql backup geo demand driving gnss can codec pack"
              " decode record query agent_config",
    "agent": "source poll sample driving orders uplink state spool record clock query core run"
             " main",
    "server": "ticker apps journal ingest store backup data_folder query stream text fence fleet"
              " learning people tracking console_settings services report demand sink news+cluster"
              " monitor api web config move shared_tls main",
    "tools": "sim caravan bench",
}


def includes_in(folder):
    found = [(str(path.relative_to(ROOT)), included) for path in (ROOT / folder).rglob("*.[ch]")
             if "node_modules" not in path.parts
             for included in re.findall(r'^\s*#\s*include\s*"(.*)"', path.read_text(), re.M)]
    assert found
    return found


def program_of(path):
    return path.split("/")[0]


def part_of(path):
    return re.split(r"[/.]", path)[1]


@pytest.mark.parametrize("program", MAY_USE)
def test_a_program_includes_only_what_it_may_use(program):
    assert [(source, included) for source, included in includes_in(program)
            if program_of(included) not in MAY_USE[program] | {program}
            and not source.startswith(EXEMPT)] == []


@pytest.mark.parametrize("program", ORDER)
def test_a_part_includes_only_those_before_it(program):
    ranks = {part: rank for rank, parts in enumerate(ORDER[program].split())
             for part in parts.split("+")}
    includes = includes_in(program)
    assert {part_of(source) for source, _ in includes} - ranks.keys() == set(), "add it to ORDER"
    assert [(source, included) for source, included in includes if program_of(included) == program
            and ranks[part_of(included)] > ranks[part_of(source)]] == []


def test_no_include_hides_its_way():
    assert [(source, included) for program in MAY_USE for source, included in includes_in(program)
            if ".." in included] == []


def test_applications_know_no_sql():
    assert [source for source, included in includes_in("server/apps")
            if included.startswith("common/sql/")] == []
