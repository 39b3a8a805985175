"""Kills, cuts and restarts at random moments of a snapshot and a stream, under writes.

BINLANE_TEST_KILLS sets how often binlane is killed.
"""

import json
import os
import random
import time

import pytest
from harness import assert_replays, parse_lines
from harness.streams import assert_ordered
from harness.workload import workload

KILLS = int(os.environ.get("BINLANE_TEST_KILLS", "16"))
TABLES = {"a": "PRIMARY KEY", "b": "", "c": "PRIMARY KEY"}
KEYS = 3000


def fill(db):
    for table, key in TABLES.items():
        db.sql(f"CREATE TABLE {table} (id INT {key}, n INT, v VARCHAR(400))")
        db.sql(f"INSERT INTO {table} VALUES " + ",".join(f"({n}, 0, 'v')" for n in range(KEYS)))


def torment(binlane, db, link, arguments, where, chance, restart):
    """Each run is killed soon after it has started work. Returns how many died in a snapshot."""
    in_snapshot = 0
    for kill in range(1, KILLS + 1):
        run = binlane.start(*arguments)
        run.wait_for_log("resume plan")
        time.sleep(chance.uniform(0, 0.4))
        if kill % 3 == 0:
            link.cut()
            time.sleep(chance.uniform(0, 0.3))
        if kill % 40 in (4, 12):
            restart(kill % 40 == 4)
            time.sleep(chance.uniform(0, 0.3))
        assert run.status is None, run.stderr
        run.kill()
        in_snapshot += "to read" in run.stderr and "snapshot done" not in run.stderr
        if kill % 25 == 0:
            binlane.run("state", "snapshot", *where, db.glob)
    return in_snapshot


def arguments_for(db, link, *sink):
    url = db.server.url_for(port=link.port)
    return ["stream", url, "--include", db.glob, "--snapshot=initial", "--snapshot-chunk=10", *sink]


@pytest.mark.parametrize(
    "flavor", ["mysql-8.4", "mariadb", pytest.param("mysql-8.4+gtid", marks=pytest.mark.exhaustive)]
)
def test_a_file_replays_to_exactly_the_tables(binlane, fresh_server, proxy, flavor):
    server = fresh_server(flavor)
    db = server.database()
    fill(db)
    link = proxy(server.port)
    arguments = arguments_for(db, link, "--state=state", "--to=out")

    def restart(cleanly):
        (server.stop if cleanly else server.kill)()
        server.start()

    with workload(db, list(TABLES), keys=KEYS):
        assert torment(binlane, db, link, arguments, ["state"], random.Random(5), restart) > 0
    binlane.run(*arguments, "--until=end")
    records = parse_lines((binlane.folder / "out").read_bytes())
    assert_ordered(records)
    assert_replays(db, records)


def test_kafka_replays_to_exactly_the_tables(binlane, fresh_server, proxy, broker):
    """No run has local state, so each takes over from the last as another machine would."""
    server = fresh_server()
    db = server.database()
    fill(db)
    topics = [f"faults.{db.name}.{table}" for table in TABLES]
    for topic in topics:
        broker.create(topic, {})  # one partition, so that a change of key keeps its order
    link = proxy(server.port)
    sink = ["--to", broker.url, "--topic-prefix=faults"]
    arguments = arguments_for(db, link, *sink)

    def restart(first):
        (broker if first else server).restart()

    with workload(db, list(TABLES), keys=KEYS):
        assert torment(binlane, db, link, arguments, sink, random.Random(6), restart) > 0
    binlane.run(*arguments, "--until=end")
    records = []
    for topic in topics:
        in_topic = [json.loads(message.value) for message in broker.read(topic)]
        assert_ordered(in_topic)
        records += in_topic
    assert len({record["source"]["cursor"] for record in records}) == len(records)
    assert_replays(db, records)
