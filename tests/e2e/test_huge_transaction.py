"""One real transaction of over 4 GiB on MySQL 8.4 without GTIDs."""

import json
import re
import subprocess
import threading

import pytest
from harness import parse_lines, wait_until
from harness.streams import assert_ordered, ids, saved, state
from harness.targets import into

WRAP = 2**32
ROWS = 4150
MEBIBYTE = 2**20


@pytest.fixture(scope="module")
def db(module_server):
    server = module_server("mysql-8.4", gigabytes=9)
    db = server.database()
    db.sql("CREATE TABLE big (id INT, v LONGTEXT) ENGINE=BLACKHOLE; CREATE TABLE small (id INT)")
    db.sql("SET cte_max_recursion_depth = 10000; BEGIN; INSERT INTO small VALUES (-1)")
    db.sql(
        "INSERT INTO big WITH RECURSIVE n(i) AS"
        f" (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {ROWS})"
        f" SELECT i, REPEAT('x', {MEBIBYTE}) FROM n"
    )
    db.sql("INSERT INTO small VALUES (-2)")
    commit = threading.Thread(target=db.sql, args=["COMMIT"])
    path = server.binlogs()[-1]
    with db.connect() as other:
        commit.start()
        wait_until(lambda: path.stat().st_size > 64 * MEBIBYTE, "the commit to start")
        other.sql("INSERT INTO small VALUES (-3)")
    commit.join()
    db.path = path
    assert path.stat().st_size > WRAP
    return db


@pytest.fixture(scope="module")
def places(db):
    """What mysqlbinlog prints after `# at` for each rows event, by file."""
    found = []
    for path in db.server.binlogs():
        command = [
            db.server.tool("mysqlbinlog"),
            "--no-defaults",
            "--base64-output=DECODE-ROWS",
            path,
        ]
        text = subprocess.run(command, capture_output=True, check=True).stdout.decode(
            errors="replace"
        )
        found += [(path.name, int(at)) for at in re.findall(r"# at (\d+)\n#.*Write_rows", text)]
    assert len(found) == ROWS + 3
    return found


def test_every_position_is_mysqlbinlogs_in_little_memory(release_binlane, db, places):
    run = release_binlane.start(
        *db.stream_arguments(), "--until", "end", stdout=subprocess.PIPE, bufsize=MEBIBYTE
    )
    sources, size = [], 0
    for line in run.process.stdout:
        sources.append(json.loads(line[line.rindex(b'"source":') + 9 : -2]))
        size += len(line)
    run.wait()
    assert [(source["file"], source["pos"]) for source in sources] == places
    assert size > ROWS * MEBIBYTE
    assert run.peak_rss < 64 * MEBIBYTE


def test_a_kill_past_the_wrap_neither_repeats_rows_nor_reads_it_all_again(
    release_binlane, db, places, proxy
):
    binlane = release_binlane
    link = proxy(db.server.port)
    url = db.server.url_for(port=link.port, ssl_mode="disabled")
    arguments = [
        *db.stream_arguments(url),
        "--until=end",
        "--exclude-column=*.big.v",
        "--to=out",
        "--state=state",
    ]
    binlane.run(*arguments, "--until", db.start)  # a column rule first searches the log for DDL
    link.stall_after(WRAP + 20 * MEBIBYTE)
    run = binlane.start(*arguments)
    run.wait_for(
        lambda: link.stalled and (saved(binlane).offset or 0) > WRAP, "the wrap", timeout=300
    )
    run.kill()
    assert state(binlane)["transaction"]["rows_delivered"] > 4096

    link = proxy(db.server.port)
    arguments[1] = db.server.url_for(port=link.port, ssl_mode="disabled")
    binlane.run(*arguments)
    records = parse_lines((binlane.folder / "out").read_bytes())
    assert ids(records) == [-1, *range(1, ROWS + 1), -2, -3]
    assert [(r["source"]["file"], r["source"]["pos"]) for r in records] == places
    assert_ordered(records)
    assert link.received < db.path.stat().st_size - WRAP + 2 * MEBIBYTE


@into("postgres", pytest.param("mysql", marks=pytest.mark.exhaustive))
def test_a_target_gets_it_in_little_memory(release_binlane, db, target):
    """The targets store little: PostgreSQL compresses the rows, and MySQL's table does."""
    name = target.name(db.name, "big")
    if target.kind == "mysql":
        target.create_schema(db.name)
        target.sql(f"CREATE TABLE {name} (id INT, v LONGTEXT) ROW_FORMAT=COMPRESSED")
    options = ["--to", target.url, "--snapshot=none", "--until=end"]

    run = release_binlane.start(*db.stream_arguments(), *options).wait(timeout=900)

    assert run.peak_rss < 64 * MEBIBYTE
    assert target.sql(f"SELECT count(*), sum(octet_length(v)) FROM {name}") == [
        (ROWS, ROWS * MEBIBYTE)
    ]
    target.assert_table(db, "small")
