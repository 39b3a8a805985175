"""The databases that --to names, and whether one holds what the source does, by SELECT alone."""

import contextlib
import datetime
import json
import re
import sqlite3
import struct

import psycopg
import pymysql
import pytest

from .database import Session, quoted
from .oracle import BINARIES, GEOMETRIES, column_types, render, select_rows

KINDS = ("postgres", "mysql", "sqlite")
SYSTEM_DATABASES = {"mysql", "sys", "information_schema", "performance_schema"}
BYTES = BINARIES | GEOMETRIES | {"vector"}
LABELS = {"enum", "set"}  # bytes if their character set is binary
DATES = {"date", "datetime", "timestamp"}


def into(*kinds):
    """Run a test with `target` of each kind, which may also be "mariadb". By default: KINDS."""
    return pytest.mark.parametrize("target", kinds or KINDS, indirect=True)


def _plain(kind, value):
    """Without the differences in how the same value is printed."""
    if kind in DATES | {"time"} and isinstance(value, str):
        text = value.replace("T", " ").removesuffix("Z")
        return re.sub(r"(\.\d*?)0*$", r"\1", text).removesuffix(".")
    return float(value) + 0.0 if kind in ("float", "double") and value is not None else value


class Target:
    """`sql` runs statements in a session of its own; `connect` gives one to keep."""

    errors = (psycopg.Error, pymysql.Error, sqlite3.Error)

    def quoted(self, name):
        return '"' + name.replace('"', '""') + '"'

    def name(self, schema, table):
        return f"{self.quoted(schema)}.{self.quoted(table)}"

    def sql(self, *statements):
        with contextlib.closing(self.connect()) as session:
            for statement in statements:
                rows = self.run(session, statement)
            return rows

    def run(self, session, statement):
        cursor = session.cursor()
        cursor.execute(statement)
        return [tuple(row) for row in cursor.fetchall()] if cursor.description else []

    def value(self, query):
        return self.sql(query)[0][0]

    def count(self, db, table):
        """None while the table does not exist."""
        with contextlib.suppress(*self.errors):
            return self.value(f"SELECT count(*) FROM {self.name(db.name, table)}")
        return None

    def create_schema(self, schema):
        self.sql(f"CREATE SCHEMA IF NOT EXISTS {self.quoted(schema)}")

    def expect(self, _kind, value):
        """What the manual says that a value of the source becomes."""
        return value

    def assert_table(self, db, table, schema=None, extra=()):
        schema = schema or db.name
        types = column_types(db, table)
        assert sorted(self.columns(schema, table)) == sorted([*types, *extra]), table

        def canonical(rows):
            plain = [[_plain(kind, row[name]) for name, kind in types.items()] for row in rows]
            return sorted(json.dumps(row, ensure_ascii=False) for row in plain)

        copied = canonical(
            dict(zip(types, map(render, types.values(), row), strict=True))
            for row in self.raw_rows(self.name(schema, table), types)
        )
        expected = canonical(
            {name: self.expect(kind, row[name]) for name, kind in types.items()}
            for row in select_rows(db, table)
        )
        if copied != expected:
            surplus = [row[:1000] for row in sorted(set(copied) - set(expected))[:3]]
            lacking = [row[:1000] for row in sorted(set(expected) - set(copied))[:3]]
            raise AssertionError(
                f"{table}{list(types)}: {len(copied)} rows against the source's {len(expected)}\n"
                f"only in the target: {surplus}\nonly in the source: {lacking}"
            )

    def assert_equal(self, db, schema=None):
        assert sorted(self.tables(schema or db.name)) == sorted(db.tables())
        for table in db.tables():
            self.assert_table(db, table, schema)


def _as_sent(kind, value):
    """The bytes that MySQL would send for a value that PostgreSQL or SQLite has given."""
    if value is None or kind in BYTES or (kind in LABELS and isinstance(value, bytes)):
        return value
    if kind == "bit":
        return int(value).to_bytes(8, "big")
    return (repr(value) if isinstance(value, float) else str(value)).encode()


class PostgresTarget(Target):
    kind = "postgres"

    def __init__(self, server):
        self.server = server
        self.database = server.database()
        self.url = self.url_for()

    def url_for(self, account="postgres", port=None):
        return f"postgres://{account}@127.0.0.1:{port or self.server.port}/{self.database}"

    def connect(self):
        return self.server.connect(self.database)

    def tables(self, schema):
        rows = self.sql("SELECT schemaname, tablename FROM pg_tables")
        return [name for owner, name in rows if owner == schema]

    def columns(self, schema, table):
        with self.connect() as session:
            cursor = session.execute(f"SELECT * FROM {self.name(schema, table)} LIMIT 0")
            return [column.name for column in cursor.description]

    def indexes(self, schema, table):
        """The secondary ones, each as whether it is unique."""
        query = (
            "SELECT indisunique FROM pg_index WHERE indrelid = %s::regclass AND NOT indisprimary"
        )
        with self.connect() as session:
            return sorted(row[0] for row in session.execute(query, [self.name(schema, table)]))

    def raw_rows(self, name, types):
        casts = {"float": "::float8", "double": "", **dict.fromkeys(BYTES | LABELS, "")}
        cells = ", ".join(self.quoted(it) + casts.get(kind, "::text") for it, kind in types.items())
        rows = self.sql("SET TimeZone = 'UTC'", f"SELECT {cells} FROM {name}")
        for row in rows:
            yield [
                _as_sent(
                    kind, value.removesuffix("+00") if value and kind == "timestamp" else value
                )
                for kind, value in zip(types.values(), row, strict=True)
            ]

    def expect(self, kind, value):
        if kind in DATES and value is not None:
            try:
                datetime.date.fromisoformat(value[:10])
            except ValueError:
                return "-infinity"
        return value.replace("\0", "\u2400") if isinstance(value, str) else value


