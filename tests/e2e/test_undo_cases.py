"""Random changes to the tables of every SQL case, undone and replayed with the real client."""

import contextlib
import random

import pytest
from harness import CASES, FLAVORS, on
from harness.database import quoted
from harness.flavors import UNPACKED_MARIADBS
from harness.oracle import column_types, primary_key
from harness.scripts import exact_tables, run_script, undo

USUAL = ("mysql-8.4", "mariadb")
OTHERS = [flavor for flavor in (*FLAVORS, *UNPACKED_MARIADBS) if flavor not in USUAL]
WRITABLE = """SELECT column_name, is_nullable FROM information_schema.columns
              WHERE table_schema = %s AND table_name = %s AND IFNULL(generation_expression, '') = ''
              ORDER BY ordinal_position"""


class Accident:
    """Random statements on one table, whose values come from a copy of its rows."""

    def __init__(self, db, session, table, rng):
        self.session, self.table, self.rng = session, quoted(table), rng
        writable = db.server.sql(WRITABLE, (db.name, table))
        types = column_types(db, table)
        self.columns = [quoted(name) for name, _ in writable]
        self.nullable = {quoted(name) for name, answer in writable if answer == "YES"}
        key = primary_key(db, table)
        self.number = quoted(key[0]) if key and types[key[0]] == "int" else None
        self.others = [name for name in self.columns if name not in map(quoted, key)]
        session.sql("DROP TEMPORARY TABLE IF EXISTS pool")
        names = ", ".join(self.columns)
        session.sql(f"CREATE TEMPORARY TABLE pool AS SELECT {names} FROM {self.table} LIMIT 20")
        session.sql("ALTER TABLE pool ADD pool_row INT AUTO_INCREMENT PRIMARY KEY")
        self.size = session.value("SELECT COUNT(*) FROM pool")

    def some(self):
        return f"RAND({self.rng.randrange(10**6)}) < {self.rng.choice([0.3, 0.6, 1])}"

    def update(self):
        names = self.rng.sample(self.others, self.rng.randint(1, len(self.others)))
        nulled = {name for name in names if name in self.nullable and self.rng.random() < 0.2}
        values = [f"x.{name} = " + ("NULL" if name in nulled else f"pool.{name}") for name in names]
        row = self.rng.randint(1, self.size)
        return f"""UPDATE IGNORE {self.table} x, pool SET {", ".join(values)}
                   WHERE pool_row = {row} AND {self.some()}"""

    def insert(self):
        shift = self.rng.randrange(50)
        values = [f"{name} + {shift}" if name == self.number else name for name in self.columns]
        return f"""INSERT IGNORE INTO {self.table} ({", ".join(self.columns)})
                   SELECT {", ".join(values)} FROM pool WHERE {self.some()}"""

    def delete(self):
        return f"DELETE FROM {self.table} WHERE {self.some()}"

    def move(self):
        if not self.number:
            return self.insert()
        return (
            f"UPDATE IGNORE {self.table} SET {self.number} = {self.number} + 1 WHERE {self.some()}"
        )

    def run(self, steps):
        kinds = [self.update, self.insert, self.update, self.move, self.delete]
        for kind in kinds[:1] + self.rng.choices(kinds, k=steps):
            self.session.sql(kind())
        self.session.sql(f"DELETE FROM {self.table} LIMIT 2")


def change_at_random(db, seed, steps):
    rng = random.Random(seed)
    with db.connect() as session:
        session.sql("SET sql_mode = 'ALLOW_INVALID_DATES'")
        for table in db.tables():
            Accident(db, session, table, rng).run(steps)


def assert_undoes(binlane, db, seed, *options, steps=12):
    before, start = exact_tables(db), db.server.end()
    change_at_random(db, seed, steps)
    assert exact_tables(db) != before
    run_script(db.server, undo(binlane, db, start, *options).stdout)
    assert exact_tables(db) == before


def assert_replays_as_sql(binlane, db):
    expected = exact_tables(db)
    options = ["--until", "end", "--format", "sql", "--ddl", "--transactions"]
    script = binlane.run(*db.stream_arguments(), *options).stdout
    db.server.sql(f"DROP DATABASE {db.name}")
    run_script(db.server, script, "--max-allowed-packet=1G")
    assert exact_tables(db) == expected


def runs():
    for flavor in (*USUAL, *OTHERS):
        for name, case in CASES.items():
            if case.suits(flavor):
                yield pytest.param(
                    flavor, name, marks=[pytest.mark.exhaustive] * (flavor in OTHERS)
                )


@pytest.mark.parametrize(("flavor", "name"), list(runs()))
def test_case(binlane, shared_server, fresh_server, flavor, name):
    number = name[:2]
    server = fresh_server(f"{flavor}+gtid") if number == "40" else shared_server(flavor)
    if number == "65":
        server.sql("DROP DATABASE IF EXISTS c65")
    with contextlib.closing(server.database("c65" if number == "65" else None)) as db:
        db.run_case(CASES[name])
        assert_undoes(binlane, db, name, steps=0 if number == "38" else 12)
        if number != "38":
            assert_replays_as_sql(binlane, db)
    server.sql(f"DROP DATABASE {db.name}")


ODD_TABLE = r"""
SET sql_mode = '';
CREATE TABLE `a\` (`i'd` VARCHAR(9) CHARACTER SET sjis PRIMARY KEY, `;
-- */` TEXT, b BIT(64), f FLOAT, d DOUBLE, fixed FLOAT(5,2), y YEAR,
  cp CHAR(4) CHARACTER SET cp932, e ENUM('a', 'A', 'b') COLLATE utf8mb4_general_ci,
  s SET('', 'x'), u INT UNIQUE, at TIMESTAMP(6) DEFAULT NOW(6) ON UPDATE NOW(6));
INSERT INTO `a\` VALUES
  (x'5C', 'a\r\nb\\\0''; DROP TABLE t; -- */ \\q', ~0, 3.4028234e38, -1.7976931348623157e308,
   999.999, 0, x'8790', 2, 1, 1, '2001-02-03 04:05:06.7'),
  (x'815F', x'1B5B306D1A', 1, 1.1, 4.9e-324, -0.01, 1901, x'FA40', 1, 3, 2, 0),
  (x'955C27', ' ', 1 << 63, 16777216, 0.1e0 + 0.2e0, 0, 2155, x'EEEF', 'none', 0, NULL, NOW()),
  ('', '', 0, NULL, 1e15, NULL, NULL, 'a', 3, 2, NULL, NOW());
CREATE TABLE keyless (a VARCHAR(300), f FLOAT, g GEOMETRY, j JSON);
INSERT INTO keyless VALUES ('a', 0.1, POINT(1, 2), '[1, 2.5]'), ('A', 0.1, POINT(1, 2), '[1, 2.5]'),
  ('a ', 0.1, POINT(1, 2), '[1, 2.5]'), ('A', 0.1, POINT(1, 2), '[1, 2.5]'),
  (REPEAT('é\'x', 100), NULL, NULL, JSON_ARRAY(REPEAT('x', 2000), 1.50));
"""


@on(*USUAL, exhaustive=OTHERS)
@pytest.mark.parametrize(
    "options", ["--on-conflict=overwrite", "--on-conflict=skip", "--statement-size=1K", "--origin"]
)
def test_odd_names_and_values(binlane, db, options):
    with db.connect() as session:
        session.sql(ODD_TABLE)
    assert_undoes(binlane, db, options, options, steps=20)
    assert_replays_as_sql(binlane, db)
