"""Where the programs and the data are."""
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
RELEASE = ROOT / "build"
FLAVOR = os.environ.get("TEST_FLAVOR", "asan")  # see tools/make/checks.mk
SANITIZED = ROOT / "build" / FLAVOR
DATA = ROOT.parent / "shared/data"

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="needs the real data")
