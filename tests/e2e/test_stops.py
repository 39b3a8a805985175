"""Every stop is recorded, so that `state show` explains it and `state skip` can serve it."""

import json

import pytest
from harness import on
from harness.program import parse_lines

CONNECT = [
    "--format=debezium",
    "--debezium-option=value.converter.schemas.enable=false",
    "--debezium-option=time.precision.mode=connect",
]
TIMES = "CREATE TABLE t (id INT PRIMARY KEY, t TIME NOT NULL)"


def stopped(binlane, *state):
    return json.loads(binlane.run("state", "show", *(state or ["state"]), "--json").stdout)[
        "stopped"
    ]


def ids(records):
    return [record["after"]["id"] for record in records if "after" in record]


@on("mysql-8.4", "mariadb")
@pytest.mark.parametrize("to", ["-", "out"])
def test_each_change_that_a_format_refuses_can_be_skipped(db, binlane, tmp_path, to):
    db.sql(TIMES)
    db.sql("INSERT INTO t VALUES (1, '1:00'), (2, '-1:00'), (3, '1:00'), (4, '-1:00')")
    db.sql("BEGIN; INSERT INTO t VALUES (5, '-1:00'); INSERT INTO t VALUES (6, '1:00'); COMMIT")
    command = [*db.stream_arguments(), "--until=end", *CONNECT, "--state=state", f"--to={to}"]
    records = []
    for _ in range(3):
        for _ in range(2):
            run = binlane.run(*command, status=3)
            records += run.records
        assert "binlane state skip" in run.stderr
        assert f"{db.name}.t.t" in stopped(binlane)["reason"]
        assert not stopped(binlane)["skip"]
        binlane.run("state", "skip", "state")
        assert stopped(binlane)["skip"]
    run = binlane.run(*command)
    assert "warning: skipping" in run.stderr
    records = parse_lines((tmp_path / to).read_bytes()) if to == "out" else records + run.records
    assert ids(records) == [1, 3, 6]
    assert stopped(binlane) is None


def test_a_refused_change_comes_once_when_the_cause_is_fixed(db, binlane):
    db.sql(f"{TIMES}; INSERT INTO t VALUES (1, '1:00'), (2, '-1:00')")
    command = [*db.stream_arguments(), "--until=end", *CONNECT, "--state=state", "--transactions"]
    records = binlane.run(*command, status=3).records + binlane.run(*command, "--lossless").records
    assert [record.get("status") for record in records] == ["BEGIN", None, None, "END"]
    assert [record["transaction"]["total_order"] for record in records[1:3]] == [1, 2]
    assert stopped(binlane) is None


def test_a_refused_snapshot_row_is_explained_and_cannot_be_skipped(db, binlane):
    db.sql(f"{TIMES}; INSERT INTO t VALUES (1, '-1:00')")
    command = ["stream", db.server.url, "--include", db.glob, "--snapshot=only", "--state=state"]
    assert "state skip" not in binlane.run(*command, *CONNECT, status=3).stderr
    assert f"{db.name}.t.t" in stopped(binlane)["reason"]
    assert "nothing to skip" in binlane.run("state", "skip", "state", status=2).stderr
    assert ids(binlane.run(*command, *CONNECT, "--lossless").records) == [1]


@pytest.mark.parametrize("flavor", ["mysql-8.4", "mariadb"])
def test_a_purged_log_is_explained_and_cannot_be_skipped(fresh_server, binlane, flavor):
    server = fresh_server(flavor)
    db = server.database()
    command = ["stream", server.url, "--until=end", "--state=state"]
    binlane.run(*command)
    db.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
    server.rotate()
    server.purge()
    binlane.run(*command, status=3)
    assert "purged" in stopped(binlane)["reason"]
    assert "binlane state set" in binlane.run("state", "skip", "state", status=2).stderr
    binlane.run(*command, status=3)
    binlane.run("state", "set", "state", "now")
    assert stopped(binlane) is None


def test_a_stop_of_the_sink_is_explained_until_it_is_mended(db, binlane, tmp_path):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
    command = [*db.stream_arguments(), "--until=end", "--state=state", "--to=out"]
    binlane.run(*command)
    written = (tmp_path / "out").read_bytes()
    (tmp_path / "out").write_bytes(written[:10])
    run = binlane.run(*command, status=3)
    assert stopped(binlane)["reason"] in run.stderr
    (tmp_path / "out").write_bytes(written)
    binlane.run(*command)
    assert stopped(binlane) is None


def test_each_change_that_kafka_refuses_can_be_skipped(db, binlane, broker):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, v LONGTEXT)")
    db.sql("INSERT INTO t VALUES (1, ''), (2, REPEAT('x', 2e6)), (3, ''), (4, REPEAT('x', 2e6))")
    cursors = [record["source"]["cursor"] for record in binlane.changes(db)]
    sink = ["--to", broker.url, "--topic-prefix", db.name]
    command = [*db.stream_arguments(), "--until=end", *sink]
    for cursor in cursors[1::2]:
        assert "binlane state skip" in binlane.run(*command, status=3).stderr
        assert f"{cursor} is too large" in stopped(binlane, *sink)["reason"]
        binlane.run("state", "skip", *sink)
    binlane.run(*command)
    messages = broker.read(f"{db.name}.{db.name}.t")
    assert sorted(ids(json.loads(message.value) for message in messages)) == [1, 3]
    assert stopped(binlane, *sink) is None
