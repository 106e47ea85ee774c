"""What tests/fixtures/freeze.py and the tests of its output share."""
import re

from paths import ROOT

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


def agent_fields():
    return [name for schema in AGENT_SCHEMAS for name in numbered_names(schema)]
