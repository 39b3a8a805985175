"""Kills, cuts and restarts at random moments of a snapshot and a stream, under writes.

BINLANE_TEST_KILLS raises how often binlane is killed.
"""

import json
import os
import random
import time

import pytest
from harness import assert_replays, parse_lines
from harness.streams import assert_ordered
from harness.workload import workload

ROUND = 16  # this many kills bring each fault at least once
SNAPSHOT_DONE = 7  # this kill waits for the first snapshot, so that the next ones hit the stream
SNAPSHOT_AGAIN = 13  # the kill of each round after which all tables are to be read again
KILLS = max(ROUND, int(os.environ.get("BINLANE_TEST_KILLS", "0")))
FAULTS = {
    "cut",
    "first restart",
    "second restart",
    "kill in a snapshot",
    "kill after a snapshot",
    "snapshot taken again",
}
TABLES = {"a": "PRIMARY KEY", "b": "", "c": "PRIMARY KEY"}
KEYS = 3000


def fill(db):
    for table, key in TABLES.items():
        db.sql(f"CREATE TABLE {table} (id INT {key}, n INT, v VARCHAR(400))")
        db.sql(f"INSERT INTO {table} VALUES " + ",".join(f"({n}, 0, 'v')" for n in range(KEYS)))


def torment(binlane, db, link, arguments, where, chance, restart):
    """Each run is killed at a random moment soon after it has started work."""
    happened = set()
    for kill in range(KILLS):
        turn = kill % ROUND + 1
        run = binlane.start(*arguments)
        run.wait_for_log("streaming from")
        if turn == SNAPSHOT_AGAIN + 1:
            run.wait_for_log(f"snapshot: {len(TABLES)} tables to read")
            happened.add("snapshot taken again")
        else:
            time.sleep(chance.uniform(0, 0.4))
        if turn % 3 == 0:
            link.cut()
            happened.add("cut")
            time.sleep(chance.uniform(0, 0.3))
        if turn in (4, 12):
            restart(turn == 4)
            happened.add("first restart" if turn == 4 else "second restart")
            time.sleep(chance.uniform(0, 0.3))
        if turn == SNAPSHOT_DONE and "kill after a snapshot" not in happened:
            run.wait_for_log("snapshot done")
        assert run.status is None, run.stderr
        run.kill()
        if "snapshot done" in run.stderr:
            happened.add("kill after a snapshot")
        elif "to read" in run.stderr:
            happened.add("kill in a snapshot")
        if turn == SNAPSHOT_AGAIN:
            binlane.run("state", "snapshot", *where, db.glob)
    assert happened == FAULTS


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
        torment(binlane, db, link, arguments, ["state"], random.Random(5), restart)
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
        torment(binlane, db, link, arguments, sink, random.Random(6), restart)
    binlane.run(*arguments, "--until=end")
    records = []
    for topic in topics:
        in_topic = [json.loads(message.value) for message in broker.read(topic)]
        assert_ordered(in_topic)
        records += in_topic
    assert len({record["source"]["cursor"] for record in records}) == len(records)
    assert_replays(db, records)
