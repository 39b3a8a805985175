"""Connectors as people configure them. tests/conformance compares their records with Debezium's."""

import contextlib
import hashlib
import json

import pymysql
import pytest
from harness import on
from harness.connectors import KAFKA, UNWRAP, run_connector, start_connector

CHANGES = """
CREATE TABLE t (id INT PRIMARY KEY, `e mail` VARCHAR(70), secret INT);
CREATE TABLE other (id INT PRIMARY KEY);
INSERT INTO t VALUES (1, 'a@b', 7); INSERT INTO other VALUES (1); DELETE FROM t
"""
UNWRAPPED = {"transforms": "u", "transforms.u.type": UNWRAP}


def test_debezium_1s_names_and_defaults(binlane, db):
    db.sql(CHANGES)
    old = UNWRAPPED | {
        "database.server.name": "my-shop",
        "database.whitelist": db.name,
        "table.blacklist": f"{db.name}.other",
        "column.blacklist": ".*secret",
        "database.history.kafka.topic": "history",
        "sanitize.field.names": True,
        "value.converter.schemas.enable": True,
    }
    run = run_connector(binlane, db, old, "--with-keys")
    assert "drops the deletes" in run.stderr
    [record] = run.records
    assert record["topic"] == f"my-shop.{db.name}.t"
    assert record["value"]["schema"]["name"] == f"my_shop.{db.name}.t.Value"
    assert record["value"]["payload"] == {"id": 1, "e_mail": "a@b"}

    mixed = old | {"topic.prefix": "new", "column.exclude.list": ".*mail"}
    mixed |= {"provide.transaction.metadata": True, "transaction.topic": "new.tx"}
    records = run_connector(binlane, db, mixed, "--with-keys").records
    values = [it["value"]["payload"] for it in records if it["topic"] != "new.tx"]
    assert values == [{"id": 1, "secret": 7}, None]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"drop.tombstones": False}, ["row", "tombstone"]),
        ({"delete.handling.mode": "none"}, ["row", "null"]),
        ({"delete.handling.mode": "Rewrite"}, ["false", "true"]),
        (
            {"delete.handling.mode": "rewrite", "drop.tombstones": "false"},
            ["false", "true", "tombstone"],
        ),
        ({"delete.handling.mode": "rewrite", "delete.tombstone.handling.mode": "drop"}, ["row"]),
    ],
)
def test_the_old_options_of_unwrap(binlane, db, options, expected):
    db.sql(CHANGES)
    properties = UNWRAPPED | {f"transforms.u.{name}": value for name, value in options.items()}
    properties |= {"table.include.list": ".*\\.t", "value.converter.schemas.enable": True}
    values = [it["value"] for it in run_connector(binlane, db, properties, "--with-keys").records]
    rows = [value["payload"] or {"__deleted": "null"} if value else {} for value in values]
    assert [row.get("__deleted", "row") if row else "tombstone" for row in rows] == expected


def test_lines_without_keys_warn_of_the_deletes_that_they_lose(binlane, db):
    db.sql(CHANGES)
    run = run_connector(binlane, db, UNWRAPPED | {"transforms.u.add.field": "op"})
    assert [record["id"] for record in run.records] == [1, 1]
    assert "Add --with-keys" in run.stderr
    assert "ignored, as in Kafka Connect: transforms.u.add.field\n" in run.stderr


