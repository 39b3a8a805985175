"""Connectors and Avro on a real broker, and what managed services ask for."""

import base64
import datetime
import json
import time
from decimal import Decimal

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext
from harness import ROOT
from harness.connectors import run_connector
from harness.kafka import SASL_PASSWORD, SASL_USER
from harness.web import Reply

ONE_ROW = "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)"
ALL_TYPES = [ROOT / "tests/conformance/cases" / name for name in ("types.sql", "defaults.sql")]
MILLISECOND = datetime.timedelta(milliseconds=1)


def options(*settings):
    return [f"--kafka-option={it}" for it in settings]


def send(binlane, db, url, *arguments, prefix=None, status=0):
    sink = ["--to", url, "--topic-prefix", prefix or db.name]
    return binlane.run(*db.stream_arguments(), "--until", "end", *sink, *arguments, status=status)


def as_json(value, schema):
    """A value of Confluent's consumer, as JsonConverter has it with numeric decimals."""
    if isinstance(value, dict):
        return {it["field"]: as_json(value[it["field"]], it) for it in schema["fields"]}
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, datetime.datetime):
        return (value - datetime.datetime.fromtimestamp(0, datetime.UTC)) // MILLISECOND
    if isinstance(value, datetime.date):
        return (value - datetime.date(1970, 1, 1)).days
    if isinstance(value, datetime.time):
        return as_json(datetime.datetime.combine(datetime.date(1970, 1, 1), value, datetime.UTC), 0)
    if isinstance(value, float):
        return pytest.approx(
            Decimal(value), rel=Decimal("1e-7" if schema["type"] == "float" else "1e-15")
        )
    return value


@pytest.mark.parametrize("times", ["adaptive_time_microseconds", "connect", "structured"])
def test_confluents_consumer_reads_avro_of_every_type(binlane, db, broker, registry, times):
    for path in ALL_TYPES:
        db.sql(
            path.read_text()
            .replace("CREATE TABLE t ", "CREATE TABLE `t-1` ")
            .replace("O t ", "O `t-1` ")
        )
    db.sql("UPDATE words SET tt = 'é😀' WHERE id = 1; DELETE FROM times WHERE id = 2")
    modes = [f"--debezium-option=time.precision.mode={times}"]
    modes += ["--debezium-option=bigint.unsigned.handling.mode=precise"]
    send(binlane, db, broker.url, "--format=avro", f"--schema-registry={registry.url}", *modes)
    modes += ["--debezium-option=value.converter.decimal.format=numeric", "--with-keys"]
    lines = send(binlane, db, "-", "--format=debezium", *modes).stdout.splitlines()
    expected = [json.loads(line, parse_float=Decimal) for line in lines]
    decode = AvroDeserializer(SchemaRegistryClient({"url": registry.url}))
    for topic in {record["topic"] for record in expected}:
        assert {f"{topic}-key", f"{topic}-value"} <= registry.subjects.keys()
        messages = broker.read(topic)
        records = [record for record in expected if record["topic"] == topic]
        keys = [decode(it.key, SerializationContext(topic, MessageField.KEY)) for it in messages]
        messages = [
            it for _, it in sorted(zip(keys, messages, strict=True), key=lambda it: it[0]["id"])
        ]
        records.sort(key=lambda record: str(record["key"]["payload"]["id"]))
        for message, record in zip(messages, records, strict=True):
            value = decode(message.value, SerializationContext(topic, MessageField.VALUE))
            assert (value is None) == (record["value"] is None)
            for part in record["value"]["schema"]["fields"][:3] if value else ():
                name = part["field"]
                assert as_json(value[name], part) == record["value"]["payload"][name]


def test_topics_are_created_as_the_connector_says(binlane, db, broker):
    db.sql(f"{ONE_ROW}; CREATE TABLE log LIKE t; INSERT INTO log VALUES (1)")
    login = "org.apache.kafka.common.security.plain.PlainLoginModule required"
    properties = {
        "topic.prefix": db.name,
        "topic.creation.default.partitions": 2,
        "topic.creation.default.replication.factor": -1,
        "topic.creation.default.cleanup.policy": "compact",
        "topic.creation.groups": "none, logs",
        "topic.creation.none.include": ".*",
        "topic.creation.none.exclude": ".*\\.t, .*\\.log",
        "topic.creation.logs.include": ".*\\.log",
        "topic.creation.logs.retention.ms": 123456,
        "producer.override.bootstrap.servers": broker.sasl_url.replace("kafka:", "SASL_PLAINTEXT:"),
        "producer.override.security.protocol": "SASL_PLAINTEXT",
        "producer.override.sasl.mechanism": "PLAIN",
        "producer.override.sasl.jaas.config": f"{login} username='{SASL_USER}'\n"
        f'password = "{SASL_PASSWORD}";',
        "producer.override.compression.type": "zstd",
        "producer.override.acks": "1",
    }
    run = run_connector(binlane, db, properties)
    assert "ignored: producer.override.acks\n" in run.stderr
    table, log = (f"{db.name}.{db.name}.{name}" for name in ("t", "log"))
    assert [broker.topics()[topic] for topic in (table, log)] == [2, 2]
    assert [broker.setting(it, "cleanup.policy") for it in (table, log)] == ["compact", "delete"]
    assert broker.setting(log, "retention.ms") == "123456"
    assert len(broker.read(table)) == 1


