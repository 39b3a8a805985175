"""How tables come to be in a target, and how they follow DDL."""

import contextlib

import pytest
from harness import on
from harness.targets import Mirror, into

FILLED = """CREATE TABLE t (id INT PRIMARY KEY, a INT, b VARCHAR(10), KEY (a), UNIQUE (b));
            INSERT INTO t VALUES (1, 10, 'one'), (2, 20, 'two')"""

# None of these needs the table to be read again.
IN_PLACE = [
    "ALTER TABLE t ADD c INT NOT NULL DEFAULT 7 AFTER id, ADD d TEXT NOT NULL, ADD e DATE",
    "ALTER TABLE t ADD f DECIMAL(6,2) DEFAULT 1.5 FIRST, ADD g ENUM('x', 'y') NOT NULL",
    "ALTER TABLE t CHANGE a c INT, CHANGE c a INT NOT NULL",
    "ALTER TABLE t CHANGE b B VARCHAR(300) FIRST",
    "ALTER TABLE t MODIFY id BIGINT UNSIGNED, MODIFY c BIGINT NOT NULL",
    "ALTER TABLE t DROP f, CHANGE e f DATE, MODIFY g ENUM('w', 'x', 'y')",
    "ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (c, id)",
    "ALTER TABLE t DROP PRIMARY KEY",
    "ALTER TABLE t ADD PRIMARY KEY (id), DROP KEY b, ADD KEY (d(5)), ADD FULLTEXT (d)",
    "CREATE UNIQUE INDEX by_c ON t (c)",
    "ALTER TABLE t ALTER a SET DEFAULT 3",
    "CREATE TABLE u LIKE t; INSERT INTO u SELECT * FROM t LIMIT 1",
    "RENAME TABLE t TO spare, u TO t, spare TO u",
    "ALTER TABLE u ADD h INT DEFAULT 1, RENAME TO v",
    "DROP TABLE t; RENAME TABLE v TO t",
]
READ_AGAIN = [
    "ALTER TABLE t MODIFY a VARCHAR(5)",
    "ALTER TABLE t ADD at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP",
    "ALTER TABLE t ADD twice INT AS (id * 2) STORED",
    "ALTER TABLE t ADD nul VARCHAR(9) DEFAULT 'a\\0b'; UPDATE t SET nul = HEX(nul)",
    "ALTER TABLE t DROP twice, MODIFY id DECIMAL(6,1)",
    "ALTER TABLE t DROP PRIMARY KEY, ADD n INT AUTO_INCREMENT PRIMARY KEY",
]


@into()
@on("mysql-8.4", "mariadb")
def test_ddl_is_followed_in_place(db, target, mirror):
    db.sql(FILLED)
    mirror.check()
    for statement in IN_PLACE:
        db.sql(statement)
        db.sql("UPDATE t SET id = id + 100 ORDER BY id DESC LIMIT 1")
        assert "Reading it again" not in mirror.check().stderr, statement
        if target.kind == "mysql":
            assert target.columns(db.name, "t") == [row[0] for row in db.sql("DESCRIBE t")]
    assert True in target.indexes(db.name, "t")


@into()
@on("mysql-8.4", "mariadb")
def test_the_same_ddl_as_one_backlog(db, mirror):
    db.sql(FILLED)
    mirror.check()
    for statement in IN_PLACE:
        db.sql(f"{statement}; UPDATE t SET id = id + 100 ORDER BY id DESC LIMIT 1")

    mirror.check()


@into()
def test_ddl_that_changes_values_has_the_table_read_again(db, target, mirror):
    db.sql(FILLED)
    mirror.check()
    for statement in READ_AGAIN:
        db.sql(f"{statement}; UPDATE t SET b = CONCAT(b, 'x')")
        run = mirror.update()
        assert "Reading it again" in run.stderr, statement
        target.assert_equal(db)
        assert target.indexes(db.name, "t") == [False, True]


@into()
def test_without_rereading_such_ddl_is_warned_of(db, mirror):
    db.sql(FILLED)
    mirror.check()
    db.sql(";".join(READ_AGAIN[:3]))

    assert mirror.update("--on-unlogged=warn").stderr.count("A copy is wrong until") == 3
    mirror.verify("--repair")
    mirror.check()


