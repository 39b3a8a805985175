"""A real Kafka broker on loopback, from Maven Central, and a consumer of what is committed."""

import contextlib
import shutil
import signal
import subprocess
from pathlib import Path
from typing import NamedTuple

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, ConfigResource, NewTopic

from .certificates import issue_certificates
from .support import cached, free_port, missing, scratch_folder, wait_until

VERSION = "4.1.0"
POM = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>binlane</groupId><artifactId>broker</artifactId><version>1</version>
  <dependencies><dependency>
    <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId>
    <version>{VERSION}</version>
  </dependency></dependencies>
</project>"""
SASL_USER, SASL_PASSWORD = "binlane", "kafka-hush"
SETTINGS = """
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:{controller}
controller.listener.names=CONTROLLER
listeners={listeners},CONTROLLER://127.0.0.1:{controller}
advertised.listeners={listeners}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL:SASL_PLAINTEXT,TLS:SSL,CONTROLLER:PLAINTEXT
ssl.keystore.type=PEM
ssl.keystore.location={folder}/keystore.pem
sasl.enabled.mechanisms=PLAIN,OAUTHBEARER
listener.name.sasl.oauthbearer.sasl.jaas.config=\
org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required;
create.topic.policy.class.name=TopicPolicy
listener.name.sasl.plain.sasl.jaas.config=\
org.apache.kafka.common.security.plain.PlainLoginModule required user_{user}="{password}";
log.dirs={folder}/data
log.index.size.max.bytes=65536
log.cleaner.dedupe.buffer.size=4194304
num.partitions=3
auto.create.topics.enable=false
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
"""


def _jars():
    def fetch(folder):
        if not shutil.which("mvn"):
            missing("Maven, which fetches the Kafka broker,")
        (folder / "pom.xml").write_text(POM)
        command = ["mvn", "-q", "-B", "dependency:copy-dependencies", "-DoutputDirectory=lib"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            missing(f"Kafka {VERSION} (Maven said: {done.stdout[-500:]})")

    if not shutil.which("javac"):
        missing("A JDK, which runs the Kafka broker,")
    return cached(f"kafka-{VERSION}", fetch) / "lib" / "*"


class Message(NamedTuple):
    partition: int
    key: bytes | None
    value: bytes | None
    headers: dict
    time_ms: int


class Broker:
    """One KRaft node. New topics have three partitions.

    `sasl_url` takes SASL PLAIN, and unsigned OAuth tokens.
    `tls_url` has a certificate from ca.pem in `folder`.
    """

    def __init__(self):
        self._java = ["java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
        self.folder = scratch_folder()
        self._java += ["-cp", f"{_jars()}:{self.folder}"]
        policy = Path(__file__).with_name("TopicPolicy.java")
        subprocess.run(
            ["javac", "-proc:none", "-cp", _jars(), "-d", self.folder, policy], check=True
        )
        addresses = {name: f"127.0.0.1:{free_port()}" for name in ("PLAINTEXT", "SASL", "TLS")}
        self.url, self.sasl_url, self.tls_url = (f"kafka://{it}" for it in addresses.values())
        self.client_settings = {"bootstrap.servers": addresses["PLAINTEXT"], "log_level": 0}
        issue_certificates(self.folder)
        keystore = [(self.folder / name).read_text() for name in ("server.key", "server.pem")]
        (self.folder / "keystore.pem").write_text("".join(keystore))
        self.process = None
        self._settings = self.folder / "server.properties"
        self._settings.write_text(
            SETTINGS.format(
                folder=self.folder,
                listeners=",".join(f"{name}://{it}" for name, it in addresses.items()),
                controller=free_port(),
                user=SASL_USER,
                password=SASL_PASSWORD,
            )
        )
        prepare = ["kafka.tools.StorageTool", "format", "-t", "YmlubGFuZS10ZXN0cy0wMQ"]
        subprocess.run(
            [*self._java, *prepare, "-c", self._settings], capture_output=True, check=True
        )

    def _is_ready(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()[-3000:]
        with contextlib.suppress(KafkaException):
            return AdminClient(self.client_settings).list_topics(timeout=0.5).brokers

    def start(self):
        with (self.folder / "log").open("ab") as log:
            command = [*self._java, "kafka.Kafka", self._settings]
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        wait_until(self._is_ready, "Kafka to start", timeout=120)
        return self

    def restart(self):
        self.process.terminate()
        self.process.wait(60)
        self.start()

    @contextlib.contextmanager
    def frozen(self):
        """Inside the block the broker keeps its connections and answers nothing."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def remove(self):
        if self.process:
            self.process.kill()
            self.process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def topics(self):
        """The number of partitions by topic."""
        admin = AdminClient(self.client_settings)
        return {
            name: len(it.partitions) for name, it in admin.list_topics(timeout=30).topics.items()
        }

    def setting(self, topic, name):
        admin = AdminClient(self.client_settings)
        [answer] = admin.describe_configs([ConfigResource("topic", topic)]).values()
        return answer.result(30)[name].value

    def create(self, topic, settings):
        admin = AdminClient(self.client_settings)
        admin.create_topics([NewTopic(topic, 1, config=settings)])[topic].result(30)
        wait_until(lambda: topic in self.topics(), topic)

    def put(self, topic, key, value):
        producer = Producer(self.client_settings)
        producer.produce(topic, key=key, value=value, partition=0)
        assert producer.flush(30) == 0

    def read(self, topic, isolation="read_committed"):
        """All messages so far, in order within each partition. None of a missing topic."""
        unfinished = set(range(self.topics().get(topic, 0)))
        settings = {"group.id": "tests", "enable.auto.commit": False, "enable.partition.eof": True}
        settings |= {"isolation.level": isolation, "fetch.wait.max.ms": 10}
        messages = []
        with contextlib.closing(Consumer(self.client_settings | settings)) as consumer:
            consumer.assign([TopicPartition(topic, number, 0) for number in unfinished])
            while unfinished:
                got = consumer.poll(60)
                assert got is not None, f"{topic} has no end"
                if got.error():
                    assert got.error().code() == KafkaError._PARTITION_EOF, got.error()
                    unfinished.discard(got.partition())
                else:
                    parts = got.key(), got.value(), dict(got.headers() or ()), got.timestamp()[1]
                    messages.append(Message(got.partition(), *parts))
        return messages
