"""Only committed rows come out: rollbacks, savepoints, XA, compression and statements."""

import subprocess

import pytest
from harness import assert_replays, binlog, on, walk
from harness.streams import assert_ordered, ids, state

TABLES = "CREATE TABLE t (id INT PRIMARY KEY, v LONGTEXT);CREATE TABLE plain (n INT) ENGINE=MyISAM"
# What cannot be undone makes MySQL 5.7 and MariaDB log a rollback in place of dropping the rows.
LASTING = "INSERT INTO plain VALUES (0); CREATE TEMPORARY TABLE x (n INT); DROP TEMPORARY TABLE x"


def rows(first, count, size=10):
    return "".join(
        f"INSERT INTO t VALUES ({n}, REPEAT('x', {size}));" for n in range(first, first + count)
    )


def changes(binlane, db, *arguments, **options):
    return binlane.changes(db, "--exclude", "*.plain", *arguments, **options)


def logged_rows(db):
    return sum(e.is_rows for e in walk(db.server.binlogs()[-1]) if e.start > db.start.offset)


@on("mysql-8.4", "mysql-5.7", "mariadb")
@pytest.mark.parametrize("size", [10, 2**20], ids=["in memory", "on disk"])
def test_savepoints_are_honoured(binlane, db, size):
    db.sql(TABLES)
    db.sql(
        f"BEGIN; {rows(1, 5, size)} SAVEPOINT Outer1; {LASTING}; {rows(10, 3, size)}"
        f"SAVEPOINT `a``b`; {rows(20, 3, size)} ROLLBACK TO `a``b`; {rows(30, 1, size)}"
        f"ROLLBACK TO outer1; {rows(40, 1, size)} SAVEPOINT Outer1; {rows(50, 6, size)}"
        f"SAVEPOINT last; {LASTING}; {rows(60, 1, size)} ROLLBACK TO last; COMMIT"
    )
    assert logged_rows(db) > 20 or db.server.flavor == "mysql-8.4"
    records = changes(binlane, db)
    assert ids(records) == [1, 2, 3, 4, 5, 40, 50, 51, 52, 53, 54, 55]
    assert_replays(db, records, ["t"])


@on("mysql-5.7", "mariadb")
@pytest.mark.parametrize("names", ["шаг ШАГ", "etape Étape", "ά Α", "ёж еж", "a1 b1", "点1 奌1"])
def test_savepoints_are_told_apart_as_the_server_does(binlane, db, names):
    first, second = names.split()
    db.sql(f"{TABLES}; BEGIN; {rows(1, 1)} SAVEPOINT {first}; {rows(2, 1)} SAVEPOINT {second}")
    db.sql(f"{LASTING}; {rows(3, 1)} ROLLBACK TO {first}; COMMIT")
    assert logged_rows(db) > 3
    assert_replays(db, changes(binlane, db), ["t"])


def roll_back_in_the_log(db, inserts):
    db.sql(f"BEGIN; {inserts} {LASTING}; ROLLBACK")
    assert db.value("SELECT COUNT(*) FROM t") == 0


@on("mysql-5.7")
def test_a_logged_rollback_drops_its_rows(binlane, db):
    db.sql(TABLES)
    roll_back_in_the_log(db, rows(1, 2))
    db.sql(rows(9, 1))
    assert logged_rows(db) == 4
    assert ids(changes(binlane, db)) == [9]


@on("mysql-5.7", "mariadb", "mysql-8.4")
def test_a_rollback_after_many_rows_delivers_none(binlane, db):
    db.sql(TABLES)
    db.server.rotate()
    roll_back_in_the_log(db, rows(1, 6, 2**20))
    db.sql(f"BEGIN; {rows(9, 6, 2**20)} COMMIT")
    log = db.server.rotate()
    assert sum(it.is_rows for it in walk(log)) >= (6 if db.server.flavor == "mysql-8.4" else 12)
    for run in (db.stream_arguments(), ["read", log]):
        records = binlane.run(*run, "--exclude=*.plain", "--until=end").records
        assert [(it["after"].get("id") or it["after"]["@1"]) for it in records] == [*range(9, 15)]


