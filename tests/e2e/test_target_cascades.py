"""Foreign keys that cascade change rows without row events. The copy must do the same."""

import concurrent.futures
import contextlib
import random

import pymysql
from harness import on
from harness.targets import into

BOTH = "ON DELETE CASCADE ON UPDATE CASCADE"
FAMILY = f"""
    CREATE TABLE top (id INT PRIMARY KEY, code VARCHAR(5) UNIQUE);
    CREATE TABLE middle (top INT, n INT, PRIMARY KEY (top, n),
                         FOREIGN KEY (top) REFERENCES top (id) {BOTH});
    CREATE TABLE bottom (top INT, n INT, FOREIGN KEY (top, n) REFERENCES middle (top, n) {BOTH});
    CREATE TABLE by_code (id INT PRIMARY KEY, code VARCHAR(5),
        FOREIGN KEY (code) REFERENCES top (code) ON DELETE SET NULL ON UPDATE CASCADE)"""


def fill(db, tops, middles=3):
    keys = [(top, n) for top in tops for n in range(middles)]
    db.sql("INSERT INTO top VALUES " + ",".join(f"({top}, 'c{top}')" for top in tops))
    db.sql("INSERT INTO by_code VALUES " + ",".join(f"({top}, 'C{top}')" for top in tops))
    db.sql("INSERT INTO middle VALUES " + ",".join(map(str, keys)))
    db.sql("INSERT INTO bottom VALUES " + ",".join(map(str, keys * 2)))


@into()
@on("mysql-8.4", "mariadb", exhaustive=["mysql-5.7", "mysql-9"])
def test_deletes_and_updates_cascade_through_several_tables(db, mirror):
    db.sql(FAMILY)
    fill(db, range(1, 9), middles=250)
    mirror.check()
    db.sql("""DELETE FROM top WHERE id IN (1, 2); UPDATE top SET id = 30 WHERE id = 3;
              UPDATE top SET code = 'new' WHERE id = 4; UPDATE top SET code = 'NEW' WHERE id = 4;
              BEGIN; DELETE FROM top WHERE id = 5; INSERT INTO top VALUES (5, 'again');
              INSERT INTO middle VALUES (5, 0); INSERT INTO bottom VALUES (5, 0); COMMIT;
              SET binlog_row_image = 'MINIMAL'; DELETE FROM top WHERE id = 6;
              UPDATE top SET code = 'min' WHERE id = 7;
              SET foreign_key_checks = 0; DELETE FROM top WHERE id = 8""")

    assert "row by row" not in mirror.check().stderr


@into()
def test_a_tree_in_one_table(db, mirror):
    db.sql("""CREATE TABLE t (id INT PRIMARY KEY, parent INT,
              FOREIGN KEY (parent) REFERENCES t (id) ON DELETE CASCADE);
              INSERT INTO t VALUES (1, 1)""")
    db.sql("INSERT INTO t VALUES " + ",".join(f"({n}, {n // 2})" for n in range(2, 1000)))
    mirror.check()
    db.sql("DELETE FROM t WHERE id IN (2, 5, 13); INSERT INTO t VALUES (2, 3), (4, 2)")

    mirror.check()


@into("sqlite")
@on("mysql-8.4", "mariadb", exhaustive=["mysql-5.7", "mysql-8.0", "mariadb-11.8"])
def test_foreign_keys_are_followed_through_ddl(db, mirror):
    db.sql(FAMILY)
    fill(db, range(1, 9))
    mirror.check()
    steps = [
        "RENAME TABLE top TO first; DELETE FROM first WHERE id = 1",
        "ALTER TABLE first CHANGE id number INT; DELETE FROM first WHERE number = 2",
        "ALTER TABLE middle CHANGE top up INT; RENAME TABLE middle TO second",
        "DELETE FROM first WHERE number = 3; CREATE TABLE twin LIKE second",
        "INSERT INTO twin SELECT * FROM second; DELETE FROM first WHERE number = 4",
        "ALTER TABLE second DROP FOREIGN KEY second_ibfk_1; DELETE FROM first WHERE number = 5",
        "DELETE FROM twin WHERE up < 6",
        "ALTER TABLE twin ADD CONSTRAINT late FOREIGN KEY (up) REFERENCES first (number) " + BOTH,
        "UPDATE first SET number = 60 WHERE number = 6",
    ]
    for statements in steps:
        db.sql(statements)
        mirror.check()


@into("sqlite")
@on("mysql-8.4")
def test_a_cascade_that_cannot_be_followed_is_warned_of(db, mirror):
    db.sql(FAMILY)

    run = mirror.update(f"--exclude={db.name}.middle", f"--mask-column={db.name}.by_code.code")

    assert f"{db.name}.bottom may be wrong: its foreign key bottom_ibfk_1" in run.stderr
    assert "through a column that is masked or left out" in run.stderr


def _churn(db, seed, rounds):
    chance = random.Random(seed)
    with db.connect() as session:
        for _ in range(rounds):
            top = chance.randrange(1, 400)
            with contextlib.suppress(pymysql.IntegrityError, pymysql.OperationalError):
                session.sql(
                    chance.choice(
                        [
                            f"DELETE FROM top WHERE id = {top}",
                            f"UPDATE top SET id = {chance.randrange(1, 400)} WHERE id = {top}",
                            f"INSERT INTO top VALUES ({top}, NULL); INSERT INTO middle "
                            f"VALUES ({top}, 0); INSERT INTO bottom VALUES ({top}, 0)",
                        ]
                    )
                    + "; DO SLEEP(0.002)"
                )


@into()
@on("mysql-8.4", "mariadb")
def test_cascades_during_the_snapshot(db, target, mirror):
    db.sql(FAMILY)
    fill(db, range(1, 300))
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        writer = pool.submit(_churn, db, 1, 400)
        run = mirror.start("--snapshot-chunk=20")
        writer.result()

    mirror.wait_until_equal(run)

    assert "warning" not in run.stop().stderr
