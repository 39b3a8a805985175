"""--threads changes no byte. `make test` also runs this under ThreadSanitizer, in a build that has
no vector instructions, beside the optimised program, which has them."""

import contextlib
import json
import random
import subprocess
import time

import pytest
from harness import CASES, assert_replays, walk
from harness.clocks import without_clocks
from harness.streams import assert_ordered, ids

THREADS = (1, 2, 8)
COLUMNS = """(id INT PRIMARY KEY, n BIGINT, total DECIMAL(20,4), weight DOUBLE, at DATETIME(6),
    seen TIMESTAMP NULL, span TIME, state ENUM('new', 'a"b'), code CHAR(9), note TEXT,
    old VARCHAR(40) CHARACTER SET latin1, raw BLOB, doc JSON)"""
NO_SCHEMAS = ["--debezium-option=value.converter.schemas.enable=false"]
FORMATS = {
    "json": [],
    "nested": ["--nest-json", "--origin", "--ddl"],
    "masked": ["--mask-column=*.note", "--transactions"],
    "debezium": ["--format=debezium", "--with-keys", "--ddl", *NO_SCHEMAS],
    "estuary": ["--format=estuary"],
}


def text(chance):
    letters = chance.choice(["abc", 'abcdefgh"\\\n\x01', "abcdefghë", "aë漢😀"])
    return "".join(chance.choices(letters, k=chance.choice([0, 1, 7, 15, 31, 33, 70, 200])))


def row(chance, key):
    number = chance.randrange(10 ** chance.randrange(1, 19))
    values = [number, number % 10**15 / 8, chance.choice([number / 100, number / 7])]
    values += ["2024-02-29 13:14:15.0012", "2031-01-01 00:00:09", "1:02:03", chance.choice([1, 2])]
    values += ["x ", text(chance), chance.choice(["plain", "Zoë"]), chance.randbytes(key % 50)]
    values.append(json.dumps({text(chance): [text(chance), number, number / 4, None]}))
    return [key, *(None if chance.random() < 0.05 else value for value in values)]


def write_rows(db):
    """One large transaction, many small ones, and what ends a run of deferred events."""
    chance = random.Random(1)
    insert = "INSERT INTO t VALUES (" + ", ".join(["%s"] * 13) + ")"
    db.sql(f"CREATE TABLE t {COLUMNS}; CREATE TABLE u LIKE t")
    for key in range(500):
        db.sql(insert, row(chance, key))
    for power in range(2):
        db.sql(f"INSERT INTO u SELECT * FROM t; UPDATE u SET id = id + {500 << power}")
        db.sql("INSERT INTO t SELECT * FROM u; TRUNCATE u")
    db.sql("UPDATE t SET n = n DIV 2, doc = IF(id % 3, doc, NULL); DELETE FROM t WHERE id % 5 = 0")
    db.sql("XA START 'x'; UPDATE t SET note = 'xa' WHERE id < 900; XA END 'x'; XA PREPARE 'x'")
    db.sql("XA COMMIT 'x'; ALTER TABLE t COMMENT 'altered'")
    db.sql("UPDATE t SET raw = REPEAT('y', 60000), note = REPEAT('\t', 60000) WHERE id < 3")
    if not db.server.is_mariadb:
        db.sql("SET binlog_transaction_compression = ON; UPDATE t SET weight = weight / 3")


@pytest.fixture(scope="module", params=["mysql-8.4+gtid", "mariadb"])
def written(request, shared_server):
    """A database, and the closed binlog that has all its changes."""
    server = shared_server(request.param)
    server.rotate()
    with contextlib.closing(server.database()) as db:
        write_rows(db)
        server.rotate()
        yield db, server.binlogs()[-2]


def outcome(run):
    return without_clocks(run.stdout), run.warnings


@pytest.mark.parametrize("name", FORMATS)
def test_the_bytes_are_the_same(binlane, release_binlane, written, name):
    db, path = written
    command = ["read", path, "--include", db.glob, *FORMATS[name]]
    # With --where, the capture decodes each row itself.
    expected = release_binlane.run(*command, "--where", "id>=0")
    if name == "json":
        assert_replays(db, expected.records)
    for threads in THREADS:
        assert outcome(binlane.run(*command, "--threads", threads)) == outcome(expected), threads


def test_the_cases_give_the_same_bytes(binlane, release_binlane, db):
    for case in CASES.values():
        if int(case.path.name[:2]) <= 22 and case.suits(db.server.flavor):
            db.run_case(case)
            db.sql(f"DROP TABLE {', '.join(db.tables())}")
    command = [*db.stream_arguments(), "--until=end"]
    described = release_binlane.run(*command, "--describe").records
    run = binlane.run(*command, "--threads=2")
    assert run.stdout == release_binlane.run(*command, "--threads=1").stdout
    rows = [[it["before"], it["after"]] for it in described if it["op"] != "schema"]
    assert [[it["before"], it["after"]] for it in run.records] == rows
    assert len(rows) > 50


