"""DML that is logged as a statement can reach a captured table without naming it."""

import pytest
from harness import on
from harness.streams import ids

SERVERS = ("mysql-8.4", "mysql-5.7", "mariadb")
TABLES = "".join(f"CREATE TABLE {name} (id INT);" for name in ("t", "side", "middle"))
TRIGGER = "CREATE TRIGGER {0}_{1} AFTER INSERT ON {0} FOR EACH ROW INSERT INTO {1} VALUES (NEW.id);"
FUNCTION = """CREATE FUNCTION f(n INT) RETURNS INT DETERMINISTIC
    BEGIN IF n > 0 THEN REPLACE t VALUES (n); END IF; RETURN n; END;"""
WAYS = {
    "trigger": (TRIGGER.format("side", "t"), "INSERT INTO side VALUES (2)"),
    "two triggers": (
        TRIGGER.format("side", "middle") + TRIGGER.format("middle", "t"),
        "INSERT INTO side VALUES (2)",
    ),
    "renamed": (
        TRIGGER.format("side", "t") + "RENAME TABLE side TO moved",
        "INSERT INTO moved VALUES (2)",
    ),
    "view": ("CREATE VIEW v AS SELECT id FROM t WHERE id > 0", "UPDATE v SET id = 2"),
    "altered view": (
        "CREATE VIEW v AS SELECT id FROM side; ALTER VIEW v AS SELECT id FROM t",
        "DELETE FROM v",
    ),
    "function": (FUNCTION, "INSERT INTO side VALUES (F(2))"),
    "procedure": (
        "CREATE PROCEDURE p() DELETE FROM t;"
        "CREATE TRIGGER calls AFTER INSERT ON side FOR EACH ROW CALL p()",
        "INSERT INTO side VALUES (2)",
    ),
}


def only_t(db, url=None):
    start = ["stream", url or db.server.url, "--from", db.start]
    return [*start, "--include", f"{db.name}.t", "--until", "end"]


def as_statement(db, dml):
    db.sql(f"INSERT INTO t VALUES (1); SET binlog_format = STATEMENT; {dml}")
    db.sql("SET binlog_format = ROW")


@on(*SERVERS)
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("known_from", ["log", "catalogue"])
def test_a_write_that_names_another_table_stops(binlane, db, way, known_from):
    definitions, dml = WAYS[way]
    db.sql(TABLES + definitions)
    if known_from == "catalogue":
        db.server.rotate()
        db.start = db.server.end()
    as_statement(db, dml)
    assert db.sql("SELECT id FROM t") != [(1,)]
    if known_from == "log":
        db.sql(f"DROP DATABASE {db.name}")

    run = binlane.run(*only_t(db), status=3)
    assert ids(run.records) == [1]
    assert ("any table" if way == "procedure" else f"{db.name}.t may have been") in run.stderr


@on(*SERVERS)
def test_those_that_leave_captured_tables_alone_do_not(binlane, db):
    db.sql(TABLES + FUNCTION + TRIGGER.format("side", "t") + "DROP TRIGGER side_t;")
    db.sql("CREATE TABLE gone (id INT);" + TRIGGER.format("gone", "t") + "DROP TABLE gone")
    db.sql("CREATE TABLE gone (id INT); CREATE VIEW v AS SELECT id FROM side")
    db.sql("""CREATE TRIGGER reads_only BEFORE UPDATE ON side FOR EACH ROW BEGIN
        SET NEW.id = REPLACE((SELECT MAX(id) FROM t), 'INSERT INTO t', 0);
        INSERT INTO middle VALUES (1) ON DUPLICATE KEY UPDATE id = 2; END""")
    db.sql("CREATE TRIGGER circle AFTER DELETE ON middle FOR EACH ROW DELETE FROM side")
    as_statement(db, "INSERT INTO v VALUES (5); UPDATE side SET id = 6; INSERT gone VALUES (1)")
    db.sql("INSERT INTO t VALUES (2)")

    run = binlane.run(*only_t(db))
    assert ids(run.records) == [1, 2]
    assert run.stderr.count("ignoring DML") == 1


@on("mysql-8.4", "mariadb")
def test_a_view_whose_text_is_hidden_counts_against_all_tables(binlane, db):
    db.sql(TABLES + WAYS["view"][0])
    user = f"reader_{db.name}"
    db.sql(f"CREATE USER {user}")
    db.sql(f"GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO {user}")
    db.server.rotate()
    db.start = db.server.end()
    as_statement(db, WAYS["view"][1])
    assert "any table" in binlane.run(*only_t(db, db.server.url_for(user)), status=3).stderr


@on("mysql-8.4", "mariadb")
def test_a_schema_file_tells_of_triggers(binlane, db, tmp_path):
    db.sql(TABLES + WAYS["trigger"][0])
    (tmp_path / "schema.sql").write_bytes(db.dump("--no-data"))
    db.server.rotate()
    as_statement(db, WAYS["trigger"][1])
    arguments = ["read", db.server.rotate(), "--schema", "schema.sql", "--include", f"{db.name}.t"]
    assert f"{db.name}.t may have been" in binlane.run(*arguments, status=3).stderr
