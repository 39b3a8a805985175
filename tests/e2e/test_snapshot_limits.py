"""Snapshots with awkward keys, stalled sinks, narrow privileges and unusual server settings."""

import random
import subprocess
import threading
import time

import pytest
from harness import assert_replays, on, select_rows
from harness.streams import ids

every = on("mysql-8.4", "mysql-5.7", "mariadb", exhaustive=["mysql-8.0", "mysql-9"])
both = on("mysql-8.4", "mariadb", exhaustive=["mysql-5.7", "mysql-8.0", "mysql-9"])
LETTERS = ["a", "A", " ", "\t", "\0", "ä", "ae", "ß", "ss", "ch", "c", "h", "é", "Z", "ı", "語"]
COLLATIONS = ["gb18030_chinese_ci", "utf8mb4_nopad_bin", "utf8mb4_0900_ai_ci", "latin1_german2_ci"]


def snapshot(db, *arguments, url=None):
    return ["stream", url or db.server.url, "--include", db.glob, "--snapshot=only", *arguments]


def fill(db, table, doublings, columns="id INT PRIMARY KEY, v TEXT", options=""):
    db.sql(f"CREATE TABLE {table} ({columns}) {options}")
    db.sql(f"INSERT INTO {table} (id, v) VALUES (1, REPEAT('x', 900))")
    for power in range(doublings):
        db.sql(f"INSERT INTO {table} (id, v) SELECT id + {2**power}, v FROM {table}")


def assert_each_row_once(binlane, db, collations):
    chance = random.Random(1)
    words = ["".join(chance.choices(LETTERS, k=chance.randrange(4))) for _ in range(60)]
    rows = ",".join(f"(_utf8mb4 x'{word.encode().hex()}', {n})" for n, word in enumerate(words))
    forms = ["CHAR(8)", "k, n"], ["VARCHAR(8)", "k DESC, n"], ["CHAR(8)", "k DESC, n DESC"]
    wrong = []
    db.sql("SET sql_mode = ''")
    for collation in collations:
        for number, (kind, key) in enumerate(forms):
            columns = f"k {kind} COLLATE `{collation}`, n INT, PRIMARY KEY ({key})"
            db.sql(f"CREATE TABLE t{number} ({columns}); INSERT INTO t{number} VALUES {rows}")
        records = binlane.run(*snapshot(db, "--snapshot-chunk=4"), timeout=30).records
        for number, form in enumerate(forms):
            got = [it["after"]["n"] for it in records if it["source"]["table"] == f"t{number}"]
            wrong += [(collation, *form)] * (sorted(got) != list(range(len(words))))
        db.sql("DROP TABLE t0, t1, t2")
    assert wrong == []


def collations_of(db):
    return [name for name, charset, *_ in db.sql("SHOW COLLATION") if charset]


@every
def test_collations_and_directions(binlane, db):
    assert_each_row_once(binlane, db, sorted(set(COLLATIONS) & set(collations_of(db))))


@on(exhaustive=["mysql-5.7", "mysql-8.4", "mariadb"])
def test_every_collation(release_binlane, db):
    assert_each_row_once(release_binlane, db, collations_of(db))


KEYS = {
    "mixed": ("a INT, b INT, PRIMARY KEY (a, b DESC)", "id DIV 10"),
    "labels": ("a ENUM('y','x','z'), b INT, PRIMARY KEY (a, b)", "id % 4"),
    "labels_down": ("a ENUM('2','1'), b INT, PRIMARY KEY (a DESC, b)", "id % 3"),
    "labels_last": ("b INT, a ENUM('y','x'), PRIMARY KEY (b, a)", "1"),
    "bits": ("a BIT(9), b INT, PRIMARY KEY (a, b)", "id % 300"),
    "years": ("a YEAR, b INT, PRIMARY KEY (a, b)", "IF(id % 5, 1901 + id % 200, 0)"),
    "bad_dates": ("a DATE, b INT, PRIMARY KEY (a, b)", "CONCAT('2020-', id % 5, '-', id % 32)"),
    "sets": ("a SET('y','x'), b INT, PRIMARY KEY (a, b)", "id % 4"),
    "only_unique": ("a INT NOT NULL, b INT NOT NULL, c INT, UNIQUE u (a, b), KEY (b)", "id % 2"),
    "hashed": ("a INT, b INT, PRIMARY KEY (a, b)", "id % 2"),
}


