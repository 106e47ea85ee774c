"""Runs each cmocka test under tests/unit as a test of its own, and ends on the totals."""
import re
import subprocess

import pytest

from paths import ROOT, SANITIZED

pytest.register_assert_rewrite("harness")
from harness import make_server, server  # noqa: E402, F401 (fixtures for every test)


class UnitTest(pytest.Item):
    def runtest(self):
        program = SANITIZED / self.path.relative_to(ROOT).with_suffix("")
        done = subprocess.run([program, self.name], cwd=ROOT, timeout=300, errors="replace",
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        if done.returncode != 0 or "] 1 test(s) run" not in done.stdout:
            pytest.fail(done.stdout, pytrace=False)
        if "[  SKIPPED ]" in done.stdout:
            pytest.skip("needs the real data")

    def reportinfo(self):
        return self.path, 0, self.name


class UnitFile(pytest.File):
    def collect(self):
        listed = self.path.read_text().split("\nRUN_TESTS(")[1]
        for name in re.findall(r"\w\(\s*(\w+)", listed):
            yield UnitTest.from_parent(self, name=name)


def pytest_collect_file(file_path, parent):
    if file_path.suffix == ".c" and file_path.is_relative_to(ROOT / "tests/unit"):
        return UnitFile.from_parent(parent, path=file_path)


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors, skipped = (
            len(reporter.stats.get(kind, [])) for kind in ("passed", "failed", "error", "skipped"))
        print(f"{passed} passed, {failed + errors} failed" + f", {skipped} skipped" * (skipped > 0))