def test_all_that_is_unsupported_is_named_in_one_message(binlane, db):
    refused = {
        "transforms.f.type": "io.debezium.transforms.Filter",
        "transforms.r.regex": "(",
        "transforms.c.spec": "id:int128",
        "transforms.c.predicate": "nowhere",
        "transforms.z.converted.timezone": "Mars/Olympus",
        "value.converter": "io.apicurio.registry.utils.converter.AvroConverter",
        "big.type": "com.example.Converter",
        "post.processors": "reselect",
        "column.mask.hash.SHA-9.with.salt.hush": "a.b.c",
        "snapshot.mode": "always",
        "producer.override.partitioner.class": "com.example.Partitioner",
        "debezium.sink.type": "kinesis",
    }
    rest = {
        "transforms": "f,r,c,z",
        "transforms.f.language": "jsr223.groovy",
        "transforms.r.type": f"{KAFKA}RegexRouter",
        "transforms.r.replacement": "x",
        "transforms.c.type": f"{KAFKA}Cast$Value",
        "transforms.z.type": "io.debezium.transforms.TimezoneConverter",
        "converters": "big",
    }
    [message] = run_connector(binlane, db, refused | rest, status=2).stderr.splitlines()
    assert [
        name for name in refused if name.removesuffix(".with.salt.hush") + ":" not in message
    ] == []
    assert "hush" not in message


@pytest.mark.parametrize("flag", ["--format=json", "--to=sqlite://copy.db"])
def test_a_transform_is_never_left_out(binlane, db, flag):
    assert "transforms" in run_connector(binlane, db, UNWRAPPED, flag, status=2).stderr


def test_a_record_that_a_transform_cannot_take_stops_before_its_change(binlane, db):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, n TEXT)")
    db.sql("INSERT INTO t VALUES (1, '1'), (2, 'hush'), (3, '3')")
    cast = {"transforms": "u,c", "transforms.c.type": "Cast$Value", "transforms.c.spec": "n:int8"}
    stopped = run_connector(binlane, db, UNWRAPPED | cast, "--state=s", status=3)
    assert "the transform c (Cast) cannot take the value" in stopped.stderr
    assert "hush" not in stopped.stderr
    binlane.run("state", "skip", "s")
    rest = run_connector(binlane, db, UNWRAPPED | cast, "--state=s")
    assert stopped.records + rest.records == [{"id": 1, "n": 1}, {"id": 3, "n": 3}]


def test_timestamp_router_takes_the_time_of_the_change(binlane, db):
    db.sql("CREATE TABLE t (id INT); INSERT INTO t VALUES (1)")
    properties = {"transforms": "r", "transforms.r.type": f"{KAFKA}TimestampRouter"}
    properties["transforms.r.timestamp.format"] = "yyyy"
    [record] = run_connector(binlane, db, properties, "--with-keys").records
    seconds = record["value"]["source"]["ts_ms"] // 1000
    year = db.value("SELECT YEAR('1970-01-01' + INTERVAL %s SECOND)", [seconds])
    assert record["topic"] == f"shop.{db.name}.t-{year}"


def test_a_hashed_mask_applies_in_every_format_and_in_a_copy(binlane, db, target):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, mail VARCHAR(20)); INSERT INTO t VALUES (1, 'é')")
    mask = "--debezium-option=column.mask.hash.v2.SHA-256.with.salt.hush=.*mail"
    digest = hashlib.sha256("hushé".encode()).hexdigest()[:20]
    assert binlane.changes(db, mask)[0]["after"]["mail"] == digest
    copy = ["stream", db.server.url, "--include", db.glob, "--to", target.url, "--until=end", mask]
    binlane.run(*copy)
    stored = target.path.read_bytes()
    assert digest.encode() in stored
    assert b"hush" not in stored


@on("mysql-8.4+gtid", "mariadb")
def test_gtid_sources(binlane, db, server):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
    source = (
        "77-1" if server.is_mariadb else f"{db.name[-4:].encode().hex()}-0000-0000-0000-{'0' * 12}"
    )
    setting = (
        "gtid_domain_id = 77, server_id = 1" if server.is_mariadb else f"gtid_next = '{source}:1'"
    )
    with db.connect() as session:
        session.sql(f"SET {setting}; INSERT INTO t VALUES (2)")

    def ids(properties):
        return [it["after"]["id"] for it in run_connector(binlane, db, properties).records]

    assert ids({"gtid.source.includes": f"none, {source}"}) == [2]
    assert ids({"gtid.source.excludes": source}) == [1]
    assert ids({"gtid.source.excludes": source, "gtid.source.filter.dml.events": False}) == [1, 2]