def prepare(db, xid, inserts):
    with db.connect() as session:
        session.sql(f"XA START {xid}; {inserts} XA END {xid}; XA PREPARE {xid}")


@pytest.mark.parametrize("flavor", ["mysql-8.4+gtid", "mysql-5.7", "mariadb"])
def test_xa_waits_in_the_state_across_restarts_and_a_purge(binlane, fresh_server, flavor):
    server = fresh_server(flavor)
    db = server.database()
    db.sql(TABLES)
    prepare(db, "'keep', 'b', 7", rows(1, 6, 2**20))
    prepare(db, "x'00ff'", rows(10, 1))
    db.sql(rows(20, 1))
    first = server.binlogs()[-1]
    places = [event.start for event in walk(first) if event.is_rows][:6]
    server.restart()
    assert ids(changes(binlane, db, "--state", "state")) == [20]
    assert len(state(binlane)["prepared_xa"]) == 2

    db.sql("XA ROLLBACK x'00ff'")
    before = server.end()
    db.sql("XA COMMIT 'keep', 'b', 7")
    server.sql(f"PURGE BINARY LOGS TO '{before.file}'")
    commit = walk(server.binlogs()[-1])[-1]
    records = changes(binlane, db, "--state", "state", "--transactions")
    assert [record["op"] for record in records] == ["begin", *"cccccc", "commit"]
    assert [
        (r["source"]["file"], r["source"]["pos"], r["source"]["cursor"]) for r in records[1:-1]
    ] == [
        (first.name, place, f"{before.file}:{commit.start}:{index}")
        for index, place in enumerate(places)
    ]
    assert_ordered(records)
    assert state(binlane)["prepared_xa"] == []


@on("mysql-8.4", "mariadb")
def test_xa_prepared_before_the_start_is_looked_up(binlane, db):
    db.sql(TABLES)
    db.sql(f"XA START 'early'; {rows(1, 2)} XA END 'early'; XA PREPARE 'early'")
    db.server.rotate()
    db.start = db.server.end()
    db.sql("XA COMMIT 'early'")
    assert ids(changes(binlane, db)) == [1, 2]
    assert "XA PREPARE" in binlane.run("read", db.server.binlogs()[-1], status=3).stderr


@on("mysql-8.4")
def test_a_compressed_transaction_has_one_offset_and_resumes_inside(binlane, db):
    db.sql(TABLES + "; CREATE TABLE other (id INT); SET binlog_transaction_compression = ON")
    db.sql(f"BEGIN; INSERT INTO other VALUES (1), (2); {rows(1, 600, 2**14)} COMMIT")
    payload = walk(db.server.binlogs()[-1])[-1]
    assert payload.type == binlog.PAYLOAD
    arguments = ["--exclude", "*.other", "--state", "state", "--transactions"]
    run = binlane.start(*db.stream_arguments(), *arguments, stdout=subprocess.PIPE)
    lines = run.each_record()
    records = [next(lines)]
    run.process.terminate()
    records += lines
    assert len(records) < 600
    run.wait()
    records += changes(binlane, db, *arguments)
    assert [record["op"] for record in records] == ["begin", *"c" * 600, "commit"]
    assert [r["source"]["cursor"] for r in records[1:]] == [
        f"{db.start.file}:{payload.start}:{index}" for index in range(2, 603)
    ]


def test_mariadb_compressed_and_annotated_events(binlane, shared_server):
    options = ["--log-bin-compress", "--log-bin-compress-min-len=10", "--binlog-checksum=NONE"]
    db = shared_server("mariadb", options).database()
    db.sql(
        TABLES
        + ";"
        + rows(1, 2, 5000)
        + "UPDATE t SET v = 'y' WHERE id = 1; DELETE FROM t WHERE id = 2"
    )
    assert {160, 165, 166, 167, 168} <= {event.type for event in walk(db.server.binlogs()[-1])}
    records = changes(binlane, db)
    assert len(records) == 4
    assert_replays(db, records, ["t"])


