"""`binlane stats`, judged by what the statements changed and by the server's own event list."""

import contextlib
import json
from collections import Counter

import pytest
from harness import CASES, on

OPS = {"c": "insert", "u": "update", "d": "delete"}
NIGHT = 1767233100  # 2026-01-01T02:05:00Z


def stats(binlane, *arguments):
    return json.loads(binlane.run("stats", *arguments, "--json").stdout)


def counts(result):
    cells = {(t["table"], op): t[op]["changes"] for t in result["tables"] for op in OPS.values()}
    return +Counter(cells)


@on("mysql-8.4+gtid", "mariadb")
def test_it_finds_the_accident(binlane, db):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, note CHAR(10)); CREATE TABLE `u\x1b` (id INT)")
    db.server.rotate()
    values = ", ".join(f"({n}, 'ten bytes!')" for n in range(500))
    db.sql(f"INSERT INTO t VALUES {values}")
    accident, earlier = db.server.end(), db.server.gtids()
    db.sql("UPDATE t SET note = 'ten others'")
    end, gtid = db.server.end(), db.server.gtid_since(earlier)
    db.sql("""SET timestamp = UNIX_TIMESTAMP() - 90; BEGIN; INSERT INTO `u\x1b` VALUES (1);
              SET timestamp = DEFAULT; DELETE FROM t WHERE id < 2; COMMIT; TRUNCATE `u\x1b`""")
    file = db.server.rotate()

    result = stats(binlane, file)
    assert counts(result) == {
        ("t", "insert"): 500,
        ("t", "update"): 500,
        ("t", "delete"): 2,
        ("u\x1b", "insert"): 1,
    }
    largest, longest = result["largest"][0], result["longest"][0]
    assert largest["bytes"] == 500 * 2 * (1 + 4 + 1 + 10)  # null bits, id, length, note
    assert (largest["file"], largest["pos"], largest["end"]) == (*accident, end.offset)
    assert largest["gtid"] == gtid
    assert largest["thread"] == (
        None if db.server.is_mariadb else db.value("SELECT CONNECTION_ID()")
    )
    assert (longest["pos"], longest["tables"]) == (end.offset, 2)
    assert 90 <= longest["seconds"] < 150
    assert [removal["sql"][:8] for removal in result["removals"]] == ["TRUNCATE"]
    assert sum(minute["changes"] for minute in result["minutes"]) == result["changes"] == 1003

    assert stats(binlane, db.server.url, "--from", f"{file.name}:4") == result
    assert counts(stats(binlane, file, "--op", "d")) == {("t", "delete"): 2}
    chosen = stats(binlane, db.server.url, "--from", accident, "--where", "id = 7")
    assert (chosen["changes"], chosen["bytes"]) == (1, 32)
    text = binlane.run("stats", file).stdout
    assert f"{accident}  GTID {largest['gtid']}" in text
    assert text.endswith(f" --gtid {largest['gtid']}\n")
    assert "\x1b" not in text


@on("mariadb")
def test_each_minute_has_a_bar(binlane, db):
    db.sql("CREATE TABLE t (id INT)")
    for second, rows in ((130, 50), (0, 3), (59, 2), (60, 1)):
        db.sql(f"SET timestamp = {NIGHT + second}; INSERT INTO t SELECT * FROM seq_1_to_{rows}")
    text = binlane.run("stats", db.server.url, "--from", db.start).stdout
    bars = [line.split()[3:] for line in text.splitlines() if line.endswith("#")]
    assert bars == [
        ["2026-01-01T02:05:00Z", "#" * 5],
        ["2026-01-01T02:06:00Z", "#"],
        ["2026-01-01T02:07:00Z", "#" * 50],
    ]


@pytest.mark.parametrize("flavor", ["mysql-8.4", "mariadb"])
def test_it_counts_what_is_delivered(binlane, shared_server, flavor):
    """Row images of every kind, XA and compressed transactions."""
    server = shared_server(flavor)
    for name, case in CASES.items():
        if not case.suits(flavor) or name[:2] in ("35", "38", "40", "65"):
            continue
        with contextlib.closing(server.database()) as db:
            db.run_case(case)
        records = [r for r in binlane.changes(db) if r["op"] in OPS]
        expected = Counter((r["source"]["table"], OPS[r["op"]]) for r in records)
        assert (
            counts(stats(binlane, server.url, "--from", db.start, "--include", db.glob)) == expected
        )
