"""The commands that are compared. All use loopback TCP without TLS, and one account."""

import functools
import json
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path

from harness import Server
from harness.web import Registry

from . import BUILD, toolchains
from .measure import Reader, count_lines, printed_count
from .workloads import Workload

RAW = "mysqlbinlog --raw"
VERBOSE = "mysqlbinlog -v"
STREAM = "binlane stream"
DISCARDED = "binlane stream, output discarded"
LOOKED_UP = "binlane stream, no --schema"
FILE_SINK = "binlane stream --to FILE --state"
READ = "binlane read"
STATS = "binlane stats"
ENVELOPES = "binlane stream --format debezium"
UNWRAPPED = "binlane stream --format debezium, unwrapped and routed"
KEYED = "binlane stream --format debezium --with-keys"
AVRO = "binlane stream --format avro --with-keys"
GO = "go-mysql"
JAVA = "mysql-binlog-connector-java"
RUST = "mysql_common"
DEBEZIUM = "Debezium"
DEBEZIUM_START = "Debezium, up to its first record"
JAVA_START = "mysql-binlog-connector-java, empty log"
LIBRARIES = (GO, JAVA, RUST)
NO_SCHEMAS = ["key.converter.schemas.enable=false", "value.converter.schemas.enable=false"]
CHAIN = [
    "transforms=unwrap,route",
    "transforms.unwrap.type=io.debezium.transforms.ExtractNewRecordState",
    "transforms.unwrap.delete.tombstone.handling.mode=rewrite",
    "transforms.unwrap.add.fields=op,table,source.ts_ms",
    "transforms.route.type=org.apache.kafka.connect.transforms.RegexRouter",
    "transforms.route.regex=([^.]+)[.]([^.]+)[.]([^.]+)",
    "transforms.route.replacement=$3",
]


def properties(settings: list[str]) -> list[str]:
    return [f"--debezium-option={setting}" for setting in settings]


def write_properties(path: Path, settings: Mapping[str, object]) -> Path:
    path.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
    return path


def with_threads(name: str, threads: int) -> str:
    return f"{name}, {threads} thread{'' if threads == 1 else 's'}"


def start_up(name: str) -> str:
    return f"{name}, start-up"


@functools.cache
def _registry() -> str:
    """A mock, which gets two requests in a run."""
    return str(Registry().url)


def url(port: int) -> str:
    return f"mysql://bench:bench@127.0.0.1:{port}?ssl-mode=disabled"


def client(server: Server, tool: str) -> list[object]:
    """One of the server's own programs, logged in."""
    account = ["--user=bench", "--password=bench", "--ssl-mode=DISABLED"]
    return [server.tool(tool), "--no-defaults", "-h127.0.0.1", f"-P{server.port}", *account]


def count_matches(pattern: str, output: Path) -> int:
    return int(subprocess.check_output(["grep", "-acE", pattern, output], env={"LC_ALL": "C"}))


