"""A throwaway PostgreSQL server on loopback."""

import contextlib
import itertools
import os
import shutil
import signal
import subprocess
from pathlib import Path

import psycopg

from .support import free_port, missing, scratch_folder, wait_until

# PostgreSQL refuses to run as root.
ACCOUNT = {"user": "postgres", "group": "postgres"} if os.geteuid() == 0 else {}
FAST = ("fsync=off", "full_page_writes=off")


def postgres_tool(name):
    found = [*sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}")), shutil.which(name)]
    return next(filter(None, found), None) or missing(f"PostgreSQL's {name}")


class Postgres:
    """Trusts the user postgres, and asks all others for a password. A kill -9 loses nothing."""

    def __init__(self, settings=FAST, gigabytes=1):
        initdb = postgres_tool("initdb")
        self.folder = scratch_folder(gigabytes)
        self.datadir = self.folder / "data"
        self.port = free_port()
        self.settings = list(settings)
        self.process = None
        self._numbers = itertools.count(1)
        self.give(self.folder)
        command = [
            initdb,
            "-N",
            "-Upostgres",
            "-Atrust",
            "-EUTF8",
            "--locale=C.UTF-8",
            self.datadir,
        ]
        subprocess.run(command, capture_output=True, check=True, cwd=self.folder, **ACCOUNT)
        (self.datadir / "pg_hba.conf").write_text(
            "host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
        )

    @staticmethod
    def give(path):
        """Make a file the server's own."""
        if ACCOUNT:
            shutil.chown(path, **ACCOUNT)

    def _is_ready(self):
        assert self.process.poll() is None, (self.folder / "log").read_text(errors="replace")
        with contextlib.suppress(psycopg.OperationalError), self.connect():
            return True
        return False

    def start(self):
        command = [postgres_tool("postgres"), "-D", self.datadir, "-h127.0.0.1", f"-p{self.port}"]
        command += ["-k", "", *(f"--{setting}" for setting in self.settings)]
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                **ACCOUNT,
            )
        wait_until(self._is_ready, "PostgreSQL to start")
        return self

    def _end(self, number):
        if self.process:
            self.process.send_signal(number)
            self.process.wait(120)
            self.process = None

    def stop(self):
        self._end(signal.SIGINT)

    def kill(self):
        """All its processes end at once, and it recovers from its log at the next start."""
        self._end(signal.SIGQUIT)

    def remove(self):
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def connect(self, database="postgres"):
        return psycopg.connect(
            host="127.0.0.1", port=self.port, user="postgres", dbname=database, autocommit=True
        )

    def database(self):
        """The name of a new, empty database."""
        name = f"copy{next(self._numbers)}"
        with self.connect() as session:
            session.execute(f"CREATE DATABASE {name}")
        return name

    def drop(self, database):
        with self.connect() as session:
            session.execute(f"DROP DATABASE {database} WITH (FORCE)")