def test_snapshot_mode_never_reads_the_whole_log(binlane, fresh_server):
    db = fresh_server().database()
    db.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1); DELETE FROM t")
    config = {"topic.prefix": "shop", "snapshot.mode": "never", "include.schema.changes": False}
    (binlane.folder / "c.json").write_text(json.dumps(config))
    run = binlane.run("stream", db.server.url, "--config=c.json", "--until=end")
    assert [record["payload"]["op"] for record in run.records] == ["c", "d"]
    db.close()


def test_a_select_override_is_read_in_chunks(binlane, db):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, n INT)")
    db.sql("INSERT INTO t VALUES (1, 0), (2, 1), (3, 0), (4, 0)")
    name = "snapshot.select.statement.overrides"
    select = f"SELECT * FROM {db.name}.t WHERE n = 0 ORDER BY id DESC;"
    properties = {name: f"{db.name}.t", f"{name}.{db.name}.t": select}
    flags = [f"--debezium-option={name}={value}" for name, value in properties.items()]
    only = ["stream", db.server.url, "--include", db.glob, "--snapshot=only", "--snapshot-chunk=2"]
    assert [it["after"]["id"] for it in binlane.run(*only, *flags).records] == [1, 3, 4]
    narrow = flags[1].replace("*", "id")
    assert "must give all its columns" in binlane.run(*only, flags[0], narrow, status=3).stderr


class Signals:
    """A stream whose signal table is not captured."""

    def __init__(self, binlane, db):
        self.binlane, self.db, self.count = binlane, db, 0
        db.sql("CREATE TABLE signals (id VARCHAR(42) PRIMARY KEY, type VARCHAR(32), data TEXT)")
        db.sql("CREATE TABLE a (id INT PRIMARY KEY); CREATE TABLE b LIKE a")
        db.sql("INSERT INTO a VALUES (1), (2), (3); INSERT INTO b VALUES (4)")
        self.properties = {
            "signal.data.collection": f"{db.name}.signals",
            "table.exclude.list": ".*\\.signals",
        }
        assert self.read() == []

    def send(self, kind, data):
        self.count += 1
        text = data if isinstance(data, str) else json.dumps(data)
        self.db.sql("INSERT INTO signals VALUES (%s, %s, %s)", [f"s{self.count}", kind, text])

    def request(self, table, condition=None, kind="execute-snapshot"):
        name = f"{self.db.name}.{table}"
        conditions = [{"data-collection": name, "filter": condition}] if condition else []
        self.send(kind, {"data-collections": [name], "additional-conditions": conditions})

    def read(self):
        self.run = run_connector(self.binlane, self.db, self.properties, "--state=s")
        reads = [record for record in self.run.records if record["op"] == "r"]
        assert {record["source"]["snapshot"] for record in reads} <= {"incremental"}
        return [record["after"]["id"] for record in reads]


@on("mysql-8.4", "mariadb")
def test_snapshots_on_signal(binlane, db):
    signals = Signals(binlane, db)
    signals.request("[ab]")
    assert signals.read() == [1, 2, 3, 4]
    assert signals.read() == []
    signals.request("a", "id > 1 -- the later ones")
    assert signals.read() == [2, 3]
    signals.send("execute-snapshot", {"data-collections": [f'"{db.name}"."b"'], "type": "blocking"})
    assert signals.read() == [4]

    db.sql("BEGIN")
    signals.request("[ab]")
    signals.request("a", kind="stop-snapshot")
    db.sql("COMMIT")
    assert signals.read() == [4]


def test_a_signal_that_cannot_be_followed_gets_a_warning(binlane, db):
    signals = Signals(binlane, db)
    signals.request("a", "nonsense = 1")
    signals.request("absent")
    signals.send("execute-snapshot", "{")
    signals.send("pause-snapshot", "")
    assert signals.read() == []
    for n in range(1, 5):
        assert f"the signal s{n} (" in signals.run.stderr