class Readers:
    """Each reader of one workload's binlog file."""

    def __init__(self, program: Path, server: Server, workload: Workload) -> None:
        self.program = program
        self.server = server
        self.workload = workload
        self.file = workload.path.name
        self.definitions = ["--schema", workload.schema]
        self.range = ["--from", f"{self.file}:4", "--until", f"{workload.next_file}:4"]
        self.offset = json.dumps({"file": self.file, "pos": 4})  # as Debezium stores it

    def __getitem__(self, name: str) -> Reader:
        """Raises MissingError for a peer that cannot be built."""
        makers: dict[str, Callable[[], Reader]] = {
            RAW: self._raw,
            VERBOSE: self._verbose,
            STREAM: lambda: self._counted(name, self.stream(), count_lines),
            DISCARDED: lambda: Reader(name, self.stream()),
            LOOKED_UP: self._looked_up,
            FILE_SINK: self._file_sink,
            READ: lambda: self._counted(name, self.read(), count_lines),
            STATS: self._stats,
            ENVELOPES: lambda: self._envelopes(name),
            UNWRAPPED: lambda: self._envelopes(name, *properties(CHAIN)),
            KEYED: lambda: self._keyed(name, "--format", "debezium", *properties(NO_SCHEMAS)),
            AVRO: lambda: self._keyed(name, "--format", "avro", "--schema-registry", _registry()),
            GO: lambda: self.library(name, toolchains.go()),
            JAVA: lambda: self.library(name, [*toolchains.java(), "ClientPeer"]),
            RUST: lambda: self.library(name, toolchains.rust()),
            DEBEZIUM: lambda: self._debezium(name, self.workload.changes),
            DEBEZIUM_START: lambda: self._debezium(name, 1),
            JAVA_START: self._java_start,
        }
        return makers[name]()

    def read(self, *options: object) -> list[object]:
        return [self.program, "read", self.workload.path, *self.definitions, *options]

    def read_and_start_up(self, *options: object) -> tuple[Reader, Reader]:
        """The second stops before the first change, and so shows what the definitions cost."""
        name, no_rows = self.workload.name, self.read(*options, "--until", f"{self.file}:4")
        whole = self._counted(name, self.read(*options), count_lines)
        return whole, Reader(start_up(name), no_rows, 0, count_lines)

    def library(self, name: str, command: list[object]) -> Reader:
        return self._counted(name, [*command, self.server.port, self.file], printed_count)

    def _counted(self, name: str, command: list[object], check: Callable[[Path], int]) -> Reader:
        return Reader(name, command, self.workload.changes, check)

    def _bare_stream(self) -> list[object]:
        tables = ["--include", f"{self.workload.name}.*"]
        return [self.program, "stream", url(self.server.port), *self.range, *tables]

    def stream(self, *options: str) -> list[object]:
        return [*self._bare_stream(), *self.definitions, *options]

    def _stats(self) -> Reader:
        command = [self.program, "stats", self.workload.path, "--json"]
        return self._counted(STATS, command, lambda out: json.loads(out.read_text())["changes"])

    def _looked_up(self) -> Reader:
        return self._counted(LOOKED_UP, self._bare_stream(), count_lines)

    def _file_sink(self) -> Reader:
        command = self.stream("--to", "records", "--state", "state")
        return self._counted(FILE_SINK, command, lambda out: count_lines(out.with_name("records")))

    def _envelopes(self, name: str, *options: str) -> Reader:
        command = self.stream("--format", "debezium", *properties(NO_SCHEMAS), *options)
        return self._counted(name, command, count_lines)

    def _keyed(self, name: str, *options: str) -> Reader:
        """Without tombstones, there is a line for each change."""
        command = self.stream("--with-keys", *properties(["tombstones.on.delete=false"]), *options)
        return self._counted(name, command, count_lines)

    def _raw(self) -> Reader:
        command = [*client(self.server, "mysqlbinlog"), "-R", "--raw", self.file]
        size = self.workload.path.stat().st_size
        return Reader(RAW, command, size, lambda out: out.with_name(self.file).stat().st_size)

    def _verbose(self) -> Reader:
        command = [self.server.tool("mysqlbinlog"), "--no-defaults", "-v", self.workload.path]
        check = functools.partial(count_matches, "^### (INSERT INTO|UPDATE|DELETE FROM) ")
        return self._counted(VERBOSE, command, check)

    def _java_start(self) -> Reader:
        self.server.rotate()
        command = [*toolchains.java(), "ClientPeer", self.server.port, self.server.rotate().name]
        return Reader(JAVA_START, command, 0, printed_count)

    def _debezium(self, name: str, records: int) -> Reader:
        engine = {"offset.storage.file.filename": "offsets", "converter.schemas.enable": "false"}
        path = write_properties(BUILD / "debezium.properties", self.connector() | engine)
        command = [*toolchains.java(), "DebeziumPeer", path, self.offset, records]
        return Reader(name, command, records, count_lines)

    def connector(self) -> dict[str, object]:
        """Debezium's properties."""
        return {
            "name": "bench",
            "connector.class": "io.debezium.connector.mysql.MySqlConnector",
            "database.hostname": "127.0.0.1",
            "database.port": self.server.port,
            "database.user": "bench",
            "database.password": "bench",
            "database.ssl.mode": "disabled",
            "database.server.id": 7005,
            "database.include.list": self.workload.name,
            "topic.prefix": "binlane",
            # Takes the definitions from the server, and streams from the stored offset.
            "snapshot.mode": "recovery",
            "schema.history.internal": "io.debezium.storage.file.history.FileSchemaHistory",
            "schema.history.internal.file.filename": "history",
            "schema.history.internal.store.only.captured.databases.ddl": "true",
            "include.schema.changes": "false",
            "tombstones.on.delete": "false",
            "poll.interval.ms": 10,
        }
