"""Torn and damaged files, and servers that crash while they write."""

import contextlib
import gzip
import os
import random
import threading

import pymysql
import pytest
from harness import on, walk
from harness.streams import ids, saved

MEBIBYTE = 2**20
IN_USE_FLAG = 21  # its offset in a file
DAMAGES = int(os.environ.get("BINLANE_DAMAGES", "60"))


def insert(numbers, size):
    return "".join(f"INSERT INTO t VALUES ({n}, REPEAT('x', {size}));" for n in numbers)


def fill(db):
    """Small transactions around a large one. Returns the ids of each."""
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, v LONGTEXT)")
    groups = [range(1, 3), range(3, 4), range(4, 11), range(11, 13)]
    for group in groups:
        db.sql(f"BEGIN; {insert(group, MEBIBYTE if len(group) > 2 else 9)} COMMIT")
    return groups


@on("mysql-8.4", "mariadb", "mariadb-11.8", exhaustive=["mysql-5.7", "mysql-8.0", "mysql-9"])
@pytest.mark.parametrize("pack", [bytes, lambda data: gzip.compress(data, 1)], ids=["plain", "gz"])
def test_cuts_and_flips_give_a_right_prefix_and_a_clear_stop(release_binlane, db, pack):
    binlane, chance = release_binlane, random.Random(1)
    db.server.rotate()
    groups = fill(db)
    log = db.server.rotate()
    whole, events = log.read_bytes(), walk(log)
    expected = binlane.run("read", log).records
    assert ids(expected) == [number for group in groups for number in group]
    commits = [event.end for event in events if event.type == 16]
    copy = binlane.folder / log.name
    for _ in range(DAMAGES):
        event = chance.choice(events)
        at = chance.choice(
            [
                event.start,
                event.start + chance.randrange(19),
                chance.randrange(event.start, event.end),
            ]
        )
        damaged = bytearray(whole)
        cuts = chance.random() < 0.5
        if cuts:
            del damaged[at:]
        else:
            damaged[at] ^= 1 << chance.randrange(at == IN_USE_FLAG, 8)
        copy.write_bytes(pack(damaged))
        run = binlane.run("read", copy, status=None)
        committed = sum(len(group) for group, end in zip(groups, commits, strict=True) if end <= at)
        context = (cuts, at, run.stderr)
        assert run.records == expected[: len(run.records)], context
        assert len(run.records) == committed or (not cuts and len(run.records) > committed), context
        if run.status == 0 and not cuts and run.records == expected:
            assert event is events[0], context  # its last bytes say whether there are checksums
        else:
            assert run.status == 3 or (cuts and "may be truncated" in run.stderr), context
            assert log.name in run.stderr, context


@on("mysql-8.4")
@pytest.mark.parametrize(("in_use", "last_id"), [(False, 9), (True, 3)])
def test_a_commit_after_a_hole_counts_only_in_a_closed_file(binlane, db, in_use, last_id):
    db.server.rotate()
    fill(db)
    log = db.server.rotate()
    hole = [event for event in walk(log) if event.is_rows][9]
    damaged = bytearray(log.read_bytes())
    damaged[hole.start : hole.end] = bytes(hole.end - hole.start)
    damaged[IN_USE_FLAG] |= in_use
    (binlane.folder / log.name).write_bytes(damaged)
    run = binlane.run("read", log.name, status=3)
    assert ids(run.records) == [*range(1, last_id + 1)]


@on("mariadb")
def test_damage_to_compressed_data(binlane, db):
    db.server.rotate()
    fill(db)
    log = db.server.rotate()
    expected = binlane.run("read", log).records
    packed = gzip.compress(log.read_bytes())
    flipped = packed[:-900] + bytes([packed[-900] ^ 1]) + packed[-899:]
    for damaged in (packed[:-3], packed[: len(packed) // 2], flipped):
        (binlane.folder / f"{log.name}.gz").write_bytes(damaged)
        records = binlane.run("read", f"{log.name}.gz", status=3).records
        assert records == expected[: len(records)]


def crash_during_commit(db):
    """Most often the kill lands inside the write of the transaction, and sometimes after it."""
    log = db.server.binlogs()[-1]
    session = db.connect()
    session.sql(f"BEGIN; {insert(range(100, 160), MEBIBYTE)}")

    def commit():
        with contextlib.suppress(pymysql.MySQLError), session:
            session.sql("COMMIT")

    thread = threading.Thread(target=commit)
    thread.start()
    while thread.is_alive() and log.stat().st_size < 8 * MEBIBYTE:
        pass
    db.server.kill()
    thread.join()
    db.server.start()


def tear_last_transaction(db, at_boundary):
    """What a kill leaves, without depending on its moment. The rows stay in the table."""
    db.server.rotate()
    db.sql(f"BEGIN; {insert(range(100, 108), MEBIBYTE)} COMMIT")
    log = db.server.binlogs()[-1]
    db.server.kill()
    last_row = [event for event in walk(log) if event.is_rows][-1]
    os.truncate(log, last_row.end if at_boundary else last_row.end - 9)
    db.server.start()


@pytest.mark.parametrize("flavor", ["mysql-8.4", "mysql-5.7+gtid", "mariadb", "mariadb-11.8"])
@pytest.mark.parametrize("at_boundary", [False, True])
def test_the_stream_goes_on_after_a_torn_end(binlane, fresh_server, flavor, at_boundary):
    db = fresh_server(flavor).database()
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, v LONGTEXT); INSERT INTO t VALUES (1, '')")
    assert ids(binlane.changes(db, "--state=state")) == [1]
    tear_last_transaction(db, at_boundary)
    db.sql("INSERT INTO t VALUES (2, '')")
    assert ids(binlane.changes(db, "--state=state")) == [2]
    assert saved(binlane) == db.server.end()
    assert ids(binlane.changes(db)) == [1, 2]
    assert ids(binlane.run("read", db.server.datadir, "--state=files").records) == [1, 2]


@pytest.mark.parametrize("flavor", ["mysql-8.4", "mariadb"])
def test_a_running_stream_gets_what_a_crashed_server_kept(binlane, fresh_server, flavor):
    db = fresh_server(flavor).database()
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, v LONGTEXT); INSERT INTO t VALUES (1, '')")
    run = binlane.start(*db.stream_arguments(), "--state=state", "--exclude-column=*.v")
    run.wait_for_records(1)
    crash_during_commit(db)
    db.sql("INSERT INTO t VALUES (2, '')")
    run.wait_for(lambda: ids(run.records)[-1] == 2)
    assert sorted(ids(run.stop().records)) == [row[0] for row in db.sql("SELECT id FROM t")]


@on("mariadb")
def test_a_file_that_lost_committed_rows_is_not_taken_for_torn(binlane, server, fresh_server):
    db = fresh_server(server.flavor).database()
    db.sql(f"CREATE TABLE t (id INT PRIMARY KEY, v LONGTEXT); {insert([1, 2], 9)}")
    log = db.server.binlogs()[-1]
    with db.server.stopped():
        os.truncate(log, [event for event in walk(log) if event.is_rows][-1].end - 3)
    run = binlane.run(*db.stream_arguments(), "--until=end", "--state=state", status=3)
    assert ids(run.records) == [1]
    assert f"missing transactions go up to {db.server.gtids()}" in run.stderr
