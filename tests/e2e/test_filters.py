"""--op, --where, --gtid, --thread and --origin. The oracle for --where is the server's WHERE."""

import pytest
from harness import on
from harness.streams import ids

TYPED = """
CREATE TABLE t (id INT PRIMARY KEY, big BIGINT UNSIGNED, total DECIMAL(20,2), f DOUBLE, day DATE,
  at DATETIME(3), ts TIMESTAMP NULL, span TIME,
  name VARCHAR(9) CHARACTER SET latin1 COLLATE latin1_bin,
  state ENUM('new', 'paid'), raw VARBINARY(4));
SET time_zone = '+00:00';
INSERT INTO t VALUES
  (7, 18446744073709551615, 9.5, 0.1, '2024-01-09', '2024-01-09 10:00:00.5', '2024-01-09 10:00:00',
   '-01:00', 'Zoë', 'new', x'00ff'),
  (10, 18446744073709551614, 10, 1e20, '2024-10-01', '2024-01-09 10:00:00', '2024-01-09 09:00:00',
   '100:00', '7', 'paid', 'a'),
  (70, 9, -0.01, -1, NULL, NULL, NULL, '09:00', 'a=b', NULL, NULL)
"""
CONDITIONS = [
    "id=7",
    "id < 10",
    "ID in (10, 070) and total >= 10.00",
    "big = 18446744073709551614",
    "total > 9.499 AND total <> 10 OR f < 0",
    "total BETWEEN -1 AND 9.5",
    "f = 0.1",
    "day < '2024-2-1'",
    "at = '2024-01-09 10:00:00.500'",
    "ts >= '2024-01-09 09:30:00'",
    "span < '09:00:00'",
    "name = 'Zoë'",
    "t.name = 'a=b'",
    "state != 'new'",
    "state IS NULL",
    "raw = 0x00ff",
]


def ops(records):
    return "".join(record["op"] for record in records)


def test_where_compares_by_type(binlane, db):
    db.sql(TYPED)
    for condition in CONDITIONS:
        expected = [n for (n,) in db.sql(f"SELECT id FROM t WHERE {condition} ORDER BY id")]
        assert 0 < len(expected) < 3
        assert ids(binlane.changes(db, "--where", condition)) == expected, condition
    assert ids(binlane.changes(db, "--where", "ts = 2024-01-09T11:00+01:00")) == [7]


def test_where_says_which_image_it_tests(binlane, db):
    db.sql("""CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 5);
              UPDATE t SET n = 6; UPDATE t SET n = 5; DELETE FROM t""")
    arguments = [*db.stream_arguments(), "--until", "end", "--where"]
    for condition, expected, told in [
        ("n=5", "cuud", "if either passes"),
        ("before.n=5", "ud", "the row before each change"),
        ("after.n=5", "cu", "the row after each change"),
    ]:
        run = binlane.run(*arguments, condition)
        assert ops(run.records) == expected
        assert told in run.stderr
    assert ops(binlane.changes(db, "--op", "Delete, c")) == "cd"
    assert "has no column m" in binlane.run(*arguments, "m=5", status=2).stderr
    assert "cannot be compared" in binlane.run(*arguments, "n=five", status=2).stderr
    masked = binlane.run(*arguments, "n=5", "--mask-column", "*.t.n", status=2)
    assert "masked or excluded" in masked.stderr
    assert masked.stdout == ""


def test_a_snapshot_is_filtered_too(binlane, db):
    db.sql(TYPED)
    options = ["--include", db.glob, "--snapshot", "only", "--where", "total > 0"]
    assert ids(binlane.run("stream", db.server.url, *options).records) == [7, 10]


@on("mysql-8.4+gtid", "mariadb-11.8", "mariadb")
def test_gtid_thread_and_origin(binlane, db):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
    db.server.rotate()
    earlier = db.server.gtids()
    with db.connect() as other:
        if not db.server.is_mariadb:
            other.sql("SET binlog_rows_query_log_events = ON")
        other.sql("INSERT INTO t VALUES (2), (3)")
        thread = other.value("SELECT CONNECTION_ID()")
    gtid = db.server.gtid_since(earlier)
    db.sql("INSERT INTO t VALUES (4)")

    assert "thread" not in binlane.changes(db)[0]["source"]
    records = binlane.changes(db, "--gtid", gtid, "--origin")
    assert ids(records) == [2, 3]
    assert records[0]["source"]["query"] == "INSERT INTO t VALUES (2), (3)"
    script = binlane.run("undo", db.server.url, "--gtid", gtid, "--origin").stdout
    assert f"GTID {gtid}" in script
    assert ": INSERT INTO t VALUES (2), (3)\nDELETE FROM" in script
    if db.server.flavor == "mariadb":
        assert records[0]["source"]["thread"] is None
        assert "11.5" in binlane.run(*db.stream_arguments(), "--thread", thread, status=2).stderr
        return
    assert records[0]["source"]["thread"] == thread
    assert ids(binlane.changes(db, "--thread", thread)) == [2, 3]
    envelopes = binlane.changes(db, "--thread", thread, "--origin", "--format", "debezium")
    sources = [record.get("payload", record)["source"] for record in envelopes]
    assert [source["thread"] for source in sources if source["table"] == "t"] == [thread] * 2


@pytest.mark.parametrize("option", ["--op=c,u", "--where=id=7", "--gtid=0-1-5", "--thread=9"])
def test_a_database_sink_refuses_a_choice(binlane, db, option):
    run = binlane.run(*db.stream_arguments(), "--to", "sqlite://copy.db", option, status=2)
    assert "the copy would not stay equal" in run.stderr
