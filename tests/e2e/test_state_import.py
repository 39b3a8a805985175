"""Offsets in each form that `state import` takes. tests/conformance has real Debezium's."""

import json
import struct

import pytest
from harness import Place, on, rewrite, walk

WRAP = 2**32
KEY = ["connector", {"server": "shop"}]


def java_map(entries):
    """A HashMap of byte arrays, as ObjectOutputStream writes it."""
    data = b"\xac\xed\0\5sr\0\x11java.util.HashMap" + bytes(8) + b"\3\0\2"
    data += b"F\0\x0aloadFactorI\0\x09thresholdxp" + bytes(8)
    data += b"w\x08" + struct.pack(">II", 16, len(entries))
    kind = b"ur\0\2[B" + bytes(8) + b"\2\0\0xp"
    for text in (json.dumps(part).encode() for entry in entries for part in entry):
        data += kind + struct.pack(">I", len(text)) + text
        kind = b"uq\0~\0\2"
    return data + b"x"


OTHER = ["connector", {"server": "other"}], {"file": "bin.999999", "pos": 4}
FORMS = {
    "offset": lambda offset: json.dumps(offset, indent=2).encode("utf-8-sig"),
    "rest": lambda offset: json.dumps(
        {"offsets": [{"partition": KEY[1], "offset": offset}]}
    ).encode(),
    "file": lambda offset: java_map([OTHER, ({"schema": None, "payload": KEY}, offset)]),
    "topic": lambda offset: "".join(
        f"{json.dumps(key)}\t{json.dumps(value)}\n"
        for key, value in [(KEY, OTHER[1]), OTHER, (KEY, offset)]
    ).encode(),
}


@pytest.fixture
def offset(db, server):
    """Where Debezium stands after rows 1 and 2 of four."""
    db.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    start, gtids = server.end(), server.gtids()
    db.sql("INSERT INTO t VALUES (1), (2), (3); INSERT INTO t VALUES (4)")
    events = [event for event in walk(server.datadir / start.file) if event.start >= start.offset]
    begin = events[0 if server.is_mariadb else 1]
    saved = {"file": start.file, "pos": begin.start, "event": 2, "row": 2, "server_id": 1}
    return saved | ({"gtids": gtids} if gtids else {})


def resume(binlane, db, *options, status=0):
    command = ["stream", db.server.url, "--state", "state", "--include", db.glob, "--until", "end"]
    return binlane.run(*command, *options, status=status)


def ids(run):
    return [record["after"]["id"] for record in run.records]


@pytest.mark.parametrize("form", FORMS)
def test_forms(offset, db, server, binlane, tmp_path, form):
    (tmp_path / "offsets").write_bytes(FORMS[form](offset))
    binlane.run("state", "import", "state", "offsets", server.url, "--topic-prefix", "shop")
    assert ids(resume(binlane, db)) == [3, 4]


@on("mysql-8.4", "mysql-8.4+gtid", "mariadb")
def test_without_a_server_and_with_no_second_snapshot(offset, db, binlane):
    binlane.run("state", "import", "--state", "state", json.dumps(offset))
    assert ids(resume(binlane, db, "--snapshot", "initial")) == [3, 4]
    assert ids(resume(binlane, db, "--snapshot", "initial")) == []


@on("mysql-8.4+gtid", "mariadb")
def test_another_servers_position_repeats_the_transaction(offset, db, server, binlane):
    moved = json.dumps(offset | {"file": "other.000007"})
    assert "whole" in binlane.run("state", "import", "state", moved, server.url).stderr
    assert ids(resume(binlane, db)) == [1, 2, 3, 4]


def test_estuary_cursor(offset, db, server, binlane, tmp_path):
    cursor = f"{offset['file']}:{offset['pos']}"
    (tmp_path / "checkpoint").write_text(json.dumps({"bindingStateV1": {}, "cursor": cursor}))
    for source in (cursor, "checkpoint", "-"):
        with (tmp_path / "checkpoint").open() as stdin:
            binlane.run("state", "import", "state", source, server.url, stdin=stdin)
        assert ids(resume(binlane, db)) == [1, 2, 3, 4]


def test_refusals(offset, server, binlane, tmp_path):
    offset = offset | {"gtids": None}  # they would decide in place of a wrong position
    for content, status, words in [
        (json.dumps(offset | {"snapshot": "INITIAL"}).encode(), 3, "initial snapshot"),
        (json.dumps(offset | {"pos": offset["pos"] + 1}).encode(), 3, "not an event boundary"),
        (json.dumps(offset | {"event": 50}).encode(), 3, "counts 50 events"),
        (json.dumps(offset | {"row": -1}).encode(), 2, "not negative"),
        (b'{"lsn": 5}', 2, "lacks"),
        (json.dumps(offset | {"pos": None}).encode(), 2, "lacks"),
        (b"bin.000001:500:1", 2, "third part"),
        (FORMS["file"](offset), 2, '--topic-prefix: "other" "shop"'),
        (FORMS["file"](offset)[:-20], 2, "cut short"),
        (b"", 2, "no offset"),
    ]:
        (tmp_path / "offsets").write_bytes(content)
        run = binlane.run("state", "import", "state", "offsets", server.url, status=status)
        assert words in run.stderr


def test_an_ambiguous_offset_asks_for_a_choice(fresh_server, release_binlane):
    server = fresh_server()
    server.database("shop").sql("CREATE TABLE t (id INT); INSERT INTO t VALUES (1)")
    server.sql("INSERT INTO shop.t VALUES (2)")
    path = server.rotate()
    server.stop()
    early, late = [event for event in walk(path) if event.starts_transaction][-2:]
    rewrite(path, [Place(late, start=early.start + WRAP)])
    command = ["state", "import", "state", f"{path.name}:{early.start}", path]
    chosen = f"{path.name}:{early.start + WRAP}"
    assert chosen in release_binlane.run(*command, status=3).stderr
    release_binlane.run(*command, "--from", chosen)
    [document] = release_binlane.run("read", path, "--state=state", "--format=estuary").records
    end = [event.end for event in walk(path) if event.is_rows][-1]
    assert (document["id"], document["_meta"]["source"]["cursor"]) == (2, f"{path.name}:{end}:0")
    assert end > WRAP
