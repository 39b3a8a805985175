"""The data: one MySQL server, on which each workload has a database and a binlog file."""

import contextlib
import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness import Server
from harness.database import Session
from harness.support import scratch_folder

from . import HERE, say

OPTIONS = [
    "--innodb-buffer-pool-size=2G",
    "--innodb-flush-log-at-trx-commit=0",
    "--table-open-cache=20000",
    "--table-definition-cache=60000",  # a table that falls out of it gets a new id in the log
]
FLAVOR_OPTIONS = {
    "mysql-8.4": [
        "--innodb-redo-log-capacity=512M",
        "--cte-max-recursion-depth=100000000",
        "--mysql-native-password=ON",
    ],
    "mariadb": ["--innodb-log-file-size=512M", "--max-recursive-iterations=100000000"],
}
# Not every peer can log in with caching_sha2_password over a plain connection.
LOGINS = {"mysql-8.4": "WITH mysql_native_password BY 'bench'", "mariadb": "BY 'bench'"}
ORDERS = """(id BIGINT PRIMARY KEY, customer INT UNSIGNED, status ENUM('new','paid','sent'),
    total DECIMAL(12,2), weight DOUBLE, created DATETIME(6), shipped TIMESTAMP NULL,
    name VARCHAR(64), note TEXT, attrs JSON)"""
ORDER = """n, n%9973, 1+n%3, n*1.37, n/7e0, '2024-01-01' + INTERVAL n SECOND + INTERVAL n
    MICROSECOND, FROM_UNIXTIME(1700000000+n), CONCAT('Zoë ', MD5(n)), REPEAT(SHA1(n), 1+n%4),
    JSON_OBJECT('k', n, 'tags', JSON_ARRAY('a','b'), 'p', n%2=0)"""
PROSE = 'The parcel for Zoë was left at the "north" door, as she had asked on the phone.\\n'


@dataclass(frozen=True)
class Workload:
    name: str  # of its database too
    path: Path
    next_file: str
    schema: Path
    changes: int

    def size(self) -> dict[str, int]:
        tables = self.schema.read_text().count("CREATE TABLE")
        return {"changes": self.changes, "bytes": self.path.stat().st_size, "tables": tables}


def _numbers(count: int) -> str:
    """A table whose column n counts from 1."""
    rows = f"SELECT 1 UNION ALL SELECT n+1 FROM s WHERE n < {count}"
    return f"(WITH RECURSIVE s(n) AS ({rows}) SELECT n FROM s) numbers"


def bulk_script(scale: float) -> tuple[str, str]:
    """The statements that make the tables, and those that make the changes."""
    inserts, updates = int(500_000 * scale), int(300_000 * scale)
    script = (HERE / "orders.sql").read_text(encoding="utf-8").split("\n", 1)[1]
    script = script.replace("500000", str(inserts)).replace("300000", str(updates))
    script = script.replace("set cte_max_recursion_depth=2000000;", "")  # MariaDB lacks it
    tables, changes, _ = script.split("flush binary logs;")
    return tables.strip(), changes.strip()


def _bulk(session: Session, scale: float) -> int:
    session.sql("FLUSH BINARY LOGS;".join(bulk_script(scale)))
    return 2 * int(500_000 * scale)


def _one_row(session: Session, scale: float) -> int:
    count = int(1_000_000 * scale)
    session.sql(f"""CREATE TABLE orders {ORDERS};
        CREATE PROCEDURE fill() BEGIN
            DECLARE n INT DEFAULT 1;
            WHILE n <= {count} DO INSERT INTO orders VALUES ({ORDER}); SET n = n+1; END WHILE;
        END;
        FLUSH BINARY LOGS; CALL fill()""")
    return count


def _deleted(session: Session, scale: float) -> int:
    """A DELETE without its WHERE."""
    count = int(1_000_000 * scale)
    session.sql(f"""CREATE TABLE orders {ORDERS}; SET sql_log_bin = 0;
        INSERT INTO orders SELECT {ORDER} FROM {_numbers(count)}; SET sql_log_bin = 1;
        FLUSH BINARY LOGS; DELETE FROM orders""")
    return count


def _wide(session: Session, scale: float) -> int:
    count = int(50_000 * scale)
    item = "JSON_OBJECT('sku', MD5(n), 'count', n%9, 'price', n/8e0, 'gift', n%2=0, 'by', 'Zoë')"
    session.sql(f"""CREATE TABLE pages (id INT PRIMARY KEY, body TEXT, doc JSON) ENGINE=BLACKHOLE;
        FLUSH BINARY LOGS;
        INSERT INTO pages SELECT n, REPEAT('{PROSE}', 25+n%50),
            JSON_OBJECT('id', n, 'items', JSON_ARRAY({",".join([item] * 16)}))
        FROM {_numbers(count)}""")
    return count


def _huge(session: Session, scale: float) -> int:
    count = int(270_000 * scale)
    session.sql(f"""CREATE TABLE parts (id INT PRIMARY KEY, body TEXT) ENGINE=BLACKHOLE;
        FLUSH BINARY LOGS;
        INSERT INTO parts SELECT n, REPEAT(SHA1(n), 400) FROM {_numbers(count)}""")
    return count


