"""`binlane undo`, judged by running its script with the real client."""

import re
import shlex
import subprocess

import pytest
from harness import CASES, ROOT, on
from harness.scripts import client_command, exact_rows, exact_tables, run_script, undo

BOTH = on("mysql-8.4", "mariadb")


def prepare(db, sql=""):
    db.sql(f"""CREATE TABLE t (id INT PRIMARY KEY, price INT, note VARCHAR(20));
               INSERT INTO t VALUES (1, 10, 'a'), (2, 20, 'b'), (3, 30, 'c'); {sql}""")
    return db.server.end()


def rows(db, table="t"):
    return db.sql(f"SELECT * FROM {table} ORDER BY 1")


def assert_notes(run, *texts):
    head = run.stdout.partition("\n\n")[0]
    for text in texts:
        assert text in head
        assert text in run.stderr


@BOTH
def test_an_update_restores_only_its_columns(binlane, db):
    start = prepare(db, "ALTER TABLE t ADD at DATETIME DEFAULT '2020-01-01' ON UPDATE NOW()")
    db.sql("UPDATE t SET price = 0, note = 'b', at = at")
    until = db.server.end()
    db.sql("UPDATE t SET note = 'later', at = '2021-01-01' WHERE id = 2")
    run = undo(binlane, db, start, "--until", until)
    assert_notes(run, f"{db.name}.t: restores 0 deleted rows, reverts 3 updates, removes 0")
    assert "warning" not in run.stderr
    assert run.stdout.count("UPDATE ") == 1
    assert db.value("SELECT SUM(price) FROM t") == 0
    run_script(db.server, run.stdout)
    assert db.sql("SELECT price, note, YEAR(at) FROM t") == [
        (10, "a", 2020),
        (20, "later", 2021),
        (30, "c", 2020),
    ]


@BOTH
def test_rows_that_have_changed_since(binlane, db):
    start = prepare(db, "INSERT INTO t VALUES (4, 40, 'd'), (5, 50, 'e')")
    db.sql("""UPDATE t SET note = 'bad' WHERE id <= 3; DELETE FROM t WHERE id >= 4;
              INSERT INTO t VALUES (6, 0, 'x'), (7, 0, 'x')""")
    scripts = {
        mode: undo(binlane, db, start, "--on-conflict", mode).stdout
        for mode in ("fail", "skip", "overwrite")
    }
    db.sql("UPDATE t SET note = 'BAD' WHERE id = 2")
    changed = rows(db)
    for options in ([], ["--force"]):
        output = run_script(db.server, scripts["fail"], *options, fails=True)
        assert f"a row of {db.name}.t has changed since" in output
        assert rows(db) == changed

    db.sql("""DELETE FROM t WHERE id = 3; INSERT INTO t VALUES (5, 0, 'new');
              UPDATE t SET price = 1 WHERE id = 7""")
    assert run_script(db.server, scripts["skip"]).split() == ["skipped_rows", "4"]
    assert rows(db) == [(1, 10, "a"), (2, 20, "BAD"), (4, 40, "d"), (5, 0, "new"), (7, 1, "x")]
    run_script(db.server, scripts["overwrite"])
    assert rows(db) == [(n, 10 * n, "abcde"[n - 1]) for n in range(1, 6)]


@BOTH
def test_overwriting_spares_another_row_with_the_same_unique_value(binlane, db):
    start = prepare(db, "ALTER TABLE t ADD UNIQUE (note)")
    db.sql("DELETE FROM t WHERE id = 1")
    script = undo(binlane, db, start, "--on-conflict", "overwrite").stdout
    db.sql("INSERT INTO t VALUES (9, 90, 'a')")
    run_script(db.server, script, "--force", fails=True)
    assert rows(db) == [(2, 20, "b"), (3, 30, "c"), (9, 90, "a")]


