"""Holds binlane to SELECT and information_schema while tables change."""

import contextlib
import json
import sqlite3

import pymysql
from ddl_generator import family, from_stored, read_catalogue
from harness import select_rows


def stored_definitions(state, db):
    """The latest entry of each table in a state file."""
    with contextlib.closing(sqlite3.connect(state)) as connection:
        rows = connection.execute(
            "SELECT value FROM record WHERE key LIKE 'schema/%' ORDER BY key"
        ).fetchall()
    entries = [json.loads(value)["entry"] for (value,) in rows]
    return {entry.get("table"): entry for entry in entries if entry["db"] == db.name}


class Audit:
    """Notes a row after each statement, and compares all of them in one run of binlane.

    Each run resumes from the last one's state, so definitions also pass through their stored form.
    """

    def __init__(self, binlane, db, generator):
        self.binlane = binlane
        self.db = db
        self.generator = generator
        self.catalogue = {}
        self.expected = []
        self.rows = 0
        self._touched = {}
        self.start_session()

    def start_session(self):
        self.db.sql("SET sql_mode = '', time_zone = '+00:00'")

    def drop(self, table):
        self.db.sql(f"DROP TABLE IF EXISTS {table}")
        self.catalogue.pop(table, None)
        self._touched.pop(table, None)

    def note(self, table, statement):
        """Call after a statement that made or changed the table. It leaves the table empty."""
        self.catalogue[table] = read_catalogue(self.db.sql, self.db.name, table)
        self._touched[table] = statement
        try:
            self.db.sql(self.generator.insert(table, self.catalogue[table][0]))
        except pymysql.MySQLError:
            return
        (row,) = select_rows(self.db, table)
        self.db.sql(f"DELETE FROM {table}")
        self.expected += [(statement, "c", table, row), (statement, "d", table, row)]

    def verify(self):
        print(*self._touched.values(), sep="\n")  # shown when the test fails
        records = self.binlane.changes(self.db, "--state", "state")
        assert len(records) == len(self.expected)
        for record, (statement, op, table, row) in zip(records, self.expected, strict=True):
            image = record["after"] or record["before"]
            actual = (record["op"], record["source"]["table"], list(image.items()))
            assert actual == (op, table, list(row.items())), (statement, image, row)

        stored = stored_definitions(self.binlane.folder / "state", self.db)
        for table, statement in self._touched.items():
            columns, keys = self.catalogue[table]
            our_columns, our_keys = from_stored(stored[table])
            for ours, column in zip(our_columns, columns, strict=True):
                assert ours == {**column, "type": family(column["type"])}, (statement, ours, column)
            assert our_keys == keys, (statement, our_keys, keys)
        self.rows += len(self.expected) // 2
        self.expected = []
        self._touched = {}
