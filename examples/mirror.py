"""Keeps a SQLite copy of one table, with the checkpoint in the same transaction as the rows.

    python mirror.py mysql://user:password@host shop.orders copy.db

It exits once the copy is up to date. Kill it at any time: no change is lost or applied twice.
"""

import json
import sqlite3
import sys
from typing import Any

import binlane

BATCH_SIZE = 10000


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def follow_schema(copy: sqlite3.Connection, schema: binlane.DescribedChange) -> None:
    """Builds the table anew if its columns or key differ, and keeps the values that remain."""
    if not schema.key:
        sys.exit(f"{schema.db}.{schema.table} has no key")
    names = ", ".join(quoted(column.name) for column in schema.columns)
    key = ", ".join(map(quoted, schema.key))
    definition = f"CREATE TABLE mirror ({names}, PRIMARY KEY ({key}))"
    is_same = copy.execute("SELECT 1 FROM sqlite_master WHERE sql = ?", [definition]).fetchone()
    if is_same and not any(column.old_name for column in schema.columns):
        return
    present = {row[1] for row in copy.execute("PRAGMA table_info(mirror)")}
    sources = [column.old_name or column.name for column in schema.columns]
    values = ", ".join(quoted(name) if name in present else "NULL" for name in sources)
    copy.execute("ALTER TABLE mirror RENAME TO earlier")
    copy.execute(definition)
    copy.execute(f"INSERT OR IGNORE INTO mirror SELECT {values} FROM earlier")
    copy.execute("DROP TABLE earlier")


def stored(value: Any) -> Any:
    """SQLite has no type for a geometry, a vector or an integer of 64 bits without a sign."""
    is_huge = isinstance(value, int) and value >= 2**63
    return json.dumps(value) if is_huge or isinstance(value, dict | list) else value


def apply_row(copy: sqlite3.Connection, record: dict[str, Any], key: tuple[str, ...]) -> None:
    if before := record["before"]:
        condition = " AND ".join(f"{quoted(name)} = ?" for name in key)
        copy.execute(f"DELETE FROM mirror WHERE {condition}", [stored(before[n]) for n in key])
    if after := record["after"]:
        names, marks = ", ".join(map(quoted, after)), ", ".join("?" * len(after))
        values = [stored(value) for value in after.values()]
        copy.execute(f"REPLACE INTO mirror ({names}) VALUES ({marks})", values)


def commit(copy: sqlite3.Connection, changes: binlane.Stream) -> bool:
    checkpoint = changes.checkpoint()
    if checkpoint is not None:
        copy.execute("REPLACE INTO checkpoint VALUES (1, ?)", [checkpoint])
        copy.execute("COMMIT")
        copy.execute("BEGIN")
    return checkpoint is not None


def main(url: str, table: str, path: str) -> None:
    copy = sqlite3.connect(path, isolation_level=None)
    copy.execute("BEGIN")
    copy.execute("CREATE TABLE IF NOT EXISTS checkpoint (id PRIMARY KEY, saved)")
    copy.execute("CREATE TABLE IF NOT EXISTS mirror (placeholder)")
    (saved,) = copy.execute("SELECT saved FROM checkpoint").fetchone() or [b""]
    uncommitted = 0
    with binlane.stream(
        url,
        checkpoint=saved,
        include=table,
        snapshot="initial",
        on_unlogged="reread",
        describe=True,
        until="end",
    ) as changes:
        for change in changes:
            assert isinstance(change, binlane.DescribedChange)
            if change.op == "schema":
                follow_schema(copy, change)
            elif change.op == "t":
                copy.execute("DELETE FROM mirror")
            elif change.op in ("c", "u", "d", "r"):
                apply_row(copy, json.loads(changes.json()), change.key_columns)
            uncommitted += 1
            if uncommitted >= BATCH_SIZE and commit(copy, changes):
                uncommitted = 0
        commit(copy, changes)


if __name__ == "__main__":
    main(*sys.argv[1:])
