"""A row is decoded with the definition of its time, or not at all."""

import pytest
from harness import assert_replays, on
from harness.streams import ids, state

SERVERS = ("mysql-8.4", "mysql-5.7", "mariadb")


def afters(records):
    return [record["after"] for record in records]


def from_here(db):
    """In a new file, since a start may read its file from the top and so see earlier DDL."""
    db.server.rotate()
    db.start = db.server.end()


def without_earlier_log(db):
    db.server.rotate()
    db.server.purge()
    db.start = db.server.end()


@on(*SERVERS)
def test_todays_definition_serves_the_past_only_when_no_ddl_changed_it(
    binlane, server, fresh_server
):
    db = fresh_server(server.flavor).database()
    db.sql("CREATE TABLE same (id INT UNSIGNED); CREATE TABLE renamed (id INT, old INT)")
    without_earlier_log(db)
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
    assert list(binlane.changes(db)[0]["after"]) == ["a", "v"]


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


@on(*SERVERS)
def test_a_start_in_the_past_uses_the_logged_create(binlane, server, fresh_server):
    db = fresh_server(server.flavor).database()
    db.sql(f"ALTER DATABASE {db.name} CHARACTER SET latin2")
    without_earlier_log(db)
    db.sql("CREATE TABLE t (id INT, debit INT, credit INT); CREATE TABLE gone (v TEXT)")
    db.server.rotate()
    db.sql("ALTER TABLE t MODIFY id INT UNSIGNED")
    from_here(db)
    db.sql("INSERT INTO t VALUES (4000000000, 10, 999); INSERT INTO gone VALUES ('Łódź')")
    db.sql("ALTER TABLE t MODIFY credit INT AFTER id; DROP TABLE gone")
    row = {"id": 4000000000, "debit": 10, "credit": 999}
    assert afters(binlane.changes(db)) == [row, {"v": "Łódź"}]


@on("mysql-8.4", "mariadb")
def test_it_works_back_from_todays_definition_only_where_that_is_certain(
    binlane, server, fresh_server
):
    db = fresh_server(server.flavor).database()
    lossy = {
        "moved": "MODIFY b INT FIRST",
        "dropped": "DROP a, ADD a INT",
        "rekeyed": "DROP PRIMARY KEY",
    }
    for table in ("t", *lossy):
        db.sql(f"CREATE TABLE {table} (a INT UNSIGNED PRIMARY KEY, b INT)")
    without_earlier_log(db)
    for table in ("t", *lossy):
        db.sql(f"INSERT INTO {table} VALUES (4000000000, -1)")
    db.sql("ALTER TABLE t ADD c TEXT FIRST, ADD d INT, RENAME COLUMN a TO b, RENAME COLUMN b TO a")
    db.sql("ALTER TABLE t MODIFY c INT AFTER a, DROP d, RENAME u; INSERT INTO u VALUES (1, 2, 3)")
    stream = ["stream", db.server.url, "--from", db.start, "--until=end"]
    for table, clause in lossy.items():
        db.sql(f"ALTER TABLE {table} {clause}")
        assert binlane.run(*stream, f"--include=*.{table}", status=3).records == []
    records = binlane.run(*stream, "--include=*.?").records
    assert afters(records) == [{"a": 4000000000, "b": -1}, {"b": 1, "a": 2, "c": 3}]


@on("mysql-8.4", "mariadb")
def test_the_first_checkpoint_has_the_definitions(binlane, server, fresh_server):
    db = fresh_server(server.flavor).database()
    db.sql("CREATE TABLE a (id INT); CREATE TABLE b (id INT UNSIGNED)")
    without_earlier_log(db)
    db.sql("INSERT INTO a VALUES (1)")
    middle = db.server.end()
    db.sql("INSERT INTO b VALUES (4000000000)")
    binlane.run(*db.stream_arguments(), "--state=state", "--until", middle)
    db.sql("ALTER TABLE b MODIFY id TEXT")
    assert afters(binlane.changes(db, "--state=state")) == [{"id": 4000000000}]


