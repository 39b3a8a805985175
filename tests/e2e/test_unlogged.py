"""DDL that changes rows without row events is reported, and DDL that changes none is not."""

import itertools

import pymysql
import pytest
from harness import on, select_rows
from harness.copies import Copy, reported
from harness.streams import state

both = on("mysql-8.4", "mariadb", exhaustive=["mysql-5.7", "mysql-8.0", "mysql-9"])
STRICT, LENIENT = "STRICT_TRANS_TABLES", ""
RANGES = (
    "PARTITION BY RANGE (id) (PARTITION p VALUES LESS THAN (2), PARTITION q VALUES LESS THAN (9))"
)
LISTS = "PARTITION BY LIST (id) (PARTITION p VALUES IN (1, 2))"

# The column v, its value, the clause, and the sql_mode.
REWRITES = [
    ("INT", "1", "ADD w INT NOT NULL", STRICT),
    ("INT", "1", "ADD w VARCHAR(3) DEFAULT 'a'", STRICT),
    ("INT", "1", "ADD w INT AS (v + 1) VIRTUAL", STRICT),
    ("INT", "1", "DROP v, ADD v INT", STRICT),
    ("INT", "1", "CHANGE v w INT, ADD v INT", STRICT),
    ("INT", "1", "MODIFY v VARCHAR(9)", STRICT),
    ("INT", "300", "MODIFY v TINYINT", LENIENT),
    ("INT", "-1", "MODIFY v BIGINT UNSIGNED", LENIENT),
    ("INT", "NULL", "MODIFY v INT NOT NULL", LENIENT),
    ("INT", "0", "MODIFY v INT AUTO_INCREMENT, ADD KEY (v), ALGORITHM=COPY", STRICT),
    ("DECIMAL(5,2)", "1.25", "MODIFY v DECIMAL(5,1)", STRICT),
    ("DECIMAL(5,2)", "1.25", "MODIFY v DECIMAL(6,3)", STRICT),
    ("FLOAT", "0.1", "MODIFY v DOUBLE", STRICT),
    ("DATETIME(3)", "'2020-01-01 00:00:00.125'", "MODIFY v DATETIME", STRICT),
    ("DATETIME", "'2020-01-01 10:00:00'", "MODIFY v DATE", LENIENT),
    ("VARCHAR(9)", "'abcdef'", "MODIFY v VARCHAR(3)", LENIENT),
    ("VARCHAR(9)", "'a  '", "MODIFY v CHAR(9)", STRICT),
    ("VARCHAR(9)", "'ж'", "CONVERT TO CHARACTER SET latin1", LENIENT),
    ("VARCHAR(9)", "'a'", "MODIFY v VARBINARY(9)", STRICT),
    ("BINARY(2)", "'a'", "MODIFY v BINARY(3)", STRICT),
    ("ENUM('a','b')", "'b'", "MODIFY v ENUM('a','c')", LENIENT),
    ("ENUM('a','b')", "'b'", "MODIFY v ENUM('a','B')", STRICT),
    ("SET('a','b')", "'a,b'", "MODIFY v SET('b','a')", STRICT),
    ("INT AS (id + 1) STORED", "DEFAULT", "MODIFY v INT AS (id + 2) STORED", STRICT),
]
QUIET = [
    ("INT", "1", "ADD w INT, ADD x TEXT DEFAULT NULL FIRST", LENIENT),
    ("INT", "1", "ADD KEY (v), COMMENT 'c', ENGINE=InnoDB", LENIENT),
    ("INT", "1", "ALTER v SET DEFAULT 5", LENIENT),
    ("INT", "1", "CHANGE v w INT COMMENT 'c' FIRST", LENIENT),
    ("INT", "1", "CHANGE V w INT", LENIENT),
    ("INT", "1", "DROP v", LENIENT),
    ("INT UNSIGNED NOT NULL", "1", "MODIFY v BIGINT NULL", LENIENT),
    ("BIGINT", "1", "MODIFY v TINYINT NOT NULL", STRICT),
    ("DECIMAL(5,2)", "1.25", "MODIFY v NUMERIC(9,2)", LENIENT),
    ("CHAR(3)", "'a'", "MODIFY v VARCHAR(300)", LENIENT),
    ("VARCHAR(9)", "'a '", "MODIFY v TEXT COLLATE utf8mb4_bin", LENIENT),
    ("TEXT CHARSET latin1", "'é'", "CONVERT TO CHARACTER SET utf8mb4", LENIENT),
    ("ENUM('a','b')", "'b'", "MODIFY v ENUM('c','b','a')", LENIENT),
    ("ENUM('a','b')", "'b'", "MODIFY v ENUM('b')", STRICT),
    ("SET('a','b')", "'a,b'", "MODIFY v SET('a','b','c')", LENIENT),
    ("INT AS (id + 1) STORED", "DEFAULT", "MODIFY v BIGINT AS (ID+1) STORED", LENIENT),
]