def test_a_signalled_snapshot_goes_on_after_a_stop(binlane, db):
    signals = Signals(binlane, db)
    db.sql("INSERT INTO a VALUES " + ",".join(f"({n})" for n in range(4, 400)))
    signals.read()
    signals.request("a", "id % 2 = 0")
    run = start_connector(binlane, db, signals.properties, "--state=s", "--snapshot-chunk=1")
    run.wait_for_records(1)
    first = [record["after"]["id"] for record in run.stop().records]
    assert first + signals.read() == list(range(2, 400, 2))


# Each is a column's definition. A server may refuse some.
DEFAULTS = """
INT DEFAULT ' 12 ' | INT DEFAULT '1.6' | INT DEFAULT 25e-1 | INT DEFAULT 2.5 | INT DEFAULT 0x10
BIGINT DEFAULT - 5 | BIGINT DEFAULT '9007199254740993.4' | INT DEFAULT TRUE | INT DEFAULT b'101'
DECIMAL(6,2) DEFAULT 1.005 | DECIMAL(6,2) DEFAULT -.001 | DECIMAL(6,2) DEFAULT 15e-3
DECIMAL(6,2) DEFAULT 0x10 | DECIMAL(6,2) DEFAULT '9.999e1' | FLOAT(5,1) DEFAULT 1.26
DOUBLE DEFAULT '1e-3' | BIT(16) DEFAULT 'ab' | BIT(9) DEFAULT 257 | VARCHAR(9) DEFAULT 007
VARCHAR(9) DEFAULT .50 | VARCHAR(9) DEFAULT 1e2 | VARCHAR(9) DEFAULT 0x41 | CHAR(5) DEFAULT 'a  '
VARCHAR(9) DEFAULT _latin1 x'e9' | VARCHAR(9) DEFAULT b'1000001' | BINARY(3) DEFAULT 'a'
VARBINARY(3) DEFAULT 0x100 | ENUM('a','b') DEFAULT 'B ' | ENUM('a','b') DEFAULT 2
SET('a','b','c') DEFAULT 'C,a,a' | SET('a','b') DEFAULT 3 | DATE DEFAULT 200102 | DATE DEFAULT 10102
DATE DEFAULT '70/1/2' | DATE DEFAULT '2020.01.02' | DATE DEFAULT '200102'
DATE DEFAULT '2020-01-02 03:04:05' | DATETIME DEFAULT 991231235958
DATETIME DEFAULT 20200102030405.6
DATETIME DEFAULT '2020-12-31T23:59:59.5' | DATETIME(2) DEFAULT '2020-1-2 3:4:5.678'
TIME DEFAULT 10203 | TIME DEFAULT '12' | TIME DEFAULT '1 02:03' | TIME(1) DEFAULT '-1:59:59.96'
YEAR DEFAULT 5 | YEAR DEFAULT '0' | YEAR DEFAULT '70' | TIMESTAMP NULL DEFAULT '20200102030405'
"""


@on("mysql-8.4", "mariadb")
def test_a_schemas_default_is_the_value_that_the_server_gives(binlane, db):
    columns = [it.strip() for it in DEFAULTS.strip().replace("\n", "|").split("|")]
    db.sql("SET time_zone = '+00:00'")
    for n, column in enumerate(columns):
        with contextlib.suppress(pymysql.OperationalError):
            db.sql(f"CREATE TABLE t{n} (v {column}); INSERT INTO t{n} VALUES (DEFAULT)")
    records = run_connector(binlane, db, {"value.converter.schemas.enable": True}).records
    assert len(records) >= len(columns) - 2
    wrong = {
        columns[int(record["payload"]["source"]["table"][1:])]: (default, value)
        for record in records
        if (default := record["schema"]["fields"][1]["fields"][0].get("default"))
        != (value := record["payload"]["after"]["v"])
    }
    assert wrong == {}
