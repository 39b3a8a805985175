"""--describe: schema records, snapshot boundaries, sequence numbers and transaction ids."""

import itertools
import re
import subprocess

from harness import on, select_rows
from harness.c_api import Library
from harness.streams import assert_ordered

both = on("mysql-8.4", "mariadb", exhaustive=["mysql-5.7", "mysql-8.0", "mysql-9"])

COLUMNS = [
    "INTEGER(5) UNSIGNED NOT NULL DEFAULT '7'",
    "BOOL DEFAULT TRUE",
    "BIGINT ZEROFILL DEFAULT 18446744073709551615",
    "BIT DEFAULT b'1'",
    "NUMERIC DEFAULT -3",
    "DEC(6,2) DEFAULT 1.5",
    "FLOAT DEFAULT 0.1",
    "FLOAT(30) DEFAULT 1e300",
    "DOUBLE(7,3)",
    "YEAR DEFAULT 2020",
    "DATE DEFAULT '2020-02-03'",
    "TIME(2) DEFAULT '-1:02:03.5'",
    "DATETIME DEFAULT '2020-02-03'",
    "TIMESTAMP(3) NULL DEFAULT '2020-02-03 04:05:06.7'",
    "CHAR DEFAULT 'x'",
    "VARCHAR(9) DEFAULT 'o''k é'",
    "BINARY(3) DEFAULT 'a'",
    "VARBINARY(9) DEFAULT 0x6162",
    "TEXT(100)",
    "LONG VARBINARY",
    "TINYTEXT",
    "ENUM('a','It''s') DEFAULT 'IT''S'",
    "SET('a','b') DEFAULT 'a,b'",
    "JSON",
    "POINT",
]


def of_op(records, op):
    return [record for record in records if record["op"] == op]


def without_width(column_type):
    if column_type.startswith("tinyint(1)"):
        return column_type
    return re.sub(r"^(\w*int|year)\(\d+\)", r"\1", column_type)


@both
def test_types_and_defaults_are_the_servers(binlane, db):
    columns = ", ".join(f"c{number} {column}" for number, column in enumerate(COLUMNS))
    db.sql(f"SET time_zone = '+00:00'; CREATE TABLE t ({columns}); INSERT INTO t VALUES ()")
    (row,) = select_rows(db, "t")
    expected = [
        {"name": name, "type": without_width(kind), "nullable": nullable == "YES"}
        | ({} if row[name] is None else {"default": row[name]})
        for name, kind, nullable, *_ in db.sql("SHOW COLUMNS FROM t")
    ]
    snapshot = binlane.run(
        "stream", db.server.url, "--include", db.glob, "--snapshot=only", "--describe"
    )
    for records in (binlane.changes(db, "--describe"), snapshot.records):
        assert [schema["columns"] for schema in of_op(records, "schema")] == [expected]


@both
def test_a_schema_record_at_each_change_and_in_each_run(binlane, db):
    db.sql("CREATE TABLE t (id INT, shop INT, email TEXT, pin INT, PRIMARY KEY (shop, id))")
    db.sql("INSERT INTO t VALUES (1, 1, 'a', 1); CREATE INDEX i ON t (id); UPDATE t SET id = 2")
    db.sql("ALTER TABLE t CHANGE email contact VARCHAR(9) DEFAULT 'secret'")
    arguments = ["--describe", "--ddl", "--state=state", "--mask-column=*.email"]
    arguments += ["--exclude-column=*.pin"]
    records = binlane.changes(db, *arguments)
    assert [it["op"] for it in records] == [
        "ddl",
        "ddl",
        "schema",
        "c",
        "ddl",
        "u",
        "ddl",
        "schema",
    ]
    assert_ordered(records)
    contact = {"name": "contact", "type": "varchar(9)", "nullable": True, "default": "****"}
    contact["masked"] = True
    assert records[-1]["key"] == ["shop", "id"]
    assert records[-1]["columns"][2:] == [{**contact, "old_name": "email"}]

    db.sql("DELETE FROM t")
    again = binlane.changes(db, *arguments, "--transactions")
    assert [it["op"] for it in again] == ["begin", "schema", "d", "commit"]
    assert again[1]["columns"][2:] == [contact]
    assert_ordered(records + again)