@into()
def test_truncation_and_drops(db, target, mirror):
    db.sql(f"{FILLED}; CREATE TABLE empty_one (id INT); CREATE TABLE gone AS SELECT * FROM t")
    mirror.check()
    db.sql("TRUNCATE t; INSERT INTO t VALUES (3, 3, 'x'); DROP TABLE gone")
    mirror.check()
    db.sql("DROP TABLE t; CREATE TABLE t (other TEXT); INSERT INTO t VALUES ('new')")
    mirror.check()
    db.sql(f"DROP DATABASE {db.name}")

    mirror.update()
    assert target.tables(db.name) == []


@into()
def test_tables_that_enter_and_leave_the_selection(db, mirror):
    with contextlib.closing(db.server.database()) as other:
        db.sql(FILLED)
        other.sql("CREATE TABLE u (id INT PRIMARY KEY); INSERT INTO u VALUES (5)")
        mirror.check()
        db.sql(f"RENAME TABLE t TO {other.name}.t, {other.name}.u TO u")
        mirror.check()
        db.sql(f"RENAME TABLE u TO {other.name}.u, {other.name}.t TO u")
        mirror.check()


@into()
@pytest.mark.parametrize("helpers", ["captured", "left out"])
def test_an_online_schema_change(db, target, mirror, helpers):
    options = [] if helpers == "captured" else [f"--exclude={db.name}._*"]
    db.sql(FILLED)
    mirror.check(*options)
    db.sql("""CREATE TABLE _t_gho LIKE t;
              ALTER TABLE _t_gho ADD c INT NOT NULL DEFAULT 5, CHANGE a z BIGINT;
              INSERT INTO _t_gho (id, z, b) SELECT * FROM t;
              RENAME TABLE t TO _t_del, _t_gho TO t; UPDATE t SET c = 6 WHERE id = 1;
              DROP TABLE _t_del""")

    assert "Reading it again" not in mirror.check(*options).stderr
    assert target.indexes(db.name, "t") == [False, True]


@into()
def test_dropped_tables_and_columns_are_kept_on_request(db, target, mirror):
    name = target.name(db.name, "t")
    db.sql(f"{FILLED}; ALTER TABLE t MODIFY a INT NOT NULL; CREATE TABLE u AS SELECT * FROM t")
    mirror.check()
    db.sql("""ALTER TABLE t DROP a; DROP TABLE u; INSERT INTO t VALUES (3, 'three');
              UPDATE t SET b = 'uno', id = 0 WHERE id = 1;
              ALTER TABLE t MODIFY id BIGINT UNSIGNED""")

    mirror.update("--keep-dropped")

    target.assert_table(db, "t", extra=["a"])
    assert target.sql(f"SELECT a FROM {name} ORDER BY id") == [(10,), (20,), (None,)]
    assert target.count(db, "u") == 2
    mirror.verify()
    db.sql("ALTER TABLE t ADD a TEXT; CREATE TABLE u (x INT)")
    mirror.update("--keep-dropped")
    assert sum(it.startswith("a_dropped_") for it in target.columns(db.name, "t")) == 1
    assert sum(it.startswith("u_dropped_") for it in target.tables(db.name)) == 1
    target.assert_table(db, "u")


@into()
def test_masks_and_left_out_columns_also_when_they_change(db, target, mirror):
    query = f"SELECT * FROM {target.name(db.name, 't')} ORDER BY id"
    db.sql(FILLED)
    mirror.check()
    hiding = [f"--mask-column={db.name}.t.b", f"--exclude-column={db.name}.t.a"]
    db.sql("INSERT INTO t VALUES (3, 30, 'secret')")

    mirror.update(*hiding)

    assert target.sql(query) == [(1, "****"), (2, "****"), (3, "****")]
    target.sql(f"DELETE FROM {target.name(db.name, 't')} WHERE id = 3")
    mirror.verify("--repair")
    assert target.sql(query)[2] == (3, "****")
    mirror.check()


@into()
def test_rename_rules_also_when_they_change(db, target, mirror):
    db.sql(FILLED)
    mirror.update(f"--rename={db.name}.*=mirror.*")
    target.assert_equal(db, "mirror")
    mirror.verify()
    db.sql("INSERT INTO t (id) VALUES (3)")

    run = mirror.update("--rename=none=x", f"--rename= {db.name} = second ")

    target.assert_equal(db, "second")
    assert target.tables("mirror") == []
    assert "--rename none=x matches no table" in run.stderr


