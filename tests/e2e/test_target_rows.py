"""Row changes and values that are hard to apply to a database."""

import random

import pytest
from harness import on
from harness.metrics import Endpoint
from harness.targets import into

pytestmark = into()
UNIQUE = "CREATE TABLE t (id INT PRIMARY KEY, u VARCHAR(10) UNIQUE, n INT)"


def is_batched(run):
    return "row by row" not in run.stderr


def test_two_rows_swap_a_unique_value_and_their_keys(db, target, mirror):
    db.sql(f"{UNIQUE}; INSERT INTO t VALUES (1, 'a', 0), (2, 'b', 0), (3, 'c', 0)")
    mirror.check()
    db.sql("""BEGIN; UPDATE t SET u = 'x' WHERE id = 1; UPDATE t SET u = 'a' WHERE id = 2;
              UPDATE t SET n = 1; UPDATE t SET u = 'b' WHERE id = 1; COMMIT;
              UPDATE t SET id = 9 WHERE id = 1; UPDATE t SET id = 1 WHERE id = 3;
              DELETE FROM t WHERE id = 2; INSERT INTO t VALUES (4, 'a', 4), (2, 'x', 2)""")

    assert is_batched(mirror.check())
    assert target.indexes(db.name, "t") == [True]


def test_random_changes_to_few_keys_never_collide(db, mirror):
    db.sql(f"{UNIQUE}; CREATE TABLE pair (a INT, b CHAR(2), n INT, PRIMARY KEY (b, a), UNIQUE (n))")
    mirror.check()
    chance = random.Random(1)
    statements = []
    for _ in range(1500):
        key, other, value = (chance.randrange(90) for _ in range(3))
        statements += chance.choices(
            [
                f"INSERT IGNORE INTO t VALUES ({key}, '{value}', 0)",
                f"UPDATE IGNORE t SET u = '{value}' WHERE id = {key}",
                f"UPDATE t SET n = n + 1 WHERE id = {key}",
                f"DELETE FROM t WHERE id = {key}",
                f"REPLACE INTO pair VALUES ({key % 9}, '{other % 9}', {value})",
                f"UPDATE IGNORE t SET id = {other} WHERE id = {key}",
            ],
            [200, 20, 100, 100, 100, 1],
        )
    db.sql(";".join(statements))

    assert is_batched(mirror.check())


@on("mysql-8.4", "mariadb")
def test_a_table_without_a_key_keeps_its_duplicates(db, mirror):
    db.sql("""CREATE TABLE t (a INT, s VARCHAR(5), f FLOAT, j JSON, b BLOB, d DATETIME(2), p POINT);
              CREATE TABLE texts (s TEXT)""")
    row = "'{\"k\": 1.5}', x'00FF', '2020-01-01 00:00:00.5', POINT(1, 2))"
    rows = ",".join(f"(1, {s}, 1.1, {row}" for s in ("'a'", "'a'", "'a'", "'A'", "'a '", "NULL"))
    db.sql(f"INSERT INTO t VALUES {rows}; INSERT INTO texts VALUES ('a'), ('A'), ('a')")
    mirror.check()
    db.sql("""DELETE FROM t WHERE BINARY s = 'A'; UPDATE t SET a = 2 WHERE BINARY s = 'a' LIMIT 1;
              UPDATE t SET a = 3 WHERE BINARY s = 'a '; DELETE FROM t WHERE s IS NULL;
              INSERT INTO t SELECT * FROM t; DELETE FROM texts WHERE BINARY s = 'A'""")

    mirror.check()
    mirror.verify()


def test_keys_that_differ_only_in_case_stay_apart(db, mirror):
    db.sql("""CREATE TABLE exact (k VARCHAR(5) COLLATE utf8mb4_bin PRIMARY KEY, n INT);
              CREATE TABLE loose (k VARCHAR(5) PRIMARY KEY, n INT);
              CREATE TABLE prefixed (k TEXT, n INT, PRIMARY KEY (k(3)), KEY (k(9), n));
              INSERT INTO exact VALUES ('a', 1); INSERT INTO loose VALUES ('a', 1)""")
    mirror.check()
    db.sql("""INSERT INTO exact VALUES ('A', 2); UPDATE loose SET k = 'A';
              INSERT INTO prefixed VALUES ('long key', 1); UPDATE prefixed SET n = 2""")

    assert is_batched(mirror.check())
    mirror.verify()


@on("mysql-8.4", "mariadb")
@pytest.mark.parametrize("image", ["MINIMAL", "NOBLOB"])
def test_partial_images_and_generated_columns(db, mirror, image):
    db.sql("""CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, a INT DEFAULT 4, body TEXT,
              price DECIMAL(5,2) NOT NULL DEFAULT 1.5, at DATETIME DEFAULT CURRENT_TIMESTAMP,
              twice INT AS (a * 2) VIRTUAL, next INT AS (a + 1) STORED);
              INSERT INTO t (a, body) VALUES (1, 'one'), (2, 'two')""")
    mirror.check()
    db.sql(f"""SET binlog_row_image = '{image}'; INSERT INTO t (a) VALUES (3);
               UPDATE t SET a = a + 10; UPDATE t SET body = 'x' WHERE id = 3;
               UPDATE t SET id = 7 WHERE id = 1; DELETE FROM t WHERE id = 2""")

    if db.server.is_mariadb and image == "MINIMAL":  # which leaves virtual columns out
        assert "an insert was logged without the value of twice" in mirror.update().stderr
        db.sql("UPDATE t SET a = a + 1")
        assert "an update was logged without the value of twice" in mirror.update().stderr
        mirror.verify("--repair")
        db.sql("UPDATE t SET price = 2")
    mirror.check()


