"""--snapshot-threads gives the rows of one connection. This runs under ThreadSanitizer too."""

import subprocess
import threading
import time

import pytest
from harness import assert_replays, on, parse_lines
from harness.streams import assert_ordered, ids
from harness.targets import into
from harness.workload import workload

both = on("mysql-8.4", "mariadb")


def fill(db, table, count, key="PRIMARY KEY"):
    db.sql(f"CREATE TABLE {table} (id INT {key}, n INT, v VARCHAR(400))")
    rows = ",".join(f"({n}, 0, REPEAT('r', 300))" for n in range(count))
    db.sql(f"INSERT INTO {table} VALUES {rows}")


def snapshot(db, *arguments, chunk, threads=3, url=None):
    command = ["stream", url or db.server.url, "--include", db.glob, "--snapshot=initial"]
    return [*command, "--snapshot-chunk", chunk, "--snapshot-threads", threads, *arguments]


def rows_of(records):
    return [(it["op"], it["source"]["table"], it["after"]) for it in records]


@both
def test_each_row_is_fetched_once_and_comes_in_order(binlane, db):
    for table, count in [("a", 1000), ("b", 100), ("c", 1), ("e", 350)]:
        fill(db, table, count)
    fill(db, "d", 150, key="")
    db.sql("""CREATE TABLE ee (id INT PRIMARY KEY);
        CREATE TABLE f (k VARCHAR(9), e ENUM('z', 'a'), n INT, PRIMARY KEY (e, k));
        INSERT INTO f SELECT CONCAT('ë', id), 1 + id % 2, id FROM e""")
    expected = binlane.run(*snapshot(db, "--until=end", chunk=100, threads=1)).records
    db.sql("TRUNCATE mysql.general_log; SET GLOBAL log_output = 'TABLE', GLOBAL general_log = ON")
    try:
        run = binlane.run(*snapshot(db, "--until=end", chunk=100))
    finally:
        db.sql("SET GLOBAL general_log = OFF")
    assert rows_of(run.records) == rows_of(expected)
    assert not run.warnings
    fetches = db.sql(
        "SELECT thread_id, argument FROM mysql.general_log"
        " WHERE command_type = 'Prepare' AND argument LIKE '%LIMIT 101'"
    )
    assert len({query for _, query in fetches}) == len(fetches) == 10 + 1 + 1 + 4 + 1 + 4
    assert len({thread for thread, _ in fetches}) > 2


@on("mysql-8.4", "mysql-8.4+gtid", "mariadb")
@pytest.mark.parametrize("options", [[], ["--describe"]])
def test_under_writes_no_row_is_lost_or_taken_back(binlane, db, options):
    for table in "abc":
        fill(db, table, 400)
    command = snapshot(db, "--state=state", *options, chunk=20)
    with workload(db, ["a", "b", "c"], keys=400):
        run = binlane.start(*command)
        run.wait_for_log("snapshot done")
    records = run.stop().records + binlane.run(*command, "--until=end").records
    latest = {}
    for record in records:
        table, before, after = record["source"]["table"], record["before"], record["after"]
        if record["op"] == "snapshot_begin":
            latest = {key: row for key, row in latest.items() if key[0] != table}
        if record["op"] in ("r", "u", "d"):
            seen = before or after
            assert latest.get((table, seen["id"]), seen) == seen, record
        if before:
            latest[table, before["id"]] = None
        if after:
            latest[table, after["id"]] = after
    for table in "abc":
        kept = sorted(tuple(row.values()) for key, row in latest.items() if row and key[0] == table)
        assert kept == db.sql(f"SELECT * FROM {table} ORDER BY id")


@both
def test_after_kills_each_row_comes_once(binlane, db, tmp_path):
    fill(db, "a", 6000)
    fill(db, "b", 6000)
    out = tmp_path / "out"
    options = ["--state=state", "--to=out", "--until=end"]
    for share, threads in enumerate([4, 2, 1, 3], start=1):
        run = binlane.start(*snapshot(db, *options, chunk=50, threads=threads))
        while run.status is None and not (out.exists() and out.stat().st_size > share * 10**6):
            time.sleep(0.002)
        run.kill()
    binlane.run(*snapshot(db, *options, chunk=70))
    records = parse_lines(out.read_bytes())
    assert ids(records) == 2 * list(range(6000))
    assert_ordered(records)


@both
def test_ddl_on_tables_that_were_read_ahead(binlane, db):
    fill(db, "a", 6000)
    for table in "bcd":
        fill(db, table, 50)
    run = binlane.start(*snapshot(db, "--until=end", chunk=6000, threads=4), stdout=subprocess.PIPE)
    records = run.each_record()
    first = next(records)
    change = "ALTER TABLE b ADD extra INT DEFAULT 7; RENAME TABLE c TO e, d TO c; TRUNCATE e"
    alter = threading.Thread(target=db.sql, args=[change])
    alter.start()
    alter.join()
    assert_replays(db, [first, *records])
    run.wait()


@both
def test_partial_images_do_not_stand_in_for_rows_that_were_read_ahead(binlane, db):
    fill(db, "t", 12000)
    run = binlane.start(*snapshot(db, "--until=end", chunk=6000), stdout=subprocess.PIPE)
    records = run.each_record()
    first = next(records)
    db.sql("SET binlog_row_image = MINIMAL; UPDATE t SET n = 1 WHERE id % 100 = 7")
    assert_replays(db, [first, *records])
    run.wait()


@both
def test_a_limit_on_connections_slows_it_down_with_a_warning(binlane, db):
    fill(db, "t", 500)
    user = f"{db.name}_user"
    db.sql(f"CREATE USER {user} WITH MAX_USER_CONNECTIONS 2")
    db.sql(f"GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO {user}")
    command = snapshot(db, "--until=end", chunk=10, threads=16, url=db.server.url_for(user))
    run = binlane.run(*command)
    assert ids(run.records) == list(range(500))
    assert ["--snapshot-threads" in warning for warning in run.warnings] == [True]


def test_without_room_for_the_chunks_it_reads_them_itself(binlane, db, tmp_path):
    fill(db, "t", 9000)
    command = snapshot(db, "--until=end", chunk=1000)
    run = binlane.run(*command, env={"TMPDIR": str(tmp_path / "missing")})
    assert ids(run.records) == list(range(9000))
    assert ["TMPDIR" in warning for warning in run.warnings] == [True]


@into("sqlite")
def test_a_copy_ends_equal(mirror, db):
    for table in "abc":
        fill(db, table, 400)
    db.sql("""CREATE TABLE child (id INT PRIMARY KEY, parent INT,
                  FOREIGN KEY (parent) REFERENCES c (id) ON DELETE CASCADE ON UPDATE CASCADE);
              INSERT INTO child SELECT id, id FROM c""")
    with workload(db, ["a", "b", "c"], keys=400):
        run = mirror.start("--snapshot-chunk=20", "--snapshot-threads=3")
        run.wait_for_log("snapshot done")
    mirror.wait_until_equal(run)
    run.stop()
