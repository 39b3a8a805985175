"""The parts of the benchmark. Each gives figures by name."""

import contextlib
import shutil
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from harness.released import optimised_released_program
from harness.support import scratch_folder

from . import MissingError, counts, latency, say, toolchains, topics
from . import readers as r
from .copies import Copies
from .kafka import IntoKafka
from .measure import Figures, Reader, Stopwatch, count_lines, run
from .snapshots import MYDUMPER, SNAPSHOT, Snapshots
from .workloads import Data

REPLICATION = "python-mysql-replication"
BINDING = "binlane for Python"
FLASHBACK = "mariadb-binlog --flashback"
UNDO = "binlane undo"
RELEASED = "the last release"
THREADS = (1, 2)
THREADED = ("bulk", "one_row", "wide", "huge")
AGAINST_RELEASE = (r.READ, r.STREAM, r.ENVELOPES)
EVERY_READER = (
    *(r.RAW, r.STREAM, r.FILE_SINK, r.DISCARDED, r.LOOKED_UP, *r.LIBRARIES),
    *(r.READ, r.STATS, r.VERBOSE, r.ENVELOPES, r.DEBEZIUM),
)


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
        return self.stopwatch.compare(present, readers.workload.path.stat().st_size)

    def _reads(self, *workloads: str) -> list[Reader]:
        return [each for name in workloads for each in self.readers(name).read_and_start_up()]

    def tables(self) -> dict[str, Figures]:
        return self.stopwatch.compare(self._reads("few_tables", "many_tables"))

    def growth(self) -> dict[str, Figures]:
        figures = self.stopwatch.compare(self._reads("tenth", "bulk"))
        figures |= self.stopwatch.compare(self._reads("many_tables", "most_tables"))
        snapshots = [self._snapshots(name).binlane(name) for name in ("tenth_at_rest", "at_rest")]
        return figures | self.stopwatch.compare(snapshots)

    def threads(self) -> dict[str, Figures]:
        figures: dict[str, Figures] = {}
        for name in THREADED:
            readers = self.readers(name)
            pair = [Reader(r.with_threads(name, n), readers.read("--threads", n)) for n in THREADS]
            # The timed runs discard their output, so an untimed one counts it.
            for reader in pair:
                counted = replace(reader, expected=readers.workload.changes, check=count_lines)
                run(counted, self.stopwatch.folder)
            figures |= self.stopwatch.compare(pair)
        return figures

    def instructions(self) -> dict[str, float]:
        readers = self.readers("tenth")
        whole, start_up = (
            counts.instructions(reader, self.stopwatch.folder)
            for reader in readers.read_and_start_up("--threads", 1)
        )
        each = (whole - start_up) / readers.workload.changes
        return {"whole": whole, "start_up": start_up, "for_each_change": each}

    def kafka(self) -> dict[str, Figures]:
        with contextlib.ExitStack() as stack:
            inputs = scratch_folder(self.data.scale)
            stack.callback(shutil.rmtree, inputs)
            broker = stack.enter_context(topics.on_new_broker())
            return IntoKafka(self.readers("bulk"), broker, inputs).measure(self.stopwatch)

    def release(
        self, workload: str, names: tuple[str, ...] = AGAINST_RELEASE
    ) -> dict[str, Figures]:
        """The program and the last release take turns on the same work."""
        ours = self.readers(workload)
        theirs = r.Readers(optimised_released_program(), self.data.server, self.data[workload])
        readers = []
        for name in names:
            readers += [ours[name], replace(theirs[name], name=f"{name}, {RELEASED}")]
        return self.stopwatch.compare(readers, ours.workload.path.stat().st_size)

    def _snapshots(self, workload: str) -> Snapshots:
        snapshots = Snapshots(self.program, self.data.server, self.data[workload])
        snapshots.warm_up()
        return snapshots

    def snapshot(self) -> dict[str, Figures]:
        snapshots = self._snapshots("at_rest")
        readers = [snapshots.mysqldump(), snapshots.binlane(SNAPSHOT)]
        for n in THREADS:
            readers.append(snapshots.binlane(r.with_threads(SNAPSHOT, n), "--snapshot-threads", n))
            try:
                readers.append(snapshots.mydumper(r.with_threads(MYDUMPER, n), n))
            except MissingError as why:
                self.skip(MYDUMPER, why)
        # All wait for the server, so a slow minute decides a single run.
        return replace(self.stopwatch, patience=3 * self.stopwatch.patience).compare(readers)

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
    "threads": Bench.threads,
    "kafka": Bench.kafka,
    "tables": Bench.tables,
    "snapshot": Bench.snapshot,
    "growth": Bench.growth,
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
    "instructions": Bench.instructions,
    "allocations": Bench.allocations,
    "resume": lambda bench: counts.resume(bench.program),
}