@every
@pytest.mark.parametrize("name", KEYS)
def test_the_server_reads_each_row_about_once(binlane, db, name):
    def reads():
        counters = db.sql("SHOW GLOBAL STATUS LIKE 'Handler_read%'")
        return sum(int(count) for counter, count in counters if counter.endswith(("next", "prev")))

    def cost(chunk):
        before = reads()
        run = binlane.run(*snapshot(db, "--snapshot-chunk", chunk, "--exclude=*.numbers"))
        assert sorted(record["after"]["b"] for record in run.records) == list(range(1, 8193))
        return reads() - before

    columns, value = KEYS[name]
    fill(db, "numbers", 13)
    db.sql(f"CREATE TABLE t ({columns})" + " ENGINE=MEMORY" * (name == "hashed"))
    db.sql(
        f"SET sql_mode = ALLOW_INVALID_DATES; INSERT INTO t (a, b) SELECT {value}, id FROM numbers"
    )
    assert cost(256) < cost(10000) + 3 * 8192


@both
@pytest.mark.parametrize("image", ["NOBLOB", "MINIMAL"])
def test_keys_that_move_into_the_part_already_read(binlane, db, image):
    fill(db, "t", 12)
    run = binlane.start(*snapshot(db, "--snapshot-chunk=100"), stdout=subprocess.PIPE)
    records = run.each_record()
    first = next(records)
    db.sql(f"SET binlog_row_image = {image}; UPDATE t SET id = -id WHERE id > 4000")
    db.sql("UPDATE t SET id = -1 WHERE id = -4090")
    assert_replays(db, [first, *records])
    run.wait()


@both
def test_keys_that_keep_moving(binlane, db):
    fill(db, "t", 10)
    stop = threading.Event()

    def move():
        chance = random.Random(1)
        with db.connect() as session:
            session.sql("SET binlog_row_image = MINIMAL")
            while not stop.is_set():
                old, new = chance.randrange(2000), chance.randrange(2000)
                session.sql(f"UPDATE IGNORE t SET id = {new} WHERE id = {old}")

    arguments = [
        "stream",
        db.server.url,
        "--include",
        db.glob,
        "--snapshot=initial",
        "--state=state",
    ]
    mover = threading.Thread(target=move)
    mover.start()
    try:
        run = binlane.start(*arguments, "--snapshot-chunk=20")
        run.wait_for_log("snapshot done")
    finally:
        stop.set()
        mover.join()
    assert_replays(db, run.stop().records + binlane.run(*arguments, "--until=end").records)


@both
@pytest.mark.parametrize("key", ["PRIMARY KEY", ""])
@pytest.mark.parametrize("engine", ["InnoDB", "MyISAM"])
def test_a_stalled_sink_holds_no_lock(binlane, db, engine, key):
    fill(db, "t", 14, f"id INT {key}, v TEXT", f"ENGINE={engine}")
    run = binlane.start(*snapshot(db), stdout=subprocess.PIPE)
    records = run.each_record()
    first = next(records)
    db.sql("SET lock_wait_timeout = 30; LOCK TABLES t WRITE; UNLOCK TABLES")
    assert sorted(ids([first, *records])) == list(range(1, 2**14 + 1))
    run.wait()


def make_account(db, grant, limits=""):
    user = f"{db.name}_user"
    db.sql(f"CREATE USER {user} {limits}; GRANT {grant} TO {user}")
    db.sql(f"GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO {user}")
    return db.server.url_for(user)


@every
def test_privileges_on_single_columns(binlane, db):
    columns = "id INT UNSIGNED, pin INT, name VARCHAR(9) DEFAULT 'a', e ENUM('x'), scan BLOB"
    db.sql(f"CREATE TABLE t ({columns}, PRIMARY KEY (name, id))")
    db.sql("INSERT INTO t VALUES (4294967295, 1, 'é', 'x', 's')")
    url = make_account(db, "SELECT (id, name, e) ON t")
    stream = ["stream", url, "--include", f"{db.name}.t", "--snapshot=initial", "--until=end"]
    assert "--exclude-column" in binlane.run(*stream, status=3).stderr
    stream += ["--state=state", "--exclude-column=*.pin", "--exclude-column=*.scan", "--describe"]
    first = binlane.run(*stream)
    db.sql("ALTER TABLE t MODIFY pin BIGINT; UPDATE t SET id = 2")
    second = binlane.run(*stream)
    assert first.records[0]["key"] == ["name", "id"]
    assert [record["after"] for record in first.records + second.records if record["after"]] == [
        {"id": 4294967295, "name": "é", "e": "x"},
        {"id": 2, "name": "é", "e": "x"},
    ]
    assert "warning" not in first.stderr + second.stderr