@on("mysql-8.4", "mysql-8.4+gtid", "mariadb")
def test_rows_of_one_transaction_share_its_id(binlane, db):
    db.sql("CREATE TABLE a (id INT); CREATE TABLE b (id INT); INSERT INTO a VALUES (1), (1)")
    db.sql("BEGIN; INSERT INTO a VALUES (2); INSERT INTO b VALUES (2); COMMIT")
    rows = of_op(binlane.changes(db, "--describe"), "c")
    groups = itertools.groupby(rows, lambda record: record["source"]["tx"])
    assert [[it["after"]["id"] for it in group] for _, group in groups] == [[1, 1], [2, 2]]
    assert not {"seq", "tx"} & set(binlane.changes(db)[0]["source"])


@both
def test_each_table_has_its_boundaries(binlane, db):
    db.sql("CREATE TABLE a (id INT PRIMARY KEY); CREATE TABLE b (id INT)")
    db.sql("INSERT INTO a VALUES (1), (2)")
    stream = ["stream", db.server.url, "--include", db.glob, "--describe", "--state=state"]

    def run():
        records = binlane.run(
            *stream, "--snapshot=initial", "--snapshot-chunk=1", "--until=end"
        ).records
        assert_ordered(records)
        assert {record["source"]["tx"] for record in records} == {None}
        return [f"{record['source']['table']} {record['op']}" for record in records]

    a = ["a schema", "a snapshot_begin", "a r", "a r", "a snapshot_end"]
    assert run() == [*a, "b schema", "b snapshot_begin", "b snapshot_end"]
    binlane.run("state", "snapshot", "state", f"{db.name}.a", "--replace")
    assert run() == [*a[:2], "a t", *a[2:]]


def test_the_c_api_gives_types_and_the_keys_order(release_binlane, db):
    db.sql("CREATE TABLE t (id INT UNSIGNED, shop INT, email TEXT, PRIMARY KEY (shop, id))")
    db.sql("ALTER TABLE t CHANGE email contact VARCHAR(9); INSERT INTO t VALUES (1, 2, 'a')")
    config = release_binlane.folder / "binlane.conf"
    config.write_text("describe\nuntil = end\n")
    library = Library(release_binlane.path.with_name("libbinlane.so"))
    options = {"url": db.server.url, "include": db.glob, "from": db.start}
    *_, schema, row = library.rows(config, options, view=library.layout)
    keys = [(b"int unsigned", False, None), (b"int", False, None)]
    assert schema == ([1, 0], [*keys, (b"varchar(9)", True, b"email")])
    assert row == ([1, 0], [*keys, (b"varchar(9)", True, None)])


def test_seq_rises_across_kills_and_moves_back(binlane, db):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, v TEXT)")
    db.sql("INSERT INTO t VALUES " + ",".join(f"({n}, REPEAT('x', 900))" for n in range(5000)))
    arguments = [*db.stream_arguments(), "--describe", "--state=state", "--snapshot=initial"]
    numbers = []
    for _ in range(3):
        run = binlane.start(*arguments, stdout=subprocess.PIPE)
        numbers += [it["source"]["seq"] for it in itertools.islice(run.each_record(), 500)]
        run.kill()
    binlane.run("state", "set", "state", db.start)
    numbers += [it["source"]["seq"] for it in binlane.run(*arguments, "--until=end").records]
    assert numbers == sorted(set(numbers))
    assert numbers[-1] < 2**53


def test_files_are_numbered_from_one_and_other_formats_refuse(binlane, db):
    db.server.rotate()
    db.sql("CREATE TABLE t (id INT); INSERT INTO t VALUES (1)")
    read = ["read", db.server.rotate(), "--describe"]
    assert [it["source"]["seq"] for it in binlane.run(*read).records] == [1, 2]
    assert "--format json" in binlane.run(*read, "--format=debezium", status=2).stderr
    assert "kafka://" in binlane.run(*read, "--tombstones", status=2).stderr