@BOTH
def test_a_cut_script_commits_nothing(binlane, db):
    start = prepare(
        db, "CREATE TABLE m (id INT PRIMARY KEY) ENGINE = MyISAM; INSERT INTO m VALUES (1)"
    )
    db.sql("INSERT INTO m VALUES (2); DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (4, 0, '')")
    run = undo(binlane, db, start)
    assert_notes(run, f"{db.name}.m uses MyISAM, which cannot roll back")
    script, damaged = run.stdout, rows(db)
    cuts = [found.start() for found in re.finditer(r";\n| WHERE|(?<=COMM)", script)]
    for cut in cuts[:-1]:
        run_script(db.server, script[:cut], fails=None)
        assert rows(db) == damaged
        assert (1,) in rows(db, "m")


@BOTH
def test_a_batch_keeps_the_order_that_constraints_need(binlane, db):
    start = prepare(
        db,
        """ALTER TABLE t ADD UNIQUE (price);
        CREATE TABLE tree (id INT PRIMARY KEY, up INT, FOREIGN KEY (up) REFERENCES tree (id))""",
    )
    before = exact_tables(db)
    db.sql("""UPDATE t SET price = price - 10 ORDER BY price;
              INSERT INTO tree VALUES (1, NULL), (2, 1), (3, 2)""")
    run_script(db.server, undo(binlane, db, start).stdout)
    assert exact_tables(db) == before


@BOTH
def test_it_fits_the_table_as_it_is_today(binlane, db):
    prepare(
        db, "ALTER TABLE t ADD spare INT DEFAULT 7, MODIFY note VARCHAR(20) CHARACTER SET utf16"
    )
    db.sql("UPDATE t SET note = 'é' WHERE id = 1")
    start = db.server.end()
    db.sql("DELETE FROM t WHERE id = 1; UPDATE t SET price = 0, note = 'ü'")
    until = db.server.end()
    other = db.server.database()
    db.sql(f"""ALTER TABLE t CHANGE price note BIGINT, CHANGE note price TEXT CHARACTER SET latin1,
                 DROP spare, ADD needed INT NOT NULL, ADD preset INT DEFAULT 5;
               CREATE TABLE _t_gho LIKE t; ALTER TABLE _t_gho CHANGE note cost BIGINT;
               INSERT INTO _t_gho SELECT * FROM t; RENAME TABLE t TO _t_del, _t_gho TO t;
               DROP TABLE _t_del; RENAME TABLE t TO {other.name}.u; CREATE TABLE t (id INT)""")
    run = undo(binlane, db, start, "--until", until)
    assert_notes(run, "no longer has the column spare", f"are undone in {other.name}.u")
    run_script(db.server, run.stdout)
    assert rows(other, "u") == [(1, 10, "é", 0, 5), (2, 20, "b", 0, 5), (3, 30, "c", 0, 5)]


@BOTH
def test_it_says_what_it_cannot_restore(binlane, db):
    other = db.server.database()
    start = prepare(
        db,
        f"""
        CREATE TABLE {other.name}.child (id INT,
            FOREIGN KEY (id) REFERENCES {db.name}.t (id) ON DELETE CASCADE);
        CREATE TABLE gone (id INT); CREATE TABLE emptied (id INT);
        CREATE TABLE times (at TIMESTAMP NULL); INSERT INTO times VALUES (NOW());
        CREATE TRIGGER on_insert BEFORE INSERT ON t FOR EACH ROW SET @fired = 1;
        CREATE TRIGGER on_update BEFORE UPDATE ON t FOR EACH ROW SET @fired = 1""",
    )
    db.sql("""DELETE FROM t; TRUNCATE emptied; INSERT INTO gone VALUES (1); DROP TABLE gone;
              DELETE FROM times; ALTER TABLE times MODIFY at DATETIME /* two
              lines */""")
    run = undo(binlane, db, start)
    assert_notes(
        run,
        "cannot undo the TRUNCATE at",
        "whose rows are not in the log: DROP TABLE",
        "ALTER TABLE times MODIFY",
        f"{db.name}.gone was dropped later",
        f"later DDL redefines {db.name}.times.at",
        f"{db.name}.times has no key",
        f"did to {other.name}.child: its foreign key has ON DELETE CASCADE",
        f"the trigger on_insert on {db.name}.t will fire",
    )
    assert "on_update" not in run.stderr
    run_script(db.server, run.stdout)
    assert len(rows(db)) == 3

    user = f"{db.name}_reader"
    db.server.sql(f"""CREATE USER {user}@'127.0.0.1';
        GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO {user}@'127.0.0.1'""")
    limited = binlane.run("undo", db.server.url_for(user), "--from", start, "--include", db.glob)
    assert_notes(limited, "fire when the script runs", "ON DELETE CASCADE")


