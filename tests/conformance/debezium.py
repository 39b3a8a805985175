"""Real Debezium, from Maven Central, behind driver/Driver.java."""

import json
import os
import re
import shutil
import subprocess
import threading
from concurrent.futures import Future
from itertools import count
from pathlib import Path

from harness import missing
from harness.debezium_jars import debezium_jars

DRIVER = Path(__file__).with_name("driver")
LEAST_JAVA = 17
JVM_OPTIONS = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx4g", "-Duser.timezone=UTC"]
_server_ids = count(5000)


def _run(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def _jdk():
    """The bin folder of a JDK that is new enough."""
    compilers = [
        *([Path(os.environ["JAVA_HOME"], "bin/javac")] if "JAVA_HOME" in os.environ else []),
        *([Path(found).resolve()] if (found := shutil.which("javac")) else []),
        *sorted(Path("/usr/lib/jvm").glob("*/bin/javac")),
    ]
    for compiler in filter(Path.exists, compilers):
        if int(re.search(r"javac (\d+)", _run(compiler, "-version"))[1]) >= LEAST_JAVA:
            return compiler.parent
    return missing(f"a JDK of version {LEAST_JAVA} or later")


def _run_maven(*command):
    if not shutil.which("mvn"):
        missing("Maven, which fetches Debezium,")
    _run(*command)


def connector(server, **properties):
    """A connector's configuration, which binlane takes too. In a keyword, _ stands for a dot."""
    name = "mariadb.MariaDb" if server.is_mariadb else "mysql.MySql"
    return {
        "name": "shop",
        "connector.class": f"io.debezium.connector.{name}Connector",
        "database.hostname": "127.0.0.1",
        "database.port": str(server.port),
        "database.user": "cdc",
        "database.password": "secret",
        # The quick compiler of the JVM makes TLS very slow.
        "database.ssl.mode": "disable" if server.is_mariadb else "disabled",
        "database.allowPublicKeyRetrieval": True,
        "topic.prefix": "shop",
        "schema.history.internal": "io.debezium.storage.file.history.FileSchemaHistory",
        **{key.replace("_", "."): value for key, value in properties.items()},
    }


def replay(records, configs):
    """What the real transforms and converters of each config make of the records."""
    command = [_jdk() / "java", *JVM_OPTIONS, "-Dorg.slf4j.simpleLogger.defaultLogLevel=off"]
    command += ["-cp", debezium_jars(_run_maven) / "*", DRIVER / "Replay.java"]
    request = json.dumps({"records": records, "configs": configs}).encode()
    done = subprocess.run(command, input=request, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


class Job:
    """One run of a connector. `folder` keeps its offsets and its schema history."""

    def __init__(self, folder):
        self.offsets = folder / "offsets.dat"
        self.history = folder / "history.jsonl"
        self.output = folder / "records.jsonl"
        self.done = Future()

    @property
    def error(self):
        """Waits for the end. None if the job reached its record."""
        return self.done.result(300)

    def records(self):
        assert self.error is None, self.error
        return self.records_so_far()

    def records_so_far(self):
        with self.output.open(encoding="utf-8") as lines:
            return [json.loads(line) for line in lines]


class Debezium:
    """One JVM, in which any number of connectors run."""

    def __init__(self, folder):
        jdk = _jdk()
        jars = debezium_jars(_run_maven)
        self.folder = folder
        self._jobs = {}
        with (folder / "debezium.log").open("wb") as log:
            self._process = subprocess.Popen(
                [jdk / "java", *JVM_OPTIONS, "-cp", jars / "*", DRIVER / "Driver.java"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        for line in self._process.stdout:
            reply = json.loads(line)
            self._jobs[reply["output"]].done.set_result(reply["error"])
        for job in self._jobs.values():
            if not job.done.done():
                job.done.set_result(f"the JVM ended; see {self.folder}/debezium.log")

    def start(self, config, until, after=None):
        """Run up to the first record that holds `until`, going on from where `after` stopped."""
        number = next(_server_ids)
        folder = self.folder / str(number)
        folder.mkdir()
        job = self._jobs[str(folder / "records.jsonl")] = Job(folder)
        if after:
            assert after.error is None, after.error
            shutil.copy(after.offsets, job.offsets)
            shutil.copy(after.history, job.history)
        engine = {
            "database.server.id": number,
            "offset.storage.file.filename": str(job.offsets),
            "offset.flush.interval.ms": 0,
            "schema.history.internal.file.filename": str(job.history),
            "poll.interval.ms": 20,
            "errors.max.retries": 0,
            "record.processing.threads": 1,
            "custom.metric.tags": f"job={number}",
        }
        request = {"config": config | engine, "output": str(job.output), "until": until}
        print(json.dumps(request), file=self._process.stdin, flush=True)
        return job

    def prime(self, server):
        """A job that has stopped at the log's end, with the definitions in its history."""
        config = connector(
            server, snapshot_mode="no_data", include_schema_changes=False, heartbeat_interval_ms=100
        )
        job = self.start(config, "common.Heartbeat")
        assert job.error is None, job.error
        return job

    def close(self):
        self._process.kill()
        self._process.wait()
