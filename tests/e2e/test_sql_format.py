"""--format sql, run with the real client. test_undo_cases.py replays every type through it."""

import contextlib

from harness import CASES, on
from harness.scripts import exact_tables, run_script

SQL = ["--format", "sql", "--until", "end"]


@on("mysql-8.4", "mariadb")
def test_a_snapshot_and_changes_rebuild_the_tables(binlane, db):
    db.sql("""CREATE TABLE parent (id INT PRIMARY KEY, n INT,
                at DATETIME DEFAULT '2020-01-01' ON UPDATE NOW());
              CREATE TABLE child (id INT,
                FOREIGN KEY (id) REFERENCES parent (id) ON DELETE CASCADE);
              INSERT INTO parent (id) VALUES (1), (2); INSERT INTO child VALUES (1), (2), (2)""")
    arguments = [
        "stream",
        db.server.url,
        "--include",
        db.glob,
        *SQL,
        "--state=state",
        "--to=out.sql",
    ]
    binlane.run(*arguments, "--snapshot", "initial")
    db.sql("""UPDATE parent SET n = 1, at = at; DELETE FROM parent WHERE id = 1;
              DELETE FROM child LIMIT 1""")
    binlane.run(*arguments)
    expected = exact_tables(db)
    db.sql("DELETE FROM parent")
    run_script(db.server, (binlane.folder / "out.sql").read_bytes())
    assert exact_tables(db) == expected


def test_statements_are_in_order_and_masks_hold(binlane, db):
    db.sql("""CREATE TABLE t (id INT PRIMARY KEY, n INT, secret VARCHAR(9) CHARACTER SET utf16);
              INSERT INTO t VALUES (1, 2, 'hidden'); UPDATE t SET n = NULL;
              DELETE FROM t; TRUNCATE t""")
    run = binlane.run(*db.stream_arguments(), *SQL, "--mask-column", "*.t.secret")
    name = f"`{db.name}`.`t`"
    assert [line for line in run.stdout.splitlines() if name in line] == [
        f"INSERT INTO {name} (`id`, `n`, `secret`) VALUES (1, 2, '****');",
        f"UPDATE {name} SET `n` = NULL WHERE `id` = 1;",
        f"DELETE FROM {name} WHERE `id` = 1;",
        f"TRUNCATE TABLE {name};",
    ]


def test_what_it_cannot_write(binlane, db):
    db.run_case(CASES["03-year-zero"])
    db.server.rotate()
    db.sql("DELETE FROM t")
    assert "--schema" in binlane.run("read", db.server.rotate(), "--format=sql", status=3).stderr
    rotating = binlane.run(*db.stream_arguments(), *SQL, "--to=out", "--rotate-size=1M", status=2)
    assert "one script" in rotating.stderr


def test_times_stay_when_only_the_table_map_describes_the_table(binlane, shared_server):
    server = shared_server(None, ["--binlog-row-metadata=FULL"])
    with contextlib.closing(server.database()) as db:
        db.sql("CREATE TABLE t (id INT PRIMARY KEY, n INT, at DATETIME ON UPDATE NOW())")
        server.rotate()
        db.sql("INSERT INTO t VALUES (1, 1, '2020-01-01'); UPDATE t SET n = 2, at = at")
        script = binlane.run("read", server.rotate(), "--format=sql").stdout
        expected = exact_tables(db)
        db.sql("DELETE FROM t")
        run_script(server, script)
        assert exact_tables(db) == expected
