"""Existing rows, then changes, with no gap and no step back."""

import concurrent.futures
import subprocess
import threading

import pytest
from harness import CASES, assert_replays, on, parse_lines, wait_until
from harness.streams import assert_ordered, ids
from harness.workload import workload

SERVERS = ("mysql-8.4", "mysql-8.4+gtid", "mysql-5.7", "mariadb")


def fill(db, table, count, key="PRIMARY KEY", engine="InnoDB"):
    db.sql(f"CREATE TABLE {table} (id INT {key}, n INT, v VARCHAR(400)) ENGINE={engine}")
    db.sql(
        f"INSERT INTO {table} VALUES " + ",".join(f"({n},0,'{'r' * 300}')" for n in range(count))
    )


def snapshot(db, *arguments, mode="initial", url=None):
    return ["stream", url or db.server.url, "--include", db.glob, "--snapshot", mode, *arguments]


def finish(binlane, db, run):
    """The records of a run with --state, and of what it has not seen yet."""
    run.wait_for_log("snapshot done")
    rest = run.stop().records
    return rest + binlane.run(*snapshot(db, "--state", "state", "--until", "end")).records


@on(*SERVERS)
def test_under_writes_no_row_is_lost_or_taken_back(binlane, db):
    fill(db, "keyed", 600)
    fill(db, "keyless", 200, key="")
    fill(db, "plain", 200, key="", engine="MyISAM")
    tables = ["keyed", "keyed", "keyless"]
    with workload(db, tables, keys=600):
        run = binlane.start(*snapshot(db, "--snapshot-chunk", 10, "--state", "state"))
        run.wait_for_log("snapshot done")
    records = finish(binlane, db, run)
    assert_replays(db, records)
    assert_ordered(records)
    latest = {}
    for record in records:
        if record["source"]["table"] != "keyed":
            continue
        before, after = record["before"], record["after"]
        seen = before or after
        if record["op"] != "c":
            assert latest.get(seen["id"], seen) == seen, record
        if before:
            latest[before["id"]] = None
        if after:
            latest[after["id"]] = after


@on("mysql-8.4", "mariadb")
def test_partial_row_images_do_not_stand_in_for_rows(binlane, db):
    fill(db, "t", 300)
    stop = threading.Event()

    def update():
        with db.connect() as session:
            session.sql("SET binlog_row_image = MINIMAL")
            while not stop.is_set():
                session.sql("UPDATE t SET n = n + 1 WHERE id % 7 = 0")

    writer = threading.Thread(target=update)
    writer.start()
    try:
        run = binlane.start(*snapshot(db, "--snapshot-chunk", 20, "--state", "state"))
        run.wait_for_log("snapshot done")
    finally:
        stop.set()
        writer.join()
    assert_replays(db, finish(binlane, db, run))


KEYS = {
    "a INT, b VARCHAR(9) COLLATE utf8mb4_general_ci": "(1,'b'),(1,'A'),(1,'é'),(1,'Z'),"
    "(-2,''),(3,'''')",
    "a VARCHAR(9) CHARACTER SET latin1, b BIGINT UNSIGNED": "('ü',1),('y',18446744073709551615),"
    "('y',18446744073709551614),('Ä',0),('z',0)",
    "a VARCHAR(9) CHARACTER SET cp932, b INT": "(x'ED40',1),(x'FA5C',1),(x'8790',1),(x'81E0',1)",
    "a VARBINARY(9), b BINARY(2)": "(x'00',x'ff'),(x'',x''),(x'ff',x'00'),(x'0000',x'27'),"
    "(x'5c',1)",
    "a ENUM('z','a','m'), b BIT(64)": "('a',1),('z',~0),('m',0),('z',~1),('a',0)",
    "a FLOAT, b DOUBLE": "(0.1,0.1),(0.1,1e-300),(1.0000001,1),(1.0000002,1),"
    "(-3e38,-1.2345678901234567e-300)",
    "a DECIMAL(30,5), b DATETIME(6)": "(1000000000000000000000.00001,'2020-01-01 00:00:00.000001'),"
    "(1000000000000000000000.00002,'2020-01-01'),(1000000000000000000000.00001,'2020-01-01')",
    "a TIME(1), b TIMESTAMP(3)": "('-1:00:00.5','2020-01-01'),('-0:00:00.5','2021-01-01'),"
    "('30:0:0','2020-01-01')",
    "a YEAR, b DATE": "(0,'2020-01-02'),(0,'2020-01-01'),(1901,'0001-01-01'),(2155,'9999-12-31')",
    "a TINYINT, b MEDIUMINT ZEROFILL": "(-128,16777215),(-128,0),(127,8388608),(127,8388607)",
}


