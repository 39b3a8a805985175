"""A throwaway MySQL or MariaDB server on loopback."""

import contextlib
import itertools
import shutil
import subprocess
import threading
from typing import NamedTuple
from urllib.parse import quote, urlencode

import pymysql

from .database import Database, Session
from .flavors import MARIADB_PLUGINS, storage_options, template, tool
from .support import free_port, scratch_folder, wait_until


class Position(NamedTuple):
    """Prints as FILE:POS, so it can be passed to --from and --until."""

    file: str
    offset: int

    def __str__(self):
        return f"{self.file}:{self.offset}"


class Server:
    """Logs rows to bin.000001 and on, with otherwise default settings. `options` override these.

    `gtid` is MySQL's gtid_mode; MariaDB always has GTIDs. `gigabytes` is the room it will need.
    """

    def __init__(self, flavor, *, gtid=False, options=(), server_id=1, gigabytes=1):
        self.flavor = flavor
        self.is_mariadb = flavor.startswith("mariadb")
        self.gtid = gtid
        self.options = list(options)
        self.server_id = server_id
        source = template(flavor)
        self.folder = scratch_folder(gigabytes)
        self.datadir = self.folder / "data"
        self.socket = self.folder / "socket"
        self.error_log = self.folder / "error.log"
        self.port = free_port()
        self.process = None
        self._session = None
        self._lock = threading.Lock()
        self._numbers = itertools.count(1)
        shutil.copytree(source, self.datadir)

    def _command(self):
        command = [
            self.tool("mysqld"),
            "--no-defaults",
            f"--datadir={self.datadir}",
            f"--tmpdir={self.folder}",
            f"--socket={self.socket}",
            f"--pid-file={self.folder / 'pid'}",
            f"--port={self.port}",
            "--bind-address=127.0.0.1",
            f"--server-id={self.server_id}",
            "--binlog-format=ROW",
            "--sync-binlog=0",
            "--max-allowed-packet=1G",
            *storage_options(self.flavor),
        ]
        if "--skip-log-bin" not in self.options:
            command.append("--log-bin=bin")
        if self.flavor != "mysql-5.7" and not self.is_mariadb:
            command.append("--mysqlx=OFF")
        if self.flavor == "mysql-5.7":
            # Without these, that build finds neither its plugins nor the texts of its errors.
            base = command[0].parents[1]
            command += [f"--plugin-dir={base}/lib/plugin", f"--lc-messages-dir={base}/share/mysql"]
        if self.flavor == "mariadb" and MARIADB_PLUGINS.is_dir():
            command.append(f"--plugin-dir={MARIADB_PLUGINS}")
        if not self.is_mariadb:
            # The latest releases have these on by default.
            switch = "ON" if self.gtid else "OFF"
            command += [f"--gtid-mode={switch}", f"--enforce-gtid-consistency={switch}"]
        return command + self.options

    def _is_ready(self):
        assert self.process.poll() is None, self.error_log.read_text(errors="replace")[-3000:]
        with contextlib.suppress(pymysql.OperationalError):
            self._session = self.connect()
        return self._session

    def start(self):
        with self.error_log.open("ab") as log:
            self.process = subprocess.Popen(
                self._command(), stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        self._session = None
        wait_until(lambda: self.socket.exists() and self._is_ready(), f"{self.flavor} to start")
        return self

    def _end(self, how):
        if self._session:
            self._session.close()
            self._session = None
        if self.process:
            how(self.process)
            self.process.wait(120)
            self.process = None
        self.socket.with_suffix(".lock").unlink(missing_ok=True)

    def stop(self):
        """A clean shutdown, which closes the binary log."""
        self._end(subprocess.Popen.terminate)

    def kill(self):
        self._end(subprocess.Popen.kill)

    def restart(self):
        self.stop()
        self.start()

    @contextlib.contextmanager
    def stopped(self):
        """Stopped inside the block, where its files or `options` may be changed."""
        self.stop()
        yield
        self.start()

    def remove(self):
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def tool(self, name):
        """The path of this flavor's mysqld, mysql or mysqlbinlog."""
        return tool(self.flavor, name)

    @property
    def url(self):
        return self.url_for()

    def url_for(self, user="root", password=None, *, host="127.0.0.1", port=None, **query):
        """A URL whose query has the keywords: ssl_mode="required" gives ?ssl-mode=required."""
        account = quote(user, "") + ("" if password is None else ":" + quote(password, ""))
        pairs = {key.replace("_", "-"): value for key, value in query.items()}
        rest = "?" + urlencode(pairs, quote_via=quote) if pairs else ""
        return f"mysql://{account}@{host}:{port or self.port}{rest}"

    def connect(self, database=None):
        """A new session of root's, for a thread or a transaction of its own."""
        return Session(self.socket, database)

    def sql(self, statements, arguments=None):
        """See Session.sql."""
        with self._lock:
            return self._session.sql(statements, arguments)

    def value(self, query, arguments=None):
        return self.sql(query, arguments)[0][0]

    def database(self, name=None):
        """A new, empty database."""
        return Database(self, name or f"test{next(self._numbers)}")

    def end(self):
        """Where the next event will start."""
        name, size = self.sql("SHOW BINARY LOGS")[-1][:2]
        return Position(name, size)

    def binlogs(self):
        """The paths of the binary logs, oldest first. Works while stopped too."""
        names = (self.datadir / "bin.index").read_text().split()
        return [self.datadir / name for name in names]

    def rotate(self):
        """Close the current binary log and return its path."""
        closed = self.binlogs()[-1]
        self.sql("FLUSH BINARY LOGS")
        return closed

    def settle(self):
        """Wait for the checkpoint that MariaDB adds to a new binary log in the background."""

        def has_checkpoint():
            file = self.end().file
            events = self.sql(f"FLUSH ENGINE LOGS; SHOW BINLOG EVENTS IN '{file}'")
            return any(event[2] == "Binlog_checkpoint" and event[5] == file for event in events)

        if self.is_mariadb:
            wait_until(has_checkpoint, "the binlog checkpoint")

    def purge(self):
        """Remove all but the current binary log. MariaDB keeps one until InnoDB has flushed."""

        def purged():
            self.sql(f"FLUSH ENGINE LOGS; PURGE BINARY LOGS TO '{self.end().file}'")
            return len(self.binlogs()) == 1

        wait_until(purged, "the purge")

    def gtids(self):
        """What has been executed, as --from gtid: takes it."""
        variable = "gtid_binlog_pos" if self.is_mariadb else "gtid_executed"
        return self.value(f"SELECT @@GLOBAL.{variable}").replace("\n", "")

    def gtid_since(self, earlier):
        """That of the one transaction since `earlier`, which gtids() gave."""
        if self.is_mariadb:
            (gtid,) = set(self.gtids().split(",")) - set(earlier.split(","))
            return gtid
        return self.value("SELECT GTID_SUBTRACT(@@GLOBAL.gtid_executed, %s)", [earlier])

    def replicate_from(self, primary):
        """Start replicating by GTIDs, and wait until this server has caught up."""
        if self.is_mariadb:
            self.sql(f"""CHANGE MASTER TO master_host = '127.0.0.1', master_port = {primary.port},
                         master_user = 'root', master_connect_retry = 1,
                         master_use_gtid = slave_pos; START SLAVE""")
        else:
            self.sql(f"""CHANGE REPLICATION SOURCE TO source_host = '127.0.0.1',
                         source_port = {primary.port}, source_user = 'root', source_ssl = 1,
                         source_auto_position = 1, source_connect_retry = 1; START REPLICA""")
        self.catch_up_with(primary)

    def catch_up_with(self, primary):
        wait = "MASTER_GTID_WAIT" if self.is_mariadb else "WAIT_FOR_EXECUTED_GTID_SET"
        assert self.value(f"SELECT {wait}(%s, 60)", [primary.gtids()]) == 0

    def dump_sessions(self):
        """The ids of the sessions that read the binary log, as KILL takes them."""
        query = "SELECT id FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'"
        return [row[0] for row in self.sql(query)]