def make(db, table="t", column="INT", value="1", options=""):
    db.sql(f"CREATE TABLE {table} (id INT PRIMARY KEY, v {column}) {options}")
    db.sql(f"INSERT INTO {table} VALUES (1, {value}), (2, {value})")


def start_copies(binlane, db, *arguments):
    copies = [Copy(binlane, db, *arguments, state=name) for name in ("warn", "reread")]
    for copy in copies:
        copy.update()
    return copies


def assert_reported(copies, *tables, new=()):
    """One copy is mended by hand after the warnings, and the other by --on-unlogged reread.

    The initial snapshot reads the `new` tables anyway.
    """
    warned, reread = copies
    assert reported(warned.update()) == {*tables, *new}
    for table in tables:
        with pytest.raises(AssertionError):
            warned.assert_right(table)
    warned.replace(*tables)
    warned.assert_right(*tables, *new)
    assert "warning" not in reread.update("--on-unlogged=reread").stderr
    reread.assert_right(*tables, *new)


def assert_quiet(copies, *tables, new=()):
    for copy in copies:
        run = copy.update("--on-unlogged", copy.state)
        assert "warning" not in run.stderr
        read = {it["source"]["table"] for it in run.records if it["op"] in ("t", "r")}
        assert read == set(new)
        copy.assert_right(*tables)


def alter_each(binlane, db, cases):
    for number, (column, value, _, _) in enumerate(cases):
        make(db, f"t{number}", column, value)
    copies = start_copies(binlane, db)
    for number, (_, _, clause, mode) in enumerate(cases):
        db.sql(f"SET sql_mode = '{mode}'; ALTER TABLE t{number} {clause}")
    return copies


@both
def test_an_alter_that_rewrites_values(binlane, db):
    copies = alter_each(binlane, db, REWRITES)
    assert_reported(copies, *(f"t{number}" for number in range(len(REWRITES))))


@both
def test_an_alter_that_changes_no_value(binlane, db):
    assert_quiet(alter_each(binlane, db, QUIET))


@both
def test_columns_that_trade_names_and_places(binlane, db):
    db.sql("CREATE TABLE t (a INT, b INT); INSERT INTO t VALUES (1, 2)")
    copies = start_copies(binlane, db)
    db.sql("INSERT INTO t VALUES (3, 4); ALTER TABLE t CHANGE a b INT, CHANGE b a INT FIRST")
    assert_quiet(copies)


