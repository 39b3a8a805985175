"""A masked or excluded column stays hidden, whatever names it gets."""

import pytest
from harness import on

both = on("mysql-8.4", "mariadb", exhaustive=["mysql-5.7", "mysql-8.0", "mysql-9"])
SECRET = "ann@example.com"
RULES = {
    "mask": "--mask-column={}",
    "exclude": "--exclude-column={}",
    "connector": "--debezium-option=column.mask.with.3.chars={}",
}
# Each step gives the table that then holds the column.
STEPS = [
    ("ALTER TABLE t CHANGE email contact TEXT", "t"),
    ("ALTER TABLE t CHANGE contact note TEXT, CHANGE note contact TEXT, RENAME people", "people"),
    ("CREATE TABLE backup LIKE people; INSERT INTO backup SELECT * FROM people", "backup"),
    ("CREATE TABLE _people_new (id INT PRIMARY KEY, note TEXT, n INT)", None),
    ("ALTER TABLE _people_new CHANGE note mail TEXT", None),
    ("INSERT INTO _people_new SELECT id, note, n FROM people", "_people_new"),
    ("RENAME TABLE people TO _people_old, _people_new TO people", "people"),
    ("DROP TABLE people; CREATE TABLE people (id INT PRIMARY KEY, mail TEXT, n INT)", None),
    (f"INSERT INTO people VALUES (1, '{SECRET}', 0)", "people"),
]


def make(db):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, email TEXT, note TEXT, n INT)")
    db.sql(f"INSERT INTO t VALUES (1, '{SECRET}', 'plain', 0)")


@both
@pytest.mark.parametrize("rule", RULES)
def test_through_renames_copies_and_restarts(binlane, db, rule):
    make(db)
    arguments = [*db.stream_arguments(), RULES[rule].format(f"{db.name}.t.email"), "--until=end"]
    for statement, table in STEPS:
        db.sql(statement + (f"; UPDATE {table} SET n = n + 1" if table else ""))
        run = binlane.run(*arguments, "--state=state")
        assert SECRET not in run.stdout, statement
        assert not table or run.records[-1]["source"]["table"] == table
        assert "matches no column" not in run.stderr
    binlane.run("state", "snapshot", "state", db.glob)
    read = binlane.run(*arguments, "--state=state")
    assert {record["source"]["table"] for record in read.records} == set(db.tables())
    whole = binlane.run(*arguments)
    assert SECRET not in read.stdout + whole.stdout
    assert whole.records[0]["after"]["note"] == "plain"


@both
def test_todays_name_hides_rows_from_before_the_rename(binlane, db):
    make(db)
    db.sql("ALTER TABLE t CHANGE email contact TEXT; RENAME TABLE t TO people")
    (record,) = binlane.changes(db, f"--mask-column={db.name}.people.contact")
    assert record["after"] == {"id": 1, "email": "****", "note": "plain", "n": 0}


@both
def test_a_rule_changed_to_the_new_name_before_the_stream_reached_the_rename(binlane, db):
    make(db)
    binlane.changes(db, "--state=state", "--mask-column=*.t.email")
    db.sql("UPDATE t SET n = 1; ALTER TABLE t CHANGE email contact TEXT")
    (record,) = binlane.changes(db, "--state=state", "--mask-column=*.t.contact")
    assert record["after"] == {"id": 1, "email": "****", "note": "plain", "n": 1}


def test_a_rename_is_followed_without_a_definition(binlane, fresh_server):
    db = fresh_server(options=["--binlog-row-metadata=FULL"]).database()
    make(db)
    db.server.rotate()
    db.sql("ALTER TABLE t CHANGE email contact TEXT; RENAME TABLE t TO u; UPDATE u SET n = 1")
    (record,) = binlane.run("read", db.server.rotate(), f"--mask-column={db.name}.t.email").records
    assert record["after"] == {"id": 1, "contact": "****", "note": "plain", "n": 1}
    db.close()


@both
def test_a_statement_that_may_hold_a_hidden_value_is_left_out(binlane, db):
    make(db)
    db.sql("CREATE TABLE log (id INT PRIMARY KEY)")
    db.sql("CREATE TRIGGER g AFTER INSERT ON t FOR EACH ROW INSERT INTO log VALUES (NEW.id)")
    switch = (
        "binlog_annotate_row_events" if db.server.is_mariadb else "binlog_rows_query_log_events"
    )
    db.sql(f"SET {switch} = 1; INSERT INTO t VALUES (2, '{SECRET}', '', 0)")
    db.sql(f"INSERT INTO log SELECT 7 FROM t WHERE `EMAIL` = '{SECRET}' LIMIT 1")
    db.sql("INSERT INTO log VALUES (8)")
    options = ["--format=debezium", "--debezium-option=include.query=true", "--exclude=*.t"]
    records = binlane.changes(db, *options, f"--mask-column={db.name}.t.email")
    queries = [record["payload"]["source"]["query"] for record in records]
    assert queries == [None, None, "INSERT INTO log VALUES (8)"]


@pytest.mark.parametrize("glob", ["*.émail", "*.ÉMAIL", "*.?mail", "*.[éè]mail", "*.[!a-z]MAIL"])
def test_globs_match_characters_in_any_case(binlane, db, glob):
    db.sql("CREATE TABLE `é` (id INT, `Émail` TEXT); INSERT INTO `é` VALUES (1, 'a')")
    stream = ["stream", db.server.url, "--from", db.start, "--until=end", f"--include={db.name}.?"]
    (record,) = binlane.run(*stream, "--mask-column", glob, env={"LC_ALL": "C"}).records
    assert record["after"] == {"id": 1, "Émail": "****"}


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_that_matches_nothing_gets_a_warning(binlane, db, rule):
    db.server.rotate()
    make(db)
    rules = [RULES[rule].format(f"{db.name}.t.e-mail"), f"--mask-column={db.name}.t.note"]
    live = binlane.start("stream", db.server.url, "--include", db.glob, *rules)
    live.wait_for_log("e-mail matches no column")
    for run in (live.stop(), binlane.run("read", db.server.rotate(), *rules)):
        assert run.stderr.count("matches no column") == 1
