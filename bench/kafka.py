"""Bulk into one Kafka broker on loopback: binlane, a bare producer, and Debezium.

The bare producer sends what binlane sent in an untimed first run, with the settings that binlane's
own producer reported there, but without transactions. Debezium runs in Kafka Connect's standalone
mode with Connect's default producer, until the broker has acknowledged its last record.
"""

import re
import struct
import subprocess
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from confluent_kafka import Message
from confluent_kafka.cimpl import NewTopic
from harness import free_port

from . import readers as r
from . import toolchains
from .measure import Command, Figures, Reader, Stopwatch
from .topics import Topics

INTO_KAFKA = "binlane stream --to kafka://"
BARE_PRODUCER = "a bare librdkafka producer"
ENVELOPES = "binlane stream --format debezium --to kafka://"
CONNECT = "Debezium in Kafka Connect"
CONNECT_START = "Debezium in Kafka Connect, up to its first record"

PARTITIONS = 3
STATE_TOPIC = "binlane-state.default"
CONVERTER = "org.apache.kafka.connect.json.JsonConverter"
ENVELOPE_OPTIONS = r.properties([*r.NO_SCHEMAS, "tombstones.on.delete=false"])


def _field(data: str | bytes | None) -> bytes:
    if data is None:
        return struct.pack("i", -1)
    encoded = data.encode() if isinstance(data, str) else data
    return struct.pack("i", len(encoded)) + encoded


def _save(messages: Iterable[Message], path: Path) -> None:
    """In the layout that peers/c/producer.c describes."""
    with path.open("wb") as file:
        for message in messages:
            headers = dict(message.headers() or ())
            file.write(_field(message.key()) + _field(message.value()))
            file.write(struct.pack("i", len(headers)))
            file.writelines(_field(name) + _field(value) for name, value in headers.items())


def _producer_settings(debug_log: str) -> list[str]:
    """What librdkafka lists for the transactional client, less callbacks and the transactions."""
    for client in debug_log.split("Client configuration:"):
        listed = dict(re.findall(r"librdkafka CONF: \S+ +(\S+) = (?!0x)(.*)", client))
        if listed.pop("transactional.id", None):
            return [f"{name}={value}" for name, value in listed.items() if name != "debug"]
    raise RuntimeError(f"binlane did not log its producer's settings:\n{debug_log[-3000:]}")


class IntoKafka:
    """`folder` holds the peers' inputs."""

    def __init__(self, readers: r.Readers, topics: Topics, folder: Path) -> None:
        self.readers = readers
        self.topics = topics
        self.folder = folder
        self.topic = f"binlane.{readers.workload.name}.orders"

    def _empty_topics(self) -> None:
        state = NewTopic(STATE_TOPIC, 1, config={"cleanup.policy": "compact"})
        self.topics.start_afresh([NewTopic(self.topic, PARTITIONS), state])

    def _reader(self, name: str, command: Command) -> Reader:
        changes = self.readers.workload.changes
        return Reader(name, command, changes, self._count, prepare=self._empty_topics)

    def _count(self, _: Path) -> int:
        return self.topics.count(self.topic)

    def _stream(self, *options: str) -> list[object]:
        return self.readers.stream("--to", self.topics.broker.url, *options)

    def _bare_producer(self) -> Reader:
        """The run that is recorded also warms the broker up."""
        program, messages = toolchains.kafka_producer(), self.folder / "messages"
        self._empty_topics()
        command = self._stream("--log-level=debug", "--kafka-option=debug=conf")
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"{INTO_KAFKA} failed:\n{done.stderr[-3000:]}")
        _save(self.topics.committed(self.topic), messages)
        settings = _producer_settings(done.stderr)
        return self._reader(BARE_PRODUCER, [*program, messages, self.topic, *settings])

    def _connect(self, records: int) -> list[object]:
        worker = {
            "bootstrap.servers": self.topics.address,
            "listeners": f"http://127.0.0.1:{free_port()}",
            "plugin.discovery": "service_load",
            "offset.storage.file.filename": "offsets",
            "key.converter": CONVERTER,
            "key.converter.schemas.enable": "false",
            "value.converter": CONVERTER,
            "value.converter.schemas.enable": "false",
            "producer.interceptor.classes": "ConnectPeer",
        }
        files = [
            r.write_properties(self.folder / f"worker-{records}.properties", worker),
            r.write_properties(self.folder / "connector.properties", self.readers.connector()),
        ]
        return [*toolchains.java(), "ConnectPeer", *files, self.readers.offset, records]

    def _connect_start(self) -> Reader:
        """The first record shares its batch with others, so any number will do but none."""
        reader = self._reader(CONNECT_START, self._connect(1))
        return replace(reader, expected=1, check=lambda output: min(self._count(output), 1))

    def measure(self, stopwatch: Stopwatch) -> dict[str, Figures]:
        return stopwatch.compare(
            [
                self._reader(INTO_KAFKA, self._stream()),
                self._bare_producer(),
                self._reader(ENVELOPES, self._stream("--format=debezium", *ENVELOPE_OPTIONS)),
                self._reader(CONNECT, self._connect(self.readers.workload.changes)),
                self._connect_start(),
            ]
        )