@on("mariadb")
def test_a_long_backlog_saves_all_definitions_with_the_first_row(binlane, server, fresh_server):
    db = fresh_server(server.flavor).database()
    db.sql("CREATE TABLE a (id INT); CREATE TABLE b (n INT)")
    db.sql("CREATE TABLE filler (v LONGBLOB) ENGINE=MyISAM")
    db.server.rotate()
    stream = ["stream", db.server.url, "--from", db.server.end(), "--state=s", "--exclude=*.filler"]
    db.sql("INSERT INTO a VALUES (1)")
    early = db.server.end()
    db.sql("INSERT INTO b VALUES (2)")
    db.sql("INSERT INTO filler VALUES (REPEAT('x', 15 << 20)); TRUNCATE filler;" * 18)
    db.server.sql("PURGE BINARY LOGS TO %s", [early.file])
    assert len(binlane.run(*stream, "--until", early).records) == 1
    db.sql("ALTER TABLE b CHANGE n m INT UNSIGNED")
    assert [it["after"] for it in binlane.run(*stream, "--until=end").records] == [{"n": 2}]


@on("mysql-8.4", "mariadb")
@pytest.mark.parametrize(
    "ddl",
    [
        "ALTER TABLE t MODIFY credit INT AFTER id",
        "ALTER TABLE t MODIFY debit INT NOT NULL; ALTER TABLE t MODIFY credit INT FIRST",
        "ALTER TABLE t RENAME COLUMN debit TO credit, RENAME COLUMN credit TO debit",
        "ALTER TABLE t CHANGE debit owed INT",
        "CREATE TABLE u (id INT, x INT, y INT); RENAME TABLE t TO old, u TO t",
    ],
)
def test_a_dump_that_is_too_new_gets_a_warning(binlane, db, ddl):
    db.sql("CREATE TABLE t (id INT, debit INT, credit INT)")
    (binlane.folder / "old.sql").write_bytes(db.dump("--no-data"))
    db.server.rotate()
    db.sql(f"INSERT INTO t VALUES (1, 10, 999); {ddl}")
    (binlane.folder / "new.sql").write_bytes(db.dump("--no-data"))
    log = db.server.rotate()
    assert "may already include" in binlane.run("read", log, "--schema=new.sql").stderr
    if "RENAME COLUMN" not in ddl:  # a swap of names fits both dumps
        assert "may already include" not in binlane.run("read", log, "--schema=old.sql").stderr


@on("mysql-8.4", "mariadb")
def test_a_database_that_is_gone_before_it_is_reached(binlane, server):
    stream = ["stream", server.url, "--include=brief.*", "--state=state", "--until=end"]
    binlane.run(*stream)
    server.sql("""
        CREATE DATABASE IF NOT EXISTS brief CHARACTER SET latin2;
        CREATE TABLE IF NOT EXISTS brief.t (v TEXT); INSERT INTO brief.t VALUES ('Łódź');
        DROP DATABASE brief""")
    assert afters(binlane.run(*stream).records) == [{"v": "Łódź"}]


@on("mariadb")
@pytest.mark.parametrize("scope", ["GLOBAL", "SESSION"])
def test_utf8_may_mean_utf8mb4(binlane, server, fresh_server, scope):
    db = fresh_server(server.flavor, options=["--old-mode="] * (scope == "GLOBAL")).database()
    db.sql(
        "SET old_mode = ''; CREATE TABLE t (v VARCHAR(70), w TEXT COLLATE utf8_bin) CHARSET utf8"
    )
    db.sql("CREATE TABLE e (e ENUM('😀') CHARSET utf8)")
    db.sql("INSERT INTO t VALUES ('😀', '😀'); INSERT INTO e VALUES (1)")
    run = binlane.run(*db.stream_arguments(), "--until=end")
    assert_replays(db, run.records, ["t", "e"] if scope == "GLOBAL" else ["t"])
    assert ("prints a label of" in run.stderr) == (scope == "SESSION")


@on("mysql-5.7")
@pytest.mark.parametrize("start", ["before", "between runs", "after"])
def test_ddl_under_a_prepared_transaction(binlane, db, start):
    db.sql("CREATE TABLE a (x INT UNSIGNED); CREATE TABLE b (y INT); CREATE TABLE c (z INT)")
    with db.connect() as session:
        session.sql("XA START 'x'; INSERT INTO a VALUES (4000000000); INSERT INTO b VALUES (-1)")
        session.sql("INSERT INTO c VALUES (1); XA END 'x'; XA PREPARE 'x'")
    db.sql("RENAME TABLE a TO spare, b TO a, spare TO b; TRUNCATE c")
    if start == "between runs":
        binlane.changes(db, "--state=state")
    if start == "after":
        db.start = db.server.end()
    db.sql("XA COMMIT 'x'")
    assert_replays(db, binlane.changes(db, "--state=state"))
