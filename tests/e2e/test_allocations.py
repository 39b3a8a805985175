"""Each allocation of a run fails in turn: the program's own, and those of its libraries."""

import concurrent.futures
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest
from harness import on
from harness.clocks import without_clocks
from harness.installed import need, run
from harness.support import scratch_folder

EARLY = """
    CREATE TABLE t (id INT UNSIGNED PRIMARY KEY, secret VARCHAR(9) CHARACTER SET latin1,
        state ENUM('new', 'paid') DEFAULT 'new', total DECIMAL(5,2), at DATETIME(3), doc JSON);
    XA START 'x';
    INSERT INTO t VALUES (1, 'Zoë', 'new', 9.5, '2024-02-29 13:14:15.12', '{"a": [1, 2.5]}');
    XA END 'x'; XA PREPARE 'x'
"""
LATE = """
    XA COMMIT 'x'; ALTER TABLE t ADD raw BLOB AFTER id, DROP at;
    BEGIN; INSERT INTO t (id, raw) VALUES (2, x'ff'); UPDATE t SET id = 3 WHERE id = 1; COMMIT;
    RENAME TABLE t TO u; UPDATE u SET state = 'paid'; DELETE FROM u WHERE id = 2
"""
CONNECTOR = {
    "connector.class": "io.debezium.connector.mysql.MySqlConnector",
    "topic.prefix": "shop",
    "snapshot.mode": "no_data",
    "provide.transaction.metadata": True,
    "table.include.list": ".*\\.[tu]",
    "column.mask.with.4.chars": ".*\\.secret",
    "transforms": "unwrap,route,flat",
    "transforms.unwrap.type": "io.debezium.transforms.ExtractNewRecordState",
    "transforms.unwrap.add.fields": "op,table",
    "transforms.route.type": "io.debezium.transforms.ByLogicalTableRouter",
    "transforms.route.topic.regex": "(.*)\\.[tu]",
    "transforms.route.topic.replacement": "$1",
    "transforms.flat.type": "org.apache.kafka.connect.transforms.Flatten$Value",
}
FORMATS = {
    "json": ["--ddl", "--transactions", "--mask-column=*.secret"],
    "debezium": ["--config=../connector.json", "--with-keys"],
}
REPORT = re.compile(r"allocations: (\d+), unfreed: (\d+)\n\Z")


class Outcome(NamedTuple):
    status: int
    stderr: str
    lines: list
    allocations: int = 0
    unfreed: int = 0


@pytest.fixture(scope="module")
def failing_malloc(tmp_path_factory):
    need("cc")
    library = tmp_path_factory.mktemp("preload") / "failing_malloc.so"
    run("cc", "-shared", "-fPIC", "-o", library, Path(__file__).with_name("failing_malloc.c"))
    return library


def difference(what, lines, expected):
    """Where the output first differs, or None."""
    found, wanted = "\n".join(lines), "\n".join(expected)
    if found == wanted:
        return None
    at = max(len(os.path.commonprefix([found, wanted])) - 40, 0)
    return f"{what} {found[at : at + 100]!r} for {wanted[at : at + 100]!r}"


class Reader:
    """Runs one command, which writes `out` and `state` in a folder of the caller's."""

    def __init__(self, command, preload):
        self.command = command
        self.preload = preload

    def read(self, folder, failing=0):
        # With MALLOC_PERTURB_, memory that is unset or freed holds rubbish.
        env = {"LD_PRELOAD": self.preload, "FAIL_ALLOCATION": str(failing), "MALLOC_PERTURB_": "85"}
        done = subprocess.run(
            self.command, cwd=folder, env=env, capture_output=True, timeout=60, check=False
        )
        stderr = done.stderr.decode(errors="replace")
        out = folder / "out"
        lines = without_clocks(out.read_text("utf-8", "replace") if out.exists() else "")
        report = REPORT.search(stderr)
        return Outcome(done.returncode, stderr, lines, *map(int, report.groups() if report else ()))

    def fault(self, folder, outcome, whole):
        """What is wrong with a run in which an allocation failed, or None."""
        if outcome.status not in (0, 1, 2, 3) or not outcome.allocations:
            return "it crashed"
        if outcome.unfreed:
            return "it leaked"
        if outcome.status == 0:
            return difference("it wrote", outcome.lines, whole.lines)
        if "error" not in outcome.stderr:
            return "it gave no reason"
        again = self.read(folder)
        if again.status != 0:
            return f"the next run failed with {again.stderr!r}"
        return difference("the next run left", again.lines, whole.lines)


@on("mysql-8.4", exhaustive=["mariadb"])
@pytest.mark.parametrize(
    ("form", "start"),
    [
        ("json", "new"),
        ("debezium", "resumed"),
        pytest.param("json", "resumed", marks=pytest.mark.exhaustive),
        pytest.param("debezium", "new", marks=pytest.mark.exhaustive),
    ],
)
def test_each_allocation_fails_in_turn(release_binlane, failing_malloc, db, cleanup, form, start):
    parent = scratch_folder()
    cleanup.callback(shutil.rmtree, parent)
    (parent / "connector.json").write_text(json.dumps(CONNECTOR))
    db.server.rotate()
    db.sql(EARLY)
    middle = db.server.end()
    db.sql(LATE)
    command = [release_binlane.path, "read", db.server.rotate(), "--state=state", "--to=out"]
    command += FORMATS[form]
    (parent / "start").mkdir()
    if start == "resumed":
        run(*command, "--until", middle, cwd=parent / "start")
    reader = Reader(command, failing_malloc)
    whole = reader.read(shutil.copytree(parent / "start", parent / "whole"))
    assert (whole.status, whole.unfreed) == (0, 0), whole.stderr
    assert all(word in "".join(whole.lines) for word in ("****", "paid", "RENAME TABLE"))

    def attempt(number):
        folder = shutil.copytree(parent / "start", parent / str(number))
        outcome = reader.read(folder, failing=number)
        fault = reader.fault(folder, outcome, whole)
        shutil.rmtree(folder)
        return outcome.status, fault and f"allocation {number}: {fault}: {outcome.stderr!r}"

    with concurrent.futures.ThreadPoolExecutor(min(os.cpu_count(), 4)) as pool:
        results = list(pool.map(attempt, range(1, whole.allocations + 1)))
    faults = [fault for _, fault in results if fault]
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)
    stopped = sum(status != 0 for status, _ in results)
    assert stopped > 1000, "too few allocations were failed"
