"""After random DML and DDL, a copy equals SELECT or binlane has said that it does not.

BINLANE_STATEMENTS sets how many statements each server must accept, and BINLANE_SEED which.
"""

import os
import re

import pymysql
import pytest
from ddl_generator import Generator, quote, read_catalogue
from harness import on
from harness.copies import Copy, reported
from harness.targets import Mirror, into
from pymysql.constants import CR

STATEMENTS = int(os.environ.get("BINLANE_STATEMENTS", "400"))
SEED = int(os.environ.get("BINLANE_SEED", "1"))
TABLES = [f"t{number}" for number in range(8)]
STATEMENTS_PER_RUN = 20


class Workload:
    def __init__(self, db):
        self.db = db
        self.generator = Generator(SEED, db.server.is_mariadb)
        self.catalogue = {}
        self.accepted = []

    def _describe(self, table):
        if table not in self.catalogue:
            self.catalogue[table] = read_catalogue(self.db.sql, self.db.name, table)
        return self.catalogue[table]

    def _run(self, statement, mode=""):
        try:
            self.db.sql(f"SET sql_mode = '{mode}', time_zone = '+00:00'; {statement}")
        except pymysql.MySQLError as error:
            if error.args[0] == CR.CR_SERVER_LOST:  # some of these ALTERs crash MySQL
                self.db.server.kill()
                self.db.server.start()
                self.catalogue.clear()
            return False
        self.accepted.append(f"[{mode}] {statement}")
        return True

    def _dml(self, table, columns):
        generator = self.generator
        column = generator.pick(*columns)
        update = f"UPDATE {table} SET {quote(column['name'])} = {generator.value(column)} LIMIT 2"
        insert = generator.insert(table, columns)
        return generator.pick(insert, insert, insert, update, f"DELETE FROM {table} LIMIT 1")

    def _alter(self, table, columns, keys):
        statement = self.generator.alter(table, [it["name"] for it in columns], sorted(keys))
        # CONVERT TO can garble labels, which stops the stream.
        garbles = "CONVERT TO" in statement and any(it["labels"] for it in columns)
        return "DO 0" if garbles else statement

    def _whole_table(self, table):
        other = self.generator.pick(*TABLES)
        return self.generator.pick(
            f"DROP TABLE {table}",
            f"TRUNCATE {table}",
            f"RENAME TABLE {table} TO {other}",
            f"RENAME TABLE {table} TO spare, {other} TO {table}, spare TO {other}",
            f"CREATE TABLE IF NOT EXISTS {other} LIKE {table}",
            f"CREATE OR REPLACE TABLE {other} LIKE {table}",
        )

    def step(self):
        generator = self.generator
        table = generator.pick(*TABLES)
        if table not in self.db.tables():
            self.catalogue.clear()
            return self._run(generator.create(table))
        columns, keys = self._describe(table)
        # Labels that the character set lacks all read "?", so SELECT cannot tell such keys apart.
        if any((it["labels"] or []).count("?") > 1 for it in columns):
            return self._run(f"DROP TABLE {table}")
        if generator.maybe("dml", 0.5):
            return self._run(self._dml(table, columns))
        mode = generator.pick("", "STRICT_ALL_TABLES", "STRICT_TRANS_TABLES")
        whole = generator.maybe("whole", 0.12)
        done = self._run(
            self._whole_table(table) if whole else self._alter(table, columns, keys), mode
        )
        if done:
            self.catalogue.clear()
        return done


@pytest.mark.timeout(600 + STATEMENTS)
@on("mysql-8.4", "mariadb", exhaustive=["mysql-5.7", "mysql-8.0", "mysql-9"])
def test_the_copy_is_right_or_the_user_is_told(binlane, server, fresh_server):
    db = fresh_server(server.flavor).database()
    workload, copy = Workload(db), Copy(binlane, db)
    copy.update()
    warnings = 0
    for number in range(STATEMENTS // STATEMENTS_PER_RUN):
        workload.accepted.clear()
        while len(workload.accepted) < STATEMENTS_PER_RUN:
            workload.step()
        mode = ["warn", "reread"][number % 2]
        run = copy.update("--on-unlogged", mode, status=None)
        try:
            assert run.status == 0
            wrong = reported(run)
            assert mode == "warn" or not wrong
            warnings += len(wrong)
            if wrong:
                copy.replace(*wrong)
            copy.assert_right()
        except AssertionError as error:
            raise AssertionError("\n".join([str(error), run.stderr, *workload.accepted])) from error
    assert warnings > 0


@pytest.mark.timeout(600 + STATEMENTS)
@on("mysql-8.4", "mariadb")
@into()
def test_a_target_stays_equal_or_the_user_is_told(binlane, server, fresh_server, target):
    db = fresh_server(server.flavor).database()
    workload, mirror = Workload(db), Mirror(binlane, db, target)
    mirror.update()
    for _ in range(STATEMENTS // STATEMENTS_PER_RUN // 2):
        workload.accepted.clear()
        while len(workload.accepted) < STATEMENTS_PER_RUN:
            workload.step()
        run = mirror.update(status=None)
        try:
            assert run.status == 0
            if doubtful := set(re.findall(r"the copy of \w+\.(\w+) may be wrong", run.stderr)):
                db.sql(f"DROP TABLE IF EXISTS {', '.join(doubtful)}")
                mirror.update()
            target.assert_equal(db)
            assert mirror.verify(status=None).stdout.startswith("equal")
        except AssertionError as error:
            raise AssertionError("\n".join([str(error), run.stderr, *workload.accepted])) from error