@on("mysql-8.4", "mysql-5.7", "mariadb")
def test_the_server_compares_keys_of_every_kind(binlane, db):
    for number, (columns, rows) in enumerate(KEYS.items()):
        db.sql(f"CREATE TABLE `k {number}` ({columns}, PRIMARY KEY (a, b))")
        db.sql(f"INSERT INTO `k {number}` VALUES {rows}")
    db.sql(
        "CREATE TABLE prefix (a TEXT, PRIMARY KEY (a(3))); INSERT INTO prefix VALUES ('b'), ('a')"
    )
    streamed = binlane.changes(db)
    records = binlane.run(*snapshot(db, "--snapshot-chunk", 1, mode="only")).records
    assert {record["op"] for record in records} == {"r"}

    def rows_of(records):
        return sorted(repr((record["source"]["table"], record["after"])) for record in records)

    assert rows_of(records) == rows_of(streamed)


def rendered(lines):
    """Each row's table, and its bytes in the record."""
    return sorted(
        (
            parse_lines(line.encode() + b"\n")[0]["source"]["table"],
            line[line.index('"after":') : line.rindex(',"source":')],
        )
        for line in lines.split("\n")[:-1]
    )


@on("mysql-8.4", "mariadb", exhaustive=["mysql-5.7", "mysql-8.0", "mysql-9"])
def test_a_row_has_the_same_bytes_from_snapshot_and_stream(binlane, server):
    compared = 0
    for case in CASES.values():
        if (
            int(case.path.name[:2]) > 21
            and "uuid" not in case.path.name
            or not case.suits(server.flavor)
        ):
            continue
        db = server.database()
        db.run_case(case)
        db.sql(
            "CREATE TABLE more (id INT PRIMARY KEY, f FLOAT, m FLOAT(7,3), d DOUBLE, b BIT(9),"
            " z DECIMAL(6,2) ZEROFILL, s SET('a','b'))"
        )
        db.sql(
            "INSERT INTO more VALUES (1, 1.2345678,3.142,-1.2345678901234567e-300, 257, .5,'a,b'),"
            " (2, -0e0, 0, 1e22, 0, 12, '')"
        )
        read = binlane.run(*snapshot(db, mode="only")).stdout
        start = server.end()
        for table in db.tables():
            db.sql(f"DELETE FROM {table}")
        streamed = binlane.run(
            "stream", server.url, "--from", start, "--until", "end", "--include", db.glob
        ).stdout
        as_after = streamed.replace(',"after":null', "").replace('"before":', '"after":')
        assert rendered(read) == rendered(as_after), case.path.name
        compared += read.count("\n")
        db.close()
    assert compared > 50


@on("mysql-8.4", "mariadb")
def test_it_resumes_at_its_row_and_a_keyless_table_starts_over(binlane, db):
    fill(db, "a", 6000)
    fill(db, "b", 6000, key="")
    arguments = snapshot(db, "--state", "state", "--snapshot-chunk", 2500, "--until", "end")
    records = []
    for table in ("a", "b"):
        run = binlane.start(*arguments, stdout=subprocess.PIPE)
        stopping = False
        for record in run.each_record():
            records.append(record)
            if record["source"]["table"] == table and not stopping:
                stopping = True
                run.process.terminate()
        assert "snapshot done" not in run.wait().stderr
    records += binlane.run(*arguments).records
    assert ids([r for r in records if r["source"]["table"] == "a"]) == list(range(6000))
    assert [r["source"]["table"] for r in records if r["op"] == "t"] == ["b"]
    assert_replays(db, records)
    assert_ordered(records)
    assert binlane.run(*arguments).records == []