def test_a_stream_that_is_killed_gives_each_row_once(binlane, release_binlane, written, tmp_path):
    db, _ = written
    command = [*db.stream_arguments(), "--until=end", "--on-unlogged=warn"]
    expected = release_binlane.run(*command, "--threads=1").stdout
    out = tmp_path / "out"
    for share, threads in enumerate([8, 2, 3, 8], start=1):
        run = binlane.start(*command, "--to=out", "--state=state", "--threads", threads)
        size = share * len(expected) // 6
        while run.status is None and not (out.exists() and out.stat().st_size > size):
            time.sleep(0.002)
        run.kill() if share % 2 else run.stop(status=None)
    binlane.run(*command, "--to=out", "--state=state")
    assert out.read_text(encoding="utf-8") == expected


def fill_times(db, wrong):
    """Rows 0 to 5,999: the first 1,000 in transactions of their own, and then one of 5,000."""
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, t TIME NOT NULL, e ENUM('a', 'b'), pad TEXT)")
    rows = [
        f"({n}, '{'-' if n == wrong else ''}1:00', 1 + ({n} = {wrong}), REPEAT('p', 300))"
        for n in range(6000)
    ]
    db.sql(";".join(f"INSERT INTO t VALUES {each}" for each in rows[:1000]))
    db.sql(f"INSERT INTO t VALUES {','.join(rows[1000:])}; INSERT INTO t VALUES (6000, 0, 1, '')")


def stop_at_each_count(binlane, command):
    """Gives the records before the stop. The message and the state must not depend on threads."""
    seen = []
    for threads in THREADS:
        state = f"state{threads}"
        run = binlane.run(*command, "--state", state, "--threads", threads, status=3)
        shown = json.loads(binlane.run("state", "show", state, "--json").stdout)
        shown["stopped"].pop("time", None)
        seen.append((without_clocks(run.stdout), run.stderr.splitlines()[-1], shown))
    assert seen[0] == seen[1] == seen[2]
    return run.records


@pytest.mark.parametrize("wrong", [600, 3333])
def test_a_refused_row_takes_back_what_was_read_after_it(binlane, shared_server, wrong):
    db = shared_server("mysql-8.4+gtid").database()
    fill_times(db, wrong)
    command = [*db.stream_arguments(), "--until=end", "--format=debezium", *NO_SCHEMAS]
    command.append("--debezium-option=time.precision.mode=connect")
    assert ids(stop_at_each_count(binlane, command)) == list(range(wrong))
    rest = binlane.run(*command, "--state=state8", "--lossless").records
    assert ids(rest) == list(range(wrong, 6001))


@pytest.mark.parametrize("wrong", [600, 3333])
def test_so_does_a_row_that_cannot_be_decoded(binlane, shared_server, tmp_path, wrong):
    server = shared_server("mysql-8.4+gtid")
    db = server.database()
    fill_times(db, wrong)
    server.rotate()
    path = server.binlogs()[-2]
    first = next(it for it in walk(path) if it.start > db.start.offset and it.is_rows)
    start = max(it.start for it in walk(path) if it.starts_transaction and it.start < first.start)
    (tmp_path / "schema.sql").write_text(
        f"CREATE TABLE {db.name}.t (id INT PRIMARY KEY, t TIME NOT NULL, e ENUM('a'), pad TEXT)"
        " CHARSET utf8mb4"
    )
    command = ["read", path, "--from", f"{path.name}:{start}", "--schema=schema.sql"]
    records = stop_at_each_count(binlane, command)
    assert ids(records) == list(range(wrong))
    assert binlane.run(*command, "--state=state8", status=3).records == []
    binlane.run("state", "skip", "state8")
    rest = binlane.run(*command, "--state=state8").records
    assert ids(rest) == list(range(ids(rest)[0], 6001))
    assert wrong < ids(rest)[0] < wrong + 40
    assert_ordered(records + rest)


def test_memory_is_bounded_when_small_rows_give_large_records(release_binlane, db):
    columns = ", ".join(f"c{n} TINYINT" for n in range(40))
    db.sql(f"CREATE TABLE t ({columns}); INSERT INTO t () VALUES ()")
    for _ in range(16):
        db.sql("INSERT INTO t SELECT * FROM t")
    command = [*db.stream_arguments(), "--until=end", "--format=debezium", "--threads=8"]
    run = release_binlane.start(*command, stdout=subprocess.PIPE)
    time.sleep(0.3)
    assert sum(1 for _ in run.process.stdout) == 2**16
    assert run.wait().peak_rss < 40 * 2**20


@pytest.mark.parametrize("option", ["--threads", "--snapshot-threads"])
@pytest.mark.parametrize("count", ["0", "1000", "many"])
def test_a_count_that_cannot_be_is_refused(binlane, option, count):
    run = binlane.run("stream", "mysql://root@127.0.0.1:1", option, count, status=2)
    assert option.lstrip("-") in run.stderr
