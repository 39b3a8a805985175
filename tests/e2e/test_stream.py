"""Following a live server: replay, bounds, filters, state, signals and reconnects."""

import random
import signal
import subprocess
import threading
import time
from datetime import UTC, datetime, timedelta, timezone

import pytest
from harness import assert_replays, on, wait_until, walk
from harness.streams import assert_ordered, ids, saved
from harness.workload import workload

TABLE = "CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(400))"


def insert(db, *numbers):
    for number in numbers:
        db.sql("INSERT INTO t VALUES (%s, 'x')", [number])


def resume(binlane, db, *arguments):
    return binlane.changes(db, "--state", "state", *arguments)


@on("mysql-8.4", "mysql-8.4+gtid", "mysql-5.7", "mariadb", exhaustive=["mysql-8.0", "mysql-9"])
def test_concurrent_workload_replays_while_the_connection_is_cut(binlane, db, proxy):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, n INT, v VARCHAR(400)); CREATE TABLE done (id INT)")
    link = proxy(db.server.port)
    run = binlane.start(*db.stream_arguments(db.server.url_for(port=link.port)))
    chance = random.Random(1)
    with workload(db, ["t"]):
        run.wait_for_records(10)
        for _ in range(8):
            cuts = link.cuts
            link.cut_after(chance.randrange(8000, 40000))
            run.wait_for(lambda cuts=cuts: link.cuts > cuts, "the cut")
    db.sql("INSERT INTO done VALUES (1)")
    run.wait_for(lambda: '"table":"done"' in run.stdout, "the last row")
    records = run.stop().records
    assert {record["op"] for record in records} == {"c", "u", "d"}
    assert_replays(db, records)
    assert_ordered(records)
    assert records == binlane.changes(db)


@on("mysql-8.4+gtid", "mariadb")
def test_source_matches_the_file_and_read_gives_the_same(binlane, db):
    db.sql(TABLE + "; INSERT INTO t VALUES (1, 'a'), (2, 'b'); DELETE FROM t WHERE id = 1")
    gtids = db.server.gtids()
    path = db.server.rotate()
    records = binlane.changes(db)
    first, second = [e for e in walk(path) if e.is_rows and e.start > db.start.offset]
    places = [(first.start, 0), (first.start, 1), (second.start, 0)]
    assert [(r["source"]["pos"], r["source"]["row"]) for r in records] == places
    assert [r["source"]["cursor"] for r in records] == [f"{path.name}:{p}:{i}" for p, i in places]
    last = records[-1]["source"]
    assert last["ts_ms"] // 1000 in (second.timestamp, second.timestamp + 1)
    assert last["gtid"].replace(":", "-").rsplit("-", 1)[1] == gtids.rsplit("-", 1)[1]
    assert binlane.run("read", path, "--from", db.start, "--include", db.glob).records == records


@on("mysql-8.4", "mariadb")
def test_events_lists_every_event_of_a_server_and_of_a_file(binlane, db):
    db.sql(TABLE)
    insert(db, 1)
    path = db.server.rotate()
    counted = [(event.start, event.end, event.type) for event in walk(path)]
    bounds = ["--from", f"{path.name}:4", "--until", f"{path.name}:{counted[-1][1]}"]
    for arguments in ([path], [db.server.url, *bounds]):
        listed = binlane.run("events", *arguments).records
        assert [(e["start"], e["end"], e["type_code"]) for e in listed] == counted


@on("mysql-8.4", "mysql-5.7", "mariadb")
def test_from_now_and_state_go_on_where_they_left_off(binlane, db):
    db.sql(TABLE)
    insert(db, 1)
    arguments = ["stream", db.server.url, "--state", "state", "--until", "end"]
    assert binlane.run(*arguments).records == []
    insert(db, 2)
    db.sql("ALTER TABLE t ADD w INT; INSERT INTO t VALUES (3, 'y', 7)")
    db.server.rotate()
    assert [r["after"] for r in binlane.run(*arguments).records] == [
        {"id": 2, "v": "x"},
        {"id": 3, "v": "y", "w": 7},
    ]
    assert binlane.run(*arguments).records == []


@on("mysql-8.4+gtid", "mysql-5.7+gtid", "mariadb")
def test_bounds_by_position_cursor_and_gtid(binlane, db):
    db.sql(TABLE)
    insert(db, 1)
    after_one, gtids_one = db.server.end(), db.server.gtids()
    db.sql("BEGIN; INSERT INTO t VALUES (2, ''); INSERT INTO t VALUES (3, ''), (4, ''); COMMIT")
    after_four, gtids_four = db.server.end(), db.server.gtids()
    insert(db, 5)
    source = {r["after"]["id"]: r["source"] for r in binlane.changes(db)}
    inside = f"{after_one.file}:{source[3]['pos']}"
    path = db.server.binlogs()[-1]

    for command in (["stream", db.server.url], ["read", path]):

        def between(start, stop, command=command):
            bounds = ["--from", start, "--until", stop, "--include", db.glob]
            records = binlane.run(*command, *bounds).records
            assert all(r["source"] == source[r["after"]["id"]] for r in records)
            return ids(records)

        assert between(after_one, after_four) == [2, 3, 4]
        assert between(db.start, inside) == [1, 2, 3, 4]
        assert between(inside, "end") == [3, 4, 5]
        assert between(source[4]["cursor"], "end") == [4, 5]
        assert between(f"gtid:{gtids_one}", f"gtid:{gtids_four}") == [2, 3, 4]


