"""What version 1 left on vehicles must work with every later release.

tests/fixtures/version-1 is never made anew. Its spool holds two starts of an agent that never
reached a server: a lossless replay with a capture, and a sampled one.
"""
import gzip
import re
import shutil
from collections import Counter

from drives import assert_same, exported
from paths import ROOT

FROZEN = ROOT / "tests/fixtures/version-1"
AGENT_SCHEMAS = ("agent_state", "catalog", "exchange", "query", "record")


def numbered_names(schema):
    """Each field and enum value with its scope, as "record Clock: fixed64 boot = 1"."""
    text = re.sub(r"//.*", "", (ROOT / f"proto/{schema}.proto").read_text())
    scope = []
    for words, end in re.findall(r"([^{};]*)([{};])", text):
        if end == "{":
            scope.append(words.split()[-1])
        elif end == "}":
            scope.pop()
        elif scope and "=" in words:
            yield f"{schema} {'.'.join(scope)}: {' '.join(words.split())}"


def test_no_field_that_an_agent_knows_has_changed_its_number_or_type():
    current = {name for schema in AGENT_SCHEMAS for name in numbered_names(schema)}
    frozen = (FROZEN / "fields.txt").read_text().splitlines()
    assert frozen and [name for name in frozen if name not in current] == []


def test_a_spool_of_version_1_drains_and_its_records_decode(server):
    config = server.enroll("van")
    shutil.copy(FROZEN / "spool.db", config.with_suffix(".spool"))
    (server.folder / "empty.log").touch()
    server.agent(config, "--replay", server.folder / "empty.log").finish()
    rows = gzip.decompress((FROZEN / "samples.csv.gz").read_bytes()).decode().splitlines()
    assert_same(exported(server, "van"), Counter(rows))
    assert server.caravan("export", "van", "--format", "candump").stdout == \
        (FROZEN / "frames.log").read_text()
