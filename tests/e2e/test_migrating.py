"""The debezium and estuary formats and connector files, where no Java is needed to judge them."""

import base64
import json
import signal
import subprocess

import pytest
from harness import on, walk

BARE = [f"--debezium-option={part}.converter.schemas.enable=false" for part in ("key", "value")]
DEBEZIUM = ["--format", "debezium", *BARE]
LOSSY = """
SET sql_mode = '';
CREATE TABLE t (id INT PRIMARY KEY, big BIGINT UNSIGNED, day DATE, n INT DEFAULT 5, y YEAR);
INSERT INTO t VALUES (1, 18446744073709551615, '0000-00-00', NULL, 0);
INSERT INTO t VALUES (2, 18446744073709551614, '2019-00-07', NULL, 0)
"""


def unscaled(text):
    return int.from_bytes(base64.b64decode(text), "big", signed=True)


def test_losses_are_matched_and_named_once(db, binlane):
    db.sql(LOSSY)
    run = binlane.run(*db.stream_arguments(), "--until", "end", *DEBEZIUM)
    assert run.records[0]["after"] == {"id": 1, "big": -1, "day": None, "n": 5, "y": 1900}
    for column in ("big", "day", "n", "y"):
        assert run.stderr.count(f"{db.name}.t.{column}:") == 1
    assert "--lossless" in run.stderr


def test_lossless(db, binlane):
    db.sql(LOSSY)
    run = binlane.run(*db.stream_arguments(), "--until", "end", *DEBEZIUM, "--lossless")
    row = run.records[1]["after"]
    assert unscaled(row.pop("big")) == 2**64 - 2
    assert row == {"id": 2, "day": "2019-00-07", "n": None, "y": 0}
    assert "warning" not in run.stderr


def test_decimals_around_each_byte_boundary(db, binlane):
    numbers = [s * (2**bits + d) for bits in range(7, 210, 8) for d in (-1, 0, 1) for s in (1, -1)]
    db.sql("CREATE TABLE t (n DECIMAL(65, 0))")
    db.sql("INSERT INTO t VALUES " + ",".join(f"({number})" for number in numbers))
    shortest = [
        n.to_bytes((n + (n < 0)).bit_length() // 8 + 1, "big", signed=True) for n in numbers
    ]
    assert [base64.b64decode(r["after"]["n"]) for r in binlane.changes(db, *DEBEZIUM)] == shortest


def test_tombstones_come_only_with_keys(db, binlane):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1); UPDATE t SET id = 2")
    assert [record["op"] for record in binlane.changes(db, *DEBEZIUM)] == ["c", "d", "c"]
    lines = binlane.changes(db, *DEBEZIUM, "--with-keys")
    assert [(line["key"]["id"], line["value"] and line["value"]["op"]) for line in lines] == [
        (1, "c"),
        (1, "d"),
        (1, None),
        (2, "c"),
    ]
    assert lines[3]["headers"]["__debezium.oldkey"] == '{"id":1}'
    assert {line["topic"] for line in lines} == {f"binlane.{db.name}.t"}


def test_a_column_that_was_not_logged_is_not_null(db, binlane):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT); INSERT INTO t VALUES (1, 2, 3)")
    db.sql("SET binlog_row_image = MINIMAL; UPDATE t SET a = 5")
    run = binlane.run(*db.stream_arguments(), "--until", "end", *DEBEZIUM)
    assert run.records[1]["after"] == {"id": 1, "a": 5}
    assert f"{db.name}.t.b: the server did not log" in run.stderr


def test_a_time_that_the_mode_cannot_hold_stops_before_its_row(db, binlane):
    db.sql("CREATE TABLE t (t TIME NOT NULL); INSERT INTO t VALUES ('1:00'), ('-1:00')")
    command = [*db.stream_arguments(), "--until", "end", *DEBEZIUM, "--state", "state"]
    run = binlane.run(*command, "--debezium-option", "time.precision.mode=connect", status=3)
    assert f"{db.name}.t.t" in run.stderr
    assert binlane.run(*command, "--lossless").records[-1]["after"] == {"t": "-01:00:00"}


def test_defaults_are_known_with_full_row_metadata(shared_server, binlane):
    server = shared_server(None, options=["--binlog-row-metadata=FULL"])
    db = server.database()
    db.sql("CREATE TABLE t (n INT DEFAULT 5)")
    db.start = server.end()
    db.sql("INSERT INTO t VALUES (NULL)")
    assert binlane.changes(db, *DEBEZIUM)[0]["after"] == {"n": 5}


def test_transaction_counters_survive_a_restart(db, binlane):
    rows = 60_000
    db.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    db.sql("INSERT INTO t VALUES " + ",".join(f"({i})" for i in range(rows)))
    command = [*db.stream_arguments(), "--until", "end", *DEBEZIUM, "--transactions"]
    first = binlane.start(*command, "--state", "state", stdout=subprocess.PIPE)
    lines = first.each_record()
    records = [next(lines) for _ in range(100)]
    first.send_signal(signal.SIGTERM)
    records += lines
    first.wait()
    assert len(records) < rows
    begin, *changes, end = records + binlane.run(*command, "--state", "state").records
    assert (begin["status"], end["status"], end["event_count"]) == ("BEGIN", "END", rows)
    assert [change["transaction"]["total_order"] for change in changes] == [*range(1, rows + 1)]


