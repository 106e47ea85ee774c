"""A trial for each row of docs/limits.md, a file for each part of that page. See trial.py."""
from . import api, configs, fleet, logs, orders, queries, tables, uplink  # noqa: F401
