"""The fields of each kind of record in the json format."""

from harness import on

SOURCE = ["db", "table", "file", "pos", "row", "cursor", "gtid", "server_id", "ts_ms"]


@on("mysql-8.4", "mariadb")
def test_every_kind_of_record_has_the_same_frame(binlane, db):
    rename = 'RENAME TABLE t TO `é "q"`'
    db.sql(f"""CREATE TABLE t (id INT PRIMARY KEY); BEGIN; INSERT INTO t VALUES (1);
               UPDATE t SET id = 2; DELETE FROM t; COMMIT; TRUNCATE t; {rename}""")
    records = binlane.changes(db, "--ddl", "--transactions")
    assert [(r["op"], r["before"], r["after"], r["source"]["table"]) for r in records] == [
        ("ddl", None, None, None),
        ("ddl", None, None, "t"),
        ("begin", None, None, None),
        ("c", None, {"id": 1}, "t"),
        ("u", {"id": 1}, {"id": 2}, "t"),
        ("d", {"id": 2}, None, "t"),
        ("commit", None, None, None),
        ("t", None, None, "t"),
        ("ddl", None, None, 'é "q"'),
    ]
    for record in records:
        assert list(record) == ["op", "before", "after", "source"] + ["sql", "tables"] * (
            record["op"] == "ddl"
        )
        assert list(record["source"]) == SOURCE
    assert records[0]["tables"] == [{"db": db.name, "table": None, "kind": "create"}]
    assert records[-1]["sql"] == rename
    assert records[-1]["tables"] == [
        {"db": db.name, "table": 'é "q"', "kind": "rename", "old_db": db.name, "old_table": "t"}
    ]
