"""Includes point the way that docs/architecture.md says."""
import re

import pytest
from paths import ROOT

SERVES_HTTP = ("server/api/", "server/web/", "server/main.c", "server/config.h")


@pytest.mark.parametrize("folder, forbidden, but", [
    ("common", "agent/|server/|tools/", ()),
    ("agent", "server/|tools/", ()),
    ("server", "agent/|tools/", ()),
    ("server", "server/api/", SERVES_HTTP),
    ("server/apps", "server/(store|journal|stream|ingest|sink)/|common/sql/", ()),
])
def test_includes_point_one_way(folder, forbidden, but):
    sources = [str(path.relative_to(ROOT)) for path in (ROOT / folder).rglob("*.[ch]")]
    assert sources
    assert [name for name in sources if not name.startswith(but)
            and re.search(f'#include "({forbidden})', (ROOT / name).read_text())] == []