@on("mysql-9")
def test_cascades_that_are_logged_come_back(binlane, db):
    start = prepare(
        db,
        """CREATE TABLE child (n INT PRIMARY KEY, id INT, FOREIGN KEY (id) REFERENCES t (id)
             ON DELETE CASCADE ON UPDATE CASCADE);
           INSERT INTO child VALUES (1, 1), (2, 2)""",
    )
    before = exact_tables(db)
    db.sql("DELETE FROM t WHERE id = 1; UPDATE t SET id = 9 WHERE id = 2")
    run = undo(binlane, db, start)
    assert "warning" not in run.stderr
    run_script(db.server, run.stdout)
    assert exact_tables(db) == before


@BOTH
def test_refusals(binlane, db):
    db.run_case(CASES["30-minimal-row-image"])
    (binlane.folder / "undo.sql").write_text("earlier")
    partial = undo(binlane, db, db.start, "--to", "undo.sql", status=3)
    assert re.search(
        r"\.t at bin\.\d+:\d+: the row image is partial.*binlog_row_image", partial.stderr
    )
    assert (binlane.folder / "undo.sql").read_text() == "earlier"
    for option, cause in (("--mask-column", "masked"), ("--exclude-column", "excluded")):
        hidden = undo(binlane, db, db.start, option, f"{db.name}.t.c3", status=3)
        assert f"the column c3 is {cause}" in hidden.stderr
        assert hidden.stdout == ""
    assert (
        "only writes a script"
        in undo(binlane, db, db.start, "--to", db.server.url, status=2).stderr
    )
    assert_notes(undo(binlane, db, db.server.end()), "no row change is chosen")


def test_a_change_that_was_logged_as_a_statement(binlane, db):
    start = prepare(db)
    db.sql("SET binlog_format = STATEMENT; DELETE FROM t")
    assert "rows are not in the log" in undo(binlane, db, start, status=3).stderr
    assert_notes(undo(binlane, db, start, "--on-statement", "warn"), "cannot undo the statement")
    assert "not counted" in binlane.run("stats", db.server.url, "--from", start).stderr


def test_text_that_has_become_binary_gets_a_warning(binlane, db):
    start = prepare(db, "ALTER TABLE t MODIFY note VARCHAR(20) CHARACTER SET latin1")
    db.sql("DELETE FROM t; ALTER TABLE t MODIFY note VARBINARY(20)")
    assert_notes(undo(binlane, db, start), f"later DDL redefines {db.name}.t.note")


def test_values_known_by_number_need_their_old_labels(binlane, db):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, e ENUM('', 'a')); INSERT INTO t VALUES (1, 'a')")
    start = db.server.end()
    db.sql("DELETE FROM t; ALTER TABLE t MODIFY e ENUM('a', '')")
    assert "t.e have changed" in undo(binlane, db, start, status=3).stderr


@on("mysql-8.4")
def test_json_keeps_its_types(binlane, db):
    db.run_case(CASES["16-json-opaque"])
    paths = ["$", "$[0]", "$[1]", "$[3]", "$.d", "$.dt", "$.t", "$.short"]
    types = ", ".join(f"JSON_TYPE(j->'{path}')" for path in paths)
    before, start = db.sql(f"SELECT {types} FROM t"), db.server.end()
    db.sql("UPDATE t SET j = CAST(j AS CHAR); DELETE FROM t WHERE id = 3")
    run_script(db.server, undo(binlane, db, start).stdout)
    assert db.sql(f"SELECT {types} FROM t") == before


