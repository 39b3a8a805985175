"""DDL in the log, and definitions from a dump."""

import ddl_forms
import pytest
from ddl_audit import Audit
from ddl_generator import Generator
from harness import assert_replays, on

both = on("mysql-8.4", "mariadb", exhaustive=["mysql-8.0", "mysql-9"])
every = on("mysql-8.4", "mariadb", exhaustive=["mysql-5.7", "mysql-8.0", "mysql-9"])

# The servers garble this label, so binlane cannot know it.
GARBLING = "ALTER TABLE odd CONVERT TO CHARACTER SET utf8mb4"


def afters(records):
    return [record["after"] for record in records if record["op"] == "c"]


@both
def test_forms_agree_with_the_server(binlane, db):
    own = ddl_forms.MARIADB if db.server.is_mariadb else ddl_forms.MYSQL
    audit = Audit(binlane, db, Generator(1, db.server.is_mariadb))
    db.sql("SET foreign_key_checks = 0")
    scripts = {**ddl_forms.ANY, **own}.values()
    for script in scripts:
        db.sql("DROP TABLE IF EXISTS t")
        for statement in script:
            db.sql(statement)
            audit.note("t", statement)
            audit.verify()
    assert audit.rows > 2 * len(scripts)


@every
def test_sql_mode_decides_what_text_means(binlane, db):
    db.sql("SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES,REAL_AS_FLOAT'")
    db.sql('CREATE TABLE "t" ("a""b" REAL, "e" ' + r"ENUM('x\', 'y\n'))")
    db.sql("INSERT INTO t VALUES (0.1, 1), (2, 2)")
    assert afters(binlane.changes(db)) == [{'a"b': 0.1, "e": "x\\"}, {'a"b': 2, "e": "y\\n"}]


@on("mariadb")
def test_oracle_and_maxdb_types(binlane, db):
    db.sql("SET sql_mode = 'ORACLE'")
    db.sql("CREATE TABLE t (a DATE, b NUMBER, c NUMBER(5,1), d RAW(2), e VARCHAR2(3), f CLOB)")
    db.sql("SET sql_mode = 'MAXDB'; ALTER TABLE t ADD g TIMESTAMP; SET sql_mode = ''")
    db.sql("INSERT INTO t VALUES (NOW(), 1.5, 2.5, 'ab', 'é', 'ü', NOW())")
    assert_replays(db, binlane.changes(db))


@every
@pytest.mark.parametrize(("charset", "text"), [("sjis", "チ表"), ("gbk", "誠"), ("big5", "許")])
def test_second_bytes_that_look_like_quotes(binlane, db, charset, text):
    with db.connect() as session:
        session.sql(f"SET NAMES {charset}")
        session.sql(f"CREATE TABLE t (`{text}` ENUM('{text}', 'b'))".encode(charset))
        session.sql("INSERT INTO t VALUES (1), (2)")
    assert afters(binlane.changes(db)) == [{text: text}, {text: "b"}]


@every
def test_tables_take_their_database_s_character_set(binlane, db):
    db.sql("ALTER DATABASE CHARACTER SET greek; CREATE TABLE a (v TEXT)")
    db.sql(f"ALTER SCHEMA {db.name} COLLATE cp1251_bin; CREATE TABLE b (v TEXT)")
    db.sql("ALTER TABLE a ADD w TEXT; INSERT INTO a VALUES ('α', 'β'); INSERT INTO b VALUES ('ж')")
    assert afters(binlane.changes(db)) == [{"v": "α", "w": "β"}, {"v": "ж"}]


@every
def test_renames_and_temporary_tables(binlane, db):
    other = db.server.database()
    db.sql(f"""
        CREATE TABLE a (x INT UNSIGNED); CREATE TABLE {other.name}.b (y INT);
        RENAME TABLE a TO spare, {other.name}.b TO a, spare TO {other.name}.b;
        INSERT INTO a VALUES (-1);
        ALTER TABLE {other.name}.b ADD z INT FIRST, RENAME TO c;
        CREATE TEMPORARY TABLE c (t TEXT); CREATE TABLE d LIKE c; DROP TABLE c;
        CREATE TABLE IF NOT EXISTS c (wrong INT, too INT);
        INSERT INTO c VALUES (1, 4294967295); INSERT INTO d VALUES ('t')""")
    assert afters(binlane.changes(db)) == [{"y": -1}, {"z": 1, "x": 4294967295}, {"t": "t"}]


@on("mariadb")
def test_sequences_and_converted_partitions(binlane, db):
    db.sql("""
        CREATE SEQUENCE s; CREATE TABLE t (a INT UNSIGNED DEFAULT NEXT VALUE FOR s)
            PARTITION BY RANGE (a)
            (PARTITION p VALUES LESS THAN (9), PARTITION q VALUES LESS THAN (99));
        ALTER TABLE t CONVERT PARTITION p TO TABLE u; INSERT INTO u VALUES ()""")
    sequence, row = afters(binlane.changes(db))
    assert list(sequence) == [name for name, *_ in db.sql("SHOW COLUMNS FROM s")]
    assert row == {"a": 1}