def _spread(session: Session, scale: float, tables: int) -> int:
    """One-row statements that visit the tables in a scattered order."""
    columns = "(id INT PRIMARY KEY, total DECIMAL(12,2), created DATETIME, name VARCHAR(64))"
    session.sql("SET sql_log_bin = 0")
    for table in range(tables):
        session.sql(f"CREATE TABLE t{table} {columns} ENGINE=BLACKHOLE")
    session.sql("SET sql_log_bin = 1; FLUSH BINARY LOGS")
    count = max(int(1000 * scale), 1) * 1000
    for first in range(0, count, 1000):
        inserts = (
            f"INSERT INTO t{n * 7919 % tables} VALUES ({n}, {n}.25, NOW(), MD5({n}))"
            for n in range(first, first + 1000)
        )
        session.sql(";".join(inserts))
    return count


def _at_rest(session: Session, scale: float) -> int:
    """Rows for a snapshot, which are not in the log."""
    count = int(5_000_000 * scale)
    session.sql(f"""CREATE TABLE orders {ORDERS}; SET sql_log_bin = 0;
        INSERT INTO orders SELECT {ORDER} FROM {_numbers(count)}""")
    return count


WRITERS: dict[str, Callable[[Session, float], int]] = {
    "bulk": _bulk,
    "tenth": lambda session, scale: _bulk(session, scale / 10),
    "one_row": _one_row,
    "deleted": _deleted,
    "wide": _wide,
    "huge": _huge,
    "few_tables": lambda session, scale: _spread(session, scale, 10),
    "many_tables": lambda session, scale: _spread(session, scale, max(int(10_000 * scale), 10)),
    "most_tables": lambda session, scale: _spread(session, scale, max(int(50_000 * scale), 50)),
    "at_rest": _at_rest,
    "tenth_at_rest": lambda session, scale: _at_rest(session, scale / 10),
}
# Only their file and definitions are kept, so that their tables slow no other part down.
WRITTEN_APART = ("most_tables",)


class Data:
    """Writes each workload when it is first asked for. A later run can use the folder again."""

    def __init__(self, folder: Path, scale: float, flavor: str = "mysql-8.4") -> None:
        self.folder = folder / f"scale-{scale:g}"
        self.scale = scale
        self.server = Server(flavor, options=[*OPTIONS, *FLAVOR_OPTIONS[flavor]])
        self.login = LOGINS[flavor]
        if not self.folder.exists():
            shutil.copytree(self.server.datadir, self.folder / "mysql")
        self.server.datadir = self.folder / "mysql"
        self.server.options.append(f"--tmpdir={self.folder}")

    def __enter__(self) -> "Data":
        self.server.start().sql(
            f"CREATE USER IF NOT EXISTS bench IDENTIFIED {self.login}; GRANT ALL ON *.* TO bench"
        )
        return self

    def __exit__(self, *_: object) -> None:
        self.server.stop()
        self.server.remove()

    def __getitem__(self, name: str) -> Workload:
        note, schema = self.folder / f"{name}.json", self.folder / f"{name}.sql"
        if not note.exists():
            write = self._write_apart if name in WRITTEN_APART else self._write
            note.write_text(json.dumps(write(name, schema)))
        file, next_file, changes = json.loads(note.read_text())
        return Workload(name, self.server.datadir / file, next_file, schema, changes)

    def _write(self, name: str, schema: Path) -> tuple[str, str, int]:
        say(f"writing the workload {name}")
        self.server.sql(f"DROP DATABASE IF EXISTS {name}; CREATE DATABASE {name}")
        with self.server.connect(name) as session:
            changes = WRITERS[name](session, self.scale)
            definitions = [
                session.sql(f"SHOW CREATE TABLE {table}")[0][1]
                for (table,) in session.sql("SHOW TABLES")
            ]
        schema.write_text(";\n".join([f"CREATE DATABASE {name}", f"USE {name}", *definitions, ""]))
        # The server itself has begun the next file if this one is over max_binlog_size.
        if self.server.end().offset > 1024:
            self.server.rotate()
        closed, current = self.server.binlogs()[-2:]
        return closed.name, current.name, changes

    def _write_apart(self, name: str, schema: Path) -> tuple[str, str, int]:
        """On a throwaway server, in memory if there is room, since each CREATE TABLE syncs."""
        with contextlib.ExitStack() as stack:
            scratch = scratch_folder(2)
            stack.callback(shutil.rmtree, scratch)
            apart = stack.enter_context(Data(scratch, self.scale, self.server.flavor))
            file, next_file, changes = apart._write(name, schema)
            (self.folder / name).mkdir(exist_ok=True)
            shutil.copy(apart.server.datadir / file, self.folder / name)
        return f"../{name}/{file}", next_file, changes

    def sizes(self) -> dict[str, dict[str, int]]:
        written = [self[name] for name in WRITERS if (self.folder / f"{name}.json").exists()]
        return {workload.name: workload.size() for workload in written}