FAMILIES = [
    {
        "TINYINT": ["-128", "NULL"],
        "INT UNSIGNED": ["4294967295", "0"],
        "BIGINT NOT NULL": ["-9223372036854775808", "7"],
        "BIT(9)": ["511"],
        "BIT(3)": ["7"],
        "DECIMAL(6,2)": ["-9999.99", "1.25"],
        "DECIMAL(4,2) UNSIGNED": ["99.99"],
        "FLOAT": ["-0.1"],
        "FLOAT(7,3)": ["1234.567"],
        "FLOAT(5,3) UNSIGNED": ["1.001"],
        "DOUBLE": ["1e300"],
        "DOUBLE(9,2)": ["0.29"],
    },
    {
        "CHAR(2)": ["'a'", "'😀'"],
        "CHAR(9) CHARSET latin1": ["'éééé'", "x'81'"],
        "VARCHAR(3) CHARSET ascii": ["'a  '"],
        "VARCHAR(300)": ["'a      '", "REPEAT('😀', 300)", "'ж'"],
        "VARCHAR(300) CHARSET utf16": ["'😀'"],
        "TINYTEXT CHARSET latin1": ["REPEAT('é', 255)"],
        "TINYTEXT": ["'ж'"],
        "TEXT CHARSET utf8mb3": ["REPEAT('a', 300)", "'語'", "REPEAT(' ', 300)"],
        "BINARY(2)": ["'a'"],
        "VARBINARY(9)": ["x'610000'"],
        "BLOB": ["REPEAT('a', 300)"],
        "TINYBLOB": ["x'ff'"],
    },
    {
        "ENUM('a','b')": ["'b'", "NULL"],
        "ENUM('b') NOT NULL": ["'b'"],
        "ENUM('2','1','b')": ["'1'"],
        "ENUM('b','2')": ["'2'"],
        "SET('a','b')": ["'a,b'", "'a'"],
        "SET('b')": ["''"],
        "SET('b','c','a')": ["'a,b'"],
    },
    {
        "TIMESTAMP NULL": ["NULL", "'2020-01-01'"],
        "TIMESTAMP NOT NULL DEFAULT '2001-01-01'": ["'2020-01-01'"],
        "DATETIME": ["NULL"],
        "DATETIME NOT NULL": ["'2020-01-01'"],
    },
]


def changes_value(db, table, column, value, new_column, mode, engine):
    db.sql("SET sql_mode = ''")
    make(db, table, column, value, f"ENGINE={engine}")
    before = select_rows(db, table)
    try:
        db.sql(f"SET sql_mode = '{mode}'; ALTER TABLE {table} MODIFY v {new_column}")
    except pymysql.MySQLError:
        return False
    return select_rows(db, table) != before


@on(exhaustive=["mysql-5.7", "mysql-8.4", "mariadb"])
@pytest.mark.parametrize("engine", ["InnoDB", "MyISAM"])
def test_no_conversion_changes_a_value_in_silence(binlane, db, engine):
    cases = [
        (old, value, new, mode, engine)
        for family in FAMILIES
        for old, new in itertools.permutations(family, 2)
        for value in family[old]
        for mode in (STRICT, LENIENT)
    ]
    changed = {f"t{n}": case for n, case in enumerate(cases) if changes_value(db, f"t{n}", *case)}
    warned = reported(binlane.run(*db.stream_arguments(), "--until=end"))
    assert len(changed) > 100
    assert [case for table, case in changed.items() if table not in warned] == []


@both
def test_partitions_and_whole_tables(binlane, db):
    for table in ("dropped_part", "emptied_part", "exchanged"):
        make(db, table, options=RANGES)
    make(db, "relisted", options=LISTS)
    for table in ("dropped", "restored", "renamed", "a", "there_and_back"):
        make(db, table)
    make(db, "b", value="2")
    db.sql("CREATE TABLE partner (id INT PRIMARY KEY, v INT)")
    copies = start_copies(binlane, db)
    db.sql("""
        ALTER TABLE dropped_part DROP PARTITION p; ALTER TABLE emptied_part TRUNCATE PARTITION p;
        ALTER TABLE exchanged EXCHANGE PARTITION p WITH TABLE partner;
        ALTER TABLE relisted REORGANIZE PARTITION p INTO (PARTITION p VALUES IN (1));
        DROP TABLE dropped, restored; CREATE TABLE restored (id INT PRIMARY KEY, v INT);
        INSERT INTO restored VALUES (2, 2); ALTER TABLE renamed RENAME TO new_name;
        RENAME TABLE a TO spare, b TO a, spare TO b, there_and_back TO x, x TO there_and_back""")
    parts = ["dropped_part", "emptied_part", "exchanged", "partner", "relisted"]
    assert_reported(copies, *parts, "dropped", "restored", "renamed", "a", "b", new=["new_name"])


