"""A Kafka broker for the benchmark, and what is in its topics."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from unittest import mock

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic
from harness import wait_until
from harness.kafka import Broker

from . import MissingError

# The tests' broker is set to start quickly. A slow one would hide the producers' differences.
FULL_SPEED = "-XX:TieredStopAtLevel=4 -Xms1g -Xmx1g"
# By default, a deleted topic's files stay for a minute.
DELETE_AT_ONCE = "log.segment.delete.delay.ms=100\nlog.initial.task.delay.ms=100\n"
TIMEOUT = 60


class Topics:
    def __init__(self, broker: Broker) -> None:
        self.broker = broker
        self.address: str = broker.client_settings["bootstrap.servers"]
        self.admin = AdminClient(broker.client_settings)

    def _files_are_gone(self, names: list[str]) -> bool:
        return not any(any(self.broker.folder.glob(f"data/{name}-[0-9]*")) for name in names)

    def _is_served(self, topic: NewTopic) -> bool:
        """A partition gives its offsets only once it takes messages too."""
        with self._consumer() as consumer, contextlib.suppress(KafkaException):
            return all(
                consumer.get_watermark_offsets(TopicPartition(topic.topic, number), TIMEOUT)
                for number in range(topic.num_partitions)
            )
        return False

    def start_afresh(self, topics: list[NewTopic]) -> None:
        """Leaves only these topics, empty. It waits, so that no run pays for the clearing up."""
        old = [name for name in self.broker.topics() if not name.startswith("__")]
        for deletion in self.admin.delete_topics(old).values() if old else ():
            deletion.result(TIMEOUT)
        wait_until(lambda: self._files_are_gone(old), "the old topics to go")
        for creation in self.admin.create_topics(topics).values():
            creation.result(TIMEOUT)
        wait_until(lambda: all(map(self._is_served, topics)), "the new topics")

    def _consumer(self) -> contextlib.closing[Consumer]:
        settings = {
            "group.id": "bench",
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "isolation.level": "read_committed",
            "fetch.wait.max.ms": 10,
            # Once its queue is full, a consumer rests for a second.
            "queued.min.messages": 10**7,
            "queued.max.messages.kbytes": 2**20,
        }
        return contextlib.closing(Consumer(self.broker.client_settings | settings))

    def committed(self, topic: str) -> Iterator[Message]:
        """In order within each partition."""
        unfinished = set(range(self.broker.topics()[topic]))
        with self._consumer() as consumer:
            consumer.assign([TopicPartition(topic, number, 0) for number in unfinished])
            while unfinished:
                message = consumer.poll(TIMEOUT)
                if message is None:
                    raise TimeoutError(f"{topic} has no end")
                if (error := message.error()) is None:
                    yield message
                elif error.code() == KafkaError._PARTITION_EOF:
                    unfinished.discard(message.partition())
                else:
                    raise KafkaException(error)

    def count(self, topic: str) -> int:
        return sum(1 for _ in self.committed(topic))


@contextlib.contextmanager
def on_new_broker() -> Iterator[Topics]:
    for tool in ("mvn", "javac"):
        if not shutil.which(tool):
            raise MissingError(f"{tool} is not installed")
    broker = Broker()
    with contextlib.ExitStack() as stack:
        stack.callback(broker.remove)
        with (broker.folder / "server.properties").open("a") as settings:
            settings.write(DELETE_AT_ONCE)
        # This variable, unlike JAVA_TOOL_OPTIONS, overrides the command line.
        with mock.patch.dict(os.environ, _JAVA_OPTIONS=FULL_SPEED):
            broker.start()
        yield Topics(broker)
