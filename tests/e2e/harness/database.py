"""SQL sessions, and a database that belongs to one test."""

import contextlib
import subprocess

import pymysql
from pymysql.constants import CLIENT


def quoted(name):
    return "`" + name.replace("`", "``") + "`"


class Session:
    """Root over the Unix socket, in utf8mb4 and with autocommit. A context manager."""

    def __init__(self, socket, database=None, **options):
        self.connection = pymysql.connect(
            unix_socket=str(socket),
            user="root",
            database=database,
            charset="utf8mb4",
            autocommit=True,
            ssl_disabled=True,
            client_flag=CLIENT.MULTI_STATEMENTS,
            max_allowed_packet=2**30,
            **options,
        )

    def sql(self, statements, arguments=None):
        """Run statements, separated by semicolons, and return the last one's rows as tuples."""
        with self.connection.cursor() as cursor:
            cursor.execute(statements, arguments)
            rows = cursor.fetchall()
            while cursor.nextset():
                rows = cursor.fetchall()
        return list(rows)

    def value(self, query, arguments=None):
        return self.sql(query, arguments)[0][0]

    def close(self):
        with contextlib.suppress(pymysql.Error):
            self.connection.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class Database:
    """`start` is the log's end just before CREATE DATABASE."""

    def __init__(self, server, name):
        self.server = server
        self.name = name
        self.start = server.end()
        server.sql(f"CREATE DATABASE {quoted(name)} CHARACTER SET utf8mb4")
        self._session = None
        self._process = None

    def connect(self):
        return self.server.connect(self.name)

    def sql(self, statements, arguments=None):
        """See Session.sql. Calls share one session until the server restarts."""
        if self._process is not self.server.process:
            self.close()
            self._session = self.connect()
            self._process = self.server.process
        return self._session.sql(statements, arguments)

    def value(self, query, arguments=None):
        return self.sql(query, arguments)[0][0]

    def run_case(self, case, before=None):
        """Run a script of tests/cases in a session of its own, up to a line that starts so."""
        script = case.path.read_text(encoding="utf-8")
        with self.connect() as session:
            session.sql(script[: script.index(f"\n{before}")] if before else script)

    def tables(self):
        return [name for name, kind in self.sql("SHOW FULL TABLES") if kind != "VIEW"]

    def dump(self, *options):
        """What mysqldump writes, as bytes."""
        program = self.server.tool("mariadb-dump" if self.server.is_mariadb else "mysqldump")
        command = [program, "--no-defaults", "-uroot", f"--socket={self.server.socket}"]
        command += ["--routines", *options, self.name]
        return subprocess.run(command, capture_output=True, check=True).stdout

    def stream_arguments(self, url=None):
        """The command that follows this database from its start."""
        return ["stream", url or self.server.url, "--from", self.start, "--include", self.glob]

    @property
    def glob(self):
        return f"{self.name}.*"

    def close(self):
        if self._session:
            self._session.close()
        self._session = self._process = None
