"""The kinds of server: where their programs are, and their initialised data folders."""

import os
import shutil
import subprocess
import tempfile
import zlib
from pathlib import Path

import pytest

from .support import CACHE, IN_CI, cached, missing

MYSQL_FOLDERS = {
    "mysql-5.7": "mysql-5.7",
    "mysql-8.0": "mysql-8.0.33",
    "mysql-8.4": "mysql-8.4.2",
    "mysql-9": "mysql-9.6.0",
}
MYSQL_FLAVORS = tuple(MYSQL_FOLDERS)
FLAVORS = (*MYSQL_FLAVORS, "mariadb")
UNPACKED_MARIADBS = ("mariadb-11.8", "mariadb-10.5")  # "mariadb" is the system's own
MARIADB_PLUGINS = CACHE / "mariadb-plugins"
MARIADB_NAMES = {"mysqld": "mariadbd", "mysql": "mariadb", "mysqlbinlog": "mariadb-binlog"}


def on(*flavors, exhaustive=()):
    """Run a test with `server` and `db` on each flavor, as in "mysql-8.0" or "mysql-8.0+gtid".

    Those in `exhaustive` run only with BINLANE_TEST_ALL=1.
    """
    rare = [pytest.param(name, marks=pytest.mark.exhaustive) for name in exhaustive]
    return pytest.mark.parametrize("server", [*flavors, *rare], indirect=True)


def find_tool(flavor, name):
    if flavor == "mariadb":
        path = os.environ["PATH"] + ":/usr/sbin"
        found = shutil.which(MARIADB_NAMES.get(name, name), path=path)
    elif flavor in UNPACKED_MARIADBS:
        found = shutil.which(CACHE / "servers" / flavor / "bin" / MARIADB_NAMES.get(name, name))
    else:
        found = shutil.which(CACHE / "servers" / MYSQL_FOLDERS[flavor] / "bin" / name)
    return Path(found) if found else None


def tool(flavor, name):
    """The flavor's mysqld, mysql, mysqlbinlog or other program."""
    return find_tool(flavor, name) or missing(f"{name} of {flavor}")


def default_flavor():
    """MySQL 8.4, or MariaDB on a machine without it."""
    return "mysql-8.4" if IN_CI or find_tool("mysql-8.4", "mysqld") else "mariadb"


def storage_options(flavor):
    """Small and fast, at the cost of safety in a power cut. A kill -9 loses nothing."""
    options = [
        "--innodb-buffer-pool-size=64M",
        "--innodb-flush-log-at-trx-commit=2",
        "--innodb-use-native-aio=0",
    ]
    if flavor.startswith(("mysql-5.7", "mariadb")):
        options += ["--innodb-log-file-size=48M", "--innodb-doublewrite=0"]
    else:
        options += ["--innodb-redo-log-capacity=64M", "--innodb-doublewrite=OFF"]
    return [*options, "--user=root"] if os.geteuid() == 0 else options


def template(flavor):
    """A data folder with no binary log, in which root has no password."""
    script = ""
    if flavor in UNPACKED_MARIADBS:
        program, options = tool(flavor, "mysqld"), ["--bootstrap"]
        script = (program.parents[1] / "bootstrap.sql").read_text()
    elif flavor == "mariadb":
        program = tool(flavor, "mariadb-install-db")
        # --force goes on where the host name does not resolve, as in a bare container.
        options = ["--auth-root-authentication-method=normal", "--skip-test-db", "--force"]
    else:
        program = tool(flavor, "mysqld")
        options = ["--initialize-insecure"] + ["--skip-log-bin"] * (flavor != "mysql-5.7")
    command = [program, "--no-defaults", *options, *storage_options(flavor)]

    def initialise(folder):
        # A starting server deletes other servers' files in a shared temporary folder.
        with tempfile.TemporaryDirectory() as private:
            done = subprocess.run(
                [*command, f"--datadir={folder}", f"--tmpdir={private}"],
                input=script,
                capture_output=True,
                text=True,
                check=False,
            )
        assert done.returncode == 0, done.stdout + done.stderr
        (folder / "auto.cnf").unlink(missing_ok=True)  # each copy makes its own UUID

    recipe = f"{command} {tool(flavor, 'mysqld').stat().st_mtime}"
    return cached(f"templates/{flavor}-{zlib.crc32(recipe.encode()):08x}", initialise)