@into()
def test_two_tables_with_one_name_are_refused_before_anything_is_written(db, target, mirror):
    db.sql(f"{FILLED}; CREATE TABLE a (id INT); CREATE TABLE u (id INT)")

    run = mirror.update(f"--rename={db.name}.u={db.name}.t", status=3)

    assert f"{db.name}.t and {db.name}.u would both be" in run.stderr
    assert target.tables(db.name) == target.tables("_binlane") == []


@into("sqlite")
def test_names_that_differ_in_case_are_one_to_sqlite(db, mirror):
    db.sql(FILLED)
    mirror.check()
    db.sql("CREATE TABLE T (id INT)")

    assert "would both be" in mirror.update(status=3).stderr
    mirror.update(f"--rename={db.name}.T=upper")


@into("postgres")
def test_long_and_reserved_names(db, target, mirror):
    long = "é" * 40
    db.sql(f"""CREATE TABLE {long}1 (id INT PRIMARY KEY, {long}a INT, {long}b INT, xmin INT,
               KEY ({long}a)); CREATE TABLE {long}2 LIKE {long}1;
               INSERT INTO {long}1 VALUES (1, 2, 3, 4)""")

    assert "has a long or reserved name" in mirror.update("--on-unfit=fail", status=3).stderr
    assert "has a long or reserved name" in mirror.update().stderr

    tables = target.tables(db.name)
    assert [len(name.encode()) for name in tables] == [63, 63]
    rows = [row for it in tables for row in target.sql(f"TABLE {target.name(db.name, it)}")]
    assert rows == [(1, 2, 3, 4)]
    assert "xmin_" in target.columns(db.name, tables[0])
    mirror.verify()


@into()
def test_rows_of_others_are_replaced_only_on_request(db, target, mirror):
    name = target.name(db.name, "t")
    db.sql(FILLED)
    target.create_schema(db.name)
    target.sql(
        f"CREATE TABLE {name} (id INTEGER, a SMALLINT, own INTEGER DEFAULT 4)",
        f"INSERT INTO {name} VALUES (9, 9, 9)",
    )

    assert "holds rows that binlane did not write" in mirror.update(status=3).stderr
    assert target.count(db, "t") == 1
    assert "where binlane would use" in mirror.update("--replace").stderr

    target.sql(f"UPDATE {name} SET own = 5 WHERE id = 1")
    db.sql("UPDATE t SET a = a + 1; UPDATE t SET id = id + 10")
    mirror.update()
    target.assert_table(db, "t", extra=["own"])
    assert target.sql(f"SELECT own FROM {name} ORDER BY id") == [(5,), (4,)]


def add_trigger(target, db, statement):
    name = target.name(db.name, "t")
    if target.kind == "postgres":
        body = f"$$BEGIN {statement}; RETURN NEW; END$$"
        target.sql(f"CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS {body}")
    trigger = target.name(db.name, "own") if target.kind == "mysql" else "own"
    action = "EXECUTE FUNCTION f()" if target.kind == "postgres" else f"BEGIN {statement}; END"
    target.sql(f"CREATE TRIGGER {trigger} AFTER UPDATE ON {name} FOR EACH ROW {action}")


@into()
def test_triggers_run_once(db, target, mirror):
    db.sql(f"""{FILLED}; CREATE TABLE audit (a INT);
               CREATE TRIGGER log AFTER UPDATE ON t FOR EACH ROW
               INSERT INTO audit VALUES (NEW.a)""")
    target.create_schema(db.name)
    target.sql(f"CREATE TABLE {target.name(db.name, 't')} (id INTEGER PRIMARY KEY)")
    add_trigger(target, db, f"INSERT INTO {target.name(db.name, 'audit')} VALUES (NEW.id)")
    assert "so it would run twice" in mirror.update(status=3).stderr
    target.sql(f"DROP TABLE {target.name(db.name, 't')}")
    mirror.check()

    db.sql("UPDATE t SET a = a + 1")

    mirror.check()