def test_an_outbox_event_has_its_partition_time_and_headers(binlane, db, broker):
    db.sql(
        "CREATE TABLE t (id INT PRIMARY KEY, aggregatetype TEXT, aggregateid TEXT, payload JSON,"
        " at DATETIME(3), part INT, why TEXT);"
        f"INSERT INTO t VALUES (1, '{db.name}', 'k', '[1]', '2026-01-02 03:04:05.678', 2, NULL)"
    )
    properties = {
        "topic.prefix": db.name,
        "key.converter": "StringConverter",
        "value.converter": "org.apache.kafka.connect.storage.StringConverter",
        "extended.headers.enabled": False,
        "transforms": "o",
        "transforms.o.type": "io.debezium.transforms.outbox.EventRouter",
        "transforms.o.table.field.event.timestamp": "at",
        "transforms.o.table.fields.additional.placement": "part:partition,why:header",
    }
    run_connector(binlane, db, properties, "--to", broker.url)
    headers = {"id": b"1", "why": None}
    assert broker.read(f"outbox.event.{db.name}") == [(2, b"k", b"[1]", headers, 1767323045678)]


def test_a_policy_against_segment_bytes(binlane, db, broker):
    db.sql(ONE_ROW)
    run = send(binlane, db, broker.url, prefix="managed")
    assert "segment.bytes may not be set" in run.stderr
    assert broker.setting("managed-state.default", "cleanup.policy") == "compact"
    assert len(broker.read(f"managed.{db.name}.t")) == 1


def test_tls_to_a_plain_listener(binlane, db, broker):
    wrong = ["--connect-timeout=1s", *options("security.protocol=SSL")]
    run = send(binlane, db, broker.url, *wrong, status=1)
    assert "closes the TLS handshake. Check that security.protocol" in run.stderr


def unsigned_token():
    now = int(time.time())
    parts = {"alg": "none"}, {"sub": "binlane", "iat": now, "exp": now + 3600}
    return (
        ".".join(
            base64.urlsafe_b64encode(json.dumps(it).encode()).decode().rstrip("=") for it in parts
        )
        + "."
    )


@pytest.mark.parametrize("method", ["oidc", "file", "unsigned"])
def test_oauthbearer(binlane, db, broker, receiver, method):
    db.sql(ONE_ROW)
    receiver.script += [Reply(body={"access_token": unsigned_token()})] * 10
    (binlane.folder / "token").write_text(unsigned_token() + "\n")
    settings = {
        "oidc": [
            "sasl.oauthbearer.method=oidc",
            "sasl.oauthbearer.client.id=binlane",
            "sasl.oauthbearer.client.secret=hush",
            "sasl.oauthbearer.scope=read write",
            "sasl.oauthbearer.extensions=logicalCluster=a, identityPoolId=b",
            f"sasl.oauthbearer.token.endpoint.url={receiver.url}/token",
        ],
        "file": ["sasl.oauthbearer.token.endpoint.url=file:token"],
        "unsigned": [
            "enable.sasl.oauthbearer.unsecure.jwt=true",
            "sasl.oauthbearer.config=principal=b",
        ],
    }
    login = options(
        "security.protocol=SASL_PLAINTEXT", "sasl.mechanism=OAUTHBEARER", *settings[method]
    )
    for _ in range(2):
        send(binlane, db, broker.sasl_url, "--connect-timeout=10s", *login)
    assert len(broker.read(f"{db.name}.{db.name}.t")) == 1
    asked = {(request.headers["Authorization"], request.body) for request in receiver.requests}
    expected = "Basic YmlubGFuZTpodXNo", b"grant_type=client_credentials&scope=read%20write"
    assert asked == ({expected} if method == "oidc" else set())


def test_tokens_are_renewed_and_a_refusal_is_shown(binlane, db, broker, receiver):
    login = options(
        "security.protocol=SASL_PLAINTEXT",
        "sasl.mechanism=OAUTHBEARER",
        f"sasl.oauthbearer.token.endpoint.url={receiver.url}",
    )
    assert "token.endpoint.url" in send(binlane, db, broker.sasl_url, *login[:2], status=2).stderr
    receiver.script += [Reply(401, {"error": "invalid_client"})]
    assert "invalid_client" in send(binlane, db, broker.sasl_url, *login, status=3).stderr
    receiver.script += [Reply(body={"access_token": unsigned_token(), "expires_in": 1})] * 100
    sink = ["--to", broker.sasl_url, "--topic-prefix", db.name]
    run = binlane.start(*db.stream_arguments(), *sink, *login)
    run.wait_for(lambda: len(receiver.requests) > 4)
    db.sql(ONE_ROW)
    run.wait_for(lambda: broker.read(f"{db.name}.{db.name}.t"))
    run.stop()
