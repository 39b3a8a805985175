"""Fixtures for the comparison with real Debezium. BINLANE names the program."""

import contextlib
import os
from collections import Counter
from pathlib import Path

import pytest
from harness import ROOT, Binlane, Server

from debezium import Debezium

TALLY = pytest.StashKey[Counter]()


@pytest.fixture(scope="session")
def tally(request):
    """Counts what was compared, for the summary."""
    return request.config.stash.setdefault(TALLY, Counter())


def pytest_terminal_summary(terminalreporter, config):
    terminalreporter.section("compared with Debezium")
    for what, count in sorted(config.stash.get(TALLY, {}).items()):
        terminalreporter.line(f"{count:7} {what}")


@pytest.fixture(scope="session")
def debezium(tmp_path_factory):
    with contextlib.closing(Debezium(tmp_path_factory.mktemp("debezium"))) as jvm:
        yield jvm


@pytest.fixture
def binlane(tmp_path):
    path = Path(os.environ.get("BINLANE", ROOT / "build" / "binlane")).resolve()
    with contextlib.closing(Binlane(path, tmp_path)) as program:
        yield program


@pytest.fixture(scope="module")
def server(request):
    """The server that @on(...) names, with the connector's account and a table for end marks."""
    flavor, _, extra = request.param.partition("+")
    option = "annotate-row-events" if flavor == "mariadb" else "rows-query-log-events"
    started = Server(flavor, gtid=extra == "gtid", options=[f"--binlog-{option}=ON"])
    try:
        started.start().sql(
            "CREATE USER cdc@'127.0.0.1' IDENTIFIED BY 'secret';"
            "GRANT SELECT, RELOAD, SHOW DATABASES, REPLICATION SLAVE, REPLICATION CLIENT"
            " ON *.* TO cdc@'127.0.0.1';"
            "CREATE DATABASE marks; CREATE TABLE marks.t (mark VARCHAR(50))"
        )
        yield started
    finally:
        started.remove()
