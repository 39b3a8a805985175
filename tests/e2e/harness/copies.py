"""A consumer that keeps a copy from described records, and a stream that feeds it."""

import json
import re
from collections import defaultdict

from .oracle import assert_table

UNLOGGED = re.compile(r"warning: the rows of \w+\.(\S+) changed without row events")


class Table:
    def __init__(self):
        self.key = []
        self.columns = None
        self.rows = []

    def follow(self, schema):
        sources = {it["name"]: it.get("old_name", it["name"]) for it in schema["columns"]}
        self.rows = [{name: row.get(old) for name, old in sources.items()} for row in self.rows]
        self.key, self.columns = schema["key"], list(sources)

    def _take(self, image):
        names = self.key or self.columns
        wanted = json.dumps([image[name] for name in names])
        for index, row in enumerate(self.rows):
            if json.dumps([row[name] for name in names]) == wanted:
                return self.rows.pop(index)
        return {}

    def apply(self, record):
        assert self.columns is not None, f"no schema record came before {record}"
        old = self._take(record["before"]) if record["before"] else {}
        if record["after"]:
            row = {**old, **record["after"]}
            assert list(row) == self.columns, record
            if self.key:
                self._take(row)
            self.rows.append(row)


class Copy:
    """Follows a database with --describe and a state, from an initial snapshot on."""

    def __init__(self, binlane, db, *arguments, state="state"):
        self.binlane, self.db, self.state = binlane, db, state
        self.arguments = ["stream", db.server.url, "--state", state, "--until=end", "--describe"]
        self.arguments += ["--snapshot=initial", *(arguments or ["--include", db.glob])]
        self.tables = defaultdict(Table)
        self.seq = 0

    def update(self, *arguments, status=0):
        run = self.binlane.run(*self.arguments, *arguments, status=status)
        for record in run.records:
            assert record["source"]["seq"] > self.seq
            self.seq = record["source"]["seq"]
            table = self.tables[record["source"]["table"]]
            if record["op"] == "schema":
                table.follow(record)
            elif record["op"] == "t":
                table.rows.clear()
            elif record["op"] in ("c", "u", "d", "r"):
                table.apply(record)
        return run

    def replace(self, *tables):
        for table in tables:
            name = f"{self.db.name}.{table}"
            self.binlane.run("state", "snapshot", self.state, name, "--replace")
        return self.update()

    def assert_right(self, *tables):
        """A table that the server does not have must be empty."""
        present = self.db.tables()
        for table in tables or {*present, *filter(None, self.tables)}:
            if table in present:
                assert_table(self.db, table, self.tables[table].rows)
            else:
                assert self.tables[table].rows == [], table


def reported(run):
    """The tables that a run warned of as changed without row events."""
    return set(UNLOGGED.findall(run.stderr))