@on("mysql-8.4", "mariadb")
def test_statement_dml_stops_warns_or_is_skipped(binlane, db):
    db.sql(TABLES + ";" + rows(1, 1))
    db.sql("SET binlog_format = STATEMENT; INSERT INTO plain VALUES (0)")
    db.sql("UPDATE t SET v = 'private'; SET binlog_format = ROW;" + rows(2, 1))
    arguments = [*db.stream_arguments(), "--exclude", "*.plain", "--until", "end"]
    run = binlane.run(*arguments, "--on-statement", "warn")
    assert ids(run.records) == [1, 2]
    assert run.stderr.count("warning") == 1

    run = binlane.run(*arguments, "--state", "state", status=3)
    assert ids(run.records) == [1]
    assert f"{db.name}.t was changed by a statement" in run.stderr
    assert "private" not in run.stderr
    binlane.run("state", "skip", "--state", "state")
    assert ids(binlane.run(*arguments, "--state", "state").records) == [2]
    shown = state(binlane)
    assert (shown["stopped"], [note["action"] for note in shown["notes"]]) == (None, ["skip"])
    assert "nothing to skip" in binlane.run("state", "skip", "state", status=2).stderr


@on("mysql-8.4", "mysql-5.7", "mariadb")
def test_statements_on_a_temporary_table_leave_its_namesake_alone(binlane, db):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 1)")
    rename = "RENAME TABLE u TO w" if db.server.is_mariadb else "ALTER TABLE u RENAME w"
    with db.server.connect(db.name) as other:
        other.sql("""SET binlog_format = STATEMENT; CREATE TEMPORARY TABLE t (a INT, v INT);
                     INSERT INTO t VALUES (1, 1); ALTER TABLE t CHANGE v hidden INT;
                     CREATE INDEX i ON t (a); TRUNCATE t""")
        db.sql("INSERT INTO t VALUES (2, 2); ALTER TABLE t CHANGE v second INT")
        other.sql(f"ALTER TABLE t RENAME u; {rename}; DELETE FROM w")
        db.sql("INSERT INTO t VALUES (3, 3)")
        other.sql("ALTER TABLE w RENAME t; DROP TABLE t; ALTER TABLE t CHANGE second third INT")
    db.sql("INSERT INTO t VALUES (4, 4)")
    records = binlane.changes(db, "--ddl")
    assert [r["after"] for r in records if r["op"] != "ddl"] == [
        {"id": 1, "v": 1},
        {"id": 2, "v": 2},
        {"id": 3, "second": 3},
        {"id": 4, "third": 4},
    ]
    assert [r["source"]["table"] for r in records if r["op"] == "ddl"] == [None, "t", "t", "t"]


@on("mysql-8.4+gtid", "mariadb")
def test_begin_and_commit_frame_only_transactions_with_captured_changes(binlane, db):
    db.sql(
        f"{TABLES}; INSERT INTO plain VALUES (0); BEGIN; {rows(1, 2)} COMMIT;"
        "CREATE TABLE u AS SELECT * FROM t; TRUNCATE u"
    )
    records = changes(binlane, db, "--transactions", "--ddl")
    assert [record["op"] for record in records] == [
        *["ddl", "ddl"],
        *["begin", "c", "c", "commit"],
        *["begin", "ddl", "c", "c", "commit"],
        "t",
    ]
    assert_ordered(records)


@pytest.mark.parametrize("flavor", ["mysql-5.7", "mariadb"])
def test_a_memory_table_that_a_restart_emptied_is_truncated(binlane, fresh_server, flavor):
    db = fresh_server(flavor).database()
    db.sql("CREATE TABLE t (id INT PRIMARY KEY) ENGINE=MEMORY; INSERT INTO t VALUES (1)")
    db.server.restart()
    db.sql("INSERT INTO t VALUES (2)")
    assert [record["op"] for record in binlane.changes(db)] == ["c", "t", "c"]
