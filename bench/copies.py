"""Copies into MySQL and PostgreSQL. The targets have their default settings, and are on disk."""

import contextlib
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from harness import Server
from harness.flavors import find_tool
from harness.postgres import Postgres, postgres_tool

from . import BUILD, MissingError, toolchains
from . import readers as r
from .measure import Figures, Reader, Stopwatch
from .workloads import Data, bulk_script

COPY = "binlane stream --to"
VERIFY = "binlane verify"
REPLICA = "native replica"
PGLOADER = "pgloader"
BARE_COPY = "COPY"
KEYED_COPY = "COPY, then the primary key"
CHAMELEON = "pg_chameleon"

ON_DISK = 10**6  # gigabytes, which no tmpfs has
MYSQL_DEFAULTS = [
    "--innodb-buffer-pool-size=128M",
    "--innodb-flush-log-at-trx-commit=1",
    "--innodb-redo-log-capacity=100M",
    "--innodb-doublewrite=ON",
    "--skip-log-bin",
    "--relay-log=relay",
]
SUM = "SELECT COALESCE(COUNT(*) + SUM(id + total * 100), 0) FROM {}.orders"


@contextlib.contextmanager
def mysql_target() -> Iterator[Server]:
    server = Server("mysql-8.4", options=MYSQL_DEFAULTS, server_id=2, gigabytes=ON_DISK)
    with contextlib.ExitStack() as stack:
        stack.callback(server.remove)
        yield server.start()


@contextlib.contextmanager
def postgres_target() -> Iterator[Postgres]:
    server = Postgres(settings=(), gigabytes=ON_DISK)
    with contextlib.ExitStack() as stack:
        stack.callback(server.remove)
        yield server.start()


class PostgresDatabase:
    def __init__(self, server: Postgres) -> None:
        self.server = server
        self.url = f"postgresql://postgres@127.0.0.1:{server.port}/copy"

    def empty(self) -> None:
        with self.server.connect() as session:
            session.execute("DROP DATABASE IF EXISTS copy WITH (FORCE)")
            session.execute("CREATE DATABASE copy")
            session.execute("CHECKPOINT")

    def psql(self, *commands: str) -> list[object]:
        options = ["-XqAt", "-vON_ERROR_STOP=1", *(f"--command={each}" for each in commands)]
        return [postgres_tool("psql"), *options, self.url]

    def sum(self, schema: str) -> int:
        return int(float(_call(self.psql(SUM.format(schema)))))


def _call(command: list[object]) -> str:
    return subprocess.check_output(list(map(str, command)), text=True)


