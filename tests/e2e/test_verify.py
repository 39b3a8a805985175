"""`binlane verify` finds what was done to a target behind the stream's back."""

import json

import pytest
from harness.targets import into

# For each kind of key: its columns, and its value in the row n.
KEYS = {
    "integer": ("k INT PRIMARY KEY", "{n}"),
    "pair": ("k INT, j INT DEFAULT 0, PRIMARY KEY (j, k)", "{n}"),
    "unsigned": ("k BIGINT UNSIGNED PRIMARY KEY", "{n}"),
    "descending": ("k INT, PRIMARY KEY (k DESC)", "{n}"),
    "text": ("k VARCHAR(9) CHARACTER SET latin1 PRIMARY KEY", "'é{n}'"),
    "prefix": ("k TEXT, PRIMARY KEY (k(9))", "'{n}'"),
}


def differences(run):
    *found, summary = map(json.loads, run.stdout.splitlines())
    assert summary["differences"] == sum(it["count"] for it in found)
    return sorted((it["kind"], it["table"], str(it["key"]["k"]), it["detail"]) for it in found)


@into()
def test_a_changed_a_missing_and_an_extra_row_are_named_and_repaired(db, target, mirror):
    for table, (columns, value) in KEYS.items():
        db.sql(f"CREATE TABLE `{table}` (a INT, b TEXT, {columns})")
        rows = ",".join(f"({value.format(n=2 * n)}, {n}, 'x')" for n in range(3000))
        db.sql(f"INSERT INTO `{table}` (k, a, b) VALUES {rows}")
    mirror.check()
    assert mirror.verify().stdout == f"equal: {3000 * len(KEYS)} rows in {len(KEYS)} tables\n"
    expected = []
    for table, (_, value) in KEYS.items():
        name = target.name(db.name, table)
        changed, missing, extra, last = (value.format(n=n) for n in (0, 4000, 77, 9999))
        names, rest = ("(k, j)", ", 0") if table == "pair" else ("(k)", "")
        target.sql(
            f"UPDATE {name} SET b = 'X' WHERE k = {changed}",
            f"DELETE FROM {name} WHERE k = {missing}",
            f"INSERT INTO {name} {names} VALUES ({extra}{rest}), ({last}{rest})",
        )
        kinds = {changed: "different", missing: "missing", extra: "extra", last: "extra"}
        expected += [
            (kind, table, key.strip("'"), "b" if key == changed else None)
            for key, kind in kinds.items()
        ]

    assert differences(mirror.verify("--json", status=3)) == sorted(expected)
    assert differences(mirror.verify("--json", "--repair")) == sorted(expected)

    target.assert_equal(db)


@into()
def test_rows_without_a_key_are_counted(db, target, mirror):
    name = target.name(db.name, "t")
    db.sql("CREATE TABLE t (k INT, s TEXT); INSERT INTO t VALUES (1, 'a'), (1, 'a'), (2, NULL)")
    mirror.check()
    target.sql(f"DELETE FROM {name} WHERE k = 1", f"INSERT INTO {name} VALUES (2, NULL)")

    lines = mirror.verify(status=3).stdout.splitlines()

    assert sorted(lines) == [
        f"extra     {db.name}.t k=2, s=NULL",
        f"missing   {db.name}.t k=1, s=a (2 times)",
        "not equal: 3 rows in 1 table, 3 differences, 0 repaired",
    ]
    mirror.verify("--repair")
    target.assert_equal(db)


@into()
@pytest.mark.parametrize("side", ["source", "target"])
def test_a_table_that_is_wholly_different(db, target, mirror, side):
    db.sql("CREATE TABLE t (k INT PRIMARY KEY); INSERT INTO t VALUES (1)")
    db.sql(";".join(f"INSERT INTO t SELECT k + {2**n} FROM t" for n in range(14)))
    mirror.check()
    if side == "source":
        db.sql("SET sql_log_bin = 0; DELETE FROM t WHERE k <> 9000")
    else:
        target.sql(f"DELETE FROM {target.name(db.name, 't')} WHERE k <> 9000")

    assert f"{2**14 - 1} differences, {2**14 - 1} repaired" in mirror.verify("--repair").stdout

    target.assert_equal(db)


@into("sqlite")
def test_tables_that_cannot_be_compared(db, target, mirror):
    db.sql(";".join(f"CREATE TABLE {it} (k INT PRIMARY KEY, n INT)" for it in "abcde"))
    mirror.check()
    target.sql(f"DROP TABLE {target.name(db.name, 'a')}")
    target.sql(f"ALTER TABLE {target.name(db.name, 'b')} DROP n")
    target.sql(f"INSERT INTO {target.name(db.name, 'e')} VALUES (1, 'text')")
    db.sql(
        "SET sql_log_bin = 0; ALTER TABLE c ADD m INT; DROP TABLE d; INSERT INTO e VALUES (1, 0)"
    )

    said = mirror.verify(status=3).stdout

    assert f"{db.name}.a is not in the target" in said
    assert f"{db.name}.b cannot be read: no such column: n" in said
    assert f"{db.name}.c has other columns" in said
    assert f"{db.name}.d is in the target, but not" in said
    assert f"different {db.name}.e k=1: n" in said
    mirror.verify(f"--include={db.name}.e", "--repair")


@into()
def test_what_a_stopped_stream_has_yet_to_apply_is_left_to_it(db, target, mirror):
    db.sql("CREATE TABLE t (k INT, n INT); INSERT INTO t VALUES (1, 1), (2, 2)")
    mirror.check()
    target.sql(f"DELETE FROM {target.name(db.name, 't')} WHERE k = 1")
    db.sql("INSERT INTO t VALUES (3, 3)")

    run = mirror.verify("--repair", status=3)

    assert "no stream is running" in run.stderr
    assert "k=1, n=1 (repaired)\n" in run.stdout
    assert "k=3, n=3\n" in run.stdout
    mirror.check()
