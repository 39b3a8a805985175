"""Random tables, values and ALTER sequences agree with SELECT and information_schema.

BINLANE_STATEMENTS sets how many statements each server must accept, and BINLANE_SEED which.
"""

import os
import warnings

import pymysql
import pytest
from ddl_audit import Audit
from ddl_generator import Generator
from harness import on
from pymysql.constants import CR

STATEMENTS = int(os.environ.get("BINLANE_STATEMENTS", "200"))
SEED = int(os.environ.get("BINLANE_SEED", "1"))
TABLES = [f"t{number}" for number in range(20)]
STATEMENTS_PER_RUN = 40


def converts_labels(statement, columns):
    """CONVERT TO can garble labels, and so puts their table in doubt."""
    return "CONVERT TO" in statement and any(column["labels"] for column in columns)


def next_statement(generator, audit, table):
    if table not in audit.catalogue or generator.maybe("anew", 0.05):
        others = [name for name in audit.catalogue if name != table]
        made = generator.create("new")
        if others and generator.maybe("copy", 0.2):
            made = f"CREATE TABLE new LIKE {generator.pick(*others)}"
        return f"{made}; DROP TABLE IF EXISTS {table}; RENAME TABLE new TO {table}"
    columns, keys = audit.catalogue[table]
    statement = generator.alter(table, [column["name"] for column in columns], sorted(keys))
    return None if converts_labels(statement, columns) else statement


def accepts(audit, table, statement):
    try:
        audit.db.sql(statement)
    except pymysql.MySQLError as error:
        if error.args[0] == CR.CR_SERVER_LOST:
            # A rare ALTER crashes MariaDB. Its table then starts anew.
            warnings.warn(f"the server crashed on {statement}", stacklevel=1)
            audit.db.server.kill()
            audit.db.server.start()
            audit.start_session()
            audit.drop(table)
        return False
    return True


@pytest.mark.timeout(600 + STATEMENTS)
@on("mysql-8.4", "mariadb", exhaustive=["mysql-5.7", "mysql-8.0", "mysql-9"])
def test_random_ddl_and_rows(binlane, server, fresh_server):
    db = fresh_server(server.flavor).database()
    generator = Generator(SEED, db.server.is_mariadb)
    audit = Audit(binlane, db, generator)
    done = 0
    while done < STATEMENTS:
        table = generator.pick(*TABLES)
        statement = next_statement(generator, audit, table)
        if statement and accepts(audit, table, statement):
            audit.note(table, statement)
            done += 1
            if done % STATEMENTS_PER_RUN == 0 or done == STATEMENTS:
                audit.verify()
    assert audit.rows > STATEMENTS * 0.8