@on("mysql-8.4", "mariadb")
def test_ddl_during_a_snapshot(binlane, db):
    for table in ("a", "b", "c"):
        fill(db, table, 6000)
    arguments = snapshot(db, "--state", "state", "--snapshot-chunk", 100)
    run = binlane.start(*arguments, "--until", "end", stdout=subprocess.PIPE)
    records = run.each_record()
    first = next(records)
    change = "ALTER TABLE a ADD extra INT DEFAULT 7 FIRST; RENAME TABLE b TO renamed; DROP TABLE c"
    alter = threading.Thread(target=db.sql, args=[change])
    alter.start()
    delivered = [first, *records]
    alter.join()
    run.wait()
    assert_replays(db, delivered)


def test_one_table_is_added_or_read_again_alone(binlane, db):
    for table in ("a", "b"):
        fill(db, table, 3)

    def read(*arguments):
        command = ["stream", db.server.url, "--state", "state", "--until", "end", *arguments]
        return [(r["op"], r["source"]["table"]) for r in binlane.run(*command).records]

    assert read("--snapshot", "initial", "--include", f"{db.name}.a") == [("r", "a")] * 3
    fill(db, "made_later", 1)
    both = ["--snapshot", "initial", "--include", db.glob]
    assert read(*both) == [("c", "made_later")] + [("r", "b")] * 3
    assert read(*both) == []
    binlane.run("state", "snapshot", "state", f"{db.name}.a")
    assert read("--include", db.glob) == [("r", "a")] * 3


def test_it_needs_no_privilege_to_write_or_lock(binlane, fresh_server):
    server = fresh_server()
    db = server.database()
    fill(db, "t", 50, key="")
    server.sql("CREATE USER cdc; GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO cdc")
    with workload(db, ["t"], keys=50, writers=4):
        run = binlane.start(*snapshot(db, "--state", "state", url=server.url_for("cdc")))
        run.wait_for_log("snapshot done")
    assert_replays(db, finish(binlane, db, run))


def test_an_excluded_column_stays_on_the_server(binlane, db):
    def bytes_sent():
        return int(db.sql("SHOW GLOBAL STATUS LIKE 'Bytes_sent'")[0][1])

    db.sql("CREATE TABLE t (scan LONGBLOB, id INT PRIMARY KEY)")
    db.sql("INSERT INTO t VALUES (REPEAT('x', 8000000), 1)")
    db.server.rotate()
    before = bytes_sent()
    run = binlane.run(*snapshot(db, "--exclude-column", "*.scan", mode="only"))
    assert [record["after"] for record in run.records] == [{"id": 1}]
    assert bytes_sent() - before < 4000000


def test_a_generated_key_that_the_server_hides(binlane, fresh_server):
    hide = "--show-gipk-in-create-table-and-information-schema=OFF"
    server = fresh_server("mysql-8.4", options=["--sql-generate-invisible-primary-key=ON", hide])
    db = server.database()
    db.sql("CREATE TABLE t (v INT); INSERT INTO t VALUES (7)")
    assert "my_row_id" not in db.sql("SHOW CREATE TABLE t")[0][1]
    binlane.run(*snapshot(db, "--state", "state", "--until", "end", "--to", "out"))
    db.sql("INSERT INTO t VALUES (8)")
    binlane.run(*snapshot(db, "--state", "state", "--until", "end", "--to", "out"))
    expected = [{"my_row_id": 1, "v": 7}, {"my_row_id": 2, "v": 8}]
    assert [r["after"] for r in parse_lines((binlane.folder / "out").read_bytes())] == expected
    assert [r["after"] for r in binlane.changes(db)] == expected


