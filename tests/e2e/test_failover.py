"""Failover to a replica that is behind, lacks local transactions or differs, and on Galera."""

import pytest
from harness import wait_until
from harness.galera import cluster
from harness.streams import ids, state

both = pytest.mark.parametrize("flavor", ["mysql-8.4+gtid", "mariadb"])


def follow(server, *arguments):
    url = getattr(server, "url", server)
    return ["stream", url, "--state=state", "--include=shop.t", "--until=end", *arguments]


class Pair:
    def __init__(self, fresh_server, flavor):
        self.primary = fresh_server(flavor, options=["--log-slave-updates"])
        self.replica = fresh_server(flavor, server_id=2, options=["--log-slave-updates"])
        self.db = self.primary.database("shop")
        self.db.sql("CREATE TABLE t (id INT PRIMARY KEY, e ENUM('a', 'b')); CREATE TABLE u (n INT)")
        self.replica.replicate_from(self.primary)
        self.applier = "SLAVE" if self.primary.is_mariadb else "REPLICA"

    def insert(self, number):
        self.db.sql(f"INSERT INTO t (id, e) VALUES ({number}, 'a')")
        self.replica.catch_up_with(self.primary)


@pytest.fixture
def pair(fresh_server, flavor):
    return Pair(fresh_server, flavor)


@both
def test_a_replica_that_is_behind_is_waited_for(binlane, pair):
    binlane.run(*follow(pair.primary))
    pair.replica.sql(f"STOP {pair.applier} SQL_THREAD")
    pair.db.sql("INSERT INTO t VALUES (1, 'a')")
    (record,) = binlane.run(*follow(pair.primary)).records
    pair.db.sql("INSERT INTO t VALUES (2, 'a')")
    refused = binlane.run(*follow(pair.replica, "--retry-for=300ms"), status=3).stderr
    assert f"{record['source']['gtid']}), so it" in refused
    assert ":1-" not in refused

    run = binlane.start(*follow(pair.replica)[:-1])
    run.wait_for_log("Waiting")
    pair.replica.sql(f"START {pair.applier} SQL_THREAD")
    assert ids(run.wait_for_records(1)) == [2]


@both
@pytest.mark.parametrize("when", ["before the start", "later"])
def test_local_transactions_matter_only_if_they_changed_a_captured_table(binlane, pair, when):
    local = "FLUSH PRIVILEGES; INSERT INTO shop.u VALUES (1)"
    if when == "before the start":
        pair.replica.sql(local)
    binlane.run(*follow(pair.replica))
    if when == "later":
        pair.replica.sql(local)
        binlane.run(*follow(pair.replica))
    pair.insert(1)
    run = binlane.run(*follow(pair.primary))
    assert ids(run.records) == [1]
    assert "going on although the server lacks" in run.stderr
    pair.insert(2)
    assert ids(binlane.run(*follow(pair.replica)).records) == [2]

    pair.replica.sql(f"INSERT INTO shop.t VALUES (9, 'a'); {local}")
    assert ids(binlane.run(*follow(pair.replica)).records) == [9]
    assert "lacks transactions" in binlane.run(*follow(pair.primary), status=3).stderr


@both
def test_the_last_transactions_of_a_primary_need_not_have_reached_the_replica(binlane, pair):
    binlane.run(*follow(pair.primary))
    pair.insert(1)
    pair.replica.sql(f"STOP {pair.applier}")
    pair.db.sql("INSERT INTO u VALUES (1)")
    assert ids(binlane.run(*follow(pair.primary)).records) == [1]
    pair.replica.sql("INSERT INTO shop.t VALUES (2, 'a')")
    assert ids(binlane.run(*follow(pair.replica)).records) == [2]


@both
def test_definitions_are_checked_on_the_new_server(binlane, pair):
    binlane.run(*follow(pair.primary))
    pair.db.sql("ALTER TABLE t ADD seen INT")
    binlane.run(*follow(pair.primary))
    pair.insert(1)
    pair.db.sql("ALTER TABLE t ADD unseen INT")
    pair.insert(2)
    assert ids(binlane.run(*follow(pair.replica)).records) == [1, 2]

    unlogged = "ALTER TABLE t MODIFY id INT UNSIGNED, MODIFY e ENUM('c', 'a', 'b')"
    pair.replica.sql(f"STOP {pair.applier}")
    pair.db.sql(f"SET sql_log_bin = 0; {unlogged}; SET sql_log_bin = 1; ALTER TABLE t DROP seen")
    pair.db.sql("INSERT INTO t VALUES (3000000000, 'a', 1)")
    for _ in range(2):
        run = binlane.run(*follow(pair.primary), status=3)
        assert run.records == []
        assert "shop.t (column id)" in state(binlane)["stopped"]["reason"]
    definition = "CREATE TABLE t (id INT UNSIGNED KEY, e ENUM('c','a','b'), seen INT, unseen INT)"
    (binlane.folder / "t.sql").write_text(definition)
    binlane.run("state", "reload", "state", "shop.t", "--schema=t.sql")
    (record,) = binlane.run(*follow(pair.primary)).records
    assert record["after"] == {"id": 3000000000, "e": "a", "unseen": 1}


@both
@pytest.mark.parametrize("first", ["stream", "read"])
def test_files_do_not_make_another_server_pass_for_the_first(binlane, pair, first):
    if first == "stream":
        binlane.run(*follow(pair.primary))
    identity = state(binlane).get("server")
    pair.insert(1)
    log = pair.primary.rotate()
    pair.insert(2)
    pair.replica.rotate()
    pair.insert(3)
    assert ids(binlane.run("read", log, "--state=state", "--include=shop.t").records) == [1]
    assert state(binlane)["server"] == identity
    assert ids(binlane.run(*follow(pair.replica)).records) == [2, 3]


@pytest.mark.parametrize("flavor", ["mariadb"])
def test_servers_that_take_turns_point_to_a_load_balancer(binlane, pair, proxy):
    link = proxy(pair.primary.port)
    link.targets_in_turn = [pair.primary.port, pair.replica.port]
    run = binlane.run(*follow(pair.primary.url_for(port=link.port)), status=3)
    assert "load balancer: connect to one server" in run.stderr


@pytest.mark.parametrize(
    ("server_ids", "gtid_mode"), [((1, 1), False), ((1, 2), False), ((1, 1), True)]
)
def test_galera_nodes(binlane, cleanup, tmp_path, server_ids, gtid_mode):
    a, b = cleanup.enter_context(cluster(tmp_path, server_ids, gtid_mode))
    db = a.database("shop")
    db.sql("CREATE TABLE t (id INT PRIMARY KEY); CREATE TABLE u (n INT)")
    binlane.run(*follow(a))
    db.sql("INSERT INTO t VALUES (1); SET wsrep_on = 0; ANALYZE TABLE u; SET wsrep_on = 1")
    assert ids(binlane.run(*follow(a)).records) == [1]
    for server in (a, b):
        server.rotate()
    db.sql("INSERT INTO t VALUES (2); INSERT INTO t VALUES (3); INSERT INTO t VALUES (4)")
    wait_until(lambda: b.value("SELECT COUNT(*) FROM shop.t") == 4, "the second node")
    if not gtid_mode:
        run = binlane.run(*follow(b), status=3)
        assert (run.records, "wsrep_gtid_mode=ON" in run.stderr) == ([], True)
        a.sql("SET GLOBAL wsrep_node_name = 'renamed'")
    assert ids(binlane.run(*follow(b if gtid_mode else a)).records) == [2, 3, 4]