def test_bounds_by_time(binlane, db):
    db.sql(TABLE)
    insert(db, 1)
    time.sleep(1.05)
    start = datetime.now(UTC).replace(microsecond=0)
    insert(db, 2)
    time.sleep(1.05)
    stop = datetime.now(timezone(timedelta(hours=5, minutes=45))).replace(microsecond=0)
    insert(db, 3)
    bounds = ["--from", f"{start:%Y-%m-%d %H:%M:%S}", "--until", stop.isoformat()]
    assert ids(binlane.run("stream", db.server.url, "--include", db.glob, *bounds).records) == [2]


def test_a_time_bound_ends_an_idle_stream(binlane, db):
    db.sql(TABLE)
    insert(db, 1)
    soon = datetime.now(UTC) + timedelta(seconds=0.2)
    assert ids(binlane.run(*db.stream_arguments(), "--until", soon.isoformat()).records) == [1]


def test_filters_and_system_databases(binlane, db):
    db.sql("CREATE TABLE a (id INT); CREATE TABLE ab (id INT); CREATE TABLE b (id INT)")
    db.sql("INSERT INTO a VALUES (1); INSERT INTO ab VALUES (2); INSERT INTO b VALUES (3)")
    db.sql("CREATE TABLE IF NOT EXISTS mysql.extra (id INT); INSERT INTO mysql.extra VALUES (4)")

    def captured(*filters):
        bounds = ["--from", db.start, "--until", "end"]
        return ids(binlane.run("stream", db.server.url, *bounds, *filters).records)

    assert captured() == [1, 2, 3]
    assert captured("--include", "*.*") == [1, 2, 3]
    assert captured("--include", "*.a*", "--exclude", "*.ab") == [1]
    assert captured("--include", "*.b", "--include", "mysql.extra") == [3, 4]


@on("mysql-8.4", "mariadb")
def test_the_checkpoint_moves_while_captured_tables_are_idle(binlane, db):
    db.sql(TABLE + "; CREATE TABLE other (id INT)")
    run = binlane.start("stream", db.server.url, "--include", f"{db.name}.t", "--state", "state")
    run.wait_for_log("streaming from")
    db.server.rotate()
    db.sql("INSERT INTO other VALUES (1)")
    wait_until(lambda: saved(binlane) == db.server.end(), "the checkpoint")
    assert run.stop().records == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_inside_a_transaction_stops_cleanly(binlane, db, number):
    db.sql(TABLE + "; INSERT INTO t VALUES (1, REPEAT('x', 400))")
    doubling = "".join(f"INSERT INTO t SELECT id + {2**n}, v FROM t;" for n in range(15))
    db.sql(f"BEGIN; {doubling} COMMIT")
    run = binlane.start(*db.stream_arguments(), "--state", "state", stdout=subprocess.PIPE)
    records = []
    for record in run.each_record():
        records.append(record)
        if len(records) == 15000:
            run.send_signal(number)
    run.wait()
    assert len(records) < 2**15
    assert sorted(ids(records + resume(binlane, db))) == list(range(1, 2**15 + 1))


def test_a_closed_pipe_stops_cleanly_and_the_state_stays_behind(binlane, db):
    db.sql(TABLE)
    insert(db, 1)
    run = binlane.start(*db.stream_arguments(), "--state", "state", stdout=subprocess.PIPE)
    assert ids([next(run.each_record())]) == [1]
    wait_until(lambda: saved(binlane) == db.server.end(), "the checkpoint")
    run.process.stdout.close()
    insert(db, 2)
    assert "error" not in run.wait().stderr
    assert ids(resume(binlane, db)) == [2]


@pytest.mark.parametrize("flavor", ["mysql-8.4", "mariadb"])
def test_it_outlives_restarts_and_crashes_of_the_server(binlane, fresh_server, flavor):
    db = fresh_server(flavor).database()
    db.sql(TABLE)
    run = binlane.start(*db.stream_arguments())
    for number, ending in enumerate([db.server.stop, db.server.kill], 1):
        insert(db, number)
        run.wait_for_records(number)
        ending()
        db.server.start()
    insert(db, 3)
    assert ids(run.wait_for_records(3)) == [1, 2, 3]
    run.stop()


def test_it_gives_up_on_a_lost_server_with_status_one(binlane, db, proxy):
    db.sql(TABLE)
    insert(db, 1)
    link = proxy(db.server.port)
    run = binlane.start(
        *db.stream_arguments(db.server.url_for(port=link.port)), "--retry-for=300ms"
    )
    run.wait_for_records(1)
    threading.Thread(target=link.close).start()
    assert "--retry-for" in run.wait(1).stderr
