"""The stores on a real PostgreSQL."""
import os
import re
import subprocess

import pytest

from paths import ROOT, SANITIZED
from sink_peers import HOST, SECRET, Postgres

pytestmark = pytest.mark.xdist_group("postgres")

STATEMENT = re.compile(rb"(?<=\0)(?:/\*<\*/)?(?:SELECT|INSERT|UPDATE|DELETE|REPLACE|WITH) [ -~]+")


@pytest.fixture(scope="module")
def postgres(tmp_path_factory):
    peer = Postgres(tmp_path_factory.mktemp("postgres"))
    peer.start()
    peer.url = f"postgresql://fleet@{HOST}:{peer.port}"
    yield peer
    peer.close()


def run(*command, environment={}, **options):
    return subprocess.run(command, cwd=ROOT, text=True, errors="replace", timeout=300,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          env=os.environ | {"PGPASSWORD": SECRET} | environment, **options)


def statements_in(*patterns):
    """From the object files, where macros are expanded."""
    sources = [path for pattern in patterns for path in ROOT.glob(f"server/store/{pattern}.c")]
    objects = [SANITIZED / "obj" / path.relative_to(ROOT).with_suffix(".o") for path in sources]
    return {text.decode() for path in objects for text in STATEMENT.findall(path.read_bytes())}


@pytest.mark.parametrize("store, patterns, least", [
    ("history", ["history*", "learned", "quality", "results", "locks"], 120),
    ("register", ["registry/*"], 90),
    ("demand", ["demand"], 8),
    ("sinks", ["sink_store"], 5)])
def test_every_statement_can_be_prepared(postgres, store, patterns, least):
    statements = statements_in(*patterns)
    assert len(statements) >= least
    done = run(SANITIZED / "tests/rigs/prepare_statements", f"{postgres.url}/postgres", store,
               input="\n".join(sorted(statements)) + "\n")
    assert not done.stdout and done.returncode == 0, done.stdout


def test_of_several_hosts_the_one_that_takes_writes_is_used(postgres, tmp_path, request):
    standby = Postgres(tmp_path)
    request.addfinalizer(standby.close)
    (standby.folder / "data/postgresql.auto.conf").write_text("default_transaction_read_only = on")
    standby.start()
    url = f"postgresql://fleet@{HOST}:{standby.port},{HOST}:{postgres.port}/postgres"
    done = run(SANITIZED / "tests/rigs/prepare_statements", url, "sinks", input="SELECT 1\n")
    assert not done.stdout and done.returncode == 0, done.stdout
