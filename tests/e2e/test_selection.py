"""A connector's column lists and masks, which apply in every format."""

import pytest

BARE = [f"--debezium-option={part}.converter.schemas.enable=false" for part in ("key", "value")]


def rule(text):
    return f"--debezium-option={text}"


@pytest.mark.parametrize("name", ["debezium", "estuary"])
def test_a_masked_key_still_tells_rows_apart_in_message_keys(db, binlane, name):
    db.sql("CREATE TABLE t (code VARCHAR(9) PRIMARY KEY)")
    db.sql("INSERT INTO t VALUES ('old'); UPDATE t SET code = 'new'")
    mask = rule("column.mask.with.2.chars=.*code")
    lines = binlane.changes(db, "--format", name, *BARE, "--with-keys", mask)
    lines = [line for line in lines if line["value"]]
    assert [line["key"]["code"] for line in lines] == ["old", "old", "new"]
    for value in (line["value"] for line in lines):
        assert (value.get("after") or value.get("before") or value)["code"] == "**"


def test_a_change_to_a_masked_column_counts_as_a_change(db, binlane):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, masked TEXT, omitted TEXT)")
    db.sql("INSERT INTO t VALUES (1, 'a', 'a')")
    db.sql("UPDATE t SET masked = 'b'; UPDATE t SET omitted = 'b'")
    rules = [
        rule("column.mask.with.1.chars=.*masked"),
        rule("column.exclude.list=.*omitted"),
        rule("skip.messages.without.change=true"),
    ]
    records = binlane.changes(db, "--format=debezium", *BARE, *rules)
    assert [record["op"] for record in records] == ["c", "u"]


def test_a_mask_that_cannot_apply_is_reported_once(db, binlane):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, pin INT); INSERT INTO t VALUES (1, 7)")
    db.sql("ALTER TABLE t ADD other INT; INSERT INTO t VALUES (2, 8, 0)")
    run = binlane.run(*db.stream_arguments(), "--until=end", rule("column.mask.with.3.chars=.*pin"))
    assert [record["after"]["pin"] for record in run.records] == [7, 8]
    assert run.stderr.count(f"warning: {db.name}.t.pin is not masked") == 1


def test_a_pattern_cannot_hide_a_column_that_has_no_name(db, binlane):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, email TEXT)")
    db.server.rotate()
    db.sql("INSERT INTO t VALUES (1, 'secret')")
    read = ["read", db.server.binlogs()[-1], "--include", db.glob]
    run = binlane.run(*read, rule(f"column.exclude.list={db.name}.t.email"), status=3)
    assert run.records == []
    assert "--schema" in run.stderr
    assert len(binlane.run(*read, rule("column.exclude.list=other.t.email")).records) == 1
    by_number = binlane.run(*read, rule(f"column.exclude.list={db.name}.t.@2"))
    assert [record["after"] for record in by_number.records] == [{"@1": 1}]
