"""How the avro format deals with its registry, which is a mock. The messages come in base64."""

import base64
import contextlib
import json
from pathlib import Path

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext
from harness import free_port, on
from harness.certificates import issue_certificates
from harness.connectors import UNWRAP, run_connector
from harness.web import Registry, Reply

AVRO = "io.confluent.connect.avro.AvroConverter"
STRATEGY = "io.confluent.kafka.serializers.subject."
OUTAGE = [Reply(503), None, Reply(500, {"error_code": 50001, "message": "store"})]


@pytest.fixture(autouse=True)
def rows(db):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2)")


def arguments(db, url):
    return [*db.stream_arguments(), "--format=avro", "--with-keys", "--schema-registry", url]


def run_avro(binlane, db, url, *more, status=0):
    return binlane.run(*arguments(db, url), "--until=end", *more, status=status)


def test_a_schema_is_registered_once_and_again_after_an_alter(binlane, db, registry):
    db.sql("ALTER TABLE t ADD n INT; INSERT INTO t VALUES (3, 3)")
    registry.script += OUTAGE
    run = run_avro(binlane, db, f"http://127.0.0.1:{free_port()}, {registry.url}/")
    assert "answers 503" in run.stderr
    keys = [base64.b64decode(record["key"]) for record in run.records]
    assert keys == [b"\0\0\0\0\1" + bytes([2 * n]) for n in (1, 2, 3)]
    values = [registry.schema_of(base64.b64decode(record["value"])) for record in run.records]
    assert ['"name":"n"' in schema for schema in values] == [False, False, True]
    assert len(registry.requests) == len(OUTAGE) + 3


def test_a_refused_schema_stops_before_its_row(binlane, db, registry):
    run_avro(binlane, db, registry.url, "--state=s")
    db.sql(
        "INSERT INTO t VALUES (3); ALTER TABLE t ADD n INT NOT NULL; INSERT INTO t VALUES (4, 4)"
    )
    reason = {"error_code": 409, "message": "Schema being registered is incompatible"}
    registry.script += [Reply(body={"id": 1}), Reply(body={"id": 2}), Reply(409, reason)]
    stopped = run_avro(binlane, db, registry.url, "--state=s", status=3)
    assert f"binlane.{db.name}.t-value" in stopped.stderr
    assert f"409: {reason['message']}" in stopped.stderr
    later = run_avro(binlane, db, registry.url, "--state=s")
    assert [base64.b64decode(it["key"])[5] // 2 for it in stopped.records + later.records] == [3, 4]


def test_an_outage_ends_by_retry_for_or_by_a_signal(binlane, db, registry):
    absent = f"http://user:hush@127.0.0.1:{free_port()}"
    run = run_avro(binlane, db, absent, "--state=s", "--retry-for=100ms", status=1)
    assert "--retry-for" in run.stderr
    waiting = binlane.start(*arguments(db, absent), "--state=s")
    waiting.wait_for_log("reconnecting")
    assert b"hush" not in Path(f"/proc/{waiting.pid}/cmdline").read_bytes()
    assert "hush" not in run.stderr + waiting.stop().stderr
    assert len(run_avro(binlane, db, registry.url, "--state=s").records) == 2


def test_tls_and_basic_authentication(binlane, db, tmp_path):
    issue_certificates(tmp_path)
    with contextlib.closing(Registry(tmp_path)) as registry:
        url = registry.url.replace("//", "//me:p%40ss@")
        assert "--http-ca" in run_avro(binlane, db, url, status=1).stderr
        run_avro(binlane, db, url, "--http-ca=ca.pem")
        properties = {
            "value.converter": AVRO,
            "value.converter.schema.registry.url": registry.url,
            "value.converter.schema.registry.ssl.truststore.location": "ca.pem",
            "value.converter.schema.registry.ssl.truststore.type": "PEM",
            "value.converter.basic.auth.credentials.source": "USER_INFO",
            "value.converter.basic.auth.user.info": "me:p@ss",
        }
        assert run_connector(binlane, db, properties, "--with-keys").records[0]["key"] == {"id": 1}
        assert {it.headers["Authorization"] for it in registry.requests} == {"Basic bWU6cEBzcw=="}
        assert len(registry.requests) == 3


def test_subject_strategies_and_lookups(binlane, db, registry):
    properties = {
        "transforms": "u",
        "transforms.u.type": UNWRAP,
        "key.converter": AVRO,
        "key.converter.key.subject.name.strategy": f"{STRATEGY}RecordNameStrategy",
        "value.converter": AVRO,
        "value.converter.value.subject.name.strategy": f"{STRATEGY}TopicRecordNameStrategy",
        "value.converter.connect.meta.data": False,
    }
    flags = ["--with-keys", "--schema-registry", registry.url]
    only_looks = properties | {"value.converter.auto.register.schemas": False}
    assert "Schema not found" in run_connector(binlane, db, only_looks, *flags, status=3).stderr
    assert run_connector(binlane, db, properties, *flags).records
    assert run_connector(binlane, db, only_looks, *flags).records
    name = f"shop.{db.name}.t"
    assert list(registry.subjects) == [f"{name}.Key", f"{name}-{name}.Value"]
    assert json.loads(registry.schemas[1]) == {
        "type": "record",
        "name": "Value",
        "namespace": name,
        "fields": [{"name": "id", "type": "int"}],
    }


@on("mysql-9", "mariadb")
def test_confluents_consumer_reads_the_types_of_one_server(binlane, db, server, registry):
    uuid = "123e4567-e89b-12d3-a456-426614174000"
    if server.is_mariadb:
        db.sql("CREATE TABLE u (a UUID, b INET4, c INET6)")
        db.sql(f"INSERT INTO u VALUES ('{uuid}', '10.0.0.1', '::1')")
        expected = {"a": uuid, "b": "10.0.0.1", "c": "::1"}
    else:
        db.sql("CREATE TABLE u (v VECTOR(2)); INSERT INTO u VALUES (TO_VECTOR('[1.5, -2]'))")
        expected = {"v": [1.5, -2]}
    record = run_avro(binlane, db, registry.url).records[-1]
    decode = AvroDeserializer(SchemaRegistryClient({"url": registry.url}))
    context = SerializationContext(record["topic"], MessageField.VALUE)
    assert decode(base64.b64decode(record["value"]), context)["after"] == expected


def test_what_avro_cannot_hold_is_named(binlane, db, registry):
    db.sql("CREATE TABLE u (id INT PRIMARY KEY, `a b` INT NOT NULL); INSERT INTO u VALUES (1, 1)")
    plain = "--debezium-option=field.name.adjustment.mode=none"
    assert 'allow the name "a b"' in run_avro(binlane, db, registry.url, plain, status=3).stderr
    db.sql("SET binlog_row_image = MINIMAL; DELETE FROM u")
    assert '"a_b" has no value' in run_avro(binlane, db, registry.url, status=3).stderr


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--format=avro", "--with-keys"], "--schema-registry"),
        (["--format=avro", "--schema-registry=http://127.0.0.1:1"], "Avro is for --to kafka://"),
        (["--format=avro", "--with-keys", "--schema-registry=registry:8081"], "http://HOST:PORT"),
        (["--schema-registry=http://127.0.0.1:1"], "needs --format avro"),
    ],
)
def test_wrong_options(binlane, db, flags, words):
    assert words in binlane.run(*db.stream_arguments(), *flags, status=2).stderr