@both
def test_a_dropped_database(binlane, db):
    make(db, "a")
    make(db, "b")
    copies = start_copies(binlane, db)
    db.sql(f"DROP DATABASE {db.name}; CREATE DATABASE {db.name}; USE {db.name}")
    assert_reported(copies, "a", "b")


@on("mariadb")
def test_forms_of_mariadb(binlane, db):
    for table in ("replaced", "deduplicated", "checked"):
        make(db, table)
    make(db, "split", options=RANGES)
    copies = start_copies(binlane, db)
    db.sql("""
        CREATE OR REPLACE TABLE replaced (id INT PRIMARY KEY, v INT);
        ALTER IGNORE TABLE deduplicated ADD UNIQUE (v);
        ALTER IGNORE TABLE checked ADD CHECK (id > 1);
        ALTER TABLE split CONVERT PARTITION p TO TABLE part""")
    assert_reported(copies, "replaced", "deduplicated", "checked", "split", new=["part"])


@both
def test_tables_without_rows_and_excluded_columns(binlane, db):
    make(db)
    copies = start_copies(binlane, db)
    db.sql("""
        DROP TABLE IF EXISTS never; CREATE TABLE IF NOT EXISTS t (other INT);
        CREATE TABLE fresh (id INT PRIMARY KEY); ALTER TABLE fresh ADD v INT NOT NULL DEFAULT 5;
        RENAME TABLE fresh TO named; CREATE TABLE unused LIKE t; DROP TABLE unused;
        INSERT INTO named (id) VALUES (1)""")
    assert_quiet(copies, new=["named"])
    db.sql("ALTER TABLE t MODIFY v TEXT")
    assert "warning" not in copies[0].update("--exclude-column", "*.t.v").stderr


def change_online(db, table, clause, tool):
    shadow, retired = (
        f"_{table}_{it}" for it in (("new", "old") if tool == "pt" else ("gho", "del"))
    )
    if tool == "pt":
        db.sql(db.sql(f"SHOW CREATE TABLE {table}")[0][1].replace(table, shadow, 1))
    else:
        db.sql(f"CREATE TABLE {shadow} LIKE {table}")
    db.sql(f"ALTER TABLE {shadow} {clause}")
    column = "w" if clause.startswith("CHANGE") else "v"
    db.sql(f"INSERT IGNORE INTO {shadow} (id, {column}) SELECT id, v FROM {table}")
    if tool == "two_step":
        db.sql(f"ALTER TABLE {table} RENAME {retired}; ALTER TABLE {shadow} RENAME {table}")
    else:
        db.sql(f"RENAME TABLE {table} TO {retired}, {shadow} TO {table}")
    db.sql(f"DROP TABLE {retired}")


@both
@pytest.mark.parametrize("tool", ["pt", "ghost", "two_step"])
def test_the_swap_of_an_online_schema_change(binlane, db, tool):
    same = {"indexed": "ADD KEY (v)", "wider": "CHANGE v w BIGINT, ADD x INT"}
    other = {"filled": "ADD x INT DEFAULT 5", "deduplicated": "ADD UNIQUE (v)"}
    for table in (*same, *other, "emptied"):
        make(db, table)
    copies = start_copies(binlane, db)
    for table, clause in same.items():
        change_online(db, table, clause, tool)
    assert_quiet(copies, *same)
    for table, clause in other.items():
        change_online(db, table, clause, tool)
    db.sql("CREATE TABLE _emptied_new LIKE emptied")
    db.sql("RENAME TABLE emptied TO _emptied_old, _emptied_new TO emptied")
    assert_reported(copies, *other, "emptied")


@both
def test_a_table_loaded_under_a_name_that_is_not_captured(binlane, db):
    make(db)
    copies = start_copies(binlane, db, "--include", f"{db.name}.t")
    make(db, "staging", value="2")
    db.sql("RENAME TABLE t TO retired, staging TO t")
    assert_reported(copies, "t")


