"""Rebuilds tables from records, as a consumer would."""

import json
from collections import defaultdict

from .oracle import assert_table, primary_key


def _identity(row, key):
    return json.dumps([row[name] for name in key] if key else row, sort_keys=True)


def _apply_keyed(rows, record, key):
    before = record.get("before") or {}
    old = rows.pop(_identity(before, key), [{}])[0] if before else {}
    if record["op"] != "d":
        # A partial image leaves out the columns that stay as they were.
        row = {**old, **before, **record["after"]}
        rows[_identity(row, key)] = [row]


def _apply_keyless(rows, record):
    before = record.get("before") or {}
    if before:
        twins = rows[_identity(before, None)]
        assert twins, f"no such row to change: {record}"
        twins.pop()
    if record["op"] != "d":
        row = {**before, **record["after"]}
        rows[_identity(row, None)].append(row)


def replay(records, table, key=()):
    """The rows that the records leave in a table, named as "table" or "db.table".

    With the names of `key` columns, every write is an upsert. Without, rows are a multiset.
    """
    rows = defaultdict(list)
    for record in records:
        source = record["source"]
        if table not in (source.get("table"), f"{source.get('db')}.{source.get('table')}"):
            continue
        if record["op"] == "t":
            rows.clear()
        elif record["op"] in ("c", "u", "d", "r") and key:
            _apply_keyed(rows, record, key)
        elif record["op"] in ("c", "u", "d", "r"):
            _apply_keyless(rows, record)
    return [row for twins in rows.values() for row in twins]


def assert_replays(db, records, tables=None):
    """Assert that the records rebuild these tables, by default all, as SELECT has them."""
    tables = tables or db.tables()
    assert tables, f"{db.name} has no tables"
    for table in tables:
        assert_table(db, table, replay(records, f"{db.name}.{table}", primary_key(db, table)))