def test_statements_stay_under_the_servers_packet_limit(binlane, fresh_server):
    server = fresh_server("mariadb", options=["--max-allowed-packet=64K"])
    db = server.database()
    db.sql("""CREATE TABLE t (id INT PRIMARY KEY, b LONGBLOB, x LONGTEXT CHARACTER SET latin1);
              INSERT INTO t SELECT seq, REPEAT(seq, 30), '' FROM seq_1_to_3000;
              UPDATE t SET b = REPEAT(x'FF', 60000), x = REPEAT('é', 20000) WHERE id = 7""")
    before, start = exact_rows(db, "t"), server.end()
    db.sql("UPDATE t SET b = REVERSE(CONCAT(b, 'x')), x = CONCAT(x, 'y'); DELETE FROM t")
    script = undo(binlane, db, start).stdout
    assert script.count("INSERT INTO") < 20
    assert script.count("UPDATE ") < 100
    run_script(server, script, "--max-allowed-packet=64K")
    assert exact_rows(db, "t") == before


@BOTH
def test_from_files(binlane, db):
    prepare(db, "ALTER TABLE t ADD twice INT AS (price * 2) VIRTUAL")
    (binlane.folder / "schema.sql").write_bytes(db.dump("--no-data"))
    before = rows(db)
    db.server.rotate()
    db.sql("UPDATE t SET price = 1; DELETE FROM t WHERE id = 2; ALTER TABLE t RENAME TO u")
    file = db.server.rotate()
    assert "--schema FILE" in binlane.run("undo", file, status=3).stderr
    run = binlane.run("undo", file, "--schema", "schema.sql", "--to", "undo.sql")
    assert "any triggers on these tables will fire" in run.stderr
    run_script(db.server, (binlane.folder / "undo.sql").read_bytes())
    assert rows(db, "u") == before


def test_a_reader_that_goes_away_is_a_failure(binlane, db):
    start = prepare(db)
    db.sql("DELETE FROM t")
    run = binlane.start("undo", db.server.url, "--from", start, stdout=subprocess.PIPE)
    run.process.stdout.close()
    assert "the script is incomplete" in run.wait(1).stderr


@pytest.mark.parametrize("count", [1500, pytest.param(44_000, marks=pytest.mark.exhaustive)])
def test_a_huge_delete_takes_little_memory(release_binlane, fresh_server, count):
    """The larger is over 4 GiB. The table compresses its rows, but the log does not."""
    server = fresh_server("mariadb", gigabytes=1 + count // 5000)
    db = server.database()
    db.sql(f"""CREATE TABLE t (id INT PRIMARY KEY, v LONGTEXT) ROW_FORMAT = COMPRESSED;
               SET sql_log_bin = 0;
               INSERT INTO t SELECT seq, REPEAT(MD5(seq), 3125) FROM seq_1_to_{count};
               SET sql_log_bin = 1""")
    digest = "SELECT COUNT(*), SUM(CRC32(CONCAT(id, v))) FROM t"
    before, start = db.sql(digest), server.end()
    db.sql("DELETE FROM t")
    run = release_binlane.start("undo", server.url, "--from", start, stdout=subprocess.PIPE)
    client = [*client_command(server), "--init-command=SET sql_log_bin = 0"]
    subprocess.run(client, stdin=run.process.stdout, check=True)
    assert run.wait().peak_rss < 64 * 2**20
    assert db.sql(digest) == before


def test_the_manuals_walk_through(binlane, fresh_server):
    server = fresh_server("mariadb")
    db = server.database("shop")
    db.sql("""CREATE TABLE orders (id INT PRIMARY KEY, customer_id INT, total DECIMAL(8,2));
              INSERT INTO orders SELECT seq, seq % 10, seq FROM seq_1_to_1000;
              UPDATE orders SET total = total + 1 WHERE id = 7""")
    before = exact_tables(db)
    db.sql("UPDATE orders SET total = 0")
    accident = server.gtids()
    page = (ROOT / "docs" / "accidents.md").read_text(encoding="utf-8")
    script = "\n".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    for written, real in [
        ("binlane ", f"{binlane.path} "),
        ("mysql://cdc@db.example.com", server.url),
        ("0-1-4711", accident),
        ("mysql -h db.example.com -u admin -p", shlex.join(map(str, client_command(server)))),
    ]:
        assert written in script
        script = script.replace(written, real)
    done = subprocess.run(
        ["sh", "-ec", script], cwd=binlane.folder, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    assert f"--gtid {accident}" in done.stdout
    assert '"query":"UPDATE orders SET total = 0"' in done.stdout
    assert exact_tables(db) == before