@both
@pytest.mark.parametrize("way_out", ["reread", "skip"])
def test_fail_stops_before_the_statement(binlane, db, way_out):
    make(db)
    copy = Copy(binlane, db)
    copy.update()
    db.sql("INSERT INTO t VALUES (3, 3); ALTER TABLE t ADD w INT DEFAULT 5")
    db.sql("INSERT INTO t VALUES (4, 4, 4)")
    for count in (3, 3):
        run = copy.update("--on-unlogged=fail", status=3)
        assert len(copy.tables["t"].rows) == count
    assert "column w is added and filled" in run.stderr
    assert "column w" in state(binlane)["stopped"]["reason"]
    if way_out == "skip":
        binlane.run("state", "skip", "state")
        assert "skipping" in copy.update("--on-unlogged=fail").stderr
        assert copy.tables["t"].rows[-1] == {"id": 4, "v": 4, "w": 4}
    else:
        copy.update("--on-unlogged=reread")
        copy.assert_right()


def test_files_warn_and_cannot_be_read_again(binlane, db):
    db.server.rotate()
    make(db)
    db.sql("DROP TABLE t")
    log = db.server.rotate()
    run = binlane.run("read", log)
    assert (reported(run), [it["op"] for it in run.records]) == ({"t"}, ["c", "c"])
    assert "needs a server" in binlane.run("read", log, "--on-unlogged=reread", status=2).stderr


@on("mariadb")
@pytest.mark.parametrize("option", ["--binlog-ignore-db=shop", "--binlog-do-db=other"])
def test_the_servers_filter_stops_the_stream(binlane, server, fresh_server, option):
    server = fresh_server(server.flavor, options=[option])
    stream = ["stream", server.url, "--until=end"]
    assert "keeps database shop out" in binlane.run(*stream, "--include=shop.t", status=3).stderr
    binlane.run(*stream)
    server.database("shop").close()
    assert option[2:].partition("=")[0] in binlane.run(*stream, status=3).stderr
    assert "warning" not in binlane.run(*stream, "--exclude=shop.*").stderr


@on("mysql-8.4", "mariadb", "mysql-9")
def test_a_foreign_key_that_cascades_is_reported_once(binlane, db):
    make(db)
    child = "(id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES t (id) ON DELETE {})"
    db.sql(f"CREATE TABLE old {child.format('CASCADE')}; INSERT INTO old VALUES (1)")
    db.sql(f"CREATE TABLE strict {child.format('RESTRICT')}")
    copy = Copy(binlane, db)
    copy.update()
    db.sql(f"CREATE TABLE new {child.format('CASCADE')}; INSERT INTO new VALUES (1), (2)")
    db.sql("ALTER TABLE old ADD x INT; DELETE FROM t WHERE id = 1")
    said = copy.update().stderr
    if db.server.flavor == "mysql-9":
        assert "warning" not in said
        copy.assert_right()
    else:
        assert [said.count(f"{db.name}.{name}") for name in ("old", "new", "strict")] == [1, 1, 0]


@both
def test_an_insert_without_its_defaults_is_reported_once(binlane, db):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, v INT DEFAULT 5); SET binlog_row_image = MINIMAL")
    db.sql("INSERT INTO t VALUES (1, 1); UPDATE t SET v = 2")
    assert "warning" not in binlane.run(*db.stream_arguments(), "--until=end").stderr
    db.sql("INSERT INTO t (id) VALUES (2); INSERT INTO t (id) VALUES (3)")
    run = binlane.run(*db.stream_arguments(), "--until=end")
    assert run.stderr.count("binlog_row_image=FULL") == 1


@both
def test_system_tables_are_captured_by_name_unless_they_hold_credentials(binlane, server):
    def tables(*globs):
        run = binlane.run(
            "stream", server.url, "--snapshot=only", *(f"--include={it}" for it in globs)
        )
        return {record["source"]["table"] for record in run.records}, run.stderr

    captured, _ = tables("mysql.[gpsu]*")
    assert "proxies_priv" in captured
    assert not captured & {"user", "global_priv"}
    assert "mysql.user is not captured" in tables("mysql.user")[1]