class SqliteTarget(Target):
    kind = "sqlite"

    def __init__(self, path):
        self.path = path
        self.url = f"sqlite://{path}"

    def connect(self):
        return sqlite3.connect(self.path, timeout=30, isolation_level=None)

    def name(self, schema, table):
        return self.quoted(f"{schema}.{table}")

    def create_schema(self, schema):
        pass

    def tables(self, schema):
        names = [
            name for (name,) in self.sql("SELECT name FROM sqlite_master WHERE type = 'table'")
        ]
        return [name.removeprefix(f"{schema}.") for name in names if name.startswith(f"{schema}.")]

    def columns(self, schema, table):
        return [row[1] for row in self.sql(f"PRAGMA table_info({self.name(schema, table)})")]

    def indexes(self, schema, table):
        rows = self.sql(f"PRAGMA index_list({self.name(schema, table)})")
        return sorted(bool(row[2]) for row in rows if row[3] != "pk")

    def raw_rows(self, name, types):
        for row in self.sql(f"SELECT {', '.join(map(self.quoted, types))} FROM {name}"):
            yield [
                _as_sent(kind, _widened(value) if kind == "float" else value)
                for kind, value in zip(types.values(), row, strict=True)
            ]


def _widened(number):
    """A FLOAT is stored by its shortest digits, and the oracle wants its exact value."""
    return None if number is None else struct.unpack("<f", struct.pack("<f", number))[0]


class MysqlTarget(Target):
    """A whole server, which it empties first."""

    kind = "mysql"

    def __init__(self, server):
        self.server = server
        self.url = server.url
        for (name,) in server.sql("SHOW DATABASES"):
            if name not in SYSTEM_DATABASES:
                server.sql(f"SET foreign_key_checks = 0; DROP DATABASE {quoted(name)}")

    def url_for(self, account="root", port=None):
        return f"mysql://{account}@127.0.0.1:{port or self.server.port}"

    def quoted(self, name):
        return quoted(name)

    def connect(self):
        return self.server.connect().connection

    def tables(self, schema):
        query = "SELECT table_name FROM information_schema.tables WHERE table_schema = %s"
        return [name for (name,) in self.server.sql(query + " AND engine IS NOT NULL", [schema])]

    def columns(self, schema, table):
        return [row[0] for row in self.sql(f"SHOW COLUMNS FROM {self.name(schema, table)}")]

    def indexes(self, schema, table):
        rows = self.sql(f"SHOW INDEX FROM {self.name(schema, table)}")
        return sorted({row[2]: not row[1] for row in rows if row[2] != "PRIMARY"}.values())

    def raw_rows(self, name, types):
        cells = [
            quoted(it) + " + 0e0" * (kind in ("float", "double")) for it, kind in types.items()
        ]
        with Session(self.server.socket, conv={}, use_unicode=False) as session:
            return session.sql(f"SET time_zone = '+00:00'; SELECT {', '.join(cells)} FROM {name}")


class Mirror:
    """The commands that keep one database of the source in a target."""

    def __init__(self, binlane, db, target, *options):
        self.binlane, self.db, self.target = binlane, db, target
        self.options = ["--to", target.url, "--include", db.glob, *options]

    def start(self, *options):
        return self.binlane.start("stream", self.db.server.url, *self.options, *options)

    def update(self, *options, status=0):
        return self.start("--until=end", *options).wait(status)

    def check(self, *options):
        """Catch up without a warning, and compare."""
        run = self.update(*options)
        assert "warning" not in run.stderr
        self.target.assert_equal(self.db)
        return run

    def verify(self, *options, status=0):
        command = ["verify", self.db.server.url, "--to", self.target.url]
        return self.binlane.run(*command, *options, status=status)

    def wait_until_equal(self, run, timeout=60):
        def is_equal():
            with contextlib.suppress(AssertionError, *self.target.errors):
                self.target.assert_equal(self.db)
                return True
            return False

        try:
            run.wait_for(is_equal, "the copy to be equal", timeout)
        except TimeoutError:
            self.target.assert_equal(self.db)
            raise
