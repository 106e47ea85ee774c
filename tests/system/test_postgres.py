"""The stores on a real PostgreSQL."""
import os
import re
import subprocess

import pytest

from local_servers import HOST, SECRET, PostgresServer
from paths import ROOT, SANITIZED

pytestmark = pytest.mark.xdist_group("postgres")

STATEMENT = re.compile(rb"(?<=\0)(?:/\*<\*/)?(?:SELECT|INSERT|UPDATE|DELETE|REPLACE|WITH) [ -~]+")


@pytest.fixture(scope="module")
def postgres():
    peer = PostgresServer("fsync=off")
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


def test_of_several_hosts_the_one_that_takes_writes_is_used(postgres, request):
    standby = PostgresServer("fsync=off", "default_transaction_read_only=on")
    request.addfinalizer(standby.close)
    standby.start()
    url = f"postgresql://fleet@{HOST}:{standby.port},{HOST}:{postgres.port}/postgres"
    done = run(SANITIZED / "tests/rigs/prepare_statements", url, "sinks", input="SELECT 1\n")
    assert not done.stdout and done.returncode == 0, done.stdout


def run_cmocka(postgres, program):
    done = run(SANITIZED / program, environment={"CARAVAN_TEST_POSTGRES": postgres.url})
    for row in postgres.rows("SELECT datname FROM pg_database WHERE datname ~ '^t[0-9]'"):
        postgres.run(f"DROP DATABASE {row['datname']}")  # far cheaper before they reach the disk
    assert done.returncode == 0 and "[  PASSED  ]" in done.stdout, done.stdout[:5000]


def test_many_write_at_once(postgres):
    run_cmocka(postgres, "tests/rigs/shared_stores")


QUICK = ["stream/worker", "fleet/dispatcher"]
SLOW = ["stream/arrival_order", "stream/archive/scan", "stream/archive/segment",
        "stream/quality/windows", "stream/pipeline/pipeline", "stream/pipeline/apps",
        "stream/pipeline/queries", "stream/pipeline/tracks"]


@pytest.mark.parametrize("name", QUICK + SLOW * ("ALL_ON_POSTGRES" in os.environ))
def test_unit_tests_pass(postgres, name):
    run_cmocka(postgres, f"tests/unit/server/{name}_test")


def test_a_store_is_migrated_wholly_and_once_and_a_newer_one_is_refused(postgres):
    def open_as(version):
        return run(SANITIZED / "tests/rigs/open_log_book", f"{postgres.url}/postgres",
                   str(version)).stdout

    assert open_as(1) == "2"
    assert "missing" in open_as(4)
    assert [open_as(1), open_as(3), open_as(3)] == ["2", "2001", "2001"]
    assert "format version 3, and this program knows up to 2" in open_as(2)