def test_names_in_any_case(binlane, fresh_server):
    server = fresh_server("mariadb", options=["--lower-case-table-names=1"])
    db = server.database("shop")
    db.sql("CREATE TABLE SHOP.Ärger (a INT); ALTER TABLE äRGER ADD b INT UNSIGNED FIRST")
    db.sql("INSERT INTO ÄRGER VALUES (4294967295, -1)")
    assert afters(binlane.changes(db)) == [{"b": 4294967295, "a": -1}]

    db.sql("CREATE TABLE Secrets (a INT); INSERT INTO Secrets VALUES (1)")
    filters = ["--include", "Shop.ÄRGER", "--include", "SHOP.s*", "--exclude", "shop.Secrets"]
    streamed = binlane.run("stream", server.url, "--from", db.start, "--until", "end", *filters)
    read = binlane.run("read", server.binlogs()[-1], "--lower-case-table-names", *filters)
    assert afters(streamed.records) == afters(read.records) == [{"b": 4294967295, "a": -1}]
    found = binlane.run("check", server.url, *filters).stdout
    assert ("shop.ärger has no primary key" in found, "secrets" in found) == (True, False)

    follow = ["stream", server.url, "--until=end", "--state=state"]
    assert binlane.run(*follow).records == []
    binlane.run("state", "snapshot", "state", "SHOP.Ärg*")
    reread = [(record["op"], record["after"]) for record in binlane.run(*follow).records]
    assert [change for change in reread if change[0] != "t"] == [("r", {"b": 4294967295, "a": -1})]
    db.close()


@every
def test_doubt_stops_only_for_its_own_table(binlane, db):
    db.sql("CREATE TABLE t (a INT); CREATE TABLE odd (e ENUM('é')) CHARSET latin1")
    db.sql(f"{GARBLING}; INSERT INTO t VALUES (1); INSERT INTO odd VALUES (1)")
    db.sql("DROP TABLE odd; INSERT INTO t VALUES (2)")
    assert afters(binlane.changes(db, "--exclude", "*.odd")) == [{"a": 1}, {"a": 2}]
    run = binlane.run(*db.stream_arguments(), "--until", "end", status=3)
    assert afters(run.records) == [{"a": 1}]
    assert f"{db.name}.odd" in run.stderr
    assert "garbled the labels of column e" in run.stderr


@every
def test_only_ddl_on_tables_is_emitted(binlane, db):
    user = f"{db.name}_user"
    db.sql(f"""
        CREATE TABLE t (a INT) CONNECTION 'mysql://u:secret@127.0.0.1/d/t';
        CREATE USER {user} IDENTIFIED BY 'secret'; ALTER USER {user} IDENTIFIED BY 'secret2';
        GRANT SELECT ON t TO {user}; DROP USER {user};
        CREATE VIEW v AS SELECT 1; CREATE PROCEDURE p() DELETE FROM t;
        CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET @a = 1; ANALYZE TABLE t;
        CREATE INDEX i ON t (a)""")
    records = binlane.changes(db, "--ddl")
    assert [record["sql"] for record in records[1:]] == [
        "CREATE TABLE t (a INT) CONNECTION ''",
        "CREATE INDEX i ON t (a)",
    ]
    assert records[0]["sql"].startswith("CREATE DATABASE")


@every
def test_read_takes_definitions_from_a_dump(binlane, fresh_server, server):
    db = fresh_server(server.flavor).database()
    db.sql("""
        CREATE TABLE t (id INT UNSIGNED PRIMARY KEY, `é;` ENUM('a;', 'ü') CHARSET latin1);
        CREATE VIEW v AS SELECT id FROM t; CREATE TABLE other (note TEXT);
        INSERT INTO other VALUES ('; DROP TABLE t;');
        CREATE PROCEDURE p() BEGIN DROP TABLE t; CREATE TABLE t (wrong INT); END""")
    plain = db.dump("--no-data")
    files = {
        "plain": plain,
        "databases": db.dump("--no-data", "--databases"),
        "compact": db.dump("--no-data", "--compact"),
        "ansi": db.dump("--no-data", "--compatible=ansi"),
        "data": db.dump(),
        "powershell": plain.decode().replace("\n", "\r\n").encode("utf-16"),
        "warning": b"mysqldump: [Warning] Using a password can be insecure.\n" + plain,
    }
    db.server.rotate()
    db.sql("INSERT INTO t VALUES (4294967295, 2); ALTER TABLE t ADD n TEXT CHARSET gbk FIRST")
    db.sql("INSERT INTO t VALUES ('語', 1, 1)")
    log = db.server.rotate()
    for name, content in files.items():
        (binlane.folder / name).write_bytes(content)
        rows = afters(binlane.run("read", "--schema", name, log).records)
        assert rows == [{"id": 4294967295, "é;": "ü"}, {"n": "語", "id": 1, "é;": "a;"}], name

    (binlane.folder / "empty").write_text("-- nothing\n")
    assert "CREATE TABLE" in binlane.run("read", "--schema", "empty", log, status=2).stderr
    db.close()
