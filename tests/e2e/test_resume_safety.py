"""A checkpoint is used only where it is proven to mean the same: failover, resets and purges."""

import subprocess

import pytest
from harness import assert_replays
from harness.streams import ids, saved, state

TABLE = "CREATE TABLE t (id INT PRIMARY KEY, v TEXT)"


def follow(url):
    return ["stream", url, "--state", "state", "--from", "earliest", "--until", "end"]


def with_a_row(server, number=1):
    db = server.database("shop")
    db.sql(f"{TABLE}; INSERT INTO t VALUES ({number}, 'x')")
    return db


def assert_refused(binlane, server, *words):
    before = state(binlane)
    run = binlane.run(*follow(server.url), status=3)
    assert all(word in run.stderr for word in words), run.stderr
    assert run.records == []
    after = state(binlane)
    assert after["stopped"]["reason"] in run.stderr
    assert after | {"stopped": None} == before | {"stopped": None}


def purge(server):
    server.rotate()
    server.purge()


@pytest.mark.parametrize("flavor", ["mysql-8.4", "mysql-8.4+gtid", "mariadb"])
def test_another_server_a_reset_and_a_purge_are_refused(binlane, fresh_server, flavor):
    server, other = fresh_server(flavor), fresh_server(flavor, server_id=2)
    db = with_a_row(server)
    with_a_row(other)
    assert ids(binlane.run(*follow(server.url)).records) == [1]
    assert_refused(binlane, other, "different server")

    server.sql("DROP DATABASE shop")
    server.sql("RESET MASTER" if server.is_mariadb else "RESET BINARY LOGS AND GTIDS")
    assert_refused(binlane, server, "reset")
    db = with_a_row(server, 2)
    db.sql("INSERT INTO t VALUES (3, REPEAT('x', 5000))")
    assert_refused(binlane, server, "different content", "state set")
    purge(server)
    assert_refused(binlane, server, "purged")

    db.sql("INSERT INTO t VALUES (4, '')")
    binlane.run("state", "set", "state", "earliest")
    assert ids(binlane.run(*follow(server.url)).records) == [4]


@pytest.mark.parametrize("flavor", ["mysql-8.4+gtid", "mysql-5.7+gtid", "mariadb"])
def test_gtids_bridge_a_purge_only_when_nothing_is_missing(binlane, fresh_server, flavor):
    server = fresh_server(flavor)
    db = with_a_row(server)
    assert ids(binlane.run(*follow(server.url)).records) == [1]
    purge(server)
    db.sql("INSERT INTO t VALUES (2, '')")
    assert ids(binlane.run(*follow(server.url)).records) == [2]
    gtids = server.gtids()
    assert state(binlane)["gtids"] == gtids
    db.sql("INSERT INTO t VALUES (3, '')")
    purge(server)
    assert_refused(binlane, server, "purged")
    assert "purged" in binlane.run("stream", server.url, "--from", f"gtid:{gtids}", status=3).stderr


def test_gtids_that_appear_as_purged_are_noticed_although_a_file_is_named(binlane, fresh_server):
    server = fresh_server("mysql-8.4+gtid")
    server.sql("SET GLOBAL gtid_purged = '+11111111-1111-1111-1111-111111111111:1-5'")
    db = with_a_row(server)
    db.sql(
        "SET gtid_next = 'AUTOMATIC:tag'; INSERT INTO t VALUES (2, ''); SET gtid_next = AUTOMATIC"
    )
    tagged = server.gtids()
    server.rotate()
    db.sql("INSERT INTO t VALUES (3, '')")
    assert ids(binlane.run(*follow(server.url)).records) == [1, 2, 3]
    assert state(binlane)["gtids"] == server.gtids()
    assert ids(
        binlane.run("stream", server.url, "--from", f"gtid:{tagged}", "--until=end").records
    ) == [3]
    server.sql("SET GLOBAL gtid_purged = '+22222222-2222-2222-2222-222222222222:1'")
    assert_refused(binlane, server, "purged", "22222222")


@pytest.mark.parametrize("flavor", ["mysql-8.4+gtid", "mariadb"])
@pytest.mark.parametrize("running", [False, True], ids=["restarted", "running"])
def test_failover_inside_a_transaction(binlane, fresh_server, proxy, flavor, running):
    primary = fresh_server(flavor)
    options = ["--log-slave-updates", "--binlog-row-event-max-size=65536"]
    replica = fresh_server(flavor, server_id=2, options=options)
    db = with_a_row(primary)
    db.sql("ALTER TABLE t ADD n INT; UPDATE t SET v = REPEAT('x', 1000)")
    records = binlane.run(*follow(primary.url)).records
    doubling = "".join(f"INSERT INTO t SELECT id + {2**n}, v, n FROM t;" for n in range(14))
    db.sql(f"BEGIN; {doubling} COMMIT; ALTER TABLE t MODIFY n TEXT")
    db.sql("INSERT INTO t VALUES (0, '', 'text')")
    replica.rotate()
    replica.replicate_from(primary)
    replica.sql("INSERT INTO shop.t VALUES (-1, 'after the promotion', NULL)")

    link = proxy(primary.port)
    run = binlane.start(*follow(primary.url_for(port=link.port)), stdout=subprocess.PIPE)
    link.stall_after((8 + 17 * primary.is_mariadb) * 2**20)  # MariaDB's is first read to its commit
    for record in run.each_record():
        records.append(record)
        if len(records) == 5000 and running:
            link.stall_after(2**62)
            link.target_port = replica.port
            link.cut()
            link.resume()
        elif len(records) == 5000:
            run.process.terminate()
    if not running:
        run.wait()
        assert state(binlane)["transaction"]["rows_delivered"] == len(records) - 2
        run = binlane.run(*follow(replica.url))
        records += run.records
    assert "failing over" in run.wait().stderr
    assert sorted(ids(r for r in records if r["op"] == "c")) == list(range(-1, 2**14 + 1))
    db.server = replica
    assert_replays(db, records)
    assert saved(binlane) == replica.end()
    assert_refused(binlane, primary, "lacks transactions")


def test_mariadb_domains_are_skipped_each_up_to_its_own_gtid(binlane, fresh_server):
    server = fresh_server("mariadb")
    db = with_a_row(server)
    gtids = {}
    for number, domain in enumerate([1, 2, 1, 2, 1, 0], 2):
        db.sql(f"SET gtid_domain_id = {domain}; INSERT INTO t VALUES ({number}, '')")
        gtids[number] = db.value("SELECT @@last_gtid")
    arguments = [
        "stream",
        server.url,
        "--state",
        "state",
        "--from",
        f"gtid:0-1-3,{gtids[2]},{gtids[5]}",
    ]
    first = binlane.run(*arguments, "--until", f"gtid:{gtids[4]}").records
    rest = binlane.run(*arguments, "--until", "end").records
    assert (ids(first), ids(rest)) == ([4], [6, 7])
    assert [record["source"]["gtid"] for record in rest] == [gtids[6], gtids[7]]


@pytest.mark.parametrize("flavor", ["mysql-8.4", "mariadb"])
def test_eviction_by_the_same_replica_id_is_named(binlane, fresh_server, flavor):
    server = fresh_server(flavor)
    with_a_row(server)
    arguments = ["stream", server.url, "--from", "earliest", "--server-id", 77]
    first = binlane.start(*arguments)
    first.wait_for_records(1)
    binlane.start(*arguments)
    assert "another replica connected with the same id" in first.wait(3).stderr
