"""MySQL's binary JSON and its partial updates, judged by the text that SELECT prints."""

import json
import random
import re

from harness import assert_replays, on, walk

PARTIAL_UPDATE_ROWS = 39
KEYS = ["", "a", "b", "ab", "é", "zz", "a.b", 'q"', "\\", "\n", "\x01", "1", "[", "k" * 300]
NUMBERS = [
    sign * (2**bits - less) for bits in (15, 16, 31, 32, 63) for less in (0, 1) for sign in (1, -1)
]
SCALARS = [None, True, False, 0, 2**64 - 1, *NUMBERS, 1.0, -0.0, 1e15, 1e-16, *KEYS, '}], "x": [']


def random_document(rng, depth=3):
    kind = rng.randrange(6) if depth else 5
    if kind < 2:
        return {rng.choice(KEYS): random_document(rng, depth - 1) for _ in range(rng.randrange(5))}
    if kind < 4:
        return [random_document(rng, depth - 1) for _ in range(rng.randrange(5))]
    return rng.choice([*SCALARS, rng.random() * 10.0 ** rng.randint(-20, 20)])


def random_path(rng, node):
    """A path to something in the document, or to a place beside it."""
    path = "$"
    while True:
        if isinstance(node, dict):
            key = rng.choice([*node, *node, rng.choice(KEYS)])
            path, node = f"{path}.{json.dumps(key)}", node.get(key)
        elif isinstance(node, list):
            index = rng.randint(0, len(node))
            from_end = index < len(node) and rng.random() < 0.3
            path += f"[last-{len(node) - 1 - index}]" if from_end else f"[{index}]"
            path += rng.choice(["[last-9]"] + [""] * 30)
            node = node[index] if index < len(node) else None
        else:
            return path + rng.choice(["[0]", "[last]", "[1]"] + [""] * 20)
        if rng.random() < 0.3:
            return path


@on("mysql-8.4", exhaustive=["mysql-8.0", "mysql-9"])
def test_random_documents(binlane, db):
    rng = random.Random(1)
    documents = [random_document(rng) for _ in range(500)]
    documents += [[*SCALARS, "x" * 70000], {"big": "é" * 70000, "rest": documents[:50], "n": 2**31}]
    texts = [*map(json.dumps, documents), "[" * 99 + "]" * 99]
    db.sql("CREATE TABLE t (id SERIAL PRIMARY KEY, j JSON)")
    db.sql("INSERT INTO t (j) VALUES " + ", ".join(["(%s)"] * len(texts)), texts)
    db.sql("""INSERT INTO t (j) VALUES (JSON_ARRAY(REPEAT(x'00', 57), REPEAT(x'ff', 58), x'', 0.00,
                  -12345678901234567890.0123456789, TIME'-838:59:59', TIME'-00:00:00.000001',
                  DATE'2020-02-29', TIMESTAMP'9999-12-31 23:59:59.999999'));
              CREATE TABLE other (ts TIMESTAMP(3), b BIT(9), y YEAR, x BLOB, e ENUM('a'));
              INSERT INTO other VALUES ('2020-01-02 03:04:05.678', 257, 2020, 'x', 'a');
              INSERT INTO t (j) SELECT JSON_ARRAY(ts, b, y, x, e) FROM other""")
    records = binlane.changes(db, "--exclude", "*.other")
    assert_replays(db, records, ["t"])
    nested = binlane.changes(db, "--exclude", "*.other", "--nest-json")
    assert [r["after"]["j"] for r in nested] == [json.loads(r["after"]["j"]) for r in records]


def random_edit(rng, db, name):
    """An expression that edits the column up to three times."""
    expression = name
    for _ in range(rng.randint(1, 3)):
        document = json.loads(db.value(f"SELECT {expression} FROM t"))
        path = db.value("SELECT QUOTE(%s)", ["$.doc" + random_path(rng, document["doc"])[1:]])
        value = db.value("SELECT QUOTE(%s)", [json.dumps(random_document(rng, 2))])
        function = rng.choice(["JSON_SET", "JSON_SET", "JSON_REPLACE", "JSON_REMOVE"])
        if (
            function == "JSON_REMOVE"
            and "[last" not in path
            and path not in ("'$.doc'", "'$.doc[0]'")
        ):
            expression = f"JSON_REMOVE({expression}, {path})"
        elif function != "JSON_REMOVE":
            expression = f"{function}({expression}, {path}, CAST({value} AS JSON))"
    return f"{name} = {expression}"


@on("mysql-8.4", exhaustive=["mysql-8.0", "mysql-9"])
def test_random_partial_updates(binlane, db):
    rng = random.Random(2)
    db.server.rotate()
    db.sql("""CREATE TABLE t (id INT PRIMARY KEY, a JSON, unused JSON, b JSON, step INT);
              INSERT INTO t (id) VALUES (1); SET binlog_row_value_options = PARTIAL_JSON""")
    expected = []
    for step in range(600):
        if step % 6 == 0:
            fresh = [json.dumps({"doc": [random_document(rng)], "pad": "x" * 2000}) for _ in "ab"]
            db.sql("UPDATE t SET step = %s, a = %s, b = %s", [step, *fresh])
        else:
            edits = [random_edit(rng, db, name) for name in rng.choice(["a", "b", "ab"])]
            db.sql(f"UPDATE t SET step = {step}, {', '.join(edits)}")
        expected += db.sql("SELECT a, b FROM t")
    assert sum(event.type == PARTIAL_UPDATE_ROWS for event in walk(db.server.binlogs()[-1])) > 300
    for record, documents in zip(binlane.changes(db)[1:], expected, strict=True):
        assert (record["after"]["a"], record["after"]["b"]) == documents

    # Debezium's text has no spaces, so the edits meet another layout.
    options = ["--format=debezium", "--debezium-option=value.converter.schemas.enable=false"]
    for record, documents in zip(binlane.changes(db, *options)[1:], expected, strict=True):
        for text, document in zip([record["after"][name] for name in "ab"], documents, strict=True):
            assert json.loads(text) == json.loads(document)
            assert " " not in re.sub(r'"(\\.|[^"\\])*"', "", text)


@on("mysql-8.4")
def test_edits_are_delivered_when_the_document_was_not_logged(binlane, db):
    db.sql("""CREATE TABLE t (id INT PRIMARY KEY, unused JSON, j JSON);
              INSERT INTO t VALUES (1, '1', JSON_OBJECT('a', 1, 'b', 2, 'pad', REPEAT('x', 99)));
              SET binlog_row_value_options = PARTIAL_JSON, binlog_row_image = MINIMAL;
              UPDATE t
              SET j = JSON_REMOVE(JSON_SET(j, '$.a', 'x', '$."c d"', JSON_ARRAY()), '$.b')""")
    edits = [
        {"op": "replace", "path": "$.a", "value": "x"},
        {"op": "insert", "path": '$."c d"', "value": []},
        {"op": "remove", "path": "$.b"},
    ]
    assert binlane.changes(db)[1]["after"] == {"j": {"json_diff": edits}}