def commit_by_xa(db, tables, writer, ending, stop):
    xid = f"X'ff0{writer}', 'branch', 7"
    updates = ";".join(f"UPDATE {table} SET n = n + 1 WHERE id = {writer}" for table in tables)
    with db.connect() as session:
        while not stop.is_set():
            session.sql(f"XA START {xid}; {updates}; XA END {xid}; {ending.format(xid=xid)}")


def assert_no_row_is_older_than_a_commit(release_binlane, db, ending, table_count, run_count):
    tables = [f"t{number}" for number in range(table_count)]
    for table in tables:
        fill(db, table, 4)
    stop = threading.Event()
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(commit_by_xa, db, tables, row, ending, stop) for row in range(4)]
        try:
            runs = [release_binlane.run(*snapshot(db, mode="only")) for _ in range(run_count)]
        finally:
            stop.set()
    assert [writer.result() for writer in writers] == [None] * 4

    for run in runs:
        latest = {}
        for record in run.records:
            key, count = (record["source"]["table"], record["after"]["id"]), record["after"]["n"]
            assert count >= latest.get(key, 0), record
            latest[key] = count
        assert len(latest) == 4 * table_count


@on("mariadb", exhaustive=["mysql-8.4", "mysql-8.4+gtid"])
def test_no_row_is_older_than_an_xa_commit(release_binlane, db):
    ending = "XA PREPARE {xid}; XA COMMIT {xid}"
    assert_no_row_is_older_than_a_commit(release_binlane, db, ending, 100, 10)


@on(exhaustive=["mysql-5.7+gtid", "mysql-8.4+gtid", "mariadb"])
def test_no_row_is_older_than_a_one_phase_xa_commit(release_binlane, db):
    assert_no_row_is_older_than_a_commit(release_binlane, db, "XA COMMIT {xid} ONE PHASE", 40, 2)


@on("mariadb", "mysql-8.4", "mysql-8.4+gtid")
def test_a_transaction_that_stays_prepared_does_not_hold_it_up(binlane, db, cleanup):
    fill(db, "t", 3)
    db.sql("XA START 'idle'; UPDATE t SET n = 1; XA END 'idle'; XA PREPARE 'idle'")
    cleanup.callback(db.sql, "XA ROLLBACK 'idle'")
    records = binlane.run(*snapshot(db, mode="only")).records
    assert [record["after"]["n"] for record in records] == [0, 0, 0]


SEMI_SYNC = {
    "mysql": [
        "--plugin-load-add=semisync_source.so",
        "--rpl-semi-sync-source-timeout=600000",
    ],
    "mariadb": [
        "--rpl-semi-sync-master-wait-point=AFTER_SYNC",
        "--rpl-semi-sync-master-timeout=600000",
    ],
}


@pytest.mark.parametrize("flavor", ["mysql-8.4", "mysql-8.4+gtid", "mariadb"])
@pytest.mark.parametrize("streamed", [True, False], ids=["streamed", "before the start"])
def test_a_commit_that_is_logged_but_held_back(binlane, fresh_server, flavor, streamed):
    server = fresh_server(flavor, options=SEMI_SYNC[flavor.partition("-")[0]])
    switch = f"SET GLOBAL rpl_semi_sync_{'master' if server.is_mariadb else 'source'}_enabled = "
    db = server.database()
    fill(db, "t", 3)
    before = server.end()
    server.sql(switch + "ON")
    update = threading.Thread(target=db.sql, args=["UPDATE t SET n = 1 WHERE id = 1"])
    update.start()
    wait_until(lambda: server.binlogs()[-1].stat().st_size > before.offset, "the log entry")
    assert server.value(f"SELECT SUM(n) FROM {db.name}.t") == 0

    run = binlane.start(*snapshot(db, "--until", "end", "--from", before if streamed else "now"))
    run.wait_for_log("waits for a transaction that is logged but not committed")
    assert [record["op"] for record in run.records] == ["u"] * streamed
    server.sql(switch + "OFF")
    update.join()
    assert_replays(db, run.wait().records)
