"""A row is decoded with the definition of its time, or not at all."""

from harness import on
from harness.streams import ids, state

SERVERS = ("mysql-8.4", "mysql-5.7", "mariadb")


def afters(records):
    return [record["after"] for record in records]


def from_here(db):
    """In a new file, since a start may read its file from the top and so see earlier DDL."""
    db.server.rotate()
    db.start = db.server.end()


@on(*SERVERS)
def test_todays_definition_serves_the_past_only_when_no_ddl_changed_it(binlane, db):
    db.sql("CREATE TABLE same (id INT UNSIGNED); CREATE TABLE renamed (id INT, old INT)")
    from_here(db)
    db.sql("INSERT INTO same VALUES (4000000000); INSERT INTO renamed VALUES (2, 2)")
    db.sql("CREATE INDEX i ON same (id); CREATE TABLE IF NOT EXISTS same (other TEXT)")
    db.sql("ALTER TABLE renamed CHANGE old new INT; INSERT INTO renamed VALUES (3, 3)")
    assert afters(binlane.changes(db, "--exclude", "*.renamed")) == [{"id": 4000000000}]

    run = binlane.run(*db.stream_arguments(), "--state", "state", status=3)
    assert ids(run.records) == [4000000000]
    assert f"table {db.name}.renamed" in run.stderr
    assert "--schema" in run.stderr
    (binlane.folder / "old.sql").write_text("CREATE TABLE renamed (id INT, old INT);")
    binlane.run("state", "reload", "state", f"{db.name}.renamed", "--schema", "old.sql")
    expected = [{"id": 2, "old": 2}, {"id": 3, "new": 3}]
    assert afters(binlane.changes(db, "--state", "state")) == expected
    assert afters(binlane.changes(db, "--schema", "old.sql"))[1:] == expected


@on("mysql-8.4+gtid", "mysql-8.4")
def test_the_proof_sees_ddl_beyond_a_large_transaction_and_a_swap(binlane, db):
    db.sql("CREATE TABLE t (a INT, v LONGBLOB); CREATE TABLE shadow (b INT, v LONGBLOB)")
    from_here(db)
    db.sql("INSERT INTO t VALUES (1, REPEAT('x', 9000000))")
    assert list(binlane.changes(db)[0]["after"]) == ["a", "v"]
    db.sql("RENAME TABLE t TO gone, shadow TO t")
    assert binlane.changes(db, status=3) == []


@on("mysql-8.4")
def test_the_proof_does_not_read_a_large_transaction_twice(binlane, db, proxy):
    db.sql("CREATE TABLE t (v BLOB); INSERT INTO t VALUES (REPEAT('x', 50000))")
    db.sql("INSERT INTO t SELECT v FROM t;" * 10 + "CREATE TABLE copy LIKE t")
    from_here(db)
    db.sql("INSERT INTO copy SELECT v FROM t; CREATE TABLE later (id INT)")
    link = proxy(db.server.port)
    url = db.server.url_for(port=link.port)
    run = binlane.run("stream", url, "--from", db.start, "--until", "end")
    assert [list(record["after"]) for record in run.records] == [["v"]] * 1024
    assert link.received < 1024 * 50000 * 1.6


@on(*SERVERS)
def test_a_database_default_from_before_the_start(binlane, db):
    db.sql(f"ALTER DATABASE {db.name} CHARACTER SET latin2")
    from_here(db)
    db.sql("CREATE TABLE t (v TEXT); INSERT INTO t VALUES ('Łódź'); DROP TABLE t")
    assert afters(binlane.changes(db)) == [{"v": "Łódź"}]


@on("mysql-8.4+gtid", "mariadb")
def test_labels_that_the_catalogue_misprints_are_asked_for(binlane, db):
    db.sql("CREATE TABLE t (`{e}` ENUM('why?', 'a😀', '🌍') NOT NULL, s SET('a', '🌍b'))")
    from_here(db)
    db.sql("INSERT INTO t VALUES (1, 3), (3, 2)")
    gtids = db.server.gtids()
    run = binlane.run(*db.stream_arguments(), "--until", "end")
    assert afters(run.records) == [{"{e}": "why?", "s": "a,🌍b"}, {"{e}": "🌍", "s": "🌍b"}]
    assert "warning" not in run.stderr
    assert db.server.gtids() == gtids


@on("mysql-8.4", "mariadb")
def test_unlogged_ddl_stops_the_stream_until_the_definition_is_reloaded(binlane, db):
    db.sql("CREATE TABLE t (id INT); INSERT INTO t VALUES (1)")
    db.sql("SET sql_log_bin = 0; ALTER TABLE t ADD v TEXT FIRST; SET sql_log_bin = 1")
    db.sql("INSERT INTO t VALUES ('x', 2)")
    run = binlane.run(*db.stream_arguments(), "--state", "state", status=3)
    assert ids(run.records) == [1]
    assert "state reload" in run.stderr
    binlane.run("state", "reload", "state", f"{db.name}.t")
    assert afters(binlane.changes(db, "--state", "state")) == [{"v": "x", "id": 2}]
    assert [note["action"] for note in state(binlane)["notes"]] == ["reload"]


@on("mysql-8.4+gtid", "mariadb")
def test_going_back_restores_the_definition_of_that_time(binlane, db):
    db.sql("CREATE TABLE t (id INT); ALTER TABLE t ADD a INT")
    back = db.server.end()
    db.sql("INSERT INTO t VALUES (1, 1); ALTER TABLE t CHANGE a b INT; INSERT INTO t VALUES (2, 2)")
    records = binlane.changes(db, "--state", "state")
    binlane.run("state", "set", "state", back)
    assert binlane.changes(db, "--state", "state") == records
    assert afters(records) == [{"id": 1, "a": 1}, {"id": 2, "b": 2}]


def test_history_that_no_file_can_need_is_dropped(binlane, fresh_server):
    db = fresh_server().database()
    db.sql("CREATE TABLE t (id INT)" + "; ALTER TABLE t ADD a INT; ALTER TABLE t DROP a" * 5)
    db.server.rotate()
    binlane.changes(db, "--state", "state")
    assert state(binlane)["schema_entries"] == 12
    db.server.purge()
    db.sql("INSERT INTO t VALUES (1)")
    assert afters(binlane.changes(db, "--state", "state")) == [{"id": 1}]
    assert state(binlane)["schema_entries"] == 2