@into()
def test_a_trigger_of_the_targets_own_sees_each_update(db, target, mirror):
    db.sql(FILLED)
    mirror.check()
    seen = target.name(db.name, "seen")
    target.sql(f"CREATE TABLE {seen} (a INTEGER)")
    add_trigger(target, db, f"INSERT INTO {seen} VALUES (NEW.a)")
    db.sql("UPDATE t SET a = 1 WHERE id = 1; UPDATE t SET a = 2 WHERE id = 1")

    assert "has the trigger own" in mirror.update().stderr

    assert target.sql(f"SELECT a FROM {seen} ORDER BY a") == [(1,), (2,)]


@into()
def test_a_table_that_the_user_drops_is_copied_anew(db, target, mirror):
    db.sql(FILLED)
    run = mirror.start()
    mirror.wait_until_equal(run)
    run.wait_for(lambda: target.indexes(db.name, "t"), "the indexes")
    target.sql(f"DROP TABLE {target.name(db.name, 't')}")

    db.sql("INSERT INTO t (id) VALUES (3)")

    mirror.wait_until_equal(run)


@into()
def test_a_change_without_ddl_is_noticed_in_the_middle_of_a_transaction(
    binlane, fresh_server, target
):
    db = fresh_server("mariadb", options=["--binlog-row-metadata=FULL"]).database()
    mirror = Mirror(binlane, db, target)
    db.sql(f"{FILLED}; CREATE TABLE u (id INT)")
    mirror.check()
    db.sql("""INSERT INTO t (id) VALUES (3); SET sql_log_bin = 0;
              ALTER TABLE t ADD c INT DEFAULT 5; CREATE TABLE v (id INT); SET sql_log_bin = 1;
              BEGIN; INSERT INTO u VALUES (1); INSERT INTO t (id) VALUES (4);
              INSERT INTO v VALUES (1); COMMIT""")

    assert "no DDL says why" in mirror.update().stderr

    target.assert_equal(db)


@into()
def test_which_indexes_are_built(db, target, mirror):
    db.sql(f"{FILLED}; ALTER TABLE t ADD wide VARCHAR(768), ADD KEY (wide)")
    db.sql("UPDATE t SET wide = %s", ["".join(chr(0x20000 + n * 37) for n in range(768))])
    expected = {"all": [False, False, True], "plain": [False] * 3, "none": []}

    for choice, indexes in expected.items():
        mirror.check(f"--indexes={choice}")
        assert target.indexes(db.name, "t") == indexes


@into()
def test_files_are_applied_too(binlane, db, target):
    db.server.rotate()
    db.sql(f"{FILLED}; UPDATE t SET a = 0; ALTER TABLE t ADD c INT DEFAULT 1")
    db.sql("ALTER TABLE t MODIFY b VARCHAR(20) CHARACTER SET utf8mb4")
    path = db.server.rotate()

    for _ in range(2):
        binlane.run("read", path, "--to", target.url)

    target.assert_equal(db)


def test_a_copy_on_the_source_itself_needs_other_names(binlane, fresh_server):
    db = fresh_server("mariadb").database("shop")
    db.sql(FILLED)
    command = ["stream", db.server.url, "--to", db.server.url, "--until=end"]

    for options in (["--replace"], ["--rename=*=copy_*"]):
        assert "on the same server" in binlane.run(*command, *options, status=3).stderr
    binlane.run(*command, "--rename=shop=copy", "--exclude=copy.*")

    assert db.sql("SELECT * FROM copy.t") == db.sql("SELECT * FROM t")
    binlane.run("verify", db.server.url, "--to", db.server.url)


@on("mysql-8.4", "mariadb")
@into("mysql")
def test_a_text_grows_with_its_character_set(db, mirror):
    db.sql("CREATE TABLE t (a TINYTEXT, b TEXT, c TEXT(10), d LONGTEXT) CHARSET latin1")
    mirror.check()

    db.sql("ALTER TABLE t CONVERT TO CHARACTER SET utf8mb4")
    db.sql("INSERT INTO t VALUES (REPEAT('é', 255), REPEAT('é', 65535), REPEAT('é', 255), '')")

    mirror.check()
    mirror.verify()


@into()
def test_labels_that_read_alike(db, mirror):
    db.sql("""SET sql_mode = '';
              CREATE TABLE t (id INT PRIMARY KEY, e ENUM('', 'a') UNIQUE, s SET('x', 'x') UNIQUE);
              INSERT INTO t VALUES (1, 0, 1), (2, 1, 2)""")
    mirror.check()

    db.sql("ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (id, e)")

    assert "its key column e has an empty or repeated label" in mirror.update().stderr