@on("mysql-8.4+gtid", "mariadb")
def test_estuary_documents(db, server, binlane):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, at DATETIME(3), n DECIMAL(4, 2))")
    start = server.end()
    db.sql("INSERT INTO t VALUES (1, '2024-05-06 07:08:09.120', 1.5), (2, NULL, NULL)")
    db.sql("UPDATE t SET n = 2; UPDATE t SET id = 3 WHERE id = 2; DELETE FROM t WHERE id = 3")
    events = walk(server.datadir / start.file)
    ends = [event.end for event in events if event.is_rows and event.start > start.offset]
    documents = binlane.changes(db, "--format", "estuary")
    metas = [document.pop("_meta") for document in documents]
    places = [("c", 0, 0), ("c", 0, 1), ("u", 1, 1), ("u", 1, 3), ("d", 2, 0), ("c", 2, 1)]
    assert [(meta["op"], meta["source"]["cursor"]) for meta in metas] == [
        (op, f"{start.file}:{ends[event]}:{index}") for op, event, index in [*places, ("d", 3, 0)]
    ]
    assert list(metas[0]["source"]) == ["ts_ms", "schema", "table", "cursor", "txid"]
    assert (
        documents[0]
        == metas[2]["before"]
        == {"id": 1, "at": "2024-05-06T07:08:09.12Z", "n": "1.50"}
    )
    assert documents[-1] == {"id": 3, "at": None, "n": "2.00"}

    only = ["stream", server.url, "--include", db.glob, "--snapshot", "only"]
    assert binlane.run(*only, "--format", "estuary").records[0]["_meta"] == {
        "op": "c",
        "source": {"schema": db.name, "snapshot": True, "table": "t", "cursor": "backfill:0"},
    }


@pytest.fixture
def connector(db, server):
    """A connector's properties, for a database with one row in each of two tables."""
    db.sql("CREATE TABLE kept (n DECIMAL(3, 1)); INSERT INTO kept VALUES (1.5)")
    db.sql("CREATE TABLE kept_not (n INT); INSERT INTO kept_not VALUES (1)")
    server.sql(f"CREATE USER {db.name}@'127.0.0.1' IDENTIFIED BY 'p@ss:é%/'")
    server.sql(f"GRANT ALL ON *.* TO {db.name}@'127.0.0.1'")
    return {
        "connector.class": "io.debezium.connector.mysql.MySqlConnector",
        "tasks.max": 1,
        "database.hostname": "127.0.0.1",
        "database.port": server.port,
        "database.user": db.name,
        "database.password": "p@ss:é%/",
        "topic.prefix": "shop",
        "table.include.list": f"nothing, {db.name.upper()}\\.k.{{1\\,3}}",
        "decimal.handling.mode": "string",
        "include.schema.changes": False,
        "snapshot.mode": "initial_only",
    }


def as_properties(config, prefix=""):
    escaped = {name: str(value).replace("\\", "\\\\") for name, value in config.items()}
    lines = [f"{prefix}{name} = {value}" for name, value in escaped.items()]
    return "\r\n".join(["# a comment \\", "! another", *lines]).replace(
        "nothing, ", "nothing,\\\n  "
    )


FORMS = {
    "bare": lambda config: json.dumps(config).encode(),
    "wrapped": lambda config: json.dumps({"name": "x", "config": config}).encode("utf-16"),
    "properties": lambda config: as_properties(config).encode("latin-1"),
    "escaped": lambda config: as_properties(config).replace("é", "\\u00e9").encode(),
    "server": lambda config: as_properties(config, "debezium.source.").encode(),
    "secret": lambda config: json.dumps(config | {"database.password": "${env:HUSH}"}).encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_connector_file(connector, db, binlane, tmp_path, form):
    (tmp_path / "connector").write_bytes(FORMS[form](connector))
    run = binlane.run("stream", "--config", "connector", env={"HUSH": "p@ss:é%/"})
    [record] = run.records
    assert record["schema"]["name"] == f"shop.{db.name}.kept.Envelope"
    assert (record["payload"]["op"], record["payload"]["after"]) == ("r", {"n": "1.5"})
    assert "do not apply, and are ignored: tasks.max\n" in run.stderr


def test_connector_file_with_binlog_files(connector, db, server, binlane, tmp_path):
    (tmp_path / "connector").write_text(json.dumps(connector))
    run = binlane.run("read", server.binlogs()[-1], "--from", db.start, "--config", "connector")
    assert [record["payload"]["after"] for record in run.records] == [{"n": "1.5"}]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("transforms", "unwrap"),
        ("value.converter", "io.confluent.connect.protobuf.ProtobufConverter"),
        ("connector.class", "io.debezium.connector.postgresql.PostgresConnector"),
        ("column.mask.hash.SHA-0.with.salt.hush", "a.b.c"),
        ("time.precision.mode", "adaptive"),
        ("snapshot.mode", "always"),
        ("table.include.list", "a.(b"),
        ("database.password", "${vault:hush}"),
    ],
)
def test_what_would_change_records_is_refused_by_name(binlane, tmp_path, name, value):
    (tmp_path / "connector").write_text(json.dumps({"topic.prefix": "shop", name: value}))
    run = binlane.run("stream", "--config", "connector", status=2)
    assert name.split(".SHA")[0] in run.stderr
    assert "hush" not in run.stderr
