"""Debezium is stopped inside a transaction, and binlane goes on from its offsets file."""

import json

from allowances import begin_time
from compare import Record, compare
from harness import Place, on, rewrite, walk

from debezium import connector

ROWS = 300
WRAP = 2**32


def write_transaction(db):
    """Several statements on two tables, the first of which takes many rows events.

    They share one time, or records would differ by chance with where a second ends.
    """
    rows = ",".join(f"({i}, 'row {i}.', REPEAT('x', 200))" for i in range(ROWS))
    db.sql(
        "SET timestamp = UNIX_TIMESTAMP();"
        f"BEGIN; INSERT INTO t VALUES {rows}; INSERT INTO other VALUES (1);"
        "UPDATE t SET name = CONCAT('new ', id, '.') WHERE id < 100; COMMIT;"
        "INSERT INTO t VALUES (-1, 'the end', '')"
    )


def create_tables(server, name):
    db = server.database(name)
    db.sql(
        "CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(20), pad TEXT);"
        "CREATE TABLE other (id INT PRIMARY KEY)"
    )
    return db


def take_over(binlane, config, job):
    """Import the job's offset, and stream with the connector's own file."""
    (binlane.folder / "connector.json").write_text(json.dumps({"name": "shop", "config": config}))
    common = ["--config", "connector.json", "--state", job.offsets.with_name("state")]
    imported = binlane.run("state", "import", job.offsets, *common)
    run = binlane.run("stream", *common, "--with-keys", "--until", "end")
    return imported, [Record.of_binlane(line) for line in run.stdout.split("\n")[:-1]]


@on("mysql-8.4", "mysql-8.4+gtid", "mariadb")
def test_going_on_inside_a_transaction(server, debezium, binlane, tally):
    # MariaDB's connector counts other events with include.query.
    variants = [(False, False), (True, not server.is_mariadb)]
    for number, (with_query, compressed) in enumerate(variants):
        db = create_tables(server, f"stopped{number}")
        primed = debezium.prime(server)
        if compressed:
            db.sql("SET SESSION binlog_transaction_compression = ON")
        write_transaction(db)
        config = connector(server, provide_transaction_metadata=True, include_query=with_query)
        whole = debezium.start(config, '"name":"the end"', after=primed)
        stops = ['"name":"row 0."', '"name":"row 150."', f'"name":"row {ROWS - 1}."']
        stops += ['"name":"new 57."', '"status":"BEGIN"', '"status":"END"']
        for job in [debezium.start(config, stop, after=primed) for stop in stops]:
            before = [Record.of_debezium(line) for line in job.records()]
            _, after = take_over(binlane, config, job)
            assert after.pop().payload["status"] == "END"
            expected = [Record.of_debezium(line) for line in whole.records()]
            assert len(expected) > ROWS + 100
            assert compare(expected[len(before) :], after, [begin_time], tally) == []
            tally["takeovers from Debezium's offsets file"] += 1


@on("mysql-8.4")
def test_going_on_past_4_gib_without_gtids(server, debezium, binlane, tally):
    db = create_tables(server, "wrapped")
    server.rotate()
    db.sql("INSERT INTO other VALUES (0)")
    primed = debezium.prime(server)
    start = server.end()
    write_transaction(db)
    path = server.rotate()
    first = next(event for event in walk(path) if event.start == start.offset)
    with server.stopped():
        rewrite(path, [Place(first, start=WRAP + 1_000_000)])
    rows_events = {event.start for event in walk(path) if event.is_rows}

    config = connector(server)
    job = debezium.start(config, '"name":"row 150."', after=primed)
    before = job.records()
    assert 1_000_000 < before[-1]["offset"]["pos"] < 1_001_000, "Debezium's offset is wrapped"
    assert "gtids" not in before[-1]["offset"]

    imported, after = take_over(binlane, config, job)
    assert "was wrapped at 4 GiB" in imported.stderr
    records = [*map(Record.of_debezium, before), *after]
    assert [(record.payload["op"], record.payload["after"]["id"]) for record in records] == [
        *(("c", i) for i in range(ROWS)),
        ("c", 1),
        *(("u", i) for i in range(100)),
        ("c", -1),
    ]
    assert all(record.source["pos"] in rows_events for record in after)
    assert after[0].source["pos"] > WRAP
    tally["takeovers from Debezium's offsets file"] += 1

    # What Debezium does with its own offset: it asks for the wrapped position, and stops.
    restarted = debezium.start(config, '"name":"the end"', after=job)
    assert "bogus data in log event" in (restarted.error or "")
    assert restarted.records_so_far() == []
    tally["restarts past 4 GiB on which Debezium stops with 'bogus data in log event'"] += 1