@dataclass
class Copies:
    program: Path
    scale: float
    stopwatch: Stopwatch

    @contextlib.contextmanager
    def _source(self, scale: float, flavor: str = "mysql-8.4") -> Iterator[Data]:
        """A server of its own, since a peer would read on into the next workload."""
        if not find_tool(flavor, "mysqld"):
            raise MissingError(f"{flavor} is not installed")
        with (
            tempfile.TemporaryDirectory(dir=BUILD) as folder,
            Data(Path(folder), scale * self.scale, flavor) as data,
        ):
            yield data

    def _stream(self, source: Server, name: str, target: str, *options: object) -> list[object]:
        command = [self.program, "stream", r.url(source.port), "--to", target, "--until=end"]
        return [*command, f"--include={name}.orders", "--log-level=warning", *options]

    def _compare(self, readers: list[Reader]) -> dict[str, Figures]:
        return replace(self.stopwatch, patience=3 * self.stopwatch.patience).compare(readers)

    def into_mysql(self, name: str, scale: float) -> dict[str, Figures]:
        with self._source(scale) as data, mysql_target() as target:
            source, workload = data.server, data[name]
            start, expected = workload.path.name, int(source.value(SUM.format(name)))

            def empty() -> None:
                target.sql(f"""STOP REPLICA; RESET REPLICA ALL; DROP DATABASE IF EXISTS _binlane;
                               DROP DATABASE IF EXISTS {name}""")

            def make_replica() -> None:
                empty()
                target.sql(f"""{workload.schema.read_text()}
                    CHANGE REPLICATION SOURCE TO source_host = '127.0.0.1', source_log_pos = 4,
                    source_port = {source.port}, source_user = 'bench', source_password = 'bench',
                    source_log_file = '{start}'""")

            def check(_: Path) -> int:
                return int(target.value(SUM.format(name)))

            wait = f"START REPLICA; DO SOURCE_POS_WAIT('{workload.next_file}', 4)"
            replica = [target.tool("mysql"), "--no-defaults", "-uroot", f"-S{target.socket}"]
            options = ["--snapshot=none", "--from", f"{start}:4", "--schema", workload.schema]
            ours = self._stream(source, name, f"{target.url}?ssl-mode=disabled", *options)
            return self._compare(
                [
                    Reader(COPY, ours, expected, check, prepare=empty),
                    Reader(REPLICA, [*replica, "-e", wait], expected, check, prepare=make_replica),
                ]
            )

    def _bare_copies(self, target: PostgresDatabase, folder: Path) -> list[Reader]:
        """They load the rows that the target has now, from a file, into a table of their types."""
        rows = folder / "rows"
        _call(target.psql(f"\\copy at_rest.orders TO '{rows}'"))
        columns = _call(
            target.psql("""SELECT string_agg(attname || ' ' || format_type(atttypid, atttypmod), ','
                ORDER BY attnum) FROM pg_attribute
                WHERE attrelid = 'at_rest.orders'::regclass AND attnum > 0""")
        )
        load = [f"CREATE SCHEMA at_rest; CREATE TABLE at_rest.orders ({columns})"]
        load.append(f"\\copy at_rest.orders FROM '{rows}'")
        key = "ALTER TABLE at_rest.orders ADD PRIMARY KEY (id)"
        return [Reader(BARE_COPY, target.psql(*load)), Reader(KEYED_COPY, target.psql(*load, key))]

    def snapshot_into_postgres(self) -> dict[str, Figures]:
        if not shutil.which("pgloader"):
            raise MissingError("pgloader is not installed")
        # Debian's pgloader cannot read from MySQL 8.
        with self._source(0.2, "mariadb") as data, postgres_target() as postgres:
            source, target = data.server, PostgresDatabase(postgres)
            expected = int(source.value(SUM.format(data["at_rest"].name)))
            ours = self._stream(source, "at_rest", target.url)
            theirs = f"mysql://bench:bench@127.0.0.1:{source.port}/at_rest"

            def fill() -> None:
                target.empty()
                _call(ours)

            fill()
            # With its default of 100,000 rows, pgloader runs out of heap.
            pgloader = ["pgloader", "--with", "prefetch rows = 10000", theirs, target.url]
            loads = [Reader(COPY, ours), Reader(PGLOADER, pgloader)]
            loads += self._bare_copies(target, data.folder)
            for load in loads:
                load.expected, load.check = expected, lambda _: target.sum("at_rest")
                load.prepare = target.empty
            verify = [self.program, "verify", r.url(source.port), "--to", target.url]
            return self._compare([*loads, Reader(VERIFY, verify, prepare=fill)])

    def changes_into_postgres(self) -> dict[str, Figures]:
        """Each copies the empty table, and is then timed on the changes that were made since."""
        # pg_chameleon asks for SHOW MASTER STATUS, which MySQL 8.4 lacks.
        with self._source(1, "mariadb") as data, postgres_target() as postgres:
            source, target = data.server, PostgresDatabase(postgres)
            source.sql("SET GLOBAL binlog_row_metadata = 'FULL'")
            chameleon = [sys.executable, toolchains.PEERS / "python" / "with_chameleon.py"]
            chameleon += [toolchains.chameleon(target.server.folder), source.port, target.url]
            ours = self._stream(source, "tenth", target.url)

            def change_after(first_copy: list[object]) -> None:
                target.empty()
                source.sql("DROP DATABASE IF EXISTS tenth; CREATE DATABASE tenth")
                with source.connect("tenth") as session:
                    tables, changes = bulk_script(data.scale / 10)
                    session.sql(tables)
                    _call(first_copy)
                    session.sql(changes)

            expected = int(source.value(SUM.format(data["tenth"].name)))
            follow = [*chameleon, "follow", SUM.format("tenth"), expected]
            readers = [
                Reader(COPY, ours, prepare=lambda: change_after(ours)),
                Reader(CHAMELEON, follow, prepare=lambda: change_after([*chameleon, "copy"])),
            ]
            for reader in readers:
                reader.expected, reader.check = expected, lambda _: target.sum("tenth")
            return self._compare(readers)