@both
def test_a_named_table_that_the_account_cannot_see_gets_a_warning(binlane, db):
    fill(db, "seen", 0)
    fill(db, "unseen", 0)
    url = make_account(db, "SELECT ON seen")
    run = binlane.run(*snapshot(db, "--include", f"{db.name}.unseen", url=url))
    assert f"leaves out {db.name}.unseen" in run.stderr


@on("mysql-5.7", "mysql-8.4", "mariadb")
def test_a_table_that_cannot_be_opened_is_not_taken_for_dropped(binlane, server, fresh_server):
    db = fresh_server(server.flavor).database()
    fill(db, "t", 1)
    with db.server.stopped():
        (db.server.datadir / db.name / "t.ibd").unlink()
    assert f"{db.name}.t" in binlane.run(*snapshot(db), status=3).stderr


@both
def test_a_table_that_stays_locked_gives_up_after_retry_for(binlane, db):
    fill(db, "a", 12)
    fill(db, "b", 0)
    run = binlane.start(*snapshot(db, "--retry-for=1"), stdout=subprocess.PIPE)
    records = run.each_record()
    next(records)
    db.sql("LOCK TABLES b WRITE")
    assert len(list(records)) == 4095
    assert "--retry-for" in run.wait(1).stderr


@both
def test_a_chunk_that_keeps_failing_gives_up_after_retry_for(binlane, db):
    fill(db, "t", 15, "id INT, v TEXT")
    run = binlane.start(
        *snapshot(db, "--retry-for=1"), stdout=subprocess.PIPE, env={"TMPDIR": "/none"}
    )
    while run.process.stdout.read(1 << 20):
        time.sleep(1.3)
    assert "TMPDIR" in run.wait(1).stderr


DEFAULTS = [
    "sql_quote_show_create = 0",
    "sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH'",
    "completion_type = 'RELEASE'",
    "autocommit = 0",
    "time_zone = '+05:30'",
    "sql_select_limit = 1",
    "max_join_size = 1",
    "max_prepared_stmt_count = 0",
    "sql_buffer_result = 1",
]


@every
def test_server_wide_defaults_and_limits(binlane, server, fresh_server):
    db = fresh_server(server.flavor).database()
    columns = "f FLOAT, d DOUBLE(9,2), u BIGINT UNSIGNED ZEROFILL, y YEAR, b BIT(9), c CHAR(3), "
    columns += "t TIME(2), at TIMESTAMP(1) NULL, n DECIMAL(5,2), e ENUM('x','y'), i TINYINT"
    versioned = "WITH SYSTEM VERSIONING" * db.server.is_mariadb
    db.sql(f"CREATE TABLE `1e1` ({columns}, PRIMARY KEY (e, f)) {versioned}")
    for number in range(5):
        db.sql(f"""INSERT INTO `1e1` VALUES (1.234567{number}, 0.29, ~0, 0, 257, 'é',
                   '-838:00:00.5', '2020-01-01 00:00:00.5', -0.5, 1 + {number} % 2, -128)""")
    expected = select_rows(db, "1e1")
    url = make_account(db, f"SELECT ON {db.name}.*", "WITH MAX_USER_CONNECTIONS 2")
    own = ["system_versioning_asof = '2001-01-01'"] * db.server.is_mariadb
    db.sql("SET " + ", ".join(f"GLOBAL {setting}" for setting in DEFAULTS + own))
    run = binlane.run(*snapshot(db, "--snapshot-chunk=2", "--state=state", url=url))
    assert [record["after"] for record in run.records] == expected
    assert "warning" not in run.stderr


@both
def test_a_create_that_does_nothing_leaves_the_table_to_be_read(binlane, db):
    fill(db, "a", 12)
    fill(db, "b", 1)
    run = binlane.start(*snapshot(db, "--snapshot-chunk=100"), stdout=subprocess.PIPE)
    records = run.each_record()
    first = next(records)
    db.sql("CREATE TABLE IF NOT EXISTS b (id INT)")
    assert_replays(db, [first, *records])
    run.wait()