@on("mysql-8.4")
def test_partial_json_is_applied_to_the_targets_document(db, mirror):
    db.sql("""CREATE TABLE t (id INT PRIMARY KEY, j JSON); INSERT INTO t VALUES
              (1, JSON_OBJECT('pad', REPEAT('x', 500), 'list', JSON_ARRAY(1, 2, 3), 'n', 1.50))""")
    mirror.check()
    db.sql("""SET binlog_row_image = 'MINIMAL', binlog_row_value_options = 'PARTIAL_JSON';
              UPDATE t SET j = JSON_REMOVE(j, '$.list[0]');
              UPDATE t SET j = JSON_SET(j, '$.list[5]', 'é"', '$.pad', 'short')""")

    mirror.check()


@on("mysql-8.4")
def test_every_digit_of_a_number_arrives(db, mirror):
    chance = random.Random(2)
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, d DOUBLE, f FLOAT, m FLOAT(10,2), j JSON)")
    mirror.check()
    numbers = [chance.random() * 10 ** chance.randint(-300, 300) for _ in range(300)]
    numbers += [chance.random() for _ in range(300)] + [5e-324, 1.7976931348623157e308, 1e15, 100.0]
    for key, number in enumerate(numbers):
        single = min(max(number, 1e-44), 3.4e38)
        db.sql(f"""INSERT INTO t VALUES ({key}, {number:.17e}, {single:.17e},
                   99999999.99 * {key % 2},
                   JSON_OBJECT('a"b', JSON_ARRAY({number:.17e}, {key}.10, '1.10', true)))""")

    mirror.check()
    mirror.verify()


def test_names_and_values_stay_text(db, target, mirror):
    table = "a\"b'c`d;%s\\"
    db.sql("""CREATE TABLE `a"b'c``d;%s\\` (`i"d%I` VARCHAR(30) PRIMARY KEY, `s'``` TEXT,
              e ENUM('x''); DROP TABLE y; --', 'z') DEFAULT 'z', KEY `k"'` (e))""")
    values = ["'); DROP TABLE x; --", "\\", "\\N", "\t\n\r", "\\.", '"', "%s", "🌍"]
    for run in range(2):
        for value in values:
            db.sql(
                "INSERT INTO `a\"b'c``d;%%s\\` VALUES (%s, %s, 1)", [f"{run}{value}", value * run]
            )
        mirror.check()

    assert target.count(db, table) == 2 * len(values)
    mirror.verify()


@on("mariadb")
def test_a_sequence_has_one_row(db, mirror):
    mirror.update()
    db.sql("CREATE SEQUENCE s CACHE 2")
    mirror.check()
    db.sql("DO NEXTVAL(s), NEXTVAL(s), NEXTVAL(s)")

    mirror.check()


def test_a_missing_row_is_warned_of(db, target, mirror):
    db.sql(f"{UNIQUE}; INSERT INTO t VALUES (1, 'a', 0)")
    mirror.check()
    target.sql(f"DELETE FROM {target.name(db.name, 't')}")
    db.sql("SET binlog_row_image = 'MINIMAL'; UPDATE t SET n = 1")

    assert f"the copy of {db.name}.t may be wrong: it lacks a row" in mirror.update().stderr


RULES = {
    "postgres": {"zero_date": 2, "invalid_date": 1, "nul": 1},
    "sqlite": {"large_integer": 1, "long_decimal": 1},
    "mysql": {},
}
UNFIT = """SET sql_mode = ''; INSERT INTO t VALUES
    (1, '0000-00-00', 'a\\0b', 18446744073709551615, 1234567890.1234567, '838:59:59'),
    (2, '0000-00-00', 'b', 1, 1.5, '-838:59:59'), (3, '2020-00-01', 'c', 2, 0, '00:00:00')"""
ODD = """CREATE TABLE t (id INT PRIMARY KEY, d DATE, s TEXT, u BIGINT UNSIGNED, n DECIMAL(30,9),
         x TIME)"""


def test_an_unfit_value_follows_its_rule_and_is_counted_and_warned_of_once(db, target, mirror):
    db.sql(f"{ODD}; {UNFIT}")
    run = mirror.start("--metrics=127.0.0.1:0")
    mirror.wait_until_equal(run)

    samples = Endpoint(run).samples()
    counted = {it.split('"')[1]: n for it, n in samples.items() if "unfit" in it and n}
    assert counted == RULES[target.kind]
    assert run.stderr.count("which the target cannot hold") == len(counted)
    mirror.verify()


def test_an_unfit_value_stops_the_run_on_request(db, target, mirror):
    db.sql(ODD)
    mirror.check()
    db.sql(f"INSERT INTO t (id) VALUES (0); {UNFIT}")

    run = mirror.update("--on-unfit=fail", status=3 if RULES[target.kind] else 0)

    if RULES[target.kind]:
        assert f"the insert into {db.name}.t (id=1) at bin." in run.stderr
        assert target.count(db, "t") == 1


def test_a_key_that_could_become_another_stops_the_run(db, target, mirror):
    db.sql("""SET sql_mode = ''; CREATE TABLE t (d DATE PRIMARY KEY);
              INSERT INTO t VALUES ('0000-00-00'), ('2020-00-01')""")

    run = mirror.update(status=3 if target.kind == "postgres" else 0)

    assert ("In a key no other value can stand for it" in run.stderr) == (run.status == 3)
