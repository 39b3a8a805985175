"""The oracles and tools that the other tests lean on, checked without binlane."""

import re
import subprocess

import pymysql
import pytest
from harness import FLAVORS, Place, assert_table, on, replay, rewrite, select_rows, walk


@on(*FLAVORS)
def test_the_oracle_renders_values_as_the_manual_says(db):
    db.sql("""SET time_zone = '+02:00';
              CREATE TABLE t (i INT(4) ZEROFILL, b BIT(9), f FLOAT, d DECIMAL(5,2),
                              ts TIMESTAMP(2) NULL, x BINARY(2), s CHAR(3) CHARSET latin1,
                              g POINT, n DOUBLE);
              INSERT INTO t VALUES (7, 257, 1.2345678, -0.5, '2024-03-10 09:30:00.25', 'a', '€',
                                    POINT(0, 0), NULL)""")
    row = {
        "i": 7,
        "b": 257,
        "f": 1.2345678,
        "d": "-0.50",
        "ts": "2024-03-10T07:30:00.25Z",
        "x": "YQA=",
        "s": "€",
        "g": {"srid": 0, "wkb": "AQEAAAAAAAAAAAAAAAAAAAAAAAAA"},
        "n": None,
    }
    assert select_rows(db, "t") == [row]
    assert_table(db, "t", [row])
    for wrong in ([], [row, row], [{**row, "i": "7"}], [{**row, "f": 1.23457}]):
        with pytest.raises(AssertionError):
            assert_table(db, "t", wrong)


def test_replay_follows_keys_twins_and_truncation():
    def record(op, before=None, after=None):
        return {"op": op, "before": before, "after": after, "source": {"db": "d", "table": "t"}}

    one, two = {"id": 1, "v": "a"}, {"id": 2, "v": "a"}
    twins = [record("c", after=two), record("t"), record("r", after=one), record("c", after=one)]
    assert replay(twins, "t") == [one, one]
    assert replay([*twins, record("d", one)], "d.t") == [one]
    assert replay([*twins, record("u", {"id": 1}, {"id": 2})], "t", ["id"]) == [two]


@pytest.mark.parametrize("flavor", ["mysql-8.4", "mariadb"])
def test_a_stretched_binlog_is_sound(fresh_server, flavor):
    server = fresh_server(flavor)
    server.database().sql(
        "CREATE TABLE t (i INT); INSERT INTO t SET i = 1; INSERT INTO t SET i = 2"
    )
    path = server.rotate()
    first, second = [event for event in walk(path) if event.is_rows]
    with server.stopped():
        moved = rewrite(path, [Place(first, end=2**23), Place(second, start=2**24 + 1)])
    rows = [event for event in walk(path) if event.is_rows]
    assert (rows[0].end, rows[1].start, moved[second.start]) == (2**23, 2**24 + 1, 2**24 + 1)

    command = [server.tool("mysqlbinlog"), "--no-defaults", "--verify-binlog-checksum", path]
    text = subprocess.run(command, capture_output=True, check=True).stdout
    starts = {int(at) for at in re.findall(rb"^# at (\d+)$", text, re.MULTILINE)}
    assert starts == {event.start for event in walk(path)}


def test_the_proxy_cuts_at_the_byte(server, proxy):
    link = proxy(server.port)
    connection = pymysql.connect(host="127.0.0.1", port=link.port, user="root")
    before = link.received
    link.cut_after(1000)
    with pytest.raises(pymysql.OperationalError):
        connection.cursor().execute("SELECT REPEAT('x', 5000)")
    assert link.cuts == 1
    assert link.received >= before + 1000
