"""The parts of the benchmark. Each gives figures by name."""

import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from harness.released import optimised_released_program

from . import MissingError, counts, latency, say, toolchains
from . import readers as r
from .copies import Copies
from .measure import Figures, Reader, Stopwatch, count_lines
from .workloads import Data

DUMP = "mysqldump"
SNAPSHOT = "binlane stream --snapshot only"
REPLICATION = "python-mysql-replication"
BINDING = "binlane for Python"
FLASHBACK = "mariadb-binlog --flashback"
UNDO = "binlane undo"
RELEASED = "the last release"
AGAINST_RELEASE = (r.READ, r.STREAM, r.ENVELOPES)
EVERY_READER = (
    *(r.RAW, r.STREAM, r.FILE_SINK, r.DISCARDED, r.LOOKED_UP, *r.LIBRARIES),
    *(r.READ, r.STATS, r.VERBOSE, r.ENVELOPES, r.DEBEZIUM),
)


def _count_dumped(output: Path) -> int:
    """Rows are joined by commas within each statement, and these hold no brackets."""
    with output.open("rb") as lines:
        return sum(line.count(b"),(") + 1 for line in lines if line.startswith(b"INSERT INTO"))


def _has_all_events(binlog: Path) -> Callable[[Path], int]:
    """The flashback prints the events in base64, and so cannot be shorter than they are."""
    return lambda output: output.stat().st_size > binlog.stat().st_size


@dataclass
class Bench:
    program: Path
    data: Data
    stopwatch: Stopwatch
    skipped: list[str] = field(default_factory=list)

    def readers(self, workload: str) -> r.Readers:
        return r.Readers(self.program, self.data.server, self.data[workload])

    def skip(self, name: str, why: MissingError) -> None:
        say(f"skipping {name}: {why}")
        self.skipped.append(f"{name}: {why}")

    def race(self, workload: str, names: tuple[str, ...]) -> dict[str, Figures]:
        readers, present = self.readers(workload), []
        for name in names:
            try:
                present.append(readers[name])
            except MissingError as why:
                self.skip(name, why)
        subprocess.run(["cat", readers.workload.path], stdout=subprocess.DEVNULL, check=True)
        return self.stopwatch.compare(present)

    def tables(self) -> dict[str, Figures]:
        """A run that stops before the first change shows what loading the definitions costs."""
        readers = []
        for name in ("few_tables", "many_tables"):
            each = self.readers(name)
            readers.append(Reader(name, each.read(), each.workload.changes, count_lines))
            no_rows = [*each.read(), "--until", f"{each.file}:4"]
            readers.append(Reader(f"{name}, start-up", no_rows, 0, count_lines))
        return self.stopwatch.compare(readers)

    def release(
        self, workload: str, names: tuple[str, ...] = AGAINST_RELEASE
    ) -> dict[str, Figures]:
        """The program and the last release take turns on the same work."""
        ours = self.readers(workload)
        theirs = r.Readers(optimised_released_program(), self.data.server, self.data[workload])
        readers = []
        for name in names:
            readers += [ours[name], replace(theirs[name], name=f"{name}, {RELEASED}")]
        return self.stopwatch.compare(readers)

    def snapshot(self) -> dict[str, Figures]:
        server, rows = self.data.server, self.data["at_rest"].changes
        server.sql("SELECT COUNT(note) FROM at_rest.orders")  # fills the buffer pool
        dump = [*r.client(server, "mysqldump"), "--single-transaction", "at_rest"]
        options = ["--snapshot", "only", "--include", "at_rest.*"]
        snapshot = [self.program, "stream", r.url(server.port), *options]
        # Both wait for the server's one thread, so a slow minute decides a single run.
        stopwatch = replace(self.stopwatch, patience=3 * self.stopwatch.patience)
        return stopwatch.compare(
            [Reader(DUMP, dump, rows, _count_dumped), Reader(SNAPSHOT, snapshot, rows, count_lines)]
        )

    def python(self) -> dict[str, Figures]:
        readers, folder = self.readers("bulk"), toolchains.PEERS / "python"
        theirs = [*toolchains.python(), folder / "with_replication.py"]
        ours = [*toolchains.python(), folder / "with_binlane.py"]
        binding = readers.library(BINDING, ours)
        binding.command = [*binding.command, readers.workload.next_file, readers.workload.schema]
        return self.stopwatch.compare([readers.library(REPLICATION, theirs), binding])

    def undo(self) -> dict[str, Figures]:
        """Only MariaDB has a flashback, so this workload is on a server of its own."""
        with Data(self.data.folder / "mariadb", self.data.scale, "mariadb") as data:
            workload = data["deleted"]
            flashback = [data.server.tool("mysqlbinlog"), "--no-defaults", "--flashback"]
        undo = [self.program, "undo", workload.path, "--schema", workload.schema]
        return self.stopwatch.compare(
            [
                Reader(FLASHBACK, [*flashback, workload.path], 1, _has_all_events(workload.path)),
                Reader(UNDO, undo, workload.changes, partial(r.count_matches, "^[(]")),
            ]
        )

    @property
    def copies(self) -> Copies:
        return Copies(self.program, self.data.scale, self.stopwatch)

    def allocations(self) -> dict[str, float]:
        names = ("tenth", "bulk", "one_row")
        return {name: counts.allocations(self.readers(name)[r.STREAM].command) for name in names}


PARTS: dict[str, Callable[[Bench], Mapping[str, object]]] = {
    "bulk": partial(Bench.race, workload="bulk", names=EVERY_READER),
    "one_row": partial(Bench.race, workload="one_row", names=EVERY_READER),
    "wide": partial(Bench.race, workload="wide", names=EVERY_READER),
    "huge": partial(
        Bench.race, workload="huge", names=(r.RAW, r.STREAM, r.DISCARDED, *r.LIBRARIES)
    ),
    "tenth": partial(
        Bench.race, workload="tenth", names=(r.STREAM, r.JAVA_START, r.DEBEZIUM_START)
    ),
    "formats": partial(
        Bench.race, workload="bulk", names=(r.ENVELOPES, r.UNWRAPPED, r.KEYED, r.AVRO)
    ),
    "release_bulk": partial(Bench.release, workload="bulk"),
    "release_one_row": partial(Bench.release, workload="one_row"),
    "release_huge": partial(Bench.release, workload="huge", names=(r.READ, r.STREAM)),
    "tables": Bench.tables,
    "snapshot": Bench.snapshot,
    "python": Bench.python,
    "undo": Bench.undo,
    "latency": lambda bench: latency.measure(
        bench.program, bench.data.server, max(10 * bench.data.scale, 1)
    ),
    "bulk_into_mysql": lambda bench: bench.copies.into_mysql("bulk", 1),
    "one_row_into_mysql": lambda bench: bench.copies.into_mysql("one_row", 0.1),
    "snapshot_into_postgres": lambda bench: bench.copies.snapshot_into_postgres(),
    "changes_into_postgres": lambda bench: bench.copies.changes_into_postgres(),
    "target_latency": lambda bench: latency.measure_targets(
        bench.program, bench.data.server, max(10 * bench.data.scale, 1)
    ),
    "allocations": Bench.allocations,
    "resume": lambda bench: counts.resume(bench.program),
}
